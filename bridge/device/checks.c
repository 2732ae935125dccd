#include "bridge/device/checks.h"

#include "base/text.h"
#include "bridge/device/changes.h"
#include "vendors/device.h"
#include "vendors/vendor.h"

static bool open_lock(cb_phone *phone, const cb_device_switch *known, cb_counter_lock *lock,
                      cb_diag *diag) {
    const char *state = NULL, *refusal = NULL;
    if (!cb_phone_try(phone, CB_COMMAND(known->read, known->name), &state, diag)) {
        return false;
    }
    if (phone->reply.status != 0 &&
        strstr(cb_buf_text(&phone->reply.err), "No such file") != NULL) {
        return true;
    }
    if (phone->reply.status != 0) {
        lock->state = CB_LOCK_UNREADABLE;
        lock->trouble.what = cb_arena_printf(
            &phone->arena, "the counters may be locked: %s cannot be read", known->name);
    } else if (cb_equal(state, "0") &&
               !cb_change_value(phone, CB_CHANGE_SWITCH, known->name, "1", &refusal, diag)) {
        return false;
    } else if (refusal != NULL) {
        lock->state = CB_LOCK_SHUT;
        lock->trouble.what =
            cb_arena_printf(&phone->arena, "counters locked, so all would read 0: %s", refusal);
    } else {
        lock->state = CB_LOCK_OPEN;
    }
    lock->trouble.fix = cb_arena_printf(&phone->arena, "As root, run `%s shell \"%s\"`",
                                        phone->adb_words, known->note);
    return true;
}

bool cb_unlock_counters(cb_phone *phone, cb_counter_lock *lock, cb_diag *diag) {
    *lock = (cb_counter_lock){0};
    for (const cb_vendor *const *vendor = cb_vendors;
         *vendor != NULL && lock->state == CB_LOCK_NONE; vendor++) {
        const cb_vendor_device *device = (*vendor)->device;
        if (device != NULL && device->counter_switch != NULL &&
            !open_lock(phone, device->counter_switch, lock, diag)) {
            return false;
        }
    }
    return true;
}

bool cb_check_screen(cb_phone *phone, cb_trouble *trouble, cb_diag *diag) {
    const char *answer = NULL;
    *trouble = (cb_trouble){0};
    if (!cb_phone_try(phone, CB_SCRIPT("dumpsys power | grep mWakefulness="), &answer, diag)) {
        return false;
    }
    if (strstr(answer, "=Asleep") != NULL || strstr(answer, "=Dozing") != NULL) {
        *trouble = (cb_trouble){
            "the screen is off, so apps draw nothing",
            cb_arena_printf(&phone->arena,
                            "Run `%s shell input keyevent WAKEUP`, and unlock the device",
                            phone->adb_words)};
    }
    return true;
}
