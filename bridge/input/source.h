/* Recognizes a file, and opens it as a source of samples and stages on its own clock. */
#ifndef CB_BRIDGE_INPUT_SOURCE_H
#define CB_BRIDGE_INPUT_SOURCE_H

#include "bridge/input/source_options.h"
#include "bridge/input/trace.h"
#include "bridge/profile/profile.h"

/* Limits that keep sums of times from overflowing. The second is about 417 days. */
#define CB_MAX_SOURCE_TIME_NS (INT64_C(1) << 62)
#define CB_MAX_SOURCE_SPAN_NS (INT64_C(1) << 55)

typedef struct {
    cb_input input;
    cb_source_options options;
    const cb_export_reader *reader; /* NULL for a Perfetto trace */

    /* Once it is loaded: */
    cb_counters counters;
    cb_stages stages;
    cb_origin origin;
    const cb_origin *earlier; /* the merge of the same content that this one replaces, or NULL */
    cb_capture capture;       /* of a trace, only its clock */
    const cb_place *places;   /* by series of the capture */
    cb_trace trace;           /* zeroed for an export */
    cb_arena arena;
} cb_source;

typedef struct {
    const cb_device_info *device;
    /* In a merge, that of the trace which it goes into. It must outlive the source's use. */
    const cb_manifest *manifest;
    cb_packet_fn on_packet; /* may be NULL; sees every packet of a trace's scan */
    void *user;
} cb_load_options;

/* Checks the options, opens the file and finds its format. Close the source either way. */
bool cb_source_open(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                    cb_diag *diag);
/* Its two steps. After the first, `options.as_trace` is known. An export of a merge takes only that
 * one, as loading finds the options that it was merged with before, and then its format. */
bool cb_source_open_file(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                         cb_diag *diag);
bool cb_source_recognize(cb_source *source, cb_diag *diag);
/* For a command with one input: refuses --instance on a trace, whose tracks keep their names. */
bool cb_source_open_alone(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                          cb_diag *diag);
bool cb_source_recognize_alone(cb_source *source, cb_diag *diag);
/* Reads an export whole, or scans a trace. The source must not move afterwards. */
bool cb_source_load(cb_source *source, const cb_load_options *options, cb_diag *diag);
/* Every sample that the sink needs. `on_packet` may be NULL. */
bool cb_source_feed(cb_source *source, const cb_sample_sink *sink, cb_packet_fn on_packet,
                    void *user, cb_diag *diag);
/* Refuses times that could overflow. The error names no file. */
bool cb_check_source_times(cb_range range, cb_diag *diag);
/* Safe on a zeroed source. */
void cb_source_close(cb_source *source);

#endif
