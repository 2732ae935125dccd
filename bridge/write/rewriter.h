/* Copies a trace, packet for packet, and adds tracks and stages to it. */
#ifndef CB_BRIDGE_WRITE_REWRITER_H
#define CB_BRIDGE_WRITE_REWRITER_H

#include "bridge/derive/line.h"
#include "bridge/derive/normalizer.h"

/* Times are in trace time, from 0 up, and increase; only the first interval may be empty. */
typedef struct {
    cb_track track; /* where its name is taken, the source's name is added to its instance */
    const cb_line *line;
} cb_added_track;

typedef struct {
    cb_origin origin;
    CB_LIST(cb_added_track) tracks; /* one without a value is left out */
    CB_LIST(cb_stage) stages;       /* in trace time, by start; classed by origin.hints.vendor */
    int32_t stage_gpu_id;
} cb_added_source;

typedef struct {
    const cb_catalog *catalog;
    const cb_scan *scan; /* NULL starts from an empty trace */
    cb_clock clock;      /* of that empty trace, where it is known */
    /* Adds the metrics of the trace's own counters, in place of any added before. NULL adds none
     * and keeps those. Only `hints` and `fallback` are read. */
    const cb_normalize_options *normalize;
    CB_LIST(cb_added_source) sources;
} cb_rewrite_request;

typedef struct {
    size_t normalized_tracks;
    size_t added_tracks, added_stages; /* from `sources` */
} cb_rewrite_result;

/* Writes to an open output, which the caller commits or discards. Notes the normalizer's summary,
 * replaced sources and renamed tracks. With nothing to add, it copies. `result` may be NULL. */
bool cb_rewrite(const cb_rewrite_request *request, cb_output *output, cb_rewrite_result *result,
                cb_diag *diag);

#endif
