#include "bridge/perfetto/counters.h"

#include "bridge/perfetto/descriptor.h"

#include <stdlib.h>

/* What an id is relative to. `number` is a GPU's id, or the index of an interned descriptor. */
typedef enum { SCOPE_INLINE, SCOPE_FIRST_INLINE, SCOPE_INTERNED, SCOPE_LOST } scope_kind;

typedef struct {
    uint32_t kind, number, id;
} id_key;

typedef struct {
    uint64_t hash, size;
    int32_t gpu_id;
    uint32_t interned;
} content_key;

static content_key key_of_content(cb_bytes bytes, int32_t gpu_id, bool interned) {
    return (content_key){cb_hash(CB_HASH_START, bytes.data, bytes.size), bytes.size, gpu_id,
                         interned};
}

static bool find_id(const cb_counter_table *table, id_key key, size_t *counter) {
    return cb_map_get(&table->by_id, &key, sizeof key, counter);
}

static bool bind_id(cb_counter_table *table, id_key key, size_t counter, cb_diag *diag) {
    if (table->by_id.count >= CB_MAX_COUNTER_IDS) {
        return cb_fail(diag, "its descriptors have more than the limit of %d counter ids in all",
                       CB_MAX_COUNTER_IDS);
    }
    return (cb_map_put(&table->by_id, &key, sizeof key, counter) &&
            cb_map_put(&table->used_ids, &key.id, sizeof key.id, 0)) ||
           cb_fail_memory(diag);
}

static bool find_or_add(cb_counter_table *table, id_key key, int32_t gpu_id, size_t *index,
                        cb_diag *diag) {
    if (find_id(table, key, index)) {
        return true;
    }
    *index = table->counters.count;
    if (*index >= CB_MAX_COUNTERS) {
        return cb_fail(diag, "has more than the limit of %d GPU counters", CB_MAX_COUNTERS);
    }
    const cb_trace_counter counter = {
        .gpu_id = gpu_id, .id = key.id, .global = key.kind == SCOPE_INLINE, .cohort = CB_NO_INDEX};
    return (CB_PUSH(table->counters, counter) || cb_fail_memory(diag)) &&
           bind_id(table, key, *index, diag);
}

static void name_counter(cb_trace_counter *counter, const cb_spec *spec, cb_seen_descriptor *seen) {
    if (counter->spec == NULL) {
        counter->spec = spec;
        seen->useful = true;
    }
}

static bool add_inline_spec(cb_counter_table *table, cb_seen_descriptor *seen, const cb_spec *spec,
                            cb_diag *diag) {
    const id_key key = {SCOPE_INLINE, (uint32_t)seen->gpu_id, (uint32_t)spec->id};
    const id_key first = {SCOPE_FIRST_INLINE, 0, key.id};
    size_t index;
    if (!find_or_add(table, key, seen->gpu_id, &index, diag)) {
        return false;
    }
    name_counter(&table->counters.items[index], spec, seen);
    return find_id(table, first, NULL) || bind_id(table, first, index, diag);
}

/* Interned descriptors may give one counter different ids: it is known by GPU, name and unit. */
static bool add_interned_spec(cb_counter_table *table, cb_seen_descriptor *seen,
                              const cb_spec *spec, cb_diag *diag) {
    const id_key key = {SCOPE_INTERNED, (uint32_t)(seen - table->descriptors.items),
                        (uint32_t)spec->id};
    if (find_id(table, key, NULL)) {
        return true;
    }
    uint64_t name = cb_hash(CB_HASH_START, &seen->gpu_id, sizeof seen->gpu_id);
    name = cb_hash(name, spec->name, strlen(spec->name) + 1);
    name = cb_hash(name, spec->unit, strlen(spec->unit));
    size_t index;
    bool known = cb_map_get(&table->by_name, &name, sizeof name, &index);
    if (known &&
        table->counters.items[index].mark == table->mark) { /* this descriptor repeats it */
        name = cb_hash(name, &key.id, sizeof key.id);
        known = cb_map_get(&table->by_name, &name, sizeof name, &index);
    }
    if (!(known ? bind_id(table, key, index, diag)
                : find_or_add(table, key, seen->gpu_id, &index, diag))) {
        return false;
    }
    table->counters.items[index].mark = table->mark;
    name_counter(&table->counters.items[index], spec, seen);
    return cb_map_put(&table->by_name, &name, sizeof name, index) || cb_fail_memory(diag);
}

