/* A hash table from byte strings to indexes. */
#ifndef CB_BASE_MAP_H
#define CB_BASE_MAP_H

#include "base/arena.h"

/* Start from {0}. Keys are copied, and may be integers or structs without padding. */
typedef struct {
    struct cb_map_slot *slots;
    size_t count, capacity;
    cb_arena keys;
} cb_map;

bool cb_map_get(const cb_map *map, const void *key, size_t key_size, size_t *value);
/* Adds or replaces; false without memory. */
bool cb_map_put(cb_map *map, const void *key, size_t key_size, size_t value);
void cb_map_free(cb_map *map);

/* FNV-1a. Continue from an earlier result, or start from CB_HASH_START. */
#define CB_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t cb_hash(uint64_t hash, const void *bytes, size_t size);

#endif
