#include "bridge/input/kernel.h"

#include "base/match.h"
#include "base/text.h"
#include "catalog/lookup.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    cb_steps steps;
    int64_t latest_ns;
    bool started;
} timing;

static bool measure_steps(cb_signal_collector *collector, timing *timings, cb_diag *diag) {
    bool ok = cb_signals_rewind(collector, diag);
    for (cb_signal_sample sample; ok && cb_signals_next(collector, &sample);) {
        timing *own = &timings[sample.series];
        const int64_t step_ns = sample.range.end_ns - own->latest_ns;
        ok = !own->started || step_ns == 0 || cb_steps_add(&own->steps, step_ns) ||
             cb_fail_memory(diag);
        own->latest_ns = sample.range.end_ns;
        own->started = true;
    }
    return ok && cb_sorter_check(&collector->samples, diag);
}

static cb_sampling sampling_of(cb_signal_timing kind, const timing *own, const cb_scan *scan) {
    cb_sampling sampling = {.stamp = kind == CB_TIMING_MEAN ? CB_STAMP_END : CB_STAMP_START,
                            .until_ns = cb_time_clamp(scan->original.end_ns)};
    cb_steps_describe(&own->steps, &sampling);
    if (kind == CB_TIMING_PERIOD) {
        sampling.gaps = CB_GAPS_ARE_IDLE;
        sampling.until_ns = own->latest_ns; /* the last periods may come after the trace ends */
    } else if (kind == CB_TIMING_CHANGE || (kind == CB_TIMING_POLL && sampling.period_ns == 0)) {
        sampling.gaps = CB_GAPS_NEVER;
    }
    return sampling;
}

/* Some drivers number the clocks of one GPU as if they were GPUs. */
static bool numbers_clocks(const cb_signal_collector *collector, const cb_kernel_signal *signal,
                           const cb_scan *scan) {
    bool several = false, known = false;
    for (size_t i = 0; signal->clocks.count > 0 && i < collector->series.count; i++) {
        const cb_collected_signal *other = &collector->series.items[i];
        several |= other->identity.signal == signal && other->gpu_id > 0;
        for (size_t k = 0; k < signal->clocks_with.count; k++) {
            known |= cb_equal(signal->clocks_with.items[k], other->identity.signal->name) ||
                     cb_glob(signal->clocks_with.items[k], scan->system.fingerprint);
        }
    }
    return several && known;
}

static const char *label_of(const cb_signal_series *series, const cb_processes *processes,
                            cb_arena *arena) {
    const cb_kernel_signal *signal = series->signal;
    bool named = false;
    for (size_t i = 0; i < signal->fields.count; i++) {
        const cb_field_role role = signal->fields.items[i].role;
        named |= role == CB_ROLE_NAME;
        if ((role == CB_ROLE_PID && series->id != 0) || role == CB_ROLE_UID ||
            role == CB_ROLE_RAIL) {
            const char *name = role == CB_ROLE_PID   ? cb_process_name(processes, series->id)
                               : role == CB_ROLE_UID ? cb_package_name(processes, series->id)
                                                     : series->name;
            return cb_given(name) ? name
                                  : cb_arena_printf(arena, "%s %" PRId32,
                                                    signal->fields.items[i].name, series->id);
        }
    }
    return named ? series->name : "";
}

static bool plan_signal(cb_counter_set *set, const cb_kernel_signal *signal,
                        const cb_catalog *catalog, cb_counters *counters, cb_diag *diag) {
    cb_spec *specs = cb_arena_alloc(&counters->arena, CB_MAX_SIGNAL_COUNTERS, sizeof *specs);
    if (specs == NULL) {
        return cb_fail_memory(diag);
    }
    set->descriptor.specs.items = specs;
    for (size_t i = 0; i < signal->fields.count; i++) {
        const cb_signal_field *field = &signal->fields.items[i];
        if (field->role == CB_ROLE_COUNTER) {
            specs[set->descriptor.specs.count++] = (cb_spec){
                .id = -1,
                .name = cb_find_counter_by_key(catalog, signal->vendor, field->counter, NULL, NULL)
                            ->name,
                .unit = "",
                .description = ""};
        }
    }
    set->plan = cb_counters_plan(counters, catalog, &set->descriptor,
                                 &(cb_gpu_info){.vendor = signal->vendor}, diag);
    return set->plan != NULL;
}

