/* From a pulled trace to the one that the user asked for. */
#ifndef CB_BRIDGE_DEVICE_FINISH_H
#define CB_BRIDGE_DEVICE_FINISH_H

#include "bridge/device/profiler.h"

/* Normalizes `raw_path` into `path`, with the profiler's files merged in and moved beside it.
 * `samples` is NULL, or the sampler's file, which is merged in too. */
bool cb_finish_trace(cbridge *cb, const cb_profile *profile, cb_profiler *profiler,
                     const char *samples, const char *raw_path, const char *path, cb_diag *diag);

#endif
