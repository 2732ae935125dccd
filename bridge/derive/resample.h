/* Brings a counter to the intervals of another, for a formula whose inputs are stamped apart. */
#ifndef CB_BRIDGE_DERIVE_RESAMPLE_H
#define CB_BRIDGE_DERIVE_RESAMPLE_H

#include "base/array.h"
#include "base/range.h"

typedef struct {
    cb_range range;
    double value;
    bool estimated;
} cb_queued_sample;

/* The samples that may still be needed, from `first` on. Start from {0}; free `samples.items`. */
typedef struct {
    CB_VEC(cb_queued_sample) samples;
    size_t first;
    int64_t until_ns; /* the end of the latest one */
} cb_sample_queue;

/* Forgets the oldest past `most`. False without memory. */
bool cb_queue_sample(cb_sample_queue *queue, cb_queued_sample sample, size_t most);
/* The mean over the range, or the share of the amounts that falls there. NaN unless the samples
 * cover half of it. Forgets those before it. */
double cb_resample(cb_sample_queue *queue, cb_range range, bool amounts);

#endif
