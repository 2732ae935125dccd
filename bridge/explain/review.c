/* The counters that a config selects on a device. */
#include "bridge/explain/review.h"

#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

/* These bound the work of a review. A real config has one or two sources. */
enum { MAX_COUNTER_SOURCES = 64, MOST_SUGGESTIONS = 16 };

/* The specs that one data source selects. */
typedef struct {
    cb_review *review;
    cb_spec *specs; /* of review->selected */
    bool *here;
    uint32_t *indexes;
    size_t count, unlisted;
    cb_map missing_ids;
} picking;

CB_PRINTF(3, 0)
static const char *remark(cb_review *review, const cb_node *at, const char *format,
                          va_list values) {
    cb_buf text = {0};
    if (at != NULL && at->line != 0) {
        cb_buf_printf(&text, "line %u: ", (unsigned)at->line);
    }
    cb_buf_vprintf(&text, format, values);
    const char *copy = cb_arena_text(&review->arena, cb_buf_text(&text));
    review->arena.failed |= text.failed;
    cb_buf_free(&text);
    return copy;
}

void cb_review_problem(cb_review *review, const cb_node *at, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = remark(review, at, format, values);
    va_end(values);
    review->arena.failed |= !CB_PUSH(review->problems, text);
}

void cb_review_note(cb_review *review, const cb_node *at, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = remark(review, at, format, values);
    va_end(values);
    review->arena.failed |= !CB_PUSH(review->notes, text);
}

/* Also "gpu_counters" and "GPU.RenderStages". */
static bool name_is_like(const cb_node *config, const char *pattern) {
    return fnmatch(pattern, cb_node_text(config, "name"), FNM_CASEFOLD) == 0;
}

bool cb_is_counter_source(const cb_node *config) {
    return cb_node_first(config, "gpu_counter_config") != NULL ||
           name_is_like(config, "*gpu?counter*");
}

bool cb_is_stage_source(const cb_node *config) {
    return !cb_is_counter_source(config) && name_is_like(config, "*gpu?render*stage*");
}

bool cb_is_for_another_gpu(const cb_review *review, const cb_node *config) {
    const char *name = cb_node_text(config, "name");
    return review->names_source && cb_source_in_family(name, CB_SOURCE_COUNTERS) &&
           !cb_equal(name, review->profile->counter_source) &&
           cb_strings_contain(review->profile->sources, name);
}

const cb_counter *cb_next_meaning(const cb_review *review, size_t spec, size_t *at) {
    const cb_descriptor *descriptor = &review->profile->descriptor;
    const cb_plan *plan = &review->plan;
    while (plan->producer != NULL && *at < review->catalog->id_tables.count) {
        const cb_id_table *table = &review->catalog->id_tables.items[(*at)++];
        const size_t count =
            cb_equal(table->producer, plan->producer->name) ? table->counters.count : 0;
        for (const cb_id_entry *e = table->counters.items; e < table->counters.items + count; e++) {
            const cb_counter *counter = e->id == descriptor->specs.items[spec].id
                                            ? cb_counter_for_plan(review->catalog, plan, e->name)
                                            : NULL;
            if (counter != NULL && !cb_spec_answers_to(descriptor, plan, spec, counter->name)) {
                return counter;
            }
        }
    }
    return NULL;
}

static void list(cb_review *review, cb_reviewed counter) {
    review->arena.failed |= !CB_PUSH(review->counters, counter);
}

static void pick(picking *p, size_t spec, const char *asked) {
    if (!p->here[spec]) {
        p->here[spec] = true;
        p->indexes[p->count++] = (uint32_t)spec;
    }
    if (p->specs[spec].unsampled) {
        p->specs[spec].unsampled = false;
        list(p->review, (cb_reviewed){spec, p->specs[spec].id, asked});
    }
}

static void pick_id(picking *p, const cb_node *field) {
    cb_review *review = p->review;
    const int64_t id = (int64_t)field->number;
    size_t spec = 0;
    if (cb_layout_find(&review->layout, id, &spec)) {
        if (p->here[spec]) {
            cb_review_note(review, field, "id %" PRId64 " is selected twice", id);
        }
        pick(p, spec, NULL);
        return;
    }
    p->unlisted++;
    if (cb_map_get(&p->missing_ids, &id, sizeof id, &spec)) {
        return;
    }
    review->arena.failed |= !cb_map_put(&p->missing_ids, &id, sizeof id, 0);
    list(review, (cb_reviewed){CB_NO_SPEC, id, NULL});
    if (review->may_have_more) {
        cb_review_note(review, field,
                       "id %" PRId64 " is unverified: the profile does not list every counter", id);
    } else {
        cb_review_problem(review, field,
                          "id %" PRId64 " is unknown: the device has no such counter", id);
    }
}

