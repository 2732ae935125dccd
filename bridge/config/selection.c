#include "bridge/config/selection.h"

#include "base/text.h"
#include "bridge/config/kernel_signals.h"
#include "catalog/lookup.h"
#include "catalog/terms.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NAMES_IN_A_WARNING = 2 };

#define UNTIL_PROBED "unknown until the device is probed; run `cbridge probe -o phone.json`"

bool cb_is_context(const cb_metric *metric) {
    return cb_equal(metric->name, "gpu.utilization") || cb_equal(metric->name, "gpu.memory.size");
}

bool cb_binding_recordable(const cb_binding *binding) {
    return binding->status == CB_BINDING_READY || binding->status == CB_BINDING_NEEDS_CONSTANT;
}

const char *cb_binding_name(const cb_binding *binding, cb_arena *arena) {
    return cb_given(binding->mapping->instance)
               ? cb_arena_printf(arena, "%s [%s]", binding->metric->name,
                                 binding->mapping->instance)
               : binding->metric->name;
}

bool cb_binding_uses(const cb_binding *binding, size_t spec) {
    for (size_t i = 0; i < binding->inputs.count; i++) {
        if (binding->inputs.items[i] == spec) {
            return true;
        }
    }
    return false;
}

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

cb_strings cb_counter_names(const cb_descriptor *descriptor, cb_arena *arena) {
    const char **names = cb_arena_alloc(arena, descriptor->specs.count, sizeof *names);
    for (size_t i = 0; names != NULL && i < descriptor->specs.count; i++) {
        names[i] = descriptor->specs.items[i].name;
    }
    return (cb_strings){names, names != NULL ? descriptor->specs.count : 0};
}

const char *cb_selection_producer(const cb_selection *selection) {
    const cb_producer *producer = selection->plan->producer;
    return producer != NULL && producer->omit_ids ? producer->title
                                                  : selection->profile->counter_source;
}

bool cb_selection_start(cb_selection *selection, const cb_catalog *catalog,
                        const cb_profile *profile, const cb_plan *plan, cb_diag *diag) {
    *selection = (cb_selection){.catalog = catalog, .profile = profile, .plan = plan};
    selection->omit_ids = plan->producer != NULL && plan->producer->omit_ids;
    selection->unlisted = selection->omit_ids && profile->descriptor.specs.count == 0;
    selection->has_binding = cb_arena_alloc(&selection->arena, plan->bindings.count, sizeof(bool));
    selection->has_spec =
        cb_arena_alloc(&selection->arena, profile->descriptor.specs.count, sizeof(bool));
    return (!selection->arena.failed || cb_fail_memory(diag)) &&
           cb_layout_build(&selection->layout, &profile->descriptor, diag);
}

void cb_selection_free(cb_selection *selection) {
    free(selection->choices.items);
    free(selection->omissions.items);
    free(selection->unverified.items);
    free(selection->kernel_metrics.items);
    free(selection->profiler_counters.items);
    cb_offer_free(&selection->offer);
    cb_layout_free(&selection->layout);
    cb_arena_free(&selection->arena);
    *selection = (cb_selection){0};
}

/* Sets `*offer` to what the vendor's profiler gives, or to NULL without one. */
static bool load_offer(cb_selection *selection, const cb_offer **offer, cb_diag *diag) {
    const cb_vendor *vendor =
        selection->only_profiler != NULL ? selection->only_profiler : cb_profiler_vendor(NULL);
    const cbridge_capture_options *options = selection->options;
    const bool narrowed =
        options != NULL && (selection->only_profiler != NULL || options->capabilities.count > 0 ||
                            cb_given(options->system));
    *offer = vendor != NULL ? &selection->offer : NULL;
    return selection->offer.vendor == vendor ||
           cb_offer_build(&selection->offer, selection->catalog, vendor, narrowed ? options : NULL,
                          diag);
}

static void omit(cb_selection *selection, cb_omission omission) {
    for (size_t i = 0; i < selection->omissions.count; i++) {
        cb_omission *earlier = &selection->omissions.items[i];
        if (cb_equal(earlier->name, omission.name)) {
            earlier->through = omission.through != NULL ? earlier->through : NULL;
            return;
        }
    }
    selection->arena.failed |= !CB_PUSH(selection->omissions, omission);
}

static void select_nothing(cb_selection *selection, const char *name, const char *why,
                           const char *through) {
    omit(selection, (cb_omission){name, why, through, false});
}

