/* The tracks that follow from a source's counters, and their names. */
#ifndef CB_BRIDGE_DERIVE_TRACKS_H
#define CB_BRIDGE_DERIVE_TRACKS_H

#include "base/buffer.h"
#include "base/map.h"
#include "bridge/input/counters.h"

/* A track, and how it is computed. */
typedef struct {
    cb_track track;
    const cb_counter_set *set; /* NULL for a ready track */
    cb_program program;        /* its inputs are the set's specs */
    CB_LIST(uint32_t) inputs;
    cb_place place; /* of a ready track */
    bool empty;     /* it is known to have no value */
} cb_derived_track;

typedef CB_VEC(cb_derived_track) cb_derived_tracks;

/* Every metric that is ready, every sampled counter, and the rate of each amount that feeds no
 * metric. They borrow from `counters`, in whose arena a lack of memory shows. */
void cb_derive_tracks(cb_derived_tracks *tracks, cb_counters *counters, const cb_catalog *catalog);

/* Keeps names distinct. As in Perfetto, each GPU has names of its own. Start from {.arena}, which
 * keeps the names, and whose `failed` tells of any lack of memory. */
typedef struct {
    cb_arena *arena;
    cb_map taken;
    cb_buf key;
} cb_track_names;

/* How often the name has been asked for, this time included. */
size_t cb_names_reserve(cb_track_names *names, int32_t gpu_id, const char *name);
/* Names the track after its base and label. True where that needs its qualifier too. */
bool cb_names_claim(cb_track_names *names, cb_track *track);
void cb_names_free(cb_track_names *names);

#endif
