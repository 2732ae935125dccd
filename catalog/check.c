#include "catalog/check.h"

#include "base/map.h"
#include "base/match.h"
#include "catalog/compile.h"
#include "catalog/lookup.h"
#include "catalog/schema.h"
#include "catalog/unit.h"

#include <stdlib.h>

enum { MAX_LISTED_FAULTS = 12 };

typedef CB_VEC(int64_t) index_list;

typedef struct {
    const cb_catalog *catalog;
    const char *file, *section, *entry; /* what is being checked */
    cb_buf faults;
    size_t fault_count;
    cb_map labels;     /* "vendor/GPU or family" */
    cb_gpu_list *gpus; /* per vendor */
    index_list *uses;  /* per counter */
    cb_compiled compiled;
    cb_diag cause;
    cb_arena scratch;
} checker;

static void CB_PRINTF(2, 3) fault(checker *c, const char *format, ...) {
    if (c->fault_count++ < MAX_LISTED_FAULTS) {
        va_list values;
        va_start(values, format);
        cb_buf_printf(&c->faults, "%s%s: %s '%s': ", c->faults.size > 0 ? "\n" : "", c->file,
                      c->section, c->entry);
        cb_buf_vprintf(&c->faults, format, values);
        va_end(values);
    }
}

static uint64_t label_hash(const char *vendor, const char *label) {
    return cb_hash(cb_hash(CB_HASH_START, vendor, strlen(vendor) + 1), label, strlen(label));
}

static void check_gpus(checker *c, const char *vendor, cb_strings gpus) {
    for (size_t i = 0, ignored = 0; i < gpus.count; i++) {
        const uint64_t label = label_hash(vendor, gpus.items[i]);
        if (!cb_map_get(&c->labels, &label, sizeof label, &ignored)) {
            fault(c, "'%s' is no GPU or family of %s", gpus.items[i], vendor);
        }
    }
}

static void check_producers(checker *c, const char *vendor, cb_strings producers) {
    for (size_t i = 0; i < producers.count; i++) {
        const cb_producer *producer = cb_find_producer(c->catalog, producers.items[i]);
        if (producer == NULL || !cb_equal(producer->name, producers.items[i]) ||
            !cb_equal(producer->vendor, vendor)) {
            fault(c, "'%s' is no producer of %s", producers.items[i], vendor);
        }
    }
}

static void check_unit(checker *c, const char *text) {
    cb_unit unit;
    if (cb_given(text) && !cb_unit_parse(text, &unit)) {
        fault(c, "unknown unit '%s'; a counted thing goes in braces, as in {waves}/s", text);
    }
}

/* Checks the properties that mean the same in every section, in nested entries too. */
static void check_references(checker *c, const cb_schema *schema, const void *entry,
                             const char *vendor) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        if (property->type == CB_PROPERTY_TEXT) {
            const char *text = cb_property_text(property, entry);
            if (cb_equal(property->key, "vendor")) {
                const cb_vendor_info *known = cb_find_vendor(c->catalog, vendor = text);
                if (known == NULL || !cb_equal(known->name, text)) {
                    fault(c, "unknown vendor '%s'; %s%s", text,
                          known != NULL ? "write " : "add it under \"vendors\"",
                          known != NULL ? known->name : "");
                    return;
                }
            } else if (cb_equal(property->key, "unit")) {
                check_unit(c, text);
            } else if (cb_equal(property->key, "producer") && cb_given(text)) {
                check_producers(c, vendor, (cb_strings){&text, 1});
            }
        } else if (property->type == CB_PROPERTY_LIST) {
            const cb_any_list list = cb_property_list(property, entry);
            if (cb_equal(property->key, "gpus") || cb_equal(property->key, "seen_on")) {
                check_gpus(c, vendor, (cb_strings){list.items, list.count});
            } else if (cb_equal(property->key, "producers")) {
                check_producers(c, vendor, (cb_strings){list.items, list.count});
            }
            for (size_t i = 0; !cb_schema_is_plain(property->item) && i < list.count; i++) {
                check_references(c, property->item, cb_list_item(property, list, i), vendor);
            }
        }
    }
}

