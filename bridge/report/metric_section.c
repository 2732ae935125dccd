/* Time-weighted statistics of every counter track, and the pressure that they show. */
#include "bridge/derive/normalizer.h"
#include "bridge/report/sections.h"
#include "catalog/lookup.h"

#include <float.h>
#include <math.h>

typedef struct {
    cb_meter *meters;
    cb_meter_batch **batches; /* by their first track */
    cb_arena *arena;
} meter_bank;

static bool on_row(void *user, const cb_row *row, cb_diag *diag) {
    meter_bank *bank = user;
    if (row->count < CB_METER_BATCH_LEAST) {
        for (size_t i = 0; i < row->count; i++) {
            cb_meter_add(&bank->meters[row->first + i], row->start_ns, row->end_ns, row->values[i]);
        }
        return true;
    }
    cb_meter_batch **batch = &bank->batches[row->first];
    if (*batch == NULL &&
        (*batch = cb_meter_batch_new(&bank->meters[row->first], row->count, bank->arena)) == NULL) {
        return cb_fail_memory(diag);
    }
    cb_meter_batch_add(*batch, row->start_ns, row->end_ns, row->values);
    return true;
}

static const char *kind_of(const cb_stream_track *track) {
    return track->metric != NULL ? cb_metric_kind_name(track->metric->kind)
                                 : cb_reading_name(track->track.reading);
}

static void put_identity(const cb_study *study, const cb_stream_track *stream, cJSON *json) {
    const cb_track *track = &stream->track;
    cJSON_AddBoolToObject(json, "unified", track->unified);
    cb_json_add_text(json, "metric", track->base);
    cb_json_add_text(json, "instance", track->instance);
    cb_json_add_text(json, "kind", kind_of(stream));
    cb_json_add_text(json, "vendor", track->vendor);
    cb_json_add_text(json, "fidelity", track->unified ? cb_fidelity_name(track->fidelity) : "");
    cb_json_add_text(json, "caveat", track->caveat);
    cb_json_add_text(json, "formula", track->formula);
    if (stream->origin != NULL) {
        cb_json_add_text(json, "source", stream->origin->name);
        cb_json_add_text(json, "alignment", stream->origin->alignment.how);
        cJSON_AddBoolToObject(json, "alignment_assumed", cb_study_assumed(study, stream->origin));
    }
}

/* Most ratios are high in healthy frames too, so only these are pressure without a rise. */
static bool can_saturate(const cb_metric *metric) {
    return cb_equal(metric->unit, "%") &&
           (metric->kind == CB_KIND_SHARE || cb_ends_with(metric->name, ".stall") ||
            cb_ends_with(metric->name, ".busy") || cb_ends_with(metric->name, ".utilization"));
}

static const char *doubt_about(const cb_study *study, const cb_stream_track *track,
                               const cb_meter *meter) {
    if (study->evidence.judged && meter->frame.covered_ns == 0) {
        return "the counter has no value during the frame";
    }
    if (cb_study_assumed(study, track->origin)) {
        return "the counters' place in time is assumed, or not known closely enough";
    }
    if (track->origin == NULL && study->evidence.recovered_names &&
        study->analysis->device->profile.origin == CB_ORIGIN_BUILTIN) {
        return "the counters were named from a built-in profile, and ids vary by driver";
    }
    return track->track.fidelity == CB_FIDELITY_PROXY ? "the counter is only a proxy for the metric"
                                                      : NULL;
}

static void note_pressure(cb_study *study, const cb_stream_track *track, const cb_meter *meter,
                          cb_movement movement) {
    const cb_metric *metric = track->metric;
    const bool on_gpu = cb_starts_with(metric->name, "gpu.");
    const bool high = on_gpu && can_saturate(metric) &&
                      movement.level >= cb_study_limit(study, "pressure.high") * 100;
    if (on_gpu) {
        cb_trend_raise(&study->evidence.counters, movement.trend);
    }
    if (movement.trend != CB_TREND_ROSE && !high) {
        return;
    }
    cb_clue clue = {.kind = on_gpu && !cb_equal(metric->pressure, "load") ? CB_CLUE_PRESSURE
                                                                          : CB_CLUE_LOAD,
                    .text = movement.text,
                    .strength = movement.strength,
                    .pressure = metric->pressure,
                    .doubt = doubt_about(study, track, meter)};
    if (movement.trend != CB_TREND_ROSE) {
        clue.text = cb_arena_printf(&study->arena, "%s was high, at %s", track->track.name,
                                    cb_show(movement.level, "%").text);
        clue.strength = 0;
    }
    study->evidence.gpu_loaded |= on_gpu;
    cb_study_add_clue(study, clue);
}

