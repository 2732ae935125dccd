/* Statistics of one signal, weighted by time, at a few nanoseconds a sample. */
#ifndef CB_BRIDGE_REPORT_STATISTICS_H
#define CB_BRIDGE_REPORT_STATISTICS_H

#include "base/arena.h"
#include "bridge/window/window.h"

enum {
    CB_TIMELINE_VIEWS = 3,
    /* What all histograms and plots may take. A track that needs more has none. Plots stop at half,
     * as percentiles matter more. */
    CB_TIMELINE_BYTES = 32 * 1024 * 1024,
    /* A histogram has a page for each sign and exponent of a float, and a bucket for each value
     * of the mantissa's top bits. So a bucket is at most 1/128 (0.8%) of its values wide. */
    CB_HISTOGRAM_PAGES = 512,
    CB_HISTOGRAM_BUCKETS = 128,
};

typedef struct {
    const char *name;
    cb_range range;
} cb_view;

/* What the tracks of one report share. */
typedef struct {
    cb_range bounds;
    const cb_window *window;
    cb_range frame; /* the frame being judged; empty without one */
    cb_view views[CB_TIMELINE_VIEWS];
    size_t view_count, bins; /* each view is plotted in `bins` equal parts */
    size_t used_bytes;
    cb_arena arena;
} cb_timeline;

/* The bin of a time inside the view, and the time at which a bin starts. */
size_t cb_view_bin(const cb_timeline *timeline, const cb_view *view, int64_t time_ns);
int64_t cb_view_bin_start(const cb_timeline *timeline, const cb_view *view, size_t bin);

/* A sum is of value times nanoseconds. The idle ones are a part of the others. */
typedef struct {
    double sum, covered_ns, idle_sum, idle_ns, min, max;
    uint64_t samples;
} cb_totals;

static inline double cb_active_ns(const cb_totals *totals) {
    return totals->covered_ns - totals->idle_ns;
}

typedef struct {
    /* A bucket's time is the sum of these two. The small one is 0 only in an empty bucket, and is
     * all that most samples touch, which keeps histograms in the cache. */
    uint32_t recent_ns[CB_HISTOGRAM_BUCKETS];
    double ns[CB_HISTOGRAM_BUCKETS];
    double first[CB_HISTOGRAM_BUCKETS]; /* the first value that fell in a bucket stands for all */
    char spacing[64]; /* so that pages do not all compete for the same part of the cache */
} cb_page;

typedef struct {
    float mean, covered_ns, min, max;
    float sample_ns; /* of the longest sample that reaches past the bin */
} cb_plot_bin;

typedef struct {
    /* The stretch being filled, inside which neither the window nor any bin changes. */
    cb_range stretch;
    bool in_window;
    cb_totals open;
    double sample_ns;
    double low, high;     /* the plausible range */
    cb_page **open_pages; /* `pages` while the stretch is in the window, else NULL */

    cb_timeline *timeline;
    cb_totals window, rest, frame; /* `frame` is part of `window` */
    cb_page **pages;               /* NULL without a histogram */
    cb_plot_bin *plot;             /* the views one after another; NULL without a plot */
    uint64_t implausible;
    /* The track is idle while the value at this offset in its row is 0. Set before any row. */
    bool has_load;
    ptrdiff_t load;
} cb_statistics;

void cb_statistics_init(cb_statistics *stats, cb_timeline *timeline, double low, double high);
/* Call before reading the totals. */
void cb_statistics_flush(cb_statistics *stats);
/* The value that `share` (0 to 1) of the covered window is at or below; NaN when unknown. */
double cb_statistics_percentile(const cb_statistics *stats, double share);

/* Both are NaN without any such time. */
double cb_totals_mean(const cb_totals *totals);
double cb_totals_active_mean(const cb_totals *totals);

/* `in_row` points into a row that lasts from start_ns to end_ns. NaN is no value. */
void cb_statistics_add(cb_statistics *stats, int64_t start_ns, int64_t end_ns,
                       const double *in_row);

/* Rows of values that neighbouring tracks share, held back to be weighed together, which is
 * several times as fast. */
typedef struct cb_statistics_batch cb_statistics_batch;
enum { CB_STATISTICS_BATCH_LEAST = 4 }; /* fewer tracks are not worth a batch's memory */

/* Lives in `arena`; NULL without memory. */
cb_statistics_batch *cb_statistics_batch_new(cb_statistics *series, size_t count, cb_arena *arena);
/* A value for each track. Rows come in time order, and do not overlap. */
void cb_statistics_batch_add(cb_statistics_batch *batch, int64_t start_ns, int64_t end_ns,
                             const double *values);
/* Call after the last row. */
void cb_statistics_batch_drain(cb_statistics_batch *batch);

#endif
