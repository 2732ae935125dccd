/* The first pass over a trace: everything that a second pass must know beforehand. */
#ifndef CB_BRIDGE_PERFETTO_SCAN_H
#define CB_BRIDGE_PERFETTO_SCAN_H

#include "bridge/perfetto/manifest.h"
#include "bridge/perfetto/reader.h"

/* The first and last event. Both are 0, and `known` is false, without any. */
typedef struct {
    int64_t start_ns, end_ns;
    bool known;
} cb_time_range;

/* The machine's id, and below it the GPU's. */
typedef uint64_t cb_gpu_key;

/* One GPU's own counters: all its descriptors as one, without what cbridge added. */
typedef struct {
    cb_gpu_key key;
    uint32_t machine;
    int32_t gpu_id;
    cb_descriptor descriptor;      /* with `unsampled` set */
    CB_LIST(uint32_t) unnamed_ids; /* sampled, but in no descriptor */
    size_t sampled;                /* how many specs have samples */
    bool sends_zeros;              /* its producer leaves no repeated zeros out */
} cb_trace_gpu;

/* Texts are "" where the trace does not say. */
typedef struct {
    const char *fingerprint, *manufacturer, *soc_model;
    const char *kernel_release, *machine, *perfetto_version;
    const char *gpu_name;
    int64_t sdk_version; /* 0 when unknown */
} cb_system_info;

typedef struct {
    const cb_input *input; /* borrowed */
    /* Where its windows lie, which no merge changes: `original`, or for a trace that was made from
     * exports, the range of the first. */
    cb_time_range range;
    cb_time_range original; /* without what cbridge added, and without stale packets */
    cb_read_result file;    /* clock snapshots, packet count, compression and a cut-off tail */

    CB_LIST(cb_trace_gpu) gpus; /* by id */
    uint64_t counter_packets;   /* the trace's own packets with GPU samples */
    cb_time_range counter_range;
    bool counters_nonzero;  /* some sample in them is not 0 */
    uint64_t stage_packets; /* including added ones */

    cb_bytes config; /* the TraceConfig; absent when the trace has none */
    cb_system_info system;
    cb_manifest manifest;

    struct cb_scan_details *details; /* ids, names and sorting windows: scan_details.h */
    cb_arena arena;
} cb_scan;

/* `on_packet`, which may be NULL, sees every packet, and `scan->manifest` is set before any packet
 * that it lists. Warns of a cut-off tail. Free the scan either way. */
bool cb_scan_trace(cb_scan *scan, const cb_input *input, cb_packet_fn on_packet, void *user,
                   cb_diag *diag);
/* Another pass over every packet. `task` names the progress. */
bool cb_scan_replay(const cb_scan *scan, const char *task, cb_packet_fn on_packet, void *user,
                    cb_diag *diag);
/* The file ended early, or one that it was made from did. */
static inline bool cb_scan_cut_off(const cb_scan *scan) {
    return scan->file.cut_off || scan->manifest.cut_off;
}
/* The time of one EnergyData of a PowerRails packet, which may be well before the packet's. */
bool cb_rail_time(const cb_packet *packet, cb_bytes energy, int64_t *time_ns);
/* Safe on a zeroed scan. */
void cb_scan_free(cb_scan *scan);

#endif
