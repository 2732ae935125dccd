#include "bridge/perfetto/counters.h"

#include "bridge/perfetto/descriptor.h"

#include <stdlib.h>

/* What an id is relative to. `number` is a GPU's key, or the index of an interned descriptor. */
typedef enum { SCOPE_INLINE, SCOPE_FIRST_INLINE, SCOPE_INTERNED, SCOPE_LOST } scope_kind;

typedef struct {
    uint64_t number;
    uint32_t kind, id;
} id_key;

typedef struct {
    uint64_t hash, size;
    cb_gpu_key gpu;
    uint64_t interned;
} content_key;

static cb_gpu_key key_of_gpu(const cb_packet *packet, int32_t gpu_id) {
    return (uint64_t)packet->machine << 32 | (uint32_t)gpu_id;
}

static content_key key_of_content(cb_bytes bytes, cb_gpu_key gpu, bool interned) {
    return (content_key){cb_hash(CB_HASH_START, bytes.data, bytes.size), bytes.size, gpu, interned};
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

static bool find_or_add(cb_counter_table *table, id_key key, cb_gpu_key gpu, size_t *index,
                        cb_diag *diag) {
    if (find_id(table, key, index)) {
        return true;
    }
    *index = table->counters.count;
    if (*index >= CB_MAX_COUNTERS) {
        return cb_fail(diag, "has more than the limit of %d GPU counters", CB_MAX_COUNTERS);
    }
    const cb_trace_counter counter = {
        .gpu = gpu, .id = key.id, .global = key.kind == SCOPE_INLINE, .group = CB_NO_INDEX};
    return (CB_PUSH(table->counters, counter) || cb_fail_memory(diag)) &&
           bind_id(table, key, *index, diag);
}

static void name_counter(cb_trace_counter *counter, const cb_spec *spec, cb_seen_descriptor *seen) {
    if (counter->spec == NULL) {
        counter->spec = spec;
        seen->useful = true;
    }
}

static uint64_t hash_of_name(const cb_seen_descriptor *seen, const cb_spec *spec) {
    return cb_hash(cb_hash(CB_HASH_START, &seen->gpu, sizeof seen->gpu), spec->name,
                   strlen(spec->name) + 1);
}

static bool add_inline_spec(cb_counter_table *table, cb_seen_descriptor *seen, const cb_spec *spec,
                            cb_diag *diag) {
    const id_key key = {seen->gpu, SCOPE_INLINE, (uint32_t)spec->id};
    const id_key first = {0, SCOPE_FIRST_INLINE, key.id};
    size_t index;
    if (!find_or_add(table, key, seen->gpu, &index, diag)) {
        return false;
    }
    const uint64_t name = hash_of_name(seen, spec);
    size_t described_in = (size_t)(seen - table->descriptors.items);
    if (!cb_map_get(&table->by_name, &name, sizeof name, &described_in) &&
        !cb_map_put(&table->by_name, &name, sizeof name, described_in)) {
        return cb_fail_memory(diag);
    }
    cb_trace_counter *counter = &table->counters.items[index];
    counter->restated |= counter->spec == NULL && &table->descriptors.items[described_in] != seen;
    name_counter(counter, spec, seen);
    return find_id(table, first, NULL) || bind_id(table, first, index, diag);
}

/* Interned descriptors may give one counter different ids: it is known by GPU, name and unit. */
static bool add_interned_spec(cb_counter_table *table, cb_seen_descriptor *seen,
                              const cb_spec *spec, cb_diag *diag) {
    const id_key key = {(uint64_t)(seen - table->descriptors.items), SCOPE_INTERNED,
                        (uint32_t)spec->id};
    if (find_id(table, key, NULL)) {
        return true;
    }
    uint64_t name =
        cb_hash(cb_hash(hash_of_name(seen, spec), "", 1), spec->unit, strlen(spec->unit));
    size_t index;
    bool known = cb_map_get(&table->by_name, &name, sizeof name, &index);
    if (known &&
        table->counters.items[index].mark == table->mark) { /* this descriptor repeats it */
        name = cb_hash(name, &key.id, sizeof key.id);
        known = cb_map_get(&table->by_name, &name, sizeof name, &index);
    }
    if (!(known ? bind_id(table, key, index, diag)
                : find_or_add(table, key, seen->gpu, &index, diag))) {
        return false;
    }
    table->counters.items[index].mark = table->mark;
    name_counter(&table->counters.items[index], spec, seen);
    return cb_map_put(&table->by_name, &name, sizeof name, index) || cb_fail_memory(diag);
}

static bool add_descriptor(cb_counter_table *table, cb_bytes bytes, cb_gpu_key gpu, bool interned,
                           cb_arena *arena, cb_diag *diag) {
    enum { OVERHEAD_BYTES = 256 };
    const content_key key = key_of_content(bytes, gpu, interned);
    if (cb_map_get(&table->by_content, &key, sizeof key, NULL)) {
        return true;
    }
    cb_seen_descriptor decoded = {.gpu = gpu};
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
    cb_gpu_key gpu;
} interned_descriptor;

static bool next_interned(const cb_packet *packet, cb_wire *wire, interned_descriptor *entry) {
    for (cb_field field; cb_wire_next(wire, &field);) {
        if (field.number == CB_INTERNED_DESCRIPTORS) {
            *entry = (interned_descriptor){
                cb_wire_find(field.bytes, CB_ENTRY_IID).value,
                cb_wire_find(field.bytes, CB_ENTRY_VALUE).bytes,
                key_of_gpu(packet, (int32_t)cb_wire_find(field.bytes, CB_ENTRY_GPU).value)};
            return true;
        }
    }
    return false;
}

bool cb_counter_table_follow(const cb_counter_table *table, cb_counter_pass *pass,
                             const cb_packet *packet, cb_diag *diag) {
    interned_descriptor entry;
    for (cb_wire wire = cb_wire_of(packet->interned); next_interned(packet, &wire, &entry);) {
        const content_key key = key_of_content(entry.bytes, entry.gpu, true);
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
                            const cb_packet *packet, size_t sample, cb_gpu_key *gpu) {
    const cb_shape *shape = pass->samples.shape;
    const uint32_t id = shape->ids.items[sample];
    uint64_t index;
    if (shape->interned &&
        cb_interned_get(&pass->interned, packet, CB_INTERNED_DESCRIPTORS, shape->iid, &index)) {
        *gpu = table->descriptors.items[index].gpu;
        return (id_key){index, SCOPE_INTERNED, id};
    }
    *gpu = key_of_gpu(packet, shape->gpu_id);
    return (id_key){*gpu, shape->interned ? SCOPE_LOST : SCOPE_INLINE, id};
}

bool cb_counter_table_resolve(const cb_counter_table *table, cb_counter_pass *pass,
                              const cb_packet *packet) {
    cb_shape *shape = pass->samples.shape;
    shape->targets.count = 0;
    for (size_t i = 0; i < shape->ids.count; i++) {
        cb_gpu_key gpu;
        size_t index = CB_NO_INDEX;
        find_id(table, key_of_sample(table, pass, packet, i, &gpu), &index);
        if (!CB_PUSH(shape->targets, (uint32_t)index)) {
            return false;
        }
    }
    return true;
}

/* Lists the shape's counters, with CB_NO_INDEX for a repeat, and adds those that no descriptor has
 * named yet. */
static bool gather_counters(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                            cb_diag *diag) {
    cb_shape *shape = pass->samples.shape;
    shape->targets.count = 0;
    table->mark++;
    for (size_t i = 0; i < shape->ids.count; i++) {
        cb_gpu_key gpu;
        size_t index;
        const id_key key = key_of_sample(table, pass, packet, i, &gpu);
        if (!find_or_add(table, key, gpu, &index, diag)) {
            return false;
        }
        const bool repeated = table->counters.items[index].mark == table->mark;
        if (!CB_PUSH(shape->targets, repeated ? CB_NO_INDEX : (uint32_t)index)) {
            return cb_fail_memory(diag);
        }
        table->counters.items[index].mark = table->mark;
    }
    return true;
}

static bool lacks_members(const cb_counter_group *group) {
    const uint32_t left_out = group->sends_zeros ? 0 : group->at_zero - group->present_at_zero;
    return group->present + left_out < group->size;
}

/* The present members leave for a group of their own, which has had the same times so far. */
static bool split_group(cb_counter_table *table, cb_counter_group *old) {
    old->heir = (uint32_t)table->groups.count++;
    old->size -= old->present;
    old->at_zero -= old->present_at_zero;
    cb_counter_group *heir = &table->groups.items[old->heir];
    *heir = (cb_counter_group){.size = old->present,
                               .at_zero = old->present_at_zero,
                               .sends_zeros = old->sends_zeros,
                               .latest_ns = old->latest_ns};
    bool ok = true;
    for (size_t i = 0; ok && i < old->steps.kept.count; i++) {
        ok = cb_steps_add(&heir->steps, old->steps.kept.items[i]);
    }
    heir->steps.stride = old->steps.stride;
    return ok;
}

/* Splits each group of which the packet has only a part. Counters new to the trace form one. */
static bool split_groups(cb_counter_table *table, const cb_shape *shape) {
    bool ok = CB_RESERVE(table->groups, table->groups.count + shape->targets.count);
    cb_counter_group unsampled = {.size = UINT32_MAX, .latest_ns = -1};
    table->mark++;
    for (int moving = 0; moving <= 1; moving++) {
        for (size_t i = 0; ok && i < shape->targets.count; i++) {
            if (shape->targets.items[i] == CB_NO_INDEX) {
                continue;
            }
            cb_trace_counter *counter = &table->counters.items[shape->targets.items[i]];
            cb_counter_group *old =
                counter->group != CB_NO_INDEX ? &table->groups.items[counter->group] : &unsampled;
            if (old->mark != table->mark) {
                old->mark = table->mark;
                old->present = old->present_at_zero = 0;
                old->heir = CB_NO_INDEX;
            }
            if (!moving) {
                old->present++;
                old->present_at_zero += counter->zeros > 0;
                continue;
            }
            ok = old->heir != CB_NO_INDEX || !lacks_members(old) || split_group(table, old);
            counter->group = old->heir != CB_NO_INDEX ? old->heir : counter->group;
        }
    }
    return ok;
}

static bool list_groups(cb_counter_table *table, cb_shape *shape) {
    size_t absent = 0;
    shape->groups.count = 0;
    shape->version = table->groups.count;
    table->mark++;
    for (size_t i = 0; i < shape->targets.count; i++) {
        if (shape->targets.items[i] == CB_NO_INDEX) {
            continue;
        }
        const uint32_t index = table->counters.items[shape->targets.items[i]].group;
        cb_counter_group *group = &table->groups.items[index];
        if (group->mark != table->mark && !CB_PUSH(shape->groups, index)) {
            return false;
        }
        absent += (group->mark != table->mark ? group->size : 0) - (size_t)1;
        group->mark = table->mark;
    }
    shape->partial = absent > 0;
    return true;
}

static void count_zeros(cb_counter_table *table, const cb_samples *samples) {
    enum { ZEROS_IN_A_ROW = 3 };
    const cb_shape *shape = samples->shape;
    const double *values = samples->values.items;
    size_t i = 0;
    while (table->at_zero == 0 && i < shape->targets.count && values[i] != 0) {
        i++;
    }
    for (; i < shape->targets.count; i++) {
        if (shape->targets.items[i] == CB_NO_INDEX) {
            continue;
        }
        cb_trace_counter *counter = &table->counters.items[shape->targets.items[i]];
        cb_counter_group *group = &table->groups.items[counter->group];
        const uint32_t before = counter->zeros > 0, now = values[i] == 0;
        counter->zeros = now ? counter->zeros + 1 : 0;
        group->sends_zeros |= counter->zeros == ZEROS_IN_A_ROW;
        group->at_zero += now - before;
        table->at_zero += (size_t)now - before;
    }
}

static bool note_samples(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                         cb_diag *diag) {
    cb_shape *shape = pass->samples.shape;
    if (!shape->resolved && !gather_counters(table, pass, packet, diag)) {
        return false;
    }
    if (!packet->timed || shape->targets.count == 0) {
        return true;
    }
    bool ok = (shape->resolved && !shape->partial) || split_groups(table, shape);
    ok = ok &&
         ((shape->resolved && shape->version == table->groups.count) || list_groups(table, shape));
    shape->resolved = true;
    bool may_omit = false;
    for (size_t i = 0; ok && i < shape->groups.count; i++) {
        cb_counter_group *group = &table->groups.items[shape->groups.items[i]];
        ok = group->latest_ns < 0 || group->latest_ns == packet->time_ns ||
             cb_steps_add(&group->steps, llabs(packet->time_ns - group->latest_ns));
        group->latest_ns = packet->time_ns;
        may_omit |= !group->sends_zeros;
    }
    if (ok && may_omit) {
        count_zeros(table, &pass->samples);
    }
    table->latest_ns = cb_later(table->latest_ns, packet->time_ns);
    table->lateness_ns = cb_later(table->lateness_ns, table->latest_ns - packet->time_ns);
    return ok || cb_fail_memory(diag);
}

bool cb_counter_table_note(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                           cb_arena *arena, cb_diag *diag) {
    interned_descriptor entry;
    for (cb_wire wire = cb_wire_of(packet->interned); next_interned(packet, &wire, &entry);) {
        if (!add_descriptor(table, entry.bytes, entry.gpu, true, arena, diag)) {
            return false;
        }
    }
    if (!cb_counter_table_follow(table, pass, packet, diag)) {
        return false;
    }
    if (packet->kind != CB_PACKET_GPU_COUNTERS) {
        return true;
    }
    const cb_samples *samples = &pass->samples;
    return cb_samples_decode(&pass->samples, packet, diag) &&
           (samples->descriptor.data == NULL ||
            add_descriptor(table, samples->descriptor, key_of_gpu(packet, samples->shape->gpu_id),
                           false, arena, diag)) &&
           note_samples(table, pass, packet, diag);
}

/* Inline ids are global, so samples may leave their GPU out, or name one that has no descriptor. */
static void borrow_names(cb_counter_table *table) {
    for (size_t i = 0; i < table->counters.count; i++) {
        cb_trace_counter *counter = &table->counters.items[i];
        size_t index;
        if ((counter->spec == NULL || counter->restated) && counter->group == CB_NO_INDEX) {
            counter->absorbed = true;
        } else if (counter->spec == NULL && counter->global &&
                   find_id(table, (id_key){0, SCOPE_FIRST_INLINE, counter->id}, &index)) {
            cb_trace_counter *described = &table->counters.items[index];
            counter->spec = described->spec;
            if (described->group == CB_NO_INDEX && !described->absorbed) {
                described->absorbed = true;
                counter->gpu = described->gpu;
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
        if (seen->gpu != gpu->key || !seen->useful) {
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
        count += table->counters.items[i].gpu == gpu->key;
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
        if (counter->gpu != gpu->key || counter->absorbed) {
            continue;
        }
        gpu->sends_zeros |=
            counter->group != CB_NO_INDEX && table->groups.items[counter->group].sends_zeros;
        if (counter->spec == NULL) {
            counter->place = (uint32_t)gpu->unnamed_ids.count++;
            unnamed[counter->place] = counter->id;
            continue;
        }
        counter->place = (uint32_t)gpu->descriptor.specs.count++;
        specs[counter->place] = *counter->spec;
        specs[counter->place].unsampled = counter->group == CB_NO_INDEX;
        gpu->sampled += counter->group != CB_NO_INDEX;
    }
    return join_descriptors(table, gpu, arena);
}

bool cb_counter_table_finish(cb_counter_table *table, cb_scan *scan, cb_diag *diag) {
    borrow_names(table);
    cb_trace_gpu *gpus = cb_arena_alloc(&scan->arena, CB_MAX_GPUS, sizeof *gpus);
    if (gpus == NULL) {
        return cb_fail_memory(diag);
    }
    size_t count = 0;
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_trace_counter *counter = &table->counters.items[i];
        size_t at = 0;
        while (at < count && gpus[at].key < counter->gpu) {
            at++;
        }
        if (counter->absorbed || (at < count && gpus[at].key == counter->gpu)) {
            continue;
        }
        if (count == CB_MAX_GPUS) {
            return cb_fail(diag, "has more than the limit of %d GPUs", CB_MAX_GPUS);
        }
        memmove(&gpus[at + 1], &gpus[at], (count++ - at) * sizeof *gpus);
        gpus[at] = (cb_trace_gpu){.key = counter->gpu,
                                  .machine = (uint32_t)(counter->gpu >> 32),
                                  .gpu_id = (int32_t)(uint32_t)counter->gpu};
        if (!describe_gpu(table, &gpus[at], &scan->arena)) {
            return cb_fail_memory(diag);
        }
    }
    scan->gpus.items = gpus;
    scan->gpus.count = count;
    return true;
}

bool cb_counter_table_use_id(const cb_counter_table *table, uint32_t id) {
    return cb_map_get(&table->used_ids, &id, sizeof id, NULL);
}

void cb_counter_table_free(cb_counter_table *table) {
    for (size_t i = 0; i < table->groups.count; i++) {
        free(table->groups.items[i].steps.kept.items);
    }
    free(table->counters.items);
    free(table->groups.items);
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
