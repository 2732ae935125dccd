#include "base/lines.h"

#include "base/sys/files.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

enum { CHUNK_BYTES = 64 * 1024, PROGRESS_BYTES = 64 * CHUNK_BYTES, ESCAPE = 0x1b };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf", NO_BREAK_SPACE[] = "\xc2\xa0";

void cb_lines_open(cb_lines *lines, const cb_input *input, cb_diag *diag) {
    *lines = (cb_lines){.input = input, .diag = diag};
}

void cb_lines_open_text(cb_lines *lines, const char *text, size_t size, cb_diag *diag) {
    *lines = (cb_lines){.diag = diag};
    cb_buf_append(&lines->window, text, size);
    if (lines->window.failed) {
        lines->failed = !cb_fail_memory(diag);
    }
}

void cb_lines_close(cb_lines *lines) { cb_buf_free(&lines->window); }

static bool has_more(const cb_lines *lines) {
    return lines->input != NULL && lines->offset < lines->input->size;
}

/* Moves the unread bytes to the front and reads more behind them. */
static bool refill(cb_lines *lines) {
    cb_buf *window = &lines->window;
    cb_buf_drop_front(window, lines->at);
    lines->at = 0;
    if (!cb_buf_reserve(window, CHUNK_BYTES)) {
        return cb_fail_memory(lines->diag);
    }
    int64_t got =
        cb_read_at(lines->input->fd, window->data + window->size, CHUNK_BYTES, lines->offset);
    if (got <= 0) {
        return cb_fail(lines->diag, "cannot read line %" PRIu64 ": %s", lines->number + 1,
                       got < 0 ? strerror(errno) : "the file became shorter");
    }
    window->size += (size_t)got;
    window->data[window->size] = '\0';
    lines->offset += (uint64_t)got;
    if (lines->offset >= PROGRESS_BYTES &&
        (lines->offset % PROGRESS_BYTES == 0 || !has_more(lines))) {
        cb_progress(lines->diag, "reading", lines->offset, lines->input->size);
    }
    return true;
}

/* Bytes in the line end at `end`. adb on Windows writes CR CR LF. */
static size_t line_end_size(const char *end) {
    if (end[0] != '\r') {
        return end[0] == '\n' ? 1 : 0;
    }
    if (end[1] == '\r' && end[2] == '\n') {
        return 3;
    }
    return end[1] == '\n' ? 2 : 1;
}

/* Reads until the window holds the next line and all of its line end. */
static bool find_line(cb_lines *lines, size_t *size) {
    for (;;) {
        size_t unread = lines->window.size - lines->at;
        const char *text = unread == 0 ? "" : lines->window.data + lines->at;
        *size = strcspn(text, "\r\n");
        if (*size > CB_MAX_LINE_BYTES) {
            return cb_fail(lines->diag, "line %" PRIu64 " is longer than the limit of %d bytes",
                           lines->number + 1, CB_MAX_LINE_BYTES);
        }
        if (*size < unread && text[*size] == '\0') {
            return cb_fail(lines->diag, "line %" PRIu64 " holds a NUL byte, so this is not text",
                           lines->number + 1);
        }
        if (*size + 3 <= unread || !has_more(lines)) {
            return true;
        }
        if (!refill(lines)) {
            return false;
        }
    }
}

bool cb_lines_next(cb_lines *lines) {
    size_t size = 0;
    if (lines->failed || !find_line(lines, &size)) {
        lines->failed = true;
        return false;
    }
    if (lines->at == lines->window.size) {
        return false;
    }
    char *text = lines->window.data + lines->at;
    size_t end_size = line_end_size(text + size);
    text[size] = '\0';
    lines->at += size + end_size;
    lines->ended = end_size > 0;
    lines->number++;
    /* On any line, as files get joined with cat. */
    if (text[0] == BYTE_ORDER_MARK[0] && cb_starts_with(text, BYTE_ORDER_MARK)) {
        text += strlen(BYTE_ORDER_MARK);
        size -= strlen(BYTE_ORDER_MARK);
    }
    lines->text = text;
    lines->size = size;
    return true;
}

void cb_lines_strip_colours(cb_lines *lines) {
    char *to = lines->text + strcspn(lines->text, "\x1b\xc2\xef");
    for (const char *from = to; *from != '\0';) {
        if (from[0] == NO_BREAK_SPACE[0] && from[1] == NO_BREAK_SPACE[1]) {
            *to++ = ' ';
            from += strlen(NO_BREAK_SPACE);
            continue;
        }
        /* The wide forms that East Asian keyboards type stand in ASCII's order. */
        const int narrow =
            cb_starts_with(from, "\xef\xbc") ? (unsigned char)from[2] - 0x80 + ' ' : 0;
        if (narrow > ' ' && strchr("%()[]0123456789", narrow) != NULL) {
            *to++ = (char)narrow;
            from += 3;
            continue;
        }
        if (*from != ESCAPE) {
            *to++ = *from++;
            continue;
        }
        /* ECMA-48: ESC, then [ and parameters or else intermediates, then one final byte. */
        char last_inner = *++from == '[' ? '?' : '/';
        from += *from == '[';
        while (*from >= ' ' && *from <= last_inner) {
            from++;
        }
        from += *from != '\0';
    }
    *to = '\0';
    lines->size = (size_t)(to - lines->text);
}
