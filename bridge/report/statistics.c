#include "bridge/report/statistics.h"

#include <math.h>
#include <string.h>

static const cb_totals NO_TOTALS = {.min = INFINITY, .max = -INFINITY};

static int64_t bin_width(const cb_timeline *timeline, const cb_view *view) {
    return (view->range.end_ns - view->range.start_ns - 1) / (int64_t)timeline->bins + 1;
}

size_t cb_view_bin(const cb_timeline *timeline, const cb_view *view, int64_t time_ns) {
    return (size_t)((time_ns - view->range.start_ns) / bin_width(timeline, view));
}

int64_t cb_view_bin_start(const cb_timeline *timeline, const cb_view *view, size_t bin) {
    return view->range.start_ns + (int64_t)bin * bin_width(timeline, view);
}

static void *take(cb_timeline *timeline, size_t count, size_t size) {
    if (count == 0 || timeline->used_bytes + count * size > CB_TIMELINE_BYTES) {
        return NULL;
    }
    timeline->used_bytes += count * size;
    return cb_arena_alloc(&timeline->arena, count, size);
}

void cb_statistics_init(cb_statistics *stats, cb_timeline *timeline, double low, double high) {
    const size_t bins =
        timeline->used_bytes < CB_TIMELINE_BYTES / 2 ? timeline->view_count * timeline->bins : 0;
    *stats = (cb_statistics){.open = NO_TOTALS,
                             .low = low,
                             .high = high,
                             .timeline = timeline,
                             .window = NO_TOTALS,
                             .rest = NO_TOTALS,
                             .frame = NO_TOTALS,
                             .pages = take(timeline, CB_HISTOGRAM_PAGES, sizeof(cb_page *)),
                             .plot = take(timeline, bins, sizeof(cb_plot_bin))};
}

static bool holds(cb_range range, int64_t time_ns) {
    return time_ns >= range.start_ns && time_ns < range.end_ns;
}

static bool in_window(const cb_timeline *timeline, int64_t time_ns) {
    size_t at = cb_window_next(timeline->window, time_ns);
    return at < timeline->window->ranges.count &&
           holds(timeline->window->ranges.items[at], time_ns);
}

static void add_totals(cb_totals *total, const cb_totals *part) {
    total->sum += part->sum;
    total->covered_ns += part->covered_ns;
    total->idle_sum += part->idle_sum;
    total->idle_ns += part->idle_ns;
    total->min = fmin(total->min, part->min);
    total->max = fmax(total->max, part->max);
    total->samples += part->samples;
}

static void add_to_bin(cb_plot_bin *bin, const cb_totals *part, double sample_ns) {
    const bool first = bin->covered_ns == 0;
    const double ns = bin->covered_ns + part->covered_ns;
    *bin = (cb_plot_bin){(float)(((double)bin->mean * bin->covered_ns + part->sum) / ns), (float)ns,
                         (float)(first ? part->min : fmin(bin->min, part->min)),
                         (float)(first ? part->max : fmax(bin->max, part->max)),
                         (float)fmax(bin->sample_ns, sample_ns)};
}

void cb_statistics_flush(cb_statistics *stats) {
    const cb_timeline *timeline = stats->timeline;
    int64_t time_ns = stats->stretch.start_ns;
    if (stats->open.covered_ns == 0) {
        return;
    }
    bool inside = in_window(timeline, time_ns);
    add_totals(inside ? &stats->window : &stats->rest, &stats->open);
    if (inside && holds(timeline->frame, time_ns)) {
        add_totals(&stats->frame, &stats->open);
    }
    for (size_t i = 0; stats->plot != NULL && i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        if (holds(view->range, time_ns)) {
            add_to_bin(&stats->plot[i * timeline->bins + cb_view_bin(timeline, view, time_ns)],
                       &stats->open, stats->sample_ns);
        }
    }
    stats->open = NO_TOTALS;
    stats->sample_ns = 0;
}

