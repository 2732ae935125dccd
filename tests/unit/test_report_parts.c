/* Windows, the sorter and Student's t. */
#include "base/sorter.h"
#include "bridge/compare/significance.h"
#include "bridge/window/window.h"
#include "tests/support/testing.h"

static void windows_are_read_as_people_type_them(void **state) {
    (void)state;
    static const char *const SAME[] = {"1.5s..2s", "1500ms..2s", " 1.5 s .. 2 S ",
                                       "1500000us..2000ms"};
    static const char *const BAD[] = {"2s..1s", "1..2s",  "1s...2s", "-1s..2s", "1,5s..2s",
                                      "jank:0", "jank:x", "marker:", "1s",      "janky"};
    cb_window_spec spec;
    for (size_t i = 0; i < CB_COUNT_OF(SAME); i++) {
        cb_diag diag = {0};
        assert_true(cb_window_parse(SAME[i], &spec, &diag));
        assert_true(spec.relative);
        assert_int_equal(spec.range.start_ns, 1500000000);
        assert_int_equal(spec.range.end_ns, 2000000000);
    }
    for (size_t i = 0; i < CB_COUNT_OF(BAD); i++) {
        cb_diag diag = {0};
        assert_false(cb_window_parse(BAD[i], &spec, &diag));
        assert_int_equal(diag.fault, CB_FAULT_USAGE);
    }
}

static void spilled_records_come_back_in_order_each_time(void **state) {
    (void)state;
    const uint64_t count = 3 * CB_SORTER_RUN_RECORDS + 17;
    uint64_t seed = 1;
    cb_sorter sorter = {0};
    cb_diag diag = {0};
    for (uint64_t i = 0; i < count; i++) {
        cb_sorter_add(&sorter,
                      (cb_record){.key = (int64_t)(test_random(&seed) % 999), .a = (int64_t)i});
    }
    for (int pass = 0; pass < 2; pass++) {
        cb_record record, last = {.key = -1};
        uint64_t seen = 0;
        assert_true(cb_sorter_rewind(&sorter, &diag));
        for (; cb_sorter_next(&sorter, &record); last = record, seen++) {
            assert_true(record.key > last.key || (record.key == last.key && record.a > last.a));
        }
        assert_int_equal(seen, count);
    }
    assert_in_range(sorter.records.capacity, 1, 2 * CB_SORTER_RUN_RECORDS);
    cb_sorter_free(&sorter);
}

static void t_matches_the_printed_tables(void **state) {
    (void)state;
    assert_close(cb_student_t(0.95, 1), 12.706, 1e-3);
    assert_close(cb_student_t(0.95, 2), 4.303, 1e-3);
    assert_close(cb_student_t(0.95, 30), 2.042, 1e-3);
    assert_close(cb_student_t(0.99, 10), 3.169, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_are_read_as_people_type_them),
        cmocka_unit_test(spilled_records_come_back_in_order_each_time),
        cmocka_unit_test(t_matches_the_printed_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
