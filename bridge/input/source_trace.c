/* Takes the counters and GPU stages out of a second Perfetto trace. */
#include "bridge/input/source.h"

#include "base/text.h"
#include "bridge/derive/normalizer.h"
#include "bridge/perfetto/stages.h"
#include "bridge/window/window.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    cb_source *source;
    cb_stage_decoder decoder;
} trace_sink;

static bool keep_row(void *user, const cb_row *row, cb_diag *diag) {
    cb_source *source = ((trace_sink *)user)->source;
    for (size_t i = 0; i < row->count; i++) {
        if (isnan(row->values[i])) {
            continue;
        }
        source->samples += !source->set.tracks.items[row->first + i].track.unified;
        cb_points *line = &source->set.lines.items[row->first + i].points;
        if (line->axis == NULL && i > 0) {
            *line = cb_points_like(&source->set.lines.items[row->first + i - 1].points);
        }
        if (!cb_points_append(line, row->start_ns, row->end_ns, row->values[i])) {
            return cb_fail_memory(diag);
        }
    }
    return true;
}

static bool feed_stages(void *user, const cb_packet *packet, cb_diag *diag) {
    return cb_stages_feed(&((trace_sink *)user)->decoder, packet, diag);
}

/* Goes through the capture for its single copy of each text. */
static bool keep_stage(void *user, const cb_trace_stage *found, cb_diag *diag) {
    cb_source *source = user;
    size_t gpu = 0;
    while (gpu < source->gpus.count && source->gpus.items[gpu].gpu_id != found->gpu_id) {
        gpu++;
    }
    if (gpu == CB_MAX_STAGE_GPUS) {
        return cb_fail(diag, "%s: has render stages of more than %d GPUs", source->input.name,
                       CB_MAX_STAGE_GPUS);
    }
    cb_stage stage = found->stage;
    stage.start_ns = cb_window_clamp(stage.start_ns);
    stage.duration_ns = cb_later(0, cb_window_clamp(stage.duration_ns));
    if (!cb_capture_add_stage(&source->capture, stage, diag)) {
        return false;
    }
    stage = source->capture.stages.items[--source->capture.stages.count];
    return ((gpu < source->gpus.count ||
             CB_PUSH(source->gpus, (cb_gpu_stages){.gpu_id = found->gpu_id})) &&
            CB_PUSH(source->gpus.items[gpu].stages, stage)) ||
           cb_fail_memory(diag);
}

/* The longer first, so that it encloses the other. */
static int by_start(const void *a, const void *b) {
    const cb_stage *left = a, *right = b;
    if (left->start_ns != right->start_ns) {
        return left->start_ns < right->start_ns ? -1 : 1;
    }
    return (left->duration_ns < right->duration_ns) - (left->duration_ns > right->duration_ns);
}

static bool declare_tracks(cb_source *source, const cb_normalizer *normalizer, cb_diag *diag) {
    const cb_stream_tracks tracks = cb_normalizer_tracks(normalizer);
    for (size_t i = 0; i < tracks.count; i++) {
        cb_track track = tracks.items[i].track;
        track.instance =
            cb_join_instances(&source->arena, source->options.read.instance, track.instance);
        if (!cb_track_set_add_line(&source->set, (cb_line){0}, diag) ||
            !cb_track_set_add(&source->set, &track, i, diag)) {
            return false;
        }
    }
    const cb_gpu_plans plans = cb_normalizer_plans(normalizer);
    if (plans.count > 0 && plans.items[0].plan.vendor != NULL) {
        source->origin.hints.vendor = plans.items[0].plan.vendor->name;
    }
    return true;
}

static void drop_empty_tracks(cb_track_set *set) {
    size_t kept = 0;
    for (size_t i = 0; i < set->tracks.count; i++) {
        if (cb_track_line(set, &set->tracks.items[i])->points.count > 0) {
            set->tracks.items[kept++] = set->tracks.items[i];
        }
    }
    set->tracks.count = kept;
}

static bool read_scanned(cb_source *source, const cb_scan *scan, const cb_hints *device,
                         const cb_descriptor *fallback, cb_diag *diag) {
    const cb_hints hints = source->origin.hints = cb_source_trace_hints(source, device);
    const cb_normalize_options options = {.catalog = source->options.read.catalog,
                                          .hints = &hints,
                                          .fallback = fallback,
                                          .vendor_tracks = CB_VENDOR_TRACKS_ALL};
    trace_sink into = {source, {.on_stage = keep_stage, .user = source}};
    const cb_row_sink sink = {keep_row, feed_stages, &into};
    cb_normalizer *normalizer = cb_normalizer_new(scan, &options, diag);
    const bool ok = normalizer != NULL && declare_tracks(source, normalizer, diag) &&
                    cb_normalizer_run(normalizer, &sink, diag);
    if (ok) {
        cb_normalizer_warn(normalizer, diag);
        drop_empty_tracks(&source->set);
    }
    cb_normalizer_free(normalizer);
    cb_stages_free(&into.decoder);
    for (size_t i = 0; ok && i < source->gpus.count; i++) {
        const cb_gpu_stages *gpu = &source->gpus.items[i];
        qsort(gpu->stages.items, gpu->stages.count, sizeof *gpu->stages.items, by_start);
    }
    const cb_stage_context context = {options.catalog, source->origin.hints.vendor,
                                      source->options.read.instance};
    return ok &&
           (cb_has_stage_load(scan) || cb_add_trace_stage_load(&source->set, &context, scan, diag));
}

bool cb_wall_offset(const cb_scan *scan, int64_t *offset_ns) {
    int64_t trace_ns = 0;
    return cb_clocks_convert(&scan->file.clocks, CB_CLOCK_REALTIME, CB_MAX_SOURCE_TIME_NS,
                             &trace_ns) &&
           !__builtin_sub_overflow(trace_ns, CB_MAX_SOURCE_TIME_NS, offset_ns);
}

bool cb_source_read_trace(cb_source *source, const cb_hints *device, const cb_descriptor *fallback,
                          cb_diag *diag) {
    cb_scan scan = {0};
    const bool ok = cb_scan_trace(&scan, &source->input, NULL, NULL, diag) &&
                    read_scanned(source, &scan, device, fallback, diag);
    if (ok) {
        /* One that cbridge made from an export alone has only that export's clock. */
        const bool recorded = scan.original.known || scan.file.clocks.snapshots > 0;
        source->capture.clock =
            recorded ? (cb_clock)cb_clocks_primary(&scan.file.clocks) : CB_CLOCK_UNKNOWN;
        source->knows_wall_clock = cb_wall_offset(&scan, &source->wall_offset_ns);
    }
    cb_scan_free(&scan);
    return ok;
}
