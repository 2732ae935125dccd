/* One trace of a comparison: its conditions, and the numbers that can be compared. */
#ifndef CB_BRIDGE_COMPARE_RUN_H
#define CB_BRIDGE_COMPARE_RUN_H

#include "base/arena.h"
#include "base/array.h"
#include "base/json.h"
#include "catalog/model.h"

typedef enum { CB_BEFORE, CB_AFTER, CB_GROUPS } cb_group;

static inline const char *cb_group_name(cb_group group) {
    return group == CB_BEFORE ? "before" : "after";
}

typedef enum {
    CB_BASIS_VALUE,
    CB_BASIS_MEAN,
    CB_BASIS_ACTIVE_MEAN,
    CB_BASIS_PER_SECOND,
    CB_BASIS_PER_FRAME
} cb_basis;

/* Texts are "" and numbers NaN where unknown. */
typedef struct {
    const char *name, *unit;
    cb_basis basis;
    double value, coverage;
    bool unreliable; /* many of its values were impossible */
    bool portable;   /* defined in the same way for every vendor */
    const char *vendor, *fidelity, *caveat;
} cb_quantity;

typedef struct {
    cb_group group;
    const char *trace, *device, *vendor, *build, *config_hash;
    const char *thermal_state, *usb_power, *notes;
    double duration_ms, refresh_hz, hottest_cel;
    double gpu_rail_mw, display_rail_mw, battery_ua, jank_rate, frame_count;
    bool data_loss;
    CB_LIST(cb_quantity) quantities;
} cb_run;

/* Copies what it needs into `arena`, whose `failed` tells of any failure. */
cb_run cb_run_of(const cJSON *report, cb_group group, const cb_catalog *catalog, cb_arena *arena);

#endif
