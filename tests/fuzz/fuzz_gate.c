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
        cb_change change = {"a [b]/frame", "B", .runs = {{1, 0, 0}, {1, 2, 0}}, .step = 2};
        cb_pairing pair = {.title = "", .run_count = {1, 1}, .changes = {&change, 1, 1}};
        cb_comparison all = {.pairings = {&pair, 1, 1}};
        cb_gate_apply(&gate, &all);
        all.pairings.items = NULL;
        all.pairings.count = 0;
        cb_comparison_free(&all);
    }
    if (cb_window_parse(text, &spec, &diag)) {
        cb_window_within(&spec, (cb_window_range){1000, 5000000000}, &window, &diag);
    }
    cb_window_free(&window);
    cb_arena_free(&arena);
    return 0;
}
