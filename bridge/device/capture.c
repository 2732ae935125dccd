#include "bridge/device/capture.h"

#include "base/sys/clock.h"
#include "base/sys/files.h"
#include "base/sys/process.h"
#include "base/sys/socket.h"
#include "base/text.h"
#include "bridge/device/tracer.h"

/* Time for the sources that other processes serve, such as the GPU's, to start. */
#define SETTLING_TIME (250 * CB_MILLISECOND)

typedef struct {
    cb_capture_request *request;
    cb_phone *phone;
    cb_profiler *profiler;
    cb_tracer tracer;
    cb_job starting; /* ends once Perfetto's own sources have started */
    cb_host_process workload;
} session;

bool cb_should_stop(const cbridge_record_options *options) {
    return options->should_stop != NULL && options->should_stop(options->user);
}

static bool start_workload(session *s, cb_diag *diag) {
    cb_arena *arena = &s->phone->arena;
    const char *const variables[] = {
        cb_arena_printf(arena, "ANDROID_SERIAL=%s", s->phone->serial),
        cb_arena_printf(arena, "CBRIDGE_RUN=%zu", s->request->run + 1),
        cb_arena_printf(arena, "CBRIDGE_PASS=%zu", s->request->pass + 1)};
    const int error =
        cb_host_start_shell(&s->workload, s->request->options->run,
                            (cb_strings){variables, CB_COUNT_OF(variables)}, CB_STDERR);
    return error == 0 || cb_fail(diag, "cannot start the --run command: %s", strerror(error));
}

static void end_workload(session *s, bool cut_short, cb_diag *diag) {
    if (cb_host_wait(&s->workload, 0)) {
        s->request->workload_status = s->workload.status;
        return;
    }
    if (!cut_short) {
        cb_warn(diag, "the --run command outlasted the capture and was stopped. To record all of "
                      "it, raise --duration");
    }
    cb_host_stop(&s->workload);
}

static bool all_exited(const session *s) {
    bool exited = s->tracer.job.shell.exited;
    for (size_t i = 0; i < s->profiler->count; i++) {
        exited &= s->profiler->jobs[i].job.shell.exited;
    }
    return exited;
}

static cb_watch watch(const cb_job *job) {
    return (cb_watch){.socket = cb_shell_is_live(&job->shell) ? job->shell.fd : -1};
}

/* Waits a moment, and takes in what the device has sent. A producer whose log nobody reads would
 * block, and stop sampling. */
static bool listen_once(session *s, cb_diag *diag) {
    enum { TRACER, PRODUCER, STARTING, SAMPLER, PROFILERS };
    cb_sampler *sampler = s->request->sampler;
    cb_job *producer = s->request->producer;
    cb_watch fds[PROFILERS + CB_MAX_PROFILER_RUNS] = {watch(&s->tracer.job), watch(producer),
                                                      watch(&s->starting)};
    fds[SAMPLER].socket = cb_shell_is_live(&sampler->shell) ? sampler->shell.fd : -1;
    for (size_t i = 0; i < s->profiler->count; i++) {
        fds[PROFILERS + i] = watch(&s->profiler->jobs[i].job);
    }
    cb_wait_for(fds, PROFILERS + s->profiler->count, cb_now() + CB_POLL_INTERVAL);
    if (fds[SAMPLER].ready) {
        cb_sampler_read(sampler, s->phone, &s->request->sampling);
    }
    bool ok = (!fds[TRACER].ready || cb_shell_read(&s->tracer.job.shell, diag)) &&
              (!fds[STARTING].ready || cb_shell_read(&s->starting.shell, diag)) &&
              (!fds[PRODUCER].ready || cb_shell_read(&producer->shell, diag));
    for (size_t i = 0; ok && i < s->profiler->count; i++) {
        ok = !fds[PROFILERS + i].ready || cb_profiler_read(s->profiler, i, diag);
    }
    return ok;
}

static bool interrupt_all(session *s, cb_diag *diag) {
    bool ok = cb_job_interrupt(s->phone, &s->tracer.job, diag);
    for (size_t i = 0; ok && i < s->profiler->count; i++) {
        ok = cb_job_interrupt(s->phone, &s->profiler->jobs[i].job, diag);
    }
    return ok;
}

