/* A report's results as typed values. Its JSON is written from them, and its conclusions and a
 * comparison's gates are computed from them. Unknown numbers are NaN, and unknown texts "". */
#ifndef CB_BRIDGE_REPORT_RESULT_H
#define CB_BRIDGE_REPORT_RESULT_H

#include "base/arena.h"
#include "base/array.h"
#include "base/json.h"
#include "bridge/derive/frame.h"

enum {
    CB_REPORT_VERSION = 1,
    /* Rises whenever a figure's meaning changes. A stored report without one is 1. */
    CB_RULES_VERSION = 2,
    CB_BREAKDOWN_GROUPS = 200, /* the costliest are kept */
};

/* Every figure is in the JSON's `metrics`. Those of the kernel are in a list too. */
typedef enum {
    CB_FIGURE_METRIC,
    CB_FIGURE_CLOCK, /* `gpu_frequency` */
    CB_FIGURE_MEMORY,
    CB_FIGURE_WORK,
    CB_FIGURE_DEVFREQ,
    CB_FIGURE_TEMPERATURE,
    CB_FIGURE_RAIL,
    CB_FIGURE_BATTERY,
    CB_FIGURE_LISTS,
} cb_figure_list;

/* Ordered so that the largest of several signals' trends speaks for them all. */
typedef enum {
    CB_TREND_UNAVAILABLE,
    CB_TREND_SPARSE, /* covers too little of the window to count */
    CB_TREND_NO_BASELINE,
    CB_TREND_STEADY,
    CB_TREND_FELL,
    CB_TREND_ROSE,
} cb_trend;

/* One track over the window. */
typedef struct {
    cb_figure_list list;
    const char *name;              /* the track's: "METRIC [INSTANCE]" */
    const char *metric, *instance; /* a rail's instance is its raw name */
    const char *unit, *kind;       /* a metric's kind, or how a vendor's counter is read */
    double value;                  /* what to compare: `active_mean` of a ratio, else `mean` */
    double mean, active_mean, min, max, p50, p95;
    double coverage;   /* the share of the window that has a value, from 0 to 1 */
    bool plain_mean;   /* a ratio, with no signal of load to show when the GPU was idle */
    bool unreliable;   /* it is no evidence */
    const char *cause; /* of that */
    bool unified;
    const char *vendor, *fidelity, *caveat;
    const char *source, *alignment; /* of a merged track */
    bool alignment_assumed;

    /* What a stored report need not give: */
    double covered_ns, active_ns; /* `active_ns` is NaN unless idle time is left out */
    uint64_t samples, implausible;
    bool of_stages;                                     /* it is a union of GPU stages */
    double rest_mean, rest_active_mean, change_percent; /* the rest of the trace is the baseline */
    double frame_mean, frame_active_mean;               /* in the judged frame */
    cb_trend trend, frame_trend;
} cb_figure;

typedef struct {
    double mean, p50, p90, p95, p99, max;
} cb_frame_times;

/* The app's frames in the window. */
typedef struct {
    const char *source;
    double count, janky, presented, jank_rate;
    double rate, coverage; /* frames a second over the time covered, and its share of the window */
    double refresh_rate_hz, target_ms;
    cb_frame_times time_ms;
    int64_t bound[CB_CAUSES]; /* the janky frames, by cause */
} cb_frame_figures;

/* One track over the spans of one name. */
typedef struct {
    const char *name, *unit;
    const char *total_unit; /* "" unless it is a rate */
    double mean, per_span, total;
    double shared;   /* the share of it from samples that other work shares, from 0 to 1 */
    double coverage; /* of the spans' time */
    bool coarse;     /* the spans are much shorter than the samples */
    bool unreliable;
} cb_breakdown_metric;

/* The spans of --by that share a name. */
typedef struct {
    const char *name;
    double count, total_ns;
    double gpu_busy_ns; /* the mean of a span */
    struct {
        double mean, p50, p95, max;
    } duration_ns;
    CB_LIST(cb_breakdown_metric) metrics;
} cb_breakdown_group;

/* What the trace says of its own losses. */
typedef enum { CB_QUALITY_UNKNOWN, CB_QUALITY_OK, CB_QUALITY_WARNING, CB_QUALITY_LOSS } cb_quality;

typedef struct {
    int64_t rules_version;
    const char *trace, *device, *android_build, *counter_vendor, *config_hash;
    const char *app, *window_source;
    const char *window; /* as --window gave it */
    int64_t window_ns;
    cb_quality quality;
    bool truncated; /* the file was cut off */

    cb_frame_figures frames;
    double stages_busy_percent, stages_coverage;
    CB_VEC(cb_figure) figures;
    const char *breakdown_by;
    CB_VEC(cb_breakdown_group) breakdown; /* costliest first */
    double gpu_rail_mw, display_rail_mw, battery_ua, hottest_cel;
    const char *thermal_status, *usb_power_state;

    cJSON *json;    /* all of it, and more, as docs/reports.md lists; NULL if none was written */
    cb_arena arena; /* holds the texts */
} cb_report_result;

/* Adds its statistics, times `scale`. Without a judged frame, those of the frame are left out. */
void cb_figure_write(const cb_figure *figure, double scale, bool judged, cJSON *json);

/* A result in which nothing is known. */
cb_report_result cb_result_unknown(void);
void cb_result_free(cb_report_result *result);
/* As `stats_quality_level` spells it. */
const char *cb_quality_name(cb_quality quality);
const char *cb_figure_list_key(cb_figure_list list);
const char *cb_trend_name(cb_trend trend);

#endif
