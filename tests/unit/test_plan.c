/* Matching and binding, on a small catalog of two made-up vendors. */
#include "catalog/load.h"
#include "catalog/plan.h"
#include "tests/support/testing.h"

#include <stdlib.h>

#define METRIC(name, unit)                                                                         \
    "{'name':'" name "','unit':'" unit "','kind':'rate','description':'d','high':'h',"             \
    "'cannot_prove':'c','min':0,'max':1e12}"
#define MAPS(metric, formula, fidelity)                                                            \
    "{'metric':'" metric "','formula':'" formula "','fidelity':'" fidelity "','caveat':'c',"       \
    "'verified':'inferred'}"

// clang-format off
static const char CATALOG[] =
    "{'format_version':1,'vendor':'acme','source':'synthetic',"
    "'vendors':[{'name':'acme','title':'Acme'},{'name':'zeta','title':'Zeta'}],"
    "'gpus':[{'name':'a1','title':'A1'},{'name':'a2','title':'A2'}],"
    "'constants':[{'name':'acme.beat','unit':'B','description':'d'}],"
    "'metrics':[" METRIC("t.read", "B/s") "," METRIC("t.clock", "Hz") "," METRIC("t.hit", "%") ","
        METRIC("t.threads", "1/s") "," METRIC("t.busy", "%") "],"
    "'counters':["
        "{'name':'Beats','unit':'beats','reading':'count'},"
        "{'name':'Clock','unit':'MHz','reading':'gauge','aliases':['Frequency']},"
        "{'name':'Hits','unit':'hits','reading':'count','aliases':[{'name':'Lookups','old':true}]},"
        "{'name':'Lookups','unit':'lookups','reading':'count'},"
        "{'name':'Warps','unit':'warps','reading':'count'},"
        "{'name':'Threads','unit':'threads','reading':'count','gpus':['a1'],'equation':'Warps * 8'},"
        "{'name':'Threads','unit':'threads','reading':'count','gpus':['a2'],'equation':'Warps * 16'},"
        "{'name':'Rays','unit':'rays','reading':'count','gpus':['a2']},"
        "{'name':'Busy','unit':'%','reading':'ratio'},"
        "{'name':'Busy','unit':'%','reading':'ratio','vendor':'zeta'},"
        "{'name':'Load','reading':'gauge','common':true},"
        "{'name':'Tiles','reading':'count','vendor':'zeta'}],"
    "'mappings':[" MAPS("t.read", "Beats * acme.beat / dt", "exact") ","
        MAPS("t.clock", "Clock", "exact") ","
        MAPS("t.hit", "Busy", "proxy") ","
        MAPS("t.hit", "min(Hits / Lookups, 100[%])", "exact") ","
        MAPS("t.threads", "Threads / dt", "exact") ","
        MAPS("t.busy", "Busy", "exact") "]}";
// clang-format on

static cb_arena arena;
static cb_catalog catalog;
static cb_plan plan;
static cb_spec specs[16];
static cb_descriptor descriptor;

static int load(void **state) {
    (void)state;
    char *text = cb_arena_copy(&arena, CATALOG, sizeof CATALOG, 1);
    for (char *at = text; (at = strchr(at, '\'')) != NULL;) {
        *at = '"';
    }
    cb_diag diag = {0};
    if (!cb_catalog_load(&catalog, &(cb_catalog_file){"t", text, strlen(text)}, 1, &arena, &diag)) {
        fail_msg("%s", diag.message);
    }
    return 0;
}

static int unload(void **state) {
    (void)state;
    cb_plan_free(&plan);
    cb_arena_free(&arena);
    return 0;
}

/* Each name may be followed by |unit. */
static void build(cb_gpu_info gpu_info, const char *const *names) {
    size_t count = 0;
    for (; names[count] != NULL; count++) {
        const size_t size = strcspn(names[count], "|");
        specs[count] = (cb_spec){.id = 900 - (int64_t)count,
                                 .name = cb_arena_span(&arena, names[count], size),
                                 .unit = names[count] + size + (names[count][size] == '|'),
                                 .description = ""};
    }
    descriptor = (cb_descriptor){.specs = {specs, count}};
    cb_diag diag = {0};
    cb_plan_free(&plan);
    assert_true(cb_plan_build(&plan, &catalog, &descriptor, &gpu_info, &diag));
}
#define BUILD(gpu_info, ...) build(gpu_info, (const char *[]){__VA_ARGS__, NULL})
static const cb_gpu_info NO_HINTS;

static const cb_binding *binding(const char *metric) {
    for (size_t i = 0; i < plan.bindings.count; i++) {
        if (strcmp(plan.bindings.items[i].metric->name, metric) == 0) {
            return &plan.bindings.items[i];
        }
    }
    fail_msg("no binding for %s", metric);
    abort();
}

static double value(const char *metric, double interval_s, const double *values) {
    assert_int_equal(binding(metric)->status, CB_BINDING_READY);
    return cb_program_run(&binding(metric)->program, values, interval_s);
}

