#include "base/text.h"
#include "bridge/context.h"
#include "bridge/output.h"
#include "bridge/profile/profile.h"

static void set_gpu(cb_profile *profile, const cb_catalog *catalog, const char *name,
                    cb_diag *diag) {
    profile->gpu = "";
    if (!cb_profile_set_gpu(profile, catalog, name)) {
        cb_warn(diag,
                "the catalog has no GPU named %s, so the counters' names decide what is known",
                name);
    }
}

static void summarize(const cb_profile *profile, cb_diag *diag) {
    const cb_descriptor *descriptor = &profile->descriptor;
    const char *source = profile->counter_source;
    if (descriptor->specs.count == 0) {
        cb_warn(diag, "%s describes no GPU counters; %s", profile->name,
                cb_given(source) ? "a trace of that source does, and `cbridge probe` records one"
                                 : "`cbridge probe` reads them from the device");
        return;
    }
    cb_inform(diag, "%s: %zu counters, from %s", profile->name, descriptor->specs.count,
              cb_given(source) ? source
                               : "a data source that it does not name; --source-name does");
    if (!cb_given(profile->gpu_model)) {
        cb_inform(diag, "It does not name the GPU; --gpu NAME adds that.");
    }
}

cbridge_status cbridge_make_profile(cbridge *cb, const cbridge_profile_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_profile profile = {0};
    cb_buf json = {0};
    bool ok = cb_choose_format(&(cbridge_format){0}, options->output,
                               CB_FORMATS(CBRIDGE_FORMAT_JSON), diag) &&
              cb_profile_open(&profile, &cb->catalog, options->from, options->source_name,
                              cb_strings_of(options->constants), diag) &&
              cb_profile_check_source(&profile, options->source_name, diag);
    if (ok && cb_given(options->source_name)) {
        profile.counter_source = options->source_name;
    }
    if (ok && cb_given(options->gpu)) {
        set_gpu(&profile, &cb->catalog, options->gpu, diag);
    }
    ok = ok && cb_profile_write(&profile, &cb->catalog, &json, diag) &&
         cb_write_file(options->output, (cb_strings){&profile.path, 1}, &json, diag);
    if (ok) {
        summarize(&profile, diag);
    }
    cb_buf_free(&json);
    cb_profile_free(&profile);
    return cb_leave(cb, ok);
}
