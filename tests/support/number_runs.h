/* Reads a table of numbers a row at a time, or in runs where it can. The two must agree. */
#ifndef CB_TESTS_NUMBER_RUNS_H
#define CB_TESTS_NUMBER_RUNS_H

#include "base/number_run.h"

#include <inttypes.h>
#include <stdlib.h>

enum { RUN_TEST_UNIT_NS = 1000000 };

static inline void print_current_row(cb_table *table, cb_buf *out) {
    int64_t ns = -1;
    cb_table_time(table, 0, RUN_TEST_UNIT_NS, &ns);
    cb_buf_printf(out, "\n%" PRIu64 ": %" PRId64, table->line, ns);
    for (size_t i = 1; i < table->header.count; i++) {
        double value = 0;
        const char *unit = "";
        cb_table_number(table, i, &value, &unit);
        cb_buf_printf(out, " %a%s", value, unit);
    }
}

/* Appends each row's line, its time and its values, then any error. Gives the rows read in runs. */
static inline size_t print_table(const void *text, size_t size, char mark, bool in_runs,
                                 cb_buf *out) {
    cb_diag diag = {0};
    cb_input input;
    if (!cb_input_from_bytes(&input, "in", text, size, &diag)) {
        abort();
    }
    cb_table table;
    cb_number_run run = {0};
    size_t rows_in_runs = 0;
    cb_table_open(&table, &input, &(cb_table_options){.decimal_mark = mark}, &diag);
    while (cb_table_next(&table)) {
        print_current_row(&table, out);
        for (; in_runs && cb_table_next_run(&table, 0, RUN_TEST_UNIT_NS, &run);
             rows_in_runs += run.rows) {
            for (size_t row = 0; row < run.rows; row++) {
                cb_buf_printf(out, "\n%" PRIu64 ": %" PRId64, run.first_line + row, run.times[row]);
                for (size_t i = 1; i < table.header.count; i++) {
                    cb_buf_printf(out, " %a", run.values[i * run.room + row]);
                }
            }
        }
    }
    cb_buf_puts(out, cb_table_close(&table) ? "" : diag.message);
    cb_input_close(&input);
    return rows_in_runs;
}

#endif
