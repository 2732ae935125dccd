/* Working out what a pasted name or id is. */
#include "base/text.h"
#include "bridge/lookup/lookup.h"
#include "catalog/lookup.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

enum { SUGGESTIONS = 3, LONGEST_QUERY = 4096 };

static bool found_any(const cb_lookup *lookup) {
    return lookup->metrics.count + lookup->counters.count + lookup->capabilities.count +
               lookup->terms.count >
           0;
}

/* qcom:4098 asks about another chip than the GPU of --device. */
static bool asks_device(const cb_lookup *lookup) {
    return lookup->facts.descriptor != NULL &&
           (lookup->vendor == NULL || lookup->plan.vendor == NULL ||
            lookup->vendor == lookup->plan.vendor);
}

static bool find_device_id(cb_lookup *lookup, int64_t id) {
    for (size_t i = 0; i < lookup->plan.matches.count; i++) {
        if (lookup->facts.descriptor->specs.items[i].id == id) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
        }
    }
    if (found_any(lookup)) {
        return true;
    }
    return cb_fail(lookup->diag, "%s %s id %" PRId64 "; %s", lookup->device,
                   lookup->facts.profile.partial ? "does not list the" : "has no counter with", id,
                   lookup->facts.profile.partial
                       ? "this profile is partial, so probe the device to learn it"
                       : "`cbridge catalog list --device DEVICE` shows its ids");
}

static void add_table_entry(cb_lookup *lookup, const cb_id_table *table, const cb_id_entry *entry) {
    const cb_spec spec = {entry->id, entry->name, entry->unit, .description = ""};
    const cb_hints hints = {table->vendor, table->producer,
                            .gpu = table->gpus.count == 1 ? table->gpus.items[0] : NULL};
    cb_plan plan;
    if (cb_plan_match(&plan, lookup->catalog, &(cb_descriptor){.specs = {&spec, 1}}, &hints,
                      lookup->diag)) {
        const cb_match *match = plan.matches.items;
        cb_lookup_add_counter(lookup, (cb_counter_hit){match->counter, table->vendor, entry->name,
                                                       match->unit, entry->id, table->name, "",
                                                       cb_arena_text(&lookup->arena, match->note)});
    } else {
        lookup->arena.failed = true;
    }
    cb_plan_free(&plan);
}

static bool find_id_anywhere(cb_lookup *lookup, int64_t id) {
    const cb_catalog *catalog = lookup->catalog;
    const cb_vendor_info *only = lookup->vendor != NULL ? lookup->vendor : lookup->plan.vendor;
    const cb_gpu *gpu = only == lookup->plan.vendor ? lookup->plan.gpu : NULL;
    bool varies = false, has_tables = false;
    for (size_t v = 0; v < catalog->vendors.count; v++) {
        const char *vendor = catalog->vendors.items[v].name;
        if (only != NULL && only != &catalog->vendors.items[v]) {
            continue;
        }
        const cb_counter *fixed = cb_find_counter_by_id(catalog, vendor, id);
        fixed =
            fixed != NULL ? cb_find_counter_by_key(catalog, vendor, fixed->key, gpu, NULL) : NULL;
        if (fixed != NULL) {
            cb_lookup_add_counter(lookup, cb_hit_of_counter(fixed));
        }
        for (size_t t = 0; t < catalog->id_tables.count; t++) {
            const cb_id_table *table = &catalog->id_tables.items[t];
            const bool applies =
                cb_equal(table->vendor, vendor) && cb_applies_to_gpu(table->gpus, gpu);
            has_tables |= cb_equal(table->vendor, vendor);
            varies |= cb_equal(table->vendor, vendor) && fixed != NULL;
            for (size_t i = 0; applies && i < table->counters.count; i++) {
                if (table->counters.items[i].id == id) {
                    add_table_entry(lookup, table, &table->counters.items[i]);
                    varies = true;
                }
            }
        }
    }
    if (!found_any(lookup)) {
        return cb_fail(lookup->diag, "the catalog knows no counter with id %" PRId64 "%s%s%s", id,
                       only != NULL ? " of " : "", only != NULL ? only->name : "",
                       has_tables ? "; --device with a profile or trace reads the device's own ids"
                                  : "");
    }
    if (varies) {
        cb_warn(lookup->diag,
                "an id means nothing without its device: what %" PRId64
                " names differs between GPUs and drivers. Give --device a profile or a trace",
                id);
    }
    return true;
}

