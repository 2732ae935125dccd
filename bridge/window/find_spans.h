/* Finds the spans of --by among an input's frames, GPU stages and markers. */
#ifndef CB_BRIDGE_WINDOW_FIND_SPANS_H
#define CB_BRIDGE_WINDOW_FIND_SPANS_H

#include "bridge/input/stages.h"
#include "bridge/perfetto/vulkan.h"
#include "bridge/window/spans.h"
#include "bridge/window/window.h"

typedef struct {
    cb_stages *stages;
    cb_frames *frames; /* which also tell the app and the processes */
    cb_vulkan *vulkan;
    const cb_window *window; /* NULL for all time */
} cb_span_input;

/* Markers are collected before the rest is known. Start from {0}. */
typedef struct {
    cb_sorter sorted;
    cb_interned names;
    uint64_t instants;
} cb_span_markers;

bool cb_span_markers_want(const cb_by *by, const char *name);
bool cb_span_markers_add(cb_span_markers *markers, const cb_slice *slice, cb_diag *diag);
void cb_span_markers_free(cb_span_markers *markers);

/* Finding none is an error that says what to record. Free the spans either way. */
bool cb_find_spans(cb_spans *spans, const cb_span_input *input, cb_span_markers *markers,
                   cb_diag *diag);

#endif
