#include "bridge/derive/intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SPACING_SAMPLES = 1023, STEADY_PARTS = 20, SIMILAR_PARTS = 4, SAME_SAMPLE_PARTS = 10 };

typedef struct {
    int64_t usual_ns;
    bool steady;
} spacing;

static int by_value(const void *a, const void *b) {
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int64_t step_to(const cb_points *samples, size_t index) {
    return cb_points_time(samples, index) - cb_points_time(samples, index - 1);
}

static spacing spacing_of(const cb_points *samples) {
    const size_t count = samples->count;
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

int64_t cb_usual_spacing(const cb_series *series) { return spacing_of(&series->samples).usual_ns; }

/* Three like steps in a row are a slower pace, not three gaps. */
static bool in_slow_stretch(const cb_points *samples, size_t index) {
    const int64_t step = step_to(samples, index);
    size_t run = 0;
    for (size_t i = index > 2 ? index - 2 : 1; i <= index + 2 && i < samples->count && run < 3;
         i++) {
        run = llabs(step_to(samples, i) - step) <= step / SIMILAR_PARTS ? run + 1 : 0;
    }
    return run == 3;
}

/* Lists the gaps, and the edges: one more than the samples, and one more for each gap. */
static bool find_edges(cb_pacing *pacing) {
    const cb_points *stamps = &pacing->stamps;
    const bool fixed = pacing->rule.period_ns > 0;
    const spacing pace = spacing_of(stamps);
    const int64_t usual_ns = fixed               ? pacing->rule.period_ns
                             : stamps->count > 1 ? pace.usual_ns
                                                 : pacing->rule.lone_ns;
    const int64_t longest = fixed ? usual_ns + usual_ns / 2 : usual_ns * CB_GAP_SPACINGS;
    for (size_t i = 1; i < stamps->count; i++) {
        const int64_t step = step_to(stamps, i);
        if (step > longest && step > pacing->longest_sample_ns &&
            (fixed || !in_slow_stretch(stamps, i)) && !CB_PUSH(pacing->gaps, i)) {
            return false;
        }
    }
    pacing->steady = pace.steady;
    int64_t *edge = cb_points_new_outline(&pacing->edges, stamps->count + pacing->gaps.count + 1);
    const int64_t *times = cb_points_times(stamps);
    const int64_t lead = pacing->rule.stamp == CB_STAMP_START ? 0 : usual_ns, lag = usual_ns - lead;
    for (size_t gap = 0, first = 0; edge != NULL && gap <= pacing->gaps.count; gap++) {
        const size_t end = gap < pacing->gaps.count ? pacing->gaps.items[gap] : stamps->count;
        *edge++ = times[first] - lead;
        edge = mempcpy(edge, times + first + (lead == 0), (end - first - 1) * sizeof *times);
        *edge++ = times[end - 1] + lag;
        first = end;
    }
    return edge != NULL;
}

void cb_pacing_free(cb_pacing *pacing) {
    cb_points_free(&pacing->stamps);
    cb_points_free(&pacing->edges);
    free(pacing->gaps.items);
    *pacing = (cb_pacing){0};
}

static bool find_pacing(cb_pacing *pacing, const cb_series *series, cb_interval_rule rule) {
    if (pacing->edges.count > 0 && pacing->rule.stamp == rule.stamp &&
        pacing->rule.period_ns == rule.period_ns && pacing->rule.lone_ns == rule.lone_ns &&
        pacing->longest_sample_ns == series->longest_sample_ns &&
        cb_points_same_times(&pacing->stamps, &series->samples)) {
        return true;
    }
    cb_points_replace(&pacing->stamps, cb_points_outline(&series->samples));
    cb_points_free(&pacing->edges);
    pacing->rule = rule;
    pacing->longest_sample_ns = series->longest_sample_ns;
    pacing->gaps.count = 0;
    return find_edges(pacing);
}

/* In place and from the back: each stretch of samples moves up, and NaN follows it. */
static bool spread(cb_points *line, const cb_pacing *pacing) {
    if (!cb_points_reserve(line, pacing->edges.count)) {
        return false;
    }
    for (size_t gaps = pacing->gaps.count, end = line->count;; gaps--) {
        line->values[end + gaps] = NAN;
        if (gaps == 0) {
            break;
        }
        const size_t first = pacing->gaps.items[gaps - 1];
        memmove(line->values + first + gaps, line->values + first, (end - first) * sizeof(double));
        end = first;
    }
    line->count = pacing->edges.count;
    cb_points_retime(line, &pacing->edges);
    return true;
}

static bool note_estimates(cb_intervals *intervals, const cb_pacing *pacing) {
    const bool at_start = pacing->rule.stamp == CB_STAMP_START;
    bool ok = pacing->steady || at_start || CB_PUSH(intervals->estimated, 0);
    for (size_t i = 0; ok && i < pacing->gaps.count; i++) {
        const size_t filler = pacing->gaps.items[i] + i;
        ok = CB_PUSH(intervals->estimated, at_start ? filler - 1 : filler + 1);
    }
    return ok && (pacing->steady || !at_start ||
                  CB_PUSH(intervals->estimated, intervals->points.count - 2));
}

/* A total that falls was reset, by an unknown amount. */
static void keep_increases(const cb_points *line) {
    for (size_t i = 0; i + 1 < line->count; i++) {
        const double increase = line->values[i + 1] - line->values[i];
        line->values[i] = increase >= 0 && isfinite(increase) ? increase : NAN;
    }
    line->values[line->count - 1] = NAN;
}

bool cb_intervals_take(cb_intervals *intervals, cb_series *series, cb_interval_rule rule,
                       cb_pacing *pacing) {
    const bool empty = series->samples.count == 0;
    const bool ok = empty || rule.cumulative || find_pacing(pacing, series, rule);
    *intervals = (cb_intervals){.points = series->samples};
    series->samples = (cb_points){0};
    if (empty || !ok) {
        return ok;
    }
    if (rule.cumulative) {
        keep_increases(&intervals->points);
        return true;
    }
    intervals->gaps = pacing->gaps.count;
    return spread(&intervals->points, pacing) &&
           (rule.period_ns > 0 || note_estimates(intervals, pacing));
}

double cb_points_over(const cb_points *points, bool amounts, size_t *cursor, int64_t start_ns,
                      int64_t end_ns) {
    const int64_t *times = cb_points_times(points);
    while (*cursor + 1 < points->count && times[*cursor + 1] <= start_ns) {
        ++*cursor;
    }
    /* A profiler may stamp each counter of one sample a little later than the last. */
    const int64_t slack = (end_ns - start_ns) / SAME_SAMPLE_PARTS;
    double sum = 0;
    int64_t covered = 0;
    for (size_t i = *cursor; i + 1 < points->count && times[i] < end_ns; i++) {
        const int64_t from = times[i], to = times[i + 1];
        const double value = points->values[i];
        if (llabs(from - start_ns) <= slack && llabs(to - end_ns) <= slack) {
            return value * (amounts ? (double)(end_ns - start_ns) / (double)(to - from) : 1);
        }
        if (!isnan(value)) {
            const int64_t shared =
                (to < end_ns ? to : end_ns) - (from > start_ns ? from : start_ns);
            sum += value * (double)shared / (amounts ? (double)(to - from) : 1);
            covered += shared;
        }
    }
    if (covered == 0 || covered < (end_ns - start_ns) / 2) {
        return NAN;
    }
    return sum / (double)covered * (amounts ? (double)(end_ns - start_ns) : 1);
}
