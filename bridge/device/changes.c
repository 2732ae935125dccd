#include "bridge/device/changes.h"

#include "base/sys/clock.h"
#include "base/text.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/file_names.h"
#include "vendors/device.h"
#include "vendors/vendor.h"

bool cb_changes_open(cb_phone *phone, cb_diag *diag) {
    /* The same by cable and by network, unlike adb's serial. But every emulator has the same. */
    const char *hardware = cb_phone_property(phone, "ro.serialno");
    const bool own = cb_given(hardware) && !cb_starts_with(hardware, "EMULATOR");
    return cb_journal_open(&phone->journal, own ? hardware : phone->serial, diag);
}

static const char *refusal_of(cb_phone *phone, const char *verb, const cb_change *change) {
    return cb_arena_printf(&phone->arena, "the device refuses to %s the %s %s (%s)", verb,
                           cb_change_kind_name(change->kind), change->name,
                           cb_phone_complaint(phone, &phone->reply));
}

/* A journal holds only a switch's name, never a script to run. */
static cb_device_switch switch_named(const char *name) {
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        const cb_vendor_device *device = (*vendor)->device;
        for (int i = 0; device != NULL && i < 2; i++) {
            const cb_device_switch *known =
                i == 0 ? device->counter_switch : device->service_switch;
            if (known != NULL && cb_equal(known->name, name)) {
                return *known;
            }
        }
    }
    return (cb_device_switch){.read = "exit 1", .write = "exit 1"};
}

static bool read_value(cb_phone *phone, const cb_change *change, const char **value,
                       const char **refusal, cb_diag *diag) {
    const char *script = change->kind == CB_CHANGE_SWITCH     ? switch_named(change->name).read
                         : change->kind == CB_CHANGE_PROPERTY ? "getprop \"$1\""
                                                              : "settings get global \"$1\"";
    if (!cb_phone_try(phone, CB_COMMAND(script, change->name), value, diag)) {
        return false;
    }
    *refusal = phone->reply.status != 0 ? refusal_of(phone, "read", change) : NULL;
    return true;
}

/* Reads it back, because some devices ignore a write without saying so. */
static bool write_value(cb_phone *phone, const cb_change *change, const char *value,
                        const char **refusal, cb_diag *diag) {
    const char *script = change->kind == CB_CHANGE_SWITCH     ? switch_named(change->name).write
                         : change->kind == CB_CHANGE_PROPERTY ? "setprop \"$1\" \"$2\""
                         : cb_equal(value, "null")            ? "settings delete global \"$1\""
                                                              : "settings put global \"$1\" \"$2\"";
    if (!cb_phone_run(phone, CB_COMMAND(script, change->name, value), diag)) {
        return false;
    }
    const char *ignored = refusal_of(phone, "set", change), *now = NULL;
    if (!read_value(phone, change, &now, refusal, diag)) {
        return false;
    }
    if (*refusal == NULL && !cb_equal(now, value)) {
        *refusal = ignored;
    }
    return true;
}

bool cb_change_value(cb_phone *phone, cb_change_kind kind, const char *name, const char *value,
                     const char **refusal, cb_diag *diag) {
    cb_change change = {.kind = kind, .name = name, .after = cb_arena_text(&phone->arena, value)};
    return read_value(phone, &change, &change.before, refusal, diag) &&
           (*refusal != NULL || cb_equal(change.before, value) ||
            (cb_journal_add(&phone->journal, change, diag) &&
             write_value(phone, &change, value, refusal, diag)));
}

static bool undo_value(cb_phone *phone, const cb_change *change, bool *undone, cb_diag *diag) {
    const char *now = NULL, *refusal = NULL;
    if (!read_value(phone, change, &now, &refusal, diag)) {
        return false;
    }
    /* Any other value is a restart's doing, or someone else's. */
    if (refusal == NULL && cb_equal(now, change->after) &&
        !write_value(phone, change, change->before, &refusal, diag)) {
        return false;
    }
    if (refusal != NULL) {
        cb_warn(diag, "%s, which was '%s'", refusal, change->before);
        *undone = false;
    }
    return true;
}

