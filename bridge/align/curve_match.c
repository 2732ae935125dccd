/* Finds the peaks of the correlation on a grid, refines them on the real samples, and then looks
 * for reasons to doubt the best one. */
#include "bridge/align/correlate.h"
#include "bridge/align/curve.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_GRID_POINTS = 1 << 17,
    GRID_STEPS_PER_SAMPLE = 4,
    FINE_STEPS_PER_SAMPLE = 32,
    MAX_BLUR_SAMPLES = 4,
};

static const double MIN_CORRELATION = 0.6;
static const double MIN_EVIDENCE = 3.5;
/* A level that moves by less than this share of itself is flat. */
static const double MIN_VARIATION = 1e-4;
/* A rival peak must leave this many times more variance unexplained than the best. */
static const double RIVAL_RESIDUAL_RATIO = 1.5;
/* Differences in fit finer than this come from how the samples happen to fall. */
static const double RESIDUAL_FLOOR = 0.02;
/* Twice the log likelihood ratio at which one offset is surely worse than another. */
static const double SURELY_WORSE = 12;

/* The coarse record's samples, each beside the fine record's mean over the same time. */
typedef struct {
    const cb_curve *fine, *coarse;
    int64_t period_ns;
    double *x, *y;
    size_t count;
} pairing;

typedef struct {
    int64_t shift_ns; /* fine time = coarse time + shift */
    double correlation;
} peak;

static int64_t first_ns(const cb_curve *curve) { return curve->spans.items[0].start_ns; }

static int64_t length_ns(const cb_curve *curve) {
    return curve->spans.items[curve->spans.count - 1].end_ns - first_ns(curve);
}

static int64_t period_of(const cb_curve *curve) {
    if (curve->continuous) {
        return curve->grain_ns;
    }
    int64_t covered = 0;
    for (size_t i = 0; i < curve->spans.count; i++) {
        covered += curve->spans.items[i].end_ns - curve->spans.items[i].start_ns;
    }
    return covered / (int64_t)curve->spans.count;
}

static bool is_flat(const cb_curve *curve) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < curve->spans.count; i++) {
        low = fmin(low, curve->spans.items[i].value);
        high = fmax(high, curve->spans.items[i].value);
    }
    return high - low <= MIN_VARIATION * fmax(fabs(low), fabs(high));
}

/* NaN unless half the time is covered. Calls that share `cursor` must not go back in time. */
static double mean_over(const cb_curve *curve, size_t *cursor, int64_t from, int64_t to) {
    const cb_curve_span *spans = curve->spans.items;
    while (*cursor < curve->spans.count && spans[*cursor].end_ns <= from) {
        ++*cursor;
    }
    double sum = 0;
    int64_t covered = 0;
    for (size_t i = *cursor; i < curve->spans.count && spans[i].start_ns < to; i++) {
        int64_t shared = (spans[i].end_ns < to ? spans[i].end_ns : to) -
                         (spans[i].start_ns > from ? spans[i].start_ns : from);
        sum += spans[i].value * (double)shared;
        covered += shared;
    }
    return covered > 0 && covered >= (to - from) / 2 ? sum / (double)covered : NAN;
}

static cb_evenly_sampled resample(const cb_curve *curve, int64_t step, int64_t window) {
    cb_evenly_sampled even = {.count = (size_t)(length_ns(curve) / step) + 1};
    even.values = calloc(even.count, sizeof *even.values);
    size_t cursor = 0;
    for (size_t i = 0; even.values != NULL && i < even.count; i++) {
        int64_t from = first_ns(curve) + (int64_t)i * step - window / 2;
        even.values[i] = mean_over(curve, &cursor, from, from + window);
    }
    return even;
}

static void standardize(double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        mean += values[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    double deviation = sqrt(squares / (double)count);
    double scale = deviation > 1e-9 * fabs(mean) ? 1 / deviation : 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = (values[i] - mean) * scale;
    }
}

static double mean_product(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return count > 0 ? sum / (double)count : 0;
}

/* Leaves the standardized pairs in `pairs`, and gives their correlation. */
static double pair_up(pairing *pairs, int64_t shift_ns) {
    size_t cursor = 0;
    pairs->count = 0;
    for (size_t i = 0; i < pairs->coarse->spans.count; i++) {
        cb_curve_span span = pairs->coarse->spans.items[i];
        double mean =
            mean_over(pairs->fine, &cursor, span.start_ns + shift_ns, span.end_ns + shift_ns);
        if (!isnan(mean)) {
            pairs->x[pairs->count] = mean;
            pairs->y[pairs->count++] = span.value;
        }
    }
    if (pairs->count < 2) {
        return 0;
    }
    standardize(pairs->x, pairs->count);
    standardize(pairs->y, pairs->count);
    return mean_product(pairs->x, pairs->y, pairs->count);
}

