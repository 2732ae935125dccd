/* Tests a capture against itself, by the relations that the catalog says true counters obey. */
#ifndef CB_BRIDGE_DERIVE_CHECKS_H
#define CB_BRIDGE_DERIVE_CHECKS_H

#include "bridge/derive/tracks.h"

/* What a run has shown of one check on one set. Each side's sum is weighted by time. */
/* Weighted by time. Start each run from {0}. */
typedef struct {
    double left, right;
    /* Of the rows whose left side is above 0: their time, and their stretches with a right of 0. */
    double busy, silent, longest_silent;
    uint64_t silent_rows;
} cb_check_sums;

typedef struct {
    const cb_check *check;
    const cb_counter_set *set;
    cb_check_sums sums;
    bool has_witness; /* of a check that the counters are alive */
} cb_check_result;

/* Two formulas that the engine adds to a result, over the rows where both have a value. */
typedef struct {
    cb_check_result *result;
    cb_program left, right; /* without any operation, a side is 1 */
    CB_LIST(uint32_t) inputs;
    bool until_nonzero; /* a right side that is not 0 settles it */
} cb_check_formula;

/* Start from {0}, and free both vectors. */
typedef struct {
    CB_VEC(cb_check_result *) results;
    CB_VEC(cb_check_formula) formulas;
} cb_checks;

/* They borrow from `counters`, in whose arena a lack of memory shows. */
void cb_checks_list(cb_checks *checks, cb_counters *counters);
void cb_check_add_row(cb_check_sums *sums, double left, double right, double weight);
/* After a run: marks the tracks that rest on a failed check's suspects as unreliable, and so those
 * that are often implausible. */
void cb_checks_judge(const cb_checks *checks, const cb_derived_tracks *tracks,
                     const cb_catalog *catalog);

#endif
