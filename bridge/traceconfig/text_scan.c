#include "bridge/traceconfig/text_scan.h"

#include <ctype.h>
#include <string.h>

void cb_scan_quirk(cb_scanner *scanner, const char *what) {
    cb_config_add_quirk(scanner->file, what, scanner->line);
}

char cb_scan_peek(const cb_scanner *scanner) {
    return *(scanner->at < scanner->end ? scanner->at : "");
}

static bool at_lone_return(const cb_scanner *scanner) {
    return scanner->end - scanner->at > 1 && scanner->at[0] == '\r' && scanner->at[1] != '\n' &&
           scanner->at[1] != '\r';
}

static void read_comment(cb_scanner *scanner) {
    const char *start = scanner->at;
    while (scanner->at < scanner->end && *scanner->at != '\n' && !at_lone_return(scanner)) {
        scanner->at++;
    }
    if (at_lone_return(scanner)) {
        cb_scan_quirk(scanner, "past a comment that ends in a lone CR; end lines with LF");
    }
    const char *end = scanner->at;
    while (end > start && isspace((unsigned char)end[-1])) {
        end--;
    }
    size_t size = (size_t)(end - start);
    if (scanner->on_this_line != NULL && scanner->on_this_line->beside == NULL) {
        scanner->on_this_line->beside = cb_arena_span(&scanner->file->arena, start, size);
    } else {
        cb_buf_append(&scanner->comments, start, size);
        cb_buf_putc(&scanner->comments, '\n');
    }
}

char cb_scan_next(cb_scanner *scanner) {
    bool line_is_empty = false;
    for (;;) {
        char next = cb_scan_peek(scanner);
        if (next == '\n' || at_lone_return(scanner)) {
            scanner->gap |= line_is_empty && scanner->comments.size == 0;
            line_is_empty = true;
            scanner->on_this_line = NULL;
            scanner->line++;
            scanner->at++;
        } else if (isspace((unsigned char)next)) {
            scanner->at++;
        } else if (next == '#') {
            scanner->at++;
            read_comment(scanner);
            line_is_empty = false;
        } else if (next == '/' && scanner->end - scanner->at > 1 && scanner->at[1] == '/') {
            cb_scan_quirk(scanner, "a // comment; start it with #");
            scanner->at += 2;
            read_comment(scanner);
            line_is_empty = false;
        } else {
            return next;
        }
    }
}

bool cb_scan_take(cb_scanner *scanner, char wanted) {
    if (cb_scan_next(scanner) != wanted) {
        return false;
    }
    scanner->at++;
    return true;
}

const char *cb_scan_comments(cb_scanner *scanner) {
    if (scanner->comments.size == 0) {
        return NULL;
    }
    const char *lines = cb_arena_text(&scanner->file->arena, cb_buf_text(&scanner->comments));
    scanner->file->arena.failed |= scanner->comments.failed;
    cb_buf_clear(&scanner->comments);
    return lines;
}

const char *cb_scan_word(cb_scanner *scanner) {
    const char *start = scanner->at;
    for (char next = cb_scan_peek(scanner);
         isalnum((unsigned char)next) || (next != '\0' && strchr("_.+-", next) != NULL);
         next = cb_scan_peek(scanner)) {
        scanner->at++;
    }
    return cb_arena_span(&scanner->file->arena, start, (size_t)(scanner->at - start));
}

/* Reads up to `most` digits of the base, and gives how many there were. */
static unsigned read_digits(cb_scanner *scanner, unsigned base, unsigned most, uint32_t *value) {
    static const char digits[] = "0123456789abcdef";
    unsigned count = 0;
    for (*value = 0; count < most; count++, scanner->at++) {
        const char *digit = memchr(digits, tolower((unsigned char)cb_scan_peek(scanner)), base);
        if (digit == NULL) {
            break;
        }
        *value = *value * base + (uint32_t)(digit - digits);
    }
    return count;
}

static bool read_escape(cb_scanner *scanner) {
    static const char letters[] = "\\'\"?abfnrtv";
    static const char meanings[] = "\\'\"?\a\b\f\n\r\t\v";
    char next = cb_scan_peek(scanner);
    const char *letter = memchr(letters, next, sizeof letters - 1);
    if (letter != NULL) {
        scanner->at++;
        cb_buf_putc(&scanner->scratch, meanings[letter - letters]);
        return true;
    }
    bool hex = next == 'x' || next == 'X';
    scanner->at += hex ? 1 : 0;
    uint32_t value = 0;
    unsigned count = read_digits(scanner, hex ? 16 : 8, hex ? 2 : 3, &value);
    if (count == 0 || value > UINT8_MAX) {
        return cb_scan_fail(scanner, "a string has an escape that Perfetto does not know; write a "
                                     "backslash as \\\\");
    }
    if (count != 3) {
        cb_scan_quirk(scanner, "a hex or short escape in a string; write three octal digits");
    }
    cb_buf_putc(&scanner->scratch, (char)value);
    return true;
}

static bool read_literal(cb_scanner *scanner) {
    char quote = *scanner->at++;
    if (quote == '\'') {
        cb_scan_quirk(scanner, "a string in single quotes; use double quotes");
    }
    for (;;) {
        char next = cb_scan_peek(scanner);
        if (next == '\0' || next == '\n') {
            return cb_scan_fail(scanner, "a string lacks its closing quote");
        }
        scanner->at++;
        if (next == quote) {
            return true;
        }
        if (next != '\\') {
            cb_buf_putc(&scanner->scratch, next);
        } else if (!read_escape(scanner)) {
            return false;
        }
    }
}

bool cb_scan_string(cb_scanner *scanner, cb_node *field) {
    cb_buf_clear(&scanner->scratch);
    for (;;) {
        if (!read_literal(scanner)) {
            return false;
        }
        char next = cb_scan_next(scanner);
        if (next != '"' && next != '\'') {
            break;
        }
        cb_scan_quirk(scanner, "adjacent strings before v58; join them");
    }
    scanner->file->arena.failed |= scanner->scratch.failed;
    const char *copy = cb_arena_copy(&scanner->file->arena, cb_buf_text(&scanner->scratch),
                                     scanner->scratch.size + 1, 1);
    if (copy == NULL) {
        return cb_fail_memory(scanner->diag);
    }
    field->kind = CB_VALUE_STRING;
    field->text = copy;
    field->size = scanner->scratch.size;
    return true;
}

bool cb_scan_expected(cb_scanner *scanner, const char *wanted) {
    unsigned char next = (unsigned char)cb_scan_peek(scanner);
    if (scanner->at == scanner->end) {
        return cb_scan_fail(scanner, "the file ends where %s should be", wanted);
    }
    if (!isgraph(next)) {
        return cb_scan_fail(scanner,
                            "expected %s, not the byte 0x%02x; retype any curly quote or "
                            "non-breaking space",
                            wanted, next);
    }
    return cb_scan_fail(scanner, "expected %s, not '%c'", wanted, next);
}
