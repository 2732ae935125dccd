/* The sink behind --by: shares each sample among the spans that it touches. */
#ifndef CB_BRIDGE_WINDOW_SPAN_SUMS_H
#define CB_BRIDGE_WINDOW_SPAN_SUMS_H

#include "bridge/window/spans.h"
#include "catalog/stream.h"

/* What one track gave the spans of one slot. Sums of several slots may be added. */
typedef struct {
    double own, shared;        /* value times nanoseconds, by whether the sample was its alone */
    double fine_ns, coarse_ns; /* the time covered, by whether the samples resolve the span */
} cb_span_sum;

typedef struct {
    const char *total_unit; /* "" unless it is a rate */
    bool wanted;
    bool amount;  /* it piles up over time, as a rate or a share does */
    bool counted; /* a value is the whole sample's amount */
    bool exact;   /* every change is an event */
    cb_time_kind time;
    bool share;
    double low, high;    /* a value outside is implausible, and left out */
    size_t load;         /* of a ratio, 1 + the place in its row of a track that is 0 when idle */
    size_t first, count; /* of its rows; the count is 0 until one came */
    /* For all the tracks of a row, in the first one: */
    bool needs[CB_TIME_KINDS];
    uint64_t next[CB_TIME_KINDS]; /* the first piece not yet passed */
} cb_summed_track;

typedef struct {
    cb_spans *spans;
    uint64_t slot_count;
    cb_tracks described; /* borrowed until the last row */
    cb_summed_track *tracks;
    struct cb_row_value *values; /* room for one row */
    cb_pages *sums;              /* borrowed, so that the runs of one table share their memory */
    uint64_t base;
    cb_arena arena;
} cb_span_sums;

/* Every span's slot is below `slot_count`. It takes its sums from the end of `pages`. No track is
 * wanted at first. Free the arena either way. */
bool cb_span_sums_init(cb_span_sums *sums, cb_spans *spans, uint64_t slot_count, cb_tracks tracks,
                       cb_pages *pages, cb_diag *diag);
/* Whether the track is worth a column when none is asked for. */
bool cb_span_sums_default(const cb_by *by, const cb_track *track);
/* Of each merged source whose place in time is not known to within a span's length. */
void cb_span_sums_warn(const cb_span_sums *sums, const char *file, cb_diag *diag);
/* A sink's on_row, whose user is the sums. */
bool cb_span_sums_add(void *sums, const cb_row *row, cb_diag *diag);
cb_span_sum cb_span_sum_at(const cb_span_sums *sums, uint64_t slot, size_t track);

/* The spans behind a sum. */
typedef struct {
    uint64_t count, staged; /* a staged span owns some GPU stage */
    double duration_ns, staged_ns, owned_ns[CB_TIME_KINDS];
} cb_span_extent;

void cb_span_extent_add(cb_span_extent *extent, const cb_span *span);

/* Each is NaN where it is not known. */
typedef struct {
    double mean;
    double total;    /* of a rate, over the time that samples cover */
    double coverage; /* of the spans' time */
    double shared;   /* the share of the figure from samples that other work or time shares */
    bool coarse;     /* the spans are much shorter than the samples */
} cb_span_figure;

cb_span_figure cb_span_figure_of(const cb_span_sums *sums, size_t track, cb_span_sum sum,
                                 const cb_span_extent *extent);

#endif
