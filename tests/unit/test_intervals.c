/* Which stretch of time each sample describes. */
#include "tests/support/testing.h"

#include "base/buffer.h"
#include "bridge/derive/intervals.h"
#include "bridge/derive/resample.h"

#include <inttypes.h>
#include <stdlib.h>

static const cb_sampling ENDS = {.stamp = CB_STAMP_END, .period_ns = 10};
static const cb_sampling STARTS = {.stamp = CB_STAMP_START, .period_ns = 10};

/* As "START..END=VALUE", with a ? where the length is estimated. */
static bool print_interval(void *user, const cb_interval *interval) {
    cb_buf_printf(user, "%s%" PRId64 "..%" PRId64 "%s=%g", ((cb_buf *)user)->size > 0 ? " " : "",
                  interval->start_ns, interval->end_ns, interval->estimated ? "?" : "",
                  fabs(interval->values[0]));
    return true;
}

/* `samples` are "TIME=VALUE ...". */
static void expect(cb_sampling sampling, const char *samples, const char *expected) {
    cb_buf text = {0};
    cb_arena arena = {0};
    cb_intervals intervals = {sampling, 1, print_interval, &text};
    assert_true(cb_intervals_start(&intervals, &arena));
    for (char *at = (char *)samples; *at != '\0';) {
        const int64_t time_ns = strtoll(at, &at, 10);
        assert_true(cb_intervals_push(&intervals, time_ns, &(double){strtod(at + 1, &at)}, false));
    }
    assert_true(cb_intervals_finish(&intervals));
    assert_string_equal(cb_buf_text(&text), expected);
    cb_buf_free(&text);
    cb_arena_free(&arena);
}

static void no_sample_of_a_table_is_lost_at_either_end(void **state) {
    (void)state;
    expect(ENDS, "100=1 110=2 121=3", "90..100?=1 100..110=2 110..121=3");
    expect(STARTS, "100=1 110=2 121=3", "100..110=1 110..121=2 121..131?=3");
    expect((cb_sampling){CB_STAMP_END, .period_ns = 10, .steady = true}, "100=1", "90..100=1");
}

static void the_first_sample_of_a_trace_only_opens_its_track(void **state) {
    (void)state;
    expect((cb_sampling){CB_STAMP_END, .period_ns = 10, .closed = true}, "100=1 110=2",
           "100..110=2");
    expect((cb_sampling){CB_STAMP_START, .period_ns = 10, .closed = true}, "100=1 110=2",
           "100..110=1");
}

static void a_step_of_over_four_medians_is_a_gap(void **state) {
    (void)state;
    expect(ENDS, "10=1 50=2 91=3 101=4", "0..10?=1 10..50=2 81..91?=3 91..101=4");
    expect(STARTS, "10=1 20=2 500=3 510=4", "10..20=1 20..30?=2 500..510=3 510..520?=4");
}

static void three_like_steps_are_a_slower_pace(void **state) {
    (void)state;
    expect(ENDS, "10=1 520=2 1030=3 1535=4 1545=5",
           "0..10?=1 10..520=2 520..1030=3 1030..1535=4 1535..1545=5");
    expect(ENDS, "10=1 520=2 1030=3 1040=4", "0..10?=1 510..520?=2 1020..1030?=3 1030..1040=4");
    expect((cb_sampling){CB_STAMP_END, .period_ns = 10, .longest_ns = 600}, "10=1 520=2",
           "0..10?=1 10..520=2");
}

static void with_a_fixed_period_one_missing_row_is_a_gap(void **state) {
    (void)state;
    expect((cb_sampling){CB_STAMP_START, .gaps = CB_GAPS_BY_PERIOD, .period_ns = 10},
           "0=1 20=2 30=3", "0..10=1 20..30=2 30..40=3");
}

static void a_running_total_gives_its_increases_and_nothing_at_a_reset(void **state) {
    (void)state;
    expect((cb_sampling){CB_STAMP_END, true, .period_ns = 10}, "0=100 10=130 20=5 900=25",
           "0..10=30 10..20=nan 20..900=20");
}

static void the_time_after_a_zero_is_zero_where_zeros_are_left_out(void **state) {
    (void)state;
    cb_sampling sampling = {CB_STAMP_END, .period_ns = 10, .omits_zeros = true, .closed = true,
                            .until_ns = 900};
    expect(sampling, "0=1 10=0 200=5 210=0", "0..10=0 10..190=0 190..200=5 200..210=0 210..900=0");
    sampling.stamp = CB_STAMP_START;
    expect(sampling, "0=1 10=0 200=5 210=0", "0..10=1 10..200=0 200..210=5 210..900=0");
}

static void a_change_holds_until_the_next_or_the_end(void **state) {
    (void)state;
    expect((cb_sampling){CB_STAMP_START, .gaps = CB_GAPS_NEVER, .until_ns = 9000},
           "0=1 5=7 5=2 800=3", "0..5=1 5..800=2 800..9000=3");
}

static void the_median_survives_any_number_of_steps(void **state) {
    (void)state;
    cb_steps steps = {0};
    cb_sampling sampling = {0};
    for (int i = 0; i < 100000; i++) {
        assert_true(cb_steps_add(&steps, i < 30000 ? 7 : i % 2 == 0 ? 100 : 1000));
    }
    cb_steps_describe(&steps, &sampling);
    assert_int_equal(sampling.period_ns, 100);
    assert_false(sampling.steady);
    assert_in_range(steps.kept.count, 1, 255);
    free(steps.kept.items);
}

static void inputs_stamped_apart_are_joined_by_time(void **state) {
    (void)state;
    const cb_queued_sample samples[] = {{{0, 100}, 10}, {{100, 200}, 30}, {{400, 500}, 50}};
    cb_sample_queue queue = {0};
    for (size_t i = 0; i < CB_COUNT_OF(samples); i++) {
        assert_true(cb_queue_sample(&queue, samples[i], 10));
    }
    assert_close(cb_resample(&queue, (cb_range){0, 200}, false), 20, 0);
    assert_close(cb_resample(&queue, (cb_range){0, 200}, true), 40, 1e-12);
    assert_close(cb_resample(&queue, (cb_range){50, 150}, true), 20, 1e-12);
    assert_close(cb_resample(&queue, (cb_range){98, 198}, false), 30, 0);
    assert_true(isnan(cb_resample(&queue, (cb_range){180, 400}, false)));
    assert_true(isnan(cb_resample(&queue, (cb_range){500, 600}, false)));
    free(queue.samples.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sample_of_a_table_is_lost_at_either_end),
        cmocka_unit_test(the_first_sample_of_a_trace_only_opens_its_track),
        cmocka_unit_test(a_step_of_over_four_medians_is_a_gap),
        cmocka_unit_test(three_like_steps_are_a_slower_pace),
        cmocka_unit_test(with_a_fixed_period_one_missing_row_is_a_gap),
        cmocka_unit_test(a_running_total_gives_its_increases_and_nothing_at_a_reset),
        cmocka_unit_test(the_time_after_a_zero_is_zero_where_zeros_are_left_out),
        cmocka_unit_test(a_change_holds_until_the_next_or_the_end),
        cmocka_unit_test(the_median_survives_any_number_of_steps),
        cmocka_unit_test(inputs_stamped_apart_are_joined_by_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
