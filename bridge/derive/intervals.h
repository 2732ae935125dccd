/* Works out the stretch of time that each sample of a series describes. */
#ifndef CB_BRIDGE_DERIVE_INTERVALS_H
#define CB_BRIDGE_DERIVE_INTERVALS_H

#include "catalog/capture.h"

enum {
    /* Profilers slow down severalfold on an idle processor, and that is no gap. */
    CB_GAP_SPACINGS = 8,
    CB_LONE_SAMPLE_NS = 1000000, /* how long a sample is drawn when nothing shows its length */
};

typedef struct {
    cb_stamp stamp;
    bool cumulative;
    int64_t period_ns; /* the length of every sample where the format fixes it, else 0 */
    int64_t lone_ns;   /* the length of a sample that has no neighbour */
} cb_interval_rule;

typedef struct {
    cb_points points;
    /* Points, ascending, whose length is only the usual one: no rate may rest on it. */
    CB_VEC(size_t) estimated;
    size_t gaps;
} cb_intervals;

/* What the times of the latest series gave, for the next one that has the same. Start from {0}. */
typedef struct {
    cb_points stamps, edges; /* outlines */
    cb_interval_rule rule;
    int64_t longest_sample_ns;
    CB_VEC(size_t) gaps; /* the samples that have a gap before them */
    bool steady; /* so regular that the first and last sample are surely of the usual length */
} cb_pacing;

void cb_pacing_free(cb_pacing *pacing);

/* The median time between samples; 0 with fewer than two. */
int64_t cb_usual_spacing(const cb_series *series);

/* Moves the samples out of a finished series. A cumulative one gives its increases. False
 * without memory; free the points and the vector either way. */
bool cb_intervals_take(cb_intervals *intervals, cb_series *series, cb_interval_rule rule,
                       cb_pacing *pacing);

/* The mean of a line from start_ns to end_ns, or the share of its amounts that falls there. NaN
 * unless it covers half of that time. Calls that share `cursor` must not go back in time. */
double cb_points_over(const cb_points *points, bool amounts, size_t *cursor, int64_t start_ns,
                      int64_t end_ns);

#endif
