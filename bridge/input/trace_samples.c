/* The second pass over a trace, which feeds its GPU counters and what cbridge added. */
#include "bridge/input/trace.h"

#include "bridge/perfetto/added.h"
#include "bridge/perfetto/scan_details.h"

#include <math.h>
#include <stdlib.h>

/* The most bytes of samples that wait in memory to be put in time order. */
enum { MAX_REORDER_BYTES = 32 << 20 };

typedef struct {
    int64_t latest_ns; /* -1 before the first sample */
    uint32_t sequence, losses;
    uint32_t first_slot;
    uint64_t mark;
    bool gathers; /* stored samples of `latest_ns` wait in its slots */
} group_state;

/* One packet's samples. A slot is a column of a group, among all of them. */
typedef struct {
    int64_t time_ns;
    uint32_t sequence, losses;
    size_t count, group_count;
    const double *values;
    const uint32_t *slots, *groups;
    bool adjacent; /* it is one whole group, in order */
} batch;

typedef struct {
    cb_trace *trace;
    const cb_counters *counters;
    const cb_sample_sink *sink;
    cb_packet_fn on_packet;
    void *user;
    bool reads_own, reads_stored;
    cb_counter_pass pass;
    cb_samples stored;
    group_state *groups;
    double *values; /* by slot, with a spare one for samples to ignore */
    uint64_t *slot_marks, mark;
    uint32_t slots;

    cb_heap waiting;
    size_t waiting_bytes;
    uint64_t arrivals;
    int64_t latest_ns;
    cb_arena arena;
} run;

static bool feed_batch(run *self, const batch *samples) {
    /* A counter that is absent from its group's packet is a zero that was left out. */
    for (size_t i = 0; !samples->adjacent && i < samples->group_count; i++) {
        const uint32_t group = samples->groups[i];
        memset(self->values + self->groups[group].first_slot, 0,
               self->counters->groups.items[group].count * sizeof(double));
    }
    for (size_t i = 0; !samples->adjacent && i < samples->count; i++) {
        self->values[samples->slots[i]] = samples->values[i];
    }
    cb_kernel_counters *kernel = &self->trace->kernel;
    bool ok = !kernel->lends_clock || cb_kernel_feed_clock(kernel, self->sink, samples->time_ns);
    bool repeated = false, late = false, lost = false;
    for (size_t i = 0; ok && i < samples->group_count; i++) {
        group_state *group = &self->groups[samples->groups[i]];
        repeated |= samples->time_ns == group->latest_ns;
        late |= samples->time_ns < group->latest_ns;
        if (samples->time_ns <= group->latest_ns) {
            continue;
        }
        const bool follows_loss = group->latest_ns >= 0 && group->sequence == samples->sequence &&
                                  group->losses != samples->losses;
        lost |= follows_loss;
        group->latest_ns = samples->time_ns;
        group->sequence = samples->sequence;
        group->losses = samples->losses;
        ok = self->sink->push(
            self->sink->engine, samples->groups[i], samples->time_ns,
            samples->adjacent ? samples->values : self->values + group->first_slot, follows_loss);
    }
    self->trace->repeated_packets += repeated;
    self->trace->late_packets += late;
    self->trace->lost_intervals += lost;
    return ok;
}

static size_t size_of_batch(const batch *samples) {
    return sizeof *samples + samples->count * (sizeof(double) + sizeof(uint32_t)) +
           samples->group_count * sizeof(uint32_t);
}

static bool hold_batch(run *self, const batch *samples) {
    batch *copy = malloc(size_of_batch(samples));
    if (copy == NULL) {
        return false;
    }
    double *values = (double *)(copy + 1);
    uint32_t *slots = (uint32_t *)(values + samples->count), *groups = slots + samples->count;
    *copy = *samples;
    copy->values = memcpy(values, samples->values, samples->count * sizeof *values);
    copy->slots = memcpy(slots, samples->slots, samples->count * sizeof *slots);
    copy->groups = memcpy(groups, samples->groups, samples->group_count * sizeof *groups);
    if (!cb_heap_push(&self->waiting, (cb_heap_entry){copy->time_ns, self->arrivals++, copy})) {
        free(copy);
        return false;
    }
    self->waiting_bytes += size_of_batch(samples) + sizeof(cb_heap_entry);
    return true;
}

