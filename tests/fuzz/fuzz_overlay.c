/* Any bytes as an overlay, twice over a small catalog; each id table in it is then planned. */
#include "bridge/context.h"
#include "catalog/load.h"
#include "catalog/plan.h"

static void plan_table(const cb_catalog *catalog, const cb_id_table *table, cb_arena *arena) {
    cb_spec *specs = cb_arena_alloc(arena, table->counters.count, sizeof *specs);
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_id_entry *entry = &table->counters.items[i];
        specs[i] = (cb_spec){entry->id, entry->name, entry->unit, ""};
    }
    const cb_descriptor descriptor = {.specs = {specs, table->counters.count}};
    cb_plan plan;
    cb_plan_build(&plan, catalog, &descriptor, NULL, &(cb_diag){0});
    cb_plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_catalog catalog = {.metrics = cb_builtin_catalog.metrics};
    const cb_catalog_file file = {"fuzz", (const char *)data, size};
    cb_arena arena = {0};
    cb_diag diag = {0};
    for (int layer = 0; layer < 2 && cb_catalog_load(&catalog, &file, 1, &arena, &diag); layer++) {
        for (size_t i = 0; i < catalog.id_tables.count; i++) {
            plan_table(&catalog, &catalog.id_tables.items[i], &arena);
        }
    }
    cb_arena_free(&arena);
    return 0;
}
