#include "bridge/align/align.h"

#include "base/text.h"
#include "bridge/perfetto/slices.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { UNKNOWN_UNCERTAINTY = -1 };

/* No reboot is quicker, and the wall clock is seldom corrected by more. */
static const double SAME_BOOT_NS = 10e9;

static const struct {
    const char *name;
    cb_clock clock;
} CLOCKS[] = {{"boottime", CB_CLOCK_BOOTTIME},
              {"monotonic", CB_CLOCK_MONOTONIC},
              {"monotonic_raw", CB_CLOCK_MONOTONIC_RAW},
              {"realtime", CB_CLOCK_REALTIME}};

static const char MEASURED[] = "measured";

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

static bool has_clock(const cb_scan *scan, cb_clock clock) {
    int64_t unused = 0;
    return cb_clocks_convert(&scan->file.clocks, clock, 0, &unused);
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

static void warn_of_another_boot(const cb_stream *stream, const cb_scan *scan, cb_diag *diag) {
    const double apart = fabs(boot_of(scan) - boot_of(&stream->source.trace.scan));
    if (apart > SAME_BOOT_NS) {
        cb_warn(diag,
                "%s and %s disagree by %.0f s on when the device booted, so they may not "
                "be of the same run",
                stream->source.input.name, scan->input->name, apart / 1e9);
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

static bool by_clock(cb_stream *stream, const cb_align_request *request, const cb_scan *scan,
                     cb_time_map *map, cb_diag *diag) {
    const char *name = clock_name(request->clock);
    if (!has_clock(scan, request->clock)) {
        return cb_fail(diag,
                       "%s: has no snapshot of the %s clock, so %s cannot be placed by it. %s",
                       scan->input->name, name, stream->source.input.name, OPTIONS);
    }
    const bool primary = cb_clocks_primary(&scan->file.clocks) == request->clock;
    *map = (cb_time_map){request->offset_ns, .clocks = primary ? NULL : &scan->file.clocks,
                         .clock = request->clock};
    cb_alignment_record *record = &stream->source.origin.alignment;
    record->uncertainty_ns = cb_time_clamp(request->uncertainty_ns) + drift_ns(stream, map);
    if (request->kind == CB_ALIGN_MEASURED) {
        record->how = MEASURED;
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
        warn_of_another_boot(stream, scan, diag);
    } else if (stream->source.capture.clock != CB_CLOCK_UNKNOWN) {
        record->uncertainty_ns = UNKNOWN_UNCERTAINTY;
        cb_warn(diag, "%s: its times are known to be on the %s clock, but --align says %s",
                stream->source.input.name, clock_name(stream->source.capture.clock), name);
    }
    return true;
}

static bool by_marker(cb_stream *stream, const char *name, const cb_scan *scan, cb_time_map *map,
                      cb_diag *diag) {
    cb_markers markers = {0};
    const bool ok = cb_find_markers(scan, name, &markers, diag) &&
                    (markers.count > 0 ||
                     cb_fail(diag, "%s: has no slice or instant named '%s', which --align asks for",
                             scan->input->name, name));
    if (ok) {
        map->offset_ns = cb_time_clamp(markers.items[0].start_ns) - stream->range.start_ns;
        stream->source.origin.alignment.how =
            cb_arena_printf(&stream->source.arena, "marker:%s", name);
    }
    if (ok && markers.count > 1) {
        stream->source.origin.alignment.detail =
            cb_arena_printf(&stream->source.arena, "the first of %zu occurrences", markers.count);
        cb_warn(diag, "%s: '%s' occurs %zu times; %s starts at the first", scan->input->name, name,
                markers.count, stream->source.input.name);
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

static bool refuse_signal(cb_stream *stream, bool asked, const cb_scan *scan, const cb_buf *why_not,
                          cb_diag *diag) {
    const cb_clock clock = stream->source.capture.clock;
    const char *no_clock =
        asked ? ""
        : clock == CB_CLOCK_UNKNOWN
            ? "its clock is not known, and "
            : cb_arena_printf(&stream->source.arena,
                              "the trace has no snapshot of its %s clock, and ", clock_name(clock));
    return cb_fail(
        diag, "%s: cannot be aligned with %s: %sno signal places it with confidence:\n%s%s",
        stream->source.input.name, scan->input->name, no_clock, cb_buf_text(why_not), OPTIONS);
}

/* What placed the export when it was merged before, unless that was a signal, which is sought anew.
 */
static bool repeat_request(const cb_stream *stream, const cb_scan *scan,
                           cb_align_request *request) {
    if (stream->source.earlier == NULL) {
        return false;
    }
    const cb_alignment_record *record = &stream->source.earlier->alignment;
    if (cb_equal(record->how, MEASURED)) {
        *request = (cb_align_request){.kind = CB_ALIGN_MEASURED,
                                      .clock = (cb_clock)cb_clocks_primary(&scan->file.clocks),
                                      .offset_ns = record->offset_ns,
                                      .uncertainty_ns = record->uncertainty_ns};
        return true;
    }
    cb_diag ignored = {0};
    *request = (cb_align_request){0};
    return parse_text(request, record->how, &ignored) && request->kind != CB_ALIGN_SIGNAL;
}

/* For any request that needs no search. */
static bool by_statement(cb_stream *stream, const cb_align_request *request, const cb_scan *scan,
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
        map->offset_ns = cb_time_clamp(scan->range.start_ns) - stream->range.start_ns;
        record->how = "start";
        return true;
    case CB_ALIGN_MARKER:
        return by_marker(stream, request->marker, scan, map, diag);
    default:
        return by_clock(stream, request, scan, map, diag);
    }
}

static bool by_own_clock(cb_stream *stream, const cb_scan *scan, cb_time_map *map, cb_diag *diag) {
    const cb_align_request request = {.kind = CB_ALIGN_CLOCK,
                                      .clock = stream->source.capture.clock};
    return by_statement(stream, &request, scan, map, diag);
}

static bool find_map(cb_stream *stream, const cb_align_request *request,
                     const cb_align_target *target, cb_time_map *map, cb_diag *diag) {
    const cb_scan *scan = &target->trace->source.trace.scan;
    const bool automatic = request->kind == CB_ALIGN_AUTOMATIC;
    if (!automatic && request->kind != CB_ALIGN_SIGNAL) {
        return by_statement(stream, request, scan, map, diag);
    }
    cb_align_request again;
    const bool repeats = automatic && repeat_request(stream, scan, &again);
    if (automatic && !repeats && stream->source.capture.clock != CB_CLOCK_UNKNOWN &&
        has_clock(scan, stream->source.capture.clock)) {
        return by_own_clock(stream, scan, map, diag);
    }
    /* An earlier --align holds, but `start` was a guess, which a signal may correct. */
    cb_buf why_not = {0};
    bool ok =
        (repeats && again.kind != CB_ALIGN_START) || by_signal(stream, target, map, &why_not, diag);
    if (ok && stream->source.origin.alignment.how == NULL && repeats) {
        cb_inform(diag, "%s: aligned as when it was merged before; --align changes that",
                  stream->source.input.name);
        ok = by_statement(stream, &again, scan, map, diag);
    } else if (ok && stream->source.origin.alignment.how == NULL) {
        ok = refuse_signal(stream, !automatic, scan, &why_not, diag);
    }
    cb_buf_free(&why_not);
    return ok;
}

static bool find_landing(const cb_stream *stream, const cb_time_map *map, cb_time_range *landed) {
    landed->known = true;
    return cb_map_time(map, stream->range.start_ns, &landed->start_ns) &&
           cb_map_time(map, stream->range.end_ns, &landed->end_ns);
}

static bool touches(cb_time_range landed, cb_time_range trace) {
    return landed.end_ns > trace.start_ns && landed.start_ns <= trace.end_ns;
}

/* An export whose own clock places it in the trace hardly needs an --align that others share. The
 * clock takes over where that would be an error, and otherwise shows how far off it is. */
static bool consult_own_clock(cb_stream *stream, const cb_scan *scan, cb_time_map *map,
                              cb_diag *diag) {
    const cb_clock clock = stream->source.capture.clock;
    const cb_time_map own_map = {.clocks = &scan->file.clocks, .clock = clock};
    const char *name = stream->source.input.name, *how = stream->source.origin.alignment.how;
    cb_time_range own, asked;
    if (clock == CB_CLOCK_UNKNOWN || !find_landing(stream, &own_map, &own) ||
        !touches(own, scan->range)) {
        return true;
    }
    if (!find_landing(stream, map, &asked) || !touches(asked, scan->range)) {
        cb_warn(diag, "%s: --align %s would put it outside the trace, so its own clock is used",
                name, how);
        return by_own_clock(stream, scan, map, diag);
    }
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

static bool check_overlap(cb_stream *stream, const cb_align_request *request, cb_time_range landed,
                          const cb_scan *scan, cb_diag *diag) {
    const cb_time_range trace = scan->range;
    if (!touches(landed, trace)) {
        return cb_fail(diag,
                       "%s: aligned by %s, it lies wholly outside the trace:\n"
                       "  the export runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n"
                       "  the trace runs from %s to %s (%" PRId64 "..%" PRId64 " ns)\n%s",
                       stream->source.input.name, stream->source.origin.alignment.how,
                       cb_format_duration(landed.start_ns).text,
                       cb_format_duration(landed.end_ns).text, landed.start_ns, landed.end_ns,
                       cb_format_duration(trace.start_ns).text,
                       cb_format_duration(trace.end_ns).text, trace.start_ns, trace.end_ns,
                       advice_when_outside(stream, request));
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
    if (!target->trace->source.trace.scan.range.known) {
        return cb_fail(diag,
                       "%s: has no timed events to align with; to make a trace of %s alone, "
                       "use cbridge normalize",
                       target->trace->source.trace.scan.input->name, stream->source.input.name);
    }
    cb_time_map map = {0};
    if (!find_map(stream, request, target, &map, diag) ||
        (target->one_request &&
         !consult_own_clock(stream, &target->trace->source.trace.scan, &map, diag))) {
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
    return check_overlap(stream, request, landed, &target->trace->source.trace.scan, diag) &&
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
