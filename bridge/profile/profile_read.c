/* Reads a profile's JSON. An absent key is null, and a key of a later release is ignored. */
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "bridge/profile/profile.h"
#include "catalog/lookup.h"

#include <inttypes.h>
#include <math.h>

/* The first error stays, and later reads go on harmlessly. */
typedef struct {
    cb_profile *profile;
    cb_arena *arena;
    cb_diag *diag;
    cb_short_text place; /* such as "counters[3]: " */
    bool failed;
} reader;

static void reject(reader *r, const char *key, const char *wanted) {
    if (!r->failed) {
        cb_fail(r->diag, "%s: %s\"%s\" must be %s", r->profile->name, r->place.text, key, wanted);
    }
    r->failed = true;
}

/* NULL when it is absent, null or of another type than `is` accepts. */
static const cJSON *member(reader *r, const cJSON *object, const char *key,
                           cJSON_bool (*is)(const cJSON *), const char *wanted) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    if (item != NULL && !cJSON_IsNull(item) && !is(item)) {
        reject(r, key, wanted);
    }
    return is(item) ? item : NULL;
}

static const char *text(reader *r, const cJSON *object, const char *key) {
    const cJSON *item = member(r, object, key, cJSON_IsString, "a string or null");
    return cb_arena_text(r->arena, cJSON_GetStringValue(item));
}

static cb_evidence evidence(reader *r, const cJSON *object, const char *key) {
    const cJSON *item = member(r, object, key, cJSON_IsBool, "true, false or null");
    if (item == NULL) {
        return CB_EVIDENCE_UNKNOWN;
    }
    return cJSON_IsTrue(item) ? CB_EVIDENCE_YES : CB_EVIDENCE_NO;
}

static cJSON_bool is_uint32(const cJSON *item) {
    const double value = cJSON_GetNumberValue(item);
    return value >= 0 && value <= UINT32_MAX && value == floor(value);
}

static cJSON_bool is_period(const cJSON *item) {
    const double value = cJSON_GetNumberValue(item);
    return value >= 0 && value <= 0x1p63 && value == floor(value);
}

static uint32_t whole(reader *r, const cJSON *object, const char *key) {
    const cJSON *item = member(r, object, key, is_uint32, "a whole number from 0 to 4294967295");
    return item != NULL ? (uint32_t)item->valuedouble : 0;
}

static int64_t period(reader *r, const cJSON *object, const char *key) {
    const cJSON *item = member(r, object, key, is_period, "a whole number of nanoseconds");
    const double value = item != NULL ? item->valuedouble : 0;
    return value < 0x1p63 ? (int64_t)value : INT64_MAX;
}

/* Room for the items of an array. `*first` is NULL when there are none. */
static void *array(reader *r, const cJSON *object, const char *key, size_t item_size,
                   const cJSON **first) {
    const cJSON *list = member(r, object, key, cJSON_IsArray, "a list or null");
    void *items = cb_arena_alloc(r->arena, (size_t)cJSON_GetArraySize(list), item_size);
    *first = list != NULL && items != NULL ? list->child : NULL;
    return items;
}

static cb_strings texts(reader *r, const cJSON *object, const char *key) {
    const cJSON *item = NULL;
    const char **items = array(r, object, key, sizeof *items, &item);
    size_t count = 0;
    for (; item != NULL; item = item->next) {
        if (!cJSON_IsString(item)) {
            reject(r, key, "a list of strings");
        }
        items[count++] = cb_arena_text(r->arena, cJSON_GetStringValue(item));
    }
    return (cb_strings){items, count};
}

static cb_spec read_spec(reader *r, const cJSON *json) {
    const char *stamps = text(r, json, "stamps");
    cb_spec spec = {.id = whole(r, json, "id")};
    spec.name = text(r, json, "name");
    spec.unit = text(r, json, "unit");
    spec.description = text(r, json, "description");
    spec.by_default = evidence(r, json, "default") == CB_EVIDENCE_YES;
    if (!cJSON_IsNumber(cJSON_GetObjectItemCaseSensitive(json, "id"))) {
        reject(r, "id", "given");
    } else if (!cJSON_HasObjectItem(json, "name")) {
        reject(r, "name", "given");
    } else if (cb_equal(stamps, "end") || cb_equal(stamps, "start")) {
        spec.stamp = cb_equal(stamps, "end") ? CB_STAMP_END : CB_STAMP_START;
    } else if (cb_given(stamps)) {
        reject(r, "stamps", "\"end\" or \"start\"");
    }
    return spec;
}

