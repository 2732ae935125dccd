/* An id that exists on two devices can mean two things. The comment beside it says which its author
 * meant. Comments are free text, so one counts against its id only where it names another counter
 * or metric. */
#include "base/text.h"
#include "bridge/config/review.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <inttypes.h>

enum { LONGEST_COMMENT = 400, MOST_CUTS = 24, SHORTEST_WORD = 3 };

typedef enum { SAYS_NOTHING, AGREES, DISAGREES } verdict;

typedef struct {
    char text[LONGEST_COMMENT + 1];
} phrase;

typedef struct {
    cb_review *review;
    const cb_descriptor *descriptor;
    cb_map by_name; /* letters of a name, with and without its unit, to the spec */
} checker;

static phrase phrase_of(const char *text, size_t size) {
    phrase result;
    while (size > 0 && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    for (; size > 0 && isspace((unsigned char)*text); size--) {
        text++;
    }
    snprintf(result.text, sizeof result.text, "%.*s", (int)size, text);
    return result;
}

/* People drop the "%", the "/" and the capitals. */
static phrase letters_of(const char *text, size_t size) {
    phrase result;
    size_t count = 0;
    for (size_t i = 0; i < size && text[i] != '\0' && count < LONGEST_COMMENT; i++) {
        if (isalnum((unsigned char)text[i])) {
            result.text[count++] = (char)tolower((unsigned char)text[i]);
        }
    }
    result.text[count] = '\0';
    return result;
}

static phrase letters(const char *text) { return letters_of(text, SIZE_MAX); }

/* "Read Total (Bytes/sec)" is "Read Total" to most people. */
static phrase letters_without_unit(const char *name) {
    const char *unit = strrchr(name, '(');
    return letters_of(name, unit != NULL && unit != name ? (size_t)(unit - name) : SIZE_MAX);
}

static bool find_on_device(const checker *c, const char *name, size_t *spec) {
    const phrase key = letters(name);
    return key.text[0] != '\0' && cb_map_get(&c->by_name, key.text, strlen(key.text), spec);
}

static bool has_name(const checker *c, size_t spec, const char *name) {
    if (spec == CB_NO_SPEC) {
        return false;
    }
    const char *own = c->descriptor->specs.items[spec].name;
    const phrase wanted = letters(name);
    return cb_spec_answers_to(c->descriptor, &c->review->plan, spec, name) ||
           (wanted.text[0] != '\0' && (cb_equal(wanted.text, letters(own).text) ||
                                       cb_equal(wanted.text, letters_without_unit(own).text)));
}

static const cb_counter *find_in_catalog(const checker *c, const char *name) {
    const cb_catalog *catalog = c->review->catalog;
    const cb_vendor_info *vendor = c->review->plan.vendor;
    const cb_index entries = cb_index_range(catalog->by_name, name);
    const cb_counter *found = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const cb_counter *counter = &catalog->counters.items[entries.items[i].counter];
        if (cb_same_name(cb_indexed_name(catalog, entries.items[i]), name) &&
            (found == NULL || (vendor != NULL && cb_equal(counter->vendor, vendor->name)))) {
            found = counter;
        }
    }
    return found;
}

static bool share_a_word(const char *claim, const char *name) {
    const phrase within = letters(name);
    for (const char *at = claim; *at != '\0'; at += *at != '\0' ? 1 : 0) {
        const size_t size = strcspn(at, " /:");
        const phrase word = letters_of(at, size);
        if (strlen(word.text) >= SHORTEST_WORD && !cb_equal(word.text, "gpu") &&
            strstr(within.text, word.text) != NULL) {
            return true;
        }
        at += size;
    }
    return false;
}

/* Another producer's name may be no more than a loose description of this counter. */
static verdict judge_stranger(const checker *c, size_t spec, const char *claim,
                              const cb_counter *counter) {
    const cb_plan *plan = &c->review->plan;
    if (spec == CB_NO_SPEC || strchr(claim, ' ') == NULL) {
        return SAYS_NOTHING;
    }
    const char *own = c->descriptor->specs.items[spec].name;
    if (strstr(letters(own).text, letters(claim).text) != NULL) {
        return AGREES;
    }
    const bool sibling = plan->vendor != NULL && cb_equal(counter->vendor, plan->vendor->name) &&
                         cb_applies_to_producer(counter->producers, plan->producer);
    return !sibling && share_a_word(claim, own) ? SAYS_NOTHING : DISAGREES;
}