static bool is_listed(const cb_lookup *lookup, const cb_counter *counter) {
    for (size_t i = 0; i < lookup->counters.count; i++) {
        const cb_counter *listed = lookup->counters.items[i].counter;
        if (listed != NULL && cb_equal(listed->key, counter->key) &&
            cb_equal(listed->vendor, counter->vendor)) {
            return true;
        }
    }
    return false;
}

static void add_named(cb_lookup *lookup, const cb_counter *counter, const char *note) {
    const bool any_vendor = lookup->vendor == NULL || lookup->vendor == lookup->plan.vendor;
    if (is_listed(lookup, counter) ||
        (any_vendor ? !cb_lookup_sees(lookup, counter)
                    : !cb_equal(counter->vendor, lookup->vendor->name))) {
        return;
    }
    cb_counter_hit hit = cb_hit_of_counter(counter);
    hit.note = note;
    for (size_t i = 0; asks_device(lookup) && i < lookup->plan.matches.count; i++) {
        const cb_counter *there = lookup->plan.matches.items[i].counter;
        if (there != NULL && cb_equal(there->key, counter->key)) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
            return;
        }
        hit.id = -1;
        hit.note = "the device does not list this counter";
    }
    cb_lookup_add_counter(lookup, hit);
}

/* Current names first, then other spellings, then old names, then keys. */
static void find_counters(cb_lookup *lookup, const char *name) {
    const cb_catalog *catalog = lookup->catalog;
    for (size_t i = 0; asks_device(lookup) && i < lookup->plan.matches.count; i++) {
        if (cb_same_name(lookup->facts.descriptor->specs.items[i].name, name)) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
        }
    }
    if (lookup->counters.count > 0) {
        return;
    }
    const cb_index names = cb_index_range(catalog->by_name, name);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < names.count; i++) {
            const cb_index_entry hit = names.items[i];
            const cb_counter *counter = &catalog->counters.items[hit.counter];
            const cb_alias *alias = hit.alias > 0 ? &counter->aliases.items[hit.alias - 1] : NULL;
            if (round == (alias == NULL ? 0 : 1 + alias->old) &&
                (alias == NULL || cb_applies_to_gpu(alias->gpus, lookup->plan.gpu)) &&
                cb_same_name(cb_indexed_name(catalog, hit), name)) {
                add_named(lookup, counter,
                          round < 2 ? ""
                                    : cb_arena_printf(&lookup->arena,
                                                      "'%s' is an older name for it", alias->name));
            }
        }
    }
    const cb_index keys = cb_index_range(catalog->by_key, name);
    for (size_t i = 0; i < keys.count; i++) {
        const cb_counter *counter = &catalog->counters.items[keys.items[i].counter];
        if (cb_same_name(counter->key, name)) {
            add_named(lookup, counter, "");
        }
    }
}

static void find_metrics(cb_lookup *lookup, const char *name) {
    const cb_catalog *catalog = lookup->catalog;
    const char *instance = cb_ends_with(name, "]") ? strstr(name, " [") : NULL;
    const cb_metric *metric = cb_find_metric(
        catalog,
        instance != NULL ? cb_arena_span(&lookup->arena, name, (size_t)(instance - name)) : name);
    if (metric != NULL) {
        cb_lookup_add_metric(lookup, metric);
    }
}

static void find_set_or_glob(cb_lookup *lookup, const char *name) {
    const cb_metric_set *set = cb_find_set(lookup->catalog, name);
    const cb_strings globs = set != NULL ? set->metrics : (cb_strings){&name, 1};
    for (size_t i = 0; i < lookup->catalog->metrics.count; i++) {
        const cb_metric *metric = &lookup->catalog->metrics.items[i];
        for (size_t g = 0; g < globs.count; g++) {
            if (fnmatch(globs.items[g], metric->name, FNM_NOESCAPE) == 0) {
                cb_lookup_add_metric(lookup, metric);
                break;
            }
        }
    }
}

static void add_term(cb_lookup *lookup, cb_term_hit term) {
    lookup->arena.failed |= !CB_PUSH(lookup->terms, term);
}

