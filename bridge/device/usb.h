/* Phones on the USB bus, whether or not adb lists them. No interface is ever claimed. */
#ifndef CB_BRIDGE_DEVICE_USB_H
#define CB_BRIDGE_DEVICE_USB_H

#include "bridge/device/adb/parser.h"

/* Something wrong, in words for the user. */
typedef struct {
    const char *what, *fix;
} cb_trouble;
typedef CB_LIST(cb_trouble) cb_troubles;

enum { CB_USB_MAX_PHONES = 128 };

/* Why each attached phone that `listed` lacks, or lists without permission, cannot be used. False
 * where the bus cannot be read, as in many containers. */
bool cb_usb_troubles(cb_arena *arena, cb_adb_devices listed, cb_troubles *troubles);

#endif
