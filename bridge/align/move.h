/* Changes the times of a source's tracks and stages. */
#ifndef CB_BRIDGE_ALIGN_MOVE_H
#define CB_BRIDGE_ALIGN_MOVE_H

#include "bridge/input/source.h"

/* The offset, and then a clock's snapshots unless `clocks` is NULL. */
typedef struct {
    int64_t offset_ns;
    const cb_clocks *clocks;
    cb_clock clock;
} cb_time_map;

/* False when the result does not fit. */
bool cb_map_time(const cb_time_map *map, int64_t time_ns, int64_t *trace_ns);
/* Leaves out, with a warning, what would fall before time zero. */
bool cb_move_source(cb_source *source, const cb_time_map *map, cb_diag *diag);
/* For a trace of the source alone: keeps its times, unless whole samples lie before zero. Its first
 * sample may be left with no length. */
bool cb_align_alone(cb_source *source, cb_diag *diag);

#endif