static void find_terms(cb_lookup *lookup, const char *name) {
    const cb_catalog *catalog = lookup->catalog;
    const cb_constant *constant = cb_find_constant(catalog, name);
    if (constant != NULL) {
        add_term(lookup,
                 (cb_term_hit){"constant", constant->name, constant->unit, constant->description});
    }
    for (size_t i = 0; i < catalog->producers.count; i++) {
        const cb_producer *producer = &catalog->producers.items[i];
        if (cb_same_name(producer->name, name) ||
            cb_strings_contain(producer->source_names, name)) {
            add_term(lookup,
                     (cb_term_hit){
                         "producer", producer->name, "",
                         cb_arena_printf(&lookup->arena, "%s, which gives counters of %s. %s",
                                         producer->title, producer->vendor, producer->caveat)});
        }
    }
    const cb_stage_name *stage =
        cb_find_stage(catalog, lookup->vendor != NULL ? lookup->vendor->name : NULL, name);
    if (stage != NULL) {
        add_term(
            lookup,
            (cb_term_hit){"stage", stage->name, "",
                          cb_arena_printf(&lookup->arena, "A GPU stage of %s, of the class %s.",
                                          stage->vendor, cb_stage_class_name(stage->stage_class))});
    }
}

/* What tools put around a name: a process id after it, or the product before it. People also leave
 * off the unit that ends it. */
static void find_decorated(cb_lookup *lookup, const char *name) {
    const char *bracket = cb_ends_with(name, "]") ? strrchr(name, '[') : NULL;
    if (bracket != NULL) {
        find_counters(lookup, cb_arena_span(&lookup->arena, name, (size_t)(bracket - name)));
    }
    for (const char *at = name; !found_any(lookup) && (at = strchr(at, '_')) != NULL; at++) {
        const char *before = cb_arena_span(&lookup->arena, name, (size_t)(at - name));
        if (cb_find_gpu_in(lookup->catalog, before) != NULL) {
            find_counters(lookup, at + 1);
            return;
        }
    }
    const size_t size = strlen(name);
    for (size_t i = 0; size > 0 && i < lookup->catalog->counters.count; i++) {
        const cb_counter *counter = &lookup->catalog->counters.items[i];
        if (strncasecmp(counter->name, name, size) == 0 &&
            cb_starts_with(counter->name + size, " (")) {
            add_named(lookup, counter, "");
        }
    }
}

static void find_name(cb_lookup *lookup, const char *name) {
    find_metrics(lookup, name);
    find_counters(lookup, name);
    const cb_capability *capability = cb_find_capability(lookup->catalog, name);
    lookup->arena.failed |= capability != NULL && !CB_PUSH(lookup->capabilities, capability);
    if (!found_any(lookup)) {
        find_set_or_glob(lookup, name);
        find_terms(lookup, name);
    }
    if (!found_any(lookup)) {
        find_decorated(lookup, name);
    }
}

static bool fail_with_suggestions(cb_lookup *lookup, const char *what) {
    cb_buf close = {0};
    cb_lookup_search(lookup, what, SUGGESTIONS);
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        cb_buf_printf(&close, "\n  %s", lookup->metrics.items[i]->name);
    }
    for (size_t i = 0; i < lookup->counters.count; i++) {
        const char *line =
            cb_arena_printf(&lookup->arena, "\n  %s (%s)", lookup->counters.items[i].name,
                            lookup->counters.items[i].vendor);
        cb_buf_puts(&close, strstr(cb_buf_text(&close), line) == NULL ? line : "");
    }
    lookup->metrics.count = lookup->counters.count = 0;
    cb_fail(lookup->diag, "no metric or counter%s%s is named '%s'%s%s",
            lookup->device != NULL ? " of " : "", lookup->device != NULL ? lookup->device : "",
            what, close.size > 0 ? "; did you mean:" : "; try `cbridge catalog search WORDS`",
            cb_buf_text(&close));
    cb_buf_free(&close);
    return false;
}

bool cb_lookup_resolve(cb_lookup *lookup, const char *what) {
    char *copy = cb_arena_copy(&lookup->arena, what, strlen(what) + 1, 1);
    if (copy == NULL) {
        return cb_fail_memory(lookup->diag);
    }
    const char *name = cb_trim(copy);
    const size_t prefix = strcspn(name, ":");
    const cb_vendor_info *vendor =
        cb_find_vendor(lookup->catalog, cb_arena_span(&lookup->arena, name, prefix));
    if (vendor != NULL && name[prefix] == ':') {
        lookup->vendor = vendor;
        name += prefix + 1 + strspn(name + prefix + 1, " ");
    }
    int64_t id = 0;
    if (cb_parse_int(name, &id)) {
        return asks_device(lookup) ? find_device_id(lookup, id) : find_id_anywhere(lookup, id);
    }
    if (strlen(name) > LONGEST_QUERY) {
        return cb_fail(lookup->diag, "no name is longer than %d bytes", LONGEST_QUERY);
    }
    find_name(lookup, name);
    return found_any(lookup) || fail_with_suggestions(lookup, name);
}
