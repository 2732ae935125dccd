#include "catalog/load.h"

#include "base/map.h"
#include "base/text.h"
#include "catalog/check.h"
#include "catalog/entry.h"
#include "catalog/lookup.h"

#include <stdlib.h>

/* How many entries may differ only in their GPUs and producers. */
enum { MAX_VARIANTS = 128 };

/* One section while files are laid over it. Entries of one identity form a chain. */
typedef struct {
    const cb_property *section;
    char *entries;
    size_t count, inherited;
    size_t *previous; /* in its chain, plus 1; 0 ends the chain */
    bool *in_layer;
    cb_map last_by_identity;
    const cb_catalog *base;
    int64_t layer;
    cb_arena *arena;
    cb_diag *diag;
} section_builder;

typedef struct {
    const char *name;
    cJSON *json;
} document;

static void *entry_at(const section_builder *builder, size_t index) {
    return builder->entries + index * builder->section->item->size;
}

static bool is_section(const section_builder *builder, const char *key) {
    return cb_equal(builder->section->key, key);
}

static void set_text(const cb_schema *schema, void *entry, const char *key, const char *text) {
    const cb_property *property = cb_schema_property(schema, key);
    if (property != NULL) {
        cb_property_set(property, entry, &text);
    }
}

static uint64_t identity_of(const cb_schema *schema, const void *entry) {
    uint64_t hash = CB_HASH_START;
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if ((property->flags & CB_PROPERTY_IDENTITY) != 0) {
            const char *text = cb_property_text(property, entry);
            hash = cb_hash(hash, text, strlen(text) + 1);
        }
    }
    return hash;
}

static bool agree_on(unsigned flag, const cb_schema *schema, const void *a, const void *b) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if ((property->flags & flag) != 0 && !cb_property_equal(property, a, b)) {
            return false;
        }
    }
    return true;
}

static size_t chain_of(const section_builder *builder, const void *entry) {
    const uint64_t identity = identity_of(builder->section->item, entry);
    size_t last = 0;
    return cb_map_get(&builder->last_by_identity, &identity, sizeof identity, &last) ? last : 0;
}

/* Takes in the entry that waits just past the end. */
static bool append(section_builder *builder) {
    const void *entry = entry_at(builder, builder->count);
    const uint64_t identity = identity_of(builder->section->item, entry);
    builder->previous[builder->count] = chain_of(builder, entry);
    builder->count++;
    return cb_map_put(&builder->last_by_identity, &identity, sizeof identity, builder->count) ||
           cb_fail_memory(builder->diag);
}

static bool amend(section_builder *builder, size_t index, const document *file, const cJSON *json) {
    void *entry = entry_at(builder, index);
    set_text(builder->section->item, entry, "file", file->name);
    if (is_section(builder, "mappings")) {
        ((cb_mapping *)entry)->layer = builder->layer;
    }
    return cb_entry_read(builder->section->item, json, entry, builder->arena, builder->diag);
}

/* Reads the entry into the free place just past the end, with the file's defaults. */
static void *read_candidate(section_builder *builder, const document *file, const cJSON *json) {
    const cb_schema *schema = builder->section->item;
    void *entry = entry_at(builder, builder->count);
    cb_schema_clear(schema, entry);
    static const char *const defaults[] = {"vendor", "source", "subject"};
    for (size_t i = 0; i < CB_COUNT_OF(defaults); i++) {
        set_text(schema, entry, defaults[i], cb_json_text(file->json, defaults[i]));
    }
    if (!amend(builder, builder->count, file, json)) {
        return NULL;
    }
    for (size_t i = 0; i < CB_COUNT_OF(defaults); i++) {
        const cb_property *property = cb_schema_property(schema, defaults[i]);
        if (property != NULL && !cb_entry_gives(json, defaults[i])) {
            set_text(schema, entry, defaults[i],
                     cb_arena_text(builder->arena, cb_property_text(property, entry)));
        }
    }
    return entry;
}

static bool gives_scope(const cb_schema *schema, const cJSON *json) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if ((property->flags & CB_PROPERTY_SCOPE) != 0 && cb_entry_gives(json, property->key)) {
            return true;
        }
    }
    return false;
}

