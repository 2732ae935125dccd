/* cbridge-sampler: runs on the phone, reads what the host names, and sends it back as numbers. See
 * vendors/sampler_protocol.h. Ending in any way closes the driver, which frees its counters. */
#include "tools/sampler/linux.h"
#include "vendors/sampler.h"

#define SECOND UINT64_C(1000000000)
/* Each write wakes adbd, and the files change no faster than a governor decides. */
#define FLUSH_PERIOD (SECOND / 50)
#define FILE_PERIOD (SECOND / 50)
#define CLOCK_PAIR_TOLERANCE (SECOND / 50000)

enum { INPUT_FD, OUTPUT_FD };
enum { STOPPED, ABANDONED, FAILED };
enum { CLOCK_PAIR_TRIES = 8 };

static cb_sampler_request request;
static int64_t files[CB_SAMPLER_MAX_FILES]; /* a descriptor, or a negated errno */
static size_t file_count;
static uint8_t output[8 * CB_SAMPLER_MAX_RECORD];
static size_t output_size;

static _Noreturn void leave(uint64_t status) {
    for (;;) {
        cb_system_call(status, 0, 0, 0, 0, CB_SYS_EXIT_GROUP);
    }
}

static void flush(void) {
    for (size_t done = 0; done < output_size;) {
        const int64_t written = cb_system_call(OUTPUT_FD, (uintptr_t)(output + done),
                                               output_size - done, 0, 0, CB_SYS_WRITE);
        if (written < 0 && written != -CB_EINTR) {
            leave(ABANDONED);
        }
        done += written > 0 ? (size_t)written : 0;
    }
    output_size = 0;
}

void cb_sampler_send(cb_sampler_record_kind kind, const uint64_t *numbers, size_t count,
                     const char *text) {
    if (output_size > sizeof output - CB_SAMPLER_MAX_RECORD) {
        flush();
    }
    output_size += cb_sampler_encode(output + output_size, kind, numbers, count, text);
}

static _Noreturn void finish(cb_sampler_record_kind kind, const uint64_t *numbers, size_t count,
                             const char *text) {
    cb_sampler_send(kind, numbers, count, text);
    flush();
    leave(kind == CB_SAMPLER_END ? STOPPED : FAILED);
}

void cb_sampler_fail(int64_t error, const char *tried) {
    finish(CB_SAMPLER_ERROR, &(uint64_t){(uint64_t)error}, 1, tried);
}

void cb_sampler_fail_counter(int64_t error, const char *tried, size_t position) {
    finish(CB_SAMPLER_ERROR, (uint64_t[]){(uint64_t)error, position}, 2, tried);
}

static int64_t must(int64_t result, const char *tried) {
    if (result < 0) {
        cb_sampler_fail(-result, tried);
    }
    return result;
}

int64_t cb_sampler_try_ioctl(int fd, uint32_t number, uintptr_t argument) {
    return cb_system_call((uint64_t)fd, number, argument, 0, 0, CB_SYS_IOCTL);
}

int cb_sampler_ioctl(int fd, uint32_t number, uintptr_t argument, const char *tried) {
    return (int)must(cb_sampler_try_ioctl(fd, number, argument), tried);
}

const uint8_t *cb_sampler_map(int fd, size_t size) {
    const int64_t address =
        cb_system_call(0, size, CB_PROT_READ, CB_MAP_PRIVATE, (uint64_t)fd, CB_SYS_MMAP);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives a number
    return (const uint8_t *)(uintptr_t)must(address, "map the driver's samples");
}

static uint64_t read_clock(uint64_t id) {
    cb_timespec time = {0};
    must(cb_system_call(id, (uintptr_t)&time, 0, 0, 0, CB_SYS_CLOCK_GETTIME), "read a clock");
    return time.seconds * SECOND + time.nanoseconds;
}

uint64_t cb_sampler_now(void) { return read_clock(CB_CLOCK_ID_MONOTONIC_RAW); }

static int64_t open_file(const char *path, uint64_t flags) {
    return cb_system_call((uint64_t)CB_AT_FDCWD, (uintptr_t)path, flags, 0, 0, CB_SYS_OPENAT);
}

static void send_files(void) {
    for (size_t i = 0; i < file_count; i++) {
        static char text[CB_SAMPLER_MAX_TEXT];
        const int64_t size = files[i] < 0 ? files[i]
                                          : cb_system_call((uint64_t)files[i], (uintptr_t)text,
                                                           sizeof text - 1, 0, 0, CB_SYS_PREAD);
        text[size < 0 ? 0 : size] = '\0';
        cb_sampler_send(CB_SAMPLER_FILE, (uint64_t[]){i, size < 0 ? (uint64_t)-size : 0}, 2, text);
    }
}

/* Stands in for a driver where only files are read: empty samples give them their times. */
static bool read_nothing(const cb_sampler_request *unused, uint64_t *sample) {
    static uint64_t last_ns;
    (void)unused;
    sample[CB_SAMPLE_START] = last_ns;
    sample[CB_SAMPLE_END] = last_ns = cb_sampler_now();
    return sample[CB_SAMPLE_START] != 0;
}

