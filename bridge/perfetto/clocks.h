/* Converting times to the trace's own clock, through its snapshots. */
#ifndef CB_BRIDGE_PERFETTO_CLOCKS_H
#define CB_BRIDGE_PERFETTO_CLOCKS_H

#include "base/array.h"
#include "base/map.h"
#include "bridge/perfetto/wire.h"

enum { CB_MAX_CLOCK_READINGS = 1 << 20 };

typedef struct {
    int64_t clock_ns, trace_ns;
} cb_clock_pair;

typedef struct {
    CB_VEC(cb_clock_pair) pairs; /* by clock_ns */
} cb_global_clock;

/* A clock that is private to a sequence, as of its latest snapshot. */
typedef struct {
    uint32_t base; /* a global clock of the same snapshot */
    bool incremental;
    uint64_t unit_ns, at_snapshot, base_ns, latest;
} cb_private_clock;

/* Start from {0}. Clock ids are Perfetto's, as cb_clock's values are. */
typedef struct {
    uint32_t primary; /* 0 until a snapshot names one: use cb_clocks_primary */
    uint64_t snapshots;
    int64_t first_ns; /* the trace's time at the first snapshot; 0 when unknown */
    size_t readings;
    CB_VEC(cb_global_clock) globals;
    CB_VEC(cb_private_clock) privates;
    cb_map global_index, private_index;
} cb_clocks;

uint32_t cb_clocks_primary(const cb_clocks *clocks);
bool cb_clocks_add_snapshot(cb_clocks *clocks, uint32_t sequence, cb_bytes snapshot, cb_diag *diag);
/* Through the latest snapshot at or before the time, or else the first. False when no snapshot
 * relates the clock to the trace's, or the result overflows. */
bool cb_clocks_convert(const cb_clocks *clocks, uint32_t clock, int64_t time_ns, int64_t *trace_ns);
/* Turns a timestamp on a private clock into one on a global clock, and advances an incremental
 * clock. Leaves any other timestamp alone. */
void cb_clocks_resolve(cb_clocks *clocks, uint32_t sequence, uint32_t *clock, uint64_t *timestamp);
void cb_clocks_free(cb_clocks *clocks);

#endif
