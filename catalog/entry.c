#include "catalog/entry.h"

#include "base/text.h"

#include <math.h>

/* Up to here a JSON number holds every integer. */
static const double LARGEST_INTEGER = 9007199254740992.0;

static bool read_value(const cb_property *property, const cJSON *json, void *entry, cb_arena *arena,
                       cb_diag *diag);

bool cb_entry_gives(const cJSON *json, const char *key) {
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(json, key);
    return member != NULL && !cJSON_IsNull(member);
}

static bool read_choice(const cb_property *property, const cJSON *json, void *entry,
                        cb_diag *diag) {
    cb_buf choices = {0};
    for (int i = 0; property->choices[i] != NULL; i++) {
        if (cJSON_IsString(json) && cb_same_name(json->valuestring, property->choices[i])) {
            cb_property_set(property, entry, &i);
            cb_buf_free(&choices);
            return true;
        }
        cb_buf_join(&choices, ", ", property->choices[i]);
    }
    cb_fail(diag, "must be one of %s", cb_buf_text(&choices));
    cb_buf_free(&choices);
    return false;
}

static bool read_integer(const cb_property *property, const cJSON *json, void *entry,
                         cb_diag *diag) {
    int64_t value = -1;
    if (cJSON_IsNumber(json) && json->valuedouble >= 0 && json->valuedouble <= LARGEST_INTEGER &&
        json->valuedouble == floor(json->valuedouble)) {
        value = (int64_t)json->valuedouble;
    } else if (cJSON_IsString(json) && !cb_parse_int(json->valuestring, &value)) {
        value = -1;
    }
    cb_property_set(property, entry, &value);
    return value >= 0 || cb_fail(diag, "must be a whole number, 0 or more");
}

static bool read_item(const cb_schema *schema, const cJSON *json, void *item, cb_arena *arena,
                      cb_diag *diag) {
    cb_schema_clear(schema, item);
    if (cb_schema_is_plain(schema) || (schema->from_text && cJSON_IsString(json))) {
        return read_value(&schema->properties[0], json, item, arena, diag);
    }
    return cb_entry_read(schema, json, item, arena, diag) &&
           cb_entry_complete(schema, json, item, diag);
}

static bool read_list(const cb_property *property, const cJSON *json, void *entry, cb_arena *arena,
                      cb_diag *diag) {
    if (!cJSON_IsArray(json)) {
        return cb_fail(diag, "must be a list, in [ ]");
    }
    const bool adds = (property->flags & CB_PROPERTY_ADDS) != 0;
    const cb_any_list kept = adds ? cb_property_list(property, entry) : (cb_any_list){NULL, 0};
    const size_t size = property->item->size, most = kept.count + (size_t)cJSON_GetArraySize(json);
    if (adds && most > CB_MAX_ADDED_ITEMS) {
        return cb_fail(diag, "has more than %d items", CB_MAX_ADDED_ITEMS);
    }
    char *items = cb_arena_alloc(arena, most, size);
    if (items == NULL) {
        return cb_fail_memory(diag);
    }
    if (kept.count > 0) {
        memcpy(items, kept.items, kept.count * size);
    }
    size_t count = kept.count, position = 1;
    for (const cJSON *item = json->child; item != NULL; item = item->next, position++) {
        if (!read_item(property->item, item, items + count * size, arena, diag)) {
            return cb_fail_in(diag, "item %zu", position);
        }
        bool known = false;
        for (size_t i = 0; i < kept.count && !known; i++) {
            known = cb_schema_equal(property->item, items + i * size, items + count * size);
        }
        count += !known;
    }
    cb_property_set(property, entry, &(cb_any_list){items, count});
    return true;
}

static bool read_value(const cb_property *property, const cJSON *json, void *entry, cb_arena *arena,
                       cb_diag *diag) {
    switch (property->type) {
    case CB_PROPERTY_TEXT:
        if (!cJSON_IsString(json)) {
            return cb_fail(diag, "must be a text, in double quotes");
        }
        if ((property->flags & CB_PROPERTY_REQUIRED) != 0 && cb_same_name(json->valuestring, "")) {
            return cb_fail(diag, "is empty");
        }
        cb_property_set(property, entry, &(const char *){cb_arena_text(arena, json->valuestring)});
        return !arena->failed || cb_fail_memory(diag);
    case CB_PROPERTY_BOOL:
        cb_property_set(property, entry, &(bool){cJSON_IsTrue(json)});
        return cJSON_IsBool(json) || cb_fail(diag, "must be true or false");
    case CB_PROPERTY_INTEGER:
        return read_integer(property, json, entry, diag);
    case CB_PROPERTY_NUMBER:
        cb_property_set(property, entry, &json->valuedouble);
        return (cJSON_IsNumber(json) && isfinite(json->valuedouble)) ||
               cb_fail(diag, "must be a number, without quotes");
    case CB_PROPERTY_CHOICE:
        return read_choice(property, json, entry, diag);
    case CB_PROPERTY_LIST:
        return read_list(property, json, entry, arena, diag);
    }
    return false;
}

static bool fail_unknown_key(const cb_schema *schema, cb_strings others, const char *key,
                             cb_diag *diag) {
    cb_buf keys = {0};
    for (size_t i = 0; i < others.count; i++) {
        cb_buf_join(&keys, ", ", others.items[i]);
    }
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if ((property->flags & CB_PROPERTY_COMPUTED) == 0) {
            cb_buf_join(&keys, ", ", property->key);
        }
    }
    cb_fail(diag, "unknown key \"%s\"; the keys are %s", key, cb_buf_text(&keys));
    cb_buf_free(&keys);
    return false;
}

bool cb_entry_check_keys(const cb_schema *schema, cb_strings others, const cJSON *json,
                         cb_diag *diag) {
    if (!cJSON_IsObject(json)) {
        return cb_fail(diag, "must be an object, in { }");
    }
    for (const cJSON *member = json->child; member != NULL; member = member->next) {
        const cb_property *property = cb_schema_property(schema, member->string);
        if ((property == NULL || (property->flags & CB_PROPERTY_COMPUTED) != 0) &&
            !cb_strings_contain(others, member->string)) {
            return fail_unknown_key(schema, others, member->string, diag);
        }
        if (cJSON_GetObjectItemCaseSensitive(json, member->string) != member) {
            return cb_fail(diag, "has the key \"%s\" twice", member->string);
        }
    }
    return true;
}

bool cb_entry_read(const cb_schema *schema, const cJSON *json, void *entry, cb_arena *arena,
                   cb_diag *diag) {
    if (!cb_entry_check_keys(schema, (cb_strings){(const char *[]){"comment"}, 1}, json, diag)) {
        return false;
    }
    for (const cJSON *member = json->child; member != NULL; member = member->next) {
        const cb_property *property = cb_schema_property(schema, member->string);
        if (property != NULL && !cJSON_IsNull(member) &&
            !read_value(property, member, entry, arena, diag)) {
            return cb_fail_in(diag, "\"%s\"", property->key);
        }
    }
    return true;
}

bool cb_entry_complete(const cb_schema *schema, const cJSON *json, const void *entry,
                       cb_diag *diag) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        const bool given = property->type == CB_PROPERTY_TEXT
                               ? cb_given(cb_property_text(property, entry))
                               : cb_entry_gives(json, property->key);
        if ((property->flags & CB_PROPERTY_REQUIRED) != 0 && !given) {
            return cb_fail(diag, "needs \"%s\"", property->key);
        }
    }
    return true;
}
