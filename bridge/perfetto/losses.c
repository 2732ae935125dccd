#include "bridge/perfetto/losses.h"

/* FtraceStats, FtraceEventBundle and TraceStats */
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

bool cb_losses_feed(cb_losses *losses, const cb_packet *packet, cb_diag *diag) {
    if (packet->losses > 0) {
        size_t known = 0;
        cb_map_get(&losses->sequence_losses, &packet->sequence, sizeof packet->sequence, &known);
        if (packet->losses > known) {
            losses->packet_losses += packet->losses - known;
            if (!cb_map_put(&losses->sequence_losses, &packet->sequence, sizeof packet->sequence,
                            packet->losses)) {
                return cb_fail_memory(diag);
            }
        }
    }
    if (packet->kind == CB_PACKET_FTRACE) {
        losses->lossy_bundles += cb_wire_find(packet->payload, CB_BUNDLE_LOST_EVENTS).value != 0;
    } else if (packet->kind == CB_PACKET_FTRACE_STATS) {
        const bool start = cb_wire_find(packet->payload, FTRACE_PHASE).value == PHASE_START;
        return keep(start ? &losses->ftrace_start : &losses->ftrace_end, packet->payload, diag);
    }
    return packet->kind != CB_PACKET_TRACE_STATS ||
           keep(&losses->trace_stats, packet->payload, diag);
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

void cb_losses_each(const cb_losses *losses, void (*visit)(void *user, cb_loss loss), void *user) {
    const cb_bytes stats = cb_bytes_of(&losses->trace_stats);
    const cb_buf *start = &losses->ftrace_start, *end = &losses->ftrace_end;
    const cb_loss others[] = {
        {CB_SEVERITY_LOSS, "ftrace_cpu_has_data_loss", "ftrace bundles that follow lost events",
         losses->lossy_bundles},
        {CB_SEVERITY_LOSS, "ftrace_parse_errors", "kinds of unreadable ftrace page",
         total_of(end, FTRACE_PARSE_ERRORS, 0)},
        {CB_SEVERITY_LOSS, "previous_packet_dropped", "gaps in a producer's packets",
         losses->packet_losses},
        {CB_SEVERITY_LOSS, "traced_invalid_packets", "packets that the tracing service refused",
         cb_wire_find(stats, STATS_INVALID).value},
        {CB_SEVERITY_WARNING, "traced_flushes_failed",
         "flushes that a producer did not answer in time",
         cb_wire_find(stats, STATS_FAILED_FLUSHES).value},
        {CB_SEVERITY_LOSS, "traced_final_flush_failed",
         "final flushes that failed, losing the last events",
         cb_wire_find(stats, STATS_FINAL_FLUSH).value == FLUSH_FAILED},
        {CB_SEVERITY_WARNING, "ftrace_setup_errors", "ftrace events that could not be enabled",
         total_of(start, FTRACE_FAILED, 0)},
        {CB_SEVERITY_INFO, "ftrace_unknown_events",
         "ftrace events asked for that this kernel does not have",
         total_of(start, FTRACE_UNKNOWN, 0)},
        {CB_SEVERITY_WARNING, "atrace_errors", "atrace failures, which can hide slices",
         cb_wire_find(cb_bytes_of(start), FTRACE_ATRACE_ERRORS).bytes.size > 0},
    };
    for (size_t i = 0; i < CB_COUNT_OF(BUFFER_LOSSES); i++) {
        const loss_counter *loss = &BUFFER_LOSSES[i];
        visit(user, (cb_loss){CB_SEVERITY_LOSS, loss->name, loss->meaning,
                              total_of(&losses->trace_stats, STATS_BUFFER, loss->field)});
    }
    for (size_t i = 0; i < CB_COUNT_OF(FTRACE_LOSSES); i++) {
        const loss_counter *loss = &FTRACE_LOSSES[i];
        const uint64_t before = total_of(start, FTRACE_CPU, loss->field);
        const uint64_t after = total_of(end, FTRACE_CPU, loss->field);
        visit(user, (cb_loss){CB_SEVERITY_LOSS, loss->name, loss->meaning,
                              after > before ? after - before : 0});
    }
    for (size_t i = 0; i < CB_COUNT_OF(others); i++) {
        visit(user, others[i]);
    }
}

bool cb_buffer_lost(const cb_losses *losses, size_t buffer) {
    bool lost = false;
    size_t at = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(cb_bytes_of(&losses->trace_stats));
         cb_wire_next(&wire, &field);) {
        if (field.number == STATS_BUFFER && at++ == buffer) {
            for (size_t i = 0; i < CB_COUNT_OF(BUFFER_LOSSES); i++) {
                lost |= cb_wire_find(field.bytes, BUFFER_LOSSES[i].field).value != 0;
            }
        }
    }
    return lost;
}

cb_ftrace_event_state cb_ftrace_state(const cb_losses *losses, const char *event) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(cb_bytes_of(&losses->ftrace_start));
         cb_wire_next(&wire, &field);) {
        if ((field.number == FTRACE_UNKNOWN || field.number == FTRACE_FAILED) &&
            cb_bytes_equal(field.bytes, event)) {
            return field.number == FTRACE_FAILED ? CB_FTRACE_EVENT_FAILED : CB_FTRACE_EVENT_UNKNOWN;
        }
    }
    return CB_FTRACE_EVENT_ENABLED;
}

void cb_losses_free(cb_losses *losses) {
    cb_buf_free(&losses->trace_stats);
    cb_buf_free(&losses->ftrace_start);
    cb_buf_free(&losses->ftrace_end);
    cb_map_free(&losses->sequence_losses);
}
