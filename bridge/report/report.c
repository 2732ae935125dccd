#include "bridge/report/report.h"

#include <math.h>

bool cb_report_touches(const cb_report *report, int64_t start_ns, int64_t end_ns) {
    if (end_ns <= start_ns) {
        /* The trace's last event is its end, which no range includes. */
        start_ns -= start_ns == report->trace.bounds.end_ns;
        end_ns = start_ns + 1;
    }
    return cb_window_overlap(&report->window, start_ns, end_ns) > 0;
}

const char *cb_report_process(cb_report *report, int32_t pid) {
    return cb_process_title(&report->trace.processes, pid, &report->arena);
}

bool cb_report_assumed(const cb_report *report, const cb_origin *origin) {
    return origin != NULL &&
           (origin->alignment.uncertainty_ns < 0 ||
            origin->alignment.uncertainty_ns >
                cb_threshold_ns(report->analysis->catalog, "alignment.uncertainty"));
}

void cb_report_add_finding(cb_report *report, cb_finding finding) {
    report->arena.failed |= !CB_PUSH(report->evidence.findings, finding);
}

typedef struct {
    cb_trend trend;
    double value, baseline;
} contrast;

static double mean_by(const cb_trend_rule *rule, const cb_totals *totals) {
    if (rule->mean == CB_MEAN_PLAIN || (rule->mean == CB_MEAN_RUNNING && totals->active_ns == 0)) {
        return cb_totals_mean(totals);
    }
    return cb_totals_active_mean(totals);
}

static bool mostly_idle(const cb_report *report, const cb_trend_rule *rule,
                        const cb_totals *totals) {
    return rule->mean == CB_MEAN_RATIO &&
           totals->active_ns < cb_report_threshold(report, "trend.active") * totals->covered_ns;
}

static contrast contrast_of(const cb_report *report, const cb_trend_rule *rule,
                            const cb_totals *seen, int64_t length_ns, const cb_totals *other) {
    contrast result = {CB_TREND_STEADY, mean_by(rule, seen), mean_by(rule, other)};
    const double step = result.value - result.baseline;
    const double baseline_ns =
        rule->mean == CB_MEAN_RATIO && seen->active_ns > 0 ? other->active_ns : other->covered_ns;
    if (seen->covered_ns == 0) {
        result.trend = CB_TREND_UNAVAILABLE;
    } else if (seen->covered_ns <
               cb_report_threshold(report, "trend.coverage") * (double)length_ns) {
        result.trend = CB_TREND_SPARSE;
    } else if (baseline_ns < cb_report_threshold(report, "trend.baseline") * 1e9 ||
               (isnan(result.baseline) && !isnan(result.value))) {
        result.trend = CB_TREND_NO_BASELINE;
    } else if (step != 0 && fabs(step) >= rule->least_step &&
               (rule->step_only || fabs(step) >= cb_report_threshold(report, "trend.change") *
                                                     fabs(result.baseline))) {
        result.trend = mostly_idle(report, rule, seen) ? CB_TREND_SPARSE
                       : step > 0                      ? CB_TREND_ROSE
                                                       : CB_TREND_FELL;
    }
    return result;
}

/* Samples longer than the frame cannot tell it from its neighbours. */
static bool resolves_frame(const cb_report *report, const cb_statistics *stats,
                           const cb_trend_rule *rule) {
    return rule->exact || stats->window.covered_ns <= (double)cb_range_ns(report->timeline.frame) *
                                                          (double)stats->window.samples;
}

static contrast frame_contrast(const cb_report *report, const cb_statistics *stats,
                               const cb_trend_rule *rule) {
    const int64_t length_ns = cb_range_ns(report->timeline.frame);
    const cb_totals *window = &stats->window, *frame = &stats->frame;
    const cb_totals around = {.sum = window->sum - frame->sum,
                              .covered_ns = window->covered_ns - frame->covered_ns,
                              .active_ns = window->active_ns - frame->active_ns};
    if (!resolves_frame(report, stats, rule)) {
        return (contrast){CB_TREND_SPARSE, NAN, NAN};
    }
    return contrast_of(report, rule, frame, length_ns, &around);
}

