/* Finds where a source belongs on a trace's timeline. */
#ifndef CB_BRIDGE_ALIGN_ALIGN_H
#define CB_BRIDGE_ALIGN_ALIGN_H

#include "bridge/align/move.h"

typedef enum {
    CB_ALIGN_AUTOMATIC,
    CB_ALIGN_CLOCK,
    CB_ALIGN_MEASURED,
    CB_ALIGN_OFFSET,
    CB_ALIGN_START,
    CB_ALIGN_MARKER,
    CB_ALIGN_SIGNAL,
    CB_ALIGN_ZONE, /* the offset is that of local time from UTC */
} cb_align_kind;

typedef struct {
    cb_align_kind kind;
    cb_clock clock;
    int64_t offset_ns, uncertainty_ns;
    const char *marker;
} cb_align_request;

typedef struct {
    cb_stream *timeline; /* a trace or an export; a search for a signal selects its tracks anew */
    bool one_request;    /* several exports share the request */
} cb_align_target;

/* From `align`, else `measured`. Bad text is a usage error. Borrows from `spec`. */
bool cb_align_parse(cb_align_request *request, const cbridge_source *spec, cb_diag *diag);

/* Sets the map of a loaded stream, and fills its origin's alignment. Refuses one that lands wholly
 * outside the timeline. */
bool cb_align(cb_placement *placement, const cb_align_request *request,
              const cb_align_target *target, cb_diag *diag);
/* Warns where exports that ran together on one timer were moved by different offsets. */
void cb_warn_of_parted_timers(const cb_stream *streams, size_t count, cb_diag *diag);

/* Correlates quantities that both sides hold. With a confident match it fills `found`, whose `how`
 * otherwise stays NULL while `why_not` gets the reasons. False only when reading fails. */
bool cb_find_signal_offset(cb_stream *stream, const cb_align_target *target,
                           cb_alignment_record *found, cb_buf *why_not, cb_diag *diag);

#endif
