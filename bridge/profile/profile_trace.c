/* A profile from a trace. What a trace holds, the device has; what it lacks is mostly unknown. */
#include "base/text.h"
#include "bridge/perfetto/ftrace.h"
#include "bridge/perfetto/scan.h"
#include "bridge/profile/hints.h"
#include "bridge/profile/profile.h"

/* Field numbers from protos/perfetto/trace/ in google/perfetto. */
enum { STATS_THERMAL_ZONE = 15, STATS_GPU_FREQUENCY = 17 };
enum { FTRACE_UNKNOWN_EVENT = 6, FTRACE_FAILED_EVENT = 7 };
enum { BATTERY_CURRENT = 3, RAIL_DESCRIPTOR = 1, RAIL_ENERGY = 2 };

typedef struct {
    const cb_scan *scan;
    cb_evidence *has;
} survey;

static bool holds(const cb_packet *packet, uint32_t number) {
    return cb_wire_find(packet->payload, number).number != 0;
}

static void saw(const survey *s, cb_signal signal, bool seen) {
    if (seen) {
        s->has[signal] = CB_EVIDENCE_YES;
    }
}

static void refused(const survey *s, cb_signal signal) {
    if (s->has[signal] == CB_EVIDENCE_UNKNOWN) {
        s->has[signal] = CB_EVIDENCE_NO;
    }
}

static void survey_ftrace(const survey *s, const cb_packet *packet) {
    cb_ftrace_event event;
    for (cb_ftrace bundle = cb_ftrace_of(packet); cb_ftrace_next(&bundle, &event);) {
        saw(s, CB_SIGNAL_GPU_FREQUENCY,
            event.kind == CB_FTRACE_GPU_FREQUENCY || event.kind == CB_FTRACE_KGSL_FREQUENCY);
        saw(s, CB_SIGNAL_GPU_MEMORY, event.kind == CB_FTRACE_GPU_MEMORY);
        saw(s, CB_SIGNAL_THERMAL, event.kind == CB_FTRACE_TEMPERATURE);
    }
}

/* GPU memory has no other path than its event, unlike frequency and temperature. */
static void survey_ftrace_stats(const survey *s, const cb_packet *packet) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        if ((field.number == FTRACE_UNKNOWN_EVENT || field.number == FTRACE_FAILED_EVENT) &&
            cb_bytes_equal(field.bytes, "gpu_mem/gpu_mem_total")) {
            refused(s, CB_SIGNAL_GPU_MEMORY);
        }
    }
}

static bool survey_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    const survey *s = user;
    (void)diag;
    switch (packet->kind) {
    case CB_PACKET_FTRACE:
        survey_ftrace(s, packet);
        break;
    case CB_PACKET_FTRACE_STATS:
        survey_ftrace_stats(s, packet);
        break;
    case CB_PACKET_SYS_STATS:
        saw(s, CB_SIGNAL_THERMAL, holds(packet, STATS_THERMAL_ZONE));
        saw(s, CB_SIGNAL_GPU_FREQUENCY, holds(packet, STATS_GPU_FREQUENCY));
        break;
    case CB_PACKET_BATTERY:
        saw(s, CB_SIGNAL_BATTERY_CURRENT, holds(packet, BATTERY_CURRENT));
        break;
    case CB_PACKET_POWER_RAILS: /* a device without rails answers with an empty packet */
        saw(s, CB_SIGNAL_POWER_RAILS, holds(packet, RAIL_DESCRIPTOR) || holds(packet, RAIL_ENERGY));
        refused(s, CB_SIGNAL_POWER_RAILS);
        break;
    case CB_PACKET_FRAME_TIMELINE:
        saw(s, CB_SIGNAL_FRAMES, true);
        break;
    case CB_PACKET_GPU_STAGE:
        saw(s, CB_SIGNAL_GPU_STAGES,
            cb_manifest_owner(&s->scan->manifest, packet->sequence) == NULL);
        break;
    default:
        break;
    }
    return true;
}

