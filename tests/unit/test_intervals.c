/* Which stretch of time each sample of an export describes. */
#include "tests/support/testing.h"

#include "bridge/merge/intervals.h"

#include <stdlib.h>

#define SAMPLES(...)                                                                               \
    (const cb_sample[]){__VA_ARGS__}, CB_COUNT_OF(((const cb_sample[]){__VA_ARGS__}))

static const cb_interval_rule ENDS = {.stamp = CB_STAMP_END, .lone_ns = 7};
static const cb_interval_rule STARTS = {.stamp = CB_STAMP_START, .lone_ns = 7};

static cb_intervals intervals_of(cb_interval_rule rule, const cb_sample *samples, size_t count) {
    cb_series series = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(CB_PUSH(series.samples, samples[i]));
    }
    cb_intervals intervals;
    assert_true(cb_intervals_take(&intervals, &series, rule));
    assert_null(series.samples.items);
    return intervals;
}

/* Frees the intervals. */
static void expect(cb_intervals actual, const cb_sample *points, size_t count) {
    assert_int_equal(actual.points.count, count);
    for (size_t i = 0; i < count; i++) {
        const cb_sample point = actual.points.items[i];
        assert_int_equal(point.time_ns, points[i].time_ns);
        assert_true(isnan(points[i].value) ? isnan(point.value) : point.value == points[i].value);
    }
    free(actual.points.items);
    free(actual.estimated.items);
}

static void no_sample_is_lost_at_either_end(void **state) {
    (void)state;
    expect(intervals_of(ENDS, SAMPLES({100, 1}, {110, 2}, {121, 3})),
           SAMPLES({90, 1}, {100, 2}, {110, 3}, {121, NAN}));
    expect(intervals_of(STARTS, SAMPLES({100, 1}, {110, 2}, {121, 3})),
           SAMPLES({100, 1}, {110, 2}, {121, 3}, {131, NAN}));
    expect(intervals_of(ENDS, SAMPLES({100, 1})), SAMPLES({93, 1}, {100, NAN}));
}

static void a_gap_is_filler_and_the_sample_beside_it_has_no_known_length(void **state) {
    (void)state;
    cb_intervals ends =
        intervals_of(ENDS, SAMPLES({10, 1}, {20, 2}, {30, 3}, {500, 4}, {510, 5}, {520, 6}));
    assert_int_equal(ends.gaps, 1);
    assert_int_equal(ends.points.items[ends.estimated.items[ends.estimated.count - 1]].time_ns,
                     490);
    expect(ends,
           SAMPLES({0, 1}, {10, 2}, {20, 3}, {30, NAN}, {490, 4}, {500, 5}, {510, 6}, {520, NAN}));
    cb_intervals starts =
        intervals_of(STARTS, SAMPLES({10, 1}, {20, 2}, {30, 3}, {500, 4}, {510, 5}));
    assert_int_equal(starts.points.items[starts.estimated.items[0]].time_ns, 30);
    expect(starts, SAMPLES({10, 1}, {20, 2}, {30, 3}, {40, NAN}, {500, 4}, {510, 5}, {520, NAN}));
}

static void a_slower_pace_is_no_gap(void **state) {
    (void)state;
    expect(intervals_of(ENDS, SAMPLES({100, 1}, {200, 2}, {300, 3}, {810, 4})),
           SAMPLES({0, 1}, {100, 2}, {200, 3}, {300, 4}, {810, NAN}));
    expect(intervals_of(ENDS, SAMPLES({10, 1}, {20, 2}, {30, 3}, {40, 4}, {50, 5}, {560, 6},
                                      {1070, 7}, {1575, 8})),
           SAMPLES({0, 1}, {10, 2}, {20, 3}, {30, 4}, {40, 5}, {50, 6}, {560, 7}, {1070, 8},
                   {1575, NAN}));
}

static void with_a_fixed_period_one_missing_row_is_a_gap(void **state) {
    (void)state;
    cb_intervals fixed = intervals_of((cb_interval_rule){.stamp = CB_STAMP_START, .period_ns = 10},
                                      SAMPLES({0, 1}, {20, 2}, {30, 3}));
    assert_int_equal(fixed.estimated.count, 0);
    expect(fixed, SAMPLES({0, 1}, {10, NAN}, {20, 2}, {30, 3}, {40, NAN}));
}

static void a_running_total_gives_its_increases_and_nothing_at_a_reset(void **state) {
    (void)state;
    expect(intervals_of((cb_interval_rule){.cumulative = true},
                        SAMPLES({0, 100}, {10, 130}, {20, 5}, {900, 25})),
           SAMPLES({0, 30}, {10, NAN}, {20, 20}, {900, NAN}));
}

static void inputs_stamped_apart_are_joined_by_time(void **state) {
    (void)state;
    cb_sample items[] = {{0, 10}, {100, 30}, {200, NAN}, {400, 50}, {500, NAN}};
    const cb_points line = {items, CB_COUNT_OF(items), 0};
    size_t cursor = 0;
    assert_close(cb_points_over(line, false, &cursor, 0, 200), 20, 0);
    assert_close(cb_points_over(line, true, &cursor, 0, 200), 40, 1e-12);
    assert_close(cb_points_over(line, true, &cursor, 50, 150), 20, 1e-12);
    assert_close(cb_points_over(line, false, &cursor, 98, 198), 30, 0);
    assert_true(isnan(cb_points_over(line, false, &cursor, 180, 400)));
    assert_true(isnan(cb_points_over(line, false, &cursor, 500, 600)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sample_is_lost_at_either_end),
        cmocka_unit_test(a_gap_is_filler_and_the_sample_beside_it_has_no_known_length),
        cmocka_unit_test(a_slower_pace_is_no_gap),
        cmocka_unit_test(with_a_fixed_period_one_missing_row_is_a_gap),
        cmocka_unit_test(a_running_total_gives_its_increases_and_nothing_at_a_reset),
        cmocka_unit_test(inputs_stamped_apart_are_joined_by_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