/* People know a counter by its name, so without a key that finds the entries to correct. */
static const char *key_of_name(const section_builder *builder, const cb_counter *counter) {
    const cb_catalog *base = builder->base;
    if (cb_find_counter_by_key(base, counter->vendor, counter->name, NULL, NULL) == NULL) {
        const cb_index hits = cb_index_range(base->by_name, counter->name);
        for (size_t i = 0; i < hits.count; i++) {
            const cb_counter *known = &base->counters.items[hits.items[i].counter];
            if (cb_equal(known->vendor, counter->vendor) && cb_equal(known->name, counter->name)) {
                return known->key;
            }
        }
    }
    return counter->name;
}

static bool add_entry(section_builder *builder, const document *file, const cJSON *json) {
    const cb_schema *schema = builder->section->item;
    void *entry = read_candidate(builder, file, json);
    if (entry == NULL) {
        return false;
    }
    const bool scoped = gives_scope(schema, json);
    if (is_section(builder, "counters") && !cb_given(((cb_counter *)entry)->key)) {
        cb_counter *counter = entry;
        counter->key = scoped ? counter->name : key_of_name(builder, counter);
    }
    size_t exact = 0, variants = 0;
    for (size_t at = chain_of(builder, entry); at != 0; at = builder->previous[at - 1]) {
        if (++variants >= MAX_VARIANTS) {
            return cb_fail(builder->diag, "has more than %d variants", MAX_VARIANTS);
        }
        if (agree_on(CB_PROPERTY_IDENTITY | CB_PROPERTY_SCOPE, schema, entry,
                     entry_at(builder, at - 1))) {
            exact = at;
        }
    }
    if (exact != 0 && builder->in_layer[exact - 1]) {
        return cb_fail(
            builder->diag, "is a duplicate of an entry in %s",
            cb_property_text(cb_schema_property(schema, "file"), entry_at(builder, exact - 1)));
    }
    bool amended = false;
    for (size_t at = chain_of(builder, entry); at != 0; at = builder->previous[at - 1]) {
        if (at == exact ||
            (exact == 0 && !scoped && at <= builder->inherited &&
             agree_on(CB_PROPERTY_IDENTITY, schema, entry, entry_at(builder, at - 1)))) {
            builder->in_layer[at - 1] |= at == exact;
            amended = true;
            if (!amend(builder, at - 1, file, json)) {
                return false;
            }
        }
    }
    builder->in_layer[builder->count] = !amended;
    return amended || (cb_entry_complete(schema, json, entry, builder->diag) && append(builder));
}

static bool add_note(section_builder *builder, const document *file, const cJSON *json) {
    const cb_schema *schema = builder->section->item;
    const cb_counter *note = read_candidate(builder, file, json);
    if (note == NULL) {
        return false;
    }
    for (const cJSON *member = json->child; member != NULL; member = member->next) {
        const cb_property *property = cb_schema_property(schema, member->string);
        if (property != NULL && (property->flags & CB_PROPERTY_IN_NOTE) == 0) {
            return cb_fail(builder->diag, "a note cannot set \"%s\"; use \"counters\" for that",
                           property->key);
        }
    }
    bool found = false;
    for (size_t at = chain_of(builder, note); at != 0; at = builder->previous[at - 1]) {
        if (agree_on(CB_PROPERTY_IDENTITY, schema, note, entry_at(builder, at - 1))) {
            found = true;
            if (!amend(builder, at - 1, file, json)) {
                return false;
            }
        }
    }
    return found || cb_fail(builder->diag, "no counter of vendor '%s' has this key", note->vendor);
}

static bool add_each(section_builder *builder, const document *files, size_t count, const char *key,
                     bool (*add)(section_builder *, const document *, const cJSON *)) {
    for (const document *file = files; file < files + count; file++) {
        const cJSON *list = cJSON_GetObjectItemCaseSensitive(file->json, key);
        if (cb_entry_gives(file->json, key) && !cJSON_IsArray(list)) {
            return cb_fail(builder->diag, "%s: \"%s\" must be a list, in [ ]", file->name, key);
        }
        size_t position = 1;
        for (const cJSON *json = list != NULL ? list->child : NULL; json != NULL;
             json = json->next, position++) {
            if (!add(builder, file, json)) {
                const char *name = cb_json_text(json, "name");
                name = cb_given(name) ? name : cb_json_text(json, "metric");
                name = cb_given(name) ? name : cb_json_text(json, "key");
                return cb_fail_in(builder->diag, "%s: %s, entry %zu '%s'", file->name, key,
                                  position, name);
            }
        }
    }
    return true;
}

