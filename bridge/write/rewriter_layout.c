#include "bridge/write/rewriter_layout.h"

#include "base/text.h"

/* Far from the numbers that the tracing service and drivers use, yet short on the wire. */
enum { FIRST_SEQUENCE = 0xcb1d0, FIRST_COUNTER_ID = 10000 };

typedef struct {
    cb_rewrite_layout *layout;
    const cb_rewrite_request *request;
    const cb_manifest *old;
    cb_stored_source *sources;
    cb_track_names names;
    cb_map kept_sequences, kept_ids, groups;
    uint32_t next_sequence, next_id;
    uint64_t next_uuid;
} planner;

static uint32_t claim_sequence(planner *self) {
    const cb_scan *scan = self->request->scan;
    uint32_t *next = &self->next_sequence;
    while (cb_map_get(&self->kept_sequences, next, sizeof *next, NULL) ||
           (scan != NULL && cb_map_get(&scan->details->sequences, next, sizeof *next, NULL))) {
        ++*next;
    }
    return (*next)++;
}

static uint32_t claim_counter_id(planner *self) {
    const cb_scan *scan = self->request->scan;
    uint32_t *next = &self->next_id;
    while (cb_map_get(&self->kept_ids, next, sizeof *next, NULL) ||
           (scan != NULL && cb_counters_use_id(&scan->details->counters, *next))) {
        ++*next;
    }
    return (*next)++;
}

/* The table holds each group's uuid less the first. */
static uint64_t claim_group(planner *self, const char *group, uint64_t uuid) {
    size_t offset = (size_t)(uuid - CB_FIRST_UUID);
    if (!cb_map_get(&self->groups, group, strlen(group), &offset)) {
        self->layout->arena.failed |= !cb_map_put(&self->groups, group, strlen(group), offset);
        self->next_uuid = uuid >= self->next_uuid ? uuid + 1 : self->next_uuid;
    }
    return CB_FIRST_UUID + offset;
}

static cb_stored_track claim_ids(planner *self, cb_track track) {
    if (track.on_gpu) {
        return (cb_stored_track){track, claim_counter_id(self), 0};
    }
    const uint64_t parent = claim_group(self, track.group, self->next_uuid);
    return (cb_stored_track){track, self->next_uuid++, parent};
}

static void reserve_source(planner *self, const cb_stored_source *source) {
    bool ok = cb_map_put(&self->kept_sequences, &source->sequence, sizeof source->sequence, 0);
    for (size_t i = 0; ok && i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        const uint32_t id = (uint32_t)stored->id;
        cb_names_reserve(&self->names, stored->track.gpu_id, stored->track.name);
        if (stored->track.on_gpu) {
            ok = cb_map_put(&self->kept_ids, &id, sizeof id, 0);
        } else {
            claim_group(self, stored->track.group, stored->parent);
            self->next_uuid = stored->id >= self->next_uuid ? stored->id + 1 : self->next_uuid;
        }
    }
    self->layout->arena.failed |= !ok;
}

static bool is_replaced(const cb_rewrite_request *request, const cb_stored_source *source) {
    if (source->normalized) {
        return request->normalize != NULL;
    }
    for (size_t i = 0; i < request->sources.count; i++) {
        const char *hash = request->sources.items[i].origin.hash;
        if (cb_given(hash) && cb_equal(hash, source->origin.hash)) {
            return true;
        }
    }
    return false;
}

static cb_stored_source *append_source(planner *self, cb_stored_source source) {
    cb_stored_source *place = &self->sources[self->layout->manifest.sources.count++];
    *place = source;
    return place;
}

static void reserve_recovered(planner *self, const cb_stored_source *source) {
    const cb_scan *scan = self->request->scan;
    for (size_t g = 0; g < scan->gpus.count; g++) {
        for (size_t i = 0; scan->gpus.items[g].unnamed_ids.count > 0 && i < source->recovered.count;
             i++) {
            cb_names_reserve(&self->names, scan->gpus.items[g].gpu_id,
                             source->recovered.items[i].name);
        }
    }
}

static bool add_normalized(planner *self, cb_diag *diag) {
    cb_rewrite_layout *layout = self->layout;
    cb_normalize_options options = *self->request->normalize;
    options.catalog = self->request->catalog;
    const cb_normalizer *normalizer = layout->normalizer =
        cb_normalizer_for_rewrite(self->request->scan, &options, &self->names, diag);
    if (normalizer == NULL) {
        return false;
    }
    const size_t count = normalizer->tracks.count, recovered = normalizer->recovered.count;
    cb_stored_track *tracks = cb_arena_alloc(&layout->arena, count, sizeof *tracks);
    cb_spec *specs = cb_arena_alloc(&layout->arena, recovered, sizeof *specs);
    if (tracks == NULL || specs == NULL || count + recovered == 0) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        tracks[i] = claim_ids(self, normalizer->tracks.items[i].track);
    }
    for (size_t i = 0; i < recovered; i++) {
        specs[i] = normalizer->recovered.items[i].spec;
    }
    layout->normalized = append_source(
        self, (cb_stored_source){.origin = {.name = "trace", .hints = normalizer->hints},
                                 .normalized = true,
                                 .sequence = claim_sequence(self),
                                 .tracks = {tracks, count},
                                 .recovered = {specs, recovered}});
    return true;
}

static bool points_are_in_order(const cb_points *points) {
    const int64_t *times = cb_points_times(points);
    return times[0] >= 0 && times[0] <= times[1] && cb_points_increase(points, 1);
}

