/* What a window or --by can be tied to: a trace's frames, markers and triggers. */
#ifndef CB_BRIDGE_WINDOW_LANDMARKS_H
#define CB_BRIDGE_WINDOW_LANDMARKS_H

#include "bridge/derive/frames.h"
#include "bridge/derive/stream.h"
#include "bridge/window/find_spans.h"

typedef struct {
    const cb_window_spec *spec;
    const char *app; /* NULL or "" for every app */
    cb_frame_options options;
    cb_by by;
    cb_packet_fn on_packet; /* may be NULL; sees every packet of the scan */
    void *user;

    cb_stream *stream;
    cb_range bounds; /* of the whole input */
    cb_sorter marks; /* the spec's markers or triggers, by start */
    cb_span_markers span_markers;
    cb_vulkan vulkan;
} cb_landmarks;

/* Loads an open stream. Start from the members before `stream`, and free it either way. */
bool cb_landmarks_scan(cb_landmarks *landmarks, cb_stream *stream, const cb_device_info *device,
                       cb_diag *diag);
/* `frame` is set for a jank window. */
bool cb_landmarks_window(cb_landmarks *landmarks, const cb_catalog *catalog, cb_window *window,
                         cb_frame *frame, cb_diag *diag);
/* The spans of `by` in the window, which may be NULL. Free them either way. */
bool cb_landmarks_spans(cb_landmarks *landmarks, const cb_window *window, cb_spans *spans,
                        cb_diag *diag);
/* Whether the frame is janky, and the app's or, with no app in question, the display's. */
bool cb_landmarks_may_judge(const cb_landmarks *landmarks, const cb_frame *frame);
void cb_landmarks_free(cb_landmarks *landmarks);

#endif
