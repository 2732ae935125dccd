#include "bridge/derive/frame_tracks.h"

#include "catalog/lookup.h"

/* Frames that end closer together than this share one value of the rate. */
enum { LEAST_STEP_NS = 1000000 };

/* In a record, a and b are the start and end, and c the wait for the GPU or -1. `kind` is whether
 * it was presented, and `flags` whether the time since the frame before is unknown. */
static void note_frame(void *user, const cb_frame *frame) {
    cb_frame_tracks *tracks = user;
    const bool game = frame->source != CB_FRAMES_TIMELINE, timed = cb_range_ns(frame->actual) > 0;
    if (!frame->chosen || !(game || timed)) {
        return;
    }
    tracks->has_rate |= timed && tracks->frames.count > 0;
    tracks->has_gpu_time |= frame->fenced;
    cb_sorter_add(&tracks->frames,
                  (cb_record){.key = game ? (int64_t)tracks->frames.count : frame->token,
                              .a = timed ? frame->actual.start_ns : frame->work.start_ns,
                              .b = frame->actual.end_ns,
                              .c = frame->fenced ? cb_range_ns(frame->gpu) : -1,
                              .kind = frame->presented,
                              .flags = !timed});
}

static cb_track frame_track(const cb_source *source, const char *metric, const char *formula) {
    cb_track track = cb_metric_track(cb_find_metric(source->options.read.catalog, metric));
    track.label = source->options.read.instance;
    track.qualifier = "frames";
    track.basis = CB_FROM_FRAMES;
    track.formula = formula;
    return track;
}

bool cb_frame_tracks_add(cb_frame_tracks *tracks, cb_frames *frames, cb_source *source,
                         cb_diag *diag) {
    const cb_sampling sampling = {.gaps = CB_GAPS_NEVER, .closed = true};
    if (!cb_frames_each(frames, note_frame, tracks, diag)) {
        return false;
    }
    if (tracks->has_rate) {
        tracks->rate_group = cb_counters_add_track(
            &source->counters,
            frame_track(source, "frame.rate", "1 / the time since the frame before ended"),
            sampling);
    }
    if (tracks->has_gpu_time) {
        cb_track track = frame_track(source, "frame.gpu.time", "the wait for the frame's fence");
        track.fidelity = CB_FIDELITY_PROXY;
        track.caveat = "It is only the GPU work left once the buffer was queued.";
        tracks->gpu_time_group = cb_counters_add_track(&source->counters, track, sampling);
    }
    return true;
}

bool cb_frame_tracks_feed(cb_frame_tracks *tracks, const cb_sample_sink *samples, cb_diag *diag) {
    cb_record next;
    int64_t since_ns = INT64_MIN;
    double count = 0;
    bool ok = cb_sorter_rewind(&tracks->frames, diag);
    for (bool more = ok && cb_sorter_next(&tracks->frames, &next); ok && more;) {
        cb_record frame = next;
        /* Processes that draw for one vsync share its token, and are one frame. One that ends
         * before an earlier one shares that one's row. */
        bool presented = frame.kind;
        while ((more = cb_sorter_next(&tracks->frames, &next)) &&
               (next.key == frame.key || next.b <= frame.b)) {
            presented = presented && next.key == frame.key;
            frame.kind += next.kind && !presented;
            presented = presented || next.kind;
            frame.key = next.key;
            frame.a = cb_earlier(frame.a, next.a);
            frame.b = cb_later(frame.b, next.b);
            frame.c = cb_later(frame.c, next.c);
        }
        count += frame.kind;
        if (since_ns == INT64_MIN || frame.flags != 0) {
            since_ns = frame.b;
            count = 0;
        } else if (frame.kind && frame.b - since_ns >= LEAST_STEP_NS) {
            ok = !tracks->has_rate ||
                 samples->put(samples->engine, tracks->rate_group, (cb_range){since_ns, frame.b},
                              &(double){count * 1e9 / (double)(frame.b - since_ns)});
            since_ns = frame.b;
            count = 0;
        }
        ok = ok && (frame.c < 0 || frame.b <= frame.a ||
                    samples->put(samples->engine, tracks->gpu_time_group,
                                 (cb_range){frame.a, frame.b}, &(double){(double)frame.c / 1e9}));
    }
    return ok && cb_sorter_check(&tracks->frames, diag);
}