static void check_metric(checker *c, const void *entry) {
    const cb_metric *metric = entry;
    const char *name = metric->name;
    cb_unit unit;
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_.")] != '\0' ||
        strchr(name, '.') == NULL) {
        fault(c, "a metric's name is lower-case words joined by dots, as in gpu.cycle.rate");
    }
    if (cb_unit_parse(metric->unit, &unit) && unit.scale != (unit.percent ? 0.01 : 1)) {
        fault(c, "the unit %s is not a base unit; write %s", metric->unit,
              cb_unit_base_name(unit).text);
    }
    if (!(metric->min < metric->max)) {
        fault(c, "\"min\" must be below \"max\"");
    }
}

static void check_id_table(checker *c, const void *entry) {
    const cb_id_table *table = entry;
    cb_map seen = {0};
    for (size_t i = 0, ignored = 0; i < table->counters.count; i++) {
        const int64_t id = table->counters.items[i].id;
        if (id > UINT32_MAX) {
            fault(c, "the id %lld does not fit Perfetto's 32 bits", (long long)id);
        } else if (cb_map_get(&seen, &id, sizeof id, &ignored)) {
            fault(c, "the id %lld is a duplicate", (long long)id);
        }
        c->scratch.failed |= !cb_map_put(&seen, &id, sizeof id, 0);
    }
    cb_map_free(&seen);
}

static void check_set(checker *c, const void *entry) {
    const cb_metric_set *set = entry;
    for (size_t i = 0; i < set->metrics.count; i++) {
        bool found = false;
        for (size_t m = 0; !found && m < c->catalog->metrics.count; m++) {
            found = cb_glob(set->metrics.items[i], c->catalog->metrics.items[m].name);
        }
        if (!found) {
            fault(c, "'%s' matches no metric", set->metrics.items[i]);
        }
    }
}

static cb_gpu_list gpus_of(const checker *c, const char *vendor) {
    return c->gpus[cb_find_vendor(c->catalog, vendor) - c->catalog->vendors.items];
}

static void check_counter(checker *c, const void *entry) {
    const cb_counter *counter = entry;
    const uint64_t id = cb_hash(label_hash(counter->vendor, "#"), &counter->id, sizeof counter->id);
    size_t first = (size_t)(counter - c->catalog->counters.items);
    if (counter->id >= 0 && !cb_map_get(&c->labels, &id, sizeof id, &first)) {
        c->scratch.failed |= !cb_map_put(&c->labels, &id, sizeof id, first);
    }
    const cb_counter *other = &c->catalog->counters.items[first];
    if (!cb_equal(other->key, counter->key)) {
        fault(c, "the id %lld is a duplicate: '%s' in %s has it too", (long long)counter->id,
              other->name, other->file);
    }
    const cb_index twins = cb_index_range(c->catalog->by_key, counter->key);
    for (size_t i = 0; i < twins.count; i++) {
        other = &c->catalog->counters.items[twins.items[i].counter];
        if (other < counter && cb_equal(other->vendor, counter->vendor) &&
            !cb_equal(other->key, counter->key) && cb_same_name(other->key, counter->key)) {
            fault(c, "is a duplicate of '%s' in %s, as case and spacing do not count", other->key,
                  other->file);
        }
    }
    const cb_gpu_list gpus = gpus_of(c, counter->vendor);
    for (size_t i = 0; cb_given(counter->equation) && i < gpus.count; i++) {
        const cb_scope scope = {c->catalog, counter->vendor, .gpu = gpus.items[i]};
        if (cb_applies_to_gpu(counter->gpus, scope.gpu) &&
            !cb_compile_equation(&scope, counter, &c->compiled, &c->cause)) {
            fault(c, "%s", c->cause.message);
            return;
        }
    }
}

