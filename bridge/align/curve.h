/* One quantity over time, kept in bounded memory, and the offset between two records of it. */
#ifndef CB_BRIDGE_ALIGN_CURVE_H
#define CB_BRIDGE_ALIGN_CURVE_H

#include "base/array.h"

#include <stdint.h>

enum {
    CB_CURVE_MAX_SPANS = 1 << 17, /* past this, neighbours are averaged */
    CB_CURVE_MIN_SAMPLES = 16,    /* of the coarser record, within the overlap */
    CB_CURVE_OVERLAP_PARTS = 3,   /* the overlap is at least 1/3 of the shorter record */
};

typedef struct {
    int64_t start_ns, end_ns;
    double value;
} cb_curve_span;

/* Start from {0}. A failed allocation sets `failed`. */
typedef struct {
    CB_VEC(cb_curve_span) spans;
    int64_t grain_ns; /* shorter spans are averaged with the next */
    bool continuous;  /* it records every change, so the length of a span is no sampling period */
    bool failed;
} cb_curve;

/* In time order; a part that goes back in time is ignored. */
void cb_curve_add(cb_curve *curve, int64_t start_ns, int64_t end_ns, double value);
void cb_curve_free(cb_curve *curve);

typedef enum {
    CB_CURVE_MATCHED,
    CB_CURVE_TOO_FEW,
    CB_CURVE_FLAT,
    CB_CURVE_UNRELATED,
    CB_CURVE_FEATURELESS, /* alike, but in so few changes that it may be chance */
    CB_CURVE_SHORT_OVERLAP,
    CB_CURVE_PERIODIC,
    CB_CURVE_BLURRED, /* related, but too smooth for its noise to be placed */
} cb_curve_verdict;

typedef struct {
    cb_curve_verdict verdict;
    /* fixed time = moving time + offset + drift * (moving time - origin) */
    int64_t offset_ns, origin_ns;
    double drift;           /* 0 unless the clocks surely run at different rates */
    int64_t uncertainty_ns; /* of any time in the moving record */
    double correlation;
    double rival;    /* the best correlation at any other peak */
    double evidence; /* standard deviations above what unrelated records would give */
} cb_curve_match;

/* False only without memory. */
bool cb_curve_align(const cb_curve *fixed, const cb_curve *moving, cb_curve_match *match);

#endif
