/* A lookup's findings as JSON, from which every format is made. */
#include "base/sys/process.h"
#include "base/text.h"
#include "bridge/lookup/lookup.h"
#include "catalog/check.h"
#include "catalog/formula.h"
#include "catalog/lookup.h"
#include "vendors/vendor.h"

enum { RELATED_METRICS = 4 };

typedef struct {
    const cb_lookup *lookup;
    const char *vendor;
    cJSON *names, *keys;
} name_collector;

static bool append_once(cJSON *array, const char *text) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, array) {
        if (cb_equal(item->valuestring, text)) {
            return false;
        }
    }
    cb_json_append_text(array, text);
    return true;
}

static void add_texts(cJSON *object, const char *key, cb_strings texts) {
    cJSON *array = cJSON_GetObjectItemCaseSensitive(object, key);
    array = array != NULL ? array : cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < texts.count; i++) {
        append_once(array, texts.items[i]);
    }
}

static void add_id(cJSON *object, int64_t id) {
    if (id >= 0) {
        cb_json_add_int(object, "id", id);
    } else {
        cJSON_AddNullToObject(object, "id");
    }
}

static bool collect_name(void *user, const cb_token *term) {
    const name_collector *c = user;
    const cb_counter *counter =
        term->code == CB_OP_INPUT
            ? cb_find_counter_by_key(c->lookup->catalog, c->vendor, term->name, NULL, NULL)
            : NULL;
    if (counter != NULL && append_once(c->keys, counter->key)) {
        cb_json_append_text(c->names, counter->name);
    }
    return true;
}

/* The widest family of the GPU, such as Valhall, that has no GPU which `lacks` marks. */
static const char *widest_label(const cb_catalog *catalog, const cb_gpu *gpu, const bool *lacks) {
    const char *label = gpu->title;
    for (size_t f = 0; f < gpu->families.count; f++) {
        bool whole = cb_find_gpu(catalog, gpu->families.items[f]) == NULL;
        for (size_t i = 0; whole && i < catalog->gpus.count; i++) {
            whole = !lacks[i] ||
                    !cb_strings_contain(catalog->gpus.items[i].families, gpu->families.items[f]);
        }
        label = whole ? gpu->families.items[f] : label;
    }
    return label;
}

/* A GPU without a family is known by name alone, so nothing is claimed of it. */
static bool is_described(const cb_gpu *gpu, const char *vendor) {
    return gpu->families.count > 0 && cb_equal(gpu->vendor, vendor);
}

void cb_lookup_add_reach(const cb_lookup *lookup, cJSON *json, const cb_mapping *mapping) {
    const cb_catalog *catalog = lookup->catalog;
    cJSON *gpus = cJSON_AddArrayToObject(json, "only_on"), *tools = cJSON_CreateArray();
    bool lacks[CB_MAX_GPUS] = {false}, any_lacks = false, usual = false, has_usual = false;
    for (size_t i = 0; i < catalog->gpus.count; i++) {
        const cb_gpu *gpu = &catalog->gpus.items[i];
        lacks[i] =
            is_described(gpu, mapping->vendor) && !cb_mapping_works(catalog, mapping, gpu, NULL);
        any_lacks |= lacks[i];
    }
    for (size_t i = 0; any_lacks && i < catalog->gpus.count; i++) {
        if (!lacks[i] && is_described(&catalog->gpus.items[i], mapping->vendor)) {
            append_once(gpus, widest_label(catalog, &catalog->gpus.items[i], lacks));
        }
    }
    for (size_t i = 0; !usual && i < catalog->producers.count; i++) {
        const cb_producer *producer = &catalog->producers.items[i];
        if (cb_equal(producer->vendor, mapping->vendor)) {
            has_usual |= producer->is_default;
            if (cb_mapping_works(catalog, mapping, NULL, producer)) {
                usual = producer->is_default;
                cb_json_append_text(tools, producer->title);
            }
        }
    }
    if (usual || !has_usual) {
        cJSON_Delete(tools);
        tools = cJSON_CreateArray();
    }
    cJSON_AddItemToObject(json, "only_from", tools);
}

