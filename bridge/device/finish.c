#include "bridge/device/finish.h"

#include "base/text.h"
#include "bridge/commands/merge.h"
#include "bridge/context.h"

typedef struct {
    cbridge_source sources[CB_MAX_PROFILER_RUNS];
    cbridge_measured_offset offset;
    const cbridge_source *list[CB_MAX_PROFILER_RUNS + 1];
    size_t count;
} exports;

static bool gather_exports(cb_profiler *profiler, const char *trace, exports *found,
                           cb_diag *diag) {
    for (size_t i = 0; i < profiler->count; i++) {
        if (profiler->jobs[i].bounds.samples > 0 && !cb_profiler_offset(profiler, &found->offset)) {
            return cb_fail(diag,
                           "%s: its times contradict the device's clock, so no offset is known. "
                           "Use `cbridge merge` with --align",
                           profiler->jobs[i].path);
        }
    }
    if (!cb_profiler_move(profiler, trace, diag)) {
        return false;
    }
    for (size_t i = 0; i < profiler->count; i++) {
        const cb_profiler_job *job = &profiler->jobs[i];
        found->sources[i] = (cbridge_source){.path = job->path,
                                             .instance = job->plan.instance,
                                             .format = profiler->tool->reader,
                                             .measured = &found->offset};
        if (job->bounds.samples > 0) {
            found->list[found->count++] = &found->sources[i];
        }
    }
    return true;
}

bool cb_finish_trace(cbridge *cb, const cb_profile *profile, cb_profiler *profiler,
                     const char *samples, const char *raw_path, const char *path, cb_diag *diag) {
    exports found = {0};
    const cbridge_source sampled = {.path = samples, .align = "clock:boottime"};
    if (samples != NULL) {
        found.list[found.count++] = &sampled;
    }
    if (!gather_exports(profiler, path, &found, diag)) {
        return false;
    }
    const cbridge_merge_options merge = {
        .trace = raw_path, .exports = found.list, .export_count = found.count, .output = path};
    const cbridge_normalize_options normalize = {.input = &(cbridge_source){.path = raw_path},
                                                 .output = path};
    return found.count > 0 ? cb_merge(&cb->catalog, &merge, profile, diag)
                           : cb_normalize(&cb->catalog, &normalize, profile, diag);
}
