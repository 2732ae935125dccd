/* cbridge_compare */
#include "bridge/compare/ab_table.h"
#include "bridge/compare/comparison.h"
#include "bridge/compare/gate.h"
#include "bridge/report/analysis.h"
#include "bridge/report/format.h"
#include "bridge/report/values.h"

typedef struct {
    const cbridge_compare_options *options;
    cb_analysis analysis;
    cbridge_format format;
    size_t count;
    const char **inputs; /* the traces, then the device's file */
    cb_gate *gates;
    cb_run *runs;
    cJSON *result;
    cb_arena arena;
} comparison;

static bool prepare(comparison *job, cb_diag *diag) {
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

static bool read_runs(comparison *job, cb_diag *diag) {
    const cbridge_compare_options *options = job->options;
    cb_json_add_int(job->result, "format_version", CB_REPORT_VERSION);
    cJSON *rows = cJSON_AddArrayToObject(job->result, "runs");
    check_repeats(options->before, CB_BEFORE, diag);
    check_repeats(options->after, CB_AFTER, diag);
    for (size_t i = 0; i < job->count; i++) {
        cJSON *report = cb_analyze_file(&job->analysis, job->inputs[i], diag);
        if (report == NULL) {
            return false;
        }
        job->runs[i] = cb_run_of(report, i < options->before.count ? CB_BEFORE : CB_AFTER,
                                 job->analysis.catalog, &job->arena);
        cJSON_Delete(report);
        cb_ab_add_row(rows, i + 1, &job->runs[i], options);
    }
    return !job->arena.failed || cb_fail_memory(diag);
}

static bool fail_tests(const cJSON *tests, cb_diag *diag) {
    const cJSON *test = NULL;
    cb_buf failures = {0};
    cJSON_ArrayForEach (test, tests) {
        if (!cb_member_true(test, "passed")) {
            cb_buf_printf(&failures, "%s--fail-if '%s' on %s: %s", failures.size > 0 ? "\n" : "",
                          cb_json_text(test, "test"), cb_json_text(test, "comparison"),
                          cb_json_text(test, "detail"));
        }
    }
    cb_fail(diag, "%s", cb_buf_text(&failures));
    cb_buf_free(&failures);
    return false;
}

static bool write_result(cbridge *cb, comparison *job, cb_output *output) {
    cb_diag *diag = &cb->diag;
    cJSON *tests = cJSON_AddArrayToObject(job->result, "tests");
    const cJSON *warning = NULL;
    cb_buf out = {0};
    bool passed = true;
    for (size_t i = 0; i < job->options->fail_if.count; i++) {
        passed &= cb_gate_passes(&job->gates[i], cb_member(job->result, "comparisons"), tests);
    }
    cJSON_AddBoolToObject(job->result, "passed", passed);
    if (job->format == CBRIDGE_FORMAT_JSON) {
        cb_json_print(job->result, true, &out);
    } else {
        cb_render_comparison(job->result, job->format, cb_colour_for(cb, job->options->output),
                             &out);
    }
    const bool ok = !out.failed || cb_fail_memory(diag);
    fputs(ok ? cb_buf_text(&out) : "", output->stream);
    cb_buf_free(&out);
    if (!ok || !cb_output_commit(output, diag)) {
        return false;
    }
    cJSON_ArrayForEach (warning, cb_member(job->result, "warnings")) {
        cb_warn(diag, "%s", warning->valuestring);
    }
    return passed || fail_tests(tests, diag);
}

cbridge_status cbridge_compare(cbridge *cb, const cbridge_compare_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_device_facts device = {0};
    cb_output output = {0};
    comparison job = {.options = options,
                      .analysis = {.catalog = &cb->catalog, .device = &device, .app = options->app},
                      .result = cJSON_CreateObject()};
    bool ok =
        prepare(&job, diag) && cb_device_facts_load(&device, &cb->catalog, &options->device, diag);
    if (ok) {
        job.inputs[job.count] = device.profile.path;
        ok = cb_output_open(&output, options->output, (cb_strings){job.inputs, job.count + 1},
                            diag) &&
             read_runs(&job, diag) &&
             cb_compare_runs(job.runs, job.count, &cb->catalog, job.result, diag) &&
             write_result(cb, &job, &output);
    }
    cb_output_discard(&output);
    cJSON_Delete(job.result);
    cb_arena_free(&job.arena);
    cb_device_facts_free(&device);
    return cb_leave(cb, ok);
}
