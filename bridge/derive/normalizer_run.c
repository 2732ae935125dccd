#include "bridge/derive/normalizer_parts.h"

#include <math.h>
#include <stdlib.h>

enum { NO_TIME = -1 };

typedef struct {
    int64_t start_ns, end_ns; /* its latest interval; the start is NO_TIME when it is unknown */
    uint32_t sequence, losses;
    bool accepted; /* the packet at hand moves it forward */
} cohort_state;

/* One packet's samples. */
typedef struct {
    int64_t time_ns;
    uint32_t sequence, losses;
    size_t count, cohort_count;
    const double *values;
    const uint32_t *slots, *cohorts;
    bool adjacent; /* the slots are neighbours, in order */
} batch;

typedef struct {
    int64_t time_ns; /* of its latest sample */
    double value;    /* of that sample, for a track event counter */
} stored_state;

typedef struct {
    cb_normalizer *normalizer;
    const cb_row_sink *sink;
    cb_counter_pass pass;
    cohort_state *cohorts;
    stored_state *stored;
    double *values, *previous; /* by slot, with a spare one for samples to ignore */
    double *results;           /* by track */
    size_t *next_program;      /* by track and one more: the first from there on with a program */
    uint64_t *slot_marks, *cohort_marks, mark;

    /* Batches that wait, when the trace has samples out of time order. */
    cb_heap waiting;
    size_t waiting_bytes;
    uint64_t arrivals;
    int64_t latest_ns, latest_before_window_ns;
    cb_arena arena;
} run;

static double judge_value(cb_normalizer *normalizer, size_t track, double value) {
    /* Rounding alone may take a share just past its bound. */
    static const double slack = 1e-9;
    cb_track_rule *rule = &normalizer->rules.items[track];
    if (!isfinite(value)) {
        rule->missing++;
        return NAN;
    }
    if (value >= rule->min - fabs(rule->min) * slack &&
        value <= rule->max + fabs(rule->max) * slack) {
        return value;
    }
    normalizer->tracks.items[track].implausible++;
    return normalizer->options.drop_implausible ? NAN : value;
}

/* Most tracks only scale a counter. All are scaled, in a loop without branches, and then those with
 * a program get its result instead. */
static void compute_row(run *self, size_t first, size_t end, double interval_s) {
    const cb_track_rule *rules = self->normalizer->rules.items;
    const double *values = self->values;
    double *results = self->results;
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++) {
        results[i] = values[rules[i].slot] * rules[i].factor;
    }
    for (size_t i = self->next_program[first]; i < end; i = self->next_program[i + 1]) {
        results[i] = cb_program_run(rules[i].program, values + rules[i].slot, interval_s);
    }
}

static bool emit_row(run *self, cb_lane *lane, int64_t start_ns, int64_t end_ns, cb_diag *diag) {
    const cb_track_rule *rules = self->normalizer->rules.items;
    const size_t end = lane->first + lane->count;
    double *results = self->results;
    compute_row(self, lane->first, end, (double)(end_ns - start_ns) / 1e9);
    if (!self->normalizer->options.sink_checks_range) {
#pragma GCC unroll 2
        for (size_t i = lane->first; i < end; i++) {
            if (__builtin_expect(!(results[i] >= rules[i].min && results[i] <= rules[i].max), 0)) {
                results[i] = judge_value(self->normalizer, i, results[i]);
            }
        }
    }
    lane->rows++;
    const cb_row row = {start_ns, end_ns, lane->first, lane->count, results + lane->first};
    return self->sink->on_row(self->sink->user, &row, diag);
}

/* A lane has a row when all its cohorts have just ended the same interval. */
static bool advance_lane(run *self, cb_lane *lane, int64_t time_ns, cb_diag *diag) {
    int64_t start_ns = self->cohorts[lane->cohorts.items[0]].start_ns;
    for (size_t i = 0; i < lane->cohorts.count; i++) {
        const cohort_state *cohort = &self->cohorts[lane->cohorts.items[i]];
        if (cohort->end_ns != time_ns || lane->last_ns == time_ns) {
            return true;
        }
        start_ns = cohort->start_ns == start_ns ? start_ns : NO_TIME;
    }
    lane->last_ns = time_ns;
    return start_ns == NO_TIME || emit_row(self, lane, start_ns, time_ns, diag);
}