static cJSON *add_mapping(const cb_lookup *lookup, cJSON *list, const cb_mapping *mapping,
                          bool detailed) {
    cJSON *json = cb_json_append_object(list);
    cb_json_add_text(json, "vendor", mapping->vendor);
    cb_json_add_text(json, "formula", mapping->formula);
    cb_json_add_text(json, "fidelity", cb_fidelity_name(mapping->fidelity));
    cb_json_add_text(json, "caveat", mapping->caveat);
    cb_json_add_text(json, "source", mapping->source);
    cb_json_add_text(json, "verified", cb_verified_name(mapping->verified));
    cb_json_add_text(json, "instance", mapping->instance);
    add_texts(json, "gpus", mapping->gpus);
    add_texts(json, "producers", mapping->producers);
    name_collector names = {lookup, mapping->vendor, cJSON_AddArrayToObject(json, "counters"),
                            NULL};
    names.keys = cJSON_AddArrayToObject(json, "keys");
    cb_formula_walk(mapping->formula, collect_name, &names, lookup->diag);
    if (detailed) {
        cb_lookup_add_reach(lookup, json, mapping);
    }
    return json;
}

/* The command that records `selection` of this vendor. */
static void add_record_step(const cb_lookup *lookup, cJSON *next, const char *vendor,
                            const char *selection) {
    const char *format = NULL;
    for (const cb_vendor *const *backend = cb_vendors; *backend != NULL; backend++) {
        if (cb_equal((*backend)->name, vendor) && (*backend)->profiler != NULL) {
            format = (*backend)->profiler->format;
        }
    }
    cb_buf step = {0};
    cb_buf_printf(&step, "Record it: cbridge config %s ", format != NULL ? "--format" : "--device");
    cb_escape_host_shell(&step, format != NULL           ? format
                                : lookup->device != NULL ? lookup->device
                                                         : "DEVICE");
    cb_buf_puts(&step, " --metrics ");
    cb_escape_host_shell(&step, selection);
    append_once(next, cb_buf_text(&step));
    cb_buf_free(&step);
}

static size_t shared_prefix(const char *a, const char *b) {
    size_t parts = 0;
    for (; *a == *b && *a != '\0'; a++, b++) {
        parts += *a == '.';
    }
    return parts;
}

static void add_related_step(cb_lookup *lookup, cJSON *next, const cb_metric *metric) {
    cb_buf related = {0};
    size_t count = 0;
    for (size_t wanted = 3; wanted >= 1 && count < RELATED_METRICS; wanted--) {
        for (size_t i = 0; i < lookup->catalog->metrics.count && count < RELATED_METRICS; i++) {
            const cb_metric *other = &lookup->catalog->metrics.items[i];
            const cb_binding *binding = cb_lookup_binding(lookup, other);
            if (other != metric && shared_prefix(other->name, metric->name) == wanted &&
                cb_equal(other->pressure, metric->pressure) &&
                (lookup->info.descriptor == NULL ||
                 (binding != NULL && binding->status != CB_BINDING_NEEDS_COUNTER))) {
                cb_buf_join(&related, ", ", other->name);
                count++;
            }
        }
    }
    if (count > 0) {
        append_once(next,
                    cb_arena_printf(&lookup->arena, "Read it beside %s", cb_buf_text(&related)));
    }
    cb_buf_free(&related);
}

static bool kernel_gives(const cb_catalog *catalog, const cb_metric *metric) {
    for (size_t m = 0; m < catalog->mappings.count; m++) {
        const cb_mapping *mapping = &catalog->mappings.items[m];
        for (size_t s = 0; cb_equal(mapping->metric, metric->name) && s < catalog->signals.count;
             s++) {
            if (cb_equal(mapping->vendor, catalog->signals.items[s].vendor)) {
                return true;
            }
        }
    }
    return false;
}

static void add_availability(cb_lookup *lookup, cJSON *json, const cb_metric *metric) {
    const cb_binding *binding = cb_lookup_binding(lookup, metric);
    cJSON *device = cJSON_AddObjectToObject(json, "on_device");
    cJSON_AddBoolToObject(device, "available",
                          binding != NULL && binding->status == CB_BINDING_READY);
    const char *missing =
        binding != NULL ? binding->missing : "needs a mapping for this GPU's vendor";
    if (cb_given(missing) && kernel_gives(lookup->catalog, metric)) {
        missing = binding != NULL
                      ? cb_arena_printf(&lookup->arena, "%s, or the kernel's events", missing)
                      : "needs the kernel's events";
    }
    cb_json_add_text(device, "missing", missing);
    const bool complete = binding != NULL && binding->status <= CB_BINDING_NEEDS_CONSTANT;
    cb_json_add_text(device, "formula", complete ? binding->mapping->formula : NULL);
    cJSON *ids = cJSON_AddArrayToObject(device, "counter_ids");
    for (size_t i = 0; complete && ids != NULL && i < binding->inputs.count; i++) {
        const cb_spec *spec = &lookup->info.descriptor->specs.items[binding->inputs.items[i]];
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)spec->id));
    }
}

