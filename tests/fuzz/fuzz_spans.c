/* Frames of every source, and the spans of --by with their sums, on any bytes. */
#include "bridge/context.h"
#include "bridge/window/landmarks.h"
#include "bridge/window/span_sums.h"

#include <stdlib.h>

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_frame(void *unused, const cb_frame *frame) {
    (void)unused;
    require(cb_range_ns(frame->actual) >= 0 && cb_range_ns(frame->work) >= 0 &&
            cb_range_ns(frame->gpu) >= 0);
    require(cb_frame_janky(frame) || frame->cause == CB_CAUSE_UNKNOWN);
}

static void sum(cb_stream *stream, cb_spans *spans, cb_diag *diag) {
    const cb_tracks tracks = cb_stream_tracks(stream);
    cb_pages pages = {0};
    cb_span_sums sums;
    require(cb_span_sums_init(&sums, spans, spans->spans.count, tracks, &pages, diag));
    for (size_t i = 0; i < tracks.count; i++) {
        sums.tracks[i].wanted = true;
    }
    const bool ok =
        cb_stream_run(stream, &(cb_sink){.on_row = cb_span_sums_add, .user = &sums}, diag);
    for (uint64_t at = 0; ok && at < spans->spans.count; at++) {
        const cb_span span = CB_READ(cb_span, &spans->spans, at);
        require(span.busy_ns <= cb_range_ns(span.range) || spans->by.kind == CB_BY_FRAME);
        /* No sample is counted twice. */
        for (size_t i = 0; i < tracks.count; i++) {
            const cb_span_sum own = cb_span_sum_at(&sums, at, i);
            require(own.fine_ns + own.coarse_ns <= span.owned_ns[sums.tracks[i].time] * 1.000001);
        }
    }
    cb_arena_free(&sums.arena);
    cb_pages_free(&pages);
}

static void process(const uint8_t *data, size_t size, const char *by, const char *frames) {
    cb_diag diag = {0};
    cb_device_info device = {0};
    cb_stream stream = {.source.options.read.catalog = &cb_builtin_catalog};
    cb_landmarks landmarks = {.spec = &(cb_window_spec){0}};
    cb_spans spans = {0};
    require(cb_by_parse(by, &landmarks.by, &diag) &&
            cb_frame_options_parse(frames, NULL, &landmarks.options, &diag) &&
            cb_input_from_bytes(&stream.source.input, "fuzz", data, size, &diag));
    if (cb_landmarks_scan(&landmarks, &stream, &device, &diag) &&
        cb_frames_each(&stream.frames, check_frame, NULL, &diag) &&
        cb_landmarks_spans(&landmarks, NULL, &spans, &diag)) {
        sum(&stream, &spans, &diag);
    } else {
        require(diag.fault != CB_FAULT_NONE);
    }
    cb_spans_free(&spans);
    cb_landmarks_free(&landmarks);
    cb_stream_close(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    process(data, size, "frame", NULL);
    process(data, size, "frame", "marker:F*");
    process(data, size, "pass", NULL);
    process(data, size, "marker:*", NULL);
    return 0;
}
