/* Finding catalog entries by name. Each function gives NULL when there is none. */
#ifndef CB_CATALOG_LOOKUP_H
#define CB_CATALOG_LOOKUP_H

#include "base/arena.h"
#include "catalog/model.h"

const cb_vendor_info *cb_find_vendor(const cb_catalog *catalog, const char *name_or_alias);
/* By name, title or alias, without regard to case or punctuation. */
const cb_gpu *cb_find_gpu(const cb_catalog *catalog, const char *name);
/* The GPU named inside a longer text, such as a renderer string. */
const cb_gpu *cb_find_gpu_in(const cb_catalog *catalog, const char *text);
const cb_producer *cb_find_producer(const cb_catalog *catalog, const char *name);
const cb_metric *cb_find_metric(const cb_catalog *catalog, const char *name);
const cb_constant *cb_find_constant(const cb_catalog *catalog, const char *name);
/* The table of that name, else the first one that covers the GPU of that name. */
const cb_id_table *cb_find_id_table(const cb_catalog *catalog, const char *name);
const cb_metric_set *cb_find_set(const cb_catalog *catalog, const char *name);
const cb_threshold *cb_find_threshold(const cb_catalog *catalog, const char *name);
const cb_capability *cb_find_capability(const cb_catalog *catalog, const char *name_or_alias);
/* The vendor's own entry if there is one, else any vendor's. `vendor` may be NULL. */
const cb_stage_name *cb_find_stage(const cb_catalog *catalog, const char *vendor, const char *name);
/* The signal whose series this one adds to: that of its `same_as`, else itself. */
const cb_kernel_signal *cb_signal_continued(const cb_catalog *catalog,
                                            const cb_kernel_signal *signal);
/* By the id that the vendor fixes. */
const cb_counter *cb_find_counter_by_id(const cb_catalog *catalog, const char *vendor, int64_t id);
/* The entry for that GPU and producer; either may be NULL for any. */
const cb_counter *cb_find_counter_by_key(const cb_catalog *catalog, const char *vendor,
                                         const char *key, const cb_gpu *gpu,
                                         const cb_producer *producer);

/* Whether some formula for the metric uses the counter, which may be NULL. */
bool cb_counter_feeds(const cb_catalog *catalog, const cb_counter *counter, const char *metric);
/* The kernel signals that give the metric, in turn. Start with `*at` at 0. */
const cb_kernel_signal *cb_next_signal_of(const cb_catalog *catalog, const char *metric,
                                          size_t *at);

/* Fills by_name and by_key. An alias that only answers lookups is in neither. */
bool cb_catalog_index(cb_catalog *catalog, cb_arena *arena, cb_diag *diag);
/* The index entries whose text may equal `name`; the caller compares with cb_same_name. */
cb_index cb_index_range(cb_index index, const char *name);
/* The name or alias behind an entry of catalog->by_name. */
const char *cb_indexed_name(const cb_catalog *catalog, cb_index_entry entry);

/* True when the list is empty, or names the GPU or one of its families, or `gpu` is NULL. */
bool cb_applies_to_gpu(cb_strings gpus, const cb_gpu *gpu);
bool cb_applies_to_producer(cb_strings producers, const cb_producer *producer);

/* Whether the list is empty or has a vendor's usual Perfetto producer. */
bool cb_is_usual(const cb_catalog *catalog, cb_strings producers);

bool cb_makes_gpus(const cb_catalog *catalog, const char *vendor);

typedef CB_LIST(const cb_gpu *) cb_gpu_list;
/* One GPU for each group of the vendor's that the catalog treats alike, or a single NULL for a
 * vendor without GPUs. Empty without memory. */
cb_gpu_list cb_distinct_gpus(const cb_catalog *catalog, const char *vendor, cb_arena *arena);

/* Fails, as bad usage, for a value outside the constant's plausible range. */
bool cb_constant_admits(const cb_constant *constant, double value, cb_diag *diag);
/* Whether `text` starts with the words of `name`, whatever their case and punctuation. */
bool cb_begins_with_name(const char *text, const char *name);
/* The share of active time that stands beside a share of wall time: gpu.shader.share for
 * gpu.shader.busy. */
const cb_metric *cb_share_beside(const cb_catalog *catalog, const cb_metric *busy);

/* A metric whose name is close to `name`, for "did you mean". */
const cb_metric *cb_suggest_metric(const cb_catalog *catalog, const char *name);

#endif
