/* Many allocations with one lifetime. */
#ifndef CB_BASE_ARENA_H
#define CB_BASE_ARENA_H

#include "base/diag.h"

#include <stddef.h>

/* Start from {0}. Any failed allocation sets `failed`. */
typedef struct {
    struct cb_arena_block *blocks;
    bool failed;
} cb_arena;

/* Zeroed memory for `count` items, which may be none; NULL without memory. */
void *cb_arena_alloc(cb_arena *arena, size_t count, size_t item_size);
void *cb_arena_copy(cb_arena *arena, const void *items, size_t count, size_t item_size);

/* These give "" without memory, so check `failed` once, at the end. */
const char *cb_arena_text(cb_arena *arena, const char *text);
const char *cb_arena_span(cb_arena *arena, const char *text, size_t size);
const char *cb_arena_printf(cb_arena *arena, const char *format, ...) CB_PRINTF(2, 3);

void cb_arena_free(cb_arena *arena);

#endif
