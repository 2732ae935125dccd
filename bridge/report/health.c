#include "bridge/report/health.h"

#include <inttypes.h>

/* FtraceStats and TraceStats */
enum { FTRACE_PHASE = 1, FTRACE_CPU, FTRACE_ATRACE_ERRORS = 5, FTRACE_UNKNOWN, FTRACE_FAILED };
enum { FTRACE_PARSE_ERRORS = 9, PHASE_START = 1 };
enum { STATS_BUFFER = 1, STATS_INVALID = 10, STATS_FAILED_FLUSHES = 14, STATS_FINAL_FLUSH = 15 };
enum { FLUSH_FAILED = 2 };

typedef struct {
    uint32_t field;
    const char *name, *meaning;
} loss_counter;

/* TraceStats has a chunks_discarded and a patches_discarded outside its buffers' entries too. Those
 * count every session since the service started, so they say nothing about this trace. */
static const loss_counter BUFFER_LOSSES[] = {
    {3, "traced_buf_chunks_overwritten", "chunks overwritten in a full ring buffer"},
    {18, "traced_buf_chunks_discarded", "chunks discarded from a full buffer"},
    {6, "traced_buf_patches_failed", "packets that could not be completed"},
    {9, "traced_buf_abi_violations", "malformed chunks"},
    {19, "traced_buf_trace_writer_packet_loss", "times that a producer dropped packets"},
};
static const loss_counter FTRACE_LOSSES[] = {
    {3, "ftrace_cpu_overrun", "ftrace events overwritten in the kernel's buffer"},
    {4, "ftrace_cpu_commit_overrun", "ftrace events that could not be committed"},
    {8, "ftrace_cpu_dropped_events", "ftrace events dropped by the kernel"},
};

static bool keep(cb_buf *copy, cb_bytes message, cb_diag *diag) {
    cb_buf_clear(copy);
    cb_buf_append(copy, message.data, message.size);
    return !copy->failed || cb_fail_memory(diag);
}

bool cb_health_feed(cb_health *health, const cb_packet *packet, cb_diag *diag) {
    if (packet->losses > 0) {
        size_t known = 0;
        cb_map_get(&health->sequence_losses, &packet->sequence, sizeof packet->sequence, &known);
        if (packet->losses > known) {
            health->packet_losses += packet->losses - known;
            if (!cb_map_put(&health->sequence_losses, &packet->sequence, sizeof packet->sequence,
                            packet->losses)) {
                return cb_fail_memory(diag);
            }
        }
    }
    if (packet->kind == CB_PACKET_FTRACE_STATS) {
        const bool start = cb_wire_find(packet->payload, FTRACE_PHASE).value == PHASE_START;
        return keep(start ? &health->ftrace_start : &health->ftrace_end, packet->payload, diag);
    }
    return packet->kind != CB_PACKET_TRACE_STATS ||
           keep(&health->trace_stats, packet->payload, diag);
}

bool cb_health_lacks_event(const cb_health *health, const char *event) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(cb_bytes_of(&health->ftrace_start));
         cb_wire_next(&wire, &field);) {
        if ((field.number == FTRACE_UNKNOWN || field.number == FTRACE_FAILED) &&
            cb_bytes_equal(field.bytes, event)) {
            return true;
        }
    }
    return false;
}

void cb_health_free(cb_health *health) {
    cb_buf_free(&health->trace_stats);
    cb_buf_free(&health->ftrace_start);
    cb_buf_free(&health->ftrace_end);
    cb_map_free(&health->sequence_losses);
}

typedef enum { INFO, WARNING, DATA_LOSS } severity;

typedef struct {
    cb_report *report;
    cJSON *list;
    severity worst;
} findings;

static void note(findings *found, severity level, const char *name, uint64_t count,
                 const char *meaning) {
    static const char *const LEVELS[] = {"info", "warning", "data_loss"};
    if (count > 0) {
        cJSON *item = cb_json_append_object(found->list);
        cb_json_add_text(item, "name", name);
        cb_json_add_text(item, "severity", LEVELS[level]);
        cb_json_add_number(item, "value", (double)count);
        cb_json_add_text(item, "text",
                         cb_arena_printf(&found->report->arena, "%s: %" PRIu64, meaning, count));
        found->worst = level > found->worst ? level : found->worst;
    }
}

/* The sum of `field` over the repeated `entry`; with a field of 0, the number of entries. */
static uint64_t total_of(const cb_buf *message, uint32_t entry, uint32_t field) {
    uint64_t total = 0;
    cb_field each;
    for (cb_wire wire = cb_wire_of(cb_bytes_of(message)); cb_wire_next(&wire, &each);) {
        if (each.number == entry) {
            total += field == 0 ? 1 : cb_wire_find(each.bytes, field).value;
        }
    }
    return total;
}

