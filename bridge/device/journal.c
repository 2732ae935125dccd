#include "bridge/device/journal.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

const char *cb_change_kind_name(cb_change_kind kind) {
    static const char *const names[CB_CHANGE_KINDS] = {"property", "setting", "process",
                                                       "trace",    "switch",  "file"};
    return names[kind];
}

static bool make_folder(cb_arena *arena, const char **folder, cb_diag *diag) {
    const char *state = cb_state_folder(arena);
    if (state == NULL) {
        return cb_fail(diag, "there is nowhere to save the device's settings: set XDG_STATE_HOME");
    }
    const char *path = *folder = cb_arena_printf(arena, "%s/cbridge/", state);
    for (const char *end = path; *end != '\0'; end++) {
        if (end == path || strchr(cb_path_separators, *end) == NULL) {
            continue;
        }
        const char *part = cb_arena_span(arena, path, (size_t)(end - path));
        if (!cb_exists(part) && !cb_make_folder(part, false) && errno != EEXIST) {
            return cb_fail(diag,
                           "%s: cannot make a folder for the device's settings: %s. Point "
                           "XDG_STATE_HOME elsewhere",
                           part, strerror(errno));
        }
    }
    return !arena->failed || cb_fail_memory(diag);
}

/* The device chooses its name, which must not choose the folder. */
static const char *file_name(cb_arena *arena, const char *device) {
    enum { LONGEST = 64 };
    const char *name = "";
    for (size_t i = 0; device[i] != '\0' && i < LONGEST; i++) {
        const unsigned char byte = (unsigned char)device[i];
        name = isalnum(byte) ? cb_arena_printf(arena, "%s%c", name, byte)
                             : cb_arena_printf(arena, "%s%%%02x", name, byte);
    }
    return name;
}

bool cb_journal_open(cb_journal *journal, const char *device, cb_diag *diag) {
    cb_arena *arena = &journal->arena;
    const char *folder = NULL;
    if (!make_folder(arena, &folder, diag)) {
        return false;
    }
    const char *name = file_name(arena, device);
    const char *lock = cb_arena_printf(arena, "%s%s.lock", folder, name);
    journal->lock = cb_open(lock, CB_OPEN_LOCKED);
    if (journal->lock < 0) {
        return errno == EBUSY
                   ? cb_fail(diag, "in use: another cbridge is working on %s. Let it end", device)
                   : cb_fail(diag, "%s: cannot open: %s", lock, strerror(errno));
    }
    journal->path = cb_arena_printf(arena, "%s%s.json", folder, name);
    cb_buf text = {0};
    const bool ok = !cb_exists(journal->path) ||
                    (cb_read_file(journal->path, CB_JOURNAL_MAX_BYTES, &text, diag) &&
                     cb_journal_parse(journal, journal->path, cb_buf_text(&text), text.size, diag));
    cb_buf_free(&text);
    return ok || cb_fail_in(diag, "put back by hand what this file lists, then delete it");
}

static bool parse_change(cb_arena *arena, const cJSON *json, cb_change *change) {
    *change = (cb_change){
        .name = cb_arena_text(arena, cb_json_text(json, "name")),
        .before = cb_arena_text(arena, cb_json_text(json, "before")),
        .after = cb_arena_text(arena, cb_json_text(json, "after")),
        .boot = cb_arena_text(arena, cb_json_text(json, "boot")),
        .file = cb_arena_text(arena, cb_json_text(json, "file")),
    };
    while (change->kind < CB_CHANGE_KINDS &&
           !cb_equal(cb_json_text(json, "kind"), cb_change_kind_name(change->kind))) {
        change->kind++;
    }
    if (change->kind == CB_CHANGE_PROCESS) {
        return cb_parse_int(cb_json_text(json, "pid"), &change->pid) && change->pid > 1 &&
               cb_parse_int(cb_json_text(json, "started"), &change->started);
    }
    return change->kind < CB_CHANGE_KINDS && cb_given(change->name);
}

bool cb_journal_parse(cb_journal *journal, const char *name, const char *text, size_t size,
                      cb_diag *diag) {
    cJSON *json = cb_json_parse(name, text, size, diag);
    if (json == NULL) {
        return false;
    }
    const cJSON *changes = cJSON_GetObjectItemCaseSensitive(json, "changes");
    const double version =
        cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, "format_version"));
    bool ok = (version == CB_JOURNAL_VERSION && cJSON_IsArray(changes)) ||
              cb_fail(diag, "%s: is not a list of changes of version %d", name, CB_JOURNAL_VERSION);
    for (const cJSON *item = ok ? changes->child : NULL; ok && item != NULL; item = item->next) {
        cb_change change;
        if (!parse_change(&journal->arena, item, &change)) {
            ok = cb_fail(diag, "%s: change %zu is damaged", name, journal->changes.count + 1);
        } else if (journal->arena.failed || !CB_PUSH(journal->changes, change)) {
            ok = cb_fail_memory(diag);
        }
    }
    cJSON_Delete(json);
    return ok;
}

/* Unlike cb_json_add_text, this keeps every byte. */
static void add_bytes(cJSON *object, const char *key, const char *text) {
    if (cb_given(text)) {
        cJSON_AddStringToObject(object, key, text);
    }
}

static void add_digits(cJSON *object, const char *key, int64_t number) {
    cb_short_text digits;
    snprintf(digits.text, sizeof digits.text, "%lld", (long long)number);
    add_bytes(object, key, digits.text);
}

static bool save(const cb_journal *journal, cb_diag *diag) {
    if (journal->changes.count == 0) {
        return cb_delete(journal->path) || errno == ENOENT ||
               cb_fail(diag, "%s: cannot delete: %s", journal->path, strerror(errno));
    }
    cJSON *json = cJSON_CreateObject();
    cb_json_add_int(json, "format_version", CB_JOURNAL_VERSION);
    cJSON *changes = cJSON_AddArrayToObject(json, "changes");
    for (size_t i = 0; i < journal->changes.count; i++) {
        const cb_change *change = &journal->changes.items[i];
        cJSON *item = cb_json_append_object(changes);
        add_bytes(item, "kind", cb_change_kind_name(change->kind));
        add_bytes(item, "name", change->name);
        add_bytes(item, "before", change->before);
        add_bytes(item, "after", change->after);
        add_bytes(item, "file", change->file);
        if (change->kind == CB_CHANGE_PROCESS) {
            add_bytes(item, "boot", change->boot);
            add_digits(item, "pid", change->pid);
            add_digits(item, "started", change->started);
        }
    }
    cb_buf text = {0};
    cb_json_print(json, true, &text);
    const bool ok = cb_write_file(journal->path, (cb_strings){0}, &text, diag);
    cb_buf_free(&text);
    cJSON_Delete(json);
    return ok;
}

bool cb_journal_add(cb_journal *journal, cb_change change, cb_diag *diag) {
    return CB_PUSH(journal->changes, change) ? save(journal, diag) : cb_fail_memory(diag);
}

bool cb_journal_remove(cb_journal *journal, size_t index, cb_diag *diag) {
    cb_change *gone = &journal->changes.items[index];
    memmove(gone, gone + 1, (--journal->changes.count - index) * sizeof *gone);
    return save(journal, diag);
}

void cb_journal_close(cb_journal *journal) {
    if (journal->path != NULL) {
        cb_close(journal->lock);
    }
    free(journal->changes.items);
    cb_arena_free(&journal->arena);
    *journal = (cb_journal){0};
}