static bool add_descriptor(cb_counter_table *table, cb_bytes bytes, int32_t gpu_id, bool interned,
                           cb_arena *arena, cb_diag *diag) {
    enum { OVERHEAD_BYTES = 256 };
    const content_key key = key_of_content(bytes, gpu_id, interned);
    if (cb_map_get(&table->by_content, &key, sizeof key, NULL)) {
        return true;
    }
    cb_seen_descriptor decoded = {.gpu_id = gpu_id};
    if (!cb_descriptor_decode(bytes, arena, &decoded.descriptor, diag)) {
        return false;
    }
    table->descriptor_bytes += bytes.size + OVERHEAD_BYTES;
    if (table->descriptor_bytes > CB_MAX_ALL_DESCRIPTOR_BYTES) {
        return cb_fail(diag, "its distinct GPU counter descriptors exceed the limit of %d MiB",
                       CB_MAX_ALL_DESCRIPTOR_BYTES >> 20);
    }
    if (!cb_map_put(&table->by_content, &key, sizeof key, table->descriptors.count) ||
        !CB_PUSH(table->descriptors, decoded)) {
        return cb_fail_memory(diag);
    }
    cb_seen_descriptor *seen = &table->descriptors.items[table->descriptors.count - 1];
    table->mark++;
    for (size_t i = 0; i < seen->descriptor.specs.count; i++) {
        const cb_spec *spec = &seen->descriptor.specs.items[i];
        if (!(interned ? add_interned_spec(table, seen, spec, diag)
                       : add_inline_spec(table, seen, spec, diag))) {
            return false;
        }
    }
    return true;
}

typedef struct {
    uint64_t iid;
    cb_bytes bytes;
    int32_t gpu_id;
} interned_descriptor;

static bool next_interned(cb_wire *wire, interned_descriptor *entry) {
    for (cb_field field; cb_wire_next(wire, &field);) {
        if (field.number == CB_INTERNED_DESCRIPTORS) {
            *entry = (interned_descriptor){cb_wire_find(field.bytes, CB_ENTRY_IID).value,
                                           cb_wire_find(field.bytes, CB_ENTRY_VALUE).bytes,
                                           (int32_t)cb_wire_find(field.bytes, CB_ENTRY_GPU).value};
            return true;
        }
    }
    return false;
}

bool cb_counters_follow(const cb_counter_table *table, cb_counter_pass *pass,
                        const cb_packet *packet, cb_diag *diag) {
    interned_descriptor entry;
    for (cb_wire wire = cb_wire_of(packet->interned); next_interned(&wire, &entry);) {
        const content_key key = key_of_content(entry.bytes, entry.gpu_id, true);
        size_t index;
        if (cb_map_get(&table->by_content, &key, sizeof key, &index) &&
            !cb_interned_put(&pass->interned, packet, CB_INTERNED_DESCRIPTORS, entry.iid, index,
                             diag)) {
            return false;
        }
        cb_samples_forget(&pass->samples);
    }
    return true;
}

static id_key key_of_sample(const cb_counter_table *table, const cb_counter_pass *pass,
                            const cb_packet *packet, size_t sample, int32_t *gpu_id) {
    const cb_shape *shape = pass->samples.shape;
    const uint32_t id = shape->ids.items[sample];
    uint64_t index;
    if (shape->interned &&
        cb_interned_get(&pass->interned, packet, CB_INTERNED_DESCRIPTORS, shape->iid, &index)) {
        *gpu_id = table->descriptors.items[index].gpu_id;
        return (id_key){SCOPE_INTERNED, (uint32_t)index, id};
    }
    *gpu_id = shape->gpu_id;
    return (id_key){shape->interned ? SCOPE_LOST : SCOPE_INLINE, (uint32_t)shape->gpu_id, id};
}

bool cb_counters_resolve(const cb_counter_table *table, cb_counter_pass *pass,
                         const cb_packet *packet) {
    cb_shape *shape = pass->samples.shape;
    shape->targets.count = 0;
    for (size_t i = 0; i < shape->ids.count; i++) {
        int32_t gpu_id;
        size_t index = CB_NO_INDEX;
        find_id(table, key_of_sample(table, pass, packet, i, &gpu_id), &index);
        if (!CB_PUSH(shape->targets, (uint32_t)index)) {
            return false;
        }
    }
    return true;
}

/* Lists the shape's counters, each once, and adds those that no descriptor has named yet. */
static bool gather_counters(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                            cb_diag *diag) {
    cb_shape *shape = pass->samples.shape;
    shape->targets.count = 0;
    table->mark++;
    for (size_t i = 0; i < shape->ids.count; i++) {
        int32_t gpu_id;
        size_t index;
        const id_key key = key_of_sample(table, pass, packet, i, &gpu_id);
        if (!find_or_add(table, key, gpu_id, &index, diag)) {
            return false;
        }
        if (table->counters.items[index].mark != table->mark &&
            !CB_PUSH(shape->targets, (uint32_t)index)) {
            return cb_fail_memory(diag);
        }
        table->counters.items[index].mark = table->mark;
    }
    return true;
}

