#include "base/map.h"

#include <stdlib.h>
#include <string.h>

struct cb_map_slot {
    const void *key; /* NULL in a free slot */
    size_t key_size, value;
    uint64_t hash;
};

uint64_t cb_hash(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *byte = bytes;
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ byte[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static struct cb_map_slot *probe(const cb_map *map, const void *key, size_t key_size,
                                 uint64_t hash) {
    for (size_t at = (size_t)(hash ^ hash >> 32);; at++) {
        struct cb_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == NULL || (slot->hash == hash && slot->key_size == key_size &&
                                  (key_size == 0 || memcmp(slot->key, key, key_size) == 0))) {
            return slot;
        }
    }
}

bool cb_map_get(const cb_map *map, const void *key, size_t key_size, size_t *value) {
    if (map->count == 0) {
        return false;
    }
    const struct cb_map_slot *slot =
        probe(map, key, key_size, cb_hash(CB_HASH_START, key, key_size));
    if (slot->key != NULL && value != NULL) {
        *value = slot->value;
    }
    return slot->key != NULL;
}

static bool grow(cb_map *map) {
    cb_map grown = *map;
    grown.capacity = map->capacity == 0 ? 16 : map->capacity * 2;
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (grown.slots == NULL) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        const struct cb_map_slot *slot = &map->slots[i];
        if (slot->key != NULL) {
            *probe(&grown, slot->key, slot->key_size, slot->hash) = *slot;
        }
    }
    free(map->slots);
    *map = grown;
    return true;
}

bool cb_map_put(cb_map *map, const void *key, size_t key_size, size_t value) {
    if (map->count * 2 >= map->capacity && !grow(map)) {
        return false;
    }
    const uint64_t hash = cb_hash(CB_HASH_START, key, key_size);
    struct cb_map_slot *slot = probe(map, key, key_size, hash);
    if (slot->key == NULL) {
        const void *copy = cb_arena_copy(&map->keys, key, key_size, 1);
        if (copy == NULL) {
            return false;
        }
        *slot = (struct cb_map_slot){.key = copy, .key_size = key_size, .hash = hash};
        map->count++;
    }
    slot->value = value;
    return true;
}

void cb_map_free(cb_map *map) {
    free(map->slots);
    cb_arena_free(&map->keys);
    *map = (cb_map){0};
}
