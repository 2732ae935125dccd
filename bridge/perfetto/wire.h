/* The protobuf wire format: a bounds-checked field walker and an encoder. Structured messages go
 * through protobuf-c; this is for the per-packet loop, where that is too slow. */
#ifndef CB_BRIDGE_PERFETTO_WIRE_H
#define CB_BRIDGE_PERFETTO_WIRE_H

#include "base/buffer.h"

#include <string.h>

enum { CB_VARINT_MAX = 10, CB_FIELD_NUMBER_MAX = (1 << 29) - 1 };

/* Bytes that something else owns. `data` is NULL for a field that is absent. */
typedef struct {
    const uint8_t *data;
    size_t size;
} cb_bytes;

typedef enum {
    CB_WIRE_VARINT = 0,
    CB_WIRE_FIXED64 = 1,
    CB_WIRE_BYTES = 2,
    CB_WIRE_FIXED32 = 5,
} cb_wire_type;

/* The member that does not fit the type is zero, so a field of the wrong type reads as empty. */
typedef struct {
    uint32_t number;
    cb_wire_type type;
    uint64_t value;
    cb_bytes bytes;
} cb_field;

/* for (cb_wire wire = cb_wire_of(message); cb_wire_next(&wire, &field);) { ... } */
typedef struct {
    cb_bytes rest;
    bool corrupt; /* the walk ended at something that is not a field */
} cb_wire;

static inline cb_wire cb_wire_of(cb_bytes message) { return (cb_wire){message, false}; }

static inline cb_bytes cb_bytes_of(const cb_buf *buf) {
    return (cb_bytes){(const uint8_t *)buf->data, buf->size};
}

static inline bool cb_bytes_equal(cb_bytes bytes, const char *text) {
    return bytes.size == strlen(text) &&
           (bytes.size == 0 || memcmp(bytes.data, text, bytes.size) == 0);
}

/* Removes `size` bytes, which must be there, from the front. */
static inline cb_bytes cb_take(cb_bytes *from, size_t size) {
    const cb_bytes taken = {from->data, size};
    *from = (cb_bytes){from->data + size, from->size - size};
    return taken;
}

static inline uint64_t cb_load_fixed64(const uint8_t *at) {
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return bits;
}

/* A varint in the next 8 bytes, which must be there, without a branch on its length. NULL for a
 * longer one. */
__attribute__((always_inline)) static inline const uint8_t *cb_load_varint(const uint8_t *at,
                                                                           uint64_t *value) {
    uint64_t word = cb_load_fixed64(at);
    const uint64_t ends = ~word & UINT64_C(0x8080808080808080);
    if (ends == 0) {
        return NULL;
    }
    word &= ends ^ (ends - 1);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    *value = (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
    return at + __builtin_ctzll(ends) / 8 + 1;
}

/* False when no whole varint is at the front. Also walks a packed field. */
__attribute__((always_inline)) static inline bool cb_take_varint(cb_bytes *from, uint64_t *value) {
    if (from->size > 0 && from->data[0] < 0x80) {
        *value = *cb_take(from, 1).data;
        return true;
    }
    if (from->size > 1 && from->data[1] < 0x80) {
        *value = (from->data[0] & 0x7fU) | (uint64_t)from->data[1] << 7;
        cb_take(from, 2);
        return true;
    }
    const uint8_t *end = from->size >= sizeof *value ? cb_load_varint(from->data, value) : NULL;
    if (end != NULL) {
        cb_take(from, (size_t)(end - from->data));
        return true;
    }
    uint64_t result = 0;
    const size_t most = from->size < CB_VARINT_MAX ? from->size : CB_VARINT_MAX;
    for (size_t i = 0; i < most; i++) {
        result |= (uint64_t)(from->data[i] & 0x7f) << (7 * i);
        if (from->data[i] < 0x80) {
            cb_take(from, i + 1);
            *value = result;
            return true;
        }
    }
    return false;
}

static inline void cb_store_fixed64(uint8_t *at, uint64_t bits) { memcpy(at, &bits, sizeof bits); }

static inline double cb_double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t cb_bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

__attribute__((always_inline)) static inline bool cb_take_value(cb_bytes *from, cb_field *field) {
    uint64_t size;
    uint32_t bits;
    switch (field->type) {
    case CB_WIRE_VARINT:
        return cb_take_varint(from, &field->value);
    case CB_WIRE_BYTES:
        if (!cb_take_varint(from, &size) || size > from->size) {
            return false;
        }
        field->bytes = cb_take(from, (size_t)size);
        return true;
    case CB_WIRE_FIXED64:
        if (from->size < sizeof field->value) {
            return false;
        }
        field->value = cb_load_fixed64(cb_take(from, sizeof field->value).data);
        return true;
    case CB_WIRE_FIXED32:
        if (from->size < sizeof bits) {
            return false;
        }
        memcpy(&bits, cb_take(from, sizeof bits).data, sizeof bits);
        field->value = bits;
        return true;
    }
    return false;
}

/* False at the end, and at a malformed field, which sets `corrupt`. */
__attribute__((always_inline)) static inline bool cb_wire_next(cb_wire *wire, cb_field *field) {
    uint64_t tag;
    if (wire->rest.size == 0) {
        return false;
    }
    if (cb_take_varint(&wire->rest, &tag) && tag >> 3 != 0 && tag >> 3 <= CB_FIELD_NUMBER_MAX) {
        *field = (cb_field){.number = (uint32_t)(tag >> 3), .type = (cb_wire_type)(tag & 7)};
        if (cb_take_value(&wire->rest, field)) {
            return true;
        }
    }
    *wire = (cb_wire){.corrupt = true};
    return false;
}

/* The last field of that number, or a zeroed one (number 0) when there is none. */
cb_field cb_wire_find(cb_bytes message, uint32_t number);

/* Needs room for CB_VARINT_MAX bytes; returns the end. */
static inline uint8_t *cb_store_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at++ = (uint8_t)value;
    return at;
}

static inline uint64_t cb_tag(uint32_t number, cb_wire_type type) {
    return (uint64_t)number << 3 | (uint64_t)type;
}

/* Each appends one field. Cast a negative integer to int64_t first. */
void cb_put_uint(cb_buf *out, uint32_t number, uint64_t value);
void cb_put_double(cb_buf *out, uint32_t number, double value);
void cb_put_bytes(cb_buf *out, uint32_t number, cb_bytes bytes);
void cb_put_text(cb_buf *out, uint32_t number, const char *text);
/* Fields appended between the two form a nested message. Pass on what begin returned. */
size_t cb_begin_message(cb_buf *out, uint32_t number);
void cb_end_message(cb_buf *out, size_t begun);

#endif
