/* What a config records on one device, and what is wrong with it there. */
#ifndef CB_BRIDGE_EXPLAIN_REVIEW_H
#define CB_BRIDGE_EXPLAIN_REVIEW_H

#include "bridge/config/counter_source.h"

/* One counter that the config selects, or tries to. */
typedef struct {
    size_t spec;       /* CB_NO_SPEC when the profile lacks it */
    int64_t id;        /* -1 for a name that the profile lacks */
    const char *asked; /* the name or glob that selects it; NULL for an id */
} cb_reviewed;

typedef struct {
    const cb_catalog *catalog;
    const cb_profile *profile;
    const cb_config_file *file;
    cb_plan plan;  /* of all the device's counters */
    cb_plan given; /* of the selected ones: its recordable bindings are what the config gives */
    cb_descriptor selected; /* the device's, with `unsampled` on all that is not selected */
    cb_layout layout;
    bool may_have_more; /* a counter that the profile lacks is unverified, not unknown */
    bool takes_all;     /* the producer records every counter when none is selected */
    bool names_source;  /* the config has the profile's counter source */

    CB_VEC(cb_reviewed) counters; /* in the config's order, each once */
    CB_VEC(const char *) problems;
    CB_VEC(const char *) notes;
    size_t contradictions; /* id comments that name another counter */
    cb_arena arena;
} cb_review;

/* Borrows its arguments, and must not be copied. Free it either way. */
bool cb_review_config(cb_review *review, const cb_catalog *catalog, const cb_profile *profile,
                      const cb_config_file *file, cb_diag *diag);
void cb_review_free(cb_review *review);

/* A further counter source that the device has, but whose counters the profile does not list. */
bool cb_is_for_another_gpu(const cb_review *review, const cb_node *config);
/* What a spec's id means in the next built-in profile, from `*at`, where that is another counter;
 * NULL after the last. That profile is then the id table `*at - 1`. */
const cb_counter *cb_next_meaning(const cb_review *review, size_t spec, size_t *at);

/* `at` gives the line, and may be NULL. */
void cb_review_problem(cb_review *review, const cb_node *at, const char *format, ...)
    CB_PRINTF(3, 4);
void cb_review_note(cb_review *review, const cb_node *at, const char *format, ...) CB_PRINTF(3, 4);

#endif
