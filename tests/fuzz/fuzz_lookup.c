/* Any text as what `catalog show` and --device are given. */
#include "bridge/context.h"
#include "bridge/lookup/lookup.h"
#include "bridge/lookup/render.h"
#include "catalog/socs.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A name that is not found is tried against every counter, so a few of them must do. */
    cb_catalog small = cb_builtin_catalog;
    small.counters.count = small.metrics.count = small.mappings.count = 8;
    const cb_catalog *catalog = &small;
    cb_diag diag = {0};
    cb_lookup lookup;
    cb_buf out = {0};
    if (!cb_lookup_open(&lookup, catalog, NULL, NULL, &diag)) {
        abort();
    }
    const char *text = cb_arena_span(&lookup.arena, (const char *)data, size);
    cb_constant_in_name(catalog, text, &(cb_constant_value){0});
    cb_gpu_of_build(catalog, text, text);
    if (cb_lookup_resolve(&lookup, text)) {
        cJSON *answer = cb_lookup_json(&lookup, false);
        cb_render_tables(answer, true, (cb_lookup_style){.out = &out});
        cJSON_Delete(answer);
    } else if (diag.message[0] == '\0') {
        abort();
    }
    cb_buf_free(&out);
    cb_lookup_close(&lookup);
    return 0;
}
