/* Deadlines, on a clock that no one can set and that runs on while the host sleeps. */
#ifndef CB_BRIDGE_DEVICE_WAIT_H
#define CB_BRIDGE_DEVICE_WAIT_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CB_MILLISECOND INT64_C(1000000)
#define CB_SECOND INT64_C(1000000000)
/* Between two looks at something that is awaited. */
#define CB_POLL_INTERVAL (50 * CB_MILLISECOND)

int64_t cb_now(void);
/* False when the deadline passes first. Signals do not end the wait. */
bool cb_wait_for(struct pollfd *fds, size_t count, int64_t deadline);
void cb_sleep(int64_t ns);

#endif
