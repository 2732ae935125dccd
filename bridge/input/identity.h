/* Tells whether a file is one that was merged before. */
#ifndef CB_BRIDGE_INPUT_IDENTITY_H
#define CB_BRIDGE_INPUT_IDENTITY_H

#include "base/file.h"
#include "bridge/perfetto/manifest.h"

/* A text has one hash whatever its line ends and byte order mark. Where `manifest`, which may be
 * NULL, knows it by the hash of some such form, that one is given. NULL on failure. */
const char *cb_hash_source(const cb_input *input, bool is_text, const cb_manifest *manifest,
                           cb_arena *arena, cb_diag *diag);
/* Among several merges of one content, that of this instance, or else the first. May give NULL. */
const cb_origin *cb_find_earlier(const cb_manifest *manifest, const char *hash,
                                 const char *instance);

#endif
