#include "bridge/device/leftovers.h"

#include "base/sys/process.h"
#include "base/text.h"
#include "bridge/device/app.h"

#define AGI_LAUNCHER "/data/local/tmp/agi_launch_producer"

enum { MAX_LEFTOVERS = 32 };

typedef struct {
    cb_phone *phone;
    cb_trouble *found;
    size_t count;
    const char *unanswered;
} search;

static void note(search *s, const char *what, const char *command, const char *word) {
    cb_buf fix = {0};
    cb_buf_printf(&fix, "%s %s ", s->phone->adb_words, command);
    cb_escape_host_shell(&fix, word);
    if (s->count < MAX_LEFTOVERS) {
        s->found[s->count++] =
            (cb_trouble){what, cb_arena_printf(&s->phone->arena, "Run `%s`", cb_buf_text(&fix))};
    }
    cb_buf_free(&fix);
}

/* A question that went unanswered proves nothing. */
static bool ask(search *s, cb_command command, const char **answer, cb_diag *diag) {
    cb_phone *phone = s->phone;
    if (!cb_phone_try(phone, command, answer, diag)) {
        return false;
    }
    if (phone->reply.status != 0 && phone->reply.err.size > 0) {
        *answer = "";
        s->unanswered = cb_phone_complaint(phone, &phone->reply);
    }
    return true;
}

static bool is_ours(const cb_phone *phone, const char *name) {
    for (size_t i = 0; i < phone->journal.changes.count; i++) {
        if (cb_equal(phone->journal.changes.items[i].name, name)) {
            return true;
        }
    }
    return false;
}

static bool find_settings(search *s, cb_diag *diag) {
    cb_arena *arena = &s->phone->arena;
    for (size_t i = 0; i < CB_LAYER_SETTINGS; i++) {
        const char *name = cb_layer_settings[i], *value = NULL;
        if (!ask(s, CB_COMMAND("settings get global \"$1\"", name), &value, diag)) {
            return false;
        }
        if (cb_given(value) && !cb_equal(value, "null") && !cb_equal(value, "0") &&
            !is_ours(s->phone, name)) {
            note(s, cb_arena_printf(arena, "the setting %s is %s", name, value),
                 "shell settings delete global", name);
        }
    }
    const char *stages = NULL;
    if (!ask(s, CB_SCRIPT("getprop " CB_STAGES_PROPERTY), &stages, diag)) {
        return false;
    }
    if (cb_equal(stages, "1") && !is_ours(s->phone, CB_STAGES_PROPERTY)) {
        note(s, "the property " CB_STAGES_PROPERTY " is 1", "shell setprop " CB_STAGES_PROPERTY,
             "0");
    }
    return true;
}

/* Notes each line that the script prints. */
static bool find_agi(search *s, const char *kind, const char *script, const char *command,
                     cb_diag *diag) {
    const char *listing = NULL;
    if (!ask(s, CB_SCRIPT(script), &listing, diag)) {
        return false;
    }
    const cb_strings names = cb_split(&s->phone->arena, listing, '\n');
    for (size_t i = 0; i < names.count; i++) {
        note(s,
             cb_arena_printf(&s->phone->arena, "Android GPU Inspector left the %s %s", kind,
                             names.items[i]),
             command, names.items[i]);
    }
    return true;
}

bool cb_find_leftovers(cb_phone *phone, cb_troubles *leftovers, cb_diag *diag) {
    search s = {.phone = phone,
                .found = cb_arena_alloc(&phone->arena, MAX_LEFTOVERS + 1, sizeof *s.found)};
    const bool ok =
        (s.found != NULL || cb_fail_memory(diag)) && find_settings(&s, diag) &&
        find_agi(&s, "app", "pm list packages | cut -d: -f2 | grep '^com.google.android.gapid'",
                 "uninstall", diag) &&
        find_agi(&s, "process",
                 "exec 2>/dev/null; pid=$(cat " AGI_LAUNCHER ".pid) && grep -q " AGI_LAUNCHER
                 " \"/proc/$pid/cmdline\" && echo $pid",
                 "shell kill", diag) &&
        find_agi(&s, "file", "ls " AGI_LAUNCHER " " AGI_LAUNCHER ".pid 2>/dev/null", "shell rm",
                 diag);
    if (ok && s.unanswered != NULL) {
        s.found[s.count++].what =
            cb_arena_printf(&phone->arena, "not fully checked (%s)", s.unanswered);
    }
    *leftovers = (cb_troubles){s.found, s.count};
    return ok;
}
