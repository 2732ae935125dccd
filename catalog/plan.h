/* What the catalog makes of one descriptor: which counters it knows, and which metrics follow. */
#ifndef CB_CATALOG_PLAN_H
#define CB_CATALOG_PLAN_H

#include "base/arena.h"
#include "catalog/descriptor.h"
#include "catalog/program.h"

typedef enum {
    CB_MATCH_UNKNOWN,
    CB_MATCH_FOUND,
    CB_MATCH_REPEATED,  /* the descriptor has this counter more than once */
    CB_MATCH_AMBIGUOUS, /* the name means different counters on different GPUs */
    CB_MATCH_UNIT,      /* the name is known, but in a unit of another kind */
} cb_match_status;

typedef struct {
    cb_match_status status;
    const cb_counter *counter; /* only when found */
    const char *unit;          /* of the source's values: the source's word, else the catalog's */
    cb_reading reading;
    cb_stamp stamp;   /* the spec's, else the producer's, else CB_STAMP_END */
    const char *note; /* why it was not found, or an older meaning of its name; else "" */
    bool mapped;      /* an input of some ready binding */
} cb_match;

typedef enum {
    CB_BINDING_READY,
    CB_BINDING_NEEDS_CONSTANT, /* every counter is there, so `inputs` is complete */
    CB_BINDING_NEEDS_GPU,      /* products disagree on the formula */
    CB_BINDING_NEEDS_COUNTER,
} cb_binding_status;

/* One metric, or one instance of it, with the best mapping for this source. */
typedef struct {
    const cb_metric *metric;
    const cb_mapping *mapping; /* its `instance` tells the bindings of one metric apart */
    cb_binding_status status;
    CB_LIST(uint32_t) inputs; /* indexes of specs, ascending */
    cb_program program;       /* only when ready */
    bool needs_unit;          /* it has every counter, but not the unit of one */
    const char *missing;      /* unless ready: "needs ...", with the flag that supplies it */
} cb_binding;

/* A check whose sides are both ready, or that has none. Only their programs and inputs are set. */
typedef struct {
    const cb_check *check;
    cb_binding left, right;
} cb_bound_check;

typedef struct {
    const cb_vendor_info *vendor; /* each of these three is NULL when unknown */
    const cb_producer *producer;
    const cb_gpu *gpu;
    CB_LIST(cb_match) matches; /* one per spec */
    /* Every metric that the vendor maps, ready or not, in catalog order. */
    CB_LIST(cb_binding) bindings;
    CB_LIST(cb_bound_check) checks;
    cb_arena arena;
} cb_plan;

/* Unless they are given, the vendor and producer are those that know most of the descriptor's
 * names. `gpu_info` may be NULL. The plan borrows from `catalog` and `descriptor`. Free it either
 * way. */
bool cb_plan_build(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                   const cb_gpu_info *gpu_info, cb_diag *diag);
/* The same, without any binding. */
bool cb_plan_match(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                   const cb_gpu_info *gpu_info, cb_diag *diag);
void cb_plan_free(cb_plan *plan);

/* Reads NAME=VALUE texts, as --const gives them, and appends them to gpu_info->constants. */
bool cb_gpu_info_add_constants(cb_gpu_info *gpu_info, const cb_catalog *catalog,
                               cb_strings assignments, cb_arena *arena, cb_diag *diag);

#endif
