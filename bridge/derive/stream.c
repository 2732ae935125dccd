#include "bridge/derive/stream.h"

#include <stdlib.h>

bool cb_is_main_track(const void *unused, const cb_track *track) {
    (void)unused;
    return !track->mapped;
}

/* Leaves out those that are known to be empty. */
static bool start_engine(cb_stream *stream, cb_diag *diag) {
    size_t kept = 0;
    for (size_t i = 0; i < stream->selected.count; i++) {
        stream->selected.items[kept] = stream->selected.items[i];
        kept += !stream->selected.items[i]->empty;
    }
    stream->selected.count = kept;
    cb_engine_free(stream->engine);
    stream->engine = cb_engine_new(&stream->source.counters, stream->selected.items, kept,
                                   stream->checked ? NULL : &stream->checks);
    return stream->engine != NULL || cb_fail_memory(diag);
}

bool cb_stream_select(cb_stream *stream, cb_track_filter wanted, const void *user, cb_diag *diag) {
    stream->selected.count = 0;
    for (size_t i = 0; i < stream->all.count; i++) {
        cb_derived_track *item = &stream->all.items[i];
        if ((wanted == NULL || wanted(user, &item->track)) && !CB_PUSH(stream->selected, item)) {
            return cb_fail_memory(diag);
        }
    }
    return start_engine(stream, diag);
}

cb_tracks cb_stream_tracks(const cb_stream *stream) { return cb_engine_tracks(stream->engine); }

bool cb_stream_run(cb_stream *stream, const cb_sink *sink, cb_diag *diag) {
    cb_source *source = &stream->source;
    cb_sample_sink samples;
    if (!cb_engine_start(stream->engine, sink, &samples, diag) ||
        !cb_stage_activity_feed(&stream->activity, &source->stages, &samples, sink, diag) ||
        !cb_frame_tracks_feed(&stream->frame_tracks, &samples, diag) ||
        !cb_source_feed(source, &samples, sink->on_packet, sink->user, diag)) {
        return false;
    }
    stream->gaps = cb_engine_gaps(stream->engine);
    cb_checks_judge(&stream->checks, &stream->all, source->options.read.catalog);
    return true;
}

static bool measure_row(void *user, const cb_row *row, cb_diag *diag) {
    cb_stream *stream = user;
    (void)diag;
    for (size_t i = 0; i < row->count; i++) {
        if (!isnan(row->values[i])) {
            cb_range_include(&stream->range, row->start_ns, row->end_ns);
            stream->first_end_ns = cb_earlier(stream->first_end_ns, row->end_ns);
            break;
        }
    }
    return true;
}

static bool measure_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    cb_stream *stream = user;
    (void)diag;
    cb_range_include(&stream->range, slice->start_ns, slice->end_ns);
    stream->first_end_ns = cb_earlier(stream->first_end_ns, slice->start_ns);
    return true;
}

bool cb_stream_check(cb_stream *stream, cb_diag *diag) {
    if (stream->checked) {
        return true;
    }
    stream->range = CB_NO_RANGE;
    stream->first_end_ns = INT64_MAX;
    if (!cb_stream_run(stream, &(cb_sink){measure_row, measure_slice, NULL, stream}, diag)) {
        return false;
    }
    for (size_t i = 0; i < stream->source.capture.markers.count; i++) {
        measure_slice(stream, &stream->source.capture.markers.items[i], diag);
    }
    stream->checked = true;
    for (size_t i = 0; i < stream->selected.count; i++) {
        stream->selected.items[i]->empty = stream->selected.items[i]->track.values == 0;
    }
    return start_engine(stream, diag);
}

/* A counter stands for itself where none of its metrics has a value. A set's metrics come first. */
static void unmap_counters(const cb_derived_tracks *tracks) {
    const cb_derived_track *first = tracks->items;
    for (size_t i = 0; i < tracks->count; i++) {
        cb_derived_track *item = &tracks->items[i];
        bool feeds = item->set == NULL || !item->track.mapped;
        first = first->set == item->set ? first : item;
        for (const cb_derived_track *metric = first; !feeds && metric->track.unified; metric++) {
            for (size_t k = 0; !metric->empty && k < metric->inputs.count; k++) {
                feeds |= metric->inputs.items[k] == item->program.input;
            }
        }
        item->track.mapped &= feeds;
    }
}

