/* Text as people paste it: out of configs, code, logs and prose. Results live in the arena. */
#ifndef CB_BRIDGE_LOOKUP_PASTED_H
#define CB_BRIDGE_LOOKUP_PASTED_H

#include "base/arena.h"
#include "base/buffer.h"
#include "catalog/model.h"

enum { CB_MAX_PASTED_ITEMS = 1024 };

typedef struct {
    cb_strings ids, names;    /* one more than the limit, if there are too many */
    const cb_id_table *table; /* a built-in device that follows a list of ids; else NULL */
} cb_pasted_list;

/* A plain list of ids, or the ids and quoted names that a config, a command or a log line labels
 * as such. Empty for any other text. */
cb_pasted_list cb_pasted_items(const cb_catalog *catalog, const char *text, cb_arena *arena);

/* The text, and then what is left of it as each wrapping comes off: quotes, a namespace, a value.
 */
cb_strings cb_unwrapped_names(const cb_catalog *catalog, const char *text, cb_arena *arena);

/* Each forgives what those before it do. */
typedef enum {
    CB_FORGIVE_PUNCTUATION,
    CB_FORGIVE_WORDING, /* plurals, the catalog's `words`, "per second" and a rate's unit */
    CB_FORGIVE_PERCENT,
    CB_FORGIVE_TITLE, /* the part of a column's name before its colon */
    CB_FORGIVING_STEPS
} cb_forgiving;

/* Replaces `out` with a text that is equal for names that differ only in what is forgiven. */
void cb_name_key(const cb_catalog *catalog, const char *name, cb_forgiving step, cb_buf *out);

#endif
