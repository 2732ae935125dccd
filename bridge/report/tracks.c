/* Runs the stream, and measures every track over the window. */
#include "bridge/derive/summary.h"
#include "bridge/report/breakdown.h"
#include "bridge/report/sections.h"
#include "catalog/lookup.h"

#include <float.h>
#include <math.h>

/* Tracks that share their rows. */
typedef struct {
    bool begun;
    cb_statistics_batch *batch;
} row_group;

typedef struct {
    cb_report *report;
    cb_measured_track *tracks;
    row_group *groups; /* by their first track */
    cb_stage_totals *stages;
    cb_breakdown *breakdown; /* NULL without --by */
} measurer;

/* Only a counter with the same samples can tell which of a ratio's samples are idle. */
static void find_load(const cb_measured_track *group, size_t count, size_t at) {
    const cb_track *track = group[at].track;
    const bool ratio = track->metric != NULL ? track->metric->kind == CB_KIND_RATIO
                                             : track->reading == CB_READING_RATIO;
    cb_statistics *stats = group[at].stats;
    stats->has_load = cb_track_is(track, "gpu.clock.frequency");
    for (size_t i = 0; ratio && !stats->has_load && i < count; i++) {
        stats->has_load = cb_track_shows_load(group[i].track, track);
        stats->load = (ptrdiff_t)i - (ptrdiff_t)at;
    }
}

static bool on_row(void *user, const cb_row *row, cb_diag *diag) {
    const measurer *self = user;
    row_group *group = &self->groups[row->first];
    cb_measured_track *tracks = &self->tracks[row->first];
    if (self->breakdown != NULL && !cb_breakdown_add(self->breakdown, row, diag)) {
        return false;
    }
    if (!group->begun) {
        group->begun = true;
        for (size_t i = 0; i < row->count; i++) {
            find_load(tracks, row->count, i);
        }
        if (row->count >= CB_STATISTICS_BATCH_LEAST && tracks->track->basis != CB_FROM_KERNEL &&
            (group->batch = cb_statistics_batch_new(tracks->stats, row->count,
                                                    &self->report->timeline.arena)) == NULL) {
            return cb_fail_memory(diag);
        }
    }
    if (group->batch != NULL) {
        cb_statistics_batch_add(group->batch, row->start_ns, row->end_ns, row->values);
        return true;
    }
    for (size_t i = 0; i < row->count; i++) {
        cb_statistics_add(tracks[i].stats, row->start_ns, row->end_ns, &row->values[i]);
        if (tracks[i].figure.list != CB_FIGURE_METRIC) {
            cb_kernel_add_row(self->report, &tracks[i], (cb_range){row->start_ns, row->end_ns},
                              row->values[i]);
        }
    }
    return true;
}

static bool on_slice(void *user, const cb_slice *stage, cb_diag *diag) {
    const measurer *self = user;
    return cb_stage_totals_add(self->report, self->stages, stage) || cb_fail_memory(diag);
}

static void put_metric(const cb_report *report, const cb_measured_track *measured, cJSON *json) {
    const cb_figure *figure = &measured->figure;
    cb_json_add_text(json, "unit", figure->unit);
    cb_figure_write(figure, 1, report->evidence.judged, json);
    if (cb_equal(figure->kind, "ratio")) {
        cJSON_AddBoolToObject(json, "plain_mean", figure->plain_mean);
    }
    cb_json_add_text(json, "unreliable_cause", figure->cause);
    cJSON_AddBoolToObject(json, "unified", figure->unified);
    cJSON_AddBoolToObject(json, "on_gpu", measured->track->on_gpu);
    cb_json_add_text(json, "metric", figure->metric);
    cb_json_add_text(json, "instance", figure->instance);
    cb_json_add_text(json, "vendor", figure->vendor);
    cb_json_add_text(json, "fidelity", figure->fidelity);
    cb_json_add_text(json, "caveat", figure->caveat);
    cb_json_add_text(json, "formula", measured->track->formula);
    if (cb_given(figure->source)) {
        cb_json_add_text(json, "source", figure->source);
        cb_json_add_text(json, "alignment", figure->alignment);
        cJSON_AddBoolToObject(json, "alignment_assumed", figure->alignment_assumed);
    }
    /* People see these in another section. */
    if (figure->list > CB_FIGURE_CLOCK || figure->of_stages) {
        cb_json_add_text(json, "shown_in",
                         figure->of_stages ? "stages" : cb_figure_list_key(figure->list));
        return;
    }
    if (measured->track->basis == CB_FROM_FRAMES) {
        cb_json_add_text(json, "shown_in", "frames");
    }
    cb_report_plot(report, measured->stats, cb_bins_of(figure), json);
}

