#include "bridge/config/profiler_command.h"

#include "base/encoding.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/text.h"
#include "bridge/config/capture_plan.h"
#include "bridge/config/pass_files.h"

/* --capabilities takes lists, and files that hold the profiler's own answer. */
static bool read_capabilities(cbridge_strings *given, cb_arena *arena, cb_diag *diag) {
    enum { MOST_BYTES = 1024 * 1024 };
    const char **items = cb_arena_copy(arena, given->items, given->count, sizeof *items);
    bool ok = items != NULL || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < given->count; i++) {
        if (cb_equal(items[i], "-") || strpbrk(items[i], "./") != NULL || cb_exists(items[i])) {
            cb_buf text = {0};
            ok = cb_read_text(items[i], MOST_BYTES, &text, diag);
            items[i] = cb_arena_text(arena, cb_buf_text(&text));
            cb_buf_free(&text);
        }
    }
    given->items = items;
    return ok;
}

static bool plan_runs(cb_selection *selection, cb_profiler_runs *runs, cb_diag *diag) {
    const cbridge_capture_options *capture = selection->options;
    cb_profiler_request request = cb_profiler_request_of(selection->catalog, capture);
    if (!cb_read_timing(capture, &request.period_ns, &request.duration_ns, diag) ||
        !cb_select_terms(selection, (cb_strings){capture->metrics.items, capture->metrics.count},
                         diag) ||
        !cb_selection_check(selection, diag)) {
        return false;
    }
    cb_selection_warn_of_omissions(selection, diag);
    const size_t count = selection->profiler_counters.count;
    const cb_counter **counters = cb_arena_alloc(&selection->arena, count, sizeof *counters);
    if (counters == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < count; i++) {
        counters[i] = selection->profiler_counters.items[i].counter;
    }
    request.counters.items = counters;
    request.counters.count = count;
    return selection->only_profiler->profiler->plan(&request, &selection->arena, runs, diag);
}

static void write_runs(cb_profiler_runs runs, uint32_t wanted, cb_buf *out, cb_diag *diag) {
    for (size_t i = 0; i < runs.count; i++) {
        const cb_profiler_run *run = &runs.items[i];
        if (wanted != 0 && wanted != i + 1) {
            continue;
        }
        for (size_t word = 0; word < run->argv.count; word++) {
            cb_escape_shell(out, run->argv.items[word]);
            cb_buf_putc(out, word + 1 < run->argv.count ? ' ' : '\n');
        }
        if (runs.count > 1 && cb_given(run->instance)) {
            cb_inform(diag, "merge the output of command %zu with --instance %s", i + 1,
                      run->instance);
        }
    }
}

bool cb_config_profiler(const cb_catalog *catalog, const cb_vendor *vendor,
                        const cbridge_config_options *options, cb_diag *diag) {
    const char *format = vendor->profiler->format;
    cbridge_capture_options capture = options->capture;
    if (capture.metrics.count == 0) {
        return cb_fail_usage(diag, "--format %s needs --metrics, such as dsp.utilization", format);
    }
    if (options->devices.count > 0 || capture.app != NULL || capture.preset != NULL) {
        cb_inform(diag, "--format %s does not use --device, --app or --preset", format);
    }
    const cb_plan no_plan = {0};
    cb_profile no_device;
    cb_profile_init(&no_device, format, CB_ORIGIN_BUILTIN);
    cb_selection selection;
    cb_profiler_runs runs = {0};
    cb_buf lines = {0};
    bool ok = cb_selection_start(&selection, catalog, &no_device, &no_plan, diag);
    selection.only_profiler = vendor;
    selection.options = &capture;
    ok = ok && read_capabilities(&capture.capabilities, &selection.arena, diag) &&
         plan_runs(&selection, &runs, diag) && cb_check_pass(options->pass, runs.count, diag);
    if (ok) {
        const cbridge_strings files = options->capture.capabilities;
        write_runs(runs, options->pass, &lines, diag);
        ok = cb_write_file(options->output, (cb_strings){files.items, files.count}, &lines, diag);
    }
    cb_buf_free(&lines);
    cb_selection_free(&selection);
    cb_profile_free(&no_device);
    return ok;
}
