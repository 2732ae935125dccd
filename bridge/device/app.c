/* The settings are those of Android's compatibility test for GPU profiling. */
#include "bridge/device/app.h"

#include "base/text.h"

const char *const cb_layer_settings[CB_LAYER_SETTINGS] = {
    "gpu_debug_app", "gpu_debug_layer_app", "gpu_debug_layers", "enable_gpu_debug_layers"};

bool cb_app_inspect(cb_app *app, cb_phone *phone, const char *package, cb_diag *diag) {
    *app = (cb_app){.package = cb_given(package) ? package : ""};
    if (!cb_given(package)) {
        return true;
    }
    const char *answer = NULL;
    if (!cb_phone_try(phone, CB_COMMAND("pm path \"$1\"", package), &answer, diag)) {
        return false;
    }
    /* For a package that it does not know, pm is silent. */
    app->installed = cb_given(answer) || phone->reply.err.size > 0;
    if (app->installed &&
        !cb_phone_try(phone, CB_COMMAND("dumpsys package \"$1\" | grep pkgFlags=", package),
                      &answer, diag)) {
        return false;
    }
    app->debuggable = !cb_given(answer) || strstr(answer, "DEBUGGABLE") != NULL ||
                      cb_equal(cb_phone_property(phone, "ro.debuggable"), "1");
    return true;
}

bool cb_app_enable_stages(cb_app *app, cb_phone *phone, cb_diag *diag) {
    const char *layer_app = cb_phone_property(phone, "graphics.gpu.profiler.vulkan_layer_apk");
    const char *values[CB_LAYER_SETTINGS] = {app->package, layer_app, "VkRenderStagesProducer",
                                             "1"};
    const size_t count = cb_given(app->package) && cb_given(layer_app) ? CB_LAYER_SETTINGS : 0;
    bool ok =
        cb_change_value(phone, CB_CHANGE_PROPERTY, CB_STAGES_PROPERTY, "1", &app->refusal, diag);
    for (size_t i = 0; ok && app->refusal == NULL && i < count; i++) {
        ok = cb_change_value(phone, CB_CHANGE_SETTING, cb_layer_settings[i], values[i],
                             &app->refusal, diag);
    }
    return ok;
}

bool cb_app_restart(const cb_app *app, cb_phone *phone, cb_diag *diag) {
    /* Not resolve-activity, which names Android's chooser for an app with two launcher icons. */
    static const char script[] =
        "found=$(cmd package query-activities --components -a android.intent.action.MAIN "
        "-c android.intent.category.LAUNCHER \"$1\" | head -n 1); case $found in "
        "\"$1\"/*) am force-stop \"$1\" && am start -W -n \"$found\";; *) echo \"$found\";; esac";
    if (!cb_phone_run(phone, CB_COMMAND(script, app->package), diag)) {
        return false;
    }
    return strstr(cb_buf_text(&phone->reply.out), "Status: ") != NULL ||
           cb_fail(diag, "cannot launch %s (%s). Start it with --run instead", app->package,
                   cb_phone_complaint(phone, &phone->reply));
}
