/* What a written trace will hold: which sources stay, and the names, ids and sequences of new ones.
 */
#ifndef CB_BRIDGE_WRITE_TRACE_LAYOUT_H
#define CB_BRIDGE_WRITE_TRACE_LAYOUT_H

#include "bridge/align/move.h"

typedef struct {
    cb_stream *trace; /* NULL starts from an empty one, on the clock of the only source */
    /* Adds the trace's selected tracks, in place of any added before, which otherwise stay. */
    bool normalize;
    cb_placement *sources; /* each with its selected tracks, and its stages */
    size_t source_count;
} cb_write_request;

typedef struct {
    cb_manifest manifest; /* without sources when the output needs none */
    bool *kept;           /* by source of the input's manifest */
    /* In the manifest, with the tracks of their streams in order. NULL with nothing to write. */
    const cb_stored_source *normalized, **sources;
    uint32_t **vendor_ids; /* spare ones, by GPU and spec of the trace */
    size_t renamed;
    const char *first_renamed;
    cb_arena arena;
} cb_trace_layout;

/* Free the layout's arena either way. */
bool cb_trace_layout_build(cb_trace_layout *layout, const cb_write_request *request, cb_diag *diag);

#endif
