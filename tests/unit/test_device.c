/* The adb client on socket pairs, and the pure parts of recording. tests/lab has the rest. */
#include "tests/support/testing.h"

#include "base/sys/clock.h"
#include "bridge/context.h"
#include "bridge/device/adb/client.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/discovery.h"
#include "bridge/device/journal.h"
#include "bridge/device/timer_bounds.h"
#include "bridge/perfetto/tally.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define BYTES(text) (text), sizeof(text) - 1

static const cb_adb adb = {.name = "here", .timeout_ns = 20 * CB_MILLISECOND};

static void reads_adbs_variables(void **state) {
    (void)state;
    cb_adb_address address;
    cb_diag diag = {0};
    assert_true(cb_adb_parse_address(NULL, NULL, "", &address, &diag));
    assert_true(address.port == 5037 && address.local);
    assert_true(cb_adb_parse_address("tcp:[::1]:99", "other", "1", &address, &diag));
    assert_string_equal(address.host, "::1");
    assert_true(address.port == 99 && !address.local);
    assert_true(cb_adb_parse_address("localfilesystem:/a:b", NULL, NULL, &address, &diag));
    assert_string_equal(address.host, "/a:b");
    assert_int_equal(address.family, CB_ADB_UNIX);
    const char *const bad[] = {"5037", "tcp:", "tcp:0", "tcp:65536", "tcp::1", "tcp:[]:1", "udp:1"};
    for (size_t i = 0; i < CB_COUNT_OF(bad); i++) {
        assert_false(cb_adb_parse_address(bad[i], NULL, NULL, &address, &diag));
        assert_contains(diag.message, "ADB_SERVER_SOCKET");
    }
}

static void each_state_has_its_own_message(void **state) {
    (void)state;
    cb_arena arena = {0};
    const cb_adb_devices listed = cb_adb_parse_devices(
        &arena, "A1       device usb:1-4.2 product:p model:Pixel_6a device:d transport_id:1\n"
                "(no serial number)   offline transport_id:2\n"
                "B2  no permissions (missing udev rules? user is in the plugdev group) usb:1-5\n"
                "C3  recovery\r\n"
                "D4\tunauthorized\n"
                "10.0.0.2:5555 offline\n");
    cb_trouble trouble;
    const cb_adb_device *ready = cb_choose_device(&arena, listed, "A1", &trouble);
    assert_string_equal(ready->usb_path, "1-4.2");
    assert_string_equal(ready->model, "Pixel_6a");
    assert_ptr_equal(cb_choose_device(&arena, listed, "usb:1-4.2", &trouble), ready);
    assert_ptr_equal(cb_choose_device(&arena, listed, "model:Pixel_6a", &trouble), ready);
    const char *const cases[][2] = {{"10.0.0.2", "offline: 10.0.0.2:5555"},
                                    {"10.0.0", "no device has"},
                                    {"(no serial number)", "offline: "},
                                    {"B2", "no USB permission: "},
                                    {"C3", "is recovery"},
                                    {"D4", "unauthorized: "},
                                    {"A", "no device has the serial A;"},
                                    {"", "several devices: A1 (Pixel_6a), "}};
    for (size_t i = 0; i < CB_COUNT_OF(cases); i++) {
        assert_null(cb_choose_device(&arena, listed, cases[i][0], &trouble));
        assert_contains(trouble.what, cases[i][1]);
    }
    cb_arena_free(&arena);
}

static void a_shell_is_read_whole_from_single_bytes(void **state) {
    (void)state;
    static const char frames[] = "\1\3\0\0\0a\0b\2\2\0\0\0no\1\1\0\0\0c\3\1\0\0\0\x82";
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    assert_int_equal(write(ends[1], BYTES("OKAYOKAY")), 8);
    cb_shell shell;
    cb_diag diag = {0};
    assert_true(cb_shell_open_on(&shell, &adb, ends[0], "A1", "id", &diag));
    char sent[64] = "";
    assert_true(read(ends[1], sent, sizeof sent - 1) > 0);
    assert_string_equal(sent, "0011host:transport:A1000fshell,v2,raw:id");
    for (size_t i = 0; i < sizeof frames - 1; i++) {
        assert_false(shell.exited);
        assert_int_equal(write(ends[1], &frames[i], 1), 1);
        assert_true(cb_shell_read(&shell, &diag));
    }
    assert_int_equal(shell.out.size, 4);
    assert_memory_equal(shell.out.data, "a\0bc", 4);
    assert_string_equal(shell.err.data, "no");
    assert_true(shell.exited && shell.status == 130);
    cb_shell_close(&shell);
    close(ends[1]);
}

static void expect_failure(const char *reply, size_t size, bool hang_up, const char *message) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    assert_int_equal(write(ends[1], reply, size), size);
    if (hang_up) {
        shutdown(ends[1], SHUT_WR);
    }
    cb_shell shell;
    cb_diag diag = {0};
    bool ok = cb_shell_open_on(&shell, &adb, ends[0], "A1", "id", &diag);
    while (ok) {
        ok = cb_shell_await(&shell, cb_now() + adb.timeout_ns, &diag);
    }
    assert_contains(diag.message, message);
    cb_shell_close(&shell);
    close(ends[1]);
}

