/* Matching a descriptor's counters to the catalog's, and telling whose descriptor it is. */
#ifndef CB_CATALOG_MATCH_H
#define CB_CATALOG_MATCH_H

#include "catalog/lookup.h"
#include "catalog/plan.h"

typedef struct {
    cb_match *matches; /* one per spec */
    cb_gpu_list gpus;  /* the distinct GPUs that the source may be */
    /* [gpu * specs + spec]: what the name means on that GPU, usable or not; else NULL. */
    const cb_counter **meanings;
} cb_matching;

/* Sets the plan's vendor, producer, GPU and matches. Everything lives in the plan's arena. */
bool cb_match_descriptor(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                         const cb_gpu_info *gpu_info, cb_matching *out, cb_diag *diag);

#endif
