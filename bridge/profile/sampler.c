#include "bridge/profile/sampler.h"

#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* The first is Mali's own limit. Beyond the second, 32-bit counters could fill. */
#define SHORTEST_PERIOD_NS INT64_C(100000)
#define LONGEST_PERIOD_NS INT64_C(1000000000)

typedef CB_VEC(cb_sampler_place) place_list;

const cb_producer *cb_sampler_producer(const cb_catalog *catalog, const char *vendor) {
    for (size_t i = 0; cb_given(vendor) && i < catalog->producers.count; i++) {
        const cb_producer *producer = &catalog->producers.items[i];
        if (producer->sampler && cb_equal(producer->vendor, vendor)) {
            return producer;
        }
    }
    return NULL;
}

/* The pattern is hexadecimal, with x for any digit: "0x060600xx". */
static bool is_chip(const char *pattern, uint64_t chip) {
    cb_short_text id;
    const size_t size = strlen(pattern);
    if (size < 3 || size >= sizeof id.text) {
        return false;
    }
    snprintf(id.text, sizeof id.text, "0x%0*" PRIx64, (int)size - 2, chip);
    size_t same = 0;
    while (same < size &&
           (pattern[same] == 'x' || tolower((unsigned char)pattern[same]) == id.text[same])) {
        same++;
    }
    return same == size && id.text[same] == '\0';
}

const cb_gpu *cb_sampler_gpu(const cb_catalog *catalog, const char *vendor, uint64_t chip) {
    for (size_t i = 0; i < catalog->gpus.count; i++) {
        const cb_gpu *gpu = &catalog->gpus.items[i];
        for (size_t k = 0; cb_equal(gpu->vendor, vendor) && k < gpu->chip_ids.count; k++) {
            if (is_chip(gpu->chip_ids.items[k], chip)) {
                return gpu;
            }
        }
    }
    return NULL;
}

static const cb_slots *slots_of(const cb_sampler_info *info, const cb_hardware_block *block) {
    for (size_t i = 0; i < info->slots.count; i++) {
        if (info->slots.items[i].block == block->id) {
            return &info->slots.items[i];
        }
    }
    return NULL;
}

static bool is_held(const cb_slots *slots, int64_t index) {
    for (size_t i = 0; i < slots->held.count; i++) {
        if (slots->held.items[i] == index) {
            return true;
        }
    }
    return false;
}

/* A spec's id is its position. A block with no free slot gets no limit, so that asking it for more
 * brings the driver's own refusal. */
static cb_block add_block(const cb_sampler_info *info, const cb_catalog *catalog,
                          const cb_hardware_block *block, place_list *places, cb_arena *arena) {
    const cb_gpu *gpu = cb_find_gpu(catalog, info->gpu);
    const cb_producer *producer = cb_sampler_producer(catalog, info->vendor);
    const cb_slots *slots = slots_of(info, block);
    uint32_t *ids = cb_arena_alloc(arena, block->counters.count, sizeof *ids);
    cb_block limit = {(uint32_t)block->id, slots != NULL ? slots->free : 0, block->name, {ids, 0}};
    /* A driver that lists its blocks lists them all. */
    const bool absent =
        info->slots.count > 0 && (slots == NULL || slots->free + slots->held.count == 0);
    for (size_t i = 0; ids != NULL && !absent && i < block->counters.count; i++) {
        const cb_hardware_counter hardware = block->counters.items[i];
        const cb_counter *counter =
            cb_find_counter_by_key(catalog, info->vendor, hardware.key, gpu, producer);
        if (counter == NULL) {
            continue;
        }
        if (slots != NULL && !is_held(slots, hardware.index)) {
            ids[limit.counter_ids.count++] = (uint32_t)places->count;
        }
        arena->failed |= !CB_PUSH(*places, (cb_sampler_place){counter, block, hardware});
    }
    return limit;
}

cb_descriptor cb_sampler_descriptor(const cb_sampler_info *info, const cb_catalog *catalog,
                                    const cb_sampler_place **places, cb_arena *arena) {
    const cb_producer *producer = cb_sampler_producer(catalog, info->vendor);
    const cb_gpu *gpu = cb_find_gpu(catalog, info->gpu);
    cb_block *blocks = cb_arena_alloc(arena, catalog->hardware_blocks.count, sizeof *blocks);
    cb_descriptor descriptor = {.blocks = {blocks, 0},
                                .min_period_ns = SHORTEST_PERIOD_NS,
                                .max_period_ns = LONGEST_PERIOD_NS};
    place_list found = {0};
    if (producer == NULL || blocks == NULL) {
        return (cb_descriptor){0};
    }
    for (size_t i = 0; gpu != NULL && i < catalog->hardware_blocks.count; i++) {
        const cb_hardware_block *block = &catalog->hardware_blocks.items[i];
        if (cb_equal(block->vendor, producer->vendor) && cb_applies_to_gpu(block->gpus, gpu)) {
            blocks[descriptor.blocks.count++] = add_block(info, catalog, block, &found, arena);
        }
    }
    for (size_t i = 0; i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (cb_given(counter->path) && cb_equal(counter->vendor, producer->vendor) &&
            cb_strings_contain(info->files, counter->path)) {
            arena->failed |= !CB_PUSH(found, (cb_sampler_place){.counter = counter});
        }
    }
    cb_spec *specs = cb_arena_alloc(arena, found.count, sizeof *specs);
    for (size_t i = 0; specs != NULL && i < found.count; i++) {
        specs[descriptor.specs.count++] = (cb_spec){
            .id = (int64_t)i, .name = found.items[i].counter->name, .unit = "", .description = ""};
    }
    descriptor.specs.items = specs;
    *places = cb_arena_copy(arena, found.items, found.count, sizeof *found.items);
    free(found.items);
    return descriptor;
}