static void record_uses(checker *c, const cb_mapping *mapping) {
    const int64_t index = mapping - c->catalog->mappings.items;
    for (size_t i = 0; i < c->compiled.used.count; i++) {
        index_list *uses = &c->uses[c->compiled.used.items[i] - c->catalog->counters.items];
        if (uses->count == 0 || uses->items[uses->count - 1] != index) {
            c->scratch.failed |= !CB_PUSH(*uses, index);
        }
    }
}

/* Tries the mapping on each GPU; false after a fault. */
static bool prove(checker *c, const cb_mapping *mapping, const cb_metric *metric,
                  const cb_producer *producer, bool *usable) {
    const cb_gpu_list gpus = gpus_of(c, mapping->vendor);
    for (size_t i = 0; i < gpus.count; i++) {
        const cb_scope scope = {c->catalog, mapping->vendor, gpus.items[i], .producer = producer};
        if (!cb_applies_to_gpu(mapping->gpus, scope.gpu)) {
            continue;
        }
        if (!cb_compile_mapping(&scope, mapping, metric, &c->compiled, &c->cause)) {
            fault(c, "%s", c->cause.message);
            return false;
        }
        if (!c->compiled.out_of_scope) {
            *usable = true;
            if (mapping->metric != NULL) { /* a side of a check has none */
                record_uses(c, mapping);
            }
        }
    }
    return true;
}

static void prove_for_each_producer(checker *c, const cb_mapping *mapping,
                                    const cb_metric *metric) {
    bool usable = false, any_producer = false;
    for (size_t i = 0; i < c->catalog->producers.count; i++) {
        const cb_producer *producer = &c->catalog->producers.items[i];
        if (cb_equal(producer->vendor, mapping->vendor) &&
            cb_applies_to_producer(mapping->producers, producer)) {
            any_producer = true;
            if (!prove(c, mapping, metric, producer, &usable)) {
                return;
            }
        }
    }
    if ((any_producer || prove(c, mapping, metric, NULL, &usable)) && !usable) {
        fault(c, "no GPU and producer has all the counters of %s", mapping->formula);
    }
}

static void check_mapping(checker *c, const void *entry) {
    const cb_mapping *mapping = entry;
    const cb_metric *metric = cb_find_metric(c->catalog, mapping->metric);
    if (mapping->fidelity != CB_FIDELITY_EXACT && cb_same_name(mapping->caveat, "")) {
        fault(c, "needs a \"caveat\", as its fidelity is %s", cb_fidelity_name(mapping->fidelity));
    }
    if (metric == NULL || !cb_equal(metric->name, mapping->metric)) {
        const cb_metric *close = cb_suggest_metric(c->catalog, mapping->metric);
        fault(c, "unknown metric; %s%s",
              close != NULL ? "did you mean " : "add it under \"metrics\"",
              close != NULL ? close->name : "");
        return;
    }
    prove_for_each_producer(c, mapping, metric);
}

static void check_check(checker *c, const void *entry) {
    const cb_check *check = entry;
    cb_unit unit;
    if (check->relation == CB_RELATION_ALIVE) {
        return;
    }
    if (!cb_given(check->left) || !cb_given(check->right) || !cb_given(check->unit) ||
        check->suspects.count == 0) {
        fault(c, "needs \"left\", \"right\", their \"unit\", and \"suspects\"");
    } else if (cb_given(check->right_unit) && (check->relation != CB_RELATION_IMPLIES ||
                                               !cb_unit_parse(check->right_unit, &unit))) {
        fault(c, "only \"implies\" takes a \"right_unit\", which must be a unit");
    } else {
        for (int right = 0; right <= 1; right++) {
            const cb_check_side side = cb_side_of_check(check, right);
            prove_for_each_producer(c, &side.mapping, &side.metric);
        }
    }
    for (size_t i = 0; i < check->suspects.count; i++) {
        const char *glob = check->suspects.items[i];
        bool found = false;
        for (size_t k = 0; !found && k < c->catalog->metrics.count; k++) {
            found = cb_glob(glob, c->catalog->metrics.items[k].name);
        }
        for (size_t k = 0; !found && k < c->catalog->counters.count; k++) {
            found = cb_glob(glob, c->catalog->counters.items[k].key);
        }
        if (!found) {
            fault(c, "the suspect '%s' is no metric or counter key", glob);
        }
    }
}