static void every_wait_ends_and_every_bad_reply_is_named(void **state) {
    (void)state;
    static const char reply[] = "OKAYOKAY\1\1\0\0\0x";
    for (size_t size = 0; size < sizeof reply; size += 2) {
        expect_failure(reply, size, false, "timed out");
        expect_failure(reply, size, true, "connection lost");
    }
    expect_failure(BYTES("FAIL000edevice offline"), false, "adb refused: device offline");
    expect_failure(BYTES("FAILffffshort"), false, "timed out");
    expect_failure(BYTES("FAIL-001"), false, "protocol");
    expect_failure(BYTES("HTTP/1.1 400"), false, "protocol");
    expect_failure(BYTES("OKAYOKAY\1\xff\xff\xff\xff"), false, "protocol");
    expect_failure(BYTES("OKAYOKAY\3\0\0\0\0"), false, "protocol");
}

static void reads_what_android_prints(void **state) {
    (void)state;
    cb_arena arena = {0};
    const char *listing = "[a.b.c]: [long]\r\n[a.b]: [x]: [y]]\n[a]: []\n";
    assert_string_equal(cb_parse_property(&arena, listing, "a.b"), "x]: [y]");
    assert_string_equal(cb_parse_property(&arena, listing, "a"), "");
    assert_string_equal(cb_parse_property(&arena, listing, "b"), "");

    cb_process process;
    assert_true(cb_parse_process(
        "77 (a) S 1 (b) S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 4242 23\n", &process));
    assert_true(process.pid == 77 && process.started == 4242);
    assert_false(cb_parse_process("77 (a) Z 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23",
                                  &process));
    assert_false(cb_parse_process("77 (a) S 4 5", &process));

    int64_t uptime = 0;
    assert_true(cb_parse_uptime("1234567.89 99.00\n", &uptime));
    assert_int_equal(uptime, INT64_C(1234567890000000));

    const char *renderer = NULL, *driver = NULL;
    assert_true(cb_parse_renderer(
        &arena, "x\nGLES: Qualcomm, Adreno (TM) 660, OpenGL ES 3.2 V@0530.0 (GIT@1, 2)\ny",
        &renderer, &driver));
    assert_string_equal(renderer, "Adreno (TM) 660");
    assert_string_equal(driver, "V@0530.0 (GIT@1, 2)");
    static const char *const THROUGH_ANGLE[][2] = {
        {"GLES: Samsung Electronics Co., Ltd., ANGLE (Samsung Xclipse 920) on Vulkan 1.1.179, "
         "OpenGL ES 3.2 x",
         "Xclipse 920"},
        {"GLES: Google Inc. (Qualcomm), ANGLE (Qualcomm, Vulkan 1.3.128 (Adreno (TM) 740 "
         "(0x43050A01)), Driver-512), OpenGL ES 3.2 x",
         "Adreno (TM) 740"}};
    for (size_t i = 0; i < CB_COUNT_OF(THROUGH_ANGLE); i++) {
        assert_true(cb_parse_renderer(&arena, THROUGH_ANGLE[i][0], &renderer, &driver));
        assert_string_equal(renderer, THROUGH_ANGLE[i][1]);
    }
    assert_false(cb_parse_renderer(&arena, "GLES: \n, a, OpenGL ES 3", &renderer, &driver));
    cb_arena_free(&arena);
}

static int64_t up_to(uint64_t *seed, int64_t most) {
    return (int64_t)(test_random(seed) % (uint64_t)(most + 1));
}

/* Devices with any offset, start-up time and latency, and a clock up to 150 ppm fast or slow. */
static void the_true_offset_is_always_within_the_bounds(void **state) {
    (void)state;
    uint64_t seed = 6;
    for (int trial = 0; trial < 2000; trial++) {
        const int64_t host = up_to(&seed, 1000 * CB_SECOND), boot = up_to(&seed, 9000 * CB_SECOND);
        const int64_t truth = -up_to(&seed, 100 * CB_SECOND), ppm = up_to(&seed, 300) - 150;
        const int64_t slack = trial % 2 == 0 ? 0 : 300 * CB_MILLISECOND;
        const int64_t start = boot + up_to(&seed, slack), step = 10 * CB_MILLISECOND;
        cb_timer_bounds bounds = cb_timer_bounds_from(host, start / step * step);
        for (int64_t at = start + up_to(&seed, slack); at < start + 600 * CB_SECOND;
             at += 20 * CB_SECOND) {
            const int64_t elapsed = at - boot + up_to(&seed, slack);
            cb_timer_bounds_add(&bounds, at - truth, host + elapsed + elapsed / 1000000 * ppm);
        }
        int64_t offset = 0, uncertainty = 0;
        assert_true(cb_timer_bounds_result(&bounds, &offset, &uncertainty));
        assert_true(offset - uncertainty <= truth && truth <= offset + uncertainty);
        assert_true(uncertainty <= 3 * slack / 2 + step);
    }
}

