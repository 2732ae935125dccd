#include "bridge/input/trace.h"

#include "base/text.h"
#include "bridge/perfetto/scan_details.h"
#include "bridge/profile/gpu_info.h"
#include "catalog/lookup.h"
#include "catalog/socs.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    cb_trace *trace;
    cb_counters *counters;
    cb_stages *stages;
    cb_diag *diag;
} loader;

/* The vendor that the trace's own descriptors show, where that is clearly not the given one. In a
 * merge, --device may be meant for an export alone. */
static const cb_vendor_info *find_true_vendor(const cb_trace *trace, const cb_gpu_info *given) {
    const cb_catalog *catalog = trace->options.catalog;
    const cb_gpu_info own = {.source_name = trace->request.counter_source};
    cb_gpu_info_trial shown = {0};
    for (size_t i = 0; cb_given(given->vendor) && i < trace->scan.gpus.count; i++) {
        const cb_descriptor *descriptor = &trace->scan.gpus.items[i].descriptor;
        shown = cb_gpu_info_try(catalog, descriptor, &own);
        if (shown.known <= 2 * cb_gpu_info_try(catalog, descriptor, given).known) {
            return NULL;
        }
    }
    return shown.vendor != NULL && !cb_equal(shown.vendor->name, given->vendor) ? shown.vendor
                                                                                : NULL;
}

static void combine_gpu_info(cb_trace *trace, cb_arena *arena) {
    const cb_stored_source *earlier = cb_manifest_normalized(&trace->scan.manifest);
    cb_gpu_info given = trace->options.gpu_info;
    trace->true_vendor = find_true_vendor(trace, &given);
    if (trace->true_vendor != NULL) {
        given = (cb_gpu_info){.constants = given.constants};
        trace->options.fallback = NULL;
    }
    trace->gpu_info =
        cb_gpu_info_lay_over(earlier != NULL ? &earlier->origin.gpu_info : NULL, &given, arena);
    const cb_catalog *catalog = trace->options.catalog;
    const char *name = cb_trace_gpu_name(catalog, &trace->scan);
    const cb_gpu *named = cb_find_gpu_in(catalog, name);
    if (!cb_given(trace->gpu_info.gpu) ||
        (named != NULL && cb_equal(named->name, trace->gpu_info.gpu))) {
        trace->scan.system.gpu_name = name;
        trace->gpu_info.gpu = named != NULL ? named->name : trace->gpu_info.gpu;
        cb_gpu_info_add_gpu_constant(&trace->gpu_info, catalog, name, arena);
    }
    if (cb_given(trace->request.counter_source)) {
        trace->gpu_info.source_name = trace->request.counter_source;
    }
}

/* Without a fallback, the names that one gave earlier. */
static cb_descriptor spare_names(const cb_trace *trace) {
    const cb_stored_source *earlier = cb_manifest_normalized(&trace->scan.manifest);
    return trace->options.fallback != NULL ? *trace->options.fallback
           : earlier != NULL
               ? (cb_descriptor){.specs = {earlier->recovered.items, earlier->recovered.count}}
               : (cb_descriptor){0};
}

/* Appends the spare spec of that id, unless it contradicts one of the descriptor's own. */
static bool recover(cb_descriptor *descriptor, cb_spec *specs, cb_descriptor spare, uint32_t id) {
    size_t at = 0;
    while (at < spare.specs.count && spare.specs.items[at].id != id) {
        at++;
    }
    for (size_t i = 0; at < spare.specs.count && i < descriptor->specs.count; i++) {
        at = specs[i].id == id || cb_equal(specs[i].name, spare.specs.items[at].name) ? SIZE_MAX
                                                                                      : at;
    }
    if (at < spare.specs.count) {
        specs[descriptor->specs.count] = spare.specs.items[at];
        specs[descriptor->specs.count++].unsampled = false;
    }
    return at < spare.specs.count;
}

