#include "base/text.h"
#include "bridge/context.h"
#include "bridge/device/survey.h"

static bool write_profile(const cb_survey *survey, const cb_catalog *catalog, const char *path,
                          cb_diag *diag) {
    const cb_profile *profile = &survey->profile;
    const cb_trouble trouble = survey->no_counters;
    cb_buf json = {0};
    const bool ok = cb_profile_write(profile, catalog, &json, diag) &&
                    cb_write_file(path, (cb_strings){0}, &json, diag);
    cb_buf_free(&json);
    if (!ok) {
        return false;
    }
    if (trouble.what == NULL) {
        cb_inform(diag, "%s: %s, %zu counters in %s", profile->model,
                  cb_given(profile->gpu_model) ? profile->gpu_model : "unknown GPU",
                  profile->descriptor.specs.count, profile->counter_source);
    } else if (survey->claims_support) {
        return cb_fail(diag, "%s. %s", trouble.what, trouble.fix);
    } else {
        cb_warn(diag, "%s. %s", trouble.what, trouble.fix);
    }
    return true;
}

cbridge_status cbridge_probe(cbridge *cb, const cbridge_probe_options *options) {
    cb_diag *diag = cb_enter(cb);
    const cb_survey_request request = {.device.constants = options->constants, .gpu = options->gpu};
    cb_phone phone = {0};
    cb_survey survey = {0};
    const bool ok =
        cb_changes_begin(&phone, &options->connection, diag) &&
        cb_changes_end(&phone, cb_survey_phone(&survey, &phone, &cb->catalog, &request, diag),
                       diag) &&
        write_profile(&survey, &cb->catalog, options->output, diag);
    cb_survey_free(&survey);
    cb_phone_close(&phone);
    return cb_leave(cb, ok);
}
