#include "bridge/traceconfig/request.h"

#include "base/map.h"
#include "base/match.h"
#include "base/text.h"
#include "bridge/context.h"
#include "catalog/lookup.h"

#include <inttypes.h>

/* The catalog lists a metric's events and settings, but not the other values that ask for it. */
static const struct {
    const char *name, *metric, *field, *value;
} SIGNALS[CB_SIGNALS] = {
    [CB_SIGNAL_GPU_STAGES] = {"gpu_renderstages", "", "", ""},
    [CB_SIGNAL_GPU_COUNTERS] = {"gpu_counters", "", "", ""},
    [CB_SIGNAL_GPU_FREQUENCY] = {"gpu_freq", "gpu.clock.frequency", "atrace_categories", "freq"},
    [CB_SIGNAL_GPU_MEMORY] = {"gpu_mem", "gpu.memory.size", "atrace_categories", "memory"},
    [CB_SIGNAL_POWER_RAILS] = {"power_rails", "power.rail", "", ""},
    [CB_SIGNAL_BATTERY_CURRENT] = {"battery_current", "battery.current", "battery_counters",
                                   "BATTERY_COUNTER_CURRENT"},
    [CB_SIGNAL_THERMAL] = {"thermal", "thermal.temperature", "atrace_categories", "thermal"},
    [CB_SIGNAL_FRAMES] = {"frame_timeline", "", "", ""},
};

const char *cb_signal_name(cb_signal signal) { return SIGNALS[signal].name; }

const char *cb_signal_metric(cb_signal signal) { return SIGNALS[signal].metric; }

bool cb_source_in_family(const char *name, const char *family) {
    return cb_starts_with(name, family) &&
           (name[strlen(family)] == '\0' || name[strlen(family)] == '.');
}

/* Also "gpu_counters", "GPU.RenderStages" and a placeholder such as "<gpu.renderstages name>". */
static bool name_is_like(const cb_node *config, const char *pattern) {
    return cb_glob_caseless(pattern, cb_node_text(config, "name"));
}

bool cb_is_counter_source(const cb_node *config) {
    return cb_node_first(config, "gpu_counter_config") != NULL ||
           name_is_like(config, "*gpu?counter*");
}

bool cb_is_stage_source(const cb_node *config) {
    return !cb_is_counter_source(config) && name_is_like(config, "*gpu?render*stage*");
}

/* An ftrace event may be named without its group, or by its group and a star. */
static bool has_value(const cb_node *field, const char *value) {
    const cb_field_info *word = cb_member_numbered(field->info, field->number);
    const char *text = word != NULL ? word->name : field->text, *slash = strchr(value, '/');
    return cb_equal(text, value) ||
           (slash != NULL &&
            (cb_equal(text, slash + 1) ||
             (cb_ends_with(text, "/*") && strncmp(text, value, (size_t)(slash + 1 - value)) == 0)));
}

static bool field_asks(const cb_node *field, const cb_kernel_signal *signal) {
    if (cb_given(signal->event)) {
        return cb_equal(field->name, "ftrace_events") && has_value(field, signal->event);
    }
    return cb_given(signal->setting) && cb_equal(field->name, signal->setting) &&
           field->number != 0;
}

static bool field_asks_for(const cb_node *field, cb_signal signal) {
    if (field->info == NULL || field->kind == CB_VALUE_MESSAGE ||
        !cb_given(SIGNALS[signal].metric)) {
        return false;
    }
    if (cb_equal(field->name, SIGNALS[signal].field)) {
        return has_value(field, SIGNALS[signal].value);
    }
    /* The battery's period serves all of its values, so it asks for none of them. */
    size_t at = 0;
    for (const cb_kernel_signal *s;
         signal != CB_SIGNAL_BATTERY_CURRENT &&
         (s = cb_next_signal_of(&cb_builtin_catalog, SIGNALS[signal].metric, &at)) != NULL;) {
        if (field_asks(field, s)) {
            return true;
        }
    }
    return false;
}

cb_signal cb_signal_of_field(const cb_node *field) {
    cb_signal signal = 0;
    while (signal < CB_SIGNALS && !field_asks_for(field, signal)) {
        signal++;
    }
    return signal;
}