static bool wants_marker(void *user, const char *name) {
    cb_stream *stream = user;
    return cb_frames_want(&stream->frames, name) ||
           (stream->markers.wants != NULL && stream->markers.wants(stream->markers.user, name));
}

static bool take_marker(void *user, const cb_slice *slice, cb_diag *diag) {
    cb_stream *stream = user;
    return cb_frames_add_slice(&stream->frames, slice, diag) &&
           (stream->markers.on_slice == NULL ||
            stream->markers.on_slice(stream->markers.user, slice, diag));
}

static bool take_counter(void *user, const cb_atrace_counter *counter, cb_diag *diag) {
    return cb_frames_add_counter(&((cb_stream *)user)->frames, counter, diag);
}

typedef struct {
    cb_frames *frames;
    cb_slice_decoder *slices;
    const cb_load_options *options;
} scanner;

static bool scan_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    const scanner *self = user;
    return cb_frames_feed(self->frames, packet, diag) &&
           cb_slices_feed(self->slices, packet, diag) &&
           (self->options->on_packet == NULL ||
            self->options->on_packet(self->options->user, packet, diag));
}

static bool load_with_frames(cb_stream *stream, const cb_load_options *options, cb_diag *diag) {
    cb_source *source = &stream->source;
    scanner self = {&stream->frames,
                    cb_slices_new((cb_slice_sink){wants_marker, take_marker, stream, take_counter}),
                    options};
    cb_load_options scanning = *options;
    scanning.on_packet = scan_packet;
    scanning.user = &self;
    stream->frames.processes = &source->trace.processes;
    bool ok = (self.slices != NULL || cb_fail_memory(diag)) &&
              cb_source_load(source, &scanning, diag) && cb_slices_finish(self.slices, diag);
    cb_slices_free(self.slices);
    for (size_t i = 0; ok && i < source->capture.markers.count; i++) {
        const cb_slice *marker = &source->capture.markers.items[i];
        ok = !wants_marker(stream, marker->name) || take_marker(stream, marker, diag);
    }
    return ok && cb_frames_finish(&stream->frames, source->input.name, diag) &&
           cb_frame_tracks_add(&stream->frame_tracks, &stream->frames, source, diag);
}

bool cb_stream_load(cb_stream *stream, const cb_load_options *options, cb_diag *diag) {
    cb_source *source = &stream->source;
    if (!load_with_frames(stream, options, diag) ||
        !cb_stage_activity_add(&stream->activity, source, diag)) {
        return false;
    }
    if (!source->counters.arena.failed) {
        cb_derive_tracks(&stream->all, &source->counters, source->options.read.catalog);
        cb_checks_list(&stream->checks, &source->counters);
    }
    if (source->counters.arena.failed) {
        return cb_fail_memory(diag);
    }
    const bool whole = source->reader != NULL || options->manifest != NULL;
    if (!cb_stream_select(stream, NULL, NULL, diag) || (whole && !cb_stream_check(stream, diag))) {
        return false;
    }
    if (!whole) {
        return true;
    }
    unmap_counters(&stream->all);
    if (stream->range.start_ns > stream->range.end_ns) {
        return cb_fail(diag, "%s: read as %s, it has no counter samples and no GPU stages",
                       source->input.name, source->origin.format);
    }
    return source->reader != NULL || cb_check_source_times(stream->range, diag) ||
           cb_fail_in(diag, "%s", source->input.name);
}

void cb_stream_close(cb_stream *stream) {
    cb_engine_free(stream->engine);
    free(stream->selected.items);
    free(stream->all.items);
    cb_frames_free(&stream->frames);
    cb_sorter_free(&stream->frame_tracks.frames);
    free(stream->checks.results.items);
    free(stream->checks.formulas.items);
    cb_source_close(&stream->source);
    *stream = (cb_stream){0};
}
