/* Whether the device's Perfetto can read a config: its syntax, and the names and age of fields. */
#include "base/text.h"
#include "bridge/explain/review.h"

enum { FIELD_TYPOS = 1, VALUE_TYPOS = 2, NAMES_IN_A_NOTE = 8 };

typedef struct {
    cb_review *review;
    size_t unknown;
    cb_buf unknown_names;
} walk;

static void check_syntax(cb_review *review) {
    for (size_t i = 0; i < review->file->quirks.count; i++) {
        const cb_quirk *quirk = &review->file->quirks.items[i];
        const cb_node at = {.line = quirk->line};
        cb_review_problem(
            review, &at, "the device's parser does not read %s%s", quirk->what,
            quirk->count > 1 ? cb_arena_printf(&review->arena, " (%zu times)", quirk->count) : "");
    }
    if (review->file->is_text && cb_profile_perfetto(review->profile) == CB_PERFETTO_ANDROID_9) {
        cb_review_problem(review, NULL, "Android 9 takes only binary configs");
    }
}

static const cb_field_info *member_near(const cb_field_info *parent, const char *name,
                                        size_t typos) {
    for (const cb_field_info *member = parent->members; member->name != NULL; member++) {
        if (cb_edit_distance(name, member->name, typos) <= typos) {
            return member;
        }
    }
    return NULL;
}

/* The message, `within` or below it, that has a field of that name; else NULL. */
static const cb_field_info *home_of(const cb_field_info *within, const char *name) {
    const cb_field_info *home = cb_member_named(within, name) != NULL ? within : NULL;
    for (const cb_field_info *m = within->members; home == NULL && m->name != NULL; m++) {
        home = m->type == CB_TYPE_MESSAGE ? home_of(m, name) : NULL;
    }
    return home;
}

/* It may be a later release's, and then goes unchecked. */
static void count_unknown(walk *w, const char *name) {
    if (w->unknown++ < NAMES_IN_A_NOTE && cb_given(name)) {
        cb_buf_join(&w->unknown_names, ", ", name);
    }
}

static void check_unknown_field(walk *w, const cb_node *message, const cb_node *field) {
    const cb_field_info *near = member_near(message->info, field->name, FIELD_TYPOS);
    const cb_field_info *home = home_of(message->info, field->name);
    home = home != NULL ? home : home_of(&cb_trace_config_info, field->name);
    if (near != NULL) {
        cb_review_problem(w->review, field, "%s is not a field; did you mean %s?", field->name,
                          near->name);
    } else if (home != NULL) {
        cb_review_problem(w->review, field, "%s is not a field of %s; it belongs in %s",
                          field->name, message->info->name, home->name);
    } else {
        count_unknown(w, field->name);
    }
}

static void check_unknown_value(walk *w, const cb_node *field) {
    const cb_field_info *near = member_near(field->info, field->text, VALUE_TYPOS);
    if (near != NULL) {
        cb_review_problem(w->review, field, "%s is not a value of %s; did you mean %s?",
                          field->text, field->name, near->name);
    } else {
        count_unknown(w, field->text);
    }
}

static void report_too_new(cb_review *review, const cb_node *field, const char *name) {
    const uint32_t since = cb_node_since(field);
    const bool surely = since > cb_profile_perfetto_at_most(review->profile);
    const bool is_text = review->file->is_text;
    const char *effect = surely ? "ignores it" : "may ignore it";
    if (is_text) {
        effect = surely ? "refuses the whole config; remove it" : "may refuse the whole config";
    }
    (is_text && surely ? cb_review_problem : cb_review_note)(
        review, field, "%s needs Perfetto v%u, so %s %s", name, (unsigned)since,
        cb_profile_perfetto_title(review->profile, &review->arena), effect);
}

static void check_fields(walk *w, const cb_node *message) {
    const uint32_t version = cb_profile_perfetto(w->review->profile);
    const char *reported = "";
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        const uint32_t since = cb_node_since(field);
        if (field->info == NULL) {
            check_unknown_field(w, message, field);
        } else if (field->info->type == CB_TYPE_ENUM && field->kind == CB_VALUE_WORD) {
            check_unknown_value(w, field);
        } else if (version != 0 && since > version) {
            const char *name = since > field->info->since
                                   ? cb_member_numbered(field->info, field->number)->name
                                   : field->name;
            /* counter_names has a check of its own. */
            if (!cb_equal(name, reported) && !cb_equal(name, "counter_names")) {
                report_too_new(w->review, field, name);
            }
            reported = name;
        } else if (field->info->type == CB_TYPE_MESSAGE) {
            check_fields(w, field);
        }
    }
}

void cb_review_fields(cb_review *review) {
    walk w = {.review = review};
    check_syntax(review);
    check_fields(&w, review->file->root);
    if (w.unknown > 0) {
        const bool named = w.unknown_names.size > 0;
        cb_review_note(review, NULL,
                       "fields that cbridge does not know, and did not check: %zu%s%s%s", w.unknown,
                       named ? " (" : "", cb_buf_text(&w.unknown_names), named ? ")" : "");
    }
    cb_buf_free(&w.unknown_names);
}
