/* Finds the peaks of the correlation on a grid, refines them on the real samples, and then looks
 * for reasons to doubt the best one. Where the two clocks surely run at different rates, it does
 * that at the fitted rate. */
#include "base/range.h"
#include "bridge/align/correlate.h"
#include "bridge/align/curve.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_GRID_POINTS = 1 << 17,
    GRID_STEPS_PER_SAMPLE = 4,
    FINE_STEPS_PER_SAMPLE = 32,
    MAX_BLUR_SAMPLES = 4,
    DRIFT_PARTS = 64, /* in this many parts, records still look alike at the largest drift */
    MAX_ECHOES = 16,
};

static const double MIN_CORRELATION = 0.6;
static const double MIN_EVIDENCE = 3.5;
/* Crystals differ by 0.01%, but a tool that sleeps between samples falls behind by whole percents.
 */
static const double MAX_DRIFT = 0.03;
/* A level that moves by less than this share of itself is flat. */
static const double MIN_VARIATION = 1e-4;
/* A rival peak must leave this many times more variance unexplained than the best. */
static const double RIVAL_RESIDUAL_RATIO = 1.5;
/* Differences in fit finer than this come from how the samples happen to fall. */
static const double RESIDUAL_FLOOR = 0.02;
/* A residual below this is the rounding of printed values. */
static const double ROUNDING = 1e-6;
/* Twice the log likelihood ratio at which one offset is surely worse than another. */
static const double SURELY_WORSE = 12;

typedef struct {
    double mean, deviation;
} moments;

/* The coarse record's samples, each beside the fine record's mean over the same time. */
typedef struct {
    const cb_curve *fine, *coarse;
    bool fine_moves;
    int64_t period_ns;
    double *x, *y;
    moments of_x, of_y; /* before they were standardized */
    size_t count;
} pairing;

/* fine time = coarse time + shift + drift * (coarse time since its record began) */
typedef struct {
    int64_t shift_ns;
    double drift, correlation;
} peak;

static int64_t first_ns(const cb_curve *curve) { return curve->spans.items[0].start_ns; }

static int64_t length_ns(const cb_curve *curve) {
    return curve->spans.items[curve->spans.count - 1].end_ns - first_ns(curve);
}

static int64_t mean_span_ns(const cb_curve *curve) {
    int64_t covered = 0;
    for (size_t i = 0; i < curve->spans.count; i++) {
        covered += curve->spans.items[i].end_ns - curve->spans.items[i].start_ns;
    }
    return covered / (int64_t)curve->spans.count;
}

static int64_t period_of(const cb_curve *curve) {
    return curve->continuous ? curve->grain_ns : mean_span_ns(curve);
}

static int64_t shift_at(const pairing *pairs, peak line, int64_t coarse_ns) {
    return line.shift_ns + (int64_t)(line.drift * (double)(coarse_ns - first_ns(pairs->coarse)));
}

/* On the coarse record's clock, and near enough where they drift. */
static cb_range range_of(const pairing *pairs, peak line, const cb_curve *curve) {
    const int64_t start_ns = first_ns(curve) - (curve == pairs->fine ? line.shift_ns : 0);
    return (cb_range){start_ns, start_ns + length_ns(curve)};
}

static cb_range overlap_of(const pairing *pairs, peak line) {
    const cb_range a = range_of(pairs, line, pairs->fine), b = range_of(pairs, line, pairs->coarse);
    return (cb_range){cb_later(a.start_ns, b.start_ns), cb_earlier(a.end_ns, b.end_ns)};
}

/* Moves the middle of the overlap by `by_ns`, and each of its ends outwards by `stretch_ns`. */
static peak moved(const pairing *pairs, peak line, int64_t by_ns, int64_t stretch_ns) {
    const cb_range overlap = overlap_of(pairs, line);
    const double half = fmax((double)cb_range_ns(overlap) / 2, 1);
    /* With next to no overlap, any stretch is far past the largest drift, and must not overflow. */
    const double drift = fmax(-0.25, fmin((double)stretch_ns / half, 0.25));
    const double middle = (double)(overlap.start_ns - first_ns(pairs->coarse)) + half;
    return (peak){line.shift_ns + by_ns - (int64_t)(drift * middle), line.drift + drift, 0};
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
        int64_t shared = cb_earlier(spans[i].end_ns, to) - cb_later(spans[i].start_ns, from);
        sum += spans[i].value * (double)shared;
        covered += shared;
    }
    return covered > 0 && covered >= (to - from) / 2 ? sum / (double)covered : NAN;
}

