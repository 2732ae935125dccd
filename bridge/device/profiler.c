#include "bridge/device/profiler.h"

#include "base/sys/clock.h"
#include "base/text.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/file_names.h"

#include <errno.h>
#include <stdlib.h>

/* A profiler starts first and should end last. */
#define OVERHANG CB_SECOND

static const char *after_setup(const cb_profiler *profiler, cb_phone *phone, const char *script) {
    return cb_arena_printf(&phone->arena, "%s; %s", profiler->tool->setup, script);
}

bool cb_profiler_find(cb_profiler *profiler, cb_phone *phone, cbridge_capture_options *options,
                      cb_diag *diag) {
    const cb_vendor *vendor = profiler->vendor = cb_profiler_vendor(NULL);
    const cb_device_profiler *tool = profiler->tool =
        vendor != NULL && vendor->device != NULL ? vendor->device->profiler : NULL;
    if (tool == NULL) {
        profiler->unusable = "its vendor's profiler cannot be run from here";
        return true;
    }
    if (!cb_phone_run(phone,
                      CB_COMMAND(after_setup(profiler, phone, "command -v \"$1\""), tool->program),
                      diag)) {
        return false;
    }
    if (phone->reply.status != 0) {
        profiler->unusable = cb_arena_printf(
            &phone->arena, "it needs %s, which is not on the device", tool->program);
    }
    if (profiler->unusable != NULL || options->capabilities.count > 0) {
        return true;
    }
    if (!cb_phone_try(phone, CB_SCRIPT(after_setup(profiler, phone, tool->list)),
                      &profiler->listing, diag)) {
        return false;
    }
    if (phone->reply.status != 0) {
        profiler->unusable = cb_arena_printf(&phone->arena, "`%s` fails (%s)", tool->list,
                                             cb_phone_complaint(phone, &phone->reply));
    } else {
        options->capabilities = (cbridge_strings){&profiler->listing, 1};
    }
    return true;
}

static bool plan_jobs(cb_profiler *profiler, cb_phone *phone, const cb_capture_plan *plan,
                      const cbridge_capture_options *options, cb_diag *diag) {
    const size_t count = plan->selection.profiler_counters.count;
    const cb_counter **counters = cb_arena_alloc(&phone->arena, count, sizeof *counters);
    if (counters == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < count; i++) {
        counters[i] = plan->selection.profiler_counters.items[i].counter;
    }
    cb_profiler_request request = cb_profiler_request_of(plan->catalog, options);
    request.counters.items = counters;
    request.counters.count = count;
    request.period_ns = plan->period_given ? plan->period_ns : 0;
    request.duration_ns = plan->duration_ns + OVERHANG;
    cb_profiler_runs runs = {0};
    if (!profiler->vendor->profiler->plan(&request, &phone->arena, &runs, diag)) {
        return false;
    }
    if (runs.count > CB_MAX_PROFILER_RUNS) {
        return cb_fail(diag, "the metrics need more than %d runs of %s at once. Ask for fewer",
                       CB_MAX_PROFILER_RUNS, profiler->tool->program);
    }
    for (; profiler->count < runs.count; profiler->count++) {
        profiler->jobs[profiler->count].plan = runs.items[profiler->count];
    }
    return true;
}

static bool is_planned(const cb_profiler *profiler, const cb_counter *counter) {
    for (size_t i = 0; i < profiler->count; i++) {
        const cb_profiler_run *run = &profiler->jobs[i].plan;
        for (size_t j = 0; j < run->counters.count; j++) {
            if (run->counters.items[j] == counter) {
                return true;
            }
        }
    }
    return false;
}

const char *cb_profiler_wanted_for(const cb_capture_plan *plan, const cb_counter *counter) {
    for (size_t i = 0; i < plan->selection.profiler_counters.count; i++) {
        if (plan->selection.profiler_counters.items[i].counter == counter) {
            return plan->selection.profiler_counters.items[i].wanted_for;
        }
    }
    return counter->name;
}

bool cb_profiler_plan(cb_profiler *profiler, cb_phone *phone, const cb_capture_plan *plan,
                      const cbridge_capture_options *options, cb_diag *diag) {
    if (plan->selection.profiler_counters.count > 0 && profiler->unusable == NULL &&
        !plan_jobs(profiler, phone, plan, options, diag)) {
        return false;
    }
    const char *why = profiler->unusable != NULL ? profiler->unusable : "no capability gives it";
    for (size_t i = 0; i < plan->selection.profiler_counters.count; i++) {
        const cb_profiler_counter *wanted = &plan->selection.profiler_counters.items[i];
        if (is_planned(profiler, wanted->counter)) {
            continue;
        }
        if (wanted->outright) {
            return cb_fail(diag, "%s is unsupported: %s", wanted->wanted_for, why);
        }
        if (!CB_PUSH(profiler->omissions, (cb_omission){.name = wanted->wanted_for, .why = why})) {
            return cb_fail_memory(diag);
        }
    }
    return true;
}

