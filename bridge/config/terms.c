/* The words of --metrics: metrics, sets, counter names, ids, globs and `default`. */
#include "base/text.h"
#include "bridge/config/selection.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

enum { MOST_TYPOS = 3, SHORTEST_STEM = 4, MOST_COMMAS_IN_A_NAME = 3 };

bool cb_spec_answers_to(const cb_descriptor *descriptor, const cb_plan *plan, size_t spec,
                        const char *name) {
    const cb_counter *counter = plan->matches.items[spec].counter;
    if (cb_same_name(descriptor->specs.items[spec].name, name)) {
        return true;
    }
    for (size_t i = 0; counter != NULL && i < counter->aliases.count; i++) {
        if (cb_same_name(counter->aliases.items[i].name, name)) {
            return true;
        }
    }
    return counter != NULL &&
           (cb_same_name(counter->name, name) || cb_same_name(counter->key, name));
}

const cb_counter *cb_counter_for_plan(const cb_catalog *catalog, const cb_plan *plan,
                                      const char *name) {
    const cb_index entries = cb_index_range(catalog->by_name, name);
    const cb_counter *found = NULL;
    for (size_t i = 0; i < entries.count && !cb_producer_has(plan, found); i++) {
        const cb_counter *counter = &catalog->counters.items[entries.items[i].counter];
        if (cb_same_name(cb_indexed_name(catalog, entries.items[i]), name)) {
            found = counter;
        }
    }
    return found;
}

bool cb_producer_has(const cb_plan *plan, const cb_counter *counter) {
    return counter != NULL && plan->vendor != NULL &&
           cb_equal(counter->vendor, plan->vendor->name) &&
           cb_applies_to_producer(counter->producers, plan->producer);
}

bool cb_counter_feeds(const cb_catalog *catalog, const cb_counter *counter, const char *metric) {
    for (size_t i = 0; counter != NULL && i < counter->mappings.count; i++) {
        if (cb_equal(catalog->mappings.items[counter->mappings.items[i]].metric, metric)) {
            return true;
        }
    }
    return false;
}

/* "gpu.texture" gives "gpu.texture.*", and "Read Total" gives "Read Total (Bytes/sec)". */
static const char *complete(const cb_catalog *catalog, const cb_descriptor *descriptor,
                            const char *term, cb_arena *arena) {
    const size_t size = strlen(term);
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const char *name = catalog->metrics.items[i].name;
        if (cb_starts_with(name, term) && name[size] == '.') {
            return cb_arena_printf(arena, "%s.*", term);
        }
    }
    for (size_t i = 0; size >= SHORTEST_STEM && i < descriptor->specs.count; i++) {
        if (strcasestr(descriptor->specs.items[i].name, term) != NULL) {
            return descriptor->specs.items[i].name;
        }
    }
    return NULL;
}

const char *cb_suggest_term(const cb_catalog *catalog, const cb_descriptor *descriptor,
                            const char *term, cb_arena *arena) {
    const cb_metric *metric = cb_suggest_metric(catalog, term);
    const char *best = complete(catalog, descriptor, term, arena);
    best = best == NULL && metric != NULL ? metric->name : best;
    size_t limit = strlen(term) / 3 < MOST_TYPOS ? strlen(term) / 3 : MOST_TYPOS;
    for (size_t i = 0; limit > 0 && i < catalog->sets.count + descriptor->specs.count; i++) {
        const char *name = i < catalog->sets.count
                               ? catalog->sets.items[i].name
                               : descriptor->specs.items[i - catalog->sets.count].name;
        const size_t distance = cb_edit_distance(term, name, limit);
        if (distance <= limit) {
            best = name;
            limit = distance > 0 ? distance - 1 : 0;
        }
    }
    return best != NULL ? cb_arena_printf(arena, "; did you mean \"%s\"?", best) : "";
}

/* The specs of that name: its own if any has it, else the catalog's other spellings. */
static size_t find_named(const cb_descriptor *descriptor, const cb_plan *plan, const char *name,
                         size_t *spec, cb_buf *ids) {
    size_t count = 0;
    for (int loose = 0; loose < 2 && count == 0; loose++) {
        for (size_t i = 0; i < descriptor->specs.count; i++) {
            if (loose ? cb_spec_answers_to(descriptor, plan, i, name)
                      : cb_same_name(descriptor->specs.items[i].name, name)) {
                cb_buf_printf(ids, "%s%" PRId64, count++ > 0 ? ", " : "",
                              descriptor->specs.items[i].id);
                *spec = i;
            }
        }
    }
    return count;
}

