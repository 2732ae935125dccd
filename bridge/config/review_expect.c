/* --expect: whether a config gives what its user thinks it gives. */
#include "base/text.h"
#include "bridge/config/review.h"

#include <inttypes.h>

/* The binding of the same track among those that the config gives; else NULL. */
static const cb_binding *given_binding(const cb_review *review, const cb_binding *wanted) {
    for (size_t i = 0; wanted != NULL && i < review->given.bindings.count; i++) {
        const cb_binding *binding = &review->given.bindings.items[i];
        if (binding->metric == wanted->metric && cb_binding_recordable(binding) &&
            cb_equal(binding->mapping->instance, wanted->mapping->instance)) {
            return binding;
        }
    }
    return NULL;
}

static void add_spec(cb_buf *list, const cb_spec *spec) {
    cb_buf_printf(list, "%sid %" PRId64 " (\"%s\")", list->size > 0 ? ", " : "", spec->id,
                  spec->name);
}

/* Marks the specs that serve the choice. */
static void check_choice(cb_review *review, const cb_choice *choice, bool *serves) {
    const cb_spec *specs = review->selected.specs.items;
    const cb_binding *given = given_binding(review, choice->binding);
    const uint32_t *inputs = given != NULL ? given->inputs.items : choice->inputs.items;
    cb_buf lacking = {0};
    for (size_t i = 0; i < (given != NULL ? given->inputs.count : choice->inputs.count); i++) {
        serves[inputs[i]] = true;
        if (specs[inputs[i]].unsampled) {
            add_spec(&lacking, &specs[inputs[i]]);
        }
    }
    if (lacking.size > 0) {
        cb_review_problem(review, NULL, "expected %s, but the config lacks %s", choice->name,
                          cb_buf_text(&lacking));
    }
    cb_buf_free(&lacking);
}

/* True when there are any. */
static bool note_extras(cb_review *review, const bool *serves) {
    cb_buf extras = {0};
    for (size_t i = 0; i < review->selected.specs.count; i++) {
        if (!review->selected.specs.items[i].unsampled && !serves[i]) {
            add_spec(&extras, &review->selected.specs.items[i]);
        }
    }
    const bool any = extras.size > 0;
    if (any) {
        cb_review_note(review, NULL, "selected but not expected: %s", cb_buf_text(&extras));
    }
    cb_buf_free(&extras);
    return any;
}

static bool has_unverified(const cb_review *review) {
    for (size_t i = 0; review->may_have_more && i < review->counters.count; i++) {
        if (review->counters.items[i].spec == CB_NO_SPEC) {
            return true;
        }
    }
    return false;
}

static void check_omissions(cb_review *review, const cb_selection *expected, bool unsure) {
    for (size_t i = 0; i < expected->omissions.count; i++) {
        const cb_omission *omission = &expected->omissions.items[i];
        /* A set holds other vendors' metrics too, so it counts only when it gives nothing. */
        if (omission->through != NULL && (expected->choices.count > 0 || i > 0)) {
            continue;
        }
        if (unsure && omission->name[0] != '"') {
            cb_review_note(review, NULL, "expected %s, which is unverified: it %s", omission->name,
                           omission->why);
        } else {
            cb_review_problem(review, NULL, "expected %s, but it %s", omission->name,
                              omission->why);
        }
    }
    for (size_t i = 0; i < expected->profiler_counters.count; i++) {
        const cb_profiler_counter *counter = &expected->profiler_counters.items[i];
        if (counter->outright || (i == 0 && expected->choices.count == 0)) {
            cb_review_problem(review, NULL, "expected %s, but Perfetto cannot record it",
                              counter->wanted_for);
        }
    }
}

bool cb_review_expect(cb_review *review, cb_strings terms, cb_diag *diag) {
    bool *serves = cb_arena_alloc(&review->arena, review->selected.specs.count, sizeof *serves);
    if (serves == NULL) {
        return cb_fail_memory(diag);
    }
    cb_selection expected;
    bool ok =
        cb_selection_start(&expected, review->catalog, review->profile, &review->plan, diag) &&
        cb_select_terms(&expected, terms, diag);
    if (ok &&
        expected.choices.count + expected.omissions.count + expected.profiler_counters.count == 0) {
        ok = cb_fail_usage(diag, "--expect names no metric");
    }
    for (size_t i = 0; ok && i < expected.choices.count; i++) {
        check_choice(review, &expected.choices.items[i], serves);
    }
    if (ok) {
        /* An unverified id may be the missing one, unless a known id is there in its place. */
        const bool extras = note_extras(review, serves);
        check_omissions(review, &expected, !extras && has_unverified(review));
    }
    cb_selection_free(&expected);
    return ok && (!review->arena.failed || cb_fail_memory(diag));
}
