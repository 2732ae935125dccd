#include "bridge/perfetto/frame_events.h"

#include "base/range.h"
#include "bridge/perfetto/ftrace.h"

/* The messages of FrameTimelineEvent */
enum { COOKIE = 1, TOKEN = 2 };
enum { DISPLAY_PID = 3, DISPLAY_PRESENT = 4, DISPLAY_JANK = 7 };
enum { SURFACE_DISPLAY_TOKEN = 3, SURFACE_PID, SURFACE_LAYER, SURFACE_PRESENT, SURFACE_JANK = 9 };
enum { PRESENT_DROPPED = 4 };
/* GraphicsFrameEvent and its BufferEvent */
enum { BUFFER_EVENT = 1 };
enum { BUFFER_FRAME = 1, BUFFER_STEP, BUFFER_LAYER, BUFFER_DURATION, BUFFER_ID };

enum { FIELDS = SURFACE_JANK + 1 };

/* Gives the number of the one message in the payload, or 0, and its fields by number. */
static uint32_t read_body(const cb_packet *packet, cb_field at[FIELDS]) {
    cb_field body, field;
    cb_wire wire = cb_wire_of(packet->payload);
    if (!packet->timed || !cb_wire_next(&wire, &body)) {
        return 0;
    }
    memset(at, 0, FIELDS * sizeof *at);
    for (wire = cb_wire_of(body.bytes); cb_wire_next(&wire, &field);) {
        at[field.number < FIELDS ? field.number : 0] = field;
    }
    return body.number;
}

bool cb_read_timeline_event(const cb_packet *packet, cb_timeline_event *event) {
    cb_field at[FIELDS];
    const uint32_t kind = packet->kind == CB_PACKET_FRAME_TIMELINE ? read_body(packet, at) : 0;
    if (kind == 0 || kind > CB_TIMELINE_END) {
        return false;
    }
    const bool display = kind <= CB_ACTUAL_DISPLAY;
    *event = (cb_timeline_event){
        .kind = (cb_timeline_kind)kind,
        .cookie = (int64_t)at[COOKIE].value,
        .token = (int64_t)at[TOKEN].value,
        .display_token = (int64_t)at[display ? TOKEN : SURFACE_DISPLAY_TOKEN].value,
        .pid = (int32_t)at[display ? DISPLAY_PID : SURFACE_PID].value,
        .jank = (uint32_t)at[display ? DISPLAY_JANK : SURFACE_JANK].value,
        .dropped = at[display ? DISPLAY_PRESENT : SURFACE_PRESENT].value == PRESENT_DROPPED,
        .layer = at[SURFACE_LAYER].bytes};
    return true;
}

bool cb_read_buffer_event(const cb_packet *packet, cb_buffer_event *event) {
    cb_field at[FIELDS];
    if (packet->kind != CB_PACKET_BUFFER_EVENT) {
        return false;
    }
    *event = (cb_buffer_event){.step = CB_BUFFER_INCOMPLETE};
    if (read_body(packet, at) != BUFFER_EVENT || at[BUFFER_STEP].value == 0) {
        return true;
    }
    const uint64_t step = at[BUFFER_STEP].value;
    /* A fence fires at the end of its duration. */
    const bool fence = step == CB_BUFFER_DRAWN || step == CB_BUFFER_PRESENTED;
    if (!fence && step != CB_BUFFER_QUEUED && step != CB_BUFFER_LATCHED) {
        return false;
    }
    if (at[BUFFER_FRAME].number == 0 || at[BUFFER_DURATION].value > CB_TIME_MAX_NS) {
        return true;
    }
    *event = (cb_buffer_event){.step = (cb_buffer_step)step,
                               .time_ns =
                                   cb_time_clamp(cb_time_clamp(packet->time_ns) +
                                                 (fence ? (int64_t)at[BUFFER_DURATION].value : 0)),
                               .frame_number = (uint32_t)at[BUFFER_FRAME].value,
                               .buffer_id = (uint32_t)at[BUFFER_ID].value,
                               .layer = at[BUFFER_LAYER].bytes};
    return true;
}

bool cb_read_marker_loss(const cb_packet *packet, int64_t *time_ns) {
    if (packet->kind != CB_PACKET_FTRACE ||
        cb_wire_find(packet->payload, CB_BUNDLE_LOST_EVENTS).value == 0) {
        return false;
    }
    cb_ftrace bundle = cb_ftrace_of(packet);
    cb_ftrace_event first = {0};
    const bool timed = cb_ftrace_next(&bundle, CB_FTRACE_ANY, &first);
    *time_ns = first.time_ns;
    return timed;
}
