/* Counter tracks held in memory. */
#ifndef CB_BRIDGE_DERIVE_TRACK_SET_H
#define CB_BRIDGE_DERIVE_TRACK_SET_H

#include "bridge/derive/line.h"
#include "bridge/perfetto/track.h"

typedef struct {
    cb_track track; /* no text is NULL */
    size_t line;    /* index in `lines`; tracks with equal values share one */
} cb_held_track;

/* Start from {0}. */
typedef struct {
    CB_VEC(cb_held_track) tracks;
    CB_VEC(cb_line) lines;
    cb_arena arena;
} cb_track_set;

/* Takes the line over, even on failure. It becomes the last of `lines`. */
bool cb_track_set_add_line(cb_track_set *set, cb_line line, cb_diag *diag);
/* Copies the texts, which may be NULL, and names the track after its base and instance. */
bool cb_track_set_add(cb_track_set *set, const cb_track *track, size_t line, cb_diag *diag);
bool cb_track_set_has(const cb_track_set *set, const char *base, const char *instance);
static inline const cb_line *cb_track_line(const cb_track_set *set, const cb_held_track *track) {
    return &set->lines.items[track->line];
}
void cb_track_set_free(cb_track_set *set);

/* What a metric's track has in common, whatever its source. */
cb_track cb_metric_track(const cb_metric *metric);
/* "outer inner", or the one that is given. Either may be NULL. */
const char *cb_join_instances(cb_arena *arena, const char *outer, const char *inner);

/* Adds the interval, after a gap if it starts later than the line ends. False without memory. */
bool cb_points_append(cb_points *points, int64_t start_ns, int64_t end_ns, double value);

#endif
