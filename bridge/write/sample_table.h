/* Writes the samples of chosen tracks as CSV or JSON Lines, a row at a time. */
#ifndef CB_BRIDGE_WRITE_SAMPLE_TABLE_H
#define CB_BRIDGE_WRITE_SAMPLE_TABLE_H

#include "base/arena.h"
#include "bridge/perfetto/track.h"
#include "bridge/window/window.h"

/* The cells of one track's rows that never change. */
typedef struct {
    const char *before_value, *after_value; /* NULL for a track that is not written */
    bool amounts;
} cb_table_track;

/* Start from the first three members. */
typedef struct {
    cb_output *output;
    bool json;
    const cb_window *window; /* NULL for all time */
    uint64_t rows;
    cb_buf pending;
    cb_arena arena;
} cb_sample_table;

bool cb_sample_table_track(cb_sample_table *table, const cb_track *track, cb_table_track *cells,
                           cb_diag *diag);
/* Writes the parts of the sample that lie in the window, and nothing for NaN. */
bool cb_sample_table_add(cb_sample_table *table, const cb_table_track *track, int64_t start_ns,
                         int64_t end_ns, double value, cb_diag *diag);
/* Writes what is pending, and commits the output. */
bool cb_sample_table_finish(cb_sample_table *table, cb_diag *diag);
void cb_sample_table_free(cb_sample_table *table);

#endif
