/* What a source of samples says about its counters. Texts are never NULL. */
#ifndef CB_CATALOG_DESCRIPTOR_H
#define CB_CATALOG_DESCRIPTOR_H

#include "catalog/model.h"

/* The most counters that one descriptor or export may have. */
enum { CB_MAX_COUNTERS = 16384 };

typedef struct {
    int64_t id; /* -1 when the source has none */
    const char *name;
    const char *unit; /* as catalog/unit.h spells it; "" when the source gives none */
    const char *description;
    cb_stamp stamp;     /* unknown unless the source says */
    cb_reading reading; /* unknown unless the source or the user says */
    bool by_default;
    bool unsampled; /* described, but without samples, so no metric may rest on it */
} cb_spec;

typedef struct {
    uint32_t id;
    uint32_t capacity; /* 0 for no limit */
    const char *name;
    CB_LIST(uint32_t) counter_ids;
} cb_block;

typedef struct {
    CB_LIST(cb_spec) specs;
    CB_LIST(cb_block) blocks;
    int64_t min_period_ns, max_period_ns; /* 0 when not stated */
    bool supports_names, supports_globs;
} cb_descriptor;

typedef struct {
    const char *name;
    double value; /* in the constant's catalog unit */
} cb_constant_value;

/* What is known about a source besides its descriptor. Any text may be NULL or "". */
typedef struct {
    const char *vendor, *producer, *gpu;
    const char *source_name; /* the Perfetto data source */
    bool fixed_ids;          /* spec ids are the vendor's fixed ones, and outrank names */
    CB_LIST(cb_constant_value) constants; /* the last one of a name wins */
} cb_gpu_info;

#endif
