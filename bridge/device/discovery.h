/* Choosing one of adb's devices, and saying why none can be used. */
#ifndef CB_BRIDGE_DEVICE_DISCOVERY_H
#define CB_BRIDGE_DEVICE_DISCOVERY_H

#include "bridge/device/usb.h"

/* The device of that serial, or the only one where `serial` is NULL or empty. NULL, and the
 * trouble, unless it is ready. */
const cb_adb_device *cb_choose_device(cb_arena *arena, cb_adb_devices listed, const char *serial,
                                      cb_trouble *trouble);

#endif
