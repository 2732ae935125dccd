/* Walks the events of an ftrace bundle, in trace time. */
#ifndef CB_BRIDGE_PERFETTO_FTRACE_H
#define CB_BRIDGE_PERFETTO_FTRACE_H

#include "bridge/perfetto/reader.h"

typedef struct {
    int64_t time_ns;
    int32_t tid;
    uint32_t kind; /* the payload's field number in FtraceEvent, such as CB_FTRACE_PRINT */
    cb_bytes payload;
    /* Of a generic event, once it is named. Only the dense encoding has the last two. */
    cb_bytes name, group, descriptor;
} cb_ftrace_event;

typedef struct {
    cb_wire wire;
    const cb_clocks *clocks;
    uint32_t clock;
    uint64_t offset_ns;
    cb_bytes descriptors;   /* the bundle from its first descriptor of generic events on */
    cb_bytes compact_sched; /* not walked by cb_ftrace_next */
} cb_ftrace;

/* A packet of another kind has no events. */
cb_ftrace cb_ftrace_of(const cb_packet *packet);
enum { CB_FTRACE_ANY = 0 };
/* The next of that kind. Skips events that are malformed or have no usable time. */
bool cb_ftrace_next(cb_ftrace *bundle, uint32_t kind, cb_ftrace_event *event);
/* Only the time of the next event, which is much quicker. */
bool cb_ftrace_next_time(cb_ftrace *bundle, int64_t *time_ns);
/* Finds the name of an event that has no message of its own. False for any other. */
bool cb_ftrace_name_generic(const cb_ftrace *bundle, cb_ftrace_event *event);
/* Whether it is the event "group/name", whose own message, if it has one, is `kind`. */
bool cb_ftrace_is(const cb_ftrace_event *event, const char *name, int64_t kind);
/* A generic event's field by name, and any other's by number. Zeroed when it is absent. */
cb_field cb_ftrace_field(const cb_ftrace_event *event, const char *name, int64_t number);
/* The times of the first and last scheduling event in the compact form; false without any. */
bool cb_ftrace_compact_range(const cb_ftrace *bundle, int64_t *first_ns, int64_t *last_ns);

#endif
