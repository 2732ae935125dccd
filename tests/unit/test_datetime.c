/* Dates in every spelling. The expected seconds come from GNU date. */
#include "base/datetime.h"
#include "base/text.h"
#include "tests/support/testing.h"

#include <inttypes.h>

#define SECONDS(n) ((int64_t)(n)*1000000000)

static cb_calendar calendar;
static int64_t first_ns;

/* Each line's kind and seconds. */
static const char *times_of(const char *text) {
    static char out[256];
    cb_diag diag = {0};
    cb_input input;
    cb_lines lines;
    assert_true(cb_input_from_bytes(&input, "in", text, strlen(text), &diag));
    cb_lines_open(&lines, &input, &diag);
    cb_dates dates = {.lines = &lines};
    for (int size = 0; cb_lines_next(&lines);) {
        int64_t ns = 0;
        const cb_datetime kind = cb_datetime_read(&dates, lines.text, &ns);
        first_ns = size == 0 ? ns : first_ns;
        size += snprintf(out + size, sizeof out - (size_t)size, "%c%" PRId64, "-?CLU"[kind],
                         kind > CB_DATETIME_AMBIGUOUS ? ns / SECONDS(1) : 0);
    }
    calendar = dates.calendar;
    cb_lines_close(&lines);
    cb_input_close(&input);
    return out;
}

static void every_spelling_gives_the_same_time(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "11/29/2023 1:40:16 PM",       "29/11/2023 13:40:16",
        "29-11-2023 13:40:16,5",       "29.11.2023 13:40:16",
        "2023/11/29 13:40:16",         "11/29/2023, 1:40:16\u202fp.m.",
        "29-Nov-2023 13:40:16",        "Wednesday, November 29, 2023 1:40:16 PM",
        "Wed Nov 29 13:40:16 CET 2023"};
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(times_of(FORMS[i]), "L1701265216");
        assert_true(calendar.local && !calendar.no_year && calendar.swap_ns == 0);
    }
    assert_string_equal(times_of("11/29/2023 12:40:16 AM +01:00"), "U1701214816");
    assert_string_equal(times_of("02/30/2023 1:00:00\n2023-02-29 1:00:00\n11/29/23 1:00:00"),
                        "-0-0?0");
}

static void later_dates_show_the_order_of_day_and_month(void **state) {
    (void)state;
    assert_string_equal(times_of("01/02/2024 23:59:59\n02/02/2024 00:00:00"),
                        "L1706831999L1706832000");
    assert_string_equal(times_of("02/01/2024 23:59:59\n02/02/2024 00:00:00"),
                        "L1706831999L1706832000");
    assert_string_equal(times_of("01/02/2024 23:59:59\n20/02/2024 00:00:00"),
                        "L1706831999L1708387200");
    assert_int_equal(calendar.swap_ns, 0);
}

static void another_file_settles_the_year_and_the_order(void **state) {
    (void)state;
    assert_string_equal(times_of("08/02/2024 03:55:48"), "L1722570948");
    const cb_calendar doubtful = calendar;
    const int64_t august_ns = first_ns, february_ns = SECONDS(1707364548);
    assert_int_equal(august_ns +
                         cb_calendar_offset(&doubtful, august_ns, &(cb_calendar){0}, february_ns),
                     february_ns);
    times_of("02-08 03:55:50.000");
    assert_int_equal(first_ns + cb_calendar_offset(&calendar, first_ns, &doubtful, august_ns),
                     august_ns + SECONDS(2));
    assert_int_equal(august_ns + cb_calendar_offset(&doubtful, august_ns, &calendar, first_ns),
                     first_ns - SECONDS(2));
    times_of("Nov 29 13:40:16");
    assert_int_equal(
        first_ns + cb_calendar_offset(&calendar, first_ns, &(cb_calendar){0}, SECONDS(1701265000)),
        SECONDS(1701265216));
}

static void dates_without_a_year_run_on(void **state) {
    (void)state;
    assert_string_equal(times_of("12-31 23:59:59\n01-01 00:00:00"), "L94694399L94694400");
    assert_string_equal(times_of("02-28 23:59:59\n03-01 00:00:00"), "L68169599L68169600");
    assert_string_equal(times_of("02-29 23:59:59\n03-01 00:00:00"), "L68255999L68256000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_time),
        cmocka_unit_test(later_dates_show_the_order_of_day_and_month),
        cmocka_unit_test(another_file_settles_the_year_and_the_order),
        cmocka_unit_test(dates_without_a_year_run_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