/* Splits each cohort of which the shape has only a part. Counters new to the trace form one. */
static bool split_cohorts(cb_counter_table *table, const cb_shape *shape) {
    if (!CB_RESERVE(table->cohorts, table->cohorts.count + shape->targets.count)) {
        return false;
    }
    cb_cohort *cohorts = table->cohorts.items;
    cb_cohort unsampled = {.size = UINT32_MAX};
    for (int moving = 0; moving <= 1; moving++) {
        for (size_t i = 0; i < shape->targets.count; i++) {
            cb_trace_counter *counter = &table->counters.items[shape->targets.items[i]];
            cb_cohort *old =
                counter->cohort != CB_NO_INDEX ? &cohorts[counter->cohort] : &unsampled;
            if (!moving) {
                old->present = old->mark == table->mark ? old->present + 1 : 1;
                old->mark = table->mark;
                old->heir = CB_NO_INDEX;
                continue;
            }
            if (old->heir == CB_NO_INDEX && old->present < old->size) {
                old->heir = (uint32_t)table->cohorts.count++;
                old->size -= old->present;
                cohorts[old->heir] = (cb_cohort){.size = old->present, .latest_ns = old->latest_ns};
            }
            counter->cohort = old->heir != CB_NO_INDEX ? old->heir : counter->cohort;
        }
    }
    return true;
}

static bool list_cohorts(cb_counter_table *table, cb_shape *shape) {
    shape->cohorts.count = 0;
    shape->version = table->cohorts.count;
    table->mark++;
    for (size_t i = 0; i < shape->targets.count; i++) {
        const uint32_t cohort = table->counters.items[shape->targets.items[i]].cohort;
        if (table->cohorts.items[cohort].mark != table->mark && !CB_PUSH(shape->cohorts, cohort)) {
            return false;
        }
        table->cohorts.items[cohort].mark = table->mark;
    }
    return true;
}

static bool note_samples(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                         cb_diag *diag) {
    cb_shape *shape = pass->samples.shape;
    if (!shape->resolved && !gather_counters(table, pass, packet, diag)) {
        return false;
    }
    if (!packet->timed) {
        return true;
    }
    if ((!shape->resolved && !split_cohorts(table, shape)) ||
        ((!shape->resolved || shape->version != table->cohorts.count) &&
         !list_cohorts(table, shape))) {
        return cb_fail_memory(diag);
    }
    shape->resolved = true;
    for (size_t i = 0; i < shape->cohorts.count; i++) {
        cb_cohort *cohort = &table->cohorts.items[shape->cohorts.items[i]];
        if (packet->time_ns > cohort->latest_ns) {
            cohort->latest_ns = packet->time_ns;
        } else if (cohort->latest_ns - packet->time_ns > table->lateness_ns) {
            table->lateness_ns = cohort->latest_ns - packet->time_ns;
        }
    }
    return true;
}

bool cb_counters_note(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                      bool want_values, cb_arena *arena, cb_diag *diag) {
    interned_descriptor entry;
    for (cb_wire wire = cb_wire_of(packet->interned); next_interned(&wire, &entry);) {
        if (!add_descriptor(table, entry.bytes, entry.gpu_id, true, arena, diag)) {
            return false;
        }
    }
    if (!cb_counters_follow(table, pass, packet, diag)) {
        return false;
    }
    if (packet->kind != CB_PACKET_GPU_COUNTERS) {
        return true;
    }
    const cb_samples *samples = &pass->samples;
    return cb_samples_decode(&pass->samples, packet, want_values, diag) &&
           (samples->descriptor.data == NULL ||
            add_descriptor(table, samples->descriptor, samples->shape->gpu_id, false, arena,
                           diag)) &&
           note_samples(table, pass, packet, diag);
}

/* Inline ids are global, so samples may leave their GPU out, or name one that has no descriptor. */
static void borrow_names(cb_counter_table *table) {
    for (size_t i = 0; i < table->counters.count; i++) {
        cb_trace_counter *counter = &table->counters.items[i];
        size_t index;
        if (counter->spec == NULL && counter->cohort == CB_NO_INDEX) {
            counter->absorbed = true;
        } else if (counter->spec == NULL && counter->global &&
                   find_id(table, (id_key){SCOPE_FIRST_INLINE, 0, counter->id}, &index)) {
            cb_trace_counter *described = &table->counters.items[index];
            counter->spec = described->spec;
            if (described->cohort == CB_NO_INDEX && !described->absorbed) {
                described->absorbed = true;
                counter->gpu_id = described->gpu_id;
            }
        }
    }
}