static void put_track(cb_study *study, const cb_stream_track *track, cb_meter *meter, cJSON *json) {
    const cb_metric *metric = track->metric;
    const char *name = metric != NULL ? metric->name : "";
    const bool is_clock = cb_equal(name, "gpu.clock.frequency");
    const cb_trend_rule rule = {.name = track->track.name,
                                .unit = track->track.unit,
                                .mean = cb_equal(kind_of(track), "ratio") ? CB_MEAN_RATIO
                                        : is_clock                        ? CB_MEAN_RUNNING
                                                                          : CB_MEAN_PLAIN,
                                .least_step = cb_equal(track->track.unit, "%")
                                                  ? cb_study_limit(study, "trend.points") * 100
                                                  : 0};
    cb_meter_flush(meter);
    const bool unreliable =
        (double)meter->implausible > cb_study_limit(study, "range.strays") *
                                         (double)(meter->window.samples + meter->implausible);
    if (metric != NULL && cb_equal(metric->unit, "Cel")) {
        cb_study_measure_heat(study, meter, rule.name, json);
    } else if (is_clock) {
        cb_study_measure_clock(study, meter, &rule, json);
    } else {
        const cb_movement movement = cb_study_measure(study, meter, &rule, json);
        /* A counter that often gives impossible values is no evidence where it gives possible ones,
         * and nor are the zeros of a blocked driver. */
        const bool blocked = track->origin == NULL && cb_study_only_zeros(study);
        if (metric != NULL && cb_given(metric->pressure) && !unreliable && !blocked) {
            note_pressure(study, track, meter, movement);
        }
    }
    cb_json_add_int(json, "samples", (int64_t)meter->window.samples);
    cb_json_add_int(json, "implausible", (int64_t)meter->implausible);
    cJSON_AddBoolToObject(json, "unreliable", unreliable);
    if (unreliable) {
        cJSON_DeleteItemFromObjectCaseSensitive(json, "trend");
        cb_json_add_text(json, "trend", "unreliable");
    }
    put_identity(study, track, json);
    study->evidence.has[CB_SIGNAL_GPU_COUNTERS] |=
        track->track.on_gpu && !cb_equal(name, "gpu.stage.share") &&
        meter->window.samples + meter->rest.samples + meter->implausible > 0;
}

/* The trace's own counters outrank merged ones, and both outrank --device. */
static void identify_gpu(cb_study *study, const cb_normalizer *normalizer) {
    const cb_catalog *catalog = study->analysis->catalog;
    const cb_profile *profile = &study->analysis->device->profile;
    const cb_scan *scan = &study->trace.scan;
    const cb_gpu_plans plans = cb_normalizer_plans(normalizer);
    const cb_stream_tracks tracks = cb_normalizer_tracks(normalizer);
    cb_evidence_log *evidence = &study->evidence;
    const cb_gpu *gpu = cb_find_gpu_in(catalog, scan->system.gpu_name);
    for (size_t i = 0; i < plans.count && evidence->vendor == NULL; i++) {
        evidence->vendor = plans.items[i].plan.vendor;
        gpu = gpu != NULL ? gpu : plans.items[i].plan.gpu;
    }
    for (size_t i = 0; i < tracks.count && evidence->vendor == NULL; i++) {
        if (tracks.items[i].track.on_gpu) {
            evidence->vendor = cb_find_vendor(catalog, tracks.items[i].track.vendor);
        }
    }
    if (evidence->vendor == NULL) {
        evidence->vendor = cb_find_vendor(catalog, gpu != NULL ? gpu->vendor : profile->vendor);
    }
    gpu = gpu != NULL ? gpu : cb_find_gpu(catalog, profile->gpu);
    evidence->gpu_title = cb_given(scan->system.gpu_name) ? scan->system.gpu_name
                          : gpu != NULL                   ? gpu->title
                                                          : profile->gpu_model;
    for (size_t i = 0; i < plans.count && i < scan->gpus.count; i++) {
        evidence->recovered_names |=
            plans.items[i].descriptor.specs.count > scan->gpus.items[i].descriptor.specs.count;
    }
}

/* A saturated counter jitters around 100%, and to drop only its high samples would lower its mean.
 */
static double highest_plausible(const cb_study *study, const cb_metric *metric) {
    const double slack = cb_equal(metric->unit, "%") ? cb_study_limit(study, "range.overshoot") : 0;
    return fmin(metric->max * (1 + slack), FLT_MAX);
}

static bool measure_tracks(cb_study *study, cb_normalizer *normalizer, cb_diag *diag) {
    const cb_stream_tracks tracks = cb_normalizer_tracks(normalizer);
    cb_meter *meters = cb_arena_alloc(&study->arena, tracks.count, sizeof *meters);
    cJSON *json = cJSON_AddObjectToObject(study->json, "metrics");
    meter_bank bank = {meters,
                       cb_arena_alloc(&study->arena, tracks.count, sizeof(cb_meter_batch *)),
                       &study->arena};
    if (meters == NULL || bank.batches == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < tracks.count; i++) {
        const cb_metric *metric = tracks.items[i].metric;
        cb_meter_init(&meters[i], &study->timeline, metric != NULL ? metric->min : -FLT_MAX,
                      metric != NULL ? highest_plausible(study, metric) : FLT_MAX);
    }
    if (tracks.count > 0 &&
        !cb_normalizer_run(normalizer, &(cb_row_sink){.on_row = on_row, .user = &bank}, diag)) {
        return false;
    }
    cb_normalizer_warn(normalizer, diag);
    for (size_t i = 0; i < tracks.count; i++) {
        if (bank.batches[i] != NULL) {
            cb_meter_batch_drain(bank.batches[i]);
        }
        put_track(study, &tracks.items[i], &meters[i],
                  cb_json_add_named(json, tracks.items[i].track.name));
    }
    return true;
}

bool cb_report_metrics(cb_study *study, cb_diag *diag) {
    const cb_analysis *analysis = study->analysis;
    const cb_normalize_options options = {.catalog = analysis->catalog,
                                          .hints = &analysis->device->hints,
                                          .fallback = analysis->device->descriptor,
                                          .sink_checks_range = true,
                                          .vendor_tracks = CB_VENDOR_TRACKS_UNMAPPED};
    cb_normalizer *normalizer = cb_normalizer_new(&study->trace.scan, &options, diag);
    if (normalizer == NULL) {
        return false;
    }
    identify_gpu(study, normalizer);
    study->evidence.has[CB_SIGNAL_GPU_COUNTERS] = study->trace.scan.counter_packets > 0;
    const bool ok = measure_tracks(study, normalizer, diag);
    cb_normalizer_free(normalizer);
    return ok;
}
