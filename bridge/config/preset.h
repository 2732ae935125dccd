/* Presets are the text configs in assets/. One with a gpu.counters source records counters unasked,
 * and "APP" stands for --app. Each also gets the catalog's ftrace events that the device allows. */
#ifndef CB_BRIDGE_CONFIG_PRESET_H
#define CB_BRIDGE_CONFIG_PRESET_H

#include "bridge/config/capture_plan.h"

#define CB_DEFAULT_PRESET "gpu_counter_lab"

/* Sets the plan's `base` to its preset, less the counter source, and `duration_ns`. */
bool cb_preset_load(cb_capture_plan *plan, bool *wants_counters, cb_diag *diag);
/* Fits `base` to the device and the app, warns of what that leaves out, and sets `signals`.
 * `counters` is the plan's own entry for those, or NULL. */
bool cb_preset_fit(cb_capture_plan *plan, const cb_wanted_signal *counters, cb_diag *diag);

/* The ftrace events that any preset may hold. */
cb_strings cb_preset_events(const cb_catalog *catalog, cb_arena *arena);

#endif