/* Ends the stretch at the first edge of `range` that lies in it. */
static void stop_at(cb_range *stretch, cb_range range) {
    int64_t edge = range.start_ns > stretch->start_ns ? range.start_ns : range.end_ns;
    if (edge > stretch->start_ns) {
        stretch->end_ns = cb_earlier(stretch->end_ns, edge);
    }
}

static void open_stretch(cb_statistics *stats, int64_t time_ns) {
    const cb_timeline *timeline = stats->timeline;
    cb_statistics_flush(stats);
    stats->stretch = (cb_range){time_ns, timeline->bounds.end_ns};
    size_t at = cb_window_next(timeline->window, time_ns);
    if (at < timeline->window->ranges.count) {
        stop_at(&stats->stretch, timeline->window->ranges.items[at]);
    }
    stop_at(&stats->stretch, timeline->frame);
    for (size_t i = 0; stats->plot != NULL && i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        stop_at(&stats->stretch, view->range);
        if (holds(view->range, time_ns)) {
            int64_t next =
                cb_view_bin_start(timeline, view, cb_view_bin(timeline, view, time_ns) + 1);
            stats->stretch.end_ns = cb_earlier(stats->stretch.end_ns, next);
        }
    }
    stats->in_window = in_window(timeline, time_ns);
    stats->open_pages = stats->in_window ? stats->pages : NULL;
}

static inline uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint32_t page_of(uint32_t bits) { return bits >> 23; }
static inline uint32_t bucket_of(uint32_t bits) { return (bits >> 16) % CB_HISTOGRAM_BUCKETS; }

/* False once the memory for histograms has run out, which leaves this track without one. */
static bool fill_bucket(cb_statistics *stats, double ns, double value) {
    const uint32_t bits = bits_of((float)value), bucket = bucket_of(bits);
    cb_page **page = &stats->pages[page_of(bits)];
    if (*page == NULL && (*page = take(stats->timeline, 1, sizeof **page)) == NULL) {
        stats->pages = stats->open_pages = NULL;
        return false;
    }
    if ((*page)->recent_ns[bucket] == 0) {
        (*page)->first[bucket] = value;
    }
    (*page)->ns[bucket] += ns + (*page)->recent_ns[bucket] - 1;
    (*page)->recent_ns[bucket] = 1;
    return true;
}

/* Touches only the small counter, where the bucket is in use and that has room. */
static inline bool add_to_bucket(cb_statistics *stats, cb_page *const *pages, double ns,
                                 uint32_t short_ns, double value) {
    const uint32_t bits = bits_of((float)value);
    cb_page *page = pages[page_of(bits)];
    const uint32_t before = page != NULL ? page->recent_ns[bucket_of(bits)] : 0,
                   after = before + short_ns;
    if (__builtin_expect(before > 0 && after > before, 1)) {
        page->recent_ns[bucket_of(bits)] = after;
        return true;
    }
    return fill_bucket(stats, ns, value);
}

static inline uint32_t short_of(double ns) { return ns > 0 && ns <= UINT32_MAX ? (uint32_t)ns : 0; }

static void weigh(cb_statistics *stats, double ns, double value, bool idle) {
    cb_totals *open = &stats->open;
    open->sum += value * ns;
    open->covered_ns += ns;
    open->idle_sum += idle ? value * ns : 0;
    open->idle_ns += idle ? ns : 0;
    open->min = open->min < value ? open->min : value;
    open->max = open->max > value ? open->max : value;
    if (stats->open_pages != NULL) {
        add_to_bucket(stats, stats->open_pages, ns, short_of(ns), value);
    }
}

static bool stretch_holds(const cb_statistics *stats, int64_t start_ns, int64_t end_ns) {
    return start_ns >= stats->stretch.start_ns && end_ns <= stats->stretch.end_ns;
}

