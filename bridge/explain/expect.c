#include "bridge/explain/expect.h"

#include "base/text.h"
#include "catalog/lookup.h"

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

/* Says which selected id gives the metric or is the counter on another device; else "". */
static const char *stand_in(cb_review *review, const char *metric, const cb_counter *counter) {
    for (size_t i = 0; i < review->selected.specs.count; i++) {
        const cb_spec *spec = &review->selected.specs.items[i];
        size_t at = 0;
        for (const cb_counter *other;
             !spec->unsampled && (other = cb_next_meaning(review, i, &at)) != NULL;) {
            if (other == counter || cb_counter_feeds(review->catalog, other, metric)) {
                return cb_arena_printf(
                    &review->arena, "; id %" PRId64 " is \"%s\" on %s, but \"%s\" here", spec->id,
                    other->name, review->catalog->id_tables.items[at - 1].name, spec->name);
            }
        }
    }
    return "";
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
        cb_review_problem(review, NULL, "expected %s, but the config lacks %s%s", choice->name,
                          cb_buf_text(&lacking), stand_in(review, choice->name, NULL));
    }
    cb_buf_free(&lacking);
}

static void note_extras(cb_review *review, const bool *serves) {
    cb_buf extras = {0};
    for (size_t i = 0; !review->takes_all && i < review->selected.specs.count; i++) {
        if (!review->selected.specs.items[i].unsampled && !serves[i]) {
            add_spec(&extras, &review->selected.specs.items[i]);
        }
    }
    if (extras.size > 0) {
        cb_review_note(review, NULL, "selected but not expected: %s", cb_buf_text(&extras));
    }
    cb_buf_free(&extras);
}

static void check_omission(cb_review *review, const cb_omission *omission) {
    const char *name = omission->name;

    const cb_counter *counter =
        name[0] == '"'
            ? cb_counter_for_plan(review->catalog, &review->plan,
                                  cb_arena_span(&review->arena, name + 1, strlen(name) - 2))
            : NULL;
    cb_review_problem(review, NULL, "expected %s, but it %s%s", name, omission->why,
                      stand_in(review, name, counter));
}

static void check_kernel_metric(cb_review *review, const char *metric) {
    const char *wanted = NULL;
    size_t at = 0;
    for (const cb_kernel_signal *s;
         (s = cb_next_signal_of(review->catalog, metric, &at)) != NULL;) {
        if (cb_asks_for_kernel_signal(review->file->root, s)) {
            cb_review_note(review, NULL, "%s comes from the kernel, if the driver sends it",
                           metric);
            return;
        }
        wanted = wanted != NULL ? wanted : cb_given(s->event) ? s->event : s->data_source;
    }
    cb_review_problem(review, NULL, "expected %s, but the config lacks a kernel signal such as %s",
                      metric, wanted);
}

static void check_unverified(cb_review *review, const cb_selection *expected) {
    for (size_t i = 0; i < expected->unverified.count; i++) {
        const char *name = expected->unverified.items[i];
        if (!cb_equal(name, "*") && !cb_same_name(name, "default")) {
            cb_review_problem(review, NULL,
                              "expected %s, which cannot be shown: %s lists its counters only in a "
                              "trace; give such a trace as --device",
                              name, cb_selection_producer(expected));
            return;
        }
    }
    if (expected->unverified.count > 0 &&
        cb_source_asking(review->file->root, CB_SIGNAL_GPU_COUNTERS) == NULL) {
        cb_review_problem(review, NULL, "expected counters, but the config lacks their source");
    }
}

static void check_omissions(cb_review *review, const cb_selection *expected) {
    const bool gives_some = expected->choices.count > 0 || expected->unverified.count > 0 ||
                            expected->kernel_metrics.count > 0;
    const size_t before = review->problems.count;
    for (size_t i = 0; i < expected->omissions.count; i++) {
        if (expected->omissions.items[i].through == NULL) {
            check_omission(review, &expected->omissions.items[i]);
        }
    }
    /* A set holds other vendors' metrics too, so one that the device surely lacks counts only when
     * the set gives nothing. */
    for (size_t i = 0; i < expected->omissions.count && review->problems.count == before; i++) {
        if (expected->omissions.items[i].unknown || !gives_some) {
            check_omission(review, &expected->omissions.items[i]);
        }
    }
    for (size_t i = 0; i < expected->profiler_counters.count; i++) {
        const cb_profiler_counter *counter = &expected->profiler_counters.items[i];
        if (counter->outright || (i == 0 && !gives_some)) {
            cb_review_problem(review, NULL, "expected %s, but Perfetto cannot record it",
                              counter->wanted_for);
        }
    }
}

bool cb_check_expected(cb_review *review, cb_strings terms, cb_diag *diag) {
    bool *serves = cb_arena_alloc(&review->arena, review->selected.specs.count, sizeof *serves);
    if (serves == NULL) {
        return cb_fail_memory(diag);
    }
    cb_selection expected;
    bool ok = cb_selection_start(&expected, review->catalog, review->profile, &review->plan, diag);
    expected.takes_kernel = true;
    ok = ok && cb_select_terms(&expected, terms, diag);
    if (ok && expected.choices.count + expected.omissions.count + expected.unverified.count +
                      expected.kernel_metrics.count + expected.profiler_counters.count ==
                  0) {
        ok = cb_fail_usage(diag, "--expect names no metric");
    }
    for (size_t i = 0; ok && i < expected.choices.count; i++) {
        check_choice(review, &expected.choices.items[i], serves);
    }
    for (size_t i = 0; ok && i < expected.kernel_metrics.count; i++) {
        const char *name = expected.kernel_metrics.items[i].name;
        /* A set's counters do not depend on the kernel's signals beside them. */
        if (expected.choices.count == 0 || expected.kernel_metrics.items[i].outright) {
            check_kernel_metric(review, name);
        }
    }
    if (ok) {
        note_extras(review, serves);
        check_unverified(review, &expected);
        check_omissions(review, &expected);
    }
    cb_selection_free(&expected);
    return ok && (!review->arena.failed || cb_fail_memory(diag));
}
