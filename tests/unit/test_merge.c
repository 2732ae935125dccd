/* What only the library offers: an offset that was measured on the device. */
#include "tests/support/testing.h"

#include "base/file.h"
#include "bridge/perfetto/scan.h"
#include "cbridge.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const FILES[] = {"base.csv", "dsp.csv", "base.pftrace", "out.pftrace"};
static char folder[] = "/tmp/cbridge-merge-XXXXXX";

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

static int remove_folder(void **state) {
    (void)state;
    for (size_t i = 0; i < CB_COUNT_OF(FILES); i++) {
        unlink(FILES[i]);
    }
    return rmdir(folder);
}

static void a_measured_offset_places_the_export_and_is_recorded(void **state) {
    (void)state;
    write_text("base.csv", "time (s),load\n101,1\n102,2\n103,3\n");
    write_text("dsp.csv", "time (s),jobs\n5,7\n6,8\n");
    const cbridge_measured_offset measured = {96000000001, 250000};
    const cbridge_source base = {.path = "base.csv"}, merged = {.path = "out.pftrace"};
    const cbridge_source dsp = {.path = "dsp.csv", .instance = "adsp", .measured = &measured};
    const cbridge_normalize_options normalize = {.input = &base, .output = "base.pftrace"};
    const cbridge_merge_options merge = {.trace = "base.pftrace",
                                         .exports = (const cbridge_source *[]){&dsp},
                                         .export_count = 1,
                                         .output = "out.pftrace"};
    const cbridge_export_options export = {.input = &merged, .metrics = "jobs"};

    char rows[1024] = "";
    FILE *results = fmemopen(rows, sizeof rows, "w");
    cbridge *cb = cbridge_new();
    cbridge_set_results(cb, results, false);
    assert_int_equal(cbridge_normalize(cb, &normalize), CBRIDGE_OK);
    assert_int_equal(cbridge_merge(cb, &merge), CBRIDGE_OK);
    assert_int_equal(cbridge_export(cb, &export), CBRIDGE_OK);
    cbridge_free(cb);
    fclose(results);
    assert_contains(rows, "\n100000000001,1000000000,jobs,adsp,7,");

    cb_diag diag = {0};
    cb_input input;
    cb_scan scan;
    assert_true(cb_input_open(&input, "out.pftrace", &diag));
    assert_true(cb_scan_trace(&scan, &input, NULL, NULL, &diag));
    const cb_alignment_record record =
        scan.manifest.sources.items[scan.manifest.sources.count - 1].origin.alignment;
    assert_string_equal(record.how, "measured");
    assert_int_equal(record.offset_ns, 96000000001);
    assert_int_equal(record.uncertainty_ns, 250000);
    cb_scan_free(&scan);
    cb_input_close(&input);
}

static void empty_options_are_wrong_usage(void **state) {
    (void)state;
    cbridge *cb = cbridge_new();
    assert_int_equal(cbridge_normalize(cb, &(cbridge_normalize_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_merge(cb, &(cbridge_merge_options){0}), CBRIDGE_USAGE);
    assert_int_equal(cbridge_export(cb, &(cbridge_export_options){0}), CBRIDGE_USAGE);
    cbridge_free(cb);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_measured_offset_places_the_export_and_is_recorded),
        cmocka_unit_test(empty_options_are_wrong_usage),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
