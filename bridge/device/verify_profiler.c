#include "bridge/device/verify.h"

#include "base/text.h"

#include <math.h>

static bool read_export(const cb_profiler *profiler, const char *path, const cb_catalog *catalog,
                        cb_capture *capture, cb_diag *diag) {
    const char *name = profiler->tool->reader;
    for (const cb_export_reader *const *reader = profiler->vendor->readers; *reader != NULL;
         reader++) {
        if (cb_equal((*reader)->name, name)) {
            cb_input input = {0};
            const bool ok =
                cb_input_open(&input, path, diag) &&
                (*reader)->read(&input, &(cb_read_options){.catalog = catalog}, capture, diag);
            cb_input_close(&input);
            return ok;
        }
    }
    return cb_fail(diag, "there is no reader %s", name);
}

static cb_verdict judge_counter(const cb_capture *capture, const cb_counter *counter) {
    cb_verdict verdict = {.outcome = CB_NEVER_SAMPLED, .counter = true};
    for (size_t i = 0; i < capture->series.count; i++) {
        const cb_series *series = &capture->series.items[i];
        for (size_t k = 0; series->spec.id == counter->id && k < series->samples.count; k++) {
            const double value = series->samples.values[k];
            if (!isnan(value)) {
                verdict.samples++;
                verdict.outcome =
                    value != 0 || verdict.outcome == CB_RECORDED ? CB_RECORDED : CB_ALL_ZERO;
            }
        }
    }
    return verdict;
}

static void judge_job(const cb_profiler *profiler, const cb_profiler_job *job,
                      const cb_recipe *recipe, cb_phone *phone, cb_verdicts *verdicts) {
    const char *program = profiler->tool->program;
    cb_arena *arena = &verdicts->arena;
    cb_capture capture = {0};
    cb_diag reading = {0};
    const char *why =
        cb_arena_printf(arena, "described but never sampled: %s sent others", program);
    if (job->bounds.samples == 0) {
        why = cb_arena_printf(arena, "%s sent no samples (%s)", program,
                              cb_phone_complaint(phone, &job->job.shell));
    } else if (!read_export(profiler, job->path, recipe->catalog, &capture, &reading)) {
        why = cb_arena_text(arena, reading.message);
    }
    for (size_t i = 0; i < job->plan.counters.count; i++) {
        const cb_counter *counter = job->plan.counters.items[i];
        const char *name = cb_profiler_wanted_for(recipe, counter);
        cb_verdict verdict = judge_counter(&capture, counter);
        verdict.name = cb_given(job->plan.instance)
                           ? cb_arena_printf(arena, "%s [%s]", name, job->plan.instance)
                           : name;
        verdict.detail = verdict.samples == 0 ? why : NULL;
        cb_verdicts_add(verdicts, verdict);
    }
    cb_capture_free(&capture);
}

void cb_verify_profiler(const cb_profiler *profiler, const cb_recipe *recipe, cb_phone *phone,
                        cb_verdicts *verdicts) {
    for (size_t i = 0; i < profiler->count; i++) {
        judge_job(profiler, &profiler->jobs[i], recipe, phone, verdicts);
    }
    for (size_t i = 0; i < profiler->omissions.count; i++) {
        const cb_omission *omission = &profiler->omissions.items[i];
        cb_verdicts_add(verdicts,
                        (cb_verdict){omission->name, CB_UNSUPPORTED, 0, omission->why, true});
    }
}
