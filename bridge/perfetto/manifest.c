#include "bridge/perfetto/manifest.h"

#include "base/json.h"
#include "base/text.h"
#include "bridge/perfetto/fields.h"

#include <inttypes.h>
#include <math.h>

#define MANIFEST_KEY "cbridge.manifest"
#define MAX_EXACT_INTEGER (UINT64_C(1) << 53)

/* cJSON takes about 100 bytes for each value. */
enum { MAX_VALUES = 1 << 19 };

/* The format's own spellings, by enum value. They never change. */
static const char *const readings[] = {"unknown", "gauge",      "rate", "ratio",
                                       "count",   "cumulative", "text", NULL};
static const char *const fidelities[] = {"exact", "approximate", "proxy", NULL};
static const char *const stamps[] = {"unknown", "end", "start", NULL};

typedef struct {
    cb_arena *arena;
    bool damaged;
} parser;

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *get_text(parser *self, const cJSON *object, const char *key) {
    const char *text = cb_json_text(object, key);
    return cb_given(text) ? cb_arena_text(self->arena, text) : "";
}

static int64_t get_integer(parser *self, const cJSON *object, const char *key, int64_t low,
                           uint64_t high) {
    const cJSON *item = member(object, key);
    const double value = item != NULL ? cJSON_GetNumberValue(item) : 0;
    const bool fits = value >= (double)low && value <= (double)high && value == floor(value);
    self->damaged |= !fits;
    return fits ? (int64_t)value : 0;
}

/* Times are texts, as a JSON number cannot hold every nanosecond. */
static int64_t get_time(const cJSON *object, const char *key, int64_t absent) {
    int64_t value;
    return cb_parse_int(cb_json_text(object, key), &value) ? value : absent;
}

static int get_choice(const cJSON *object, const char *key, const char *const *names, int absent) {
    for (int i = 0; names[i] != NULL; i++) {
        if (cb_equal(cb_json_text(object, key), names[i])) {
            return i;
        }
    }
    return absent;
}

/* Room for the children of `list`. Sets `*list` to NULL without memory. */
static void *room_for(parser *self, const cJSON **list, size_t item_size) {
    void *items = cb_arena_alloc(self->arena, (size_t)cJSON_GetArraySize(*list), item_size);
    *list = items != NULL ? *list : NULL;
    return items;
}

static void parse_origin(parser *self, const cJSON *json, cb_origin *origin) {
    const cJSON *alignment = member(json, "alignment"), *item;
    const cJSON *options = member(json, "options"), *constants = member(json, "constants");
    cb_fact *facts = room_for(self, &options, sizeof *facts);
    cb_constant_value *values = room_for(self, &constants, sizeof *values);
    *origin = (cb_origin){.name = get_text(self, json, "name"),
                          .format = get_text(self, json, "format"),
                          .hash = get_text(self, json, "hash"),
                          .options = {facts, 0},
                          .gpu_info = {.vendor = get_text(self, json, "vendor"),
                                       .producer = get_text(self, json, "producer"),
                                       .gpu = get_text(self, json, "gpu"),
                                       .source_name = "",
                                       .constants = {values, 0}},
                          .alignment = {.how = get_text(self, alignment, "how"),
                                        .offset_ns = get_time(alignment, "offset_ns", 0),
                                        .uncertainty_ns = get_time(alignment, "uncertainty_ns", -1),
                                        .detail = get_text(self, alignment, "detail")}};
    const double drift = cJSON_GetNumberValue(member(alignment, "drift"));
    origin->alignment.drift = isfinite(drift) ? drift : 0;
    cJSON_ArrayForEach (item, options) {
        facts[origin->options.count++] =
            (cb_fact){get_text(self, item, "name"), get_text(self, item, "value")};
    }
    cJSON_ArrayForEach (item, constants) {
        const double value = cJSON_GetNumberValue(member(item, "value"));
        self->damaged |= !isfinite(value);
        values[origin->gpu_info.constants.count++] =
            (cb_constant_value){get_text(self, item, "name"), value};
    }
}

