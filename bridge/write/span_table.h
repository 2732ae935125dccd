/* export --by: a row for each span of each run, as CSV or JSON Lines. */
#ifndef CB_BRIDGE_WRITE_SPAN_TABLE_H
#define CB_BRIDGE_WRITE_SPAN_TABLE_H

#include "base/file.h"
#include "bridge/window/span_sums.h"

typedef struct {
    const char *name;
    cb_spans spans;
    cb_span_sums sums;
    CB_VEC(size_t) tracks; /* by column; SIZE_MAX where the run lacks it */
    cb_buf unreliable;     /* the names of such tracks */
} cb_span_run;

typedef struct {
    const char *name;
    bool has_total;
} cb_span_column;

/* Start from {0}. The header has every run's columns, so rows are written only after the last. */
typedef struct {
    CB_VEC(cb_span_run *) runs;
    CB_VEC(cb_span_column) columns;
    cb_map column_index;
    cb_pages sums;
    cb_arena arena;
} cb_span_table;

/* The caller finds its spans, and then sums them in `table->sums`. NULL without memory. */
cb_span_run *cb_span_table_begin(cb_span_table *table, const char *name);
/* After the run's last row, and while its tracks live. */
bool cb_span_table_end(cb_span_table *table, cb_span_run *run, cb_tracks tracks, cb_diag *diag);
/* Commits the output, and says what was written. */
bool cb_span_table_write(cb_span_table *table, bool json, cb_output *output, cb_diag *diag);
void cb_span_table_free(cb_span_table *table);

#endif
