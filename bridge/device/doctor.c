#include "base/escape.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/device/checks.h"
#include "bridge/device/leftovers.h"
#include "bridge/device/probe.h"
#include "bridge/device/profiler.h"
#include "bridge/device/sampler.h"

typedef enum { FINE, NOTE, PROBLEM } level;

typedef struct {
    const cbridge_doctor_options *options;
    const cb_catalog *catalog;
    cb_phone phone;
    cb_buf text;
    size_t problems;
} visit;

static void report(visit *v, level found, const char *check, const char *what, const char *fix) {
    static const char *const names[] = {"ok", "note", "PROBLEM"};
    cb_buf_printf(&v->text, "%-7s  %-9s  ", names[found], check);
    cb_escape_line(&v->text, what);
    if (fix != NULL) {
        cb_buf_printf(&v->text, "\n%20s", "");
        cb_escape_line(&v->text, fix);
    }
    cb_buf_putc(&v->text, '\n');
    v->problems += found == PROBLEM ? 1 : 0;
}

/* Turns a step's error, which holds its own remedy, into a finding. */
static bool passed(visit *v, const char *check, bool ok, cb_diag *diag) {
    if (!ok && diag->fault == CB_FAULT_FAILED) {
        report(v, PROBLEM, check, diag->message, NULL);
        cb_clear_error(diag);
    }
    return ok;
}

static void check_usb(visit *v, cb_adb_devices listed, level severity) {
    cb_troubles troubles;
    if (!v->phone.adb.address.local) {
        report(v, NOTE, "usb", "not checked: the adb server is on another machine", NULL);
    } else if (!cb_usb_troubles(&v->phone.arena, listed, &troubles)) {
        report(v, NOTE, "usb", "not checked: this machine's USB bus cannot be read", NULL);
    } else if (troubles.count == 0) {
        report(v, FINE, "usb", "no phone is attached that adb cannot reach", NULL);
    } else {
        for (size_t i = 0; i < troubles.count; i++) {
            report(v, severity, "usb", troubles.items[i].what, troubles.items[i].fix);
        }
    }
}

static bool check_connection(visit *v, cb_diag *diag) {
    cb_phone *phone = &v->phone;
    cb_adb_devices listed = {0};
    cb_trouble trouble;
    if (!passed(v, "adb", cb_phone_list(phone, &v->options->connection, &listed, diag), diag)) {
        return false;
    }
    report(v, FINE, "adb", cb_arena_printf(&phone->arena, "server at %s", phone->adb.name), NULL);
    const bool chosen = cb_phone_choose(phone, &v->options->connection, listed, &trouble);
    check_usb(v, listed, chosen ? NOTE : PROBLEM);
    if (!chosen) {
        report(v, PROBLEM, "device", trouble.what, trouble.fix);
    }
    if (!chosen || !passed(v, "device", cb_phone_identify(phone, diag), diag)) {
        return false;
    }
    report(v, FINE, "device",
           cb_arena_printf(&phone->arena, "%s: %s, API level %u", phone->serial,
                           cb_phone_property(phone, "ro.product.model"), (unsigned)phone->sdk),
           NULL);
    return true;
}

static bool check_journal(visit *v, cb_diag *diag) {
    cb_phone *phone = &v->phone;
    const cb_journal *journal = &phone->journal;
    if (!passed(v, "host", cb_changes_open(phone, diag), diag)) {
        return false;
    }
    report(v, FINE, "host",
           cb_arena_printf(&phone->arena, "changes to the device are noted in %s", journal->path),
           NULL);
    const size_t left = journal->changes.count;
    if (v->options->restore && !passed(v, "restore", cb_changes_undo(phone, 0, diag), diag)) {
        return false;
    }
    for (size_t i = 0; i < journal->changes.count; i++) {
        const cb_change *change = &journal->changes.items[i];
        report(v, PROBLEM, "restore",
               cb_arena_printf(&phone->arena, "an earlier cbridge did not put back the %s %s",
                               cb_change_kind_name(change->kind), change->name),
               i + 1 == left ? cb_arena_printf(&phone->arena, "Run `%s`", phone->restore_words)
                             : NULL);
    }
    if (journal->changes.count == 0) {
        report(v, FINE, "restore",
               left > 0 ? "put back what an earlier cbridge left" : "nothing to put back", NULL);
    }
    return true;
}

