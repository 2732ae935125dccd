#include "bridge/report/statistics.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { ROWS = 5000, WIDTH = 5, LOAD = 2, STEP_NS = 100, END_NS = ROWS * STEP_NS };

typedef struct {
    double value, ns;
    bool idle;
} weighed;

static int by_value(const void *a, const void *b) {
    const double left = ((const weighed *)a)->value, right = ((const weighed *)b)->value;
    return (left > right) - (left < right);
}

/* Columns: wide-ranging, signed, mostly idle, with gaps, and with impossible values. */
static double value_for(size_t column, uint64_t *seed) {
    const double unit = (double)(test_random(seed) >> 11) / 0x1p53;
    const bool rare = test_random(seed) % 200 == 0;
    const double values[WIDTH] = {exp(unit * 20), unit * 200 - 150, unit < 0.9 ? 0 : unit,
                                  rare ? NAN : unit, rare ? 1e30 : unit};
    return values[column];
}

static void check_column(cb_statistics *stats, weighed *inside, size_t count) {
    double sum = 0, total = 0, active = 0, active_sum = 0;
    cb_statistics_flush(stats);
    qsort(inside, count, sizeof *inside, by_value);
    for (size_t i = 0; i < count; i++) {
        sum += inside[i].value * inside[i].ns;
        total += inside[i].ns;
        active += inside[i].idle ? 0 : inside[i].ns;
        active_sum += inside[i].idle ? 0 : inside[i].value * inside[i].ns;
    }
    assert_int_equal(stats->window.samples, count);
    assert_close(stats->window.covered_ns, total, 0);
    assert_close(cb_totals_mean(&stats->window), sum / total, fabs(sum / total) * 1e-12);
    assert_close(cb_totals_active_mean(&stats->window), active_sum / active,
                 fabs(active_sum / active) * 1e-10);
    assert_close(stats->window.min, inside[0].value, 0);
    assert_close(stats->window.max, inside[count - 1].value, 0);
    for (int percent = 5; percent < 100; percent += 5) {
        size_t at = 0;
        double below = inside[0].ns;
        while (below < total * (percent / 100.0)) {
            below += inside[++at].ns;
        }
        assert_close(cb_statistics_percentile(stats, percent / 100.0), inside[at].value,
                     fabs(inside[at].value) / 128);
    }
}

static void batches_agree_with_plain_arithmetic_and_the_stated_error(void **state) {
    (void)state;
    static const cb_range PARTS[] = {{1234, 200050}, {260010, 260020}, {300001, 480099}};
    static weighed inside[WIDTH][ROWS];
    size_t counts[WIDTH] = {0};
    uint64_t seed = 7;
    cb_diag diag = {0};
    cb_window window = {0};
    cb_timeline timeline = {.bounds = {0, END_NS}, .window = &window};
    cb_statistics series[WIDTH];
    for (size_t i = 0; i < CB_COUNT_OF(PARTS); i++) {
        assert_true(cb_window_add(&window, PARTS[i], timeline.bounds, &diag));
    }
    for (size_t i = 0; i < WIDTH; i++) {
        cb_statistics_init(&series[i], &timeline, -1e12, 1e12);
        series[i].has_load = true;
        series[i].load = LOAD - (ptrdiff_t)i;
    }
    cb_statistics_batch *batch = cb_statistics_batch_new(series, WIDTH, &timeline.arena);
    for (int64_t start = 0; start < END_NS; start += STEP_NS) {
        const int64_t end = start + 30 + (int64_t)(test_random(&seed) % 71);
        double values[WIDTH], ns = 0;
        for (size_t i = 0; i < CB_COUNT_OF(PARTS); i++) {
            ns += fmax(0, fmin((double)end, (double)PARTS[i].end_ns) -
                              fmax((double)start, (double)PARTS[i].start_ns));
        }
        for (size_t i = 0; i < WIDTH; i++) {
            values[i] = value_for(i, &seed);
        }
        for (size_t i = 0; i < WIDTH; i++) {
            if (ns > 0 && values[i] < 1e12) {
                inside[i][counts[i]++] = (weighed){values[i], ns, values[LOAD] == 0};
            }
        }
        cb_statistics_batch_add(batch, start, end, values);
    }
    cb_statistics_batch_drain(batch);
    for (size_t i = 0; i < WIDTH; i++) {
        check_column(&series[i], inside[i], counts[i]);
    }
    assert_int_equal(series[4].implausible, counts[0] - counts[4]);
    cb_window_free(&window);
    cb_arena_free(&timeline.arena);
}

static void without_memory_for_a_histogram_only_percentiles_are_lost(void **state) {
    (void)state;
    cb_diag diag = {0};
    cb_window window = {0};
    cb_timeline timeline = {.bounds = {0, 10}, .window = &window};
    cb_statistics stats;
    assert_true(cb_window_add(&window, timeline.bounds, timeline.bounds, &diag));
    cb_statistics_init(&stats, &timeline, 0, 100);
    cb_statistics_add(&stats, 0, 5, &(double){1});
    timeline.used_bytes = CB_TIMELINE_BYTES;
    cb_statistics_add(&stats, 5, 10, &(double){99});
    cb_statistics_flush(&stats);
    assert_close(cb_totals_mean(&stats.window), 50, 0);
    assert_true(isnan(cb_statistics_percentile(&stats, 0.95)));
    cb_window_free(&window);
    cb_arena_free(&timeline.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_agree_with_plain_arithmetic_and_the_stated_error),
        cmocka_unit_test(without_memory_for_a_histogram_only_percentiles_are_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
