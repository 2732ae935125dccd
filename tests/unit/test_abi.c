/* What programs rely on in the public header: its numbers, and zero as every default. */
#include "cbridge.h"
#include "tests/support/testing.h"

static void enums_keep_their_numbers(void **state) {
    (void)state;
    assert_int_equal(CBRIDGE_NO_MEMORY, 3);
    assert_int_equal(CBRIDGE_FORMAT_CSV, 6);
    assert_int_equal(CBRIDGE_NOTE_WARNING, 1);
    assert_int_equal(CBRIDGE_SELECT_NAMES, 1);
}

/* Zero is every field's default, so a missing input is an error and never a crash. */
static void zeroed_options_are_refused_as_usage(void **state) {
    (void)state;
    cbridge *cb = cbridge_new();
    assert_int_equal(cbridge_add_overlay(cb, NULL), CBRIDGE_USAGE);
    assert_int_equal(cbridge_catalog_show(cb, NULL, NULL), CBRIDGE_USAGE);
    assert_int_equal(cbridge_catalog_list(cb, NULL), CBRIDGE_USAGE);
    assert_int_equal(cbridge_catalog_import(cb, &(cbridge_import_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_make_profile(cb, &(cbridge_profile_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_config(cb, &(cbridge_config_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_explain(cb, &(cbridge_explain_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_normalize(cb, &(cbridge_normalize_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_merge(cb, &(cbridge_merge_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_export(cb, &(cbridge_export_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_report(cb, &(cbridge_report_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_compare(cb, &(cbridge_compare_options){0}), CBRIDGE_USAGE);
    assert_string_not_equal(cbridge_error(cb), "");
    cbridge_free(cb);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enums_keep_their_numbers),
        cmocka_unit_test(zeroed_options_are_refused_as_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
