/* Laying catalog files over a catalog. docs/catalog-format.md has the rules. */
#ifndef CB_CATALOG_LOAD_H
#define CB_CATALOG_LOAD_H

#include "base/arena.h"
#include "catalog/model.h"

enum { CB_CATALOG_VERSION = 1, CB_MAX_CATALOG_BYTES = 16 << 20 };

typedef struct {
    const char *name, *text;
    size_t size;
} cb_catalog_file;

/* Adds the files as one layer, in which no entry may appear twice, then indexes and checks the
 * whole. Start from a zeroed catalog or a loaded one; a failure leaves it as it was. The result
 * lives in `arena` and in whatever the old catalog lived in. */
bool cb_catalog_load(cb_catalog *catalog, const cb_catalog_file *files, size_t count,
                     cb_arena *arena, cb_diag *diag);

#endif
