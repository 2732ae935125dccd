/* Working out what a pasted name or id is. */
#include "base/map.h"
#include "base/match.h"
#include "base/text.h"
#include "bridge/lookup/lookup.h"
#include "bridge/lookup/pasted.h"
#include "catalog/lookup.h"
#include "catalog/socs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SUGGESTIONS = 3, LONGEST_NAME = 4096, LONGEST_PASTE = 1 << 20 };

static size_t found(const cb_lookup *lookup) {
    return lookup->metrics.count + lookup->counters.count + lookup->capabilities.count +
           lookup->terms.count;
}

/* qcom:4098 asks about another chip than the GPU of --device. */
static bool asks_device(const cb_lookup *lookup) {
    return lookup->info.descriptor != NULL &&
           (lookup->vendor == NULL || lookup->plan.vendor == NULL ||
            lookup->vendor == lookup->plan.vendor);
}

/* ---- Ids ---- */

static void add_table_entries(cb_lookup *lookup, const cb_id_table *table, int64_t id) {
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_id_entry *entry = &table->counters.items[i];
        if (entry->id != id) {
            continue;
        }
        const cb_spec spec = {
            .id = id, .name = entry->name, .unit = entry->unit, .description = ""};
        const cb_gpu_info gpu_info = {.vendor = table->vendor,
                                      .producer = table->producer,
                                      .gpu = table->gpus.count == 1 ? table->gpus.items[0] : NULL};
        cb_plan plan;
        if (cb_plan_match(&plan, lookup->catalog, &(cb_descriptor){.specs = {&spec, 1}}, &gpu_info,
                          lookup->diag)) {
            const cb_match *match = plan.matches.items;
            cb_lookup_add_counter(lookup,
                                  (cb_counter_hit){match->counter, table->vendor, entry->name,
                                                   match->unit, id, table->name, "",
                                                   cb_arena_text(&lookup->arena, match->note)});
        } else {
            lookup->arena.failed = true;
        }
        cb_plan_free(&plan);
    }
}

static const cb_vendor_info *only_vendor(const cb_lookup *lookup) {
    return lookup->vendor != NULL ? lookup->vendor : lookup->plan.vendor;
}

static void add_known_ids(cb_lookup *lookup, int64_t id) {
    const cb_catalog *catalog = lookup->catalog;
    const cb_vendor_info *only = only_vendor(lookup);
    const cb_gpu *gpu = only == lookup->plan.vendor ? lookup->plan.gpu : NULL;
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
            if (cb_equal(table->vendor, vendor) && cb_applies_to_gpu(table->gpus, gpu)) {
                add_table_entries(lookup, table, id);
            }
        }
    }
}

void cb_lookup_every_id(cb_lookup *lookup) {
    const cb_catalog *catalog = lookup->catalog;
    cb_map seen = {0};
    for (size_t t = 0, ignored = 0; t <= catalog->id_tables.count; t++) {
        const bool fixed = t == catalog->id_tables.count;
        const size_t count =
            fixed ? catalog->counters.count : catalog->id_tables.items[t].counters.count;
        for (size_t i = 0; i < count; i++) {
            const int64_t id = fixed ? catalog->counters.items[i].id
                                     : catalog->id_tables.items[t].counters.items[i].id;
            if (id >= 0 && !cb_map_get(&seen, &id, sizeof id, &ignored)) {
                lookup->arena.failed |= !cb_map_put(&seen, &id, sizeof id, 0);
                add_known_ids(lookup, id);
            }
        }
    }
    cb_map_free(&seen);
}

