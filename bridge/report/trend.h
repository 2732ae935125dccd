/* One track's figure, and how it moved against its baseline. */
#ifndef CB_BRIDGE_REPORT_TREND_H
#define CB_BRIDGE_REPORT_TREND_H

#include "bridge/report/report.h"

enum { CB_MAX_CLOCK_LEVELS = 64 };

typedef struct {
    double hertz;
    int64_t ns;
} cb_clock_level;

typedef struct {
    const cb_track *track;
    cb_statistics *stats;
    /* Of a kernel signal's rows in the window: */
    int64_t rows, nonzero_rows, empty_rows;
    double first, last;
    cb_clock_level *levels; /* NULL but for a GPU clock; the unused ones last for 0 ns */

    /* Once it is measured: */
    cb_figure figure;
    cb_trend trend;   /* the window's against the rest, or the frame's against the window */
    const char *text; /* of a rise or fall, as are the next three */
    double strength;  /* from 0 to 1 */
    double baseline, baseline_min;
    double level; /* the higher of the two means that were fit to judge; NaN for neither */
} cb_measured_track;

static inline bool cb_track_is(const cb_track *track, const char *metric) {
    return track->unified && cb_equal(track->base, metric);
}

/* After the last row. */
void cb_measure(cb_report *report, cb_measured_track *measured);

#endif
