/* The tokens of protobuf's text format. */
#ifndef CB_BRIDGE_TRACECONFIG_TEXT_SCAN_H
#define CB_BRIDGE_TRACECONFIG_TEXT_SCAN_H

#include "bridge/traceconfig/tree.h"

typedef struct {
    const char *at, *end;
    uint32_t line;
    cb_config_file *file;
    cb_diag *diag;
    cb_node *on_this_line; /* takes a comment that follows on the same line */
    cb_buf comments;       /* whole lines that wait for the next field */
    bool gap;              /* an empty line came before them */
    cb_buf scratch;
} cb_scanner;

#define cb_scan_fail(scanner, ...)                                                                 \
    (cb_set_error((scanner)->diag, CB_FAULT_FAILED, __VA_ARGS__),                                  \
     cb_fail_in((scanner)->diag, "line %u", (unsigned)(scanner)->line))

void cb_scan_quirk(cb_scanner *scanner, const char *what);
/* The next character as it is; '\0' at the end. */
char cb_scan_peek(const cb_scanner *scanner);
/* Skips white space and comments, and then peeks. */
char cb_scan_next(cb_scanner *scanner);
/* Skips white space and comments, and then `wanted` if it is there. */
bool cb_scan_take(cb_scanner *scanner, char wanted);
/* Hands over the waiting comment lines; NULL for none. */
const char *cb_scan_comments(cb_scanner *scanner);
/* An identifier or a number; "" when there is none. */
const char *cb_scan_word(cb_scanner *scanner);
/* One or more adjacent string literals, as the field's value. */
bool cb_scan_string(cb_scanner *scanner, cb_node *field);
/* Fails, saying what should have come instead of the next character. */
bool cb_scan_expected(cb_scanner *scanner, const char *wanted);

#endif
