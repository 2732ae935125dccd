/* Ranking metrics and counters against words, forgiving case, punctuation and typos.
 * assets/search.js does the same for the catalog's page, and a test holds them together. */
#include "base/text.h"
#include "bridge/lookup/lookup.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_WORDS = 16, LONGEST_WORD = 63, LONGEST_NAME = 127 };
/* How well one word matches, and what a whole name adds. */
enum { TYPO = 5, INSIDE = 6, PREFIX = 8, EXACT = 10, NEARLY_THE_NAME = 40, THE_NAME = 100 };

static const double ALIAS_WEIGHT = 0.8, PROSE_WEIGHT = 0.3, INHERITED_WEIGHT = 0.6;
static const double COVERAGE_BONUS = 6, MAPPED_BONUS = 1.5, VENDOR_BONUS = 0.7;

static const char FILLER_WORDS[] = "a an how is are of the what which in for";

typedef char word[LONGEST_WORD + 1];

typedef struct {
    word words[MAX_WORDS];
    const cb_word *known[MAX_WORDS]; /* NULL for a word that the catalog has no other for */
    size_t count;
    char compact[LONGEST_NAME + 1];
    bool reworded; /* so no typo is forgiven in the whole: NPU is no slip for GPU */
} query;

typedef struct {
    double best[MAX_WORDS];
    double bonus;
    const query *query;
} scores;

/* Takes each text that an entry is found by. */
typedef void text_visitor(void *user, const char *text, double weight, bool is_name);

typedef struct {
    double score;
    size_t place;
} ranked;

static bool in_word(char c) { return isalnum((unsigned char)c) || (unsigned char)c >= 0x80; }

/* Copies the next word in lower case, and returns where it ends; NULL when none is left. */
static const char *next_word(const char *text, word out) {
    while (*text != '\0' && !in_word(*text)) {
        text++;
    }
    size_t size = 0;
    for (; in_word(*text); text++) {
        out[size] = (char)tolower((unsigned char)*text);
        size += size < LONGEST_WORD;
    }
    out[size] = '\0';
    return size > 0 ? text : NULL;
}

static void compact(const char *text, char out[static LONGEST_NAME + 1]) {
    size_t size = 0;
    for (; *text != '\0' && size < LONGEST_NAME; text++) {
        if (in_word(*text)) {
            out[size++] = (char)tolower((unsigned char)*text);
        }
    }
    out[size] = '\0';
}

static bool within_typo(const char *typed, const char *known) {
    const size_t size = strlen(typed), limit = size >= 8 ? 2 : size >= 4;
    /* One digit off is another thing, not a slip. */
    return !isdigit((unsigned char)typed[0]) && cb_edit_distance(typed, known, limit) <= limit;
}

