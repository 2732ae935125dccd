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

_Static_assert(sizeof(cb_reading) == sizeof(int), "choices are stored as int");

const char *cb_reading_name(cb_reading reading) { return READINGS[reading]; }
const char *cb_metric_kind_name(cb_metric_kind kind) { return KINDS[kind]; }
const char *cb_fidelity_name(cb_fidelity fidelity) { return FIDELITIES[fidelity]; }
const char *cb_verified_name(cb_verified verified) { return VERIFICATIONS[verified]; }
const char *cb_stage_class_name(cb_stage_class stage_class) { return STAGE_CLASSES[stage_class]; }

enum {
    NEEDED = CB_FIELD_REQUIRED,
    ID = CB_FIELD_REQUIRED | CB_FIELD_IDENTITY,
    SCOPE = CB_FIELD_SCOPE,
    NOTED = CB_FIELD_IN_NOTE,
    NOTED_LIST = CB_FIELD_IN_NOTE | CB_FIELD_ADDS,
    COMPUTED = CB_FIELD_COMPUTED,
};

/* Each table below defines ENTRY as its C type first. */
// clang-format off
#define KEYED(key, member, type, flags, choices, item) \
    {key, #member, offsetof(ENTRY, member), CB_FIELD_##type, flags, choices, item}
#define FIELD(member, type, flags) KEYED(#member, member, type, flags, NULL, NULL)
#define TEXT(member, flags) FIELD(member, TEXT, flags)
#define CHOICE(member, choices, flags) KEYED(#member, member, CHOICE, flags, choices, NULL)
#define LIST(member, item, flags) KEYED(#member, member, LIST, flags, NULL, &(item))
#define RECORD(name, type, from_text, ...) \
    const cb_record name = {#type, sizeof(type), (const cb_field[]){__VA_ARGS__, {0}}, from_text}
#define FILE_NAME TEXT(file, COMPUTED)

static RECORD(TEXTS, const char *, false, {"", "", 0, CB_FIELD_TEXT, NEEDED, NULL, NULL});
static RECORD(INTEGERS, int64_t, false, {"", "", 0, CB_FIELD_INTEGER, NEEDED, NULL, NULL});

#define ENTRY cb_fact
static RECORD(FACT, cb_fact, false, TEXT(label, NEEDED), TEXT(value, NEEDED));
#undef ENTRY

#define ENTRY cb_alias
static RECORD(ALIAS, cb_alias, true,
    TEXT(name, NEEDED), LIST(gpus, TEXTS, 0), LIST(producers, TEXTS, 0), FIELD(old, BOOL, 0));
#undef ENTRY

#define ENTRY cb_vendor_info
static RECORD(VENDOR, cb_vendor_info, false,
    FILE_NAME, TEXT(name, ID), TEXT(title, NEEDED), LIST(aliases, TEXTS, CB_FIELD_ADDS),
    TEXT(profiler, 0));
#undef ENTRY

#define ENTRY cb_gpu
static RECORD(GPU, cb_gpu, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED),
    LIST(aliases, TEXTS, CB_FIELD_ADDS), LIST(families, TEXTS, 0));
#undef ENTRY

#define ENTRY cb_producer
static RECORD(PRODUCER, cb_producer, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED),
    KEYED("default", is_default, BOOL, 0, NULL, NULL), LIST(source_names, TEXTS, 0),
    CHOICE(stamps, STAMPS, 0), FIELD(omit_ids, BOOL, 0), TEXT(caveat, 0));
#undef ENTRY

#define ENTRY cb_metric
static RECORD(METRIC, cb_metric, false,
    FILE_NAME, TEXT(name, ID), TEXT(unit, NEEDED), CHOICE(kind, KINDS, NEEDED),
    TEXT(description, NEEDED), TEXT(high, NEEDED), TEXT(cannot_prove, NEEDED), TEXT(pressure, 0),
    FIELD(min, NUMBER, NEEDED), FIELD(max, NUMBER, NEEDED));
#undef ENTRY

#define ENTRY cb_counter
static RECORD(COUNTER, cb_counter, false,
    FILE_NAME, TEXT(vendor, ID | NOTED), TEXT(key, CB_FIELD_IDENTITY | NOTED), TEXT(name, NEEDED),
    FIELD(id, INTEGER, 0), TEXT(unit, 0), CHOICE(reading, READINGS, NEEDED),
    FIELD(common, BOOL, NOTED),
    LIST(gpus, TEXTS, SCOPE), LIST(producers, TEXTS, SCOPE), LIST(seen_on, TEXTS, NOTED_LIST),
    LIST(aliases, ALIAS, NOTED_LIST), TEXT(equation, 0), TEXT(description, NOTED),
    TEXT(caveat, NOTED), TEXT(source, NEEDED), LIST(facts, FACT, NOTED_LIST),
    LIST(mappings, INTEGERS, COMPUTED));
#undef ENTRY

#define ENTRY cb_mapping
static RECORD(MAPPING, cb_mapping, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(metric, ID), TEXT(instance, CB_FIELD_IDENTITY),
    TEXT(formula, ID), LIST(gpus, TEXTS, SCOPE), LIST(producers, TEXTS, SCOPE),
    CHOICE(fidelity, FIDELITIES, NEEDED), TEXT(caveat, 0), TEXT(source, NEEDED),
    CHOICE(verified, VERIFICATIONS, NEEDED), FIELD(layer, INTEGER, COMPUTED));
#undef ENTRY

#define ENTRY cb_constant
static RECORD(CONSTANT, cb_constant, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(unit, NEEDED), TEXT(description, NEEDED));
#undef ENTRY