bool cb_asks_for_kernel_signal(const cb_node *root, const cb_kernel_signal *signal) {
    if (!cb_given(signal->event) && !cb_given(signal->data_source)) {
        return false;
    }
    const cb_node *config =
        cb_source_named(root, cb_given(signal->event) ? CB_SOURCE_FTRACE : signal->data_source);
    for (const cb_node *part = config != NULL ? config->first : NULL; part != NULL;
         part = part->next) {
        for (const cb_node *field = part->first; field != NULL; field = field->next) {
            if (field_asks(field, signal)) {
                return true;
            }
        }
    }
    return config != NULL && !cb_given(signal->event) && !cb_given(signal->setting);
}

bool cb_asks_for_event(const cb_node *root, const char *event) {
    return cb_asks_for_kernel_signal(root, &(cb_kernel_signal){.event = event});
}

static bool asks_within(const cb_node *message, cb_signal signal) {
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        if (field_asks_for(field, signal) || asks_within(field, signal)) {
            return true;
        }
    }
    return false;
}

static bool asks_for(const cb_node *config, cb_signal signal) {
    switch (signal) {
    case CB_SIGNAL_GPU_COUNTERS:
        return cb_is_counter_source(config);
    case CB_SIGNAL_GPU_STAGES:
        return cb_is_stage_source(config);
    case CB_SIGNAL_FRAMES:
        return cb_equal(cb_node_text(config, "name"), CB_SOURCE_FRAMES);
    default:
        return asks_within(config, signal);
    }
}

const cb_node *cb_source_asking(const cb_node *root, cb_signal signal) {
    cb_node *source = NULL;
    const cb_node *config = cb_next_source(root, &source);
    while (config != NULL && !asks_for(config, signal)) {
        config = cb_next_source(root, &source);
    }
    return config;
}

const cb_node *cb_buffer_of(const cb_node *root, const cb_node *config, size_t *index) {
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

static const char *only_name(const cb_node *root, cb_signal signal) {
    const char *name = cb_node_text(cb_source_asking(root, signal), "name");
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        if (asks_for(config, signal) && !cb_equal(name, cb_node_text(config, "name"))) {
            return "";
        }
    }
    return name;
}

static void read_selection(cb_request *request) {
    cb_arena *arena = &request->file.arena;
    const cb_node *counters = cb_node_first(
        cb_source_asking(request->file.root, CB_SIGNAL_GPU_COUNTERS), "gpu_counter_config");
    request->period_ns = cb_node_number(counters, "counter_period_ns");
    request->by_names = cb_node_first(counters, "counter_ids") == NULL &&
                        cb_node_first(counters, "counter_names") != NULL;
    const char *key = request->by_names ? "counter_names" : "counter_ids";
    const char **items = cb_arena_alloc(arena, cb_node_count(counters, key), sizeof *items);
    request->selected.items = items;
    for (const cb_node *f = cb_node_first(counters, key); f != NULL && items != NULL;
         f = cb_node_next(f)) {
        items[request->selected.count++] =
            request->by_names ? f->text : cb_arena_printf(arena, "%" PRIu64, f->number);
    }
}

/* Over the bytes as they came, since writing the tree again could frame them differently. */
static uint64_t hash_of(cb_bytes config) {
    uint64_t hash = CB_HASH_START;
    cb_field field;
    for (cb_wire wire = cb_wire_of(config); cb_wire_next(&wire, &field);) {
        const cb_field_info *info = cb_member_numbered(&cb_trace_config_info, field.number);
        if (info != NULL && info->type == CB_TYPE_MESSAGE) {
            hash = cb_hash(hash, field.bytes.data, field.bytes.size);
        }
    }
    return hash;
}

void cb_request_read(cb_request *request, cb_bytes config) {
    *request = (cb_request){.hash = hash_of(config)};
    if (config.data == NULL || config.size > CB_CONFIG_MAX_BYTES ||
        !cb_config_parse_binary(&request->file, config.data, config.size, &(cb_diag){0})) {
        request->file.root = NULL;
    }
    request->counter_source = only_name(request->file.root, CB_SIGNAL_GPU_COUNTERS);
    request->stage_source = only_name(request->file.root, CB_SIGNAL_GPU_STAGES);
    read_selection(request);
}

void cb_request_free(cb_request *request) { cb_config_file_free(&request->file); }
