/* What an earlier run was told about the device holds until a later run is told otherwise. */
#ifndef CB_BRIDGE_MERGE_HINTS_H
#define CB_BRIDGE_MERGE_HINTS_H

#include "base/arena.h"
#include "catalog/descriptor.h"

/* `given`, with what it lacks from `earlier`, unless that is of another device. Either may be NULL.
 * Each constant appears once. A lack of memory shows in the arena. */
cb_hints cb_hints_lay_over(const cb_hints *earlier, const cb_hints *given, cb_arena *arena);

#endif
