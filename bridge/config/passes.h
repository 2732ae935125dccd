/* Splitting groups of counters over as few passes as the descriptor's blocks allow. */
#ifndef CB_BRIDGE_CONFIG_PASSES_H
#define CB_BRIDGE_CONFIG_PASSES_H

#include "base/arena.h"
#include "base/map.h"
#include "catalog/descriptor.h"

enum {
    CB_MAX_PASSES = 256,
    /* The search for fewer passes gives up after this many tries of a group in a pass. */
    CB_PASS_SEARCH_STEPS = 2000000,
};

#define CB_NO_SPEC SIZE_MAX

/* Indexes, without repeats. */
typedef CB_LIST(uint32_t) cb_indexes;

/* A descriptor's specs by id and by name, and the limited blocks that each spec counts against. */
typedef struct {
    const cb_descriptor *descriptor;
    cb_map by_id, by_name;
    size_t *same_name;     /* one per spec: the next with its name's hash, or CB_NO_SPEC */
    cb_indexes *blocks_of; /* one per spec */
    uint32_t *tally;       /* one per block; all zero between calls */
    cb_arena arena;
} cb_layout;

/* Free it either way. */
bool cb_layout_build(cb_layout *layout, const cb_descriptor *descriptor, cb_diag *diag);
void cb_layout_free(cb_layout *layout);
bool cb_layout_find(const cb_layout *layout, int64_t id, size_t *spec);
/* The next spec after `previous`, or with CB_NO_SPEC the first, whose name differs from `name` in
 * case and white space at most; CB_NO_SPEC when there is none. */
size_t cb_layout_named(const cb_layout *layout, const char *name, size_t previous);
/* A block that these specs exceed, and how many of them it holds; NULL when they fit. */
const cb_block *cb_layout_exceeded(const cb_layout *layout, cb_indexes specs, uint32_t *needed);
/* For messages: its name, or "#ID". */
const char *cb_block_label(const cb_block *block, cb_arena *arena);

typedef struct {
    size_t count;    /* at least 1 */
    bool fewest;     /* false when the search ran out of steps */
    size_t *pass_of; /* one per group, in the caller's arena */
} cb_split_result;

/* Each group of specs must fit one pass on its own. A spec may be in several passes. */
bool cb_split_passes(const cb_layout *layout, const cb_indexes *groups, size_t count, size_t steps,
                     cb_arena *arena, cb_split_result *result, cb_diag *diag);

#endif
