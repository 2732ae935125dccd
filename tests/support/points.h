/* Points written as lists of {time, value}. */
#ifndef CB_TESTS_POINTS_H
#define CB_TESTS_POINTS_H

#include "catalog/points.h"
#include "tests/support/testing.h"

typedef struct {
    int64_t time_ns;
    double value;
} sample;

#define SAMPLES(...) (const sample[]){__VA_ARGS__}, CB_COUNT_OF(((const sample[]){__VA_ARGS__}))

static inline cb_points points_of(const cb_points *model, const sample *samples, size_t count) {
    cb_points points = cb_points_like(model);
    for (size_t i = 0; i < count; i++) {
        assert_true(cb_points_push(&points, samples[i].time_ns, samples[i].value));
    }
    return points;
}

static inline void assert_points(const cb_points *actual, const sample *expected, size_t count) {
    assert_int_equal(actual->count, count);
    for (size_t i = 0; i < count && i < actual->count; i++) {
        assert_int_equal(cb_points_time(actual, i), expected[i].time_ns);
        assert_true(isnan(expected[i].value) ? isnan(actual->values[i])
                                             : actual->values[i] == expected[i].value);
    }
}

#endif
