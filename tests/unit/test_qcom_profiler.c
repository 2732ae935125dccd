/* Planning qprof command lines. */
#include "catalog/lookup.h"
#include "tests/support/captures.h"

extern const cb_vendor_profiler cb_qcom_dsp_profiler;

#define IDS(...) ((const int[]){__VA_ARGS__, 0})

/* A line per run, as "instance: words", or else the error. */
static const char *plan(const int *ids, const char *capabilities, cb_profiler_request request) {
    const cb_counter *counters[8];
    request.catalog = &cb_builtin_catalog;
    request.counters.items = counters;
    for (; *ids != 0; ids++) {
        counters[request.counters.count++] =
            cb_find_counter_by_id(request.catalog, "qcom_dsp", *ids);
    }
    request.capabilities = (cb_strings){&capabilities, capabilities != NULL};
    cb_buf_clear(&capture_text);
    cb_buf_clear(&capture_notes);
    cb_diag diag = {.on_note = keep_note};
    cb_arena arena = {0};
    cb_profiler_runs runs = {0};
    if (!cb_qcom_dsp_profiler.plan(&request, &arena, &runs, &diag)) {
        cb_buf_puts(&capture_text, diag.message);
    }
    for (size_t i = 0; i < runs.count; i++) {
        cb_buf_printf(&capture_text, "%s:", runs.items[i].instance);
        for (size_t word = 0; word < runs.items[i].argv.count; word++) {
            cb_buf_printf(&capture_text, " %s", runs.items[i].argv.items[word]);
        }
        cb_buf_putc(&capture_text, '\n');
    }
    cb_arena_free(&arena);
    return cb_buf_text(&capture_text);
}

#define USUAL ((cb_profiler_request){0})
#define START " qprof --profile --profile-type async --capabilities-list "
#define END                                                                                        \
    " --profile-time 10 --streaming-rate 1000 --sampling-rate 50 --result-format verbose --live\n"

static void the_table_gives_one_run_and_a_warning(void **state) {
    (void)state;
    assert_string_equal(plan(IDS(5634, 4098, 4865, 4098), NULL, USUAL),
                        ":" START "profiler:nsp-dsp-metrics profiler:proc-gpu-specific-metrics "
                        "profiler:bw-profiler-ddr-metrics --metric-id-list 4098 4865 5634" END);
    assert_contains(cb_buf_text(&capture_notes), "--capabilities");
}

static void the_system_decides_what_the_table_offers(void **state) {
    (void)state;
    assert_string_equal(plan(IDS(5634), NULL, (cb_profiler_request){.system = "qnx"}), "");
    assert_contains(plan(IDS(6464), NULL, (cb_profiler_request){.system = "Windows"}),
                    "profiler:wos-apps-proc-thermal-metrics --metric-id-list 6464 ");
    assert_contains(plan(IDS(6464), NULL, USUAL), "list profiler:apps-proc-thermal-metrics --");
    assert_contains(plan(IDS(4098), NULL, (cb_profiler_request){.system = "ios"}), "--os takes");
}

static void processors_that_share_an_id_get_a_run_each(void **state) {
    (void)state;
    const char *listed = "profiler:adsp-dsp-metrics,cdsp-dsp-metrics apps-proc-cpu-metrics";
    assert_string_equal(plan(IDS(4098, 4352, 4616), listed, USUAL),
                        "adsp:" START "profiler:adsp-dsp-metrics --metric-id-list 4098" END
                        "cdsp:" START "profiler:cdsp-dsp-metrics --metric-id-list 4098 4352" END
                        ":" START "profiler:apps-proc-cpu-metrics --metric-id-list 4616" END);
    assert_string_equal(cb_buf_text(&capture_notes), "");
    assert_string_equal(plan(IDS(4352), listed, USUAL),
                        ":" START "profiler:cdsp-dsp-metrics --metric-id-list 4352" END);
}

static void a_devices_own_listing_is_honoured(void **state) {
    (void)state;
    const char *listing = "Name  Capability  Streaming  Sampling  Metrics\n"
                          "NPU2  profiler:nsp2-dsp-metrics  200-1000  1-200  4096-4184 4187\n"
                          "                                                  4480-4481\n"
                          "DDR   profiler:apps-proc-ddr-metrics  DDR Profiler failed\n";
    assert_string_equal(plan(IDS(4098, 4185, 4481, 4663), listing, USUAL),
                        ":" START "profiler:nsp2-dsp-metrics --metric-id-list 4098 4481" END);
    assert_contains(plan(IDS(4098), "nsp", USUAL), "names no working capability");
}

static void periods_follow_the_capabilities_or_warn(void **state) {
    (void)state;
    assert_contains(plan(IDS(4663), "apps-proc-ddr-metrics", USUAL),
                    "--streaming-rate 500 --sampling-rate 10 ");
    assert_contains(plan(IDS(4646), "apps-proc-io-metrics", USUAL), "--sampling-rate 200 ");
    assert_string_equal(cb_buf_text(&capture_notes), "");
    assert_contains(plan(IDS(4865), "proc-gpu-specific-metrics",
                         (cb_profiler_request){.period_ns = 1500000, .duration_ns = 2100000000}),
                    "--profile-time 3 --streaming-rate 1000 --sampling-rate 2 ");
    assert_contains(cb_buf_text(&capture_notes), "1.5ms becomes 2ms");
    assert_contains(cb_buf_text(&capture_notes), "every 50 to 70 ms");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_gives_one_run_and_a_warning),
        cmocka_unit_test(the_system_decides_what_the_table_offers),
        cmocka_unit_test(processors_that_share_an_id_get_a_run_each),
        cmocka_unit_test(a_devices_own_listing_is_honoured),
        cmocka_unit_test(periods_follow_the_capabilities_or_warn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
