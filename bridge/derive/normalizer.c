#include "bridge/derive/normalizer_parts.h"

#include <stdlib.h>

void cb_reserve_own_names(const cb_scan *scan, cb_track_names *names) {
    for (size_t g = 0; g < scan->gpus.count; g++) {
        const cb_trace_gpu *gpu = &scan->gpus.items[g];
        for (size_t i = 0; i < gpu->descriptor.specs.count; i++) {
            cb_names_reserve(names, gpu->gpu_id, gpu->descriptor.specs.items[i].name);
        }
    }
}

static void reserve_merged_names(const cb_manifest *manifest, cb_track_names *names) {
    for (size_t s = 0; s < manifest->sources.count; s++) {
        const cb_stored_source *source = &manifest->sources.items[s];
        for (size_t i = 0; !source->normalized && i < source->tracks.count; i++) {
            const cb_track *track = &source->tracks.items[i].track;
            cb_names_reserve(names, track->gpu_id, track->name);
        }
    }
}

static cb_normalizer *start(const cb_scan *scan, cb_normalize_options options, cb_diag *diag) {
    cb_normalizer *self = calloc(1, sizeof *self);
    if (self == NULL) {
        cb_fail_memory(diag);
        return NULL;
    }
    self->scan = scan;
    self->options = options;
    if (!cb_normalizer_plan(self, diag)) {
        cb_normalizer_free(self);
        return NULL;
    }
    return self;
}

static cb_normalizer *finish(cb_normalizer *self, cb_diag *diag) {
    if (self->arena.failed) {
        cb_fail_memory(diag);
        cb_normalizer_free(self);
        return NULL;
    }
    return self;
}

cb_normalizer *cb_normalizer_new(const cb_scan *scan, const cb_normalize_options *options,
                                 cb_diag *diag) {
    cb_normalizer *self = start(scan, *options, diag);
    if (self == NULL) {
        return NULL;
    }
    cb_track_names names = {.arena = &self->arena};
    cb_reserve_own_names(scan, &names);
    reserve_merged_names(&scan->manifest, &names);
    cb_normalizer_add_computed(self, &names);
    cb_names_free(&names);
    cb_normalizer_add_stored(self);
    cb_normalizer_tell_gpus_apart(self);
    return finish(self, diag);
}

cb_normalizer *cb_normalizer_for_rewrite(const cb_scan *scan, const cb_normalize_options *options,
                                         cb_track_names *names, cb_diag *diag) {
    cb_normalize_options metrics_only = *options;
    metrics_only.vendor_tracks = CB_VENDOR_TRACKS_NONE;
    metrics_only.drop_implausible = false;
    cb_normalizer *self = start(scan, metrics_only, diag);
    if (self == NULL) {
        return NULL;
    }
    cb_normalizer_add_computed(self, names);
    return finish(self, diag);
}

cb_stream_tracks cb_normalizer_tracks(const cb_normalizer *normalizer) {
    return (cb_stream_tracks){normalizer->tracks.items, normalizer->tracks.count};
}

cb_gpu_plans cb_normalizer_plans(const cb_normalizer *normalizer) {
    return (cb_gpu_plans){normalizer->plans.items, normalizer->plans.count};
}

void cb_normalizer_free(cb_normalizer *normalizer) {
    if (normalizer == NULL) {
        return;
    }
    for (size_t i = 0; i < normalizer->plans.count; i++) {
        cb_plan_free(&normalizer->plans.items[i].plan);
    }
    const size_t cohorts = normalizer->scan->details->counters.cohorts.count;
    for (size_t i = 0; normalizer->cohorts != NULL && i < cohorts; i++) {
        free(normalizer->cohorts[i].lanes.items);
        free(normalizer->cohorts[i].stateful.items);
    }
    free(normalizer->plans.items);
    free(normalizer->first_slots.items);
    free(normalizer->slots.items);
    free(normalizer->recovered.items);
    free(normalizer->unnamed_ids.items);
    free(normalizer->tracks.items);
    free(normalizer->rules.items);
    free(normalizer->lanes.items);
    cb_map_free(&normalizer->stored);
    cb_arena_free(&normalizer->arena);
    free(normalizer);
}
