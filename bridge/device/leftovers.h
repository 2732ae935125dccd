/* What other GPU tools have left on a device. It is named, and never removed. */
#ifndef CB_BRIDGE_DEVICE_LEFTOVERS_H
#define CB_BRIDGE_DEVICE_LEFTOVERS_H

#include "bridge/device/phone.h"

/* The list lives in the phone's arena. What the journal lists is not another tool's. */
bool cb_find_leftovers(cb_phone *phone, cb_troubles *leftovers, cb_diag *diag);

#endif
