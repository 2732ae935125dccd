#include "base/path.h"
#include "base/sys/terminal.h"
#include "base/text.h"
#include "bridge/config/fleet.h"
#include "bridge/config/profiler_command.h"
#include "bridge/context.h"
#include "bridge/output.h"

static const cb_config_format FORMATS[] = {
    {"text", ".pbtxt", cb_capture_plan_text, false},
    {"binary", ".pb", cb_capture_plan_binary, false},
    {"ids", ".ids", cb_capture_plan_ids, true},
    {"json", ".config.json", cb_capture_plan_json, false},
};

/* No config reaches the sampler, so say what it would add. */
static void tell_of_sampler(const cb_config_job *job, cb_diag *diag) {
    const cb_selection *configured = &job->plan.selection;
    cb_profile view = job->profile;
    cb_capture_plan plan = {0};
    cb_diag quiet = {0};
    cb_name_list names = {0};
    view.arena = (cb_arena){0};
    if (configured->profile != NULL && cb_profile_use_sampler(&view, job->catalog, &quiet)) {
        cb_capture_plan_select(&plan, job->catalog, &view, &job->options->capture, &quiet);
    }
    for (size_t i = 0; i < plan.selection.choices.count; i++) {
        const char *name = plan.selection.choices.items[i].name;
        bool lacking = job->profile.descriptor.specs.count == 0;
        for (size_t k = 0; k < configured->omissions.count; k++) {
            lacking |= cb_equal(configured->omissions.items[k].name, name);
        }
        if (lacking) {
            cb_list_name(&names, "%s", name);
        }
    }
    if (names.count > 0) {
        cb_warn(diag, "no config gives these, but `cbridge record --via sampler` does: %s",
                cb_listed_names(&names));
    }
    cb_buf_free(&names.text);
    cb_capture_plan_free(&plan);
    cb_arena_free(&view.arena);
}

static bool configure_one(cb_config_job *job, cb_diag *diag) {
    const char *output = cb_given(job->options->output) ? job->options->output : "-";
    if (job->format->render == cb_capture_plan_binary && cb_equal(output, "-") &&
        diag->results != NULL && cb_is_terminal(diag->results)) {
        return cb_fail_usage(diag, "a binary config is not for a terminal; give -o FILE");
    }
    const bool ok = cb_config_job_load(job, job->options->devices.items[0], diag) &&
                    cb_config_job_run(job, output, (cb_strings){&job->profile.path, 1}, diag);
    if (ok) {
        cb_selection_warn_of_omissions(&job->plan.selection, diag);
    }
    tell_of_sampler(job, diag);
    cb_config_job_free(job);
    return ok;
}

/* By --format, else by the extension of one device's output. */
static bool choose_format(const cbridge_config_options *options, bool fleet, const char **format,
                          cb_diag *diag) {
    const char *output = options->output != NULL && !fleet ? options->output : "";
    *format = options->format;
    for (size_t i = 0; *format == NULL && i < CB_COUNT_OF(FORMATS); i++) {
        *format = cb_same_name(cb_extension(output), strrchr(FORMATS[i].extension, '.'))
                      ? FORMATS[i].name
                      : NULL;
    }
    if (*format != NULL) {
        return true;
    }
    *format = FORMATS[0].name;
    return cb_choose_format(&(cbridge_format){0}, output,
                            CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON), diag);
}

static bool configure(const cb_catalog *catalog, const cbridge_config_options *options,
                      cb_diag *diag) {
    const bool fleet = options->devices.count > 1 ||
                       (options->devices.count == 1 &&
                        cb_path_info(options->devices.items[0]).kind == CB_FILE_FOLDER);
    const char *format = NULL;
    if (!choose_format(options, fleet, &format, diag)) {
        return false;
    }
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
    return fleet ? cb_config_fleet(&job, diag) : configure_one(&job, diag);
}

cbridge_status cbridge_config(cbridge *cb, const cbridge_config_options *options) {
    cb_diag *diag = cb_enter(cb);
    return cb_leave(cb, configure(&cb->catalog, options, diag));
}
