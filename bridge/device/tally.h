/* Counting what a fresh trace holds. */
#ifndef CB_BRIDGE_DEVICE_TALLY_H
#define CB_BRIDGE_DEVICE_TALLY_H

#include "base/map.h"
#include "bridge/perfetto/losses.h"
#include "bridge/perfetto/scan.h"
#include "bridge/profile/profile.h"

typedef struct {
    uint64_t samples;
    bool nonzero;
} cb_count;

typedef struct {
    cb_scan scan;
    cb_count signals[CB_SIGNALS];
    uint64_t app_frames;
    uint64_t kernel_events; /* a bundle of compact scheduling events counts as one */
    cb_losses losses;
    const char *app;
    CB_VEC(cb_count) counters;
    cb_map counter_index;
} cb_tally;

/* `app` may be "". Free the tally either way. */
bool cb_tally_trace(cb_tally *tally, const cb_input *trace, const char *app, cb_diag *diag);
cb_count cb_tally_counter(const cb_tally *tally, int64_t id);
void cb_tally_free(cb_tally *tally);

#endif
