#include "bridge/derive/tracks.h"

#include "base/text.h"
#include "catalog/lookup.h"
#include "catalog/thresholds.h"

#include <float.h>
#include <inttypes.h>

static size_t count_uses(cb_track_names *names, int32_t gpu_id, const char *name) {
    size_t uses = 0;
    cb_buf_clear(&names->key);
    cb_buf_append(&names->key, &gpu_id, sizeof gpu_id);
    cb_buf_puts(&names->key, name);
    names->arena->failed |= names->key.failed;
    cb_map_get(&names->taken, cb_buf_text(&names->key), names->key.size, &uses);
    return uses;
}

size_t cb_names_reserve(cb_track_names *names, int32_t gpu_id, const char *name) {
    const size_t uses = count_uses(names, gpu_id, name) + 1;
    names->arena->failed |=
        !cb_map_put(&names->taken, cb_buf_text(&names->key), names->key.size, uses);
    return uses;
}

static void set_instance(cb_track *track, const char *instance, cb_arena *arena) {
    track->instance = instance;
    track->name =
        cb_given(instance) ? cb_arena_printf(arena, "%s [%s]", track->base, instance) : track->base;
}

static void qualify(cb_track *track, const char *word, cb_arena *arena) {
    set_instance(track,
                 cb_arena_printf(arena, "%s%s%s", track->instance,
                                 cb_given(track->instance) ? ", " : "", word),
                 arena);
}

static bool claim_as_named(cb_track_names *names, int32_t gpu_id, cb_track *track,
                           const char *qualifier) {
    if (cb_names_reserve(names, gpu_id, track->name) == 1) {
        return false;
    }
    qualify(track, qualifier, names->arena);
    for (size_t uses;
         !names->arena->failed && (uses = cb_names_reserve(names, gpu_id, track->name)) > 1;) {
        set_instance(track, cb_arena_printf(names->arena, "%s %zu", track->instance, uses),
                     names->arena);
    }
    return true;
}

bool cb_names_claim(cb_track_names *names, cb_track *track) {
    set_instance(track, track->label, names->arena);
    return claim_as_named(names, track->gpu_id, track,
                          cb_given(track->qualifier) ? track->qualifier : "other");
}

void cb_names_free(cb_track_names *names) {
    cb_map_free(&names->taken);
    cb_buf_free(&names->key);
}

typedef struct {
    cb_derived_tracks *tracks;
    const cb_catalog *catalog;
    cb_arena *arena;
    double overshoot;
} deriver;

static void add(const deriver *self, cb_derived_track item) {
    cb_track *track = &item.track;
    cb_track_complete(track);
    if (track->unified && track->metric == NULL) {
        track->metric = cb_find_metric(self->catalog, track->base);
    }
    /* Counters are read one after another, so a full share jitters around its maximum. */
    const cb_metric *metric = track->metric;
    const double slack = cb_equal(track->unit, "%") ? self->overshoot : 1e-9;
    track->min = metric != NULL ? fmax(metric->min - fabs(metric->min) * 1e-9, -DBL_MAX) : -DBL_MAX;
    track->max = metric != NULL ? fmin(metric->max + fabs(metric->max) * slack, DBL_MAX) : DBL_MAX;
    track->gpu_id = track->on_gpu ? track->gpu_id : 0;
    self->arena->failed |= !CB_PUSH(*self->tracks, item);
}

static void add_metric(const deriver *self, const cb_counter_set *set, const cb_binding *binding) {
    const cb_mapping *mapping = binding->mapping;
    cb_track track = cb_metric_track(binding->metric);
    track.label = cb_join_labels(self->arena, set->model.label, mapping->instance);
    track.qualifier = set->model.qualifier;
    track.vendor = mapping->vendor;
    track.formula = mapping->formula;
    track.caveat = mapping->caveat;
    track.fidelity = mapping->fidelity;
    track.basis = set->model.basis;
    track.kernel = set->model.kernel;
    track.on_gpu |= set->model.on_gpu;
    track.gpu_id = set->model.gpu_id;
    add(self, (cb_derived_track){track,
                                 set,
                                 binding->program,
                                 {binding->inputs.items, binding->inputs.count},
                                 {0},
                                 false});
}

static void add_counter(const deriver *self, const cb_counter_set *set, uint32_t index) {
    const cb_spec *spec = &set->descriptor.specs.items[index];
    const cb_match *match = &set->plan->matches.items[index];
    const cb_counter *known = match->counter;
    const char *id = cb_arena_printf(self->arena, "id %" PRId64, spec->id);
    const cb_op ops[] = {
        {.code = CB_OP_INPUT, .input = index}, {.code = CB_OP_INTERVAL}, {.code = CB_OP_DIVIDE}};
    cb_derived_track item = {.track = set->model,
                             .set = set,
                             .program = {.direct = true, .input = index, .factor = 1},
                             .inputs = {cb_arena_copy(self->arena, &index, 1, sizeof index), 1}};
    cb_track *track = &item.track;
    track->base = cb_given(spec->name) ? spec->name : known != NULL ? known->name : id;
    track->qualifier = spec->id >= 0 ? id : track->qualifier;
    track->unit = match->unit;
    track->description = known != NULL ? known->description : spec->description;
    track->vendor = set->plan->vendor != NULL ? set->plan->vendor->name : "";
    track->reading = match->reading == CB_READING_CUMULATIVE ? CB_READING_COUNT : match->reading;
    track->mapped = match->mapped;
    track->on_gpu |= known != NULL && cb_makes_gpus(self->catalog, known->vendor);
    add(self, item);
    /* An amount per sample depends on the sample's length. */
    if (track->reading == CB_READING_COUNT && !track->mapped) {
        track->base = cb_arena_printf(self->arena, "%s per second", track->base);
        track->unit =
            cb_arena_printf(self->arena, "%s/s", cb_given(track->unit) ? track->unit : "1");
        track->reading = CB_READING_RATE;
        item.program = (cb_program){
            {cb_arena_copy(self->arena, ops, CB_COUNT_OF(ops), sizeof *ops), CB_COUNT_OF(ops)},
            .uses_interval = true};
        add(self, item);
    }
}