static cb_evenly_sampled resample(const cb_curve *curve, double step, int64_t window) {
    cb_evenly_sampled even = {.count = (size_t)((double)length_ns(curve) / step) + 1};
    even.values = calloc(even.count, sizeof *even.values);
    size_t cursor = 0;
    for (size_t i = 0; even.values != NULL && i < even.count; i++) {
        int64_t from = first_ns(curve) + (int64_t)((double)i * step) - window / 2;
        even.values[i] = mean_over(curve, &cursor, from, from + window);
    }
    return even;
}

static moments standardize(double *values, size_t count) {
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
    return (moments){mean, deviation};
}

static double mean_product(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return count > 0 ? sum / (double)count : 0;
}

/* Leaves the standardized pairs in `pairs`, and gives their correlation. Each pair spans as many
 * samples as fit in `blur_ns`, so that a line that is that far off still correlates. */
static double pair_up(pairing *pairs, peak line, int64_t blur_ns) {
    const int64_t block = cb_later(blur_ns / pairs->period_ns, 1);
    size_t cursor = 0;
    int64_t held = 0;
    double x = 0, y = 0;
    pairs->count = 0;
    for (size_t i = 0; i < pairs->coarse->spans.count; i++) {
        const cb_curve_span span = pairs->coarse->spans.items[i];
        const double mean =
            mean_over(pairs->fine, &cursor, span.start_ns + shift_at(pairs, line, span.start_ns),
                      span.end_ns + shift_at(pairs, line, span.end_ns));
        if (isnan(mean)) {
            continue;
        }
        x += mean;
        y += span.value;
        if (++held == block) {
            pairs->x[pairs->count] = x;
            pairs->y[pairs->count++] = y;
            x = y = 0;
            held = 0;
        }
    }
    if (pairs->count < 2) {
        return 0;
    }
    pairs->of_x = standardize(pairs->x, pairs->count);
    pairs->of_y = standardize(pairs->y, pairs->count);
    return mean_product(pairs->x, pairs->y, pairs->count);
}

/* Climbs to the top nearby, in steps that halve. It changes the drift only if `drifting`. */
static peak refine(pairing *pairs, peak best, int64_t step, bool drifting) {
    const int64_t reach = drifting ? 2 : 0;
    for (; step > pairs->period_ns / FINE_STEPS_PER_SAMPLE; step /= 2) {
        const peak centre = best;
        best.correlation = pair_up(pairs, best, step);
        for (int64_t turn = -reach; turn <= reach; turn++) {
            for (int64_t side = -2; side <= 2; side++) {
                peak next = moved(pairs, centre, side * step, turn * step);
                if ((side != 0 || turn != 0) && (turn == 0 || fabs(next.drift) <= MAX_DRIFT)) {
                    next.correlation = pair_up(pairs, next, step);
                    best = next.correlation > best.correlation ? next : best;
                }
            }
        }
    }
    best.correlation = pair_up(pairs, best, 0);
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

static double evidence_of(pairing *pairs, peak line) {
    pair_up(pairs, line, 0);
    const double of_levels = evidence_of_levels(pairs, line.correlation);
    return fmax(of_levels, evidence_of_changes(pairs));
}

/* Errors that persist from sample to sample count as fewer samples, unless they are smaller than
 * `least`: those of a perfect match are rounding, and persist as long as the signal does. */
static double independent_errors(pairing *pairs, peak line, double least) {
    pair_up(pairs, line, 0);
    double previous = 0, squares = least * (double)pairs->count, products = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        double error = pairs->y[i] - line.correlation * pairs->x[i];
        squares += error * error;
        products += error * previous;
        previous = error;
    }
    double memory = squares > 0 ? fmax(products / squares, 0) : 0;
    return (double)pairs->count * (1 - memory) / (1 + memory);
}

/* The share of the variance that a fit leaves unexplained. */
static double residual(double correlation) {
    return correlation > 0 ? fmax(1 - correlation * correlation, ROUNDING) : 1;
}

static bool surely_worse(double correlation, peak best, double independent) {
    return independent * log(residual(correlation) / residual(best.correlation)) >= SURELY_WORSE;
}

/* How far away, in whole samples, the fit is surely worse on both sides; 0 when it is not nearby.
 */
static int64_t offset_doubt_ns(pairing *pairs, peak best, double independent) {
    for (int64_t samples = 1; samples <= MAX_BLUR_SAMPLES; samples++) {
        const int64_t away = samples * pairs->period_ns;
        const double earlier = pair_up(pairs, moved(pairs, best, -away, 0), 0);
        if (surely_worse(fmax(earlier, pair_up(pairs, moved(pairs, best, away, 0), 0)), best,
                         independent)) {
            return away;
        }
    }
    return 0;
}

