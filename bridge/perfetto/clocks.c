#include "bridge/perfetto/clocks.h"

#include "bridge/perfetto/fields.h"
#include "catalog/capture.h"

#include <stdlib.h>

enum { FIRST_PRIVATE_CLOCK = 64, LAST_PRIVATE_CLOCK = 127 };
/* A clock that is set back past this many snapshots is ambiguous; its later readings are unused. */
enum { MAX_STEP_BACK = 1024 };

typedef struct {
    uint32_t clock;
    uint64_t time, unit_ns;
    bool incremental;
} reading;

static bool is_private(uint32_t clock) {
    return clock >= FIRST_PRIVATE_CLOCK && clock <= LAST_PRIVATE_CLOCK;
}

static bool is_plain_global(const reading *item) {
    return item->clock != 0 && !is_private(item->clock) && item->unit_ns == 1 &&
           !item->incremental && item->time <= INT64_MAX;
}

static bool next_reading(cb_wire *wire, reading *item) {
    for (cb_field field; cb_wire_next(wire, &field);) {
        if (field.number == CB_SNAPSHOT_CLOCK) {
            const uint64_t unit_ns = cb_wire_find(field.bytes, CB_READING_MULTIPLIER).value;
            *item = (reading){.clock = (uint32_t)cb_wire_find(field.bytes, CB_READING_CLOCK).value,
                              .time = cb_wire_find(field.bytes, CB_READING_TIME).value,
                              .unit_ns = unit_ns != 0 ? unit_ns : 1,
                              .incremental =
                                  cb_wire_find(field.bytes, CB_READING_INCREMENTAL).value != 0};
            return true;
        }
    }
    return false;
}

uint32_t cb_clocks_primary(const cb_clocks *clocks) {
    return clocks->primary != 0 ? clocks->primary : CB_CLOCK_BOOTTIME;
}

static bool add_pair(cb_clocks *clocks, uint32_t clock, cb_clock_pair pair) {
    size_t index = clocks->globals.count;
    if (!cb_map_get(&clocks->global_index, &clock, sizeof clock, &index) &&
        !(CB_PUSH(clocks->globals, (cb_global_clock){0}) &&
          cb_map_put(&clocks->global_index, &clock, sizeof clock, index))) {
        return false;
    }
    cb_global_clock *global = &clocks->globals.items[index];
    size_t at = global->pairs.count;
    if (at > MAX_STEP_BACK && global->pairs.items[at - MAX_STEP_BACK].clock_ns > pair.clock_ns) {
        return true;
    }
    if (!CB_PUSH(global->pairs, pair)) {
        return false;
    }
    for (; at > 0 && global->pairs.items[at - 1].clock_ns > pair.clock_ns; at--) {
        global->pairs.items[at] = global->pairs.items[at - 1];
    }
    global->pairs.items[at] = pair;
    return true;
}

static bool set_private(cb_clocks *clocks, uint32_t sequence, const reading *item,
                        const reading *base) {
    const uint32_t key[] = {sequence, item->clock};
    const cb_private_clock clock = {.base = base->clock,
                                    .incremental = item->incremental,
                                    .unit_ns = item->unit_ns,
                                    .at_snapshot = item->time,
                                    .base_ns = base->time,
                                    .latest = item->time};
    size_t index = clocks->privates.count;
    if (cb_map_get(&clocks->private_index, key, sizeof key, &index)) {
        clocks->privates.items[index] = clock;
        return true;
    }
    return CB_PUSH(clocks->privates, clock) &&
           cb_map_put(&clocks->private_index, key, sizeof key, index);
}

/* Picks the reading that ties the snapshot to trace time: the primary clock's, or else that of a
 * clock which earlier snapshots relate to it. False when there is none. */
static bool find_base(const cb_clocks *clocks, cb_bytes snapshot, reading *base,
                      int64_t *trace_ns) {
    bool related = false;
    reading item;
    for (cb_wire wire = cb_wire_of(snapshot); next_reading(&wire, &item);) {
        if (is_plain_global(&item) && (!related || item.clock == cb_clocks_primary(clocks))) {
            *base = item;
            related = cb_clocks_convert(clocks, item.clock, (int64_t)item.time, trace_ns);
        }
    }
    return related;
}

