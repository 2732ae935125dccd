/* A table in a text file, as people and tools really save it: separated by commas, semicolons, tabs
 * or bars, below title rows, with empty rows, and with numbers in any locale. It is read as a
 * stream. Errors name the line, and leave the file's name to the caller.
 *
 *     cb_table table;
 *     if (cb_table_open(&table, input, &options, diag)) {
 *         size_t load = cb_find_column(table.header, "GPU load");
 *         while (cb_table_next(&table)) { ... cb_table_number(&table, load, &value, &unit) ... }
 *     }
 *     return cb_table_close(&table);
 */
#ifndef CB_BASE_TABLE_H
#define CB_BASE_TABLE_H

#include "base/arena.h"
#include "base/decimal.h"
#include "base/rows.h"

#define CB_NO_COLUMN SIZE_MAX

/* The header must be among this many rows. */
enum { CB_MAX_TITLE_ROWS = 200 };

typedef struct {
    /* The header is the widest row that this accepts, down to where a table plainly starts. NULL
     * accepts any row without a number. */
    bool (*is_header)(cb_strings cells, const void *user);
    /* If set, the header is instead the last such row above the first that this accepts. */
    bool (*is_data)(cb_strings cells, const void *user);
    const void *user;
    const char *expected; /* completes "found no header row with ..."; may be NULL */
    char decimal_mark;    /* '.' or ','; 0 leaves it to the file's own numbers */
    bool one_column;      /* the header may be a single name */
    size_t free_text;     /* if not 0, the column from which a row may run on past the header */
} cb_table_options;

typedef struct {
    cb_strings header;
    uint64_t header_line;
    uint64_t line; /* of the current row */
    bool failed;   /* the error is recorded, and cb_table_next gives no more rows */

    cb_rows rows;
    cb_table_options options;
    cb_decimal decimal;
    bool *ignored; /* by column; set it where numbers say nothing of the decimal mark */
    bool rounded_times;
    cb_diag *diag;
    cb_arena arena;
} cb_table;

/* Whether the start of a file holds a header that `options` accepts. */
bool cb_table_sniff(const char *head, size_t size, const cb_table_options *options);
bool cb_table_has_header(const cb_input *input, const cb_table_options *options);
/* Reads up to the header. Close the table either way. */
bool cb_table_open(cb_table *table, const cb_input *input, const cb_table_options *options,
                   cb_diag *diag);
/* Moves to the next row that is not empty. False at the end or after an error. */
bool cb_table_next(cb_table *table);
/* False if anything failed since the table was opened. */
bool cb_table_close(cb_table *table);

/* Whether a cell is a number without a unit, as in no header. */
bool cb_has_bare_number(cb_strings cells);
/* Column names are equal when they differ only in case, spaces, '_', '-' and '#'. */
bool cb_same_column(const char *a, const char *b);
/* The first column of that name, or CB_NO_COLUMN. */
size_t cb_find_column(cb_strings header, const char *name);
/* As a user names a column: by name, else by number from 1. */
size_t cb_choose_column(cb_strings header, const char *name_or_number);

/* Trimmed, and valid until the next row. "" past the row's end, and for CB_NO_COLUMN. */
static inline const char *cb_table_cell(const cb_table *table, size_t column) {
    return column < table->rows.cells.count ? table->rows.cells.items[column] : "";
}

/* For a value that stands for none. */
static inline void cb_table_empty_cell(cb_table *table, size_t column) {
    if (column < table->rows.cells.count) {
        table->rows.starts.items[column] = "";
    }
}

typedef enum {
    CB_CELL_NUMBER,
    CB_CELL_MISSING, /* empty, NA and the like */
    CB_CELL_TEXT,    /* not a number, or out of range */
    CB_CELL_ERROR,   /* the table has failed, as on a number that could be read two ways */
} cb_cell;

/* `value` is NaN unless there is a number. `unit` is what follows it in the cell, or "". */
cb_cell cb_table_number(cb_table *table, size_t column, double *value, const char **unit);
/* Exact to the nanosecond. A unit in the cell outranks `unit_ns`, which may be 0 for unknown;
 * with neither, the table fails and names --time-unit. */
cb_cell cb_table_time(cb_table *table, size_t column, int64_t unit_ns, int64_t *ns);

#endif
