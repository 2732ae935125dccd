#include "bridge/merge/align.h"

#include "base/text.h"
#include "bridge/report/window.h"
#include "bridge/trace/slices.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { UNKNOWN_UNCERTAINTY = -1, MIN_SUSPEND_NS = 10000000 };

/* No reboot is quicker, and the wall clock is seldom corrected by more. */
static const double SAME_BOOT_NS = 10e9;

static const struct {
    const char *name;
    cb_clock clock;
} CLOCKS[] = {{"boottime", CB_CLOCK_BOOTTIME},
              {"monotonic", CB_CLOCK_MONOTONIC},
              {"monotonic_raw", CB_CLOCK_MONOTONIC_RAW},
              {"realtime", CB_CLOCK_REALTIME}};

static const char OPTIONS[] =
    "Say where it belongs:\n"
    "  --align offset:1.5s   trace time = export time + offset\n"
    "  --align clock:NAME    its times are boottime, monotonic, monotonic_raw or realtime\n"
    "  --align start         it starts when the trace does\n"
    "  --align marker:NAME   it starts at that slice or instant of the trace\n"
    "  --align signal        match a changing quantity that both recorded";

static const char *clock_name(cb_clock clock) {
    for (size_t i = 0; i < CB_COUNT_OF(CLOCKS); i++) {
        if (CLOCKS[i].clock == clock) {
            return CLOCKS[i].name;
        }
    }
    return "other";
}

