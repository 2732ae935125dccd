/* What the sections of one report share: the window, the JSON, and the evidence to be graded. */
#ifndef CB_BRIDGE_REPORT_REPORT_H
#define CB_BRIDGE_REPORT_REPORT_H

#include "bridge/profile/absence.h"
#include "bridge/report/analysis.h"
#include "bridge/report/statistics.h"
#include "bridge/report/values.h"
#include "bridge/window/landmarks.h"
#include "catalog/thresholds.h"

typedef enum {
    CB_FINDING_PRESSURE, /* a GPU counter that points at one part of the pipeline */
    CB_FINDING_LOAD,     /* a counter that rose but points at none */
    CB_FINDING_BOOST,
    CB_FINDING_SLOWDOWN,
    CB_FINDING_DEVFREQ,
    CB_FINDING_RAIL,
    CB_FINDING_THERMAL,
    CB_FINDING_MEMORY,
    CB_FINDING_THROTTLE,
} cb_finding_kind;

typedef struct {
    cb_finding_kind kind;
    const char *text;
    double strength;      /* from 0 to 1, to order findings of a kind */
    const char *pressure; /* of a GPU counter */
    const char *doubt;    /* why it cannot carry a strong conclusion, or NULL */
} cb_finding;

/* The stages inside the judged frame. */
typedef struct {
    int64_t busy_ns, end_ns;
    bool late, fills; /* `fills` is late wherever the work had started */
} cb_stage_work;

typedef struct {
    bool has[CB_SIGNALS];          /* anywhere in the trace */
    cb_absence absent[CB_SIGNALS]; /* why not */
    int64_t stage_count;           /* in the window */

    bool judged; /* there is one janky frame to explain */
    cb_frame frame;
    cb_budget threads[CB_THREADS], display; /* of that frame, else the worst in the window */
    cb_stage_work all_stages, own_stages;
    cb_stage_class main_class;
    bool stages_assumed; /* some were placed in time by an assumed alignment */

    cb_trend frequency, counters, rails, thermal;
    bool gpu_loaded, hot, polled_frequency, recovered_names;

    const cb_vendor_info *vendor;
    const char *gpu_title;
    CB_VEC(cb_finding) findings;
} cb_report_evidence;

typedef struct {
    const cb_analysis *analysis;
    cb_stream *stream;
    cb_landmarks trace;
    cb_window window;
    cb_timeline timeline;
    cb_report_evidence evidence;
    cb_losses losses;
    cb_report_result result; /* takes `json` and `arena` at the end */
    cJSON *json;
    cb_arena arena; /* its `failed` stands for any allocation */
} cb_report;

static inline double cb_report_threshold(const cb_report *report, const char *name) {
    return cb_threshold_value(report->analysis->catalog, name);
}
/* Milliseconds since the start of the trace. */
static inline double cb_report_ms(const cb_report *report, int64_t time_ns) {
    return (double)(time_ns - report->trace.bounds.start_ns) / 1e6;
}
/* The trace's own GPU counters gave nothing but zeros, as those of a blocked driver do. */
static inline bool cb_report_only_zeros(const cb_report *report) {
    return report->trace.scan.counter_packets > 0 && !report->trace.scan.counters_nonzero;
}
/* Whether an instant, or any part of a span, is in the window. */
bool cb_report_touches(const cb_report *report, int64_t start_ns, int64_t end_ns);
const char *cb_report_process(cb_report *report, int32_t pid);
/* Whether a merged source's place in time was assumed rather than measured. NULL is the trace. */
bool cb_report_assumed(const cb_report *report, const cb_origin *origin);
void cb_report_add_finding(cb_report *report, cb_finding finding);

typedef enum {
    CB_MEAN_PLAIN,
    CB_MEAN_RATIO,   /* 0 is idle, and says nothing */
    CB_MEAN_RUNNING, /* 0 is switched off, and anything is above that */
} cb_mean_kind;

typedef struct {
    const char *name, *unit;
    cb_figure figure; /* its identity; texts may be NULL */
    cb_mean_kind mean;
    double least_step; /* the smallest change that counts, in `unit` */
    bool step_only;    /* the zero is arbitrary, so a relative change means nothing */
    bool exact;        /* every change is an event, so any frame is resolved */
} cb_trend_rule;

typedef struct {
    cb_trend trend; /* the window's against the rest, or the frame's against the window */
    const char *text;
    double strength;
    bool from_zero;
    double level; /* the higher of the two means that were fit to judge; NaN for neither */
} cb_movement;

/* Flushes the stats, adds its statistics, trends and plot to `json`, and says how it moved. */
cb_movement cb_report_measure(cb_report *report, cb_statistics *stats, const cb_trend_rule *rule,
                              cJSON *json);
/* The same for the GPU's clock and for a temperature, which they also log as evidence. */
void cb_report_measure_clock(cb_report *report, cb_statistics *stats, const cb_trend_rule *rule,
                             cJSON *json);
void cb_report_measure_heat(cb_report *report, cb_statistics *stats, const char *name,
                            cb_figure figure, cJSON *json);
/* Without `of_time` a bin is the mean of what it holds; with it, uncovered time counts as 0. */
void cb_report_plot(const cb_report *report, const cb_statistics *stats, bool of_time, cJSON *json);

static inline void cb_trend_raise(cb_trend *all, cb_trend one) { *all = one > *all ? one : *all; }

#endif
