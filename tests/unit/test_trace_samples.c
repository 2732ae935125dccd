/* The fast decoder against protobuf-c, and descriptors. */
#include "bridge/perfetto/descriptor.h"
#include "bridge/perfetto/gpu_counter.pb-c.h"
#include "bridge/perfetto/samples.h"
#include "tests/support/wire_builder.h"

/* The layout comes from `shape_seed`, so that layouts recur, and the values from `seed`. */
static void put_random_event(cb_buf *out, uint64_t shape_seed, uint64_t *seed) {
    const uint64_t style = test_random(&shape_seed);
    for (uint64_t left = test_random(&shape_seed) % 12; left > 0; left--) {
        const uint64_t choice = test_random(&shape_seed), value = test_random(seed);
        const size_t sample = cb_begin_message(out, CB_COUNTERS_SAMPLE);
        const uint32_t id = (uint32_t)(choice >> 32) >> (style % 4 * 8 + 7);
        const bool id_first = (choice & 1) != 0, has_id = choice % 23 != 0;
        if (has_id && id_first) {
            cb_put_uint(out, CB_SAMPLE_ID, id);
        }
        if (style % 3 == 0 && choice % 5 < 2) {
            cb_put_uint(out, CB_SAMPLE_INT, value >> value % 64);
        } else if (choice % 29 != 0) {
            cb_put_double(out, CB_SAMPLE_DOUBLE, cb_double_of_bits(value));
        }
        if (choice % 17 == 0) {
            cb_put_text(out, 40, "unknown");
        }
        if (has_id && !id_first) {
            cb_put_uint(out, CB_SAMPLE_ID, id);
        }
        cb_end_message(out, sample);
    }
    if (style % 5 == 0) {
        cb_put_uint(out, CB_COUNTERS_GPU, test_random(seed) % 2);
    }
    if (style % 7 == 0) {
        cb_put_uint(out, CB_COUNTERS_IID, test_random(seed) % 2);
    }
}

static void assert_same_event(const cb_samples *fast, const Cb__GpuCounterEvent *event) {
    size_t count = 0;
    for (size_t i = 0; i < event->n_counters; i++) {
        const Cb__GpuCounterSample *sample = event->counters[i];
        if (sample->has_counter_id && (sample->has_int_value || sample->has_double_value)) {
            const double value =
                sample->has_int_value ? (double)sample->int_value : sample->double_value;
            assert_true(count < fast->values.count);
            assert_int_equal(fast->shape->ids.items[count], sample->counter_id);
            assert_int_equal(cb_bits_of_double(fast->values.items[count++]),
                             cb_bits_of_double(value));
        }
    }
    assert_int_equal(fast->values.count, count);
    assert_int_equal(fast->shape->ids.count, count);
    assert_int_equal(fast->shape->gpu_id, event->gpu_id);
    assert_int_equal(fast->shape->interned, event->has_counter_descriptor_iid);
    assert_int_equal(fast->shape->iid, event->counter_descriptor_iid);
}

static void agrees_with_protobuf_c(void **state) {
    (void)state;
    uint64_t seed = 1;
    cb_samples fast = {0};
    cb_buf bytes = {0};
    cb_diag diag = {0};
    size_t compared = 0;
    for (int round = 0; round < 60000; round++) {
        cb_buf_clear(&bytes);
        put_random_event(&bytes, round / 200 + test_random(&seed) % (round % 2 ? 4 : 40), &seed);
        /* One changed bit must not pass for a known shape. */
        const bool changed = bytes.size > 0 && round % 4 == 0;
        if (changed) {
            ((uint8_t *)bytes.data)[test_random(&seed) % bytes.size] ^= 1U
                                                                        << test_random(&seed) % 8;
        }
        const cb_packet packet = {.kind = CB_PACKET_GPU_COUNTERS, .payload = cb_bytes_of(&bytes)};
        Cb__GpuCounterEvent *event =
            cb__gpu_counter_event__unpack(NULL, bytes.size, packet.payload.data);
        const bool decoded = cb_samples_decode(&fast, &packet, &diag);
        assert_true(changed || (decoded && event != NULL));
        if (decoded && event != NULL) {
            assert_same_event(&fast, event);
            compared++;
        }
        cb__gpu_counter_event__free_unpacked(event, NULL);
    }
    assert_true(compared > 50000);
    cb_samples_free(&fast);
    cb_buf_free(&bytes);
}

static cb_descriptor decode(cb_buf *bytes, cb_arena *arena) {
    cb_diag diag = {0};
    cb_descriptor descriptor;
    assert_true(cb_descriptor_decode(cb_bytes_of(bytes), arena, &descriptor, &diag));
    cb_buf_free(bytes);
    return descriptor;
}

static void decodes_a_descriptor(void **state) {
    (void)state;
    cb_buf bytes = {0};
    cb_arena arena = {0};
    put_fields(&bytes, "1{1:0 2'a' 3'about' 7:9 8:22 9:1 11:2} 1{2'no id'} 1{1:4} 1{1:5 2'b' 8:39}"
                       "1{1:6 2'c' 7:0} 1{1:7 2'd' 7:999} 2{1:3 2:4 3'block' 5:0 5:5} 3:1000 7:1");
    const cb_descriptor descriptor = decode(&bytes, &arena);
    const cb_spec *specs = descriptor.specs.items;
    assert_int_equal(descriptor.specs.count, 4);
    assert_string_equal(specs[0].description, "about");
    assert_true(specs[0].id == 0 && specs[0].by_default && specs[0].stamp == CB_STAMP_START);
    assert_string_equal(specs[0].unit, "MB/s");
    assert_string_equal(specs[1].unit, "1/fragments");
    assert_string_equal(specs[2].unit, "");
    assert_string_equal(specs[3].unit, "unknown");
    assert_int_equal(descriptor.blocks.items[0].capacity, 4);
    assert_int_equal(descriptor.blocks.items[0].counter_ids.items[1], 5);
    assert_int_equal(descriptor.min_period_ns, 1000);
    assert_true(descriptor.supports_names && !descriptor.supports_globs);
    cb_arena_free(&arena);
}

static void writes_only_units_that_perfetto_can_spell(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"%", "%"},         {"B/s", "B/s"},
                                           {"Hz", "Hz"},       {"cycles/s", "Hz"},
                                           {"1/s", "1/s"},     {"Cel", "Cel"},
                                           {"1", ""},          {"", ""},
                                           {"KB/sec", "kB/s"}, {"B/vertex", "B/vertices"},
                                           {"KiB/s", ""},      {"cycles/fragment", "1/fragments"},
                                           {"B/cycle", ""},    {"texels/s", "1/s"},
                                           {"Mpixels/s", ""},  {"furlongs", ""}};
    for (size_t i = 0; i < CB_COUNT_OF(cases); i++) {
        cb_buf bytes = {0};
        cb_arena arena = {0};
        cb_descriptor_put_spec(&bytes, &(cb_spec){.id = 1, .name = "a", .unit = cases[i][0]});
        assert_string_equal(decode(&bytes, &arena).specs.items[0].unit, cases[i][1]);
        cb_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_protobuf_c),
                                       cmocka_unit_test(decodes_a_descriptor),
                                       cmocka_unit_test(writes_only_units_that_perfetto_can_spell)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