static cb_track complete_track(cb_track track, cb_arena *arena) {
    const char **texts[] = {&track.base,   &track.instance, &track.unit,   &track.description,
                            &track.vendor, &track.formula,  &track.caveat, &track.group};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        *texts[i] = *texts[i] != NULL ? *texts[i] : "";
    }
    if (track.on_gpu) {
        track.group = "";
    } else {
        track.gpu_id = 0;
        track.group = cb_given(track.group)
                          ? track.group
                          : cb_arena_span(arena, track.base, strcspn(track.base, "."));
    }
    return track;
}

static bool stages_are_in_order(const cb_added_source *added) {
    for (size_t i = 0; i < added->stages.count; i++) {
        const cb_stage *stage = &added->stages.items[i];
        if (stage->start_ns < (i > 0 ? stage[-1].start_ns : 0) || stage->duration_ns < 0) {
            return false;
        }
    }
    return true;
}

/* Leaves `source->stored` NULL when there is nothing to write. */
static bool add_source(planner *self, cb_new_source *source, cb_diag *diag) {
    cb_arena *arena = &self->layout->arena;
    const cb_added_source *added = source->added;
    const char *name = cb_given(added->origin.name) ? added->origin.name : "merged";
    cb_stored_track *tracks = cb_arena_alloc(arena, added->tracks.count, sizeof *tracks);
    source->lines = cb_arena_alloc(arena, added->tracks.count, sizeof *source->lines);
    if (tracks == NULL || source->lines == NULL) {
        return cb_fail_memory(diag);
    }
    size_t count = 0;
    bool ordered = stages_are_in_order(added);
    for (size_t i = 0; ordered && i < added->tracks.count; i++) {
        const cb_line *line = added->tracks.items[i].line;
        if (!cb_line_has_value(line)) {
            continue;
        }
        ordered =
            (count > 0 && cb_points_same_times(&source->lines[count - 1]->points, &line->points)) ||
            points_are_in_order(&line->points);
        source->lines[count] = line;
        cb_track track = complete_track(added->tracks.items[i].track, arena);
        if (cb_names_claim(&self->names, track.gpu_id, &track, name) && source->renamed++ == 0) {
            source->first_renamed = track.name;
        }
        tracks[count++] = claim_ids(self, track);
    }
    if (!ordered) {
        return cb_fail(diag, "%s: after alignment, its times are negative or out of order", name);
    }
    if (count + added->stages.count > 0) {
        source->stored =
            append_source(self, (cb_stored_source){.origin = added->origin,
                                                   .sequence = claim_sequence(self),
                                                   .tracks = {tracks, count},
                                                   .stage_count = added->stages.count});
    }
    return true;
}

/* The order of the sources, and so of all that they claim, is the same on every run. */
static bool plan(planner *self, cb_diag *diag) {
    const cb_rewrite_request *request = self->request;
    const cb_manifest *old = self->old;
    cb_rewrite_layout *layout = self->layout;
    self->sources = cb_arena_alloc(&layout->arena, old->sources.count + request->sources.count + 1,
                                   sizeof *self->sources);
    layout->kept = cb_arena_alloc(&layout->arena, old->sources.count, sizeof *layout->kept);
    cb_new_source *fresh = cb_arena_alloc(&layout->arena, request->sources.count, sizeof *fresh);
    if (self->sources == NULL || layout->kept == NULL || fresh == NULL) {
        return cb_fail_memory(diag);
    }
    layout->manifest.sources.items = self->sources;
    layout->sources.items = fresh;
    for (size_t i = 0; i < old->sources.count; i++) {
        const cb_stored_source *source = &old->sources.items[i];
        layout->kept[i] = !is_replaced(request, source);
        if (layout->kept[i]) {
            reserve_source(self, source);
        }
    }
    layout->manifest.sequence = claim_sequence(self);
    if (request->scan != NULL) {
        cb_reserve_own_names(request->scan, &self->names);
        if (request->normalize != NULL && !add_normalized(self, diag)) {
            return false;
        }
    }
    for (size_t i = 0; i < old->sources.count; i++) {
        if (layout->kept[i]) {
            append_source(self, old->sources.items[i]);
        }
    }
    const cb_stored_source *normalized = cb_manifest_normalized(&layout->manifest);
    if (request->scan != NULL && normalized != NULL) {
        reserve_recovered(self, normalized);
    }
    for (size_t i = 0; i < request->sources.count; i++) {
        cb_new_source *source = &fresh[layout->sources.count];
        *source = (cb_new_source){.added = &request->sources.items[i]};
        if (!add_source(self, source, diag)) {
            return false;
        }
        layout->sources.count += source->stored != NULL;
    }
    return !layout->arena.failed || cb_fail_memory(diag);
}

bool cb_rewrite_layout_build(cb_rewrite_layout *layout, const cb_rewrite_request *request,
                             cb_diag *diag) {
    static const cb_manifest no_manifest = {0};
    const cb_scan *scan = request->scan;
    *layout = (cb_rewrite_layout){0};
    planner self = {.layout = layout,
                    .request = request,
                    .old = scan != NULL ? &scan->manifest : &no_manifest,
                    .names = {.arena = &layout->arena},
                    .next_sequence = FIRST_SEQUENCE,
                    .next_id = FIRST_COUNTER_ID,
                    .next_uuid = scan != NULL ? scan->details->next_uuid : CB_FIRST_UUID};
    const bool ok = plan(&self, diag);
    cb_names_free(&self.names);
    cb_map_free(&self.kept_sequences);
    cb_map_free(&self.kept_ids);
    cb_map_free(&self.groups);
    return ok;
}

void cb_rewrite_layout_free(cb_rewrite_layout *layout) {
    cb_normalizer_free(layout->normalizer);
    cb_arena_free(&layout->arena);
    *layout = (cb_rewrite_layout){0};
}