bool cb_job_start(cb_phone *phone, const cb_job_request *request, cb_job *job, cb_diag *diag) {
    /* The shell names itself, and goes on only once that is in the journal. */
    cb_command held = request->command;
    held.script = cb_arena_printf(&phone->arena, "cat /proc/$$/stat; read -r go || exit; %s",
                                  request->command.script);
    cb_shell *shell = &job->shell;
    bool ok = cb_phone_open_shell(phone, held, shell, diag);
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    while (ok && !shell->exited && !cb_ends_with(cb_buf_text(&shell->out), "\n")) {
        ok = cb_shell_await(shell, deadline, diag);
    }
    cb_process process;
    if (!ok || !cb_parse_process(cb_buf_text(&shell->out), &process)) {
        return ok && cb_fail(diag, "cannot start %s: the device's shell does not tell its id (%s)",
                             request->name, cb_phone_complaint(phone, shell));
    }
    cb_buf_clear(&shell->out);
    job->entry = (cb_change){.kind = CB_CHANGE_PROCESS,
                             .name = request->name,
                             .boot = phone->boot,
                             .pid = process.pid,
                             .started = process.started,
                             .file = request->pid_file};
    cb_buf input = {0};
    cb_buf_putc(&input, '\n');
    if (request->input != NULL) {
        cb_buf_append(&input, cb_buf_text(request->input), request->input->size);
    }
    ok = input.failed ? cb_fail_memory(diag) : cb_journal_add(&phone->journal, job->entry, diag);
    job->released_ns = cb_now();
    ok = ok && cb_shell_feed(shell, input.data, input.size, diag);
    cb_buf_free(&input);
    return ok;
}

static const char *pid_of(cb_phone *phone, const cb_change *entry) {
    return cb_arena_printf(&phone->arena, "%lld", (long long)entry->pid);
}

static bool is_running(cb_phone *phone, const cb_change *entry, bool *running, cb_diag *diag) {
    cb_process process;
    const bool ok =
        cb_phone_run(phone, CB_COMMAND("cat /proc/$1/stat", pid_of(phone, entry)), diag);
    *running = ok && cb_equal(entry->boot, phone->boot) &&
               cb_parse_process(cb_buf_text(&phone->reply.out), &process) &&
               process.started == entry->started;
    return ok;
}

/* SELinux may forbid the shell to signal perfetto, which runs in a domain of its own. */
static bool send_signal(cb_phone *phone, const cb_change *entry, const char *signal, bool *refused,
                        cb_diag *diag) {
    bool running = false;
    *refused = false;
    return is_running(phone, entry, &running, diag) &&
           (!running ||
            (cb_phone_run(phone, CB_COMMAND("kill -$1 $2", signal, pid_of(phone, entry)), diag) &&
             (phone->reply.status == 0 || is_running(phone, entry, refused, diag))));
}

bool cb_job_interrupt(cb_phone *phone, cb_job *job, cb_diag *diag) {
    return job->shell.exited || send_signal(phone, &job->entry, "INT", &job->unstoppable, diag);
}

static bool undo_process(cb_phone *phone, const cb_change *entry, bool *undone, cb_diag *diag) {
    static const char *const signals[] = {"INT", "KILL"};
    bool ok = true, running = true, refused = false;
    for (size_t i = 0; ok && running && i < CB_COUNT_OF(signals); i++) {
        ok = send_signal(phone, entry, signals[i], &refused, diag);
        const int64_t deadline = cb_now() + phone->adb.timeout_ns;
        while (ok && (ok = is_running(phone, entry, &running, diag)) && running && !refused &&
               cb_now() < deadline) {
            cb_sleep(CB_POLL_INTERVAL);
        }
    }
    if (ok && running) {
        cb_warn(diag, "cannot stop %s, process %s. Let it end", entry->name, pid_of(phone, entry));
        *undone = false;
        return true;
    }
    return ok && (!cb_given(entry->file) ||
                  cb_phone_run(phone,
                               CB_COMMAND("[ \"$(cat \"$1\")\" = $2 ] && rm \"$1\"", entry->file,
                                          pid_of(phone, entry)),
                               diag));
}

bool cb_trace_expect(cb_phone *phone, const char *path, const char *host_path, cb_diag *diag) {
    const char *file = cb_given(host_path) ? cb_absolute_path(&phone->arena, host_path) : NULL;
    const cb_change change = {.kind = CB_CHANGE_TRACE, .name = path, .file = file};
    return cb_journal_add(&phone->journal, change, diag);
}

