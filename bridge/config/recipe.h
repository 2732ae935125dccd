/* One request, fitted to one device: the counters, their passes and the config of each pass. */
#ifndef CB_BRIDGE_CONFIG_RECIPE_H
#define CB_BRIDGE_CONFIG_RECIPE_H

#include "bridge/config/profile.h"
#include "catalog/plan.h"

/* A metric, or a counter that was asked for under its own name. Its inputs share a pass. */
typedef struct {
    const char *name;
    const cb_binding *binding; /* NULL for a counter */
    CB_LIST(uint32_t) inputs;  /* indexes of the descriptor's specs, ascending */
    size_t pass;               /* from 0 */
} cb_choice;

/* What was asked for and cannot be had. A metric named outright is an error instead. */
typedef struct {
    const char *name, *why;
} cb_omission;

/* A counter that only its vendor's profiler records. */
typedef struct {
    const cb_counter *counter;
    const char *wanted_for; /* the first metric that needs it, or its own name */
    bool outright;          /* named by the user, so going without it is an error */
} cb_profiler_counter;

typedef struct {
    CB_LIST(uint32_t) specs; /* indexes of the descriptor's specs, by ascending id */
} cb_pass;

/* A signal that the request asks for. */
typedef struct {
    cb_signal signal;
    const char *source;   /* the data source's name in the config */
    const char *left_out; /* why no config holds it; NULL when all do */
} cb_wanted_signal;

typedef struct {
    const cb_catalog *catalog;
    const cb_profile *profile;
    cb_plan plan; /* of the profile's descriptor */
    const char *preset;
    const char *app;            /* "" for none */
    const char *counter_source; /* "" when no GPU counters are recorded */
    int64_t period_ns, duration_ns;
    bool period_given;
    bool by_names; /* counter_names instead of counter_ids */
    bool omit_ids; /* the producer records every counter, whatever was chosen */

    CB_LIST(cb_choice) choices;
    CB_LIST(cb_omission) omissions;
    CB_LIST(cb_profiler_counter) profiler_counters;
    CB_LIST(cb_pass) passes;           /* at least one, which may hold no counters */
    bool fewest_passes;                /* false when the search for fewer hit its bound */
    CB_LIST(cb_wanted_signal) signals; /* the same in every pass */

    struct cb_node *base; /* the fitted preset, without counters */
    cb_arena arena;
} cb_recipe;

/* Warns about everything that is left out, except the profiler's counters: those are the caller's
 * to record or to report. The recipe borrows from its arguments. Free it either way. */
bool cb_recipe_build(cb_recipe *recipe, const cb_catalog *catalog, const cb_profile *profile,
                     const cbridge_capture_options *options, cb_diag *diag);
void cb_recipe_free(cb_recipe *recipe);

/* Appends the TraceConfig of a pass, counted from 0. */
bool cb_recipe_binary(cb_recipe *recipe, size_t pass, cb_buf *out, cb_diag *diag);
bool cb_recipe_text(cb_recipe *recipe, size_t pass, cb_buf *out, cb_diag *diag);

#endif
