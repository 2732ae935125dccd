/* The one rule for how long a sample lasts. */
#ifndef CB_BRIDGE_DERIVE_INTERVALS_H
#define CB_BRIDGE_DERIVE_INTERVALS_H

#include "base/arena.h"
#include "catalog/sampling.h"

enum {
    CB_GAP_STEPS = 4,  /* a step of more than this many medians is a gap, */
    CB_LIKE_STEPS = 3, /* unless it is one of this many like steps: a slower pace */
};

typedef struct {
    int64_t start_ns, end_ns;
    const double *values; /* a cumulative counter's is its increase */
    bool estimated;       /* its length is only the usual one, so no rate may rest on it */
} cb_interval;

typedef bool (*cb_interval_fn)(void *user, const cb_interval *interval);

/* Of `count` counters that are sampled together. Set the first four, then call start. */
typedef struct {
    cb_sampling sampling;
    size_t count;
    cb_interval_fn emit; /* each function below is false once this is */
    void *user;

    uint64_t gaps;
    bool started, idle; /* idle: the latest sample was all zeros */
    int64_t latest_ns, longest_ns, earlier_steps[CB_LIKE_STEPS - 1];
    double *latest, *scratch;
    /* From a long step on, samples wait for those that show whether it is a gap. */
    int64_t waiting_ns[CB_LIKE_STEPS];
    double *waiting;
    size_t waiting_count;
} cb_intervals;

/* May be called again, for another run. False without memory. */
bool cb_intervals_start(cb_intervals *self, cb_arena *arena);
/* Times must not go back. A sample that `follows_loss` describes no known interval before it. */
bool cb_intervals_push(cb_intervals *self, int64_t time_ns, const double *values,
                       bool follows_loss);
/* A sample that states its own interval. */
bool cb_intervals_put(cb_intervals *self, int64_t start_ns, int64_t end_ns, const double *values);
bool cb_intervals_finish(cb_intervals *self);

#endif
