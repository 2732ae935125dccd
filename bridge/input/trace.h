/* A Perfetto trace as a source: its GPU counters and stages, the kernel's signals, and what cbridge
 * added to it. */
#ifndef CB_BRIDGE_INPUT_TRACE_H
#define CB_BRIDGE_INPUT_TRACE_H

#include "bridge/input/kernel.h"
#include "bridge/input/stages.h"
#include "bridge/perfetto/stages.h"
#include "bridge/traceconfig/request.h"

/* A name that --device gave to samples whose descriptor was lost. */
typedef struct {
    cb_spec spec;
    int32_t gpu_id;
    bool global; /* an inline descriptor would name them for Perfetto too */
} cb_recovered;

typedef struct {
    const cb_catalog *catalog;
    cb_gpu_info gpu_info;          /* laid over those in the trace's manifest */
    const cb_descriptor *fallback; /* may be NULL; names samples whose descriptor was lost */
    const char *label;             /* may be NULL; for every track */
    cb_packet_fn on_packet;        /* may be NULL; sees every packet of the scan */
    void *user;
} cb_trace_options;

/* Start from {0}. */
typedef struct {
    cb_scan scan;
    cb_request request;
    cb_processes processes;
    cb_kernel_counters kernel;
    cb_stage_decoder stage_decoder;
    cb_gpu_info
        gpu_info; /* of its own GPU counters, whose sets come first, one for each of scan.gpus */
    CB_VEC(cb_recovered) recovered;

    cb_trace_options options;
    const cb_vendor_info *true_vendor; /* NULL unless the options named another */
    CB_VEC(uint32_t) unnamed_ids;
    cb_place *places; /* by counter of the scan's table; the group is CB_NO_INDEX without a name */
    uint32_t own_groups; /* the first ones */
    cb_map stored;       /* the index among the ready tracks of each that is read back */
    uint64_t repeated_packets, late_packets, lost_intervals;
} cb_trace;

/* Scans it, and adds its counters and stages. Free the trace either way. */
bool cb_trace_load(cb_trace *trace, const cb_input *input, const cb_trace_options *options,
                   cb_counters *counters, cb_stages *stages, cb_diag *diag);
/* Reads it again, unless nothing of that is needed. `on_packet` may be NULL. */
bool cb_trace_feed(cb_trace *trace, const cb_counters *counters, const cb_sample_sink *sink,
                   cb_packet_fn on_packet, void *user, cb_diag *diag);
/* After feeding: what had no name, or was skipped. */
void cb_trace_warn(const cb_trace *trace, cb_diag *diag);
void cb_trace_free(cb_trace *trace);

/* How `stored` knows a track. */
typedef struct {
    uint64_t id;
    uint32_t sequence, on_gpu;
} cb_stored_key;

#endif
