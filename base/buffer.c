#include "base/buffer.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool cb_buf_reserve(cb_buf *buf, size_t extra) {
    if (buf->failed || extra >= SIZE_MAX - buf->size) {
        buf->failed = true;
        return false;
    }
    const size_t needed = buf->size + extra + 1;
    if (needed > buf->capacity) {
        buf->data = cb_grow(buf->data, &buf->capacity, needed, 1);
        buf->failed = needed > buf->capacity;
        if (!buf->failed) {
            buf->data[buf->size] = '\0';
        }
    }
    return !buf->failed;
}

void cb_buf_append(cb_buf *buf, const void *bytes, size_t size) {
    if (size > 0 && cb_buf_reserve(buf, size)) {
        memcpy(buf->data + buf->size, bytes, size);
        buf->size += size;
        buf->data[buf->size] = '\0';
    }
}

void cb_buf_puts(cb_buf *buf, const char *text) { cb_buf_append(buf, text, strlen(text)); }

void cb_buf_putc(cb_buf *buf, char byte) { cb_buf_append(buf, &byte, 1); }

void cb_buf_vprintf(cb_buf *buf, const char *format, va_list values) {
    enum { USUAL_SIZE = 128 };
    if (!cb_buf_reserve(buf, USUAL_SIZE)) {
        return;
    }
    va_list again;
    va_copy(again, values);
    const size_t room = buf->capacity - buf->size;
    const int size = vsnprintf(buf->data + buf->size, room, format, values);
    if (size < 0) {
        buf->failed = true;
    } else if ((size_t)size >= room && cb_buf_reserve(buf, (size_t)size)) {
        vsnprintf(buf->data + buf->size, (size_t)size + 1, format, again);
    }
    va_end(again);
    if (!buf->failed) {
        buf->size += (size_t)size;
    }
    buf->data[buf->size] = '\0';
}

void cb_buf_printf(cb_buf *buf, const char *format, ...) {
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(buf, format, values);
    va_end(values);
}

void cb_buf_join(cb_buf *buf, const char *separator, const char *text) {
    if (buf->size > 0) {
        cb_buf_puts(buf, separator);
    }
    cb_buf_puts(buf, text);
}

const char *cb_buf_text(const cb_buf *buf) { return buf->data != NULL ? buf->data : ""; }

void cb_buf_clear(cb_buf *buf) {
    buf->size = 0;
    if (buf->data != NULL) {
        buf->data[0] = '\0';
    }
}

void cb_buf_drop_front(cb_buf *buf, size_t size) {
    if (size > 0) {
        buf->size -= size;
        memmove(buf->data, buf->data + size, buf->size + 1);
    }
}

void cb_buf_free(cb_buf *buf) {
    free(buf->data);
    *buf = (cb_buf){0};
}
