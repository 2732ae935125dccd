/* What the user is told of a stream, after it has run. */
#ifndef CB_BRIDGE_DERIVE_SUMMARY_H
#define CB_BRIDGE_DERIVE_SUMMARY_H

#include "bridge/derive/stream.h"

/* As notes: what it holds, what was mapped, and what was not and why. */
void cb_stream_summarize(const cb_stream *stream, cb_diag *diag);
/* Missing flags, skipped samples, and tracks that are empty, implausible or unreliable. */
void cb_stream_warn(const cb_stream *stream, cb_diag *diag);
/* NULL, or how reading the GPU's counters changed the power that the selected tracks show. */
const char *cb_stream_power_caveat(const cb_stream *stream);

#endif