static bool find_numbered(const cb_descriptor *descriptor, const char *number, size_t *spec) {
    int64_t id = 0;
    const bool is_number = cb_parse_int(number, &id);
    for (*spec = 0; is_number && *spec < descriptor->specs.count; ++*spec) {
        if (descriptor->specs.items[*spec].id == id) {
            return true;
        }
    }
    return false;
}

/* "qcom:4098" gives "4098". A bare id is the GPU's, unless only the profiler is asked. */
static const char *id_in(cb_selection *selection, const cb_offer *offer, const char *term) {
    const char *colon = strchr(term, ':');
    if (colon == NULL) {
        return offer == NULL || selection->only_profiler != NULL ? term : "";
    }
    const cb_vendor_info *vendor = cb_find_vendor(
        selection->catalog, cb_arena_span(&selection->arena, term, (size_t)(colon - term)));
    const cb_plan *plan = offer != NULL ? &offer->plan : selection->plan;
    return vendor != NULL && vendor == plan->vendor ? colon + 1 : "";
}

/* From the profiler's offer, or with NULL from the GPU. False when the term names no counter. */
static bool select_counter(cb_selection *selection, const cb_offer *offer, const char *term) {
    const cb_descriptor *descriptor =
        offer != NULL ? &offer->descriptor : &selection->profile->descriptor;
    size_t spec = 0;
    cb_buf ids = {0};
    size_t count =
        find_named(descriptor, offer != NULL ? &offer->plan : selection->plan, term, &spec, &ids);
    if (count == 0 && find_numbered(descriptor, id_in(selection, offer, term), &spec)) {
        count = 1;
    }
    if (count > 1) {
        cb_select_nothing(selection, term,
                          cb_arena_printf(&selection->arena,
                                          "is ambiguous: ids %s have that name; select one by id",
                                          cb_buf_text(&ids)),
                          NULL);
    } else if (count == 1 && offer != NULL) {
        cb_select_offered(selection, spec, NULL);
    } else if (count == 1) {
        cb_select_spec(selection, spec);
    }
    cb_buf_free(&ids);
    return count > 0;
}

static bool select_matching_metrics(cb_selection *selection, const char *glob, int flags,
                                    const char *through, size_t *matched, cb_diag *diag) {
    for (size_t i = 0; i < selection->catalog->metrics.count; i++) {
        const cb_metric *metric = &selection->catalog->metrics.items[i];
        if (fnmatch(glob, metric->name, flags) == 0) {
            ++*matched;
            if (!cb_select_metric(selection, metric, through, diag)) {
                return false;
            }
        }
    }
    return true;
}

/* Metrics are in lower case, so "*Fragment*" means counters, unless it matches none. */
static bool select_glob(cb_selection *selection, const char *glob, cb_diag *diag) {
    const cb_offer *offer = NULL;
    if (selection->only_profiler != NULL && !cb_selection_offer(selection, &offer, diag)) {
        return false;
    }
    const cb_descriptor *descriptor =
        offer != NULL ? &offer->descriptor : &selection->profile->descriptor;
    size_t matched = 0;
    bool ok = select_matching_metrics(selection, glob, 0, glob, &matched, diag);
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        if (fnmatch(glob, descriptor->specs.items[i].name, FNM_CASEFOLD) != 0) {
            continue;
        }
        matched++;
        if (offer != NULL) {
            cb_select_offered(selection, i, glob);
        } else {
            cb_select_spec(selection, i);
        }
    }
    if (ok && matched == 0) {
        ok = select_matching_metrics(selection, glob, FNM_CASEFOLD, glob, &matched, diag);
    }
    if (matched == 0 && selection->unlisted) {
        cb_select_unverified(selection, glob);
    } else if (matched == 0) {
        cb_select_nothing(selection, glob, "matches no metric and no counter", glob);
    }
    return ok;
}

static bool select_set(cb_selection *selection, const cb_metric_set *set, cb_diag *diag) {
    size_t matched = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < set->metrics.count; i++) {
        ok =
            select_matching_metrics(selection, set->metrics.items[i], 0, set->name, &matched, diag);
    }
    return ok;
}

static void select_default(cb_selection *selection) {
    const cb_descriptor *descriptor = &selection->profile->descriptor;
    bool found = false;
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        if (descriptor->specs.items[i].by_default) {
            cb_select_spec(selection, i);
            found = true;
        }
    }
    if (selection->unlisted) {
        cb_select_unverified(selection, "default");
    } else if (!found) {
        cb_select_nothing(selection, "default",
                          "is the descriptor's own choice, and this one marks no counter; name "
                          "counters with --metrics, or take all with --metrics '*'",
                          "default");
    }
}

