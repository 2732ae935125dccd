/* Seeded properties of splitting counters into passes. */
#include "tests/support/testing.h"

#include "base/text.h"
#include "bridge/config/capture_plan.h"
#include "bridge/context.h"
#include "bridge/traceconfig/tree.h"
#include "catalog/lookup.h"

#include <stdlib.h>

enum { MOST_SPECS = 512, MOST_BLOCKS = 5, MOST_GROUPS = 8 };

typedef struct {
    cb_spec specs[MOST_SPECS];
    cb_block blocks[MOST_BLOCKS];
    uint32_t members[MOST_BLOCKS][MOST_SPECS];
    cb_descriptor descriptor;
} device;

static size_t below(uint64_t *seed, size_t limit) { return (size_t)(test_random(seed) % limit); }

/* Gives the specs shuffled ids and random blocks. One in five is in two blocks, or in none. */
static void finish_device(device *d, size_t specs, uint32_t most_capacity, uint64_t *seed) {
    const size_t blocks = 1 + below(seed, MOST_BLOCKS);
    for (size_t i = 0; i < specs; i++) {
        const size_t other = below(seed, i + 1);
        d->specs[i].id = d->specs[other].id;
        d->specs[other].id = (int64_t)(7 * i);
        d->specs[i].name = d->specs[i].name != NULL ? d->specs[i].name : "";
    }
    for (size_t b = 0; b < blocks; b++) {
        d->blocks[b] = (cb_block){.id = (uint32_t)b,
                                  .capacity = (uint32_t)below(seed, most_capacity + 1),
                                  .name = "",
                                  .counter_ids = {d->members[b], 0}};
    }
    for (size_t i = 0; i < specs; i++) {
        const size_t home = below(seed, blocks);
        const size_t flipped = below(seed, 5 * blocks);
        for (size_t b = 0; b < blocks; b++) {
            if ((b == home) != (b == flipped)) {
                d->members[b][d->blocks[b].counter_ids.count++] = (uint32_t)d->specs[i].id;
            }
        }
    }
    d->descriptor = (cb_descriptor){.specs = {d->specs, specs}, .blocks = {d->blocks, blocks}};
}

/* `used` has one flag for each id / 7. */
static bool fits(const device *d, const bool *used) {
    for (size_t b = 0; b < d->descriptor.blocks.count; b++) {
        uint32_t load = 0;
        for (size_t i = 0; i < d->blocks[b].counter_ids.count; i++) {
            load += used[d->members[b][i] / 7] ? 1 : 0;
        }
        if (d->blocks[b].capacity != 0 && load > d->blocks[b].capacity) {
            return false;
        }
    }
    return true;
}

static bool pass_fits(const device *d, const cb_indexes *groups, size_t count,
                      const size_t *pass_of, size_t pass) {
    bool used[MOST_SPECS] = {0};
    for (size_t g = 0; g < count; g++) {
        for (size_t i = 0; pass_of[g] == pass && i < groups[g].count; i++) {
            used[d->specs[groups[g].items[i]].id / 7] = true;
        }
    }
    return fits(d, used);
}

/* Tries every assignment of the groups from `at` on. */
static bool can_pack(const device *d, const cb_indexes *groups, size_t count, size_t passes,
                     size_t *pass_of, size_t at) {
    for (size_t pass = 0; at < count && pass < passes && pass <= at; pass++) {
        pass_of[at] = pass;
        if (pass_fits(d, groups, at + 1, pass_of, pass) &&
            can_pack(d, groups, count, passes, pass_of, at + 1)) {
            return true;
        }
    }
    return at == count;
}

static size_t random_groups(const device *d, uint32_t (*inputs)[3], cb_indexes *groups,
                            uint64_t *seed) {
    const size_t specs = d->descriptor.specs.count;
    const size_t first_pass = 0;
    size_t count = 0;
    for (size_t tries = 0; tries < MOST_GROUPS; tries++) {
        const size_t start = below(seed, specs);
        const size_t step = 1 + below(seed, 2);
        groups[count] = (cb_indexes){inputs[count], 1 + below(seed, 3)};
        for (size_t i = 0; i < groups[count].count; i++) {
            inputs[count][i] = (uint32_t)((start + i * step) % specs);
        }
        count += pass_fits(d, &groups[count], 1, &first_pass, 0) ? 1 : 0;
    }
    return count;
}

