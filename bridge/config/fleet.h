/* A config for each of many devices, and a table of what each gives. */
#ifndef CB_BRIDGE_CONFIG_FLEET_H
#define CB_BRIDGE_CONFIG_FLEET_H

#include "bridge/config/job.h"

/* A device that fails does not stop the others. */
bool cb_config_fleet(const cb_config_job *pattern, cb_diag *diag);

#endif
