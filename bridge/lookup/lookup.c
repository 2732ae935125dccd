#include "bridge/lookup/lookup.h"

#include "base/map.h"
#include "base/text.h"
#include "catalog/compile.h"
#include "catalog/lookup.h"

#include <stdlib.h>

static bool fail_unknown_vendor(const cb_catalog *catalog, const char *vendor, cb_diag *diag) {
    cb_buf names = {0};
    for (size_t i = 0; i < catalog->vendors.count; i++) {
        cb_buf_join(&names, ", ", catalog->vendors.items[i].name);
    }
    cb_fail_usage(diag, "unknown vendor '%s'; the vendors are %s", vendor, cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

bool cb_lookup_open(cb_lookup *lookup, const cb_catalog *catalog, const char *vendor,
                    const cbridge_device_options *device, cb_diag *diag) {
    *lookup = (cb_lookup){.catalog = catalog, .diag = diag};
    lookup->vendor = cb_find_vendor(catalog, vendor);
    if (cb_given(vendor) && lookup->vendor == NULL) {
        return fail_unknown_vendor(catalog, vendor, diag);
    }
    lookup->device = device != NULL && cb_given(device->device) ? device->device : NULL;
    if (!cb_device_info_load(&lookup->info, catalog, device, diag)) {
        return false;
    }
    cb_profile_warn_unprobed(&lookup->info.profile, diag);
    return lookup->device == NULL ||
           cb_plan_build(&lookup->plan, catalog, &lookup->info.profile.descriptor,
                         &lookup->info.gpu_info, diag);
}

void cb_lookup_close(cb_lookup *lookup) {
    free(lookup->metrics.items);
    free(lookup->counters.items);
    free(lookup->capabilities.items);
    free(lookup->terms.items);
    cb_plan_free(&lookup->plan);
    cb_device_info_free(&lookup->info);
    cb_arena_free(&lookup->arena);
}

void cb_lookup_add_metric(cb_lookup *lookup, const cb_metric *metric) {
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        if (lookup->metrics.items[i] == metric) {
            return;
        }
    }
    lookup->arena.failed |= !CB_PUSH(lookup->metrics, metric);
}

void cb_lookup_add_counter(cb_lookup *lookup, cb_counter_hit hit) {
    lookup->arena.failed |= !CB_PUSH(lookup->counters, hit);
}

cb_counter_hit cb_hit_of_counter(const cb_counter *counter) {
    return (cb_counter_hit){
        counter, counter->vendor, counter->name, counter->unit, counter->id, "", "", ""};
}

cb_counter_hit cb_hit_of_spec(const cb_lookup *lookup, size_t spec) {
    const cb_spec *described = &lookup->info.descriptor->specs.items[spec];
    const cb_match *match = &lookup->plan.matches.items[spec];
    return (cb_counter_hit){.counter = match->counter,
                            .vendor = lookup->plan.vendor != NULL ? lookup->plan.vendor->name : "",
                            .name = described->name,
                            .unit = match->unit,
                            .id = described->id,
                            .device = lookup->device,
                            .description = described->description,
                            .note = match->note};
}

bool cb_maps_alone(const cb_mapping *mapping, const cb_counter *counter) {
    return strstr(mapping->formula, counter->key) != NULL &&
           strlen(mapping->formula) <= strlen(counter->key) + strlen("{} / dt");
}

bool cb_lookup_sees(const cb_lookup *lookup, const cb_counter *counter) {
    const cb_plan *plan = &lookup->plan;
    return (lookup->vendor == NULL || cb_equal(counter->vendor, lookup->vendor->name)) &&
           (plan->vendor == NULL || cb_equal(counter->vendor, plan->vendor->name)) &&
           cb_applies_to_gpu(counter->gpus, plan->gpu) &&
           (lookup->info.descriptor == NULL ||
            cb_applies_to_producer(counter->producers, plan->producer));
}

bool cb_mapping_works(const cb_catalog *catalog, const cb_mapping *mapping, const cb_gpu *gpu,
                      const cb_producer *producer) {
    const cb_scope scope = {
        .catalog = catalog, .vendor = mapping->vendor, .gpu = gpu, .producer = producer};
    cb_compiled compiled = {0};
    cb_diag ignored = {0};
    const bool works = cb_applies_to_gpu(mapping->gpus, gpu) &&
                       cb_applies_to_producer(mapping->producers, producer) &&
                       cb_compile_mapping(&scope, mapping, cb_find_metric(catalog, mapping->metric),
                                          &compiled, &ignored) &&
                       !compiled.out_of_scope;
    cb_compiled_free(&compiled);
    return works;
}

const cb_binding *cb_lookup_binding(const cb_lookup *lookup, const cb_metric *metric) {
    const cb_binding *best = NULL;
    for (size_t i = 0; i < lookup->plan.bindings.count; i++) {
        const cb_binding *binding = &lookup->plan.bindings.items[i];
        if (binding->metric == metric && (best == NULL || binding->status < best->status)) {
            best = binding;
        }
    }
    return best;
}

static bool can_give(const cb_lookup *lookup, const cb_metric *metric) {
    const cb_vendor_info *vendor = lookup->vendor != NULL ? lookup->vendor : lookup->plan.vendor;
    if (lookup->info.descriptor != NULL) {
        const cb_binding *binding = cb_lookup_binding(lookup, metric);
        return vendor == lookup->plan.vendor && binding != NULL &&
               binding->status != CB_BINDING_NEEDS_COUNTER;
    }
    for (size_t i = 0; vendor != NULL && i < lookup->catalog->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[i];
        if (cb_equal(mapping->vendor, vendor->name) && cb_equal(mapping->metric, metric->name) &&
            cb_applies_to_gpu(mapping->gpus, lookup->plan.gpu)) {
            return true;
        }
    }
    return vendor == NULL;
}

void cb_lookup_all(cb_lookup *lookup) {
    const cb_catalog *catalog = lookup->catalog;
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        if (can_give(lookup, &catalog->metrics.items[i])) {
            cb_lookup_add_metric(lookup, &catalog->metrics.items[i]);
        }
    }
    if (lookup->info.descriptor != NULL) {
        const bool wanted = lookup->vendor == NULL || lookup->vendor == lookup->plan.vendor;
        for (size_t i = 0; wanted && i < lookup->plan.matches.count; i++) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
        }
        return;
    }
    for (size_t i = 0; lookup->device == NULL && i < catalog->capabilities.count; i++) {
        const cb_capability *capability = &catalog->capabilities.items[i];
        if (lookup->vendor == NULL || cb_equal(capability->vendor, lookup->vendor->name)) {
            lookup->arena.failed |= !CB_PUSH(lookup->capabilities, capability);
        }
    }
    /* The entries of one counter on several GPUs are listed once. */
    cb_map listed = {0};
    for (size_t i = 0, ignored = 0; i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        const char *identity = cb_arena_printf(&lookup->arena, "%s\n%s\n%s", counter->vendor,
                                               counter->key, counter->name);
        if (cb_lookup_sees(lookup, counter) &&
            !cb_map_get(&listed, identity, strlen(identity), &ignored)) {
            lookup->arena.failed |= !cb_map_put(&listed, identity, strlen(identity), 0);
            cb_lookup_add_counter(lookup, cb_hit_of_counter(counter));
        }
    }
    cb_map_free(&listed);
}
