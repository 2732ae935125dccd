/* Any input, through the engine: the tracks that it has, and their rows and its slices for a sink.
 *
 *     cb_source_open(&stream.source, ...) && cb_stream_load(&stream, ...) &&
 *     cb_stream_select(&stream, ...) && cb_stream_run(&stream, &sink, ...)
 */
#ifndef CB_BRIDGE_DERIVE_STREAM_H
#define CB_BRIDGE_DERIVE_STREAM_H

#include "bridge/derive/engine.h"
#include "bridge/derive/frame_tracks.h"
#include "bridge/derive/stage_activity.h"

/* Start from {0}, or with `frames.options`, `frames.app` and `markers`. It must not move once it is
 * loaded. */
typedef struct {
    cb_source source;
    cb_frames frames;
    cb_slice_sink markers; /* optional: takes the slices that are no GPU stages, while loading */
    cb_stage_activity activity;
    cb_frame_tracks frame_tracks;
    cb_derived_tracks all;
    CB_VEC(cb_derived_track *) selected;
    cb_checks checks;
    cb_engine *engine;

    /* Once it is checked: */
    bool checked;
    cb_range range;       /* of its values and stages */
    int64_t first_end_ns; /* the earliest end of a sample, or start of a stage */
    uint64_t gaps;
} cb_stream;

typedef bool (*cb_track_filter)(const void *user, const cb_track *track);

/* Loads the open source, and selects every track. An export is checked too, as is a trace that is
 * to be merged, and both are refused without any value. */
bool cb_stream_load(cb_stream *stream, const cb_load_options *options, cb_diag *diag);
/* Only the tracks that `wanted` accepts are computed. NULL accepts all. */
bool cb_stream_select(cb_stream *stream, cb_track_filter wanted, const void *user, cb_diag *diag);
/* The selected ones, as rows number them. The list lasts until the next selection or check. */
cb_tracks cb_stream_tracks(const cb_stream *stream);
/* One pass, after which each track knows its counts and whether it is unreliable. It may be run
 * again. */
bool cb_stream_run(cb_stream *stream, const cb_sink *sink, cb_diag *diag);
/* For a sink that must know those beforehand: a pass of its own, unless there has been one. Tracks
 * without any value are no longer selected, and only those selected by now are judged. */
bool cb_stream_check(cb_stream *stream, cb_diag *diag);
/* Safe on a zeroed stream. */
void cb_stream_close(cb_stream *stream);

/* A cb_track_filter: the metrics, and the counters that feed none. */
bool cb_is_main_track(const void *unused, const cb_track *track);

#endif
