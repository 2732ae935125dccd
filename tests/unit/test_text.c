/* Short texts: times, names and escaping. */
#include "base/escape.h"
#include "base/text.h"
#include "tests/support/testing.h"

static void durations_keep_every_nanosecond(void **state) {
    (void)state;
    int64_t ns = 0;
    assert_true(cb_parse_duration("-1316796.899638504s", &ns));
    assert_true(ns == -1316796899638504);
    assert_false(cb_parse_duration("1.5", &ns));
    assert_false(cb_parse_duration("99999999999s", &ns));
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        const int64_t time = (int64_t)test_random(&seed) / ((int64_t)2 << test_random(&seed) % 62);
        assert_true(cb_parse_duration(cb_format_duration(time).text, &ns));
        assert_true(ns == time);
    }
}

static void names_forgive_only_case_and_spacing(void **state) {
    (void)state;
    assert_true(cb_same_name("Clocks / Second", " clocks/second"));
    assert_false(cb_same_name("Clocks / Second", "Clocks Second"));
    assert_int_equal(cb_edit_distance("kitten", "sitting", 5), 3);
    assert_int_equal(cb_edit_distance("form", "from", 5), 1);
}

static void assert_escapes(void (*escape)(cb_buf *, const char *), const char *text,
                           const char *expected) {
    cb_buf out = {0};
    escape(&out, text);
    assert_string_equal(cb_buf_text(&out), expected);
    cb_buf_free(&out);
}

static void text_stays_text(void **state) {
    (void)state;
    assert_escapes(cb_escape_shell, "a'; $(b)", "'a'\\''; $(b)'");
    assert_escapes(cb_escape_html, "<a b=\"&\">", "&lt;a b=&quot;&amp;&quot;&gt;");
    assert_escapes(cb_escape_script_json, "\"</script>\"", "\"\\u003c/script>\"");
    assert_escapes(cb_escape_markdown, "a|[b]\n", "a\\|\\[b\\] ");
    assert_escapes(cb_escape_csv, "=A1,\"x\"", "\"'=A1,\"\"x\"\"\"");
    assert_escapes(cb_escape_line, "a\033[2J\n", "a [2J ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_keep_every_nanosecond),
        cmocka_unit_test(names_forgive_only_case_and_spacing),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
