#include "bridge/input/export.h"

#include "base/heap.h"
#include "base/match.h"
#include "base/text.h"
#include "bridge/profile/gpu_info.h"
#include "catalog/lookup.h"

#include <stdlib.h>

/* How long a sample is drawn when nothing shows its length. */
enum { LONE_SAMPLE_NS = 1000000 };

typedef struct {
    const cb_series *series;
    const char *other_vendor; /* "" for the export's own */
    const cb_sampling *sampling;
} member;

typedef struct {
    const cb_capture *capture;
    const cb_catalog *catalog;
    const cb_gpu_info *device;
    cb_origin *origin;
    cb_gpu_info gpu_info;
    cb_counters *counters;
    cb_place *places;
    cb_counter_set latest;
    const char *latest_vendor;
    cb_diag *diag;
} loader;

/* ---- Whose each counter is, in a table that mixes vendors ---- */

/* NULL for an everyday name, and for one that several vendors use. */
static const cb_vendor_info *owner_of(const cb_catalog *catalog, const cb_spec *spec) {
    return cb_gpu_info_try(catalog, &(cb_descriptor){.specs = {spec, 1}}, NULL).vendor;
}

static bool find_other_vendors(const loader *self, member *members) {
    const size_t count = self->capture->series.count;
    cb_arena *arena = &self->counters->arena;
    cb_spec *specs = cb_arena_alloc(arena, count, sizeof *specs);
    size_t *places = cb_arena_alloc(arena, count, sizeof *places);
    const char **others = cb_arena_alloc(arena, count, sizeof *others);
    cb_descriptor names = {.specs = {specs, 0}};
    cb_map seen = {0};
    /* Each name once, as a descriptor that repeats a name leaves it unmatched. */
    for (size_t i = 0; !arena->failed && i < count; i++) {
        const cb_spec *spec = &members[i].series->spec;
        if (!cb_map_get(&seen, spec->name, strlen(spec->name), &places[i])) {
            specs[places[i] = names.specs.count++] = *spec;
            arena->failed |= !cb_map_put(&seen, spec->name, strlen(spec->name), places[i]);
        }
    }
    cb_map_free(&seen);
    cb_plan whole = {0};
    const bool ok =
        (!arena->failed || cb_fail_memory(self->diag)) &&
        cb_plan_match(&whole, self->catalog, &names, &self->capture->gpu_info, self->diag);
    const cb_vendor_info *first = whole.vendor;
    bool mixed = false;
    for (size_t i = 0; ok && i < names.specs.count; i++) {
        const cb_vendor_info *owner = whole.matches.items[i].status == CB_MATCH_UNKNOWN
                                          ? owner_of(self->catalog, &specs[i])
                                          : NULL;
        if (owner != NULL && owner != whole.vendor) {
            others[i] = owner->name;
            first = first != NULL ? first : owner;
            mixed |= owner != first;
        }
    }
    for (size_t i = 0; mixed && i < count; i++) {
        members[i].other_vendor = others[places[i]] != NULL ? others[places[i]] : "";
    }
    cb_plan_free(&whole);
    return ok;
}

/* ---- How each series is sampled ---- */

static bool has_value(const cb_points *samples) {
    size_t at = 0;
    while (at < samples->count && isnan(samples->values[at])) {
        at++;
    }
    return at < samples->count;
}

static bool describe_sampling(const cb_capture *capture, const cb_series *series,
                              cb_sampling *sampling) {
    const int64_t *times = cb_points_times(&series->samples);
    cb_steps steps = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < series->samples.count; i++) {
        ok = cb_steps_add(&steps, times[i] - times[i - 1]);
    }
    cb_steps_describe(&steps, sampling);
    free(steps.kept.items);
    sampling->longest_ns = series->longest_sample_ns;
    if (capture->period_ns > 0) {
        sampling->gaps = CB_GAPS_BY_PERIOD;
        sampling->period_ns = capture->period_ns;
    }
    return ok;
}

