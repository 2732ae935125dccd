#include "bridge/perfetto/interned.h"

#include <stdlib.h>

enum { MAX_TEXT_BYTES = 64 << 20 };

typedef struct {
    uint32_t sequence, table;
    uint64_t iid;
} entry_key;

static bool fail_too_many(cb_diag *diag) {
    return cb_fail(diag,
                   "the trace has more than the limit of %d distinct names, or %d MiB of them",
                   CB_MAX_INTERNED, MAX_TEXT_BYTES >> 20);
}

bool cb_interned_put(cb_interned *interned, const cb_packet *packet, uint32_t table, uint64_t iid,
                     uint64_t value, cb_diag *diag) {
    const entry_key key = {packet->sequence, table, iid};
    const cb_interned_entry entry = {packet->generation, value};
    size_t index = interned->entries.count;
    if (cb_map_get(&interned->entry_index, &key, sizeof key, &index)) {
        interned->entries.items[index] = entry;
        return true;
    }
    if (index >= CB_MAX_INTERNED) {
        return fail_too_many(diag);
    }
    return (CB_PUSH(interned->entries, entry) &&
            cb_map_put(&interned->entry_index, &key, sizeof key, index)) ||
           cb_fail_memory(diag);
}

bool cb_interned_get(const cb_interned *interned, const cb_packet *packet, uint32_t table,
                     uint64_t iid, uint64_t *value) {
    const entry_key key = {packet->sequence, table, iid};
    size_t index;
    if (!cb_map_get(&interned->entry_index, &key, sizeof key, &index) ||
        interned->entries.items[index].generation != packet->generation) {
        return false;
    }
    *value = interned->entries.items[index].value;
    return true;
}

bool cb_interned_text(cb_interned *interned, cb_bytes text, size_t *index, cb_diag *diag) {
    const char *start = text.data != NULL ? (const char *)text.data : "";
    const size_t size =
        strnlen(start, text.size < CB_MAX_NAME_BYTES ? text.size : CB_MAX_NAME_BYTES);
    if (cb_map_get(&interned->text_index, start, size, index)) {
        return true;
    }
    *index = interned->texts.count;
    interned->text_bytes += size;
    if (*index >= CB_MAX_INTERNED || interned->text_bytes > MAX_TEXT_BYTES) {
        return fail_too_many(diag);
    }
    return (CB_PUSH(interned->texts, cb_arena_span(&interned->arena, start, size)) &&
            cb_map_put(&interned->text_index, start, size, *index) && !interned->arena.failed) ||
           cb_fail_memory(diag);
}

void cb_interned_free(cb_interned *interned) {
    cb_map_free(&interned->entry_index);
    cb_map_free(&interned->text_index);
    free(interned->entries.items);
    free(interned->texts.items);
    cb_arena_free(&interned->arena);
    *interned = (cb_interned){0};
}
