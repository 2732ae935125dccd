#include "bridge/report/signals.h"

#include "bridge/perfetto/ftrace.h"
#include "catalog/capture.h"

#include <stdlib.h>

/* FtraceEventBundle, FtraceEvent and its payloads */

enum { FREQUENCY_GPU = 1, FREQUENCY_KHZ = 2, KGSL_MHZ = 1, KGSL_GPU = 2 };
enum { MEMORY_GPU = 1, MEMORY_PID, MEMORY_SIZE, PACKET_GPU_MEMORY = 71 };
enum { TEMPERATURE_MILLI = 2, TEMPERATURE_ZONE = 4, DEVFREQ_NAME = 1, DEVFREQ_VALUE = 2 };
enum { WORK_GPU = 1, WORK_UID, WORK_START, WORK_END, WORK_ACTIVE };
/* SysStats, PowerRails and BatteryCounters */
enum { STATS_DEVFREQ = 10, STATS_THERMAL = 15, STATS_GPU_MHZ = 17 };
enum { ZONE_NAME = 1, ZONE_CELSIUS, ZONE_TYPE };
enum { RAILS_DESCRIPTOR = 1, RAILS_ENERGY = 2, RAIL_INDEX = 1, RAIL_NAME = 2, RAIL_SUBSYSTEM = 3 };
enum { ENERGY_VALUE = 3, BATTERY_NAME = 5 };

typedef struct {
    cb_signals *signals;
    cb_diag *diag;
    int64_t time_ns, end_ns;
} reading;

static uint64_t number_of(cb_bytes message, uint32_t field) {
    return cb_wire_find(message, field).value;
}

static int32_t id_of(cb_bytes message, uint32_t field) {
    return (int32_t)number_of(message, field);
}

static const char *text_of(const reading *at, cb_bytes text) {
    size_t index = 0;
    return cb_interned_text(&at->signals->texts, text, &index, at->diag)
               ? at->signals->texts.texts.items[index]
               : NULL;
}

/* `*index` is CB_MAX_SERIES when there is no room for another. */
static bool find_series(const reading *at, cb_system_series series, cb_bytes name, size_t *index) {
    cb_signals *signals = at->signals;
    series.subsystem = "";
    series.name = text_of(at, name);
    const uintptr_t key[] = {series.kind, (uintptr_t)series.id, (uintptr_t)series.gpu_id,
                             series.polled, (uintptr_t)series.name};
    *index = signals->series.count;
    if (series.name == NULL) {
        return false;
    }
    return cb_map_get(&signals->index, key, sizeof key, index) || *index == CB_MAX_SERIES ||
           (CB_PUSH(signals->series, series) &&
            cb_map_put(&signals->index, key, sizeof key, *index)) ||
           cb_fail_memory(at->diag);
}

static bool add_named(const reading *at, cb_system_series series, cb_bytes name, double value) {
    size_t index = 0;
    if (!find_series(at, series, name, &index)) {
        return false;
    }
    if (index == CB_MAX_SERIES) {
        at->signals->left_out++;
        return true;
    }
    cb_sorter_add(&at->signals->samples, (cb_record){.group = (int64_t)index,
                                                     .key = cb_time_clamp(at->time_ns),
                                                     .a = (int64_t)cb_bits_of_double(value),
                                                     .b = at->end_ns});
    return true;
}

static bool add(const reading *at, cb_system_series series, double value) {
    return add_named(at, series, (cb_bytes){0}, value);
}

static bool add_frequency(const reading *at, int32_t gpu_id, bool polled, double hertz) {
    return add(at,
               (cb_system_series){.kind = CB_SERIES_FREQUENCY, .gpu_id = gpu_id, .polled = polled},
               hertz);
}

static bool read_memory(const reading *at, cb_bytes event) {
    return add(at,
               (cb_system_series){.kind = CB_SERIES_MEMORY,
                                  .id = id_of(event, MEMORY_PID),
                                  .gpu_id = id_of(event, MEMORY_GPU)},
               (double)number_of(event, MEMORY_SIZE));
}

/* A period carries its own times, on MONOTONIC_RAW. */
static bool read_work(reading at, const cb_clocks *clocks, cb_bytes event) {
    const uint64_t start = number_of(event, WORK_START), end = number_of(event, WORK_END);
    if (end <= start || end > CB_TIME_MAX_NS ||
        !cb_clocks_convert(clocks, CB_CLOCK_MONOTONIC_RAW, (int64_t)start, &at.time_ns)) {
        return true;
    }
    at.end_ns = cb_time_clamp(cb_time_clamp(at.time_ns) + (int64_t)(end - start));
    return add(&at,
               (cb_system_series){.kind = CB_SERIES_WORK,
                                  .id = id_of(event, WORK_UID),
                                  .gpu_id = id_of(event, WORK_GPU)},
               (double)number_of(event, WORK_ACTIVE) / (double)(end - start) * 100);
}

static bool read_devfreq(const reading *at, bool polled, cb_bytes event) {
    return add_named(at, (cb_system_series){.kind = CB_SERIES_DEVFREQ, .polled = polled},
                     cb_wire_find(event, DEVFREQ_NAME).bytes,
                     (double)number_of(event, DEVFREQ_VALUE));
}

