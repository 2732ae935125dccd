/* The catalog's entries. docs/catalog-format.md says what each field means.
 * No text is ever NULL: an absent one is "". An absent number is NaN, an absent integer -1. */
#ifndef CB_CATALOG_MODEL_H
#define CB_CATALOG_MODEL_H

#include "base/array.h"

#include <stdint.h>

/* Enum values follow the order of the names in catalog/schema.c. */
typedef enum {
    CB_READING_UNKNOWN,
    CB_READING_GAUGE,
    CB_READING_RATE,
    CB_READING_RATIO,
    CB_READING_COUNT, /* an amount within each sample */
    CB_READING_CUMULATIVE,
    CB_READING_TEXT, /* not a number: for lookups only */
} cb_reading;

/* Which end of its interval a sample's timestamp marks. */
typedef enum { CB_STAMP_UNKNOWN, CB_STAMP_END, CB_STAMP_START } cb_stamp;

typedef enum {
    CB_KIND_LEVEL, /* a clock, a size, a temperature */
    CB_KIND_RATE,
    CB_KIND_SHARE, /* of wall time or of peak capacity: 0 means idle */
    CB_KIND_RATIO, /* of the work done: means nothing while idle */
} cb_metric_kind;

typedef enum { CB_FIDELITY_EXACT, CB_FIDELITY_APPROXIMATE, CB_FIDELITY_PROXY } cb_fidelity;
typedef enum { CB_VERIFIED_CAPTURE, CB_VERIFIED_DOCS, CB_VERIFIED_INFERRED } cb_verified;

typedef enum {
    CB_STAGE_OTHER,
    CB_STAGE_VERTEX, /* binning or vertex */
    CB_STAGE_FRAGMENT,
    CB_STAGE_COMPUTE,
    CB_STAGE_TRANSFER,
    CB_STAGE_CLASSES
} cb_stage_class;

const char *cb_reading_name(cb_reading reading);
const char *cb_metric_kind_name(cb_metric_kind kind);
const char *cb_fidelity_name(cb_fidelity fidelity);
const char *cb_verified_name(cb_verified verified);
const char *cb_stage_class_name(cb_stage_class stage_class);

typedef struct {
    const char *label, *value;
} cb_fact;

typedef struct {
    const char *file, *name, *title;
    cb_strings aliases;
    const char *profiler; /* the vendor's own tool, for "what to try next" */
} cb_vendor_info;

typedef struct {
    const char *file, *vendor, *name, *title;
    cb_strings aliases, families, chip_ids, constants;
} cb_gpu;

typedef struct {
    const char *file, *vendor, *name, *title;
    bool is_default;
    cb_strings source_names;
    cb_stamp stamps;
    bool omit_ids, sampler, wakes_gpu;
    const char *caveat;
} cb_producer;

typedef struct {
    const char *file, *name, *unit;
    cb_metric_kind kind;
    const char *description, *high, *cannot_prove, *pressure, *subject;
    double min, max;
} cb_metric;

typedef struct {
    const char *name;
    cb_strings gpus, producers;
    bool old, lookup;
} cb_alias;

typedef struct {
    const char *file, *vendor, *key, *name;
    int64_t id;
    const char *unit;
    cb_reading reading;
    bool common, zero_is_idle;
    cb_strings gpus, producers, seen_on;
    CB_LIST(cb_alias) aliases;
    const char *equation, *description, *caveat, *source;
    CB_LIST(cb_fact) facts;
    const char *path;
    int64_t position;
    CB_LIST(int64_t) mappings; /* indexes of those that use it, directly or through an equation */
} cb_counter;

typedef struct {
    const char *file, *vendor, *metric, *instance, *formula;
    cb_strings gpus, producers;
    cb_fidelity fidelity;
    const char *caveat, *source;
    cb_verified verified;
    int64_t layer; /* 0 when built in, and higher for each later overlay */
} cb_mapping;

typedef struct {
    const char *file, *vendor, *name, *unit, *description;
    double min, max;
    cb_strings scales, written_after;
} cb_constant;

typedef struct {
    int64_t id;
    const char *name, *unit;
} cb_id_entry;

typedef struct {
    const char *file, *vendor, *name, *title;
    cb_strings gpus;
    const char *producer, *source_name;
    bool complete;
    int64_t min_period_ns;
    const char *caveat, *source;
    CB_LIST(cb_id_entry) counters;
} cb_id_table;

typedef struct {
    const char *file, *vendor, *name;
    cb_stage_class stage_class;
    bool container, pass;
} cb_stage_name;

typedef struct {
    const char *file, *vendor, *name, *description;
    cb_strings aliases, systems;
    CB_LIST(int64_t) ids;
    const char *instance, *caveat, *source;
    CB_LIST(cb_fact) facts;
} cb_capability;