void cb_statistics_add(cb_statistics *stats, int64_t start_ns, int64_t end_ns,
                       const double *in_row) {
    const cb_timeline *timeline = stats->timeline;
    const double value = *in_row;
    const bool idle = stats->has_load && in_row[stats->load] == 0;
    start_ns = cb_later(start_ns, timeline->bounds.start_ns);
    end_ns = cb_earlier(end_ns, timeline->bounds.end_ns);
    if (end_ns <= start_ns || isnan(value)) {
        return;
    }
    if (value < stats->low || value > stats->high) {
        stats->implausible += stretch_holds(stats, start_ns, end_ns)
                                  ? stats->in_window
                                  : cb_window_overlap(timeline->window, start_ns, end_ns) > 0;
        return;
    }
    if (stretch_holds(stats, start_ns, end_ns)) {
        stats->open.samples++;
        weigh(stats, (double)(end_ns - start_ns), value, idle);
        return;
    }
    const int64_t inside_ns = cb_window_overlap(timeline->window, start_ns, end_ns);
    const double sample_ns = (double)(end_ns - start_ns);
    stats->window.samples += inside_ns > 0;
    stats->rest.samples += inside_ns < end_ns - start_ns;
    while (start_ns < end_ns) {
        if (!holds(stats->stretch, start_ns)) {
            open_stretch(stats, start_ns);
        }
        const int64_t stop_ns = cb_earlier(end_ns, stats->stretch.end_ns);
        weigh(stats, (double)(stop_ns - start_ns), value, idle);
        stats->sample_ns = fmax(stats->sample_ns, sample_ns);
        start_ns = stop_ns;
    }
}

/* LANES tracks are added up side by side, in loops that compilers turn into vector code. */
enum { BATCH_ROWS = 256, LANES = 4 };

struct cb_statistics_batch {
    cb_statistics *series;
    size_t count, stride, rows;
    cb_range ranges[BATCH_ROWS];
    double ns[BATCH_ROWS], total_ns;
    uint32_t short_ns[BATCH_ROWS]; /* 0 where it does not fit */
    double values[];               /* row by row */
};

typedef struct {
    double sum[LANES], min[LANES], max[LANES];
} lane_totals;

cb_statistics_batch *cb_statistics_batch_new(cb_statistics *series, size_t count, cb_arena *arena) {
    const size_t stride = (count + LANES - 1) / LANES * LANES;
    cb_statistics_batch *batch =
        cb_arena_alloc(arena, 1, sizeof *batch + BATCH_ROWS * stride * sizeof(double));
    if (batch != NULL) {
        batch->series = series;
        batch->count = count;
        batch->stride = stride;
    }
    return batch;
}

static lane_totals total_lanes(const cb_statistics_batch *batch, const double *values) {
    lane_totals all = {0};
    memcpy(all.min, values, sizeof all.min);
    memcpy(all.max, values, sizeof all.max);
#pragma GCC unroll 2
    for (size_t row = 0; row < batch->rows; row++, values += batch->stride) {
        const double ns = batch->ns[row];
#pragma GCC unroll 2
        for (size_t i = 0; i < LANES; i++) {
            const double value = values[i];
            all.sum[i] += value * ns;

            all.min[i] = all.min[i] < value ? all.min[i] : value;
            all.max[i] = all.max[i] > value ? all.max[i] : value;
        }
    }
    return all;
}

/* Reading the trace pushes the buckets out of the cache, and to wait for each in turn is slow. Most
 * values lie within a few halvings of the largest. Unless it is inlined, GCC drops the call. */
__attribute__((always_inline)) static inline void fetch_pages(cb_page *const *pages,
                                                              const cb_totals *totals) {
    enum { HALVINGS = 6, BUCKETS_PER_LINE = 16 };
    const uint32_t top = page_of(bits_of((float)totals->max));
    const uint32_t bottom =
        page_of(bits_of((float)fmax(totals->min, totals->max / (1 << HALVINGS))));
    for (uint32_t page = bottom; page <= top; page++) {
        for (size_t i = 0; pages[page] != NULL && i < CB_HISTOGRAM_BUCKETS; i += BUCKETS_PER_LINE) {
            __builtin_prefetch(&pages[page]->recent_ns[i], 1);
        }
    }
}

