#include "bridge/align/correlate.h"

#include <math.h>
#include <stdlib.h>

/* Not <complex.h>, whose product handles infinities at several times the cost. */
typedef struct {
    double re, im;
} phasor;

typedef struct {
    size_t size; /* a power of two */
    phasor *points, *roots;
} transform;

typedef struct {
    cb_evenly_sampled series;
    double mean, deviation;
} standardized;

enum { SUM_PAIRS, SUM_A, SUM_B, SUM_AA, SUM_BB, SUM_AB, SUMS };

/* Below this share of its whole variance, a stretch is constant but for rounding. */
static const double CONSTANT_VARIANCE = 1e-7;

static phasor times(phasor a, phasor b) {
    return (phasor){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void fourier(const transform *fft) {
    phasor *points = fft->points;
    for (size_t i = 1, mirror = 0; i < fft->size; i++) {
        size_t bit = fft->size >> 1;
        for (; (mirror & bit) != 0; bit >>= 1) {
            mirror ^= bit;
        }
        mirror |= bit;
        if (i < mirror) {
            phasor held = points[i];
            points[i] = points[mirror];
            points[mirror] = held;
        }
    }
    for (size_t half = 1; half < fft->size; half *= 2) {
        size_t stride = fft->size / (2 * half);
        for (size_t base = 0; base < fft->size; base += 2 * half) {
            for (size_t i = 0; i < half; i++) {
                phasor even = points[base + i];
                phasor odd = times(points[base + half + i], fft->roots[i * stride]);
                points[base + i] = (phasor){even.re + odd.re, even.im + odd.im};
                points[base + half + i] = (phasor){even.re - odd.re, even.im - odd.im};
            }
        }
    }
}

static standardized standardize(cb_evenly_sampled series) {
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < series.count; i++) {
        if (!isnan(series.values[i])) {
            double step = series.values[i] - mean;
            count++;
            mean += step / count;
            squares += step * (series.values[i] - mean);
        }
    }
    return (standardized){series, mean, squares > 0 ? sqrt(squares / count) : 1};
}

static double power_at(const standardized *side, size_t index, int power) {
    if (isnan(side->series.values[index])) {
        return 0;
    }
    double value = (side->series.values[index] - side->mean) / side->deviation;
    return power == 0 ? 1 : power == 1 ? value : value * value;
}

/* With z = a + ib, the imaginary part of z convolved with itself is twice a convolved with b. */
static void sum_products(const transform *fft, const standardized *a, int a_power,
                         const standardized *b, int b_power, double *sums) {
    size_t a_count = a->series.count, b_count = b->series.count;
    for (size_t i = 0; i < fft->size; i++) {
        fft->points[i] = (phasor){i < a_count ? power_at(a, i, a_power) : 0,
                                  i < b_count ? power_at(b, b_count - 1 - i, b_power) : 0};
    }
    fourier(fft);
    for (size_t i = 0; i < fft->size; i++) {
        phasor square = times(fft->points[i], fft->points[i]);
        fft->points[i] = (phasor){square.re, -square.im}; /* conjugate, to transform back */
    }
    fourier(fft);
    for (size_t i = 0; i < a_count + b_count - 1; i++) {
        sums[i] = -fft->points[i].im / (2 * (double)fft->size);
    }
}

static cb_shift_fit fit_at(const double *sums, size_t shifts, size_t shift) {
    double sum[SUMS];
    for (size_t i = 0; i < SUMS; i++) {
        sum[i] = sums[i * shifts + shift];
    }
    double pairs = round(sum[SUM_PAIRS]);
    if (pairs < 2) {
        return (cb_shift_fit){0};
    }
    double a_spread = sum[SUM_AA] - sum[SUM_A] * sum[SUM_A] / pairs;
    double b_spread = sum[SUM_BB] - sum[SUM_B] * sum[SUM_B] / pairs;
    double shared = sum[SUM_AB] - sum[SUM_A] * sum[SUM_B] / pairs;
    bool varies = fmin(a_spread, b_spread) > CONSTANT_VARIANCE * pairs;
    return (cb_shift_fit){varies ? (float)(shared / sqrt(a_spread * b_spread)) : 0, (float)pairs};
}

cb_shift_fit *cb_correlate(cb_evenly_sampled a, cb_evenly_sampled b) {
    static const int powers[SUMS][2] = {{0, 0}, {1, 0}, {0, 1}, {2, 0}, {0, 2}, {1, 1}};
    size_t shifts = a.count + b.count - 1;
    transform fft = {.size = 2};
    while (fft.size < shifts) {
        fft.size *= 2;
    }
    fft.points = calloc(fft.size, sizeof *fft.points);
    fft.roots = calloc(fft.size / 2, sizeof *fft.roots);
    double *sums = calloc(shifts * SUMS, sizeof *sums);
    bool ready = fft.points != NULL && fft.roots != NULL && sums != NULL;
    cb_shift_fit *fits = ready ? calloc(shifts, sizeof *fits) : NULL;
    if (fits != NULL) {
        for (size_t i = 0; i < fft.size / 2; i++) {
            double angle = -2 * acos(-1) * (double)i / (double)fft.size;
            fft.roots[i] = (phasor){cos(angle), sin(angle)};
        }
        standardized left = standardize(a), right = standardize(b);
        for (size_t i = 0; i < SUMS; i++) {
            sum_products(&fft, &left, powers[i][0], &right, powers[i][1], sums + i * shifts);
        }
        for (size_t i = 0; i < shifts; i++) {
            fits[i] = fit_at(sums, shifts, i);
        }
    }
    free(sums);
    free(fft.roots);
    free(fft.points);
    return fits;
}
