/* What every stream promises its sink. */
#ifndef CB_TESTS_SUPPORT_FUZZ_STREAM_H
#define CB_TESTS_SUPPORT_FUZZ_STREAM_H

#include "bridge/align/curve.h"
#include "bridge/align/move.h"
#include "bridge/context.h"
#include "bridge/derive/summary.h"

#include <stdlib.h>

static inline void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static inline bool load_bytes(cb_stream *stream, const void *data, size_t size,
                              const cb_load_options *options, cb_diag *diag) {
    cb_input bytes;
    require(cb_input_from_bytes(&bytes, "fuzz", data, size, diag));
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", bytes.fd);
    const bool ok =
        cb_source_open(&stream->source, &(cbridge_source){.path = path}, &cb_builtin_catalog, diag);
    stream->source.input.name = "fuzz";
    cb_input_close(&bytes);
    return ok && cb_stream_load(stream, options, diag);
}

typedef struct {
    bool placed;
    int64_t *ends; /* by track, and then that of the stages */
    size_t tracks;
    cb_curve first;
} observer;

static inline bool check_row(void *user, const cb_row *row, cb_diag *diag) {
    (void)diag;
    observer *self = user;
    require(self->placed ? row->start_ns >= 0 && row->end_ns >= row->start_ns
                         : row->end_ns > row->start_ns);
    for (size_t i = 0; i < row->count; i++) {
        require(self->ends[row->first + i] <= row->start_ns && !isinf(row->values[i]));
        self->ends[row->first + i] = row->end_ns;
    }
    if (self->placed && row->first == 0) {
        cb_curve_add(&self->first, row->start_ns, row->end_ns, row->values[0]);
    }
    return true;
}

static inline bool check_stage(void *user, const cb_slice *stage, cb_diag *diag) {
    (void)diag;
    observer *self = user;
    require(stage->queue != NULL && stage->name != NULL && stage->end_ns >= stage->start_ns &&
            stage->start_ns >= self->ends[self->tracks]);
    self->ends[self->tracks] = stage->start_ns;
    return true;
}

/* A placed stream's first track is also matched against itself. */
static inline void check_stream(const cb_placement *placement, bool placed) {
    cb_diag diag = {0};
    const size_t tracks = cb_stream_tracks(placement->stream).count;
    observer self = {placed, calloc(tracks + 1, sizeof(int64_t)), tracks};
    for (size_t i = 0; i <= tracks; i++) {
        self.ends[i] = INT64_MIN;
    }
    const cb_sink sink = {check_row, check_stage, NULL, &self};
    if (placed ? cb_run_placed(placement, &sink, &diag)
               : cb_stream_run(placement->stream, &sink, &diag)) {
        cb_curve_match match;
        require(cb_curve_align(&self.first, &self.first, &match));
        cb_stream_summarize(placement->stream, &diag);
        cb_stream_warn(placement->stream, &diag);
    }
    cb_curve_free(&self.first);
    free(self.ends);
}

#endif
