/* The screen of `top`: each track's latest value, and its recent past as a sparkline. */
#ifndef CB_BRIDGE_DEVICE_TOP_VIEW_H
#define CB_BRIDGE_DEVICE_TOP_VIEW_H

#include "base/buffer.h"
#include "catalog/stream.h"

enum { CB_TOP_BINS = 240 };

/* A bin is one character of a sparkline: the mean over its time. */
typedef struct {
    double sum, ns;
} cb_top_bin;

/* Set the first three in a zeroed struct, and then call start. */
typedef struct {
    const char *title;
    cb_tracks tracks;
    int64_t bin_ns;

    cb_top_bin *bins; /* a ring of CB_TOP_BINS for each track */
    int64_t origin_ns, latest;
    bool has_rows;
} cb_top_view;

/* False without memory. */
bool cb_top_view_start(cb_top_view *view, cb_arena *arena);
/* Whether the row belongs to a later bin, so that the latest one is whole. */
bool cb_top_view_ends_bin(const cb_top_view *view, const cb_row *row);
void cb_top_view_add(cb_top_view *view, const cb_row *row);
/* Appends at most `rows` lines of `columns` characters, each followed by `line_end`. */
void cb_top_view_draw(const cb_top_view *view, size_t columns, size_t rows, const char *line_end,
                      cb_buf *out);

#endif
