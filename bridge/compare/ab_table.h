/* The A/B table, with a row for each run, and a comparison for people. */
#ifndef CB_BRIDGE_COMPARE_AB_TABLE_H
#define CB_BRIDGE_COMPARE_AB_TABLE_H

#include "bridge/compare/run.h"
#include "cbridge.h"

/* Adds the row of a run to `rows`. Conditions in `options` outrank those read from the trace. */
void cb_ab_add_row(cJSON *rows, size_t number, const cb_run *run,
                   const cbridge_compare_options *options);
/* Appends the result as TEXT or MARKDOWN, or its table alone as CSV. */
void cb_render_comparison(const cJSON *result, cbridge_format format, bool colour, cb_buf *out);

#endif
