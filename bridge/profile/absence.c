#include "bridge/profile/absence.h"

#include "base/text.h"
#include "bridge/context.h"
#include "catalog/lookup.h"

const char *cb_absence_name(cb_absence_cause cause) {
    static const char *const NAMES[] = {"not_requested", "name_mismatch", "unsupported",
                                        "data_loss",     "unknown",       "no_data"};
    return NAMES[cause];
}

bool cb_source_lost(const cb_trace_evidence *trace, const cb_node *source) {
    size_t index = 0;
    return source != NULL && cb_buffer_of(trace->config, source, &index) != NULL &&
           cb_buffer_lost(trace->losses, index);
}

const char *cb_why_no_event(const cb_trace_evidence *trace, const cb_catalog *catalog,
                            const char *metric, cb_arena *arena) {
    const char *why = NULL;
    size_t at = 0;
    for (const cb_kernel_signal *signal;
         (signal = cb_next_signal_of(catalog, metric, &at)) != NULL;) {
        const char *event = signal->event;
        if (!cb_given(event)) {
            continue;
        }
        const cb_ftrace_event_state state = cb_ftrace_state(trace->losses, event);
        if (state == CB_FTRACE_EVENT_FAILED) {
            why = cb_arena_printf(arena,
                                  "this build forbids the ftrace event %s; a userdebug "
                                  "build allows it",
                                  event);
        } else if (state == CB_FTRACE_EVENT_UNKNOWN && why == NULL) {
            why = cb_arena_printf(arena, "the kernel does not have the ftrace event %s", event);
        } else if (state == CB_FTRACE_EVENT_ENABLED && cb_asks_for_event(trace->config, event)) {
            return NULL;
        }
    }
    return why;
}

static bool describes_id(const cb_scan *scan, uint64_t id) {
    for (size_t i = 0; i < scan->gpus.count; i++) {
        const cb_descriptor *descriptor = &scan->gpus.items[i].descriptor;
        for (size_t j = 0; j < descriptor->specs.count; j++) {
            if ((uint64_t)descriptor->specs.items[j].id == id) {
                return true;
            }
        }
    }
    return false;
}

static bool asks_for_foreign_ids(const cb_scan *scan, const cb_node *source) {
    const cb_node *id = cb_node_first(cb_node_first(source, "gpu_counter_config"), "counter_ids");
    const bool comparable = id != NULL && scan->gpus.count > 0;
    for (size_t n = 0; id != NULL && n < CB_MAX_COUNTERS; id = cb_node_next(id), n++) {
        if (describes_id(scan, id->number)) {
            return false;
        }
    }
    return comparable;
}

cb_absence cb_why_absent(const cb_trace_evidence *trace, cb_signal signal, cb_arena *arena) {
    const cb_profile *device = trace->device;
    const cb_node *source = cb_source_asking(trace->config, signal);
    const char *name = cb_node_text(source, "name");
    const char *offered = signal == CB_SIGNAL_GPU_COUNTERS ? device->counter_source
                          : signal == CB_SIGNAL_GPU_STAGES ? device->stage_source
                                                           : "";
    if (trace->config != NULL && source == NULL) {
        return (cb_absence){CB_ABSENT_NOT_REQUESTED, "the config does not ask for it"};
    }
    if (source != NULL && cb_given(offered) &&
        cb_profile_has_source(device, name) == CB_EVIDENCE_NO) {
        return (cb_absence){
            CB_ABSENT_NAME_MISMATCH,
            cb_arena_printf(arena, "wrong source name: the config says %s, and the device has %s",
                            name, offered)};
    }
    if (source != NULL && device->has[signal] == CB_EVIDENCE_NO &&
        device->origin != CB_ORIGIN_TRACE) {
        return (cb_absence){CB_ABSENT_UNSUPPORTED, "the device does not offer it"};
    }
    const char *no_event =
        cb_why_no_event(trace, &cb_builtin_catalog, cb_signal_metric(signal), arena);
    if (no_event != NULL) {
        return (cb_absence){CB_ABSENT_UNSUPPORTED, no_event};
    }
    if (signal == CB_SIGNAL_GPU_COUNTERS && asks_for_foreign_ids(trace->scan, source)) {
        return (cb_absence){CB_ABSENT_NAME_MISMATCH,
                            "the device describes none of the config's counter ids"};
    }
    if (trace->data_loss || cb_source_lost(trace, source)) {
        return (cb_absence){CB_ABSENT_DATA_LOSS, "the trace lost data, which may have held it"};
    }
    if (trace->config == NULL) {
        return (cb_absence){CB_ABSENT_UNKNOWN,
                            "the trace has no config to show whether it was asked for"};
    }
    return (cb_absence){CB_ABSENT_NO_DATA,
                        signal <= CB_SIGNAL_GPU_COUNTERS && !device->lists_sources
                            ? "asked for, but nothing came; a profile from `cbridge probe`, "
                              "given as --device, tells a wrong name from no support"
                            : "asked for, but nothing came"};
}
