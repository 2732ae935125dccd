#include "bridge/input/counters.h"

#include "base/map.h"

#include <inttypes.h>
#include <stdlib.h>

const cb_plan *cb_counters_plan(cb_counters *counters, const cb_catalog *catalog,
                                const cb_descriptor *descriptor, const cb_gpu_info *gpu_info,
                                cb_diag *diag) {
    cb_plan *plan = cb_arena_alloc(&counters->arena, 1, sizeof *plan);
    if (plan == NULL || !CB_PUSH(counters->plans, plan)) {
        cb_fail_memory(diag);
        return NULL;
    }
    return cb_plan_build(plan, catalog, descriptor, gpu_info, diag) ? plan : NULL;
}

const cb_place *cb_counters_add_set(cb_counters *counters, cb_counter_set set,
                                    const cb_sampling *const *samplings) {
    cb_place *places = cb_arena_alloc(&counters->arena, set.descriptor.specs.count, sizeof *places);
    cb_map groups = {0};
    bool ok = places != NULL;
    for (size_t i = 0; ok && i < set.descriptor.specs.count; i++) {
        if (samplings[i] == NULL) {
            continue;
        }
        const cb_match *match = &set.plan->matches.items[i];
        cb_sampling sampling = *samplings[i];
        sampling.stamp = sampling.stamp != CB_STAMP_UNKNOWN ? sampling.stamp : match->stamp;
        sampling.cumulative = match->reading == CB_READING_CUMULATIVE;
        const uintptr_t key[] = {(uintptr_t)samplings[i], sampling.stamp, sampling.cumulative};
        size_t group = counters->groups.count;
        ok = cb_map_get(&groups, key, sizeof key, &group) ||
             (CB_PUSH(counters->groups, (cb_sampling_group){sampling, 0}) &&
              cb_map_put(&groups, key, sizeof key, group));
        places[i] = (cb_place){(uint32_t)group, ok ? counters->groups.items[group].count++ : 0};
    }
    cb_map_free(&groups);
    set.places = places;
    counters->arena.failed |= !ok || !CB_PUSH(counters->sets, set);
    return counters->arena.failed ? NULL : places;
}

uint32_t cb_counters_add_track(cb_counters *counters, cb_track track, cb_sampling sampling) {
    const uint32_t group = (uint32_t)counters->groups.count;
    counters->arena.failed |= !CB_PUSH(counters->groups, (cb_sampling_group){sampling, 0});
    cb_counters_add_column(counters, track, group);
    return group;
}

void cb_counters_add_column(cb_counters *counters, cb_track track, uint32_t group) {
    counters->arena.failed |=
        group >= counters->groups.count ||
        !CB_PUSH(counters->ready,
                 (cb_ready_track){track, {group, counters->groups.items[group].count++}});
}

const char *cb_machine_label(uint32_t machine, cb_arena *arena) {
    return machine != 0 ? cb_arena_printf(arena, "machine %" PRIu32, machine) : "";
}

void cb_counters_free(cb_counters *counters) {
    for (size_t i = 0; i < counters->plans.count; i++) {
        cb_plan_free(counters->plans.items[i]);
    }
    free(counters->plans.items);
    free(counters->groups.items);
    free(counters->sets.items);
    free(counters->ready.items);
    cb_arena_free(&counters->arena);
    *counters = (cb_counters){0};
}