static bool build_section(section_builder *builder, const document *files, size_t count,
                          cb_catalog *catalog) {
    const cb_property *section = builder->section;
    const cb_any_list old = cb_property_list(section, catalog);
    size_t most = old.count + 1;
    for (size_t i = 0; i < count; i++) {
        most += (size_t)cJSON_GetArraySize(
            cJSON_GetObjectItemCaseSensitive(files[i].json, section->key));
    }
    builder->inherited = old.count;
    builder->entries = cb_arena_alloc(builder->arena, most, section->item->size);
    builder->previous = calloc(most, sizeof *builder->previous);
    builder->in_layer = calloc(most, sizeof *builder->in_layer);
    bool ok =
        (builder->entries != NULL && builder->previous != NULL && builder->in_layer != NULL) ||
        cb_fail_memory(builder->diag);
    for (size_t i = 0; ok && i < old.count; i++) {
        memcpy(entry_at(builder, i), cb_list_item(section, old, i), section->item->size);
        ok = append(builder);
    }
    ok = ok && add_each(builder, files, count, section->key, add_entry) &&
         (!is_section(builder, "counters") || add_each(builder, files, count, "notes", add_note));
    cb_property_set(section, catalog, &(cb_any_list){builder->entries, builder->count});
    free(builder->previous);
    free(builder->in_layer);
    cb_map_free(&builder->last_by_identity);
    return ok;
}

static bool open_document(document *out, const cb_catalog_file *file, cb_arena *arena,
                          cb_diag *diag) {
    static const char *const others[] = {"format_version", "vendor",  "source",
                                         "subject",        "comment", "notes"};
    out->name = cb_arena_text(arena, file->name);
    out->json = cb_json_parse(file->name, file->text, file->size, diag);
    if (out->json == NULL) {
        return false;
    }
    const cJSON *version = cJSON_GetObjectItemCaseSensitive(out->json, "format_version");
    if (!cJSON_IsNumber(version)) {
        return cb_fail(diag, "%s: needs \"format_version\": %d, as every catalog file does",
                       file->name, CB_CATALOG_VERSION);
    }
    if (version->valuedouble != CB_CATALOG_VERSION) {
        return cb_fail(diag,
                       "%s: has format_version %g, and this cbridge reads %d; upgrade cbridge",
                       file->name, version->valuedouble, CB_CATALOG_VERSION);
    }
    return cb_entry_check_keys(&cb_catalog_schema, (cb_strings){others, CB_COUNT_OF(others)},
                               out->json, diag) ||
           cb_fail_in(diag, "%s", file->name);
}

bool cb_catalog_load(cb_catalog *catalog, const cb_catalog_file *files, size_t count,
                     cb_arena *arena, cb_diag *diag) {
    document *documents = cb_arena_alloc(arena, count, sizeof *documents);
    if (documents == NULL) {
        return cb_fail_memory(diag);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = open_document(&documents[i], &files[i], arena, diag);
    }
    int64_t layer = 0;
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        const int64_t above = catalog->mappings.items[i].layer + 1;
        layer = above > layer ? above : layer;
    }
    cb_catalog result = *catalog;
    for (const cb_property *section = cb_catalog_schema.properties; ok && section->member != NULL;
         section++) {
        section_builder builder = {
            .section = section, .base = catalog, .layer = layer, .arena = arena, .diag = diag};
        ok = build_section(&builder, documents, count, &result);
    }
    for (size_t i = 0; i < count; i++) {
        cJSON_Delete(documents[i].json);
    }
    ok = ok && cb_catalog_index(&result, arena, diag) && cb_catalog_check(&result, arena, diag) &&
         (!arena->failed || cb_fail_memory(diag));
    if (ok) {
        *catalog = result;
    }
    return ok;
}
