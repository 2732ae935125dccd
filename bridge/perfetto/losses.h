/* What a trace says that it lost: TraceStats, FtraceStats, and gaps in sequences and bundles. */
#ifndef CB_BRIDGE_PERFETTO_LOSSES_H
#define CB_BRIDGE_PERFETTO_LOSSES_H

#include "base/map.h"
#include "bridge/perfetto/reader.h"

/* Start from {0}. */
typedef struct {
    cb_buf trace_stats;              /* the last TraceStats, as its counts are cumulative */
    cb_buf ftrace_start, ftrace_end; /* FtraceStats */
    cb_map sequence_losses;
    uint64_t packet_losses, lossy_bundles;
} cb_losses;

typedef enum { CB_SEVERITY_INFO, CB_SEVERITY_WARNING, CB_SEVERITY_LOSS } cb_severity;

/* `name` is that of Perfetto's `stats` table, where it has one. */
typedef struct {
    cb_severity severity;
    const char *name, *meaning;
    uint64_t count;
} cb_loss;

typedef enum {
    CB_FTRACE_EVENT_ENABLED, /* or not asked for */
    CB_FTRACE_EVENT_UNKNOWN, /* the kernel does not have it */
    CB_FTRACE_EVENT_FAILED,  /* it could not be enabled, as when a retail build forbids it */
} cb_ftrace_event_state;

/* Give it every packet. */
bool cb_losses_feed(cb_losses *losses, const cb_packet *packet, cb_diag *diag);
/* Visits every kind of loss, with a count of 0 where there was none. */
void cb_losses_each(const cb_losses *losses, void (*visit)(void *user, cb_loss loss), void *user);
/* Whether the buffer at that index of the config lost data. */
bool cb_buffer_lost(const cb_losses *losses, size_t buffer);
/* `event` is as in the config: "power/gpu_frequency". */
cb_ftrace_event_state cb_ftrace_state(const cb_losses *losses, const char *event);
void cb_losses_free(cb_losses *losses);

#endif
