/* What the sampler can read on one device. */
#ifndef CB_BRIDGE_PROFILE_SAMPLER_H
#define CB_BRIDGE_PROFILE_SAMPLER_H

#include "base/arena.h"
#include "catalog/descriptor.h"

/* The room in a block that counts only so many things at once. */
typedef struct {
    uint32_t block, free;
    CB_LIST(int64_t) held; /* indexes that it counts already, and so for nothing */
} cb_slots;

/* A text that is unknown is NULL or "". */
typedef struct {
    const char *vendor;
    const char *gpu;         /* where the driver's counters can be read */
    const char *trouble;     /* else why not */
    cb_strings files;        /* those that the shell may read */
    CB_LIST(cb_slots) slots; /* they change, so a saved profile has none */
} cb_sampler_info;

/* Where a spec is read. `block` is NULL for a counter in a file. */
typedef struct {
    const cb_counter *counter;
    const cb_hardware_block *block;
    cb_hardware_counter hardware;
} cb_sampler_place;

/* The catalog's producer for the vendor's sampler; NULL without one. */
const cb_producer *cb_sampler_producer(const cb_catalog *catalog, const char *vendor);
/* The vendor's GPU with that chip id; NULL for an unknown chip. */
const cb_gpu *cb_sampler_gpu(const cb_catalog *catalog, const char *vendor, uint64_t chip);
/* Every counter that can be read, and by spec its place. A lack of memory shows in the arena. */
cb_descriptor cb_sampler_descriptor(const cb_sampler_info *info, const cb_catalog *catalog,
                                    const cb_sampler_place **places, cb_arena *arena);

#endif