/* Series with the same times get the same sampling, and so share their rows. */
static bool find_samplings(const loader *self, member *members) {
    const size_t count = self->capture->series.count;
    cb_sampling *samplings = cb_arena_alloc(&self->counters->arena, count, sizeof *samplings);
    cb_map firsts = {0};
    int64_t lone_ns = 0;
    bool ok = samplings != NULL, any = false;
    for (size_t i = 0; ok && i < count; i++) {
        const cb_series *series = members[i].series;
        const cb_points *samples = &series->samples;
        if (!has_value(samples)) {
            continue;
        }
        const int64_t key[] = {(int64_t)samples->count, cb_points_time(samples, 0),
                               cb_points_time(samples, samples->count - 1),
                               series->longest_sample_ns};
        size_t first = i;
        if (!cb_map_get(&firsts, key, sizeof key, &first) ||
            !cb_points_same_times(&members[first].series->samples, samples)) {
            ok = cb_map_put(&firsts, key, sizeof key, first = i) &&
                 describe_sampling(self->capture, series, &samplings[i]);
        }
        members[i].sampling = &samplings[first];
        lone_ns = lone_ns > 0 ? lone_ns : samplings[first].period_ns;
        any = true;
    }
    if (any && lone_ns == 0) {
        lone_ns = LONE_SAMPLE_NS;
        cb_warn(self->diag,
                "%s: no counter has a second sample to show how long one lasts, so each is "
                "drawn for %s",
                self->origin->name, cb_format_duration(lone_ns).text);
    }
    for (size_t i = 0; ok && i < count; i++) {
        samplings[i].period_ns = samplings[i].period_ns > 0 ? samplings[i].period_ns : lone_ns;
    }
    cb_map_free(&firsts);
    return ok || cb_fail_memory(self->diag);
}

/* ---- A set for each vendor and instance ---- */

static int compare_sets(const member *a, const member *b) {
    const int order = a->series->provenance.stated != b->series->provenance.stated
                          ? a->series->provenance.stated - b->series->provenance.stated
                          : strcmp(a->other_vendor, b->other_vendor);
    return order != 0 ? order : cb_compare_natural(a->series->instance, b->series->instance);
}

static int by_set(const void *a, const void *b) {
    const member *left = a, *right = b;
    const int order = compare_sets(left, right);
    return order != 0 ? order : (left->series > right->series) - (left->series < right->series);
}

static bool reads_alike(const cb_spec *a, const cb_spec *b) {
    return a->id == b->id && a->reading == b->reading && a->stamp == b->stamp &&
           a->unsampled == b->unsampled && cb_equal(a->name, b->name) && cb_equal(a->unit, b->unit);
}

/* --device names the GPU only for an export that has counters of that GPU's vendor. */
static const cb_plan *plan_set(const loader *self, const cb_descriptor *descriptor,
                               const char *other_vendor) {
    cb_gpu_info own = self->gpu_info, with_device = own;
    own.vendor = cb_given(other_vendor) ? other_vendor : own.vendor;
    with_device.vendor = self->device->vendor;
    with_device.gpu = self->device->gpu;
    bool of_device = cb_given(with_device.vendor);
    if (of_device) {
        const cb_vendor_info *vendor = cb_gpu_info_try(self->catalog, descriptor, &own).vendor;
        of_device = vendor != NULL
                        ? cb_equal(vendor->name, with_device.vendor)
                        : cb_gpu_info_try(self->catalog, descriptor, &with_device).known > 0;
    }
    return cb_counters_plan(self->counters, self->catalog, descriptor,
                            of_device ? &with_device : &own, self->diag);
}

static bool add_set(loader *self, const member *members, size_t count, cb_track model) {
    cb_arena *arena = &self->counters->arena;
    cb_spec *specs = cb_arena_alloc(arena, count, sizeof *specs);
    const cb_sampling **samplings = cb_arena_alloc(arena, count, sizeof *samplings);
    if (specs == NULL || samplings == NULL) {
        return cb_fail_memory(self->diag);
    }
    /* Cores, zones and processes mostly have the same counters, and then share one plan. */
    cb_counter_set *set = &self->latest;
    bool alike = count == set->descriptor.specs.count &&
                 cb_equal(self->latest_vendor, members[0].other_vendor);
    for (size_t i = 0; i < count; i++) {
        samplings[i] = members[i].sampling;
        specs[i] = members[i].series->spec;
        specs[i].unsampled = samplings[i] == NULL;
        alike = alike && reads_alike(&specs[i], &set->descriptor.specs.items[i]);
    }
    self->latest_vendor = members[0].other_vendor;
    set->descriptor = (cb_descriptor){.specs = {specs, count}};
    set->plan = alike ? set->plan : plan_set(self, &set->descriptor, self->latest_vendor);
    if (set->plan == NULL) {
        return false;
    }
    set->model = model;
    set->model.qualifier = self->latest_vendor;
    const cb_place *places = cb_counters_add_set(self->counters, *set, samplings);
    for (size_t i = 0; places != NULL && i < count; i++) {
        if (samplings[i] != NULL) {
            self->places[members[i].series - self->capture->series.items] = places[i];
        }
    }
    cb_gpu_info *learned = &self->origin->gpu_info;
    if (set->plan->vendor != NULL && (set->plan->gpu != NULL || !cb_given(learned->vendor))) {
        learned->vendor = set->plan->vendor->name;
        learned->gpu = set->plan->gpu != NULL ? set->plan->gpu->name : NULL;
    }
    return true;
}

