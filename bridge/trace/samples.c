#include "bridge/trace/samples.h"

#include <stdlib.h>

/* Larger events are decoded in full each time, which bounds the memory of the shapes. */
enum { MAX_PATTERN_BYTES = 256 << 10 };

typedef uint64_t wide_word __attribute__((vector_size(16)));

static inline wide_word load_wide(const uint8_t *at) {
    wide_word word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Patterns are never shorter than a wide word. */
static bool fits_pattern(const cb_shape *shape, const uint8_t *bytes) {
    const uint8_t *pattern = shape->pattern.items, *mask = shape->mask.items;
    const size_t last = shape->pattern.count - sizeof(wide_word);
    wide_word differences =
        (load_wide(bytes + last) ^ load_wide(pattern + last)) & load_wide(mask + last);
#pragma GCC unroll 4
    for (size_t at = 0; at < last; at += sizeof(wide_word)) {
        differences |= (load_wide(bytes + at) ^ load_wide(pattern + at)) & load_wide(mask + at);
    }
    return (differences[0] | differences[1]) == 0;
}

static bool in_same_state(const cb_shape *shape, const cb_packet *packet) {
    return !shape->interned ||
           (shape->sequence == packet->sequence && shape->generation == packet->generation);
}

static bool recognize(cb_samples *samples, const cb_packet *packet, bool want_values) {
    const cb_bytes event = packet->payload;
    for (size_t i = 0; i < samples->used && event.size > 0; i++) {
        cb_shape *shape = &samples->shapes[i];
        if (shape->pattern.count != event.size || !in_same_state(shape, packet) ||
            !fits_pattern(shape, event.data)) {
            continue;
        }
        const uint32_t *offsets = shape->offsets.items;
        double *values = samples->values.items;
        const size_t count = want_values ? shape->ids.count : 0;
#pragma GCC unroll 4
        for (size_t k = 0; k < count; k++) {
            values[k] = cb_double_of_bits(cb_load_fixed64(event.data + offsets[k]));
        }
        samples->values.count = shape->ids.count;
        samples->shape = shape;
        return true;
    }
    return false;
}

/* Also gives where the value ends. */
static inline bool decode_sample(cb_bytes bytes, uint32_t *id, cb_field *value,
                                 const uint8_t **value_end) {
    bool has_id = false;
    value->number = 0;
    cb_wire wire = cb_wire_of(bytes);
    for (cb_field field; cb_wire_next(&wire, &field);) {
        if (field.number == CB_SAMPLE_ID && field.type == CB_WIRE_VARINT) {
            *id = (uint32_t)field.value;
            has_id = true;
        } else if ((field.number == CB_SAMPLE_INT && field.type == CB_WIRE_VARINT) ||
                   (field.number == CB_SAMPLE_DOUBLE && field.type == CB_WIRE_FIXED64 &&
                    value->number != CB_SAMPLE_INT)) {
            value->number = field.number;
            value->value = field.value;
            *value_end = wire.rest.data;
        }
    }
    return has_id && value->number != 0 && !wire.corrupt;
}

bool cb_sample_decode(cb_bytes bytes, uint32_t *id, cb_field *value) {
    const uint8_t *value_end;
    return decode_sample(bytes, id, value, &value_end);
}

static bool make_room(cb_samples *samples, size_t count, cb_diag *diag) {
    if (count >= CB_MAX_EVENT_SAMPLES) {
        return cb_fail(diag, "a packet has more than the limit of %d GPU counter samples",
                       CB_MAX_EVENT_SAMPLES);
    }
    return (CB_RESERVE(samples->ids, count + 1) && CB_RESERVE(samples->offsets, count + 1) &&
            CB_RESERVE(samples->values, count + 1)) ||
           cb_fail_memory(diag);
}

/* Fills the scratch lists and the identity in `key`. Only doubles get an offset. */
static bool walk_event(cb_samples *samples, cb_bytes event, cb_shape *key, cb_diag *diag) {
    size_t count = 0, doubles = 0;
    cb_wire wire = cb_wire_of(event);
    for (cb_field field; cb_wire_next(&wire, &field);) {
        uint32_t id = 0;
        cb_field value = {0};
        const uint8_t *end = event.data;
        if (field.number == CB_COUNTERS_SAMPLE && decode_sample(field.bytes, &id, &value, &end)) {
            if (!make_room(samples, count, diag)) {
                return false;
            }
            samples->ids.items[count] = id;
            if (value.number == CB_SAMPLE_DOUBLE) {
                samples->values.items[count++] = cb_double_of_bits(value.value);
                samples->offsets.items[doubles++] =
                    (uint32_t)((size_t)(end - event.data) - sizeof(double));
            } else {
                samples->values.items[count++] = (double)(int64_t)value.value;
            }
        } else if (field.number == CB_COUNTERS_DESCRIPTOR) {
            samples->descriptor = field.bytes;
        } else if (field.number == CB_COUNTERS_GPU) {
            key->gpu_id = (int32_t)field.value;
        } else if (field.number == CB_COUNTERS_IID) {
            key->interned = true;
            key->iid = field.value;
        }
    }
    samples->ids.count = samples->values.count = count;
    samples->offsets.count = doubles;
    return !wire.corrupt || cb_fail(diag, "a GPU counter event is corrupt; copy the trace again");
}

static bool copy_numbers(cb_numbers *to, const cb_numbers *from) {
    to->count = 0;
    if (from->count > 0 && CB_RESERVE(*to, from->count)) {
        memcpy(to->items, from->items, from->count * sizeof *from->items);
        to->count = from->count;
    }
    return to->count == from->count;
}

/* NULL without memory. */
static cb_shape *find_shape(cb_samples *samples, const cb_shape *key, const cb_packet *packet) {
    const cb_numbers *ids = &samples->ids;
    for (size_t i = 0; i < samples->used; i++) {
        cb_shape *shape = &samples->shapes[i];
        if (shape->gpu_id == key->gpu_id && shape->interned == key->interned &&
            shape->iid == key->iid && in_same_state(shape, packet) &&
            shape->ids.count == ids->count &&
            (ids->count == 0 ||
             memcmp(shape->ids.items, ids->items, ids->count * sizeof *ids->items) == 0)) {
            return shape;
        }
    }
    cb_shape *shape = &samples->shapes[samples->used < CB_SHAPES ? samples->used++
                                                                 : samples->replaced++ % CB_SHAPES];
    shape->gpu_id = key->gpu_id;
    shape->interned = key->interned;
    shape->iid = key->iid;
    shape->sequence = key->interned ? packet->sequence : 0;
    shape->generation = key->interned ? packet->generation : 0;
    shape->resolved = false;
    shape->pattern.count = 0;
    return copy_numbers(&shape->ids, ids) ? shape : NULL;
}

static bool learn_pattern(cb_shape *shape, cb_bytes event, const cb_numbers *offsets) {
    if (!CB_RESERVE(shape->pattern, event.size) || !CB_RESERVE(shape->mask, event.size) ||
        !copy_numbers(&shape->offsets, offsets)) {
        return false;
    }
    memcpy(shape->pattern.items, event.data, event.size);
    memset(shape->mask.items, 0xff, event.size);
    for (size_t i = 0; i < offsets->count; i++) {
        memset(shape->mask.items + offsets->items[i], 0, sizeof(double));
    }
    shape->pattern.count = event.size;
    return true;
}

bool cb_samples_decode(cb_samples *samples, const cb_packet *packet, bool want_values,
                       cb_diag *diag) {
    samples->descriptor = (cb_bytes){0};
    if (recognize(samples, packet, want_values)) {
        return true;
    }
    const cb_bytes event = packet->payload;
    cb_shape key = {0};
    if (!walk_event(samples, event, &key, diag)) {
        return false;
    }
    samples->shape = find_shape(samples, &key, packet);
    const bool regular = samples->offsets.count == samples->ids.count &&
                         samples->descriptor.data == NULL && event.size >= sizeof(wide_word) &&
                         event.size <= MAX_PATTERN_BYTES;
    return (samples->shape != NULL &&
            (!regular || learn_pattern(samples->shape, event, &samples->offsets))) ||
           cb_fail_memory(diag);
}

void cb_samples_forget(cb_samples *samples) {
    for (size_t i = 0; i < samples->used; i++) {
        samples->shapes[i].resolved = false;
    }
}

void cb_samples_free(cb_samples *samples) {
    for (size_t i = 0; i < samples->used; i++) {
        cb_shape *shape = &samples->shapes[i];
        free(shape->ids.items);
        free(shape->targets.items);
        free(shape->cohorts.items);
        free(shape->pattern.items);
        free(shape->mask.items);
        free(shape->offsets.items);
    }
    free(samples->values.items);
    free(samples->ids.items);
    free(samples->offsets.items);
    *samples = (cb_samples){0};
}
