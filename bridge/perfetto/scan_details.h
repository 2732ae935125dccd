/* What the scan learns for the normalizer and the rewriter alone. */
#ifndef CB_BRIDGE_PERFETTO_SCAN_DETAILS_H
#define CB_BRIDGE_PERFETTO_SCAN_DETAILS_H

#include "bridge/perfetto/counters.h"
#include "bridge/perfetto/windows.h"

/* The uuids of added tracks count up from here. They are exact as JSON numbers. */
#define CB_FIRST_UUID (UINT64_C(0xcb1d) << 32)

/* All of it is about the trace's own packets, not those that cbridge added. */
struct cb_scan_details {
    cb_counter_table counters;
    cb_windows windows;
    cb_map sequences;   /* keys are uint32_t */
    uint64_t next_uuid; /* after any that could be taken for an added track's */
    uint64_t untimed_counter_packets;
};

/* Whether cbridge added the packets of this sequence. */
static inline bool cb_is_added(const cb_manifest *manifest, uint32_t sequence) {
    return manifest->sequence != 0 &&
           (sequence == manifest->sequence || cb_manifest_owner(manifest, sequence) != NULL);
}

#endif
