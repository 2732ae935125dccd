#include "bridge/derive/normalizer_parts.h"

#include "base/text.h"
#include "bridge/profile/hints.h"
#include "catalog/lookup.h"

#include <stdlib.h>

/* The vendor that the trace's own descriptors show, where that is clearly not the given one. In a
 * merge, --device may be meant for an export alone. */
static const cb_vendor_info *find_true_vendor(const cb_normalizer *self, const cb_hints *given) {
    const cb_catalog *catalog = self->options.catalog;
    const cb_hints own = {.source_name = self->scan->source_name};
    cb_hints_trial shown = {0};
    for (size_t i = 0; cb_given(given->vendor) && i < self->scan->gpus.count; i++) {
        const cb_descriptor *descriptor = &self->scan->gpus.items[i].descriptor;
        shown = cb_hints_try(catalog, descriptor, &own);
        if (shown.known <= 2 * cb_hints_try(catalog, descriptor, given).known) {
            return NULL;
        }
    }
    return shown.vendor != NULL && !cb_equal(shown.vendor->name, given->vendor) ? shown.vendor
                                                                                : NULL;
}

static bool combine_hints(cb_normalizer *self) {
    const cb_stored_source *earlier = cb_manifest_normalized(&self->scan->manifest);
    cb_hints given = self->options.hints != NULL ? *self->options.hints : (cb_hints){0};
    self->true_vendor = find_true_vendor(self, &given);
    if (self->true_vendor != NULL) {
        given = (cb_hints){.constants = given.constants};
        self->options.fallback = NULL;
    }
    self->hints =
        cb_hints_lay_over(earlier != NULL ? &earlier->origin.hints : NULL, &given, &self->arena);
    const cb_gpu *named = cb_find_gpu_in(self->options.catalog, self->scan->system.gpu_name);
    if (!cb_given(self->hints.gpu) && named != NULL) {
        self->hints.gpu = named->name;
    }
    if (cb_given(self->scan->source_name)) {
        self->hints.source_name = self->scan->source_name;
    }
    return !self->arena.failed;
}

/* Without a fallback, the names that one gave earlier. */
static cb_descriptor spare_names(const cb_normalizer *self) {
    const cb_stored_source *earlier = cb_manifest_normalized(&self->scan->manifest);
    if (self->options.fallback != NULL) {
        return *self->options.fallback;
    }
    return earlier != NULL
               ? (cb_descriptor){.specs = {earlier->recovered.items, earlier->recovered.count}}
               : (cb_descriptor){0};
}

/* Appends the spare specs that contradict none of the descriptor's own, as not sampled. `by_id`
 * gets their indexes. */
static bool extend_descriptor(cb_normalizer *self, cb_descriptor *descriptor, cb_spec **specs,
                              bool needed, cb_map *by_id) {
    const cb_descriptor spare = needed ? spare_names(self) : (cb_descriptor){0};
    size_t count = descriptor->specs.count;
    *specs = cb_arena_alloc(&self->arena, count + spare.specs.count, sizeof **specs);
    cb_map own_names = {0}, own_ids = {0};
    bool ok = *specs != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const cb_spec *spec = &descriptor->specs.items[i];
        (*specs)[i] = *spec;
        ok = !needed || (cb_map_put(&own_names, spec->name, strlen(spec->name), i) &&
                         cb_map_put(&own_ids, &spec->id, sizeof spec->id, i));
    }
    for (size_t i = 0; ok && i < spare.specs.count; i++) {
        const cb_spec *spec = &spare.specs.items[i];
        if (!cb_map_get(&own_names, spec->name, strlen(spec->name), NULL) &&
            !cb_map_get(&own_ids, &spec->id, sizeof spec->id, NULL) &&
            !cb_map_get(by_id, &spec->id, sizeof spec->id, NULL)) {
            (*specs)[count] = *spec;
            (*specs)[count].unsampled = true;
            ok = cb_map_put(by_id, &spec->id, sizeof spec->id, count++);
        }
    }
    descriptor->specs.items = *specs;
    descriptor->specs.count = count;
    cb_map_free(&own_names);
    cb_map_free(&own_ids);
    return ok;
}

