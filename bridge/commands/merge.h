/* cbridge_normalize and cbridge_merge, for a caller that has the device's profile at hand. */
#ifndef CB_BRIDGE_COMMANDS_MERGE_H
#define CB_BRIDGE_COMMANDS_MERGE_H

#include "bridge/profile/profile.h"

/* `device` stands for the options' own, unless it is NULL. */
bool cb_normalize(const cb_catalog *catalog, const cbridge_normalize_options *options,
                  const cb_profile *device, cb_diag *diag);
bool cb_merge(const cb_catalog *catalog, const cbridge_merge_options *options,
              const cb_profile *device, cb_diag *diag);

#endif
