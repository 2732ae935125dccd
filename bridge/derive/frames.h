/* Joins FrameTimeline's events, and the slices of the threads that drew them, into frames. */
#ifndef CB_BRIDGE_DERIVE_FRAMES_H
#define CB_BRIDGE_DERIVE_FRAMES_H

#include "base/range.h"
#include "base/sorter.h"
#include "bridge/perfetto/processes.h"
#include "bridge/perfetto/slices.h"

/* Bits of FrameTimelineEvent.JankType. */
enum {
    CB_JANK_NONE = 1,
    CB_JANK_SF_SCHEDULING = 2,
    CB_JANK_DISPLAY_HAL = 8,
    CB_JANK_SF_CPU = 16,
    CB_JANK_SF_GPU = 32,
    CB_JANK_APP = 64,
    CB_JANK_SF_STUFFING = 512,
};

typedef enum { CB_THREAD_MAIN, CB_THREAD_RENDER, CB_THREADS } cb_thread;

/* From best to worst. */
typedef enum {
    CB_BUDGET_UNKNOWN,
    CB_BUDGET_WITHIN,
    CB_BUDGET_LATE, /* took less than the budget, but was not done by the deadline */
    CB_BUDGET_OVER,
} cb_budget;

typedef struct {
    bool known;
    int64_t busy_ns, start_ns, end_ns;
} cb_thread_work;

/* All layers of one process that share a token. */
typedef struct {
    int32_t pid;
    bool display; /* SurfaceFlinger's frame, not an app's */
    int64_t token, display_token;
    cb_range actual;   /* empty while the frame is unfinished */
    cb_range expected; /* empty without a prediction; its end is the deadline */
    uint32_t jank;
    bool presented;
    const char *layer;
    cb_thread_work threads[CB_THREADS];
} cb_frame;

typedef struct {
    cb_sorter sorter;
    cb_record next;
    bool has_next;
} cb_record_queue;

/* Start from {0}. */
typedef struct {
    cb_sorter events;                      /* by cookie */
    cb_record_queue parts;                 /* by process and token */
    cb_record_queue tokenless[CB_THREADS]; /* slices by process and time */
    cb_interned layers;
    uint64_t actual_count;
} cb_frames;

bool cb_frames_feed(cb_frames *frames, cb_processes *processes, const cb_packet *packet,
                    cb_diag *diag);
/* Whether slices of this name are a thread's work on a frame. */
bool cb_frames_want(const char *slice_name);
void cb_frames_add_slice(cb_frames *frames, const cb_slice *slice);
/* Once, after the last packet and slice. */
bool cb_frames_finish(cb_frames *frames, cb_diag *diag);

/* Visits every frame, by process and then token. */
bool cb_frames_each(cb_frames *frames, void (*visit)(void *user, const cb_frame *frame), void *user,
                    cb_diag *diag);
void cb_frames_free(cb_frames *frames);

static inline bool cb_frame_janky(const cb_frame *frame) {
    return (frame->jank & ~(uint32_t)CB_JANK_NONE) != 0;
}
/* Appends Perfetto's names of the jank types. */
void cb_frame_put_jank(const cb_frame *frame, cb_buf *out);
cb_budget cb_frame_thread_budget(const cb_frame *frame, cb_thread thread);
/* What the frame's jank types say of SurfaceFlinger. */
cb_budget cb_frame_display_budget(const cb_frame *frame);
const char *cb_budget_name(cb_budget budget);

/* The worst janky frames so far, worst first. Start from {.items, .capacity}. */
typedef struct {
    cb_frame *items;
    size_t count, capacity;
} cb_worst_frames;

/* Apps' frames come before SurfaceFlinger's, then those furthest past their deadline. */
void cb_worst_frames_add(cb_worst_frames *worst, const cb_frame *frame);

#endif
