/* One run of a comparison: its conditions, and the numbers that can be compared. */
#ifndef CB_BRIDGE_COMPARE_RUN_H
#define CB_BRIDGE_COMPARE_RUN_H

#include "bridge/report/result.h"
#include "bridge/report/values.h"

typedef enum { CB_BEFORE, CB_AFTER, CB_GROUPS } cb_group;

static inline const char *cb_group_name(cb_group group) {
    return group == CB_BEFORE ? "before" : "after";
}

typedef enum {
    CB_BASIS_VALUE,
    CB_BASIS_MEAN,
    CB_BASIS_ACTIVE_MEAN,
    CB_BASIS_PER_SECOND,
    CB_BASIS_PER_FRAME,
    CB_BASIS_PER_SPAN,
} cb_basis;

/* Texts are "" and numbers NaN where unknown. */
typedef struct {
    const char *name, *unit;
    const char *shown_unit; /* for people */
    const char *cost;       /* for a cost of a pass or marker, what to call it in a sentence */
    cb_basis basis;
    const char *method; /* how it was measured, where there are two ways that do not compare */
    double target_ms;   /* the frame time that it was judged against */
    double value, coverage;
    double shared;     /* the part of a span's figure that is from samples shared with other work */
    const char *fault; /* why it is unreliable */
    bool portable;     /* defined in the same way for every vendor */
    bool of_process;   /* one process's part of a metric */
    bool repeats;      /* another quantity, or the A/B table, shows the same number */
    const char *vendor, *fidelity, *caveat;
} cb_quantity;

typedef struct {
    cb_group group;
    const char *trace; /* for a stored report, its file and its trace */
    const char *device, *vendor, *build, *config_hash, *app, *window, *window_source, *by;
    const char *thermal_state, *usb_power, *notes;
    int64_t rules_version;
    double duration_ms, refresh_hz, hottest_cel, frame_coverage;
    double gpu_rail_mw, display_rail_mw, battery_ua, jank_rate, frame_count, target_ms;
    bool stored, truncated, data_loss;
    bool lists_passes;        /* so fully that one that it lacks did not run */
    cb_strings loose_sources; /* a warning for each merged one whose place in time is assumed */
    CB_LIST(cb_quantity) quantities;
} cb_run;

cb_shown cb_show_quantity(const cb_quantity *quantity, double value);
/* Copies what it needs into `arena`, whose `failed` tells of any failure. A signal that covers less
 * than `least_coverage` of the window gives nothing per frame. */
cb_run cb_run_of(const cb_report_result *report, cb_group group, double least_coverage,
                 cb_arena *arena);

#endif
