#include "catalog/lookup.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static bool names_include(cb_strings names, const char *name) {
    for (size_t i = 0; i < names.count; i++) {
        if (cb_same_name(names.items[i], name)) {
            return true;
        }
    }
    return false;
}

#define DEFINE_FIND(function, type, section, test)                                                 \
    const type *function(const cb_catalog *catalog, const char *name) {                            \
        for (size_t i = 0; name != NULL && i < catalog->section.count; i++) {                      \
            const type *entry = &catalog->section.items[i];                                        \
            if (cb_same_name(entry->name, name) || (test)) {                                       \
                return entry;                                                                      \
            }                                                                                      \
        }                                                                                          \
        return NULL;                                                                               \
    }

DEFINE_FIND(cb_find_vendor, cb_vendor_info, vendors, names_include(entry->aliases, name))
DEFINE_FIND(cb_find_capability, cb_capability, capabilities, names_include(entry->aliases, name))
DEFINE_FIND(cb_find_producer, cb_producer, producers, false)
DEFINE_FIND(cb_find_metric, cb_metric, metrics, false)
DEFINE_FIND(cb_find_constant, cb_constant, constants, false)
DEFINE_FIND(cb_find_set, cb_metric_set, sets, false)
DEFINE_FIND(cb_find_threshold, cb_threshold, thresholds, false)

static bool is_word(char c) { return isalnum((unsigned char)c) != 0; }

static const char *skip_punctuation(const char *text) {
    while (*text != '\0' && !is_word(*text)) {
        text++;
    }
    return text;
}

/* How much of `text` spells `name` in whole words, punctuation aside; 0 if it does not. */
static size_t spelled_size(const char *text, const char *name) {
    const char *at = text;
    for (name = skip_punctuation(name); *name != '\0'; name = skip_punctuation(name + 1), at++) {
        at = skip_punctuation(at);
        if (tolower((unsigned char)*at) != tolower((unsigned char)*name)) {
            return 0;
        }
    }
    return is_word(*at) ? 0 : (size_t)(at - text);
}

bool cb_begins_with_name(const char *text, const char *name) {
    return spelled_size(text, name) > 0;
}

/* The GPU with the longest name at the start of `text`, if that is longer than `*longest`. */
static const cb_gpu *gpu_at(const cb_catalog *catalog, const char *text, size_t *longest) {
    const cb_gpu *best = NULL;
    for (size_t i = 0; i < catalog->gpus.count; i++) {
        const cb_gpu *gpu = &catalog->gpus.items[i];
        for (size_t n = 0; n < gpu->aliases.count + 2; n++) {
            const size_t size = spelled_size(text, n == 0   ? gpu->name
                                                   : n == 1 ? gpu->title
                                                            : gpu->aliases.items[n - 2]);
            if (size > *longest) {
                *longest = size;
                best = gpu;
            }
        }
    }
    return best;
}

const cb_gpu *cb_find_gpu(const cb_catalog *catalog, const char *name) {
    size_t size = 0;
    const cb_gpu *gpu = name != NULL ? gpu_at(catalog, name, &size) : NULL;
    return gpu != NULL && *skip_punctuation(name + size) == '\0' ? gpu : NULL;
}

const cb_gpu *cb_find_gpu_in(const cb_catalog *catalog, const char *text) {
    const cb_gpu *best = NULL;
    size_t longest = 0;
    for (const char *at = text; at != NULL && *at != '\0'; at++) {
        if (is_word(*at) && (at == text || !is_word(at[-1]))) {
            const cb_gpu *gpu = gpu_at(catalog, at, &longest);
            best = gpu != NULL ? gpu : best;
        }
    }
    return best;
}

const cb_id_table *cb_find_id_table(const cb_catalog *catalog, const char *name) {
    const cb_gpu *gpu = cb_find_gpu(catalog, name);
    const cb_id_table *covering = NULL;
    for (size_t i = 0; name != NULL && i < catalog->id_tables.count; i++) {
        const cb_id_table *table = &catalog->id_tables.items[i];
        if (cb_same_name(table->name, name) || (gpu != NULL && cb_equal(table->name, gpu->name))) {
            return table;
        }
        if (covering == NULL && gpu != NULL && table->gpus.count > 0 &&
            cb_applies_to_gpu(table->gpus, gpu)) {
            covering = table;
        }
    }
    return covering;
}

const cb_stage_name *cb_find_stage(const cb_catalog *catalog, const char *vendor,
                                   const char *name) {
    const cb_stage_name *other = NULL;
    for (size_t i = 0; i < catalog->stages.count; i++) {
        const cb_stage_name *stage = &catalog->stages.items[i];
        if (cb_same_name(stage->name, name)) {
            if (vendor != NULL && cb_equal(stage->vendor, vendor)) {
                return stage;
            }
            other = other != NULL ? other : stage;
        }
    }
    return other;
}