/* A gap, an implausible value or an edge of the stretch sends the values through one by one. */
static void add_column(const cb_statistics_batch *batch, size_t column, const cb_totals *totals) {
    cb_statistics *stats = &batch->series[column];
    const double *value = &batch->values[column];
    const size_t rows = batch->rows, stride = batch->stride;
    if (isnan(totals->sum) || totals->min < stats->low || totals->max > stats->high ||
        !stretch_holds(stats, batch->ranges[0].start_ns, batch->ranges[rows - 1].end_ns)) {
        for (size_t row = 0; row < rows; row++) {
            cb_statistics_add(stats, batch->ranges[row].start_ns, batch->ranges[row].end_ns,
                              &value[row * stride]);
        }
        return;
    }
    add_totals(&stats->open, totals);
    for (size_t row = 0; stats->has_load && row < rows; row++) {
        const double *in_row = &value[row * stride];
        if (in_row[stats->load] == 0) {
            stats->open.idle_sum += *in_row * batch->ns[row];
            stats->open.idle_ns += batch->ns[row];
        }
    }
    if (stats->open_pages == NULL) {
        return;
    }
    cb_page *const *pages = stats->open_pages;
    fetch_pages(pages, totals);
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++, value += stride) {
        if (!add_to_bucket(stats, pages, batch->ns[row], batch->short_ns[row], *value)) {
            return;
        }
    }
}

void cb_statistics_batch_drain(cb_statistics_batch *batch) {
    for (size_t first = 0; batch->rows > 0 && first < batch->count; first += LANES) {
        const lane_totals lanes = total_lanes(batch, &batch->values[first]);
        for (size_t i = 0; i < LANES && first + i < batch->count; i++) {
            add_column(batch, first + i,
                       &(cb_totals){lanes.sum[i], batch->total_ns, 0, 0, lanes.min[i], lanes.max[i],
                                    batch->rows});
        }
    }
    batch->rows = 0;
    batch->total_ns = 0;
}

void cb_statistics_batch_add(cb_statistics_batch *batch, int64_t start_ns, int64_t end_ns,
                             const double *values) {
    const size_t row = batch->rows++;
    batch->ranges[row] = (cb_range){start_ns, end_ns};
    batch->ns[row] = (double)(cb_time_clamp(end_ns) - cb_time_clamp(start_ns));
    batch->short_ns[row] = short_of(batch->ns[row]);
    batch->total_ns += batch->ns[row];
    memcpy(&batch->values[row * batch->stride], values, batch->count * sizeof *values);
    if (batch->rows == BATCH_ROWS) {
        cb_statistics_batch_drain(batch);
    }
}

double cb_statistics_percentile(const cb_statistics *stats, double share) {
    const size_t half = CB_HISTOGRAM_PAGES / 2;
    double below_ns = 0, value = NAN;
    for (size_t i = 0; stats->pages != NULL && i < CB_HISTOGRAM_PAGES; i++) {
        /* The bits of negative floats count away from zero. */
        const cb_page *page = stats->pages[i < half ? CB_HISTOGRAM_PAGES - 1 - i : i - half];
        for (size_t j = 0; page != NULL && j < CB_HISTOGRAM_BUCKETS; j++) {
            const size_t bucket = i < half ? CB_HISTOGRAM_BUCKETS - 1 - j : j;
            if (page->recent_ns[bucket] > 0) {
                value = page->first[bucket];
                below_ns += page->ns[bucket] + page->recent_ns[bucket];
                if (below_ns >= share * stats->window.covered_ns) {
                    return value;
                }
            }
        }
    }
    return value;
}

double cb_totals_mean(const cb_totals *totals) {
    return totals->covered_ns > 0 ? totals->sum / totals->covered_ns : NAN;
}

double cb_totals_active_mean(const cb_totals *totals) {
    return cb_active_ns(totals) > 0 ? (totals->sum - totals->idle_sum) / cb_active_ns(totals) : NAN;
}
