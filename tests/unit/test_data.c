/* The library's data in memory. */
#include "tests/support/testing.h"

#include "cbridge.h"

#include <stdlib.h>
#include <unistd.h>

static int open_handle(void **state) { return (*state = cbridge_new()) == NULL; }

static int close_handle(void **state) {
    cbridge_free(*state);
    return 0;
}

static void a_metric_is_found_or_suggested(void **state) {
    cbridge_metric metric;
    assert_int_equal(cbridge_find_metric(*state, "gpu.memory.read.throughput", &metric),
                     CBRIDGE_OK);
    assert_string_equal(metric.unit, "B/s");
    assert_string_equal(metric.kind, "rate");
    assert_int_equal(cbridge_find_metric(*state, "gpu.utilisation", &metric), CBRIDGE_FAILED);
    assert_contains(cbridge_error(*state), "gpu.utilization");
}

static void a_plan_evaluates_a_row_or_names_what_it_needs(void **state) {
    const char *const counters[] = {"Mystery", "Output external read beats"};
    const char *const constant = "mali.bus_bytes=16";
    cbridge_plan_options options = {.counters = {counters, 2}};
    cbridge_plan *plan = NULL;
    assert_int_equal(cbridge_plan_new(*state, &options, &plan), CBRIDGE_FAILED);
    assert_contains(cbridge_error(*state), "--const mali.bus_bytes");
    assert_null(plan);

    options.device.constants = (cbridge_strings){&constant, 1};
    assert_int_equal(cbridge_plan_new(*state, &options, &plan), CBRIDGE_OK);
    size_t count = 0;
    assert_string_equal(cbridge_plan_tracks(plan, &count)->metric, "gpu.memory.read.throughput");
    assert_int_equal(count, 1);
    assert_string_equal(cbridge_plan_missing(plan, "gpu.memory.read.throughput"), "");
    assert_contains(cbridge_plan_missing(plan, "gpu.memory.write.throughput"), "write beats");
    double result = 0;
    cbridge_plan_evaluate(plan, (const double[]){7, 1000}, 10000000, &result);
    assert_close(result, 1600000, 1e-12);
    cbridge_plan_evaluate(plan, (const double[]){7, 1000}, 0, &result);
    assert_true(isnan(result));
    cbridge_plan_free(plan);
}

typedef struct {
    int rows, most;
    double cycles;
} totals;

static bool add_row(void *user, const cbridge_row *row) {
    totals *so_far = user;
    assert_int_equal(row->count, 1);
    assert_string_equal(row->tracks[0].metric, "dsp.clock.frequency");
    assert_string_equal(row->tracks[0].instance, "cdsp");
    so_far->cycles += row->values[0] * (double)(row->end_ns - row->start_ns) / 1e9;
    return ++so_far->rows < so_far->most;
}

static void rows_come_into_a_callback_that_may_stop_them(void **state) {
    char path[] = "/tmp/cbridge-data-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs("time (ms),QDSP Clock (MHz),fan\n100,500,1\n200,800,1\n300,200,1\n", file);
    fclose(file);
    totals all = {.most = 99}, first = {.most = 1};
    cbridge_read_options options = {.input = &(cbridge_source){.path = path, .instance = "cdsp"},
                                    .metrics = "dsp.*",
                                    .on_row = add_row,
                                    .user = &all};
    assert_int_equal(cbridge_read(*state, &options), CBRIDGE_OK);
    options.user = &first;
    assert_int_equal(cbridge_read(*state, &options), CBRIDGE_OK);
    unlink(path);
    assert_close(all.cycles, 150e6, 1e-12);
    assert_int_equal(first.rows, 1);
    assert_int_equal(cbridge_read(*state, &options), CBRIDGE_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_metric_is_found_or_suggested),
        cmocka_unit_test(a_plan_evaluates_a_row_or_names_what_it_needs),
        cmocka_unit_test(rows_come_into_a_callback_that_may_stop_them),
    };
    return cmocka_run_group_tests(tests, open_handle, close_handle);
}
