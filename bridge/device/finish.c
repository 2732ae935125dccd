#include "bridge/device/finish.h"

#include "base/text.h"
#include "bridge/context.h"

typedef struct {
    cbridge_source sources[CB_MAX_PROFILER_RUNS];
    cbridge_measured_offset offset;
    const cbridge_source *list[CB_MAX_PROFILER_RUNS];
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
                     const char *raw_path, const char *path, cb_diag *diag) {
    exports found = {0};
    cb_buf json = {0};
    cb_input saved = {0};
    bool ok = gather_exports(profiler, path, &found, diag) &&
              cb_profile_write(profile, &cb->catalog, &json, diag) &&
              cb_input_from_bytes(&saved, "the profile", cb_buf_text(&json), json.size, diag);
    cb_short_text saved_path;
    snprintf(saved_path.text, sizeof saved_path.text, "/dev/fd/%d", saved.fd);
    const cbridge_device_options device = {.device = saved_path.text};
    if (ok && found.count > 0) {
        const cbridge_merge_options options = {.trace = raw_path,
                                               .exports = found.list,
                                               .export_count = found.count,
                                               .output = path,
                                               .device = device};
        ok = cbridge_merge(cb, &options) == CBRIDGE_OK;
    } else if (ok) {
        const cbridge_normalize_options options = {
            .input = &(cbridge_source){.path = raw_path}, .output = path, .device = device};
        ok = cbridge_normalize(cb, &options) == CBRIDGE_OK;
    }
    cb_input_close(&saved);
    cb_buf_free(&json);
    return ok;
}