static cb_stored_track parse_track(parser *self, const cJSON *json) {
    const bool on_gpu = member(json, "gpu_id") != NULL;
    return (cb_stored_track){
        .track = {.name = get_text(self, json, "name"),
                  .base = get_text(self, json, "base"),
                  .label = get_text(self, json, "instance"),
                  .instance = get_text(self, json, "instance"),
                  .unreliable = get_text(self, json, "unreliable"),
                  .unit = get_text(self, json, "unit"),
                  .description = get_text(self, json, "description"),
                  .vendor = get_text(self, json, "vendor"),
                  .unified = cJSON_IsTrue(member(json, "unified")),
                  .reading = (cb_reading)get_choice(json, "reading", readings, CB_READING_UNKNOWN),
                  .mapped = cJSON_IsTrue(member(json, "mapped")),
                  .formula = get_text(self, json, "formula"),
                  .caveat = get_text(self, json, "caveat"),
                  .fidelity =
                      (cb_fidelity)get_choice(json, "fidelity", fidelities, CB_FIDELITY_PROXY),
                  .on_gpu = on_gpu,
                  .gpu_id = (int32_t)get_integer(self, json, "gpu_id", INT32_MIN, INT32_MAX),
                  .group = get_text(self, json, "group"),
                  .row = (uint32_t)get_integer(self, json, "row", 0, UINT32_MAX)},
        .id = (uint64_t)get_integer(self, json, "id", 1, on_gpu ? UINT32_MAX : MAX_EXACT_INTEGER),
        .parent = (uint64_t)get_integer(self, json, "parent", 0, MAX_EXACT_INTEGER)};
}

static void parse_source(parser *self, const cJSON *json, cb_stored_source *source) {
    const cJSON *tracks = member(json, "tracks"), *recovered = member(json, "recovered"), *item;
    cb_stored_track *stored = room_for(self, &tracks, sizeof *stored);
    cb_spec *specs = room_for(self, &recovered, sizeof *specs);
    *source = (cb_stored_source){
        /* The first release kept the tracks of a trace's own stages apart, under this hash. */
        .normalized = cJSON_IsTrue(member(json, "normalized")) ||
                      cb_equal(cb_json_text(json, "hash"), "stages"),
        .sequence = (uint32_t)get_integer(self, json, "sequence", 1, UINT32_MAX),
        .tracks = {stored, 0},
        .recovered = {specs, 0},
        .stage_count = (uint64_t)get_integer(self, json, "stages", 0, MAX_EXACT_INTEGER)};
    parse_origin(self, json, &source->origin);
    cJSON_ArrayForEach (item, tracks) {
        stored[source->tracks.count++] = parse_track(self, item);
    }
    cJSON_ArrayForEach (item, recovered) {
        specs[source->recovered.count++] =
            (cb_spec){.id = get_integer(self, item, "id", 0, UINT32_MAX),
                      .name = get_text(self, item, "name"),
                      .unit = get_text(self, item, "unit"),
                      .description = get_text(self, item, "description"),
                      .stamp = (cb_stamp)get_choice(item, "stamp", stamps, CB_STAMP_UNKNOWN)};
    }
    self->damaged |= source->recovered.count > CB_MAX_COUNTERS;
}

static bool check_size(cb_bytes text, size_t sources, cb_diag *diag) {
    size_t values = 0;
    for (size_t i = 0; i < text.size; i++) {
        values += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    }
    return (text.size <= CB_MAX_MANIFEST_BYTES && values <= MAX_VALUES &&
            sources <= CB_MAX_SOURCES) ||
           cb_fail(diag,
                   "the manifest of what cbridge added is past the limit of %d sources, %d values "
                   "or %d MiB; merge fewer sources or counters",
                   CB_MAX_SOURCES, MAX_VALUES, CB_MAX_MANIFEST_BYTES >> 20);
}

