#include "bridge/perfetto/ftrace.h"

#include "catalog/capture.h"

/* FtraceEventBundle, its FtraceClock and its CompactSched */
enum { BUNDLE_EVENT = 2, BUNDLE_COMPACT = 4, BUNDLE_CLOCK, BUNDLE_OWN_TIME, BUNDLE_BOOT_TIME };
enum { CLOCK_UNSPECIFIED = 0, CLOCK_MONO_RAW = 4 };
enum { SWITCH_TIMES = 1, WAKING_TIMES = 7 };

cb_ftrace cb_ftrace_of(const cb_packet *packet) {
    cb_ftrace bundle = {.clocks = packet->clocks, .clock = CB_CLOCK_BOOTTIME};
    if (packet->kind != CB_PACKET_FTRACE) {
        return bundle;
    }
    uint64_t clock = CLOCK_UNSPECIFIED, own_time = 0, boot_time = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        if (field.number == BUNDLE_COMPACT) {
            bundle.compact_sched = field.bytes;
        } else if (field.number == BUNDLE_CLOCK) {
            clock = field.value;
        } else if (field.number == BUNDLE_OWN_TIME) {
            own_time = field.value;
        } else if (field.number == BUNDLE_BOOT_TIME) {
            boot_time = field.value;
        }
    }
    /* A kernel without the boot clock gives a reading of both with each bundle. */
    if (clock != CLOCK_UNSPECIFIED && boot_time != 0) {
        bundle.offset_ns = boot_time - own_time;
    } else if (clock == CLOCK_MONO_RAW) {
        bundle.clock = CB_CLOCK_MONOTONIC_RAW;
    } else if (clock != CLOCK_UNSPECIFIED) {
        return (cb_ftrace){0};
    }
    bundle.wire = cb_wire_of(packet->payload);
    return bundle;
}

static bool to_trace_time(const cb_ftrace *bundle, uint64_t timestamp, int64_t *time_ns) {
    timestamp += bundle->offset_ns;
    return timestamp <= INT64_MAX &&
           cb_clocks_convert(bundle->clocks, bundle->clock, (int64_t)timestamp, time_ns) &&
           *time_ns >= 0;
}

bool cb_ftrace_next(cb_ftrace *bundle, cb_ftrace_event *event) {
    for (cb_field entry; cb_wire_next(&bundle->wire, &entry);) {
        if (entry.number != BUNDLE_EVENT) {
            continue;
        }
        *event = (cb_ftrace_event){0};
        uint64_t timestamp = 0;
        bool stamped = false;
        cb_wire wire = cb_wire_of(entry.bytes);
        for (cb_field field; cb_wire_next(&wire, &field);) {
            if (field.type == CB_WIRE_BYTES) {
                event->kind = field.number;
                event->payload = field.bytes;
            } else if (field.number == CB_FTRACE_TIMESTAMP) {
                timestamp = field.value;
                stamped = true;
            } else if (field.number == CB_FTRACE_TID) {
                event->tid = (int32_t)field.value;
            }
        }
        if (!wire.corrupt && stamped && to_trace_time(bundle, timestamp, &event->time_ns)) {
            return true;
        }
    }
    return false;
}

bool cb_ftrace_compact_range(const cb_ftrace *bundle, int64_t *first_ns, int64_t *last_ns) {
    uint64_t first = UINT64_MAX, last = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(bundle->compact_sched); cb_wire_next(&wire, &field);) {
        if (field.number != SWITCH_TIMES && field.number != WAKING_TIMES) {
            continue;
        }
        for (uint64_t time = 0, step; cb_take_varint(&field.bytes, &step);) {
            time += step;
            first = time < first ? time : first;
            last = time > last ? time : last;
        }
    }
    return first <= last && to_trace_time(bundle, first, first_ns) &&
           to_trace_time(bundle, last, last_ns);
}
