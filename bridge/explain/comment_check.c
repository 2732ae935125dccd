#include "bridge/explain/comment_check.h"

#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_CUTS = 24, SHORTEST_WORD = 3 };

cb_phrase cb_phrase_of(const char *text, size_t size) {
    cb_phrase result;
    while (size > 0 && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    for (; size > 0 && isspace((unsigned char)*text); size--) {
        text++;
    }
    snprintf(result.text, sizeof result.text, "%.*s", (int)size, text);
    return result;
}

const char *cb_after_id(const char *comment, uint64_t *id) {
    const char *at = comment + strspn(comment, " \t");
    at += strncasecmp(at, "id ", 3) == 0 ? 3 : 0;
    char *end = NULL;
    *id = isdigit((unsigned char)*at) ? strtoull(at, &end, 10) : 0;
    const size_t separator = end != NULL ? strspn(end, " \t:=->") : 0;
    return separator > 0 ? end + separator : NULL;
}

/* People drop the "%", the "/" and the capitals. */
static cb_phrase letters_of(const char *text, size_t size) {
    cb_phrase result;
    size_t count = 0;
    for (size_t i = 0; i < size && text[i] != '\0' && count < CB_LONGEST_COMMENT; i++) {
        if (isalnum((unsigned char)text[i])) {
            result.text[count++] = (char)tolower((unsigned char)text[i]);
        }
    }
    result.text[count] = '\0';
    return result;
}

static cb_phrase letters(const char *text) { return letters_of(text, SIZE_MAX); }

/* "Read Total (Bytes/sec)" is "Read Total" to most people. */
static cb_phrase letters_without_unit(const char *name) {
    const char *unit = strrchr(name, '(');
    return letters_of(name, unit != NULL && unit != name ? (size_t)(unit - name) : SIZE_MAX);
}

bool cb_judge_find(const cb_judge *c, const char *name, size_t *spec) {
    const cb_phrase key = letters(name);
    return key.text[0] != '\0' && cb_map_get(&c->by_name, key.text, strlen(key.text), spec);
}

static bool has_name(const cb_judge *c, size_t spec, const char *name) {
    if (spec == CB_NO_SPEC) {
        return false;
    }
    const char *own = c->descriptor->specs.items[spec].name;
    const cb_phrase wanted = letters(name);
    return cb_spec_answers_to(c->descriptor, &c->review->plan, spec, name) ||
           (wanted.text[0] != '\0' && (cb_equal(wanted.text, letters(own).text) ||
                                       cb_equal(wanted.text, letters_without_unit(own).text)));
}

/* How many of a text's words say something, and how many of those are in `name`. */
static size_t words_within(const char *text, const char *name, size_t *words) {
    const cb_phrase within = letters(name);
    size_t shared = 0;
    *words = 0;
    for (const char *at = text; *at != '\0'; at += *at != '\0' ? 1 : 0) {
        const size_t size = strcspn(at, " /:_");
        const cb_phrase word = letters_of(at, size);
        if (strlen(word.text) >= SHORTEST_WORD && !cb_equal(word.text, "gpu")) {
            ++*words;
            shared += strstr(within.text, word.text) != NULL ? 1 : 0;
        }
        at += size;
    }
    return shared;
}

static bool share_a_word(const char *claim, const char *name) {
    size_t words = 0;
    return words_within(claim, name, &words) > 0;
}

/* Another producer's name may be no more than a loose description of this counter. */
static cb_agreement judge_stranger(const cb_judge *c, size_t spec, const char *claim,
                                   const cb_counter *counter) {
    if (spec == CB_NO_SPEC || strchr(claim, ' ') == NULL) {
        return CB_SAYS_NOTHING;
    }
    const char *own = c->descriptor->specs.items[spec].name;
    if (strstr(letters(own).text, letters(claim).text) != NULL) {
        return CB_AGREES;
    }
    const bool sibling = cb_producer_has(&c->review->plan, counter);
    return !sibling && share_a_word(claim, own) ? CB_SAYS_NOTHING : CB_DISAGREES;
}

static cb_agreement judge_name(const cb_judge *c, size_t spec, const char *claim) {
    size_t other = 0;
    if (has_name(c, spec, claim)) {
        return CB_AGREES;
    }
    if (cb_judge_find(c, claim, &other)) {
        return CB_DISAGREES;
    }
    const cb_counter *counter = cb_counter_for_plan(c->review->catalog, &c->review->plan, claim);
    return counter != NULL ? judge_stranger(c, spec, claim, counter) : CB_SAYS_NOTHING;
}

/* Tries each stretch between punctuation marks; the longest that is a name decides. */
static cb_agreement judge_names(const cb_judge *c, size_t spec, const char *comment,
                                cb_phrase *claim) {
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
    cb_agreement result = CB_SAYS_NOTHING;
    size_t longest = 0;
    for (size_t from = count; from-- > 0;) {
        for (size_t to = from + 1; to < count; to++) {
            const cb_phrase piece = cb_phrase_of(comment + cuts[from], cuts[to] - cuts[from]);
            const size_t size = strlen(letters(piece.text).text);
            const cb_agreement found =
                size > longest ? judge_name(c, spec, piece.text) : CB_SAYS_NOTHING;
            if (found != CB_SAYS_NOTHING) {
                result = found;
                longest = size;
                *claim = piece;
            }
        }
    }
    return result;
}

static cb_agreement judge_metrics(const cb_judge *c, size_t spec, const char *comment,
                                  cb_phrase *claim) {
    cb_agreement result = CB_SAYS_NOTHING;
    if (spec == CB_NO_SPEC || c->review->plan.matches.items[spec].counter == NULL) {
        return result;
    }
    for (const char *at = comment; *at != '\0' && result != CB_AGREES; at += *at != '\0' ? 1 : 0) {
        const size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789._");
        const cb_phrase word = cb_phrase_of(at, size > 0 && at[size - 1] == '.' ? size - 1 : size);
        const cb_metric *metric =
            strchr(word.text, '.') != NULL ? cb_find_metric(c->review->catalog, word.text) : NULL;
        if (metric != NULL) {
            result = cb_counter_feeds(c->review->catalog,
                                      c->review->plan.matches.items[spec].counter, metric->name)
                         ? CB_AGREES
                         : CB_DISAGREES;
            *claim = word;
        }
        at += size;
    }
    return result;
}

/* As cbridge writes it: the name in quotes, alone or before an arrow. */
static bool quotes_a_name(const char *comment, cb_phrase *claim) {
    const char *end = strstr(comment, "\"" CB_COMMENT_ARROW);
    if (end == NULL && cb_ends_with(comment, "\"")) {
        end = comment + strlen(comment) - 1;
    }
    if (comment[0] != '"' || end == NULL || end == comment) {
        return false;
    }
    *claim = cb_phrase_of(comment + 1, (size_t)(end - comment) - 1);
    return true;
}

/* "% Shaders Busy for the shadow pass": another counter's name, and then other words. */
static cb_agreement judge_opening(const cb_judge *c, size_t spec, const char *comment,
                                  cb_phrase *claim) {
    const char *first_space = strchr(comment, ' ');
    for (const char *end = comment + strlen(comment); first_space != NULL && end > first_space;
         end--) {
        size_t other = 0;
        if (*end != ' ') {
            continue;
        }
        const cb_phrase opening = cb_phrase_of(comment, (size_t)(end - comment));
        if (has_name(c, spec, opening.text)) {
            return CB_AGREES;
        }
        if (cb_judge_find(c, opening.text, &other)) {
            *claim = opening;
            return share_a_word(end, c->descriptor->specs.items[spec].name) ? CB_SAYS_NOTHING
                                                                            : CB_DISAGREES;
        }
    }
    return CB_SAYS_NOTHING;
}

/* The counter's name, and the metrics that it feeds. */
static cb_phrase words_for(const cb_judge *c, const char *name, const cb_counter *counter) {
    cb_buf text = {0};
    cb_buf_puts(&text, name);
    for (size_t i = 0; counter != NULL && i < counter->mappings.count; i++) {
        cb_buf_puts(&text, c->review->catalog->mappings.items[counter->mappings.items[i]].metric);
    }
    const cb_phrase result = letters(cb_buf_text(&text));
    cb_buf_free(&text);
    return result;
}

/* "read bandwidth" is no counter's name. It disagrees when it has no word in common with what the
 * id is here, and either describes what that is on another device or is quoted as a name. */
static cb_agreement judge_paraphrase(const cb_judge *c, size_t spec, const char *comment,
                                     cb_phrase *claim) {
    const cb_phrase own = words_for(c, c->descriptor->specs.items[spec].name,
                                    c->review->plan.matches.items[spec].counter);
    if (share_a_word(comment, own.text)) {
        return CB_SAYS_NOTHING;
    }
    if (quotes_a_name(comment, claim)) {
        return CB_DISAGREES;
    }
    size_t at = 0;
    for (const cb_counter *other; (other = cb_next_meaning(c->review, spec, &at)) != NULL;) {
        size_t words = 0;
        const size_t shared = words_within(comment, words_for(c, other->name, other).text, &words);
        if (shared > 0 && 2 * shared >= words) {
            *claim = cb_phrase_of(comment, strlen(comment));
            return CB_DISAGREES;
        }
    }
    return CB_SAYS_NOTHING;
}

cb_agreement cb_judge_comment(const cb_judge *c, size_t spec, const char *comment,
                              cb_phrase *claim) {
    if (spec == CB_NO_SPEC) {
        return judge_names(c, spec, comment, claim);
    }
    const char *own = c->descriptor->specs.items[spec].name;
    if (quotes_a_name(comment, claim) &&
        (c->generated || strstr(comment, CB_COMMENT_ARROW) != NULL)) {
        return has_name(c, spec, claim->text) ? CB_AGREES : CB_DISAGREES;
    }
    cb_agreement result = judge_names(c, spec, comment, claim);
    if (result == CB_SAYS_NOTHING) {
        result = judge_metrics(c, spec, comment, claim);
    }
    if (result == CB_SAYS_NOTHING && strstr(letters(comment).text, letters(own).text) != NULL) {
        result = CB_AGREES;
    }
    if (result == CB_SAYS_NOTHING) {
        result = judge_opening(c, spec, comment, claim);
    }
    return result == CB_SAYS_NOTHING ? judge_paraphrase(c, spec, comment, claim) : result;
}

void cb_judge_start(cb_judge *c, const cb_review *review, cb_arena *arena) {
    const cb_node *first = review->file->root->first;
    *c = (cb_judge){.review = review, .descriptor = &review->profile->descriptor};
    c->generated =
        first != NULL && first->above != NULL && strstr(first->above, CB_COMMENT_MARK) != NULL;
    for (int whole = 0; whole < 2; whole++) {
        for (size_t i = 0; i < c->descriptor->specs.count; i++) {
            const char *name = c->descriptor->specs.items[i].name;
            const cb_phrase key = whole ? letters(name) : letters_without_unit(name);
            arena->failed |=
                key.text[0] != '\0' && !cb_map_put(&c->by_name, key.text, strlen(key.text), i);
        }
    }
}

void cb_judge_free(cb_judge *c) { cb_map_free(&c->by_name); }