bool cb_manifest_parse(cb_bytes text, uint32_t sequence, cb_arena *arena, cb_manifest *manifest,
                       cb_diag *diag) {
    if (!check_size(text, 0, diag)) {
        return false;
    }
    cJSON *json = cJSON_ParseWithLength((const char *)text.data, text.size);
    const cJSON *list = member(json, "sources"), *item;
    parser self = {.arena = arena, .damaged = sequence == 0 || !cJSON_IsArray(list)};
    const int64_t version = get_integer(&self, json, "format_version", 1, INT32_MAX);
    /* A manifest that does not say may be a recording's. */
    const bool recorded = !cJSON_IsFalse(member(json, "recorded"));
    const bool cut_off = cJSON_IsTrue(member(json, "cut_off"));
    list = cJSON_GetArraySize(list) <= CB_MAX_SOURCES ? list : NULL;
    self.damaged |= list == NULL;
    cb_stored_source *sources = room_for(&self, &list, sizeof *sources);
    size_t count = 0;
    cJSON_ArrayForEach (item, list) {
        parse_source(&self, item, &sources[count]);
        /* A sequence has one owner, or replacing a source would take another's packets. */
        const cb_manifest earlier = {.sources = {sources, count}};
        const uint32_t claimed = sources[count++].sequence;
        self.damaged |= claimed == sequence || cb_manifest_owner(&earlier, claimed) != NULL;
    }
    cJSON_Delete(json);
    if (version > CB_MANIFEST_VERSION) {
        return cb_fail(diag,
                       "was written by a newer cbridge (manifest version %" PRId64
                       "; this one reads up to %d); upgrade cbridge",
                       version, CB_MANIFEST_VERSION);
    }
    if (arena->failed) {
        return cb_fail_memory(diag);
    }
    if (self.damaged) {
        return cb_fail(diag, "the manifest of what cbridge added is corrupt; start again from the "
                             "original trace");
    }
    *manifest = (cb_manifest){sequence, recorded, cut_off, {sources, count}};
    return true;
}

static void add_text(cJSON *object, const char *key, const char *text) {
    if (cb_given(text)) {
        cb_json_add_text(object, key, text);
    }
}

static void add_time(cJSON *object, const char *key, int64_t ns) {
    cb_short_text digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, ns);
    add_text(object, key, digits.text);
}

static void add_origin(cJSON *json, const cb_origin *origin) {
    add_text(json, "name", origin->name);
    add_text(json, "format", origin->format);
    add_text(json, "hash", origin->hash);
    add_text(json, "vendor", origin->gpu_info.vendor);
    add_text(json, "producer", origin->gpu_info.producer);
    add_text(json, "gpu", origin->gpu_info.gpu);
    cJSON *options = cJSON_AddArrayToObject(json, "options");
    for (size_t i = 0; i < origin->options.count; i++) {
        cJSON *item = cb_json_append_object(options);
        add_text(item, "name", origin->options.items[i].label);
        add_text(item, "value", origin->options.items[i].value);
    }
    cJSON *constants = cJSON_AddArrayToObject(json, "constants");
    for (size_t i = 0; i < origin->gpu_info.constants.count; i++) {
        const cb_constant_value *constant = &origin->gpu_info.constants.items[i];
        cJSON *item = cb_json_append_object(constants);
        add_text(item, "name", constant->name);
        cJSON_AddRawToObject(item, "value", cb_format_double(constant->value).text);
    }
    if (cb_given(origin->alignment.how)) {
        cJSON *alignment = cJSON_AddObjectToObject(json, "alignment");
        add_text(alignment, "how", origin->alignment.how);
        add_time(alignment, "offset_ns", origin->alignment.offset_ns);
        if (origin->alignment.uncertainty_ns >= 0) {
            add_time(alignment, "uncertainty_ns", origin->alignment.uncertainty_ns);
        }
        if (origin->alignment.drift != 0) {
            cJSON_AddNumberToObject(alignment, "drift", origin->alignment.drift);
        }
        add_text(alignment, "detail", origin->alignment.detail);
    }
}

static void add_track(cJSON *json, const cb_stored_track *stored) {
    const cb_track *track = &stored->track;
    add_text(json, "name", track->name);
    add_text(json, "base", track->base);
    add_text(json, "instance", track->instance);
    add_text(json, "unit", track->unit);
    add_text(json, "description", track->description);
    add_text(json, "vendor", track->vendor);
    cJSON_AddBoolToObject(json, "unified", track->unified);
    add_text(json, "reading", track->unified ? NULL : readings[track->reading]);
    if (track->mapped) {
        cJSON_AddTrueToObject(json, "mapped");
    }
    add_text(json, "formula", track->formula);
    add_text(json, "caveat", track->caveat);
    add_text(json, "unreliable", track->unreliable);
    add_text(json, "fidelity", fidelities[track->fidelity]);
    cb_json_add_int(json, "id", (int64_t)stored->id);
    if (track->row != 0) {
        cb_json_add_int(json, "row", track->row);
    }
    if (track->on_gpu) {
        cb_json_add_int(json, "gpu_id", track->gpu_id);
    } else {
        add_text(json, "group", track->group);
        cb_json_add_int(json, "parent", (int64_t)stored->parent);
    }
}

