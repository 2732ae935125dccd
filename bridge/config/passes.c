/* Bin packing where items share contents. Only blocks that the whole request exceeds matter, and
 * groups that no such block links are packed apart. First fit gives each part an upper bound; a
 * depth-first search then asks for one pass fewer until that is proved impossible. */
#include "bridge/config/passes.h"

#include <stdlib.h>

#define NO_PASS SIZE_MAX

typedef struct {
    size_t group;
    cb_indexes specs; /* those in an exceeded block */
    uint32_t part;
    uint64_t shape; /* equal and non-zero for items that can swap places */
    size_t pass;    /* during a search */
    size_t opened;  /* passes in use before this item */
    bool free_ride; /* its pass held all its specs already, so no other is worth trying */
} item;

typedef struct {
    const cb_layout *layout;
    /* Exceeded blocks and their specs are renumbered from 0, to keep the tables small. */
    size_t blocks, specs;
    uint32_t *capacity, *demand; /* per block */
    cb_indexes *blocks_of;       /* per spec */
    uint32_t *users;             /* [pass][spec]: items there that use it */
    uint32_t *load;              /* [pass][block] */
    uint32_t *copies;            /* per spec: passes that hold it */
    uint32_t *repeats;           /* per block: slots spent on second copies */
    size_t steps;
    cb_arena arena;
} packer;

typedef enum { FITS, IMPOSSIBLE, GAVE_UP } outcome;

/* Always places the item; false when the pass or the whole packing can no longer fit. */
static bool place(packer *p, const item *it, size_t passes) {
    bool fits = true;
    for (size_t i = 0; i < it->specs.count; i++) {
        uint32_t spec = it->specs.items[i];
        if (p->users[it->pass * p->specs + spec]++ != 0) {
            continue;
        }
        uint32_t repeat = p->copies[spec]++ != 0 ? 1 : 0;
        for (size_t j = 0; j < p->blocks_of[spec].count; j++) {
            uint32_t b = p->blocks_of[spec].items[j];
            p->repeats[b] += repeat;
            fits &= ++p->load[it->pass * p->blocks + b] <= p->capacity[b];
            fits &= (uint64_t)p->demand[b] + p->repeats[b] <= (uint64_t)passes * p->capacity[b];
        }
    }
    return fits;
}

static void lift(packer *p, const item *it) {
    for (size_t i = 0; i < it->specs.count; i++) {
        uint32_t spec = it->specs.items[i];
        if (--p->users[it->pass * p->specs + spec] != 0) {
            continue;
        }
        uint32_t repeat = --p->copies[spec] != 0 ? 1 : 0;
        for (size_t j = 0; j < p->blocks_of[spec].count; j++) {
            uint32_t b = p->blocks_of[spec].items[j];
            p->repeats[b] -= repeat;
            p->load[it->pass * p->blocks + b]--;
        }
    }
}

static size_t pass_holding(const packer *p, const item *it) {
    for (size_t pass = 0; pass < it->opened; pass++) {
        size_t held = 0;
        while (held < it->specs.count && p->users[pass * p->specs + it->specs.items[held]] != 0) {
            held++;
        }
        if (held == it->specs.count) {
            return pass;
        }
    }
    return NO_PASS;
}

/* Moves the item to its next possible pass. `before` is the item placed just before it. */
static bool advance(packer *p, item *it, const item *before, size_t passes, size_t *spent) {
    size_t from = 0;
    if (it->pass != NO_PASS) {
        lift(p, it);
        from = it->free_ride ? passes : it->pass + 1;
    } else {
        *spent += it->opened;
        size_t holder = pass_holding(p, it);
        it->free_ride = holder != NO_PASS;
        if (it->free_ride) {
            from = holder;
        } else if (before != NULL && it->shape != 0 && it->shape == before->shape) {
            from = before->pass;
        }
    }
    /* Empty passes are alike, so only the first is tried. */
    for (it->pass = from; it->pass < passes && it->pass <= it->opened; it->pass++) {
        ++*spent;
        if (place(p, it, passes)) {
            return true;
        }
        lift(p, it);
    }
    it->pass = NO_PASS;
    return false;
}

static size_t opened_after(const item *it) {
    return it->pass == it->opened ? it->opened + 1 : it->opened;
}

