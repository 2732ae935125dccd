/* Profiles, dumps and traces as --device. A profile that is read must survive being saved. */
#include "bridge/config/capture_plan.h"
#include "bridge/context.h"

#include <stdlib.h>

static void check_saved(const cb_profile *profile) {
    cb_diag diag = {0};
    cb_buf json = {0};
    cb_profile again = {0};
    if (cb_profile_write(profile, &cb_builtin_catalog, &json, &diag) &&
        (!cb_profile_from_json(&again, &cb_builtin_catalog, "saved", json.data, json.size, &diag) ||
         again.descriptor.specs.count != profile->descriptor.specs.count)) {
        abort();
    }
    cb_profile_free(&again);
    cb_buf_free(&json);
}

static void configure(const cb_profile *profile) {
    static const char *const REQUEST = "gpu.*,* *,default";
    const cbridge_capture_options options = {.metrics = {&REQUEST, 1}};
    cb_diag diag = {0};
    cb_capture_plan plan;
    cb_buf text = {0};
    if (cb_capture_plan_build(&plan, &cb_builtin_catalog, profile, &options, &diag)) {
        cb_capture_plan_text(&plan, plan.selection.passes.count - 1, &text, &diag);
        cb_capture_plan_json(&plan, 0, &text, &diag);
    }
    cb_buf_free(&text);
    cb_capture_plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_input input = {0};
    cb_profile profile = {0};
    if (cb_input_from_bytes(&input, "fuzz", data, size, &diag) &&
        cb_profile_read(&profile, &cb_builtin_catalog, &input, NULL, &diag)) {
        check_saved(&profile);
        configure(&profile);
    }
    cb_profile_free(&profile);
    cb_input_close(&input);
    return 0;
}