static bool find_id(cb_lookup *lookup, const cb_id_table *table, const char *text) {
    const size_t before = found(lookup);
    int64_t id = 0;
    cb_parse_int(text, &id);
    if (table == NULL && !asks_device(lookup)) {
        add_known_ids(lookup, id);
        const cb_vendor_info *only = only_vendor(lookup);
        return found(lookup) > before ||
               cb_fail(lookup->diag, "the catalog knows no counter with id %" PRId64 "%s%s%s", id,
                       only != NULL ? " of " : "", only != NULL ? only->name : "",
                       only == NULL || cb_makes_gpus(lookup->catalog, only->name)
                           ? "; --device with a profile or trace reads the device's own ids"
                           : "");
    }
    if (table != NULL) {
        add_table_entries(lookup, table, id);
    }
    for (size_t i = 0; table == NULL && i < lookup->plan.matches.count; i++) {
        if (lookup->info.descriptor->specs.items[i].id == id) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
        }
    }
    const bool partial = table != NULL ? !table->complete : lookup->info.profile.partial;
    return found(lookup) > before ||
           cb_fail(lookup->diag, "%s %s id %" PRId64 "; %s",
                   table != NULL ? table->name : lookup->device,
                   partial ? "does not list the" : "has no counter with", id,
                   partial ? "this profile is partial, so probe the device to learn it"
                           : "`cbridge catalog list --device DEVICE` shows its ids");
}

static void warn_that_ids_vary(cb_lookup *lookup, const cb_id_table *table) {
    bool varies = false;
    for (size_t i = 0; i < lookup->counters.count; i++) {
        varies |= cb_makes_gpus(lookup->catalog, lookup->counters.items[i].vendor);
    }
    if (varies && table != NULL) {
        cb_warn(lookup->diag, "%s was not probed, and ids vary by driver", table->name);
    } else if (varies && !asks_device(lookup)) {
        cb_warn(lookup->diag, "what an id names differs between GPUs and drivers; give --device a "
                              "profile or a trace");
    }
}

/* ---- Names ---- */

typedef struct {
    cb_index_entry entry;
    int rank;
} named_counter;
typedef CB_VEC(named_counter) named_counters;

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

/* True when the lookup may see the counter, even if it has it already. */
static bool add_named(cb_lookup *lookup, const cb_counter *counter, const char *note) {
    const bool any_vendor = lookup->vendor == NULL || lookup->vendor == lookup->plan.vendor;
    if (any_vendor ? !cb_lookup_sees(lookup, counter)
                   : !cb_equal(counter->vendor, lookup->vendor->name)) {
        return false;
    }
    cb_counter_hit hit = cb_hit_of_counter(counter);
    hit.note = note;
    for (size_t i = 0; asks_device(lookup) && i < lookup->plan.matches.count; i++) {
        const cb_counter *there = lookup->plan.matches.items[i].counter;
        if (there != NULL && cb_equal(there->key, counter->key)) {
            hit = cb_hit_of_spec(lookup, i);
            break;
        }
        hit.id = -1;
        hit.note = "the device does not list this counter";
    }
    if (!is_listed(lookup, counter)) {
        cb_lookup_add_counter(lookup, hit);
    }
    return true;
}

/* The parts of a rank add up, and the lowest comes first. */
enum {
    RANK_RESPELLED = 1,
    RANK_ALIAS = 2,
    RANK_OTHER_PRODUCER = 4,
    RANK_NOT_CODE = 8,
    RANK_OLD = 16,
    RANKS = 32
};

static void consider(cb_lookup *lookup, cb_index_entry entry, const char *typed,
                     named_counters *all) {
    const cb_counter *counter = &lookup->catalog->counters.items[entry.counter];
    const cb_alias *alias = entry.alias > 0 ? &counter->aliases.items[entry.alias - 1] : NULL;
    if (alias != NULL && !cb_applies_to_gpu(alias->gpus, lookup->plan.gpu)) {
        return;
    }
    /* In code, GpuCycles is one tool's own name, and not a slip for "GPU cycles". */
    const bool verbatim = cb_equal(typed, cb_indexed_name(lookup->catalog, entry));
    const int rank = (alias != NULL ? RANK_ALIAS + alias->old * RANK_OLD : 0) +
                     (cb_is_usual(lookup->catalog, counter->producers) ? 0 : RANK_OTHER_PRODUCER) +
                     (verbatim ? 0 : RANK_RESPELLED) +
                     (verbatim && strchr(typed, ' ') == NULL ? 0 : RANK_NOT_CODE);
    lookup->arena.failed |= !CB_PUSH(*all, (named_counter){entry, rank});
}

