/* The one place where samples become rows of tracks. */
#ifndef CB_BRIDGE_DERIVE_ENGINE_H
#define CB_BRIDGE_DERIVE_ENGINE_H

#include "bridge/derive/checks.h"

typedef struct cb_engine cb_engine;

/* Borrows the counters and the tracks, and counts each track's values in it. Of `checks`, which may
 * be NULL, it sums up those on the tracks' sets. NULL without memory. */
cb_engine *cb_engine_new(const cb_counters *counters, cb_derived_track *const *tracks, size_t count,
                         const cb_checks *checks);
/* The tracks, as rows number them: those that share their rows are neighbours. */
cb_tracks cb_engine_tracks(const cb_engine *engine);
/* Starts a run, or another one: what goes into `samples` comes out of `sink` as rows. The run's
 * errors are left in `diag`. */
bool cb_engine_start(cb_engine *engine, const cb_sink *sink, cb_sample_sink *samples,
                     cb_diag *diag);
/* In the latest run. */
uint64_t cb_engine_gaps(const cb_engine *engine);
/* Safe on NULL. */
void cb_engine_free(cb_engine *engine);

#endif
