#include "bridge/window/landmarks.h"

#include "base/text.h"
#include "catalog/thresholds.h"

#include <stdlib.h>

static bool is_marker(const cb_landmarks *landmarks, const char *name) {
    return landmarks->spec->kind == CB_WINDOW_MARKER && cb_equal(name, landmarks->spec->name);
}

static bool wants_slice(void *user, const char *name) {
    const cb_landmarks *landmarks = user;
    return is_marker(landmarks, name) || cb_span_markers_want(&landmarks->by, name);
}

/* In a mark's record, a and b are its start and end; they are equal for an instant. */
static bool on_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    cb_landmarks *landmarks = user;
    if (is_marker(landmarks, slice->name)) {
        const int64_t start_ns = cb_time_clamp(slice->start_ns);
        const int64_t end_ns = slice->unfinished ? CB_TIME_MAX_NS : cb_time_clamp(slice->end_ns);
        cb_sorter_add(&landmarks->marks, (cb_record){.key = start_ns, .a = start_ns, .b = end_ns});
    }
    return !cb_span_markers_want(&landmarks->by, slice->name) ||
           cb_span_markers_add(&landmarks->span_markers, slice, diag);
}

static void note_trigger(cb_landmarks *landmarks, const cb_packet *packet) {
    const char *name = landmarks->spec->name;
    if (!cb_given(name) || cb_bytes_equal(cb_trigger_name(packet), name)) {
        const int64_t time_ns = cb_time_clamp(packet->time_ns);
        cb_sorter_add(&landmarks->marks, (cb_record){.key = time_ns, .a = time_ns, .b = time_ns});
    }
}

static bool on_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    cb_landmarks *landmarks = user;
    if (packet->kind == CB_PACKET_TRIGGER && packet->timed &&
        landmarks->spec->kind == CB_WINDOW_TRIGGER) {
        note_trigger(landmarks, packet);
    }
    return (landmarks->by.kind == CB_BY_NONE || cb_vulkan_feed(&landmarks->vulkan, packet, diag)) &&
           (landmarks->on_packet == NULL || landmarks->on_packet(landmarks->user, packet, diag));
}

bool cb_landmarks_may_judge(const cb_landmarks *landmarks, const cb_frame *frame) {
    return cb_frame_janky(frame) &&
           (frame->chosen || (!cb_given(landmarks->app) &&
                              landmarks->stream->frames.chosen.source <= CB_FRAMES_TIMELINE));
}

bool cb_landmarks_scan(cb_landmarks *landmarks, cb_stream *stream, const cb_device_info *device,
                       cb_diag *diag) {
    landmarks->stream = stream;
    stream->frames.app = landmarks->app;
    stream->frames.options = landmarks->options;
    stream->markers =
        (cb_slice_sink){.wants = wants_slice, .on_slice = on_slice, .user = landmarks};
    if (!cb_stream_load(
            stream, &(cb_load_options){.device = device, .on_packet = on_packet, .user = landmarks},
            diag)) {
        return false;
    }
    landmarks->bounds = stream->source.reader != NULL
                            ? stream->range
                            : (cb_range){stream->source.trace.scan.range.start_ns,
                                         stream->source.trace.scan.range.end_ns};
    landmarks->bounds = (cb_range){cb_time_clamp(landmarks->bounds.start_ns),
                                   cb_time_clamp(landmarks->bounds.end_ns)};
    return true;
}

static cb_range padded(const cb_catalog *catalog, cb_range range) {
    return (cb_range){range.start_ns - cb_threshold_ns(catalog, "window.before"),
                      range.end_ns + cb_threshold_ns(catalog, "window.after")};
}

typedef struct {
    const cb_landmarks *landmarks;
    cb_worst_frames worst;
} jank_search;

static void rank_frame(void *user, const cb_frame *frame) {
    jank_search *search = user;
    if (cb_landmarks_may_judge(search->landmarks, frame)) {
        cb_worst_frames_add(&search->worst, frame);
    }
}

