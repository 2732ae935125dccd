#include "catalog/schema.h"

#include "base/text.h"

#include <math.h>

static const char *const READINGS[] = {"unknown", "gauge",      "rate", "ratio",
                                       "count",   "cumulative", "text", NULL};
static const char *const STAMPS[] = {"unknown", "end", "start", NULL};
static const char *const KINDS[] = {"level", "rate", "share", "ratio", NULL};
static const char *const FIDELITIES[] = {"exact", "approximate", "proxy", NULL};
static const char *const VERIFICATIONS[] = {"real-capture", "vendor-docs", "inferred", NULL};
static const char *const STAGE_CLASSES[] = {"other",   "vertex",   "fragment",
                                            "compute", "transfer", NULL};
static const char *const RELATIONS[] = {"equals", "at_most", "implies", "alive", NULL};
static const char *const ROLES[] = {"counter", "match", "name",  "gpu", "pid",    "uid",
                                    "rail",    "key",   "start", "end", "length", NULL};
static const char *const TIMINGS[] = {"change", "poll",  "mean", "period",
                                      "queue",  "begin", "end",  NULL};

_Static_assert(sizeof(cb_reading) == sizeof(int), "choices are stored as int");

const char *cb_reading_name(cb_reading reading) { return READINGS[reading]; }
const char *cb_metric_kind_name(cb_metric_kind kind) { return KINDS[kind]; }
const char *cb_fidelity_name(cb_fidelity fidelity) { return FIDELITIES[fidelity]; }
const char *cb_verified_name(cb_verified verified) { return VERIFICATIONS[verified]; }
const char *cb_stage_class_name(cb_stage_class stage_class) { return STAGE_CLASSES[stage_class]; }

enum {
    NEEDED = CB_PROPERTY_REQUIRED,
    ID = CB_PROPERTY_REQUIRED | CB_PROPERTY_IDENTITY,
    SCOPE = CB_PROPERTY_SCOPE,
    NOTED = CB_PROPERTY_IN_NOTE,
    NOTED_LIST = CB_PROPERTY_IN_NOTE | CB_PROPERTY_ADDS,
    COMPUTED = CB_PROPERTY_COMPUTED,
};

/* Each table below defines ENTRY as its C type first. */
// clang-format off
#define KEYED(key, member, type, flags, choices, item) \
    {key, #member, offsetof(ENTRY, member), CB_PROPERTY_##type, flags, choices, item}
#define PROPERTY(member, type, flags) KEYED(#member, member, type, flags, NULL, NULL)
#define TEXT(member, flags) PROPERTY(member, TEXT, flags)
#define CHOICE(member, choices, flags) KEYED(#member, member, CHOICE, flags, choices, NULL)
#define LIST(member, item, flags) KEYED(#member, member, LIST, flags, NULL, &(item))
#define SCHEMA(name, type, from_text, ...) \
    const cb_schema name = {#type, sizeof(type), (const cb_property[]){__VA_ARGS__, {0}}, from_text}
#define FILE_NAME TEXT(file, COMPUTED)

static SCHEMA(TEXTS, const char *, false, {"", "", 0, CB_PROPERTY_TEXT, NEEDED, NULL, NULL});
static SCHEMA(INTEGERS, int64_t, false, {"", "", 0, CB_PROPERTY_INTEGER, NEEDED, NULL, NULL});

#define ENTRY cb_fact
static SCHEMA(FACT, cb_fact, false, TEXT(label, NEEDED), TEXT(value, NEEDED));
#undef ENTRY

#define ENTRY cb_alias
static SCHEMA(ALIAS, cb_alias, true,
    TEXT(name, NEEDED), LIST(gpus, TEXTS, 0), LIST(producers, TEXTS, 0), PROPERTY(old, BOOL, 0),
    PROPERTY(lookup, BOOL, 0));
#undef ENTRY

#define ENTRY cb_vendor_info
static SCHEMA(VENDOR, cb_vendor_info, false,
    FILE_NAME, TEXT(name, ID), TEXT(title, NEEDED), LIST(aliases, TEXTS, CB_PROPERTY_ADDS),
    TEXT(profiler, 0));
#undef ENTRY

#define ENTRY cb_gpu
static SCHEMA(GPU, cb_gpu, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED),
    LIST(aliases, TEXTS, CB_PROPERTY_ADDS), LIST(families, TEXTS, 0),
    LIST(chip_ids, TEXTS, CB_PROPERTY_ADDS), LIST(constants, TEXTS, 0));
#undef ENTRY

#define ENTRY cb_producer
static SCHEMA(PRODUCER, cb_producer, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED),
    KEYED("default", is_default, BOOL, 0, NULL, NULL), LIST(source_names, TEXTS, 0),
    CHOICE(stamps, STAMPS, 0), PROPERTY(omit_ids, BOOL, 0), TEXT(caveat, 0),
    PROPERTY(sampler, BOOL, 0), PROPERTY(wakes_gpu, BOOL, 0));
