/* What each track has to say: the findings that conclusions are drawn from. */

#include "base/match.h"
#include "bridge/report/sections.h"

#include <math.h>

static void add_movement(cb_report *report, cb_finding_kind kind,
                         const cb_measured_track *measured) {
    cb_report_add_finding(
        report, (cb_finding){.kind = kind, .text = measured->text, .strength = measured->strength});
}

static void add_peak(cb_report *report, cb_finding_kind kind, const cb_figure *figure) {
    cb_report_add_finding(
        report, (cb_finding){.kind = kind,
                             .strength = 1,
                             .text = cb_arena_printf(&report->arena, "%s reached %s", figure->name,
                                                     cb_show(figure->max, figure->unit).text)});
}

/* Most ratios are high in healthy frames too, so only these are pressure without a rise. */
static bool can_saturate(const cb_metric *metric) {
    return cb_equal(metric->unit, "%") &&
           (metric->kind == CB_KIND_SHARE || cb_ends_with(metric->name, ".stall") ||
            cb_ends_with(metric->name, ".busy") || cb_ends_with(metric->name, ".utilization"));
}

static const char *doubt_about(const cb_report *report, const cb_measured_track *measured,
                               bool high) {
    if (report->evidence.judged && measured->stats->frame.covered_ns == 0) {
        return "the counter has no value during the frame";
    }
    if (measured->figure.alignment_assumed) {
        return "the counters' place in time is assumed, or not known closely enough";
    }
    if (measured->track->origin == NULL && report->evidence.recovered_names &&
        report->analysis->device->profile.origin == CB_ORIGIN_BUILTIN) {
        return "the counters were named from a built-in profile, and ids vary by driver";
    }
    return measured->figure.plain_mean && !high && measured->baseline_min == 0
               ? "without a counter of load, the ratio may have risen only as the GPU woke"
               : NULL;
}

static void note_pressure(cb_report *report, const cb_measured_track *measured) {
    const cb_track *track = measured->track;
    const cb_metric *metric = track->metric;
    const bool on_gpu = cb_starts_with(metric->name, "gpu."),
               load = cb_equal(metric->pressure, "load");
    const bool proxy = track->fidelity == CB_FIDELITY_PROXY;
    /* Where idle time counts as 0, a ratio also rises when the GPU only wakes. */
    const bool woke =
        measured->trend == CB_TREND_ROSE && measured->figure.plain_mean && measured->baseline == 0;
    const bool rose = measured->trend == CB_TREND_ROSE && !woke;
    const bool high = on_gpu && can_saturate(metric) &&
                      measured->level >= cb_report_threshold(report, "pressure.high") * 100;
    if (on_gpu && !proxy && track->basis != CB_FROM_KERNEL) {
        cb_trend_raise(&report->evidence.counters, woke ? CB_TREND_NO_BASELINE : measured->trend);
        report->evidence.gpu_loaded |= load && (rose || high);
    }
    if (!rose && !high) {
        return;
    }
    const char *text = rose ? measured->text
                            : cb_arena_printf(&report->arena, "%s was high, at %s", track->name,
                                              cb_show(measured->level, "%").text);
    cb_report_add_finding(
        report,
        (cb_finding){.kind = proxy || (load && !rose) ? CB_FINDING_SUPPORT
                             : on_gpu && !load        ? CB_FINDING_PRESSURE
                                                      : CB_FINDING_LOAD,
                     .text = proxy ? cb_arena_printf(&report->arena, "%s (a proxy)", text) : text,
                     .strength = rose ? measured->strength : 0,
                     .pressure = metric->pressure,
                     .needs_load = !rose && metric->kind == CB_KIND_RATIO,
                     .doubt = doubt_about(report, measured, high)});
}

/* A GPU that is switched off has not been slowed down, nor has one that is switched on been
 * boosted. */
static void note_clock(cb_report *report, const cb_measured_track *measured) {
    const cb_statistics *stats = measured->stats;
    const bool off = cb_active_ns(&stats->window) == 0 ||
                     (report->evidence.judged && cb_active_ns(&stats->frame) == 0);
    const cb_trend trend =
        measured->trend == CB_TREND_FELL && off ? CB_TREND_STEADY : measured->trend;
    cb_trend_raise(&report->evidence.frequency, trend);
    if (trend >= CB_TREND_FELL) {
        add_movement(report,
                     trend == CB_TREND_FELL    ? CB_FINDING_SLOWDOWN
                     : measured->baseline == 0 ? CB_FINDING_LOAD
                                               : CB_FINDING_BOOST,
                     measured);
    }
}