static void select_unverified(cb_selection *selection, const char *name) {
    const cb_strings earlier = {selection->unverified.items, selection->unverified.count};
    selection->arena.failed |=
        !cb_strings_contain(earlier, name) && !CB_PUSH(selection->unverified, name);
}

void cb_select_spec(cb_selection *selection, size_t spec) {
    if (selection->has_spec[spec]) {
        return;
    }
    selection->has_spec[spec] = true;
    const uint32_t index = (uint32_t)spec;
    const cb_choice choice = {
        .name = selection->profile->descriptor.specs.items[spec].name,
        .inputs = {cb_arena_copy(&selection->arena, &index, 1, sizeof index), 1}};
    selection->arena.failed |= choice.inputs.items == NULL || !CB_PUSH(selection->choices, choice);
}

static void want_offered(cb_selection *selection, size_t spec, const char *name, bool outright) {
    const cb_profiler_counter wanted = {selection->offer.counters.items[spec], name, outright};
    for (size_t i = 0; i < selection->profiler_counters.count; i++) {
        cb_profiler_counter *earlier = &selection->profiler_counters.items[i];
        if (earlier->counter == wanted.counter) {
            *earlier = outright && !earlier->outright ? wanted : *earlier;
            return;
        }
    }
    selection->arena.failed |= !CB_PUSH(selection->profiler_counters, wanted);
}

static const char NOT_OFFERED[] =
    "is in none of the profiler's capabilities; check --os, and give the device's own list with "
    "--capabilities";

static void select_offered(cb_selection *selection, size_t spec, const char *through) {
    const cb_spec *offered = &selection->offer.descriptor.specs.items[spec];
    if (offered->unsampled) {
        select_nothing(selection, offered->name, NOT_OFFERED, through);
    } else {
        want_offered(selection, spec, offered->name, through == NULL);
    }
}

/* Whether the device may have counters that its profile does not list. */
static bool lists_too_few(const cb_profile *profile) {
    return profile->descriptor.specs.count > 0
               ? profile->partial
               : profile->has[CB_SIGNAL_GPU_COUNTERS] != CB_EVIDENCE_NO;
}

const char *cb_selection_shortfall(cb_selection *selection) {
    const cb_profile *profile = selection->profile;
    if (!lists_too_few(profile)) {
        return profile->descriptor.specs.count > 0
                   ? ""
                   : "; the device had no gpu.counters data source, and `cbridge doctor` says why";
    }
    return profile->descriptor.specs.count > 0 ? "; its other counters are " UNTIL_PROBED
                                               : "; its counters are " UNTIL_PROBED;
}

static bool producer_may_give(const cb_selection *selection, const cb_metric *metric) {
    const cb_catalog *catalog = selection->catalog;
    for (size_t i = 0; i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (cb_counter_feeds(catalog, counter, metric->name) &&
            (selection->plan->vendor == NULL ||
             (cb_producer_has(selection->plan, counter) &&
              cb_applies_to_gpu(counter->gpus, selection->plan->gpu)))) {
            return true;
        }
    }
    return false;
}

/* NULL once the binding is chosen, else why it cannot be. */
static const char *choose(cb_selection *selection, const cb_binding *binding) {
    cb_arena *arena = &selection->arena;
    if (binding->status == CB_BINDING_NEEDS_GPU) {
        return cb_arena_printf(arena,
                               "differs between GPUs; name this one with `cbridge probe --from %s "
                               "--gpu NAME -o phone.json`, and give that as --device",
                               selection->profile->name);
    }
    if (!cb_binding_recordable(binding)) {
        return cb_arena_printf(
            arena, "%s%s", binding->missing,
            cb_ends_with(binding->missing, "'") ? ", which the device does not list" : "");
    }
    uint32_t needed = 0;
    const cb_indexes inputs = {binding->inputs.items, binding->inputs.count};
    const cb_block *block = cb_layout_exceeded(&selection->layout, inputs, &needed);
    if (block != NULL && !selection->omit_ids) {
        return cb_arena_printf(arena, "needs %u counters of block %s at once, and that holds %u",
                               (unsigned)needed, cb_block_label(block, arena),
                               (unsigned)block->capacity);
    }
    bool *chosen = &selection->has_binding[binding - selection->plan->bindings.items];
    const cb_choice choice = {.name = cb_binding_name(binding, arena),
                              .binding = binding,
                              .inputs = {inputs.items, inputs.count}};
    arena->failed |= !*chosen && !CB_PUSH(selection->choices, choice);
    *chosen = true;
    return NULL;
}