static bool check_leftovers(visit *v, cb_diag *diag) {
    cb_troubles leftovers;
    if (!passed(v, "leftovers", cb_find_leftovers(&v->phone, &leftovers, diag), diag)) {
        return false;
    }
    for (size_t i = 0; i < leftovers.count; i++) {
        report(v, NOTE, "leftovers", leftovers.items[i].what, leftovers.items[i].fix);
    }
    if (leftovers.count == 0) {
        report(v, FINE, "leftovers", "none from other GPU tools", NULL);
    }
    return true;
}

static bool check_producer(visit *v, cb_diag *diag) {
    const size_t earlier = v->phone.journal.changes.count;
    cb_probe probe = {0};
    const bool ok =
        passed(v, "producer",
               cb_probe_phone(&probe, &v->phone, v->catalog, &(cb_probe_request){0}, diag), diag);
    if (ok && probe.no_counters.what != NULL) {
        const bool sampled = cb_given(probe.profile.sampler.gpu);
        report(v, sampled ? NOTE : PROBLEM, "producer", probe.no_counters.what,
               sampled ? "`record` uses the sampler instead" : probe.no_counters.fix);
    } else if (ok) {
        report(v, FINE, "producer",
               cb_arena_printf(&v->phone.arena, "%s has %zu counters", probe.profile.counter_source,
                               probe.profile.descriptor.specs.count),
               NULL);
    }
    if (ok) {
        const char *offer = cb_sampler_offer(&probe.profile, v->catalog, &v->phone.arena);
        const char *trouble = probe.profile.sampler.trouble;
        report(v, trouble == NULL ? FINE : NOTE, "sampler", trouble != NULL ? trouble : offer,
               trouble != NULL ? offer : NULL);
    }
    const bool undone = passed(v, "restore", cb_changes_undo(&v->phone, earlier, diag), diag);
    cb_probe_free(&probe);
    return ok && undone;
}

static bool check_state(visit *v, cb_diag *diag) {
    cb_counter_lock lock;
    cb_trouble screen;
    const size_t earlier = v->phone.journal.changes.count;
    if (!cb_unlock_counters(&v->phone, &lock, diag) || !cb_changes_undo(&v->phone, earlier, diag) ||
        !cb_check_screen(&v->phone, &screen, diag)) {
        return passed(v, "device", false, diag);
    }
    if (lock.trouble.what != NULL) {
        report(v, lock.state == CB_LOCK_SHUT ? PROBLEM : NOTE, "lock", lock.trouble.what,
               lock.trouble.fix);
    } else {
        report(v, FINE, "lock",
               lock.state == CB_LOCK_OPEN ? "the counters are unlocked, or `record` can unlock them"
                                          : "no known lock",
               NULL);
    }
    if (screen.what != NULL) {
        report(v, NOTE, "screen", screen.what, screen.fix);
    }
    return true;
}

/* Most devices have none, which is not worth a line. */
static void check_profiler(visit *v, cb_diag *diag) {
    cb_profiler profiler = {0};
    const bool ok = cb_profiler_find(&profiler, &v->phone, &(cbridge_capture_options){0}, diag);
    if (passed(v, "profiler", ok, diag) && profiler.listing != NULL) {
        const char *fine = cb_arena_printf(&v->phone.arena, "%s answers", profiler.tool->program);
        report(v, profiler.unusable != NULL ? NOTE : FINE, "profiler",
               profiler.unusable != NULL ? profiler.unusable : fine, NULL);
    }
    cb_profiler_free(&profiler);
}

cbridge_status cbridge_doctor(cbridge *cb, const cbridge_doctor_options *options) {
    cb_diag *diag = cb_enter(cb);
    visit v = {.options = options, .catalog = &cb->catalog};
    if (check_connection(&v, diag) && check_journal(&v, diag) && check_leftovers(&v, diag) &&
        check_producer(&v, diag) && check_state(&v, diag)) {
        check_profiler(&v, diag);
    }
    const bool ok = diag->fault == CB_FAULT_NONE &&
                    cb_write_file(NULL, (cb_strings){0}, &v.text, diag) &&
                    (v.problems == 0 ||
                     cb_fail(diag, "found %zu problem%s", v.problems, v.problems > 1 ? "s" : ""));
    cb_buf_free(&v.text);
    cb_phone_close(&v.phone);
    return cb_leave(cb, ok);
}
