/* Numbers as people and spreadsheets write them: "1 234,5", "1,234.5 MB/s", "1e-3", "n/a". */
#ifndef CB_BASE_NUMBER_H
#define CB_BASE_NUMBER_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CB_NUMBER_DIGITS = 19 };

typedef enum {
    CB_NUMBER_FOUND,
    CB_NUMBER_MISSING,   /* empty, NA, n/a, NaN, null, none or a dash */
    CB_NUMBER_TEXT,      /* anything else that is not a number */
    CB_NUMBER_AMBIGUOUS, /* such as "1,234", while the decimal mark is unknown */
} cb_number_status;

/* digits * 10^exponent, to CB_NUMBER_DIGITS significant digits. */
typedef struct {
    uint64_t digits;
    int32_t exponent;
    bool negative;
    /* The decimal mark that this spelling implies, or 0. In an ambiguous number, the mark that
     * may be either. */
    char mark;
    const char *unit; /* the rest of the text, inside it; "" when there is none */
} cb_number;

/* `mark` is '.' or ',', or 0 when unknown. The text has no space at its end. */
cb_number_status cb_number_read(const char *text, char mark, cb_number *number);
/* Whether the text says that there is no value. */
bool cb_is_missing(const char *text);
/* An id or the like, so that a mark in "4,321" can only separate thousands. */
bool cb_number_whole(const char *text, int64_t *value);
/* The number times `unit_ns`, to the nearest nanosecond; false when that does not fit. */
bool cb_number_time(const cb_number *number, int64_t unit_ns, int64_t *ns);

/* Nanoseconds in a time unit, in any usual spelling ("ms", "usec", "Seconds"); else 0. */
int64_t cb_time_word_ns(const char *word);

/* ---- Inline, as these run for every sample of an export ---- */

extern const uint64_t cb_powers_of_ten[CB_NUMBER_DIGITS + 1];
double cb_number_magnitude(uint64_t digits, int32_t exponent);

/* The nearest double, which is infinite when the number is too large. */
static inline double cb_number_value(const cb_number *number) {
    double value = (double)(int64_t)number->digits;
    if (number->exponent > 0 || number->exponent <= -CB_NUMBER_DIGITS ||
        number->digits > UINT64_C(1) << DBL_MANT_DIG) {
        value = cb_number_magnitude(number->digits, number->exponent);
    } else if (number->exponent < 0) {
        /* A division of two exact numbers rounds once, so it gives what strtod would. */
        value /= (double)(int64_t)cb_powers_of_ten[-number->exponent];
    }
    return number->negative ? -value : value;
}

static inline const char *cb_take_digits(const char *at, uint64_t *digits) {
    for (unsigned digit; (digit = (unsigned)(*at - '0')) < 10; at++) {
        *digits = *digits * 10 + digit;
    }
    return at;
}

/* Whether the mark at `point`, between the digits from `text` to `end`, may separate thousands. */
static inline bool cb_may_be_thousands(const char *text, const char *point, const char *end) {
    return end - point == 4 && point - text <= 3 && *text != '0';
}

/* As cb_number_read, but only for the likes of "123" and "123.45"; false for any other text. */
static inline bool cb_number_read_plain(const char *text, char mark, cb_number *number) {
    uint64_t digits = 0;
    const char *point = cb_take_digits(text, &digits);
    const bool has_point = *point == (mark != 0 ? mark : '.');
    const char *end = has_point ? cb_take_digits(point + 1, &digits) : point;
    const ptrdiff_t decimals = has_point ? end - point - 1 : 0;
    if (*end != '\0' || point == text || end - text > CB_NUMBER_DIGITS ||
        (mark == 0 && cb_may_be_thousands(text, point, end))) {
        return false;
    }
    *number =
        (cb_number){.digits = digits, .exponent = (int32_t)-decimals, .mark = *point, .unit = end};
    return true;
}

#endif
