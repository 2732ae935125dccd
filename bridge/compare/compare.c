/* cbridge_compare */
#include "bridge/compare/gate.h"
#include "bridge/compare/render.h"
#include "bridge/compare/stored.h"
#include "bridge/context.h"
#include "bridge/output.h"
#include "bridge/report/analysis.h"

#include <math.h>

typedef struct {
    const cbridge_compare_options *options;
    cb_analysis analysis;
    cbridge_format format;
    cb_gate *gates;
    cb_comparison all;
    cb_group group;   /* of the file being read */
    const char *file; /* likewise */
} compare_job;

static cbridge_strings files_of(const cbridge_compare_options *options, cb_group group) {
    return group == CB_BEFORE ? options->before : options->after;
}

static bool prepare(compare_job *job, cb_diag *diag) {
    const cbridge_compare_options *options = job->options;
    if (options->before.count == 0 || options->after.count == 0) {
        return cb_fail_usage(
            diag, "a comparison needs at least one run for --before and one for --after");
    }
    job->gates = cb_arena_alloc(&job->all.arena, options->fail_if.count, sizeof *job->gates);
    bool ok = job->gates != NULL || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < options->fail_if.count; i++) {
        ok = cb_gate_parse(options->fail_if.items[i], &job->all.arena, &job->gates[i], diag);
    }
    return ok && cb_window_parse(options->window, &job->analysis.window, diag) &&
           cb_frame_options_parse(options->frames, options->target_fps, &job->analysis.frames,
                                  diag) &&
           cb_by_parse(options->by, &job->analysis.by, diag) &&
           cb_choose_format(&job->format, options->output,
                            CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_MARKDOWN,
                                       CBRIDGE_FORMAT_HTML, CBRIDGE_FORMAT_JSON,
                                       CBRIDGE_FORMAT_CSV),
                            diag);
}

static bool open_output(compare_job *job, const char *profile, cb_output *output, cb_diag *diag) {
    const cbridge_strings before = job->options->before, after = job->options->after;
    const size_t count = before.count + after.count;
    const char **inputs = cb_arena_alloc(&job->all.arena, count + 1, sizeof *inputs);
    if (inputs == NULL) {
        return cb_fail_memory(diag);
    }
    memcpy(inputs, before.items, before.count * sizeof *inputs);
    memcpy(inputs + before.count, after.items, after.count * sizeof *inputs);
    inputs[count] = profile;
    return cb_output_open(output, job->options->output, (cb_strings){inputs, count + 1}, diag);
}

static bool add_run(compare_job *job, const cb_report_result *report, bool stored, cb_diag *diag) {
    cb_comparison *all = &job->all;
    cb_run run = cb_run_of(report, job->group, all->least_coverage, &all->arena);
    run.stored = stored;
    if (stored) {
        run.trace = cb_arena_printf(&all->arena, "%s (in %s)", run.trace, job->file);
    }
    if (cb_given(job->options->by) && !cb_same_name(job->options->by, run.by)) {
        cb_comparison_warn(all, "%s: was not reported with --by %s, so it lacks those figures",
                           job->file, job->options->by);
    }
    return (!all->arena.failed && CB_PUSH(all->runs, run)) || cb_fail_memory(diag);
}

static bool add_stored(void *user, const cb_report_result *report, cb_diag *diag) {
    return add_run(user, report, true, diag);
}

/* A game that slowed evenly has no janky frame by its own median, so every run is held to the
 * target of its device's first run before. A device with none takes another's. 0 is a run's own
 * target. */
static int64_t target_ns_for(const compare_job *job, const char *device) {
    double target_ms = 0;
    for (size_t i = job->all.runs.count; i-- > 0;) {
        const cb_run *run = &job->all.runs.items[i];
        if (run->group == CB_BEFORE && run->target_ms > 0 &&
            (cb_equal(run->device, device) || (job->group == CB_AFTER && target_ms == 0))) {
            target_ms = run->target_ms;
        }
    }
    return job->analysis.frames.target_ns > 0 ? job->analysis.frames.target_ns
                                              : llround(fmin(target_ms, 1e9) * 1e6);
}