/* True when every cohort of the batch moves forward. */
static bool advance_cohorts(run *self, const batch *samples) {
    cb_normalizer *normalizer = self->normalizer;
    bool repeated = false, late = false, lost = false;
    for (size_t i = 0; i < samples->cohort_count; i++) {
        cohort_state *cohort = &self->cohorts[samples->cohorts[i]];
        cohort->accepted = samples->time_ns > cohort->end_ns;
        repeated |= samples->time_ns == cohort->end_ns;
        late |= samples->time_ns < cohort->end_ns;
        if (!cohort->accepted) {
            continue;
        }
        /* After lost packets, a value no longer covers the time since the sample before. */
        const bool broken = cohort->end_ns != NO_TIME && cohort->sequence == samples->sequence &&
                            cohort->losses != samples->losses;
        lost |= broken;
        *cohort = (cohort_state){broken ? NO_TIME : cohort->end_ns, samples->time_ns,
                                 samples->sequence, samples->losses, true};
        normalizer->cohorts[samples->cohorts[i]].intervals += cohort->start_ns != NO_TIME;
    }
    normalizer->repeated_packets += repeated;
    normalizer->late_packets += late;
    normalizer->lost_intervals += lost;
    return !repeated && !late;
}

static void store_values(run *self, const batch *samples, bool all) {
    const cb_normalizer *normalizer = self->normalizer;
    const uint32_t *slots = samples->slots;
    const double *from = samples->values;
    double *to = self->values;
    if (all && samples->adjacent) {
        memcpy(to + slots[0], from, samples->count * sizeof *from);
        return;
    }
    if (all) {
#pragma GCC unroll 4
        for (size_t i = 0, count = samples->count; i < count; i++) {
            to[slots[i]] = from[i];
        }
        return;
    }
    for (size_t i = 0; i < samples->count; i++) {
        if (slots[i] < normalizer->slots.count &&
            self->cohorts[normalizer->slots.items[slots[i]].cohort].accepted) {
            to[slots[i]] = from[i];
        }
    }
}

static void settle_slots(run *self, const cb_numbers *slots) {
    for (size_t i = 0; i < slots->count; i++) {
        const uint32_t slot = slots->items[i];
        const double now = self->values[slot], before = self->previous[slot];
        self->previous[slot] = now;
        if (self->normalizer->slots.items[slot].kind == CB_SLOT_DELAYED) {
            self->values[slot] = before;
        } else {
            self->values[slot] = now >= before ? now - before : NAN; /* a fall is a reset */
        }
    }
}

static bool apply_batch(run *self, const batch *samples, cb_diag *diag) {
    cb_normalizer *normalizer = self->normalizer;
    store_values(self, samples, advance_cohorts(self, samples));
    for (size_t i = 0; i < samples->cohort_count; i++) {
        if (self->cohorts[samples->cohorts[i]].accepted) {
            settle_slots(self, &normalizer->cohorts[samples->cohorts[i]].stateful);
        }
    }
    for (size_t i = 0; i < samples->cohort_count; i++) {
        const cb_numbers *lanes = &normalizer->cohorts[samples->cohorts[i]].lanes;
        for (size_t k = 0; self->cohorts[samples->cohorts[i]].accepted && k < lanes->count; k++) {
            if (!advance_lane(self, &normalizer->lanes.items[lanes->items[k]], samples->time_ns,
                              diag)) {
                return false;
            }
        }
    }
    return true;
}

static size_t size_of_batch(const batch *samples) {
    return sizeof *samples + samples->count * (sizeof(double) + sizeof(uint32_t)) +
           samples->cohort_count * sizeof(uint32_t);
}

static bool hold_batch(run *self, const batch *samples) {
    batch *copy = malloc(size_of_batch(samples));
    if (copy == NULL) {
        return false;
    }
    double *values = (double *)(copy + 1);
    uint32_t *slots = (uint32_t *)(values + samples->count), *cohorts = slots + samples->count;
    *copy = *samples;
    copy->values = memcpy(values, samples->values, samples->count * sizeof *values);
    copy->slots = memcpy(slots, samples->slots, samples->count * sizeof *slots);
    copy->cohorts = memcpy(cohorts, samples->cohorts, samples->cohort_count * sizeof *cohorts);
    if (!cb_heap_push(&self->waiting, (cb_heap_entry){copy->time_ns, self->arrivals++, copy})) {
        free(copy);
        return false;
    }
    self->waiting_bytes += size_of_batch(samples) + sizeof(cb_heap_entry);
    return true;
}

