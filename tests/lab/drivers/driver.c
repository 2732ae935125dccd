/* Takes the sampler's system calls, by the linker's --wrap, and hands a device's to its stand-in.
 */
#include "tests/lab/drivers/driver.h"

#include "tools/sampler/linux.h"

// NOLINTBEGIN(performance-no-int-to-ptr): system calls take pointers as numbers

enum { SYS_CLOSE = 57, MAX_SETTINGS = 256 };
#define RAW_AHEAD_US UINT64_C(62092000000)

typedef int64_t system_call(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                            cb_system_call_number);
system_call kernel __asm__("__real_cb_system_call"), stand_in __asm__("__wrap_cb_system_call");

static setting settings[MAX_SETTINGS];
static size_t setting_count;
static const char *node;
static bool is_kgsl;
static int64_t device = -1, reader = -1;
static uint64_t slept_us, held_us;

static bool same(const char *a, const char *b) {
    while (*a != '\0' && *a == *b) {
        a++, b++;
    }
    return *a == *b;
}

static char *read_number(char *at, uint64_t *value) {
    const bool hex = at[0] == '0' && at[1] == 'x';
    for (at += hex ? 2 : 0; *at > ' '; at++) {
        *value = *value * (hex ? 16 : 10) + (uint64_t)(*at > '9' ? (*at | 32) - 87 : *at - '0');
    }
    return at;
}

static void read_settings(void) {
    static char text[8192];
    const int64_t size =
        kernel((uint64_t)device, (uintptr_t)text, sizeof text - 1, 0, 0, CB_SYS_PREAD);
    setting_count = 0;
    for (char *at = text; at < text + size && setting_count < MAX_SETTINGS; at++) {
        setting *line = &settings[setting_count++];
        *line = (setting){.word = at};
        while (*at > ' ') {
            at++;
        }
        char *const word_end = at;
        for (size_t i = 0; i < 3 && *at == ' '; i++) {
            at = read_number(at + 1, &line->numbers[i]);
        }
        *word_end = '\0';
    }
}

const setting *next_setting(const char *word, const setting *previous) {
    for (const setting *line = previous != NULL ? previous + 1 : settings;
         line < settings + setting_count; line++) {
        if (same(line->word, word)) {
            return line;
        }
    }
    return NULL;
}

uint64_t number(const char *word) {
    const setting *line = next_setting(word, NULL);
    return line != NULL ? line->numbers[0] : 0;
}

uint64_t rate(uint64_t block, uint64_t index, uint64_t instance) {
    for (const setting *line = NULL; (line = next_setting("rate", line)) != NULL;) {
        if (line->numbers[0] == block && line->numbers[1] == index) {
            return line->numbers[2];
        }
    }
    return number("pattern") != 0 ? 100 * (block + 1) + index + instance : 0;
}

uint64_t now_us(void) {
    cb_timespec time = {0};
    kernel(CB_CLOCK_ID_BOOTTIME, (uintptr_t)&time, 0, 0, 0, CB_SYS_CLOCK_GETTIME);
    return time.seconds * 1000000 + time.nanoseconds / 1000 + RAW_AHEAD_US - slept_us;
}

uint64_t hold_clock(void) { return held_us = held_us != 0 ? held_us : now_us(); }

static cb_timespec timespec_of(uint64_t us) {
    return (cb_timespec){us / 1000000, us % 1000000 * 1000};
}

void maybe_suspend(void) {
    static uint64_t samples;
    const setting *suspend = next_setting("suspend", NULL);
    if (suspend != NULL && ++samples == suspend->numbers[0]) {
        const uint64_t before = now_us();
        cb_timespec length = timespec_of(suspend->numbers[1] * 1000);
        kernel(0, 0, (uintptr_t)&length, 0, 0, CB_SYS_PPOLL);
        slept_us += now_us() - before;
    }
}

static int64_t open_file(const char *path) {
    return kernel((uint64_t)CB_AT_FDCWD, (uintptr_t)path, CB_O_RDONLY, 0, 0, CB_SYS_OPENAT);
}

int64_t open_reader(void) { return reader = open_file(node); }

char first_byte(const char *path) {
    char byte = 0;
    const int64_t fd = open_file(path);
    kernel((uint64_t)fd, (uintptr_t)&byte, 1, 0, 0, CB_SYS_READ);
    kernel((uint64_t)fd, 0, 0, 0, 0, (cb_system_call_number)SYS_CLOSE);
    return byte;
}

static int64_t open_node(const char *path, bool kgsl) {
    const int64_t fd = open_file(path);
    if (fd < 0) {
        return fd;
    }
    node = kgsl ? "/dev/kgsl-3d0" : "/dev/mali0";
    is_kgsl = kgsl;
    device = fd;
    read_settings();
    return number("refuse_open") != 0 ? -(int64_t)number("refuse_open") : fd;
}

static int64_t control(bool on_reader, uint32_t request, void *argument) {
    const setting *refusal = next_setting("refuse_ioctl", NULL);
    if (refusal != NULL && refusal->numbers[0] == request) {
        return -(int64_t)refusal->numbers[1];
    }
    return is_kgsl ? kgsl_ioctl(request, argument) : kbase_ioctl(on_reader, request, argument);
}

/* The reader is the last of `fds`. */
static int64_t poll_reader(cb_pollfd *fds, uint64_t count, const cb_timespec *timeout) {
    const uint64_t limit = timeout->seconds * 1000000 + timeout->nanoseconds / 1000;
    const uint64_t ready = kbase_ready_us(), now = now_us();
    const uint64_t left = ready > now ? ready - now : 0;
    cb_timespec wait = timespec_of(left < limit ? left : limit);
    const int64_t others = kernel((uintptr_t)fds, count - 1, (uintptr_t)&wait, 0, 0, CB_SYS_PPOLL);
    const bool readable = ready <= now_us();
    fds[count - 1].happened = readable ? CB_POLLIN : 0;
    return others < 0 ? others : others + readable;
}

int64_t stand_in(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                 cb_system_call_number call) {
    if (call == CB_SYS_OPENAT && same((const char *)b, "/dev/mali0")) {
        return open_node((const char *)b, false);
    }
    if (call == CB_SYS_OPENAT && same((const char *)b, "/dev/kgsl-3d0")) {
        return open_node((const char *)b, true);
    }
    if (call == CB_SYS_IOCTL && ((int64_t)a == device || (int64_t)a == reader)) {
        return control((int64_t)a == reader, (uint32_t)b, (void *)c);
    }
    if (call == CB_SYS_MMAP && reader >= 0 && (int64_t)e == reader) {
        return (int64_t)(uintptr_t)kbase_ring();
    }
    if (call == CB_SYS_PPOLL && reader >= 0 && ((cb_pollfd *)a)[b - 1].fd == reader) {
        return poll_reader((cb_pollfd *)a, b, (const cb_timespec *)c);
    }
    if (call == CB_SYS_CLOCK_GETTIME && a == CB_CLOCK_ID_MONOTONIC_RAW) {
        *(cb_timespec *)b = timespec_of(held_us != 0 ? held_us : now_us());
        held_us = 0;
        return 0;
    }
    return kernel(a, b, c, d, e, call);
}

// NOLINTEND(performance-no-int-to-ptr)
