#include "bridge/merge/intervals.h"

#include <math.h>
#include <stdlib.h>

enum { SPACING_SAMPLES = 1023, STEADY_PARTS = 20, SIMILAR_PARTS = 4, SAME_SAMPLE_PARTS = 10 };

typedef struct {
    int64_t usual_ns;
    bool steady; /* so regular that the first and last sample are surely that long too */
} spacing;

typedef CB_VEC(size_t) indexes;

static int by_value(const void *a, const void *b) {
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int64_t step_to(const cb_sample *samples, size_t index) {
    return samples[index].time_ns - samples[index - 1].time_ns;
}

static spacing spacing_of(const cb_sample *samples, size_t count) {
    if (count < 2) {
        return (spacing){0};
    }
    int64_t steps[SPACING_SAMPLES];
    const size_t taken = count - 1 < SPACING_SAMPLES ? count - 1 : SPACING_SAMPLES;
    for (size_t i = 0; i < taken; i++) {
        steps[i] = step_to(samples, 1 + i * (count - 1) / taken);
    }
    qsort(steps, taken, sizeof *steps, by_value);
    const int64_t median = steps[(taken - 1) / 2];
    const int64_t scatter = steps[taken * 3 / 4] - steps[taken / 4];
    return (spacing){median, taken > 1 && scatter <= median / STEADY_PARTS};
}

int64_t cb_usual_spacing(const cb_series *series) {
    return spacing_of(series->samples.items, series->samples.count).usual_ns;
}

/* Three like steps in a row are a slower pace, not three gaps. */
static bool in_slow_stretch(cb_points line, size_t index) {
    const int64_t step = step_to(line.items, index);
    size_t run = 0;
    for (size_t i = index > 2 ? index - 2 : 1; i <= index + 2 && i < line.count && run < 3; i++) {
        run = llabs(step_to(line.items, i) - step) <= step / SIMILAR_PARTS ? run + 1 : 0;
    }
    return run == 3;
}

/* The samples that have a gap before them. */
static bool find_gaps(cb_points line, int64_t usual_ns, bool fixed, int64_t allowed_ns,
                      indexes *gaps) {
    const int64_t longest = fixed ? usual_ns + usual_ns / 2 : usual_ns * CB_GAP_SPACINGS;
    for (size_t i = 1; i < line.count; i++) {
        const int64_t step = step_to(line.items, i);
        if (step > longest && step > allowed_ns && (fixed || !in_slow_stretch(line, i)) &&
            !CB_PUSH(*gaps, i)) {
            return false;
        }
    }
    return true;
}

/* In place and from the back, into room for one more point and one for each gap. */
static void spread(cb_points *line, indexes gaps, cb_stamp stamp, int64_t usual_ns) {
    cb_sample *points = line->items;
    const int64_t lead = stamp == CB_STAMP_START ? 0 : usual_ns, lag = usual_ns - lead;
    size_t from = line->count, to = line->count + gaps.count;
    line->count = to + 1;
    points[to] = (cb_sample){points[from - 1].time_ns + lag, NAN};
    while (--from > 0) {
        const cb_sample sample = points[from];
        const int64_t previous_ns = points[from - 1].time_ns;
        if (gaps.count > 0 && gaps.items[gaps.count - 1] == from) {
            gaps.count--;
            points[--to] = (cb_sample){sample.time_ns - lead, sample.value};
            points[--to] = (cb_sample){previous_ns + lag, NAN};
        } else {
            points[--to] = (cb_sample){lead > 0 ? previous_ns : sample.time_ns, sample.value};
        }
    }
    points[0].time_ns -= lead;
}

static bool note_estimates(cb_intervals *intervals, indexes gaps, cb_stamp stamp, bool steady) {
    const bool at_start = stamp == CB_STAMP_START;
    bool ok = steady || at_start || CB_PUSH(intervals->estimated, 0);
    for (size_t i = 0; ok && i < gaps.count; i++) {
        const size_t filler = gaps.items[i] + i;
        ok = CB_PUSH(intervals->estimated, at_start ? filler - 1 : filler + 1);
    }
    return ok &&
           (steady || !at_start || CB_PUSH(intervals->estimated, intervals->points.count - 2));
}

/* A total that falls was reset, by an unknown amount. */
static void keep_increases(cb_points line) {
    for (size_t i = 0; i + 1 < line.count; i++) {
        const double increase = line.items[i + 1].value - line.items[i].value;
        line.items[i].value = increase >= 0 && isfinite(increase) ? increase : NAN;
    }
    line.items[line.count - 1].value = NAN;
}

bool cb_intervals_take(cb_intervals *intervals, cb_series *series, cb_interval_rule rule) {
    *intervals = (cb_intervals){
        .points = {series->samples.items, series->samples.count, series->samples.capacity}};
    series->samples.items = NULL;
    series->samples.count = series->samples.capacity = 0;
    cb_points *line = &intervals->points;
    if (line->count == 0) {
        return true;
    }
    if (rule.cumulative) {
        keep_increases(*line);
        return true;
    }
    const bool fixed = rule.period_ns > 0;
    const spacing pace = spacing_of(line->items, line->count);
    const int64_t usual_ns = fixed             ? rule.period_ns
                             : line->count > 1 ? pace.usual_ns
                                               : rule.lone_ns;
    indexes gaps = {0};
    bool ok = find_gaps(*line, usual_ns, fixed, series->longest_sample_ns, &gaps) &&
              CB_RESERVE(*line, line->count + gaps.count + 1);
    if (ok) {
        spread(line, gaps, rule.stamp, usual_ns);
        intervals->gaps = gaps.count;
        ok = fixed || note_estimates(intervals, gaps, rule.stamp, pace.steady);
    }
    free(gaps.items);
    return ok;
}

double cb_points_over(cb_points points, bool amounts, size_t *cursor, int64_t start_ns,
                      int64_t end_ns) {
    const cb_sample *at = points.items;
    while (*cursor + 1 < points.count && at[*cursor + 1].time_ns <= start_ns) {
        ++*cursor;
    }
    /* A profiler may stamp each counter of one sample a little later than the last. */
    const int64_t slack = (end_ns - start_ns) / SAME_SAMPLE_PARTS;
    double sum = 0;
    int64_t covered = 0;
    for (size_t i = *cursor; i + 1 < points.count && at[i].time_ns < end_ns; i++) {
        const int64_t from = at[i].time_ns, to = at[i + 1].time_ns;
        if (llabs(from - start_ns) <= slack && llabs(to - end_ns) <= slack) {
            return at[i].value * (amounts ? (double)(end_ns - start_ns) / (double)(to - from) : 1);
        }
        if (!isnan(at[i].value)) {
            const int64_t shared =
                (to < end_ns ? to : end_ns) - (from > start_ns ? from : start_ns);
            sum += at[i].value * (double)shared / (amounts ? (double)(to - from) : 1);
            covered += shared;
        }
    }
    if (covered == 0 || covered < (end_ns - start_ns) / 2) {
        return NAN;
    }
    return sum / (double)covered * (amounts ? (double)(end_ns - start_ns) : 1);
}
