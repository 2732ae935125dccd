#include "bridge/device/discovery.h"

#include "base/text.h"

static const char *list_serials(cb_arena *arena, cb_adb_devices listed) {
    cb_buf list = {0};
    for (size_t i = 0; i < listed.count && list.size < CB_MESSAGE_MAX / 2; i++) {
        const cb_adb_device *device = &listed.items[i];
        const char *about = device->state == CB_ADB_READY ? device->model : device->state_name;
        cb_buf_join(&list, ", ", device->serial);
        if (cb_given(about)) {
            cb_buf_printf(&list, " (%s)", about);
        }
    }
    const char *text = cb_arena_text(arena, listed.count > 0 ? cb_buf_text(&list) : "none");
    cb_buf_free(&list);
    return text;
}

static cb_trouble why_not_ready(cb_arena *arena, const cb_adb_device *device) {
    switch (device->state) {
    case CB_ADB_UNAUTHORIZED:
        return (cb_trouble){
            cb_arena_printf(arena, "unauthorized: %s does not trust this computer", device->serial),
            "Unlock the phone and accept \"Allow USB debugging?\". If it does not ask, choose "
            "Developer options > Revoke USB debugging authorizations, and plug it in again"};
    case CB_ADB_OFFLINE:
        return (cb_trouble){
            cb_arena_printf(arena, "offline: %s does not answer adb", device->serial),
            "Run `adb reconnect offline`, or plug it in again"};
    case CB_ADB_NO_PERMISSION:
        return (cb_trouble){
            cb_arena_printf(arena, "no USB permission: the adb server may not open %s",
                            device->serial),
            "Add a udev rule for its vendor id, join the group plugdev, and run `adb kill-server`"};
    default:
        return (cb_trouble){cb_arena_printf(arena, "not running Android: the state of %s is %s",
                                            device->serial, device->state_name),
                            "Restart it"};
    }
}

/* As `adb -s` does: also by USB port, by model, or by a host without its port. */
static bool is_named(const cb_adb_device *device, const char *name) {
    return cb_equal(device->serial, name) ||
           (cb_starts_with(device->serial, name) && device->serial[strlen(name)] == ':') ||
           (cb_starts_with(name, "usb:") && cb_equal(name + strlen("usb:"), device->usb_path)) ||
           (cb_starts_with(name, "model:") && cb_equal(name + strlen("model:"), device->model));
}

const cb_adb_device *cb_choose_device(cb_arena *arena, cb_adb_devices listed, const char *serial,
                                      cb_trouble *trouble) {
    const cb_adb_device *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < listed.count; i++) {
        if (!cb_given(serial) || is_named(&listed.items[i], serial)) {
            chosen = &listed.items[i];
            matches++;
        }
    }
    if (matches > 1) {
        trouble->what = cb_arena_printf(arena, "several devices: %s", list_serials(arena, listed));
        trouble->fix = cb_given(serial) && cb_equal(chosen->serial, serial)
                           ? "They share a serial, so unplug all but one"
                           : "Choose one with --serial or ANDROID_SERIAL";
    } else if (chosen == NULL && cb_given(serial)) {
        trouble->what = cb_arena_printf(arena, "no device has the serial %s; adb lists %s", serial,
                                        list_serials(arena, listed));
        trouble->fix = "Plug it in, or correct --serial or ANDROID_SERIAL";
    } else if (chosen == NULL) {
        trouble->what = "no device: adb lists none";
        trouble->fix = "Plug a phone in, with a cable that carries data and with USB debugging on, "
                       "or run `adb connect HOST:PORT`";
    } else if (chosen->state != CB_ADB_READY) {
        *trouble = why_not_ready(arena, chosen);
    } else {
        return chosen;
    }
    return NULL;
}