/* How far an end of the moving record goes before the drift that takes it there is surely worse. */
static int64_t drift_doubt_ns(pairing *pairs, peak best, double independent) {
    const cb_range ends = range_of(pairs, best, pairs->fine_moves ? pairs->fine : pairs->coarse);
    int64_t most_ns = 0;
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        peak other = best;
        for (int64_t step = (pairs->period_ns + 1) / 2, total = 0;
             other.drift * (double)sign < MAX_DRIFT &&
             !surely_worse(other.correlation, best, independent);
             total += step, step = cb_later(step, total / 2)) {
            other = refine(pairs, moved(pairs, other, 0, sign * step), step / 2, false);
        }
        for (int end = 0; end < 2; end++) {
            const int64_t at_ns = end == 0 ? ends.start_ns : ends.end_ns;
            most_ns = cb_later(most_ns,
                               llabs(shift_at(pairs, other, at_ns) - shift_at(pairs, best, at_ns)));
        }
    }
    return most_ns;
}

/* The fit at every shift of a grid, for one drift. */
typedef struct {
    cb_shift_fit *fits;
    size_t count;
    int64_t first_shift_ns, step_ns;
    double drift;
    float min_overlap, min_samples; /* in grid points */
} shift_grid;

/* Takes means over `window`, and frees the fits that `all` had. False without memory. */
static bool fit_shifts(shift_grid *all, const pairing *pairs, int64_t window, double drift) {
    const int64_t affordable =
        (length_ns(pairs->fine) + length_ns(pairs->coarse)) / (MAX_GRID_POINTS - 2) + 1;
    const int64_t step = cb_later(window / GRID_STEPS_PER_SAMPLE, affordable);
    window = cb_later(window, step);
    cb_evenly_sampled fine = resample(pairs->fine, (double)step, window);
    cb_evenly_sampled coarse = resample(pairs->coarse, (double)step / (1 + drift), window);
    free(all->fits);
    *all = (shift_grid){
        .fits = fine.values != NULL && coarse.values != NULL ? cb_correlate(fine, coarse) : NULL,
        .count = fine.count + coarse.count - 1,
        .first_shift_ns =
            first_ns(pairs->fine) - first_ns(pairs->coarse) - (int64_t)(coarse.count - 1) * step,
        .step_ns = step,
        .drift = drift,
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
static size_t best_shift(const shift_grid *all, float min_overlap, size_t skip_from,
                         size_t skip_to) {
    size_t best = all->count;
    for (size_t i = 0; i < all->count; i++) {
        if (all->fits[i].overlap >= min_overlap && (i < skip_from || i >= skip_to) &&
            (best == all->count || all->fits[i].correlation > all->fits[best].correlation)) {
            best = i;
        }
    }
    return best;
}

static peak peak_at(const shift_grid *all, pairing *pairs, size_t index) {
    const peak line = {all->first_shift_ns + (int64_t)index * all->step_ns, all->drift, 0};
    return refine(pairs, line, all->step_ns, false);
}

/* The best correlation beyond the slopes of the peak at `top`. */
static double rival_of(const shift_grid *all, pairing *pairs, size_t top) {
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

/* Of a peak where the records overlap only briefly; 0 for any other shift. */
static double echo_strength(const shift_grid *all, size_t i) {
    const cb_shift_fit *fit = &all->fits[i];
    const bool echoes = fit->overlap >= all->min_samples && fit->overlap < all->min_overlap &&
                        fit->correlation >= MIN_CORRELATION &&
                        fit->correlation >= fmaxf(fit[-1].correlation, fit[1].correlation);
    return echoes ? fisher_z(fit->correlation, fit->overlap) : 0;
}

/* A load that loops matches once more, where the records' ends meet, and that may be the true
 * place. Few samples often correlate by chance, so they must also have the level and scale of the
 * best fit, and last for long or change often. Gives the correlation of such an echo, or 0. */
static double echo_of(const shift_grid *all, pairing *pairs, peak best) {
    pair_up(pairs, best, 0);
    const moments x = pairs->of_x, y = pairs->of_y;
    const double gain = best.correlation * y.deviation / x.deviation;
    double ceiling = INFINITY;
    for (int tried = 0; tried < MAX_ECHOES; tried++) {
        size_t at = 0;
        double strongest = 0;
        for (size_t i = 1; i + 1 < all->count; i++) {
            const double strength = echo_strength(all, i);
            if (strength > strongest && strength < ceiling) {
                strongest = strength;
                at = i;
            }
        }
        if (at == 0) {
            break;
        }
        ceiling = strongest;
        const peak echo = peak_at(all, pairs, at);
        const double bias = pairs->of_y.mean - y.mean - gain * (pairs->of_x.mean - x.mean);
        const double seen = pairs->of_y.deviation, expected = gain * pairs->of_x.deviation;
        const double error =
            bias * bias + seen * seen + expected * (expected - 2 * echo.correlation * seen);
        const double usual =
            residual(best.correlation) * y.deviation * y.deviation + RESIDUAL_FLOOR * seen * seen;
        if (error < RIVAL_RESIDUAL_RATIO * usual &&
            (all->fits[at].overlap >= all->min_overlap / 2 ||
             evidence_of(pairs, echo) >= MIN_EVIDENCE)) {
            return echo.correlation;
        }
    }
    return 0;
}

static void judge(const shift_grid *all, pairing *pairs, size_t top, cb_curve_match *match) {
    const peak best = peak_at(all, pairs, top);
    *match = (cb_curve_match){.offset_ns = best.shift_ns,
                              .origin_ns = first_ns(pairs->coarse),
                              .drift = best.drift,
                              .correlation = best.correlation,
                              .evidence = evidence_of(pairs, best)};
    match->rival = rival_of(all, pairs, top);
    const double independent = independent_errors(pairs, best, ROUNDING);
    match->uncertainty_ns = offset_doubt_ns(pairs, best, independent);
    const double ratio =
        (residual(match->rival) + RESIDUAL_FLOOR) / (residual(best.correlation) + RESIDUAL_FLOOR);
    const bool alone = ratio >= RIVAL_RESIDUAL_RATIO &&
                       independent_errors(pairs, best, RESIDUAL_FLOOR) * log(ratio) >= SURELY_WORSE;
    const bool at_edge =
        top == 0 || top + 1 == all->count ||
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
    } else {
        const double echo = echo_of(all, pairs, best);
        match->verdict = echo > 0 ? CB_CURVE_PERIODIC : CB_CURVE_MATCHED;
        match->rival = fmax(match->rival, echo);
        match->uncertainty_ns =
            cb_later(match->uncertainty_ns, drift_doubt_ns(pairs, best, independent));
    }
}

static void search(shift_grid *all, pairing *pairs, cb_curve_match *match) {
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

/* Refits `all` at the best drift, where no drift is surely worse. Drift smears the peak of a signal
 * that changes quickly, so the search also starts from the peak of long means. */
static bool fit_drift(shift_grid *all, pairing *pairs) {
    const int64_t part_ns =
        cb_earlier(length_ns(pairs->fine), length_ns(pairs->coarse)) / DRIFT_PARTS;
    const int64_t step = cb_later(part_ns / 2, pairs->period_ns / 2);
    const size_t steady_top = best_shift(all, all->min_overlap, 0, 0);
    if (steady_top == all->count) {
        return true;
    }
    const peak steady = peak_at(all, pairs, steady_top);
    peak best = refine(pairs, steady, step, true);
    if (part_ns > pairs->period_ns) {
        shift_grid rough = {0};
        if (!fit_shifts(&rough, pairs, part_ns, 0)) {
            return false;
        }
        const size_t top = best_shift(&rough, rough.min_overlap, 0, 0);
        peak other = {rough.first_shift_ns + (int64_t)top * rough.step_ns, 0, 0};
        free(rough.fits);
        if (top < rough.count && llabs(other.shift_ns - steady.shift_ns) > step) {
            other = refine(pairs, other, step, true);
        }
        best = other.correlation > best.correlation ? other : best;
    }
    return !surely_worse(steady.correlation, best, independent_errors(pairs, best, ROUNDING)) ||
           fit_shifts(all, pairs, pairs->period_ns, best.drift);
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
    const bool swapped = period_of(fixed) > period_of(moving);
    pairing pairs = {swapped ? moving : fixed, swapped ? fixed : moving, .fine_moves = swapped};
    pairs.period_ns = mean_span_ns(pairs.coarse);
    pairs.x = calloc(pairs.coarse->spans.count, sizeof *pairs.x);
    pairs.y = calloc(pairs.coarse->spans.count, sizeof *pairs.y);
    shift_grid all = {0};
    const bool ok = pairs.x != NULL && pairs.y != NULL &&
                    fit_shifts(&all, &pairs, pairs.period_ns, 0) && fit_drift(&all, &pairs);
    if (ok) {
        search(&all, &pairs, match);
    }
    if (swapped) {
        match->origin_ns += match->offset_ns;
        match->offset_ns = -match->offset_ns;
        match->drift = 1 / (1 + match->drift) - 1;
    }
    /* From here on, the offset is that of the moving record's start. */
    match->offset_ns += (int64_t)(match->drift * (double)(first_ns(moving) - match->origin_ns));
    match->origin_ns = first_ns(moving);
    free(all.fits);
    free(pairs.x);
    free(pairs.y);
    return ok;
}
