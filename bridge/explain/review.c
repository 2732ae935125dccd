#include "bridge/explain/review.h"

#include "base/match.h"
#include "base/text.h"
#include "bridge/config/preset.h"
#include "catalog/terms.h"

#include <inttypes.h>
#include <math.h>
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

enum { FIELD_TYPOS = 1, VALUE_TYPOS = 2, NAMES_IN_A_NOTE = 8 };

typedef struct {
    cb_review *review;
    size_t unknown;
    cb_buf unknown_names;
} walk;

static void check_syntax(cb_review *review) {
    for (size_t i = 0; i < review->file->quirks.count; i++) {
        const cb_quirk *quirk = &review->file->quirks.items[i];
        const cb_node at = {.line = quirk->line};
        cb_review_problem(
            review, &at, "the device's parser does not read %s%s", quirk->what,
            quirk->count > 1 ? cb_arena_printf(&review->arena, " (%zu times)", quirk->count) : "");
    }
    if (review->file->is_text && cb_profile_perfetto(review->profile) == CB_PERFETTO_ANDROID_9) {
        cb_review_problem(review, NULL, "Android 9 takes only binary configs");
    }
}

static const cb_field_info *member_near(const cb_field_info *parent, const char *name,
                                        size_t typos) {
    for (const cb_field_info *member = parent->members; member->name != NULL; member++) {
        if (cb_edit_distance(name, member->name, typos) <= typos) {
            return member;
        }
    }
    return NULL;
}

/* The message, `within` or below it, that has a field of that name; else NULL. */
static const cb_field_info *home_of(const cb_field_info *within, const char *name) {
    const cb_field_info *home = cb_member_named(within, name) != NULL ? within : NULL;
    for (const cb_field_info *m = within->members; home == NULL && m->name != NULL; m++) {
        home = m->type == CB_TYPE_MESSAGE ? home_of(m, name) : NULL;
    }
    return home;
}

/* It may be a later release's, and then goes unchecked. */
static void count_unknown(walk *w, const char *name) {
    if (w->unknown++ < NAMES_IN_A_NOTE && cb_given(name)) {
        cb_buf_join(&w->unknown_names, ", ", name);
    }
}

static void check_unknown_field(walk *w, const cb_node *message, const cb_node *field) {
    const cb_field_info *near = member_near(message->info, field->name, FIELD_TYPOS);
    const cb_field_info *home = home_of(message->info, field->name);
    home = home != NULL ? home : home_of(&cb_trace_config_info, field->name);
    if (near != NULL) {
        cb_review_problem(w->review, field, "%s is not a field; did you mean %s?", field->name,
                          near->name);
    } else if (home != NULL) {
        cb_review_problem(w->review, field, "%s is not a field of %s; it belongs in %s",
                          field->name, message->info->name, home->name);
    } else {
        count_unknown(w, field->name);
    }
}

static void check_unknown_value(walk *w, const cb_node *field) {
    const cb_field_info *near = member_near(field->info, field->text, VALUE_TYPOS);
    if (near != NULL) {
        cb_review_problem(w->review, field, "%s is not a value of %s; did you mean %s?",
                          field->text, field->name, near->name);
    } else {
        count_unknown(w, field->text);
    }
}

static void report_too_new(cb_review *review, const cb_node *field, const char *name) {
    const uint32_t since = cb_node_since(field);
    const bool surely = since > cb_profile_perfetto_at_most(review->profile);
    const bool is_text = review->file->is_text;
    const char *effect = surely ? "ignores it" : "may ignore it";
    if (is_text) {
        effect = surely ? "refuses the whole config; remove it" : "may refuse the whole config";
    }
    (is_text && surely ? cb_review_problem : cb_review_note)(
        review, field, "%s needs Perfetto v%u, so %s %s", name, (unsigned)since,
        cb_profile_perfetto_title(review->profile, &review->arena), effect);
}

