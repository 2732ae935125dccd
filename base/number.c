#include "base/number.h"

#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_EXPONENT = 9999, GROUP_DIGITS = 3, MAX_POWER = CB_NUMBER_DIGITS };

/* Each is exact. */
static const double POWERS[MAX_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                             1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                             1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

bool cb_is_missing(const char *text) {
    static const char *const WORDS[] = {"",     "na",   "n/a",  "#n/a", "n.a.", "<na>",   "nan",
                                        "-nan", "null", "none", "-",    "--",   "\u2013", "\u2014"};
    enum { LONGEST_MISSING = 4 };
    if (is_digit(text[0]) || (is_letter(text[0]) && (text[0] | 0x20) != 'n') ||
        strnlen(text, LONGEST_MISSING + 1) > LONGEST_MISSING) {
        return false;
    }
    for (size_t i = 0; i < CB_COUNT_OF(WORDS); i++) {
        if (strcasecmp(text, WORDS[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Bytes in the space at `text`: plain, no-break or narrow. */
static size_t space_size(const char *text) {
    if ((unsigned char)*text < 0x80) {
        return *text == ' ' || *text == '\t';
    }
    if (cb_starts_with(text, "\u00a0")) {
        return 2;
    }
    return cb_starts_with(text, "\u202f") || cb_starts_with(text, "\u2009") ? 3 : 0;
}

static const char *skip_spaces(const char *text) {
    for (size_t size; (size = space_size(text)) > 0;) {
        text += size;
    }
    return text;
}

static inline const char *take_digits(const char *at, bool fraction, cb_number *number) {
    uint64_t digits = number->digits;
    const char *start = at;
    for (unsigned digit;
         (digit = (unsigned)(*at - '0')) < 10 && digits < (uint64_t)POWERS[MAX_POWER - 1]; at++) {
        digits = digits * 10 + digit;
    }
    number->digits = digits;
    number->exponent -= fraction ? (int32_t)(at - start) : 0;
    for (; is_digit(*at); at++) {
        number->exponent += !fraction;
    }
    return at;
}

static bool is_group(const char *at) {
    return is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]) && !is_digit(at[GROUP_DIGITS]);
}

/* Takes the thousands after a first group of one to three digits. NULL when they are ambiguous. */
static const char *take_groups(const char *at, char mark, cb_number *number) {
    const char *separator = at;
    bool is_mark = *at == '.' || *at == ',';
    size_t size = is_mark || *at == '\'' ? 1 : space_size(at);
    if (size == 0 || *at == mark || !is_group(at + size)) {
        return at;
    }
    if (is_mark && mark == 0) {
        const char *after = at + 1 + GROUP_DIGITS;
        if ((*after == 'e' || *after == 'E') && after[1] != '\0' && !is_letter(after[1])) {
            return at; /* 1.234e5 */
        }
        if ((*after != '.' && *after != ',') || !is_digit(after[1])) {
            number->mark = *at;
            return NULL;
        }
    }
    if (is_mark) {
        number->mark = *at == '.' ? ',' : '.';
    }
    while (strncmp(at, separator, size) == 0 && is_group(at + size)) {
        at = take_digits(at + size, false, number);
    }
    return at;
}

static const char *take_exponent(const char *at, cb_number *number) {
    if (*at != 'e' && *at != 'E') {
        return at;
    }
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!is_digit(*digit)) {
        return at;
    }
    int32_t exponent = 0;
    for (; is_digit(*digit); digit++) {
        exponent = exponent < MAX_EXPONENT ? exponent * 10 + (*digit - '0') : exponent;
    }
    number->exponent += at[1] == '-' ? -exponent : exponent;
    return digit;
}

/* Keeps out the rest of "12:30", "1.2.3", "0x1F" and "5 to 7". */
static bool is_unit(const char *text) {
    bool starts_well = is_letter(*text) || *text == '%' || *text == '/' ||
                       cb_starts_with(text, "\u00b0") || cb_starts_with(text, "\u00b5") ||
                       cb_starts_with(text, "\u03bc");
    for (; starts_well && *text != '\0'; text++) {
        if (is_digit(*text) || *text == ',' || *text == ';') {
            return false;
        }
    }
    return starts_well;
}

cb_number_status cb_number_read(const char *text, char mark, cb_number *number) {
    *number = (cb_number){.unit = ""};
    const char *at = text;
    if (!is_digit(*at)) {
        at = text = skip_spaces(text);
        size_t minus = *at == '-' ? 1 : cb_starts_with(at, "\u2212") ? 3 : 0;
        number->negative = minus > 0;
        at += minus + (*at == '+');
        if (!is_digit(*at) && !((*at == '.' || *at == ',') && is_digit(at[1]))) {
            return cb_is_missing(text) ? CB_NUMBER_MISSING : CB_NUMBER_TEXT;
        }
    }
    const char *start = at;
    at = take_digits(at, false, number);
    if (*at == '\0') {
        return CB_NUMBER_FOUND;
    }
    if (at > start && at - start <= GROUP_DIGITS && *start != '0') {
        at = take_groups(at, mark, number);
        if (at == NULL) {
            bool is_number = cb_number_read(text, number->mark, &(cb_number){0}) == CB_NUMBER_FOUND;
            return is_number ? CB_NUMBER_AMBIGUOUS : CB_NUMBER_TEXT;
        }
    }
    if (*at == '.' || *at == ',') {
        if ((mark != 0 && *at != mark) || (number->mark != 0 && *at != number->mark)) {
            return CB_NUMBER_TEXT;
        }
        number->mark = *at;
        at = take_digits(at + 1, true, number);
    }
    number->unit = skip_spaces(take_exponent(at, number));
    return *number->unit == '\0' || is_unit(number->unit) ? CB_NUMBER_FOUND : CB_NUMBER_TEXT;
}

bool cb_number_whole(const char *text, int64_t *value) {
    cb_number number;
    cb_number_status status = cb_number_read(text, 0, &number);
    if (status == CB_NUMBER_AMBIGUOUS) {
        status = cb_number_read(text, number.mark == '.' ? ',' : '.', &number);
    }
    return status == CB_NUMBER_FOUND && number.unit[0] == '\0' &&
           cb_number_time(&number, 1, value) && (double)*value == cb_number_value(&number);
}

static double magnitude(uint64_t digits, int32_t exponent) {
    if (exponent <= 0 && exponent >= -MAX_POWER) {
        /* A division of two exact numbers rounds once, so it gives what strtod would. */
        if (digits <= UINT64_C(1) << DBL_MANT_DIG) {
            return (double)(int64_t)digits / POWERS[-exponent];
        }
        /* So does a wide one, unless it lands between two doubles. */
        long double wide = (long double)digits / POWERS[-exponent];
        long double error = wide * LDBL_EPSILON;
        if ((double)(wide - error) == (double)(wide + error)) {
            return (double)wide;
        }
    }
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%" PRId32, digits, exponent);
    return strtod(text, NULL);
}

double cb_number_value(const cb_number *number) {
    const bool is_small_whole = number->exponent == 0 && number->digits <= INT64_MAX;
    const double value = is_small_whole ? (double)(int64_t)number->digits
                                        : magnitude(number->digits, number->exponent);
    return number->negative ? -value : value;
}

bool cb_number_time(const cb_number *number, int64_t unit_ns, int64_t *ns) {
    int32_t exponent = number->exponent;
    uint64_t factor = (uint64_t)unit_ns, total = 0;
    for (; exponent < 0 && factor % 10 == 0; exponent++) {
        factor /= 10;
    }
    uint64_t digits = number->digits;
    for (; exponent < 0 && __builtin_mul_overflow(digits, factor, &total); exponent++) {
        digits /= 10;
    }
    if (__builtin_mul_overflow(digits, factor, &total)) {
        return false;
    }
    if (exponent < -MAX_POWER) {
        total = 0;
    } else if (exponent < 0) {
        uint64_t divisor = (uint64_t)POWERS[-exponent];
        total = total / divisor + (total % divisor >= divisor / 2);
    } else if (exponent > 0 && total != 0 &&
               (exponent > MAX_POWER ||
                __builtin_mul_overflow(total, (uint64_t)POWERS[exponent], &total))) {
        return false;
    }
    if (total > INT64_MAX) {
        return false;
    }
    *ns = number->negative ? -(int64_t)total : (int64_t)total;
    return true;
}

int64_t cb_time_word_ns(const char *word) {
    static const struct {
        int64_t ns;
        const char *words[7];
    } UNITS[] = {
        {1, {"ns", "nsec", "nanos", "nanosecond", "nanoseconds"}},
        {1000, {"us", "\u00b5s", "\u03bcs", "usec", "micros", "microsecond", "microseconds"}},
        {1000000, {"ms", "msec", "millis", "millisecond", "milliseconds"}},
        {1000000000, {"s", "sec", "secs", "second", "seconds"}},
        {60000000000, {"min", "minute", "minutes"}},
    };
    for (size_t i = 0; i < CB_COUNT_OF(UNITS); i++) {
        for (size_t j = 0; j < CB_COUNT_OF(UNITS[i].words) && UNITS[i].words[j] != NULL; j++) {
            if (strcasecmp(word, UNITS[i].words[j]) == 0) {
                return UNITS[i].ns;
            }
        }
    }
    return 0;
}