/* The first snapshot that names a primary clock decides. */
static void set_primary(cb_clocks *clocks, uint32_t primary) {
    if (clocks->primary != 0 || primary == 0) {
        return;
    }
    for (size_t i = 0; primary != CB_CLOCK_BOOTTIME && i < clocks->globals.count; i++) {
        clocks->globals.items[i].pairs.count = 0;
    }
    clocks->primary = primary;
}

bool cb_clocks_add_snapshot(cb_clocks *clocks, uint32_t sequence, cb_bytes snapshot,
                            cb_diag *diag) {
    set_primary(clocks, (uint32_t)cb_wire_find(snapshot, CB_SNAPSHOT_PRIMARY).value);
    clocks->snapshots++;
    reading base = {0}, item;
    int64_t trace_ns = 0;
    const bool related = find_base(clocks, snapshot, &base, &trace_ns);
    if (related && clocks->snapshots == 1) {
        clocks->first_ns = trace_ns;
    }
    for (cb_wire wire = cb_wire_of(snapshot); next_reading(&wire, &item);) {
        bool ok = true;
        if (is_private(item.clock) && base.clock != 0) {
            const size_t before = clocks->privates.count;
            ok = set_private(clocks, sequence, &item, &base);
            clocks->readings += clocks->privates.count - before;
        } else if (related && is_plain_global(&item) && item.clock != base.clock) {
            ok = add_pair(clocks, item.clock, (cb_clock_pair){(int64_t)item.time, trace_ns});
            clocks->readings++;
        }
        if (!ok) {
            return cb_fail_memory(diag);
        }
        if (clocks->readings > CB_MAX_CLOCK_READINGS) {
            return cb_fail(diag, "has more than the limit of %d clock readings",
                           CB_MAX_CLOCK_READINGS);
        }
    }
    return true;
}

bool cb_clocks_convert(const cb_clocks *clocks, uint32_t clock, int64_t time_ns,
                       int64_t *trace_ns) {
    size_t index;
    if (clock == cb_clocks_primary(clocks)) {
        *trace_ns = time_ns;
        return true;
    }
    if (!cb_map_get(&clocks->global_index, &clock, sizeof clock, &index) ||
        clocks->globals.items[index].pairs.count == 0) {
        return false;
    }
    const cb_clock_pair *pairs = clocks->globals.items[index].pairs.items;
    size_t low = 0, high = clocks->globals.items[index].pairs.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(pairs[middle].clock_ns <= time_ns ? &low : &high) = middle;
    }
    int64_t elapsed;
    return !__builtin_sub_overflow(time_ns, pairs[low].clock_ns, &elapsed) &&
           !__builtin_add_overflow(pairs[low].trace_ns, elapsed, trace_ns);
}

void cb_clocks_resolve(cb_clocks *clocks, uint32_t sequence, uint32_t *clock, uint64_t *timestamp) {
    const uint32_t key[] = {sequence, *clock};
    size_t index;
    if (!is_private(*clock) || !cb_map_get(&clocks->private_index, key, sizeof key, &index)) {
        return;
    }
    cb_private_clock *own = &clocks->privates.items[index];
    own->latest = own->incremental ? own->latest + *timestamp : *timestamp;
    /* Unsigned arithmetic wraps, which is also right for a time before the snapshot. */
    *timestamp = own->base_ns + (own->latest - own->at_snapshot) * own->unit_ns;
    *clock = own->base;
}

void cb_clocks_free(cb_clocks *clocks) {
    for (size_t i = 0; i < clocks->globals.count; i++) {
        free(clocks->globals.items[i].pairs.items);
    }
    free(clocks->globals.items);
    free(clocks->privates.items);
    cb_map_free(&clocks->global_index);
    cb_map_free(&clocks->private_index);
    *clocks = (cb_clocks){0};
}