static void copy_descriptor(cb_profile *profile, const cb_descriptor *from) {
    cb_arena *arena = &profile->arena;
    cb_spec *specs = cb_arena_copy(arena, from->specs.items, from->specs.count, sizeof *specs);
    cb_block *blocks = cb_arena_copy(arena, from->blocks.items, from->blocks.count, sizeof *blocks);
    if (specs == NULL || blocks == NULL) {
        return;
    }
    for (cb_spec *spec = specs; spec < specs + from->specs.count; spec++) {
        spec->name = cb_arena_text(arena, spec->name);
        spec->unit = cb_arena_text(arena, spec->unit);
        spec->description = cb_arena_text(arena, spec->description);
        spec->unsampled = false;
    }
    for (cb_block *block = blocks; block < blocks + from->blocks.count; block++) {
        block->name = cb_arena_text(arena, block->name);
        block->counter_ids.items = cb_arena_copy(arena, block->counter_ids.items,
                                                 block->counter_ids.count, sizeof(uint32_t));
    }
    profile->descriptor = *from;
    profile->descriptor.specs.items = specs;
    profile->descriptor.blocks.items = blocks;
}

static void add_counters(cb_profile *profile, const cb_scan *scan, cb_diag *diag) {
    for (size_t i = 0; i < scan->gpus.count; i++) {
        const cb_trace_gpu *gpu = &scan->gpus.items[i];
        if (gpu->descriptor.specs.count > 0 && profile->descriptor.specs.count > 0) {
            cb_warn(diag, "%s: describes several GPUs; only the first is used", profile->name);
            break;
        }
        if (gpu->descriptor.specs.count > 0) {
            copy_descriptor(profile, &gpu->descriptor);
            profile->partial = gpu->unnamed_ids.count > 0;
        }
    }
    if (profile->descriptor.specs.count > 0 || scan->counter_packets > 0) {
        profile->has[CB_SIGNAL_GPU_COUNTERS] = CB_EVIDENCE_YES;
    }
}

/* Only data proves that a source's name is the device's. */
static void add_source_names(cb_profile *profile, cb_bytes config) {
    cb_request request;
    cb_request_read(&request, config);
    cb_arena *arena = &profile->arena;
    if (profile->has[CB_SIGNAL_GPU_COUNTERS] == CB_EVIDENCE_YES &&
        cb_given(request.counter_source)) {
        const char **items = cb_arena_alloc(arena, request.selected.count, sizeof *items);
        for (size_t i = 0; items != NULL && i < request.selected.count; i++) {
            items[i] = cb_arena_text(arena, request.selected.items[i]);
            profile->selected = (cb_strings){items, i + 1};
        }
        profile->selected_by_names = request.by_names;
        profile->counter_source = cb_arena_text(arena, request.counter_source);
    }
    if (profile->has[CB_SIGNAL_GPU_STAGES] == CB_EVIDENCE_YES) {
        profile->stage_source = cb_arena_text(arena, request.stage_source);
    }
    cb_request_free(&request);
}

static void add_system(cb_profile *profile, const cb_catalog *catalog, const cb_scan *scan) {
    const cb_system_info *info = &scan->system;
    profile->build = cb_arena_text(&profile->arena, info->fingerprint);
    profile->perfetto_version = cb_arena_text(&profile->arena, info->perfetto_version);
    if (info->sdk_version > 0 && info->sdk_version <= UINT32_MAX) {
        profile->android_sdk = (uint32_t)info->sdk_version;
    }
    const char *gpu = cb_trace_gpu_name(catalog, scan);
    if (cb_given(gpu)) {
        cb_profile_set_gpu(profile, catalog, gpu);
    }
}

bool cb_profile_from_trace(cb_profile *profile, const cb_catalog *catalog, const cb_input *input,
                           cb_diag *diag) {
    cb_profile_init(profile, input->name, CB_ORIGIN_TRACE);
    cb_scan scan = {0};
    survey s = {&scan, profile->has};
    const bool ok = cb_scan_trace(&scan, input, survey_packet, &s, diag);
    if (ok) {
        add_system(profile, catalog, &scan);
        add_counters(profile, &scan, diag);
        add_source_names(profile, scan.config);
    }
    cb_scan_free(&scan);
    return ok && cb_profile_drop_repeated_ids(profile, diag) &&
           (!profile->arena.failed || cb_fail_memory(diag));
}
