#include "bridge/device/tracer.h"

#include "base/sys/clock.h"
#include "base/sys/process.h"
#include "base/sys/socket.h"
#include "base/text.h"

/* The only folder that perfetto may write to. */
#define TRACE_FOLDER "/data/misc/perfetto-traces/"
#define SERVICE_STATE "getprop init.svc.traced"
/* How long to wait for a line that a release might word differently. */
#define GREETING_TIME (3 * CB_SECOND)

bool cb_tracer_enable(cb_phone *phone, cb_diag *diag) {
    /* Ask again, since putting back an earlier run's changes may have switched it off. */
    const char *state = NULL, *service = NULL, *refusal = NULL;
    if (!cb_phone_ask(phone, CB_SCRIPT("getprop " CB_TRACING_SWITCH), &state, diag) ||
        !cb_phone_ask(phone, CB_SCRIPT(SERVICE_STATE), &service, diag)) {
        return false;
    }
    if (cb_equal(state, "1") || cb_equal(service, "running") ||
        (!cb_given(state) && phone->sdk >= CB_ANDROID_11)) {
        return true;
    }
    /* Only a 0 stops the service again, so the way back must lead through it. */
    if (!cb_change_value(phone, CB_CHANGE_PROPERTY, CB_TRACING_SWITCH, "0", &refusal, diag) ||
        (refusal == NULL &&
         !cb_change_value(phone, CB_CHANGE_PROPERTY, CB_TRACING_SWITCH, "1", &refusal, diag))) {
        return false;
    }
    if (refusal != NULL) {
        return cb_fail(diag, "tracing is off, and %s. Turn on Developer options > System Tracing",
                       refusal);
    }
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    while (cb_phone_ask(phone, CB_SCRIPT(SERVICE_STATE), &service, diag)) {
        if (cb_equal(service, "running")) {
            return true;
        }
        if (cb_now() >= deadline) {
            return cb_fail(diag, "tracing is off: the service traced does not start. Restart the "
                                 "device, or raise --timeout");
        }
        cb_sleep(CB_POLL_INTERVAL);
    }
    return false;
}

bool cb_tracer_init(cb_tracer *tracer, cb_phone *phone, const char *host_path, cb_diag *diag) {
    tracer->path = cb_arena_printf(&phone->arena, TRACE_FOLDER "cbridge-%x-%llx.pftrace",
                                   cb_own_process_id(), (unsigned long long)cb_now());
    return cb_trace_expect(phone, tracer->path, host_path, diag);
}

static bool start_perfetto(cb_job *job, cb_phone *phone, cb_command command, const cb_node *config,
                           cb_diag *diag) {
    cb_buf bytes = {0};
    cb_tree_write_binary(config, &bytes);
    const cb_job_request request = {.name = "perfetto", .command = command, .input = &bytes};
    const bool ok = bytes.failed ? cb_fail_memory(diag) : cb_job_start(phone, &request, job, diag);
    cb_buf_free(&bytes);
    return ok;
}

cb_node *cb_short_config(cb_arena *arena, const char *source, uint32_t buffer_kb,
                         int64_t duration_ns) {
    cb_node *root = cb_tree_new(arena), *buffer = cb_node_add(arena, root, "buffers");
    cb_node_add_number(arena, buffer, "size_kb", buffer_kb);
    cb_node_add_number(arena, buffer, "fill_policy", CB_FILL_DISCARD);
    cb_node_add_text(arena, cb_node_add(arena, cb_node_add(arena, root, "data_sources"), "config"),
                     "name", source);
    cb_node_add_number(arena, root, "duration_ms", (uint64_t)(duration_ns / CB_MILLISECOND));
    return arena->failed ? NULL : root;
}

/* traced_probes serves its sessions in order, on one thread, and an empty session ends only once it
 * has answered. Unlike --background-wait, that works before Android 13, and no frozen app delays
 * it. */
bool cb_tracer_await_sources(cb_job *job, cb_phone *phone, cb_diag *diag) {
    enum { BUFFER_KB = 64 };
    const cb_node *config =
        cb_short_config(&phone->arena, "linux.process_stats", BUFFER_KB, CB_MILLISECOND);
    return config == NULL
               ? cb_fail_memory(diag)
               : start_perfetto(job, phone, CB_SCRIPT("exec perfetto -c - -o -"), config, diag);
}

bool cb_tracer_start(cb_tracer *tracer, cb_phone *phone, const cb_node *config, cb_diag *diag) {
    /* It outlives a lost connection, so that what it has recorded can still be saved. */
    const cb_command command =
        CB_COMMAND("trap '' HUP PIPE; exec perfetto -c - -o \"$1\"", tracer->path);
    cb_shell *shell = &tracer->job.shell;
    bool ok = start_perfetto(&tracer->job, phone, command, config, diag);
    const int64_t deadline = cb_now() + GREETING_TIME;
    while (ok && !shell->exited && strstr(cb_buf_text(&shell->err), "Connected") == NULL &&
           cb_wait_for(&(cb_watch){.socket = shell->fd}, 1, deadline)) {
        ok = cb_shell_read(shell, diag);
    }
    return ok;
}

bool cb_tracer_collect(cb_tracer *tracer, cb_phone *phone, const char *host_path, cb_diag *diag) {
    const cb_shell *shell = &tracer->job.shell;
    uint64_t size = 0;
    if (!cb_phone_file_size(phone, tracer->path, &size, diag)) {
        return false;
    }
    if (size == 0) {
        return cb_fail(diag, "perfetto wrote no trace (%s). Run `cbridge doctor`",
                       cb_phone_complaint(phone, shell));
    }
    if (shell->status != 0) {
        cb_warn(diag, "perfetto failed, so the trace may be incomplete (%s)",
                cb_phone_complaint(phone, shell));
    }
    return cb_phone_pull(phone, tracer->path, size, host_path, diag) &&
           cb_trace_delete(phone, tracer->path, diag);
}