static void check_signal(checker *c, const void *entry) {
    const cb_kernel_signal *signal = entry;
    size_t counters = 0, roles[CB_ROLE_LENGTH + 1] = {0};
    for (size_t i = 0; i < signal->fields.count; i++) {
        const cb_signal_field *field = &signal->fields.items[i];
        roles[field->role]++;
        counters += field->role == CB_ROLE_COUNTER;
        if (field->role == CB_ROLE_COUNTER &&
            cb_find_counter_by_key(c->catalog, signal->vendor, field->counter, NULL, NULL) ==
                NULL) {
            fault(c, "the field '%s' needs a \"counter\" of %s", field->name, signal->vendor);
        }
        if (field->number < 0 && (signal->packet >= 0 || signal->message >= 0)) {
            fault(c, "the field '%s' needs its \"number\"", field->name);
        }
    }
    if (cb_given(signal->event) == (signal->packet >= 0)) {
        fault(c, "needs either an ftrace \"event\" or a \"packet\"");
    }
    if (cb_given(signal->same_as) && cb_signal_continued(c->catalog, signal) == signal) {
        fault(c, "\"same_as\" names no other signal");
    }
    if (cb_given(signal->stage) || signal->timing >= CB_TIMING_QUEUE) {
        if (!cb_given(signal->stage) || signal->timing < CB_TIMING_QUEUE || counters > 0 ||
            roles[CB_ROLE_KEY] == 0 || (roles[CB_ROLE_END] > 0) != (signal->tick_hz > 0)) {
            fault(c, "a \"stage\" has the timing queue, begin or end, a key and no counter, and "
                     "\"tick_hz\" where it has a start and an end");
        }
        return;
    }
    if (counters == 0 || counters > CB_MAX_SIGNAL_COUNTERS) {
        fault(c, "needs from 1 to %d counters among its fields", CB_MAX_SIGNAL_COUNTERS);
    }
    if ((signal->timing == CB_TIMING_PERIOD) !=
        (roles[CB_ROLE_LENGTH] > 0 || (roles[CB_ROLE_START] > 0 && roles[CB_ROLE_END] > 0))) {
        fault(c, "a \"period\", and nothing else, has a length, or a start and an end");
    }
}

static void check_hardware_block(checker *c, const void *entry) {
    enum { MAX_SHIFT = 31 };
    const cb_hardware_block *block = entry;
    for (size_t i = 0; i < block->counters.count; i++) {
        const cb_hardware_counter *counter = &block->counters.items[i];
        if (cb_find_counter_by_key(c->catalog, block->vendor, counter->key, NULL, NULL) == NULL) {
            fault(c, "no counter has the key '%s'", counter->key);
        } else if (block->id > UINT16_MAX || counter->index > UINT16_MAX ||
                   counter->shift > MAX_SHIFT) {
            fault(c, "%s: an id or index is at most %d, and a shift at most %d", counter->key,
                  UINT16_MAX, MAX_SHIFT);
        }
    }
}

static const struct {
    const char *section;
    void (*check)(checker *c, const void *entry);
} RULES[] = {{"metrics", check_metric},   {"counters", check_counter},
             {"mappings", check_mapping}, {"id_tables", check_id_table},
             {"sets", check_set},         {"signals", check_signal},
             {"checks", check_check},     {"hardware_blocks", check_hardware_block}};

