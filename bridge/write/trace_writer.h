/* Copies a trace, packet for packet, and adds the rows and slices of streams to it. */
#ifndef CB_BRIDGE_WRITE_TRACE_WRITER_H
#define CB_BRIDGE_WRITE_TRACE_WRITER_H

#include "bridge/write/trace_layout.h"

typedef struct {
    uint64_t tracks, stages, markers;
} cb_write_result;

/* Writes to an open output, which the caller commits or discards. Notes replaced sources and
 * renamed tracks. With nothing to add, it copies. */
bool cb_write_trace(const cb_write_request *request, cb_output *output, cb_write_result *added,
                    cb_diag *diag);

#endif
