/* What is known of how counters are sampled, from which each sample's interval follows. */
#ifndef CB_CATALOG_SAMPLING_H
#define CB_CATALOG_SAMPLING_H

#include "catalog/model.h"

typedef enum {
    CB_GAPS_BY_MEDIAN, /* a step much longer than the usual one is a gap */
    CB_GAPS_BY_PERIOD, /* the format fixes the period, so one missing sample is a gap */
    CB_GAPS_NEVER,     /* each change is reported */
    CB_GAPS_ARE_IDLE,  /* samples state their intervals, and the time between them is 0 */
} cb_gap_rule;

typedef struct {
    cb_stamp stamp;
    bool cumulative;
    cb_gap_rule gaps;
    int64_t period_ns;  /* the usual step */
    bool steady;        /* so regular that a sample without a neighbour surely lasts as long */
    int64_t longest_ns; /* a step up to this long is never a gap */
    bool omits_zeros;   /* the producer may leave repeated zeros out */
    bool closed;        /* no sample reaches before the first time, or past the last */
    int64_t until_ns;   /* the end of the recording, to which an unreported value holds */
} cb_sampling;

/* An even choice among the steps between a series' times. Start from {0}; free `kept.items`. */
typedef struct {
    CB_VEC(int64_t) kept;
    uint64_t stride, skipped;
} cb_steps;

/* False without memory. */
bool cb_steps_add(cb_steps *steps, int64_t step_ns);
/* Sets `period_ns` to the median, which is 0 without any step, and `steady`. */
void cb_steps_describe(const cb_steps *steps, cb_sampling *sampling);

#endif
