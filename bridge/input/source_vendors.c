/* Tells whose each counter is, in a table that mixes vendors. */
#include "bridge/input/source.h"

#include "base/text.h"
#include "catalog/plan.h"

/* Each name once, as a descriptor that repeats a name leaves it unmatched. */
static bool list_names(const cb_capture *capture, cb_spec *specs, size_t *places, size_t *count) {
    cb_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < capture->series.count; i++) {
        const cb_spec *spec = &capture->series.items[i].spec;
        if (!cb_map_get(&seen, spec->name, strlen(spec->name), &places[i])) {
            places[i] = (*count)++;
            specs[places[i]] = *spec;
            ok = cb_map_put(&seen, spec->name, strlen(spec->name), places[i]);
        }
    }
    cb_map_free(&seen);
    return ok;
}

/* NULL for an everyday name, and for one that several vendors use. */
static bool find_owner(const cb_catalog *catalog, const cb_spec *spec, const cb_vendor_info **owner,
                       cb_diag *diag) {
    cb_plan plan;
    const bool ok = cb_plan_match(&plan, catalog, &(cb_descriptor){.specs = {spec, 1}}, NULL, diag);
    *owner = ok ? plan.vendor : NULL;
    cb_plan_free(&plan);
    return ok;
}

bool cb_source_find_other_vendors(cb_source *source, const char **vendors, cb_diag *diag) {
    const cb_catalog *catalog = source->options.read.catalog;
    const size_t series = source->capture.series.count;
    cb_spec *specs = cb_arena_alloc(&source->arena, series, sizeof *specs);
    size_t *places = cb_arena_alloc(&source->arena, series, sizeof *places);
    const char **others = cb_arena_alloc(&source->arena, series, sizeof *others);
    cb_descriptor names = {.specs = {specs, 0}};
    if (source->arena.failed || !list_names(&source->capture, specs, places, &names.specs.count)) {
        return cb_fail_memory(diag);
    }
    cb_plan whole;
    bool ok = cb_plan_match(&whole, catalog, &names, &source->capture.hints, diag), mixed = false;
    const cb_vendor_info *first = whole.vendor, *owner = NULL;
    for (size_t i = 0; ok && i < names.specs.count; i++) {
        if (whole.matches.items[i].status != CB_MATCH_UNKNOWN) {
            continue;
        }
        ok = find_owner(catalog, &specs[i], &owner, diag);
        if (owner != NULL && owner != whole.vendor) {
            others[i] = owner->name;
            first = first != NULL ? first : owner;
            mixed |= owner != first;
        }
    }
    for (size_t i = 0; mixed && i < series; i++) {
        vendors[i] = others[places[i]];
    }
    cb_plan_free(&whole);
    return ok;
}
