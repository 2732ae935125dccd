/* What a counter track is, wherever its samples come from. */
#ifndef CB_BRIDGE_PERFETTO_TRACK_H
#define CB_BRIDGE_PERFETTO_TRACK_H

#include "catalog/model.h"

/* A text that does not apply is "". Texts given to the rewriter may also be NULL. */
typedef struct {
    const char *name;     /* "base [instance]", distinct in its trace; the rewriter sets it */
    const char *base;     /* the metric's name, or the vendor's name for its counter */
    const char *instance; /* a processor, core, zone or process */
    const char *unit, *description, *vendor;
    bool unified;       /* a metric, not a vendor's counter */
    cb_reading reading; /* of a vendor's counter; a cumulative one is given as a count */
    bool mapped;        /* a vendor's counter that feeds a metric */
    /* Of a metric: */
    const char *formula, *caveat;
    cb_fidelity fidelity;
    /* Where it is drawn: among the GPU's counters, or else under the parent track `group`, which
     * by default is `base` up to its first dot. */
    bool on_gpu;
    int32_t gpu_id;
    const char *group;
} cb_track;

#endif
