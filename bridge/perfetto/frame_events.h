/* Decodes what SurfaceFlinger records of frames. */
#ifndef CB_BRIDGE_PERFETTO_FRAME_EVENTS_H
#define CB_BRIDGE_PERFETTO_FRAME_EVENTS_H

#include "bridge/perfetto/reader.h"

enum { CB_PACKET_BUFFER_EVENT = 57 };

/* The fields of FrameTimelineEvent. */
typedef enum {
    CB_EXPECTED_DISPLAY = 1,
    CB_ACTUAL_DISPLAY,
    CB_EXPECTED_SURFACE,
    CB_ACTUAL_SURFACE,
    CB_TIMELINE_END,
} cb_timeline_kind;

typedef struct {
    cb_timeline_kind kind;
    int64_t cookie; /* ties an end to its start */
    int64_t token, display_token;
    int32_t pid;
    uint32_t jank;
    bool dropped;
    cb_bytes layer;
} cb_timeline_event;

/* The values of GraphicsFrameEvent.BufferEventType that time a frame. */
typedef enum {
    CB_BUFFER_INCOMPLETE, /* it lacks its time, its type or its frame */
    CB_BUFFER_QUEUED = 2,
    CB_BUFFER_DRAWN = 4, /* its acquire fence fired */
    CB_BUFFER_LATCHED = 5,
    CB_BUFFER_PRESENTED = 8,
} cb_buffer_step;

typedef struct {
    cb_buffer_step step;
    int64_t time_ns;
    uint32_t frame_number, buffer_id;
    cb_bytes layer;
} cb_buffer_event;

/* Both are false for any other packet. */
bool cb_read_timeline_event(const cb_packet *packet, cb_timeline_event *event);
bool cb_read_buffer_event(const cb_packet *packet, cb_buffer_event *event);
/* Whether the kernel lost events, and so perhaps markers, just before `*time_ns`. */
bool cb_read_marker_loss(const cb_packet *packet, int64_t *time_ns);

#endif
