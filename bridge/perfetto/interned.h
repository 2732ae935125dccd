/* What sequences have interned, and one copy of each distinct text. */
#ifndef CB_BRIDGE_PERFETTO_INTERNED_H
#define CB_BRIDGE_PERFETTO_INTERNED_H

#include "bridge/perfetto/reader.h"

enum { CB_MAX_INTERNED = 1 << 20, CB_MAX_NAME_BYTES = 1024 };

typedef struct {
    uint32_t generation;
    uint64_t value;
} cb_interned_entry;

/* Start from {0}. */
typedef struct {
    cb_map entry_index, text_index;
    CB_VEC(cb_interned_entry) entries;
    CB_VEC(const char *) texts;
    size_t text_bytes;
    cb_arena arena;
} cb_interned;

/* `table` is a field number of InternedData. An entry lasts until its sequence is cleared. */
bool cb_interned_put(cb_interned *interned, const cb_packet *packet, uint32_t table, uint64_t iid,
                     uint64_t value, cb_diag *diag);
bool cb_interned_get(const cb_interned *interned, const cb_packet *packet, uint32_t table,
                     uint64_t iid, uint64_t *value);
/* Finds or adds the text, cut to CB_MAX_NAME_BYTES, in `texts`. */
bool cb_interned_text(cb_interned *interned, cb_bytes text, size_t *index, cb_diag *diag);
void cb_interned_free(cb_interned *interned);

#endif
