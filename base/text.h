/* Comparing, splitting and parsing short texts. */
#ifndef CB_BASE_TEXT_H
#define CB_BASE_TEXT_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"

#include <string.h>
#include <strings.h>

static inline bool cb_equal(const char *a, const char *b) { return strcmp(a, b) == 0; }
/* Neither NULL nor empty. */
static inline bool cb_given(const char *text) { return text != NULL && text[0] != '\0'; }
bool cb_starts_with(const char *text, const char *prefix);
bool cb_ends_with(const char *text, const char *suffix);
/* What follows "WORD:" in any case, "" for the word alone, or NULL for any other text. */
const char *cb_after_word(const char *text, const char *word);

/* The length of the well-formed UTF-8 sequence that starts the text, or 0. */
size_t cb_utf8_size(const char *text);

/* Names are equal when they differ only in ASCII case and white space. */
bool cb_same_name(const char *a, const char *b);
uint32_t cb_name_hash(const char *name);
/* Edits between two names, a swap of neighbours being one; limit + 1 when there are more. */
size_t cb_edit_distance(const char *a, const char *b, size_t limit);

static inline const char *cb_plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* The first few of any number of names, for a message. Start from {0}, and free `text`. */
typedef struct {
    cb_buf text;
    size_t count, shown;
} cb_name_list;

void cb_list_name(cb_name_list *list, const char *format, ...) CB_PRINTF(2, 3);
/* "a, b and 3 more". Call it once. */
const char *cb_listed_names(cb_name_list *list);

/* Cuts white space from both ends, in place. */
char *cb_trim(char *text);
/* Trimmed pieces, without the empty ones. */
cb_strings cb_split(cb_arena *arena, const char *text, char separator);

/* Each takes the whole text or fails. */
bool cb_parse_int(const char *text, int64_t *value);   /* decimal, or hex after 0x */
bool cb_parse_double(const char *text, double *value); /* finite, with a decimal point */
/* A decimal number of `unit_ns`, exact to the nanosecond: "1.5" of 1000 is 1500. */
bool cb_parse_time(const char *text, int64_t unit_ns, int64_t *ns);
/* A signed number and one of ns, us, ms, s, min: "1.5s". */
bool cb_parse_duration(const char *text, int64_t *ns);
/* Nanoseconds in ns, us, ms, s or min; 0 for any other text. */
int64_t cb_time_unit_ns(const char *unit);

typedef struct {
    char text[40];
} cb_short_text;

/* Exact, in the largest unit below it, as cb_parse_duration reads it: "1.5ms". */
cb_short_text cb_format_duration(int64_t ns);
/* The shortest form that reads back as the same double. */
cb_short_text cb_format_double(double value);

#endif