/* The vendor's counter for the clock that its GPU is set to, unless that is sampled. */
static const cb_counter *missing_clock(const cb_catalog *catalog, const cb_counter_set *set) {
    const cb_plan *plan = set->plan;
    for (size_t i = 0; i < plan->matches.count; i++) {
        const cb_counter *counter = plan->matches.items[i].counter;
        if (counter != NULL && counter->zero_is_idle && !set->descriptor.specs.items[i].unsampled) {
            return NULL;
        }
    }
    for (size_t i = 0; plan->vendor != NULL && i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (counter->zero_is_idle && cb_equal(counter->vendor, plan->vendor->name) &&
            cb_applies_to_producer(counter->producers, plan->producer)) {
            return counter;
        }
    }
    return NULL;
}

/* `specs` is the set's, with room for one more. */
static void borrow_clock(const loader *self, const cb_trace_gpu *gpu, cb_counter_set *set,
                         cb_spec *specs) {
    cb_trace *trace = self->trace;
    const cb_counter *clock =
        trace->kernel.lends_clock ? NULL : missing_clock(trace->options.catalog, set);
    const char *unit = clock != NULL
                           ? cb_kernel_find_clock(&trace->kernel, gpu->machine,
                                                  trace->scan.gpus.count > 1 ? gpu->gpu_id : 0)
                           : NULL;
    if (unit == NULL) {
        return;
    }
    cb_gpu_info gpu_info = trace->gpu_info;
    gpu_info.vendor = set->plan->vendor->name;
    gpu_info.producer = set->plan->producer != NULL ? set->plan->producer->name : gpu_info.producer;
    specs[set->descriptor.specs.count++] = (cb_spec){
        .id = -1, .name = clock->name, .unit = unit, .description = "", .stamp = CB_STAMP_START};
    set->plan = cb_counters_plan(self->counters, trace->options.catalog, &set->descriptor,
                                 &gpu_info, self->diag);
    set->borrows_clock = trace->kernel.lends_clock = true;
}

static bool add_gpu(const loader *self, const cb_trace_gpu *gpu, cb_sampling *by_group) {
    cb_trace *trace = self->trace;
    cb_arena *arena = &self->counters->arena;
    const cb_counter_table *table = &trace->scan.details->counters;
    const size_t room = gpu->descriptor.specs.count + gpu->unnamed_ids.count + 1;
    cb_spec *specs = cb_arena_alloc(arena, room, sizeof *specs);
    const cb_sampling **samplings = cb_arena_alloc(arena, room, sizeof *samplings);
    size_t *counters = cb_arena_alloc(arena, room, sizeof *counters);
    cb_counter_set set = {.descriptor = gpu->descriptor,
                          .model = {.label = cb_join_labels(arena, trace->options.label,
                                                            cb_machine_label(gpu->machine, arena)),
                                    .qualifier = "trace",
                                    .basis = CB_FROM_COUNTERS,
                                    .on_gpu = true,
                                    .gpu_id = gpu->gpu_id}};
    if (arena->failed) {
        return cb_fail_memory(self->diag);
    }
    for (size_t i = 0; i < gpu->descriptor.specs.count; i++) {
        specs[i] = gpu->descriptor.specs.items[i];
    }
    set.descriptor.specs.items = specs;
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_trace_counter *counter = &table->counters.items[i];
        if (counter->gpu != gpu->key || counter->group == CB_NO_INDEX) {
            continue;
        }
        const size_t spec = counter->spec != NULL ? counter->place : set.descriptor.specs.count;
        if (counter->spec == NULL &&
            !recover(&set.descriptor, specs, spare_names(trace), counter->id)) {
            arena->failed |= !CB_PUSH(trace->unnamed_ids, counter->id);
            continue;
        }
        arena->failed |=
            counter->spec == NULL &&
            !CB_PUSH(trace->recovered, (cb_recovered){specs[spec], gpu->gpu_id, counter->global});
        by_group[counter->group].omits_zeros = !gpu->sends_zeros;
        samplings[spec] = &by_group[counter->group];
        counters[spec] = i;
    }
    set.plan = cb_counters_plan(self->counters, trace->options.catalog, &set.descriptor,
                                &trace->gpu_info, self->diag);
    const size_t own = set.descriptor.specs.count;
    if (set.plan != NULL) {
        borrow_clock(self, gpu, &set, specs);
    }
    samplings[own] = &(cb_sampling){.stamp = CB_STAMP_START,
                                    .gaps = CB_GAPS_NEVER,
                                    .until_ns = cb_time_clamp(trace->scan.original.end_ns)};
    const cb_place *places =
        set.plan != NULL ? cb_counters_add_set(self->counters, set, samplings) : NULL;
    for (size_t i = 0; places != NULL && i < own; i++) {
        if (samplings[i] != NULL) {
            trace->places[counters[i]] = places[i];
        }
    }
    if (places != NULL && set.borrows_clock) {
        trace->kernel.clock.group = places[own].group;
    }
    return set.plan != NULL;
}