/* All that the GPU has, without a word about all that it lacks. */
static bool select_everything(cb_selection *selection, cb_diag *diag) {
    const cb_plan *plan = selection->plan;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->bindings.count; i++) {
        ok = !cb_binding_recordable(&plan->bindings.items[i]) ||
             cb_select_metric(selection, plan->bindings.items[i].metric, "*", diag);
    }
    for (size_t i = 0; i < selection->profile->descriptor.specs.count; i++) {
        cb_select_spec(selection, i);
    }
    return ok;
}

static void select_unknown(cb_selection *selection, const char *term) {
    const cb_descriptor *descriptor = selection->only_profiler != NULL
                                          ? &selection->offer.descriptor
                                          : &selection->profile->descriptor;
    cb_arena *arena = &selection->arena;
    const char *advice = cb_suggest_term(selection->catalog, descriptor, term, arena);
    if (!cb_given(advice) && selection->only_profiler == NULL && !selection->unlisted) {
        advice = cb_selection_shortfall(selection);
    }
    cb_select_nothing(selection, cb_arena_printf(arena, "\"%s\"", term),
                      cb_arena_printf(arena, "is no metric, set or counter of this device%s",
                                      cb_given(advice) ? advice : "; try `cbridge catalog search`"),
                      NULL);
}

static const char *lower_case(cb_arena *arena, const char *text) {
    char *copy = cb_arena_copy(arena, text, strlen(text) + 1, 1);
    for (char *at = copy; at != NULL && *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return copy != NULL ? copy : "";
}

static bool select_term(cb_selection *selection, const char *term, cb_diag *diag) {
    const char *word = lower_case(&selection->arena, term);
    const cb_metric *metric = cb_find_metric(selection->catalog, word);
    const cb_metric_set *set = cb_find_set(selection->catalog, word);
    const bool from_gpu = selection->only_profiler == NULL;
    if (metric != NULL) {
        return cb_select_metric(selection, metric, NULL, diag);
    }
    /* A counter may be called "Compute", which leaves "compute" to the set. */
    if ((set == NULL || !cb_equal(word, term)) && from_gpu &&
        select_counter(selection, NULL, term)) {
        return true;
    }
    if (set != NULL) {
        return select_set(selection, set, diag);
    }
    if (from_gpu && cb_equal(word, "default")) {
        select_default(selection);
        return true;
    }
    if (cb_equal(term, "*") && selection->profile->descriptor.specs.count > 0) {
        return select_everything(selection, diag);
    }
    if (selection->unlisted &&
        cb_producer_has(selection->plan,
                        cb_counter_for_plan(selection->catalog, selection->plan, term))) {
        cb_select_unverified(selection, term);
        return true;
    }
    if (strpbrk(term, "*?[") != NULL) {
        return select_glob(selection, term, diag);
    }
    const cb_offer *offer = NULL;
    if (!cb_selection_offer(selection, &offer, diag)) {
        return false;
    }
    if (offer == NULL || !select_counter(selection, offer, term)) {
        select_unknown(selection, term);
    }
    return true;
}

/* Selects a counter whose name holds commas, and gives how many terms it took; else 0. */
static size_t select_with_commas(cb_selection *selection, const char *const *terms, size_t count) {
    cb_buf name = {0};
    size_t taken = 0;
    for (size_t i = 0; taken == 0 && i < count && i <= MOST_COMMAS_IN_A_NAME; i++) {
        cb_buf_join(&name, ", ", terms[i]);
        if (i > 0 &&
            select_counter(selection, NULL, cb_arena_text(&selection->arena, cb_buf_text(&name)))) {
            taken = i + 1;
        }
    }
    cb_buf_free(&name);
    return taken;
}

bool cb_select_terms(cb_selection *selection, cb_strings lists, cb_diag *diag) {
    for (size_t i = 0; i < lists.count; i++) {
        const cb_strings terms = cb_split(&selection->arena, lists.items[i], ',');
        for (size_t j = 0, taken; j<terms.count; j += taken> 0 ? taken : 1) {
            taken = select_with_commas(selection, terms.items + j, terms.count - j);
            if (taken == 0 && !select_term(selection, terms.items[j], diag)) {
                return false;
            }
        }
    }
    return !selection->arena.failed || cb_fail_memory(diag);
}