static void note_heat(cb_report *report, const cb_measured_track *measured) {
    report->result.hottest_cel = fmax(report->result.hottest_cel, measured->figure.mean);
    cb_trend_raise(&report->evidence.thermal, measured->trend);
    if (measured->figure.max >= cb_report_threshold(report, "thermal.hot")) {
        report->evidence.hot = true;
        add_peak(report, CB_FINDING_THERMAL, &measured->figure);
    }
    if (measured->trend == CB_TREND_ROSE) {
        add_movement(report, CB_FINDING_THERMAL, measured);
    }
}

static void note_memory(cb_report *report, const cb_measured_track *measured) {
    const int32_t pid = measured->track->kernel.id;
    const char *app = report->analysis->app;
    if (pid != 0 && measured->figure.max >= cb_report_threshold(report, "memory.high") &&
        (!cb_given(app) || cb_process_is(&report->stream->source.trace.processes, pid, app))) {
        add_peak(report, CB_FINDING_MEMORY, &measured->figure);
    }
}

/* A cooling device is named after the part that it holds back. */
static void note_cooling(cb_report *report, const cb_figure *figure) {
    static const struct {
        const char *glob;
        cb_finding_kind kind;
    } PARTS[] = {{"*gpu*", CB_FINDING_GPU_THROTTLE},
                 {"*3d*", CB_FINDING_GPU_THROTTLE},
                 {"*[nt]pu*", CB_FINDING_DSP_THROTTLE},
                 {"*cdsp*", CB_FINDING_DSP_THROTTLE}};
    for (size_t i = 0; figure->max > 0 && i < CB_COUNT_OF(PARTS); i++) {
        if (cb_glob_caseless(PARTS[i].glob, figure->instance)) {
            add_peak(report, PARTS[i].kind, figure);
            return;
        }
    }
}

static void note_presence(cb_report_evidence *evidence, const cb_measured_track *measured) {
    const cb_track *track = measured->track;
    const bool counter = track->on_gpu && track->basis <= CB_FROM_COUNTERS &&
                         !measured->figure.of_stages && !cb_starts_with(track->base, "frame.");
    evidence->has[CB_SIGNAL_GPU_COUNTERS] |= counter && track->values > 0;
    evidence->has[CB_SIGNAL_GPU_FREQUENCY] |= cb_track_is(track, "gpu.clock.frequency");
    evidence->has[CB_SIGNAL_GPU_MEMORY] |= cb_track_is(track, "gpu.memory.size");
    evidence->has[CB_SIGNAL_POWER_RAILS] |= measured->figure.list == CB_FIGURE_RAIL;
    evidence->has[CB_SIGNAL_BATTERY_CURRENT] |= cb_track_is(track, "battery.current");
    evidence->has[CB_SIGNAL_THERMAL] |= cb_track_is(track, "thermal.temperature");
    evidence->counters_unreliable |= counter && measured->figure.unreliable;
}

void cb_report_findings(cb_report *report, const cb_measured_track *measured) {
    const cb_track *track = measured->track;
    const cb_figure *figure = &measured->figure;
    note_presence(&report->evidence, measured);
    if (figure->unreliable || figure->of_stages || figure->list == CB_FIGURE_WORK) {
        return;
    }
    if (cb_track_is(track, "gpu.clock.frequency")) {
        note_clock(report, measured);
    } else if (cb_track_is(track, "thermal.temperature")) {
        note_heat(report, measured);
    } else if (cb_track_is(track, "thermal.throttle.step")) {
        note_cooling(report, figure);
    } else if (figure->list == CB_FIGURE_MEMORY) {
        note_memory(report, measured);
    } else if (figure->list == CB_FIGURE_RAIL) {
        cb_trend_raise(&report->evidence.rails, measured->trend);
        if (measured->trend == CB_TREND_ROSE) {
            add_movement(report, CB_FINDING_RAIL, measured);
        }
    } else if (figure->list == CB_FIGURE_DEVFREQ || cb_track_is(track, "ddr.clock.frequency")) {
        if (measured->trend >= CB_TREND_FELL && !track->mapped) {
            add_movement(report, CB_FINDING_OTHER_CLOCK, measured);
        }
    } else if (track->metric != NULL && cb_given(track->metric->pressure)) {
        note_pressure(report, measured);
    }
}