static const char *why_unmapped(cb_selection *selection) {
    const cb_vendor_info *vendor = selection->plan->vendor;
    if (selection->unlisted) {
        return cb_arena_printf(&selection->arena, "has no mapping for %s",
                               cb_selection_producer(selection));
    }
    if (selection->profile->descriptor.specs.count == 0 && !lists_too_few(selection->profile)) {
        return cb_arena_printf(&selection->arena, "needs GPU counters%s",
                               cb_selection_shortfall(selection));
    }
    if (vendor == NULL) {
        return "needs counters that the catalog knows, and this GPU has none; select them by "
               "name, by glob or with `default`, or map them in a --catalog file";
    }
    return cb_arena_printf(&selection->arena, "has no mapping for this %s GPU", vendor->title);
}

static bool select_from_kernel(cb_selection *selection, const cb_metric *metric,
                               const char *through, cb_kernel_reach least) {
    if (!selection->takes_kernel ||
        cb_kernel_reach_of(selection->catalog, selection->profile, metric->name) < least) {
        return false;
    }
    for (size_t i = 0; i < selection->kernel_metrics.count; i++) {
        if (selection->kernel_metrics.items[i].name == metric->name) {
            selection->kernel_metrics.items[i].outright |= through == NULL;
            return true;
        }
    }
    selection->arena.failed |=
        !CB_PUSH(selection->kernel_metrics, (cb_kernel_metric){metric->name, through == NULL});
    return true;
}

/* A metric with instances is there when any of them is. */
static void select_from_gpu(cb_selection *selection, const cb_metric *metric, const char *through) {
    const char *why = NULL;
    bool found = false, listed = false;
    for (size_t i = 0; i < selection->plan->bindings.count; i++) {
        const cb_binding *binding = &selection->plan->bindings.items[i];
        if (binding->metric == metric && selection->profile->descriptor.specs.count > 0) {
            why = choose(selection, binding);
            found |= why == NULL;
            listed |= binding->status != CB_BINDING_NEEDS_COUNTER;
        }
    }
    const bool unknown =
        !listed && lists_too_few(selection->profile) && producer_may_give(selection, metric);
    /* What needs a debug build is a last resort, for one who names it on a device without counters.
     */
    const bool last_resort =
        through == NULL && !unknown && selection->profile->descriptor.specs.count == 0;
    if (found || (!(unknown && selection->unlisted) &&
                  select_from_kernel(selection, metric, through,
                                     last_resort ? CB_KERNEL_DEBUG_BUILD : CB_KERNEL_ALLOWED))) {
        return;
    }
    if (unknown && selection->unlisted) {
        select_unverified(selection, metric->name);
    } else if (unknown) {
        omit(selection,
             (cb_omission){metric->name, "needs ids that are " UNTIL_PROBED, through, true});
    } else {
        select_nothing(selection, metric->name, why != NULL ? why : why_unmapped(selection),
                       through);
    }
}

/* False when the profiler's vendor has no mapping for the metric. */
static bool select_from_profiler(cb_selection *selection, const cb_metric *metric,
                                 const char *through) {
    const cb_plan *plan = &selection->offer.plan;
    bool mapped = false;
    bool found = false;
    for (size_t i = 0; i < plan->bindings.count; i++) {
        const cb_binding *binding = &plan->bindings.items[i];
        mapped |= binding->metric == metric;
        if (binding->metric != metric || !cb_binding_recordable(binding)) {
            continue;
        }
        found = true;
        for (size_t j = 0; j < binding->inputs.count; j++) {
            want_offered(selection, binding->inputs.items[j],
                         cb_binding_name(binding, &selection->arena),
                         through == NULL && !cb_given(binding->mapping->instance));
        }
    }
    if (mapped && !found) {
        select_nothing(selection, metric->name, NOT_OFFERED, through);
    }
    return mapped;
}

static bool gpu_maps(const cb_selection *selection, const cb_metric *metric) {
    for (size_t i = 0; i < selection->plan->bindings.count; i++) {
        const cb_binding *binding = &selection->plan->bindings.items[i];
        if (binding->metric == metric && cb_binding_recordable(binding)) {
            return true;
        }
    }
    return false;
}

