/* Linux on arm64, with no C library. */
#ifndef CB_TOOLS_SAMPLER_LINUX_H
#define CB_TOOLS_SAMPLER_LINUX_H

#include <stdint.h>

typedef enum {
    CB_SYS_IOCTL = 29,
    CB_SYS_OPENAT = 56,
    CB_SYS_READ = 63,
    CB_SYS_WRITE = 64,
    CB_SYS_PREAD = 67,
    CB_SYS_PPOLL = 73,
    CB_SYS_EXIT_GROUP = 94,
    CB_SYS_CLOCK_GETTIME = 113,
    CB_SYS_MMAP = 222,
} cb_system_call_number;

enum { CB_AT_FDCWD = -100, CB_O_RDONLY = 0, CB_O_RDWR = 2, CB_PROT_READ = 1, CB_MAP_PRIVATE = 2 };
enum { CB_POLLIN = 1, CB_CLOCK_ID_MONOTONIC_RAW = 4, CB_CLOCK_ID_BOOTTIME = 7 };

typedef struct {
    uint64_t seconds, nanoseconds;
} cb_timespec;

typedef struct {
    int32_t fd;
    uint16_t events, happened;
} cb_pollfd;

/* The only way into the kernel, so that tests can put a driver in its place. Gives the result, or a
 * negated errno. A sixth argument is always 0. */
int64_t cb_system_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                       cb_system_call_number number);

/* The program. `stack` is argc and then argv, as the kernel leaves them. */
_Noreturn void cb_sampler_main(const char *const *stack);

#endif
