/* Walks the events of an ftrace bundle, in trace time. */
#ifndef CB_BRIDGE_PERFETTO_FTRACE_H
#define CB_BRIDGE_PERFETTO_FTRACE_H

#include "bridge/perfetto/reader.h"

/* Payloads of FtraceEvent. */
enum {
    CB_FTRACE_GPU_FREQUENCY = 332,
    CB_FTRACE_GPU_MEMORY = 340,
    CB_FTRACE_TEMPERATURE = 341,
    CB_FTRACE_GPU_WORK = 488,
    CB_FTRACE_KGSL_FREQUENCY = 509,
    CB_FTRACE_DEVFREQ = 541,
};

typedef struct {
    int64_t time_ns;
    int32_t tid;
    uint32_t kind; /* the payload's field number in FtraceEvent, such as CB_FTRACE_PRINT */
    cb_bytes payload;
} cb_ftrace_event;

typedef struct {
    cb_wire wire;
    const cb_clocks *clocks;
    uint32_t clock;
    uint64_t offset_ns;
    cb_bytes compact_sched; /* not walked by cb_ftrace_next */
} cb_ftrace;

/* A packet of another kind has no events. */
cb_ftrace cb_ftrace_of(const cb_packet *packet);
/* Skips events that are malformed or have no usable time. */
bool cb_ftrace_next(cb_ftrace *bundle, cb_ftrace_event *event);
/* The times of the first and last scheduling event in the compact form; false without any. */
bool cb_ftrace_compact_range(const cb_ftrace *bundle, int64_t *first_ns, int64_t *last_ns);

#endif