#undef ENTRY

#define ENTRY cb_metric
static SCHEMA(METRIC, cb_metric, false,
    FILE_NAME, TEXT(name, ID), TEXT(unit, NEEDED), CHOICE(kind, KINDS, NEEDED),
    TEXT(description, NEEDED), TEXT(high, NEEDED), TEXT(cannot_prove, NEEDED), TEXT(pressure, 0),
    TEXT(subject, 0),    PROPERTY(min, NUMBER, NEEDED), PROPERTY(max, NUMBER, NEEDED));
#undef ENTRY

#define ENTRY cb_counter
static SCHEMA(COUNTER, cb_counter, false,
    FILE_NAME, TEXT(vendor, ID | NOTED), TEXT(key, CB_PROPERTY_IDENTITY | NOTED),
    TEXT(name, NEEDED),
    PROPERTY(id, INTEGER, 0), TEXT(unit, 0), CHOICE(reading, READINGS, NEEDED),
    PROPERTY(common, BOOL, NOTED), PROPERTY(zero_is_idle, BOOL, 0),
    LIST(gpus, TEXTS, SCOPE), LIST(producers, TEXTS, SCOPE), LIST(seen_on, TEXTS, NOTED_LIST),
    LIST(aliases, ALIAS, NOTED_LIST), TEXT(equation, 0), TEXT(description, NOTED),
    TEXT(caveat, NOTED), TEXT(source, NEEDED), LIST(facts, FACT, NOTED_LIST),
    TEXT(path, 0), PROPERTY(position, INTEGER, 0), LIST(mappings, INTEGERS, COMPUTED));
#undef ENTRY

#define ENTRY cb_mapping
static SCHEMA(MAPPING, cb_mapping, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(metric, ID), TEXT(instance, CB_PROPERTY_IDENTITY),
    TEXT(formula, ID), LIST(gpus, TEXTS, SCOPE), LIST(producers, TEXTS, SCOPE),
    CHOICE(fidelity, FIDELITIES, NEEDED), TEXT(caveat, 0), TEXT(source, NEEDED),
    CHOICE(verified, VERIFICATIONS, NEEDED), PROPERTY(layer, INTEGER, COMPUTED));
#undef ENTRY

#define ENTRY cb_constant
static SCHEMA(CONSTANT, cb_constant, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(unit, NEEDED), TEXT(description, NEEDED),
    PROPERTY(min, NUMBER, 0), PROPERTY(max, NUMBER, 0), LIST(scales, TEXTS, 0),
    LIST(written_after, TEXTS, 0));
#undef ENTRY

#define ENTRY cb_id_entry
static SCHEMA(ID_ENTRY, cb_id_entry, false,
    PROPERTY(id, INTEGER, NEEDED), TEXT(name, NEEDED), TEXT(unit, 0));
#undef ENTRY

#define ENTRY cb_id_table
static SCHEMA(ID_TABLE, cb_id_table, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED), LIST(gpus, TEXTS, 0),
    TEXT(producer, 0), TEXT(source_name, 0), PROPERTY(complete, BOOL, 0),
    PROPERTY(min_period_ns, INTEGER, 0), TEXT(caveat, 0), TEXT(source, NEEDED),
    LIST(counters, ID_ENTRY, NEEDED));
#undef ENTRY