static void check_fields(walk *w, const cb_node *message) {
    const uint32_t version = cb_profile_perfetto(w->review->profile);
    const char *reported = "";
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        const uint32_t since = cb_node_since(field);
        if (field->info == NULL) {
            check_unknown_field(w, message, field);
        } else if (field->info->type == CB_TYPE_ENUM && field->kind == CB_VALUE_WORD) {
            check_unknown_value(w, field);
        } else if (version != 0 && since > version) {
            const char *name = since > field->info->since
                                   ? cb_member_numbered(field->info, field->number)->name
                                   : field->name;
            /* counter_names has a check of its own. */
            if (!cb_equal(name, reported) && !cb_equal(name, "counter_names")) {
                report_too_new(w->review, field, name);
            }
            reported = name;
        } else if (field->info->type == CB_TYPE_MESSAGE) {
            check_fields(w, field);
        }
    }
}

/* Whether the device's Perfetto can read the config: its syntax, and its fields' names and age. */
static void review_fields(cb_review *review) {
    walk w = {.review = review};
    check_syntax(review);
    check_fields(&w, review->file->root);
    if (w.unknown > 0) {
        const bool named = w.unknown_names.size > 0;
        cb_review_note(review, NULL,
                       "fields that cbridge does not know, and did not check: %zu%s%s%s", w.unknown,
                       named ? " (" : "", cb_buf_text(&w.unknown_names), named ? ")" : "");
    }
    cb_buf_free(&w.unknown_names);
}

enum { PERFETTO_WRITE_PERIOD_MS = 5000, SOURCE_NAME_TYPOS = 2 };

static void check_gpu_source(cb_review *review, const cb_node *config, const char *family,
                             const char *known, cb_evidence has) {
    const cb_node *at = cb_node_first(config, "name");
    const char *name = cb_node_text(config, "name");
    const bool counters = cb_equal(family, CB_SOURCE_COUNTERS);
    /* Another registered counter source has other ids than the profile's. */
    if (cb_given(known) && (cb_equal(name, known) ||
                            (!counters && cb_strings_contain(review->profile->sources, name)))) {
        return;
    }
    if (cb_is_for_another_gpu(review, config)) {
        cb_review_note(review, at, "\"%s\" is another GPU's, so its counters are not checked",
                       name);
    } else if (cb_given(known) && cb_strings_contain(review->profile->sources, name)) {
        cb_review_problem(review, at,
                          "wrong data source name \"%s\": the device has it, but the profile's "
                          "counters are those of \"%s\"",
                          name, known);
    } else if (cb_given(known) && (review->profile->origin != CB_ORIGIN_BUILTIN ||
                                   !cb_source_in_family(name, family))) {
        cb_review_problem(review, at, "wrong data source name \"%s\": the device's is \"%s\"", name,
                          known);
    } else if (!cb_source_in_family(name, family)) {
        cb_review_problem(review, at,
                          "wrong data source name \"%s\": it must be the device's exact one, which "
                          "starts with %s",
                          name, family);
    } else if (has == CB_EVIDENCE_NO || review->profile->lists_sources) {
        cb_review_problem(review, at, "the device has no %s data source, so \"%s\" records nothing",
                          family, name);
    } else {
        cb_review_note(review, at, "only `cbridge probe` can tell whether the device has \"%s\"",
                       name);
    }
}

/* The nearest of `names`, unless one is exact or none is near. */
static const char *near_miss(const char *name, cb_strings names) {
    const char *nearest = NULL;
    size_t limit = cb_strings_contain(names, name) ? 0 : SOURCE_NAME_TYPOS + 1;
    for (size_t i = 0; limit > 0 && i < names.count; i++) {
        const size_t distance = cb_edit_distance(name, names.items[i], limit - 1);
        nearest = distance < limit ? names.items[i] : nearest;
        limit = distance < limit ? distance : limit;
    }
    return nearest;
}

/* Only a note, as a kernel may have events that cbridge has never heard of. */
static void check_events(cb_review *review, const cb_node *config) {
    const cb_node *event = cb_node_first(cb_node_first(config, "ftrace_config"), "ftrace_events");
    const cb_strings known =
        event != NULL ? cb_preset_events(review->catalog, &review->arena) : (cb_strings){0};
    for (; event != NULL; event = cb_node_next(event)) {
        const char *near = near_miss(event->text, known);
        if (near != NULL) {
            cb_review_note(review, event,
                           "the ftrace event \"%s\" looks misspelt; did you mean \"%s\"?",
                           event->text, near);
        }
    }
}

