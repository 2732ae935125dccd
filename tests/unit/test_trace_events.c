/* The scan, and the decoders of stages, slices and ftrace. */
#include "bridge/perfetto/slices.h"
#include "bridge/perfetto/stages.h"
#include "tests/support/wire_builder.h"

#include <inttypes.h>

static cb_buf found;

static int clear_found(void **state) {
    (void)state;
    cb_buf_free(&found);
    return 0;
}

static bool is_trace(const char *notation) {
    cb_input input = input_of(notation);
    const bool result = cb_is_trace(&input);
    cb_input_close(&input);
    return result;
}

static void tells_traces_from_other_files(void **state) {
    (void)state;
    assert_true(is_trace("1{8:5 52{}}"));
    assert_true(is_trace("1{10:1 6{}} 2:7"));
    assert_false(is_trace("1{1:1024} 2{1{1'gpu.counters'}}"));    /* a config */
    assert_false(is_trace("1{1:1 2'a'} 1{1:2 2'b'} 2{1{1'c'}}")); /* a service state */
    static const char *const texts[] = {"", "\n", "\n\n\n\n\n\n\n\n\n\n\n\n\n\n",
                                        "time,load\n1,2\n",
                                        "\nTimestamp:1 Metric ID:4098 Utilization:1 %\n"};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        cb_diag diag = {0};
        cb_input input;
        assert_true(cb_input_from_bytes(&input, "in", texts[i], strlen(texts[i]), &diag));
        assert_false(cb_is_trace(&input));
        cb_input_close(&input);
    }
}

static void scans_the_range_and_the_device(void **state) {
    (void)state;
    cb_scan scan;
    scan_notation(&scan,
                  "1{8:1 6{1{1:6 2:1}}} 1{8:50 69{2:1}} 1{45{1{3'6.1'} 2'print' 5:34}}"
                  "1{33{2{1{1'linux.ftrace'}} 2{1{1'gpu.counters.msm'}}}}"
                  "1{8:0 52{1{1{1:3 2'a'} 1{1:4 2'b'}}}} 1{8:100 52{2{1:3 2:0} 2{1:9 2:0}}}"
                  "1{1{1:0 2{1:20 3{}} 2{1:70 3{}}}} 1{8:150 53{1:1 2:30}} 1{8:900 69{4:1}}",
                  NULL, NULL);
    assert_true(scan.range.start_ns == 70 && scan.range.end_ns == 180);
    assert_string_equal(scan.system.kernel_release, "6.1");
    assert_int_equal(scan.system.sdk_version, 34);
    assert_true(scan.counter_packets == 1 && scan.stage_packets == 1 && !scan.counters_nonzero);
    const cb_trace_gpu *gpu = &scan.gpus.items[0];
    assert_true(!gpu->descriptor.specs.items[0].unsampled &&
                gpu->descriptor.specs.items[1].unsampled);
    assert_true(gpu->unnamed_ids.count == 1 && gpu->unnamed_ids.items[0] == 9);
    cb_scan_free(&scan);
}

static void converts_ftrace_times(void **state) {
    (void)state;
    static const struct {
        const char *trace;
        int64_t start_ns, end_ns;
    } cases[] = {
        {"1{6{1{1:6 2:1000} 1{1:3 2:100} 2:3}} 1{1{2{1:1010 3{}}}}", 110, 110},
        {"1{1{2{1:15 3{}} 5:2 6:10 7:500}}", 505, 505},
        {"1{1{4{1'\x64\x05\x05' 7'\x5a'}}}", 90, 110},
    };
    for (size_t i = 0; i < CB_COUNT_OF(cases); i++) {
        cb_scan scan;
        scan_notation(&scan, cases[i].trace, NULL, NULL);
        assert_int_equal(scan.range.start_ns, cases[i].start_ns);
        assert_int_equal(scan.range.end_ns, cases[i].end_ns);
        cb_scan_free(&scan);
    }
}

static bool note_stage(void *user, const cb_slice *stage, uint32_t sequence, cb_diag *diag) {
    (void)sequence;
    (void)user;
    (void)diag;
    cb_buf_printf(&found, "%" PRId64 "+%" PRId64 " %s/%s/%s pid %d gpu %d;", stage->start_ns,
                  stage->end_ns - stage->start_ns, stage->queue, stage->kind, stage->name,
                  stage->pid, stage->gpu_id);
    return true;
}

