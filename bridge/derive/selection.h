/* The tracks that --metrics names. */
#ifndef CB_BRIDGE_DERIVE_SELECTION_H
#define CB_BRIDGE_DERIVE_SELECTION_H

#include "bridge/derive/stream.h"

/* `metrics` holds metrics, globs, sets and the input's own names, separated by commas. Without any,
 * it selects the main tracks. Refuses a word that names no track, and a stream without tracks. */
bool cb_stream_select_named(cb_stream *stream, const char *metrics, cb_diag *diag);

#endif