static void check_other_source(cb_review *review, const cb_node *config) {
    static const char *const USUAL[] = {CB_SOURCE_FTRACE,      CB_SOURCE_FRAMES,
                                        CB_SOURCE_POWER,       CB_SOURCE_SYS_STATS,
                                        CB_SOURCE_TRACK_EVENT, "linux.process_stats"};
    const cb_node *at = cb_node_first(config, "name");
    const char *name = cb_node_text(config, "name");
    const cb_evidence has = cb_profile_has_source(review->profile, name);
    if (has == CB_EVIDENCE_YES || cb_equal(name, CB_SOURCE_TRACK_EVENT) ||
        cb_equal(name, CB_SOURCE_VULKAN)) {
        return;
    }
    const char *near = near_miss(name, review->profile->sources);
    const char *usual = near_miss(name, (cb_strings){USUAL, CB_COUNT_OF(USUAL)});
    if (near != NULL || usual != NULL) {
        cb_review_problem(review, at, "wrong data source name \"%s\": %s is \"%s\"", name,
                          near != NULL ? "the device's" : "Perfetto's",
                          near != NULL ? near : usual);
    } else if (has == CB_EVIDENCE_NO) {
        cb_review_note(review, at, "the device has no data source \"%s\", so that records nothing",
                       name);
    }
}

/* Source names and target buffers. */
static void review_outline(cb_review *review) {
    const cb_profile *profile = review->profile;
    const cb_node *root = review->file->root;
    const size_t buffers = cb_node_count(root, "buffers");
    bool has_counters = false;
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        const uint64_t target = cb_node_number(config, "target_buffer");
        if (cb_is_counter_source(config)) {
            has_counters = true;
            check_gpu_source(review, config, CB_SOURCE_COUNTERS, profile->counter_source,
                             profile->has[CB_SIGNAL_GPU_COUNTERS]);
        } else if (cb_is_stage_source(config)) {
            check_gpu_source(review, config, CB_SOURCE_STAGES, profile->stage_source,
                             profile->has[CB_SIGNAL_GPU_STAGES]);
        } else if (cb_node_first(config, "name") == NULL) {
            cb_review_problem(review, config, "a data source has no name, so it records nothing");
        } else {
            check_other_source(review, config);
            check_events(review, config);
        }
        const char *buffer_name = cb_node_text(config, "target_buffer_name");
        size_t index = 0;
        if (buffers > 0 && cb_given(buffer_name) && cb_buffer_of(root, config, &index) == NULL) {
            cb_review_problem(review, config, "no buffer is named \"%s\"", buffer_name);
        }
        if (buffers > 0 && target >= buffers) {
            cb_review_problem(review, cb_node_first(config, "target_buffer"),
                              "there is no buffer %" PRIu64 ": the last is %zu", target,
                              buffers - 1);
        }
    }
    if (!has_counters) {
        cb_review_note(review, NULL, "the config has no GPU counter source");
    }
    if (buffers == 0) {
        cb_review_note(review, NULL, "this is part of a config: Perfetto also needs `buffers`");
    }
}

static bool is_shared(const cb_node *root, const cb_node *config) {
    const char *name = cb_node_text(config, "target_buffer_name");
    const uint64_t target = cb_node_number(config, "target_buffer");
    cb_node *source = NULL;
    for (const cb_node *other; (other = cb_next_source(root, &source)) != NULL;) {
        if (other != config && cb_node_number(other, "target_buffer") == target &&
            cb_equal(cb_node_text(other, "target_buffer_name"), name)) {
            return true;
        }
    }
    return false;
}

/* How long the buffer must last; 0 when the capture has no set end. */
static int64_t span_in_memory_ns(const cb_node *root) {
    uint64_t span_ms = cb_node_number(root, "duration_ms");
    if (cb_node_number(root, "write_into_file") != 0) {
        uint64_t write_ms = cb_node_number(root, "file_write_period_ms");
        write_ms = write_ms != 0 ? write_ms : PERFETTO_WRITE_PERIOD_MS;
        span_ms = span_ms != 0 && span_ms < write_ms ? span_ms : write_ms;
    }
    return (int64_t)span_ms * CB_NS_PER_MS;
}

