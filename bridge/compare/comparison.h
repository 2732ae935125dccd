/* Sets runs before a change against runs after it, device by device. */
#ifndef CB_BRIDGE_COMPARE_COMPARISON_H
#define CB_BRIDGE_COMPARE_COMPARISON_H

#include "bridge/compare/run.h"
#include "bridge/compare/significance.h"

/* One quantity, over the runs of a pairing. */
typedef struct {
    const char *name, *unit;
    cb_basis basis;
    const cb_quantity *of[CB_GROUPS]; /* of the group's last run that has it, or NULL */
    cb_runs runs[CB_GROUPS];
    double step;   /* the mean after less the mean before; NaN without both */
    double margin; /* half the width of its interval; NaN below two runs a side */
    double coverage;
    bool unreliable;
} cb_change;

/* The runs before on one device, and the runs after on the same device or another. */
typedef struct {
    const char *title, *devices[CB_GROUPS];
    bool cross_vendor;
    CB_VEC(const cb_run *) runs;
    size_t run_count[CB_GROUPS];
    CB_VEC(cb_change) changes;
} cb_pairing;

/* What a gate made of one change. */
typedef struct {
    const char *test, *pairing, *detail;
    bool passed;
} cb_test_result;

typedef struct {
    CB_LIST(cb_run) runs;
    double confidence; /* of the intervals, from 0 to 1 */
    CB_VEC(cb_pairing) pairings;
    CB_VEC(const char *) warnings;
    CB_VEC(cb_test_result) tests;
    size_t failures; /* among the tests */
    cb_arena arena;  /* its `failed` stands for any allocation */
} cb_comparison;

/* Start from {.runs}. Fills the pairings and warnings. */
void cb_compare_runs(cb_comparison *all, const cb_catalog *catalog);
void cb_comparison_free(cb_comparison *all);

/* NaN where the group has no value. */
double cb_change_mean(const cb_change *change, cb_group group);
/* A step in % of the mean before: infinite for any step from 0. */
double cb_change_percent(const cb_change *change, double step);

#endif
