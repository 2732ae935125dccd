/* Sets runs before a change against runs after it, device by device. */
#ifndef CB_BRIDGE_COMPARE_COMPARISON_H
#define CB_BRIDGE_COMPARE_COMPARISON_H

#include "bridge/compare/run.h"

/* Adds `comparisons` and `warnings` to the result; docs/compare.md lists their keys. */
bool cb_compare_runs(const cb_run *runs, size_t count, const cb_catalog *catalog, cJSON *result,
                     cb_diag *diag);

#endif
