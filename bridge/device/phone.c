#include "bridge/device/phone.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/sys/clock.h"
#include "base/sys/process.h"
#include "base/text.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/discovery.h"

#include <stdlib.h>

#define USUAL_TIMEOUT (15 * CB_SECOND)
#define MAX_TIMEOUT (3600 * CB_SECOND)

bool cb_phone_list(cb_phone *phone, const cbridge_connection *connection, cb_adb_devices *listed,
                   cb_diag *diag) {
    int64_t timeout = USUAL_TIMEOUT;
    if (cb_given(connection->timeout) && (!cb_parse_duration(connection->timeout, &timeout) ||
                                          timeout <= 0 || timeout > MAX_TIMEOUT)) {
        return cb_fail_usage(diag, "--timeout %s: write a time of up to 60min, such as 30s",
                             connection->timeout);
    }
    return cb_adb_open(&phone->adb, timeout, diag) &&
           cb_adb_list(&phone->adb, &phone->arena, listed, diag);
}

bool cb_phone_choose(cb_phone *phone, const cbridge_connection *connection, cb_adb_devices listed,
                     cb_trouble *trouble) {
    const char *serial =
        cb_given(connection->serial) ? connection->serial : getenv("ANDROID_SERIAL");
    const cb_adb_device *device = cb_choose_device(&phone->arena, listed, serial, trouble);
    phone->serial = device != NULL ? device->serial : NULL;
    phone->adb_words = "adb";
    phone->restore_words = "cbridge doctor --restore";
    if (device != NULL && listed.count > 1) {
        cb_buf word = {0};
        cb_escape_host_shell(&word, device->serial);
        phone->adb_words = cb_arena_printf(&phone->arena, "adb -s %s", cb_buf_text(&word));
        phone->restore_words = cb_arena_printf(&phone->arena, "%s --serial %s",
                                               phone->restore_words, cb_buf_text(&word));
        cb_buf_free(&word);
    }
    return device != NULL;
}

bool cb_phone_identify(cb_phone *phone, cb_diag *diag) {
    if (!cb_phone_ask(phone, CB_SCRIPT("getprop"), &phone->properties, diag) ||
        !cb_phone_ask(phone, CB_SCRIPT("cat /proc/sys/kernel/random/boot_id"), &phone->boot,
                      diag)) {
        return false;
    }
    int64_t sdk = 0;
    if (!cb_parse_int(cb_phone_property(phone, "ro.build.version.sdk"), &sdk) || sdk > UINT16_MAX) {
        return cb_fail(diag, "%s does not run Android: `getprop` gives no API level",
                       phone->serial);
    }
    if (sdk < CB_ANDROID_9) {
        return cb_fail(diag,
                       "%s has API level %d, and Perfetto needs Android 9 (level %d) or later",
                       phone->serial, (int)sdk, CB_ANDROID_9);
    }
    phone->sdk = (uint32_t)sdk;
    return true;
}

/* What the bus shows is more exact than "no device" or "no permission". */
static bool fail_to_choose(cb_phone *phone, cb_adb_devices listed, cb_trouble trouble,
                           cb_diag *diag) {
    cb_troubles on_bus = {0};
    if (phone->adb.address.local) {
        cb_usb_troubles(&phone->arena, listed, &on_bus);
    }
    const bool explained =
        on_bus.count > 0 &&
        (listed.count == 0 || (listed.count == 1 && listed.items[0].state == CB_ADB_NO_PERMISSION));
    for (size_t i = explained ? 1 : 0; i < on_bus.count; i++) {
        cb_warn(diag, "%s. %s", on_bus.items[i].what, on_bus.items[i].fix);
    }
    trouble = explained ? on_bus.items[0] : trouble;
    return cb_fail(diag, "%s. %s", trouble.what, trouble.fix);
}

bool cb_phone_connect(cb_phone *phone, const cbridge_connection *connection, cb_diag *diag) {
    cb_adb_devices listed;
    cb_trouble trouble;
    if (!cb_phone_list(phone, connection, &listed, diag)) {
        return false;
    }
    return cb_phone_choose(phone, connection, listed, &trouble)
               ? cb_phone_identify(phone, diag)
               : fail_to_choose(phone, listed, trouble, diag);
}

void cb_phone_close(cb_phone *phone) {
    cb_shell_close(&phone->reply);
    cb_journal_close(&phone->journal);
    cb_arena_free(&phone->arena);
}

const char *cb_phone_property(cb_phone *phone, const char *name) {
    return cb_parse_property(&phone->arena, phone->properties, name);
}

