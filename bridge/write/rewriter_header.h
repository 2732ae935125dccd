/* The packets that go before any added sample: the manifest, and each new track's descriptor. */
#ifndef CB_BRIDGE_WRITE_REWRITER_HEADER_H
#define CB_BRIDGE_WRITE_REWRITER_HEADER_H

#include "bridge/write/rewriter_layout.h"

/* Appends nothing when the layout has no sources. */
bool cb_put_header(cb_buf *out, const cb_rewrite_layout *layout, cb_diag *diag);
/* The snapshot that makes `clock` a new trace's own. */
void cb_put_first_snapshot(cb_buf *out, cb_clock clock, int64_t time_ns);

#endif