/* Also releases later ones while too many wait. */
static bool release_batches(run *self, int64_t until_ns) {
    bool ok = true;
    while (
        ok && self->waiting.count > 0 &&
        (self->waiting.items[0].time_ns <= until_ns || self->waiting_bytes > MAX_REORDER_BYTES)) {
        batch *samples = cb_heap_pop(&self->waiting).item;
        self->waiting_bytes -= size_of_batch(samples) + sizeof(cb_heap_entry);
        ok = feed_batch(self, samples);
        free(samples);
    }
    return ok;
}

/* Turns the shape's targets into slots, and lists their groups. Of an id that a packet repeats,
 * the first sample counts. */
static bool resolve_shape(run *self, const cb_packet *packet) {
    cb_shape *shape = self->pass.samples.shape;
    if (!cb_counter_table_resolve(&self->trace->scan.details->counters, &self->pass, packet)) {
        return false;
    }
    self->mark++;
    shape->groups.count = 0;
    shape->adjacent = true;
    for (size_t i = 0; i < shape->targets.count; i++) {
        uint32_t *target = &shape->targets.items[i];
        const cb_place place =
            *target != CB_NO_INDEX ? self->trace->places[*target] : (cb_place){CB_NO_INDEX, 0};
        group_state *group = place.group != CB_NO_INDEX ? &self->groups[place.group] : NULL;
        *target = group != NULL ? group->first_slot + place.column : self->slots;
        if (group == NULL || self->slot_marks[*target] == self->mark) {
            *target = self->slots;
            shape->adjacent = false;
            continue;
        }
        if (group->mark != self->mark && !CB_PUSH(shape->groups, place.group)) {
            return false;
        }
        self->slot_marks[*target] = group->mark = self->mark;
        shape->adjacent &= place.column == i &&
                           self->counters->groups.items[place.group].count == shape->targets.count;
    }
    shape->adjacent &= shape->groups.count == 1;
    shape->resolved = true;
    return true;
}

static bool take_own_samples(run *self, const cb_packet *packet, cb_diag *diag) {
    cb_samples *decoded = &self->pass.samples;
    if (!cb_samples_decode(decoded, packet, diag)) {
        return false;
    }
    const cb_shape *shape = decoded->shape;
    if (!shape->resolved && !resolve_shape(self, packet)) {
        return cb_fail_memory(diag);
    }
    const batch samples = {
        cb_time_clamp(packet->time_ns), packet->sequence,    packet->losses,
        shape->targets.count,           shape->groups.count, decoded->values.items,
        shape->targets.items,           shape->groups.items, shape->adjacent};
    const int64_t lateness_ns = self->trace->scan.details->counters.lateness_ns;
    if (samples.group_count == 0) {
        return true;
    }
    self->latest_ns = cb_later(self->latest_ns, samples.time_ns);
    return lateness_ns == 0 ? feed_batch(self, &samples)
                            : (hold_batch(self, &samples) || cb_fail_memory(diag)) &&
                                  release_batches(self, self->latest_ns - lateness_ns);
}

/* CB_NO_INDEX for a track that is not needed. */
static uint32_t stored_track(const run *self, const cb_packet *packet, uint64_t id) {
    const cb_stored_key key = {id, packet->sequence, packet->kind == CB_PACKET_GPU_COUNTERS};
    size_t at = 0;
    return cb_map_get(&self->trace->stored, &key, sizeof key, &at) &&
                   self->sink->needed[self->counters->ready.items[at].place.group]
               ? (uint32_t)at
               : CB_NO_INDEX;
}

/* Feeds what the group has gathered, and starts on that time. A track that gets nothing has a gap.
 */
static bool turn_stored(run *self, uint32_t index, int64_t time_ns) {
    group_state *group = &self->groups[index];
    double *values = self->values + group->first_slot;
    const bool ok = !group->gathers ||
                    self->sink->push(self->sink->engine, index, group->latest_ns, values, false);
    for (size_t i = 0; i < self->counters->groups.items[index].count; i++) {
        values[i] = NAN;
    }
    group->latest_ns = time_ns;
    group->gathers = true;
    return ok;
}

/* Filler at the time of a GPU sample only opens the neighbours that had none. */
static inline bool feed_stored(run *self, uint32_t track, int64_t time_ns, double value,
                               bool on_gpu) {
    if (track == CB_NO_INDEX) {
        return true;
    }
    const cb_place place = self->counters->ready.items[track].place;
    const group_state *group = &self->groups[place.group];
    if (time_ns > group->latest_ns && !turn_stored(self, place.group, time_ns)) {
        return false;
    }
    if (time_ns == group->latest_ns && !(on_gpu && value == CB_FILLER)) {
        self->values[group->first_slot + place.column] = value == CB_FILLER ? NAN : value;
    }
    return true;
}