static void decodes_stages_in_both_forms(void **state) {
    (void)state;
    cb_stage_decoder decoder = {.on_stage = note_stage};
    cb_scan scan;
    scan_notation(&scan,
                  "1{10:2 12{24{1:1 2'early'}}} 1{10:2 8:1 53{1:1 13:1}}"
                  "1{10:2 13:1 12{24{1:1 2'Q'} 24{1:2 2'Bin'} 23{1:8 2:42} 2{1:1 2'pass'}}}"
                  "1{10:2 8:10 53{1:1 2:5 13:1 14:2 5:8 11:1}} 1{10:2 8:20 53{1:2 13:1 14:2 20:1}}"
                  "1{10:2 8:30 53{1:3 13:1 14:2 17'own'}} 1{10:2 13:1 8:40 53{1:4 13:1}}"
                  "1{10:3 53{7{2{1'Old'} 3{1'A'} 3{1'B'}}}} 1{10:3 8:50 53{1:1 2:7 3:0 4:1}}"
                  "1{10:3 8:60 53{1:2 3:4 4:9}}",
                  cb_stages_feed, &decoder);
    assert_string_equal(cb_buf_text(&found),
                        "10+5 Q/Bin/Bin pid 42 gpu 1;20+0 Q/Bin/pass pid 0 gpu 0;"
                        "30+0 Q/Bin/own pid 0 gpu 0;50+7 Old/B/B pid 0 gpu 0;"
                        "60+0 Unknown GPU Queue 4/render stage(9)/render stage(9) pid 0 gpu 0;");
    assert_int_equal(decoder.dropped, 2);
    cb_stages_free(&decoder);
    cb_scan_free(&scan);
}

static bool is_wanted(void *user, const char *name) {
    (void)user;
    return name[0] != '-';
}

static bool note_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    (void)user;
    (void)diag;
    cb_buf_printf(&found, "%s %" PRId64 "..%" PRId64 "%s %d/%d@%u;", slice->name, slice->start_ns,
                  slice->end_ns, slice->unfinished ? "?" : "", slice->pid, slice->tid,
                  slice->depth);
    return true;
}

static const char *slices_of(const char *notation) {
    cb_diag diag = {0};
    cb_scan scan;
    cb_slice_decoder *decoder =
        cb_slices_new((cb_slice_sink){.wants = is_wanted, .on_slice = note_slice});
    scan_notation(&scan, notation, cb_slices_feed, decoder);
    assert_true(cb_slices_finish(decoder, &diag));
    cb_slices_free(decoder);
    cb_scan_free(&scan);
    return cb_buf_text(&found);
}

static void pairs_atrace_lines_across_cpus(void **state) {
    (void)state;
    assert_string_equal(
        slices_of(
            "1{1{1:0 2{1:5 2:7 3{2'E|4'}} 2{1:30 2:7 3{2'E|4\n'}} 2{1:40 2:7 3{2'E'}}"
            "2{1:50 2:7 3{2'E|4'}} 2{1:66 2:8 3{2'F|4|load|1'}} 2{1:75 2:8 3{2'H|4|t|3'}}}}"
            "1{1{1:1 2{1:10 2:7 3{2'B|4|a|b\n'}} 2{1:15 2:7 3{2'B|4|-skip'}}"
            "2{1:20 2:7 3{2'B|4|inner'}} 2{1:60 2:7 3{2'S|4|load|1'}} 2{1:61 2:7 3{2'C|4|n|1'}}"
            "2{1:70 2:7 3{2'G|4|t|job|3'}} 2{1:80 2:7 3{2'I|4|now'}} 2{1:90 2:7 3{2'B|4|open'}}}}"),
        "inner 20..30 4/7@2;a|b 10..50 4/7@0;load 60..66 4/0@0;job 70..75 4/0@0;now 80..80 4/7@0;"
        "open 90..90? 4/7@0;");
}

static void pairs_track_events(void **state) {
    (void)state;
    assert_string_equal(
        slices_of("1{10:2 13:1 59{11{11:9}} 60{1:9 4{1:4 2:7}}} 1{10:2 60{1:8 5:9}}"
                  "1{10:2 8:10 12{2{1:1 2'draw'}} 11{9:1 10:1}} 1{10:2 8:12 11{9:3 11:8 23'hit'}}"
                  "1{10:2 8:15 11{9:4 30:1}} 1{10:2 8:20 11{9:2}}"),
        "hit 12..12 4/0@0;draw 10..20 4/7@0;");
}

static void keeps_numbered_names_exactly(void **state) {
    (void)state;
    cb_buf trace = {0};
    cb_buf_puts(&trace, "1{10:2 8:1 11{9:1 23'007'}}");
    for (int i = 70000; i > 1; i--) { /* more than are sorted in memory */
        cb_buf_printf(&trace, "1{10:2 8:%d 11{9:3 23'frame %d'}}", i, i);
    }
    cb_buf_puts(&trace,
                "1{10:2 8:80000 11{9:2}} 1{10:2 8:80001 11{9:3 23'v98765432109876543210'}}");
    const char *slices = slices_of(cb_buf_text(&trace));
    assert_contains(slices, ";frame 9999 9999..9999 0/0@1;frame 10000 10000..");
    assert_contains(slices, "..70000 0/0@1;007 1..80000 0/0@0;v98765432109876543210 80001..");
    cb_buf_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_traces_from_other_files),
        cmocka_unit_test(scans_the_range_and_the_device),
        cmocka_unit_test(converts_ftrace_times),
        cmocka_unit_test_teardown(decodes_stages_in_both_forms, clear_found),
        cmocka_unit_test_teardown(pairs_atrace_lines_across_cpus, clear_found),
        cmocka_unit_test_teardown(pairs_track_events, clear_found),
        cmocka_unit_test_teardown(keeps_numbered_names_exactly, clear_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
