#include "bridge/device/wait.h"

#include <errno.h>
#include <time.h>

int64_t cb_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * CB_SECOND + now.tv_nsec;
}

bool cb_wait_for(struct pollfd *fds, size_t count, int64_t deadline) {
    for (int64_t left = deadline - cb_now(); left > 0; left = deadline - cb_now()) {
        struct timespec limit = {left / CB_SECOND, left % CB_SECOND};
        int ready = ppoll(fds, count, &limit, NULL);
        if (ready >= 0 || errno != EINTR) {
            return ready > 0;
        }
    }
    return false;
}

void cb_sleep(int64_t ns) { cb_wait_for(NULL, 0, cb_now() + ns); }