/* Only the trace tells its device, so a run from another device than the last is read twice. */
static bool analyze(const compare_job *job, cb_stream *stream, const char *path,
                    cb_report_result *report, cb_diag *diag) {
    const size_t count = job->all.runs.count;
    cb_analysis analysis = job->analysis;
    const int64_t guess_ns =
        target_ns_for(job, count > 0 ? job->all.runs.items[count - 1].device : "");
    analysis.frames.target_ns = guess_ns;
    if (!cb_source_recognize_alone(&stream->source, diag) ||
        !cb_analyze(&analysis, stream, report, diag)) {
        return false;
    }
    analysis.frames.target_ns = target_ns_for(job, report->device);
    if (analysis.frames.target_ns == guess_ns || isnan(report->frames.target_ms)) {
        return true;
    }
    cb_result_free(report);
    return cb_analyze_file(&analysis, path, report, diag);
}

static bool read_file(compare_job *job, const char *path, cb_diag *diag) {
    cb_stream stream = {0};
    cb_report_result report = cb_result_unknown();
    cbridge_source spec =
        job->options->source != NULL ? *job->options->source : (cbridge_source){0};
    spec.path = path;
    const cb_input *input = &stream.source.input;
    bool ok = cb_source_open_file(&stream.source, &spec, job->analysis.catalog, diag);
    job->file = input->name;
    if (ok && cb_is_stored_report(input)) {
        ok = cb_read_stored_reports(input, add_stored, job, diag);
    } else if (ok) {
        ok = analyze(job, &stream, path, &report, diag) && add_run(job, &report, false, diag);
    }
    cb_result_free(&report);
    cb_stream_close(&stream);
    return ok;
}

static bool read_runs(compare_job *job, cb_diag *diag) {
    bool ok = true;
    for (job->group = 0; job->group < CB_GROUPS; job->group++) {
        const cbridge_strings files = files_of(job->options, job->group);
        for (size_t i = 0; ok && i < files.count; i++) {
            if (cb_strings_contain((cb_strings){files.items, i}, files.items[i])) {
                cb_comparison_warn(&job->all,
                                   "%s: is given twice for --%s, so the intervals look narrower "
                                   "than they are",
                                   files.items[i], cb_group_name(job->group));
            }
            ok = read_file(job, files.items[i], diag);
        }
    }
    return ok;
}

static bool check_option(const cb_run *run, const char *flag, const char *stored,
                         const char *wanted, cb_diag *diag) {
    return cb_equal(stored, wanted) ||
           cb_fail(diag,
                   "%s: was reported %s %s%s%s, but this comparison is %s %s%s%s; give report and "
                   "compare the same %s",
                   run->trace, cb_given(stored) ? "with" : "without", flag,
                   cb_given(stored) ? " " : "", stored, cb_given(wanted) ? "with" : "without", flag,
                   cb_given(wanted) ? " " : "", wanted, flag);
}

/* A stored report keeps the app and window that it was made with. Without the flag, stored reports
 * alone need only agree with each other, and may each have a range of its own. */
static bool check_stored(const compare_job *job, cb_diag *diag) {
    const cb_run *runs = job->all.runs.items;
    const char *app = job->options->app, *window = job->options->window;
    bool all_stored = true, ok = true;
    for (size_t i = 0; i < job->all.runs.count; i++) {
        all_stored &= runs[i].stored;
    }
    for (const cb_run *run = runs; ok && run < runs + job->all.runs.count; run++) {
        const bool own_range = all_stored && !cb_given(window) &&
                               cb_equal(run->window_source, "manual") &&
                               cb_equal(runs->window_source, "manual");
        const bool says_window =
            cb_given(run->window) || cb_equal(run->window_source, "whole_trace");
        ok = !run->stored || (check_option(run, "--app", run->app,
                                           cb_given(app) ? app
                                           : all_stored  ? runs->app
                                                         : "",
                                           diag) &&
                              (own_range || !says_window ||
                               check_option(run, "--window", run->window,
                                            cb_given(window) ? window
                                            : all_stored     ? runs->window
                                                             : "",
                                            diag)));
    }
    return ok;
}