static bool add_signal(cb_kernel_counters *kernel, const cb_kernel_signal *signal,
                       const timing *timings, const cb_scan *scan, const cb_processes *processes,
                       cb_counters *counters, cb_diag *diag) {
    const cb_signal_collector *collector = &kernel->collector;
    const bool clocks = numbers_clocks(collector, signal, scan);
    cb_arena *arena = &counters->arena;
    cb_counter_set set = {0};
    for (size_t i = 0; i < collector->series.count; i++) {
        const cb_collected_signal *series = &collector->series.items[i];
        if (series->identity.signal != signal) {
            continue;
        }
        if (set.plan == NULL && !plan_signal(&set, signal, collector->catalog, counters, diag)) {
            return false;
        }
        const bool is_clock = clocks && (size_t)series->gpu_id < signal->clocks.count;
        const char *label = is_clock ? signal->clocks.items[series->gpu_id]
                                     : label_of(&series->identity, processes, arena);
        set.model =
            (cb_track){.label = cb_join_labels(arena, cb_machine_label(series->machine, arena),
                                               cb_join_labels(arena, signal->instance, label)),
                       .qualifier = signal->timing == CB_TIMING_POLL ? "polled" : "kernel",
                       .basis = CB_FROM_KERNEL,
                       .kernel = series->identity,
                       .gpu_id = is_clock ? 0 : series->gpu_id};
        set.model.kernel.gpu_id = series->gpu_id;
        const cb_sampling sampling = sampling_of(signal->timing, &timings[i], scan);
        const cb_sampling *const samplings[CB_MAX_SIGNAL_COUNTERS] = {&sampling, &sampling,
                                                                      &sampling};
        if ((kernel->places[i] = cb_counters_add_set(counters, set, samplings)) == NULL) {
            return cb_fail_memory(diag);
        }
    }
    return true;
}

bool cb_kernel_add_sets(cb_kernel_counters *kernel, const cb_scan *scan,
                        const cb_processes *processes, cb_counters *counters, cb_diag *diag) {
    const cb_catalog *catalog = kernel->collector.catalog;
    const size_t count = kernel->collector.series.count;
    timing *timings = cb_arena_alloc(&counters->arena, count, sizeof *timings);
    kernel->places = cb_arena_alloc(&counters->arena, count, sizeof *kernel->places);
    if (timings == NULL || kernel->places == NULL) {
        return cb_fail_memory(diag);
    }
    kernel->start_ns = cb_time_clamp(scan->original.start_ns);
    bool ok = measure_steps(&kernel->collector, timings, diag);
    for (size_t i = 0; ok && i < catalog->signals.count; i++) {
        ok = add_signal(kernel, &catalog->signals.items[i], timings, scan, processes, counters,
                        diag);
    }
    for (size_t i = 0; i < count; i++) {
        free(timings[i].steps.kept.items);
    }
    return ok;
}

/* A running total beside a level is in a group of its own. */
static bool feed_sample(const cb_kernel_signal *signal, const cb_place *places,
                        const cb_signal_sample *sample, const cb_sample_sink *sink) {
    size_t count = 0;
    for (size_t i = 0; i < signal->fields.count; i++) {
        count += signal->fields.items[i].role == CB_ROLE_COUNTER;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        double values[CB_MAX_SIGNAL_COUNTERS];
        for (size_t k = i; k < count; k++) {
            if (places[k].group == places[i].group) {
                values[places[k].column] = sample->values[k];
            }
        }
        ok = places[i].column > 0 ||
             (signal->timing == CB_TIMING_PERIOD
                  ? sink->put(sink->engine, places[i].group, sample->range, values)
                  : sink->push(sink->engine, places[i].group, sample->range.end_ns, values, false));
    }
    return ok;
}

