#include "bridge/device/tally.h"

#include "base/match.h"
#include "base/text.h"
#include "bridge/perfetto/ftrace.h"

#include <stdlib.h>

/* Field numbers, from Perfetto's protos. */
enum { PACKET_GPU_MEMORY = 71, PACKET_GPU_FREQUENCY = 129 };
enum { STATS_THERMAL = 15, STATS_FREQUENCY = 17, RAIL_ENERGY = 2, BATTERY_CURRENT = 3 };
enum { DISPLAY_FRAME = 2, SURFACE_FRAME = 4, LAYER_NAME = 5 };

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
        size_t index = tally->counters.count;
        if (!cb_map_get(&tally->counter_index, &id, sizeof id, &index) &&
            !(CB_PUSH(tally->counters, (cb_count){0}) &&
              cb_map_put(&tally->counter_index, &id, sizeof id, index))) {
            return cb_fail_memory(diag);
        }
        const double real = cb_double_of_bits(cb_wire_find(field.bytes, CB_SAMPLE_DOUBLE).value);
        const bool nonzero = real < 0 || real > 0 || cb_wire_find(field.bytes, CB_SAMPLE_INT).value;
        add(&tally->counters.items[index], nonzero);
        add(&tally->signals[CB_SIGNAL_GPU_COUNTERS], nonzero);
    }
    return true;
}

static void add_ftrace(cb_tally *tally, const cb_packet *packet) {
    cb_ftrace bundle = cb_ftrace_of(packet);
    cb_ftrace_event event;
    while (cb_ftrace_next(&bundle, &event)) {
        tally->kernel_events++;
        if (event.kind == CB_FTRACE_GPU_FREQUENCY || event.kind == CB_FTRACE_KGSL_FREQUENCY) {
            add(&tally->signals[CB_SIGNAL_GPU_FREQUENCY], true);
        } else if (event.kind == CB_FTRACE_GPU_MEMORY) {
            add(&tally->signals[CB_SIGNAL_GPU_MEMORY], true);
        } else if (event.kind == CB_FTRACE_TEMPERATURE) {
            add(&tally->signals[CB_SIGNAL_THERMAL], true);
        }
    }
    tally->kernel_events += bundle.compact_sched.size > 0 ? 1 : 0;
}

static void add_field(cb_count *count, cb_bytes message, uint32_t number) {
    const cb_field field = cb_wire_find(message, number);
    if (field.number != 0) {
        add(count, field.value != 0 || field.bytes.size > 0);
    }
}

static void add_frame(cb_tally *tally, cb_bytes event) {
    add_field(&tally->signals[CB_SIGNAL_FRAMES], event, DISPLAY_FRAME);
    const cb_bytes layer = cb_wire_find(cb_wire_find(event, SURFACE_FRAME).bytes, LAYER_NAME).bytes;
    if (layer.size > 0 &&
        cb_find_bytes(layer.data, layer.size, tally->app, strlen(tally->app)) != NULL) {
        tally->app_frames++;
    }
}

static bool add_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    cb_tally *tally = user;
    cb_count *signals = tally->signals;
    switch (packet->kind) {
    case CB_PACKET_GPU_COUNTERS:
        return add_samples(tally, packet->payload, diag);
    case CB_PACKET_GPU_STAGE:
        add_field(&signals[CB_SIGNAL_GPU_STAGES], packet->payload, CB_RENDER_DURATION);
        break;
    case CB_PACKET_FTRACE:
        add_ftrace(tally, packet);
        break;
    case CB_PACKET_SYS_STATS:
        add_field(&signals[CB_SIGNAL_GPU_FREQUENCY], packet->payload, STATS_FREQUENCY);
        add_field(&signals[CB_SIGNAL_THERMAL], packet->payload, STATS_THERMAL);
        break;
    case CB_PACKET_POWER_RAILS:
        add_field(&signals[CB_SIGNAL_POWER_RAILS], packet->payload, RAIL_ENERGY);
        break;
    case CB_PACKET_BATTERY:
        add_field(&signals[CB_SIGNAL_BATTERY_CURRENT], packet->payload, BATTERY_CURRENT);
        break;
    case CB_PACKET_FRAME_TIMELINE:
        add_frame(tally, packet->payload);
        break;
    case PACKET_GPU_MEMORY:
        add(&signals[CB_SIGNAL_GPU_MEMORY], true);
        break;
    case PACKET_GPU_FREQUENCY:
        add(&signals[CB_SIGNAL_GPU_FREQUENCY], true);
        break;
    default:
        break;
    }
    return cb_losses_feed(&tally->losses, packet, diag);
}

bool cb_tally_trace(cb_tally *tally, const cb_input *trace, const char *app, cb_diag *diag) {
    *tally = (cb_tally){.app = app};
    return cb_scan_trace(&tally->scan, trace, add_packet, tally, diag);
}

cb_count cb_tally_counter(const cb_tally *tally, int64_t id) {
    size_t index = 0;
    return cb_map_get(&tally->counter_index, &id, sizeof id, &index) ? tally->counters.items[index]
                                                                     : (cb_count){0};
}

void cb_tally_free(cb_tally *tally) {
    cb_scan_free(&tally->scan);
    cb_losses_free(&tally->losses);
    free(tally->counters.items);
    cb_map_free(&tally->counter_index);
}