/* Text on the terminal has the warnings and errors beside it, so nothing is said in both. */
static bool is_beside_messages(const compare_job *job) {
    return job->format == CBRIDGE_FORMAT_TEXT &&
           (!cb_given(job->options->output) || cb_equal(job->options->output, "-"));
}

static bool fail_tests(const compare_job *job, cb_diag *diag) {
    const cb_comparison *all = &job->all;
    if (is_beside_messages(job)) {
        return cb_fail(diag, "the gate failed; the first lines of the comparison say why");
    }
    cb_buf failures = {0};
    for (size_t i = 0; i < all->tests.count; i++) {
        const cb_test_result *result = &all->tests.items[i];
        if (result->outcome != CB_TEST_PASSED) {
            cb_buf_join(&failures, "\n", "--fail-if ");
            cb_buf_printf(&failures, "\"%s\" on %s: %s", result->test, result->pairing,
                          result->detail);
        }
    }
    cb_fail(diag, "%s", cb_buf_text(&failures));
    cb_buf_free(&failures);
    return false;
}

static void write_result(compare_job *job, bool colour, cb_buf *out) {
    const cbridge_compare_options *options = job->options;
    cb_comparison *all = &job->all;
    cb_ab_row *rows = cb_arena_alloc(&all->arena, all->runs.count, sizeof *rows);
    for (size_t i = 0; rows != NULL && i < all->runs.count; i++) {
        rows[i] = cb_ab_row_of(&all->runs.items[i], i, options, &all->arena);
    }
    const bool beside = is_beside_messages(job);
    const bool for_table = cb_given(options->brightness) || cb_given(options->refresh_rate) ||
                           cb_given(options->network) || cb_given(options->thermal_state) ||
                           cb_given(options->usb_power);
    if (rows == NULL || all->arena.failed) {
        out->failed = true;
    } else if (job->format == CBRIDGE_FORMAT_CSV) {
        cb_write_ab_table(rows, all->runs.count, out);
    } else if (job->format == CBRIDGE_FORMAT_JSON) {
        cb_write_comparison(all, rows, out);
    } else {
        cb_document doc = {.out = out, .format = job->format, .colour = colour && beside};
        cb_render_comparison(&doc, all, rows,
                             (cb_strings){all->warnings.items, beside ? 0 : all->warnings.count},
                             options->all || for_table);
    }
}

static bool compare(cbridge *cb, compare_job *job, cb_output *output) {
    cb_diag *diag = &cb->diag;
    cb_comparison *all = &job->all;
    cb_buf out = {0};
    cb_compare_runs(all, &cb->catalog);
    for (size_t i = 0; i < job->options->fail_if.count; i++) {
        cb_gate_apply(&job->gates[i], all);
    }
    write_result(job, cb->colour, &out);
    bool ok = !out.failed || cb_fail_memory(diag);
    fputs(ok ? cb_buf_text(&out) : "", output->stream);
    cb_buf_free(&out);
    ok = ok && cb_output_commit(output, diag);
    for (size_t i = 0; ok && i < all->warnings.count; i++) {
        cb_warn(diag, "%s", all->warnings.items[i]);
    }
    return ok && (all->failures == 0 || fail_tests(job, diag));
}

cbridge_status cbridge_compare(cbridge *cb, const cbridge_compare_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_device_info device = {0};
    cb_output output = {0};
    compare_job job = {.options = options,
                       .analysis = {.catalog = &cb->catalog,
                                    .device = &device,
                                    .source = options->source,
                                    .app = options->app},
                       .format = options->format,
                       .all = cb_comparison_start(&cb->catalog)};
    const bool ok = prepare(&job, diag) &&
                    cb_device_info_load(&device, &cb->catalog, &options->device, diag) &&
                    open_output(&job, device.profile.path, &output, diag) &&
                    read_runs(&job, diag) && check_stored(&job, diag) && compare(cb, &job, &output);
    cb_output_discard(&output);
    cb_comparison_free(&job.all);
    cb_device_info_free(&device);
    return cb_leave(cb, ok);
}
