/* A comparison for scripts: the A/B table, which has a row for each run, and the JSON. */
#ifndef CB_BRIDGE_COMPARE_DATA_H
#define CB_BRIDGE_COMPARE_DATA_H

#include "bridge/compare/comparison.h"
#include "cbridge.h"

enum { CB_AB_COLUMNS = 15 };

typedef struct {
    const char *key, *title; /* in JSON and CSV, and for people */
    const char *text;        /* NULL where the column holds a number */
    double number;
} cb_ab_cell;

typedef struct {
    cb_ab_cell cells[CB_AB_COLUMNS];
} cb_ab_row;

/* Conditions in `options` outrank those read from the run. */
cb_ab_row cb_ab_row_of(const cb_run *run, size_t index, const cbridge_compare_options *options,
                       cb_arena *arena);
/* As CSV. */
void cb_write_ab_table(const cb_ab_row *rows, size_t count, cb_buf *out);
/* As JSON; docs/compare.md lists its keys. */
void cb_write_comparison(const cb_comparison *all, const cb_ab_row *rows, cb_buf *out);

#endif
