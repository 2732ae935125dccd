#include "bridge/perfetto/descriptor.h"

#include "bridge/perfetto/gpu_counter.pb-c.h"
#include "catalog/unit.h"

enum { SPECS_FIELD = 1 };
enum { LOOKS_BACKWARDS = 1, LOOKS_FORWARDS = 2 };
enum { MAX_UNIT_TERMS = 8 };

/* Perfetto's MeasureUnit, by value. Fahrenheit and kelvin are spelled so that they match nothing,
 * as a scale alone cannot convert them. */
static const char *const unit_names[] = {
    "",     "bit",    "kbit", "Mbit",       "Gbit",      "Tbit",        "Pbit",
    "B",    "kB",     "MB",   "GB",         "TB",        "PB",          "Hz",
    "kHz",  "MHz",    "GHz",  "THz",        "PHz",       "ns",          "us",
    "ms",   "s",      "min",  "h",          "vertices",  "pixels",      "triangles",
    "mW",   "W",      "kW",   "J",          "V",         "A",           "Cel",
    "degF", "kelvin", "%",    "primitives", "fragments", "instructions"};

static void put_terms(cb_buf *text, const uint32_t *units, size_t count, const char *separator) {
    for (size_t i = 0; i < count && i <= MAX_UNIT_TERMS; i++) {
        const bool known = units[i] < CB_COUNT_OF(unit_names) && i < MAX_UNIT_TERMS;
        if (units[i] != 0 || !known) {
            cb_buf_puts(text, text->size == 0 && separator[0] == '/' ? "1" : "");
            cb_buf_join(text, separator, known ? unit_names[units[i]] : "unknown");
        }
    }
}

static const char *keep(cb_arena *arena, const char *text) {
    return cb_given(text) ? cb_arena_text(arena, text) : "";
}

static cb_spec decode_spec(const Cb__GpuCounterSpec *spec, cb_arena *arena) {
    cb_buf unit = {0};
    put_terms(&unit, spec->numerator_units, spec->n_numerator_units, "*");
    put_terms(&unit, spec->denominator_units, spec->n_denominator_units, "/");
    const cb_spec result = {.id = spec->counter_id,
                            .name = keep(arena, spec->name),
                            .unit = keep(arena, unit.data),
                            .description = keep(arena, spec->description),
                            .stamp = spec->value_direction == LOOKS_BACKWARDS  ? CB_STAMP_END
                                     : spec->value_direction == LOOKS_FORWARDS ? CB_STAMP_START
                                                                               : CB_STAMP_UNKNOWN,
                            .by_default = spec->select_by_default != 0};
    arena->failed |= unit.failed;
    cb_buf_free(&unit);
    return result;
}

static int64_t period(uint64_t ns) { return ns <= INT64_MAX ? (int64_t)ns : 0; }

static bool convert(const Cb__GpuCounterDescriptor *message, cb_arena *arena,
                    cb_descriptor *descriptor) {
    cb_spec *specs = cb_arena_alloc(arena, message->n_specs, sizeof *specs);
    cb_block *blocks = cb_arena_alloc(arena, message->n_blocks, sizeof *blocks);
    if (specs == NULL || blocks == NULL) {
        return false;
    }
    *descriptor = (cb_descriptor){.specs = {specs, 0},
                                  .blocks = {blocks, message->n_blocks},
                                  .min_period_ns = period(message->min_sampling_period_ns),
                                  .max_period_ns = period(message->max_sampling_period_ns),
                                  .supports_names = message->supports_counter_names != 0,
                                  .supports_globs = message->supports_counter_name_globs != 0};
    for (size_t i = 0; i < message->n_specs; i++) {
        if (message->specs[i]->has_counter_id && message->specs[i]->name != NULL) {
            specs[descriptor->specs.count++] = decode_spec(message->specs[i], arena);
        }
    }
    for (size_t i = 0; i < message->n_blocks; i++) {
        const Cb__GpuCounterBlock *block = message->blocks[i];
        blocks[i] =
            (cb_block){.id = block->block_id,
                       .capacity = block->block_capacity,
                       .name = keep(arena, block->name),
                       .counter_ids = {cb_arena_copy(arena, block->counter_ids,
                                                     block->n_counter_ids, sizeof(uint32_t)),
                                       block->n_counter_ids}};
    }
    return !arena->failed;
}

