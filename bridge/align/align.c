#include "bridge/align/align.h"

#include "base/text.h"
#include "bridge/perfetto/slices.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { UNKNOWN_UNCERTAINTY = -1, MAX_ZONE_HOURS = 14 };

static const int64_t MINUTE_NS = 60000000000;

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
    "  --align zone:+01:00   its times are local, in that zone\n"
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

/* "+01:00", "-0800", "UTC+5:30" or "UTC". */
static bool parse_zone(const char *text, int64_t *east_ns) {
    const char *offset = after(text, "UTC") != NULL ? after(text, "UTC") : text;
    const size_t digits = *offset == '+' || *offset == '-' ? strspn(offset + 1, "0123456789") : 0;
    const char *rest = offset + (digits > 0 ? 1 + digits : 0);
    const bool colon = digits <= 2 && *rest == ':' && strspn(rest + 1, "0123456789") == 2;
    if (digits > 4 || rest[colon ? 3 : 0] != '\0' || (digits == 0 && (offset == text || colon))) {
        return false;
    }
    const int64_t number = digits > 0 ? strtoll(offset + 1, NULL, 10) : 0;
    const int64_t hours = digits > 2 ? number / 100 : number;
    const int64_t minutes = colon ? strtoll(rest + 1, NULL, 10) : digits > 2 ? number % 100 : 0;
    *east_ns = (*offset == '-' ? -1 : 1) * (hours * 60 + minutes) * MINUTE_NS;
    return hours <= MAX_ZONE_HOURS && minutes < 60;
}