static void passes_are_as_few_as_an_exhaustive_search_finds(void **state) {
    (void)state;
    size_t several = 0;
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t seed = round;
        static device d;
        finish_device(&d, 5 + below(&seed, 14), 4, &seed);
        uint32_t inputs[MOST_GROUPS][3];
        cb_indexes groups[MOST_GROUPS];
        const size_t count = random_groups(&d, inputs, groups, &seed);

        cb_diag diag = {0};
        cb_arena arena = {0};
        cb_layout layout;
        cb_split_result split;
        assert_true(cb_layout_build(&layout, &d.descriptor, &diag));
        assert_true(
            cb_split_passes(&layout, groups, count, CB_PASS_SEARCH_STEPS, &arena, &split, &diag));
        assert_true(split.fewest);
        for (size_t g = 0; g < count; g++) {
            assert_true(split.pass_of[g] < split.count);
            assert_true(pass_fits(&d, groups, count, split.pass_of, split.pass_of[g]));
        }
        size_t scratch[MOST_GROUPS];
        if (split.count > 1 && can_pack(&d, groups, count, split.count - 1, scratch, 0)) {
            fail_msg("round %d fits in fewer than %zu passes", (int)round, split.count);
        }
        several += split.count > 2 ? 1 : 0;
        cb_layout_free(&layout);
        cb_arena_free(&arena);
    }
    assert_true(several > 300);
}

/* First fit takes 3+3, 2+2+2 and 2; the best is 3+2+2 twice. */
static void a_search_that_gives_up_says_so(void **state) {
    (void)state;
    static const uint32_t IDS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
    const cb_indexes groups[] = {{IDS, 3},     {IDS + 3, 3},  {IDS + 6, 2},
                                 {IDS + 8, 2}, {IDS + 10, 2}, {IDS + 12, 2}};
    cb_spec specs[CB_COUNT_OF(IDS)];
    for (size_t i = 0; i < CB_COUNT_OF(IDS); i++) {
        specs[i] = (cb_spec){.id = IDS[i], .name = ""};
    }
    const cb_block block = {.capacity = 7, .counter_ids = {IDS, CB_COUNT_OF(IDS)}};
    const cb_descriptor descriptor = {.specs = {specs, CB_COUNT_OF(IDS)}, .blocks = {&block, 1}};
    cb_diag diag = {0};
    cb_arena arena = {0};
    cb_layout layout;
    cb_split_result split;
    assert_true(cb_layout_build(&layout, &descriptor, &diag));
    assert_true(cb_split_passes(&layout, groups, 6, 1, &arena, &split, &diag));
    assert_int_equal(split.count, 3);
    assert_false(split.fewest);
    assert_true(cb_split_passes(&layout, groups, 6, CB_PASS_SEARCH_STEPS, &arena, &split, &diag));
    assert_int_equal(split.count, 2);
    assert_true(split.fewest);
    cb_layout_free(&layout);
    cb_arena_free(&arena);
}

/* Nine in ten of the hardware counters that the catalog lists for the GPU. */
static size_t random_counters(device *d, const cb_gpu *gpu, uint64_t *seed) {
    const cb_catalog *catalog = &cb_builtin_catalog;
    const cb_producer *producer = NULL;
    for (const cb_producer *p = catalog->producers.items; producer == NULL; p++) {
        producer = p->is_default && cb_equal(p->vendor, gpu->vendor) ? p : NULL;
    }
    size_t count = 0;
    for (size_t i = 0; i < catalog->counters.count && count < MOST_SPECS; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (cb_equal(counter->vendor, gpu->vendor) && cb_applies_to_gpu(counter->gpus, gpu) &&
            cb_applies_to_producer(counter->producers, producer) && !cb_given(counter->equation) &&
            below(seed, 10) != 0) {
            d->specs[count++] =
                (cb_spec){.name = counter->name, .unit = counter->unit, .description = ""};
        }
    }
    return count;
}

/* Reads the ids back from the pass's binary config. */
static void read_pass(cb_capture_plan *plan, size_t pass, bool *used) {
    cb_diag diag = {0};
    cb_buf bytes = {0};
    cb_config_file file = {0};
    assert_true(cb_capture_plan_binary(plan, pass, &bytes, &diag));
    assert_true(cb_config_parse_binary(&file, bytes.data, bytes.size, &diag));
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(file.root, &source)) != NULL;) {
        const cb_node *id =
            cb_node_first(cb_node_first(config, "gpu_counter_config"), "counter_ids");
        for (; id != NULL; id = cb_node_next(id)) {
            used[id->number / 7] = true;
        }
    }
    cb_config_file_free(&file);
    cb_buf_free(&bytes);
}

