#include "bridge/config/job.h"

#include "base/text.h"
#include "bridge/config/pass_files.h"
#include "bridge/context.h"

bool cb_config_job_load(cb_config_job *job, const char *device, cb_diag *diag) {
    return cb_profile_open(&job->profile, job->catalog, device, job->options->capture.source_name,
                           cb_strings_of(job->options->constants), diag);
}

void cb_config_job_free(cb_config_job *job) {
    cb_capture_plan_free(&job->plan);
    cb_profile_free(&job->profile);
}

static bool check_profiler_counters(const cb_capture_plan *plan, cb_diag *diag) {
    if (plan->selection.profiler_counters.count == 0) {
        return true;
    }
    const cb_profiler_counter *named = plan->selection.profiler_counters.items;
    for (size_t i = 0; !named->outright && i < plan->selection.profiler_counters.count; i++) {
        named = plan->selection.profiler_counters.items[i].outright
                    ? &plan->selection.profiler_counters.items[i]
                    : named;
    }
    const char *format = plan->selection.offer.vendor->profiler->format;
    if (named->outright ||
        (!cb_given(plan->counter_source) && plan->selection.kernel_metrics.count == 0)) {
        return cb_fail(diag,
                       "Perfetto cannot record %s; get its profiler's command with --format %s",
                       named->wanted_for, format);
    }
    cb_warn(diag, "left out: %zu counters that need --format %s, such as that of %s",
            plan->selection.profiler_counters.count, format, named->wanted_for);
    return true;
}

static bool render_pass(void *user, size_t pass, cb_buf *out, cb_diag *diag) {
    cb_config_job *job = user;
    return job->format->render(&job->plan, pass, out, diag);
}

static bool render_all(void *user, size_t only, cb_buf *out, cb_diag *diag) {
    const cb_config_job *job = user;
    bool ok = true;
    for (size_t pass = only; ok && pass < job->plan.selection.passes.count; pass++) {
        ok = render_pass(user, pass, out, diag);
    }
    return ok;
}

bool cb_config_job_run(cb_config_job *job, const char *output, cb_strings inputs, cb_diag *diag) {
    const bool ids_only = job->format->ids_only;
    if (!(ids_only ? cb_capture_plan_select : cb_capture_plan_build)(
            &job->plan, job->catalog, &job->profile, &job->options->capture, diag) ||
        !check_profiler_counters(&job->plan, diag)) {
        return false;
    }
    const bool as_one = ids_only && job->options->pass == 0;
    const cb_pass_files files = {.count = as_one ? 1 : job->plan.selection.passes.count,
                                 .wanted = job->options->pass,
                                 .output = output,
                                 .inputs = inputs,
                                 .render = as_one ? render_all : render_pass,
                                 .user = job};
    return output == NULL || cb_write_passes(&files, diag);
}
