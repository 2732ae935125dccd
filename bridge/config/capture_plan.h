/* One request, fitted to one device: the counters, their passes and the config of each pass. */
#ifndef CB_BRIDGE_CONFIG_CAPTURE_PLAN_H
#define CB_BRIDGE_CONFIG_CAPTURE_PLAN_H

#include "bridge/config/selection.h"

/* A signal that the request asks for. */
typedef struct {
    cb_signal signal;
    const char *source;   /* the data source's name in the config */
    const char *left_out; /* why no config holds it; NULL when all do */
} cb_wanted_signal;

typedef struct {
    const cb_catalog *catalog;
    const cb_profile *profile;
    cb_plan mapped; /* of the profile's descriptor */
    const char *preset;
    bool preset_has_counters;
    const char *app;            /* "" for none */
    const char *counter_source; /* "" when no GPU counters are recorded */
    bool sampled;               /* the sampler reads them, so no config does */
    int64_t period_ns, duration_ns;
    bool period_given;
    bool by_names; /* counter_names instead of counter_ids */

    cb_selection selection;            /* has at least one pass, which may hold no counters */
    CB_LIST(cb_wanted_signal) signals; /* the same in every pass */
    struct cb_node *base;              /* the fitted preset, without counters */
    cb_arena arena;
} cb_capture_plan;

/* Warns about what is left out of the preset. The selection's omissions and the profiler's counters
 * are the caller's to report. The plan borrows from its arguments and must not be copied. Free it
 * either way. */
bool cb_capture_plan_build(cb_capture_plan *plan, const cb_catalog *catalog,
                           const cb_profile *profile, const cbridge_capture_options *options,
                           cb_diag *diag);
/* Only the counters and their passes, which is enough for cb_capture_plan_ids. */
bool cb_capture_plan_select(cb_capture_plan *plan, const cb_catalog *catalog,
                            const cb_profile *profile, const cbridge_capture_options *options,
                            cb_diag *diag);
void cb_capture_plan_free(cb_capture_plan *plan);

/* Appends the TraceConfig of a pass, counted from 0. */
bool cb_capture_plan_binary(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag);
bool cb_capture_plan_text(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag);
/* The same config, with what it gives and what it leaves out. */
bool cb_capture_plan_json(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag);
/* One line of ids. */
bool cb_capture_plan_ids(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag);
/* The tree behind each of those, in the plan's arena; NULL without memory. */
struct cb_node *cb_capture_plan_tree(cb_capture_plan *plan, size_t pass);

/* --period, or 0 without it, and --duration, which stays as it is without it. */
bool cb_read_timing(const cbridge_capture_options *options, int64_t *period_ns,
                    int64_t *duration_ns, cb_diag *diag);

#endif
