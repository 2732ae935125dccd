/* Names for the files that a recording makes beside its output. */
#ifndef CB_BRIDGE_DEVICE_FILE_NAMES_H
#define CB_BRIDGE_DEVICE_FILE_NAMES_H

#include "base/diag.h"
#include "base/path.h"

/* NAME.EXT becomes NAME.LABEL.EXT, or NAME.LABEL and `extension` where that is not NULL. */
const char *cb_labelled_path(cb_arena *arena, const char *path, const char *label,
                             const char *extension);
/* NAME.EXT becomes NAME.sampler. */
const char *cb_samples_path(cb_arena *arena, const char *path);
/* The path if no file has it, else NAME.2.EXT or the next that is free. */
const char *cb_unused_path(cb_arena *arena, const char *path);
/* Likewise, but it may replace what the earlier recording at `trace` put there. */
const char *cb_side_path(cb_arena *arena, const char *trace, const char *path, cb_diag *diag);

#endif
