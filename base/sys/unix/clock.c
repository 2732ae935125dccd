#include "base/sys/clock.h"

#include <time.h>

int64_t cb_now(void) {
    struct timespec now;
#ifdef CLOCK_BOOTTIME
    clock_gettime(CLOCK_BOOTTIME, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now); /* on macOS, this one counts sleep */
#endif
    return now.tv_sec * CB_SECOND + now.tv_nsec;
}

void cb_sleep(int64_t ns) {
    for (const int64_t end = cb_now() + ns; ns > 0; ns = end - cb_now()) {
        nanosleep(&(struct timespec){ns / CB_SECOND, ns % CB_SECOND}, NULL);
    }
}
