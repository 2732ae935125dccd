/* The rule for the files that a recording puts beside its trace. */
#ifndef CB_BRIDGE_COMMANDS_GUARD_H
#define CB_BRIDGE_COMMANDS_GUARD_H

#include "base/diag.h"

/* Whether `path` is free, or replacing is forced, or the recording at `trace` was made from it. */
bool cb_may_replace_beside(const char *trace, const char *path, const cb_diag *diag);

#endif