typedef struct {
    const char *file, *name, *description;
    cb_strings metrics;
} cb_metric_set;

typedef struct {
    const char *file, *name;
    double value;
    const char *unit, *description;
} cb_threshold;

typedef enum {
    CB_RELATION_EQUAL,
    CB_RELATION_AT_MOST,
    CB_RELATION_IMPLIES, /* where the left side's mean is above 0, the right is not always 0 */
    CB_RELATION_ALIVE,   /* some counter is not always 0 */
} cb_relation;

/* A relation that the means of true counters obey. */
typedef struct {
    const char *file, *vendor, *name, *left;
    cb_relation relation;
    const char *right, *unit, *right_unit;
    double tolerance; /* in percent */
    cb_strings gpus, producers, suspects, may_be_zero;
    const char *cause, *source;
} cb_check;

typedef enum {
    CB_ROLE_COUNTER,
    CB_ROLE_MATCH, /* it only has to match */
    CB_ROLE_NAME,  /* of the zone, device or battery */
    CB_ROLE_GPU,
    CB_ROLE_PID,
    CB_ROLE_UID,
    CB_ROLE_RAIL,  /* the index of a power rail */
    CB_ROLE_KEY,   /* tells one GPU job from another */
    CB_ROLE_START, /* nanoseconds on a monotonic clock, or a job's ticks */
    CB_ROLE_END,
    CB_ROLE_LENGTH, /* microseconds before the event */
} cb_field_role;

typedef struct {
    const char *name;
    int64_t number;
    cb_field_role role;
    const char *counter;
    cb_strings matches;
} cb_signal_field;

typedef enum {
    CB_TIMING_CHANGE, /* an event at each change */
    CB_TIMING_POLL,   /* read from time to time */
    CB_TIMING_MEAN,   /* covers the time since the last event */
    CB_TIMING_PERIOD, /* states its own interval, and none is sent while idle */
    CB_TIMING_QUEUE,  /* a thread hands a GPU job in, */
    CB_TIMING_BEGIN,  /* the job starts, or its ticks are tied to the event's time, */
    CB_TIMING_END,    /* and it ends */
} cb_signal_timing;

enum { CB_MAX_SIGNAL_COUNTERS = 3 };

/* Where in a trace some counters are: in an ftrace event, or in a packet of another source. */
typedef struct {
    const char *file, *vendor, *name, *same_as, *event, *data_source, *setting;
    int64_t packet, message, retail_api, tick_hz;
    cb_signal_timing timing;
    const char *instance, *stage;
    cb_strings clocks, clocks_with;
    CB_LIST(cb_signal_field) fields;
    const char *source;
} cb_kernel_signal;

typedef struct {
    const char *brand, *name, *codename;
} cb_phone_model;

typedef struct {
    const char *file, *name, *title;
    cb_strings aliases;
    const char *gpu; /* as its maker writes it: "Mali-G715 MC7" */
    CB_LIST(cb_phone_model) phones;
    const char *source;
} cb_soc;

typedef struct {
    const char *file, *name, *same;
    cb_strings related;
} cb_word;

typedef struct {
    const char *key;
    int64_t index, shift;
} cb_hardware_counter;

typedef struct {
    const char *file, *vendor, *name;
    cb_strings gpus;
    int64_t id;
    const char *source;
    CB_LIST(cb_hardware_counter) counters;
} cb_hardware_block;

/* Sorted by hash. `alias` is 0 for the counter's own name or key, else the alias's index + 1. */
typedef struct {
    uint32_t hash, counter, alias;
} cb_index_entry;
typedef CB_LIST(cb_index_entry) cb_index;

typedef struct {
    CB_LIST(cb_vendor_info) vendors;
    CB_LIST(cb_gpu) gpus;
    CB_LIST(cb_producer) producers;
    CB_LIST(cb_metric) metrics;
    CB_LIST(cb_counter) counters;
    CB_LIST(cb_mapping) mappings;
    CB_LIST(cb_constant) constants;
    CB_LIST(cb_id_table) id_tables;
    CB_LIST(cb_stage_name) stages;
    CB_LIST(cb_capability) capabilities;
    CB_LIST(cb_metric_set) sets;
    CB_LIST(cb_threshold) thresholds;
    CB_LIST(cb_check) checks;
    CB_LIST(cb_kernel_signal) signals;
    CB_LIST(cb_soc) socs;
    CB_LIST(cb_word) words;
    CB_LIST(cb_hardware_block) hardware_blocks;
    cb_index by_name, by_key;
} cb_catalog;

#endif
