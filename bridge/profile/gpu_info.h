/* Weighs what is said about a device: by an earlier run, by this one, and by its counters. */
#ifndef CB_BRIDGE_PROFILE_GPU_INFO_H
#define CB_BRIDGE_PROFILE_GPU_INFO_H

#include "base/arena.h"
#include "bridge/perfetto/scan.h"
#include "catalog/descriptor.h"

/* `given`, with what it lacks from `earlier`, unless that is of another device. Either may be NULL.
 * Each constant appears once. A lack of memory shows in the arena. */
cb_gpu_info cb_gpu_info_lay_over(const cb_gpu_info *earlier, const cb_gpu_info *given,
                                 cb_arena *arena);

typedef struct {
    const cb_vendor_info *vendor; /* NULL when neither what is given nor the names tell */
    size_t known;                 /* how many of the names are that vendor's */
} cb_gpu_info_trial;

/* Zero on any failure, which building the real plan then reports. */
cb_gpu_info_trial cb_gpu_info_try(const cb_catalog *catalog, const cb_descriptor *descriptor,
                                  const cb_gpu_info *gpu_info);

/* The GPU's name as the trace gives it, else as its chip or fingerprint does, unless its counters
 * are another vendor's; else "". */
const char *cb_trace_gpu_name(const cb_catalog *catalog, const cb_scan *scan);

#endif
