#include "bridge/perfetto/wire.h"

cb_field cb_wire_find(cb_bytes message, uint32_t number) {
    cb_field found = {0}, field;
    for (cb_wire wire = cb_wire_of(message); cb_wire_next(&wire, &field);) {
        if (field.number == number) {
            found = field;
        }
    }
    return found;
}

static void put_head(cb_buf *out, uint32_t number, cb_wire_type type, uint64_t value) {
    uint8_t head[2 * CB_VARINT_MAX];
    uint8_t *end = cb_store_varint(head, cb_tag(number, type));
    if (type == CB_WIRE_FIXED64) {
        cb_store_fixed64(end, value);
        end += sizeof value;
    } else {
        end = cb_store_varint(end, value);
    }
    cb_buf_append(out, head, (size_t)(end - head));
}

void cb_put_uint(cb_buf *out, uint32_t number, uint64_t value) {
    put_head(out, number, CB_WIRE_VARINT, value);
}

void cb_put_double(cb_buf *out, uint32_t number, double value) {
    put_head(out, number, CB_WIRE_FIXED64, cb_bits_of_double(value));
}

void cb_put_bytes(cb_buf *out, uint32_t number, cb_bytes bytes) {
    put_head(out, number, CB_WIRE_BYTES, bytes.size);
    if (bytes.size > 0) {
        cb_buf_append(out, bytes.data, bytes.size);
    }
}

void cb_put_text(cb_buf *out, uint32_t number, const char *text) {
    cb_put_bytes(out, number, (cb_bytes){(const uint8_t *)text, strlen(text)});
}

size_t cb_begin_message(cb_buf *out, uint32_t number) {
    put_head(out, number, CB_WIRE_BYTES, 0);
    return out->size;
}

void cb_end_message(cb_buf *out, size_t begun) {
    uint8_t length[CB_VARINT_MAX];
    const size_t size = out->size - begun;
    /* One byte was set aside for the length. */
    const size_t extra = (size_t)(cb_store_varint(length, size) - length) - 1;
    if (extra > 0) {
        cb_buf_append(out, length, extra);
    }
    if (out->failed) {
        return;
    }
    if (extra > 0) {
        memmove(out->data + begun + extra, out->data + begun, size);
    }
    memcpy(out->data + begun - 1, length, extra + 1);
}