/* A row of a table that cbridge wrote is a finished track's. */
static void add_stated_track(const loader *self, const member *one, cb_track track) {
    const cb_series *series = one->series;
    const cb_provenance *stated = &series->provenance;
    const cb_metric *metric =
        stated->unified ? cb_find_metric(self->catalog, series->spec.name) : NULL;
    const char *label = track.label;
    track = metric != NULL ? cb_metric_track(metric) : track;
    track.base = series->spec.name;
    track.label = label;
    track.unit = series->spec.unit;
    track.vendor = stated->vendor;
    track.unified = stated->unified;
    track.fidelity = stated->fidelity;
    track.on_gpu |=
        !stated->unified && stated->vendor != NULL && cb_makes_gpus(self->catalog, stated->vendor);
    track.unreliable = stated->unreliable ? "the table says so" : "";
    track.basis = CB_FROM_COUNTERS;
    cb_sampling sampling = *one->sampling;
    sampling.stamp = series->spec.stamp;
    self->places[series - self->capture->series.items] =
        (cb_place){cb_counters_add_track(self->counters, track, sampling), 0};
}

bool cb_export_add_sets(const cb_capture *capture, const cb_source_options *options,
                        bool may_mix_vendors, const cb_gpu_info *device, cb_origin *origin,
                        cb_counters *counters, const cb_place **places, cb_diag *diag) {
    const size_t count = capture->series.count;
    cb_arena *arena = &counters->arena;
    member *members = cb_arena_alloc(arena, count, sizeof *members);
    /* The user's constants outrank those that the export states. */
    origin->gpu_info = cb_gpu_info_lay_over(&capture->gpu_info,
                                            &(cb_gpu_info){.constants = device->constants}, arena);
    loader self = {capture,
                   options->read.catalog,
                   device,
                   origin,
                   origin->gpu_info,
                   counters,
                   cb_arena_alloc(arena, count, sizeof *self.places),
                   .latest_vendor = "",
                   .diag = diag};
    if (arena->failed) {
        return cb_fail_memory(diag);
    }
    *places = self.places;
    for (size_t i = 0; i < count; i++) {
        members[i] = (member){&capture->series.items[i], "", NULL};
        self.places[i].group = UINT32_MAX;
    }
    bool ok =
        (!may_mix_vendors || find_other_vendors(&self, members)) && find_samplings(&self, members);
    cb_sort(members, count, sizeof *members, by_set);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        const cb_series *series = members[first].series;
        const cb_track model = {.label =
                                    cb_join_labels(arena, options->read.instance, series->instance),
                                .basis = CB_FROM_COUNTERS,
                                .group = origin->name};
        for (; end < count && compare_sets(&members[first], &members[end]) == 0; end++) {
            if (series->provenance.stated && members[end].sampling != NULL) {
                add_stated_track(&self, &members[end], model);
            }
        }
        ok = series->provenance.stated || add_set(&self, members + first, end - first, model);
    }
    return ok && (!arena->failed || cb_fail_memory(diag));
}

/* ---- Feeding ---- */

typedef struct {
    const double **columns;
    const int64_t *times;
    size_t next, count;
} cursor;

bool cb_export_feed(const cb_capture *capture, const cb_place *places, const cb_counters *counters,
                    const cb_sample_sink *sink, cb_diag *diag) {
    cb_arena arena = {0};
    cb_heap due = {0};
    cursor *cursors = cb_arena_alloc(&arena, counters->groups.count, sizeof *cursors);
    double *values = cb_arena_alloc(&arena, capture->series.count, sizeof *values);
    for (size_t i = 0; !arena.failed && i < capture->series.count; i++) {
        const cb_points *samples = &capture->series.items[i].samples;
        const uint32_t group = places[i].group;
        if (group == UINT32_MAX || !sink->needed[group] || samples->axis == NULL) {
            continue;
        }
        cursor *at = &cursors[group];
        if (at->columns == NULL) {
            *at = (cursor){
                cb_arena_alloc(&arena, counters->groups.items[group].count, sizeof *at->columns),
                cb_points_times(samples), 0, samples->count};
            arena.failed |= !cb_heap_push(&due, (cb_heap_entry){at->times[0], group, at});
        }
        if (at->columns != NULL) {
            at->columns[places[i].column] = samples->values;
        }
    }
    bool ok = !arena.failed || cb_fail_memory(diag);
    while (ok && due.count > 0) {
        cb_heap_entry earliest = due.items[0];
        cursor *at = earliest.item;
        for (size_t i = 0, count = counters->groups.items[earliest.order].count; i < count; i++) {
            values[i] = at->columns[i][at->next];
        }
        ok = sink->push(sink->engine, (uint32_t)earliest.order, earliest.time_ns, values, false);
        if (++at->next == at->count) {
            cb_heap_pop(&due);
        } else {
            earliest.time_ns = at->times[at->next];
            cb_heap_replace_earliest(&due, earliest);
        }
    }
    free(due.items);
    cb_arena_free(&arena);
    return ok;
}
