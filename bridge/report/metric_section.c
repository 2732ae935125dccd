/* Time-weighted statistics of every counter track, and the pressure that they show. */
#include "bridge/derive/summary.h"
#include "bridge/report/sections.h"
#include "catalog/lookup.h"

#include <float.h>
#include <math.h>

typedef struct {
    cb_statistics *series;
    cb_statistics_batch **batches; /* by their first track */
    cb_arena *arena;
} track_statistics;

static bool on_row(void *user, const cb_row *row, cb_diag *diag) {
    track_statistics *bank = user;
    if (row->count < CB_STATISTICS_BATCH_LEAST) {
        for (size_t i = 0; i < row->count; i++) {
            cb_statistics_add(&bank->series[row->first + i], row->start_ns, row->end_ns,
                              row->values[i]);
        }
        return true;
    }
    cb_statistics_batch **batch = &bank->batches[row->first];
    if (*batch == NULL && (*batch = cb_statistics_batch_new(&bank->series[row->first], row->count,
                                                            bank->arena)) == NULL) {
        return cb_fail_memory(diag);
    }
    cb_statistics_batch_add(*batch, row->start_ns, row->end_ns, row->values);
    return true;
}

static const char *kind_of(const cb_track *track) {
    return track->metric != NULL ? cb_metric_kind_name(track->metric->kind)
                                 : cb_reading_name(track->reading);
}

static cb_figure identity_of(const cb_report *report, const cb_track *stream) {
    const cb_track *track = stream;
    const cb_origin *origin = stream->origin;
    return (cb_figure){.metric = track->base,
                       .instance = track->instance,
                       .kind = kind_of(stream),
                       .unified = track->unified,
                       .vendor = track->vendor,
                       .fidelity = track->unified ? cb_fidelity_name(track->fidelity) : "",
                       .caveat = track->caveat,
                       .source = origin != NULL ? origin->name : "",
                       .alignment = origin != NULL ? origin->alignment.how : "",
                       .alignment_assumed = cb_report_assumed(report, origin)};
}

static void put_identity(const cb_figure *figure, const char *formula, cJSON *json) {
    cJSON_AddBoolToObject(json, "unreliable", figure->unreliable);
    cb_json_add_text(json, "unreliable_cause", figure->cause);
    cJSON_AddBoolToObject(json, "unified", figure->unified);
    cb_json_add_text(json, "metric", figure->metric);
    cb_json_add_text(json, "instance", figure->instance);
    cb_json_add_text(json, "kind", figure->kind);
    cb_json_add_text(json, "vendor", figure->vendor);
    cb_json_add_text(json, "fidelity", figure->fidelity);
    cb_json_add_text(json, "caveat", figure->caveat);
    cb_json_add_text(json, "formula", formula);
    if (cb_given(figure->source)) {
        cb_json_add_text(json, "source", figure->source);
        cb_json_add_text(json, "alignment", figure->alignment);
        cJSON_AddBoolToObject(json, "alignment_assumed", figure->alignment_assumed);
    }
}

/* Most ratios are high in healthy frames too, so only these are pressure without a rise. */
static bool can_saturate(const cb_metric *metric) {
    return cb_equal(metric->unit, "%") &&
           (metric->kind == CB_KIND_SHARE || cb_ends_with(metric->name, ".stall") ||
            cb_ends_with(metric->name, ".busy") || cb_ends_with(metric->name, ".utilization"));
}

static const char *doubt_about(const cb_report *report, const cb_track *track,
                               const cb_statistics *stats) {
    if (report->evidence.judged && stats->frame.covered_ns == 0) {
        return "the counter has no value during the frame";
    }
    if (cb_report_assumed(report, track->origin)) {
        return "the counters' place in time is assumed, or not known closely enough";
    }
    if (track->origin == NULL && report->evidence.recovered_names &&
        report->analysis->device->profile.origin == CB_ORIGIN_BUILTIN) {
        return "the counters were named from a built-in profile, and ids vary by driver";
    }
    return track->fidelity == CB_FIDELITY_PROXY ? "the counter is only a proxy for the metric"
                                                : NULL;
}

