/* Sets runs before a change against runs after it, device by device. */
#ifndef CB_BRIDGE_COMPARE_COMPARISON_H
#define CB_BRIDGE_COMPARE_COMPARISON_H

#include "bridge/compare/run.h"
#include "bridge/compare/significance.h"
#include "catalog/model.h"

/* For the user. The verdict on several changes is the union of their bits. */
typedef enum {
    CB_EFFECT_UNKNOWN = 0,
    CB_EFFECT_UNCHANGED = 1,
    CB_EFFECT_BETTER = 3,
    CB_EFFECT_WORSE = 5,
    CB_EFFECT_MIXED = 7,
} cb_effect;

/* One quantity, over the runs of a pairing. */
typedef struct {
    const cb_quantity *first;         /* those that are not measured like it are left out */
    const cb_quantity *of[CB_GROUPS]; /* of the group's last run that counts, or NULL */
    const cb_quantity **by_run;       /* for each of the pairing's runs; NULL where it has none */
    cb_runs runs[CB_GROUPS];
    double step;             /* the mean after less the mean before; NaN without both */
    double margin;           /* half the width of its interval; NaN below two runs a side */
    double coverage, shared; /* the worst of the runs */
    bool unreliable;
    bool trusted;      /* both sides have it, reliably and over enough of the window */
    bool moved;        /* by enough to matter, and beyond its interval if it has one */
    cb_effect effect;  /* unknown for most: more of a counter is neither good nor bad */
    const char *words; /* what to call it in a sentence, where it has an effect */
} cb_change;

/* The runs before on one device, and the runs after on the same device or another. */
typedef struct {
    const char *title, *devices[CB_GROUPS];
    bool cross_vendor;
    CB_VEC(const cb_run *) runs;
    size_t run_count[CB_GROUPS];
    int64_t rules_version; /* the latest among the runs; the others' figures are left out */
    CB_VEC(cb_change) changes;
    cb_effect verdict;
} cb_pairing;

typedef enum { CB_TEST_PASSED, CB_TEST_FAILED, CB_TEST_INCONCLUSIVE, CB_TEST_MISSING } cb_outcome;

/* What a gate made of one change. Every outcome but the first fails. */
typedef struct {
    const char *test, *pairing, *detail;
    cb_outcome outcome;
} cb_test_result;

typedef struct {
    CB_VEC(cb_run) runs;
    double confidence, least_coverage; /* from 0 to 1 */
    CB_VEC(cb_pairing) pairings;
    CB_VEC(const char *) warnings;
    CB_VEC(cb_test_result) tests;
    size_t failures; /* among the tests */
    cb_arena arena;  /* its `failed` stands for any allocation */
} cb_comparison;

/* Without runs. */
cb_comparison cb_comparison_start(const cb_catalog *catalog);
/* Fills the pairings from the runs. */
void cb_compare_runs(cb_comparison *all, const cb_catalog *catalog);
/* Keeps each text once. */
void cb_comparison_warn(cb_comparison *all, const char *format, ...) CB_PRINTF(2, 3);
void cb_comparison_free(cb_comparison *all);

/* Whether a run has this quantity, and measured it as the first did. */
bool cb_change_counts(const cb_change *change, size_t run);
/* NaN where the group has no value. */
double cb_change_mean(const cb_change *change, cb_group group);
/* A step in % of the mean before: infinite for any step from 0. */
double cb_change_percent(const cb_change *change, double step);
/* In %, unless the mean before is 0 or the unit's zero is arbitrary. */
cb_shown cb_show_step(const cb_change *change, double step);

#endif
