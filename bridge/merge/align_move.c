#include "bridge/merge/align_move.h"

#include "base/text.h"
#include "bridge/report/window.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MIN_SUSPEND_NS = 10000000 };

bool cb_map_time(const cb_time_map *map, int64_t time_ns, int64_t *trace_ns) {
    return !__builtin_add_overflow(time_ns, map->offset_ns, trace_ns) &&
           (map->clocks == NULL || cb_clocks_convert(map->clocks, map->clock, *trace_ns, trace_ns));
}

static int64_t place(const cb_time_map *map, int64_t time_ns) {
    return cb_map_time(map, time_ns, &time_ns) ? cb_later(time_ns, 0) : 0;
}

static void shift_line(cb_points line, int64_t offset_ns) {
    for (size_t i = 0; i < line.count; i++) {
        line.items[i].time_ns += offset_ns;
    }
}

/* Counts in `lost` the values left with no time: by time zero, or by a clock that was set back.
 * Where the clock stood still, as MONOTONIC does in suspend, a gap opens. False without memory. */
static bool move_line(cb_points *line, const cb_time_map *map, uint64_t *lost) {
    const cb_points old = *line;
    if (old.count == 0 || (map->clocks == NULL && place(map, old.items[0].time_ns) > 0 &&
                           place(map, old.items[old.count - 1].time_ns) > 0)) {
        shift_line(old, map->offset_ns);
        return true;
    }
    *line = (cb_points){0};
    bool ok = CB_RESERVE(*line, old.count);
    for (size_t i = 0; ok && i < old.count; i++) {
        const cb_sample point = {place(map, old.items[i].time_ns), old.items[i].value};
        cb_sample *last = line->count > 0 ? &line->items[line->count - 1] : NULL;
        if (last != NULL && point.time_ns <= last->time_ns) {
            *lost += isnan(last->value) ? 0 : 1;
            last->value = point.value;
            continue;
        }
        const int64_t length_ns = i > 0 ? old.items[i].time_ns - old.items[i - 1].time_ns : 0;
        if (last != NULL && point.time_ns - last->time_ns >= length_ns + MIN_SUSPEND_NS) {
            const cb_sample gap = {last->time_ns + length_ns, NAN};
            ok = CB_PUSH(*line, gap);
        }
        ok = ok && CB_PUSH(*line, point);
    }
    free(old.items);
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
    for (size_t i = 0; i < source->set.lines.count; i++) {
        uint64_t lost = 0;
        if (!move_line(&source->set.lines.items[i], map, &lost)) {
            return cb_fail_memory(diag);
        }
        most_lost = lost > most_lost ? lost : most_lost;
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
        const cb_points line = source->set.lines.items[i];
        if (line.count > 1 &&
            (line.items[1].time_ns < 0 || line.items[line.count - 1].time_ns <= 0)) {
            return false;
        }
    }
    return true;
}

static void cut_at_zero(cb_source *source, cb_diag *diag) {
    bool hidden = false;
    for (size_t i = 0; i < source->set.lines.count; i++) {
        const cb_points line = source->set.lines.items[i];
        if (line.count > 1 && line.items[0].time_ns < 0) {
            line.items[0].time_ns = 0;
            hidden |= line.items[1].time_ns == 0 && !isnan(line.items[0].value);
        }
    }
    cb_source_measure(source);
    if (hidden) {
        cb_warn(diag,
                "%s: its first sample ends at time zero, so it has no length in the trace; if a "
                "time marks the start of its sample, give --stamp start",
                source->input.name);
    }
}

bool cb_align_alone(cb_source *source, cb_diag *diag) {
    source->origin.alignment = (cb_alignment_record){.how = "none"};
    if (survives_cut(source)) {
        cut_at_zero(source, diag);
        return true;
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
