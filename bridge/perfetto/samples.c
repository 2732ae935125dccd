#include "bridge/perfetto/samples.h"

#include <math.h>
#include <stddef.h>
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
    const uint8_t *pattern = __builtin_assume_aligned(shape->pattern.items, _Alignof(max_align_t));
    const uint8_t *mask = __builtin_assume_aligned(shape->mask.items, _Alignof(max_align_t));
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
    return shape->machine == packet->machine &&
           (!shape->interned ||
            (shape->sequence == packet->sequence && shape->generation == packet->generation));
}

static bool recognize(cb_samples *samples, const cb_packet *packet) {
    const cb_bytes event = packet->payload;
    for (size_t i = 0; i < samples->used && event.size > 0; i++) {
        cb_shape *shape = &samples->shapes[i];
        if (shape->pattern.count != event.size || !in_same_state(shape, packet) ||
            !fits_pattern(shape, event.data)) {
            continue;
        }
        const uint32_t *offsets = shape->offsets.items;
        double *values = samples->values.items;
        const size_t count = shape->ids.count;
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

typedef struct {
    uint32_t id;
    uint32_t kind; /* CB_SAMPLE_INT or CB_SAMPLE_DOUBLE */
    uint64_t bits;
    const uint8_t *end; /* of its value */
} sample;

static bool decode_sample(cb_bytes bytes, sample *out) {
    bool has_id = false;
    out->kind = 0;
    cb_wire wire = cb_wire_of(bytes);
    for (cb_field field; cb_wire_next(&wire, &field);) {
        if (field.number == CB_SAMPLE_ID && field.type == CB_WIRE_VARINT) {
            out->id = (uint32_t)field.value;
            has_id = true;
        } else if ((field.number == CB_SAMPLE_INT && field.type == CB_WIRE_VARINT) ||
                   (field.number == CB_SAMPLE_DOUBLE && field.type == CB_WIRE_FIXED64 &&
                    out->kind != CB_SAMPLE_INT)) {
            *out = (sample){out->id, field.number, field.value, wire.rest.data};
        }
    }
    return has_id && out->kind != 0 && !wire.corrupt;
}

/* Sizes and ids are mostly short, and the same in each event. */
static inline const uint8_t *load_short_varint(const uint8_t *at, uint64_t *value) {
    if (at[0] < 0x80) {
        *value = at[0];
        return at + 1;
    }
    if (at[1] < 0x80) {
        *value = (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
        return at + 2;
    }
    return cb_load_varint(at, value);
}

/* Takes a sample that is an id and then a value, as producers write it. False for anything else,
 * and near the end, where reading whole words would overrun. */
static inline bool take_usual_sample(cb_bytes *rest, sample *out) {
    const uint8_t *at = rest->data;
    uint64_t size = 0, id = 0;
    if (rest->size < 3 * (1 + sizeof(uint64_t)) ||
        at[0] != cb_tag(CB_COUNTERS_SAMPLE, CB_WIRE_BYTES)) {
        return false;
    }
    const uint8_t *start = load_short_varint(at + 1, &size);
    if (start == NULL || *start != cb_tag(CB_SAMPLE_ID, CB_WIRE_VARINT) ||
        (at = load_short_varint(start + 1, &id)) == NULL) {
        return false;
    }
    if (*at == cb_tag(CB_SAMPLE_DOUBLE, CB_WIRE_FIXED64)) {
        *out = (sample){(uint32_t)id, CB_SAMPLE_DOUBLE, cb_load_fixed64(at + 1),
                        at + 1 + sizeof(double)};
    } else if (*at == cb_tag(CB_SAMPLE_INT, CB_WIRE_VARINT)) {
        *out = (sample){.id = (uint32_t)id, .kind = CB_SAMPLE_INT};
        out->end = cb_load_varint(at + 1, &out->bits);
    } else {
        return false;
    }
    if (out->end == NULL || (uint64_t)(out->end - start) != size) {
        return false;
    }
    cb_take(rest, (size_t)(start - rest->data) + (size_t)size);
    return true;
}

/* The next 8 bytes of an event that has as many, with zeros past its end. */
static inline uint64_t load_within(const uint8_t *at, const uint8_t *end) {
    const size_t left = (size_t)(end - at);
    return left >= sizeof(uint64_t) ? cb_load_fixed64(at)
                                    : cb_load_fixed64(end - sizeof(uint64_t)) >> (64 - 8 * left);
}

static cb_sample_head head_of(const sample *found) {
    uint8_t bytes[2 * CB_VARINT_MAX] = {(uint8_t)cb_tag(CB_COUNTERS_SAMPLE, CB_WIRE_BYTES), 0,
                                        (uint8_t)cb_tag(CB_SAMPLE_ID, CB_WIRE_VARINT)};
    uint8_t *last = cb_store_varint(bytes + 3, found->id);
    const size_t size = (size_t)(last + 1 - bytes);
    *last = (uint8_t)cb_tag(CB_SAMPLE_INT, CB_WIRE_VARINT);
    return found->kind != CB_SAMPLE_INT || size > sizeof(uint64_t)
               ? (cb_sample_head){.bytes = 1}
               : (cb_sample_head){cb_load_fixed64(bytes),
                                  UINT64_MAX >> (64 - 8 * size) & ~UINT64_C(0xff00), size};
}

/* Integers differ in length, so no pattern fits a whole event. Takes those whose ids are as in the
 * event before, from sample `count` on, and gives the new count. */
static size_t take_known_integers(cb_samples *samples, cb_bytes *rest, size_t count) {
    const cb_sample_head *heads = samples->heads.items;
    const uint8_t *at = rest->data, *end = at + rest->size;
    double *values = samples->values.items;
    for (const size_t known = samples->heads.count; count < known && at < end; count++) {
        const cb_sample_head *head = &heads[count];
        const bool roomy = end - at >= 2 * (ptrdiff_t)sizeof(uint64_t);
        const uint64_t word = roomy ? cb_load_fixed64(at) : load_within(at, end);
        const size_t size = 2 + (word >> 8 & 0xff);
        uint8_t last[sizeof(uint64_t)];
        const uint8_t *digits = at + head->size;
        uint64_t bits = 0;
        if ((word & head->mask) != head->bytes) {
            break;
        }
        if (!roomy) {
            if (size <= head->size || size > (size_t)(end - at)) {
                break;
            }
            cb_store_fixed64(last, load_within(digits, end));
            digits = last;
        }
        const uint8_t *after = cb_load_varint(digits, &bits);
        if (after == NULL || (size_t)(after - digits) + head->size != size) {
            break;
        }
        values[count] = (double)(int64_t)bits;
        at += size;
    }
    *rest = (cb_bytes){at, (size_t)(end - at)};
    return count;
}

/* A sample takes at least six bytes. */
static bool make_room(cb_samples *samples, size_t event_size) {
    const size_t most =
        event_size / 6 < CB_MAX_EVENT_SAMPLES ? event_size / 6 : CB_MAX_EVENT_SAMPLES;
    return CB_RESERVE(samples->ids, most) && CB_RESERVE(samples->offsets, most) &&
           CB_RESERVE(samples->values, most) && CB_RESERVE(samples->heads, most);
}

/* False unless the next field is a usable sample. */
static bool take_field(cb_wire *wire, cb_samples *samples, cb_shape *key, sample *out) {
    cb_field field;
    if (!cb_wire_next(wire, &field)) {
        return false;
    }
    if (field.number == CB_COUNTERS_DESCRIPTOR) {
        samples->descriptor = field.bytes;
    } else if (field.number == CB_COUNTERS_GPU) {
        key->gpu_id = (int32_t)field.value;
    } else if (field.number == CB_COUNTERS_IID) {
        key->interned = true;
        key->iid = field.value;
    }
    return field.number == CB_COUNTERS_SAMPLE && decode_sample(field.bytes, out);
}

/* Fills the scratch lists and the identity in `key`. Only doubles get an offset. */
static bool walk_event(cb_samples *samples, cb_bytes event, cb_shape *key, cb_diag *diag) {
    if (!make_room(samples, event.size)) {
        return cb_fail_memory(diag);
    }
    size_t count = 0, doubles = 0;
    cb_wire wire = cb_wire_of(event);
    for (cb_bytes rest = event; rest.size > 0;) {
        sample next;
        if (count < samples->heads.count && event.size >= sizeof(uint64_t)) {
            count = take_known_integers(samples, &rest, count);
        }
        if (!take_usual_sample(&rest, &next)) {
            sample unusual = {0};
            wire.rest = rest;
            const bool usable = take_field(&wire, samples, key, &unusual);
            rest = wire.rest;
            if (!usable) {
                continue;
            }
            next = unusual;
        }
        if (count == CB_MAX_EVENT_SAMPLES) {
            return cb_fail(diag, "a packet has more than the limit of %d GPU counter samples",
                           CB_MAX_EVENT_SAMPLES);
        }
        samples->ids.items[count] = next.id;
        if (!samples->marks_filler) {
            samples->heads.items[count] = head_of(&next);
            samples->heads.count += count == samples->heads.count;
        }
        if (next.kind == CB_SAMPLE_DOUBLE) {
            samples->values.items[count++] = cb_double_of_bits(next.bits);
            samples->offsets.items[doubles++] =
                (uint32_t)((size_t)(next.end - event.data) - sizeof(double));
        } else {
            samples->values.items[count++] =
                samples->marks_filler ? NAN : (double)(int64_t)next.bits;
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
    shape->machine = packet->machine;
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

bool cb_samples_decode(cb_samples *samples, const cb_packet *packet, cb_diag *diag) {
    samples->descriptor = (cb_bytes){0};
    if (recognize(samples, packet)) {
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
        free(shape->groups.items);
        free(shape->pattern.items);
        free(shape->mask.items);
        free(shape->offsets.items);
    }
    free(samples->values.items);
    free(samples->ids.items);
    free(samples->heads.items);
    free(samples->offsets.items);
    *samples = (cb_samples){0};
}
