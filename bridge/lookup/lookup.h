/* One lookup: what it may see, and what it has found. */
#ifndef CB_BRIDGE_LOOKUP_LOOKUP_H
#define CB_BRIDGE_LOOKUP_LOOKUP_H

#include "base/json.h"
#include "bridge/profile/profile.h"
#include "catalog/plan.h"

/* A counter of the catalog, of a device, or both. */
typedef struct {
    const cb_counter *counter; /* NULL when the catalog does not know it */
    const char *vendor, *name, *unit;
    int64_t id;
    const char *device;      /* whose id it is; "" for an id that the vendor fixes */
    const char *description; /* the device's own words; else "" */
    const char *note;
} cb_counter_hit;

/* A constant, a producer or a stage. */
typedef struct {
    const char *kind, *name, *unit, *description;
} cb_term_hit;

typedef struct {
    const cb_catalog *catalog;
    const cb_vendor_info *vendor; /* NULL for all */
    const char *device;           /* NULL without one */
    cb_device_info info;
    cb_plan plan; /* of the device's descriptor */

    /* Best first. */
    CB_VEC(const cb_metric *) metrics;
    CB_VEC(cb_counter_hit) counters;
    CB_VEC(const cb_capability *) capabilities;
    CB_VEC(cb_term_hit) terms;
    bool listing;   /* it answers for several things, not for one with several entries */
    cb_arena arena; /* `failed` covers the lists too */
    cb_diag *diag;
} cb_lookup;

/* Close it either way. */
bool cb_lookup_open(cb_lookup *lookup, const cb_catalog *catalog, const char *vendor,
                    const cbridge_device_options *device, cb_diag *diag);
void cb_lookup_close(cb_lookup *lookup);

void cb_lookup_add_metric(cb_lookup *lookup, const cb_metric *metric);
void cb_lookup_add_counter(cb_lookup *lookup, cb_counter_hit hit);
cb_counter_hit cb_hit_of_counter(const cb_counter *counter);
cb_counter_hit cb_hit_of_spec(const cb_lookup *lookup, size_t spec);
/* Whether the mapping is little more than this one counter. */
bool cb_maps_alone(const cb_mapping *mapping, const cb_counter *counter);
/* Whether the entry is the vendor's, and of the device's GPU and driver. */
bool cb_lookup_sees(const cb_lookup *lookup, const cb_counter *counter);
/* Whether the producer has the mapping's counters on the GPU. Either may be NULL for any. */
bool cb_mapping_works(const cb_catalog *catalog, const cb_mapping *mapping, const cb_gpu *gpu,
                      const cb_producer *producer);
/* The device's best binding of the metric; NULL without one. */
const cb_binding *cb_lookup_binding(const cb_lookup *lookup, const cb_metric *metric);

/* Whether the text is ids, which a search answers as `show` does. */
bool cb_lookup_is_ids(cb_lookup *lookup, const char *what);

/* These fill the lists. */
void cb_lookup_all(cb_lookup *lookup);
void cb_lookup_every_id(cb_lookup *lookup);
void cb_lookup_search(cb_lookup *lookup, const char *words, size_t limit);
bool cb_lookup_resolve(cb_lookup *lookup, const char *what);

/* What was found, in the shape of docs/lookups.md. */
cJSON *cb_lookup_json(cb_lookup *lookup, bool detailed);
/* Adds what ranks each entry to that JSON, for a page that searches as the command does. */
void cb_lookup_add_search_terms(const cb_lookup *lookup, cJSON *answer);
/* Adds "only_on" and "only_from": the GPUs and tools, where not every GPU's usual driver will do.
 */
void cb_lookup_add_reach(const cb_lookup *lookup, cJSON *json, const cb_mapping *mapping);

#endif
