/* States of a device that spoil a capture. `trouble->what` is NULL when all is well. */
#ifndef CB_BRIDGE_DEVICE_CHECKS_H
#define CB_BRIDGE_DEVICE_CHECKS_H

#include "bridge/device/phone.h"

typedef enum { CB_LOCK_NONE, CB_LOCK_OPEN, CB_LOCK_UNREADABLE, CB_LOCK_SHUT } cb_lock_state;

/* A driver's switch that makes every counter read 0. */
typedef struct {
    cb_lock_state state;
    cb_trouble trouble; /* when it is shut, or may be */
} cb_counter_lock;

/* Opens it if need be, as a change that restoring the device puts back. It stays shut only where
 * the device refuses. */
bool cb_unlock_counters(cb_phone *phone, cb_counter_lock *lock, cb_diag *diag);
bool cb_check_screen(cb_phone *phone, cb_trouble *trouble, cb_diag *diag);

#endif