static bool find_jank(cb_landmarks *landmarks, cb_frame *frame, cb_diag *diag) {
    const size_t rank = landmarks->spec->rank;
    const char *app = cb_given(landmarks->app) ? landmarks->app : "the trace";
    if (!cb_frames_any(&landmarks->stream->frames) && !cb_given(landmarks->app)) {
        return cb_fail(diag,
                       "--window jank needs frames, which the trace lacks; record " CB_FRAMES_ADVICE
                       ", or give a range such as 1s..2s");
    }
    if (landmarks->stream->frames.chosen.source == CB_FRAMES_NONE && cb_given(landmarks->app)) {
        return cb_fail(diag, "--window jank needs frames of %s; use marker:NAME or a range", app);
    }
    jank_search search = {landmarks, {.items = calloc(rank, sizeof(cb_frame)), .capacity = rank}};
    bool ok = (search.worst.items != NULL || cb_fail_memory(diag)) &&
              cb_frames_each(&landmarks->stream->frames, rank_frame, &search, diag);
    if (ok && search.worst.count == rank) {
        *frame = search.worst.items[rank - 1];
    } else if (ok && search.worst.count == 0) {
        ok =
            cb_fail(diag, "--window %s: %s has no janky frame; leave --window out to see all of it",
                    landmarks->spec->text, app);
    } else if (ok) {
        ok = cb_fail(diag, "--window %s: %s has only %zu janky frame%s", landmarks->spec->text, app,
                     search.worst.count, search.worst.count == 1 ? "" : "s");
    }
    free(search.worst.items);
    return ok;
}

/* Padding can move an instant before a slice, so the marks are sorted again. */
static bool add_marks(cb_landmarks *landmarks, const cb_catalog *catalog, cb_window *window,
                      cb_diag *diag) {
    cb_sorter ranges = {0};
    cb_record mark;
    bool ok = cb_sorter_rewind(&landmarks->marks, diag);
    while (ok && cb_sorter_next(&landmarks->marks, &mark)) {
        cb_range range = {mark.a, mark.b};
        range = mark.b <= mark.a ? padded(catalog, range) : range;
        cb_sorter_add(&ranges, (cb_record){.key = range.start_ns, .b = range.end_ns});
    }
    ok = ok && cb_sorter_check(&landmarks->marks, diag) && cb_sorter_rewind(&ranges, diag);
    while (ok && cb_sorter_next(&ranges, &mark)) {
        ok = cb_window_add(window, (cb_range){mark.key, mark.b}, landmarks->bounds, diag);
    }
    ok = ok && cb_sorter_check(&ranges, diag);
    cb_sorter_free(&ranges);
    return ok;
}

static bool find_window(cb_landmarks *landmarks, const cb_catalog *catalog, cb_window *window,
                        cb_frame *frame, cb_diag *diag) {
    const cb_window_spec *spec = landmarks->spec;
    /* An export has no triggers, and only some have markers. */
    const bool plain = landmarks->stream->source.reader != NULL && landmarks->marks.count == 0 &&
                       !cb_frames_any(&landmarks->stream->frames);
    if (spec->kind == CB_WINDOW_WHOLE || spec->kind == CB_WINDOW_MANUAL || plain) {
        return cb_window_within(spec, landmarks->bounds, window, diag);
    }
    if (spec->kind == CB_WINDOW_JANK) {
        return find_jank(landmarks, frame, diag) &&
               cb_window_add(window, padded(catalog, frame->actual), landmarks->bounds, diag);
    }
    if (landmarks->marks.count > 0) {
        return add_marks(landmarks, catalog, window, diag);
    }
    if (spec->kind == CB_WINDOW_MARKER) {
        return cb_fail(diag,
                       "no slice or instant is named '%s'; the name must match exactly, and an "
                       "app's markers are recorded only with `cbridge config --app PACKAGE`",
                       spec->name);
    }
    return cb_fail(diag, "--window %s: the trace has no such trigger; use marker:NAME or a range",
                   spec->text);
}

bool cb_landmarks_window(cb_landmarks *landmarks, const cb_catalog *catalog, cb_window *window,
                         cb_frame *frame, cb_diag *diag) {
    return find_window(landmarks, catalog, window, frame, diag) ||
           cb_fail_in(diag, "%s", landmarks->stream->source.input.name);
}

bool cb_landmarks_spans(cb_landmarks *landmarks, const cb_window *window, cb_spans *spans,
                        cb_diag *diag) {
    cb_stream *stream = landmarks->stream;
    const cb_span_input input = {&stream->source.stages, &stream->frames, &landmarks->vulkan,
                                 window};
    spans->by = landmarks->by;
    cb_vulkan_finish(&landmarks->vulkan);
    const bool ok = cb_find_spans(spans, &input, &landmarks->span_markers, diag);
    cb_span_markers_free(&landmarks->span_markers);
    return ok || cb_fail_in(diag, "%s", stream->source.input.name);
}

void cb_landmarks_free(cb_landmarks *landmarks) {
    cb_span_markers_free(&landmarks->span_markers);
    cb_vulkan_free(&landmarks->vulkan);
    cb_sorter_free(&landmarks->marks);
}
