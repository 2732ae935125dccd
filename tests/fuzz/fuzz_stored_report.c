/* Any bytes as stored reports, set against themselves. */
#include "bridge/compare/gate.h"
#include "bridge/compare/render.h"
#include "bridge/compare/stored.h"
#include "bridge/context.h"

static bool add_runs(void *user, const cb_report_result *report, cb_diag *diag) {
    (void)diag;
    cb_comparison *all = user;
    return CB_PUSH(all->runs, cb_run_of(report, all->runs.count % 2 ? CB_AFTER : CB_BEFORE,
                                        all->least_coverage, &all->arena));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_input input = {0};
    cb_gate gate;
    cb_buf out = {0};
    cb_comparison all = cb_comparison_start(&cb_builtin_catalog);
    if (cb_input_from_bytes(&input, "fuzz", data, size, &diag) && cb_is_stored_report(&input) &&
        cb_read_stored_reports(&input, add_runs, &all, &diag) &&
        cb_read_stored_reports(&input, add_runs, &all, &diag) &&
        cb_gate_parse("a > +1%", &all.arena, &gate, &diag)) {
        cb_compare_runs(&all, &cb_builtin_catalog);
        cb_gate_apply(&gate, &all);
        cb_ab_row *rows = cb_arena_alloc(&all.arena, all.runs.count, sizeof *rows);
        for (size_t i = 0; i < all.runs.count; i++) {
            rows[i] =
                cb_ab_row_of(&all.runs.items[i], i, &(cbridge_compare_options){0}, &all.arena);
        }
        cb_write_comparison(&all, rows, &out);
        cb_render_comparison(&(cb_document){.out = &out, .format = CBRIDGE_FORMAT_HTML}, &all, rows,
                             (cb_strings){0}, true);
    }
    cb_buf_free(&out);
    cb_comparison_free(&all);
    cb_input_close(&input);
    return 0;
}
