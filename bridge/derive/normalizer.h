/* Streams a trace's counters as intervals: unified metrics, vendor counters, and merged tracks. */
#ifndef CB_BRIDGE_DERIVE_NORMALIZER_H
#define CB_BRIDGE_DERIVE_NORMALIZER_H

#include "bridge/perfetto/scan.h"
#include "catalog/plan.h"

typedef enum {
    CB_VENDOR_TRACKS_NONE,
    CB_VENDOR_TRACKS_UNMAPPED, /* those that feed no metric */
    CB_VENDOR_TRACKS_ALL,
} cb_vendor_tracks;

/* Everything is borrowed for the normalizer's life. */
typedef struct {
    const cb_catalog *catalog;
    const cb_hints *hints;         /* may be NULL; laid over those in the trace's manifest */
    const cb_descriptor *fallback; /* may be NULL; names samples whose descriptor was lost */
    cb_vendor_tracks vendor_tracks;
    bool drop_implausible;  /* a value outside its metric's range becomes NaN; counted either way */
    bool sink_checks_range; /* values go on unchecked, and the sink tells of bad ones */
} cb_normalize_options;

typedef struct {
    cb_track track;
    const cb_metric *metric;   /* NULL for a vendor's counter, and for one this catalog lacks */
    const cb_mapping *mapping; /* NULL too for a track that is read back, not computed */
    const cb_origin *origin;   /* the merged source; NULL when it is from the trace's counters */
    uint64_t implausible;      /* values so far outside the metric's range */
} cb_stream_track;
typedef CB_LIST(cb_stream_track) cb_stream_tracks;

/* The interval [start_ns, end_ns), never empty, of the tracks first to first + count - 1. A track
 * always comes with the same neighbours, and its rows are in time order and do not overlap. */
typedef struct {
    int64_t start_ns, end_ns;
    size_t first, count;
    const double *values; /* `count` of them: finite, or NaN for no value */
} cb_row;

typedef struct {
    bool (*on_row)(void *user, const cb_row *row, cb_diag *diag);
    cb_packet_fn on_packet; /* may be NULL; sees every packet of the same pass */
    void *user;
} cb_row_sink;

/* What the catalog made of one GPU. The descriptor includes names from the fallback. */
typedef struct {
    int32_t gpu_id;
    cb_descriptor descriptor;
    cb_plan plan;
} cb_gpu_plan;
typedef CB_LIST(cb_gpu_plan) cb_gpu_plans;

typedef struct cb_normalizer cb_normalizer;

/* NULL on failure. A trace without counters is no failure: it has no tracks. Borrows the scan. */
cb_normalizer *cb_normalizer_new(const cb_scan *scan, const cb_normalize_options *options,
                                 cb_diag *diag);
/* Both are known before the run, and live as long as the normalizer. */
cb_stream_tracks cb_normalizer_tracks(const cb_normalizer *normalizer);
cb_gpu_plans cb_normalizer_plans(const cb_normalizer *normalizer);
/* One pass over the trace. It may be run again. */
bool cb_normalizer_run(cb_normalizer *normalizer, const cb_row_sink *sink, cb_diag *diag);
/* After a run, as notes: what was mapped, what was not and why. */
void cb_normalizer_summarize(const cb_normalizer *normalizer, cb_diag *diag);
/* Only the summary's warnings: missing flags, skipped samples and implausible values. */
void cb_normalizer_warn(const cb_normalizer *normalizer, cb_diag *diag);
/* Safe on NULL. */
void cb_normalizer_free(cb_normalizer *normalizer);

#endif
