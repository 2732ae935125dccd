#include "bridge/align/move.h"

#include "base/text.h"
#include "bridge/window/window.h"

#include <inttypes.h>
#include <math.h>

enum { MIN_SUSPEND_NS = 10000000 };

bool cb_map_time(const cb_time_map *map, int64_t time_ns, int64_t *trace_ns) {
    return !__builtin_add_overflow(time_ns, map->offset_ns, trace_ns) &&
           (map->clocks == NULL || cb_clocks_convert(map->clocks, map->clock, *trace_ns, trace_ns));
}

static int64_t place(const cb_time_map *map, int64_t time_ns) {
    return cb_map_time(map, time_ns, &time_ns) ? cb_later(time_ns, 0) : 0;
}

/* The latest line that was moved, as outlines, for the next one that has the same times. */
typedef struct {
    cb_points before, after;
    bool keeps_points; /* each in its place */
} movement;

/* Where the clock stood still, as MONOTONIC does in suspend, a gap opens. */
static bool opens_gap(int64_t own_step_ns, int64_t trace_step_ns) {
    return trace_step_ns >= own_step_ns + MIN_SUSPEND_NS;
}

static bool move_times(movement *latest, const cb_points *line, const cb_time_map *map) {
    cb_points_replace(&latest->before, cb_points_outline(line));
    const int64_t *from = cb_points_times(line);
    int64_t *to = cb_points_new_outline(&latest->after, line->count);
    bool keeps_points = true;
    for (size_t i = 0; to != NULL && i < line->count; i++) {
        to[i] = place(map, from[i]);
        keeps_points &=
            i == 0 || (to[i] > to[i - 1] && !opens_gap(from[i] - from[i - 1], to[i] - to[i - 1]));
    }
    latest->keeps_points = keeps_points;
    return to != NULL;
}

/* Counts in `lost` the values left with no time: by time zero, or by a clock that was set back. */
static bool redraw_line(cb_points *line, const int64_t *to, const cb_points *model,
                        uint64_t *lost) {
    const int64_t *from = cb_points_times(line);
    cb_points moved = cb_points_like(model);
    bool ok =
        cb_points_reserve(&moved, line->count) && cb_points_push(&moved, to[0], line->values[0]);
    for (size_t i = 1; ok && i < line->count; i++) {
        const int64_t last_ns = cb_points_time(&moved, moved.count - 1);
        const int64_t length_ns = from[i] - from[i - 1];
        if (to[i] <= last_ns) {
            *lost += isnan(moved.values[moved.count - 1]) ? 0 : 1;
            moved.values[moved.count - 1] = line->values[i];
        } else {
            ok = (!opens_gap(length_ns, to[i] - last_ns) ||
                  cb_points_push(&moved, last_ns + length_ns, NAN)) &&
                 cb_points_push(&moved, to[i], line->values[i]);
        }
    }
    cb_points_replace(line, moved);
    return ok;
}

/* A derived line reads others, so those cannot be redrawn under it. */
static bool settle_lines(cb_track_set *set) {
    bool ok = true;
    for (size_t i = 0; ok && i < set->lines.count; i++) {
        ok = cb_line_settle(&set->lines.items[i]);
    }
    return ok;
}

/* With a NULL `most_lost`, every point is kept. False without memory. */
static bool move_lines(cb_track_set *set, const cb_time_map *map, uint64_t *most_lost) {
    movement latest = {0};
    bool ok = true, settled = false;
    for (size_t i = 0; ok && i < set->lines.count; i++) {
        cb_points *line = &set->lines.items[i].points;
        if (line->count == 0) {
            continue;
        }
        ok = cb_points_same_times(&latest.before, line) || move_times(&latest, line, map);
        if (ok && (latest.keeps_points || most_lost == NULL)) {
            cb_points_retime(line, &latest.after);
        } else if (ok) {
            uint64_t lost = 0;
            settled = settled || settle_lines(set);
            ok = settled && redraw_line(line, cb_points_times(&latest.after),
                                        i > 0 ? &set->lines.items[i - 1].points : NULL, &lost);
            *most_lost = lost > *most_lost ? lost : *most_lost;
        }
    }
    cb_points_free(&latest.before);
    cb_points_free(&latest.after);
    return ok;
}

static uint64_t move_stages(cb_gpu_stages *gpu, const cb_time_map *map) {
    const size_t count = gpu->stages.count;
    int64_t previous_ns = 0;
    gpu->stages.count = 0;
    for (size_t i = 0; i < count; i++) {
        cb_stage stage = gpu->stages.items[i];
        if (cb_map_time(map, stage.start_ns, &stage.start_ns) && stage.start_ns >= previous_ns) {
            previous_ns = stage.start_ns;
            gpu->stages.items[gpu->stages.count++] = stage;
        }
    }
    return count - gpu->stages.count;
}

bool cb_move_source(cb_source *source, const cb_time_map *map, cb_diag *diag) {
    uint64_t most_lost = 0, stages_lost = 0;
    if (!move_lines(&source->set, map, &most_lost)) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < source->gpus.count; i++) {
        stages_lost += move_stages(&source->gpus.items[i], map);
    }
    if (most_lost + stages_lost > 0) {
        cb_warn(diag,
                "%s: left out %" PRIu64 " stages and up to %" PRIu64 " samples a track, which "
                "fall before time zero or where the clock was set back",
                source->input.name, stages_lost, most_lost);
    }
    cb_source_measure(source);
    return source->range.known ||
           cb_fail(diag, "%s: no sample lies after time zero", source->input.name);
}

/* Whether each line keeps all its samples, and some length, when it is cut off at time zero. */
static bool survives_cut(const cb_source *source) {
    for (size_t i = 0; i < source->gpus.count; i++) {
        const cb_gpu_stages *gpu = &source->gpus.items[i];
        if (gpu->stages.count > 0 && gpu->stages.items[0].start_ns < 0) {
            return false;
        }
    }
    for (size_t i = 0; i < source->set.lines.count; i++) {
        const cb_points *line = &source->set.lines.items[i].points;
        if (line->count > 1 &&
            (cb_points_time(line, 1) < 0 || cb_points_time(line, line->count - 1) <= 0)) {
            return false;
        }
    }
    return true;
}

static bool cut_at_zero(cb_source *source, cb_diag *diag) {
    if (!move_lines(&source->set, &(cb_time_map){0}, NULL)) {
        return cb_fail_memory(diag);
    }
    bool hidden = false;
    for (size_t i = 0; i < source->set.lines.count; i++) {
        cb_line_block block = {.line = &source->set.lines.items[i]};
        hidden |= cb_line_next(&block) && block.times[1] == 0 && !isnan(block.values[0]);
    }
    cb_source_measure(source);
    if (hidden) {
        cb_warn(diag,
                "%s: its first sample ends at time zero, so it has no length in the trace; if a "
                "time marks the start of its sample, give --stamp start",
                source->input.name);
    }
    return true;
}

bool cb_align_alone(cb_source *source, cb_diag *diag) {
    source->origin.alignment = (cb_alignment_record){.how = "none"};
    if (survives_cut(source)) {
        return cut_at_zero(source, diag);
    }
    const cb_time_map map = {.offset_ns = cb_later(0, -source->range.start_ns)};
    source->origin.alignment.offset_ns = map.offset_ns;
    if (map.offset_ns > 0) {
        source->capture.clock = CB_CLOCK_UNKNOWN;
        cb_warn(diag,
                "%s: it describes time before zero, which a trace cannot hold, so %s was added to "
                "every time",
                source->input.name, cb_format_duration(map.offset_ns).text);
    }
    return cb_move_source(source, &map, diag);
}
