#include "bridge/derive/normalizer_parts.h"

#include "base/text.h"
#include "catalog/lookup.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

/* A computed track before it has its place. */
typedef struct {
    cb_stream_track track;
    cb_track_rule rule;
    size_t lane;
} draft;

typedef struct {
    cb_normalizer *normalizer;
    CB_VEC(draft) drafts;
    cb_map lane_by_cohorts;
    cb_numbers cohorts;
} drafter;

static cb_track_rule rule_for(const cb_metric *metric) {
    return (cb_track_rule){.factor = 1,
                           .min = metric != NULL && metric->min > -DBL_MAX ? metric->min : -DBL_MAX,
                           .max = metric != NULL && metric->max < DBL_MAX ? metric->max : DBL_MAX};
}

static bool add_cohort(cb_numbers *cohorts, uint32_t cohort) {
    size_t at = 0;
    while (at < cohorts->count && cohorts->items[at] < cohort) {
        at++;
    }
    if (at < cohorts->count && cohorts->items[at] == cohort) {
        return true;
    }
    if (!CB_PUSH(*cohorts, cohort)) {
        return false;
    }
    memmove(&cohorts->items[at + 1], &cohorts->items[at],
            (cohorts->count - 1 - at) * sizeof cohort);
    cohorts->items[at] = cohort;
    return true;
}

static bool find_lane(drafter *self, size_t *index) {
    cb_normalizer *normalizer = self->normalizer;
    const cb_numbers *cohorts = &self->cohorts;
    const size_t key_size = cohorts->count * sizeof *cohorts->items;
    if (cb_map_get(&self->lane_by_cohorts, cohorts->items, key_size, index)) {
        return true;
    }
    *index = normalizer->lanes.count;
    const cb_lane lane = {
        .cohorts = {cb_arena_copy(&normalizer->arena, cohorts->items, key_size, 1),
                    cohorts->count}};
    bool ok = CB_PUSH(normalizer->lanes, lane) &&
              cb_map_put(&self->lane_by_cohorts, cohorts->items, key_size, *index);
    for (size_t i = 0; ok && i < cohorts->count; i++) {
        ok = CB_PUSH(normalizer->cohorts[cohorts->items[i]].lanes, (uint32_t)*index);
    }
    return ok;
}

/* `inputs` are indexes of sampled specs, of the GPU whose slots start at `first_slot`. */
static void add_draft(drafter *self, draft item, uint32_t first_slot, const uint32_t *inputs,
                      size_t count) {
    cb_normalizer *normalizer = self->normalizer;
    bool ok = true;
    self->cohorts.count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_cohort(&self->cohorts, normalizer->slots.items[first_slot + inputs[i]].cohort);
    }
    if (ok && find_lane(self, &item.lane) && CB_PUSH(self->drafts, item)) {
        normalizer->lanes.items[item.lane].count++;
    } else {
        normalizer->arena.failed = true;
    }
}

static cb_track gpu_track(const cb_gpu_plan *gpu) {
    return (cb_track){.instance = "",
                      .vendor = gpu->plan.vendor != NULL ? gpu->plan.vendor->name : "",
                      .formula = "",
                      .caveat = "",
                      .on_gpu = true,
                      .gpu_id = gpu->gpu_id,
                      .group = ""};
}

static void draft_metrics(drafter *self, const cb_gpu_plan *gpu, uint32_t first_slot,
                          cb_track_names *names) {
    for (size_t i = 0; i < gpu->plan.bindings.count; i++) {
        const cb_binding *binding = &gpu->plan.bindings.items[i];
        if (binding->status != CB_BINDING_READY || binding->inputs.count == 0) {
            continue;
        }
        draft item = {{gpu_track(gpu), binding->metric, binding->mapping, NULL, 0},
                      rule_for(binding->metric),
                      0};
        cb_track *track = &item.track.track;
        track->base = binding->metric->name;
        track->instance = binding->mapping->instance;
        track->unit = binding->metric->unit;
        track->description = binding->metric->description;
        track->unified = true;
        track->formula = binding->mapping->formula;
        track->caveat = binding->mapping->caveat;
        track->fidelity = binding->mapping->fidelity;
        cb_names_claim(names, gpu->gpu_id, track, "trace");

        const cb_program *program = &binding->program;
        item.rule.program = program->direct ? NULL : program;
        item.rule.slot = first_slot + (program->direct ? program->input : 0);
        item.rule.factor = program->factor;
        add_draft(self, item, first_slot, binding->inputs.items, binding->inputs.count);
    }
}

static void draft_counters(drafter *self, const cb_gpu_plan *gpu, uint32_t first_slot) {
    const cb_vendor_tracks wanted = self->normalizer->options.vendor_tracks;
    cb_track_names names = {.arena = &self->normalizer->arena};
    for (uint32_t i = 0; wanted != CB_VENDOR_TRACKS_NONE && i < gpu->plan.matches.count; i++) {
        const cb_spec *spec = &gpu->descriptor.specs.items[i];
        const cb_match *match = &gpu->plan.matches.items[i];
        if (spec->unsampled || (match->mapped && wanted == CB_VENDOR_TRACKS_UNMAPPED)) {
            continue;
        }
        draft item = {.track = {.track = gpu_track(gpu)}, .rule = rule_for(NULL)};
        cb_track *track = &item.track.track;
        track->base = spec->name;
        track->unit = match->unit;
        track->description = spec->description;
        track->reading =
            match->reading == CB_READING_CUMULATIVE ? CB_READING_COUNT : match->reading;
        track->mapped = match->mapped;
        cb_short_text id;
        snprintf(id.text, sizeof id.text, "id %" PRId64, spec->id);
        cb_names_claim(&names, gpu->gpu_id, track, id.text);
        item.rule.slot = first_slot + i;
        add_draft(self, item, first_slot, &i, 1);
    }
    cb_names_free(&names);
}