#define ENTRY cb_stage_name
static SCHEMA(STAGE, cb_stage_name, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(name, ID),
    KEYED("class", stage_class, CHOICE, NEEDED, STAGE_CLASSES, NULL), PROPERTY(container, BOOL, 0),
    PROPERTY(pass, BOOL, 0));
#undef ENTRY

#define ENTRY cb_capability
static SCHEMA(CAPABILITY, cb_capability, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(description, 0),
    LIST(aliases, TEXTS, CB_PROPERTY_ADDS), LIST(systems, TEXTS, 0), LIST(ids, INTEGERS, 0),
    TEXT(instance, 0), TEXT(caveat, 0), TEXT(source, NEEDED), LIST(facts, FACT, CB_PROPERTY_ADDS));
#undef ENTRY

#define ENTRY cb_metric_set
static SCHEMA(SET, cb_metric_set, false,
    FILE_NAME, TEXT(name, ID), TEXT(description, NEEDED), LIST(metrics, TEXTS, NEEDED));
#undef ENTRY

#define ENTRY cb_threshold
static SCHEMA(THRESHOLD, cb_threshold, false,
    FILE_NAME, TEXT(name, ID), PROPERTY(value, NUMBER, NEEDED), TEXT(unit, 0),
    TEXT(description, NEEDED));
#undef ENTRY

#define ENTRY cb_check
static SCHEMA(CHECK, cb_check, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(name, ID), TEXT(left, 0), CHOICE(relation, RELATIONS, NEEDED),
    TEXT(right, 0), TEXT(unit, 0), TEXT(right_unit, 0), PROPERTY(tolerance, NUMBER, 0),
    LIST(gpus, TEXTS, 0), LIST(producers, TEXTS, 0), LIST(suspects, TEXTS, 0),
    LIST(may_be_zero, TEXTS, 0), TEXT(cause, NEEDED), TEXT(source, NEEDED));
#undef ENTRY

#define ENTRY cb_signal_field
static SCHEMA(SIGNAL_FIELD, cb_signal_field, false,
    TEXT(name, NEEDED), PROPERTY(number, INTEGER, 0), CHOICE(role, ROLES, 0), TEXT(counter, 0),
    LIST(matches, TEXTS, 0));
#undef ENTRY

#define ENTRY cb_kernel_signal
static SCHEMA(SIGNAL, cb_kernel_signal, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(same_as, 0), TEXT(event, 0),
    TEXT(data_source, 0),
    TEXT(setting, 0), PROPERTY(packet, INTEGER, 0), PROPERTY(message, INTEGER, 0),
    PROPERTY(retail_api, INTEGER, 0), CHOICE(timing, TIMINGS, NEEDED), TEXT(instance, 0),
    TEXT(stage, 0), PROPERTY(tick_hz, INTEGER, 0),
    LIST(clocks, TEXTS, 0), LIST(clocks_with, TEXTS, 0), LIST(fields, SIGNAL_FIELD, NEEDED),
    TEXT(source, NEEDED));
#undef ENTRY

#define ENTRY cb_phone_model
static SCHEMA(PHONE, cb_phone_model, false,
    TEXT(brand, NEEDED), TEXT(name, NEEDED), TEXT(codename, 0));
#undef ENTRY

#define ENTRY cb_soc
static SCHEMA(SOC, cb_soc, false,
    FILE_NAME, TEXT(name, ID), TEXT(title, NEEDED), LIST(aliases, TEXTS, CB_PROPERTY_ADDS),
    TEXT(gpu, NEEDED), LIST(phones, PHONE, CB_PROPERTY_ADDS), TEXT(source, NEEDED));
#undef ENTRY

#define ENTRY cb_word
static SCHEMA(WORD, cb_word, false,
    FILE_NAME, TEXT(name, ID), TEXT(same, 0), LIST(related, TEXTS, 0));
#undef ENTRY

#define ENTRY cb_hardware_counter
static SCHEMA(HARDWARE_COUNTER, cb_hardware_counter, false,
    TEXT(key, NEEDED), PROPERTY(index, INTEGER, NEEDED), PROPERTY(shift, INTEGER, 0));
#undef ENTRY