static bool add_gpus(const loader *self) {
    cb_trace *trace = self->trace;
    cb_arena *arena = &self->counters->arena;
    const cb_counter_table *table = &trace->scan.details->counters;
    cb_sampling *by_group = cb_arena_alloc(arena, table->groups.count, sizeof *by_group);
    trace->places = cb_arena_alloc(arena, table->counters.count, sizeof *trace->places);
    bool ok = !arena->failed || cb_fail_memory(self->diag);
    for (size_t i = 0; ok && i < table->counters.count; i++) {
        trace->places[i].group = CB_NO_INDEX;
    }
    for (size_t i = 0; ok && i < table->groups.count; i++) {
        by_group[i] =
            (cb_sampling){.closed = true, .until_ns = cb_time_clamp(trace->scan.original.end_ns)};
        cb_steps_describe(&table->groups.items[i].steps, &by_group[i]);
    }
    for (size_t i = 0; ok && i < trace->scan.gpus.count; i++) {
        ok = add_gpu(self, &trace->scan.gpus.items[i], by_group);
    }
    trace->own_groups = (uint32_t)self->counters->groups.count;
    return ok;
}

static void add_stored_tracks(const loader *self, const cb_stored_source *source) {
    cb_trace *trace = self->trace;
    cb_arena *arena = &self->counters->arena;
    /* Its metrics rest on names that another fallback now replaces. */
    const bool outdated = source->recovered.count > 0 && trace->options.fallback != NULL;
    uint32_t rows[2] = {0}, groups[2] = {0}; /* the latest, off and on the GPU */
    for (size_t i = 0; !outdated && i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        cb_track track = stored->track;
        track.label = cb_join_labels(arena, trace->options.label, track.label);
        track.origin = source->normalized ? NULL : &source->origin;
        /* A GPU sample describes the time before it, and a track event the time after. */
        const cb_sampling sampling = {.stamp = track.on_gpu ? CB_STAMP_END : CB_STAMP_START,
                                      .gaps = CB_GAPS_NEVER,
                                      .closed = true};
        const cb_stored_key key = {stored->id, source->sequence, track.on_gpu};
        arena->failed |= !cb_map_put(&trace->stored, &key, sizeof key, self->counters->ready.count);
        if (track.row != 0 && track.row == rows[track.on_gpu]) {
            cb_counters_add_column(self->counters, track, groups[track.on_gpu]);
        } else {
            rows[track.on_gpu] = track.row;
            groups[track.on_gpu] = cb_counters_add_track(self->counters, track, sampling);
        }
    }
}

static bool keep_stage(void *user, const cb_slice *stage, uint32_t sequence, cb_diag *diag) {
    const loader *self = user;
    return cb_stages_add(self->stages, stage, sequence, diag) ||
           cb_fail_in(diag, "%s", self->trace->scan.input->name);
}

static bool keep_job(void *user, const cb_slice *job, cb_diag *diag) {
    cb_slice stage = *job;
    stage.pid = cb_thread_pid(&((loader *)user)->trace->processes, job->tid);
    return keep_stage(user, &stage, 0, diag);
}

/* The driver's own stages say more than the kernel's jobs, which would count their time twice. */
static bool add_jobs(loader *self) {
    for (size_t i = 0; i < self->stages->kinds.count; i++) {
        if (!cb_is_added(&self->trace->scan.manifest, self->stages->kinds.items[i].sequence)) {
            return true;
        }
    }
    return cb_signals_each_job(&self->trace->kernel.collector, keep_job, self, self->diag);
}

static bool scan_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    cb_trace *trace = user;
    return cb_stages_feed(&trace->stage_decoder, packet, diag) &&
           cb_signals_collect(&trace->kernel.collector, packet, diag) &&
           cb_processes_feed(&trace->processes, packet, diag) &&
           (trace->options.on_packet == NULL ||
            trace->options.on_packet(trace->options.user, packet, diag));
}

