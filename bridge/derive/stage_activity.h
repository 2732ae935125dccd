/* gpu.activity and gpu.stage.share, from render stages alone. A track is 100 while a stage runs and
 * 0 between stages, so its mean over any window is exact. */
#ifndef CB_BRIDGE_DERIVE_STAGE_ACTIVITY_H
#define CB_BRIDGE_DERIVE_STAGE_ACTIVITY_H

#include "bridge/input/source.h"

enum { CB_MAX_STAGE_GPUS = 16 };

/* The union of the stages of one class, or of all. */
typedef struct {
    bool used;
    uint32_t group;
    cb_range busy; /* not yet fed */
} cb_stage_union;

typedef struct {
    int32_t gpu_id;
    cb_range range;
    cb_stage_union unions[1 + CB_STAGE_CLASSES];
} cb_gpu_activity;

/* Start from {0}. */
typedef struct {
    cb_gpu_activity gpus[CB_MAX_STAGE_GPUS];
    size_t count;
} cb_stage_activity;

/* Adds the tracks of the source's own stages to its counters. Merged stages brought theirs. */
bool cb_stage_activity_add(cb_stage_activity *activity, cb_source *source, cb_diag *diag);
/* Feeds them, and gives every stage to `slices` on the way. */
bool cb_stage_activity_feed(cb_stage_activity *activity, cb_stages *stages,
                            const cb_sample_sink *samples, const cb_sink *slices, cb_diag *diag);

#endif