/* Until Perfetto ends, or should have, or the user stops it. */
static bool follow(session *s, cb_diag *diag) {
    const cbridge_record_options *options = s->request->options;
    const int64_t start = cb_now(), duration = s->request->duration_ns;
    bool workload_due = cb_given(options->run);
    bool ok = !workload_due || cb_tracer_await_sources(&s->starting, s->phone, diag);
    for (int64_t elapsed = 0; ok && !s->tracer.job.shell.exited && !cb_should_stop(options) &&
                              s->request->sampling.fault == CB_FAULT_NONE &&
                              elapsed - duration < s->phone->adb.timeout_ns;
         elapsed = cb_now() - start) {
        cb_progress(diag, "Recording", (uint64_t)elapsed, (uint64_t)duration);
        if (workload_due && s->starting.shell.exited &&
            (elapsed >= SETTLING_TIME || elapsed >= duration / 4)) {
            workload_due = false;
            ok = start_workload(s, diag);
        }
        ok = ok && listen_once(s, diag);
    }
    cb_progress(diag, "Recording", 1, 1);
    const int64_t lasted = cb_now() - s->tracer.job.released_ns;
    const bool cut_short = cb_should_stop(options) || s->request->sampling.fault != CB_FAULT_NONE;
    if (ok) {
        cb_sampler_stop(s->request->sampler, s->phone, &s->request->sampling);
    }
    if (ok && cut_short) {
        cb_inform(diag, "Stopping early, and keeping what was recorded");
    } else if (ok && workload_due) {
        cb_warn(diag, "the capture ended before the --run command could start");
    } else if (ok && lasted < duration - duration / 10) {
        cb_warn(diag, "perfetto ended early, after %s of %s",
                cb_format_duration(lasted - lasted % CB_MILLISECOND).text,
                cb_format_duration(duration).text);
    }
    end_workload(s, !ok || cut_short, diag);
    return ok;
}

/* Lets the rest end by itself unless there is a reason to hurry, and then interrupts it. */
static bool wind_down(session *s, cb_diag *diag) {
    const cb_shell *perfetto = &s->tracer.job.shell;
    const int64_t timeout = s->phone->adb.timeout_ns;
    bool ok = true;
    for (const int64_t deadline = cb_now() + timeout;
         ok && !all_exited(s) && perfetto->exited && perfetto->status == 0 &&
         !cb_should_stop(s->request->options) && cb_now() < deadline;) {
        ok = listen_once(s, diag);
    }
    ok = ok && interrupt_all(s, diag);
    int64_t end = cb_now();
    if (s->tracer.job.unstoppable && end - s->tracer.job.released_ns < s->request->duration_ns) {
        cb_warn(diag,
                "this device does not let perfetto be stopped, so the capture runs to its end");
        end = s->tracer.job.released_ns + s->request->duration_ns;
    }
    while (ok && !all_exited(s) && cb_now() - end < timeout) {
        ok = listen_once(s, diag);
    }
    return ok && (perfetto->exited ||
                  cb_fail(diag, "timed out: perfetto does not end. Raise --timeout, or restart the "
                                "device"));
}

bool cb_run_capture(cb_capture_request *request, cb_phone *phone, cb_profiler *profiler,
                    cb_diag *diag) {
    session s = {.request = request, .phone = phone, .profiler = profiler};
    const size_t earlier = phone->journal.changes.count;
    const bool pulled = cb_profiler_start(profiler, phone, request->raw_path, diag) &&
                        cb_tracer_init(&s.tracer, phone, request->raw_path, diag) &&
                        cb_tracer_start(&s.tracer, phone, request->config, diag) &&
                        follow(&s, diag) && wind_down(&s, diag) &&
                        cb_tracer_collect(&s.tracer, phone, request->raw_path, diag);
    cb_shell_close(&s.tracer.job.shell);
    cb_shell_close(&s.starting.shell);
    return cb_profiler_save(profiler, pulled ? diag : &(cb_diag){0}) && pulled &&
           cb_changes_undo(phone, earlier, diag);
}