bool cb_trace_delete(cb_phone *phone, const char *path, cb_diag *diag) {
    /* Android 10's shell may not delete a trace, but perfetto may write over it. The bytes are a
     * config that records nothing: buffers { size_kb: 64 } duration_ms: 1. */
    static const char script[] = "rm -f \"$1\" && exit; printf '\\012\\002\\010\\100\\030\\001' | "
                                 "perfetto -c - -o \"$1\" 2>/dev/null && echo emptied; exit 1";
    if (!cb_phone_run(phone, CB_COMMAND(script, path), diag)) {
        return false;
    }
    if (phone->reply.status != 0) {
        cb_warn(diag, "cannot delete %s on the device (%s)%s", path,
                cb_phone_complaint(phone, &phone->reply),
                phone->reply.out.size > 0 ? ", so it was emptied" : "");
    }
    for (size_t i = 0; i < phone->journal.changes.count; i++) {
        const cb_change *change = &phone->journal.changes.items[i];
        if (change->kind == CB_CHANGE_TRACE && cb_equal(change->name, path)) {
            return cb_journal_remove(&phone->journal, i, diag);
        }
    }
    return true;
}

/* A recording is never thrown away: it moves to the host, or else stays where it is. */
static bool rescue_trace(cb_phone *phone, size_t index, cb_diag *diag) {
    const cb_change change = phone->journal.changes.items[index];
    uint64_t size = 0;
    if (!cb_phone_file_size(phone, change.name, &size, diag)) {
        return false;
    }
    if (size > 0 && cb_given(change.file)) {
        const char *path = cb_unused_path(&phone->arena, change.file);
        cb_diag attempt = *diag;
        if (!cb_phone_pull(phone, change.name, size, path, &attempt)) {
            cb_warn(diag, "%s. The trace stays on the device: fetch it with `%s pull %s`",
                    attempt.message, phone->adb_words, change.name);
            return cb_phone_run(phone, CB_SCRIPT("true"), diag) &&
                   cb_journal_remove(&phone->journal, index, diag);
        }
        cb_warn(diag, "saved an unfinished capture as %s", path);
    }
    return cb_trace_delete(phone, change.name, diag);
}

/* Once a process is found `still_running`, its trace and the tracing service must stay too. */
static bool undo(cb_phone *phone, size_t index, bool *still_running, cb_diag *diag) {
    const cb_change *change = &phone->journal.changes.items[index];
    if (*still_running &&
        (change->kind == CB_CHANGE_TRACE || cb_equal(change->name, CB_TRACING_SWITCH))) {
        return true;
    }
    if (change->kind == CB_CHANGE_TRACE) {
        return rescue_trace(phone, index, diag);
    }
    if (change->kind == CB_CHANGE_FILE) {
        return cb_phone_run(phone, CB_COMMAND("rm -f \"$1\"", change->name), diag) &&
               cb_journal_remove(&phone->journal, index, diag);
    }
    const bool process = change->kind == CB_CHANGE_PROCESS;
    bool undone = true;
    const bool ok = process ? undo_process(phone, change, &undone, diag)
                            : undo_value(phone, change, &undone, diag);
    *still_running |= process && !undone;
    return ok && (!undone || cb_journal_remove(&phone->journal, index, diag));
}

bool cb_changes_undo(cb_phone *phone, size_t from, cb_diag *diag) {
    bool still_running = false;
    for (size_t i = phone->journal.changes.count; i > from; i--) {
        if (!undo(phone, i - 1, &still_running, diag)) {
            return cb_fail_in(diag, "the device is not restored yet, so run `cbridge doctor "
                                    "--restore` once it is connected");
        }
    }
    return phone->journal.changes.count == from ||
           cb_fail(diag, "the device is not fully restored. Try `%s`; to give up, delete %s",
                   phone->restore_words, phone->journal.path);
}

bool cb_changes_begin(cb_phone *phone, const cbridge_connection *connection, cb_diag *diag) {
    if (!cb_phone_connect(phone, connection, diag) || !cb_changes_open(phone, diag)) {
        return false;
    }
    if (phone->journal.changes.count > 0) {
        cb_inform(diag, "Putting back what an earlier cbridge left changed on %s", phone->serial);
    }
    return cb_changes_undo(phone, 0, diag);
}

bool cb_changes_end(cb_phone *phone, bool ok, cb_diag *diag) {
    if (ok) {
        return cb_changes_undo(phone, 0, diag);
    }
    cb_diag undoing = *diag;
    if (!cb_changes_undo(phone, 0, &undoing)) {
        cb_warn(diag, "%s", undoing.message);
    }
    return false;
}