static bool read_event(const reading *at, const cb_clocks *clocks, const cb_ftrace_event *event) {
    const cb_bytes body = event->payload;
    switch (event->kind) {
    case CB_FTRACE_GPU_FREQUENCY:
        return add_frequency(at, id_of(body, FREQUENCY_GPU), false,
                             (double)number_of(body, FREQUENCY_KHZ) * 1e3);
    case CB_FTRACE_KGSL_FREQUENCY:
        return add_frequency(at, id_of(body, KGSL_GPU), false,
                             (double)number_of(body, KGSL_MHZ) * 1e6);
    case CB_FTRACE_GPU_MEMORY:
        return read_memory(at, body);
    case CB_FTRACE_GPU_WORK:
        return read_work(*at, clocks, body);
    case CB_FTRACE_DEVFREQ:
        return read_devfreq(at, false, body);
    case CB_FTRACE_TEMPERATURE:
        return add_named(at, (cb_system_series){.kind = CB_SERIES_THERMAL},
                         cb_wire_find(body, TEMPERATURE_ZONE).bytes,
                         id_of(body, TEMPERATURE_MILLI) / 1e3);
    default:
        return true;
    }
}

static bool read_ftrace(reading at, const cb_packet *packet) {
    cb_ftrace_event event;

    for (cb_ftrace bundle = cb_ftrace_of(packet); cb_ftrace_next(&bundle, &event);) {
        at.time_ns = event.time_ns;
        if (!read_event(&at, packet->clocks, &event)) {
            return false;
        }
    }
    return true;
}

static bool read_zone(const reading *at, cb_bytes zone) {
    const cb_bytes type = cb_wire_find(zone, ZONE_TYPE).bytes;
    const cb_field celsius = cb_wire_find(zone, ZONE_CELSIUS);
    return celsius.number == 0 ||
           add_named(at, (cb_system_series){.kind = CB_SERIES_THERMAL, .polled = true},
                     type.size > 0 ? type : cb_wire_find(zone, ZONE_NAME).bytes,
                     (double)(int64_t)celsius.value);
}

static bool read_stats(const reading *at, cb_bytes stats) {
    cb_field field;
    int32_t gpu_id = 0;
    bool ok = true;
    for (cb_wire wire = cb_wire_of(stats); ok && cb_wire_next(&wire, &field);) {
        if (field.number == STATS_DEVFREQ) {
            ok = read_devfreq(at, true, field.bytes);
        } else if (field.number == STATS_THERMAL) {
            ok = read_zone(at, field.bytes);
        } else if (field.number == STATS_GPU_MHZ && field.type == CB_WIRE_VARINT) {
            ok = add_frequency(at, gpu_id++, true, (double)field.value * 1e6);
        }
    }
    return ok;
}

static cb_system_series rail_series(cb_bytes message) {
    return (cb_system_series){
        .kind = CB_SERIES_RAIL, .id = id_of(message, RAIL_INDEX), .polled = true};
}

static bool read_rail_name(const reading *at, cb_bytes descriptor) {
    const char *name = text_of(at, cb_wire_find(descriptor, RAIL_NAME).bytes);
    const char *subsystem = text_of(at, cb_wire_find(descriptor, RAIL_SUBSYSTEM).bytes);
    size_t index = 0;
    if (name == NULL || subsystem == NULL ||
        !find_series(at, rail_series(descriptor), (cb_bytes){0}, &index)) {
        return false;
    }
    if (index < CB_MAX_SERIES) {
        at->signals->series.items[index].name = name;
        at->signals->series.items[index].subsystem = subsystem;
    }
    return true;
}

static bool read_energy(reading at, const cb_packet *packet, cb_bytes energy) {
    return !cb_rail_time(packet, energy, &at.time_ns) ||
           add(&at, rail_series(energy), (double)number_of(energy, ENERGY_VALUE));
}

static bool read_rails(const reading *at, const cb_packet *packet) {
    cb_field field;
    bool ok = true;
    for (cb_wire wire = cb_wire_of(packet->payload); ok && cb_wire_next(&wire, &field);) {
        if (field.number == RAILS_DESCRIPTOR) {
            ok = read_rail_name(at, field.bytes);
        } else if (field.number == RAILS_ENERGY) {
            ok = read_energy(*at, packet, field.bytes);
        }
    }
    return ok;
}

static bool read_battery(const reading *at, cb_bytes battery) {
    const cb_bytes name = cb_wire_find(battery, BATTERY_NAME).bytes;
    cb_field field;
    bool ok = true;
    for (cb_wire wire = cb_wire_of(battery); ok && cb_wire_next(&wire, &field);) {
        const cb_system_series series = {
            .kind = CB_SERIES_BATTERY, .id = (int32_t)field.number, .polled = true};
        if (field.number == CB_BATTERY_CAPACITY) {
            const uint32_t bits = (uint32_t)field.value;
            float percent = 0;
            memcpy(&percent, &bits, sizeof percent);
            ok = add_named(at, series, name, percent);
        } else if (field.number == CB_BATTERY_CHARGE || field.number == CB_BATTERY_CURRENT ||
                   field.number == CB_BATTERY_VOLTAGE) {
            ok = add_named(at, series, name, (double)(int64_t)field.value);
        }
    }
    return ok;
}

bool cb_signals_feed(cb_signals *signals, const cb_packet *packet, cb_diag *diag) {
    const reading at = {.signals = signals, .diag = diag, .time_ns = packet->time_ns};
    switch (packet->kind) {
    case CB_PACKET_FTRACE:
        return read_ftrace(at, packet);
    case CB_PACKET_POWER_RAILS:
        return read_rails(&at, packet);
    case CB_PACKET_SYS_STATS:
        return !packet->timed || read_stats(&at, packet->payload);
    case CB_PACKET_BATTERY:
        return !packet->timed || read_battery(&at, packet->payload);
    case PACKET_GPU_MEMORY:
        return !packet->timed || read_memory(&at, packet->payload);
    default:
        return true;
    }
}

void cb_signals_free(cb_signals *signals) {
    free(signals->series.items);
    cb_map_free(&signals->index);
    cb_interned_free(&signals->texts);
    cb_sorter_free(&signals->samples);
}