static bool take_stored_samples(run *self, const cb_packet *packet, cb_diag *diag) {
    const int64_t time_ns = cb_time_clamp(packet->time_ns);
    if (packet->kind == CB_PACKET_TRACK_EVENT) {
        uint64_t uuid = 0;
        const double value = cb_added_event_value(packet->payload, &uuid);
        return feed_stored(self, stored_track(self, packet, uuid), time_ns, value, false);
    }
    if (!cb_samples_decode(&self->stored, packet, diag)) {
        return false;
    }
    cb_shape *shape = self->stored.shape;
    /* The ids are those of a sequence, which the shape does not tell. */
    const bool known = shape->resolved && shape->version == packet->sequence;
    bool ok = CB_RESERVE(shape->targets, shape->ids.count) || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < shape->ids.count; i++) {
        shape->targets.items[i] =
            known ? shape->targets.items[i] : stored_track(self, packet, shape->ids.items[i]);
        ok =
            feed_stored(self, shape->targets.items[i], time_ns, self->stored.values.items[i], true);
    }
    shape->resolved = true;
    shape->version = packet->sequence;
    return ok;
}

static bool take_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    run *self = user;
    const cb_scan *scan = &self->trace->scan;
    if (self->on_packet != NULL && !self->on_packet(self->user, packet, diag)) {
        return false;
    }
    const bool counters = packet->timed && packet->kind == CB_PACKET_GPU_COUNTERS;
    if (cb_manifest_owner(&scan->manifest, packet->sequence) != NULL) {
        return !(counters || (packet->timed && packet->kind == CB_PACKET_TRACK_EVENT)) ||
               !self->reads_stored || take_stored_samples(self, packet, diag);
    }
    return !self->reads_own ||
           ((packet->interned.size == 0 ||
             cb_counter_table_follow(&scan->details->counters, &self->pass, packet, diag)) &&
            (!counters || take_own_samples(self, packet, diag)));
}

static bool start_run(run *self) {
    cb_trace *trace = self->trace;
    const cb_counters *counters = self->counters;
    self->groups = cb_arena_alloc(&self->arena, counters->groups.count, sizeof *self->groups);
    for (size_t i = 0; self->groups != NULL && i < counters->groups.count; i++) {
        self->groups[i] = (group_state){.latest_ns = -1, .first_slot = self->slots};
        self->slots += counters->groups.items[i].count;
        self->reads_own |= i < trace->own_groups && self->sink->needed[i];
    }
    for (size_t i = 0; i < counters->ready.count; i++) {
        const cb_ready_track *ready = &counters->ready.items[i];
        self->reads_stored |=
            ready->track.basis == CB_FROM_MERGE && self->sink->needed[ready->place.group];
    }
    self->values = cb_arena_alloc(&self->arena, self->slots + 1, sizeof *self->values);
    self->slot_marks = cb_arena_alloc(&self->arena, self->slots + 1, sizeof *self->slot_marks);
    trace->repeated_packets = trace->late_packets = trace->lost_intervals = 0;
    return !self->arena.failed;
}

bool cb_trace_feed(cb_trace *trace, const cb_counters *counters, const cb_sample_sink *sink,
                   cb_packet_fn on_packet, void *user, cb_diag *diag) {
    run self = {.trace = trace,
                .counters = counters,
                .sink = sink,
                .on_packet = on_packet,
                .user = user,
                .stored = {.marks_filler = true}};
    bool ok = (start_run(&self) || cb_fail_memory(diag)) &&
              cb_kernel_feed(&trace->kernel, sink, diag) && sink->finish(sink->engine) &&
              (!(self.reads_own || self.reads_stored || on_packet != NULL) ||
               cb_scan_replay(&trace->scan, "reading samples", take_packet, &self, diag)) &&
              release_batches(&self, INT64_MAX) &&
              cb_sorter_check(&trace->kernel.collector.samples, diag);
    for (uint32_t i = 0; ok && i < counters->groups.count; i++) {
        ok = !self.groups[i].gathers || turn_stored(&self, i, INT64_MAX);
    }
    for (size_t i = 0; i < self.waiting.count; i++) {
        free(self.waiting.items[i].item);
    }
    free(self.waiting.items);
    cb_counter_pass_free(&self.pass);
    cb_samples_free(&self.stored);
    cb_arena_free(&self.arena);
    return ok;
}
