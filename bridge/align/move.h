/* Moves a stream's rows and stages to the times of a trace. */
#ifndef CB_BRIDGE_ALIGN_MOVE_H
#define CB_BRIDGE_ALIGN_MOVE_H

#include "bridge/derive/stream.h"

/* The offset and the drift, and then a clock's snapshots unless `clocks` is NULL. */
typedef struct {
    int64_t offset_ns;
    const cb_clocks *clocks;
    cb_clock clock;
    double drift; /* the offset grows by this share of the time since `origin_ns` */
    int64_t origin_ns;
} cb_time_map;

/* A checked stream, and where it goes. */
typedef struct {
    cb_stream *stream;
    cb_time_map map;
    bool keeps_first; /* a sample that ends at time zero stays, with no length */
} cb_placement;

/* False when the result does not fit. */
bool cb_map_time(const cb_time_map *map, int64_t time_ns, int64_t *trace_ns);
/* Leaves out, with a warning, what would fall before time zero. */
bool cb_run_placed(const cb_placement *placement, const cb_sink *sink, cb_diag *diag);
/* For a trace of the stream alone: keeps its times, unless whole samples lie before zero. */
cb_placement cb_place_alone(cb_stream *stream, cb_diag *diag);

#endif
