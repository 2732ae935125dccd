#include "bridge/perfetto/scan.h"

#include "base/text.h"
#include "bridge/perfetto/ftrace.h"
#include "bridge/perfetto/scan_details.h"
#include "catalog/capture.h"

#include <inttypes.h>
#include <stdlib.h>

/* SystemInfo, its Utsname, and GpuInfo */
enum { INFO_UNAME = 1, INFO_FINGERPRINT = 2, INFO_VERSION = 4, INFO_SDK = 5 };
enum { INFO_SOC = 9, INFO_MANUFACTURER = 14 };
enum { UNAME_RELEASE = 3, UNAME_MACHINE = 4 };
enum { PACKET_GPU_INFO = 128, GPU_INFO_GPU = 1, GPU_NAME = 1 };
enum { RAILS_ENERGY = 2, ENERGY_TIME_MS = 2 }; /* PowerRails */
enum { SERVICE_DISABLED = 5 };                 /* TracingServiceEvent */

/* An event this far outside the recording is stale. A rail's reading can be a second old. */
static const int64_t STALE_NS = 2000000000;

typedef struct {
    cb_scan *scan;
    cb_packet_fn on_packet;
    void *user;
    cb_counter_pass pass;
    uint32_t latest_sequence;
    int64_t started_ns, stopped_ns; /* as the tracing service says; else 0 */
    int64_t first_snapshot_ns;      /* which the service takes as it starts; else 0 */
    cb_time_range stale, merged;
    uint64_t stale_events, events;
} scanner;

static void extend(cb_time_range *range, int64_t start_ns, int64_t end_ns) {
    if (!range->known || start_ns < range->start_ns) {
        range->start_ns = start_ns;
    }
    if (!range->known || end_ns > range->end_ns) {
        range->end_ns = end_ns;
    }
    range->known = true;
}

static void note_time(scanner *self, int64_t start_ns, int64_t end_ns) {
    const int64_t began_ns = self->started_ns != 0 ? self->started_ns : self->first_snapshot_ns;
    const bool stale = began_ns > STALE_NS && start_ns < began_ns - STALE_NS;
    extend(stale ? &self->stale : &self->scan->original, start_ns, end_ns);
    self->stale_events += stale;
    self->events++;
}

/* A snapshot only suggests when the recording began, so it rules out no more than a few events that
 * lie apart from the rest. */
static void settle_ranges(const scanner *self) {
    cb_time_range *own = &self->scan->original;
    const bool surely_stale =
        own->known && (self->started_ns != 0 || (self->stale_events <= self->events / 10 &&
                                                 self->stale.end_ns < own->start_ns - STALE_NS));
    if (self->stale.known && !surely_stale) {
        extend(own, self->stale.start_ns, self->stale.end_ns);
    }
    if (self->stopped_ns > cb_later(own->start_ns, 0) &&
        own->end_ns - self->stopped_ns > STALE_NS) {
        own->end_ns = self->stopped_ns;
    }
    cb_time_range *range = &self->scan->range;
    *range = own->known ? *own : range->known ? *range : self->merged;
}

static const char *keep_text(cb_scan *scan, cb_bytes message, uint32_t number) {
    const cb_bytes text = cb_wire_find(message, number).bytes;
    return text.size == 0
               ? ""
               : cb_arena_span(&scan->arena, (const char *)text.data,
                               text.size < CB_MAX_NAME_BYTES ? text.size : CB_MAX_NAME_BYTES);
}

static void fill_text(cb_scan *scan, const char **text, cb_bytes message, uint32_t number) {
    if (!cb_given(*text)) {
        *text = keep_text(scan, message, number);
    }
}

static void note_system(cb_scan *scan, cb_bytes info) {
    cb_system_info *system = &scan->system;
    const cb_bytes uname = cb_wire_find(info, INFO_UNAME).bytes;
    fill_text(scan, &system->fingerprint, info, INFO_FINGERPRINT);
    fill_text(scan, &system->manufacturer, info, INFO_MANUFACTURER);
    fill_text(scan, &system->soc_model, info, INFO_SOC);
    fill_text(scan, &system->perfetto_version, info, INFO_VERSION);
    fill_text(scan, &system->kernel_release, uname, UNAME_RELEASE);
    fill_text(scan, &system->machine, uname, UNAME_MACHINE);
    if (system->sdk_version == 0) {
        system->sdk_version = (int64_t)(cb_wire_find(info, INFO_SDK).value & INT32_MAX);
    }
}

