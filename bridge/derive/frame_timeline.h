/* Joins FrameTimeline's events, the slices of the threads that drew and their fences into frames.
 */
#ifndef CB_BRIDGE_DERIVE_FRAME_TIMELINE_H
#define CB_BRIDGE_DERIVE_FRAME_TIMELINE_H

#include "base/sorter.h"
#include "bridge/derive/frame.h"
#include "bridge/perfetto/frame_events.h"
#include "bridge/perfetto/interned.h"
#include "bridge/perfetto/slices.h"

/* Start from {0}. */
typedef struct {
    cb_sorter events;                      /* by cookie */
    cb_record_queue parts;                 /* by process and token */
    cb_record_queue tokenless[CB_THREADS]; /* slices by process and time */
    uint64_t actual_count;
    cb_range range; /* from the first event to the last */
} cb_frame_timeline;

/* `layer` indexes the texts that cb_timeline_each is given. */
void cb_timeline_add_event(cb_frame_timeline *timeline, const cb_timeline_event *event,
                           int64_t time_ns, size_t layer);
/* The thread whose work on a frame a slice of this name is, or CB_THREADS. */
cb_thread cb_timeline_thread(const char *slice_name);
void cb_timeline_add_slice(cb_frame_timeline *timeline, const cb_slice *slice);
/* Once, after the last event and slice. */
bool cb_timeline_finish(cb_frame_timeline *timeline, cb_diag *diag);
/* Visits every frame, by process and then token. `waits` is as in game_frames.h. */
bool cb_timeline_each(cb_frame_timeline *timeline, const cb_interned *layers,
                      cb_record_queue *waits, cb_frame_fn visit, void *user, cb_diag *diag);
void cb_timeline_free(cb_frame_timeline *timeline);

#endif
