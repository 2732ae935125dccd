/* Numbers as people and spreadsheets write them: "1 234,5", "1,234.5 MB/s", "1e-3", "n/a". */
#ifndef CB_BASE_NUMBER_H
#define CB_BASE_NUMBER_H

#include <stdbool.h>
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

/* The nearest double, which is infinite when the number is too large. */
double cb_number_value(const cb_number *number);

#endif
