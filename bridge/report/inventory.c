/* The capability inventory: which signals the trace has, and why it lacks the others. */
#include "bridge/profile/absence.h"
#include "bridge/report/sections.h"

#include <inttypes.h>

static void put_signals(cb_report *report, const cb_node *config) {
    const cb_trace_evidence trace = {config, &report->analysis->device->profile,
                                     &report->stream->source.trace.scan, &report->losses,
                                     report->result.quality == CB_QUALITY_LOSS};
    cJSON *signals = cJSON_AddObjectToObject(report->json, "signals");
    cb_buf reasons = {0};
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        const char *name = cb_signal_name(signal), *status = "available", *detail = "";
        const bool has = report->evidence.has[signal];
        if (!has) {
            report->evidence.absent[signal] =
                report->stream->source.reader != NULL
                    ? (cb_absence){CB_ABSENT_UNKNOWN, "the export has none"}
                    : cb_why_absent(&trace, signal, &report->arena);
            status = cb_absence_name(report->evidence.absent[signal].cause);
            detail = report->evidence.absent[signal].detail;
            cb_buf_join(&reasons, ",", name);
            cb_buf_printf(&reasons, "_%s", status);
        }
        cJSON *entry = cJSON_AddObjectToObject(signals, name);
        cb_json_add_text(entry, "status", status);
        cb_json_add_text(entry, "detail", detail);
        cJSON_AddBoolToObject(report->json, cb_arena_printf(&report->arena, "has_%s", name), has);
    }
    cb_json_add_text(report->json, "missing_reason", cb_buf_text(&reasons));
    report->arena.failed |= reasons.failed;
    cb_buf_free(&reasons);
}

void cb_report_inventory(cb_report *report) {
    cJSON *json = report->json;
    const cb_request asked = report->stream->source.trace.request;
    const cb_node *config = asked.file.root;
    cJSON *selected = cJSON_AddArrayToObject(json, "selected_counter_ids_or_names");
    for (size_t i = 0; i < asked.selected.count; i++) {
        cb_json_append_text(selected, asked.selected.items[i]);
    }
    put_signals(report, config);
    cb_json_add_text(json, "gpu_renderstages_source_name", asked.stage_source);
    cb_json_add_text(json, "gpu_counter_source_name", asked.counter_source);
    cb_json_add_text(json, "gpu_counter_selection_mode",
                     asked.selected.count > 0 ? (asked.by_names ? "counter_names" : "counter_ids")
                     : cb_source_asking(config, CB_SIGNAL_GPU_COUNTERS) != NULL ? "default"
                                                                                : "");
    cb_json_add_known(json, "gpu_counter_period_ns", asked.period_ns > 0, (int64_t)asked.period_ns);
    report->result.config_hash =
        config != NULL ? cb_arena_printf(&report->arena, "%016" PRIx64, asked.hash) : "";
}
