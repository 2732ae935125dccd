/* The checks on a config beyond its counters: source names, period and buffers. */
#include "base/text.h"
#include "bridge/explain/review.h"

#include <inttypes.h>
#include <math.h>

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
    } else if (cb_given(known)) {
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
        cb_review_note(review, at, "the profile does not show whether the device has \"%s\"", name);
    }
}

static const char *near_miss(const char *name, cb_strings names) {
    const bool exact = cb_strings_contain(names, name);
    for (size_t i = 0; !exact && i < names.count; i++) {
        if (cb_edit_distance(name, names.items[i], SOURCE_NAME_TYPOS) <= SOURCE_NAME_TYPOS) {
            return names.items[i];
        }
    }
    return NULL;
}

static void check_other_source(cb_review *review, const cb_node *config) {
    static const char *const USUAL[] = {CB_SOURCE_FTRACE,      CB_SOURCE_FRAMES,
                                        CB_SOURCE_POWER,       CB_SOURCE_SYS_STATS,
                                        CB_SOURCE_TRACK_EVENT, "linux.process_stats"};
    const cb_node *at = cb_node_first(config, "name");
    const char *name = cb_node_text(config, "name");
    const cb_evidence has = cb_profile_has_source(review->profile, name);
    if (has == CB_EVIDENCE_YES || cb_equal(name, CB_SOURCE_TRACK_EVENT)) {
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

/* NULL when there is none; `*index` is its position. */
static const cb_node *buffer_of(const cb_node *root, const cb_node *config, size_t *index) {
    const char *name = cb_node_text(config, "target_buffer_name");
    const uint64_t target = cb_node_number(config, "target_buffer");
    const cb_node *buffer = cb_node_first(root, "buffers");
    for (*index = 0; buffer != NULL; buffer = cb_node_next(buffer), ++*index) {
        if (cb_given(name) ? cb_equal(name, cb_node_text(buffer, "name")) : *index == target) {
            break;
        }
    }
    return buffer;
}

void cb_review_outline(cb_review *review) {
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
        }
        const char *buffer_name = cb_node_text(config, "target_buffer_name");
        size_t index = 0;
        if (buffers > 0 && cb_given(buffer_name) && buffer_of(root, config, &index) == NULL) {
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
    const cb_node *buffer = buffer_of(root, config, &index);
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

void cb_review_load(cb_review *review, const cb_node *config, size_t counters) {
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