static void read_specs(reader *r, const cJSON *json, cb_descriptor *descriptor) {
    const cJSON *item = NULL;
    cb_spec *specs = array(r, json, "counters", sizeof *specs, &item);
    cb_map ids = {0};
    size_t count = 0;
    for (; item != NULL && !r->failed && count < CB_MAX_COUNTERS; item = item->next, count++) {
        snprintf(r->place.text, sizeof r->place.text, "counters[%zu]: ", count);
        specs[count] = read_spec(r, item);
        size_t earlier = 0;
        if (cb_map_get(&ids, &specs[count].id, sizeof specs->id, &earlier)) {
            reject(r, "id",
                   cb_arena_printf(r->arena, "unique, but counters[%zu] is %" PRId64 " too",
                                   earlier, specs[count].id));
        }
        r->arena->failed |= !cb_map_put(&ids, &specs[count].id, sizeof specs->id, count);
    }
    r->place.text[0] = '\0';
    if (item != NULL) {
        reject(r, "counters", cb_arena_printf(r->arena, "at most %d long", CB_MAX_COUNTERS));
    }
    descriptor->specs.items = specs;
    descriptor->specs.count = count;
    cb_map_free(&ids);
}

static cb_block read_block(reader *r, const cJSON *json) {
    cb_block block = {.id = whole(r, json, "id")};
    block.capacity = whole(r, json, "capacity");
    block.name = text(r, json, "name");
    const cJSON *item = NULL;
    uint32_t *ids = array(r, json, "counter_ids", sizeof *ids, &item);
    for (; item != NULL && is_uint32(item); item = item->next) {
        ids[block.counter_ids.count++] = (uint32_t)item->valuedouble;
    }
    if (item != NULL || !cJSON_HasObjectItem(json, "counter_ids")) {
        reject(r, "counter_ids", "a list of ids");
    }
    block.counter_ids.items = ids;
    return block;
}

static void read_descriptor(reader *r, const cJSON *json, cb_descriptor *descriptor) {
    descriptor->supports_names = evidence(r, json, "supports_counter_names") == CB_EVIDENCE_YES;
    descriptor->supports_globs =
        evidence(r, json, "supports_counter_name_globs") == CB_EVIDENCE_YES;
    descriptor->min_period_ns = period(r, json, "min_period_ns");
    descriptor->max_period_ns = period(r, json, "max_period_ns");
    read_specs(r, json, descriptor);
    const cJSON *item = NULL;
    cb_block *blocks = array(r, json, "blocks", sizeof *blocks, &item);
    descriptor->blocks.items = blocks;
    for (; item != NULL; item = item->next) {
        snprintf(r->place.text, sizeof r->place.text, "blocks[%zu]: ", descriptor->blocks.count);
        blocks[descriptor->blocks.count++] = read_block(r, item);
    }
    r->place.text[0] = '\0';
}

/* A constant that an overlay defines is of no use without that overlay, and no error. */
static void read_constants(reader *r, const cJSON *json, const cb_catalog *catalog) {
    const cJSON *object = member(r, json, "constants", cJSON_IsObject, "an object or null");
    const char **assignments =
        cb_arena_alloc(r->arena, (size_t)cJSON_GetArraySize(object), sizeof *assignments);
    size_t count = 0;
    for (const cJSON *item = object != NULL ? object->child : NULL;
         item != NULL && assignments != NULL; item = item->next) {
        if (cJSON_IsNull(item)) {
            continue;
        }
        if (!cJSON_IsNumber(item)) {
            reject(r, item->string, "a number or null");
        } else if (cb_find_constant(catalog, item->string) == NULL) {
            cb_warn(r->diag, "%s: the catalog has no constant %s, so it is not used",
                    r->profile->name, item->string);
        } else {
            assignments[count++] = cb_arena_printf(r->arena, "%s=%s", item->string,
                                                   cb_format_double(item->valuedouble).text);
        }
    }
    if (!r->failed &&
        !cb_profile_add_constants(r->profile, catalog, (cb_strings){assignments, count}, r->diag)) {
        r->failed = true;
        r->diag->fault = CB_FAULT_FAILED; /* the file is wrong, not the command */
        cb_prefix_error(r->diag, "%s: constants", r->profile->name);
    }
}

static void read_origin(reader *r, const cJSON *json) {
    const char *name = text(r, json, "origin");
    for (cb_profile_origin origin = 0; cb_profile_origin_name(origin) != NULL; origin++) {
        if (cb_equal(name, cb_profile_origin_name(origin))) {
            r->profile->origin = origin;
        }
    }
}

