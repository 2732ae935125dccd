#include "bridge/config/passes.h"

#include "base/text.h"

bool cb_layout_find(const cb_layout *layout, int64_t id, size_t *spec) {
    return cb_map_get(&layout->by_id, &id, sizeof id, spec);
}

size_t cb_layout_named(const cb_layout *layout, const char *name, size_t previous) {
    const uint32_t hash = cb_name_hash(name);
    size_t spec = CB_NO_SPEC;
    if (previous != CB_NO_SPEC) {
        spec = layout->same_name[previous];
    } else if (!cb_map_get(&layout->by_name, &hash, sizeof hash, &spec)) {
        return CB_NO_SPEC;
    }
    while (spec != CB_NO_SPEC && !cb_same_name(layout->descriptor->specs.items[spec].name, name)) {
        spec = layout->same_name[spec];
    }
    return spec;
}

static bool index_specs(cb_layout *layout) {
    const size_t count = layout->descriptor->specs.count;
    layout->same_name = cb_arena_alloc(&layout->arena, count, sizeof *layout->same_name);
    bool ok = layout->same_name != NULL;
    for (size_t i = count; ok && i-- > 0;) {
        const cb_spec *spec = &layout->descriptor->specs.items[i];
        const uint32_t hash = cb_name_hash(spec->name);
        if (!cb_map_get(&layout->by_name, &hash, sizeof hash, &layout->same_name[i])) {
            layout->same_name[i] = CB_NO_SPEC;
        }
        ok = cb_map_put(&layout->by_name, &hash, sizeof hash, i) &&
             cb_map_put(&layout->by_id, &spec->id, sizeof spec->id, i);
    }
    return ok;
}

/* Counts each spec's blocks, or lists them once `slots` has room. */
static void visit_members(cb_layout *layout, uint32_t **slots) {
    const cb_descriptor *descriptor = layout->descriptor;
    for (size_t b = 0; b < descriptor->blocks.count; b++) {
        const cb_block *block = &descriptor->blocks.items[b];
        for (size_t i = 0; block->capacity != 0 && i < block->counter_ids.count; i++) {
            size_t spec = 0;
            if (!cb_layout_find(layout, block->counter_ids.items[i], &spec)) {
                continue;
            }
            size_t *count = &layout->blocks_of[spec].count;
            if (slots == NULL) {
                ++*count;
            } else if (*count == 0 || slots[spec][*count - 1] != b) {
                slots[spec][(*count)++] = (uint32_t)b;
            }
        }
    }
}

bool cb_layout_build(cb_layout *layout, const cb_descriptor *descriptor, cb_diag *diag) {
    *layout = (cb_layout){.descriptor = descriptor};
    size_t count = descriptor->specs.count;
    layout->blocks_of = cb_arena_alloc(&layout->arena, count, sizeof *layout->blocks_of);
    layout->tally = cb_arena_alloc(&layout->arena, descriptor->blocks.count, sizeof *layout->tally);
    uint32_t **slots = cb_arena_alloc(&layout->arena, count, sizeof *slots);
    if (layout->blocks_of == NULL || layout->tally == NULL || slots == NULL ||
        !index_specs(layout)) {
        return cb_fail_memory(diag);
    }
    visit_members(layout, NULL);
    for (size_t i = 0; i < count; i++) {
        slots[i] = cb_arena_alloc(&layout->arena, layout->blocks_of[i].count, sizeof **slots);
        if (slots[i] == NULL) {
            return cb_fail_memory(diag);
        }
        layout->blocks_of[i] = (cb_indexes){slots[i], 0};
    }
    visit_members(layout, slots);
    return true;
}

void cb_layout_free(cb_layout *layout) {
    cb_map_free(&layout->by_id);
    cb_map_free(&layout->by_name);
    cb_arena_free(&layout->arena);
}

const cb_block *cb_layout_exceeded(const cb_layout *layout, cb_indexes specs, uint32_t *needed) {
    for (size_t i = 0; i < specs.count; i++) {
        cb_indexes blocks = layout->blocks_of[specs.items[i]];
        for (size_t b = 0; b < blocks.count; b++) {
            layout->tally[blocks.items[b]]++;
        }
    }
    const cb_block *exceeded = NULL;
    for (size_t i = 0; i < specs.count; i++) {
        cb_indexes blocks = layout->blocks_of[specs.items[i]];
        for (size_t b = 0; b < blocks.count; b++) {
            const cb_block *block = &layout->descriptor->blocks.items[blocks.items[b]];
            uint32_t *tally = &layout->tally[blocks.items[b]];
            if (exceeded == NULL && *tally > block->capacity) {
                exceeded = block;
                *needed = *tally;
            }
            *tally = 0;
        }
    }
    return exceeded;
}

const char *cb_block_label(const cb_block *block, cb_arena *arena) {
    return cb_given(block->name) ? block->name : cb_arena_printf(arena, "#%u", (unsigned)block->id);
}
