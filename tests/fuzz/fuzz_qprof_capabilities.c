/* Plans qprof runs from a fuzzed list of capabilities. */
#include "base/text.h"
#include "bridge/context.h"
#include "catalog/lookup.h"
#include "vendors/vendor.h"

#include <stdlib.h>

extern const cb_vendor_profiler cb_qcom_dsp_profiler;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t IDS[] = {4098, 4352, 4616, 4663, 4865};
    const cb_counter *counters[CB_COUNT_OF(IDS)];
    for (size_t i = 0; i < CB_COUNT_OF(IDS); i++) {
        counters[i] = cb_find_counter_by_id(&cb_builtin_catalog, "qcom_dsp", IDS[i]);
    }
    cb_arena arena = {0};
    const char *listing = cb_arena_span(&arena, (const char *)data, size);
    const cb_profiler_request request = {.catalog = &cb_builtin_catalog,
                                         .counters = {counters, CB_COUNT_OF(IDS)},
                                         .capabilities = {&listing, 1}};
    cb_diag diag = {0};
    cb_profiler_runs runs = {0};
    if (!cb_qcom_dsp_profiler.plan(&request, &arena, &runs, &diag) && diag.message[0] == '\0') {
        abort();
    }
    for (size_t i = 0; i < runs.count; i++) {
        if (runs.items[i].counters.count == 0) {
            abort();
        }
    }
    cb_arena_free(&arena);
    return 0;
}
