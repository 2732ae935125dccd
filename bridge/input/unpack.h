/* From a file as it was saved to the trace or the UTF-8 text in it. */
#ifndef CB_BRIDGE_INPUT_UNPACK_H
#define CB_BRIDGE_INPUT_UNPACK_H

#include "base/arena.h"
#include "base/file.h"

/* Replaces the input with what is inside any gzip, zstd, zip or tar, and decodes it unless it is a
 * trace. Names what cbridge knows and does not read. `member` may be NULL. `is_trace` starts true
 * if the user says so. */
bool cb_unpack(cb_input *input, const char *member, bool *is_trace, cb_arena *arena, cb_diag *diag);

#endif
