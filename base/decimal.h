/* Reads the numbers of one file by one decimal mark, which the user gives or its numbers show. */
#ifndef CB_BASE_DECIMAL_H
#define CB_BASE_DECIMAL_H

#include "base/diag.h"
#include "base/number.h"
#include "base/text.h"

/* Set the first group of fields in a zeroed struct. */
typedef struct {
    char mark;           /* '.' or ','; 0 until the user or an ambiguous number settles it */
    bool point_is_usual; /* so "1.234" needs no other number to show it */

    bool shows_point, shows_comma; /* some number could only be read with that decimal mark */
    cb_short_text first_ambiguous;
    uint64_t first_ambiguous_line; /* 0 when the user gave the mark */
} cb_decimal;

static inline void cb_decimal_note(cb_decimal *decimal, const cb_number *number) {
    decimal->shows_point |= number->mark == '.';
    decimal->shows_comma |= number->mark == ',';
}

/* Takes what cb_number_read made of `text` with the mark so far. CB_NUMBER_AMBIGUOUS is an error,
 * which names the number and --decimal. */
cb_number_status cb_decimal_settle(cb_decimal *decimal, cb_number_status status, const char *text,
                                   uint64_t line, cb_number *number, cb_diag *diag);

static inline cb_number_status cb_decimal_read(cb_decimal *decimal, const char *text, uint64_t line,
                                               cb_number *number, cb_diag *diag) {
    const cb_number_status status = cb_number_read(text, decimal->mark, number);
    return cb_decimal_settle(decimal, status, text, line, number, diag);
}

#endif