static bool add_ranked(cb_lookup *lookup, named_counters *all) {
    bool any = false;
    for (int rank = 0; rank < RANKS; rank++) {
        for (size_t i = 0; i < all->count; i++) {
            const cb_index_entry entry = all->items[i].entry;
            if (all->items[i].rank == rank) {
                any |=
                    add_named(lookup, &lookup->catalog->counters.items[entry.counter],
                              rank < RANK_OLD
                                  ? ""
                                  : cb_arena_printf(&lookup->arena, "'%s' is an older name for it",
                                                    cb_indexed_name(lookup->catalog, entry)));
            }
        }
    }
    free(all->items);
    return any;
}

static bool find_counters(cb_lookup *lookup, const char *name) {
    const cb_catalog *catalog = lookup->catalog;
    bool any = false;
    for (size_t i = 0; asks_device(lookup) && i < lookup->plan.matches.count; i++) {
        if (cb_same_name(lookup->info.descriptor->specs.items[i].name, name)) {
            cb_lookup_add_counter(lookup, cb_hit_of_spec(lookup, i));
            any = true;
        }
    }
    if (any) {
        return true;
    }
    const cb_index names = cb_index_range(catalog->by_name, name);
    named_counters all = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (cb_same_name(cb_indexed_name(catalog, names.items[i]), name)) {
            consider(lookup, names.items[i], name, &all);
        }
    }
    any = add_ranked(lookup, &all);
    const cb_index keys = cb_index_range(catalog->by_key, name);
    for (size_t i = 0; i < keys.count; i++) {
        const cb_counter *counter = &catalog->counters.items[keys.items[i].counter];
        any |= cb_same_name(counter->key, name) && add_named(lookup, counter, "");
    }
    return any;
}

static bool find_set_or_glob(cb_lookup *lookup, const char *name) {
    bool any = false;
    const cb_metric_set *set = cb_find_set(lookup->catalog, name);
    const cb_strings globs =
        set != NULL ? set->metrics : (cb_strings){&name, strpbrk(name, "*?[") != NULL};
    for (size_t i = 0; i < lookup->catalog->metrics.count; i++) {
        const cb_metric *metric = &lookup->catalog->metrics.items[i];
        for (size_t g = 0; g < globs.count; g++) {
            if (cb_glob(globs.items[g], metric->name)) {
                cb_lookup_add_metric(lookup, metric);
                any = true;
                lookup->listing = true;
                break;
            }
        }
    }
    return any;
}

static void add_term(cb_lookup *lookup, cb_term_hit term) {
    lookup->arena.failed |= !CB_PUSH(lookup->terms, term);
}

static void find_hardware(cb_lookup *lookup, const char *name) {
    for (size_t i = 0; i < lookup->catalog->socs.count; i++) {
        const cb_soc *soc = &lookup->catalog->socs.items[i];
        if (cb_soc_has_name(soc, name)) {
            add_term(lookup,
                     (cb_term_hit){"chip", soc->name, "",
                                   cb_arena_printf(&lookup->arena,
                                                   "The %s, whose GPU is the %s. Source: %s.",
                                                   soc->title, soc->gpu, soc->source)});
        }
    }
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
    find_hardware(lookup, name);
}

/* "kgsl/kgsl_gpubusy" also goes by kgsl_gpubusy and by gpubusy. */
static bool names_event(const char *event, const char *name) {
    const size_t group = strcspn(event, "/");
    const char *bare = event[group] == '/' ? event + group + 1 : event;
    const bool repeats = strncmp(bare, event, group) == 0 && bare[group] == '_';
    return cb_equal(name, event) || cb_equal(name, bare) ||
           (repeats && cb_equal(name, bare + group + 1));
}

