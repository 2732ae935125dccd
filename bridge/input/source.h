/* One export, or a second trace, as tracks and stages in memory and on its own clock. */
#ifndef CB_BRIDGE_INPUT_SOURCE_H
#define CB_BRIDGE_INPUT_SOURCE_H

#include "bridge/derive/stage_load.h"
#include "bridge/input/source_options.h"
#include "bridge/profile/profile.h"

/* Limits that keep sums of times from overflowing. The second is about 417 days. */
#define CB_MAX_SOURCE_TIME_NS (INT64_C(1) << 62)
#define CB_MAX_SOURCE_SPAN_NS (INT64_C(1) << 55)

typedef struct {
    int32_t gpu_id;
    CB_VEC(cb_stage) stages; /* by start */
} cb_gpu_stages;

typedef struct {
    cb_input input;
    cb_source_options options;
    const cb_export_reader *reader; /* NULL for a Perfetto trace */

    /* Once it is loaded: */
    cb_origin origin;
    const cb_origin *earlier; /* the merge of the same content that this one replaces, or NULL */
    cb_capture capture;       /* keeps the texts and the clock; samples and stages have moved out */
    cb_track_set set;
    CB_VEC(cb_gpu_stages) gpus;
    cb_time_range range;
    uint64_t samples, gaps;
    bool knows_wall_clock;
    int64_t wall_offset_ns; /* its time minus REALTIME, which tells one boot from another */
    cb_arena arena;
} cb_source;

/* Checks the options, opens the file and finds its format. Close the source either way. */
bool cb_source_open(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                    cb_diag *diag);
/* For a command with one input: refuses --instance on a trace, whose tracks keep their names. */
bool cb_source_open_alone(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                          cb_diag *diag);
/* Reads it all. Warns of skipped rows, missing flags and implausible values. `manifest` is that of
 * the trace which it goes into, or NULL, and must outlive the source's use. */
bool cb_source_load(cb_source *source, const cb_device_facts *device, const cb_manifest *manifest,
                    cb_diag *diag);
/* Sets `range` from the tracks and stages. */
void cb_source_measure(cb_source *source);
/* As notes: what it holds, what was mapped, and what was not. */
void cb_source_summarize(const cb_source *source, cb_diag *diag);
/* Safe on a zeroed source. */
void cb_source_close(cb_source *source);

/* The hints for a trace's own counters: those of the device, and --vendor. */
cb_hints cb_source_trace_hints(const cb_source *source, const cb_hints *device);

/* The time of a trace minus REALTIME, at its last snapshot; false without one. */
bool cb_wall_offset(const cb_scan *scan, int64_t *offset_ns);

/* The two ways of loading: from the finished capture, and from a trace. */
bool cb_source_map_capture(cb_source *source, const cb_hints *device, cb_diag *diag);
bool cb_source_read_trace(cb_source *source, const cb_hints *device, const cb_descriptor *fallback,
                          cb_diag *diag);

/* Where the capture mixes vendors, sets `vendors[series]` for each that is not of its main one. */
bool cb_source_find_other_vendors(cb_source *source, const char **vendors, cb_diag *diag);

/* Appends the names of a set's metrics, or of its counters that feed none, up to a line or two.
 * Gives how many there are. */
size_t cb_list_tracks(cb_buf *out, const cb_track_set *set, bool unified);

#endif
