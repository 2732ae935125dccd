#include "bridge/derive/checks.h"

#include "base/match.h"
#include "base/text.h"
#include "catalog/thresholds.h"

/* Counters that die partway are silent for this many rows, and this part of the busy time. */
enum { SILENT_ROWS = 10, SILENT_PARTS = 10 };

/* For a GPU whose vendor says nothing of it. */
static const cb_check ALIVE = {
    .relation = CB_RELATION_ALIVE,
    .cause =
        "every counter is 0, so they look blocked by the driver; `cbridge doctor` checks that"};

static bool any_matches(cb_strings globs, const char *name) {
    bool found = false;
    for (size_t i = 0; !found && i < globs.count; i++) {
        found = cb_glob(globs.items[i], name);
    }
    return found;
}

static const char *key_of(const cb_counter_set *set, size_t spec) {
    const cb_counter *counter = set->plan->matches.items[spec].counter;
    return counter != NULL ? counter->key : set->descriptor.specs.items[spec].name;
}

/* A clock or a constant reads the same whether the counters work or not. */
static bool is_gauge(const cb_counter_set *set, size_t spec) {
    return set->plan->matches.items[spec].reading == CB_READING_GAUGE;
}

static cb_check_result *add_result(cb_checks *checks, const cb_check *check,
                                   const cb_counter_set *set, cb_arena *arena) {
    cb_check_result *result =
        cb_arena_copy(arena, &(cb_check_result){.check = check, .set = set}, 1, sizeof *result);
    arena->failed |= result == NULL || !CB_PUSH(checks->results, result);
    return arena->failed ? NULL : result;
}

static void add_alive(cb_checks *checks, const cb_check *check, const cb_counter_set *set,
                      cb_arena *arena) {
    cb_check_result *result = add_result(checks, check, set, arena);
    for (uint32_t i = 0; result != NULL && i < set->descriptor.specs.count; i++) {
        if (set->descriptor.specs.items[i].unsampled || is_gauge(set, i)) {
            continue;
        }
        const cb_op *op = cb_arena_copy(arena, &(cb_op){CB_OP_INPUT, i, 0}, 1, sizeof *op);
        result->has_witness |= !any_matches(check->may_be_zero, key_of(set, i));
        arena->failed |=
            op == NULL || !CB_PUSH(checks->formulas, (cb_check_formula){.result = result,
                                                                        .right = {.ops = {op, 1}},
                                                                        .inputs = {&op->input, 1},
                                                                        .until_nonzero = true});
    }
}

static void add_relation(cb_checks *checks, const cb_bound_check *bound, const cb_counter_set *set,
                         cb_arena *arena) {
    const size_t left = bound->left.inputs.count, count = left + bound->right.inputs.count;
    uint32_t *inputs = cb_arena_alloc(arena, count, sizeof *inputs);
    for (size_t i = 0; inputs != NULL && i < count; i++) {
        inputs[i] = i < left ? bound->left.inputs.items[i] : bound->right.inputs.items[i - left];
    }
    const cb_check_formula formula = {add_result(checks, bound->check, set, arena),
                                      bound->left.program,
                                      bound->right.program,
                                      {inputs, count},
                                      false};
    arena->failed |= !CB_PUSH(checks->formulas, formula);
}

void cb_checks_list(cb_checks *checks, cb_counters *counters) {
    for (size_t s = 0; s < counters->sets.count; s++) {
        const cb_counter_set *set = &counters->sets.items[s];
        const cb_check *alive = set->model.on_gpu ? &ALIVE : NULL;
        for (size_t i = 0; i < set->plan->checks.count; i++) {
            const cb_bound_check *bound = &set->plan->checks.items[i];
            if (bound->check->relation == CB_RELATION_ALIVE) {
                alive = bound->check;
            } else {
                add_relation(checks, bound, set, &counters->arena);
            }
        }
        if (alive != NULL) {
            add_alive(checks, alive, set, &counters->arena);
        }
    }
}

void cb_check_add_row(cb_check_sums *sums, double left, double right, double weight) {
    sums->left += left * weight;
    sums->right += right * weight;
    if (left > 0) {
        sums->busy += weight;
        sums->silent = right == 0 ? sums->silent + weight : 0;
        sums->silent_rows = right == 0 ? sums->silent_rows + 1 : 0;
        if (sums->silent_rows >= SILENT_ROWS) {
            sums->longest_silent = fmax(sums->longest_silent, sums->silent);
        }
    }
}

static bool fails(const cb_check_result *result) {
    const cb_check_sums *sums = &result->sums;
    const double left = sums->left, right = sums->right;
    const double tolerance = isnan(result->check->tolerance) ? 0 : result->check->tolerance / 100;
    switch (result->check->relation) {
    case CB_RELATION_EQUAL:
        return fabs(left - right) > tolerance * fmax(fabs(left), fabs(right));
    case CB_RELATION_AT_MOST:
        return left > right + tolerance * fabs(right);
    case CB_RELATION_IMPLIES:
        return sums->busy > 0 && (right == 0 || sums->longest_silent * SILENT_PARTS >= sums->busy);
    default:
        return result->has_witness && left > 0 && right == 0;
    }
}

static bool is_suspect(const cb_check *check, const cb_derived_track *item) {
    bool suspect = item->track.unified && any_matches(check->suspects, item->track.base);
    for (size_t i = 0; !suspect && i < item->inputs.count; i++) {
        const uint32_t spec = item->inputs.items[i];
        suspect = check->relation == CB_RELATION_ALIVE
                      ? !is_gauge(item->set, spec)
                      : any_matches(check->suspects, key_of(item->set, spec));
    }
    return suspect;
}

void cb_checks_judge(const cb_checks *checks, const cb_derived_tracks *tracks,
                     const cb_catalog *catalog) {
    const double strays = cb_threshold_value(catalog, "range.strays");
    size_t first = 0;
    for (size_t t = 0; t < tracks->count; t++) {
        cb_derived_track *item = &tracks->items[t];
        cb_track *track = &item->track;
        /* Both lists follow the order of the sets. */
        while (item->set != NULL && first < checks->results.count &&
               checks->results.items[first]->set < item->set) {
            first++;
        }
        for (size_t i = first;
             item->set != NULL && !cb_given(track->unreliable) && i < checks->results.count &&
             checks->results.items[i]->set == item->set;
             i++) {
            const cb_check_result *result = checks->results.items[i];
            track->unreliable =
                fails(result) && is_suspect(result->check, item) ? result->check->cause : "";
        }
        if (!cb_given(track->unreliable) &&
            (double)track->implausible > strays * (double)track->values) {
            track->unreliable = "it is often outside its plausible range, so check the counters' "
                                "units and constants";
        }
    }
}