static void check_section(checker *c, const cb_property *section) {
    const cb_any_list entries = cb_property_list(section, c->catalog);
    const cb_property *file = cb_schema_property(section->item, "file");
    const cb_property *name = cb_schema_property(section->item, "name");
    name = name != NULL ? name : cb_schema_property(section->item, "metric");
    c->section = section->key;
    for (size_t i = 0; i < entries.count && c->fault_count <= MAX_LISTED_FAULTS; i++) {
        const void *entry = cb_list_item(section, entries, i);
        const size_t before = c->fault_count;
        c->file = cb_property_text(file, entry);
        c->entry = cb_property_text(name, entry);
        check_references(c, section->item, entry, "");
        for (size_t r = 0; r < CB_COUNT_OF(RULES) && c->fault_count == before; r++) {
            if (cb_equal(RULES[r].section, section->key)) {
                RULES[r].check(c, entry);
            }
        }
    }
}

static bool prepare(checker *c) {
    const cb_catalog *catalog = c->catalog;
    for (size_t i = 0; i < catalog->gpus.count; i++) {
        const cb_gpu *gpu = &catalog->gpus.items[i];
        for (size_t n = 0; n <= gpu->families.count; n++) {
            const uint64_t label =
                label_hash(gpu->vendor, n == 0 ? gpu->name : gpu->families.items[n - 1]);
            c->scratch.failed |= !cb_map_put(&c->labels, &label, sizeof label, 0);
        }
    }
    c->uses = cb_arena_alloc(&c->scratch, catalog->counters.count, sizeof *c->uses);
    c->gpus = cb_arena_alloc(&c->scratch, catalog->vendors.count, sizeof *c->gpus);
    for (size_t i = 0; c->gpus != NULL && i < catalog->vendors.count; i++) {
        c->gpus[i] = cb_distinct_gpus(catalog, catalog->vendors.items[i].name, &c->scratch);
    }
    return c->uses != NULL && c->gpus != NULL && !c->scratch.failed;
}

static void link_counters(const checker *c, cb_catalog *catalog, cb_arena *arena) {
    cb_counter *counters =
        cb_arena_copy(arena, catalog->counters.items, catalog->counters.count, sizeof *counters);
    for (size_t i = 0; counters != NULL && i < catalog->counters.count; i++) {
        const index_list uses = c->uses[i];
        counters[i].mappings.items = cb_arena_copy(arena, uses.items, uses.count, sizeof(int64_t));
        counters[i].mappings.count = uses.count;
    }
    catalog->counters.items = counters;
}

bool cb_catalog_check(cb_catalog *catalog, cb_arena *arena, cb_diag *diag) {
    if (catalog->vendors.count > CB_MAX_VENDORS || catalog->gpus.count > CB_MAX_GPUS ||
        catalog->producers.count > CB_MAX_PRODUCERS || catalog->metrics.count > CB_MAX_METRICS) {
        return cb_fail(diag,
                       "a catalog holds at most %d vendors, %d GPUs, %d producers and %d metrics",
                       CB_MAX_VENDORS, CB_MAX_GPUS, CB_MAX_PRODUCERS, CB_MAX_METRICS);
    }
    checker c = {.catalog = catalog};
    const bool ready = prepare(&c);
    for (const cb_property *section = cb_catalog_schema.properties;
         ready && section->member != NULL; section++) {
        check_section(&c, section);
    }
    bool ok = (ready && !c.scratch.failed) || cb_fail_memory(diag);
    if (ok && c.fault_count > 0) {
        ok = cb_fail(diag, "%s%s", cb_buf_text(&c.faults),
                     c.fault_count > MAX_LISTED_FAULTS ? "\nand more" : "");
    } else if (ok) {
        link_counters(&c, catalog, arena);
    }
    for (size_t i = 0; c.uses != NULL && i < catalog->counters.count; i++) {
        free(c.uses[i].items);
    }
    cb_compiled_free(&c.compiled);
    cb_map_free(&c.labels);
    cb_buf_free(&c.faults);
    cb_arena_free(&c.scratch);
    return ok && (!arena->failed || cb_fail_memory(diag));
}
