/* Splitting delimited text into rows of cells. base/table.h adds the header and numbers. */
#ifndef CB_BASE_ROWS_H
#define CB_BASE_ROWS_H

#include "base/lines.h"

#include <csv.h>

enum { CB_MAX_COLUMNS = 32768 };

/* Set up `lines` and `separator` in a zeroed struct. */
typedef struct {
    cb_lines lines;
    char separator;
    cb_strings cells; /* of the current row, unquoted and trimmed, without empty ones at its end */
    size_t width;     /* with those empty cells */
    uint64_t line;    /* where the row starts */
    bool failed;

    CB_VEC(const char *) starts;
    CB_VEC(char *) ends; /* as many as `starts` */
    struct csv_parser parser;
    cb_buf unquoted;
    size_t unquoted_cells;
    bool parser_ready, row_ended;
} cb_rows;

/* The next row that is not empty. False at the end, and on an error, which sets `failed`. */
bool cb_rows_next(cb_rows *rows);
void cb_rows_close(cb_rows *rows);

#endif