static void note_losses(findings *found, const cb_health *health, const cb_signals *signals) {
    const cb_bytes stats = cb_bytes_of(&health->trace_stats);
    for (size_t i = 0; i < CB_COUNT_OF(BUFFER_LOSSES); i++) {
        const loss_counter *loss = &BUFFER_LOSSES[i];
        note(found, DATA_LOSS, loss->name,
             total_of(&health->trace_stats, STATS_BUFFER, loss->field), loss->meaning);
    }
    for (size_t i = 0; i < CB_COUNT_OF(FTRACE_LOSSES); i++) {
        const loss_counter *loss = &FTRACE_LOSSES[i];
        const uint64_t before = total_of(&health->ftrace_start, FTRACE_CPU, loss->field);
        const uint64_t after = total_of(&health->ftrace_end, FTRACE_CPU, loss->field);
        note(found, DATA_LOSS, loss->name, after > before ? after - before : 0, loss->meaning);
    }
    note(found, DATA_LOSS, "ftrace_cpu_has_data_loss", signals->lossy_bundles,
         "ftrace bundles that follow lost events");
    note(found, DATA_LOSS, "ftrace_parse_errors",
         total_of(&health->ftrace_end, FTRACE_PARSE_ERRORS, 0), "kinds of unreadable ftrace page");
    note(found, DATA_LOSS, "previous_packet_dropped", health->packet_losses,
         "gaps in a producer's packets");
    note(found, DATA_LOSS, "traced_invalid_packets", cb_wire_find(stats, STATS_INVALID).value,
         "packets that the tracing service refused");
    note(found, WARNING, "traced_flushes_failed", cb_wire_find(stats, STATS_FAILED_FLUSHES).value,
         "flushes that a producer did not answer in time");
    note(found, DATA_LOSS, "traced_final_flush_failed",
         cb_wire_find(stats, STATS_FINAL_FLUSH).value == FLUSH_FAILED,
         "final flushes that failed, losing the last events");
    note(found, DATA_LOSS, "trace_cut_off", found->report->trace.scan.file.cut_off,
         "packets cut off by the end of the file");
}

static void note_counters(findings *found) {
    const cb_scan *scan = &found->report->trace.scan;
    uint64_t unnamed = 0, unsampled = 0, implausible = 0;
    const cJSON *metric = NULL;
    for (size_t i = 0; i < scan->gpus.count; i++) {
        unnamed += scan->gpus.items[i].unnamed_ids.count;
        unsampled += scan->gpus.items[i].descriptor.specs.count - scan->gpus.items[i].sampled;
    }
    cJSON_ArrayForEach (metric, cb_member(found->report->json, "metrics")) {
        implausible += cb_member_number(metric, "implausible") > 0;
    }
    note(found, WARNING, "gpu_counters_missing_spec", unnamed,
         found->report->evidence.recovered_names
             ? "GPU counters without a spec in the trace, named from a device profile"
             : "GPU counters without a spec, which --device can name");
    note(found, WARNING, "gpu_counters_all_zero", cb_report_only_zeros(found->report),
         "GPU counter sources that gave only zeros, as a blocked driver does");
    note(found, WARNING, "implausible_values", implausible,
         "metrics with values outside their range, which are left out");
    note(found, INFO, "gpu_counters_not_sampled", unsampled,
         "GPU counters described but not sampled");
}

void cb_report_health(cb_report *report, const cb_health *health, const cb_signals *signals,
                      uint64_t dropped_stages) {
    findings found = {report, cJSON_AddArrayToObject(report->json, "health"), INFO};
    uint64_t nameless_rails = 0;
    for (size_t i = 0; i < signals->series.count; i++) {
        const cb_system_series *series = &signals->series.items[i];
        nameless_rails += series->kind == CB_SERIES_RAIL && !cb_given(series->name);
    }
    note_losses(&found, health, signals);
    note(&found, WARNING, "gpu_render_stage_parser_errors", dropped_stages,
         "GPU stages without a time or a queue, which are left out");
    note(&found, WARNING, "power_rail_unknown_index", nameless_rails,
         "power rails without a descriptor, which are left out");
    note(&found, WARNING, "ftrace_setup_errors", total_of(&health->ftrace_start, FTRACE_FAILED, 0),
         "ftrace events that could not be enabled");
    note(&found, INFO, "ftrace_unknown_events", total_of(&health->ftrace_start, FTRACE_UNKNOWN, 0),
         "ftrace events asked for that this kernel does not have");
    note(&found, WARNING, "atrace_errors",
         cb_wire_find(cb_bytes_of(&health->ftrace_start), FTRACE_ATRACE_ERRORS).bytes.size > 0,
         "atrace failures, which can hide slices");
    note(&found, WARNING, "too_many_series", signals->left_out,
         "samples of system signals past the limit, which are left out");
    note_counters(&found);
    report->evidence.data_loss = found.worst == DATA_LOSS;
    cb_json_add_text(report->json, "stats_quality_level",
                     found.worst == DATA_LOSS       ? "data_loss"
                     : found.worst == WARNING       ? "warning"
                     : health->trace_stats.size > 0 ? "ok"
                                                    : "unknown");
}
