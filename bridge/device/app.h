/* The app that is profiled, and the settings that make its driver report render stages. */
#ifndef CB_BRIDGE_DEVICE_APP_H
#define CB_BRIDGE_DEVICE_APP_H

#include "bridge/device/changes.h"

#define CB_STAGES_PROPERTY "debug.graphics.gpu.profiler.perfetto"

/* The global settings that load a layer into an app. */
enum { CB_LAYER_SETTINGS = 4 };
extern const char *const cb_layer_settings[CB_LAYER_SETTINGS];

typedef struct {
    const char *package;        /* "" for none */
    bool installed, debuggable; /* true unless the device says otherwise */
    const char *refusal;        /* of a setting that stages need; else NULL */
} cb_app;

bool cb_app_inspect(cb_app *app, cb_phone *phone, const char *package, cb_diag *diag);
/* For apps that start from now on. */
bool cb_app_enable_stages(cb_app *app, cb_phone *phone, cb_diag *diag);
bool cb_app_restart(const cb_app *app, cb_phone *phone, cb_diag *diag);

#endif
