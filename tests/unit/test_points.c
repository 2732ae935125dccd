/* Sharing an axis of times must never show in the points. */
#include "tests/support/points.h"

static void points_share_an_axis_until_they_differ(void **state) {
    (void)state;
    cb_points first = points_of(NULL, SAMPLES({1, 10}, {2, 20}));
    cb_points longer = points_of(&first, SAMPLES({1, 11}, {2, 21}, {3, 31}));
    assert_ptr_equal(first.axis, longer.axis);
    assert_false(cb_points_same_times(&first, &longer));
    assert_true(cb_points_push(&first, 4, 40));
    assert_ptr_not_equal(first.axis, longer.axis);
    assert_points(&first, SAMPLES({1, 10}, {2, 20}, {4, 40}));
    cb_points_free(&first);
    assert_points(&longer, SAMPLES({1, 11}, {2, 21}, {3, 31}));
    cb_points_free(&longer);
}

static void sorting_leaves_the_others_on_the_axis_alone(void **state) {
    (void)state;
    cb_points sorted = points_of(NULL, SAMPLES({3, 1}, {1, NAN}, {1, 2}));
    cb_points other = points_of(&sorted, SAMPLES({3, 7}, {1, 8}, {1, 9}));
    assert_true(cb_points_sort(&sorted, &other));
    assert_points(&sorted, SAMPLES({1, 2}, {1, NAN}, {3, 1}));
    assert_points(&other, SAMPLES({3, 7}, {1, 8}, {1, 9}));
    cb_points_free(&sorted);
    cb_points_free(&other);
}

static void lines_that_grow_in_any_order_match_plain_lists(void **state) {
    (void)state;
    enum { LINES = 5, LENGTH = 300, MOST_AT_ONCE = 9 };
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t random = seed;
        cb_points lines[LINES] = {0};
        sample lists[LINES][LENGTH + MOST_AT_ONCE] = {0};
        for (size_t line = 0; lines[line].count < LENGTH; line = test_random(&random) % LINES) {
            if (lines[line].axis == NULL) {
                lines[line] = cb_points_like(&lines[test_random(&random) % LINES]);
            }
            const size_t count = 1 + test_random(&random) % MOST_AT_ONCE, at = lines[line].count;
            for (size_t i = at; i < at + count; i++) {
                const int64_t time_ns = (int64_t)i * 10 + (test_random(&random) % 300 == 0);
                const double value = (double)(test_random(&random) % 1000);
                lists[line][i] = (sample){time_ns, value};
                assert_true(cb_points_push(&lines[line], time_ns, value));
            }
        }
        for (size_t line = 0; line < LINES; line++) {
            assert_points(&lines[line], lists[line], lines[line].count);
            cb_points_free(&lines[line]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_share_an_axis_until_they_differ),
        cmocka_unit_test(sorting_leaves_the_others_on_the_axis_alone),
        cmocka_unit_test(lines_that_grow_in_any_order_match_plain_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
