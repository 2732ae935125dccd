/* Decodes what SurfaceFlinger records of frames. */
#ifndef CB_BRIDGE_PERFETTO_FRAME_EVENTS_H
#define CB_BRIDGE_PERFETTO_FRAME_EVENTS_H

#include "bridge/perfetto/reader.h"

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

/* False for any other packet. */
bool cb_read_timeline_event(const cb_packet *packet, cb_timeline_event *event);

#endif