static bool join_descriptors(const cb_counter_table *table, cb_trace_gpu *gpu, cb_arena *arena) {
    cb_descriptor *whole = &gpu->descriptor;
    CB_VEC(cb_block) blocks = {0};
    bool ok = true;
    for (size_t i = 0; i < table->descriptors.count; i++) {
        const cb_seen_descriptor *seen = &table->descriptors.items[i];
        const cb_descriptor *part = &seen->descriptor;
        if (seen->gpu_id != gpu->gpu_id || !seen->useful) {
            continue;
        }
        for (size_t k = 0; ok && k < part->blocks.count; k++) {
            ok = CB_PUSH(blocks, part->blocks.items[k]);
        }
        whole->min_period_ns = whole->min_period_ns ? whole->min_period_ns : part->min_period_ns;
        whole->max_period_ns = whole->max_period_ns ? whole->max_period_ns : part->max_period_ns;
        whole->supports_names |= part->supports_names;
        whole->supports_globs |= part->supports_globs;
    }
    whole->blocks.items = cb_arena_copy(arena, blocks.items, blocks.count, sizeof *blocks.items);
    whole->blocks.count = blocks.count;
    free(blocks.items);
    return ok && !arena->failed;
}

static bool describe_gpu(cb_counter_table *table, cb_trace_gpu *gpu, cb_arena *arena) {
    size_t count = 0;
    for (size_t i = 0; i < table->counters.count; i++) {
        count += table->counters.items[i].gpu_id == gpu->gpu_id;
    }
    cb_spec *specs = cb_arena_alloc(arena, count, sizeof *specs);
    uint32_t *unnamed = cb_arena_alloc(arena, count, sizeof *unnamed);
    if (specs == NULL || unnamed == NULL) {
        return false;
    }
    gpu->descriptor.specs.items = specs;
    gpu->unnamed_ids.items = unnamed;
    for (size_t i = 0; i < table->counters.count; i++) {
        cb_trace_counter *counter = &table->counters.items[i];
        if (counter->gpu_id != gpu->gpu_id || counter->absorbed) {
            continue;
        }
        if (counter->spec == NULL) {
            counter->place = (uint32_t)gpu->unnamed_ids.count++;
            unnamed[counter->place] = counter->id;
            continue;
        }
        counter->place = (uint32_t)gpu->descriptor.specs.count++;
        specs[counter->place] = *counter->spec;
        specs[counter->place].unsampled = counter->cohort == CB_NO_INDEX;
        gpu->sampled += counter->cohort != CB_NO_INDEX;
    }
    return join_descriptors(table, gpu, arena);
}

bool cb_counters_finish(cb_counter_table *table, cb_scan *scan, cb_diag *diag) {
    borrow_names(table);
    cb_trace_gpu *gpus = cb_arena_alloc(&scan->arena, CB_MAX_GPUS, sizeof *gpus);
    if (gpus == NULL) {
        return cb_fail_memory(diag);
    }
    size_t count = 0;
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_trace_counter *counter = &table->counters.items[i];
        size_t at = 0;
        while (at < count && gpus[at].gpu_id < counter->gpu_id) {
            at++;
        }
        if (counter->absorbed || (at < count && gpus[at].gpu_id == counter->gpu_id)) {
            continue;
        }
        if (count == CB_MAX_GPUS) {
            return cb_fail(diag, "has more than the limit of %d GPUs", CB_MAX_GPUS);
        }
        memmove(&gpus[at + 1], &gpus[at], (count++ - at) * sizeof *gpus);
        gpus[at] = (cb_trace_gpu){.gpu_id = counter->gpu_id};
        if (!describe_gpu(table, &gpus[at], &scan->arena)) {
            return cb_fail_memory(diag);
        }
    }
    scan->gpus.items = gpus;
    scan->gpus.count = count;
    return true;
}

bool cb_counters_use_id(const cb_counter_table *table, uint32_t id) {
    return cb_map_get(&table->used_ids, &id, sizeof id, NULL);
}

void cb_counter_table_free(cb_counter_table *table) {
    free(table->counters.items);
    free(table->cohorts.items);
    free(table->descriptors.items);
    cb_map_free(&table->by_id);
    cb_map_free(&table->by_name);
    cb_map_free(&table->by_content);
    cb_map_free(&table->used_ids);
    *table = (cb_counter_table){0};
}

void cb_counter_pass_free(cb_counter_pass *pass) {
    cb_samples_free(&pass->samples);
    cb_interned_free(&pass->interned);
}