/* Also releases later ones while too many wait. */
static bool release_batches(run *self, int64_t until_ns, cb_diag *diag) {
    bool ok = true;
    while (ok && self->waiting.count > 0 &&
           (self->waiting.items[0].time_ns <= until_ns ||
            self->waiting_bytes > CB_MAX_REORDER_BYTES)) {
        batch *samples = cb_heap_pop(&self->waiting).item;
        self->waiting_bytes -= size_of_batch(samples) + sizeof(cb_heap_entry);
        ok = apply_batch(self, samples, diag);
        free(samples);
    }
    return ok;
}

/* Turns the shape's targets into slots, and lists their cohorts. Of an id that a packet repeats,
 * the first sample counts. */
static bool resolve_shape(run *self, const cb_packet *packet) {
    const cb_normalizer *normalizer = self->normalizer;
    cb_shape *shape = self->pass.samples.shape;
    if (!cb_counters_resolve(&normalizer->scan->details->counters, &self->pass, packet)) {
        return false;
    }
    self->mark++;
    shape->cohorts.count = 0;
    for (size_t i = 0; i < shape->targets.count; i++) {
        uint32_t *target = &shape->targets.items[i];
        const uint32_t slot =
            *target != CB_NO_INDEX ? normalizer->slot_of_counter[*target] : *target;
        if (slot == CB_NO_INDEX || self->slot_marks[slot] == self->mark) {
            *target = (uint32_t)normalizer->slots.count;
            continue;
        }
        *target = slot;
        const uint32_t cohort = normalizer->slots.items[slot].cohort;
        if (self->cohort_marks[cohort] != self->mark && !CB_PUSH(shape->cohorts, cohort)) {
            return false;
        }
        self->slot_marks[slot] = self->cohort_marks[cohort] = self->mark;
    }
    shape->adjacent = shape->targets.count > 0;
    for (size_t i = 1; i < shape->targets.count; i++) {
        shape->adjacent &= shape->targets.items[i] == shape->targets.items[0] + i;
    }
    shape->resolved = true;
    return true;
}

static bool take_own_samples(run *self, const cb_packet *packet, cb_diag *diag) {
    cb_samples *decoded = &self->pass.samples;
    if (!cb_samples_decode(decoded, packet, true, diag)) {
        return false;
    }
    const cb_shape *shape = decoded->shape;
    if (!shape->resolved && !resolve_shape(self, packet)) {
        return cb_fail_memory(diag);
    }
    const batch samples = {packet->time_ns,      packet->sequence,     packet->losses,
                           shape->targets.count, shape->cohorts.count, decoded->values.items,
                           shape->targets.items, shape->cohorts.items, shape->adjacent};
    const int64_t lateness_ns = self->normalizer->scan->details->counters.lateness_ns;
    if (lateness_ns == 0 || samples.cohort_count == 0) {
        return apply_batch(self, &samples, diag);
    }
    self->latest_ns = packet->time_ns > self->latest_ns ? packet->time_ns : self->latest_ns;
    return (hold_batch(self, &samples) || cb_fail_memory(diag)) &&
           release_batches(self, self->latest_ns - lateness_ns, diag);
}

/* The rewriter writes each value as a double, so any other sample is filler. */
static bool take_stored_sample(run *self, const cb_packet *packet, uint64_t id, double value,
                               cb_diag *diag) {
    cb_normalizer *normalizer = self->normalizer;
    const cb_stored_key key = {id, packet->sequence, packet->kind == CB_PACKET_GPU_COUNTERS};
    size_t track;
    if (!cb_map_get(&normalizer->stored, &key, sizeof key, &track) ||
        packet->time_ns < self->stored[track].time_ns) {
        return true;
    }
    const stored_state before = self->stored[track];
    self->stored[track] = (stored_state){packet->time_ns, value};
    value = key.on_gpu ? value : before.value;
    if (before.time_ns == NO_TIME || before.time_ns == packet->time_ns || isnan(value)) {
        return true;
    }
    value = judge_value(normalizer, track, value);
    const cb_row row = {before.time_ns, packet->time_ns, track, 1, &value};
    return self->sink->on_row(self->sink->user, &row, diag);
}

static bool take_stored_packet(run *self, const cb_packet *packet, cb_diag *diag) {
    uint64_t uuid = 0;
    double value = NAN;
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        uint32_t id;
        cb_field sample;
        if (packet->kind == CB_PACKET_TRACK_EVENT) {
            uuid = field.number == CB_EVENT_TRACK ? field.value : uuid;
            value = field.number == CB_EVENT_DOUBLE ? cb_double_of_bits(field.value) : value;
        } else if (field.number == CB_COUNTERS_SAMPLE &&
                   cb_sample_decode(field.bytes, &id, &sample) &&
                   !take_stored_sample(
                       self, packet, id,
                       sample.number == CB_SAMPLE_DOUBLE ? cb_double_of_bits(sample.value) : NAN,
                       diag)) {
            return false;
        }
    }
    return uuid == 0 || take_stored_sample(self, packet, uuid, value, diag);
}