/* On success, sets `pass_of` and lowers `*passes` to the number used. */
static outcome pack(packer *p, item *items, size_t count, bool backtrack, size_t *passes,
                    size_t *pass_of) {
    size_t spent = 0;
    size_t at = 0;
    outcome result = FITS;
    while (result == FITS && at < count) {
        const item *before = at > 0 ? &items[at - 1] : NULL;
        items[at].opened = before != NULL ? opened_after(before) : 0;
        if (backtrack && spent >= p->steps) {
            result = GAVE_UP;
        } else if (advance(p, &items[at], before, *passes, &spent)) {
            at++;
        } else if (at > 0 && backtrack) {
            at--;
        } else {
            result = IMPOSSIBLE;
        }
    }
    if (backtrack) {
        p->steps -= spent < p->steps ? spent : p->steps;
    }
    if (result == FITS) {
        *passes = opened_after(&items[count - 1]);
    }
    for (size_t i = 0; i < count && items[i].pass != NO_PASS; i++) {
        if (result == FITS) {
            pass_of[items[i].group] = items[i].pass;
        }
        lift(p, &items[i]);
        items[i].pass = NO_PASS;
    }
    return result;
}

static void *allocate(packer *p, size_t count, size_t size) {
    return cb_arena_alloc(&p->arena, count, size);
}

/* Gives the exceeded blocks their new numbers + 1 in `numbers`, and the others 0. */
static bool number_blocks(packer *p, const uint32_t *wanted_by, uint32_t *numbers) {
    const cb_descriptor *descriptor = p->layout->descriptor;
    p->capacity = allocate(p, descriptor->blocks.count, sizeof *p->capacity);
    p->demand = allocate(p, descriptor->blocks.count, sizeof *p->demand);
    if (p->capacity == NULL || p->demand == NULL) {
        return false;
    }
    for (size_t spec = 0; spec < descriptor->specs.count; spec++) {
        cb_indexes blocks = p->layout->blocks_of[spec];
        for (size_t j = 0; wanted_by[spec] != 0 && j < blocks.count; j++) {
            numbers[blocks.items[j]]++;
        }
    }
    for (size_t b = 0; b < descriptor->blocks.count; b++) {
        uint32_t demand = numbers[b];
        numbers[b] = 0;
        if (demand > descriptor->blocks.items[b].capacity) {
            p->capacity[p->blocks] = descriptor->blocks.items[b].capacity;
            p->demand[p->blocks] = demand;
            numbers[b] = (uint32_t)++p->blocks;
        }
    }
    return true;
}

/* The members of `list` that `numbers` keeps, renumbered. */
static cb_indexes renumber(packer *p, cb_indexes list, const uint32_t *numbers) {
    uint32_t *kept = allocate(p, list.count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; kept != NULL && i < list.count; i++) {
        if (numbers[list.items[i]] != 0) {
            kept[count++] = numbers[list.items[i]] - 1;
        }
    }
    return (cb_indexes){kept, count};
}

static uint64_t shape_of(const packer *p, cb_indexes group, const uint32_t *wanted_by,
                         const uint32_t *numbers) {
    uint64_t shape = 0;
    for (size_t i = 0; i < group.count; i++) {
        uint32_t spec = group.items[i];
        if (numbers[spec] != 0 && wanted_by[spec] > 1) {
            return 0;
        }
        if (numbers[spec] != 0) {
            cb_indexes blocks = p->blocks_of[numbers[spec] - 1];
            uint64_t hash = cb_hash(CB_HASH_START, blocks.items, blocks.count * sizeof(uint32_t));
            /* Hashed twice, as sums of FNV hashes of near-equal inputs can coincide. */
            shape += cb_hash(CB_HASH_START, &hash, sizeof hash);
        }
    }
    return shape;
}

static uint32_t find_part(uint32_t *parents, uint32_t block) {
    while (parents[block] != block) {
        block = parents[block] = parents[parents[block]];
    }
    return block;
}