/* With several GPUs, no one name holds for all counters. */
static void note_gpu_info(cb_scan *scan, cb_bytes info) {
    size_t count = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(info); cb_wire_next(&wire, &field);) {
        count += field.number == GPU_INFO_GPU;
    }
    if (count == 1) {
        fill_text(scan, &scan->system.gpu_name, cb_wire_find(info, GPU_INFO_GPU).bytes, GPU_NAME);
    }
}

static bool note_manifest(cb_scan *scan, const cb_packet *packet, cb_bytes text, cb_diag *diag) {
    bool joined = scan->manifest.sequence != 0;
    if (!joined &&
        !cb_manifest_parse(text, packet->sequence, &scan->arena, &scan->manifest, diag)) {
        return false;
    }
    const cb_map *own = &scan->details->sequences;
    joined |= cb_map_get(own, &packet->sequence, sizeof packet->sequence, NULL);
    for (size_t i = 0; i < scan->manifest.sources.count; i++) {
        joined |=
            cb_map_get(own, &scan->manifest.sources.items[i].sequence, sizeof(uint32_t), NULL);
    }
    return !joined || cb_fail(diag, "holds cbridge's output joined to another trace, so added "
                                    "packets cannot be told from recorded ones; give the traces "
                                    "to `cbridge merge` separately");
}

/* Perfetto leaves out what the kernel had buffered before the recording started. */
static bool note_ftrace(scanner *self, const cb_packet *packet) {
    cb_scan *scan = self->scan;
    cb_ftrace bundle = cb_ftrace_of(packet);
    int64_t first_ns, last_ns;
    bool ok = true;
    if (cb_ftrace_compact_range(&bundle, &first_ns, &last_ns)) {
        ok = cb_windows_note(&scan->details->windows, first_ns) &&
             cb_windows_note(&scan->details->windows, last_ns);
        if (last_ns >= self->started_ns) {
            note_time(self, first_ns > self->started_ns ? first_ns : self->started_ns, last_ns);
        }
    }
    for (int64_t time_ns = 0; ok && cb_ftrace_next_time(&bundle, &time_ns);) {
        ok = cb_windows_note(&scan->details->windows, time_ns);
        if (time_ns >= self->started_ns) {
            note_time(self, time_ns, time_ns);
        }
    }
    return ok;
}

bool cb_rail_time(const cb_packet *packet, cb_bytes energy, int64_t *time_ns) {
    const uint64_t ms = cb_wire_find(energy, ENERGY_TIME_MS).value;
    *time_ns = packet->time_ns;
    if (ms == 0) {
        return packet->timed;
    }
    return ms <= INT64_MAX / 1000000 &&
           cb_clocks_convert(packet->clocks, CB_CLOCK_BOOTTIME, (int64_t)ms * 1000000, time_ns);
}

static void note_rails(scanner *self, const cb_packet *packet) {
    cb_field field;
    int64_t time_ns = 0;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        if (field.number == RAILS_ENERGY && cb_rail_time(packet, field.bytes, &time_ns) &&
            time_ns > 0) {
            note_time(self, time_ns, time_ns);
        }
    }
}

/* The end of the packet's event; -1 where it only describes the trace. */
static int64_t event_end_ns(const cb_packet *packet) {
    uint64_t duration_ns = 0;
    switch (packet->kind) {
    case 0:
    case CB_PACKET_CLOCK_SNAPSHOT:
    case CB_PACKET_PROCESS_TREE:
    case CB_PACKET_TRACE_CONFIG:
    case CB_PACKET_FTRACE_STATS:
    case CB_PACKET_TRACE_STATS:
    case CB_PACKET_SYSTEM_INFO:
    case CB_PACKET_PACKAGES:
    case CB_PACKET_TRACK_DESCRIPTOR:
    case CB_PACKET_ATTRIBUTES:
    case PACKET_GPU_INFO:
        return -1;
    case CB_PACKET_GPU_STAGE:
        if (cb_wire_find(packet->payload, CB_RENDER_EVENT_ID).number == 0) {
            return -1;
        }
        duration_ns = cb_wire_find(packet->payload, CB_RENDER_DURATION).value;
        duration_ns = duration_ns <= (uint64_t)(INT64_MAX - packet->time_ns) ? duration_ns : 0;
        break;
    case CB_PACKET_GPU_COUNTERS:
    case CB_PACKET_TRACK_EVENT:
    case CB_PACKET_FRAME_TIMELINE:
        break;
    default:
        if (packet->time_ns == 0) {
            return -1;
        }
    }
    return packet->time_ns + (int64_t)duration_ns;
}

