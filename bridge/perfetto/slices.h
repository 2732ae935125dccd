/* Decodes named slices and instants, from track events and from atrace's lines in ftrace. */
#ifndef CB_BRIDGE_PERFETTO_SLICES_H
#define CB_BRIDGE_PERFETTO_SLICES_H

#include "bridge/perfetto/scan.h"

typedef struct {
    cb_bytes name, value; /* the value is decimal text */
    int64_t time_ns;
    int32_t pid;
} cb_atrace_counter;

typedef struct {
    /* Only names that it accepts are kept in memory and delivered. NULL accepts all. */
    bool (*wants)(void *user, const char *name);
    /* Called during cb_slices_finish, in the order in which slices end. The name is
     * valid during the call. */
    bool (*on_slice)(void *user, const cb_slice *slice, cb_diag *diag);
    void *user;
    /* Optional: each value of an atrace counter, at once and so in no order. */
    bool (*on_counter)(void *user, const cb_atrace_counter *counter, cb_diag *diag);
} cb_slice_sink;

typedef struct cb_slice_decoder cb_slice_decoder;

/* NULL without memory. */
cb_slice_decoder *cb_slices_new(cb_slice_sink sink);
/* A cb_packet_fn, whose `decoder` is a cb_slice_decoder. Give it every packet. */
bool cb_slices_feed(void *decoder, const cb_packet *packet, cb_diag *diag);
bool cb_slices_finish(cb_slice_decoder *decoder, cb_diag *diag);
void cb_slices_free(cb_slice_decoder *decoder);

cb_bytes cb_trigger_name(const cb_packet *trigger);

typedef CB_VEC(cb_slice) cb_markers;

/* Every slice and instant with exactly this name, by start, in a pass of its own. Finding none is
 * no error. Each one's `name` is the argument. The caller frees markers->items either way. */
bool cb_find_markers(const cb_scan *scan, const char *name, cb_markers *markers, cb_diag *diag);

#endif
