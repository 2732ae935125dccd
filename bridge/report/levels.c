#include "bridge/report/levels.h"

#include <math.h>

enum { FALLBACK_LEVELS = 4 };
static const double NEARLY_ALL = 0.9;

/* Finer digits than these are noise in a sentence. */
static cb_shown rounded(double value, const char *unit) {
    return cb_show(value >= 10  ? round(value * 10) / 10
                   : value >= 1 ? round(value * 100) / 100
                                : value,
                   unit);
}

static void put_frames(const cb_frame_figures *frames, bool count_janky, cb_buf *out) {
    if (frames->count > 0 && count_janky) {
        cb_buf_printf(out, "%.0f of %.0f frames %s janky", frames->janky, frames->count,
                      frames->janky == 1 ? "was" : "were");
    }
    if (frames->rate > 0) {
        cb_buf_printf(out,
                      out->size > 0 ? ", at %s frames a second" : "There were %s frames a second",
                      rounded(frames->rate, "").text);
        if (frames->coverage < NEARLY_ALL) {
            cb_buf_printf(out, " in the %.0f%% of the time that has frames",
                          frames->coverage * 100);
        }
    }
    cb_buf_puts(out, out->size > 0 ? "." : "");
}

static void put_load(const cb_report *report, cb_buf *out) {
    const cb_figure *activity = cb_report_figure(report, "gpu.activity");
    const cb_figure *load =
        activity != NULL ? activity : cb_report_figure(report, "gpu.utilization");
    const double percent = load != NULL                       ? load->mean
                           : report->evidence.stage_count > 0 ? report->result.stages_busy_percent
                                                              : NAN;
    if (isnan(percent)) {
        return;
    }
    cb_buf_join(out, " ",
                load == NULL || load->trend < CB_TREND_STEADY || load->trend == CB_TREND_ROSE
                    ? "The GPU was"
                : load->trend == CB_TREND_STEADY ? "The GPU's load was steady: it was"
                                                 : "The GPU's load fell: it was");
    cb_buf_printf(out,
                  load == activity || load == NULL ? " busy %s of the time."
                                                   : " at %s of its peak capacity.",
                  rounded(percent, "%").text);
}

const char *cb_levels_sentence(cb_report *report, bool count_janky) {
    cb_buf text = {0};
    put_frames(&report->result.frames, count_janky, &text);
    put_load(report, &text);
    const char *sentence = cb_arena_text(&report->arena, cb_buf_text(&text));
    cb_buf_free(&text);
    return sentence;
}

static bool put_level(cb_report *report, const char *title, double value, const char *unit,
                      cJSON *list) {
    if (!isnan(value) && list != NULL) {
        cb_json_append_text(
            list, cb_arena_printf(&report->arena, "%s: %s", title, cb_show(value, unit).text));
    }
    return !isnan(value);
}

/* One of several instances is named, lest it be taken for the only one. */
static bool put_figure(cb_report *report, const char *title, const cb_figure *figure, cJSON *list) {
    return figure != NULL &&
           put_level(report,
                     cb_given(figure->instance)
                         ? cb_arena_printf(&report->arena, "%s [%s]", title, figure->instance)
                         : title,
                     isnan(figure->active_ns) ? figure->mean : figure->active_mean, figure->unit,
                     list);
}

static const cb_figure *busiest_app(const cb_report_result *result) {
    const cb_figure *busiest = NULL;
    for (size_t i = 0; i < result->figures.count; i++) {
        const cb_figure *each = &result->figures.items[i];
        if (each->list == CB_FIGURE_WORK && !each->unreliable &&
            each->mean * each->coverage >
                (busiest != NULL ? busiest->mean * busiest->coverage : 0)) {
            busiest = each;
        }
    }
    return busiest;
}

size_t cb_levels_list(cb_report *report, bool any, cJSON *list) {
    /* Each has the metric, and another to stand in for it. */
    static const char *const MAIN[][4] = {
        {"gpu.clock.frequency", "GPU clock, while on"},
        {"gpu.memory.total.throughput", "GPU memory traffic", "gpu.memory.read.throughput",
         "GPU memory reads"},
        {"ddr.throughput", "DDR traffic", "ddr.clock.frequency", "DDR clock"},
        {"frame.gpu.time", "GPU time a frame"},
        {"dsp.utilization", "NPU load"},
        {"dsp.clock.frequency", "NPU clock"}};
    const cb_report_result *result = &report->result;
    size_t count =
        put_level(report, "frame time, 95th percentile", result->frames.time_ms.p95, "ms", list);
    const cb_figure *rate =
        isnan(result->frames.count) ? cb_report_figure(report, "frame.rate") : NULL;
    count += rate != NULL && put_level(report, "frames a second", rate->mean, "", list);
    count += put_figure(report, "GPU load of the busiest app", busiest_app(result), list);
    for (size_t i = 0; i < CB_COUNT_OF(MAIN); i++) {
        const cb_figure *figure = NULL;
        for (size_t j = 0; j < 4 && MAIN[i][j] != NULL && figure == NULL; j += 2) {
            figure = cb_report_figure(report, MAIN[i][j]);
            count += put_figure(report, MAIN[i][j + 1], figure, list);
        }
    }
    count += put_level(report, "GPU power", result->gpu_rail_mw, "mW", list);
    count += put_level(report, "mean of the hottest zone", result->hottest_cel, "Cel", list);
    const bool none = any && count == 0;
    for (size_t i = 0; none && i < result->figures.count && count < FALLBACK_LEVELS; i++) {
        const cb_figure *figure = &result->figures.items[i];
        count += !figure->unreliable && !cb_equal(figure->fidelity, "proxy") &&
                 put_level(report, figure->name, figure->value,
                           cb_unit_shown(figure->unit, figure->kind), list);
    }
    return count;
}