/* Producers compare names exactly, so a near miss is only a suggestion. */
static const char *suggest_name(cb_review *review, const char *name) {
    const cb_descriptor *descriptor = &review->profile->descriptor;
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        if (cb_spec_answers_to(descriptor, &review->plan, i, name)) {
            return cb_arena_printf(&review->arena, "; the device spells it \"%s\"",
                                   descriptor->specs.items[i].name);
        }
    }
    const cb_catalog no_metrics = {0};
    return cb_suggest_term(&no_metrics, descriptor, name, &review->arena);
}

static void pick_name(picking *p, const cb_node *field) {
    cb_review *review = p->review;
    const cb_descriptor *descriptor = &review->profile->descriptor;
    const char *name = field->text;
    bool found = false;
    for (size_t i = CB_NO_SPEC; (i = cb_layout_named(&review->layout, name, i)) != CB_NO_SPEC;) {
        if (cb_equal(name, descriptor->specs.items[i].name)) {
            pick(p, i, name);
            found = true;
        }
    }
    const bool is_glob = !found && strpbrk(name, "*?[") != NULL;
    for (size_t i = 0; is_glob && i < descriptor->specs.count; i++) {
        if (fnmatch(name, descriptor->specs.items[i].name, 0) == 0) {
            pick(p, i, name);
            found = true;
        }
    }
    if (is_glob && descriptor->supports_names && !descriptor->supports_globs) {
        cb_review_problem(review, field,
                          "\"%s\" is a glob, but the device's descriptor does not set "
                          "supports_counter_name_globs",
                          name);
    }
    if (found) {
        return;
    }
    p->unlisted++;
    list(review, (cb_reviewed){CB_NO_SPEC, -1, name});
    if (review->may_have_more) {
        cb_review_note(review, field,
                       "\"%s\" is unverified: the profile does not list every counter", name);
    } else {
        cb_review_problem(review, field, "\"%s\" matches no counter of the device%s", name,
                          p->unlisted <= MOST_SUGGESTIONS ? suggest_name(review, name) : "");
    }
}

static void check_mode(cb_review *review, const cb_node *config, const cb_node *ids,
                       const cb_node *names) {
    const cb_producer *producer = review->plan.producer;
    const char *why = names != NULL ? cb_why_no_names(review->profile, &review->arena) : NULL;
    if (ids != NULL && names != NULL) {
        cb_review_problem(review, names, "counter_ids and counter_names are mixed; use only one");
    }
    if (why != NULL && ((review->profile->origin == CB_ORIGIN_BUILTIN && review->may_have_more) ||
                        review->profile->descriptor.specs.count == 0)) {
        cb_review_note(review, names,
                       "the profile does not show whether counter_names works; "
                       "most Android drivers take only ids");
    } else if (why != NULL) {
        cb_review_problem(review, names, "counter_names will not work, as %s; use counter_ids",
                          why);
    }
    if (ids != NULL && review->takes_all) {
        cb_review_problem(review, ids, "leave counter_ids out for %s. %s", producer->title,
                          producer->caveat);
    } else if (ids == NULL && names == NULL && !review->takes_all) {
        cb_review_note(review, config,
                       "no counters are selected, so what is recorded is up to the driver");
    }
}

/* Every exceeded block, where cb_layout_exceeded stops at the first. */
static void check_blocks(const picking *p, const cb_node *counters) {
    cb_review *review = p->review;
    const cb_descriptor *descriptor = &review->profile->descriptor;
    uint32_t *used = cb_arena_alloc(&review->arena, descriptor->blocks.count, sizeof *used);
    for (size_t i = 0; used != NULL && i < p->count; i++) {
        const cb_indexes blocks = review->layout.blocks_of[p->indexes[i]];
        for (size_t b = 0; b < blocks.count; b++) {
            used[blocks.items[b]]++;
        }
    }
    for (size_t b = 0; used != NULL && b < descriptor->blocks.count; b++) {
        const cb_block *block = &descriptor->blocks.items[b];
        if (used[b] > block->capacity) {
            cb_review_problem(review, counters,
                              "block %s is exceeded: %u of its counters are selected, and its "
                              "capacity is %u; `cbridge config` splits them into passes",
                              cb_block_label(block, &review->arena), (unsigned)used[b],
                              (unsigned)block->capacity);
        }
    }
}