const cb_counter *cb_find_counter_by_id(const cb_catalog *catalog, const char *vendor, int64_t id) {
    for (size_t i = 0; id >= 0 && i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (counter->id == id && cb_equal(counter->vendor, vendor)) {
            return counter;
        }
    }
    return NULL;
}

const cb_counter *cb_find_counter_by_key(const cb_catalog *catalog, const char *vendor,
                                         const char *key, const cb_gpu *gpu,
                                         const cb_producer *producer) {
    const cb_index hits = cb_index_range(catalog->by_key, key);
    const cb_counter *best = NULL;
    int best_fit = -1;
    for (size_t i = 0; i < hits.count; i++) {
        const cb_counter *counter = &catalog->counters.items[hits.items[i].counter];
        if (!cb_equal(counter->key, key) || !cb_equal(counter->vendor, vendor) ||
            !cb_applies_to_gpu(counter->gpus, gpu) ||
            !cb_applies_to_producer(counter->producers, producer)) {
            continue;
        }
        /* The entry that is made for this very GPU or producer beats a general one. */
        const int fit = 4 * (gpu != NULL && cb_strings_contain(counter->gpus, gpu->name)) +
                        2 * (producer != NULL && counter->producers.count > 0) +
                        (gpu != NULL && counter->gpus.count > 0);
        if (fit > best_fit) {
            best_fit = fit;
            best = counter;
        }
    }
    return best;
}

static int by_hash(const void *left, const void *right) {
    const cb_index_entry *a = left, *b = right;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    if (a->counter != b->counter) {
        return a->counter < b->counter ? -1 : 1;
    }
    return (a->alias > b->alias) - (a->alias < b->alias);
}

bool cb_catalog_index(cb_catalog *catalog, cb_arena *arena, cb_diag *diag) {
    const size_t counters = catalog->counters.count;
    size_t count = counters;
    for (size_t i = 0; i < counters; i++) {
        count += catalog->counters.items[i].aliases.count;
    }
    cb_index_entry *names = cb_arena_alloc(arena, count, sizeof *names);
    cb_index_entry *keys = cb_arena_alloc(arena, counters, sizeof *keys);
    if (names == NULL || keys == NULL) {
        return cb_fail_memory(diag);
    }
    cb_index_entry *next = names;
    for (uint32_t i = 0; i < counters; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        keys[i] = (cb_index_entry){cb_name_hash(counter->key), i, 0};
        for (uint32_t alias = 0; alias <= counter->aliases.count; alias++) {
            *next = (cb_index_entry){0, i, alias};
            next->hash = cb_name_hash(cb_indexed_name(catalog, *next));
            next += alias == 0 || !counter->aliases.items[alias - 1].lookup;
        }
    }
    count = (size_t)(next - names);
    cb_sort(names, count, sizeof *names, by_hash);
    cb_sort(keys, counters, sizeof *keys, by_hash);
    catalog->by_name = (cb_index){names, count};
    catalog->by_key = (cb_index){keys, counters};
    return true;
}

cb_index cb_index_range(cb_index index, const char *name) {
    const uint32_t hash = cb_name_hash(name);
    size_t first = 0, end = index.count;
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (index.items[middle].hash < hash) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    while (end < index.count && index.items[end].hash == hash) {
        end++;
    }
    return first < end ? (cb_index){index.items + first, end - first} : (cb_index){NULL, 0};
}

const char *cb_indexed_name(const cb_catalog *catalog, cb_index_entry entry) {
    const cb_counter *counter = &catalog->counters.items[entry.counter];
    return entry.alias == 0 ? counter->name : counter->aliases.items[entry.alias - 1].name;
}

bool cb_applies_to_gpu(cb_strings gpus, const cb_gpu *gpu) {
    if (gpus.count == 0 || gpu == NULL) {
        return true;
    }
    for (size_t i = 0; i < gpu->families.count; i++) {
        if (cb_strings_contain(gpus, gpu->families.items[i])) {
            return true;
        }
    }
    return cb_strings_contain(gpus, gpu->name);
}

bool cb_makes_gpus(const cb_catalog *catalog, const char *vendor) {
    for (size_t i = 0; i < catalog->gpus.count; i++) {
        if (cb_equal(catalog->gpus.items[i].vendor, vendor)) {
            return true;
        }
    }
    return false;
}

bool cb_applies_to_producer(cb_strings producers, const cb_producer *producer) {
    return producers.count == 0 || producer == NULL ||
           cb_strings_contain(producers, producer->name);
}

bool cb_is_usual(const cb_catalog *catalog, cb_strings producers) {
    for (size_t i = 0; i < producers.count; i++) {
        if (cb_find_producer(catalog, producers.items[i])->is_default) {
            return true;
        }
    }
    return producers.count == 0;
}

static void note_labels(cb_map *used, cb_strings labels, cb_arena *arena) {
    for (size_t i = 0; i < labels.count; i++) {
        arena->failed |= !cb_map_put(used, labels.items[i], strlen(labels.items[i]), 0);
    }
}