static verdict judge_name(const checker *c, size_t spec, const char *claim) {
    size_t other = 0;
    if (has_name(c, spec, claim)) {
        return AGREES;
    }
    if (find_on_device(c, claim, &other)) {
        return DISAGREES;
    }
    const cb_counter *counter = find_in_catalog(c, claim);
    return counter != NULL ? judge_stranger(c, spec, claim, counter) : SAYS_NOTHING;
}

/* Tries each stretch between punctuation marks; the longest that is a name decides. */
static verdict judge_names(const checker *c, size_t spec, const char *comment, phrase *claim) {
    size_t cuts[MOST_CUTS + 3] = {0};
    size_t count = 1;
    for (size_t i = 0; comment[i] != '\0' && count < MOST_CUTS; i++) {
        if (strchr("\"'`,;:=|()[]#>", comment[i]) != NULL ||
            (comment[i] == '-' && i > 0 && comment[i - 1] == ' ')) {
            cuts[count++] = i;
            cuts[count++] = i + 1;
        }
    }
    cuts[count++] = strlen(comment);
    verdict result = SAYS_NOTHING;
    size_t longest = 0;
    for (size_t from = count; from-- > 0;) {
        for (size_t to = from + 1; to < count; to++) {
            const phrase piece = phrase_of(comment + cuts[from], cuts[to] - cuts[from]);
            const size_t size = strlen(letters(piece.text).text);
            const verdict found = size > longest ? judge_name(c, spec, piece.text) : SAYS_NOTHING;
            if (found != SAYS_NOTHING) {
                result = found;
                longest = size;
                *claim = piece;
            }
        }
    }
    return result;
}

static bool feeds(const checker *c, size_t spec, const cb_metric *metric) {
    const cb_plan *plan = &c->review->plan;
    const cb_counter *counter = plan->matches.items[spec].counter;
    for (size_t i = 0; i < plan->bindings.count; i++) {
        const cb_binding *binding = &plan->bindings.items[i];
        if (binding->metric == metric && cb_binding_uses(binding, spec)) {
            return true;
        }
    }
    for (size_t i = 0; i < c->review->catalog->mappings.count; i++) {
        const cb_mapping *mapping = &c->review->catalog->mappings.items[i];
        if (cb_equal(mapping->metric, metric->name) && cb_equal(mapping->vendor, counter->vendor) &&
            strstr(mapping->formula, counter->key) != NULL) {
            return true;
        }
    }
    return false;
}

static verdict judge_metrics(const checker *c, size_t spec, const char *comment, phrase *claim) {
    verdict result = SAYS_NOTHING;
    if (spec == CB_NO_SPEC || c->review->plan.matches.items[spec].counter == NULL) {
        return result;
    }
    for (const char *at = comment; *at != '\0' && result != AGREES; at += *at != '\0' ? 1 : 0) {
        const size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789._");
        const phrase word = phrase_of(at, size);
        const cb_metric *metric =
            strchr(word.text, '.') != NULL ? cb_find_metric(c->review->catalog, word.text) : NULL;
        if (metric != NULL) {
            result = feeds(c, spec, metric) ? AGREES : DISAGREES;
            *claim = word;
        }
        at += size;
    }
    return result;
}

/* As cbridge writes it: the name in quotes, alone or before an arrow. */
static bool quotes_a_name(const char *comment, phrase *claim) {
    const char *end = strstr(comment, "\"" CB_COMMENT_ARROW);
    if (end == NULL && cb_ends_with(comment, "\"")) {
        end = comment + strlen(comment) - 1;
    }
    if (comment[0] != '"' || end == NULL || end == comment) {
        return false;
    }
    *claim = phrase_of(comment + 1, (size_t)(end - comment) - 1);
    return true;
}

