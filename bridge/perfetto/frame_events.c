#include "bridge/perfetto/frame_events.h"

/* The messages of FrameTimelineEvent */
enum { COOKIE = 1, TOKEN = 2 };
enum { DISPLAY_PID = 3, DISPLAY_PRESENT = 4, DISPLAY_JANK = 7 };
enum { SURFACE_DISPLAY_TOKEN = 3, SURFACE_PID, SURFACE_LAYER, SURFACE_PRESENT, SURFACE_JANK = 9 };
enum { PRESENT_DROPPED = 4 };

bool cb_read_timeline_event(const cb_packet *packet, cb_timeline_event *event) {
    cb_field body, field, at[SURFACE_JANK + 1];
    cb_wire wire = cb_wire_of(packet->payload);
    if (packet->kind != CB_PACKET_FRAME_TIMELINE || !packet->timed || !cb_wire_next(&wire, &body) ||
        body.number > CB_TIMELINE_END) {
        return false;
    }
    memset(at, 0, sizeof at);
    for (wire = cb_wire_of(body.bytes); cb_wire_next(&wire, &field);) {
        at[field.number < CB_COUNT_OF(at) ? field.number : 0] = field;
    }
    const bool display = body.number <= CB_ACTUAL_DISPLAY;
    *event = (cb_timeline_event){
        .kind = (cb_timeline_kind)body.number,
        .cookie = (int64_t)at[COOKIE].value,
        .token = (int64_t)at[TOKEN].value,
        .display_token = (int64_t)at[display ? TOKEN : SURFACE_DISPLAY_TOKEN].value,
        .pid = (int32_t)at[display ? DISPLAY_PID : SURFACE_PID].value,
        .jank = (uint32_t)at[display ? DISPLAY_JANK : SURFACE_JANK].value,
        .dropped = at[display ? DISPLAY_PRESENT : SURFACE_PRESENT].value == PRESENT_DROPPED,
        .layer = at[SURFACE_LAYER].bytes};
    return true;
}