static cb_map labels_in_use(const cb_catalog *catalog, const char *vendor, cb_arena *arena) {
    cb_map used = {0};
    for (size_t i = 0; i < catalog->counters.count; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (cb_equal(counter->vendor, vendor)) {
            note_labels(&used, counter->gpus, arena);
            for (size_t a = 0; a < counter->aliases.count; a++) {
                note_labels(&used, counter->aliases.items[a].gpus, arena);
            }
        }
    }
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        if (cb_equal(catalog->mappings.items[i].vendor, vendor)) {
            note_labels(&used, catalog->mappings.items[i].gpus, arena);
        }
    }
    return used;
}

cb_gpu_list cb_distinct_gpus(const cb_catalog *catalog, const char *vendor, cb_arena *arena) {
    const cb_gpu **gpus = cb_arena_alloc(arena, catalog->gpus.count + 1, sizeof *gpus);
    cb_map used = labels_in_use(catalog, vendor, arena), groups = {0};
    size_t count = 0, ignored = 0;
    for (size_t i = 0; gpus != NULL && i < catalog->gpus.count; i++) {
        const cb_gpu *gpu = &catalog->gpus.items[i];
        uint64_t group = CB_HASH_START;
        for (size_t n = 0; n <= gpu->families.count; n++) {
            const char *label = n == 0 ? gpu->name : gpu->families.items[n - 1];
            if (cb_map_get(&used, label, strlen(label), &ignored)) {
                group = cb_hash(group, label, strlen(label) + 1);
            }
        }
        if (cb_equal(gpu->vendor, vendor) && !cb_map_get(&groups, &group, sizeof group, &ignored)) {
            arena->failed |= !cb_map_put(&groups, &group, sizeof group, 0);
            gpus[count++] = gpu;
        }
    }
    cb_map_free(&used);
    cb_map_free(&groups);
    return (cb_gpu_list){gpus, arena->failed ? 0 : count + (count == 0)};
}

bool cb_constant_admits(const cb_constant *constant, double value, cb_diag *diag) {
    if (!(value < constant->min || value > constant->max)) {
        return true;
    }
    cb_fail_usage(diag, "%s is from %g to %g on any known chip, not %g", constant->name,
                  isnan(constant->min) ? 0 : constant->min,
                  isnan(constant->max) ? INFINITY : constant->max, value);
    if (cb_equal(constant->unit, "B") && value / 8 >= constant->min && value / 8 <= constant->max) {
        cb_fail_usage(diag,
                      "%s is in bytes, and no known chip has %g. Did you mean %g bits? Then give "
                      "--const %s=%g",
                      constant->name, value, value, constant->name, value / 8);
    }
    return false;
}

const cb_metric *cb_share_beside(const cb_catalog *catalog, const cb_metric *busy) {
    if (busy->kind != CB_KIND_SHARE || !cb_ends_with(busy->name, ".busy")) {
        return NULL;
    }
    char name[256];
    snprintf(name, sizeof name, "%.*sshare", (int)(strlen(busy->name) - strlen("busy")),
             busy->name);
    return cb_find_metric(catalog, name);
}

const cb_metric *cb_suggest_metric(const cb_catalog *catalog, const char *name) {
    const cb_metric *best = NULL;
    size_t limit = 1 + strlen(name) / 5;
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const size_t edits = cb_edit_distance(name, catalog->metrics.items[i].name, limit);
        if (edits < limit || (edits == limit && best == NULL)) {
            limit = edits;
            best = &catalog->metrics.items[i];
        }
    }
    return best;
}

const cb_kernel_signal *cb_signal_continued(const cb_catalog *catalog,
                                            const cb_kernel_signal *signal) {
    for (size_t i = 0; cb_given(signal->same_as) && i < catalog->signals.count; i++) {
        if (cb_equal(catalog->signals.items[i].name, signal->same_as)) {
            return &catalog->signals.items[i];
        }
    }
    return signal;
}

bool cb_counter_feeds(const cb_catalog *catalog, const cb_counter *counter, const char *metric) {
    for (size_t i = 0; counter != NULL && i < counter->mappings.count; i++) {
        if (cb_equal(catalog->mappings.items[counter->mappings.items[i]].metric, metric)) {
            return true;
        }
    }
    return false;
}

const cb_kernel_signal *cb_next_signal_of(const cb_catalog *catalog, const char *metric,
                                          size_t *at) {
    while (*at < catalog->signals.count) {
        const cb_kernel_signal *signal = &catalog->signals.items[(*at)++];
        for (size_t i = 0; i < signal->fields.count; i++) {
            const char *key = signal->fields.items[i].counter;
            if (cb_given(key) &&
                cb_counter_feeds(catalog,
                                 cb_find_counter_by_key(catalog, signal->vendor, key, NULL, NULL),
                                 metric)) {
                return signal;
            }
        }
    }
    return NULL;
}