const char *cb_kernel_find_clock(cb_kernel_counters *kernel, uint32_t machine, int32_t gpu_id) {
    const cb_catalog *catalog = kernel->collector.catalog;
    for (size_t i = 0; i < kernel->collector.series.count; i++) {
        const cb_collected_signal *series = &kernel->collector.series.items[i];
        const cb_kernel_signal *signal = series->identity.signal;
        size_t first = 0;
        while (first < signal->fields.count &&
               signal->fields.items[first].role != CB_ROLE_COUNTER) {
            first++;
        }
        if (signal->timing != CB_TIMING_CHANGE || series->machine != machine ||
            series->gpu_id != gpu_id || first == signal->fields.count) {
            continue;
        }
        const cb_counter *counter = cb_find_counter_by_key(
            catalog, signal->vendor, signal->fields.items[first].counter, NULL, NULL);
        if (counter->mappings.count > 0 &&
            cb_equal(catalog->mappings.items[counter->mappings.items[0]].metric,
                     "gpu.clock.frequency")) {
            kernel->clock.series = i;
            return counter->unit;
        }
    }
    return NULL;
}

/* A sleeping GPU reports 0, but its cycles are a share of those that it could have run. */
static void read_next_clock(cb_kernel_counters *kernel) {
    cb_lent_clock *clock = &kernel->clock;
    int64_t since_ns = INT64_MAX;
    clock->next_ns = INT64_MAX;
    for (cb_signal_sample sample;
         clock->next_ns == INT64_MAX && cb_signals_next(&kernel->collector, &sample);) {
        if (sample.series == clock->series && (sample.values[0] > 0 || isnan(clock->value))) {
            since_ns = cb_earlier(since_ns, sample.range.end_ns);
            clock->next = sample.values[0];
            clock->next_ns = clock->next > 0 ? since_ns : INT64_MAX;
        }
    }
}

bool cb_kernel_feed_clock(cb_kernel_counters *kernel, const cb_sample_sink *sink,
                          int64_t until_ns) {
    cb_lent_clock *clock = &kernel->clock;
    bool ok = true;
    while (ok && clock->fed_ns < until_ns) {
        clock->fed_ns = cb_later(clock->fed_ns, cb_earlier(clock->next_ns, until_ns));
        if (clock->next_ns <= until_ns) {
            clock->value = clock->next;
            read_next_clock(kernel);
        }
        ok = sink->push(sink->engine, clock->group, clock->fed_ns, &clock->value, false);
    }
    return ok;
}

bool cb_kernel_feed(cb_kernel_counters *kernel, const cb_sample_sink *sink, cb_diag *diag) {
    cb_signal_collector *collector = &kernel->collector;
    bool ok = cb_signals_rewind(collector, diag);
    for (cb_signal_sample sample; ok && cb_signals_next(collector, &sample);) {
        const cb_kernel_signal *signal = collector->series.items[sample.series].identity.signal;
        /* An event from before the recording tells how things stood at its start. */
        if (signal->timing == CB_TIMING_CHANGE) {
            sample.range.end_ns = cb_later(sample.range.end_ns, kernel->start_ns);
        }
        ok = feed_sample(signal, kernel->places[sample.series], &sample, sink);
    }
    ok = ok && cb_sorter_check(&collector->samples, diag);
    if (ok && kernel->lends_clock && (ok = cb_signals_rewind(collector, diag))) {
        kernel->clock.value = NAN;
        kernel->clock.fed_ns = 0;
        read_next_clock(kernel);
    }
    return ok;
}