static const char *describe_signal(cb_lookup *lookup, const cb_kernel_signal *signal) {
    cb_arena *arena = &lookup->arena;
    const char *origin =
        cb_given(signal->event) ? cb_arena_printf(arena, "The ftrace event %s.", signal->event)
        : cb_given(signal->data_source)
            ? cb_arena_printf(arena, "From the data source %s%s%s.", signal->data_source,
                              cb_given(signal->setting) ? ", with " : "", signal->setting)
            : "A packet of its own.";
    const char *retail =
        signal->retail_api >= 0
            ? cb_arena_printf(arena, " A retail phone allows it from API level %" PRId64 ".",
                              signal->retail_api)
        : cb_given(signal->event) ? " A retail phone is not known to allow it."
                                  : "";
    return cb_arena_printf(
        arena, "%s%s%s", origin,
        cb_given(signal->stage) ? " It times the GPU's jobs, which become stages." : "", retail);
}

/* The kernel is the same whichever GPU --device names. */
static void find_signals(cb_lookup *lookup, const char *name) {
    const cb_catalog *catalog = lookup->catalog;
    for (size_t i = 0; i < catalog->signals.count; i++) {
        const cb_kernel_signal *signal = &catalog->signals.items[i];
        if (!(names_event(signal->name, name) || names_event(signal->event, name) ||
              cb_equal(signal->data_source, name) || cb_equal(signal->setting, name)) ||
            (lookup->vendor != NULL && !cb_equal(lookup->vendor->name, signal->vendor))) {
            continue;
        }
        add_term(lookup,
                 (cb_term_hit){"kernel signal", signal->name, "", describe_signal(lookup, signal)});
        for (size_t f = 0; f < signal->fields.count; f++) {
            const cb_counter *counter = cb_find_counter_by_key(
                catalog, signal->vendor, signal->fields.items[f].counter, NULL, NULL);
            if (counter != NULL && !is_listed(lookup, counter)) {
                cb_lookup_add_counter(lookup, cb_hit_of_counter(counter));
            }
        }
    }
}

static bool find_exactly(cb_lookup *lookup, const char *name) {
    const size_t before = found(lookup);
    const cb_metric *metric = cb_find_metric(lookup->catalog, name);
    if (metric != NULL) {
        cb_lookup_add_metric(lookup, metric);
    }
    find_signals(lookup, name);
    bool any = find_counters(lookup, name) || metric != NULL;
    const cb_capability *capability = cb_find_capability(lookup->catalog, name);
    lookup->arena.failed |= capability != NULL && !CB_PUSH(lookup->capabilities, capability);
    if (!any && found(lookup) == before) {
        any = find_set_or_glob(lookup, name);
        find_terms(lookup, name);
    }
    return any || found(lookup) > before;
}

static bool find_loosely(cb_lookup *lookup, const char *name, cb_forgiving step) {
    const cb_catalog *catalog = lookup->catalog;
    const size_t before = found(lookup);
    cb_buf wanted = {0}, known = {0};
    named_counters all = {0};
    cb_name_key(catalog, name, step, &wanted);
    for (size_t i = 0; wanted.size > 0 && i < catalog->metrics.count; i++) {
        cb_name_key(catalog, catalog->metrics.items[i].name, step, &known);
        if (cb_equal(cb_buf_text(&known), wanted.data)) {
            cb_lookup_add_metric(lookup, &catalog->metrics.items[i]);
        }
    }
    for (cb_index_entry at = {0}; wanted.size > 0 && at.counter < catalog->counters.count;
         at.counter++) {
        for (at.alias = 0; at.alias <= catalog->counters.items[at.counter].aliases.count;
             at.alias++) {
            cb_name_key(catalog, cb_indexed_name(catalog, at), step, &known);
            if (cb_equal(cb_buf_text(&known), wanted.data)) {
                consider(lookup, at, name, &all);
            }
        }
    }
    lookup->arena.failed |= wanted.failed || known.failed;
    cb_buf_free(&wanted);
    cb_buf_free(&known);
    return add_ranked(lookup, &all) || found(lookup) > before;
}

/* A metric's name goes into commands as it is, so a slip in one gets a suggestion. */
static bool is_dotted(const char *name) {
    return strchr(name, '.') != NULL &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_.*")] == '\0';
}

