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
    CB_FINDING_SUPPORT,  /* a proxy, or a steady load: it is cited, but no verdict rests on it */
    CB_FINDING_BOOST,
    CB_FINDING_SLOWDOWN,
    CB_FINDING_OTHER_CLOCK,
    CB_FINDING_RAIL,
    CB_FINDING_THERMAL,
    CB_FINDING_MEMORY,
    CB_FINDING_GPU_THROTTLE, /* the kernel says that it held the GPU back */
    CB_FINDING_DSP_THROTTLE,
    CB_FINDING_DSP_DUTY,
    CB_FINDING_DSP_STALL,   /* it waited more for each cycle of work */
    CB_FINDING_GPU_TRAFFIC, /* its use of DDR rose */
    CB_FINDING_OTHER_TRAFFIC,
    CB_FINDING_SLOW_SPAN, /* how the slowest span of the costliest name differs from the typical one
                           */
} cb_finding_kind;

typedef struct {
    cb_finding_kind kind;
    const char *text;
    double strength;      /* from 0 to 1, to order findings of a kind */
    const char *pressure; /* of a GPU counter */
    bool needs_load;      /* it is only high, as a share of the busy time */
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
    bool counters_unreliable;
    bool dsp_time_assumed;
    bool dsp_seen_free; /* a counter could have shown throttling, and did not */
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
/* Whether an instant, or any part of a span, is in the window. */
bool cb_report_touches(const cb_report *report, int64_t start_ns, int64_t end_ns);
const char *cb_report_process(cb_report *report, int32_t pid);
/* Whether a merged source's place in time was assumed rather than measured. NULL is the trace. */
bool cb_report_assumed(const cb_report *report, const cb_origin *origin);
void cb_report_add_finding(cb_report *report, cb_finding finding);

typedef enum {
    CB_BINS_OF_SAMPLES, /* a bin is the mean of what it holds */
    CB_BINS_OF_LEVEL,   /* so too, but each sample is a value that held, not a mean */
    CB_BINS_OF_TIME,    /* time without a value counts as 0 */
} cb_bin_kind;

static inline cb_bin_kind cb_bins_of(const cb_figure *figure) {
    return cb_equal(figure->kind, "level") || figure->list == CB_FIGURE_DEVFREQ
               ? CB_BINS_OF_LEVEL
               : CB_BINS_OF_SAMPLES;
}
void cb_report_plot(const cb_report *report, const cb_statistics *stats, cb_bin_kind kind,
                    cJSON *json);

/* The metric's first figure that is evidence for this window, or NULL. */
const cb_figure *cb_report_figure(const cb_report *report, const char *metric);

static inline void cb_trend_raise(cb_trend *all, cb_trend one) { *all = one > *all ? one : *all; }

#endif