static const char *after(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool parse_text(cb_align_request *request, const char *text, cb_diag *diag) {
    const char *clock = after(text, "clock:"), *offset = after(text, "offset:");
    request->marker = after(text, "marker:");
    if (clock != NULL) {
        request->kind = CB_ALIGN_CLOCK;
        for (size_t i = 0; i < CB_COUNT_OF(CLOCKS); i++) {
            request->clock = cb_same_name(clock, CLOCKS[i].name) ? CLOCKS[i].clock : request->clock;
        }
        return request->clock != CB_CLOCK_UNKNOWN ||
               cb_fail_usage(diag,
                             "--align %s: the clocks are boottime, monotonic, monotonic_raw "
                             "and realtime",
                             text);
    }
    if (offset != NULL) {
        request->kind = CB_ALIGN_OFFSET;
        return cb_equal(offset, "0") || cb_parse_duration(offset, &request->offset_ns) ||
               cb_fail_usage(diag,
                             "--align %s: give a number and one of ns, us, ms or s, as in "
                             "offset:-1.5s",
                             text);
    }
    request->kind = cb_given(request->marker)      ? CB_ALIGN_MARKER
                    : cb_same_name(text, "start")  ? CB_ALIGN_START
                    : cb_same_name(text, "signal") ? CB_ALIGN_SIGNAL
                                                   : CB_ALIGN_AUTOMATIC;
    return request->kind != CB_ALIGN_AUTOMATIC ||
           cb_fail_usage(diag,
                         "--align takes clock:NAME, offset:DURATION, start, marker:NAME or "
                         "signal, not '%s'",
                         text);
}

bool cb_align_parse(cb_align_request *request, const cbridge_source *spec, cb_diag *diag) {
    *request = (cb_align_request){0};
    if (spec->align != NULL) {
        return parse_text(request, spec->align, diag);
    }
    if (spec->measured != NULL) {
        *request = (cb_align_request){.kind = CB_ALIGN_MEASURED,
                                      .clock = CB_CLOCK_BOOTTIME,
                                      .offset_ns = spec->measured->offset_ns,
                                      .uncertainty_ns = spec->measured->uncertainty_ns};
    }
    return true;
}

/* The offset, and then a clock's snapshots unless `clocks` is NULL. */
typedef struct {
    int64_t offset_ns;
    const cb_clocks *clocks;
    cb_clock clock;
} time_map;

static bool map_time(const time_map *map, int64_t time_ns, int64_t *trace_ns) {
    return !__builtin_add_overflow(time_ns, map->offset_ns, trace_ns) &&
           (map->clocks == NULL || cb_clocks_convert(map->clocks, map->clock, *trace_ns, trace_ns));
}

static int64_t place(const time_map *map, int64_t time_ns) {
    return map_time(map, time_ns, &time_ns) ? cb_later(time_ns, 0) : 0;
}

static void shift_line(cb_points line, int64_t offset_ns) {
    for (size_t i = 0; i < line.count; i++) {
        line.items[i].time_ns += offset_ns;
    }
}

/* Counts in `lost` the values left with no time: by time zero, or by a clock that was set back.
 * Where the clock stood still, as MONOTONIC does in suspend, a gap opens. False without memory. */
static bool move_line(cb_points *line, const time_map *map, uint64_t *lost) {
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

static uint64_t move_stages(cb_gpu_stages *gpu, const time_map *map) {
    const size_t count = gpu->stages.count;
    int64_t previous_ns = 0;
    gpu->stages.count = 0;
    for (size_t i = 0; i < count; i++) {
        cb_stage stage = gpu->stages.items[i];
        if (map_time(map, stage.start_ns, &stage.start_ns) && stage.start_ns >= previous_ns) {
            previous_ns = stage.start_ns;
            gpu->stages.items[gpu->stages.count++] = stage;
        }
    }
    return count - gpu->stages.count;
}

static bool move(cb_source *source, const time_map *map, cb_diag *diag) {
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

bool cb_align_alone(cb_source *source, cb_diag *diag) {
    const time_map map = {.offset_ns = cb_later(0, -source->range.start_ns)};
    source->origin.alignment = (cb_alignment_record){.how = "none", .offset_ns = map.offset_ns};
    if (map.offset_ns == 0) {
        return true;
    }
    source->capture.clock = CB_CLOCK_UNKNOWN;
    cb_warn(
        diag,
        "%s: its first sample describes time before zero, which a trace cannot hold, so "
        "%s was added to every time; if a time marks the start of its sample, give --stamp start",
        source->input.name, cb_format_duration(map.offset_ns).text);
    return move(source, &map, diag);
}

static cb_time_range trace_range(const cb_scan *scan) {
    return scan->original.known ? scan->original : scan->range;
}

static bool has_clock(const cb_scan *scan, cb_clock clock) {
    int64_t unused = 0;
    return cb_clocks_convert(&scan->file.clocks, clock, 0, &unused);
}

static void warn_of_another_boot(const cb_source *source, const cb_scan *scan, cb_diag *diag) {
    int64_t offset_ns = 0;
    if (source->knows_wall_clock && source->capture.clock == CB_CLOCK_BOOTTIME &&
        cb_clocks_primary(&scan->file.clocks) == CB_CLOCK_BOOTTIME &&
        cb_wall_offset(scan, &offset_ns)) {
        const double apart = fabs((double)offset_ns - (double)source->wall_offset_ns);
        if (apart > SAME_BOOT_NS) {
            cb_warn(diag,
                    "%s and %s disagree by %.0f s on when the device booted, so they may not "
                    "be of the same run",
                    source->input.name, scan->input->name, apart / 1e9);
        }
    }
}

/* Where the clocks moved apart during the source, a time between snapshots is off by up to that. */
static int64_t drift_ns(const cb_source *source, const time_map *map) {
    int64_t start_ns = 0, end_ns = 0, length_ns = 0;
    if (!map_time(map, source->range.start_ns, &start_ns) ||
        !map_time(map, source->range.end_ns, &end_ns) ||
        __builtin_sub_overflow(end_ns, start_ns, &length_ns)) {
        return 0;
    }
    return llabs(cb_window_clamp(length_ns) - (source->range.end_ns - source->range.start_ns));
}

static bool by_clock(cb_source *source, const cb_align_request *request, const cb_scan *scan,
                     time_map *map, cb_diag *diag) {
    const char *name = clock_name(request->clock);
    if (!has_clock(scan, request->clock)) {
        return cb_fail(diag,
                       "%s: has no snapshot of the %s clock, so %s cannot be placed by it. %s",
                       scan->input->name, name, source->input.name, OPTIONS);
    }
    const bool primary = cb_clocks_primary(&scan->file.clocks) == request->clock;
    *map = (time_map){request->offset_ns, primary ? NULL : &scan->file.clocks, request->clock};
    cb_alignment_record *record = &source->origin.alignment;
    record->uncertainty_ns = cb_window_clamp(request->uncertainty_ns) + drift_ns(source, map);
    if (request->kind == CB_ALIGN_MEASURED) {
        record->how = "measured";
        record->detail = "the offset was measured on the device";
        return true;
    }
    record->how = cb_arena_printf(&source->arena, "clock:%s", name);
    if (source->capture.clock_note != NULL) {
        record->uncertainty_ns = UNKNOWN_UNCERTAINTY;
        record->detail = source->capture.clock_note;
        cb_warn(diag, "%s: --align %s may put it in the wrong place: %s", source->input.name,
                record->how, source->capture.clock_note);
    } else if (source->capture.clock == request->clock) {
        record->detail = "the format is known to use this clock";
        warn_of_another_boot(source, scan, diag);
    } else if (source->capture.clock != CB_CLOCK_UNKNOWN) {
        record->uncertainty_ns = UNKNOWN_UNCERTAINTY;
        cb_warn(diag, "%s: its times are known to be on the %s clock, but --align says %s",
                source->input.name, clock_name(source->capture.clock), name);
    }
    return true;
}

static bool by_marker(cb_source *source, const char *name, const cb_scan *scan, time_map *map,
                      cb_diag *diag) {
    cb_markers markers = {0};
    const bool ok = cb_find_markers(scan, name, &markers, diag) &&
                    (markers.count > 0 ||
                     cb_fail(diag, "%s: has no slice or instant named '%s', which --align asks for",
                             scan->input->name, name));
    if (ok) {
        map->offset_ns = cb_window_clamp(markers.items[0].start_ns) - source->range.start_ns;
        source->origin.alignment.how = cb_arena_printf(&source->arena, "marker:%s", name);
    }
    if (ok && markers.count > 1) {
        source->origin.alignment.detail =
            cb_arena_printf(&source->arena, "the first of %zu occurrences", markers.count);
        cb_warn(diag, "%s: '%s' occurs %zu times; %s starts at the first", scan->input->name, name,
                markers.count, source->input.name);
    }
    free(markers.items);
    return ok;
}

static bool by_signal(cb_source *source, bool asked, const cb_align_target *target, time_map *map,
                      cb_diag *diag) {
    cb_alignment_record found = {0};
    cb_buf why_not = {0};
    bool ok = cb_find_signal_offset(source, target, &found, &why_not, diag);
    if (ok && found.how == NULL) {
        const cb_clock clock = source->capture.clock;
        const char *no_clock =
            asked ? ""
            : clock == CB_CLOCK_UNKNOWN
                ? "its clock is not known, and "
                : cb_arena_printf(&source->arena, "the trace has no snapshot of its %s clock, and ",
                                  clock_name(clock));
        ok = cb_fail(diag,
                     "%s: cannot be aligned with %s: %sno signal places it with confidence:\n%s%s",
                     source->input.name, target->scan->input->name, no_clock, cb_buf_text(&why_not),
                     OPTIONS);
    }
    cb_buf_free(&why_not);
    source->origin.alignment = found;
    map->offset_ns = found.offset_ns;
    return ok;
}

static bool find_map(cb_source *source, const cb_align_request *request,
                     const cb_align_target *target, time_map *map, cb_diag *diag) {
    cb_alignment_record *record = &source->origin.alignment;
    *record = (cb_alignment_record){.uncertainty_ns = UNKNOWN_UNCERTAINTY};
    const cb_align_request known = {.kind = CB_ALIGN_CLOCK, .clock = source->capture.clock};
    switch (request->kind) {
    case CB_ALIGN_AUTOMATIC:
        return known.clock != CB_CLOCK_UNKNOWN && has_clock(target->scan, known.clock)
                   ? by_clock(source, &known, target->scan, map, diag)
                   : by_signal(source, false, target, map, diag);
    case CB_ALIGN_CLOCK:
    case CB_ALIGN_MEASURED:
        return by_clock(source, request, target->scan, map, diag);
    case CB_ALIGN_OFFSET:
        map->offset_ns = request->offset_ns;
        record->how = cb_arena_printf(&source->arena, "offset:%s",
                                      cb_format_duration(request->offset_ns).text);
        return true;
    case CB_ALIGN_START:
        map->offset_ns =
            cb_window_clamp(trace_range(target->scan).start_ns) - source->range.start_ns;
        record->how = "start";
        return true;
    case CB_ALIGN_MARKER:
        return by_marker(source, request->marker, target->scan, map, diag);
    case CB_ALIGN_SIGNAL:
        break;
    }
    return by_signal(source, true, target, map, diag);
}

static const char *advice_when_outside(cb_source *source, const cb_align_request *request) {
    const cb_clock known = source->capture.clock;
    if (known != CB_CLOCK_UNKNOWN && request->kind != CB_ALIGN_AUTOMATIC &&
        request->clock != known) {
        return cb_arena_printf(&source->arena,
                               "Its clock is known, so put --align clock:%s before it; "
                               "an --align that is given once applies to every export",
                               clock_name(known));
    }
    return "Check that they are of the same run. To start them together, use --align start";
}

static bool check_overlap(cb_source *source, const cb_align_request *request, cb_time_range landed,
                          const cb_scan *scan, cb_diag *diag) {
    const cb_time_range trace = trace_range(scan);
    if (landed.end_ns <= trace.start_ns || landed.start_ns > trace.end_ns) {
        return cb_fail(diag,
                       "%s: aligned by %s, it lies wholly outside the trace:\n"
                       "  the export runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n"
                       "  the trace runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n%s",
                       source->input.name, source->origin.alignment.how,
                       cb_format_duration(landed.start_ns).text,
                       cb_format_duration(landed.end_ns).text, landed.start_ns, landed.end_ns,
                       cb_format_duration(trace.start_ns).text,
                       cb_format_duration(trace.end_ns).text, trace.start_ns, trace.end_ns,
                       advice_when_outside(source, request));
    }
    const int64_t shared_ns =
        cb_earlier(landed.end_ns, trace.end_ns) - cb_later(landed.start_ns, trace.start_ns);
    if ((double)shared_ns < fmin((double)landed.end_ns - (double)landed.start_ns,
                                 (double)trace.end_ns - (double)trace.start_ns) /
                                2) {
        cb_warn(diag, "%s: overlaps the trace for only %s; check its alignment", source->input.name,
                cb_format_duration(shared_ns).text);
    }
    return true;
}

bool cb_align(cb_source *source, const cb_align_request *request, const cb_align_target *target,
              cb_diag *diag) {
    if (!trace_range(target->scan).known) {
        return cb_fail(diag,
                       "%s: has no timed events to align with; to make a trace of %s alone, "
                       "use cbridge normalize",
                       target->scan->input->name, source->input.name);
    }
    time_map map = {0};
    if (!find_map(source, request, target, &map, diag)) {
        return false;
    }
    cb_alignment_record *record = &source->origin.alignment;
    cb_time_range landed = {.known = true};
    if (!map_time(&map, source->range.start_ns, &landed.start_ns) ||
        !map_time(&map, source->range.end_ns, &landed.end_ns) ||
        __builtin_sub_overflow(landed.start_ns, source->range.start_ns, &record->offset_ns)) {
        return cb_fail(diag, "%s: aligned by %s, its times do not fit in 64 bits of nanoseconds",
                       source->input.name, record->how);
    }
    return check_overlap(source, request, landed, target->scan, diag) && move(source, &map, diag) &&
           (!source->arena.failed || cb_fail_memory(diag));
}