/* Names that this catalog lacks are dropped, so that the counters decide. */
static void read_gpu(reader *r, const cJSON *json, const cb_catalog *catalog) {
    cb_profile *profile = r->profile;
    const cb_vendor_info *vendor = cb_find_vendor(catalog, text(r, json, "gpu_vendor"));
    const cb_producer *producer = cb_find_producer(catalog, text(r, json, "gpu_counter_producer"));
    const char *gpu = text(r, json, "gpu");
    const char *model = text(r, json, "gpu_model");
    profile->vendor = vendor != NULL ? vendor->name : "";
    profile->producer = producer != NULL ? producer->name : "";
    if (cb_given(gpu) || cb_given(model)) {
        cb_profile_set_gpu(profile, catalog, cb_given(gpu) ? gpu : model);
    }
    profile->gpu_model = model;
    profile->driver = text(r, json, "gpu_driver");
}

static void read_sampler(reader *r, const cJSON *json) {
    const cJSON *sampler = member(r, json, "sampler", cJSON_IsObject, "an object or null");
    cb_sampler_info *info = &r->profile->sampler;
    info->vendor = text(r, sampler, "vendor");
    info->gpu = text(r, sampler, "gpu");
    info->trouble = text(r, sampler, "trouble");
    info->files = texts(r, sampler, "files");
}

static void read_inventory(reader *r, const cJSON *json) {
    cb_profile *profile = r->profile;
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        profile->has[signal] =
            evidence(r, json, cb_arena_printf(r->arena, "has_%s", cb_signal_name(signal)));
    }
    profile->stage_source = text(r, json, "gpu_renderstages_source_name");
    profile->counter_source = text(r, json, "gpu_counter_source_name");
    profile->selected_by_names =
        cb_equal(text(r, json, "gpu_counter_selection_mode"), "counter_names");
    profile->selected = texts(r, json, "selected_counter_ids_or_names");
    profile->sources = texts(r, json, "data_sources");
    profile->lists_sources = cJSON_IsArray(cJSON_GetObjectItemCaseSensitive(json, "data_sources"));
    profile->atrace_categories = texts(r, json, "atrace_categories");
}

static bool check_version(const char *name, const cJSON *json, cb_diag *diag) {
    const cJSON *version = cJSON_GetObjectItemCaseSensitive(json, "format_version");
    if (is_uint32(version) && version->valuedouble > CB_PROFILE_VERSION) {
        return cb_fail(diag,
                       "%s: has format_version %.0f, and this cbridge reads up to %d; update it",
                       name, version->valuedouble, CB_PROFILE_VERSION);
    }
    /* A catalog overlay has a version and counters too. */
    const bool is_profile = cJSON_HasObjectItem(json, "origin") ||
                            cJSON_HasObjectItem(json, "has_gpu_counters") ||
                            cJSON_HasObjectItem(json, "gpu_counter_source_name");
    if (!is_uint32(version) || version->valuedouble < 1 || !is_profile) {
        return cb_fail(diag,
                       "%s: is JSON but not a device profile, which has \"format_version\": 1 and "
                       "\"has_gpu_counters\"; make one with `cbridge probe -o FILE`",
                       name);
    }
    return true;
}

bool cb_profile_from_json(cb_profile *profile, const cb_catalog *catalog, const char *name,
                          const char *json_text, size_t size, cb_diag *diag) {
    cb_profile_init(profile, name, CB_ORIGIN_DEVICE);
    cJSON *json = cb_json_parse(name, json_text, size, diag);
    reader r = {.profile = profile, .arena = &profile->arena, .diag = diag};
    r.failed = json == NULL || !check_version(name, json, diag);
    if (!r.failed) {
        read_origin(&r, json);
        profile->caveat = text(&r, json, "caveat");
        profile->model = text(&r, json, "device");
        profile->build = text(&r, json, "android_build");
        profile->android_sdk = whole(&r, json, "android_sdk");
        profile->perfetto_version = text(&r, json, "perfetto_version");
        profile->partial = evidence(&r, json, "counters_complete") == CB_EVIDENCE_NO;
        read_gpu(&r, json, catalog);
        read_inventory(&r, json);
        read_sampler(&r, json);
        read_descriptor(&r, json, &profile->descriptor);
        read_constants(&r, json, catalog);
    }
    cJSON_Delete(json);
    return profile->arena.failed ? cb_fail_memory(diag) : !r.failed;
}
