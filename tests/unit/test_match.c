#include "base/match.h"
#include "base/path.h"
#include "tests/support/testing.h"

#include <fnmatch.h>

static void random_text(uint32_t *seed, const char *letters, char text[static 8]) {
    *seed = *seed * 1664525 + 1013904223;
    const size_t size = (*seed >> 16) % 8;
    for (size_t i = 0; i < size; i++) {
        *seed = *seed * 1664525 + 1013904223;
        text[i] = letters[(*seed >> 16) % strlen(letters)];
    }
    text[size] = '\0';
}

static void globs_match_as_the_c_library_does(void **state) {
    (void)state;
    static const char *const PIECES[] = {"a",     "B",    "*",    "?",    "\\*",   "-",
                                         "[a-c]", "[!a]", "[]b]", "[a-]", "[\\]]", "]"};
    uint32_t seed = 1;
    size_t matches = 0;
    for (int round = 0; round < 50000; round++) {
        char choices[8], pattern[64] = "", text[8];
        random_text(&seed, "abccdefghijkl", choices);
        for (size_t i = 0, end = 0; choices[i] != '\0' && i < 4; i++) {
            end += (size_t)sprintf(pattern + end, "%s", PIECES[choices[i] - 'a']);
        }
        random_text(&seed, "aabB*-]", text);
        const bool expected = fnmatch(pattern, text, 0) == 0;
        if (cb_glob(pattern, text) != expected) {
            fail_msg("'%s' on '%s'", pattern, text);
        }
        matches += expected;
    }
    assert_true(matches > 2000);
    assert_true(cb_glob("a[b", "a[b"));
    assert_true(cb_glob_caseless("GPU.[M-N]*", "gpu.memory"));
    assert_false(cb_glob("GPU.*", "gpu.memory"));
}

static void searches_find_the_first_or_the_last(void **state) {
    (void)state;
    const char *text = "a/Bb/bBc";
    assert_ptr_equal(cb_find_caseless(text, "BBC"), text + 5);
    assert_ptr_equal(cb_find_caseless(text, ""), text);
    assert_null(cb_find_caseless(text, "cd"));
    assert_ptr_equal(cb_find_bytes(text, 8, "Bc", 2), text + 6);
    assert_null(cb_find_bytes(text, 7, "Bc", 2));
    assert_ptr_equal(cb_find_last(text, '/', 8), text + 4);
    assert_null(cb_find_last(text, '/', 1));
}

static void numbers_sort_by_value(void **state) {
    (void)state;
    static const char *const SORTED[] = {"",      "a",     "core",   "core0",   "core02",
                                         "core2", "core9", "core10", "core10a", "d"};
    for (size_t i = 0; i < CB_COUNT_OF(SORTED); i++) {
        for (size_t j = 0; j < CB_COUNT_OF(SORTED); j++) {
            const int order = cb_compare_natural(SORTED[i], SORTED[j]);
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
}

static void a_path_ends_in_a_name_and_an_extension(void **state) {
    (void)state;
    assert_string_equal(cb_base_name("a.d/b/c.x.csv"), "c.x.csv");
    assert_string_equal(cb_extension("a.d/b/c.x.csv"), ".csv");
    assert_string_equal(cb_extension("a.d/.hidden"), "");
}

static int by_tens(const void *a, const void *b) {
    return *(const int *)a / 10 - *(const int *)b / 10;
}

static void sorting_keeps_equal_items_in_order(void **state) {
    (void)state;
    int items[] = {31, 12, 35, 11, 20, 30, 19, 4, 13};
    const int sorted[] = {4, 12, 11, 19, 13, 20, 31, 35, 30};
    cb_sort(items, CB_COUNT_OF(items), sizeof *items, by_tens);
    assert_memory_equal(items, sorted, sizeof sorted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_match_as_the_c_library_does),
        cmocka_unit_test(searches_find_the_first_or_the_last),
        cmocka_unit_test(numbers_sort_by_value),
        cmocka_unit_test(a_path_ends_in_a_name_and_an_extension),
        cmocka_unit_test(sorting_keeps_equal_items_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