#define ENTRY cb_id_entry
static RECORD(ID_ENTRY, cb_id_entry, false,
    FIELD(id, INTEGER, NEEDED), TEXT(name, NEEDED), TEXT(unit, 0));
#undef ENTRY

#define ENTRY cb_id_table
static RECORD(ID_TABLE, cb_id_table, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(title, NEEDED), LIST(gpus, TEXTS, 0),
    TEXT(producer, 0), TEXT(source_name, 0), FIELD(complete, BOOL, 0),
    FIELD(min_period_ns, INTEGER, 0), TEXT(caveat, 0), TEXT(source, NEEDED),
    LIST(counters, ID_ENTRY, NEEDED));
#undef ENTRY

#define ENTRY cb_stage_name
static RECORD(STAGE, cb_stage_name, false,
    FILE_NAME, TEXT(vendor, ID), TEXT(name, ID),
    KEYED("class", stage_class, CHOICE, NEEDED, STAGE_CLASSES, NULL), FIELD(container, BOOL, 0));
#undef ENTRY

#define ENTRY cb_capability
static RECORD(CAPABILITY, cb_capability, false,
    FILE_NAME, TEXT(vendor, NEEDED), TEXT(name, ID), TEXT(description, 0),
    LIST(aliases, TEXTS, CB_FIELD_ADDS), LIST(systems, TEXTS, 0), LIST(ids, INTEGERS, 0),
    TEXT(instance, 0), TEXT(caveat, 0), TEXT(source, NEEDED), LIST(facts, FACT, CB_FIELD_ADDS));
#undef ENTRY

#define ENTRY cb_metric_set
static RECORD(SET, cb_metric_set, false,
    FILE_NAME, TEXT(name, ID), TEXT(description, NEEDED), LIST(metrics, TEXTS, NEEDED));
#undef ENTRY

#define ENTRY cb_threshold
static RECORD(THRESHOLD, cb_threshold, false,
    FILE_NAME, TEXT(name, ID), FIELD(value, NUMBER, NEEDED), TEXT(unit, 0),
    TEXT(description, NEEDED));
#undef ENTRY

#define ENTRY cb_catalog
RECORD(cb_catalog_record, cb_catalog, false,
    LIST(vendors, VENDOR, 0), LIST(gpus, GPU, 0), LIST(producers, PRODUCER, 0),
    LIST(metrics, METRIC, 0), LIST(counters, COUNTER, 0), LIST(mappings, MAPPING, 0),
    LIST(constants, CONSTANT, 0), LIST(id_tables, ID_TABLE, 0), LIST(stages, STAGE, 0),
    LIST(capabilities, CAPABILITY, 0), LIST(sets, SET, 0), LIST(thresholds, THRESHOLD, 0));
#undef ENTRY
// clang-format on

static size_t size_of(const cb_field *field) {
    static const size_t sizes[] = {
        [CB_FIELD_TEXT] = sizeof(const char *), [CB_FIELD_BOOL] = sizeof(bool),
        [CB_FIELD_INTEGER] = sizeof(int64_t),   [CB_FIELD_NUMBER] = sizeof(double),
        [CB_FIELD_CHOICE] = sizeof(int),        [CB_FIELD_LIST] = sizeof(cb_any_list),
    };
    return sizes[field->type];
}

void cb_field_get(const cb_field *field, const void *entry, void *value) {
    memcpy(value, (const char *)entry + field->offset, size_of(field));
}

void cb_field_set(const cb_field *field, void *entry, const void *value) {
    memcpy((char *)entry + field->offset, value, size_of(field));
}

const char *cb_field_text(const cb_field *field, const void *entry) {
    const char *text = "";
    memcpy(&text, (const char *)entry + field->offset, sizeof text);
    return text;
}

cb_any_list cb_field_list(const cb_field *field, const void *entry) {
    cb_any_list list;
    memcpy(&list, (const char *)entry + field->offset, sizeof list);
    return list;
}

const void *cb_list_item(const cb_field *field, cb_any_list list, size_t index) {
    return (const char *)list.items + index * field->item->size;
}

const cb_field *cb_record_field(const cb_record *record, const char *key) {
    for (const cb_field *field = record->fields; field->member != NULL; field++) {
        if (cb_equal(field->key, key)) {
            return field;
        }
    }
    return NULL;
}

void cb_record_clear(const cb_record *record, void *entry) {
    memset(entry, 0, record->size);
    for (const cb_field *field = record->fields; field->member != NULL; field++) {
        if (field->type == CB_FIELD_TEXT) {
            cb_field_set(field, entry, &(const char *){""});
        } else if (field->type == CB_FIELD_INTEGER) {
            cb_field_set(field, entry, &(int64_t){-1});
        } else if (field->type == CB_FIELD_NUMBER) {
            cb_field_set(field, entry, &(double){NAN});
        }
    }
}

bool cb_field_equal(const cb_field *field, const void *entry_a, const void *entry_b) {
    if (field->type == CB_FIELD_TEXT) {
        return cb_equal(cb_field_text(field, entry_a), cb_field_text(field, entry_b));
    }
    if (field->type != CB_FIELD_LIST) {
        return memcmp((const char *)entry_a + field->offset, (const char *)entry_b + field->offset,
                      size_of(field)) == 0;
    }
    const cb_any_list a = cb_field_list(field, entry_a), b = cb_field_list(field, entry_b);
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = cb_record_equal(field->item, cb_list_item(field, a, i), cb_list_item(field, b, i));
    }
    return equal;
}

bool cb_record_equal(const cb_record *record, const void *a, const void *b) {
    for (const cb_field *field = record->fields; field->member != NULL; field++) {
        if (!cb_field_equal(field, a, b)) {
            return false;
        }
    }
    return true;
}
