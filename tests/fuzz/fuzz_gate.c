/* Any text as --fail-if and as --window. */
#include "bridge/compare/gate.h"
#include "bridge/window/window.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_arena arena = {0};
    cb_diag diag = {0};
    cb_gate gate;
    cb_window_spec spec;
    cb_window window = {0};
    const char *text = cb_arena_span(&arena, (const char *)data, size);
    if (cb_gate_parse(text, &arena, &gate, &diag)) {
        cJSON *results = cJSON_CreateArray();
        cJSON *comparisons =
            cJSON_Parse("[{\"before_runs\": 1, \"after_runs\": 1, \"changes\": {\"a [b]/frame\": "
                        "{\"unit\": \"B\", "
                        "\"before\": 0, \"after\": 2, \"before_runs\": 1, \"after_runs\": 1}}}]");
        cb_gate_passes(&gate, comparisons, results);
        cJSON_Delete(comparisons);
        cJSON_Delete(results);
    }
    if (cb_window_parse(text, &spec, &diag)) {
        cb_window_within(&spec, (cb_window_range){1000, 5000000000}, &window, &diag);
    }
    cb_window_free(&window);
    cb_arena_free(&arena);
    return 0;
}
