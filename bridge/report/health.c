/* The trace's losses, and what the report had to leave out. */
#include "bridge/derive/summary.h"
#include "bridge/report/sections.h"

#include <inttypes.h>

typedef struct {
    cb_report *report;
    cJSON *list;
} health_list;

static void note(void *user, cb_loss loss) {
    static const char *const LEVELS[] = {"info", "warning", "data_loss"};
    static const cb_quality QUALITIES[] = {CB_QUALITY_UNKNOWN, CB_QUALITY_WARNING, CB_QUALITY_LOSS};
    const health_list *health = user;
    cb_report *report = health->report;
    if (loss.count == 0) {
        return;
    }
    cJSON *item = cb_json_append_object(health->list);
    cb_json_add_text(item, "name", loss.name);
    cb_json_add_text(item, "severity", LEVELS[loss.severity]);
    cb_json_add_number(item, "value", (double)loss.count);
    cb_json_add_text(item, "text",
                     cb_arena_printf(&report->arena, "%s: %" PRIu64, loss.meaning, loss.count));
    if (QUALITIES[loss.severity] > report->result.quality) {
        report->result.quality = QUALITIES[loss.severity];
    }
}

void cb_report_health(cb_report *report) {
    const cb_trace *trace = &report->stream->source.trace;
    const cb_scan *scan = &trace->scan;
    cb_report_result *result = &report->result;
    health_list health = {report, cJSON_AddArrayToObject(report->json, "health")};
    uint64_t nameless_rails = 0, unnamed = 0, unsampled = 0, implausible = 0, unreliable = 0;
    for (size_t i = 0; i < scan->gpus.count; i++) {
        unnamed += scan->gpus.items[i].unnamed_ids.count;
        unsampled += scan->gpus.items[i].descriptor.specs.count - scan->gpus.items[i].sampled;
    }
    for (size_t i = 0; i < result->figures.count; i++) {
        const cb_figure *figure = &result->figures.items[i];
        implausible +=
            figure->list == CB_FIGURE_METRIC && figure->implausible > 0 && !figure->unreliable;
        unreliable += figure->list == CB_FIGURE_METRIC && figure->unreliable;
        nameless_rails += report->stream->source.reader == NULL &&
                          figure->list == CB_FIGURE_METRIC &&
                          cb_equal(figure->metric, "power.rail") && !cb_given(figure->source);
    }
    const cb_loss own[] = {
        {CB_SEVERITY_LOSS, "trace_cut_off", "packets cut off by the end of the file",
         cb_scan_cut_off(scan)},
        {CB_SEVERITY_WARNING, "gpu_render_stage_parser_errors",
         "GPU stages without a time or a queue, which are left out", trace->stage_decoder.dropped},
        {CB_SEVERITY_WARNING, "power_rail_unknown_index", "power rails without a name",
         nameless_rails},
        {CB_SEVERITY_WARNING, "gpu_kept_awake",
         "samplers that kept the GPU awake, and so raised the power figures",
         cb_stream_power_caveat(report->stream) != NULL},
        {CB_SEVERITY_WARNING, "too_many_series",
         "samples of system signals past the limit, which are left out",
         trace->kernel.collector.left_out},
        {CB_SEVERITY_WARNING, "incomplete_kernel_events",
         "kernel events that lack a field, which are left out", trace->kernel.collector.incomplete},
        {CB_SEVERITY_WARNING, "unreliable_tracks", "unreliable tracks, which are no evidence",
         unreliable},
        {CB_SEVERITY_WARNING, "gpu_counters_missing_spec",
         report->evidence.recovered_names
             ? "GPU counters without a spec in the trace, named from a device profile"
             : "GPU counters without a spec, which --device can name",
         unnamed},
        {CB_SEVERITY_WARNING, "gpu_counters_all_zero",
         "GPU counter sources that gave only zeros, as a blocked driver does",
         scan->counter_packets > 0 && !scan->counters_nonzero},
        {CB_SEVERITY_WARNING, "implausible_values",
         "metrics with values outside their range, which are left out", implausible},
        {CB_SEVERITY_INFO, "gpu_counters_not_sampled", "GPU counters described but not sampled",
         unsampled},
    };
    result->truncated = cb_scan_cut_off(scan);
    result->quality = report->losses.trace_stats.size > 0 ? CB_QUALITY_OK : CB_QUALITY_UNKNOWN;
    cb_losses_each(&report->losses, note, &health);
    for (size_t i = 0; i < CB_COUNT_OF(own); i++) {
        note(&health, own[i]);
    }
}