static bool assign_parts(packer *p, item *items, size_t count) {
    uint32_t *parents = allocate(p, p->blocks, sizeof *parents);
    if (parents == NULL) {
        return false;
    }
    for (uint32_t b = 0; b < p->blocks; b++) {
        parents[b] = b;
    }
    for (size_t i = 0; i < count; i++) {
        items[i].part = p->blocks_of[items[i].specs.items[0]].items[0];
        for (size_t s = 0; s < items[i].specs.count; s++) {
            cb_indexes blocks = p->blocks_of[items[i].specs.items[s]];
            for (size_t j = 0; j < blocks.count; j++) {
                uint32_t part = find_part(parents, items[i].part);
                parents[find_part(parents, blocks.items[j])] = part;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        items[i].part = find_part(parents, items[i].part);
    }
    return true;
}

/* The groups that touch an exceeded block; NULL without memory. */
static item *make_items(packer *p, const cb_indexes *groups, size_t *count) {
    const cb_descriptor *descriptor = p->layout->descriptor;
    uint32_t *wanted_by = allocate(p, descriptor->specs.count, sizeof *wanted_by);
    uint32_t *spec_numbers = allocate(p, descriptor->specs.count, sizeof *spec_numbers);
    uint32_t *block_numbers = allocate(p, descriptor->blocks.count, sizeof *block_numbers);
    item *items = allocate(p, *count, sizeof *items);
    p->blocks_of = allocate(p, descriptor->specs.count, sizeof *p->blocks_of);
    if (p->arena.failed) {
        return NULL;
    }
    for (size_t g = 0; g < *count; g++) {
        for (size_t i = 0; i < groups[g].count; i++) {
            wanted_by[groups[g].items[i]]++;
        }
    }
    if (!number_blocks(p, wanted_by, block_numbers)) {
        return NULL;
    }
    for (size_t spec = 0; spec < descriptor->specs.count; spec++) {
        cb_indexes blocks = renumber(p, p->layout->blocks_of[spec], block_numbers);
        if (wanted_by[spec] != 0 && blocks.count != 0) {
            p->blocks_of[p->specs] = blocks;
            spec_numbers[spec] = (uint32_t)++p->specs;
        }
    }
    size_t kept = 0;
    for (size_t g = 0; g < *count; g++) {
        items[kept] = (item){.group = g,
                             .specs = renumber(p, groups[g], spec_numbers),
                             .shape = shape_of(p, groups[g], wanted_by, spec_numbers),
                             .pass = NO_PASS};
        kept += items[kept].specs.count != 0 ? 1 : 0;
    }
    *count = kept;
    p->users = allocate(p, CB_MAX_PASSES * p->specs, sizeof *p->users);
    p->load = allocate(p, CB_MAX_PASSES * p->blocks, sizeof *p->load);
    p->copies = allocate(p, p->specs, sizeof *p->copies);
    p->repeats = allocate(p, p->blocks, sizeof *p->repeats);
    return !p->arena.failed && assign_parts(p, items, kept) ? items : NULL;
}

/* By part, and within it the largest first. */
static int compare_items(const void *left, const void *right) {
    const item *a = left;
    const item *b = right;
    if (a->part != b->part) {
        return a->part < b->part ? -1 : 1;
    }
    if (a->specs.count != b->specs.count) {
        return a->specs.count > b->specs.count ? -1 : 1;
    }
    if (a->shape != b->shape) {
        return a->shape < b->shape ? -1 : 1;
    }
    return (a->group > b->group) - (a->group < b->group);
}

static size_t lower_bound(const packer *p) {
    size_t bound = 1;
    for (size_t b = 0; b < p->blocks; b++) {
        size_t needed = ((size_t)p->demand[b] + p->capacity[b] - 1) / p->capacity[b];
        bound = needed > bound ? needed : bound;
    }
    return bound;
}

static bool pack_parts(packer *p, item *items, size_t count, cb_split_result *result,
                       cb_diag *diag) {
    size_t proved = result->count = lower_bound(p);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].part == items[start].part) {
            end++;
        }
        size_t used = CB_MAX_PASSES;
        if (pack(p, items + start, end - start, false, &used, result->pass_of) != FITS) {
            return cb_fail(diag, "the counters need more than %d passes; ask for fewer",
                           CB_MAX_PASSES);
        }
        while (used > result->count) {
            size_t fewer = used - 1;
            outcome found = pack(p, items + start, end - start, true, &fewer, result->pass_of);
            if (found == FITS) {
                used = fewer;
            } else {
                result->count = used;
                proved = found == IMPOSSIBLE ? used : proved;
            }
        }
    }
    result->fewest = result->count == proved;
    return true;
}

bool cb_split_passes(const cb_layout *layout, const cb_indexes *groups, size_t count, size_t steps,
                     cb_arena *arena, cb_split_result *result, cb_diag *diag) {
    *result = (cb_split_result){.pass_of = cb_arena_alloc(arena, count, sizeof(size_t))};
    packer p = {.layout = layout, .steps = steps};
    item *items = result->pass_of != NULL ? make_items(&p, groups, &count) : NULL;
    bool ok = items != NULL || cb_fail_memory(diag);
    if (ok) {
        cb_sort(items, count, sizeof *items, compare_items);
        ok = pack_parts(&p, items, count, result, diag);
    }
    cb_arena_free(&p.arena);
    return ok;
}
