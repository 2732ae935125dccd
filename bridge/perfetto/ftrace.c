#include "bridge/perfetto/ftrace.h"

#include "catalog/capture.h"

/* FtraceEventBundle, its FtraceClock and its CompactSched */
enum { BUNDLE_EVENT = 2, BUNDLE_COMPACT = 4, BUNDLE_CLOCK, BUNDLE_OWN_TIME, BUNDLE_BOOT_TIME };
enum { BUNDLE_DESCRIPTOR = 11, DESCRIPTOR_KIND = 1, DESCRIPTOR_MESSAGE, DESCRIPTOR_GROUP };
/* GenericFtraceEvent and its Field. DescriptorProto and FieldDescriptorProto start alike. */
enum { OLD_GENERIC = 327, FIRST_DENSE = 65536, MOST_DESCRIPTORS = 1024 };
enum { GENERIC_NAME = 1, GENERIC_FIELD = 2, FIELD_NUMBER = 3, FIELD_TEXT = 3, FIELD_UINT = 5 };
enum { CLOCK_UNSPECIFIED = 0, CLOCK_MONO_RAW = 4 };
enum { SWITCH_TIMES = 1, WAKING_TIMES = 7 };

cb_ftrace cb_ftrace_of(const cb_packet *packet) {
    cb_ftrace bundle = {.clocks = packet->clocks, .clock = CB_CLOCK_BOOTTIME};
    if (packet->kind != CB_PACKET_FTRACE) {
        return bundle;
    }
    uint64_t clock = CLOCK_UNSPECIFIED, own_time = 0, boot_time = 0;
    cb_field field;
    cb_bytes rest = packet->payload;
    for (cb_wire wire = cb_wire_of(rest); cb_wire_next(&wire, &field); rest = wire.rest) {
        if (field.number == BUNDLE_DESCRIPTOR && bundle.descriptors.data == NULL) {
            bundle.descriptors = rest;
        } else if (field.number == BUNDLE_COMPACT) {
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

bool cb_ftrace_next_time(cb_ftrace *bundle, int64_t *time_ns) {
    for (cb_field entry; cb_wire_next(&bundle->wire, &entry);) {
        cb_field field = {0};
        cb_wire wire = cb_wire_of(entry.number == BUNDLE_EVENT ? entry.bytes : (cb_bytes){0});
        while (cb_wire_next(&wire, &field)) {
            if (field.number == CB_FTRACE_TIMESTAMP && field.type != CB_WIRE_BYTES &&
                to_trace_time(bundle, field.value, time_ns)) {
                return true;
            }
        }
    }
    return false;
}

bool cb_ftrace_next(cb_ftrace *bundle, uint32_t kind, cb_ftrace_event *event) {
    cb_wire entries = bundle->wire; /* which stays in registers */
    for (cb_field entry; cb_wire_next(&entries, &entry);) {
        if (entry.number != BUNDLE_EVENT) {
            continue;
        }
        cb_field payload = {0};
        uint64_t timestamp = 0, tid = 0;
        bool stamped = false;
        cb_wire wire = cb_wire_of(entry.bytes);
        for (cb_field field; cb_wire_next(&wire, &field);) {
            if (field.type == CB_WIRE_BYTES) {
                payload = field;
            } else if (field.number == CB_FTRACE_TIMESTAMP) {
                timestamp = field.value;
                stamped = true;
            } else if (field.number == CB_FTRACE_TID) {
                tid = field.value;
            }
        }
        int64_t time_ns = 0;
        if (!wire.corrupt && stamped && (kind == CB_FTRACE_ANY || kind == payload.number) &&
            to_trace_time(bundle, timestamp, &time_ns)) {
            *event =
                (cb_ftrace_event){time_ns, (int32_t)tid, payload.number, .payload = payload.bytes};
            bundle->wire = entries;
            return true;
        }
    }
    bundle->wire = entries;
    return false;
}

bool cb_ftrace_name_generic(const cb_ftrace *bundle, cb_ftrace_event *event) {
    if (event->kind == OLD_GENERIC) {
        event->name = cb_wire_find(event->payload, GENERIC_NAME).bytes;
    }
    cb_wire wire = cb_wire_of(bundle->descriptors);
    cb_field field;
    for (size_t i = 0; event->kind >= FIRST_DENSE && event->name.size == 0 &&
                       i < MOST_DESCRIPTORS && cb_wire_next(&wire, &field);
         i++) {
        if (field.number == BUNDLE_DESCRIPTOR &&
            cb_wire_find(field.bytes, DESCRIPTOR_KIND).value == event->kind) {
            event->descriptor = cb_wire_find(field.bytes, DESCRIPTOR_MESSAGE).bytes;
            event->name = cb_wire_find(event->descriptor, GENERIC_NAME).bytes;
            event->group = cb_wire_find(field.bytes, DESCRIPTOR_GROUP).bytes;
        }
    }
    return event->name.size > 0;
}

bool cb_ftrace_is(const cb_ftrace_event *event, const char *name, int64_t kind) {
    if (event->name.size == 0) {
        return name[0] != '\0' && event->kind == kind;
    }
    const char *slash = strchr(name, '/');
    const size_t group = slash != NULL ? (size_t)(slash - name) : 0;
    return cb_bytes_equal(event->name, slash != NULL ? slash + 1 : name) &&
           (event->group.size == 0 || group == 0 ||
            (event->group.size == group && memcmp(event->group.data, name, group) == 0));
}

cb_field cb_ftrace_field(const cb_ftrace_event *event, const char *name, int64_t number) {
    if (event->name.size == 0) {
        return cb_wire_find(event->payload, (uint32_t)number);
    }
    const bool dense = event->descriptor.size > 0;
    cb_field field, value = {0};
    for (cb_wire wire = cb_wire_of(dense ? event->descriptor : event->payload);
         cb_wire_next(&wire, &field);) {
        if (field.number != GENERIC_FIELD ||
            !cb_bytes_equal(cb_wire_find(field.bytes, GENERIC_NAME).bytes, name)) {
            continue;
        }
        if (dense) {
            return cb_wire_find(event->payload,
                                (uint32_t)cb_wire_find(field.bytes, FIELD_NUMBER).value);
        }
        for (uint32_t form = FIELD_TEXT; value.number == 0 && form <= FIELD_UINT; form++) {
            value = cb_wire_find(field.bytes, form);
        }
    }
    return value;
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
