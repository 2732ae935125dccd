/* A profile from a trace. What a trace holds, the device has; what it lacks is mostly unknown. */
#include "base/text.h"
#include "bridge/perfetto/tally.h"
#include "bridge/profile/gpu_info.h"
#include "bridge/profile/profile.h"

static void add_signals(cb_profile *profile, const cb_tally *tally) {
    cb_evidence *has = profile->has;
    /* A device without rails answers with an empty packet, and GPU memory has only one event. */
    has[CB_SIGNAL_POWER_RAILS] = tally->asked_rails ? CB_EVIDENCE_NO : CB_EVIDENCE_UNKNOWN;
    if (cb_ftrace_state(&tally->losses, "gpu_mem/gpu_mem_total") != CB_FTRACE_EVENT_ENABLED) {
        has[CB_SIGNAL_GPU_MEMORY] = CB_EVIDENCE_NO;
    }
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        if (cb_tally_kernel(tally, cb_signal_metric(signal)).samples > 0 ||
            (signal == CB_SIGNAL_FRAMES && tally->has_timeline) ||
            (signal == CB_SIGNAL_GPU_STAGES && tally->stages > 0) ||
            (signal == CB_SIGNAL_POWER_RAILS && tally->kernel.rails.count > 0)) {
            has[signal] = CB_EVIDENCE_YES;
        }
    }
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
    cb_tally tally;
    const cb_scan *scan = &tally.scan;
    const bool ok = cb_tally_trace(&tally, catalog, input, "", diag);
    if (ok) {
        add_signals(profile, &tally);
        add_system(profile, catalog, scan);
        add_counters(profile, scan, diag);
        add_source_names(profile, scan->config);
    }
    cb_tally_free(&tally);
    return ok && cb_profile_drop_repeated_ids(profile, diag) &&
           (!profile->arena.failed || cb_fail_memory(diag));
}