static void end_capture(cb_profiler_job *job) {
    cb_shell_close(&job->job.shell);
    cb_output_discard(&job->output);
    *job = (cb_profiler_job){.plan = job->plan};
}

bool cb_profiler_start(cb_profiler *profiler, cb_phone *phone, const char *trace, cb_diag *diag) {
    for (size_t i = 0; i < profiler->count; i++) {
        cb_profiler_job *job = &profiler->jobs[i];
        const char *program = profiler->tool->program, *instance = job->plan.instance;
        const char *label = cb_arena_printf(&phone->arena, "%s%s%s", program,
                                            cb_given(instance) ? "-" : "", instance);
        const cb_job_request request = {
            .name = program,
            .command = {after_setup(profiler, phone, "cat /proc/uptime; exec \"$@\""),
                        job->plan.argv}};
        end_capture(job);
        job->label = label;
        job->path = cb_labelled_path(&phone->arena, trace, label, ".txt");
        if (!cb_output_open(&job->output, job->path, (cb_strings){0}, diag) ||
            !cb_job_start(phone, &request, &job->job, diag)) {
            return false;
        }
    }
    return true;
}

static bool take_line(const cb_device_profiler *tool, cb_profiler_job *job, const char *line,
                      int64_t arrived, cb_diag *diag) {
    int64_t time = 0;
    if (!job->anchored) {
        job->anchored = cb_parse_uptime(line, &time);
        job->bounds = cb_timer_bounds_from(job->job.released_ns, time);
        return job->anchored || cb_fail(diag, "cannot read the device's clock from /proc/uptime");
    }
    if (tool->sample_time(line, &time)) {
        cb_timer_bounds_add(&job->bounds, time, arrived);
    }
    fprintf(job->output.stream, "%s\n", line);
    return true;
}

/* A last line without an end was cut off, and is dropped. */
bool cb_profiler_read(cb_profiler *profiler, size_t index, cb_diag *diag) {
    cb_profiler_job *job = &profiler->jobs[index];
    cb_buf *text = &job->job.shell.out;
    if (!cb_shell_read(&job->job.shell, diag)) {
        return false;
    }
    const int64_t arrived = cb_now();
    size_t used = 0;
    char *end = NULL;
    while (used < text->size &&
           (end = memchr(text->data + used, '\n', text->size - used)) != NULL) {
        *end = '\0';
        if (!take_line(profiler->tool, job, text->data + used, arrived, diag)) {
            return false;
        }
        used = (size_t)(end + 1 - text->data);
    }
    cb_buf_drop_front(text, used);
    return true;
}

bool cb_profiler_save(cb_profiler *profiler, cb_diag *diag) {
    bool ok = true;
    for (size_t i = 0; i < profiler->count; i++) {
        cb_profiler_job *job = &profiler->jobs[i];
        if (job->output.stream != NULL && job->bounds.samples > 0) {
            ok = cb_output_commit(&job->output, diag) && ok;
        }
        cb_output_discard(&job->output);
    }
    return ok;
}

bool cb_profiler_move(cb_profiler *profiler, const char *trace, cb_diag *diag) {
    for (size_t i = 0; i < profiler->count; i++) {
        cb_profiler_job *job = &profiler->jobs[i];
        const char *path = cb_labelled_path(&profiler->arena, trace, job->label, ".txt");
        path = job->bounds.samples > 0 ? cb_side_path(&profiler->arena, trace, path, diag) : path;
        if (job->bounds.samples > 0 && !cb_rename(job->path, path)) {
            return cb_fail(diag, "%s: cannot write: %s", path, strerror(errno));
        }
        job->path = path;
    }
    return true;
}

bool cb_profiler_offset(const cb_profiler *profiler, cbridge_measured_offset *offset) {
    cb_timer_bounds bounds = {0};
    for (size_t i = 0; i < profiler->count; i++) {
        cb_timer_bounds_join(&bounds, &profiler->jobs[i].bounds);
    }
    return cb_timer_bounds_result(&bounds, &offset->offset_ns, &offset->uncertainty_ns);
}

void cb_profiler_free(cb_profiler *profiler) {
    for (size_t i = 0; i < profiler->count; i++) {
        end_capture(&profiler->jobs[i]);
    }
    free(profiler->omissions.items);
    cb_arena_free(&profiler->arena);
}
