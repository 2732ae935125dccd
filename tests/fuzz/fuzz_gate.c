/* Any text as --fail-if and as --window. */
#include "bridge/compare/gate.h"
#include "bridge/window/window.h"

static void compare(const cb_gate *gate) {
    const cb_quantity quantity = {"a [b]/frame", "B",        "B",          "",
                                  .method = "",  .value = 2, .coverage = 1};
    const cb_run before = {.group = CB_BEFORE}, after = {.group = CB_AFTER},
                 *runs[] = {&before, &after};
    const cb_quantity *by_run[] = {&quantity, &quantity};
    cb_change change = {&quantity, .by_run = by_run, .runs = {{1, 0, 0}, {1, 2, 0}}, .step = 2};
    cb_pairing pair = {.runs = {runs, 2, 2}, .run_count = {1, 1}, .changes = {&change, 1, 1}};
    cb_comparison all = {.pairings = {&pair, 1, 1}};
    cb_gate_apply(gate, &all);
    all.pairings.items = NULL;
    all.pairings.count = 0;
    cb_comparison_free(&all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_arena arena = {0};
    cb_diag diag = {0};
    cb_gate gate;
    cb_window_spec spec;
    cb_window window = {0};
    const char *text = cb_arena_span(&arena, (const char *)data, size);
    if (cb_gate_parse(text, &arena, &gate, &diag)) {
        compare(&gate);
    }
    if (cb_window_parse(text, &spec, &diag)) {
        cb_window_within(&spec, (cb_range){1000, 5000000000}, &window, &diag);
    }
    cb_window_free(&window);
    cb_arena_free(&arena);
    return 0;
}
