#include "bridge/perfetto/tally.h"

#include "base/match.h"
#include "base/text.h"
#include "bridge/perfetto/frame_events.h"
#include "bridge/perfetto/ftrace.h"
#include "catalog/lookup.h"

#include <stdlib.h>

static void add(cb_count *count, bool nonzero) {
    count->samples++;
    count->nonzero |= nonzero;
}

static bool add_samples(cb_tally *tally, cb_bytes event, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(event); cb_wire_next(&wire, &field);) {
        if (field.number != CB_COUNTERS_SAMPLE) {
            continue;
        }
        const uint64_t id = cb_wire_find(field.bytes, CB_SAMPLE_ID).value;
        size_t index = tally->by_counter.count;
        if (!cb_map_get(&tally->counter_index, &id, sizeof id, &index) &&
            !(CB_PUSH(tally->by_counter, (cb_count){0}) &&
              cb_map_put(&tally->counter_index, &id, sizeof id, index))) {
            return cb_fail_memory(diag);
        }
        const double real = cb_double_of_bits(cb_wire_find(field.bytes, CB_SAMPLE_DOUBLE).value);
        const bool nonzero = real < 0 || real > 0 || cb_wire_find(field.bytes, CB_SAMPLE_INT).value;
        add(&tally->by_counter.items[index], nonzero);
        add(&tally->counters, nonzero);
    }
    return true;
}

static void add_ftrace(cb_tally *tally, const cb_packet *packet) {
    cb_ftrace bundle = cb_ftrace_of(packet);
    for (cb_ftrace_event event; cb_ftrace_next(&bundle, CB_FTRACE_ANY, &event);) {
        tally->kernel_events++;
    }
    tally->kernel_events += bundle.compact_sched.size > 0 ? 1 : 0;
}

static bool is_of_app(const cb_tally *tally, cb_bytes layer) {
    return !cb_given(tally->app) ||
           (layer.size > 0 &&
            cb_find_bytes(layer.data, layer.size, tally->app, strlen(tally->app)) != NULL);
}

static bool add_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    cb_tally *tally = user;
    cb_timeline_event frame;
    cb_buffer_event buffer;
    tally->has_timeline |= packet->kind == CB_PACKET_FRAME_TIMELINE;
    tally->asked_rails |= packet->kind == CB_PACKET_POWER_RAILS;
    if (packet->kind == CB_PACKET_GPU_COUNTERS) {
        return add_samples(tally, packet->payload, diag) &&
               cb_losses_feed(&tally->losses, packet, diag);
    }
    if (packet->kind == CB_PACKET_FTRACE) {
        add_ftrace(tally, packet);
    } else if (packet->kind == CB_PACKET_GPU_STAGE) {
        tally->stages += cb_wire_find(packet->payload, CB_RENDER_DURATION).number != 0 &&
                         cb_manifest_owner(&tally->scan.manifest, packet->sequence) == NULL;
    } else if (cb_read_timeline_event(packet, &frame)) {
        tally->timeline_frames +=
            frame.kind == (cb_given(tally->app) ? CB_ACTUAL_SURFACE : CB_ACTUAL_DISPLAY) &&
            is_of_app(tally, frame.layer);
    } else if (cb_read_buffer_event(packet, &buffer)) {
        tally->buffer_frames += buffer.step == CB_BUFFER_LATCHED && is_of_app(tally, buffer.layer);
    }
    return cb_signals_collect(&tally->kernel, packet, diag) &&
           cb_losses_feed(&tally->losses, packet, diag);
}

bool cb_tally_trace(cb_tally *tally, const cb_catalog *catalog, const cb_input *trace,
                    const char *app, cb_diag *diag) {
    *tally = (cb_tally){.app = app,
                        .kernel.catalog = catalog,
                        .by_signal = calloc(catalog->signals.count + 1, sizeof(cb_count))};
    if (tally->by_signal == NULL) {
        return cb_fail_memory(diag);
    }
    if (!cb_scan_trace(&tally->scan, trace, add_packet, tally, diag) ||
        !cb_signals_rewind(&tally->kernel, diag)) {
        return false;
    }
    for (cb_signal_sample sample; cb_signals_next(&tally->kernel, &sample);) {
        const cb_kernel_signal *signal = tally->kernel.series.items[sample.series].identity.signal;
        add(&tally->by_signal[signal - catalog->signals.items], sample.values[0] != 0);
    }
    return cb_sorter_check(&tally->kernel.samples, diag);
}

cb_count cb_tally_kernel(const cb_tally *tally, const char *metric) {
    cb_count total = {0};
    for (size_t at = 0; cb_next_signal_of(tally->kernel.catalog, metric, &at) != NULL;) {
        total.samples += tally->by_signal[at - 1].samples;
        total.nonzero |= tally->by_signal[at - 1].nonzero;
    }
    return total;
}

cb_count cb_tally_counter(const cb_tally *tally, int64_t id) {
    size_t index = 0;
    return cb_map_get(&tally->counter_index, &id, sizeof id, &index)
               ? tally->by_counter.items[index]
               : (cb_count){0};
}

void cb_tally_free(cb_tally *tally) {
    cb_scan_free(&tally->scan);
    cb_losses_free(&tally->losses);
    cb_signal_collector_free(&tally->kernel);
    free(tally->by_signal);
    free(tally->by_counter.items);
    cb_map_free(&tally->counter_index);
}
