#include "bridge/report/trend.h"

#include <math.h>

typedef enum {
    MEAN_PLAIN,
    MEAN_RATIO,   /* says nothing while its processor is idle */
    MEAN_RUNNING, /* 0 is switched off, and anything is above that */
} mean_kind;

typedef struct {
    mean_kind mean;
    double least_step; /* the smallest change that counts */
    bool step_only;    /* the zero is arbitrary, so a relative change means nothing */
    bool exact;        /* every change is an event, so any frame is resolved */
} trend_rule;

typedef struct {
    cb_trend trend;
    double value, baseline;
} contrast;

static double mean_by(const trend_rule *rule, const cb_totals *totals) {
    if (rule->mean == MEAN_PLAIN || (rule->mean == MEAN_RUNNING && cb_active_ns(totals) == 0)) {
        return cb_totals_mean(totals);
    }
    return cb_totals_active_mean(totals);
}

static bool mostly_idle(const cb_report *report, const trend_rule *rule, const cb_totals *totals) {
    return rule->mean == MEAN_RATIO &&
           cb_active_ns(totals) < cb_report_threshold(report, "trend.active") * totals->covered_ns;
}

static contrast contrast_of(const cb_report *report, const trend_rule *rule, const cb_totals *seen,
                            int64_t length_ns, const cb_totals *other) {
    contrast result = {CB_TREND_STEADY, mean_by(rule, seen), mean_by(rule, other)};
    /* Rounding must not make a change of equal values. */
    if (fabs(result.value - result.baseline) <= fabs(result.baseline) * 1e-12) {
        result.value = result.baseline;
    }
    const double step = result.value - result.baseline;
    const double baseline_ns = rule->mean == MEAN_RATIO && cb_active_ns(seen) > 0
                                   ? cb_active_ns(other)
                                   : other->covered_ns;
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
                           const trend_rule *rule) {
    return rule->exact || stats->window.covered_ns <= (double)cb_range_ns(report->timeline.frame) *
                                                          (double)stats->window.samples;
}

static contrast frame_contrast(const cb_report *report, const cb_statistics *stats,
                               const trend_rule *rule) {
    const int64_t length_ns = cb_range_ns(report->timeline.frame);
    const cb_totals *window = &stats->window, *frame = &stats->frame;
    const cb_totals around = {.sum = window->sum - frame->sum,
                              .covered_ns = window->covered_ns - frame->covered_ns,
                              .idle_sum = window->idle_sum - frame->idle_sum,
                              .idle_ns = window->idle_ns - frame->idle_ns};
    if (!resolves_frame(report, stats, rule)) {
        return (contrast){CB_TREND_SPARSE, NAN, NAN};
    }
    return contrast_of(report, rule, frame, length_ns, &around);
}

static double level_of(const cb_report *report, const trend_rule *rule, contrast seen,
                       const cb_totals *totals) {
    return seen.trend > CB_TREND_SPARSE && !mostly_idle(report, rule, totals) ? seen.value : NAN;
}

static const char *kind_of(const cb_track *track) {
    return track->metric != NULL ? cb_metric_kind_name(track->metric->kind)
                                 : cb_reading_name(track->reading);
}

static trend_rule rule_for(const cb_report *report, const cb_track *track) {
    const bool heat = track->unified && cb_equal(track->unit, "Cel");
    return (trend_rule){
        .mean = cb_equal(kind_of(track), "ratio")           ? MEAN_RATIO
                : cb_track_is(track, "gpu.clock.frequency") ? MEAN_RUNNING
                                                            : MEAN_PLAIN,
        .least_step =
            heat                               ? cb_report_threshold(report, "thermal.rise")
            : cb_equal(track->unit, "%")       ? cb_report_threshold(report, "trend.points") * 100
            : cb_track_is(track, "power.rail") ? cb_report_threshold(report, "trend.power")
                                               : 0,
        .step_only = heat,
        .exact = track->kernel.signal != NULL && track->kernel.signal->timing == CB_TIMING_CHANGE};
}