static peak refine(pairing *pairs, int64_t shift_ns, int64_t step) {
    peak best = {shift_ns, pair_up(pairs, shift_ns)};
    for (; step > pairs->period_ns / FINE_STEPS_PER_SAMPLE; step /= 2) {
        int64_t centre = best.shift_ns;
        for (int64_t side = -2; side <= 2; side++) {
            double correlation = side == 0 ? -1 : pair_up(pairs, centre + side * step);
            if (correlation > best.correlation) {
                best = (peak){centre + side * step, correlation};
            }
        }
    }
    return best;
}

static double fisher_z(double correlation, double independent) {
    return independent > 3 ? atanh(fmin(correlation, 0.995)) * sqrt(independent - 3) : 0;
}

/* Bartlett's count of independent samples, lowered where a few of them carry the match. */
static double evidence_of_levels(const pairing *pairs, double correlation) {
    double memory = 1, concentration = 0, count = (double)pairs->count;
    for (size_t lag = 1, stride = 1; lag < pairs->count; lag += stride) {
        double x = mean_product(pairs->x, pairs->x + lag, pairs->count - lag);
        double y = mean_product(pairs->y, pairs->y + lag, pairs->count - lag);
        if (x <= 0 || y <= 0) {
            break;
        }
        stride = 1 + lag / 4;
        memory += 2 * x * y * (double)stride;
    }
    for (size_t i = 0; i < pairs->count; i++) {
        concentration += pairs->x[i] * pairs->x[i] * pairs->y[i] * pairs->y[i] / count;
    }
    return fisher_z(correlation, count / (memory * fmax(concentration, 1)));
}

/* Slow signals resemble each other by chance, but their changes do not. Looks at the changes
 * between blocks of 1, 2, 4, ... samples, and uses the pairs up. */
static double evidence_of_changes(pairing *pairs) {
    double best = 0, *x = pairs->x, *y = pairs->y;
    for (size_t count = pairs->count; count >= 8; count /= 2) {
        double xx = 0, yy = 0, xy = 0, xyxy = 0;
        for (size_t i = 1; i < count; i++) {
            double dx = x[i] - x[i - 1], dy = y[i] - y[i - 1];
            xx += dx * dx;
            yy += dy * dy;
            xy += dx * dy;
            xyxy += dx * dy * dx * dy;
        }
        if (xyxy > 0) {
            best = fmax(best, fisher_z(xy / sqrt(xx * yy), fmin(xx * yy / xyxy, (double)count)));
        }
        for (size_t i = 0; i < count / 2; i++) {
            x[i] = (x[2 * i] + x[2 * i + 1]) / 2;
            y[i] = (y[2 * i] + y[2 * i + 1]) / 2;
        }
    }
    return best;
}

/* Errors that persist from sample to sample count as fewer samples. */
static double independent_errors(const pairing *pairs, double correlation) {
    double previous = 0, squares = 0, products = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        double error = pairs->y[i] - correlation * pairs->x[i];
        squares += error * error;
        products += error * previous;
        previous = error;
    }
    double memory = squares > 0 ? fmax(products / squares, 0) : 0;
    return (double)pairs->count * (1 - memory) / (1 + memory);
}

static double residual(double correlation) {
    return correlation > 0 ? fmax(1 - correlation * correlation, 1e-12) : 1;
}

/* How many samples away the fit is surely worse on both sides; 0 when it is not nearby. */
static int64_t blur_in_samples(pairing *pairs, peak best, double independent) {
    for (int64_t samples = 1; samples <= MAX_BLUR_SAMPLES; samples++) {
        int64_t away = samples * pairs->period_ns;
        double beside =
            fmax(pair_up(pairs, best.shift_ns - away), pair_up(pairs, best.shift_ns + away));
        if (independent * log(residual(beside) / residual(best.correlation)) >= SURELY_WORSE) {
            return samples;
        }
    }
    return 0;
}

typedef struct {
    cb_shift_fit *fits;
    size_t count;
    int64_t first_shift_ns, step_ns;
    float min_overlap, min_samples; /* in grid points */
} survey;

static bool survey_shifts(survey *all, const pairing *pairs) {
    int64_t step = pairs->period_ns / GRID_STEPS_PER_SAMPLE;
    int64_t affordable =
        (length_ns(pairs->fine) + length_ns(pairs->coarse)) / (MAX_GRID_POINTS - 2) + 1;
    step = step > affordable ? step : affordable;
    int64_t window = pairs->period_ns > step ? pairs->period_ns : step;
    cb_evenly_sampled fine = resample(pairs->fine, step, window);
    cb_evenly_sampled coarse = resample(pairs->coarse, step, window);
    *all = (survey){
        .fits = fine.values != NULL && coarse.values != NULL ? cb_correlate(fine, coarse) : NULL,
        .count = fine.count + coarse.count - 1,
        .first_shift_ns =
            first_ns(pairs->fine) - first_ns(pairs->coarse) - (int64_t)(coarse.count - 1) * step,
        .step_ns = step,
        .min_samples = (float)CB_CURVE_MIN_SAMPLES * (float)window / (float)step,
    };
    free(fine.values);
    free(coarse.values);
    all->min_overlap = all->min_samples;
    for (size_t i = 0; all->fits != NULL && i < all->count; i++) {
        all->min_overlap = fmaxf(all->min_overlap, all->fits[i].overlap / CB_CURVE_OVERLAP_PARTS);
    }
    return all->fits != NULL;
}

