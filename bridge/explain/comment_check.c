#include "bridge/explain/comment_check.h"

#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_COMMENT = 400, MOST_CUTS = 24, SHORTEST_WORD = 3, LONGEST_LABEL = 5 };

typedef enum { SAYS_NOTHING, AGREES, DISAGREES } agreement;

typedef struct {
    char text[LONGEST_COMMENT + 1];
} phrase;

typedef struct {
    const cb_review *review;
    const cb_descriptor *descriptor;
    cb_map by_name; /* letters of a name, with and without its unit, to the spec */
    bool generated; /* cbridge wrote the config, so a quoted name is exact */
} checker;

/* Trimmed, and cut to fit. */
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

/* "145: Read Total" gives "Read Total" and its id; NULL for a comment that starts otherwise. */
static const char *after_id(const char *comment, uint64_t *id) {
    const char *at = comment + strspn(comment, " \t");
    at += strncasecmp(at, "id ", 3) == 0 ? 3 : 0;
    char *end = NULL;
    *id = isdigit((unsigned char)*at) ? strtoull(at, &end, 10) : 0;
    const size_t separator = end != NULL ? strspn(end, " \t:=->") : 0;
    return separator > 0 ? end + separator : NULL;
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

static bool find_counter(const checker *c, const char *name, size_t *spec) {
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

/* How many of a text's words say something, and how many of those are in `name`. */
static size_t words_within(const char *text, const char *name, size_t *words) {
    const phrase within = letters(name);
    size_t shared = 0;
    *words = 0;
    for (const char *at = text; *at != '\0'; at += *at != '\0' ? 1 : 0) {
        const size_t size = strcspn(at, " /:_");
        const phrase word = letters_of(at, size);
        if (strlen(word.text) >= SHORTEST_WORD && !cb_equal(word.text, "gpu")) {
            ++*words;
            shared += strstr(within.text, word.text) != NULL ? 1 : 0;
        }
        at += size;
    }
    return shared;
}

static bool share_a_word(const char *part, const char *name) {
    size_t words = 0;
    return words_within(part, name, &words) > 0;
}

/* Another producer's name may be no more than a loose description of this counter. */
static agreement check_stranger(const checker *c, size_t spec, const char *part,
                                const cb_counter *counter) {
    if (spec == CB_NO_SPEC || strchr(part, ' ') == NULL) {
        return SAYS_NOTHING;
    }
    const char *own = c->descriptor->specs.items[spec].name;
    if (strstr(letters(own).text, letters(part).text) != NULL) {
        return AGREES;
    }
    const bool sibling = cb_producer_has(&c->review->plan, counter);
    return !sibling && share_a_word(part, own) ? SAYS_NOTHING : DISAGREES;
}

static agreement check_name(const checker *c, size_t spec, const char *part) {
    size_t other = 0;
    if (has_name(c, spec, part)) {
        return AGREES;
    }
    if (find_counter(c, part, &other)) {
        return DISAGREES;
    }
    const cb_counter *counter = cb_counter_for_plan(c->review->catalog, &c->review->plan, part);
    return counter != NULL ? check_stranger(c, spec, part, counter) : SAYS_NOTHING;
}

/* Tries each stretch between punctuation marks; the longest that is a name decides. */
static agreement check_names(const checker *c, size_t spec, const char *comment, phrase *part) {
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
    agreement result = SAYS_NOTHING;
    size_t longest = 0;
    for (size_t from = count; from-- > 0;) {
        for (size_t to = from + 1; to < count; to++) {
            const phrase piece = phrase_of(comment + cuts[from], cuts[to] - cuts[from]);
            const size_t size = strlen(letters(piece.text).text);
            const agreement found = size > longest ? check_name(c, spec, piece.text) : SAYS_NOTHING;
            if (found != SAYS_NOTHING) {
                result = found;
                longest = size;
                *part = piece;
            }
        }
    }
    return result;
}

static agreement check_metrics(const checker *c, size_t spec, const char *comment, phrase *part) {
    agreement result = SAYS_NOTHING;
    if (spec == CB_NO_SPEC || c->review->plan.matches.items[spec].counter == NULL) {
        return result;
    }
    for (const char *at = comment; *at != '\0' && result != AGREES; at += *at != '\0' ? 1 : 0) {
        const size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789._");
        const phrase word = phrase_of(at, size > 0 && at[size - 1] == '.' ? size - 1 : size);
        const cb_metric *metric =
            strchr(word.text, '.') != NULL ? cb_find_metric(c->review->catalog, word.text) : NULL;
        if (metric != NULL) {
            result = cb_counter_feeds(c->review->catalog,
                                      c->review->plan.matches.items[spec].counter, metric->name)
                         ? AGREES
                         : DISAGREES;
            *part = word;
        }
        at += size;
    }
    return result;
}

/* As cbridge writes it: the name in quotes, alone or before an arrow. */
static bool quotes_a_name(const char *comment, phrase *part) {
    const char *end = strstr(comment, "\"" CB_COMMENT_ARROW);
    if (end == NULL && cb_ends_with(comment, "\"")) {
        end = comment + strlen(comment) - 1;
    }
    if (comment[0] != '"' || end == NULL || end == comment) {
        return false;
    }
    *part = phrase_of(comment + 1, (size_t)(end - comment) - 1);
    return true;
}

/* "% Shaders Busy for the shadow pass": another counter's name, and then other words. */
static agreement check_opening(const checker *c, size_t spec, const char *comment, phrase *part) {
    const char *first_space = strchr(comment, ' ');
    for (const char *end = comment + strlen(comment); first_space != NULL && end > first_space;
         end--) {
        size_t other = 0;
        if (*end != ' ') {
            continue;
        }
        const phrase opening = phrase_of(comment, (size_t)(end - comment));
        if (has_name(c, spec, opening.text)) {
            return AGREES;
        }
        if (find_counter(c, opening.text, &other)) {
            *part = opening;
            return share_a_word(end, c->descriptor->specs.items[spec].name) ? SAYS_NOTHING
                                                                            : DISAGREES;
        }
    }
    return SAYS_NOTHING;
}

/* The counter's name, and the metrics that it feeds. */
static phrase words_for(const checker *c, const char *name, const cb_counter *counter) {
    cb_buf text = {0};
    cb_buf_puts(&text, name);
    for (size_t i = 0; counter != NULL && i < counter->mappings.count; i++) {
        cb_buf_puts(&text, c->review->catalog->mappings.items[counter->mappings.items[i]].metric);
    }
    const phrase result = letters(cb_buf_text(&text));
    cb_buf_free(&text);
    return result;
}

/* "read bandwidth" is no counter's name. It disagrees when it has no word in common with what the
 * id is here, and either describes what that is on another device or is quoted as a name. */
static agreement check_paraphrase(const checker *c, size_t spec, const char *comment,
                                  phrase *part) {
    const phrase own = words_for(c, c->descriptor->specs.items[spec].name,
                                 c->review->plan.matches.items[spec].counter);
    if (share_a_word(comment, own.text)) {
        return SAYS_NOTHING;
    }
    if (quotes_a_name(comment, part)) {
        return DISAGREES;
    }
    size_t at = 0;
    for (const cb_counter *other; (other = cb_next_meaning(c->review, spec, &at)) != NULL;) {
        size_t words = 0;
        const size_t shared = words_within(comment, words_for(c, other->name, other).text, &words);
        if (shared > 0 && 2 * shared >= words) {
            *part = phrase_of(comment, strlen(comment));
            return DISAGREES;
        }
    }
    return SAYS_NOTHING;
}

/* Whether a word of `text` starts with one of `stems`, which end in spaces. */
static bool has_word(const char *text, const char *stems) {
    for (const char *at = text; *at != '\0'; at++) {
        if (at > text && isalnum((unsigned char)at[-1])) {
            continue;
        }
        for (const char *stem = stems; *stem != '\0'; stem += strcspn(stem, " ") + 1) {
            size_t i = 0;
            while (stem[i] != ' ' && stem[i] == tolower((unsigned char)at[i])) {
                i++;
            }
            if (stem[i] == ' ') {
                return true;
            }
        }
    }
    return false;
}

/* "write bandwidth" on a counter of reads. */
static bool has_wrong_direction(const char *comment, const char *name) {
    static const char *const OPPOSITES[][2] = {
        {"read ", "writ "}, {"hit ", "miss "}, {"l1 ", "l2 "}, {"vert ", "frag "}};
    for (size_t i = 0; i < 2 * CB_COUNT_OF(OPPOSITES); i++) {
        const char *said = OPPOSITES[i / 2][i % 2], *other = OPPOSITES[i / 2][1 - i % 2];
        if (has_word(comment, said) && !has_word(comment, other) && has_word(name, other) &&
            !has_word(name, said)) {
            return true;
        }
    }
    return false;
}

/* "bytes read" on a percentage. */
static bool has_wrong_unit(const char *comment, const char *name, const char *unit) {
    static const struct {
        const char *words, *units;
    } KINDS[] = {{"byte b/s kb/ mb/ gb/ ", "b "}, {"percent % ", "% "}, {"hz mhz ghz ", "hz "}};
    bool says_other = false, known = false;
    for (size_t i = 0; i < CB_COUNT_OF(KINDS); i++) {
        const bool own = has_word(unit, KINDS[i].units) || has_word(name, KINDS[i].words);
        if (own && has_word(comment, KINDS[i].words)) {
            return false;
        }
        known |= own;
        says_other |= has_word(comment, KINDS[i].words);
    }
    return known && says_other;
}

/* A few words are a label for the counter. More are a remark, which may be about anything. */
static bool is_label(const char *comment) {
    size_t spaces = 0;
    for (const char *at = comment; *at != '\0'; at++) {
        spaces += *at == ' ';
    }
    return spaces < LONGEST_LABEL && strpbrk(comment, "?<>") == NULL &&
           !has_word(comment, "with vs versus not see than unlike ");
}

/* `spec` may be CB_NO_SPEC. When it disagrees, `part` is the part of the comment that does. */
static agreement check_comment(const checker *c, size_t spec, const char *comment, phrase *part) {
    if (spec == CB_NO_SPEC) {
        return check_names(c, spec, comment, part);
    }
    const char *own = c->descriptor->specs.items[spec].name;
    if (quotes_a_name(comment, part) &&
        (c->generated || strstr(comment, CB_COMMENT_ARROW) != NULL)) {
        return has_name(c, spec, part->text) ? AGREES : DISAGREES;
    }
    agreement result = check_names(c, spec, comment, part);
    if (result == SAYS_NOTHING) {
        result = check_metrics(c, spec, comment, part);
    }
    if (result == SAYS_NOTHING && strstr(letters(comment).text, letters(own).text) != NULL) {
        result = AGREES;
    }
    if (result == SAYS_NOTHING) {
        result = check_opening(c, spec, comment, part);
    }
    if (result == SAYS_NOTHING && is_label(comment) &&
        (has_wrong_direction(comment, own) ||
         has_wrong_unit(comment, own, c->review->plan.matches.items[spec].unit))) {
        *part = phrase_of(comment, strlen(comment));
        result = DISAGREES;
    }
    return result == SAYS_NOTHING ? check_paraphrase(c, spec, comment, part) : result;
}

static checker checker_of(const cb_review *review, cb_arena *arena) {
    const cb_node *first = review->file->root->first;
    checker c = {.review = review, .descriptor = &review->profile->descriptor};
    c.generated =
        first != NULL && first->above != NULL && strstr(first->above, CB_COMMENT_MARK) != NULL;
    for (int whole = 0; whole < 2; whole++) {
        for (size_t i = 0; i < c.descriptor->specs.count; i++) {
            const char *name = c.descriptor->specs.items[i].name;
            const phrase key = whole ? letters(name) : letters_without_unit(name);
            arena->failed |=
                key.text[0] != '\0' && !cb_map_put(&c.by_name, key.text, strlen(key.text), i);
        }
    }
    return c;
}

static size_t spec_of(const checker *c, uint64_t id) {
    size_t spec = 0;
    return cb_layout_find(&c->review->layout, (int64_t)id, &spec) ? spec : CB_NO_SPEC;
}

/* The comment on its line, else the line above, unless that may head a group or is a legend's. */
static const char *comment_on(const cb_node *field) {
    const cb_node *next = cb_node_next(field);
    uint64_t id = 0;
    if (field->beside != NULL) {
        const char *rest = after_id(field->beside, &id);
        return rest != NULL && id == field->number ? rest : field->beside;
    }
    if (field->above == NULL || (next != NULL && next->above == NULL && next->beside == NULL)) {
        return NULL;
    }
    const char *line = field->above + strlen(field->above) - 1;
    while (line > field->above && line[-1] != '\n') {
        line--;
    }
    return after_id(line, &id) == NULL ? line : NULL;
}

/* After a list, one comment speaks of all the ids on its line. */
static bool suits_a_neighbour(const checker *c, const cb_node *field, const char *part) {
    for (const cb_node *f = field->previous; f != NULL && f->line == field->line; f = f->previous) {
        phrase unused;
        if (f->info == field->info &&
            check_comment(c, spec_of(c, f->number), part, &unused) == AGREES) {
            return true;
        }
    }
    return false;
}

static void report(cb_review *review, const checker *c, const cb_node *at, uint64_t id,
                   const char *part) {
    const cb_spec *specs = c->descriptor->specs.items;
    const size_t spec = spec_of(c, id);
    size_t meant = 0;
    const char *actual = "not that";
    const char *remedy = "";
    if (spec != CB_NO_SPEC) {
        actual = cb_arena_printf(&review->arena, "\"%s\"", specs[spec].name);
    }
    if (find_counter(c, part, &meant)) {
        remedy = cb_arena_printf(&review->arena, "; that counter is id %" PRId64 " here",
                                 specs[meant].id);
    }
    cb_review_problem(review, at,
                      "id %" PRIu64 " is %s on this device, but its comment says \"%s\"%s", id,
                      actual, part, remedy);
    review->contradictions++;
}

static void check_ids(cb_review *review, const checker *c, const cb_node *counters) {
    size_t unchecked = 0;
    for (const cb_node *field = cb_node_first(counters, "counter_ids"); field != NULL;
         field = cb_node_next(field)) {
        const char *text = comment_on(field);
        if (text == NULL || strstr(text, "counter_ids") != NULL) {
            continue;
        }
        const size_t spec = spec_of(c, field->number);
        const phrase comment = phrase_of(text, strlen(text));
        phrase part = {""};
        const agreement result = check_comment(c, spec, comment.text, &part);
        if (result == DISAGREES && !suits_a_neighbour(c, field, part.text)) {
            report(review, c, field, field->number, part.text);
        }
        unchecked += result == SAYS_NOTHING && spec != CB_NO_SPEC ? 1 : 0;
    }
    if (unchecked > 0) {
        cb_review_note(review, counters,
                       "id comments that name no known counter, and were not checked: %zu",
                       unchecked);
    }
}

/* Lines such as "# 145: Read Total". Steps are numbered alike, so only a whole name counts. */
static void check_legend(cb_review *review, const checker *c, const cb_node *at,
                         const char *lines) {
    for (size_t size = 0; lines != NULL && *lines != '\0'; lines += size + 1) {
        size = strcspn(lines, "\n");
        const phrase line = phrase_of(lines, size);
        uint64_t id = 0;
        const char *text = after_id(line.text, &id);
        const size_t spec = text != NULL ? spec_of(c, id) : CB_NO_SPEC;
        phrase part;
        size_t other = 0;
        if (spec != CB_NO_SPEC && !review->selected.specs.items[spec].unsampled &&
            check_comment(c, spec, text, &part) == DISAGREES &&
            (find_counter(c, part.text, &other) ||
             cb_counter_for_plan(review->catalog, &review->plan, part.text) != NULL ||
             cb_starts_with(part.text, "gpu."))) {
            report(review, c, at, id, part.text);
        }
    }
}

static void check_legends(cb_review *review, const checker *c, const cb_node *message) {
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        check_legend(review, c, field, field->above);
        check_legends(review, c, field);
    }
    check_legend(review, c, message, message->closing);
}

void cb_check_comments(cb_review *review) {
    checker c = checker_of(review, &review->arena);
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(review->file->root, &source)) != NULL;) {
        if (!cb_is_for_another_gpu(review, config)) {
            check_ids(review, &c, cb_node_first(config, "gpu_counter_config"));
        }
    }
    if (!review->takes_all) {
        check_legends(review, &c, review->file->root);
    }
    cb_map_free(&c.by_name);
}