static void check_buffer(cb_review *review, const cb_node *config, size_t counters,
                         int64_t period_ns) {
    const cb_node *root = review->file->root;
    size_t index = 0;
    const cb_node *buffer = cb_buffer_of(root, config, &index);
    if (buffer == NULL) {
        return;
    }
    const uint64_t size_kb = cb_node_number(buffer, "size_kb");
    const int64_t span_ns = span_in_memory_ns(root);
    const bool discards = cb_node_number(buffer, "fill_policy") == CB_FILL_DISCARD;
    const double needed_kb = ceil(cb_counter_bytes(counters, period_ns, span_ns) / CB_KIB);
    if (needed_kb > (double)size_kb || size_kb == 0) {
        cb_review_problem(review, buffer,
                          "buffer %zu is too small: %zu counters every %s for %s take about %.0f "
                          "KB, and size_kb is %" PRIu64 ", so %s",
                          index, counters, cb_format_duration(period_ns).text,
                          cb_format_duration(span_ns).text, needed_kb, size_kb,
                          discards ? "the end is lost"
                                   : "the start and the counters' names are lost");
    } else if (span_ns == 0) {
        const double second_kb =
            cb_counter_bytes(counters, period_ns, cb_time_unit_ns("s")) / CB_KIB;
        cb_review_note(
            review, buffer,
            "there is no duration_ms; the counters alone fill buffer %zu in about %.0f s", index,
            (double)size_kb / second_kb);
    } else if (!discards && is_shared(root, config)) {
        cb_review_note(review, buffer,
                       "the counters share ring buffer %zu, where other data can overwrite their "
                       "names; give them a DISCARD buffer of their own",
                       index);
    }
}

/* The period and the buffer of a source with that many counters. */
static void review_load(cb_review *review, const cb_node *config, size_t counters) {
    const cb_descriptor *descriptor = &review->profile->descriptor;
    const cb_node *fields = cb_node_first(config, "gpu_counter_config");
    const cb_node *at = cb_node_first(fields, "counter_period_ns");
    const uint64_t asked = cb_node_number(fields, "counter_period_ns");
    const int64_t period_ns = asked > INT64_MAX ? INT64_MAX : (int64_t)asked;
    if (at == NULL) {
        cb_review_note(
            review, config,
            "there is no counter_period_ns, so the period and the buffer are not checked");
        return;
    }
    const int64_t nearest = cb_nearest_period(descriptor, period_ns);
    if (nearest != period_ns) {
        cb_review_problem(review, at, "the period of %s is out of range: the device's is %s",
                          cb_format_duration(period_ns).text,
                          cb_period_limits(descriptor, &review->arena));
    } else if (period_ns == 0) {
        cb_review_problem(review, at, "the period of 0 is out of range; 1000000 is 1ms");
    }
    if (nearest > 0 && counters > 0) {
        check_buffer(review, config, counters, nearest);
    }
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
    return cb_suggest_term(&no_metrics, cb_counter_names(descriptor, &review->arena), name,
                           &review->arena);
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
        if (cb_glob(name, descriptor->specs.items[i].name)) {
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
    review_load(review, config, p->count + (review->may_have_more ? p->unlisted : 0));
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

    cb_map_free(&p.missing_ids);
    return true;
}

bool cb_review_config(cb_review *review, const cb_catalog *catalog, const cb_profile *profile,
                      const cb_config_file *file, cb_diag *diag) {
    *review = (cb_review){.catalog = catalog, .profile = profile, .file = file};
    review->may_have_more = profile->partial || profile->descriptor.specs.count == 0;
    const cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    if (!check_size(file->root, diag) ||
        !cb_plan_build(&review->plan, catalog, &profile->descriptor, &gpu_info, diag) ||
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
    review_fields(review);
    review_outline(review);
    return review_sources(review, diag) &&
           cb_plan_build(&review->given, catalog, &review->selected, &gpu_info, diag) &&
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
