/* Perfetto's GpuCounterDescriptor, to and from the catalog's descriptor. */
#ifndef CB_BRIDGE_PERFETTO_DESCRIPTOR_H
#define CB_BRIDGE_PERFETTO_DESCRIPTOR_H

#include "base/arena.h"
#include "bridge/perfetto/wire.h"
#include "catalog/descriptor.h"

enum { CB_MAX_DESCRIPTOR_BYTES = 8 << 20 };

/* The result lives in `arena`. Like Perfetto, it leaves out a spec without an id or a name. The
 * error names no file. */
bool cb_descriptor_decode(cb_bytes bytes, cb_arena *arena, cb_descriptor *descriptor,
                          cb_diag *diag);

/* Appends one entry of a descriptor's `specs`. A unit that Perfetto cannot spell is left out, and
 * so is the value direction, which older viewers ignore. */
void cb_descriptor_put_spec(cb_buf *out, const cb_spec *spec);

#endif
