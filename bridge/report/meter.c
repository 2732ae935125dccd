#include "bridge/report/meter.h"

#include <math.h>
#include <string.h>

static const cb_tally EMPTY_TALLY = {.min = INFINITY, .max = -INFINITY};

cb_timeline cb_timeline_like(const cb_timeline *timeline) {
    cb_timeline copy = *timeline;
    copy.used_bytes = 0;
    copy.arena = (cb_arena){0};
    return copy;
}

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

void cb_meter_init(cb_meter *meter, cb_timeline *timeline, double low, double high) {
    const size_t bins =
        timeline->used_bytes < CB_TIMELINE_BYTES / 2 ? timeline->view_count * timeline->bins : 0;
    *meter = (cb_meter){.open = EMPTY_TALLY,
                        .low = low,
                        .high = high,
                        .timeline = timeline,
                        .window = EMPTY_TALLY,
                        .rest = EMPTY_TALLY,
                        .frame = EMPTY_TALLY,
                        .pages = take(timeline, CB_METER_PAGES, sizeof(cb_bucket *)),
                        .plot = take(timeline, bins, sizeof(cb_plot_bin))};
}

static cb_bucket *new_page(cb_meter *meter, size_t page) {
    cb_bucket *buckets = take(meter->timeline, CB_METER_BUCKETS, sizeof *buckets);
    meter->pages[page] = buckets;
    if (buckets == NULL) {
        meter->pages = meter->open_pages = NULL;
    }
    return buckets;
}

static bool holds(cb_window_range range, int64_t time_ns) {
    return time_ns >= range.start_ns && time_ns < range.end_ns;
}

static bool in_window(const cb_timeline *timeline, int64_t time_ns) {
    size_t at = cb_window_next(timeline->window, time_ns);
    return at < timeline->window->ranges.count &&
           holds(timeline->window->ranges.items[at], time_ns);
}

static void add_tally(cb_tally *total, const cb_tally *part) {
    total->sum += part->sum;
    total->covered_ns += part->covered_ns;
    total->active_ns += part->active_ns;
    total->min = fmin(total->min, part->min);
    total->max = fmax(total->max, part->max);
    total->samples += part->samples;
}

void cb_meter_flush(cb_meter *meter) {
    const cb_timeline *timeline = meter->timeline;
    int64_t time_ns = meter->stretch.start_ns;
    if (meter->open.covered_ns == 0) {
        return;
    }
    bool inside = in_window(timeline, time_ns);
    add_tally(inside ? &meter->window : &meter->rest, &meter->open);
    if (inside && holds(timeline->frame, time_ns)) {
        add_tally(&meter->frame, &meter->open);
    }
    for (size_t i = 0; meter->plot != NULL && i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        if (holds(view->range, time_ns)) {
            cb_plot_bin *bin =
                &meter->plot[i * timeline->bins + cb_view_bin(timeline, view, time_ns)];
            bin->sum += meter->open.sum;
            bin->covered_ns += meter->open.covered_ns;
        }
    }
    meter->open = EMPTY_TALLY;
}

/* Ends the stretch at the first edge of `range` that lies in it. */
static void stop_at(cb_window_range *stretch, cb_window_range range) {
    int64_t edge = range.start_ns > stretch->start_ns ? range.start_ns : range.end_ns;
    if (edge > stretch->start_ns) {
        stretch->end_ns = cb_earlier(stretch->end_ns, edge);
    }
}

static void open_stretch(cb_meter *meter, int64_t time_ns) {
    const cb_timeline *timeline = meter->timeline;
    cb_meter_flush(meter);
    meter->stretch = (cb_window_range){time_ns, timeline->bounds.end_ns};
    size_t at = cb_window_next(timeline->window, time_ns);
    if (at < timeline->window->ranges.count) {
        stop_at(&meter->stretch, timeline->window->ranges.items[at]);
    }
    stop_at(&meter->stretch, timeline->frame);
    for (size_t i = 0; meter->plot != NULL && i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        stop_at(&meter->stretch, view->range);
        if (holds(view->range, time_ns)) {
            int64_t next =
                cb_view_bin_start(timeline, view, cb_view_bin(timeline, view, time_ns) + 1);
            meter->stretch.end_ns = cb_earlier(meter->stretch.end_ns, next);
        }
    }
    meter->open_pages = in_window(timeline, time_ns) ? meter->pages : NULL;
}

