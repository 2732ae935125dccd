/* Frames that have no deadline of their own, as a game's: a layer's buffers, a process's fences or
 * its markers. Each lasts from the end of the one before to its own end. */
#ifndef CB_BRIDGE_DERIVE_GAME_FRAMES_H
#define CB_BRIDGE_DERIVE_GAME_FRAMES_H

#include "base/sorter.h"
#include "bridge/derive/frame.h"
#include "bridge/perfetto/frame_events.h"
#include "bridge/perfetto/slices.h"

/* Whose frames to read. */
typedef struct {
    cb_frame_source source;
    uint32_t layer; /* of buffers */
    int32_t pid;    /* 0 when unknown */
    int32_t tid;    /* that queued the fences; 0 for any */
} cb_game_id;

/* Start from {0}. */
typedef struct {
    cb_sorter steps;        /* the events of buffers and fences, by frame number */
    cb_record_queue ends;   /* one record for each buffer, fence and marker */
    cb_record_queue pacing; /* Swappy's counters and any losses, by time */
    /* The waits for the GPU: `group` is the pid, `key` when the buffer was queued, and a to b the
     * wait. */
    cb_record_queue waits;
    int64_t target_ns; /* of a frame that Swappy does not pace */
    bool fixed_target; /* it holds for every frame */
} cb_game_frames;

void cb_game_add_buffer(cb_game_frames *game, const cb_buffer_event *event, size_t layer,
                        uint32_t losses);
bool cb_game_wants(const char *slice_name);
/* True when the slice marks the queueing of a buffer. */
bool cb_game_add_fence(cb_game_frames *game, const cb_slice *slice);
void cb_game_add_marker(cb_game_frames *game, const cb_slice *slice);
/* Markers have no numbers that would show a loss. */
void cb_game_add_loss(cb_game_frames *game, int64_t time_ns);
void cb_game_add_counter(cb_game_frames *game, const cb_atrace_counter *counter);

/* Once, after the last event. `pid_of` gives the process whose waits a layer's buffers are, or 0
 * to leave them out. */
bool cb_game_finish(cb_game_frames *game, int32_t (*pid_of)(void *user, size_t layer), void *user,
                    cb_diag *diag);
/* Sets `target_ns` to the median frame time. `paced_ns` becomes Swappy's usual target if that holds
 * for most frames, else 0. */
bool cb_game_find_target(cb_game_frames *game, cb_game_id id, int64_t *paced_ns, cb_diag *diag);
/* Visits the frames in order of time. `layer` is their layer's name. */
bool cb_game_each(cb_game_frames *game, cb_game_id id, const char *layer, cb_frame_fn visit,
                  void *user, cb_diag *diag);
void cb_game_free(cb_game_frames *game);

#endif