static bool is_read_back(const cb_normalizer *normalizer, const cb_stored_source *source) {
    return source->normalized ? normalizer->reads_normalized : normalizer->stored.count > 0;
}

static bool take_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    run *self = user;
    const cb_normalizer *normalizer = self->normalizer;
    const cb_scan *scan = normalizer->scan;
    /* What the rewriter makes of a sample must not fall more than one window behind it. */
    if (packet->ends_window) {
        if (!release_batches(self, self->latest_before_window_ns, diag)) {
            return false;
        }
        self->latest_before_window_ns = self->latest_ns;
    }
    if (self->sink->on_packet != NULL && !self->sink->on_packet(self->sink->user, packet, diag)) {
        return false;
    }
    const bool counters = packet->timed && packet->kind == CB_PACKET_GPU_COUNTERS;
    const cb_stored_source *owner = cb_manifest_owner(&scan->manifest, packet->sequence);
    if (owner != NULL) {
        return !(counters || (packet->timed && packet->kind == CB_PACKET_TRACK_EVENT)) ||
               !is_read_back(normalizer, owner) || take_stored_packet(self, packet, diag);
    }
    return normalizer->computed == 0 ||
           ((packet->interned.size == 0 ||
             cb_counters_follow(&scan->details->counters, &self->pass, packet, diag)) &&
            (!counters || take_own_samples(self, packet, diag)));
}

static bool start_run(run *self) {
    cb_normalizer *normalizer = self->normalizer;
    const size_t cohorts = normalizer->scan->details->counters.cohorts.count;
    const size_t slots = normalizer->slots.count + 1, tracks = normalizer->tracks.count;
    self->cohorts = cb_arena_alloc(&self->arena, cohorts, sizeof *self->cohorts);
    self->cohort_marks = cb_arena_alloc(&self->arena, cohorts, sizeof *self->cohort_marks);
    self->slot_marks = cb_arena_alloc(&self->arena, slots, sizeof *self->slot_marks);
    self->values = cb_arena_alloc(&self->arena, slots, sizeof *self->values);
    self->previous = cb_arena_alloc(&self->arena, slots, sizeof *self->previous);
    self->stored = cb_arena_alloc(&self->arena, tracks, sizeof *self->stored);
    self->results = cb_arena_alloc(&self->arena, tracks, sizeof *self->results);
    self->next_program = cb_arena_alloc(&self->arena, tracks + 1, sizeof *self->next_program);
    if (self->arena.failed) {
        return false;
    }
    self->next_program[tracks] = tracks;
    for (size_t i = tracks; i-- > 0;) {
        self->next_program[i] =
            normalizer->rules.items[i].program != NULL ? i : self->next_program[i + 1];
    }
    for (size_t i = 0; i < cohorts; i++) {
        self->cohorts[i].end_ns = NO_TIME;
        normalizer->cohorts[i].intervals = 0;
    }
    for (size_t i = 0; i < slots; i++) {
        self->values[i] = self->previous[i] = NAN;
    }
    for (size_t i = 0; i < tracks; i++) {
        self->stored[i].time_ns = NO_TIME;
        normalizer->tracks.items[i].implausible = 0;
        normalizer->rules.items[i].missing = 0;
    }
    for (size_t i = 0; i < normalizer->lanes.count; i++) {
        normalizer->lanes.items[i].last_ns = NO_TIME;
        normalizer->lanes.items[i].rows = 0;
    }
    normalizer->repeated_packets = normalizer->late_packets = normalizer->lost_intervals = 0;
    return true;
}

bool cb_normalizer_run(cb_normalizer *normalizer, const cb_row_sink *sink, cb_diag *diag) {
    run self = {.normalizer = normalizer, .sink = sink, .latest_before_window_ns = NO_TIME};
    const bool ok = (start_run(&self) || cb_fail_memory(diag)) &&
                    cb_scan_replay(normalizer->scan, "reading samples", take_packet, &self, diag) &&
                    release_batches(&self, INT64_MAX, diag);
    for (size_t i = 0; i < self.waiting.count; i++) {
        free(self.waiting.items[i].item);
    }
    free(self.waiting.items);
    cb_counter_pass_free(&self.pass);
    cb_arena_free(&self.arena);
    return ok;
}