static void note_pressure(cb_report *report, const cb_track *track, const cb_statistics *stats,
                          cb_movement movement) {
    const cb_metric *metric = track->metric;
    const bool on_gpu = cb_starts_with(metric->name, "gpu.");
    const bool high = on_gpu && can_saturate(metric) &&
                      movement.level >= cb_report_threshold(report, "pressure.high") * 100;
    if (on_gpu) {
        cb_trend_raise(&report->evidence.counters, movement.trend);
    }
    if (movement.trend != CB_TREND_ROSE && !high) {
        return;
    }
    cb_finding finding = {.kind = on_gpu && !cb_equal(metric->pressure, "load")
                                      ? CB_FINDING_PRESSURE
                                      : CB_FINDING_LOAD,
                          .text = movement.text,
                          .strength = movement.strength,
                          .pressure = metric->pressure,
                          .doubt = doubt_about(report, track, stats)};
    if (movement.trend != CB_TREND_ROSE) {
        finding.text = cb_arena_printf(&report->arena, "%s was high, at %s", track->name,
                                       cb_show(movement.level, "%").text);
        finding.strength = 0;
    }
    report->evidence.gpu_loaded |= on_gpu;
    cb_report_add_finding(report, finding);
}

static void put_track(cb_report *report, const cb_track *track, cb_statistics *stats, cJSON *json) {
    const cb_metric *metric = track->metric;
    const char *name = metric != NULL ? metric->name : "";
    const bool is_clock = cb_equal(name, "gpu.clock.frequency");
    cb_trend_rule rule = {.figure = identity_of(report, track),
                          .name = track->name,
                          .unit = track->unit,
                          .mean = cb_equal(kind_of(track), "ratio") ? CB_MEAN_RATIO
                                  : is_clock                        ? CB_MEAN_RUNNING
                                                                    : CB_MEAN_PLAIN,
                          .least_step = cb_equal(track->unit, "%")
                                            ? cb_report_threshold(report, "trend.points") * 100
                                            : 0};
    cb_statistics_flush(stats);
    const bool unreliable =
        (double)stats->implausible > cb_report_threshold(report, "range.strays") *
                                         (double)(stats->window.samples + stats->implausible);
    rule.figure.unreliable = unreliable;
    rule.figure.cause = unreliable ? "it had many impossible values" : "";
    if (metric != NULL && cb_equal(metric->unit, "Cel")) {
        cb_report_measure_heat(report, stats, rule.name, rule.figure, json);
    } else if (is_clock) {
        cb_report_measure_clock(report, stats, &rule, json);
    } else {
        const cb_movement movement = cb_report_measure(report, stats, &rule, json);
        /* A counter that often gives impossible values is no evidence where it gives possible ones,
         * and nor are the zeros of a blocked driver. */
        const bool blocked = track->origin == NULL && cb_report_only_zeros(report);
        if (metric != NULL && cb_given(metric->pressure) && !unreliable && !blocked &&
            !cb_starts_with(track->formula, CB_STAGE_FORMULA)) {
            note_pressure(report, track, stats, movement);
        }
    }
    cb_json_add_int(json, "samples", (int64_t)stats->window.samples);
    cb_json_add_int(json, "implausible", (int64_t)stats->implausible);
    put_identity(&rule.figure, track->formula, json);
    report->evidence.has[CB_SIGNAL_GPU_COUNTERS] |=
        track->on_gpu && !cb_starts_with(track->formula, CB_STAGE_FORMULA) &&
        stats->window.samples + stats->rest.samples + stats->implausible > 0;
}