static verdict judge(const checker *c, size_t spec, const char *comment, phrase *claim) {
    if (spec != CB_NO_SPEC && quotes_a_name(comment, claim)) {
        return has_name(c, spec, claim->text) ? AGREES : DISAGREES;
    }
    verdict result = judge_names(c, spec, comment, claim);
    if (result == SAYS_NOTHING) {
        result = judge_metrics(c, spec, comment, claim);
    }
    if (result == SAYS_NOTHING && spec != CB_NO_SPEC &&
        strstr(letters(comment).text, letters(c->descriptor->specs.items[spec].name).text) !=
            NULL) {
        result = AGREES;
    }
    return result;
}

static size_t spec_of(const checker *c, const cb_node *field) {
    size_t spec = 0;
    return cb_layout_find(&c->review->layout, (int64_t)field->number, &spec) ? spec : CB_NO_SPEC;
}

/* The comment on its line, else the line above, unless that may head a group of ids. */
static const char *comment_on(const cb_node *field) {
    const cb_node *next = cb_node_next(field);
    if (field->beside != NULL || field->above == NULL || (next != NULL && next->above == NULL)) {
        return field->beside;
    }
    const char *line = field->above + strlen(field->above) - 1;
    while (line > field->above && line[-1] != '\n') {
        line--;
    }
    return line;
}

/* After a list, one comment speaks of all the ids on its line. */
static bool suits_a_neighbour(const checker *c, const cb_node *field, const char *claim) {
    for (const cb_node *f = field->previous; f != NULL && f->line == field->line; f = f->previous) {
        phrase unused;
        if (f->info == field->info && judge(c, spec_of(c, f), claim, &unused) == AGREES) {
            return true;
        }
    }
    return false;
}

static void report(const checker *c, const cb_node *field, const char *claim) {
    cb_review *review = c->review;
    const size_t spec = spec_of(c, field);
    size_t meant = 0;
    const char *actual = "not that";
    const char *remedy = "";
    if (spec != CB_NO_SPEC) {
        actual = cb_arena_printf(&review->arena, "\"%s\"", c->descriptor->specs.items[spec].name);
    }
    if (find_on_device(c, claim, &meant)) {
        remedy = cb_arena_printf(&review->arena, "; that counter is id %" PRId64 " here",
                                 c->descriptor->specs.items[meant].id);
    }
    cb_review_problem(review, field,
                      "id %" PRIu64 " is %s on this device, but its comment says \"%s\"%s",
                      field->number, actual, claim, remedy);
    review->contradictions++;
}

static void index_names(checker *c) {
    for (int whole = 0; whole < 2; whole++) {
        for (size_t i = 0; i < c->descriptor->specs.count; i++) {
            const char *name = c->descriptor->specs.items[i].name;
            const phrase key = whole ? letters(name) : letters_without_unit(name);
            c->review->arena.failed |=
                key.text[0] != '\0' && !cb_map_put(&c->by_name, key.text, strlen(key.text), i);
        }
    }
}

void cb_review_comments(cb_review *review, const cb_node *counters) {
    checker c = {.review = review, .descriptor = &review->profile->descriptor};
    size_t unchecked = 0;
    index_names(&c);
    for (const cb_node *field = cb_node_first(counters, "counter_ids"); field != NULL;
         field = cb_node_next(field)) {
        const char *text = comment_on(field);
        if (text == NULL || strstr(text, "counter_ids") != NULL) {
            continue;
        }
        phrase claim = {""};
        const phrase comment = phrase_of(text, strlen(text));
        const verdict result = judge(&c, spec_of(&c, field), comment.text, &claim);
        if (result == DISAGREES && !suits_a_neighbour(&c, field, claim.text)) {
            report(&c, field, claim.text);
        }
        unchecked += result == SAYS_NOTHING && spec_of(&c, field) != CB_NO_SPEC ? 1 : 0;
    }
    if (unchecked > 0) {
        cb_review_note(review, counters,
                       "id comments that name no known counter, and were not checked: %zu",
                       unchecked);
    }
    cb_map_free(&c.by_name);
}
