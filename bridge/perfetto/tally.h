/* Counts what a trace holds, without making metrics of it. */
#ifndef CB_BRIDGE_PERFETTO_TALLY_H
#define CB_BRIDGE_PERFETTO_TALLY_H

#include "bridge/perfetto/losses.h"
#include "bridge/perfetto/scan.h"
#include "bridge/perfetto/signals.h"

typedef struct {
    uint64_t samples;
    bool nonzero;
} cb_count;

typedef struct {
    cb_scan scan;
    cb_losses losses;
    cb_count counters; /* of the GPU, all together */
    uint64_t stages;   /* without those that cbridge added */
    /* The frames of `app`, or without one those of the display. */
    uint64_t timeline_frames, buffer_frames;
    uint64_t kernel_events; /* a bundle of compact scheduling events counts as one */
    bool has_timeline, asked_rails;

    const char *app;
    cb_signal_collector kernel;
    cb_count *by_signal; /* in the order of the catalog's kernel signals */
    CB_VEC(cb_count) by_counter;
    cb_map counter_index;
} cb_tally;

/* `app` may be "". Free the tally either way. */
bool cb_tally_trace(cb_tally *tally, const cb_catalog *catalog, const cb_input *trace,
                    const char *app, cb_diag *diag);
cb_count cb_tally_counter(const cb_tally *tally, int64_t id);
/* The samples of all kernel signals that give the metric. */
cb_count cb_tally_kernel(const cb_tally *tally, const char *metric);
void cb_tally_free(cb_tally *tally);

#endif
