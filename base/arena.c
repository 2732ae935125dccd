#include "base/arena.h"

#include "base/buffer.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 256 * 1024 };

struct cb_arena_block {
    struct cb_arena_block *next;
    size_t used, size;
    alignas(max_align_t) unsigned char bytes[];
};

void *cb_arena_alloc(cb_arena *arena, size_t count, size_t item_size) {
    const size_t align = alignof(max_align_t);
    if (item_size != 0 && count > SIZE_MAX / 2 / item_size) {
        arena->failed = true;
        return NULL;
    }
    const size_t size = (count * item_size + align - 1) / align * align;
    struct cb_arena_block *block = arena->blocks;
    if (block == NULL || block->size - block->used < size) {
        size_t room = block == NULL ? FIRST_BLOCK : block->size * 2;
        room = room > LARGEST_BLOCK ? LARGEST_BLOCK : room;
        room = room < size ? size : room;
        block = malloc(sizeof *block + room);
        if (block == NULL) {
            arena->failed = true;
            return NULL;
        }
        block->next = arena->blocks;
        block->used = 0;
        block->size = room;
        arena->blocks = block;
    }
    void *memory = block->bytes + block->used;
    block->used += size;
    return memset(memory, 0, size);
}

void *cb_arena_copy(cb_arena *arena, const void *items, size_t count, size_t item_size) {
    void *copy = cb_arena_alloc(arena, count, item_size);
    if (copy != NULL && count > 0) {
        memcpy(copy, items, count * item_size);
    }
    return copy;
}

const char *cb_arena_span(cb_arena *arena, const char *text, size_t size) {
    char *copy = size > 0 ? cb_arena_alloc(arena, size + 1, 1) : NULL;
    return copy != NULL ? memcpy(copy, text, size) : "";
}

const char *cb_arena_text(cb_arena *arena, const char *text) {
    return text != NULL ? cb_arena_span(arena, text, strlen(text)) : "";
}

const char *cb_arena_printf(cb_arena *arena, const char *format, ...) {
    cb_buf text = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    arena->failed |= text.failed;
    const char *copy = cb_arena_span(arena, text.data, text.size);
    cb_buf_free(&text);
    return copy;
}

void cb_arena_free(cb_arena *arena) {
    while (arena->blocks != NULL) {
        struct cb_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}