static void add_metric(cb_lookup *lookup, cJSON *list, const cb_metric *metric, bool detailed) {
    cJSON *json = cb_json_append_object(list);
    cb_json_add_text(json, "name", metric->name);
    cb_json_add_text(json, "unit", metric->unit);
    cb_json_add_text(json, "description", metric->description);
    cb_json_add_text(json, "high", metric->high);
    cb_json_add_text(json, "cannot_prove", metric->cannot_prove);
    cb_json_add_text(json, "kind", cb_metric_kind_name(metric->kind));
    cb_json_add_text(json, "pressure", metric->pressure);
    cb_json_add_number(json, "min", metric->min);
    cb_json_add_number(json, "max", metric->max);
    cJSON *mappings = cJSON_AddArrayToObject(json, "mappings");
    cJSON *next = detailed ? cJSON_AddArrayToObject(json, "next") : NULL;
    for (size_t i = 0; i < lookup->catalog->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[i];
        if (cb_equal(mapping->metric, metric->name) &&
            (lookup->vendor == NULL || cb_equal(mapping->vendor, lookup->vendor->name))) {
            add_mapping(lookup, mappings, mapping, detailed);
            if (detailed) {
                add_record_step(lookup, next, mapping->vendor, metric->name);
            }
        }
    }
    if (lookup->info.descriptor != NULL) {
        add_availability(lookup, json, metric);
    }
    if (detailed) {
        add_related_step(lookup, next, metric);
    }
}

static void add_facts(cJSON *json, const cb_fact *facts, size_t count) {
    cJSON *list = cJSON_AddArrayToObject(json, "facts");
    for (size_t i = 0; i < count; i++) {
        cJSON *fact = cb_json_append_object(list);
        cb_json_add_text(fact, "label", facts[i].label);
        cb_json_add_text(fact, "value", facts[i].value);
    }
}

/* Metrics whose formula names the counter come before those that reach it through an equation. */
static void add_metric_names(const cb_lookup *lookup, cJSON *json, const cb_counter *counter,
                             int round) {
    for (size_t i = 0; i < counter->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[counter->mappings.items[i]];
        const bool named = strstr(mapping->formula, counter->key) != NULL;
        if (round == (named ? !cb_maps_alone(mapping, counter) : 2) &&
            cb_applies_to_gpu(mapping->gpus, lookup->plan.gpu)) {
            add_texts(json, "metrics", (cb_strings){&mapping->metric, 1});
        }
    }
}

static void add_variant(cJSON *json, const cb_counter *counter) {
    cJSON *variant = cb_json_append_object(cJSON_GetObjectItemCaseSensitive(json, "variants"));
    add_texts(variant, "gpus", counter->gpus);
    add_texts(variant, "producers", counter->producers);
    cb_json_add_text(variant, "equation", counter->equation);
    add_facts(variant, counter->facts.items, counter->facts.count);
    add_texts(json, "seen_on", counter->seen_on);
    for (size_t i = 0; i < counter->aliases.count; i++) {
        const cb_alias *alias = &counter->aliases.items[i];
        add_texts(json, alias->old ? "old_names" : "aliases", (cb_strings){&alias->name, 1});
    }
}

