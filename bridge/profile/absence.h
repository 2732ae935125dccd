/* Why a trace lacks a signal. */
#ifndef CB_BRIDGE_PROFILE_ABSENCE_H
#define CB_BRIDGE_PROFILE_ABSENCE_H

#include "bridge/perfetto/losses.h"
#include "bridge/perfetto/scan.h"
#include "bridge/profile/profile.h"

typedef enum {
    CB_ABSENT_NOT_REQUESTED,
    CB_ABSENT_NAME_MISMATCH,
    CB_ABSENT_UNSUPPORTED,
    CB_ABSENT_DATA_LOSS,
    CB_ABSENT_UNKNOWN,
    CB_ABSENT_NO_DATA,
} cb_absence_cause;

typedef struct {
    cb_absence_cause cause;
    const char *detail;
} cb_absence;

typedef struct {
    const cb_node *config; /* NULL when the trace has none */
    const cb_profile *device;
    const cb_scan *scan;
    const cb_losses *losses;
    bool data_loss; /* of a kind that may have held any signal */
} cb_trace_evidence;

cb_absence cb_why_absent(const cb_trace_evidence *trace, cb_signal signal, cb_arena *arena);
/* NULL unless every ftrace event that could have given the metric is forbidden or missing. */
const char *cb_why_no_event(const cb_trace_evidence *trace, const cb_catalog *catalog,
                            const char *metric, cb_arena *arena);
/* As in a report's JSON: "not_requested". */
const char *cb_absence_name(cb_absence_cause cause);
/* Whether the buffer of that data source, which may be NULL, lost data. */
bool cb_source_lost(const cb_trace_evidence *trace, const cb_node *source);

#endif
