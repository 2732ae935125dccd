#include "bridge/write/trace_layout.h"

#include "base/text.h"
#include "bridge/perfetto/scan_details.h"

/* Far from the numbers that the tracing service and drivers use, yet short on the wire. */
enum { FIRST_SEQUENCE = 0xcb1d0, FIRST_COUNTER_ID = 10000 };

typedef struct {
    cb_trace_layout *layout;
    const cb_write_request *request;
    const cb_scan *scan; /* may be NULL */
    cb_stored_source *sources;
    cb_track_names names;
    cb_map kept_sequences, kept_ids, groups;
    uint32_t next_sequence, next_id;
    uint64_t next_uuid;
} planner;

static uint32_t claim_sequence(planner *self) {
    const cb_scan *scan = self->scan;
    uint32_t *next = &self->next_sequence;
    while (cb_map_get(&self->kept_sequences, next, sizeof *next, NULL) ||
           (scan != NULL && cb_map_get(&scan->details->sequences, next, sizeof *next, NULL))) {
        ++*next;
    }
    return (*next)++;
}

static uint32_t claim_counter_id(planner *self) {
    const cb_scan *scan = self->scan;
    uint32_t *next = &self->next_id;
    while (cb_map_get(&self->kept_ids, next, sizeof *next, NULL) ||
           (scan != NULL && cb_counter_table_use_id(&scan->details->counters, *next))) {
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

static bool is_replaced(const cb_write_request *request, const cb_stored_source *source) {
    bool replaced = source->normalized && request->normalize;
    for (size_t i = 0; i < request->source_count; i++) {
        replaced |= cb_equal(request->sources[i].stream->source.origin.hash, source->origin.hash);
    }
    return replaced;
}

static void reserve_own_names(planner *self) {
    const cb_counters *counters = &self->request->trace->source.counters;
    for (size_t g = 0; g < self->scan->gpus.count; g++) {
        const cb_counter_set *set = &counters->sets.items[g];
        for (size_t i = 0; i < set->descriptor.specs.count; i++) {
            cb_names_reserve(&self->names, set->model.gpu_id, set->descriptor.specs.items[i].name);
        }
    }
}

/* Names those of the stream's tracks that have a basis from `first` to `last`, in that order. */
static void place_tracks(planner *self, const cb_stream *stream, const cb_stored_source *source,
                         cb_track_basis first, cb_track_basis last) {
    cb_trace_layout *layout = self->layout;
    const cb_tracks tracks = cb_stream_tracks(stream);
    for (cb_track_basis basis = first; source != NULL && basis <= last; basis++) {
        for (size_t i = 0; i < tracks.count; i++) {
            cb_track track = *tracks.items[i];
            if (track.basis != basis) {
                continue;
            }
            if (!source->normalized) {
                track.label = track.instance;
                track.qualifier = source->origin.name;
            }
            if (cb_names_claim(&self->names, &track) && !source->normalized &&
                layout->renamed++ == 0) {
                layout->first_renamed = track.name;
            }
            track.group = track.on_gpu ? ""
                          : cb_given(track.group)
                              ? track.group
                              : cb_arena_span(&layout->arena, track.base, strcspn(track.base, "."));
            ((cb_stored_track *)source->tracks.items)[i] = claim_ids(self, track);
        }
    }
}

/* Its tracks are yet to be placed. NULL when there is nothing to write. */
static cb_stored_source *add_source(planner *self, const cb_stream *stream,
                                    cb_stored_source source) {
    cb_manifest *manifest = &self->layout->manifest;
    source.tracks.count = cb_stream_tracks(stream).count;
    source.tracks.items =
        cb_arena_alloc(&self->layout->arena, source.tracks.count, sizeof(cb_stored_track));
    if (source.tracks.items == NULL || source.tracks.count + source.recovered.count +
                                               source.stage_count +
                                               stream->source.capture.markers.count ==
                                           0) {
        return NULL;
    }
    source.sequence = claim_sequence(self);
    self->sources[manifest->sources.count] = source;
    return &self->sources[manifest->sources.count++];
}

static const cb_stored_source *add_normalized(planner *self) {
    const cb_trace *trace = &self->request->trace->source.trace;
    cb_spec *specs = cb_arena_alloc(&self->layout->arena, trace->recovered.count, sizeof *specs);
    for (size_t i = 0; specs != NULL && i < trace->recovered.count; i++) {
        specs[i] = trace->recovered.items[i].spec;
    }
    return add_source(self, self->request->trace,
                      (cb_stored_source){.origin = {.name = "trace", .gpu_info = trace->gpu_info},
                                         .normalized = true,
                                         .recovered = {specs, trace->recovered.count}});
}

static void claim_vendor_ids(planner *self) {
    cb_trace_layout *layout = self->layout;
    layout->vendor_ids = cb_arena_alloc(&layout->arena, self->scan->gpus.count, sizeof(uint32_t *));
    for (size_t g = 0; layout->vendor_ids != NULL && g < self->scan->gpus.count; g++) {
        const size_t count = self->scan->gpus.items[g].descriptor.specs.count;
        uint32_t *ids = layout->vendor_ids[g] = cb_arena_alloc(&layout->arena, count, sizeof *ids);
        for (size_t i = 0; ids != NULL && i < count; i++) {
            ids[i] = claim_counter_id(self);
        }
    }
}

/* The order of the sources, and so of all that they claim, is the same on every run. */
static void plan(planner *self, const cb_manifest *old) {
    const cb_write_request *request = self->request;
    cb_trace_layout *layout = self->layout;
    for (size_t i = 0; i < old->sources.count; i++) {
        layout->kept[i] = !is_replaced(request, &old->sources.items[i]);
        if (layout->kept[i]) {
            reserve_source(self, &old->sources.items[i]);
        }
    }
    layout->manifest.sequence = claim_sequence(self);
    if (self->scan != NULL) {
        layout->manifest.cut_off = cb_scan_cut_off(self->scan);
        reserve_own_names(self);
        layout->normalized = request->normalize ? add_normalized(self) : NULL;
        place_tracks(self, request->trace, layout->normalized, CB_FROM_MERGE, CB_FROM_STAGES);
    }
    for (size_t i = 0; i < old->sources.count; i++) {
        if (layout->kept[i]) {
            self->sources[layout->manifest.sources.count++] = old->sources.items[i];
        }
    }
    for (size_t i = 0; i < request->source_count; i++) {
        const cb_stream *stream = request->sources[i].stream;
        layout->manifest.cut_off |= cb_scan_cut_off(&stream->source.trace.scan);
        layout->sources[i] =
            add_source(self, stream,
                       (cb_stored_source){.origin = stream->source.origin,
                                          .stage_count = stream->source.stages.sorted.count});
        place_tracks(self, stream, layout->sources[i], CB_FROM_MERGE, CB_FROM_FRAMES);
    }
    /* A profiler's track keeps its plain name beside the kernel's. */
    if (self->scan != NULL) {
        place_tracks(self, request->trace, layout->normalized, CB_FROM_KERNEL, CB_FROM_FRAMES);
        claim_vendor_ids(self);
    }
}

bool cb_trace_layout_build(cb_trace_layout *layout, const cb_write_request *request,
                           cb_diag *diag) {
    const cb_scan *scan = request->trace != NULL ? &request->trace->source.trace.scan : NULL;
    const cb_manifest old = scan != NULL ? scan->manifest : (cb_manifest){0};
    cb_arena *arena = &layout->arena;
    *layout = (cb_trace_layout){0};
    planner self = {.layout = layout,
                    .request = request,
                    .scan = scan,
                    .sources = cb_arena_alloc(arena, old.sources.count + request->source_count + 1,
                                              sizeof *self.sources),
                    .names = {.arena = arena},
                    .next_sequence = FIRST_SEQUENCE,
                    .next_id = FIRST_COUNTER_ID,
                    .next_uuid = scan != NULL ? scan->details->next_uuid : CB_FIRST_UUID};
    layout->manifest.sources.items = self.sources;
    layout->kept = cb_arena_alloc(arena, old.sources.count, sizeof *layout->kept);
    layout->sources = cb_arena_alloc(arena, request->source_count, sizeof *layout->sources);
    if (!arena->failed) {
        plan(&self, &old);
    }
    cb_names_free(&self.names);
    cb_map_free(&self.kept_sequences);
    cb_map_free(&self.kept_ids);
    cb_map_free(&self.groups);
    return !arena->failed || cb_fail_memory(diag);
}