/* Takes in every entry of the counter's key, as each may hold for other GPUs. */
static void add_entries(const cb_lookup *lookup, cJSON *json, const cb_counter *counter,
                        bool detailed) {
    const cb_index entries = cb_index_range(lookup->catalog->by_key, counter->key);
    const cb_plan *plan = &lookup->plan;
    const bool on_device = plan->vendor != NULL && cb_equal(plan->vendor->name, counter->vendor);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < entries.count; i++) {
            const cb_counter *entry = &lookup->catalog->counters.items[entries.items[i].counter];
            const bool applies =
                !on_device || (cb_applies_to_gpu(entry->gpus, plan->gpu) &&
                               cb_applies_to_producer(entry->producers, plan->producer));
            if (entry == counter || (applies && cb_equal(entry->key, counter->key) &&
                                     cb_equal(entry->vendor, counter->vendor))) {
                add_metric_names(lookup, json, entry, round);
                if (detailed && round == 0) {
                    add_variant(json, entry);
                }
            }
        }
    }
}

static void add_known_ids(const cb_lookup *lookup, cJSON *json, const cb_counter_hit *hit) {
    cJSON *ids = cJSON_AddArrayToObject(json, "perfetto_ids");
    cJSON *positions = cJSON_AddArrayToObject(json, "list_positions");
    const cb_catalog *catalog = lookup->catalog;
    for (size_t t = 0; t < catalog->id_tables.count; t++) {
        const cb_id_table *table = &catalog->id_tables.items[t];
        if (!cb_equal(table->vendor, hit->vendor)) {
            continue;
        }
        const cb_gpu *gpu =
            table->gpus.count == 1 ? cb_find_gpu(catalog, table->gpus.items[0]) : NULL;
        const cb_producer *producer = cb_find_producer(catalog, table->producer);
        const bool applies = cb_find_counter_by_key(catalog, table->vendor, hit->counter->key, gpu,
                                                    producer) != NULL;
        const bool perfetto =
            producer == NULL || producer->is_default || cb_given(table->source_name);
        for (size_t i = 0; applies && i < table->counters.count; i++) {
            if (cb_same_name(table->counters.items[i].name, hit->name)) {
                cJSON *known = cb_json_append_object(perfetto ? ids : positions);
                cb_json_add_text(known, "device", table->name);
                add_id(known, table->counters.items[i].id);
            }
        }
    }
}

/* How each vendor, this one too, gives the counter's first metric. */
static void add_meaning(cb_lookup *lookup, cJSON *json, const cb_counter_hit *hit) {
    const cJSON *first = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(json, "metrics"), 0);
    const cb_metric *metric = cb_find_metric(lookup->catalog, cJSON_GetStringValue(first));
    cb_json_add_text(json, "cannot_prove", metric != NULL ? metric->cannot_prove : NULL);
    cJSON *own = cJSON_AddArrayToObject(json, "mappings");
    cJSON *equivalents = cJSON_AddArrayToObject(json, "equivalents");
    cJSON *next = cJSON_AddArrayToObject(json, "next");
    for (size_t i = 0; metric != NULL && i < lookup->catalog->mappings.count; i++) {
        const cb_mapping *mapping = &lookup->catalog->mappings.items[i];
        bool uses = false;
        for (size_t m = 0; m < hit->counter->mappings.count; m++) {
            uses |= (size_t)hit->counter->mappings.items[m] == i;
        }
        if (cb_equal(mapping->metric, metric->name) &&
            (uses || !cb_equal(mapping->vendor, hit->vendor))) {
            cb_json_add_text(add_mapping(lookup, uses ? own : equivalents, mapping, true), "metric",
                             metric->name);
        }
    }
    const bool known_number =
        hit->counter->reading != CB_READING_TEXT && hit->counter->reading != CB_READING_UNKNOWN;
    if (known_number || cb_given(hit->device)) {
        add_record_step(lookup, next, hit->vendor, metric != NULL ? metric->name : hit->name);
    }
    if (metric != NULL) {
        add_related_step(lookup, next, metric);
    }
    const cb_vendor_info *vendor = cb_find_vendor(lookup->catalog, hit->vendor);
    if (vendor != NULL && cb_given(vendor->profiler)) {
        append_once(next, cb_arena_printf(&lookup->arena, "Look deeper with %s", vendor->profiler));
    }
}

static void add_capability_names(const cb_lookup *lookup, cJSON *json, const cb_counter *counter) {
    add_texts(json, "capabilities", (cb_strings){0});
    for (size_t c = 0; c < lookup->catalog->capabilities.count; c++) {
        const cb_capability *capability = &lookup->catalog->capabilities.items[c];
        for (size_t i = 0; i < capability->ids.count; i++) {
            if (capability->ids.items[i] == counter->id &&
                cb_equal(capability->vendor, counter->vendor)) {
                add_texts(json, "capabilities", (cb_strings){&capability->name, 1});
            }
        }
    }
}

