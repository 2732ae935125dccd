/* Writes the samples of chosen tracks as CSV or JSON Lines, a row at a time. */
#ifndef CB_BRIDGE_WRITE_SAMPLE_TABLE_H
#define CB_BRIDGE_WRITE_SAMPLE_TABLE_H

#include "base/arena.h"
#include "bridge/window/window.h"
#include "catalog/stream.h"

/* The cells of one track's rows that never change. */
typedef struct {
    const char *before_value, *after_value;
    bool amounts;
} cb_table_track;

/* Start from the first three members. */
typedef struct {
    cb_output *output;
    bool json;
    const cb_window *window; /* NULL for all time */
    uint64_t rows;
    cb_table_track *tracks;
    cb_buf pending;
    cb_arena arena;
} cb_sample_table;

bool cb_sample_table_start(cb_sample_table *table, cb_tracks tracks, cb_diag *diag);
/* A sink's on_row, for a cb_sample_table. Writes the parts of each value that lie in the window. */
bool cb_sample_table_row(void *table, const cb_row *row, cb_diag *diag);
/* Writes what is pending, and commits the output. */
bool cb_sample_table_finish(cb_sample_table *table, cb_diag *diag);
void cb_sample_table_free(cb_sample_table *table);

#endif