/* The trace's own counters outrank merged ones, and both outrank --device. */
static void identify_gpu(cb_report *report) {
    const cb_catalog *catalog = report->analysis->catalog;
    const cb_profile *profile = &report->analysis->device->profile;
    const cb_scan *scan = &report->trace.scan;
    const cb_counter_set *sets = report->stream->source.counters.sets.items;
    const cb_tracks tracks = cb_stream_tracks(report->stream);
    cb_report_evidence *evidence = &report->evidence;
    const cb_gpu *gpu = cb_find_gpu_in(catalog, scan->system.gpu_name);
    for (size_t i = 0; i < scan->gpus.count && evidence->vendor == NULL; i++) {
        evidence->vendor = sets[i].plan->vendor;
        gpu = gpu != NULL ? gpu : sets[i].plan->gpu;
    }
    for (size_t i = 0; i < tracks.count && evidence->vendor == NULL; i++) {
        if (tracks.items[i]->on_gpu) {
            evidence->vendor = cb_find_vendor(catalog, tracks.items[i]->vendor);
        }
    }
    if (evidence->vendor == NULL) {
        evidence->vendor = cb_find_vendor(catalog, gpu != NULL ? gpu->vendor : profile->vendor);
    }
    gpu = gpu != NULL ? gpu : cb_find_gpu(catalog, profile->gpu);
    evidence->gpu_title = cb_given(scan->system.gpu_name) ? scan->system.gpu_name
                          : gpu != NULL                   ? gpu->title
                                                          : profile->gpu_model;
    for (size_t i = 0; i < scan->gpus.count; i++) {
        evidence->recovered_names |=
            sets[i].descriptor.specs.count > scan->gpus.items[i].descriptor.specs.count;
    }
}

/* A saturated counter jitters around 100%, and to drop only its high samples would lower its mean.
 */
static double highest_plausible(const cb_report *report, const cb_metric *metric) {
    const double slack =
        cb_equal(metric->unit, "%") ? cb_report_threshold(report, "range.overshoot") : 0;
    return fmin(metric->max * (1 + slack), FLT_MAX);
}

static bool measure_tracks(cb_report *report, cb_diag *diag) {
    const cb_tracks tracks = cb_stream_tracks(report->stream);
    cb_statistics *series = cb_arena_alloc(&report->arena, tracks.count, sizeof *series);
    cJSON *json = cJSON_AddObjectToObject(report->json, "metrics");
    track_statistics bank = {
        series, cb_arena_alloc(&report->arena, tracks.count, sizeof(cb_statistics_batch *)),
        &report->arena};
    if (series == NULL || bank.batches == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < tracks.count; i++) {
        const cb_metric *metric = tracks.items[i]->metric;
        cb_statistics_init(&series[i], &report->timeline, metric != NULL ? metric->min : -FLT_MAX,
                           metric != NULL ? highest_plausible(report, metric) : FLT_MAX);
    }
    if (tracks.count > 0 &&
        !cb_stream_run(report->stream, &(cb_sink){.on_row = on_row, .user = &bank}, diag)) {
        return false;
    }
    cb_stream_warn(report->stream, diag);
    for (size_t i = 0; i < tracks.count; i++) {
        if (bank.batches[i] != NULL) {
            cb_statistics_batch_drain(bank.batches[i]);
        }
        put_track(report, tracks.items[i], &series[i],
                  cb_json_add_named(json, tracks.items[i]->name));
    }
    return true;
}

static bool is_measured(const void *user, const cb_track *track) {
    return track->basis != CB_FROM_KERNEL && cb_is_main_track(user, track);
}

bool cb_report_metrics(cb_report *report, cb_diag *diag) {
    if (!cb_stream_select(report->stream, is_measured, NULL, diag)) {
        return false;
    }
    identify_gpu(report);
    report->evidence.has[CB_SIGNAL_GPU_COUNTERS] = report->trace.scan.counter_packets > 0;
    return measure_tracks(report, diag);
}
