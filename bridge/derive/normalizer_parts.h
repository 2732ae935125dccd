/* The inside of the normalizer. normalizer_plans.c asks the catalog about each GPU,
 * normalizer_tracks.c lays out the tracks, normalizer_run.c streams them, and
 * normalizer_summary.c tells the user. */
#ifndef CB_BRIDGE_DERIVE_NORMALIZER_PARTS_H
#define CB_BRIDGE_DERIVE_NORMALIZER_PARTS_H

#include "bridge/derive/normalizer.h"
#include "bridge/derive/track_names.h"
#include "bridge/perfetto/scan_details.h"

/* The most bytes of samples that wait in memory to be put in time order. */
enum { CB_MAX_REORDER_BYTES = 32 << 20 };

typedef enum {
    CB_SLOT_PLAIN,
    CB_SLOT_DELAYED,    /* its timestamp starts its interval, so its value waits for the next */
    CB_SLOT_CUMULATIVE, /* its value is the increase */
} cb_slot_kind;

/* One spec of one GPU. A GPU's slots are neighbours, in the order of its specs. */
typedef struct {
    uint32_t cohort; /* CB_NO_INDEX when it is not sampled */
    cb_slot_kind kind;
} cb_slot;

/* How a track gets its values, and which of them are plausible. */
typedef struct {
    const cb_program *program; /* NULL: the slot's value times `factor` */
    uint32_t slot;             /* for a program, the first of its GPU */
    double factor, min, max;
    uint64_t missing; /* intervals without a value */
} cb_track_rule;

/* Neighbouring tracks whose inputs are in the same cohorts, and which so share their rows. */
typedef struct {
    size_t first, count;
    CB_LIST(uint32_t) cohorts;
    int64_t last_ns; /* the latest time at which all its cohorts were sampled; -1 before any */
    uint64_t rows;
} cb_lane;

typedef struct {
    cb_numbers lanes;
    cb_numbers stateful; /* its slots that are not plain */
    uint64_t intervals;
} cb_cohort_use;

/* A name that the fallback gave to samples whose descriptor was lost. */
typedef struct {
    cb_spec spec;
    int32_t gpu_id;
    bool global; /* an inline descriptor would name them for Perfetto too */
} cb_recovered;

/* Where the samples of a track that is read back are found. */
typedef struct {
    uint64_t id;
    uint32_t sequence, on_gpu;
} cb_stored_key;

struct cb_normalizer {
    const cb_scan *scan;
    cb_normalize_options options;
    cb_hints hints;
    const cb_vendor_info *true_vendor; /* NULL unless the options named another */

    CB_VEC(cb_gpu_plan) plans;
    cb_numbers first_slots; /* by plan */
    CB_VEC(cb_slot) slots;
    uint32_t *slot_of_counter; /* CB_NO_INDEX for one without a name */
    CB_VEC(cb_recovered) recovered;
    cb_numbers unnamed_ids;

    CB_VEC(cb_stream_track) tracks;
    CB_VEC(cb_track_rule) rules; /* by track */
    size_t computed;             /* the first tracks; the rest are read back */
    CB_VEC(cb_lane) lanes;
    cb_cohort_use *cohorts;
    cb_map stored;         /* cb_stored_key to track */
    bool reads_normalized; /* some of those are from the trace's own counters */

    uint64_t repeated_packets, late_packets, lost_intervals;
    cb_arena arena;
};

/* For the rewriter: only the metrics of the trace's own counters, under the names that Perfetto is
 * to show. They avoid `names`, and are added to them. */
cb_normalizer *cb_normalizer_for_rewrite(const cb_scan *scan, const cb_normalize_options *options,
                                         cb_track_names *names, cb_diag *diag);
/* Reserves the names of the trace's own counters. */
void cb_reserve_own_names(const cb_scan *scan, cb_track_names *names);

/* Steps of making a normalizer. The last three set the arena's `failed` without memory. */
bool cb_normalizer_plan(cb_normalizer *self, cb_diag *diag);
void cb_normalizer_add_computed(cb_normalizer *self, cb_track_names *names);
void cb_normalizer_add_stored(cb_normalizer *self);
void cb_normalizer_tell_gpus_apart(cb_normalizer *self);

#endif
