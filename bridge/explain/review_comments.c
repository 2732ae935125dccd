/* An id that exists on two devices can mean two things. Its comment says which its author meant. */
#include "base/text.h"
#include "bridge/explain/comment_check.h"

#include <inttypes.h>

static size_t spec_of(const cb_judge *judge, uint64_t id) {
    size_t spec = 0;
    return cb_layout_find(&judge->review->layout, (int64_t)id, &spec) ? spec : CB_NO_SPEC;
}

/* The comment on its line, else the line above, unless that may head a group or is a legend's. */
static const char *comment_on(const cb_node *field) {
    const cb_node *next = cb_node_next(field);
    uint64_t id = 0;
    if (field->beside != NULL) {
        const char *rest = cb_after_id(field->beside, &id);
        return rest != NULL && id == field->number ? rest : field->beside;
    }
    if (field->above == NULL || (next != NULL && next->above == NULL && next->beside == NULL)) {
        return NULL;
    }
    const char *line = field->above + strlen(field->above) - 1;
    while (line > field->above && line[-1] != '\n') {
        line--;
    }
    return cb_after_id(line, &id) == NULL ? line : NULL;
}

/* After a list, one comment speaks of all the ids on its line. */
static bool suits_a_neighbour(const cb_judge *judge, const cb_node *field, const char *claim) {
    for (const cb_node *f = field->previous; f != NULL && f->line == field->line; f = f->previous) {
        cb_phrase unused;
        if (f->info == field->info &&
            cb_judge_comment(judge, spec_of(judge, f->number), claim, &unused) == CB_AGREES) {
            return true;
        }
    }
    return false;
}

static void report(cb_review *review, const cb_judge *judge, const cb_node *at, uint64_t id,
                   const char *claim) {
    const cb_spec *specs = judge->descriptor->specs.items;
    const size_t spec = spec_of(judge, id);
    size_t meant = 0;
    const char *actual = "not that";
    const char *remedy = "";
    if (spec != CB_NO_SPEC) {
        actual = cb_arena_printf(&review->arena, "\"%s\"", specs[spec].name);
    }
    if (cb_judge_find(judge, claim, &meant)) {
        remedy = cb_arena_printf(&review->arena, "; that counter is id %" PRId64 " here",
                                 specs[meant].id);
    }
    cb_review_problem(review, at,
                      "id %" PRIu64 " is %s on this device, but its comment says \"%s\"%s", id,
                      actual, claim, remedy);
    review->contradictions++;
}

static void check_ids(cb_review *review, const cb_judge *judge, const cb_node *counters) {
    size_t unchecked = 0;
    for (const cb_node *field = cb_node_first(counters, "counter_ids"); field != NULL;
         field = cb_node_next(field)) {
        const char *text = comment_on(field);
        if (text == NULL || strstr(text, "counter_ids") != NULL) {
            continue;
        }
        const size_t spec = spec_of(judge, field->number);
        const cb_phrase comment = cb_phrase_of(text, strlen(text));
        cb_phrase claim = {""};
        const cb_agreement result = cb_judge_comment(judge, spec, comment.text, &claim);
        if (result == CB_DISAGREES && !suits_a_neighbour(judge, field, claim.text)) {
            report(review, judge, field, field->number, claim.text);
        }
        unchecked += result == CB_SAYS_NOTHING && spec != CB_NO_SPEC ? 1 : 0;
    }
    if (unchecked > 0) {
        cb_review_note(review, counters,
                       "id comments that name no known counter, and were not checked: %zu",
                       unchecked);
    }
}

/* Lines such as "# 145: Read Total". Steps are numbered alike, so only a whole name counts. */
static void check_legend(cb_review *review, const cb_judge *judge, const cb_node *at,
                         const char *lines) {
    for (size_t size = 0; lines != NULL && *lines != '\0'; lines += size + 1) {
        size = strcspn(lines, "\n");
        const cb_phrase line = cb_phrase_of(lines, size);
        uint64_t id = 0;
        const char *text = cb_after_id(line.text, &id);
        const size_t spec = text != NULL ? spec_of(judge, id) : CB_NO_SPEC;
        cb_phrase claim;
        size_t other = 0;
        if (spec != CB_NO_SPEC && !review->selected.specs.items[spec].unsampled &&
            cb_judge_comment(judge, spec, text, &claim) == CB_DISAGREES &&
            (cb_judge_find(judge, claim.text, &other) ||
             cb_counter_for_plan(review->catalog, &review->plan, claim.text) != NULL ||
             cb_starts_with(claim.text, "gpu."))) {
            report(review, judge, at, id, claim.text);
        }
    }
}

static void check_legends(cb_review *review, const cb_judge *judge, const cb_node *message) {
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        check_legend(review, judge, field, field->above);
        check_legends(review, judge, field);
    }
    check_legend(review, judge, message, message->closing);
}

void cb_review_comments(cb_review *review) {
    cb_judge judge;
    cb_judge_start(&judge, review, &review->arena);
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(review->file->root, &source)) != NULL;) {
        if (!cb_is_for_another_gpu(review, config)) {
            check_ids(review, &judge, cb_node_first(config, "gpu_counter_config"));
        }
    }
    if (!review->takes_all) {
        check_legends(review, &judge, review->file->root);
    }
    cb_judge_free(&judge);
}
