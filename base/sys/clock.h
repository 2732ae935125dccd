/* Deadlines, on a clock that no one can set and that runs on while the host sleeps. */
#ifndef CB_BASE_SYS_CLOCK_H
#define CB_BASE_SYS_CLOCK_H

#include <stdint.h>

#define CB_MILLISECOND INT64_C(1000000)
#define CB_SECOND INT64_C(1000000000)
/* Between two looks at something that is awaited. */
#define CB_POLL_INTERVAL (50 * CB_MILLISECOND)

int64_t cb_now(void);
/* Signals do not end the sleep. */
void cb_sleep(int64_t ns);

#endif
