#include "base/number_run.h"

#include <endian.h>
#include <math.h>

/* A run stays in the cache, and its columns are not a power of two apart, where they would clash.
 */
enum { RUN_CELLS = 16384, RUN_ROWS = 72, WORD_BYTES = sizeof(uint64_t) };

typedef struct {
    const char *end; /* of the text, where it has a NUL */
    char separator;
    char mark;    /* the separator again when no number may have a fraction */
    bool guessed; /* so the likes of "1.234" are still ambiguous */
} syntax;

/* The first eight take no branch, as the lengths of numbers cannot be predicted. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *digits) {
    if (end - at < WORD_BYTES) {
        return cb_take_digits(at, digits);
    }
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ UINT64_C(0x3030303030303030);
    const uint64_t others =
        (word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080);
    const int count = others != 0 ? __builtin_ctzll(others) / 8 : WORD_BYTES;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *digits = *digits * cb_powers_of_ten[count] + (uint32_t)(word * 10000 + (word >> 32));
    return others != 0 ? at + count : cb_take_digits(at + count, digits);
}

/* The end of the number at `text`, or NULL. */
__attribute__((always_inline)) static inline const char *
take_number(const char *text, const syntax *rules, cb_number *number) {
    *number = (cb_number){0};
    if (__builtin_expect(*text == '-', 0)) {
        number->negative = true;
        text++;
    }
    const char *point = take_digits(text, rules->end, &number->digits), *end = point;
    if (*point == rules->mark && *point != rules->separator) {
        end = take_digits(point + 1, rules->end, &number->digits);
        number->exponent = (int32_t)(point + 1 - end);
        if (rules->guessed && cb_may_be_thousands(text, point, end)) {
            return NULL;
        }
    }
    return point > text && end - text <= CB_NUMBER_DIGITS ? end : NULL;
}

static inline const char *skip_spaces(const char *at) {
    while (*at == ' ') {
        at++;
    }
    return at;
}

/* A number or nothing, in quotes or between spaces. The end of that, or NULL. */
static inline const char *take_padded(const char *at, const syntax *rules, cb_number *number,
                                      bool *found) {
    const bool quoted = *at == '"';
    at = skip_spaces(at + quoted);
    const char *end = take_number(at, rules, number);
    *found = end != NULL;
    at = skip_spaces(*found ? end : at);
    return !quoted ? at : *at == '"' ? at + 1 : NULL;
}

static syntax syntax_of(const cb_table *table) {
    const cb_decimal *decimal = &table->decimal;
    const cb_buf *window = &table->rows.lines.window;
    syntax rules = {window->data + window->size, table->rows.separator, decimal->mark,
                    decimal->mark == 0};
    if (rules.guessed) {
        rules.mark = (char)(decimal->shows_point   ? '.'
                            : decimal->shows_comma ? ','
                                                   : rules.separator);
    }
    return rules;
}

/* The start of the next line, or NULL unless the row is plain. */
static inline const char *take_row(const char *at, const syntax *rules, size_t columns,
                                   size_t time_column, cb_number *time, double *values,
                                   size_t stride) {
    for (size_t i = 0;; i++, at++) {
        cb_number number;
        const char *end = take_number(at, rules, &number);
        bool found = true;
        at = __builtin_expect(end != NULL && *end != ' ', 1)
                 ? end
                 : take_padded(at, rules, &number, &found);
        if (at == NULL || (!found && i == time_column)) {
            return NULL;
        }
        if (i == time_column) {
            *time = number;
        } else {
            values[i * stride] = found ? cb_number_value(&number) : NAN;
        }
        if (i + 1 == columns) {
            break;
        }
        if (*at != rules->separator) {
            return NULL;
        }
    }
    if (*at != '\n') {
        at += *at == rules->separator;
        at += *at == '\r';
    }
    return *at == '\n' ? at + 1 : NULL;
}

static bool make_room(cb_table *table, cb_number_run *run) {
    const size_t rows = RUN_CELLS / table->header.count + 1;
    run->room = rows < RUN_ROWS ? rows : RUN_ROWS;
    run->times = cb_arena_alloc(&table->arena, run->room, sizeof *run->times);
    run->values = cb_arena_alloc(&table->arena, run->room * table->header.count, sizeof(double));
    table->failed = table->arena.failed && !cb_fail_memory(table->diag);
    return !table->failed;
}

bool cb_table_next_run(cb_table *table, size_t time_column, int64_t unit_ns, cb_number_run *run) {
    if (table->failed || unit_ns == 0 || (run->room == 0 && !make_room(table, run))) {
        return false;
    }
    cb_lines *lines = &table->rows.lines;
    const syntax rules = syntax_of(table);
    const char *at = lines->window.data + lines->at;
    size_t rows = 0;
    for (; rows < run->room; rows++) {
        cb_number time = {0};
        const char *next = take_row(at, &rules, table->header.count, time_column, &time,
                                    run->values + rows, run->room);
        if (next == NULL || time.negative || !cb_number_time(&time, unit_ns, &run->times[rows])) {
            break;
        }
        at = next;
    }
    run->rows = rows;
    run->first_line = lines->number + 1;
    lines->number += rows;
    lines->at = (size_t)(at - lines->window.data);
    return rows > 0;
}