/* False when the event has no samples. */
static bool note_counter_event(scanner *self, const cb_packet *packet) {
    cb_scan *scan = self->scan;
    const cb_samples *samples = &self->pass.samples;
    if (samples->values.count == 0) {
        return false;
    }
    if (!packet->timed) {
        scan->details->untimed_counter_packets++;
        return true;
    }
    scan->counter_packets++;
    extend(&scan->counter_range, packet->time_ns, packet->time_ns);
    for (size_t i = 0; !scan->counters_nonzero && i < samples->values.count; i++) {
        scan->counters_nonzero = samples->values.items[i] != 0;
    }
    return true;
}

static bool note_own_packet(scanner *self, const cb_packet *packet, cb_diag *diag) {
    cb_scan *scan = self->scan;
    struct cb_scan_details *details = scan->details;
    if (packet->sequence != self->latest_sequence &&
        !cb_map_put(&details->sequences, &packet->sequence, sizeof packet->sequence, 0)) {
        return cb_fail_memory(diag);
    }
    self->latest_sequence = packet->sequence;
    if ((packet->kind == CB_PACKET_GPU_COUNTERS || packet->interned.size > 0) &&
        !cb_counter_table_note(&details->counters, &self->pass, packet, &scan->arena, diag)) {
        return false;
    }
    uint64_t uuid;
    switch (packet->kind) {
    case CB_PACKET_GPU_COUNTERS:
        if (!note_counter_event(self, packet)) {
            return true;
        }
        break;
    case CB_PACKET_FTRACE:
        return note_ftrace(self, packet) || cb_fail_memory(diag);
    case CB_PACKET_SERVICE_EVENT:
        if (self->started_ns == 0 && cb_wire_find(packet->payload, CB_SERVICE_STARTED).value != 0) {
            self->started_ns = packet->time_ns;
        }
        if (cb_wire_find(packet->payload, SERVICE_DISABLED).value != 0) {
            self->stopped_ns = packet->time_ns;
        }
        return !packet->ends_window || cb_windows_close(&details->windows, diag);
    case CB_PACKET_CLOCK_SNAPSHOT:
        self->first_snapshot_ns = packet->clocks->first_ns;
        break;
    case CB_PACKET_TRACK_DESCRIPTOR:
        uuid = cb_wire_find(packet->payload, CB_TRACK_UUID).value;
        if (uuid >= details->next_uuid && uuid - CB_FIRST_UUID <= UINT32_MAX) {
            details->next_uuid = uuid + 1;
        }
        break;
    case CB_PACKET_POWER_RAILS:
        note_rails(self, packet);
        break;
    case CB_PACKET_TRACE_CONFIG:
        if (scan->config.data == NULL) {
            scan->config = (cb_bytes){
                cb_arena_copy(&scan->arena, packet->payload.data, packet->payload.size, 1),
                packet->payload.size};
        }
        break;
    case CB_PACKET_SYSTEM_INFO:
        note_system(scan, packet->payload);
        break;
    case PACKET_GPU_INFO:
        note_gpu_info(scan, packet->payload);
        break;
    default:
        break;
    }
    if (!packet->timed) {
        return true;
    }
    const int64_t end_ns = event_end_ns(packet);
    if (end_ns >= 0) {
        note_time(self, packet->time_ns, end_ns);
    }
    return cb_windows_note(&details->windows, packet->time_ns) || cb_fail_memory(diag);
}

