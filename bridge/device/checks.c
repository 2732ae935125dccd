#include "bridge/device/checks.h"

#include "base/text.h"
#include "vendors/device.h"
#include "vendors/vendor.h"

static bool read_switch(cb_phone *phone, const cb_counter_switch *file, cb_counter_lock *lock,
                        cb_diag *diag) {
    const char *state = NULL;
    if (!cb_phone_try(phone, CB_COMMAND("cat \"$1\"", file->path), &state, diag)) {
        return false;
    }
    if (phone->reply.status == 0) {
        lock->state = cb_equal(state, file->off) ? CB_LOCK_SHUT : CB_LOCK_OPEN;
    } else if (strstr(cb_buf_text(&phone->reply.err), "No such file") == NULL) {
        lock->state = CB_LOCK_UNREADABLE;
    }
    if (lock->state >= CB_LOCK_UNREADABLE) {
        lock->trouble.what = cb_arena_printf(&phone->arena,
                                             lock->state == CB_LOCK_SHUT
                                                 ? "counters locked: %s is off, so all read 0"
                                                 : "the counters may be locked: %s cannot be read",
                                             file->path);
        lock->trouble.fix =
            cb_arena_printf(&phone->arena, "Run `%s shell 'echo %s > %s'`, which may need root",
                            phone->adb_words, file->on, file->path);
    }
    return true;
}

bool cb_check_counter_lock(cb_phone *phone, cb_counter_lock *lock, cb_diag *diag) {
    *lock = (cb_counter_lock){0};
    for (const cb_vendor *const *vendor = cb_vendors;
         *vendor != NULL && lock->state == CB_LOCK_NONE; vendor++) {
        const cb_vendor_device *device = (*vendor)->device;
        if (device != NULL && device->counter_switch != NULL &&
            !read_switch(phone, device->counter_switch, lock, diag)) {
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