/* cbridge's own lines, and a legend's line for one of the old ids. */
static bool is_about_old_device(const checker *c, const char *line, size_t size) {
    const phrase comment = phrase_of(line, size);
    phrase unused;
    uint64_t id = 0;
    size_t spec = 0;
    const char *name = after_id(comment.text, &id);
    return cb_starts_with(line, CB_COMMENT_MARK) ||
           (name != NULL && cb_layout_find(&c->review->layout, (int64_t)id, &spec) &&
            check_comment(c, spec, name, &unused) == AGREES);
}

static const char *lasting_comments(cb_arena *arena, const checker *c, const char *lines) {
    cb_buf kept = {0};
    for (size_t size = 0; lines != NULL && *lines != '\0'; lines += size) {
        size = strcspn(lines, "\n") + 1;
        cb_buf_append(&kept, lines, is_about_old_device(c, lines, size) ? 0 : size);
    }
    const char *copy = kept.size > 0 ? cb_arena_text(arena, kept.data) : NULL;
    arena->failed |= kept.failed;
    cb_buf_free(&kept);
    return copy;
}

static void drop_old_comments(cb_arena *arena, const checker *c, cb_node *field) {
    field->above = lasting_comments(arena, c, field->above);
    field->closing = lasting_comments(arena, c, field->closing);
    for (cb_node *member = field->first; member != NULL; member = member->next) {
        drop_old_comments(arena, c, member);
    }
}

void cb_drop_device_comments(const cb_review *review, cb_node *root, cb_arena *arena) {
    checker c = checker_of(review, arena);
    drop_old_comments(arena, &c, root);
    cb_map_free(&c.by_name);
}