#define ENTRY cb_hardware_block
static SCHEMA(HARDWARE_BLOCK, cb_hardware_block, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(name, ID), LIST(gpus, TEXTS, SCOPE),
    PROPERTY(id, INTEGER, NEEDED), TEXT(source, NEEDED), LIST(counters, HARDWARE_COUNTER, NEEDED));
#undef ENTRY

#define ENTRY cb_catalog
SCHEMA(cb_catalog_schema, cb_catalog, false,
    LIST(vendors, VENDOR, 0), LIST(gpus, GPU, 0), LIST(producers, PRODUCER, 0),
    LIST(hardware_blocks, HARDWARE_BLOCK, 0),
    LIST(metrics, METRIC, 0), LIST(counters, COUNTER, 0), LIST(mappings, MAPPING, 0),
    LIST(constants, CONSTANT, 0), LIST(checks, CHECK, 0), LIST(signals, SIGNAL, 0),
    LIST(id_tables, ID_TABLE, 0), LIST(stages, STAGE, 0),
    LIST(capabilities, CAPABILITY, 0), LIST(sets, SET, 0), LIST(thresholds, THRESHOLD, 0),
    LIST(socs, SOC, 0), LIST(words, WORD, 0));
#undef ENTRY
// clang-format on

static size_t size_of(const cb_property *property) {
    static const size_t sizes[] = {
        [CB_PROPERTY_TEXT] = sizeof(const char *), [CB_PROPERTY_BOOL] = sizeof(bool),
        [CB_PROPERTY_INTEGER] = sizeof(int64_t),   [CB_PROPERTY_NUMBER] = sizeof(double),
        [CB_PROPERTY_CHOICE] = sizeof(int),        [CB_PROPERTY_LIST] = sizeof(cb_any_list),
    };
    return sizes[property->type];
}

void cb_property_get(const cb_property *property, const void *entry, void *value) {
    memcpy(value, (const char *)entry + property->offset, size_of(property));
}

void cb_property_set(const cb_property *property, void *entry, const void *value) {
    memcpy((char *)entry + property->offset, value, size_of(property));
}

const char *cb_property_text(const cb_property *property, const void *entry) {
    const char *text = "";
    memcpy(&text, (const char *)entry + property->offset, sizeof text);
    return text;
}

cb_any_list cb_property_list(const cb_property *property, const void *entry) {
    cb_any_list list;
    memcpy(&list, (const char *)entry + property->offset, sizeof list);
    return list;
}

const void *cb_list_item(const cb_property *property, cb_any_list list, size_t index) {
    return (const char *)list.items + index * property->item->size;
}

const cb_property *cb_schema_property(const cb_schema *schema, const char *key) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if (cb_equal(property->key, key)) {
            return property;
        }
    }
    return NULL;
}

void cb_schema_clear(const cb_schema *schema, void *entry) {
    memset(entry, 0, schema->size);
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if (property->type == CB_PROPERTY_TEXT) {
            cb_property_set(property, entry, &(const char *){""});
        } else if (property->type == CB_PROPERTY_INTEGER) {
            cb_property_set(property, entry, &(int64_t){-1});
        } else if (property->type == CB_PROPERTY_NUMBER) {
            cb_property_set(property, entry, &(double){NAN});
        }
    }
}

bool cb_property_equal(const cb_property *property, const void *entry_a, const void *entry_b) {
    if (property->type == CB_PROPERTY_TEXT) {
        return cb_equal(cb_property_text(property, entry_a), cb_property_text(property, entry_b));
    }
    if (property->type != CB_PROPERTY_LIST) {
        return memcmp((const char *)entry_a + property->offset,
                      (const char *)entry_b + property->offset, size_of(property)) == 0;
    }
    const cb_any_list a = cb_property_list(property, entry_a),
                      b = cb_property_list(property, entry_b);
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = cb_schema_equal(property->item, cb_list_item(property, a, i),
                                cb_list_item(property, b, i));
    }
    return equal;
}

bool cb_schema_equal(const cb_schema *schema, const void *a, const void *b) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if (!cb_property_equal(property, a, b)) {
            return false;
        }
    }
    return true;
}