bool cb_select_metric(cb_selection *selection, const cb_metric *metric, const char *through,
                      cb_diag *diag) {
    const cb_vendor *only = selection->only_profiler;
    const cb_offer *offer = NULL;
    if ((only != NULL || !(cb_starts_with(metric->name, "gpu.") || gpu_maps(selection, metric))) &&
        !load_offer(selection, &offer, diag)) {
        return false;
    }
    /* Where the kernel gives it too, going without the profiler is no error. */
    const bool from_kernel =
        offer != NULL && select_from_kernel(selection, metric, through, CB_KERNEL_ALLOWED);
    if (offer != NULL &&
        select_from_profiler(selection, metric,
                             from_kernel && through == NULL ? metric->name : through)) {
        return true;
    }
    if (only != NULL) {
        select_nothing(selection, metric->name,
                       cb_arena_printf(&selection->arena, "is not a metric that %s gives",
                                       only->profiler->format),
                       through);
    } else {
        select_from_gpu(selection, metric, through);
    }
    return true;
}

static const cb_descriptor *counters_on_offer(const cb_selection *selection) {
    return selection->only_profiler != NULL ? &selection->offer.descriptor
                                            : &selection->profile->descriptor;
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
        select_nothing(selection, term,
                       cb_arena_printf(&selection->arena,
                                       "is ambiguous: ids %s have that name; select one by id",
                                       cb_buf_text(&ids)),
                       NULL);
    } else if (count == 1 && offer != NULL) {
        select_offered(selection, spec, NULL);
    } else if (count == 1) {
        cb_select_spec(selection, spec);
    }
    cb_buf_free(&ids);
    return count > 0;
}

static bool is_selected(const cb_selection *selection, const cb_metric *metric, bool *unknown) {
    for (size_t i = 0; i < selection->omissions.count; i++) {
        if (cb_equal(selection->omissions.items[i].name, metric->name)) {
            *unknown |= selection->omissions.items[i].unknown;
            return false;
        }
    }
    return true;
}

/* A set may lack some of its metrics. Where it lacks all but the context, it gives nothing,
 * which is an error if the device may well have them. */
static bool select_metrics(cb_selection *selection, const cb_term *term, size_t *matched,
                           cb_diag *diag) {
    const cb_catalog *catalog = selection->catalog;
    const bool has_context = term->set != NULL && !cb_equal(term->set->name, "overview");
    bool ok = true, gives = false, unknown = false;
    for (size_t i = 0; ok && i < catalog->metrics.count; i++) {
        const cb_metric *metric = &catalog->metrics.items[i];
        if (cb_term_matches(term, metric->name) && !(has_context && cb_is_context(metric))) {
            ++*matched;
            ok = cb_select_metric(selection, metric, term->text, diag);
            gives |= is_selected(selection, metric, &unknown);
        }
    }
    if (!gives && unknown && term->set != NULL) {
        omit(selection, (cb_omission){term->text, "needs ids that are " UNTIL_PROBED, NULL, true});
    }
    for (size_t i = 0; ok && has_context && (gives || unknown) && i < catalog->metrics.count; i++) {
        const cb_metric *metric = &catalog->metrics.items[i];
        ok = !cb_is_context(metric) || !cb_term_matches(term, metric->name) ||
             cb_select_metric(selection, metric, term->text, diag);
    }
    return ok;
}

/* Metrics are in lower case, so "*Fragment*" means counters, unless it matches none. */
static bool select_glob(cb_selection *selection, const cb_term *glob, cb_diag *diag) {
    const cb_descriptor *descriptor = counters_on_offer(selection);
    const bool capitals = strpbrk(glob->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
    size_t matched = 0;
    bool ok = capitals || select_metrics(selection, glob, &matched, diag);
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        if (!cb_term_matches(glob, descriptor->specs.items[i].name)) {
            continue;
        }
        matched++;
        if (selection->only_profiler != NULL) {
            select_offered(selection, i, glob->text);
        } else {
            cb_select_spec(selection, i);
        }
    }
    ok = ok && (matched > 0 || select_metrics(selection, glob, &matched, diag));
    if (matched == 0 && selection->unlisted) {
        select_unverified(selection, glob->text);
    } else if (matched == 0) {
        select_nothing(selection, glob->text, "matches no metric and no counter", glob->text);
    }
    return ok;
}

