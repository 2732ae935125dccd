/* Reading one catalog entry from JSON. Errors name the property, but not the file or entry. */
#ifndef CB_CATALOG_ENTRY_H
#define CB_CATALOG_ENTRY_H

#include "base/arena.h"
#include "base/json.h"
#include "catalog/schema.h"

/* The longest list that later files may keep adding to, such as one counter's aliases. */
enum { CB_MAX_ADDED_ITEMS = 512 };

/* Sets the properties that `json` gives, and leaves the rest. A null is not given. */
bool cb_entry_read(const cb_schema *schema, const cJSON *json, void *entry, cb_arena *arena,
                   cb_diag *diag);
/* Fails when a required property is neither in `json` nor already a text of `entry`. */
bool cb_entry_complete(const cb_schema *schema, const cJSON *json, const void *entry,
                       cb_diag *diag);
bool cb_entry_gives(const cJSON *json, const char *key);
/* Fails on a key that appears twice, or that neither the schema nor `others` has. */
bool cb_entry_check_keys(const cb_schema *schema, cb_strings others, const cJSON *json,
                         cb_diag *diag);

#endif