/* False when that took the last of the memory for histograms, and `pages` is gone. */
static inline bool weigh(cb_meter *meter, cb_tally *tally, cb_bucket **pages, double ns, double value) {
    tally->sum += value * ns;
    tally->covered_ns += ns;
    tally->active_ns += value != 0 ? ns : 0;
    tally->min = tally->min < value ? tally->min : value;
    tally->max = tally->max > value ? tally->max : value;
    if (pages == NULL) {
        return true;
    }
    const float narrow = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    cb_bucket *page = pages[bits >> 23];
    if (__builtin_expect(page == NULL, 0) && (page = new_page(meter, bits >> 23)) == NULL) {
        return false;
    }
    cb_bucket *bucket = &page[(bits >> 16) % CB_METER_BUCKETS];
    *bucket = (cb_bucket){bucket->ns + ns, value};
    return true;
}

void cb_meter_add(cb_meter *meter, int64_t start_ns, int64_t end_ns, double value) {
    const cb_timeline *timeline = meter->timeline;
    start_ns = cb_later(start_ns, timeline->bounds.start_ns);
    end_ns = cb_earlier(end_ns, timeline->bounds.end_ns);
    if (end_ns <= start_ns || isnan(value)) {
        return;
    }
    int64_t inside_ns = cb_window_overlap(timeline->window, start_ns, end_ns);
    if (value < meter->low || value > meter->high) {
        meter->implausible += inside_ns > 0;
        return;
    }
    meter->window.samples += inside_ns > 0;
    meter->rest.samples += inside_ns < end_ns - start_ns;
    meter->frame.samples += start_ns < timeline->frame.end_ns && end_ns > timeline->frame.start_ns;
    while (start_ns < end_ns) {
        if (!holds(meter->stretch, start_ns)) {
            open_stretch(meter, start_ns);
        }
        int64_t stop_ns = cb_earlier(end_ns, meter->stretch.end_ns);
        weigh(meter, &meter->open, meter->open_pages, (double)(stop_ns - start_ns), value);
        start_ns = stop_ns;
    }
}

/* Takes the plausible values of the intervals from `at` to `end`, which lie in the open stretch,
 * and gives the first that it did not take. The tally stays in registers. */
static size_t add_inside(cb_meter *meter, const double *ns, const double *values, size_t stride, size_t at, size_t end) {
    cb_tally tally = meter->open;
    cb_bucket **pages = meter->open_pages;
    const double low = meter->low, high = meter->high;
    const size_t first = at;
    for (const double *value = values + at * stride; at < end && *value >= low && *value <= high; value += stride) {
        if (!weigh(meter, &tally, pages, ns[at++], *value)) {
            break;
        }
    }
    tally.samples += at - first;
    meter->open = tally;
    return at;
}

void cb_meter_add_batch(cb_meter *meter, const cb_intervals *intervals, const double *values, size_t stride) {
    const cb_window_range *ranges = intervals->ranges;
    for (size_t at = 0; at < intervals->count; at++) {
        if (ranges[at].start_ns >= meter->stretch.start_ns) {
            size_t end = intervals->count;
            while (end > at && ranges[end - 1].end_ns > meter->stretch.end_ns) {
                end--;
            }
            at = add_inside(meter, intervals->ns, values, stride, at, end);
        }
        if (at < intervals->count) {
            cb_meter_add(meter, ranges[at].start_ns, ranges[at].end_ns, values[at * stride]);
        }
    }
}

/* Steps through the window's values, lowest first. Start `cursor` at 0; NULL after the last. */
static const cb_bucket *next_bucket(const cb_meter *meter, size_t *cursor) {
    const size_t all = (size_t)CB_METER_PAGES * CB_METER_BUCKETS, half = all / 2;
    while (meter->pages != NULL && *cursor < all) {
        /* The bits of negative floats count away from zero. */
        size_t index = *cursor < half ? all - 1 - *cursor : *cursor - half;
        const cb_bucket *page = meter->pages[index / CB_METER_BUCKETS];
        *cursor += page == NULL ? CB_METER_BUCKETS : 1;
        if (page != NULL && page[index % CB_METER_BUCKETS].ns > 0) {
            return &page[index % CB_METER_BUCKETS];
        }
    }
    return NULL;
}

double cb_meter_percentile(const cb_meter *meter, double share) {
    double below_ns = 0, value = NAN;
    size_t cursor = 0;
    for (const cb_bucket *bucket; (bucket = next_bucket(meter, &cursor)) != NULL;) {
        value = bucket->value;
        below_ns += bucket->ns;
        if (below_ns >= share * meter->window.covered_ns) {
            break;
        }
    }
    return value;
}

double cb_tally_mean(const cb_tally *tally) {
    return tally->covered_ns > 0 ? tally->sum / tally->covered_ns : NAN;
}

double cb_tally_active_mean(const cb_tally *tally) {
    return tally->active_ns > 0 ? tally->sum / tally->active_ns : NAN;
}
