/* What a trace says about its own losses and faults. */
#ifndef CB_REPORT_HEALTH_H
#define CB_REPORT_HEALTH_H

#include "bridge/report/signals.h"

/* Start from {0}. */
typedef struct {
    cb_buf trace_stats;              /* the last TraceStats, as its counts are cumulative */
    cb_buf ftrace_start, ftrace_end; /* FtraceStats */
    cb_map sequence_losses;
    uint64_t packet_losses;
} cb_health;

bool cb_health_feed(cb_health *health, const cb_packet *packet, cb_diag *diag);
/* Whether the kernel did not know the event, or failed to enable it. */
bool cb_health_lacks_event(const cb_health *health, const char *event);
void cb_health_free(cb_health *health);

/* After the metrics, which may name counters that have no spec. */
void cb_report_health(cb_report *report, const cb_health *health, const cb_signals *signals,
                      uint64_t dropped_stages);

#endif