bool cb_phone_open_shell(const cb_phone *phone, cb_command command, cb_shell *shell,
                         cb_diag *diag) {
    cb_buf text = {0};
    cb_buf_puts(&text, "set --");
    for (size_t i = 0; i < command.words.count; i++) {
        cb_buf_putc(&text, ' ');
        cb_escape_shell(&text, command.words.items[i]);
    }
    cb_buf_printf(&text, "; %s", command.script);
    const bool ok = text.failed ? cb_fail_memory(diag)
                                : cb_shell_open(shell, &phone->adb, phone->serial, text.data, diag);
    cb_buf_free(&text);
    return ok;
}

bool cb_phone_run(cb_phone *phone, cb_command command, cb_diag *diag) {
    cb_shell *shell = &phone->reply;
    cb_shell_close(shell);
    bool ok = cb_phone_open_shell(phone, command, shell, diag);
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    while (ok && !shell->exited) {
        ok = cb_shell_await(shell, deadline, diag);
    }
    return ok;
}

bool cb_phone_ask(cb_phone *phone, cb_command command, const char **answer, cb_diag *diag) {
    if (!cb_phone_run(phone, command, diag)) {
        return false;
    }
    const char *text = cb_buf_text(&phone->reply.out);
    *answer = cb_arena_span(&phone->arena, text, strlen(text) - (cb_ends_with(text, "\n") ? 1 : 0));
    return !phone->arena.failed || cb_fail_memory(diag);
}

bool cb_phone_try(cb_phone *phone, cb_command command, const char **answer, cb_diag *diag) {
    if (cb_phone_ask(phone, command, answer, &(cb_diag){0})) {
        return true;
    }
    if (!cb_phone_ask(phone, CB_SCRIPT("echo no answer >&2; exit 124"), answer, diag)) {
        return false;
    }
    cb_warn(diag, "going on without an answer to `%s`. A longer --timeout may get one",
            command.script);
    return true;
}

const char *cb_phone_complaint(cb_phone *phone, const cb_shell *shell) {
    enum { LINES = 3 };
    const cb_buf *said = shell->err.size > 0 ? &shell->err : &shell->out;
    const cb_strings lines = cb_split(&phone->arena, cb_buf_text(said), '\n');
    const char *text = cb_arena_printf(&phone->arena, "status %d", shell->status);
    for (size_t i = lines.count > LINES ? lines.count - LINES : 0; i < lines.count; i++) {
        text = cb_arena_printf(&phone->arena, "%s; %.200s", text, lines.items[i]);
    }
    return text;
}

bool cb_phone_file_size(cb_phone *phone, const char *path, uint64_t *size, cb_diag *diag) {
    const char *answer = NULL;
    int64_t number = 0;
    if (!cb_phone_ask(
            phone,
            CB_COMMAND("[ -e \"$1\" ] || exec echo 0; stat -c %s \"$1\" || wc -c <\"$1\"", path),
            &answer, diag)) {
        return false;
    }
    if (!cb_parse_int(answer, &number) || number < 0) {
        return cb_fail(diag, "cannot read %s on the device (%s)", path,
                       cb_phone_complaint(phone, &phone->reply));
    }
    *size = (uint64_t)number;
    return true;
}

/* Through cat, because `adb pull` may not read Perfetto's folder on Android 9. */
bool cb_phone_pull(cb_phone *phone, const char *from, uint64_t size, const char *to,
                   cb_diag *diag) {
    cb_output output;
    if (!cb_output_open(&output, to, (cb_strings){0}, diag)) {
        return false;
    }
    cb_shell shell = {0};
    bool ok = cb_phone_open_shell(phone, CB_COMMAND("cat \"$1\"", from), &shell, diag);
    shell.sink = output.stream;
    while (ok && !shell.exited && shell.sunk <= size) {
        cb_progress(diag, "Pulling the trace", shell.sunk, size);
        ok = cb_shell_await(&shell, cb_now() + phone->adb.timeout_ns, diag);
    }
    cb_progress(diag, "Pulling the trace", size, size);
    if (ok && (shell.status != 0 || shell.sunk != size)) {
        ok =
            cb_fail(diag, "the device sent %llu of %llu bytes (%s)", (unsigned long long)shell.sunk,
                    (unsigned long long)size, cb_phone_complaint(phone, &shell));
    }
    cb_shell_close(&shell);
    ok = (ok || cb_fail_in(diag, "%s", to)) && cb_output_commit(&output, diag);
    cb_output_discard(&output);
    return ok;
}
