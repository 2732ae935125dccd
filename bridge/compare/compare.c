/* cbridge_compare */
#include "bridge/compare/gate.h"
#include "bridge/compare/render.h"
#include "bridge/report/analysis.h"
#include "bridge/report/format.h"

typedef struct {
    const cbridge_compare_options *options;
    cb_analysis analysis;
    cbridge_format format;
    size_t count;
    const char **inputs; /* the traces, then the device's file */
    cb_gate *gates;
    cb_run *runs;
    cb_arena arena;
} compare_job;

static bool prepare(compare_job *job, cb_diag *diag) {
    const cbridge_compare_options *options = job->options;
    job->format = cb_format_for(options->format, options->output);
    if (options->before.count == 0 || options->after.count == 0) {
        return cb_fail_usage(
            diag, "a comparison needs at least one trace for --before and one for --after");
    }
    if (job->format == CBRIDGE_FORMAT_HTML || job->format == CBRIDGE_FORMAT_JSONL ||
        job->format > CBRIDGE_FORMAT_CSV) {
        return cb_fail_usage(diag, "a comparison is text, csv, json or md");
    }
    job->count = options->before.count + options->after.count;
    job->inputs = cb_arena_alloc(&job->arena, job->count + 1, sizeof *job->inputs);
    job->runs = cb_arena_alloc(&job->arena, job->count, sizeof *job->runs);
    job->gates = cb_arena_alloc(&job->arena, options->fail_if.count, sizeof *job->gates);
    if (job->inputs == NULL || job->runs == NULL || job->gates == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < job->count; i++) {
        job->inputs[i] = i < options->before.count
                             ? options->before.items[i]
                             : options->after.items[i - options->before.count];
    }
    for (size_t i = 0; i < options->fail_if.count; i++) {
        if (!cb_gate_parse(options->fail_if.items[i], &job->arena, &job->gates[i], diag)) {
            return false;
        }
    }
    return cb_window_parse(options->window, &job->analysis.window, diag);
}

/* A trace given twice on one side would narrow the intervals for nothing. */
static void check_repeats(cbridge_strings traces, cb_group group, cb_diag *diag) {
    for (size_t i = 1; i < traces.count; i++) {
        if (cb_strings_contain((cb_strings){traces.items, i}, traces.items[i])) {
            cb_warn(diag,
                    "%s: is given twice for --%s, so the intervals look narrower than they are",
                    traces.items[i], cb_group_name(group));
            return;
        }
    }
}

static bool read_runs(compare_job *job, cb_diag *diag) {
    const cbridge_compare_options *options = job->options;
    check_repeats(options->before, CB_BEFORE, diag);
    check_repeats(options->after, CB_AFTER, diag);
    for (size_t i = 0; i < job->count; i++) {
        cb_report_result report;
        if (!cb_analyze_file(&job->analysis, job->inputs[i], &report, diag)) {
            cb_result_free(&report);
            return false;
        }
        job->runs[i] = cb_run_of(report.json, i < options->before.count ? CB_BEFORE : CB_AFTER,
                                 job->analysis.catalog, &job->arena);
        cb_result_free(&report);
    }
    return !job->arena.failed || cb_fail_memory(diag);
}

static bool fail_tests(const cb_comparison *all, cb_diag *diag) {
    cb_buf failures = {0};
    for (size_t i = 0; i < all->tests.count; i++) {
        const cb_test_result *result = &all->tests.items[i];
        if (!result->passed) {
            cb_buf_join(&failures, "\n", "--fail-if ");
            cb_buf_printf(&failures, "'%s' on %s: %s", result->test, result->pairing,
                          result->detail);
        }
    }
    cb_fail(diag, "%s", cb_buf_text(&failures));
    cb_buf_free(&failures);
    return false;
}

static bool compare(cbridge *cb, const compare_job *job, cb_output *output) {
    cb_diag *diag = &cb->diag;
    cb_comparison all = {.runs = {job->runs, job->count}};
    cb_buf out = {0};
    cb_compare_runs(&all, &cb->catalog);
    for (size_t i = 0; i < job->options->fail_if.count; i++) {
        cb_gate_apply(&job->gates[i], &all);
    }
    cb_render_comparison(&all, job->options, job->format, cb_colour_for(cb, job->options->output),
                         &out);
    bool ok = (!all.arena.failed && !out.failed) || cb_fail_memory(diag);
    fputs(ok ? cb_buf_text(&out) : "", output->stream);
    ok = ok && cb_output_commit(output, diag);
    for (size_t i = 0; ok && i < all.warnings.count; i++) {
        cb_warn(diag, "%s", all.warnings.items[i]);
    }
    ok = ok && (all.failures == 0 || fail_tests(&all, diag));
    cb_buf_free(&out);
    cb_comparison_free(&all);
    return ok;
}

cbridge_status cbridge_compare(cbridge *cb, const cbridge_compare_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_device_facts device = {0};
    cb_output output = {0};
    compare_job job = {
        .options = options,
        .analysis = {.catalog = &cb->catalog, .device = &device, .app = options->app}};
    bool ok =
        prepare(&job, diag) && cb_device_facts_load(&device, &cb->catalog, &options->device, diag);
    if (ok) {
        job.inputs[job.count] = device.profile.path;
        ok = cb_output_open(&output, options->output, (cb_strings){job.inputs, job.count + 1},
                            diag) &&
             read_runs(&job, diag) && compare(cb, &job, &output);
    }
    cb_output_discard(&output);
    cb_arena_free(&job.arena);
    cb_device_facts_free(&device);
    return cb_leave(cb, ok);
}
