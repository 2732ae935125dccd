/* frame.rate and frame.gpu.time, from the frames that stand for the app. */
#ifndef CB_BRIDGE_DERIVE_FRAME_TRACKS_H
#define CB_BRIDGE_DERIVE_FRAME_TRACKS_H

#include "bridge/derive/frames.h"
#include "bridge/input/source.h"

/* Start from {0}, and free `frames`. */
typedef struct {
    cb_sorter frames;
    bool has_rate, has_gpu_time;
    uint32_t rate_group, gpu_time_group;
} cb_frame_tracks;

/* Adds the tracks that the finished frames have values for to the source's counters. */
bool cb_frame_tracks_add(cb_frame_tracks *tracks, cb_frames *frames, cb_source *source,
                         cb_diag *diag);
bool cb_frame_tracks_feed(cb_frame_tracks *tracks, const cb_sample_sink *samples, cb_diag *diag);

#endif
