/* Reading text a line at a time, in bounded memory. */
#ifndef CB_BASE_LINES_H
#define CB_BASE_LINES_H

#include "base/file.h"

enum { CB_MAX_LINE_BYTES = 1024 * 1024 };

/* Lines end in LF, CRLF or CR, and a byte order mark is dropped. Errors name the line, and leave
 * the file's name to the caller. */
typedef struct {
    char *text; /* the current line, NUL-terminated; the caller may change it in place */
    size_t size;
    uint64_t number; /* from 1 */
    bool ended;      /* false for a last line that has no line end, and so may be cut off */
    bool failed;

    const cb_input *input; /* NULL when reading from memory */
    cb_diag *diag;
    cb_buf window;
    size_t at;
    uint64_t offset;
} cb_lines;

/* Any number of readers can share an input. */
void cb_lines_open(cb_lines *lines, const cb_input *input, cb_diag *diag);
/* Reads a copy of `text`. */
void cb_lines_open_text(cb_lines *lines, const char *text, size_t size, cb_diag *diag);
/* False at the end, and on an error, which sets `failed`. */
bool cb_lines_next(cb_lines *lines);
void cb_lines_close(cb_lines *lines);

/* Removes terminal colour codes from the current line, and makes no-break spaces, wide digits and
 * wide brackets plain. */
void cb_lines_strip_colours(cb_lines *lines);

#endif