/* Whether today's catalog decides this metric of the set, so that a stored value is outdated. */
static bool decides(const cb_counter_set *set, const cb_track *stored) {
    bool decided = false;
    for (size_t i = 0; i < set->plan->bindings.count; i++) {
        decided |= cb_equal(set->plan->bindings.items[i].metric->name, stored->base);
    }
    for (size_t i = 0; decided && i < set->plan->matches.count; i++) {
        decided = set->descriptor.specs.items[i].unsampled ||
                  set->plan->matches.items[i].status != CB_MATCH_UNKNOWN;
    }
    return decided && set->model.on_gpu && set->model.gpu_id == stored->gpu_id &&
           cb_equal(set->plan->vendor->name, stored->vendor);
}

/* What an earlier run computed from the trace itself is read back only where an overlay gave it. */
static void add_normalized(const deriver *self, const cb_counters *counters) {
    cb_track_names computed = {.arena = self->arena};
    for (size_t i = 0; i < self->tracks->count; i++) {
        const cb_track *track = &self->tracks->items[i].track;
        if (track->basis != CB_FROM_MERGE) {
            cb_names_reserve(&computed, track->gpu_id,
                             cb_arena_printf(self->arena, "%s %s", track->vendor, track->base));
        }
    }
    for (size_t i = 0; i < counters->ready.count; i++) {
        const cb_ready_track *ready = &counters->ready.items[i];
        const cb_track *track = &ready->track;
        bool wanted =
            track->basis == CB_FROM_MERGE && track->origin == NULL &&
            !cb_starts_with(track->formula, CB_STAGE_FORMULA) &&
            count_uses(&computed, track->gpu_id,
                       cb_arena_printf(self->arena, "%s %s", track->vendor, track->base)) == 0;
        for (size_t s = 0; wanted && s < counters->sets.count; s++) {
            wanted = counters->sets.items[s].model.basis != CB_FROM_COUNTERS ||
                     !decides(&counters->sets.items[s], track);
        }
        if (wanted) {
            add(self, (cb_derived_track){.track = *track, .place = ready->place});
        }
    }
    cb_names_free(&computed);
}

static void name_tracks(const cb_derived_tracks *tracks, cb_arena *arena) {
    cb_track_names names = {.arena = arena}, all = names, distinct = names;
    for (cb_track_basis basis = CB_FROM_MERGE; basis <= CB_FROM_FRAMES; basis++) {
        for (size_t i = 0; i < tracks->count; i++) {
            cb_track *track = &tracks->items[i].track;
            if (track->basis == basis) {
                cb_names_claim(&names, track);
                cb_names_reserve(&all, 0, track->name);
            }
        }
    }
    /* Perfetto tells tracks apart by their GPU, but a table has only their names. */
    for (size_t i = 0; i < tracks->count; i++) {
        cb_track *track = &tracks->items[i].track;
        if (track->on_gpu && count_uses(&all, 0, track->name) > 1) {
            qualify(track, cb_arena_printf(arena, "gpu%" PRId32, track->gpu_id), arena);
        }
        claim_as_named(&distinct, 0, track, "other");
    }
    cb_names_free(&names);
    cb_names_free(&all);
    cb_names_free(&distinct);
}

void cb_derive_tracks(cb_derived_tracks *tracks, cb_counters *counters, const cb_catalog *catalog) {
    const deriver self = {tracks, catalog, &counters->arena,
                          cb_threshold_value(catalog, "range.overshoot")};
    for (size_t s = 0; s < counters->sets.count; s++) {
        const cb_counter_set *set = &counters->sets.items[s];
        const size_t own = set->descriptor.specs.count - set->borrows_clock;
        for (size_t i = 0; i < set->plan->bindings.count; i++) {
            const cb_binding *binding = &set->plan->bindings.items[i];
            if (binding->status == CB_BINDING_READY && binding->inputs.count > 0 &&
                binding->inputs.items[0] < own) {
                add_metric(&self, set, binding);
            }
        }
        for (uint32_t i = 0; i < own; i++) {
            if (!set->descriptor.specs.items[i].unsampled) {
                add_counter(&self, set, i);
            }
        }
    }
    for (size_t i = 0; i < counters->ready.count; i++) {
        const cb_ready_track *ready = &counters->ready.items[i];
        if (ready->track.basis != CB_FROM_MERGE || ready->track.origin != NULL) {
            add(&self, (cb_derived_track){.track = ready->track, .place = ready->place});
        }
    }
    add_normalized(&self, counters);
    name_tracks(tracks, &counters->arena);
}
