/* Pearson's correlation of two series with holes, at every shift at once. */
#ifndef CB_BRIDGE_ALIGN_CORRELATE_H
#define CB_BRIDGE_ALIGN_CORRELATE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double *values; /* NaN for a hole */
    size_t count;
} cb_evenly_sampled;

typedef struct {
    float correlation; /* 0 where either side is constant */
    float overlap;     /* pairs without a hole */
} cb_shift_fit;

/* Entry k of the a.count + b.count - 1 results pairs a[i + k - (b.count - 1)] with b[i].
 * Takes O(n log n). The caller frees the result, which is NULL without memory. */
cb_shift_fit *cb_correlate(cb_evenly_sampled a, cb_evenly_sampled b);

#endif