/* The best shift outside [skip_from, skip_to), or `count` when none overlaps enough. */
static size_t best_shift(const survey *all, float min_overlap, size_t skip_from, size_t skip_to) {
    size_t best = all->count;
    for (size_t i = 0; i < all->count; i++) {
        if (all->fits[i].overlap >= min_overlap && (i < skip_from || i >= skip_to) &&
            (best == all->count || all->fits[i].correlation > all->fits[best].correlation)) {
            best = i;
        }
    }
    return best;
}

static peak peak_at(const survey *all, pairing *pairs, size_t index) {
    return refine(pairs, all->first_shift_ns + (int64_t)index * all->step_ns, all->step_ns);
}

/* The best correlation beyond the slopes of the peak at `top`. */
static double rival_of(const survey *all, pairing *pairs, size_t top) {
    size_t from = top, to = top + 1;
    while (from > 0 && all->fits[from - 1].correlation <= all->fits[from].correlation) {
        from--;
    }
    while (to < all->count && all->fits[to].correlation <= all->fits[to - 1].correlation) {
        to++;
    }
    size_t rival = best_shift(all, all->min_overlap, from, to);
    return rival < all->count ? peak_at(all, pairs, rival).correlation : 0;
}

static void judge(const survey *all, pairing *pairs, size_t top, cb_curve_match *match) {
    peak best = peak_at(all, pairs, top);
    pair_up(pairs, best.shift_ns);
    double independent = independent_errors(pairs, best.correlation);
    double evidence = evidence_of_levels(pairs, best.correlation);
    *match = (cb_curve_match){
        .offset_ns = best.shift_ns,
        .correlation = best.correlation,
        .evidence = fmax(evidence, evidence_of_changes(pairs)),
    };
    match->rival = rival_of(all, pairs, top);
    match->uncertainty_ns = blur_in_samples(pairs, best, independent) * pairs->period_ns;
    double ratio =
        (residual(match->rival) + RESIDUAL_FLOOR) / (residual(best.correlation) + RESIDUAL_FLOOR);
    bool alone = ratio >= RIVAL_RESIDUAL_RATIO && independent * log(ratio) >= SURELY_WORSE;
    bool at_edge = top == 0 || top + 1 == all->count ||
                   fminf(all->fits[top - 1].overlap, all->fits[top + 1].overlap) < all->min_overlap;
    if (best.correlation < MIN_CORRELATION) {
        match->verdict = CB_CURVE_UNRELATED;
    } else if (match->evidence < MIN_EVIDENCE) {
        match->verdict = CB_CURVE_FEATURELESS;
    } else if (!alone) {
        match->verdict = CB_CURVE_PERIODIC;
    } else if (at_edge) {
        match->verdict = CB_CURVE_SHORT_OVERLAP;
    } else if (match->uncertainty_ns == 0) {
        match->verdict = CB_CURVE_BLURRED;
    }
}

static void search(survey *all, pairing *pairs, cb_curve_match *match) {
    size_t top = best_shift(all, all->min_overlap, 0, 0);
    if (top == all->count) {
        return;
    }
    judge(all, pairs, top, match);
    /* A convincing match at the very ends explains a failure, and undoes a success. */
    size_t anywhere = best_shift(all, all->min_samples, 0, 0);
    if (anywhere != top && match->verdict != CB_CURVE_PERIODIC) {
        cb_curve_match brief;
        all->min_overlap = all->min_samples;
        judge(all, pairs, anywhere, &brief);
        if (brief.verdict == CB_CURVE_MATCHED) {
            *match = brief;
            match->verdict = CB_CURVE_SHORT_OVERLAP;
        }
    }
}

bool cb_curve_align(const cb_curve *fixed, const cb_curve *moving, cb_curve_match *match) {
    *match = (cb_curve_match){.verdict = CB_CURVE_TOO_FEW};
    if (fixed->failed || moving->failed) {
        return false;
    }
    if (fixed->spans.count < 2 || moving->spans.count < 2) {
        return true;
    }
    if (is_flat(fixed) || is_flat(moving)) {
        match->verdict = CB_CURVE_FLAT;
        return true;
    }
    bool swapped = period_of(fixed) > period_of(moving);
    pairing pairs = {.fine = swapped ? moving : fixed, .coarse = swapped ? fixed : moving};
    pairs.period_ns = period_of(pairs.coarse);
    pairs.x = calloc(pairs.coarse->spans.count, sizeof *pairs.x);
    pairs.y = calloc(pairs.coarse->spans.count, sizeof *pairs.y);
    survey all = {0};
    bool ok = pairs.x != NULL && pairs.y != NULL && survey_shifts(&all, &pairs);
    if (ok) {
        search(&all, &pairs, match);
        match->offset_ns = swapped ? -match->offset_ns : match->offset_ns;
    }
    free(all.fits);
    free(pairs.x);
    free(pairs.y);
    return ok;
}