/* Crosses off the metrics that a capture of only those ids gives. */
static void cross_off(const cb_profile *profile, const bool *used, bool *pending) {
    static cb_spec specs[MOST_SPECS];
    cb_descriptor captured = {.specs = {specs, 0}};
    for (size_t i = 0; i < profile->descriptor.specs.count; i++) {
        if (used[profile->descriptor.specs.items[i].id / 7]) {
            specs[captured.specs.count++] = profile->descriptor.specs.items[i];
        }
    }
    cb_diag diag = {0};
    cb_plan plan;
    const cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    assert_true(cb_plan_build(&plan, &cb_builtin_catalog, &captured, &gpu_info, &diag));
    for (size_t i = 0; i < plan.bindings.count; i++) {
        if (cb_binding_recordable(&plan.bindings.items[i])) {
            pending[plan.bindings.items[i].metric - cb_builtin_catalog.metrics.items] = false;
        }
    }
    cb_plan_free(&plan);
}

/* Names half of the metrics whose inputs exist and fit the blocks. */
static void random_request(const device *d, const cb_profile *profile, cb_buf *request,
                           bool *pending, uint64_t *seed) {
    cb_diag diag = {0};
    cb_plan plan;
    const cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    assert_true(cb_plan_build(&plan, &cb_builtin_catalog, &d->descriptor, &gpu_info, &diag));
    for (size_t i = 0; i < plan.bindings.count; i++) {
        const cb_binding *binding = &plan.bindings.items[i];
        const cb_indexes inputs = {binding->inputs.items, binding->inputs.count};
        const size_t first_pass = 0;
        if (cb_binding_recordable(binding) && pass_fits(d, &inputs, 1, &first_pass, 0) &&
            (request->size == 0 || below(seed, 2) == 0)) {
            cb_buf_join(request, ",", binding->metric->name);
            pending[binding->metric - cb_builtin_catalog.metrics.items] = true;
        }
    }
    cb_plan_free(&plan);
}

static void every_pass_fits_and_every_metric_comes_from_one(void **state) {
    (void)state;
    static const char *const GPUS[] = {"adreno-660", "mali-g78", "mali-g715", "mali-g52"};
    const cb_catalog *catalog = &cb_builtin_catalog;
    size_t several = 0;
    for (uint64_t round = 0; round < 120; round++) {
        uint64_t seed = round;
        static device d;
        const cb_gpu *gpu = cb_find_gpu(catalog, GPUS[round % CB_COUNT_OF(GPUS)]);
        finish_device(&d, random_counters(&d, gpu, &seed), 8, &seed);
        cb_profile profile;
        cb_profile_init(&profile, "random", CB_ORIGIN_QUERY);
        assert_true(cb_profile_set_gpu(&profile, catalog, gpu->name));
        profile.descriptor = d.descriptor;
        bool *pending = test_calloc(catalog->metrics.count, sizeof *pending);
        cb_buf request = {0};
        random_request(&d, &profile, &request, pending, &seed);

        const char *metrics = cb_buf_text(&request);
        const cbridge_capture_options options = {.metrics = {&metrics, 1}};
        cb_diag diag = {0};
        cb_capture_plan plan;
        if (!cb_capture_plan_build(&plan, catalog, &profile, &options, &diag)) {
            fail_msg("round %d: %s", (int)round, diag.message);
        }
        for (size_t pass = 0; pass < plan.selection.passes.count; pass++) {
            bool used[MOST_SPECS] = {0};
            read_pass(&plan, pass, used);
            assert_true(fits(&d, used));
            cross_off(&profile, used, pending);
        }
        for (size_t i = 0; i < catalog->metrics.count; i++) {
            if (pending[i]) {
                fail_msg("round %d: no pass gives %s", (int)round, catalog->metrics.items[i].name);
            }
        }
        several += plan.selection.passes.count > 1 ? 1 : 0;
        test_free(pending);
        cb_buf_free(&request);
        cb_capture_plan_free(&plan);
        cb_profile_free(&profile);
    }
    assert_true(several > 60);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_are_as_few_as_an_exhaustive_search_finds),
        cmocka_unit_test(a_search_that_gives_up_says_so),
        cmocka_unit_test(every_pass_fits_and_every_metric_comes_from_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
