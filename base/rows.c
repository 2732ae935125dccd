/* libcsv alone takes three times as long as md5sum. So a line whose cells are bare or simply
 * quoted is cut where it lies, and libcsv reads the rest: escapes, line breaks and stray quotes. */
#include "base/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

static bool make_room(cb_rows *rows) {
    const size_t needed = rows->starts.count + 1;
    if (needed > CB_MAX_COLUMNS) {
        return cb_fail(rows->lines.diag, "line %" PRIu64 " has more than the limit of %d columns",
                       rows->line, CB_MAX_COLUMNS);
    }
    return (CB_RESERVE(rows->starts, needed) && CB_RESERVE(rows->ends, needed)) ||
           cb_fail_memory(rows->lines.diag);
}

static inline bool add_cell(cb_rows *rows, const char *start, char *end) {
    const size_t count = rows->starts.count;
    if ((count == rows->ends.capacity || count == CB_MAX_COLUMNS) && !make_room(rows)) {
        return false;
    }
    while (start < end && is_blank(*start)) {
        start++;
    }
    while (end > start && is_blank(end[-1])) {
        end--;
    }
    rows->starts.items[count] = start;
    rows->ends.items[count] = end;
    rows->starts.count = count + 1;
    return true;
}

/* Leaves the line unchanged. Sets `plain` unless the line needs libcsv. */
static bool split_plain(cb_rows *rows, bool *plain) {
    const char separator = rows->separator;
    *plain = false;
    for (char *at = rows->lines.text;; at++) {
        char *start = at, *end = NULL;
        if (*at == '"') {
            end = strchr(++start, '"');
            if (end == NULL) {
                return true;
            }
            at = end + 1;
        } else {
            while (*at != separator && *at != '\0' && *at != '"') {
                at++;
            }
            end = at;
        }
        if (*at != separator && *at != '\0') {
            return true;
        }
        if (!add_cell(rows, start, end)) {
            return false;
        }
        if (*at == '\0') {
            *plain = true;
            return true;
        }
    }
}

static void on_cell(void *text, size_t size, void *user) {
    cb_rows *rows = user;
    if (size > 0) {
        cb_buf_append(&rows->unquoted, text, size);
    }
    cb_buf_putc(&rows->unquoted, '\0');
    rows->unquoted_cells++;
}

static void on_row(int terminator, void *user) {
    (void)terminator;
    ((cb_rows *)user)->row_ended = true;
}

static bool feed(cb_rows *rows, const char *text, size_t size) {
    return (csv_parse(&rows->parser, text, size, on_cell, on_row, rows) == size &&
            !rows->unquoted.failed) ||
           cb_fail_memory(rows->lines.diag);
}

static bool split_with_libcsv(cb_rows *rows) {
    if (!rows->parser_ready) {
        rows->parser_ready = csv_init(&rows->parser, 0) == 0;
        csv_set_delim(&rows->parser, (unsigned char)rows->separator);
        csv_set_blk_size(&rows->parser, CB_MAX_LINE_BYTES / 16);
    }
    cb_buf_clear(&rows->unquoted);
    rows->starts.count = rows->unquoted_cells = 0;
    rows->row_ended = false;
    for (size_t size = 0; !rows->row_ended;) {
        size += rows->lines.size + 1;
        if (!feed(rows, rows->lines.text, rows->lines.size) || !feed(rows, "\n", 1)) {
            return false;
        }
        if (!rows->row_ended && (size > CB_MAX_LINE_BYTES || !cb_lines_next(&rows->lines))) {
            return !rows->lines.failed &&
                   cb_fail(rows->lines.diag, "line %" PRIu64 " opens a quote that is not closed",
                           rows->line);
        }
    }
    char *cell = rows->unquoted.data;
    for (size_t i = 0; i < rows->unquoted_cells; i++) {
        char *end = cell + strlen(cell);
        if (!add_cell(rows, cell, end)) {
            return false;
        }
        cell = end + 1;
    }
    return true;
}

bool cb_rows_next(cb_rows *rows) {
    while (!rows->failed && cb_lines_next(&rows->lines)) {
        cb_lines_strip_colours(&rows->lines);
        rows->line = rows->lines.number;
        rows->starts.count = 0;
        bool plain = false;
        if (!split_plain(rows, &plain) || (!plain && !split_with_libcsv(rows))) {
            rows->failed = true;
            return false;
        }
        size_t count = rows->width = rows->starts.count;
        for (size_t i = 0; i < count; i++) {
            *rows->ends.items[i] = '\0';
        }
        while (count > 0 && rows->starts.items[count - 1][0] == '\0') {
            count--;
        }
        if (count > 0) {
            rows->cells = (cb_strings){rows->starts.items, count};
            return true;
        }
    }
    rows->failed = rows->failed || rows->lines.failed;
    return false;
}

void cb_rows_close(cb_rows *rows) {
    if (rows->parser_ready) {
        csv_free(&rows->parser);
    }
    cb_lines_close(&rows->lines);
    cb_buf_free(&rows->unquoted);
    free(rows->starts.items);
    free(rows->ends.items);
    *rows = (cb_rows){0};
}