static const char *zone_name(int64_t east_ns, cb_arena *arena) {
    const int minutes = (int)(llabs(east_ns) / MINUTE_NS);
    return cb_arena_printf(arena, "zone:%c%02d:%02d", east_ns < 0 ? '-' : '+', minutes / 60,
                           minutes % 60);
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
    if (after(text, "zone:") != NULL) {
        request->kind = CB_ALIGN_ZONE;
        return parse_zone(after(text, "zone:"), &request->offset_ns) ||
               cb_fail_usage(
                   diag,
                   "--align %s: give the zone's offset from UTC on that day, as in zone:+01:00",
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
           cb_fail_usage(
               diag,
               "--align takes clock:NAME, zone:+HH:MM, offset:DURATION, start, marker:NAME or "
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

/* The clocks of a trace; NULL for an export, which has one at most. */
static const cb_clocks *clocks_of(const cb_stream *onto) {
    return onto->source.reader == NULL ? &onto->source.trace.scan.file.clocks : NULL;
}

static cb_time_range range_of(const cb_stream *onto) {
    return onto->source.reader == NULL
               ? onto->source.trace.scan.range
               : (cb_time_range){onto->range.start_ns, onto->range.end_ns, true};
}

/* From times on that clock to the timeline's. False where it does not know the clock. */
static bool map_from(cb_clock clock, const cb_stream *onto, cb_time_map *map) {
    const cb_clocks *clocks = clocks_of(onto);
    const cb_clock own =
        clocks != NULL ? (cb_clock)cb_clocks_primary(clocks) : onto->source.capture.clock;
    int64_t unused = 0;
    *map = (cb_time_map){.clocks = clock == own ? NULL : clocks, .clock = clock};
    return clock != CB_CLOCK_UNKNOWN &&
           (clock == own || (clocks != NULL && cb_clocks_convert(clocks, clock, 0, &unused)));
}

static bool find_landing(const cb_stream *stream, const cb_time_map *map, cb_time_range *landed) {
    landed->known = true;
    return cb_map_time(map, stream->range.start_ns, &landed->start_ns) &&
           cb_map_time(map, stream->range.end_ns, &landed->end_ns);
}

static bool lands_in(const cb_stream *stream, const cb_time_map *map, const cb_stream *onto) {
    cb_time_range landed;
    return find_landing(stream, map, &landed) && landed.end_ns > range_of(onto).start_ns &&
           landed.start_ns <= range_of(onto).end_ns;
}

/* The time of a trace minus REALTIME, at its last snapshot, which tells one boot from another. */
static double boot_of(const cb_scan *scan) {
    int64_t trace_ns = 0;
    return cb_clocks_primary(&scan->file.clocks) == CB_CLOCK_BOOTTIME &&
                   cb_clocks_convert(&scan->file.clocks, CB_CLOCK_REALTIME, CB_MAX_SOURCE_TIME_NS,
                                     &trace_ns)
               ? (double)trace_ns
               : NAN;
}

static void warn_of_another_boot(const cb_stream *stream, const cb_stream *onto, cb_diag *diag) {
    const double apart =
        fabs(boot_of(&onto->source.trace.scan) - boot_of(&stream->source.trace.scan));
    if (apart > SAME_BOOT_NS) {
        cb_warn(diag,
                "%s and %s disagree by %.0f s on when the device booted, so they may not "
                "be of the same run",
                stream->source.input.name, onto->source.input.name, apart / 1e9);
    }
}

/* Where the clocks moved apart during the source, a time between snapshots is off by up to that. */
static int64_t drift_ns(const cb_stream *stream, const cb_time_map *map) {
    int64_t start_ns = 0, end_ns = 0, length_ns = 0;
    if (!cb_map_time(map, stream->range.start_ns, &start_ns) ||
        !cb_map_time(map, stream->range.end_ns, &end_ns) ||
        __builtin_sub_overflow(end_ns, start_ns, &length_ns)) {
        return 0;
    }
    return llabs(cb_time_clamp(length_ns) - (stream->range.end_ns - stream->range.start_ns));
}

static bool refuse_clock(const cb_stream *stream, const char *clock, const cb_stream *onto,
                         cb_diag *diag) {
    return cb_fail(diag, "%s: %s the %s clock, so %s cannot be placed by it. %s",
                   onto->source.input.name,
                   clocks_of(onto) != NULL ? "has no snapshot of" : "is not known to be on", clock,
                   stream->source.input.name, OPTIONS);
}

static bool by_clock(cb_stream *stream, const cb_align_request *request, const cb_stream *onto,
                     cb_time_map *map, cb_diag *diag) {
    const char *name = clock_name(request->clock);
    if (!map_from(request->clock, onto, map)) {
        return refuse_clock(stream, name, onto, diag);
    }
    map->offset_ns = request->offset_ns;
    cb_alignment_record *record = &stream->source.origin.alignment;
    record->uncertainty_ns = cb_time_clamp(request->uncertainty_ns) + drift_ns(stream, map);
    if (request->kind == CB_ALIGN_MEASURED) {
        record->how = "measured";
        record->detail = "the offset was measured on the device";
        return true;
    }
    record->how = cb_arena_printf(&stream->source.arena, "clock:%s", name);
    if (stream->source.capture.clock_note != NULL) {
        record->uncertainty_ns = UNKNOWN_UNCERTAINTY;
        record->detail = stream->source.capture.clock_note;
        cb_warn(diag, "%s: --align %s may put it in the wrong place: %s", stream->source.input.name,
                record->how, stream->source.capture.clock_note);
    } else if (stream->source.capture.clock == request->clock) {
        record->detail = "the format is known to use this clock";
        warn_of_another_boot(stream, onto, diag);
    } else if (stream->source.capture.clock != CB_CLOCK_UNKNOWN) {
        record->uncertainty_ns = UNKNOWN_UNCERTAINTY;
        cb_warn(diag, "%s: its times are known to be on the %s clock, but --align says %s",
                stream->source.input.name, clock_name(stream->source.capture.clock), name);
    }
    return true;
}

/* Between local times and a wall clock, whichever side has which. False without such a pair. */
static bool map_by_zone(const cb_stream *stream, int64_t east_ns, const cb_stream *onto,
                        cb_time_map *map) {
    const cb_capture *own = &stream->source.capture, *other = &onto->source.capture;
    cb_time_map wall;
    int64_t near_ns = 0;
    if (own->clock == CB_CLOCK_REALTIME && other->calendar.local) {
        *map = (cb_time_map){.offset_ns =
                                 east_ns - cb_calendar_offset(&other->calendar,
                                                              onto->range.start_ns, &own->calendar,
                                                              stream->range.start_ns + east_ns)};
        return true;
    }
    /* The timeline's own date, which tells the year, is where its last snapshot puts it. */
    if (!own->calendar.local || !map_from(CB_CLOCK_REALTIME, onto, &wall) ||
        !cb_map_time(&wall, CB_TIME_MAX_NS, &near_ns)) {
        return false;
    }
    near_ns = cb_time_clamp(range_of(onto).start_ns) +
              cb_time_clamp(CB_TIME_MAX_NS - cb_time_clamp(near_ns));
    *map = wall;
    map->offset_ns = cb_calendar_offset(&own->calendar, stream->range.start_ns, &(cb_calendar){0},
                                        cb_time_clamp(near_ns + east_ns)) -
                     east_ns;
    return true;
}

static bool by_zone(cb_stream *stream, int64_t east_ns, const cb_stream *onto, cb_time_map *map,
                    cb_diag *diag) {
    const char *how = zone_name(east_ns, &stream->source.arena);
    stream->source.origin.alignment.how = how;
    if (map_by_zone(stream, east_ns, onto, map)) {
        return true;
    }
    return stream->source.capture.calendar.local
               ? refuse_clock(stream, "realtime", onto, diag)
               : cb_fail(diag,
                         "%s: its times are not local dates, so --align %s does not apply to it",
                         stream->source.input.name, how);
}

/* Names the zone that would put local times inside the timeline; "" without one. Whole hours come
 * first, as a long capture fits several. */
static const char *zone_advice(cb_stream *stream, const cb_stream *onto) {
    cb_time_map map;
    cb_time_range landed;
    if (!map_by_zone(stream, 0, onto, &map) || !find_landing(stream, &map, &landed)) {
        return "";
    }
    const double ahead = ((double)landed.start_ns - (double)range_of(onto).start_ns) *
                         (stream->source.capture.calendar.local ? 1 : -1) / (double)MINUTE_NS;
    for (int64_t grain = 60; fabs(ahead) <= (MAX_ZONE_HOURS + 1) * 60 && grain >= 15; grain /= 2) {
        const int64_t east_ns = llround(ahead / (double)grain) * grain * MINUTE_NS;
        if (map_by_zone(stream, east_ns, onto, &map) && lands_in(stream, &map, onto)) {
            return cb_arena_printf(
                &stream->source.arena,
                "The local times name no zone. With --align %s the two overlap.\n",
                zone_name(east_ns, &stream->source.arena));
        }
    }
    return "";
}

/* Two exports with local times, or on one timer, are in step as they are, if they then overlap. */
static bool by_shared_times(cb_stream *stream, const cb_stream *onto, cb_time_map *map) {
    const cb_capture *own = &stream->source.capture, *other = &onto->source.capture;
    const bool local = own->calendar.local && other->calendar.local;
    if (!local && (own->clock_note == NULL || other->clock_note == NULL ||
                   !cb_equal(own->clock_note, other->clock_note))) {
        return false;
    }
    *map = (cb_time_map){.offset_ns =
                             local ? cb_calendar_offset(&own->calendar, stream->range.start_ns,
                                                        &other->calendar, onto->range.start_ns)
                                   : 0};
    if (!lands_in(stream, map, onto)) {
        return false;
    }
    /* Two local times may come from two machines. */
    stream->source.origin.alignment =
        local ? (cb_alignment_record){.how = "local time", .uncertainty_ns = UNKNOWN_UNCERTAINTY}
              : (cb_alignment_record){.how = "timer", .detail = "both are on one timer"};
    return true;
}

/* The earliest is first. */
static bool find_markers(const cb_stream *onto, const char *name, cb_markers *markers,
                         cb_diag *diag) {
    const cb_capture *capture = &onto->source.capture;
    for (size_t i = 0; i < capture->markers.count; i++) {
        const cb_slice *marker = &capture->markers.items[i];
        if (cb_equal(marker->name, name)) {
            if (!CB_PUSH(*markers, *marker)) {
                return cb_fail_memory(diag);
            }
            markers->items[0].start_ns = cb_earlier(markers->items[0].start_ns, marker->start_ns);
        }
    }
    return clocks_of(onto) == NULL ||
           cb_find_markers(&onto->source.trace.scan, name, markers, diag);
}

static bool by_marker(cb_stream *stream, const char *name, const cb_stream *onto, cb_time_map *map,
                      cb_diag *diag) {
    cb_markers markers = {0};
    const bool ok = find_markers(onto, name, &markers, diag) &&
                    (markers.count > 0 ||
                     cb_fail(diag, "%s: has no slice or instant named '%s', which --align asks for",
                             onto->source.input.name, name));
    if (ok) {
        map->offset_ns = cb_time_clamp(markers.items[0].start_ns) - stream->range.start_ns;
        stream->source.origin.alignment.how =
            cb_arena_printf(&stream->source.arena, "marker:%s", name);
    }
    if (ok && markers.count > 1) {
        stream->source.origin.alignment.detail =
            cb_arena_printf(&stream->source.arena, "the first of %zu occurrences", markers.count);
        cb_warn(diag, "%s: '%s' occurs %zu times; %s starts at the first", onto->source.input.name,
                name, markers.count, stream->source.input.name);
    }
    free(markers.items);
    return ok;
}

static bool by_signal(cb_stream *stream, const cb_align_target *target, cb_time_map *map,
                      cb_buf *why_not, cb_diag *diag) {
    cb_alignment_record *record = &stream->source.origin.alignment;
    const bool ok = cb_find_signal_offset(stream, target, record, why_not, diag);
    *map = (cb_time_map){record->offset_ns, .drift = record->drift,
                         .origin_ns = stream->range.start_ns};
    return ok;
}

static bool refuse_signal(cb_stream *stream, bool asked, const cb_stream *onto,
                          const cb_buf *why_not, cb_diag *diag) {
    const cb_clock clock = stream->source.capture.clock;
    const char *no_clock =
        asked ? ""
        : clock == CB_CLOCK_UNKNOWN
            ? "its clock is not known, and "
            : cb_arena_printf(&stream->source.arena, "the %s its %s clock, and ",
                              clocks_of(onto) != NULL ? "trace has no snapshot of"
                                                      : "first export is not on",
                              clock_name(clock));
    return cb_fail(diag,
                   "%s: cannot be aligned with %s: %sno signal places it with confidence:\n%s%s%s",
                   stream->source.input.name, onto->source.input.name, no_clock,
                   cb_buf_text(why_not), zone_advice(stream, onto), OPTIONS);
}

/* For any request that needs no search. */
static bool by_statement(cb_stream *stream, const cb_align_request *request, const cb_stream *onto,
                         cb_time_map *map, cb_diag *diag) {
    cb_alignment_record *record = &stream->source.origin.alignment;
    *record = (cb_alignment_record){.uncertainty_ns = UNKNOWN_UNCERTAINTY};
    switch (request->kind) {
    case CB_ALIGN_OFFSET:
        map->offset_ns = request->offset_ns;
        record->how = cb_arena_printf(&stream->source.arena, "offset:%s",
                                      cb_format_duration(request->offset_ns).text);
        return true;
    case CB_ALIGN_START:
        map->offset_ns = cb_time_clamp(range_of(onto).start_ns) - stream->range.start_ns;
        record->how = "start";
        return true;
    case CB_ALIGN_ZONE:
        return by_zone(stream, request->offset_ns, onto, map, diag);
    case CB_ALIGN_MARKER:
        return by_marker(stream, request->marker, onto, map, diag);
    default:
        return by_clock(stream, request, onto, map, diag);
    }
}

static bool by_own_clock(cb_stream *stream, const cb_stream *onto, cb_time_map *map,
                         cb_diag *diag) {
    const cb_align_request request = {.kind = CB_ALIGN_CLOCK,
                                      .clock = stream->source.capture.clock};
    return by_statement(stream, &request, onto, map, diag);
}

/* As when it was merged before: by the same --align, or else at the offset that was found then. */
static bool by_earlier(cb_stream *stream, const cb_stream *onto, cb_time_map *map, cb_diag *diag) {
    const cb_alignment_record *record = &stream->source.earlier->alignment;
    cb_align_request again = {0};
    cb_inform(diag, "%s: aligned as when it was merged before; --align changes that",
              stream->source.input.name);
    if (parse_text(&again, record->how, &(cb_diag){0})) {
        return by_statement(stream, &again, onto, map, diag);
    }
    stream->source.origin.alignment = *record;
    *map = (cb_time_map){.offset_ns = record->offset_ns};
    return true;
}

static bool find_map(cb_stream *stream, const cb_align_request *request,
                     const cb_align_target *target, cb_time_map *map, cb_diag *diag) {
    const cb_stream *onto = target->timeline;
    const bool automatic = request->kind == CB_ALIGN_AUTOMATIC;
    if (!automatic && request->kind != CB_ALIGN_SIGNAL) {
        return by_statement(stream, request, onto, map, diag);
    }
    /* An earlier alignment holds. But a signal is sought anew, and may correct the guess `start`.
     */
    const char *earlier =
        automatic && stream->source.earlier != NULL ? stream->source.earlier->alignment.how : "";
    if (cb_given(earlier) && !cb_equal(earlier, "signal") && !cb_equal(earlier, "start")) {
        return by_earlier(stream, onto, map, diag);
    }
    if (automatic && !cb_given(earlier) && map_from(stream->source.capture.clock, onto, map)) {
        return by_own_clock(stream, onto, map, diag);
    }
    if (automatic && by_shared_times(stream, onto, map)) {
        return true;
    }
    cb_buf why_not = {0};
    const bool ok =
        by_signal(stream, target, map, &why_not, diag) &&
        (stream->source.origin.alignment.how != NULL ||
         (cb_equal(earlier, "start") ? by_earlier(stream, onto, map, diag)
                                     : refuse_signal(stream, !automatic, onto, &why_not, diag)));
    cb_buf_free(&why_not);
    return ok;
}

/* An export whose own clock places it in the trace hardly needs an --align that others share. The
 * clock takes over where that would be an error, and otherwise shows how far off it is. */
static bool consult_own_clock(cb_stream *stream, const cb_stream *onto, cb_time_map *map,
                              cb_diag *diag) {
    const cb_clock clock = stream->source.capture.clock;
    cb_time_map own_map;
    const char *name = stream->source.input.name, *how = stream->source.origin.alignment.how;
    if (!map_from(clock, onto, &own_map) || !lands_in(stream, &own_map, onto)) {
        return true;
    }
    if (!lands_in(stream, map, onto)) {
        cb_warn(diag, "%s: --align %s would put it outside the trace, so its own clock is used",
                name, how);
        return by_own_clock(stream, onto, map, diag);
    }
    cb_time_range own, asked;
    find_landing(stream, &own_map, &own);
    find_landing(stream, map, &asked);
    const int64_t apart_ns = cb_time_clamp(asked.start_ns) - cb_time_clamp(own.start_ns);
    if (llabs(apart_ns) > cb_later(0, stream->source.origin.alignment.uncertainty_ns)) {
        cb_warn(diag,
                "%s: --align %s, given once, applies to it too, and puts it %s %s than its own "
                "clock does; to keep that, put --align clock:%s before it",
                name, how, cb_format_duration(llabs(apart_ns)).text,
                apart_ns < 0 ? "earlier" : "later", clock_name(clock));
    }
    return true;
}

static const char *advice_when_outside(cb_stream *stream, const cb_align_request *request) {
    const cb_clock known = stream->source.capture.clock;
    if (known != CB_CLOCK_UNKNOWN && request->kind != CB_ALIGN_AUTOMATIC &&
        request->clock != known) {
        return cb_arena_printf(&stream->source.arena,
                               "Its times are on a known clock, so put --align clock:%s before it",
                               clock_name(known));
    }
    return "Check that they are of the same run. To start them together, use --align start";
}

static bool check_overlap(cb_stream *stream, const cb_align_request *request,
                          const cb_time_map *map, cb_time_range landed, const cb_stream *onto,
                          cb_diag *diag) {
    const cb_time_range trace = range_of(onto);
    if (!lands_in(stream, map, onto)) {
        return cb_fail(diag,
                       "%s: aligned by %s, it lies wholly outside the trace:\n"
                       "  the export runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n"
                       "  the trace runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n%s%s",
                       stream->source.input.name, stream->source.origin.alignment.how,
                       cb_format_duration(landed.start_ns).text,
                       cb_format_duration(landed.end_ns).text, landed.start_ns, landed.end_ns,
                       cb_format_duration(trace.start_ns).text,
                       cb_format_duration(trace.end_ns).text, trace.start_ns, trace.end_ns,
                       zone_advice(stream, onto), advice_when_outside(stream, request));
    }
    const int64_t shared_ns =
        cb_earlier(landed.end_ns, trace.end_ns) - cb_later(landed.start_ns, trace.start_ns);
    if ((double)shared_ns < fmin((double)landed.end_ns - (double)landed.start_ns,
                                 (double)trace.end_ns - (double)trace.start_ns) /
                                2) {
        cb_warn(diag, "%s: overlaps the trace for only %s; check its alignment",
                stream->source.input.name, cb_format_duration(shared_ns).text);
    }
    return true;
}

bool cb_align(cb_placement *placement, const cb_align_request *request,
              const cb_align_target *target, cb_diag *diag) {
    cb_stream *stream = placement->stream;
    if (!range_of(target->timeline).known) {
        return cb_fail(diag,
                       "%s: has no timed events to align with; to make a trace of %s alone, "
                       "use cbridge normalize",
                       target->timeline->source.input.name, stream->source.input.name);
    }
    cb_time_map map = {0};
    if (!find_map(stream, request, target, &map, diag) ||
        (target->one_request && !consult_own_clock(stream, target->timeline, &map, diag))) {
        return false;
    }
    cb_alignment_record *record = &stream->source.origin.alignment;
    cb_time_range landed;
    if (!find_landing(stream, &map, &landed) ||
        __builtin_sub_overflow(landed.start_ns, stream->range.start_ns, &record->offset_ns)) {
        return cb_fail(diag, "%s: aligned by %s, its times do not fit in 64 bits of nanoseconds",
                       stream->source.input.name, record->how);
    }
    placement->map = map;
    stream->source.counters.drift = map.drift;
    return check_overlap(stream, request, &map, landed, target->timeline, diag) &&
           (!stream->source.arena.failed || cb_fail_memory(diag));
}

static bool is_set_by_its_start(const cb_source *source) {
    const char *how = source->origin.alignment.how;
    return source->capture.clock_note != NULL &&
           (cb_equal(how, "start") || after(how, "marker:") != NULL);
}

void cb_warn_of_parted_timers(const cb_stream *streams, size_t count, cb_diag *diag) {
    const cb_stream *first = NULL;
    for (const cb_stream *stream = streams; stream < streams + count; stream++) {
        const cb_source *source = &stream->source;
        if (!is_set_by_its_start(source)) {
            continue;
        }
        first = first != NULL ? first : stream;
        const int64_t offset_ns = first->source.origin.alignment.offset_ns;
        if (source->origin.alignment.offset_ns != offset_ns &&
            cb_equal(source->capture.clock_note, first->source.capture.clock_note) &&
            cb_overlap_ns(stream->range, first->range) > 0) {
            cb_warn(diag,
                    "%s and %s ran together on one timer, but each was placed by its own start; "
                    "--align offset:%s keeps them in step",
                    first->source.input.name, source->input.name,
                    cb_format_duration(offset_ns).text);
        }
    }
}
