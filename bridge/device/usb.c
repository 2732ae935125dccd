#include "bridge/device/usb.h"

#include "base/text.h"

#include <libusb.h>

enum { ANDROID_SUBCLASS = 0x42, ADB_PROTOCOL = 1, FASTBOOT_PROTOCOL = 3, MAX_HUB_DEPTH = 7 };

static const struct {
    uint16_t id;
    const char *name;
} phone_makers[] = {
    {0x04e8, "Samsung"}, {0x0b05, "ASUS"}, {0x0bb4, "HTC"},      {0x0e8d, "MediaTek"},
    {0x0fce, "Sony"},    {0x1004, "LG"},   {0x12d1, "Huawei"},   {0x17ef, "Lenovo"},
    {0x18d1, "Google"},  {0x19d2, "ZTE"},  {0x22b8, "Motorola"}, {0x22d9, "OPPO"},
    {0x2717, "Xiaomi"},  {0x2833, "Meta"}, {0x2a70, "OnePlus"},  {0x2d95, "vivo"},
};

typedef struct {
    bool adb, fastboot;
    bool media;     /* MTP or PTP, which a phone shows even while it only charges */
    bool accessory; /* a class that marks the maker's disks, keyboards and so on */
} interfaces;

static void note_interface(interfaces *found, const struct libusb_interface_descriptor *setting) {
    uint8_t kind = setting->bInterfaceClass;
    if (kind == LIBUSB_CLASS_VENDOR_SPEC && setting->bInterfaceSubClass == ANDROID_SUBCLASS) {
        found->adb |= setting->bInterfaceProtocol == ADB_PROTOCOL;
        found->fastboot |= setting->bInterfaceProtocol == FASTBOOT_PROTOCOL;
    } else if (kind == LIBUSB_CLASS_VENDOR_SPEC) {
        found->media |= setting->bInterfaceSubClass == 0xff && setting->bInterfaceProtocol == 0 &&
                        setting->bNumEndpoints == 3;
    } else if (kind == LIBUSB_CLASS_IMAGE) {
        found->media = true;
    } else if (kind != LIBUSB_CLASS_COMM && kind != LIBUSB_CLASS_DATA) {
        found->accessory = true;
    }
}

static interfaces read_interfaces(libusb_device *device, uint8_t configurations) {
    interfaces found = {0};
    for (uint8_t index = 0; index < configurations; index++) {
        struct libusb_config_descriptor *config = NULL;
        if (libusb_get_config_descriptor(device, index, &config) != LIBUSB_SUCCESS) {
            continue;
        }
        for (uint8_t i = 0; i < config->bNumInterfaces; i++) {
            for (int j = 0; j < config->interface[i].num_altsetting; j++) {
                note_interface(&found, &config->interface[i].altsetting[j]);
            }
        }
        libusb_free_config_descriptor(config);
    }
    return found;
}

/* As adb and sysfs spell it: "1-4.2". */
static const char *port_path(cb_arena *arena, libusb_device *device) {
    uint8_t ports[MAX_HUB_DEPTH];
    int depth = libusb_get_port_numbers(device, ports, MAX_HUB_DEPTH);
    const char *path = cb_arena_printf(arena, "%u", libusb_get_bus_number(device));
    for (int i = 0; i < depth; i++) {
        path = cb_arena_printf(arena, "%s%c%u", path, i == 0 ? '-' : '.', ports[i]);
    }
    return path;
}

static const char *maker_of(uint16_t id) {
    for (size_t i = 0; i < CB_COUNT_OF(phone_makers); i++) {
        if (phone_makers[i].id == id) {
            return phone_makers[i].name;
        }
    }
    return NULL;
}

static bool adb_reaches(cb_adb_devices listed, const char *path) {
    for (size_t i = 0; i < listed.count; i++) {
        if (cb_equal(listed.items[i].usb_path, path)) {
            return listed.items[i].state != CB_ADB_NO_PERMISSION;
        }
    }
    return false;
}

static bool may_open(libusb_device *device) {
    libusb_device_handle *handle = NULL;
    int result = libusb_open(device, &handle);
    if (result == LIBUSB_SUCCESS) {
        libusb_close(handle);
    }
    return result != LIBUSB_ERROR_ACCESS;
}

static bool find_trouble(cb_arena *arena, libusb_device *device, cb_adb_devices listed,
                         cb_trouble *trouble) {
    struct libusb_device_descriptor about;
    if (libusb_get_device_descriptor(device, &about) != LIBUSB_SUCCESS) {
        return false;
    }
    interfaces has = read_interfaces(device, about.bNumConfigurations);
    const char *maker = maker_of(about.idVendor);
    const char *path = port_path(arena, device);
    bool phone = has.adb || has.fastboot || (maker != NULL && has.media && !has.accessory);
    if (!phone || adb_reaches(listed, path)) {
        return false;
    }
    const char *name =
        cb_arena_printf(arena, "the %s device %04x:%04x at usb:%s", maker ? maker : "Android",
                        about.idVendor, about.idProduct, path);
    if (has.fastboot) {
        trouble->what = cb_arena_printf(arena, "bootloader: %s has not started Android", name);
        trouble->fix = "Run `fastboot reboot`";
    } else if (!has.adb) {
        trouble->what = cb_arena_printf(arena, "USB debugging off: %s has no ADB interface", name);
        trouble->fix = "On the phone, tap Settings > About phone > Build number seven times, then "
                       "turn on Developer options > USB debugging";
    } else if (!may_open(device)) {
        trouble->what = cb_arena_printf(arena, "no USB permission: you may not open %s", name);
        trouble->fix = cb_arena_printf(
            arena,
            "Put SUBSYSTEM==\"usb\", ATTR{idVendor}==\"%04x\", MODE=\"0660\", GROUP=\"plugdev\" in "
            "/etc/udev/rules.d/51-android.rules, join the group plugdev, run `adb kill-server` and "
            "plug the phone in again",
            about.idVendor);
    } else {
        trouble->what = cb_arena_printf(
            arena, "not listed: %s has USB debugging on, but the adb server does not have it",
            name);
        trouble->fix = "Close what else may hold it, such as a browser tab or another adb server, "
                       "then run `adb kill-server`";
    }
    return true;
}

bool cb_usb_troubles(cb_arena *arena, cb_adb_devices listed, cb_troubles *troubles) {
    *troubles = (cb_troubles){0};
    cb_trouble *found = cb_arena_alloc(arena, CB_USB_MAX_PHONES, sizeof *found);
    libusb_context *context = NULL;
    if (found == NULL || libusb_init(&context) != LIBUSB_SUCCESS) {
        return false;
    }
    libusb_device **devices = NULL;
    int64_t attached = libusb_get_device_list(context, &devices);
    size_t count = 0;
    for (int64_t i = 0; i < attached && count < CB_USB_MAX_PHONES; i++) {
        count += find_trouble(arena, devices[i], listed, &found[count]) ? 1 : 0;
    }
    if (attached >= 0) {
        libusb_free_device_list(devices, 1);
    }
    libusb_exit(context);
    *troubles = (cb_troubles){found, count};
    return attached >= 0;
}