static bool is_among(const char *list, const char *known) {
    const size_t size = strlen(known);
    for (const char *at = list; (at = strstr(at, known)) != NULL; at++) {
        if ((at == list || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0')) {
            return true;
        }
    }
    return false;
}

static int word_match(const char *typed, const char *known) {
    if (cb_equal(typed, known)) {
        return EXACT;
    }
    if (strlen(typed) >= 3 && cb_starts_with(known, typed)) {
        return PREFIX;
    }
    return within_typo(typed, known) ? TYPO : 0;
}

static void raise_to(double *value, double floor) { *value = floor > *value ? floor : *value; }

/* Returns the share of the text's words that were asked for. */
static double match_prose(const query *q, const char *text, double weight, scores *t) {
    size_t words = 0, matched = 0;
    word known;
    while ((text = next_word(text, known)) != NULL) {
        bool any = false;
        for (size_t i = 0; i < q->count; i++) {
            const cb_word *other = q->known[i];
            const bool synonym = other != NULL && (is_among(other->same, known) ||
                                                   cb_strings_contain(other->related, known));
            const int match = synonym ? EXACT : word_match(q->words[i], known);
            raise_to(&t->best[i], weight * match);
            any |= match > 0;
        }
        words++;
        matched += any;
    }
    return words > 0 ? (double)matched / (double)words : 0;
}

static void match_name(const query *q, const char *name, double weight, scores *t) {
    char known[LONGEST_NAME + 1];
    compact(name, known);
    const int whole = cb_equal(known, q->compact)                      ? THE_NAME
                      : !q->reworded && within_typo(q->compact, known) ? NEARLY_THE_NAME
                                                                       : 0;
    for (size_t i = 0; i < q->count; i++) {
        if (whole > 0 || (strlen(q->words[i]) >= 4 && strstr(known, q->words[i]) != NULL)) {
            raise_to(&t->best[i], weight * INSIDE);
        }
    }
    raise_to(&t->bonus, weight * (whole + COVERAGE_BONUS * match_prose(q, name, weight, t)));
}

static void match_text(void *user, const char *text, double weight, bool is_name) {
    scores *t = user;
    if (is_name) {
        match_name(t->query, text, weight, t);
    } else {
        match_prose(t->query, text, weight, t);
    }
}

/* 0 unless all but `spare` of the words were found. */
static double total(const scores *t, size_t spare) {
    double sum = t->bonus;
    size_t missed = 0;
    for (size_t i = 0; i < t->query->count; i++) {
        sum += t->best[i];
        missed += t->best[i] == 0;
    }
    return missed > spare || t->query->count == 0 ? 0 : sum;
}

static void visit_counter(const cb_catalog *catalog, const cb_counter_hit *hit, text_visitor *visit,
                          void *user) {
    visit(user, hit->name, 1, true);
    visit(user, hit->vendor, ALIAS_WEIGHT, false);
    visit(user, hit->description, PROSE_WEIGHT, false);
    const cb_counter *counter = hit->counter;
    if (counter == NULL) {
        return;
    }
    visit(user, counter->description, PROSE_WEIGHT, false);
    for (size_t i = 0; i < counter->aliases.count; i++) {
        visit(user, counter->aliases.items[i].name, ALIAS_WEIGHT, true);
    }
    for (size_t i = 0; i < counter->mappings.count; i++) {
        const cb_mapping *mapping = &catalog->mappings.items[counter->mappings.items[i]];
        if (cb_maps_alone(mapping, counter)) {
            visit(user, mapping->metric, INHERITED_WEIGHT, false);
        }
    }
}

static void visit_metric(const cb_metric *metric, text_visitor *visit, void *user) {
    visit(user, metric->name, 1, true);
    visit(user, metric->pressure, ALIAS_WEIGHT, false);
    visit(user, metric->description, PROSE_WEIGHT, false);
    visit(user, metric->high, PROSE_WEIGHT / 2, false);
}

static double counter_bonus(const cb_counter *counter) {
    return counter != NULL && counter->mappings.count > 0 ? MAPPED_BONUS : 0;
}

static double metric_bonus(const cb_catalog *catalog, const cb_metric *metric) {
    uint64_t vendors = 0;
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        const cb_mapping *mapping = &catalog->mappings.items[i];
        if (cb_equal(mapping->metric, metric->name)) {
            vendors |= UINT64_C(1)
                       << (cb_find_vendor(catalog, mapping->vendor) - catalog->vendors.items);
        }
    }
    return VENDOR_BONUS * __builtin_popcountll(vendors);
}

/* A metric also ranks by the counters that feed it, so a vendor's word finds ours. */
static double inherited_share(const cb_mapping *mapping, const cb_counter *counter) {
    return INHERITED_WEIGHT / (cb_maps_alone(mapping, counter) ? 1 : 2);
}

static int best_first(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return (a->place > b->place) - (a->place < b->place);
}

/* Reorders `items` by rank, and returns how many to keep. */
static size_t keep_best(ranked *ranks, void *items, size_t count, size_t size, size_t limit,
                        cb_arena *arena) {
    const char *unsorted = cb_arena_copy(arena, items, count, size);
    cb_sort(ranks, count, sizeof *ranks, best_first);
    size_t kept = 0;
    for (; unsorted != NULL && kept < count && kept < limit && ranks[kept].score > 0; kept++) {
        memcpy((char *)items + kept * size, unsorted + ranks[kept].place * size, size);
    }
    return kept;
}

static void credit_metrics(const cb_lookup *lookup, const cb_counter *counter, double score,
                           ranked *metrics) {
    for (size_t i = 0; i < counter->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[counter->mappings.items[i]];
        for (size_t m = 0; m < lookup->metrics.count; m++) {
            if (cb_equal(lookup->metrics.items[m]->name, mapping->metric)) {
                raise_to(&metrics[m].score, score * inherited_share(mapping, counter));
            }
        }
    }
}

static bool rank(const cb_lookup *lookup, const query *q, size_t spare, ranked *metrics,
                 ranked *counters) {
    bool any = false;
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        scores t = {.query = q};
        visit_metric(lookup->metrics.items[i], match_text, &t);
        metrics[i] = (ranked){total(&t, spare), i};
        any |= metrics[i].score > 0;
    }
    for (size_t i = 0; i < lookup->counters.count; i++) {
        const cb_counter_hit *hit = &lookup->counters.items[i];
        scores t = {.query = q};
        visit_counter(lookup->catalog, hit, match_text, &t);
        t.bonus += counter_bonus(hit->counter);
        counters[i] = (ranked){total(&t, spare), i};
        any |= counters[i].score > 0;
        if (counters[i].score > 0 && hit->counter != NULL) {
            credit_metrics(lookup, hit->counter, counters[i].score, metrics);
        }
    }
    return any;
}

