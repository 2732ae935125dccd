#include "bridge/device/changes.h"

#include "base/text.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/file_names.h"
#include "bridge/device/wait.h"

bool cb_changes_open(cb_phone *phone, cb_diag *diag) {
    /* The same by cable and by network, unlike adb's serial. */
    const char *hardware = cb_phone_property(phone, "ro.serialno");
    return cb_journal_open(&phone->journal, cb_given(hardware) ? hardware : phone->serial, diag);
}

static bool read_value(cb_phone *phone, const cb_change *change, const char **value,
                       cb_diag *diag) {
    const char *script =
        change->kind == CB_CHANGE_PROPERTY ? "getprop \"$1\"" : "settings get global \"$1\"";
    return cb_phone_ask(phone, CB_COMMAND(script, change->name), value, diag) &&
           (phone->reply.status == 0 ||
            cb_fail(diag, "cannot read the %s %s (%s)", cb_change_kind_name(change->kind),
                    change->name, cb_phone_complaint(phone, &phone->reply)));
}

/* Reads it back, because some devices ignore a write without saying so. */
static bool write_value(cb_phone *phone, const cb_change *change, const char *value,
                        const char **refusal, cb_diag *diag) {
    const char *script = change->kind == CB_CHANGE_PROPERTY ? "setprop \"$1\" \"$2\""
                         : cb_equal(value, "null")          ? "settings delete global \"$1\""
                                                            : "settings put global \"$1\" \"$2\"";
    if (!cb_phone_run(phone, CB_COMMAND(script, change->name, value), diag)) {
        return false;
    }
    const char *complaint = cb_phone_complaint(phone, &phone->reply), *now = NULL;
    if (!read_value(phone, change, &now, diag)) {
        return false;
    }
    *refusal = cb_equal(now, value)
                   ? NULL
                   : cb_arena_printf(&phone->arena, "the device refuses to set the %s %s (%s)",
                                     cb_change_kind_name(change->kind), change->name, complaint);
    return true;
}

bool cb_change_value(cb_phone *phone, cb_change_kind kind, const char *name, const char *value,
                     const char **refusal, cb_diag *diag) {
    cb_change change = {.kind = kind, .name = name, .after = cb_arena_text(&phone->arena, value)};
    *refusal = NULL;
    return read_value(phone, &change, &change.before, diag) &&
           (cb_equal(change.before, value) || (cb_journal_add(&phone->journal, change, diag) &&
                                               write_value(phone, &change, value, refusal, diag)));
}

static bool undo_value(cb_phone *phone, const cb_change *change, bool *undone, cb_diag *diag) {
    const char *now = NULL, *refusal = NULL;
    if (!read_value(phone, change, &now, diag)) {
        return false;
    }
    /* Any other value is a restart's doing, or someone else's. */
    if (cb_equal(now, change->after) &&
        !write_value(phone, change, change->before, &refusal, diag)) {
        return false;
    }
    if (refusal != NULL) {
        cb_warn(diag, "%s back to '%s'", refusal, change->before);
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

static bool signal_if_running(cb_phone *phone, const cb_change *entry, const char *signal,
                              bool *running, cb_diag *diag) {
    return is_running(phone, entry, running, diag) &&
           (!*running ||
            cb_phone_run(phone, CB_COMMAND("kill -$1 $2", signal, pid_of(phone, entry)), diag));
}

bool cb_job_interrupt(cb_phone *phone, const cb_job *job, cb_diag *diag) {
    bool running = false;
    return job->shell.exited || signal_if_running(phone, &job->entry, "INT", &running, diag);
}

static bool undo_process(cb_phone *phone, const cb_change *entry, bool *undone, cb_diag *diag) {
    static const char *const signals[] = {"INT", "KILL"};
    bool ok = true, running = true;
    for (size_t i = 0; ok && running && i < CB_COUNT_OF(signals); i++) {
        ok = signal_if_running(phone, entry, signals[i], &running, diag);
        const int64_t deadline = cb_now() + phone->adb.timeout_ns;
        while (ok && running && (ok = is_running(phone, entry, &running, diag)) && running &&
               cb_now() < deadline) {
            cb_sleep(CB_POLL_INTERVAL);
        }
    }
    if (ok && running) {
        cb_warn(diag, "cannot stop %s, process %s", entry->name, pid_of(phone, entry));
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
    const cb_change change = {
        .kind = CB_CHANGE_TRACE, .name = path, .file = cb_absolute_path(&phone->arena, host_path)};
    return cb_journal_add(&phone->journal, change, diag);
}

bool cb_trace_delete(cb_phone *phone, const char *path, cb_diag *diag) {
    if (!cb_phone_run(phone, CB_COMMAND("rm -f \"$1\"", path), diag)) {
        return false;
    }
    if (phone->reply.status != 0) {
        cb_warn(diag, "cannot delete %s on the device (%s)", path,
                cb_phone_complaint(phone, &phone->reply));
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
            cb_warn(diag, "%s. The trace stays on the device: fetch it with `adb pull %s`",
                    attempt.message, change.name);
            return cb_phone_run(phone, CB_SCRIPT("true"), diag) &&
                   cb_journal_remove(&phone->journal, index, diag);
        }
        cb_warn(diag, "saved an unfinished capture as %s", path);
    }
    return cb_trace_delete(phone, change.name, diag);
}

static bool undo(cb_phone *phone, size_t index, cb_diag *diag) {
    const cb_change *change = &phone->journal.changes.items[index];
    if (change->kind == CB_CHANGE_TRACE) {
        return rescue_trace(phone, index, diag);
    }
    bool undone = true;
    return (change->kind == CB_CHANGE_PROCESS ? undo_process(phone, change, &undone, diag)
                                              : undo_value(phone, change, &undone, diag)) &&
           (!undone || cb_journal_remove(&phone->journal, index, diag));
}

bool cb_changes_undo(cb_phone *phone, size_t from, cb_diag *diag) {
    for (size_t i = phone->journal.changes.count; i > from; i--) {
        if (!undo(phone, i - 1, diag)) {
            return cb_fail_in(diag, "the device is not restored yet, so run `cbridge doctor "
                                    "--restore` once it is connected");
        }
    }
    return phone->journal.changes.count == from ||
           cb_fail(diag,
                   "the device is not fully restored. Try `cbridge doctor --restore`; to give up, "
                   "delete %s",
                   phone->journal.path);
}

bool cb_changes_undo_earlier(cb_phone *phone, cb_diag *diag) {
    if (phone->journal.changes.count > 0) {
        cb_inform(diag, "Putting back what an earlier cbridge left changed on %s", phone->serial);
    }
    return cb_changes_undo(phone, 0, diag);
}

bool cb_changes_begin(cb_phone *phone, const cbridge_connection *connection, cb_diag *diag) {
    return cb_phone_connect(phone, connection, diag) && cb_changes_open(phone, diag) &&
           cb_changes_undo_earlier(phone, diag);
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
