/* The record, inside a trace, of what cbridge added to it. docs/traces.md has the format. */
#ifndef CB_BRIDGE_PERFETTO_MANIFEST_H
#define CB_BRIDGE_PERFETTO_MANIFEST_H

#include "base/arena.h"
#include "bridge/perfetto/wire.h"
#include "catalog/stream.h"

enum { CB_MANIFEST_VERSION = 1, CB_MAX_SOURCES = 1024, CB_MAX_MANIFEST_BYTES = 16 << 20 };

typedef struct {
    cb_track track;
    uint64_t id;     /* the GPU counter id, or the track's uuid */
    uint64_t parent; /* the uuid of the group's track; 0 on the GPU */
} cb_stored_track;

typedef struct {
    cb_origin origin;
    bool normalized; /* computed from the trace itself, not merged into it */
    uint32_t sequence;
    CB_LIST(cb_stored_track) tracks;
    CB_LIST(cb_spec) recovered; /* the names that --device gave to samples without a descriptor */
    uint64_t stage_count;
} cb_stored_source;

typedef struct {
    uint32_t sequence; /* of the manifest's own packet; 0 when the trace has no manifest */
    bool recorded;     /* `record` wrote this very file, so it has no original */
    bool cut_off;      /* a file that this one was made from ended early */
    CB_LIST(cb_stored_source) sources;
} cb_manifest;

/* The manifest's text in the payload of a CB_PACKET_ATTRIBUTES packet; absent when it has none. */
cb_bytes cb_manifest_text(cb_bytes attributes);
/* The result lives in `arena`. Refuses a newer version. The error names no file. */
bool cb_manifest_parse(cb_bytes text, uint32_t sequence, cb_arena *arena, cb_manifest *manifest,
                       cb_diag *diag);
/* Appends the whole packet. */
bool cb_manifest_put(cb_buf *out, const cb_manifest *manifest, cb_diag *diag);

/* The source that wrote the packets of this sequence, or NULL. */
const cb_stored_source *cb_manifest_owner(const cb_manifest *manifest, uint32_t sequence);
/* The source computed from the trace's own counters, or NULL. */
const cb_stored_source *cb_manifest_normalized(const cb_manifest *manifest);

#endif
