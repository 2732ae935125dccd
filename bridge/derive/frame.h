/* One frame, whatever it was derived from, and what can be said of it. */
#ifndef CB_BRIDGE_DERIVE_FRAME_H
#define CB_BRIDGE_DERIVE_FRAME_H

#include "base/buffer.h"
#include "base/range.h"

typedef enum {
    CB_FRAMES_NONE,
    CB_FRAMES_TIMELINE,
    CB_FRAMES_BUFFERS, /* android.surfaceflinger.frame */
    CB_FRAMES_FENCES,  /* atrace's "GPU completion" markers */
    CB_FRAMES_MARKER,
} cb_frame_source;

/* Bits of FrameTimelineEvent.JankType, and one for the other sources. */
enum {
    CB_JANK_NONE = 1 << 0,
    CB_JANK_SF_SCHEDULING = 1 << 1,
    CB_JANK_PREDICTION = 1 << 2,
    CB_JANK_DISPLAY_HAL = 1 << 3,
    CB_JANK_SF_CPU = 1 << 4,
    CB_JANK_SF_GPU = 1 << 5,
    CB_JANK_APP = 1 << 6,
    CB_JANK_STUFFING = 1 << 7,
    CB_JANK_SF_STUFFING = 1 << 9,
    CB_JANK_DROPPED = 1 << 10,
    CB_JANK_APP_JITTER = 1 << 12,
    CB_JANK_SLOW = 1 << 29, /* over 1.5 times the target */

    /* What Perfetto calls missed, in stdlib/android/frames/jank_type.sql. */
    CB_JANK_BY_APP = CB_JANK_APP | CB_JANK_APP_JITTER,
    CB_JANK_BY_DISPLAY = CB_JANK_SF_SCHEDULING | CB_JANK_PREDICTION | CB_JANK_DISPLAY_HAL |
                         CB_JANK_SF_CPU | CB_JANK_SF_GPU,
    CB_JANK_MISSED = CB_JANK_BY_APP | CB_JANK_BY_DISPLAY | CB_JANK_DROPPED | CB_JANK_SLOW,
};

/* Whether a late frame was finished late, queued late or shown late. */
typedef enum {
    CB_CAUSE_UNKNOWN,
    CB_CAUSE_GPU,
    CB_CAUSE_CPU,
    CB_CAUSE_DISPLAY,
    CB_CAUSES
} cb_frame_cause;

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

/* In FrameTimeline, all layers of one process that share a token. */
typedef struct {
    cb_frame_source source;
    int32_t pid;  /* 0 when unknown */
    bool display; /* SurfaceFlinger's frame, not an app's */
    bool chosen;  /* one of those that stand for the app */
    int64_t token, display_token;
    cb_range actual;      /* empty while unfinished, and with no frame before it to start from */
    cb_range expected;    /* empty when unknown; its end is the deadline */
    cb_range work;        /* when it was drawn, which is before `actual` for a buffer */
    uint32_t jank;        /* 0 when unclassified */
    cb_frame_cause cause; /* of a janky frame */
    bool presented;
    uint32_t dropped_before; /* buffers since the last frame that were never shown */
    bool fenced;             /* these two are known: */
    int64_t queued_ns;
    cb_range gpu; /* the wait for its fence, once it was queued and the frame before was done */
    const char *layer;
    cb_thread_work threads[CB_THREADS];
} cb_frame;

typedef void (*cb_frame_fn)(void *user, const cb_frame *frame);

static inline bool cb_frame_janky(const cb_frame *frame) {
    return (frame->jank & CB_JANK_MISSED) != 0;
}
/* `expected`, moved to when the frame was drawn: what to hold its GPU work against. */
static inline cb_range cb_frame_work_budget(const cb_frame *frame) {
    const int64_t lead_ns = frame->actual.start_ns - frame->work.start_ns;
    return (cb_range){frame->expected.start_ns - lead_ns, frame->expected.end_ns - lead_ns};
}
/* Appends Perfetto's names of the jank types. */
void cb_frame_put_jank(const cb_frame *frame, cb_buf *out);
cb_budget cb_frame_thread_budget(const cb_frame *frame, cb_thread thread);
/* What the frame says of SurfaceFlinger. */
cb_budget cb_frame_display_budget(const cb_frame *frame);

const char *cb_budget_name(cb_budget budget);
const char *cb_frame_cause_name(cb_frame_cause cause);
/* "" for none. */
const char *cb_frame_source_name(cb_frame_source source);

/* The worst janky frames so far, worst first. Start from {.items, .capacity}. */
typedef struct {
    cb_frame *items;
    size_t count, capacity;
} cb_worst_frames;

/* Apps' frames come before SurfaceFlinger's, then those furthest past their deadline. */
void cb_worst_frames_add(cb_worst_frames *worst, const cb_frame *frame);

#endif
