/* Collects a trace's frames from every source, and chooses those that stand for the app. */
#ifndef CB_BRIDGE_DERIVE_FRAMES_H
#define CB_BRIDGE_DERIVE_FRAMES_H

#include "bridge/derive/frame_timeline.h"
#include "bridge/derive/game_frames.h"
#include "bridge/perfetto/processes.h"

#define CB_FRAMES_ADVICE                                                                           \
    "android.surfaceflinger.frametimeline, or for a game android.surfaceflinger.frame or the "     \
    "atrace category gfx"

/* --frames and --target-fps. */
typedef struct {
    cb_frame_source source; /* CB_FRAMES_NONE takes the best that the trace has */
    const char *marker;
    int64_t target_ns; /* 0 takes Swappy's, else the median */
} cb_frame_options;

/* Either text may be NULL, and `frames` is borrowed. Bad text is a usage error. */
bool cb_frame_options_parse(const char *frames, const char *target_fps, cb_frame_options *options,
                            cb_diag *diag);

/* Something that draws: a layer, or a process or one of its threads. */
typedef struct {
    cb_game_id id;
    uint64_t count;
    uint64_t timeline_count; /* of a layer of buffers, how many FrameTimeline has too */
    int64_t last_ns;         /* when it last drew; not kept for FrameTimeline */
    int32_t pid;             /* `id.pid`, or a layer's once that is known */
    bool render_thread, flinger;
} cb_surface;

/* Start from {.options, .app, .processes}. */
typedef struct {
    cb_frame_options options;
    const char *app;         /* NULL or "" for every app */
    cb_processes *processes; /* the caller feeds them */

    /* From cb_frames_finish. */
    cb_game_id chosen; /* its source is CB_FRAMES_NONE when the app has no frames */
    const char *layer; /* of chosen buffers, else "" */
    const char *note;  /* why these and not FrameTimeline's, or "" */
    int64_t target_ns; /* 0 for FrameTimeline */
    int64_t last_ns;   /* when a game last drew, on the chosen surface or one that it moved to */
    const char *target_source;
    uint64_t fence_count, incomplete;

    cb_frame_timeline timeline;
    cb_game_frames game;
    cb_interned layers;
    CB_VEC(cb_surface) surfaces;
    cb_map losses; /* by sequence: how many have been noted */
    cb_map surface_index;
    cb_arena arena;
} cb_frames;

bool cb_frames_feed(cb_frames *frames, const cb_packet *packet, cb_diag *diag);
bool cb_frames_want(const cb_frames *frames, const char *slice_name);
bool cb_frames_add_slice(cb_frames *frames, const cb_slice *slice, cb_diag *diag);
bool cb_frames_add_counter(cb_frames *frames, const cb_atrace_counter *counter, cb_diag *diag);
/* Once, after the last packet and slice. Refuses an app or a source that the trace does not have.
 * `file` names it in warnings and errors. */
bool cb_frames_finish(cb_frames *frames, const char *file, cb_diag *diag);

/* Whether the trace has frames of anything. */
static inline bool cb_frames_any(const cb_frames *frames) {
    return frames->timeline.actual_count > 0 || frames->chosen.source != CB_FRAMES_NONE;
}
/* How many buffers the process marked with a fence. */
uint64_t cb_frames_fences(const cb_frames *frames, int32_t pid);
/* Visits FrameTimeline's frames by process and then token, and then a game's in order of time. */
bool cb_frames_each(cb_frames *frames, cb_frame_fn visit, void *user, cb_diag *diag);
void cb_frames_free(cb_frames *frames);

#endif
