#include "bridge/align/move.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MIN_SUSPEND_NS = 10000000 };

bool cb_map_time(const cb_time_map *map, int64_t time_ns, int64_t *trace_ns) {
    const int64_t drift_ns =
        map->drift != 0 ? llround(map->drift * (double)(time_ns - map->origin_ns)) : 0;
    return !__builtin_add_overflow(time_ns + drift_ns, map->offset_ns, trace_ns) &&
           (map->clocks == NULL || cb_clocks_convert(map->clocks, map->clock, *trace_ns, trace_ns));
}

typedef struct {
    int64_t end_ns; /* of the latest row that was passed on */
    uint64_t lost;
} progress;

typedef struct {
    const cb_placement *placement;
    const cb_sink *sink;
    progress *rows; /* by first track */
    progress stages;
    uint64_t most_lost;
    bool any;
} mover;

static bool has_value(const cb_row *row) {
    size_t at = 0;
    while (at < row->count && isnan(row->values[at])) {
        at++;
    }
    return at < row->count;
}

static bool move_row(void *user, const cb_row *row, cb_diag *diag) {
    mover *self = user;
    const cb_time_map *map = &self->placement->map;
    progress *so_far = &self->rows[row->first];
    cb_row moved = *row;
    const bool fits = cb_map_time(map, row->start_ns, &moved.start_ns) &&
                      cb_map_time(map, row->end_ns, &moved.end_ns);
    moved.start_ns = cb_later(moved.start_ns, so_far->end_ns);
    if (!fits || moved.end_ns < moved.start_ns ||
        (moved.end_ns == moved.start_ns && !self->placement->keeps_first)) {
        so_far->lost += has_value(row);
        self->most_lost = so_far->lost > self->most_lost ? so_far->lost : self->most_lost;
        return true;
    }
    /* Where the clock stood still, as MONOTONIC does in suspend, a gap opens. */
    const int64_t length_ns = row->end_ns - row->start_ns;
    if (map->clocks != NULL && moved.end_ns - moved.start_ns >= length_ns + MIN_SUSPEND_NS) {
        moved.end_ns = moved.start_ns + length_ns;
    }
    so_far->end_ns = moved.end_ns;
    self->any = true;
    return self->sink->on_row(self->sink->user, &moved, diag);
}

static bool move_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    mover *self = user;
    cb_slice moved = *slice;
    /* A suspend does not lengthen a stage, but drift does. */
    const cb_time_map *map = &self->placement->map,
                      pace = {.drift = map->drift, .origin_ns = map->origin_ns};
    cb_range paced;
    cb_map_time(&pace, slice->start_ns, &paced.start_ns);
    cb_map_time(&pace, slice->end_ns, &paced.end_ns);
    if (!cb_map_time(map, slice->start_ns, &moved.start_ns) ||
        moved.start_ns < self->stages.end_ns ||
        __builtin_add_overflow(moved.start_ns, cb_range_ns(paced), &moved.end_ns)) {
        self->stages.lost++;
        return true;
    }
    self->stages.end_ns = moved.start_ns;
    self->any = true;
    return self->sink->on_slice == NULL || self->sink->on_slice(self->sink->user, &moved, diag);
}

/* Both ends move alike, so that markers which nested still do. */
static bool move_markers(mover *self, cb_diag *diag) {
    const cb_capture *capture = &self->placement->stream->source.capture;
    bool ok = true;
    for (size_t i = 0; ok && self->sink->on_slice != NULL && i < capture->markers.count; i++) {
        cb_slice moved = capture->markers.items[i];
        const bool fits = cb_map_time(&self->placement->map, moved.start_ns, &moved.start_ns) &&
                          cb_map_time(&self->placement->map, moved.end_ns, &moved.end_ns) &&
                          moved.start_ns >= 0 && moved.end_ns >= moved.start_ns;
        self->stages.lost += !fits;
        self->any |= fits;
        ok = !fits || self->sink->on_slice(self->sink->user, &moved, diag);
    }
    return ok;
}

bool cb_run_placed(const cb_placement *placement, const cb_sink *sink, cb_diag *diag) {
    const char *name = placement->stream->source.input.name;
    mover self = {placement, sink,
                  calloc(cb_stream_tracks(placement->stream).count + 1, sizeof *self.rows),
                  .any = false};
    const bool ok =
        (self.rows != NULL || cb_fail_memory(diag)) &&
        cb_stream_run(placement->stream, &(cb_sink){move_row, move_slice, NULL, &self}, diag) &&
        move_markers(&self, diag);
    free(self.rows);
    if (ok && self.most_lost + self.stages.lost > 0) {
        cb_warn(diag,
                "%s: left out %" PRIu64 " slices and up to %" PRIu64 " samples a track, which "
                "fall before time zero or where the clock was set back",
                name, self.stages.lost, self.most_lost);
    }
    return ok && (self.any || cb_fail(diag, "%s: no sample lies after time zero", name));
}

cb_placement cb_place_alone(cb_stream *stream, cb_diag *diag) {
    cb_source *source = &stream->source;
    cb_placement placement = {stream, .keeps_first = true};
    if (stream->first_end_ns < 0 || stream->range.end_ns <= 0) {
        placement.map.offset_ns = cb_later(0, -stream->range.start_ns);
    }
    source->origin.alignment =
        (cb_alignment_record){.how = "none", .offset_ns = placement.map.offset_ns};
    if (placement.map.offset_ns > 0) {
        source->capture.clock = CB_CLOCK_UNKNOWN;
        cb_warn(diag,
                "%s: it describes time before zero, which a trace cannot hold, so %s was added to "
                "every time",
                source->input.name, cb_format_duration(placement.map.offset_ns).text);
    } else if (stream->first_end_ns == 0 && stream->range.start_ns < 0) {
        cb_warn(diag,
                "%s: its first sample ends at time zero, so it has no length in the trace; if a "
                "time marks the start of its sample, give --stamp start",
                source->input.name);
    }
    return placement;
}
