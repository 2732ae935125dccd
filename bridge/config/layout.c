#include "bridge/config/passes.h"

#include "base/text.h"

bool cb_layout_find(const cb_layout *layout, int64_t id, size_t *spec) {
    return cb_map_get(&layout->by_id, &id, sizeof id, spec);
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
    if (layout->blocks_of == NULL || layout->tally == NULL || slots == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < count; i++) {
        const int64_t *id = &descriptor->specs.items[i].id;
        if (!cb_map_put(&layout->by_id, id, sizeof *id, i)) {
            return cb_fail_memory(diag);
        }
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
