/* Keeps the names of tracks distinct. As in Perfetto, each GPU has names of its own. */
#ifndef CB_BRIDGE_DERIVE_TRACK_NAMES_H
#define CB_BRIDGE_DERIVE_TRACK_NAMES_H

#include "base/buffer.h"
#include "base/map.h"
#include "bridge/perfetto/track.h"

/* Start from {.arena}, which keeps the names, and whose `failed` tells of any lack of memory. */
typedef struct {
    cb_arena *arena;
    cb_map taken;
    cb_buf key;
} cb_track_names;

bool cb_names_have(cb_track_names *names, int32_t gpu_id, const char *name);
void cb_names_reserve(cb_track_names *names, int32_t gpu_id, const char *name);
/* Sets its name from its base and instance. */
void cb_track_name(cb_track *track, cb_arena *arena);
/* Adds `word` to the track's instance, and sets its name. */
void cb_track_qualify(cb_track *track, const char *word, cb_arena *arena);
/* Names the track. Where its name is taken, adds `qualifier` to its instance and is true. */
bool cb_names_claim(cb_track_names *names, int32_t gpu_id, cb_track *track, const char *qualifier);
void cb_names_free(cb_track_names *names);

#endif
