/* A growing byte string. */
#ifndef CB_BASE_BUFFER_H
#define CB_BASE_BUFFER_H

#include "base/diag.h"

#include <stdarg.h>
#include <stddef.h>

/* Start from {0}. A failed allocation sets `failed` and later appends do nothing, so check once,
 * at the end. `data` is NUL-terminated, or NULL while nothing was appended. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} cb_buf;

/* Makes room for `extra` more bytes and the terminator. */
bool cb_buf_reserve(cb_buf *buf, size_t extra);
void cb_buf_append(cb_buf *buf, const void *bytes, size_t size);
void cb_buf_puts(cb_buf *buf, const char *text);
void cb_buf_putc(cb_buf *buf, char byte);
void cb_buf_printf(cb_buf *buf, const char *format, ...) CB_PRINTF(2, 3);
void cb_buf_vprintf(cb_buf *buf, const char *format, va_list values) CB_PRINTF(2, 0);
/* Appends `text`, after `separator` unless the buffer is empty. */
void cb_buf_join(cb_buf *buf, const char *separator, const char *text);
/* Never NULL. */
const char *cb_buf_text(const cb_buf *buf);
void cb_buf_clear(cb_buf *buf);
/* Removes the first `size` bytes, which must be there. */
void cb_buf_drop_front(cb_buf *buf, size_t size);
void cb_buf_free(cb_buf *buf);

#endif