static void add_counter(cb_lookup *lookup, cJSON *list, const cb_counter_hit *hit, bool detailed) {
    const cb_counter *counter = hit->counter;
    cJSON *json = cb_json_append_object(list);
    cb_json_add_text(json, "vendor", hit->vendor);
    add_id(json, hit->id);
    cb_json_add_text(json, "name", hit->name);
    cb_json_add_text(json, "unit", hit->unit);
    add_texts(json, "metrics", (cb_strings){0});
    cb_json_add_text(json, "device", hit->device);
    cb_json_add_text(json, "key", counter != NULL ? counter->key : NULL);
    cb_json_add_text(json, "reading", counter != NULL ? cb_reading_name(counter->reading) : NULL);
    const bool described = counter != NULL && cb_given(counter->description);
    cb_json_add_text(json, "description", described ? counter->description : hit->description);
    cb_json_add_text(json, "caveat", counter != NULL ? counter->caveat : NULL);
    cb_json_add_text(json, "note", hit->note);
    if (counter == NULL) {
        return;
    }
    cJSON *tools = cJSON_AddArrayToObject(json, "only_from");
    for (size_t i = 0;
         i < counter->producers.count && !cb_is_usual(lookup->catalog, counter->producers); i++) {
        append_once(tools, cb_find_producer(lookup->catalog, counter->producers.items[i])->title);
    }
    if (detailed) {
        cb_json_add_text(json, "device_description", described ? hit->description : NULL);
        cb_json_add_text(json, "source", counter->source);
        add_texts(json, "aliases",
                  (cb_strings){&counter->name, !cb_equal(counter->name, hit->name)});
        add_texts(json, "old_names", (cb_strings){0});
        cJSON_AddArrayToObject(json, "variants");
    }
    add_entries(lookup, json, counter, detailed);
    if (detailed) {
        add_known_ids(lookup, json, hit);
        add_capability_names(lookup, json, counter);
        add_meaning(lookup, json, hit);
    }
}

static void add_capability(cJSON *list, const cb_capability *capability) {
    cJSON *json = cb_json_append_object(list);
    cb_json_add_text(json, "vendor", capability->vendor);
    cb_json_add_text(json, "name", capability->name);
    cb_json_add_text(json, "description", capability->description);
    cb_json_add_text(json, "caveat", capability->caveat);
    cb_json_add_text(json, "source", capability->source);
    add_texts(json, "aliases", capability->aliases);
    add_texts(json, "systems", capability->systems);
    cJSON *ids = cJSON_AddArrayToObject(json, "ids");
    for (size_t i = 0; ids != NULL && i < capability->ids.count; i++) {
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)capability->ids.items[i]));
    }
    add_facts(json, capability->facts.items, capability->facts.count);
}

cJSON *cb_lookup_json(cb_lookup *lookup, bool detailed) {
    cJSON *json = cJSON_CreateObject();
    cJSON *metrics = cJSON_AddArrayToObject(json, "metrics");
    cJSON *counters = cJSON_AddArrayToObject(json, "counters");
    cJSON *capabilities = cJSON_AddArrayToObject(json, "capabilities");
    cJSON *terms = cJSON_AddArrayToObject(json, "terms");
    for (size_t i = 0; i < lookup->metrics.count; i++) {
        add_metric(lookup, metrics, lookup->metrics.items[i], detailed);
    }
    for (size_t i = 0; i < lookup->counters.count; i++) {
        add_counter(lookup, counters, &lookup->counters.items[i], detailed);
    }
    for (size_t i = 0; i < lookup->capabilities.count; i++) {
        add_capability(capabilities, lookup->capabilities.items[i]);
    }
    for (size_t i = 0; i < lookup->terms.count; i++) {
        cJSON *term = cb_json_append_object(terms);
        cb_json_add_text(term, "kind", lookup->terms.items[i].kind);
        cb_json_add_text(term, "name", lookup->terms.items[i].name);
        cb_json_add_text(term, "unit", lookup->terms.items[i].unit);
        cb_json_add_text(term, "description", lookup->terms.items[i].description);
    }
    return json;
}
