/* A device's Perfetto counter descriptor as catalog entries. */
#ifndef CB_BRIDGE_LOOKUP_IMPORT_DESCRIPTOR_H
#define CB_BRIDGE_LOOKUP_IMPORT_DESCRIPTOR_H

#include "base/json.h"
#include "catalog/model.h"
#include "cbridge.h"

/* `path` is a trace, a --query-raw dump or a profile. Adds its ids as a table named after the file,
 * and a counter for each name that is new to the catalog and to `overlay`. */
bool cb_import_descriptor(const cb_catalog *catalog, const char *path,
                          const cbridge_import_options *options, cJSON *overlay, cb_diag *diag);

#endif
