/* Everything that an adb server or a device can say, and the list of changes on the host. */
#include "base/sys/clock.h"
#include "bridge/device/adb/client.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/discovery.h"
#include "bridge/device/journal.h"
#include "bridge/device/timer_bounds.h"
#include "vendors/device.h"
#include "vendors/vendor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REPLY = 60000 }; /* fits a socket's buffer */

/* A connection whose other end has said `data` and will say no more. */
static int connection(const uint8_t *data, size_t size, int *other) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        write(ends[1], data, size) != (ssize_t)size) {
        abort();
    }
    shutdown(ends[1], SHUT_WR);
    *other = ends[1];
    return ends[0];
}

static void talk(const uint8_t *data, size_t size, cb_arena *arena) {
    const cb_adb adb = {.timeout_ns = CB_SECOND};
    cb_diag diag = {0};
    int other = -1, fd = connection(data, size, &other);
    cb_adb_devices devices;
    if (cb_adb_list_on(&adb, fd, arena, &devices, &diag)) {
        cb_trouble trouble = {0};
        if (cb_choose_device(arena, devices, NULL, &trouble) == NULL && trouble.fix == NULL) {
            abort();
        }
    }
    close(fd);
    close(other);

    cb_shell shell;
    bool ok = cb_shell_open_on(&shell, &adb, connection(data, size, &other), "s", "true", &diag);
    while (ok && !shell.exited) {
        ok = cb_shell_await(&shell, cb_now() + adb.timeout_ns, &diag);
    }
    if (shell.out.size + shell.err.size > size || (!ok && diag.message[0] == '\0')) {
        abort();
    }
    cb_shell_close(&shell);
    close(other);
}

static void read_output(const char *text, cb_arena *arena) {
    cb_process process;
    int64_t uptime = 0, stamp = 0, offset = 0, uncertainty = 0;
    const char *renderer = NULL, *driver = NULL;
    cb_adb_address address;
    cb_adb_parse_address(text, NULL, NULL, &address, &(cb_diag){0});
    cb_adb_parse_devices(arena, text);
    cb_parse_property(arena, text, "ro.serialno");
    cb_parse_vulkan_text(arena, text, "deviceName");
    cb_parse_process(text, &process);
    cb_parse_renderer(arena, text, &renderer, &driver);
    cb_timer_bounds bounds = cb_timer_bounds_from(0, cb_parse_uptime(text, &uptime) ? uptime : 0);
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        const cb_vendor_device *device = (*vendor)->device;
        if (device != NULL && device->constants != NULL) {
            device->constants->parse(arena, text);
        }
        if (device != NULL && device->profiler != NULL &&
            device->profiler->sample_time(text, &stamp)) {
            cb_timer_bounds_add(&bounds, stamp, CB_SECOND);
        }
    }
    cb_timer_bounds_result(&bounds, &offset, &uncertainty);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > MAX_REPLY) {
        return 0;
    }
    cb_arena arena = {0};
    const char *text = cb_arena_span(&arena, (const char *)data, size);
    talk(data, size, &arena);
    read_output(text, &arena);
    cb_journal journal = {0};
    cb_journal_parse(&journal, "journal", text, size, &(cb_diag){0});
    cb_journal_close(&journal);
    cb_arena_free(&arena);
    return 0;
}