static void add_source(cJSON *json, const cb_stored_source *source) {
    add_origin(json, &source->origin);
    cJSON_AddBoolToObject(json, "normalized", source->normalized);
    cb_json_add_int(json, "sequence", source->sequence);
    cb_json_add_int(json, "stages", (int64_t)source->stage_count);
    cJSON *tracks = cJSON_AddArrayToObject(json, "tracks");
    for (size_t i = 0; i < source->tracks.count; i++) {
        add_track(cb_json_append_object(tracks), &source->tracks.items[i]);
    }
    cJSON *recovered = cJSON_AddArrayToObject(json, "recovered");
    for (size_t i = 0; i < source->recovered.count; i++) {
        const cb_spec *spec = &source->recovered.items[i];
        cJSON *item = cb_json_append_object(recovered);
        cb_json_add_int(item, "id", spec->id);
        add_text(item, "name", spec->name);
        add_text(item, "unit", spec->unit);
        add_text(item, "description", spec->description);
        add_text(item, "stamp", stamps[spec->stamp]);
    }
}

bool cb_manifest_put(cb_buf *out, const cb_manifest *manifest, cb_diag *diag) {
    cJSON *json = cJSON_CreateObject();
    cb_json_add_int(json, "format_version", CB_MANIFEST_VERSION);
    cJSON_AddBoolToObject(json, "recorded", diag->recording);
    if (manifest->cut_off) {
        cJSON_AddTrueToObject(json, "cut_off");
    }
    cJSON *sources = cJSON_AddArrayToObject(json, "sources");
    for (size_t i = 0; i < manifest->sources.count; i++) {
        add_source(cb_json_append_object(sources), &manifest->sources.items[i]);
    }
    cb_buf text = {0};
    cb_json_print(json, false, &text);
    cJSON_Delete(json);
    const bool fits = check_size(cb_bytes_of(&text), manifest->sources.count, diag);

    const size_t packet = cb_begin_message(out, CB_TRACE_PACKET);
    cb_put_uint(out, CB_PACKET_SEQUENCE, manifest->sequence);
    const size_t attributes = cb_begin_message(out, CB_PACKET_ATTRIBUTES);
    const size_t entry = cb_begin_message(out, CB_ATTRIBUTES_ENTRY);
    cb_put_text(out, CB_ATTRIBUTE_KEY, MANIFEST_KEY);
    cb_put_bytes(out, CB_ATTRIBUTE_TEXT, cb_bytes_of(&text));
    cb_end_message(out, entry);
    cb_end_message(out, attributes);
    cb_end_message(out, packet);
    out->failed |= text.failed;
    cb_buf_free(&text);
    return fits && (!out->failed || cb_fail_memory(diag));
}

cb_bytes cb_manifest_text(cb_bytes attributes) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(attributes); cb_wire_next(&wire, &field);) {
        if (field.number == CB_ATTRIBUTES_ENTRY &&
            cb_bytes_equal(cb_wire_find(field.bytes, CB_ATTRIBUTE_KEY).bytes, MANIFEST_KEY)) {
            return cb_wire_find(field.bytes, CB_ATTRIBUTE_TEXT).bytes;
        }
    }
    return (cb_bytes){0};
}

const cb_stored_source *cb_manifest_owner(const cb_manifest *manifest, uint32_t sequence) {
    for (size_t i = 0; i < manifest->sources.count; i++) {
        if (manifest->sources.items[i].sequence == sequence) {
            return &manifest->sources.items[i];
        }
    }
    return NULL;
}

const cb_stored_source *cb_manifest_normalized(const cb_manifest *manifest) {
    for (size_t i = 0; i < manifest->sources.count; i++) {
        if (manifest->sources.items[i].normalized) {
            return &manifest->sources.items[i];
        }
    }
    return NULL;
}
