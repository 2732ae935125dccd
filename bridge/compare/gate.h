/* --fail-if: tests that turn a comparison into a pass or a failure. */
#ifndef CB_BRIDGE_COMPARE_GATE_H
#define CB_BRIDGE_COMPARE_GATE_H

#include "bridge/compare/comparison.h"

typedef struct {
    const char *text, *typed_name; /* the whole test, and its left side, as typed */
    const char *name, *divisor;    /* which is "/frame", "/pass", "/span" or "" */
    const char *full_name;         /* both together */
    bool above, inclusive;
    bool of_change; /* the limit has a sign, so it is on the change and not on the value after */
    double limit;
    const char *unit; /* "", "%", "pp" or a unit of measure */
} cb_gate;

/* Bad text is a usage error. The gate borrows `text`, and keeps the rest in `arena`. */
bool cb_gate_parse(const char *text, cb_arena *arena, cb_gate *gate, cb_diag *diag);
/* Adds a test result for each change that the gate names, in each pairing. */
void cb_gate_apply(const cb_gate *gate, cb_comparison *all);

#endif