static bool place_counters(cb_normalizer *self, int32_t gpu_id, cb_spec *specs, size_t first_slot,
                           const cb_map *spare_by_id) {
    const cb_counter_table *table = &self->scan->details->counters;
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_trace_counter *counter = &table->counters.items[i];
        if (counter->gpu_id != gpu_id || counter->cohort == CB_NO_INDEX) {
            continue;
        }
        const int64_t id = counter->id;
        size_t place = counter->place;
        if (counter->spec == NULL) {
            if (!cb_map_get(spare_by_id, &id, sizeof id, &place) || !specs[place].unsampled) {
                self->arena.failed |= !CB_PUSH(self->unnamed_ids, counter->id);
                continue;
            }
            specs[place].unsampled = false;
            self->arena.failed |=
                !CB_PUSH(self->recovered, (cb_recovered){specs[place], gpu_id, counter->global});
        }
        self->slot_of_counter[i] = (uint32_t)(first_slot + place);
        self->slots.items[first_slot + place].cohort = counter->cohort;
    }
    return !self->arena.failed;
}

static bool add_slots(cb_normalizer *self, const cb_trace_gpu *gpu, cb_descriptor *descriptor) {
    const size_t first_slot = self->slots.count;
    cb_map spare_by_id = {0};
    cb_spec *specs;
    bool ok = CB_PUSH(self->first_slots, (uint32_t)first_slot) &&
              extend_descriptor(self, descriptor, &specs, gpu->unnamed_ids.count > 0, &spare_by_id);
    for (size_t i = 0; ok && i < descriptor->specs.count; i++) {
        ok = CB_PUSH(self->slots, (cb_slot){CB_NO_INDEX, CB_SLOT_PLAIN});
    }
    ok = ok && place_counters(self, gpu->gpu_id, specs, first_slot, &spare_by_id);
    cb_map_free(&spare_by_id);
    return ok;
}

static bool set_slot_kinds(cb_normalizer *self, const cb_plan *plan, uint32_t first_slot) {
    for (uint32_t i = 0; i < plan->matches.count; i++) {
        const cb_match *match = &plan->matches.items[i];
        cb_slot *slot = &self->slots.items[first_slot + i];
        slot->kind = match->reading == CB_READING_CUMULATIVE ? CB_SLOT_CUMULATIVE
                     : match->stamp == CB_STAMP_START        ? CB_SLOT_DELAYED
                                                             : CB_SLOT_PLAIN;
        if (slot->kind != CB_SLOT_PLAIN && slot->cohort != CB_NO_INDEX &&
            !CB_PUSH(self->cohorts[slot->cohort].stateful, first_slot + i)) {
            return false;
        }
    }
    return true;
}

bool cb_normalizer_plan(cb_normalizer *self, cb_diag *diag) {
    const cb_scan *scan = self->scan;
    const cb_counter_table *table = &scan->details->counters;
    self->slot_of_counter = cb_arena_alloc(&self->arena, table->counters.count, sizeof(uint32_t));
    self->cohorts = cb_arena_alloc(&self->arena, table->cohorts.count, sizeof *self->cohorts);
    if (self->slot_of_counter == NULL || self->cohorts == NULL || !combine_hints(self) ||
        !CB_RESERVE(self->plans, scan->gpus.count)) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < table->counters.count; i++) {
        self->slot_of_counter[i] = CB_NO_INDEX;
    }
    for (size_t i = 0; i < scan->gpus.count; i++) {
        const cb_trace_gpu *gpu = &scan->gpus.items[i];
        cb_gpu_plan *plan = &self->plans.items[self->plans.count++];
        *plan = (cb_gpu_plan){.gpu_id = gpu->gpu_id, .descriptor = gpu->descriptor};
        if (!add_slots(self, gpu, &plan->descriptor)) {
            return cb_fail_memory(diag);
        }
        if (!cb_plan_build(&plan->plan, self->options.catalog, &plan->descriptor, &self->hints,
                           diag)) {
            return false;
        }
        if (!set_slot_kinds(self, &plan->plan, self->first_slots.items[i])) {
            return cb_fail_memory(diag);
        }
    }
    return true;
}
