#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static unsigned char lower(char c) { return (unsigned char)(c >= 'A' && c <= 'Z' ? c + 32 : c); }

bool cb_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *cb_after_word(const char *text, const char *word) {
    for (; *word != '\0'; text++, word++) {
        if (tolower((unsigned char)*text) != *word) {
            return NULL;
        }
    }
    return *text == ':' ? text + 1 : *text == '\0' ? text : NULL;
}

bool cb_ends_with(const char *text, const char *suffix) {
    const size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && cb_equal(text + size - tail, suffix);
}

bool cb_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        if (*a == *b && *a != '\0') {
            continue;
        }
        while (is_space(*a)) {
            a++;
        }
        while (is_space(*b)) {
            b++;
        }
        if (lower(*a) != lower(*b) || *a == '\0') {
            return *a == *b;
        }
    }
}

uint32_t cb_name_hash(const char *name) {
    uint32_t hash = 2166136261U;
    for (; *name != '\0'; name++) {
        if (!is_space(*name)) {
            hash = (hash ^ lower(*name)) * 16777619U;
        }
    }
    return hash;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

size_t cb_edit_distance(const char *a, const char *b, size_t limit) {
    enum { LONGEST = 127 };
    const size_t rows = strlen(a), columns = strlen(b);
    if (columns > LONGEST || rows > columns + limit || columns > rows + limit) {
        return limit + 1;
    }
    size_t costs[3][LONGEST + 1];
    for (size_t j = 0; j <= columns; j++) {
        costs[0][j] = j;
    }
    for (size_t i = 1; i <= rows; i++) {
        size_t *row = costs[i % 3];
        const size_t *above = costs[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1])));
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1])) {
                row[j] = smaller(row[j], costs[(i - 2) % 3][j - 2] + 1);
            }
        }
    }
    return smaller(costs[rows % 3][columns], limit + 1);
}

size_t cb_utf8_size(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] < 0x80) {
        return 1;
    }
    const size_t size = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    const unsigned low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    const unsigned high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (at[0] < 0xc2 || at[0] > 0xf4 || at[1] < low || at[1] > high) {
        return 0;
    }
    for (size_t i = 2; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
    }
    return size;
}

char *cb_trim(char *text) {
    while (is_space(*text)) {
        text++;
    }
    size_t size = strlen(text);
    while (size > 0 && is_space(text[size - 1])) {
        text[--size] = '\0';
    }
    return text;
}

cb_strings cb_split(cb_arena *arena, const char *text, char separator) {
    size_t most = 1, count = 0;
    for (const char *at = text; *at != '\0'; at++) {
        most += *at == separator;
    }
    char *rest = cb_arena_copy(arena, text, strlen(text) + 1, 1);
    const char **pieces = cb_arena_alloc(arena, most, sizeof *pieces);
    while (rest != NULL && pieces != NULL) {
        char *end = strchr(rest, separator);
        if (end != NULL) {
            *end++ = '\0';
        }
        const char *piece = cb_trim(rest);
        rest = end;
        if (*piece != '\0') {
            pieces[count++] = piece;
        }
    }
    return (cb_strings){pieces, count};
}

bool cb_parse_int(const char *text, int64_t *value) {
    const char *digits = text + (*text == '-' || *text == '+');
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, digits[0] == '0' && lower(digits[1]) == 'x' ? 16 : 10);
    return is_digit(*digits) && errno == 0 && *end == '\0';
}

bool cb_parse_double(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && text[strspn(text, "0123456789+-.eE")] == '\0' && *end == '\0' &&
           isfinite(*value);
}

static bool parse_time(const char *text, const char *end, int64_t unit_ns, int64_t *ns) {
    const bool negative = text < end && *text == '-';
    const char *at = text + (text < end && (*text == '-' || *text == '+'));
    int64_t whole = 0;
    bool any = false;
    for (; at < end && is_digit(*at); at++, any = true) {
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *at - '0', &whole)) {
            return false;
        }
    }
    long double fraction = 0, divisor = 1;
    if (at < end && *at == '.') {
        for (at++; at < end && is_digit(*at); at++, any = true) {
            if (divisor < 1e18L) {
                fraction = fraction * 10 + (*at - '0');
                divisor *= 10;
            }
        }
    }
    if (!any || at != end || __builtin_mul_overflow(whole, unit_ns, &whole) ||
        __builtin_add_overflow(whole, llroundl(fraction * (long double)unit_ns / divisor),
                               &whole)) {
        return false;
    }
    *ns = negative ? -whole : whole;
    return true;
}

bool cb_parse_time(const char *text, int64_t unit_ns, int64_t *ns) {
    return parse_time(text, text + strlen(text), unit_ns, ns);
}

static const struct {
    const char *name;
    int64_t ns;
} TIME_UNITS[] = {{"ns", 1},         {"us", 1000},         {"ms", 1000000},
                  {"s", 1000000000}, {"min", 60000000000}, {"\xc2\xb5s", 1000}};
enum { SECONDS_AT = 3 };

int64_t cb_time_unit_ns(const char *unit) {
    for (size_t i = 0; i < CB_COUNT_OF(TIME_UNITS); i++) {
        if (cb_same_name(unit, TIME_UNITS[i].name)) {
            return TIME_UNITS[i].ns;
        }
    }
    return 0;
}

bool cb_parse_duration(const char *text, int64_t *ns) {
    const char *unit = text + strspn(text, "+-.0123456789");
    const int64_t unit_ns = cb_time_unit_ns(unit);
    return unit_ns != 0 && parse_time(text, unit, unit_ns, ns);
}

cb_short_text cb_format_duration(int64_t ns) {
    const uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    size_t unit = SECONDS_AT;
    while (unit > 0 && size != 0 && size < (uint64_t)TIME_UNITS[unit].ns) {
        unit--;
    }
    const uint64_t unit_ns = (uint64_t)TIME_UNITS[unit].ns;
    cb_short_text out;
    size_t end = (size_t)snprintf(out.text, sizeof out.text, "%s%" PRIu64 ".%0*" PRIu64,
                                  ns < 0 ? "-" : "", size / unit_ns, (int)unit * 3, size % unit_ns);
    while (out.text[end - 1] == '0') {
        end--;
    }
    end -= out.text[end - 1] == '.';
    snprintf(out.text + end, sizeof out.text - end, "%s", TIME_UNITS[unit].name);
    return out;
}

cb_short_text cb_format_double(double value) {
    cb_short_text out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}

void cb_list_name(cb_name_list *list, const char *format, ...) {
    enum { LIST_BYTES = 160 };
    list->count++;
    if (list->text.size < LIST_BYTES) {
        va_list values;
        va_start(values, format);
        cb_buf_puts(&list->text, list->shown++ > 0 ? ", " : "");
        cb_buf_vprintf(&list->text, format, values);
        va_end(values);
    }
}

const char *cb_listed_names(cb_name_list *list) {
    for (size_t i = 0; i < list->text.size; i++) {
        if ((unsigned char)list->text.data[i] < ' ') {
            list->text.data[i] = ' ';
        }
    }
    if (list->count > list->shown) {
        cb_buf_printf(&list->text, " and %zu more", list->count - list->shown);
    }
    return cb_buf_text(&list->text);
}
