#include "bridge/config/config.h"

#include "base/text.h"
#include "bridge/config/pass_files.h"
#include "bridge/context.h"

#include <sys/stat.h>
#include <unistd.h>

static const cb_config_format FORMATS[] = {
    {"text", ".pbtxt", cb_capture_plan_text, false},
    {"binary", ".pb", cb_capture_plan_binary, false},
    {"ids", ".ids", cb_capture_plan_ids, true},
    {"json", ".config.json", cb_capture_plan_json, false},
};

bool cb_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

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
    if (named->outright || !cb_given(plan->counter_source)) {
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

static bool configure_one(cb_config_job *job, cb_diag *diag) {
    const char *output = cb_given(job->options->output) ? job->options->output : "-";
    if (job->format->render == cb_capture_plan_binary && cb_equal(output, "-") &&
        diag->results != NULL && isatty(fileno(diag->results))) {
        return cb_fail_usage(diag, "a binary config is not for a terminal; give -o FILE");
    }
    const bool ok = cb_config_job_load(job, job->options->devices.items[0], diag) &&
                    cb_config_job_run(job, output, (cb_strings){&job->profile.path, 1}, diag);
    cb_config_job_free(job);
    return ok;
}

static bool configure(const cb_catalog *catalog, const cbridge_config_options *options,
                      cb_diag *diag) {
    const char *format = options->format != NULL ? options->format : FORMATS[0].name;
    const cb_vendor *vendor = cb_profiler_vendor(format);
    if (vendor != NULL) {
        return cb_config_profiler(catalog, vendor, options, diag);
    }
    cb_config_job job = {.catalog = catalog, .options = options};
    for (size_t i = 0; i < CB_COUNT_OF(FORMATS); i++) {
        job.format = cb_equal(format, FORMATS[i].name) ? &FORMATS[i] : job.format;
    }
    vendor = cb_profiler_vendor(NULL);
    const char *profiler = vendor != NULL ? vendor->profiler->format : "";
    if (job.format == NULL) {
        return cb_fail_usage(diag, "there is no format '%s'; use text, binary, ids, json%s%s",
                             format, vendor != NULL ? " or " : "", profiler);
    }
    if (options->devices.count == 0) {
        return cb_fail_usage(diag,
                             "ids differ between devices, so give --device: a profile, a "
                             "--query-raw dump, a trace, or a built-in profile's name%s%s",
                             vendor != NULL ? ". None is needed for --format " : "", profiler);
    }
    if (options->capture.system != NULL || options->capture.capabilities.count > 0) {
        cb_warn(diag, "--os and --capabilities are for a vendor's profiler, not --format %s",
                format);
    }
    return options->devices.count == 1 && !cb_is_folder(options->devices.items[0])
               ? configure_one(&job, diag)
               : cb_config_fleet(&job, diag);
}

cbridge_status cbridge_config(cbridge *cb, const cbridge_config_options *options) {
    cb_diag *diag = cb_enter(cb);
    return cb_leave(cb, configure(&cb->catalog, options, diag));
}