/* Checked first, as protobuf-c would allocate for every entry. */
static bool check_size(cb_bytes bytes, cb_diag *diag) {
    if (bytes.size > CB_MAX_DESCRIPTOR_BYTES) {
        return cb_fail(diag, "a GPU counter descriptor is larger than the limit of %d MiB",
                       CB_MAX_DESCRIPTOR_BYTES >> 20);
    }
    size_t specs = 0, others = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(bytes); cb_wire_next(&wire, &field);) {
        ++*(field.number == SPECS_FIELD ? &specs : &others);
    }
    return (specs <= CB_MAX_COUNTERS && others <= CB_MAX_COUNTERS) ||
           cb_fail(diag, "a GPU counter descriptor has more than the limit of %d %s",
                   CB_MAX_COUNTERS, specs > CB_MAX_COUNTERS ? "counters" : "blocks and groups");
}

bool cb_descriptor_decode(cb_bytes bytes, cb_arena *arena, cb_descriptor *descriptor,
                          cb_diag *diag) {
    if (!check_size(bytes, diag)) {
        return false;
    }
    Cb__GpuCounterDescriptor *message =
        cb__gpu_counter_descriptor__unpack(NULL, bytes.size, bytes.data);
    if (message == NULL) {
        return cb_fail(diag, "a GPU counter descriptor is corrupt");
    }
    const bool ok = convert(message, arena, descriptor);
    cb__gpu_counter_descriptor__free_unpacked(message, NULL);
    return ok || cb_fail_memory(diag);
}

static bool is_plain_count(cb_unit unit) {
    return cb_unit_same_dimension(unit, (cb_unit){0}) && unit.scale == 1 && !unit.percent;
}

/* Finds Perfetto's value for one term: 0 for a count of things that it has no word for. */
static bool find_term(const char *text, uint32_t *value) {
    cb_unit wanted, known;
    const bool parsed = cb_unit_parse(text, &wanted);
    const bool counted = parsed && is_plain_count(wanted);
    for (*value = 1; *value < CB_COUNT_OF(unit_names); ++*value) {
        const char *name = unit_names[*value];
        /* "vertex" and "vertices" share their first four letters, as other such pairs do. */
        if (cb_equal(text, name) ||
            (parsed && cb_unit_parse(name, &known) && cb_unit_same_dimension(wanted, known) &&
             wanted.scale == known.scale && wanted.percent == known.percent &&
             (!counted || strncasecmp(text, name, 4) == 0))) {
            return true;
        }
    }
    *value = 0;
    return counted;
}

/* Perfetto has no cycle, but cycles per second are hertz. */
static const char *in_hertz(const char *unit) {
    static const char *const spellings[][2] = {{"cycles/s", "Hz"}, {"Mcycles/s", "MHz"}};
    for (size_t i = 0; i < CB_COUNT_OF(spellings); i++) {
        if (cb_equal(unit, spellings[i][0])) {
            return spellings[i][1];
        }
    }
    return unit;
}

/* `terms` gets the numerator, then the denominators. Gives their number; 0 when Perfetto cannot
 * spell the unit. */
static size_t encode_unit(const char *unit, uint32_t terms[MAX_UNIT_TERMS]) {
    cb_arena arena = {0};
    const cb_strings texts = cb_split(&arena, in_hertz(unit), '/');
    bool ok = texts.count <= MAX_UNIT_TERMS;
    for (size_t i = 0; ok && i < texts.count; i++) {
        ok = find_term(texts.items[i], &terms[i]) && (i == 0 || terms[i] != 0);
    }
    cb_arena_free(&arena);
    return ok ? texts.count : 0;
}

void cb_descriptor_put_spec(cb_buf *out, const cb_spec *spec) {
    uint32_t terms[MAX_UNIT_TERMS] = {0};
    const size_t count = encode_unit(spec->unit, terms);
    Cb__GpuCounterSpec message = CB__GPU_COUNTER_SPEC__INIT;
    message.has_counter_id = true;
    message.counter_id = (uint32_t)spec->id;
    message.name = (char *)spec->name;
    message.description = cb_given(spec->description) ? (char *)spec->description : NULL;
    message.numerator_units = terms;
    message.n_numerator_units = count > 0 && terms[0] != 0;
    message.denominator_units = terms + 1;
    message.n_denominator_units = count > 0 ? count - 1 : 0;
    message.has_select_by_default = spec->by_default;
    message.select_by_default = spec->by_default;
    const size_t begun = cb_begin_message(out, SPECS_FIELD);
    if (cb_buf_reserve(out, cb__gpu_counter_spec__get_packed_size(&message))) {
        out->size += cb__gpu_counter_spec__pack(&message, (uint8_t *)out->data + out->size);
        out->data[out->size] = '\0';
    }
    cb_end_message(out, begun);
}
