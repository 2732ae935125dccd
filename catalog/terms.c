#include "catalog/terms.h"

#include "base/match.h"
#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_TYPOS = 3, SHORTEST_STEM = 4, MOST_COMMAS_IN_A_NAME = 3 };

static bool is_among(cb_strings names, const char *text) {
    for (size_t i = 0; i < names.count; i++) {
        if (cb_same_name(names.items[i], text)) {
            return true;
        }
    }
    return false;
}

static const char *lower_case(cb_arena *arena, const char *text) {
    char *copy = cb_arena_copy(arena, text, strlen(text) + 1, 1);
    for (char *at = copy; at != NULL && *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return copy != NULL ? copy : "";
}

static cb_term term_of(const cb_catalog *catalog, cb_strings names, const char *text,
                       cb_arena *arena) {
    const char *word = lower_case(arena, text);
    const cb_metric *metric = cb_find_metric(catalog, word);
    const cb_metric_set *set = cb_find_set(catalog, word);
    if (metric != NULL) {
        return (cb_term){.kind = CB_TERM_METRIC, .text = text, .metric = metric};
    }
    /* A counter may be called "Compute", which leaves "compute" to the set. */
    if ((set == NULL || !cb_equal(word, text)) && is_among(names, text)) {
        return (cb_term){.kind = CB_TERM_NAME, .text = text};
    }
    if (set != NULL) {
        return (cb_term){.kind = CB_TERM_SET, .text = text, .set = set};
    }
    return (cb_term){.kind = strpbrk(text, "*?[") != NULL ? CB_TERM_GLOB : CB_TERM_OTHER,
                     .text = text};
}

/* The piece at `*at`, joined with those after it where that gives one of `names`. */
static const char *next_text(cb_strings pieces, size_t *at, cb_strings names, cb_arena *arena) {
    const char *first = pieces.items[(*at)++], *joined = first;
    for (size_t i = *at; i < pieces.count && i < *at + MOST_COMMAS_IN_A_NAME; i++) {
        joined = cb_arena_printf(arena, "%s, %s", joined, pieces.items[i]);
        if (is_among(names, joined)) {
            *at = i + 1;
            return joined;
        }
    }
    return first;
}

cb_terms cb_terms_parse(const cb_catalog *catalog, cb_strings lists, cb_strings names,
                        cb_arena *arena) {
    CB_VEC(cb_term) terms = {0};
    for (size_t i = 0; i < lists.count; i++) {
        const cb_strings pieces = cb_split(arena, lists.items[i], ',');
        for (size_t at = 0; at < pieces.count;) {
            const cb_term term =
                term_of(catalog, names, next_text(pieces, &at, names, arena), arena);
            arena->failed |= !CB_PUSH(terms, term);
        }
    }
    const cb_term *kept = cb_arena_copy(arena, terms.items, terms.count, sizeof *kept);
    free(terms.items);
    return (cb_terms){kept, kept != NULL ? terms.count : 0};
}

bool cb_term_matches(const cb_term *term, const char *name) {
    for (size_t i = 0; term->set != NULL && i < term->set->metrics.count; i++) {
        if (cb_glob(term->set->metrics.items[i], name)) {
            return true;
        }
    }
    return term->kind == CB_TERM_GLOB ? cb_glob_caseless(term->text, name)
                                      : term->set == NULL && cb_same_name(term->text, name);
}

/* "gpu.texture" gives "gpu.texture.*", and "Read Total" gives "Read Total (Bytes/sec)". */
static const char *complete(const cb_catalog *catalog, cb_strings names, const char *text,
                            cb_arena *arena) {
    const size_t size = strlen(text);
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const char *name = catalog->metrics.items[i].name;
        if (cb_starts_with(name, text) && name[size] == '.') {
            return cb_arena_printf(arena, "%s.*", text);
        }
    }

    for (size_t i = 0; size >= SHORTEST_STEM && i < names.count; i++) {
        if (cb_find_caseless(names.items[i], text) != NULL) {
            return names.items[i];
        }
    }
    const cb_metric *metric = cb_suggest_metric(catalog, text);
    return metric != NULL ? metric->name : NULL;
}

const char *cb_suggest_term(const cb_catalog *catalog, cb_strings names, const char *text,
                            cb_arena *arena) {
    const char *best = complete(catalog, names, text, arena);
    size_t limit = strlen(text) / 3 < MOST_TYPOS ? strlen(text) / 3 : MOST_TYPOS;
    for (size_t i = 0; limit > 0 && i < catalog->sets.count + names.count; i++) {
        const char *name = i < catalog->sets.count ? catalog->sets.items[i].name
                                                   : names.items[i - catalog->sets.count];
        const size_t distance = cb_edit_distance(text, name, limit);
        if (distance <= limit) {
            best = name;
            limit = distance > 0 ? distance - 1 : 0;
        }
    }
    return best != NULL ? cb_arena_printf(arena, "; did you mean \"%s\"?", best) : "";
}