static bool find_name(cb_lookup *lookup, const char *text, bool loosely) {
    const cb_strings names = cb_unwrapped_names(lookup->catalog, text, &lookup->arena);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (find_exactly(lookup, name)) {
            return true;
        }
        /* Quotes come off first, as an exact name beats one that is nearly the same. */
        const bool bare = i + 1 == names.count || (isalnum((unsigned char)name[strlen(name) - 1]) &&
                                                   strchr("\"'`${*<", *name) == NULL);
        for (int step = 0; loosely && bare && !is_dotted(name) && step < CB_FORGIVING_STEPS;
             step++) {
            if (find_loosely(lookup, name, (cb_forgiving)step)) {
                return true;
            }
        }
    }
    return false;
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

/* ---- Lists ---- */

/* Those that are unknown become warnings, unless all are. */
static bool find_each(cb_lookup *lookup, cb_pasted_list list) {
    enum { MOST_LOOSE_NAMES = 16 }; /* as each is tried against the whole catalog */
    const size_t count = list.ids.count + list.names.count;
    if (count > CB_MAX_PASTED_ITEMS) {
        return cb_fail(lookup->diag, "give at most %d ids and names at a time",
                       CB_MAX_PASTED_ITEMS);
    }
    for (size_t i = 0; i < count; i++) {
        const char *name =
            i < list.ids.count ? list.ids.items[i] : list.names.items[i - list.ids.count];
        const bool known =
            i < list.ids.count
                ? find_id(lookup, list.table, name)
                : (strlen(name) <= LONGEST_NAME &&
                   find_name(lookup, name, list.names.count <= MOST_LOOSE_NAMES)) ||
                      cb_fail(lookup->diag, "the catalog has nothing named '%.200s'", name);
        if (!known && (i + 1 < count || found(lookup) > 0)) {
            cb_warn(lookup->diag, "%s", lookup->diag->message);
            cb_clear_error(lookup->diag);
        }
        if (i + 1 == list.ids.count) {
            warn_that_ids_vary(lookup, list.table);
        }
    }
    lookup->listing = count > 1 || (list.ids.count > 0 && lookup->counters.count > 1);
    return found(lookup) > 0;
}

/* Takes VENDOR: off the front, and white space off both ends. */
static const char *take_vendor(cb_lookup *lookup, const char *what) {
    char *copy = cb_arena_copy(&lookup->arena, what, strlen(what) + 1, 1);
    const char *name = copy != NULL ? cb_trim(copy) : "";
    const size_t prefix = strcspn(name, ":");
    const cb_vendor_info *vendor =
        cb_find_vendor(lookup->catalog, cb_arena_span(&lookup->arena, name, prefix));
    if (vendor == NULL || name[prefix] != ':') {
        return name;
    }
    lookup->vendor = vendor;
    return name + prefix + 1 + strspn(name + prefix + 1, " ");
}

bool cb_lookup_is_ids(cb_lookup *lookup, const char *what) {
    const cb_vendor_info *vendor = lookup->vendor;
    const char *text = take_vendor(lookup, what);
    lookup->vendor = vendor;
    return cb_pasted_items(lookup->catalog, text, &lookup->arena).ids.count > 0;
}

bool cb_lookup_resolve(cb_lookup *lookup, const char *what) {
    if (strlen(what) > LONGEST_PASTE) {
        return cb_fail(lookup->diag, "paste at most %d bytes at a time", LONGEST_PASTE);
    }
    const char *text = take_vendor(lookup, what);
    const cb_pasted_list list = cb_pasted_items(lookup->catalog, text, &lookup->arena);
    if (list.ids.count + list.names.count > 0) {
        return find_each(lookup, list);
    }
    if (strlen(text) > LONGEST_NAME) {
        return cb_fail(lookup->diag, "no name is longer than %d bytes", LONGEST_NAME);
    }
    const cb_strings lines = cb_split(&lookup->arena, text, '\n');
    if (lines.count <= 1 && find_name(lookup, text, true)) {
        return true;
    }
    const cb_strings parts = lines.count > 1 ? lines : cb_split(&lookup->arena, text, ',');
    return parts.count > 1 ? find_each(lookup, (cb_pasted_list){.names = parts})
                           : fail_with_suggestions(lookup, text);
}
