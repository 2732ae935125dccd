/* Which stretch of time each sample of an export describes. */
#include "tests/support/points.h"

#include "bridge/derive/line.h"

#include <stdlib.h>

static const cb_interval_rule ENDS = {.stamp = CB_STAMP_END, .lone_ns = 7};
static const cb_interval_rule STARTS = {.stamp = CB_STAMP_START, .lone_ns = 7};

/* One for all tests, as for all the series of an export. */
static cb_pacing pacing;

static cb_intervals intervals_of(cb_interval_rule rule, const sample *samples, size_t count) {
    cb_series series = {.samples = points_of(NULL, samples, count)};
    cb_intervals intervals;
    assert_true(cb_intervals_take(&intervals, &series, rule, &pacing));
    assert_null(series.samples.values);
    return intervals;
}

static void free_intervals(cb_intervals *intervals) {
    cb_points_free(&intervals->points);
    free(intervals->estimated.items);
}

/* Frees the intervals. */
static void expect(cb_intervals actual, const sample *points, size_t count) {
    assert_points(&actual.points, points, count);
    free_intervals(&actual);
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
    assert_int_equal(cb_points_time(&ends.points, ends.estimated.items[ends.estimated.count - 1]),
                     490);
    expect(ends,
           SAMPLES({0, 1}, {10, 2}, {20, 3}, {30, NAN}, {490, 4}, {500, 5}, {510, 6}, {520, NAN}));
    cb_intervals starts =
        intervals_of(STARTS, SAMPLES({10, 1}, {20, 2}, {30, 3}, {500, 4}, {510, 5}));
    assert_int_equal(cb_points_time(&starts.points, starts.estimated.items[0]), 30);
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
    cb_points line =
        points_of(NULL, SAMPLES({0, 10}, {100, 30}, {200, NAN}, {400, 50}, {500, NAN}));
    size_t cursor = 0;
    assert_close(cb_points_over(&line, false, &cursor, 0, 200), 20, 0);
    assert_close(cb_points_over(&line, true, &cursor, 0, 200), 40, 1e-12);
    assert_close(cb_points_over(&line, true, &cursor, 50, 150), 20, 1e-12);
    assert_close(cb_points_over(&line, false, &cursor, 98, 198), 30, 0);
    assert_true(isnan(cb_points_over(&line, false, &cursor, 180, 400)));
    assert_true(isnan(cb_points_over(&line, false, &cursor, 500, 600)));
    cb_points_free(&line);
}

static void columns_of_one_table_share_their_times(void **state) {
    (void)state;
    cb_intervals first = intervals_of(ENDS, SAMPLES({10, 1}, {20, 2}, {30, 3}, {500, 4}));
    cb_intervals second = intervals_of(ENDS, SAMPLES({10, 5}, {20, 6}, {30, 7}, {500, 8}));
    assert_ptr_equal(first.points.axis, second.points.axis);
    expect(first, SAMPLES({0, 1}, {10, 2}, {20, 3}, {30, NAN}, {490, 4}, {500, NAN}));
    expect(second, SAMPLES({0, 5}, {10, 6}, {20, 7}, {30, NAN}, {490, 8}, {500, NAN}));
}

/* (a - b) / interval / (a + b), over several blocks and a gap. */
static void a_formula_runs_over_lines_of_any_length(void **state) {
    (void)state;
    const cb_op a = {CB_OP_INPUT, 4}, b = {CB_OP_INPUT, 9}, divide = {CB_OP_DIVIDE};
    const cb_op ops[] = {a,           b,     {CB_OP_SUBTRACT}, {CB_OP_INTERVAL}, divide, a, b,
                         {CB_OP_ADD}, divide};
    const cb_program program = {{ops, CB_COUNT_OF(ops)}, .uses_interval = true};
    enum { MOST = 3 * CB_PROGRAM_BLOCK, AFTER_GAP = CB_PROGRAM_BLOCK + 5, STEP_NS = 500000000 };
    for (size_t count = 3; count <= MOST; count++) {
        sample left[MOST], right[MOST];
        for (size_t i = 0; i < count; i++) {
            const int64_t time_ns = (int64_t)(i < AFTER_GAP ? i : i + 100) * STEP_NS;
            left[i] = (sample){time_ns, (double)i};
            right[i] = (sample){time_ns, i > 0};
        }
        cb_intervals lines[] = {intervals_of(ENDS, left, count), intervals_of(ENDS, right, count)};
        cb_line_input inputs[] = {{4, &lines[0], true}, {9, &lines[1], true}};
        cb_line line;
        assert_true(cb_line_derive(&line, &program, inputs, 2) && cb_line_settle(&line));
        const cb_points result = line.points;
        assert_int_equal(result.count, count + 1 + (count > AFTER_GAP));
        for (size_t at = 0; at < result.count; at++) {
            const double i = (double)(at - (at > AFTER_GAP));
            /* A zero divisor, the gap, the sample of unknown length after it, and the end. */
            if (at == 0 || at == AFTER_GAP || at == AFTER_GAP + 1 || at + 1 == result.count) {
                assert_true(isnan(result.values[at]));
            } else {
                assert_close(result.values[at], 2 * (i - 1) / (i + 1), 1e-12);
            }
        }
        cb_line_free(&line);
        free_intervals(&lines[0]);
        free_intervals(&lines[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sample_is_lost_at_either_end),
        cmocka_unit_test(a_gap_is_filler_and_the_sample_beside_it_has_no_known_length),
        cmocka_unit_test(a_slower_pace_is_no_gap),
        cmocka_unit_test(with_a_fixed_period_one_missing_row_is_a_gap),
        cmocka_unit_test(a_running_total_gives_its_increases_and_nothing_at_a_reset),
        cmocka_unit_test(inputs_stamped_apart_are_joined_by_time),
        cmocka_unit_test(columns_of_one_table_share_their_times),
        cmocka_unit_test(a_formula_runs_over_lines_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