static void review_source(picking *p, const cb_node *config) {
    cb_review *review = p->review;
    const cb_node *counters = cb_node_first(config, "gpu_counter_config");
    const cb_node *ids = cb_node_first(counters, "counter_ids");
    const cb_node *names = cb_node_first(counters, "counter_names");
    const size_t specs = review->profile->descriptor.specs.count;
    memset(p->here, 0, specs * sizeof *p->here);
    p->count = p->unlisted = 0;
    check_mode(review, config, ids, names);
    for (const cb_node *field = ids; field != NULL; field = cb_node_next(field)) {
        pick_id(p, field);
    }
    for (const cb_node *field = names; field != NULL; field = cb_node_next(field)) {
        pick_name(p, field);
    }
    for (size_t i = 0; review->takes_all && ids == NULL && names == NULL && i < specs; i++) {
        pick(p, i, NULL);
    }
    if (!review->takes_all) {
        check_blocks(p, counters);
    }
    cb_review_load(review, config, p->count + (review->may_have_more ? p->unlisted : 0));
}

static bool check_size(const cb_node *root, cb_diag *diag) {
    size_t sources = 0;
    size_t entries = 0;
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        const cb_node *counters = cb_node_first(config, "gpu_counter_config");
        sources += cb_is_counter_source(config) ? 1 : 0;
        entries +=
            cb_node_count(counters, "counter_ids") + cb_node_count(counters, "counter_names");
    }
    return (sources <= MAX_COUNTER_SOURCES && entries <= CB_MAX_COUNTERS) ||
           cb_fail(diag, "the config has more than %d counter sources or %d ids and names",
                   MAX_COUNTER_SOURCES, CB_MAX_COUNTERS);
}

static bool review_sources(cb_review *review, cb_diag *diag) {
    const cb_descriptor *descriptor = &review->profile->descriptor;
    const size_t count = descriptor->specs.count;
    picking p = {
        .review = review,
        .specs = cb_arena_copy(&review->arena, descriptor->specs.items, count, sizeof *p.specs),
        .here = cb_arena_alloc(&review->arena, count, sizeof *p.here),
        .indexes = cb_arena_alloc(&review->arena, count, sizeof *p.indexes),
    };
    if (p.specs == NULL || p.here == NULL || p.indexes == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < count; i++) {
        p.specs[i].unsampled = true;
    }
    review->selected = *descriptor;
    review->selected.specs.items = p.specs;
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(review->file->root, &source)) != NULL;) {
        if (cb_is_counter_source(config) && !cb_is_for_another_gpu(review, config)) {
            review_source(&p, config);
        }
    }
    cb_review_comments(review);
    cb_map_free(&p.missing_ids);
    return true;
}

bool cb_review_config(cb_review *review, const cb_catalog *catalog, const cb_profile *profile,
                      const cb_config_file *file, cb_diag *diag) {
    *review = (cb_review){.catalog = catalog, .profile = profile, .file = file};
    review->may_have_more = profile->partial || profile->descriptor.specs.count == 0;
    const cb_hints hints = cb_profile_hints(profile);
    if (!check_size(file->root, diag) ||
        !cb_plan_build(&review->plan, catalog, &profile->descriptor, &hints, diag) ||
        !cb_check_perfetto_ids(profile, &review->plan, diag) ||
        !cb_layout_build(&review->layout, &profile->descriptor, diag)) {
        return false;
    }
    review->takes_all = review->plan.producer != NULL && review->plan.producer->omit_ids;
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(file->root, &source)) != NULL;) {
        review->names_source |= cb_given(profile->counter_source) &&
                                cb_equal(cb_node_text(config, "name"), profile->counter_source);
    }
    cb_review_fields(review);
    cb_review_outline(review);
    return review_sources(review, diag) &&
           cb_plan_build(&review->given, catalog, &review->selected, &hints, diag) &&
           (!review->arena.failed || cb_fail_memory(diag));
}

void cb_review_free(cb_review *review) {
    free(review->counters.items);
    free(review->problems.items);
    free(review->notes.items);
    cb_layout_free(&review->layout);
    cb_plan_free(&review->given);
    cb_plan_free(&review->plan);
    cb_arena_free(&review->arena);
    *review = (cb_review){0};
}
