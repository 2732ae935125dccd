/* The capability inventory: which signals the trace has, and why it lacks the others. */
#include "bridge/report/sections.h"

#include <inttypes.h>

/* TraceConfig, DataSourceConfig, and the configs inside that */
enum { CONFIG_BUFFER = 1, CONFIG_SOURCE = 2, SOURCE_CONFIG = 1, SOURCE_NAME = 1 };
enum { SOURCE_FTRACE = 100, SOURCE_STATS = 104, SOURCE_POWER = 106, SOURCE_COUNTERS = 108 };
enum { FTRACE_EVENT = 1, FTRACE_CATEGORY = 2, STATS_THERMAL_MS = 12, STATS_GPU_MS = 14 };
enum { POWER_BATTERY = 2, POWER_RAILS = 3, BATTERY_CURRENT = 3 };
enum { COUNTERS_PERIOD = 1, COUNTERS_ID = 2, COUNTERS_NAME = 6 };

static const struct {
    cb_signal signal;
    const char *event, *category;
} FTRACE_SIGNALS[] = {{CB_SIGNAL_GPU_FREQUENCY, "power/gpu_frequency", "freq"},
                      {CB_SIGNAL_GPU_MEMORY, "gpu_mem/gpu_mem_total", "memory"},
                      {CB_SIGNAL_THERMAL, "thermal/thermal_temperature", "thermal"}};

/* What the trace's config asked for. */
typedef struct {
    cb_report *report;
    const char *sources[CB_SIGNALS]; /* NULL where it did not ask */
    cJSON *selected;
    size_t ids, described_ids, names;
    uint64_t period_ns, hash;
} request;

static void add_id(request *asked, uint64_t id) {
    const cb_scan *scan = &asked->report->trace.scan;
    cb_short_text digits;
    if (asked->ids++ >= CB_MAX_COUNTERS) {
        return;
    }
    snprintf(digits.text, sizeof digits.text, "%" PRIu64, id);
    cb_json_append_text(asked->selected, digits.text);
    /* Only whether there is one matters, and only when nothing was sampled. */
    for (size_t i = 0; scan->counter_packets == 0 && i < scan->gpus.count; i++) {
        const cb_descriptor *descriptor = &scan->gpus.items[i].descriptor;
        for (size_t j = 0; asked->described_ids == 0 && j < descriptor->specs.count; j++) {
            asked->described_ids += (uint64_t)descriptor->specs.items[j].id == id;
        }
    }
}

static const char *text_of(request *asked, cb_bytes bytes) {
    return bytes.size > 0
               ? cb_arena_span(&asked->report->arena, (const char *)bytes.data, bytes.size)
               : "";
}

static void read_counters(request *asked, cb_bytes config) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(config); cb_wire_next(&wire, &field);) {
        if (field.number == COUNTERS_PERIOD) {
            asked->period_ns = field.value;
        } else if (field.number == COUNTERS_NAME && asked->names++ < CB_MAX_COUNTERS) {
            cb_json_append_text(asked->selected, text_of(asked, field.bytes));
        } else if (field.number == COUNTERS_ID && field.type == CB_WIRE_VARINT) {
            add_id(asked, field.value);
        } else if (field.number == COUNTERS_ID) {
            while (cb_take_varint(&field.bytes, &field.value)) {
                add_id(asked, field.value);
            }
        }
    }
}

static void read_ftrace(request *asked, const char *source, cb_bytes config) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(config); cb_wire_next(&wire, &field);) {
        for (size_t i = 0; i < CB_COUNT_OF(FTRACE_SIGNALS); i++) {
            const char *event = FTRACE_SIGNALS[i].event;
            if ((field.number == FTRACE_CATEGORY &&
                 cb_bytes_equal(field.bytes, FTRACE_SIGNALS[i].category)) ||
                (field.number == FTRACE_EVENT &&
                 (cb_bytes_equal(field.bytes, event) ||
                  cb_bytes_equal(field.bytes, strchr(event, '/') + 1)))) {
                asked->sources[FTRACE_SIGNALS[i].signal] = source;
            }
        }
    }
}

static void read_power(request *asked, const char *source, cb_bytes config) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(config); cb_wire_next(&wire, &field);) {
        if (field.number == POWER_RAILS && field.value != 0) {
            asked->sources[CB_SIGNAL_POWER_RAILS] = source;
        } else if (field.number == POWER_BATTERY && field.value == BATTERY_CURRENT) {
            asked->sources[CB_SIGNAL_BATTERY_CURRENT] = source;
        }
    }
}

static void read_source(request *asked, cb_bytes config) {
    const char *name = text_of(asked, cb_wire_find(config, SOURCE_NAME).bytes);
    const cb_field counters = cb_wire_find(config, SOURCE_COUNTERS);
    const cb_bytes stats = cb_wire_find(config, SOURCE_STATS).bytes;
    if (counters.number != 0 || cb_starts_with(name, "gpu.counters")) {
        asked->sources[CB_SIGNAL_GPU_COUNTERS] = name;
        read_counters(asked, counters.bytes);
    } else if (strstr(name, "gpu.renderstages") != NULL) {
        asked->sources[CB_SIGNAL_GPU_STAGES] = name;
    } else if (cb_equal(name, "android.surfaceflinger.frametimeline")) {
        asked->sources[CB_SIGNAL_FRAMES] = name;
    }
    if (cb_wire_find(stats, STATS_GPU_MS).value != 0) {
        asked->sources[CB_SIGNAL_GPU_FREQUENCY] = name;
    }
    if (cb_wire_find(stats, STATS_THERMAL_MS).value != 0) {
        asked->sources[CB_SIGNAL_THERMAL] = name;
    }
    read_ftrace(asked, name, cb_wire_find(config, SOURCE_FTRACE).bytes);
    read_power(asked, name, cb_wire_find(config, SOURCE_POWER).bytes);
}