static void a_constant_is_never_assumed(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Beats");
    assert_int_equal(binding("t.read")->status, CB_BINDING_NEEDS_CONSTANT);
    assert_string_equal(binding("t.read")->missing, "needs --const acme.beat=VALUE");
    assert_int_equal(binding("t.read")->inputs.count, 1);
    const cb_constant_value beats[] = {{"acme.beat", 8}, {"acme.beat", 16}};
    BUILD(((cb_gpu_info){.constants = {beats, 2}}), "Beats");
    assert_close(value("t.read", 0.002, (double[]){1000}), 8e6, 1e-6);
}

static void the_sources_scale_is_used(void **state) {
    (void)state;
    BUILD(NO_HINTS, "  fREQ uency");
    assert_close(value("t.clock", 1, (double[]){585}), 585e6, 0);
    BUILD(NO_HINTS, "Clock|kHz");
    assert_close(value("t.clock", 1, (double[]){585}), 585e3, 1e-6);
    BUILD(NO_HINTS, "Clock|B");
    assert_int_equal(plan.matches.items[0].status, CB_MATCH_UNIT);
    assert_contains(binding("t.clock")->missing, "its unit is B");
}

static void a_percentage_passes_through_bit_for_bit(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Busy|%", "Beats");
    assert_true(binding("t.busy")->program.direct);
    assert_close(value("t.busy", 1, (double[]){0.477997519, 0}), 0.477997519, 0);
}

static void missing_evidence_gives_no_value(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Hits", "Lookups");
    assert_close(value("t.hit", 1, (double[]){1, 4}), 25, 1e-12);
    assert_close(value("t.hit", 1, (double[]){5, 4}), 100, 1e-12);
    assert_true(isnan(value("t.hit", 1, (double[]){1, 0})));
    assert_true(isnan(value("t.hit", 1, (double[]){NAN, 4})));
    assert_string_equal(binding("t.read")->missing, "needs 'Beats' and --const acme.beat=VALUE");
}

static void the_best_mapping_with_inputs_wins(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Busy", "Hits", "Lookups");
    assert_int_equal(binding("t.hit")->mapping->fidelity, CB_FIDELITY_EXACT);
    BUILD(NO_HINTS, "Busy", "Hits");
    assert_int_equal(binding("t.hit")->mapping->fidelity, CB_FIDELITY_PROXY);
}

static void products_must_agree_unless_the_gpu_is_known(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Warps");
    assert_int_equal(binding("t.threads")->status, CB_BINDING_NEEDS_GPU);
    assert_contains(binding("t.threads")->missing, "--device");
    BUILD((cb_gpu_info){.gpu = "a1"}, "Warps");
    assert_close(value("t.threads", 0.5, (double[]){10}), 160, 0);
    BUILD(NO_HINTS, "Warps", "Rays");
    assert_close(value("t.threads", 0.5, (double[]){10, 0}), 320, 0);
}

static void a_supplied_derived_counter_is_used_directly(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Warps", "Threads");
    assert_close(value("t.threads", 0.5, (double[]){10, 77}), 154, 0);
    assert_false(plan.matches.items[0].mapped);
}

static void a_current_name_beats_an_old_one(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Lookups");
    assert_string_equal(plan.matches.items[0].counter->name, "Lookups");
    assert_contains(plan.matches.items[0].note, "'Hits'");
}

static void a_repeated_name_is_ambiguous(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Clock", "Beats", "clock");
    assert_int_equal(plan.matches.items[0].status, CB_MATCH_REPEATED);
    assert_int_equal(plan.matches.items[2].status, CB_MATCH_REPEATED);
    assert_contains(binding("t.clock")->missing, "ambiguous");
}

static void the_whole_descriptor_names_the_vendor(void **state) {
    (void)state;
    BUILD(NO_HINTS, "Busy", "Tiles");
    assert_string_equal(plan.vendor->name, "zeta");
    BUILD(NO_HINTS, "Busy", "Beats");
    assert_string_equal(plan.vendor->name, "acme");
    BUILD(NO_HINTS, "Busy");
    assert_null(plan.vendor);
    BUILD(NO_HINTS, "Load");
    assert_null(plan.vendor);
    assert_int_equal(plan.bindings.count, 0);
    BUILD(NO_HINTS, "Beats", "n1", "n2", "n3", "n4", "n5");
    assert_string_equal(plan.vendor->name, "acme");
}

static void a_similar_name_is_no_match(void **state) {
    (void)state;
    BUILD((cb_gpu_info){.vendor = "acme"}, "Clocks");
    assert_int_equal(plan.matches.items[0].status, CB_MATCH_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_is_never_assumed),
        cmocka_unit_test(the_sources_scale_is_used),
        cmocka_unit_test(a_percentage_passes_through_bit_for_bit),
        cmocka_unit_test(missing_evidence_gives_no_value),
        cmocka_unit_test(the_best_mapping_with_inputs_wins),
        cmocka_unit_test(products_must_agree_unless_the_gpu_is_known),
        cmocka_unit_test(a_supplied_derived_counter_is_used_directly),
        cmocka_unit_test(a_current_name_beats_an_old_one),
        cmocka_unit_test(a_repeated_name_is_ambiguous),
        cmocka_unit_test(the_whole_descriptor_names_the_vendor),
        cmocka_unit_test(a_similar_name_is_no_match),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