static double level_of(const cb_report *report, const cb_trend_rule *rule, contrast seen,
                       const cb_totals *totals) {
    return seen.trend > CB_TREND_SPARSE && !mostly_idle(report, rule, totals) ? seen.value : NAN;
}

static void put_figure(const cb_report *report, const cb_figure *figure, cJSON *json) {
    const bool active = !isnan(figure->active_ns);
    cb_json_add_text(json, "unit", figure->unit);
    cb_json_add_number(json, "mean", figure->mean);
    if (active) {
        cb_json_add_number(json, "active_mean", figure->active_mean);
        cb_json_add_int(json, "active_ns", llround(fmin(figure->active_ns, 0x1p62)));
    }
    cb_json_add_number(json, "min", figure->min);
    cb_json_add_number(json, "max", figure->max);
    cb_json_add_number(json, "p50", figure->p50);
    cb_json_add_number(json, "p95", figure->p95);
    cb_json_add_int(json, "covered_ns", llround(fmin(figure->covered_ns, 0x1p62)));
    cb_json_add_number(json, "coverage", figure->coverage);
    cb_json_add_number(json, "rest_mean", figure->rest_mean);
    if (active) {
        cb_json_add_number(json, "rest_active_mean", figure->rest_active_mean);
    }
    cb_json_add_number(json, "change_percent", figure->change_percent);
    cb_json_add_text(json, "trend",
                     figure->unreliable ? "unreliable" : cb_trend_name(figure->trend));
    if (report->evidence.judged) {
        cb_json_add_number(json, "frame_mean", figure->frame_mean);
        if (active) {
            cb_json_add_number(json, "frame_active_mean", figure->frame_active_mean);
        }
        cb_json_add_text(json, "frame_trend", cb_trend_name(figure->frame_trend));
    }
}

static cb_figure figure_of(cb_report *report, const cb_statistics *stats,
                           const cb_trend_rule *rule) {
    const cb_totals *window = &stats->window;
    const bool resolved = resolves_frame(report, stats, rule);
    cb_figure figure = rule->figure;
    figure.name = rule->name;
    figure.unit = rule->unit;
    const char **texts[] = {&figure.name,   &figure.metric, &figure.instance, &figure.unit,
                            &figure.kind,   &figure.cause,  &figure.vendor,   &figure.fidelity,
                            &figure.caveat, &figure.source, &figure.alignment};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        *texts[i] = cb_given(*texts[i]) ? cb_arena_text(&report->arena, *texts[i]) : "";
    }
    figure.mean = cb_totals_mean(window);
    figure.active_mean = rule->mean != CB_MEAN_PLAIN ? cb_totals_active_mean(window) : NAN;
    figure.active_ns = rule->mean != CB_MEAN_PLAIN ? window->active_ns : NAN;
    figure.value = rule->mean == CB_MEAN_RATIO ? figure.active_mean : figure.mean;
    figure.min = isfinite(window->min) ? window->min : NAN;
    figure.max = isfinite(window->max) ? window->max : NAN;
    figure.p50 = cb_statistics_percentile(stats, 0.5);
    figure.p95 = cb_statistics_percentile(stats, 0.95);
    figure.covered_ns = window->covered_ns;
    figure.coverage = window->covered_ns / (double)report->window.length_ns;
    figure.samples = window->samples;
    figure.implausible = stats->implausible;
    figure.rest_mean = cb_totals_mean(&stats->rest);
    figure.rest_active_mean = cb_totals_active_mean(&stats->rest);
    figure.frame_mean = resolved ? cb_totals_mean(&stats->frame) : NAN;
    figure.frame_active_mean = resolved ? cb_totals_active_mean(&stats->frame) : NAN;
    return figure;
}

