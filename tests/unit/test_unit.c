#include "catalog/unit.h"
#include "tests/support/testing.h"

static cb_unit parsed(const char *text) {
    cb_unit unit;
    if (!cb_unit_parse(text, &unit)) {
        fail_msg("'%s' is not understood", text);
    }
    return unit;
}

static void spellings_have_their_scale(void **state) {
    (void)state;
    static const struct {
        const char *text, *base;
        double scale;
    } cases[] = {
        {"MHz", "1/s", 1e6},       {"mhz", "1/s", 1e6},        {"KHz", "1/s", 1e3},
        {"Mcycles/s", "1/s", 1e6}, {"MCPS", "1/s", 1e6},       {"MBps", "B/s", 1e6},
        {"Mbps", "B/s", 125e3},    {"Mb/s", "B/s", 125e3},     {"MiB/s", "B/s", 1048576},
        {"Bytes / Sec", "B/s", 1}, {"kilobytes", "B", 1e3},    {"bits", "B", 0.125},
        {"Percentage", "%", 0.01}, {"ms", "s", 1e-3},          {"\xc2\xb5s", "s", 1e-6},
        {"min", "s", 60},          {"mCel", "Cel", 1e-3},      {"mW", "J/s", 1e-3},
        {"/s", "1/s", 1},          {"{waves}/ms", "1/s", 1e3}, {"misses/pixel", "1", 1},
        {"B/fragment", "B", 1},    {"mV*A", "J/s", 1e-3},
    };
    for (size_t i = 0; i < CB_COUNT_OF(cases); i++) {
        const cb_unit unit = parsed(cases[i].text);
        assert_string_equal(cb_unit_base_name(unit).text, cases[i].base);
        assert_close(unit.scale / cases[i].scale, 1, 1e-12);
    }
}

static void doubtful_spellings_are_refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",   "mb",   "mbps", "mB", "furlongs",
                                        "B/", "B//s", "{",    "s s"};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        cb_unit unit;
        assert_false(cb_unit_parse(texts[i], &unit));
    }
}

static void a_percentage_is_not_a_count(void **state) {
    (void)state;
    assert_false(cb_unit_convertible(parsed("%"), parsed("cycles")));
    assert_false(cb_unit_convertible(parsed("B"), parsed("B/s")));
    assert_true(cb_unit_convertible(parsed("Hz"), parsed("Mcycles/s")));
}

static void units_round_trip_through_their_base_name(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double scale;
    } terms[] = {{"ns", 1e-9}, {"s", 1},     {"GHz", 1e9}, {"KiB", 1024},   {"bit", 0.125},
                 {"Cel", 1},   {"mW", 1e-3}, {"uA", 1e-6}, {"Mcycles", 1e6}};
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        char text[128] = "1";
        double scale = 1;
        for (uint64_t count = test_random(&seed) % 4; count > 0; count--) {
            const size_t term = test_random(&seed) % CB_COUNT_OF(terms), size = strlen(text);
            const bool divide = test_random(&seed) % 2;
            snprintf(text + size, sizeof text - size, "%c%s", divide ? '/' : '*', terms[term].text);
            scale = divide ? scale / terms[term].scale : scale * terms[term].scale;
        }
        const cb_unit unit = parsed(text), base = parsed(cb_unit_base_name(unit).text);
        assert_true(cb_unit_convertible(unit, base));
        assert_close(base.scale, 1, 0);
        assert_close(unit.scale / scale, 1, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_have_their_scale),
        cmocka_unit_test(doubtful_spellings_are_refused),
        cmocka_unit_test(a_percentage_is_not_a_count),
        cmocka_unit_test(units_round_trip_through_their_base_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