/* The trace's own counters outrank merged ones, and both outrank --device. */
static void identify_gpu(cb_report *report) {
    const cb_catalog *catalog = report->analysis->catalog;
    const cb_profile *profile = &report->analysis->device->profile;
    const cb_source *source = &report->stream->source;
    const char *named = source->trace.scan.system.gpu_name;
    const cb_tracks tracks = cb_stream_tracks(report->stream);
    cb_report_evidence *evidence = &report->evidence;
    const cb_gpu *gpu = cb_given(named) ? cb_find_gpu_in(catalog, named) : NULL;
    for (size_t i = 0; i < source->counters.sets.count && evidence->vendor == NULL; i++) {
        const cb_counter_set *set = &source->counters.sets.items[i];
        if (set->model.basis == CB_FROM_COUNTERS) {
            evidence->vendor = set->plan->vendor;
            gpu = gpu != NULL ? gpu : set->plan->gpu;
        }
    }
    for (size_t i = 0; i < tracks.count && evidence->vendor == NULL; i++) {
        if (tracks.items[i]->on_gpu && tracks.items[i]->basis == CB_FROM_MERGE) {
            evidence->vendor = cb_find_vendor(catalog, tracks.items[i]->vendor);
        }
    }
    if (evidence->vendor == NULL) {
        evidence->vendor = cb_find_vendor(catalog, gpu != NULL ? gpu->vendor : profile->vendor);
    }
    gpu = gpu != NULL ? gpu : cb_find_gpu(catalog, profile->gpu);
    evidence->gpu_title = cb_given(named) ? named : gpu != NULL ? gpu->title : profile->gpu_model;
    evidence->recovered_names = source->trace.recovered.count > 0;
    evidence->has[CB_SIGNAL_GPU_COUNTERS] = source->trace.scan.counter_packets > 0;
}

static bool is_reported(const void *user, const cb_track *track) {
    return cb_is_main_track(user, track) || cb_kernel_list(track) == CB_FIGURE_DEVFREQ;
}

static void put_tracks(const measurer *self, size_t count) {
    cb_report *report = self->report;
    cJSON *json = cJSON_AddObjectToObject(report->json, "metrics");
    for (size_t i = 0; i < count; i++) {
        cb_measured_track *measured = &self->tracks[i];
        if (self->groups[i].batch != NULL) {
            cb_statistics_batch_drain(self->groups[i].batch);
        }
        cb_measure(report, measured);
        cb_report_findings(report, measured);
        report->arena.failed |= !CB_PUSH(report->result.figures, measured->figure);
        put_metric(report, measured, cb_json_add_named(json, measured->figure.name));
    }
}

bool cb_report_tracks(cb_report *report, cb_stage_totals *stages, cb_diag *diag) {
    if (!cb_stream_select(report->stream, is_reported, NULL, diag)) {
        return false;
    }
    const cb_tracks tracks = cb_stream_tracks(report->stream);
    cb_arena *arena = &report->timeline.arena;
    cb_statistics *stats = cb_arena_alloc(arena, tracks.count, sizeof *stats);
    measurer self = {report, cb_arena_alloc(arena, tracks.count, sizeof *self.tracks),
                     cb_arena_alloc(arena, tracks.count, sizeof *self.groups), stages, NULL};
    if (stats == NULL || self.tracks == NULL || self.groups == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < tracks.count; i++) {
        const cb_track *track = tracks.items[i];
        self.tracks[i] =
            (cb_measured_track){track, &stats[i], .figure.list = cb_kernel_list(track)};
        cb_statistics_init(&stats[i], &report->timeline, fmax(track->min, -FLT_MAX),
                           fmin(track->max, FLT_MAX));
    }
    identify_gpu(report);
    const bool ok =
        (report->analysis->by.kind == CB_BY_NONE ||
         (self.breakdown = cb_breakdown_new(report, tracks, diag)) != NULL) &&
        cb_stream_run(report->stream, &(cb_sink){on_row, on_slice, NULL, &self}, diag) &&
        cb_breakdown_finish(self.breakdown, report, diag);
    cb_breakdown_free(self.breakdown);
    if (!ok) {
        return false;
    }
    cb_stream_warn(report->stream, diag);
    put_tracks(&self, tracks.count);
    cb_report_kernel(report, self.tracks, tracks.count);
    return true;
}