static const char *describe(cb_report *report, const cb_trend_rule *rule, contrast moved,
                            const cb_totals *seen, bool in_frame) {
    const char *part = in_frame ? "frame" : "window", *whole = in_frame ? "window" : "trace";
    const cb_shown value = cb_show(moved.value, rule->unit);
    if (rule->mean == CB_MEAN_RUNNING && moved.baseline == 0) {
        return cb_arena_printf(
            &report->arena, "%s was %s for %s of the %s, and 0 in the rest of the %s", rule->name,
            value.text, cb_show_ns(seen->active_ns).text, part, whole);
    }
    return cb_arena_printf(&report->arena, "%s%s %s to %s in the %s, from %s in the rest of the %s",
                           rule->name, rule->mean == CB_MEAN_PLAIN ? "" : ", while active,",
                           cb_trend_name(moved.trend), value.text, part,
                           cb_show(moved.baseline, rule->unit).text, whole);
}

cb_movement cb_report_measure(cb_report *report, cb_statistics *stats, const cb_trend_rule *rule,
                              cJSON *json) {
    cb_statistics_flush(stats);
    const contrast window =
        contrast_of(report, rule, &stats->window, report->window.length_ns, &stats->rest);
    const contrast frame = report->evidence.judged ? frame_contrast(report, stats, rule)
                                                   : (contrast){CB_TREND_UNAVAILABLE, NAN, NAN};
    cb_figure figure = figure_of(report, stats, rule);
    figure.trend = window.trend;
    figure.frame_trend = frame.trend;
    figure.change_percent = window.trend < CB_TREND_STEADY || rule->step_only
                                ? NAN
                                : (window.value - window.baseline) / fabs(window.baseline) * 100;
    report->arena.failed |= !CB_PUSH(report->result.figures, figure);
    put_figure(report, &figure, json);
    cb_report_plot(report, stats, false, json);

    const bool in_frame = frame.trend > window.trend && frame.trend >= CB_TREND_STEADY;
    const contrast shown = in_frame ? frame : window;
    cb_movement movement = {.trend = shown.trend,
                            .text = "",
                            .level = fmax(level_of(report, rule, window, &stats->window),
                                          level_of(report, rule, frame, &stats->frame))};
    if (shown.trend >= CB_TREND_FELL) {
        movement.from_zero = shown.baseline == 0;
        movement.strength =
            fabs(shown.value - shown.baseline) / (fabs(shown.value) + fabs(shown.baseline));
        movement.text =
            describe(report, rule, shown, in_frame ? &stats->frame : &stats->window, in_frame);
    }
    return movement;
}

void cb_report_measure_clock(cb_report *report, cb_statistics *stats, const cb_trend_rule *rule,
                             cJSON *json) {
    cb_movement movement = cb_report_measure(report, stats, rule, json);
    /* A GPU that is switched off has not been slowed down. */
    if (movement.trend == CB_TREND_FELL &&
        (stats->window.active_ns == 0 ||
         (report->evidence.judged && stats->frame.active_ns == 0))) {
        movement.trend = CB_TREND_STEADY;
    }
    report->evidence.has[CB_SIGNAL_GPU_FREQUENCY] = true;
    cb_trend_raise(&report->evidence.frequency, movement.trend);
    if (movement.trend >= CB_TREND_FELL) {
        /* Nor has one that was switched on been boosted. */
        const cb_finding_kind kind = movement.trend == CB_TREND_FELL ? CB_FINDING_SLOWDOWN
                                     : movement.from_zero            ? CB_FINDING_LOAD
                                                                     : CB_FINDING_BOOST;
        cb_report_add_finding(
            report,
            (cb_finding){.kind = kind, .text = movement.text, .strength = movement.strength});
    }
}