static void note_added_packet(scanner *self, const cb_packet *packet) {
    const cb_stored_source *owner = cb_manifest_owner(&self->scan->manifest, packet->sequence);
    const int64_t end_ns = event_end_ns(packet);
    if (end_ns >= 0 && !owner->normalized) {
        extend(cb_equal(owner->origin.alignment.how, "none") ? &self->scan->range : &self->merged,
               packet->time_ns, end_ns);
    }
}

static bool note_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    scanner *self = user;
    cb_scan *scan = self->scan;
    const cb_bytes manifest =
        packet->kind == CB_PACKET_ATTRIBUTES ? cb_manifest_text(packet->payload) : (cb_bytes){0};
    bool ok = true;
    scan->stage_packets += packet->kind == CB_PACKET_GPU_STAGE;
    if (manifest.data != NULL) {
        ok = note_manifest(scan, packet, manifest, diag);
    } else if (!cb_is_added(&scan->manifest, packet->sequence)) {
        ok = note_own_packet(self, packet, diag);
    } else if (!scan->original.known && packet->timed &&
               packet->sequence != scan->manifest.sequence) {
        note_added_packet(self, packet);
    }
    if (!ok) {
        return cb_fail_in(diag, "%s", scan->input->name);
    }
    return self->on_packet == NULL || self->on_packet(self->user, packet, diag);
}

static void free_details(struct cb_scan_details *details) {
    if (details != NULL) {
        cb_counter_table_free(&details->counters);
        cb_windows_free(&details->windows);
        cb_map_free(&details->sequences);
    }
}

/* Starts the scan afresh, but for its arena. */
static bool scan_once(scanner *self, const cb_input *input, const cb_clocks *all_clocks,
                      cb_diag *diag) {
    cb_scan *scan = self->scan;
    free_details(scan->details);
    *scan =
        (cb_scan){.input = input, .system = {"", "", "", "", "", "", "", 0}, .arena = scan->arena};
    scan->details = cb_arena_alloc(&scan->arena, 1, sizeof *scan->details);
    if (scan->details == NULL) {
        return cb_fail_memory(diag);
    }
    scan->details->windows = cb_windows_empty();
    scan->details->next_uuid = CB_FIRST_UUID;
    const cb_read_request request = {note_packet, self, "scanning", all_clocks};
    const bool ok = cb_read_trace(input, &request, &scan->file, diag);
    cb_counter_pass_free(&self->pass);
    settle_ranges(self);
    return ok && (!scan->arena.failed || cb_fail_memory(diag));
}

bool cb_scan_trace(cb_scan *scan, const cb_input *input, cb_packet_fn on_packet, void *user,
                   cb_diag *diag) {
    *scan = (cb_scan){0};
    bool ok = scan_once(&(scanner){.scan = scan, .on_packet = on_packet, .user = user}, input, NULL,
                        diag);
    if (ok && scan->file.early_times && scan->file.clocks.snapshots > 0) {
        cb_clocks clocks = scan->file.clocks;
        ok = scan_once(&(scanner){.scan = scan}, input, &clocks, diag);
        cb_clocks_free(&clocks);
    }
    if (!ok) {
        return false;
    }
    if (!cb_counter_table_finish(&scan->details->counters, scan, diag)) {
        return cb_fail_in(diag, "%s", input->name);
    }
    cb_windows_finish(&scan->details->windows);
    if (scan->file.cut_off) {
        cb_warn(diag,
                "%s is cut off: its %" PRIu64 " whole packets are kept, and its tail of %" PRIu64
                " byte%s is dropped",
                input->name, scan->file.packets, scan->file.cut_bytes,
                scan->file.cut_bytes == 1 ? "" : "s");
    }
    return true;
}

bool cb_scan_replay(const cb_scan *scan, const char *task, cb_packet_fn on_packet, void *user,
                    cb_diag *diag) {
    const cb_read_request request = {on_packet, user, task, &scan->file.clocks};
    return cb_read_trace(scan->input, &request, NULL, diag);
}

void cb_scan_free(cb_scan *scan) {
    free_details(scan->details);
    cb_clocks_free(&scan->file.clocks);
    cb_arena_free(&scan->arena);
    *scan = (cb_scan){0};
}
