/* Most of a large table is rows of nothing but plain numbers and empty cells. This reads a run of
 * them into columns, several times as fast as cb_table_next, and leaves every other row to that. */
#ifndef CB_BASE_NUMBER_RUN_H
#define CB_BASE_NUMBER_RUN_H

#include "base/table.h"

/* Start from {0}. Its memory is the table's. */
typedef struct {
    size_t rows;
    uint64_t first_line;
    int64_t *times; /* none is negative */
    double *values; /* `room` for each column but the time; NaN is an empty cell */
    size_t room;
} cb_number_run;

/* Takes rows from after the current one, whose cells stay as they are. Each value is what
 * cb_table_number would give, and each time what cb_table_time would. False when the next row is
 * not plain, or not read from the file yet. */
bool cb_table_next_run(cb_table *table, size_t time_column, int64_t unit_ns, cb_number_run *run);

#endif
