/* Ranking metrics and counters against words, forgiving case, punctuation and typos. */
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

/* What people say, and the words that the catalog uses for it. */
static const char *const SYNONYMS[][2] = {
    {"bandwidth", " throughput "},
    {"bw", " throughput "},
    {"traffic", " throughput "},
    {"busy", " activity utilization "},
    {"usage", " activity utilization "},
    {"load", " activity utilization "},
    {"speed", " frequency "},
    {"rate", " second "},
    {"pixel", " fragment "},
    {"triangle", " primitive "},
    {"polygon", " primitive "},
    {"dram", " ddr "},
    {"npu", " dsp "},
    {"nsp", " dsp "},
};
static const char FILLER_WORDS[] = " a an how is are of the what which in for ";

typedef char word[LONGEST_WORD + 1];

typedef struct {
    word words[MAX_WORDS];
    const char *synonyms[MAX_WORDS]; /* NULL for a word without one */
    size_t count;
    char compact[LONGEST_NAME + 1];
} query;

typedef struct {
    double best[MAX_WORDS];
    double bonus;
} scores;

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

/* `list` has a space on each side of each word. */
static bool is_among(const char *list, const char *known) {
    const char *at = list;
    while (at != NULL && (at = strstr(at + 1, known)) != NULL) {
        if (at[-1] == ' ' && at[strlen(known)] == ' ') {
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
            const bool synonym = is_among(q->synonyms[i], known);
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
    const int whole = cb_equal(known, q->compact)      ? THE_NAME
                      : within_typo(q->compact, known) ? NEARLY_THE_NAME
                                                       : 0;
    for (size_t i = 0; i < q->count; i++) {
        if (whole > 0 || (strlen(q->words[i]) >= 4 && strstr(known, q->words[i]) != NULL)) {
            raise_to(&t->best[i], weight * INSIDE);
        }
    }
    raise_to(&t->bonus, weight * (whole + COVERAGE_BONUS * match_prose(q, name, weight, t)));
}

/* 0 unless all but `spare` of the words were found. */
static double total(const query *q, const scores *t, size_t spare) {
    double sum = t->bonus;
    size_t missed = 0;
    for (size_t i = 0; i < q->count; i++) {
        sum += t->best[i];
        missed += t->best[i] == 0;
    }
    return missed > spare || q->count == 0 ? 0 : sum;
}

static double score_counter(const cb_catalog *catalog, const query *q, const cb_counter_hit *hit,
                            size_t spare) {
    scores t = {0};
    match_name(q, hit->name, 1, &t);
    match_prose(q, hit->vendor, ALIAS_WEIGHT, &t);
    match_prose(q, hit->description, PROSE_WEIGHT, &t);
    const cb_counter *counter = hit->counter;
    if (counter != NULL) {
        match_prose(q, counter->description, PROSE_WEIGHT, &t);
        for (size_t i = 0; i < counter->aliases.count; i++) {
            match_name(q, counter->aliases.items[i].name, ALIAS_WEIGHT, &t);
        }
        for (size_t i = 0; i < counter->mappings.count; i++) {
            const cb_mapping *mapping = &catalog->mappings.items[counter->mappings.items[i]];
            if (cb_maps_alone(mapping, counter)) {
                match_prose(q, mapping->metric, INHERITED_WEIGHT, &t);
            }
        }
        t.bonus += counter->mappings.count > 0 ? MAPPED_BONUS : 0;
    }
    return total(q, &t, spare);
}

static double score_metric(const query *q, const cb_metric *metric, size_t spare) {
    scores t = {0};
    match_name(q, metric->name, 1, &t);
    match_prose(q, metric->pressure, ALIAS_WEIGHT, &t);
    match_prose(q, metric->description, PROSE_WEIGHT, &t);
    match_prose(q, metric->high, PROSE_WEIGHT / 2, &t);
    return total(q, &t, spare);
}

static int vendor_count(const cb_catalog *catalog, const cb_metric *metric) {
    uint64_t vendors = 0;
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        const cb_mapping *mapping = &catalog->mappings.items[i];
        if (cb_equal(mapping->metric, metric->name)) {
            vendors |= UINT64_C(1)
                       << (cb_find_vendor(catalog, mapping->vendor) - catalog->vendors.items);
        }
    }
    return __builtin_popcountll(vendors);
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
    qsort(ranks, count, sizeof *ranks, best_first);
    size_t kept = 0;
    for (; unsorted != NULL && kept < count && kept < limit && ranks[kept].score > 0; kept++) {
        memcpy((char *)items + kept * size, unsorted + ranks[kept].place * size, size);
    }
    return kept;
}

/* A metric also ranks by the counters that feed it, so a vendor's word finds ours. */
static void credit_metrics(const cb_lookup *lookup, const cb_counter *counter, double score,
                           ranked *metrics) {
    for (size_t i = 0; i < counter->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[counter->mappings.items[i]];
        const bool alone = cb_maps_alone(mapping, counter);
        for (size_t m = 0; m < lookup->metrics.count; m++) {
            if (cb_equal(lookup->metrics.items[m]->name, mapping->metric)) {
                raise_to(&metrics[m].score, score * INHERITED_WEIGHT / (alone ? 1 : 2));
            }
        }
    }
}

static bool rank(const cb_lookup *lookup, const query *q, size_t spare, ranked *metrics,
                 ranked *counters) {
    bool any = false;
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        metrics[i] = (ranked){score_metric(q, lookup->metrics.items[i], spare), i};
        any |= metrics[i].score > 0;
    }
    for (size_t i = 0; i < lookup->counters.count; i++) {
        const cb_counter_hit *hit = &lookup->counters.items[i];
        counters[i] = (ranked){score_counter(lookup->catalog, q, hit, spare), i};
        any |= counters[i].score > 0;
        if (counters[i].score > 0 && hit->counter != NULL) {
            credit_metrics(lookup, hit->counter, counters[i].score, metrics);
        }
    }
    return any;
}

void cb_lookup_search(cb_lookup *lookup, const char *words, size_t limit) {
    query q = {0};
    compact(words, q.compact);
    while (q.count < MAX_WORDS && (words = next_word(words, q.words[q.count])) != NULL) {
        if (is_among(FILLER_WORDS, q.words[q.count])) {
            continue;
        }
        for (size_t i = 0; i < CB_COUNT_OF(SYNONYMS); i++) {
            if (cb_starts_with(q.words[q.count], SYNONYMS[i][0]) ||
                within_typo(q.words[q.count], SYNONYMS[i][0])) {
                q.synonyms[q.count] = SYNONYMS[i][1];
            }
        }
        q.count++;
    }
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
            metrics[i].score > 0
                ? VENDOR_BONUS * vendor_count(lookup->catalog, lookup->metrics.items[i])
                : 0;
    }
    lookup->metrics.count = keep_best(metrics, lookup->metrics.items, lookup->metrics.count,
                                      sizeof *lookup->metrics.items, limit, &lookup->arena);
    lookup->counters.count = keep_best(counters, lookup->counters.items, lookup->counters.count,
                                       sizeof *lookup->counters.items, limit, &lookup->arena);
}