static void read_query(const cb_catalog *catalog, const char *words, query *q) {
    compact(words, q->compact);
    while (q->count < MAX_WORDS && (words = next_word(words, q->words[q->count])) != NULL) {
        const char *typed = q->words[q->count];
        if (is_among(FILLER_WORDS, typed)) {
            continue;
        }
        for (size_t i = 0; i < catalog->words.count; i++) {
            const cb_word *known = &catalog->words.items[i];
            if (cb_starts_with(typed, known->name) || within_typo(typed, known->name)) {
                q->known[q->count] = known;
                q->reworded |= cb_given(known->same) && cb_equal(typed, known->name);
            }
        }
        q->count++;
    }
}

void cb_lookup_search(cb_lookup *lookup, const char *words, size_t limit) {
    query q = {0};
    read_query(lookup->catalog, words, &q);
    cb_lookup_all(lookup);
    lookup->capabilities.count = 0;
    ranked *metrics = cb_arena_alloc(&lookup->arena, lookup->metrics.count, sizeof *metrics);
    ranked *counters = cb_arena_alloc(&lookup->arena, lookup->counters.count, sizeof *counters);
    if (metrics == NULL || counters == NULL) {
        return;
    }
    /* Of three words or more, one may be a word that the catalog does not use. */
    if (!rank(lookup, &q, 0, metrics, counters) && q.count >= 3) {
        rank(lookup, &q, 1, metrics, counters);
    }
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        metrics[i].score +=
            metrics[i].score > 0 ? metric_bonus(lookup->catalog, lookup->metrics.items[i]) : 0;
    }
    lookup->metrics.count = keep_best(metrics, lookup->metrics.items, lookup->metrics.count,
                                      sizeof *lookup->metrics.items, limit, &lookup->arena);
    lookup->counters.count = keep_best(counters, lookup->counters.items, lookup->counters.count,
                                       sizeof *lookup->counters.items, limit, &lookup->arena);
}

static void append_weighted(void *list, const char *text, double weight, bool is_name) {
    if (cb_given(text)) {
        cJSON *item = cJSON_CreateArray();
        cb_json_append_text(item, text);
        cJSON_AddItemToArray(item, cJSON_CreateNumber(weight));
        cJSON_AddItemToArray(item, cJSON_CreateNumber(is_name));
        cJSON_AddItemToArray(list, item);
    }
}

void cb_lookup_add_search_terms(const cb_lookup *lookup, cJSON *answer) {
    const cb_catalog *catalog = lookup->catalog;
    cJSON *json = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(answer, "metrics"), 0);
    for (size_t i = 0; json != NULL; i++, json = json->next) {
        visit_metric(lookup->metrics.items[i], append_weighted,
                     cJSON_AddArrayToObject(json, "texts"));
        cb_json_add_number(json, "bonus", metric_bonus(catalog, lookup->metrics.items[i]));
    }
    json = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(answer, "counters"), 0);
    for (size_t i = 0; json != NULL; i++, json = json->next) {
        const cb_counter *counter = lookup->counters.items[i].counter;
        visit_counter(catalog, &lookup->counters.items[i], append_weighted,
                      cJSON_AddArrayToObject(json, "texts"));
        cb_json_add_number(json, "bonus", counter_bonus(counter));
        cJSON *feeds = cJSON_AddArrayToObject(json, "feeds");
        for (size_t m = 0; m < counter->mappings.count; m++) {
            const cb_mapping *mapping = &catalog->mappings.items[counter->mappings.items[m]];
            append_weighted(feeds, mapping->metric, inherited_share(mapping, counter), true);
        }
    }
    cJSON *words = cJSON_AddArrayToObject(answer, "words");
    for (size_t i = 0; i < catalog->words.count; i++) {
        const cb_word *known = &catalog->words.items[i];
        json = cb_json_append_object(words);
        cb_json_add_text(json, "name", known->name);
        cb_json_add_text(json, "same", known->same);
        cJSON *related = cJSON_AddArrayToObject(json, "related");
        for (size_t r = 0; r < known->related.count; r++) {
            cb_json_append_text(related, known->related.items[r]);
        }
    }
}
