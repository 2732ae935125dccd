/* The counters of a source: how they are sampled, what the catalog makes of them, and the calls
 * that carry their samples. */
#ifndef CB_BRIDGE_INPUT_COUNTERS_H
#define CB_BRIDGE_INPUT_COUNTERS_H

#include "catalog/plan.h"
#include "catalog/sampling.h"
#include "catalog/stream.h"

/* Counters that are sampled at the same times, and so share their intervals. */
typedef struct {
    cb_sampling sampling;
    uint32_t count;
} cb_sampling_group;

typedef struct {
    uint32_t group, column;
} cb_place;

/* The counters of one GPU, processor, core or zone, which formulas may combine. */
typedef struct {
    cb_descriptor descriptor;
    const cb_plan *plan;
    const cb_place *places; /* by spec; meaningless for one that is unsampled */
    cb_track model;         /* the label, qualifier, basis, GPU and group that its tracks share */
    bool borrows_clock;     /* the last spec is the kernel's clock, which has its own track */
} cb_counter_set;

/* A track whose values need no formula. */
typedef struct {
    cb_track track;
    cb_place place;
} cb_ready_track;

/* Start from {0}. Any lack of memory shows in the arena. */
typedef struct {
    CB_VEC(cb_sampling_group) groups;
    CB_VEC(cb_counter_set) sets;
    CB_VEC(cb_ready_track) ready;
    CB_VEC(cb_plan *) plans;
    double
        drift; /* a second of the source's clock truly lasts 1 + drift, where counts become rates */
    cb_arena arena;
} cb_counters;

/* Lives as long as the counters, and borrows the descriptor. NULL on failure. */
const cb_plan *cb_counters_plan(cb_counters *counters, const cb_catalog *catalog,
                                const cb_descriptor *descriptor, const cb_gpu_info *gpu_info,
                                cb_diag *diag);
/* Gives the set its places. Specs that are sampled together share one item of `samplings`, whose
 * stamp is taken from the plan where it is unknown; NULL is for an unsampled one. */
const cb_place *cb_counters_add_set(cb_counters *counters, cb_counter_set set,
                                    const cb_sampling *const *samplings);
/* In a group of its own, which this gives. */
uint32_t cb_counters_add_track(cb_counters *counters, cb_track track, cb_sampling sampling);
/* In a further column of such a group. */
void cb_counters_add_column(cb_counters *counters, cb_track track, uint32_t group);
/* "" for the machine that recorded a trace. */
const char *cb_machine_label(uint32_t machine, cb_arena *arena);
void cb_counters_free(cb_counters *counters);

/* Where a source sends its samples: `values` has one for each column of the group. A group's times
 * do not go back. Each call is false once the run has failed. */
typedef struct {
    bool (*push)(void *engine, uint32_t group, int64_t time_ns, const double *values,
                 bool follows_loss);
    /* For a sample that states its own interval. */
    bool (*put)(void *engine, uint32_t group, cb_range range, const double *values);
    /* The groups that have had samples get no more. */
    bool (*finish)(void *engine);
    void *engine;
    const bool *needed; /* by group: the others' samples may be left out */
} cb_sample_sink;

#endif