bool cb_trace_load(cb_trace *trace, const cb_input *input, const cb_trace_options *options,
                   cb_counters *counters, cb_stages *stages, cb_diag *diag) {
    loader self = {trace, counters, stages, diag};
    const cb_manifest *manifest = &trace->scan.manifest;
    trace->options = *options;
    trace->kernel.collector.catalog = options->catalog;
    trace->stage_decoder = (cb_stage_decoder){.on_stage = keep_stage, .user = &self};
    if (!cb_scan_trace(&trace->scan, input, scan_packet, trace, diag)) {
        return false;
    }
    cb_request_read(&trace->request, trace->scan.config);
    combine_gpu_info(trace, &counters->arena);
    if (!add_gpus(&self) || !add_jobs(&self) ||
        !cb_kernel_add_sets(&trace->kernel, &trace->scan, &trace->processes, counters, diag)) {
        return false;
    }
    for (size_t i = 0; i < manifest->sources.count; i++) {
        add_stored_tracks(&self, &manifest->sources.items[i]);
    }
    return (!counters->arena.failed && !trace->request.file.arena.failed) || cb_fail_memory(diag);
}

static void warn_of_names(const cb_trace *trace, cb_diag *diag) {
    if (trace->true_vendor != NULL) {
        cb_warn(diag,
                "%s: its counters are %s's, not %s's, so --device or --vendor is not applied "
                "to them",
                trace->scan.input->name, trace->true_vendor->name, trace->options.gpu_info.vendor);
    }
    if (trace->recovered.count > 0) {
        cb_warn(diag,
                "the trace lacks the descriptor of %zu counter%s, so their names come from "
                "--device; they are right only for the same GPU and driver",
                trace->recovered.count, cb_plural(trace->recovered.count));
    }
    cb_name_list ids = {0};
    for (size_t i = 0; i < trace->unnamed_ids.count; i++) {
        cb_list_name(&ids, "%" PRIu32, trace->unnamed_ids.items[i]);
    }
    if (ids.count > 0) {
        cb_warn(diag, "no descriptor names the samples of counter id%s %s; %s",
                cb_plural(ids.count), cb_listed_names(&ids),
                trace->options.fallback != NULL
                    ? "--device does not either, so check that it is the recording's device"
                    : "a ring buffer may have overwritten it, so name the device with --device");
    }
    cb_buf_free(&ids.text);
}

void cb_trace_warn(const cb_trace *trace, cb_diag *diag) {
    const struct {
        uint64_t count;
        const char *thing, *what;
    } skips[] = {
        {trace->scan.details->untimed_counter_packets, "GPU counter packet",
         "skipped for lack of a timestamp, or of a snapshot of its clock"},
        {trace->repeated_packets, "GPU counter packet",
         "skipped for repeating the time of an earlier sample"},
        {trace->late_packets, "GPU counter packet", "skipped for being too far out of time order"},
        {trace->lost_intervals, "GPU counter packet",
         "preceded by lost data, which is left as a gap; record with a larger buffer"},
        {trace->kernel.collector.incomplete, "kernel event",
         "skipped for lack of a field, or of a snapshot of its clock"},
        {trace->kernel.collector.left_out, "kernel sample",
         "skipped, as the trace has too many series of them"},
    };
    warn_of_names(trace, diag);
    for (size_t i = 0; i < CB_COUNT_OF(skips); i++) {
        if (skips[i].count > 0) {
            cb_warn(diag, "%" PRIu64 " %s%s %s", skips[i].count, skips[i].thing,
                    skips[i].count == 1 ? " was" : "s were", skips[i].what);
        }
    }
}

void cb_trace_free(cb_trace *trace) {
    cb_scan_free(&trace->scan);
    cb_request_free(&trace->request);
    cb_processes_free(&trace->processes);
    cb_signal_collector_free(&trace->kernel.collector);
    cb_stages_free(&trace->stage_decoder);
    cb_map_free(&trace->stored);
    free(trace->recovered.items);
    free(trace->unnamed_ids.items);
    *trace = (cb_trace){0};
}
