#include "bridge/device/timer_bounds.h"

#include "base/sys/clock.h"

#define UPTIME_STEP (10 * CB_MILLISECOND)
/* The device's crystal and the host's are taken to differ by at most 200 parts per million. */
#define DRIFT_DIVISOR 5000

cb_timer_bounds cb_timer_bounds_from(int64_t host_ns, int64_t uptime_ns) {
    return (cb_timer_bounds){.host_ns = host_ns, .uptime_ns = uptime_ns};
}

void cb_timer_bounds_add(cb_timer_bounds *bounds, int64_t stamp_ns, int64_t arrived_host_ns) {
    const int64_t elapsed = arrived_host_ns - bounds->host_ns;
    const int64_t arrived_by = bounds->uptime_ns + UPTIME_STEP + elapsed + elapsed / DRIFT_DIVISOR;
    cb_timer_bounds_join(bounds, &(cb_timer_bounds){.lowest_ns = bounds->uptime_ns - stamp_ns,
                                                    .highest_ns = arrived_by - stamp_ns,
                                                    .samples = 1});
}

void cb_timer_bounds_join(cb_timer_bounds *bounds, const cb_timer_bounds *other) {
    if (other->samples == 0) {
        return;
    }
    if (bounds->samples == 0 || other->lowest_ns > bounds->lowest_ns) {
        bounds->lowest_ns = other->lowest_ns;
    }
    if (bounds->samples == 0 || other->highest_ns < bounds->highest_ns) {
        bounds->highest_ns = other->highest_ns;
    }
    bounds->samples += other->samples;
}

bool cb_timer_bounds_result(const cb_timer_bounds *bounds, int64_t *offset_ns,
                            int64_t *uncertainty_ns) {
    *uncertainty_ns = (bounds->highest_ns - bounds->lowest_ns + 1) / 2;
    *offset_ns = bounds->lowest_ns + *uncertainty_ns;
    return bounds->samples > 0 && bounds->lowest_ns <= bounds->highest_ns;
}
