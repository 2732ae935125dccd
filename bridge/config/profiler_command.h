/* The command lines that record a request with a vendor's own profiler. */
#ifndef CB_BRIDGE_CONFIG_PROFILER_COMMAND_H
#define CB_BRIDGE_CONFIG_PROFILER_COMMAND_H

#include "bridge/config/offer.h"

bool cb_config_profiler(const cb_catalog *catalog, const cb_vendor *vendor,
                        const cbridge_config_options *options, cb_diag *diag);

#endif
