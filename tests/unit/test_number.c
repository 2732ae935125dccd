#include "base/number.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

static void reads_each_spelling(void **state) {
    (void)state;
    static const struct {
        const char *text;
        char mark;
        double value;
        const char *unit;
    } CASES[] = {
        {"12", 0, 12, ""},
        {"-12.5", 0, -12.5, ""},
        {"+12,5", 0, 12.5, ""},
        {"\u22123", 0, -3, ""},
        {".5", 0, 0.5, ""},
        {"5.", 0, 5, ""},
        {"0,123", 0, 0.123, ""},
        {"1234,567", 0, 1234.567, ""},
        {"1,234,567", 0, 1234567, ""},
        {"1.234.567", 0, 1234567, ""},
        {"1.234,5", 0, 1234.5, ""},
        {"1,234.5 MB/s", 0, 1234.5, "MB/s"},
        {"1\u00a0234,5", 0, 1234.5, ""},
        {"1 234 567", 0, 1234567, ""},
        {"1'234.5", 0, 1234.5, ""},
        {"1,234", '.', 1234, ""},
        {"1,234", ',', 1.234, ""},
        {"1.234e3", 0, 1234, ""},
        {"2,5E-2", 0, 0.025, ""},
        {"40%", 0, 40, "%"},
        {"41.5 \u00b0C", 0, 41.5, "\u00b0C"},
        {"3 events", 0, 3, "events"},
        {"0.000000000000000000000125", 0, 1.25e-22, ""},
        {"1000000000000000000000", 0, 1e21, ""},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        cb_number number;
        assert_int_equal(cb_number_read(CASES[i].text, CASES[i].mark, &number), CB_NUMBER_FOUND);
        assert_true(cb_number_value(&number) == CASES[i].value);
        assert_string_equal(number.unit, CASES[i].unit);
    }
}

static void assert_all(cb_number_status status, const char *const *texts) {
    for (; *texts != NULL; texts++) {
        cb_number number;
        if (cb_number_read(*texts, 0, &number) != status) {
            fail_msg("wrong status for \"%s\"", *texts);
        }
    }
}

static void tells_what_is_not_one_number(void **state) {
    (void)state;
    assert_all(CB_NUMBER_MISSING, (const char *[]){"", "NA", "n/a", "NaN", "null", "-", NULL});
    assert_all(CB_NUMBER_AMBIGUOUS, (const char *[]){"1,234", "-41.250", "999,000 B", NULL});
    assert_all(CB_NUMBER_TEXT,
               (const char *[]){"inf", "12:30", "1.2.3", "0x1F", "5 to 7", "1,23,4", "1,234,56",
                                "(5)", "5-", "#DIV/0!", "12 34", "1.234*", "+-1", NULL});
    cb_number number;
    assert_int_equal(cb_number_read("12,5", '.', &number), CB_NUMBER_TEXT);
}

static void agrees_with_strtod(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int i = 0; i < 200000; i++) {
        char text[64];
        double drawn = (double)rand_r(&seed) / (rand_r(&seed) + 1.0) * (i % 7 ? 100 : 1e-9);
        snprintf(text, sizeof text, "%.*g", 1 + i % 19, drawn);
        cb_number number;
        assert_int_equal(cb_number_read(text, '.', &number), CB_NUMBER_FOUND);
        if (cb_number_value(&number) != strtod(text, NULL)) {
            fail_msg("%s", text);
        }
    }
}

static int64_t time_of(const char *text, const char *unit) {
    cb_number number;
    int64_t ns = 0;
    assert_int_equal(cb_number_read(text, 0, &number), CB_NUMBER_FOUND);
    return cb_number_time(&number, cb_time_word_ns(unit), &ns) ? ns : -1;
}

static void keeps_times_exact(void **state) {
    (void)state;
    assert_int_equal(time_of("1700000000.123456789", "s"), 1700000000123456789);
    assert_int_equal(time_of("1700000000123456,789", "\u00b5s"), 1700000000123456789);
    assert_int_equal(time_of("9223372036854775807", "ns"), INT64_MAX);
    assert_int_equal(time_of("9223372036854775808", "ns"), -1);
    assert_int_equal(time_of("1e30", "ms"), -1);
    assert_int_equal(time_of("0.30000000000000004", "Seconds"), 300000000);
    assert_int_equal(time_of("0.29999999999999999", "s"), 300000000);
    assert_int_equal(time_of("-1.5e-3", "min"), -90000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_spelling),
        cmocka_unit_test(tells_what_is_not_one_number),
        cmocka_unit_test(agrees_with_strtod),
        cmocka_unit_test(keeps_times_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