/* The hash leaves out the duration and the ids that differ in every session. */
static void read_config(request *asked, cb_bytes config) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(config); cb_wire_next(&wire, &field);) {
        if (field.number == CONFIG_BUFFER || field.number == CONFIG_SOURCE) {
            asked->hash = cb_hash(asked->hash, field.bytes.data, field.bytes.size);
        }
        if (field.number == CONFIG_SOURCE) {
            read_source(asked, cb_wire_find(field.bytes, SOURCE_CONFIG).bytes);
        }
    }
}

typedef struct {
    const char *status, *detail;
} verdict;

/* What --device proves about a signal that was asked for; a NULL status when it proves nothing. */
static verdict device_verdict(const request *asked, cb_signal signal) {
    const cb_profile *profile = &asked->report->analysis->device->profile;
    const char *source = asked->sources[signal];
    const char *offered = signal == CB_SIGNAL_GPU_COUNTERS ? profile->counter_source
                          : signal == CB_SIGNAL_GPU_STAGES ? profile->stage_source
                                                           : "";
    if (cb_given(offered) && cb_profile_has_source(profile, source) == CB_EVIDENCE_NO) {
        return (verdict){"name_mismatch",
                         cb_arena_printf(&asked->report->arena,
                                         "the config asks for %s, but the device calls it %s",
                                         source, offered)};
    }
    if (profile->has[signal] == CB_EVIDENCE_NO && profile->origin != CB_ORIGIN_TRACE) {
        return (verdict){"unsupported", "the device's profile does not have it"};
    }
    return (verdict){NULL, NULL};
}

static verdict verdict_on(const request *asked, cb_signal signal) {
    const cb_report *report = asked->report;
    const cb_scan *scan = &report->trace.scan;
    if (report->evidence.has[signal]) {
        return (verdict){"available", ""};
    }
    if (scan->config.data != NULL && asked->sources[signal] == NULL) {
        return (verdict){"not_requested", "the config does not ask for it"};
    }
    const verdict known =
        asked->sources[signal] != NULL ? device_verdict(asked, signal) : (verdict){NULL, NULL};
    if (known.status != NULL) {
        return known;
    }
    for (size_t i = 0; i < CB_COUNT_OF(FTRACE_SIGNALS); i++) {
        if (FTRACE_SIGNALS[i].signal == signal &&
            cb_ftrace_state(&report->losses, FTRACE_SIGNALS[i].event) != CB_FTRACE_EVENT_ENABLED) {
            return (verdict){"unsupported", "the kernel does not offer its ftrace event"};
        }
    }
    if (signal == CB_SIGNAL_GPU_COUNTERS && scan->gpus.count > 0 && asked->ids > 0 &&
        asked->described_ids == 0) {
        return (verdict){"name_mismatch", "the device describes none of the config's counter ids"};
    }
    if (report->result.quality == CB_QUALITY_LOSS) {
        return (verdict){"data_loss", "the trace lost data, which may have held it"};
    }
    if (scan->config.data == NULL) {
        return (verdict){"unknown", "the trace has no config to show whether it was asked for"};
    }
    return (verdict){"no_data",
                     signal <= CB_SIGNAL_GPU_COUNTERS
                         ? "asked for, but nothing came; a profile from `cbridge probe`, "
                           "given as --device, tells a wrong name from no support"
                         : "asked for, but nothing came"};
}

void cb_report_inventory(cb_report *report) {
    const cb_scan *scan = &report->trace.scan;
    cJSON *json = report->json;
    request asked = {.report = report,
                     .selected = cJSON_AddArrayToObject(json, "selected_counter_ids_or_names"),
                     .hash = CB_HASH_START};
    cJSON *signals = cJSON_AddObjectToObject(json, "signals");
    cb_buf reasons = {0};
    read_config(&asked, scan->config);
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        const char *name = cb_signal_name(signal);
        const verdict found = verdict_on(&asked, signal);
        cJSON *entry = cJSON_AddObjectToObject(signals, name);
        cJSON_AddBoolToObject(json, cb_arena_printf(&report->arena, "has_%s", name),
                              report->evidence.has[signal]);
        cb_json_add_text(entry, "status", found.status);
        cb_json_add_text(entry, "detail", found.detail);
        report->evidence.absent[signal] = found.detail;
        if (!report->evidence.has[signal]) {
            cb_buf_join(&reasons, ",", name);
            cb_buf_printf(&reasons, "_%s", found.status);
        }
    }
    cb_json_add_text(json, "missing_reason", cb_buf_text(&reasons));
    cb_json_add_text(json, "gpu_renderstages_source_name", asked.sources[CB_SIGNAL_GPU_STAGES]);
    cb_json_add_text(json, "gpu_counter_source_name", asked.sources[CB_SIGNAL_GPU_COUNTERS]);
    cb_json_add_text(json, "gpu_counter_selection_mode",
                     asked.ids > 0                                   ? "counter_ids"
                     : asked.names > 0                               ? "counter_names"
                     : asked.sources[CB_SIGNAL_GPU_COUNTERS] != NULL ? "default"
                                                                     : "");
    cb_json_add_known(json, "gpu_counter_period_ns", asked.period_ns > 0, (int64_t)asked.period_ns);
    report->result.config_hash =
        scan->config.data != NULL ? cb_arena_printf(&report->arena, "%016" PRIx64, asked.hash) : "";
    report->arena.failed |= reasons.failed;
    cb_buf_free(&reasons);
}
