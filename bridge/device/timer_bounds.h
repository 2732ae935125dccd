/* Bounds on BOOTTIME minus a profiler's own timer, from two facts: no sample is stamped before
 * the profiler starts, and none is stamped after it reaches the host. */
#ifndef CB_BRIDGE_DEVICE_TIMER_BOUNDS_H
#define CB_BRIDGE_DEVICE_TIMER_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t host_ns, uptime_ns;
    int64_t lowest_ns, highest_ns;
    uint64_t samples;
} cb_timer_bounds;

/* `uptime_ns` is /proc/uptime, read after the host's clock showed `host_ns` and before the
 * profiler started. All times here are from 0 to INT64_MAX / 4. */
cb_timer_bounds cb_timer_bounds_from(int64_t host_ns, int64_t uptime_ns);
void cb_timer_bounds_add(cb_timer_bounds *bounds, int64_t stamp_ns, int64_t arrived_host_ns);
/* Narrows `bounds`, which may be zeroed, by another run on the same timer. */
void cb_timer_bounds_join(cb_timer_bounds *bounds, const cb_timer_bounds *other);
/* The middle, and the most that it can be wrong by. False without samples, or if no offset fits. */
bool cb_timer_bounds_result(const cb_timer_bounds *bounds, int64_t *offset_ns,
                            int64_t *uncertainty_ns);

#endif