void cb_report_measure_heat(cb_report *report, cb_statistics *stats, const char *name,
                            cb_figure figure, cJSON *json) {
    cb_report_evidence *evidence = &report->evidence;
    const cb_trend_rule rule = {.name = name,
                                .unit = "Cel",
                                .figure = figure,
                                .least_step = cb_report_threshold(report, "thermal.rise"),
                                .step_only = true};
    const cb_movement movement = cb_report_measure(report, stats, &rule, json);
    evidence->has[CB_SIGNAL_THERMAL] = true;
    report->result.hottest_cel = fmax(report->result.hottest_cel, cb_totals_mean(&stats->window));
    cb_trend_raise(&evidence->thermal, movement.trend);
    if (stats->window.max >= cb_report_threshold(report, "thermal.hot")) {
        evidence->hot = true;
        cb_report_add_finding(
            report, (cb_finding){.kind = CB_FINDING_THERMAL,
                                 .text = cb_arena_printf(&report->arena, "%s reached %s", name,
                                                         cb_show(stats->window.max, "Cel").text),
                                 .strength = 1});
    }
    if (movement.trend == CB_TREND_ROSE) {
        cb_report_add_finding(report, (cb_finding){.kind = CB_FINDING_THERMAL,
                                                   .text = movement.text,
                                                   .strength = movement.strength});
    }
}

static double bin_value(const cb_timeline *timeline, const cb_statistics *stats, size_t view,
                        size_t bin, bool of_time) {
    const cb_view *shown = &timeline->views[view];
    const cb_plot_bin *part = &stats->plot[view * timeline->bins + bin];
    const int64_t width_ns =
        cb_earlier(cb_view_bin_start(timeline, shown, bin + 1), shown->range.end_ns) -
        cb_view_bin_start(timeline, shown, bin);
    const double ns = of_time ? (double)width_ns : part->covered_ns;
    return ns > 0 ? part->sum / ns : NAN;
}

/* Scaled from zero, so that noise on a steady signal stays flat. */
static void put_sparkline(const cb_timeline *timeline, const cb_statistics *stats, bool of_time,
                          cb_buf *out) {
    static const char *const BARS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t top = CB_COUNT_OF(BARS) - 1;
    double low = 0, high = 0;
    for (size_t bin = 0; bin < timeline->bins; bin++) {
        low = fmin(low, bin_value(timeline, stats, 0, bin, of_time));
        high = fmax(high, bin_value(timeline, stats, 0, bin, of_time));
    }
    for (size_t bin = 0; bin < timeline->bins; bin++) {
        const double value = bin_value(timeline, stats, 0, bin, of_time);
        const double share = fmin(fmax((value - low) / (high - low), 0), 1);
        cb_buf_puts(out, isnan(value) ? "·" : BARS[lround(share * (double)top)]);
    }
}

static void put_bins(const cb_timeline *timeline, const cb_statistics *stats, bool of_time,
                     cb_buf *out) {
    for (size_t view = 0; view < timeline->view_count; view++) {
        cb_buf_puts(out, view == 0 ? "[[" : "],[");
        for (size_t bin = 0; bin < timeline->bins; bin++) {
            const double value = bin_value(timeline, stats, view, bin, of_time);
            cb_buf_puts(out, bin == 0 ? "" : ",");
            cb_buf_printf(out, isfinite(value) ? "%.4g" : "null", value);
        }
    }
    cb_buf_puts(out, "]]");
}

void cb_report_plot(const cb_report *report, const cb_statistics *stats, bool of_time,
                    cJSON *json) {
    cb_buf text = {0};
    if (stats->plot == NULL) {
        return;
    }
    if (report->analysis->plots == CB_PLOT_SPARKLINES) {
        put_sparkline(&report->timeline, stats, of_time, &text);
        cb_json_add_text(json, "sparkline", cb_buf_text(&text));
    } else {
        put_bins(&report->timeline, stats, of_time, &text);
        cJSON_AddRawToObject(json, "plot", text.failed ? "null" : text.data);
    }
    cb_buf_free(&text);
}