/* Makes the tracks of each lane neighbours. */
static bool place_drafts(const drafter *self) {
    cb_normalizer *normalizer = self->normalizer;
    const size_t count = self->drafts.count;
    if (!CB_RESERVE(normalizer->tracks, count) || !CB_RESERVE(normalizer->rules, count)) {
        return false;
    }
    for (size_t i = 0, first = 0; i < normalizer->lanes.count; i++) {
        cb_lane *lane = &normalizer->lanes.items[i];
        lane->first = first;
        first += lane->count;
        lane->count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        const draft *item = &self->drafts.items[i];
        cb_lane *lane = &normalizer->lanes.items[item->lane];
        normalizer->tracks.items[lane->first + lane->count] = item->track;
        normalizer->rules.items[lane->first + lane->count++] = item->rule;
    }
    normalizer->computed = normalizer->tracks.count = normalizer->rules.count = count;
    return true;
}

void cb_normalizer_add_computed(cb_normalizer *self, cb_track_names *names) {
    drafter drafts = {.normalizer = self};
    for (size_t i = 0; i < self->plans.count; i++) {
        draft_metrics(&drafts, &self->plans.items[i], self->first_slots.items[i], names);
        draft_counters(&drafts, &self->plans.items[i], self->first_slots.items[i]);
    }
    self->arena.failed = self->arena.failed || !place_drafts(&drafts);
    free(drafts.drafts.items);
    free(drafts.cohorts.items);
    cb_map_free(&drafts.lane_by_cohorts);
}

static bool wants_stored(const cb_normalizer *self, const cb_stored_source *source,
                         const cb_track *track, cb_track_names *computed) {
    if (source->normalized) {
        /* Its metrics are computed afresh where that can be done. The rest came from an overlay,
         * unless they rest on names that another fallback now replaces. */
        return !cb_names_have(computed, track->gpu_id, track->name) &&
               (source->recovered.count == 0 || self->options.fallback == NULL);
    }
    return track->unified || self->options.vendor_tracks == CB_VENDOR_TRACKS_ALL ||
           (self->options.vendor_tracks == CB_VENDOR_TRACKS_UNMAPPED && !track->mapped);
}

static bool add_stored_track(cb_normalizer *self, const cb_stored_source *source,
                             const cb_stored_track *stored) {
    const cb_metric *metric =
        stored->track.unified ? cb_find_metric(self->options.catalog, stored->track.base) : NULL;
    const cb_stream_track track = {.track = stored->track,
                                   .metric = metric,
                                   .origin = source->normalized ? NULL : &source->origin};
    const cb_stored_key key = {stored->id, source->sequence, stored->track.on_gpu};
    self->reads_normalized |= source->normalized;
    return cb_map_put(&self->stored, &key, sizeof key, self->tracks.count) &&
           CB_PUSH(self->rules, rule_for(metric)) && CB_PUSH(self->tracks, track);
}

void cb_normalizer_add_stored(cb_normalizer *self) {
    const cb_manifest *manifest = &self->scan->manifest;
    cb_track_names computed = {.arena = &self->arena};
    for (size_t i = 0; i < self->computed; i++) {
        const cb_track *track = &self->tracks.items[i].track;
        cb_names_reserve(&computed, track->gpu_id, track->name);
    }
    for (size_t s = 0; s < manifest->sources.count; s++) {
        const cb_stored_source *source = &manifest->sources.items[s];
        for (size_t i = 0; !self->arena.failed && i < source->tracks.count; i++) {
            const cb_stored_track *stored = &source->tracks.items[i];
            if (wants_stored(self, source, &stored->track, &computed)) {
                self->arena.failed |= !add_stored_track(self, source, stored);
            }
        }
    }
    cb_names_free(&computed);
}

/* Perfetto tells tracks apart by their GPU, but a table has only their names. */
void cb_normalizer_tell_gpus_apart(cb_normalizer *self) {
    cb_track_names seen = {.arena = &self->arena}, repeated = seen, distinct = seen;
    for (size_t i = 0; i < self->tracks.count; i++) {
        const char *name = self->tracks.items[i].track.name;
        cb_names_reserve(cb_names_have(&seen, 0, name) ? &repeated : &seen, 0, name);
    }
    for (size_t i = 0; repeated.taken.count > 0 && i < self->tracks.count; i++) {
        cb_track *track = &self->tracks.items[i].track;
        if (track->on_gpu && cb_names_have(&repeated, 0, track->name)) {
            cb_short_text gpu;
            snprintf(gpu.text, sizeof gpu.text, "gpu%" PRId32, track->gpu_id);
            cb_track_qualify(track, gpu.text, &self->arena);
        }
        cb_names_claim(&distinct, 0, track, "other");
    }
    cb_names_free(&seen);
    cb_names_free(&repeated);
    cb_names_free(&distinct);
}
