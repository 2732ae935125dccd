/* A stretch of time, in nanoseconds. */
#ifndef CB_BASE_RANGE_H
#define CB_BASE_RANGE_H

#include <stdint.h>

/* Times are kept below this, so that sums and differences of a few cannot overflow. */
#define CB_TIME_MAX_NS (INT64_C(1) << 61)

/* From start_ns up to, but not including, end_ns. */
typedef struct {
    int64_t start_ns, end_ns;
} cb_range;

static inline int64_t cb_earlier(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cb_later(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t cb_time_clamp(int64_t ns) {
    return cb_later(-CB_TIME_MAX_NS, cb_earlier(ns, CB_TIME_MAX_NS));
}

static inline int64_t cb_range_ns(cb_range range) { return range.end_ns - range.start_ns; }
/* What a range starts from when it is to include others. */
#define CB_NO_RANGE ((cb_range){INT64_MAX, INT64_MIN})
static inline void cb_range_include(cb_range *range, int64_t start_ns, int64_t end_ns) {
    *range = (cb_range){cb_earlier(range->start_ns, start_ns), cb_later(range->end_ns, end_ns)};
}
/* 0 when they are apart. */
static inline int64_t cb_overlap_ns(cb_range a, cb_range b) {
    return cb_later(0, cb_earlier(a.end_ns, b.end_ns) - cb_later(a.start_ns, b.start_ns));
}

#endif