static cb_figure identity_of(cb_report *report, const cb_track *track) {
    cb_arena *arena = &report->arena;
    const cb_origin *origin = track->origin;
    return (cb_figure){.name = cb_arena_text(arena, track->name),
                       .metric = cb_arena_text(arena, track->base),
                       .instance = cb_arena_text(arena, track->instance),
                       .unit = cb_arena_text(arena, track->unit),
                       .kind = kind_of(track),
                       .unreliable = cb_given(track->unreliable),
                       .cause = cb_arena_text(arena, track->unreliable),
                       .unified = track->unified,
                       .vendor = cb_arena_text(arena, track->vendor),
                       .fidelity = track->unified ? cb_fidelity_name(track->fidelity) : "",
                       .caveat = cb_arena_text(arena, track->caveat),
                       .source = origin != NULL ? cb_arena_text(arena, origin->name) : "",
                       .alignment =
                           origin != NULL ? cb_arena_text(arena, origin->alignment.how) : "",
                       .alignment_assumed = cb_report_assumed(report, origin),
                       .of_stages = cb_starts_with(track->formula, CB_STAGE_FORMULA)};
}

static cb_figure figure_of(cb_report *report, const cb_measured_track *measured,
                           const trend_rule *rule) {
    const cb_statistics *stats = measured->stats;
    const cb_totals *window = &stats->window;
    const bool resolved = resolves_frame(report, stats, rule);
    cb_figure figure = identity_of(report, measured->track);
    figure.list = measured->figure.list;
    figure.plain_mean = rule->mean == MEAN_RATIO && !stats->has_load;
    figure.mean = cb_totals_mean(window);
    figure.active_mean = rule->mean != MEAN_PLAIN ? cb_totals_active_mean(window) : NAN;
    figure.active_ns = rule->mean != MEAN_PLAIN ? cb_active_ns(window) : NAN;
    figure.value = rule->mean == MEAN_RATIO ? figure.active_mean : figure.mean;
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

static const char *describe(cb_report *report, const cb_figure *figure, const trend_rule *rule,
                            contrast moved, const cb_totals *seen, bool in_frame) {
    const char *part = in_frame ? "frame" : "window", *whole = in_frame ? "window" : "trace";
    const char *unit = cb_unit_shown(figure->unit, figure->kind);
    const cb_shown value = cb_show(moved.value, unit);
    if (rule->mean == MEAN_RUNNING && moved.baseline == 0) {
        return cb_arena_printf(
            &report->arena, "%s was %s for %s of the %s, and 0 in the rest of the %s", figure->name,
            value.text, cb_show_ns(cb_active_ns(seen)).text, part, whole);
    }
    return cb_arena_printf(&report->arena, "%s%s %s to %s in the %s, from %s in the rest of the %s",
                           figure->name, seen->idle_ns == 0 ? "" : ", while active,",
                           cb_trend_name(moved.trend), value.text, part,
                           cb_show(moved.baseline, unit).text, whole);
}

void cb_measure(cb_report *report, cb_measured_track *measured) {
    const trend_rule rule = rule_for(report, measured->track);
    cb_statistics *stats = measured->stats;
    cb_figure *figure = &measured->figure;
    cb_statistics_flush(stats);
    const contrast window =
        contrast_of(report, &rule, &stats->window, report->window.length_ns, &stats->rest);
    const contrast frame = report->evidence.judged ? frame_contrast(report, stats, &rule)
                                                   : (contrast){CB_TREND_UNAVAILABLE, NAN, NAN};
    *figure = figure_of(report, measured, &rule);
    figure->trend = window.trend;
    figure->frame_trend = frame.trend;
    figure->change_percent = window.trend < CB_TREND_STEADY || rule.step_only
                                 ? NAN
                                 : (window.value - window.baseline) / fabs(window.baseline) * 100;

    const bool in_frame = frame.trend > window.trend && frame.trend >= CB_TREND_STEADY;
    const contrast shown = in_frame ? frame : window;
    measured->trend = shown.trend;
    measured->level = fmax(level_of(report, &rule, window, &stats->window),
                           level_of(report, &rule, frame, &stats->frame));
    if (shown.trend >= CB_TREND_FELL) {
        measured->baseline = shown.baseline;
        measured->baseline_min = in_frame ? stats->window.min : stats->rest.min;
        measured->strength =
            fabs(shown.value - shown.baseline) / (fabs(shown.value) + fabs(shown.baseline));
        measured->text = describe(report, figure, &rule, shown,
                                  in_frame ? &stats->frame : &stats->window, in_frame);
    }
}