static void no_samples_and_impossible_ones_give_no_offset(void **state) {
    (void)state;
    int64_t offset = 0, uncertainty = 0;
    cb_timer_bounds bounds = cb_timer_bounds_from(0, 50 * CB_SECOND);
    assert_false(cb_timer_bounds_result(&bounds, &offset, &uncertainty));
    cb_timer_bounds_add(&bounds, CB_SECOND, CB_SECOND);
    cb_timer_bounds_add(&bounds, 9 * CB_SECOND, 2 * CB_SECOND);
    assert_false(cb_timer_bounds_result(&bounds, &offset, &uncertainty));
}

static void a_journal_of_version_1_opens_and_a_damaged_one_does_not(void **state) {
    (void)state;
    cb_journal journal = {0};
    cb_diag diag = {0};
    assert_true(cb_journal_parse(
        &journal, "j",
        BYTES("{\"format_version\": 1, \"changes\": ["
              "{\"kind\": \"property\", \"name\": \"p\", \"after\": \"1\"},"
              "{\"kind\": \"process\", \"name\": \"q\", \"pid\": \"9\", \"started\": \"5\"}]}"),
        &diag));
    assert_int_equal(journal.changes.count, 2);
    assert_string_equal(journal.changes.items[0].before, "");
    assert_int_equal(journal.changes.items[1].pid, 9);
    assert_false(cb_journal_parse(&journal, "j",
                                  BYTES("{\"format_version\": 1, \"changes\": [{\"kind\": "
                                        "\"process\", \"pid\": \"-1\", \"started\": \"5\"}]}"),
                                  &diag));
    assert_contains(diag.message, "damaged");
    cb_journal_close(&journal);
}

/* Appends a packet whose payload of that kind is `payload`. */
static void put_packet(cb_buf *trace, uint32_t kind, const char *payload, size_t size) {
    const size_t packet = cb_begin_message(trace, CB_TRACE_PACKET);
    cb_put_uint(trace, CB_PACKET_TIMESTAMP, 1000);
    cb_put_uint(trace, CB_PACKET_SEQUENCE, 1);
    cb_put_bytes(trace, kind, (cb_bytes){(const uint8_t *)payload, size});
    cb_end_message(trace, packet);
}

/* The lab has no power HAL, so these signals come from a synthetic trace. */
static void counts_kernel_and_power_signals(void **state) {
    (void)state;
    cb_buf trace = {0};
    put_packet(&trace, 1,
               BYTES("\x12\x09\x08\x09\xe2\x14\x04\x08\x00\x10\x05")); /* gpu_frequency */
    put_packet(&trace, 1, BYTES("\x12\x05\x08\x09\xe2\x14\x00"));      /* without its fields */
    put_packet(&trace, 71, BYTES("\x08\x00\x10\x00\x18\x01"));         /* GPU memory */
    put_packet(&trace, 40, BYTES("\x0a\x02\x08\x00"));         /* a rail's name, no energy */
    put_packet(&trace, 38, BYTES("\x18\x00"));                 /* a current of 0 */
    put_packet(&trace, 52, BYTES("\x12\x04\x08\x07\x10\x05")); /* counter 7 is the integer 5 */
    put_packet(&trace, 35, BYTES("\x0a\x00\x0a\x02\x18\x01")); /* buffer 1 was overwritten */
    cb_diag diag = {0};
    cb_input input;
    cb_tally tally;
    assert_true(cb_input_from_bytes(&input, "synthetic", trace.data, trace.size, &diag));
    assert_true(cb_tally_trace(&tally, &cb_builtin_catalog, &input, "", &diag));
    assert_int_equal(tally.kernel_events, 2);
    assert_int_equal(cb_tally_kernel(&tally, "gpu.clock.frequency").samples, 1);
    assert_int_equal(cb_tally_kernel(&tally, "gpu.memory.size").samples, 1);
    assert_int_equal(cb_tally_kernel(&tally, "power.rail").samples, 0);
    assert_int_equal(cb_tally_kernel(&tally, "battery.current").samples, 1);
    assert_false(cb_tally_kernel(&tally, "battery.current").nonzero);
    assert_true(cb_tally_counter(&tally, 7).nonzero);
    assert_int_equal(cb_tally_counter(&tally, 5).samples, 0);
    assert_true(cb_buffer_lost(&tally.losses, 1) && !cb_buffer_lost(&tally.losses, 0));
    cb_tally_free(&tally);
    cb_input_close(&input);
    cb_buf_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_adbs_variables),
        cmocka_unit_test(each_state_has_its_own_message),
        cmocka_unit_test(a_shell_is_read_whole_from_single_bytes),
        cmocka_unit_test(every_wait_ends_and_every_bad_reply_is_named),
        cmocka_unit_test(reads_what_android_prints),
        cmocka_unit_test(the_true_offset_is_always_within_the_bounds),
        cmocka_unit_test(no_samples_and_impossible_ones_give_no_offset),
        cmocka_unit_test(a_journal_of_version_1_opens_and_a_damaged_one_does_not),
        cmocka_unit_test(counts_kernel_and_power_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