/* A source that lists no ids can still be asked for whatever it records unasked. */
static bool select_without_ids(cb_selection *selection, const char *term) {
    const cb_profile *profile = selection->profile;
    if (profile->descriptor.specs.count > 0 ||
        !(selection->unlisted || cb_given(profile->counter_source))) {
        return false;
    }
    selection->omit_ids = true;
    select_unverified(selection, term);
    return true;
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
    if (!found) {
        select_nothing(selection, "default",
                       "is the descriptor's own choice, and this one marks no counter; name "
                       "counters with --metrics, or take all with --metrics \"*\"",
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
    cb_arena *arena = &selection->arena;
    const char *advice = cb_suggest_term(
        selection->catalog, cb_counter_names(counters_on_offer(selection), arena), term, arena);
    if (!cb_given(advice) && selection->only_profiler == NULL && !selection->unlisted) {
        advice = cb_selection_shortfall(selection);
    }
    select_nothing(selection, cb_arena_printf(arena, "\"%s\"", term),
                   cb_arena_printf(arena, "is no metric, set or counter of this device%s",
                                   cb_given(advice) ? advice : "; try `cbridge catalog search`"),
                   NULL);
}

static bool select_term(cb_selection *selection, const cb_term *term, cb_diag *diag) {
    const char *text = term->text;
    const bool from_gpu = selection->only_profiler == NULL;
    if (term->kind == CB_TERM_METRIC) {
        return cb_select_metric(selection, term->metric, NULL, diag);
    }
    if (term->kind == CB_TERM_SET) {
        return select_metrics(selection, term, &(size_t){0}, diag);
    }
    if (from_gpu && select_counter(selection, NULL, text)) {
        return true;
    }
    if (from_gpu && (cb_same_name(text, "default") || cb_equal(text, "*")) &&
        select_without_ids(selection, text)) {
        return true;
    }
    if (from_gpu && cb_same_name(text, "default")) {
        select_default(selection);
        return true;
    }
    if (from_gpu && cb_equal(text, "*")) {
        return select_everything(selection, diag);
    }
    if (selection->unlisted &&
        cb_producer_has(selection->plan,
                        cb_counter_for_plan(selection->catalog, selection->plan, text))) {
        select_unverified(selection, text);
        return true;
    }
    const cb_offer *offer = NULL;
    if (!load_offer(selection, &offer, diag)) {
        return false;
    }
    if (term->kind == CB_TERM_GLOB) {
        return select_glob(selection, term, diag);
    }
    if (offer == NULL || !select_counter(selection, offer, text)) {
        select_unknown(selection, text);
    }
    return true;
}

bool cb_select_terms(cb_selection *selection, cb_strings lists, cb_diag *diag) {
    cb_arena *arena = &selection->arena;
    const cb_terms terms = cb_terms_parse(
        selection->catalog, lists, cb_counter_names(&selection->profile->descriptor, arena), arena);
    bool ok = true;
    for (size_t i = 0; ok && i < terms.count; i++) {
        ok = select_term(selection, &terms.items[i], diag);
    }
    return ok && (!arena->failed || cb_fail_memory(diag));
}

/* One line for each set or glob, as a set holds other vendors' metrics by design. */
static void warn_of_group(const cb_selection *selection, const char *through, bool unknown,
                          cb_diag *diag) {
    const cb_omission *first = NULL;
    cb_buf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < selection->omissions.count; i++) {
        const cb_omission *omission = &selection->omissions.items[i];
        if (omission->through == through && omission->unknown == unknown &&
            count++ < NAMES_IN_A_WARNING) {
            first = first != NULL ? first : omission;
            cb_buf_join(&names, ", ", omission->name);
        }
    }
    if (count > NAMES_IN_A_WARNING) {
        cb_buf_printf(&names, " and %zu more", count - NAMES_IN_A_WARNING);
    }
    if (count == 1) {
        cb_warn(diag, "left out: %s %s", first->name, first->why);
    } else if (count > 1) {
        cb_warn(diag, "left out of %s: %s, %s", through, cb_buf_text(&names),
                unknown ? "whose ids are " UNTIL_PROBED
                        : "which are not available here; --format json says why");
    }
    cb_buf_free(&names);
}

void cb_selection_warn_of_omissions(const cb_selection *selection, cb_diag *diag) {
    const cb_omission *omissions = selection->omissions.items;
    for (size_t i = 0; i < selection->omissions.count; i++) {
        if (i == 0 || omissions[i].through != omissions[i - 1].through) {
            warn_of_group(selection, omissions[i].through, true, diag);
            warn_of_group(selection, omissions[i].through, false, diag);
        }
    }
}

bool cb_selection_check(cb_selection *selection, cb_diag *diag) {
    const cb_omission *omissions = selection->omissions.items;
    const bool empty = selection->choices.count == 0 && selection->unverified.count == 0 &&
                       selection->kernel_metrics.count == 0 &&
                       selection->profiler_counters.count == 0;
    cb_buf missing = {0};
    for (size_t i = 0; i < selection->omissions.count; i++) {
        if (omissions[i].through == NULL) {
            cb_buf_join(&missing, "\n", omissions[i].name);
            cb_buf_printf(&missing, " %s", omissions[i].why);
        }
    }
    if (missing.size > 0 && selection->profile->descriptor.specs.count > 0 &&
        !selection->profile->partial) {
        cb_buf_puts(&missing, "\n`cbridge catalog list --device DEVICE` shows what it can give");
    }
    bool ok = missing.size == 0 || cb_fail(diag, "%s", cb_buf_text(&missing));
    cb_buf_free(&missing);
    if (ok && empty && selection->omissions.count > 0) {
        ok = cb_fail(diag, "nothing is selected: %s %s", omissions[0].name, omissions[0].why);
    } else if (ok && empty) {
        ok = cb_fail(diag, "nothing is selected%s",
                     selection->profile->descriptor.specs.count == 0 &&
                             selection->only_profiler == NULL
                         ? cb_selection_shortfall(selection)
                         : "; give --metrics a metric, a set or a counter");
    }
    return selection->arena.failed ? cb_fail_memory(diag) : ok;
}

static int compare_ids(const void *left, const void *right) {
    const int64_t a = (*(const cb_spec *const *)left)->id, b = (*(const cb_spec *const *)right)->id;
    return (a > b) - (a < b);
}

/* `marks` and `found` have room for every spec, and no mark is above `pass` yet. */
static cb_pass gather(cb_selection *selection, size_t pass, size_t *marks, const cb_spec **found) {
    const cb_spec *specs = selection->profile->descriptor.specs.items;
    size_t count = 0;
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_choice *choice = &selection->choices.items[i];
        for (size_t j = 0; choice->pass == pass && j < choice->inputs.count; j++) {
            const uint32_t spec = choice->inputs.items[j];
            if (marks[spec] != pass + 1) {
                marks[spec] = pass + 1;
                found[count++] = &specs[spec];
            }
        }
    }
    cb_sort(found, count, sizeof *found, compare_ids);
    uint32_t *indexes = cb_arena_alloc(&selection->arena, count, sizeof *indexes);
    for (size_t i = 0; indexes != NULL && i < count; i++) {
        indexes[i] = (uint32_t)(found[i] - specs);
    }
    return (cb_pass){{indexes, count}};
}

