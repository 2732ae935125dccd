#include "bridge/profile/gpu_info.h"

#include "base/text.h"
#include "catalog/lookup.h"
#include "catalog/plan.h"
#include "catalog/socs.h"

static const char *either(const char *first, const char *second) {
    return cb_given(first) ? first : second;
}

static bool contradict(const char *a, const char *b) {
    return cb_given(a) && cb_given(b) && !cb_equal(a, b);
}

/* Keeps one value of each constant, so that the manifest does not grow with each run. */
static void add_constants(cb_gpu_info *gpu_info, cb_constant_value *values,
                          const cb_gpu_info *from) {
    for (size_t i = 0; values != NULL && i < from->constants.count; i++) {
        size_t at = 0;
        while (at < gpu_info->constants.count &&
               !cb_equal(values[at].name, from->constants.items[i].name)) {
            at++;
        }
        values[at] = from->constants.items[i];
        gpu_info->constants.count += at == gpu_info->constants.count;
    }
}

cb_gpu_info cb_gpu_info_lay_over(const cb_gpu_info *earlier, const cb_gpu_info *given,
                                 cb_arena *arena) {
    static const cb_gpu_info none = {0};
    given = given != NULL ? given : &none;
    if (earlier == NULL || contradict(given->gpu, earlier->gpu) ||
        contradict(given->vendor, earlier->vendor)) {
        earlier = &none;
    }
    cb_constant_value *values =
        cb_arena_alloc(arena, earlier->constants.count + given->constants.count, sizeof *values);
    cb_gpu_info gpu_info = {.vendor = either(given->vendor, earlier->vendor),
                            .producer = either(given->producer, earlier->producer),
                            .gpu = either(given->gpu, earlier->gpu),
                            .source_name = given->source_name,
                            .fixed_ids = given->fixed_ids || earlier->fixed_ids,
                            .constants = {values, 0}};
    add_constants(&gpu_info, values, earlier);
    add_constants(&gpu_info, values, given);
    return gpu_info;
}

cb_gpu_info_trial cb_gpu_info_try(const cb_catalog *catalog, const cb_descriptor *descriptor,
                                  const cb_gpu_info *gpu_info) {
    cb_gpu_info_trial trial = {0};
    cb_plan plan;
    cb_diag ignored = {0};
    if (cb_plan_match(&plan, catalog, descriptor, gpu_info, &ignored)) {
        trial.vendor = plan.vendor;
        for (size_t i = 0; i < plan.matches.count; i++) {
            trial.known += plan.matches.items[i].status != CB_MATCH_UNKNOWN;
        }
    }
    cb_plan_free(&plan);
    return trial;
}

const char *cb_trace_gpu_name(const cb_catalog *catalog, const cb_scan *scan) {
    if (cb_given(scan->system.gpu_name)) {
        return scan->system.gpu_name;
    }
    const char *name = cb_gpu_of_build(catalog, scan->system.soc_model, scan->system.fingerprint);
    const cb_gpu *gpu = cb_find_gpu_in(catalog, name);
    for (size_t i = 0; cb_given(name) && i < scan->gpus.count; i++) {
        const cb_vendor_info *shown =
            cb_gpu_info_try(catalog, &scan->gpus.items[i].descriptor, NULL).vendor;
        if (shown != NULL && (gpu == NULL || !cb_equal(shown->name, gpu->vendor))) {
            return "";
        }
    }
    return name;
}