/* The two clocks let the host place the sample, and see a suspend. */
static void send_sample(const cb_sampler_driver *driver) {
    static uint64_t sample[CB_SAMPLE_VALUES + CB_SAMPLER_MAX_COUNTERS];
    const size_t count = CB_SAMPLE_VALUES + request.count;
    for (size_t i = 0; i < count; i++) {
        sample[i] = 0;
    }
    if (!driver->read(&request, sample)) {
        return;
    }
    uint64_t spread = UINT64_MAX;
    for (int tries = 0; tries < CLOCK_PAIR_TRIES && spread > CLOCK_PAIR_TOLERANCE; tries++) {
        const uint64_t before = cb_sampler_now(), boottime = read_clock(CB_CLOCK_ID_BOOTTIME);
        const uint64_t took = cb_sampler_now() - before;
        if (took < spread) {
            spread = took;
            sample[CB_SAMPLE_NOW] = before + took / 2;
            sample[CB_SAMPLE_NOW_BOOTTIME] = boottime;
        }
    }
    cb_sampler_send(CB_SAMPLER_SAMPLE, sample, count, "");
}

/* True when `ready` has a sample. Does not return once the host has spoken or gone. */
static bool await(int ready, uint64_t timeout_ns) {
    cb_pollfd fds[] = {{INPUT_FD, CB_POLLIN, 0}, {ready, CB_POLLIN, 0}};
    cb_timespec timeout = {timeout_ns / SECOND, timeout_ns % SECOND};
    const int64_t result =
        cb_system_call((uintptr_t)fds, 2, (uintptr_t)&timeout, 0, 0, CB_SYS_PPOLL);
    must(result == -CB_EINTR ? 0 : result, "wait for a sample");
    if (fds[0].happened != 0) {
        char byte = 0;
        if (cb_system_call(INPUT_FD, (uintptr_t)&byte, 1, 0, 0, CB_SYS_READ) == 1) {
            finish(CB_SAMPLER_END, NULL, 0, "");
        }
        flush();
        leave(ABANDONED);
    }
    /* On an error too, which reading then names. */
    return fds[1].happened != 0;
}

static _Noreturn void run(const cb_sampler_driver *driver, int ready) {
    const uint64_t period = request.period_ns;
    uint64_t due = cb_sampler_now() + period, files_due = 0, flush_due = 0;
    for (;;) {
        uint64_t now = cb_sampler_now();
        if (now >= flush_due && output_size > 0) {
            flush();
            flush_due = now + FLUSH_PERIOD;
        }
        const bool timed = ready == CB_SAMPLER_NO_FD;
        const bool waiting = await(ready, !timed ? SECOND : due > now ? due - now : 0);
        now = cb_sampler_now();
        if (timed ? now < due : !waiting) {
            continue;
        }
        /* After a delay, the next sample is a whole period again. */
        due = (now - due < period / 2 ? due : now) + period;
        if (now >= files_due) {
            send_files();
            files_due = now + FILE_PERIOD - period % FILE_PERIOD / 2;
        }
        send_sample(driver);
    }
}

static const char *read_number(const char *at, uint64_t *value) {
    const char *const start = at;
    for (*value = 0; *at >= '0' && *at <= '9' && at - start < 18; at++) {
        *value = *value * 10 + (uint64_t)(*at - '0');
    }
    must(at > start ? 0 : -CB_EINVAL, "read its arguments");
    return at;
}

static void read_arguments(const char *const *words, size_t count) {
    const char *const tried = "read its arguments";
    must(count >= 2 && count - 2 <= CB_SAMPLER_MAX_FILES ? 0 : -CB_EINVAL, tried);
    must(*read_number(words[0], &request.period_ns) == '\0' ? 0 : -CB_EINVAL, tried);
    for (const char *at = words[1]; *at != '\0'; at += *at == ',') {
        uint64_t block = 0, index = 0;
        at = read_number(at, &block);
        must(*at == '.' && request.count < CB_SAMPLER_MAX_COUNTERS ? 0 : -CB_EINVAL, tried);
        at = read_number(at + 1, &index);
        request.counters[request.count++] = (cb_sampler_counter){(uint32_t)block, (uint32_t)index};
    }
    for (; file_count < count - 2; file_count++) {
        files[file_count] = open_file(words[2 + file_count], CB_O_RDONLY);
    }
}

/* The first driver whose node exists. A refusal is final. */
static const cb_sampler_driver *open_driver(int *device) {
    for (const cb_sampler_driver *const *each = cb_sampler_drivers; *each != NULL; each++) {
        const int64_t fd = open_file((*each)->node, (*each)->writes ? CB_O_RDWR : CB_O_RDONLY);
        if (fd != -CB_ENOENT) {
            cb_sampler_send(CB_SAMPLER_DRIVER, NULL, 0, (*each)->vendor);
            *device = (int)must(fd, (*each)->node);
            return *each;
        }
    }
    cb_sampler_fail(CB_ENOENT, "find a GPU driver that it knows");
}

void cb_sampler_main(const char *const *stack) {
    read_arguments(stack + 2, (uintptr_t)stack[0] - 1);
    if (request.period_ns == 0) {
        send_files();
    } else if (request.count == 0) {
        run(&(cb_sampler_driver){.read = read_nothing}, CB_SAMPLER_NO_FD);
    }
    int device = CB_SAMPLER_NO_FD;
    const cb_sampler_driver *driver = open_driver(&device);
    driver->describe(device);
    const int ready = driver->start(device, &request);
    if (request.period_ns == 0) {
        finish(CB_SAMPLER_END, NULL, 0, "");
    }
    run(driver, ready);
}