bool cb_selection_split(cb_selection *selection, cb_diag *diag) {
    cb_arena *arena = &selection->arena;
    const size_t count = selection->omit_ids ? 0 : selection->choices.count;
    const size_t specs = selection->profile->descriptor.specs.count;
    cb_indexes *groups = cb_arena_alloc(arena, count, sizeof *groups);
    size_t *marks = cb_arena_alloc(arena, specs, sizeof *marks);
    const cb_spec **found = cb_arena_alloc(arena, specs, sizeof *found);
    if (arena->failed || groups == NULL || marks == NULL || found == NULL) {
        return cb_fail_memory(diag);
    }
    cb_choice *choices = selection->choices.items;
    for (size_t i = 0; i < count; i++) {
        groups[i] = (cb_indexes){choices[i].inputs.items, choices[i].inputs.count};
    }
    cb_split_result split;
    if (!cb_split_passes(&selection->layout, groups, count, CB_PASS_SEARCH_STEPS, arena, &split,
                         diag)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        choices[i].pass = split.pass_of[i];
    }
    cb_pass *passes = cb_arena_alloc(arena, split.count, sizeof *passes);
    for (size_t pass = 0; passes != NULL && pass < split.count; pass++) {
        passes[pass] = gather(selection, pass, marks, found);
    }
    selection->passes.items = passes;
    selection->passes.count = split.count;
    selection->fewest_passes = split.fewest;
    return !arena->failed || cb_fail_memory(diag);
}
