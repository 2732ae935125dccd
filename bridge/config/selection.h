/* The counters that a request needs from one device, and the passes that they fit in. */
#ifndef CB_BRIDGE_CONFIG_SELECTION_H
#define CB_BRIDGE_CONFIG_SELECTION_H

#include "bridge/config/offer.h"
#include "bridge/config/passes.h"
#include "bridge/profile/profile.h"

/* A metric, or a counter that was asked for under its own name. Its inputs share a pass. */
typedef struct {
    const char *name;
    const cb_binding *binding; /* NULL for a counter */
    CB_LIST(uint32_t) inputs;  /* indexes of the descriptor's specs, ascending */
    size_t pass;               /* from 0 */
} cb_choice;

/* What was asked for and cannot be had. */
typedef struct {
    const char *name, *why;
    const char *through; /* the set or glob that asked for it; NULL when named outright */
    bool unknown;        /* the device may have it, and only probing tells */
} cb_omission;

/* A counter that only its vendor's profiler records. */
typedef struct {
    const cb_counter *counter;
    const char *wanted_for; /* the first metric that needs it, or its own name */
    bool outright;          /* named by the user, so going without it is an error */
} cb_profiler_counter;

/* A metric that no counter gives, but the kernel may. */
typedef struct {
    const char *name;
    bool outright;
} cb_kernel_metric;

typedef struct {
    CB_LIST(uint32_t) specs; /* indexes of the descriptor's specs, by ascending id */
} cb_pass;

typedef struct {
    const cb_catalog *catalog;
    const cb_profile *profile;
    const cb_plan *plan; /* of the profile's descriptor */
    cb_layout layout;
    bool omit_ids; /* the config names no counter, so no block limits it */
    bool unlisted; /* and the profile lists none, so only the catalog can tell what it gives */

    /* The caller may set these three before adding anything. */
    bool takes_kernel;                      /* the kernel's signals may stand in for counters */
    const cb_vendor *only_profiler;         /* take everything from this vendor's profiler */
    const cbridge_capture_options *options; /* the profiler's system and capabilities */
    cb_offer offer;                         /* made when first needed */

    CB_VEC(cb_choice) choices;
    CB_VEC(cb_omission) omissions;
    CB_VEC(const char *) unverified; /* what an unlisted producer may give */
    CB_VEC(cb_kernel_metric) kernel_metrics;
    CB_VEC(cb_profiler_counter) profiler_counters;
    CB_LIST(cb_pass) passes; /* after cb_selection_split: at least one */
    bool fewest_passes;
    bool *has_binding, *has_spec; /* what `choices` holds already */
    cb_arena arena;               /* any failure to add shows here */
} cb_selection;

/* Borrows its arguments. Free it either way. */
bool cb_selection_start(cb_selection *selection, const cb_catalog *catalog,
                        const cb_profile *profile, const cb_plan *plan, cb_diag *diag);
void cb_selection_free(cb_selection *selection);

/* Each adds a choice or an omission. `through` is as in cb_omission. */
bool cb_select_metric(cb_selection *selection, const cb_metric *metric, const char *through,
                      cb_diag *diag);
void cb_select_spec(cb_selection *selection, size_t spec);
/* Everything that --metrics takes. Fails only where the request cannot be read. */
bool cb_select_terms(cb_selection *selection, cb_strings lists, cb_diag *diag);

/* For messages about a config without ids. */
const char *cb_selection_producer(const cb_selection *selection);
/* Why the device gives no GPU counter at all, or no other than those listed; else "". */
const char *cb_selection_shortfall(cb_selection *selection);
/* Fails when something named outright is missing or nothing is selected. */
bool cb_selection_check(cb_selection *selection, cb_diag *diag);
void cb_selection_warn_of_omissions(const cb_selection *selection, cb_diag *diag);
bool cb_selection_split(cb_selection *selection, cb_diag *diag);

/* The GPU's load and memory, which sets hold only as context for their own subject. */
bool cb_is_context(const cb_metric *metric);
/* Every counter is there, though a constant may not be. */
bool cb_binding_recordable(const cb_binding *binding);
/* The track's name: "metric", or "metric [instance]". */
const char *cb_binding_name(const cb_binding *binding, cb_arena *arena);
bool cb_binding_uses(const cb_binding *binding, size_t spec);
/* Whether `name` is the spec's, or another spelling of the catalog's counter that it matched. */
bool cb_spec_answers_to(const cb_descriptor *descriptor, const cb_plan *plan, size_t spec,
                        const char *name);
/* The catalog's counter of that name, the plan's producer's if it has one; else NULL. */
const cb_counter *cb_counter_for_plan(const cb_catalog *catalog, const cb_plan *plan,
                                      const char *name);
/* Whether the plan's producer is one that has the counter, which may be NULL. */
bool cb_producer_has(const cb_plan *plan, const cb_counter *counter);
cb_strings cb_counter_names(const cb_descriptor *descriptor, cb_arena *arena);

#endif
