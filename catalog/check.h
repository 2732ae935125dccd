/* Proving that a catalog is sound: references, units, cycles, duplicates and caveats. */
#ifndef CB_CATALOG_CHECK_H
#define CB_CATALOG_CHECK_H

#include "base/arena.h"
#include "catalog/model.h"

/* Checks try each formula on each distinct GPU and producer, so these bound their time. */
enum { CB_MAX_VENDORS = 32, CB_MAX_GPUS = 1024, CB_MAX_PRODUCERS = 64, CB_MAX_METRICS = 8192 };

/* The error has one line for each fault, with its file and entry. Proving a mapping shows which
 * counters it uses, so this also fills each counter's `mappings`. */
bool cb_catalog_check(cb_catalog *catalog, cb_arena *arena, cb_diag *diag);

#endif
