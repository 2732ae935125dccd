#include "bridge/write/trace_writer.h"

#include "bridge/perfetto/added.h"
#include "bridge/perfetto/scan_details.h"
#include "bridge/write/spool.h"

#include <stdlib.h>

typedef struct {
    cb_sample_code code;
    bool on_gpu;
    bool is_ratio; /* it has no value while its part idles, which is no gap */
    int32_t gpu_id;
    int64_t
        drawn_ns; /* how far it is drawn; -1 before its first sample, and in a gap off the GPU */
    /* Of the first track of a row: */
    int64_t whole_ns; /* the end of the latest row without a gap; -1 before one */
    bool has_gaps;
} track_state;

typedef struct {
    const cb_write_request *request;
    const cb_scan *scan; /* may be NULL */
    cb_trace_layout layout;
    cb_output *output;
    cb_buf out;
    bool has_header;
    uint64_t markers;
    size_t window;
    /* What is made before the copy starts waits here for the window of its time. */
    bool spools;
    cb_spool spool;

    /* Of the stream at hand: */
    const cb_stored_source *source;
    track_state *tracks;
    size_t track_count;
    cb_stage_encoder stages;
    cb_map lanes; /* those that are described */
    cb_diag *diag;
} writer;

static bool ensure_header(writer *self) {
    const cb_trace_layout *layout = &self->layout;
    /* Even with no source, the manifest tells a result from a capture. */
    if (self->has_header) {
        return true;
    }
    self->has_header = true;
    if (!cb_manifest_put(&self->out, &layout->manifest, self->diag)) {
        return false;
    }
    if (layout->normalized != NULL) {
        const cb_trace *trace = &self->request->trace->source.trace;
        cb_map named = {0};
        cb_put_source_header(&self->out, layout->normalized);
        for (size_t i = 0; i < trace->recovered.count; i++) {
            const cb_recovered *item = &trace->recovered.items[i];
            if (item->global && !cb_map_get(&named, &item->spec.id, sizeof item->spec.id, NULL)) {
                cb_put_recovered_spec(&self->out, layout->normalized->sequence, item->gpu_id,
                                      &item->spec);
                self->out.failed |= !cb_map_put(&named, &item->spec.id, sizeof item->spec.id, 0);
            }
        }
        cb_map_free(&named);
    }
    for (size_t i = 0; i < self->request->source_count; i++) {
        if (layout->sources[i] != NULL) {
            cb_put_source_header(&self->out, layout->sources[i]);
        }
    }
    return true;
}

/* Where a packet of that time goes. */
static cb_buf *place(writer *self, int64_t time_ns) {
    return self->spools
               ? cb_spool_for(&self->spool, cb_windows_find(&self->scan->details->windows, time_ns))
               : &self->out;
}

static bool drain(writer *self) {
    return self->spools ? cb_spool_drain_if_full(&self->spool, self->diag)
                        : cb_output_drain_if_full(self->output, &self->out, self->diag);
}

/* One sample in a packet of its own. NaN is filler. */
static void put_sample(writer *self, const track_state *track, int64_t time_ns, double value) {
    cb_buf *out = place(self, time_ns);
    cb_sample_packet packet;
    if (cb_sample_packet_begin(&packet, out, 1, time_ns, self->stages.sequence,
                               track->on_gpu ? &track->gpu_id : NULL)) {
        cb_put_value(&packet, &track->code, isnan(value) ? CB_FILLER : value);
        cb_sample_packet_end(&packet, out);
    }
}

/* A track event describes the time after it, so filler starts a gap. A row's filler comes before
 * any of its values, to keep its tracks in time order together. */
static void put_events(writer *self, const cb_row *row) {
    track_state *tracks = self->tracks + row->first;
    for (size_t i = 0; i < row->count; i++) {
        if (!tracks[i].on_gpu && tracks[i].drawn_ns >= 0 &&
            (isnan(row->values[i]) || tracks[i].drawn_ns < row->start_ns)) {
            put_sample(self, &tracks[i], tracks[i].drawn_ns, NAN);
            tracks[i].drawn_ns = -1;
        }
    }
    for (size_t i = 0; i < row->count; i++) {
        if (!tracks[i].on_gpu && !isnan(row->values[i])) {
            put_sample(self, &tracks[i], row->start_ns, row->values[i]);
            tracks[i].drawn_ns = row->end_ns;
        }
    }
}

/* A GPU sample describes the time before it, so filler opens a track, or ends a gap. */
static void put_gpu_samples(writer *self, const cb_row *row, const int32_t *gpu_id, bool filler) {
    const int64_t time_ns = filler ? row->start_ns : row->end_ns;
    track_state *tracks = self->tracks + row->first;
    cb_buf *out = place(self, time_ns);
    cb_sample_packet packet;
    if (!cb_sample_packet_begin(&packet, out, row->count, time_ns, self->stages.sequence, gpu_id)) {
        return;
    }
    cb_sample_packet growing = packet; /* which stays in registers */
    for (size_t i = 0, count = row->count; i < count; i++) {
        const double value = row->values[i];
        if (!tracks[i].on_gpu || isnan(value) || (filler && tracks[i].drawn_ns >= time_ns)) {
            continue;
        }
        tracks[i].drawn_ns = time_ns;
        cb_put_value(&growing, &tracks[i].code, filler ? CB_FILLER : value);
    }
    packet.end = growing.end;
    cb_sample_packet_end(&packet, out);
}

/* For a row without any gap. */
static void end_gap(writer *self, const cb_row *row) {
    track_state *first = &self->tracks[row->first];
    const cb_stored_track *stored = &self->source->tracks.items[row->first];
    const uint32_t sequence = self->source->sequence;
    if (first->whole_ns >= 0 && first->whole_ns < row->start_ns) {
        if (!first->has_gaps) {
            cb_put_gap_track(place(self, first->whole_ns), sequence, stored, row->count);
        }
        cb_put_gap_edge(place(self, first->whole_ns), sequence, stored, first->whole_ns, true);
        cb_put_gap_edge(place(self, row->start_ns), sequence, stored, row->start_ns, false);
        first->has_gaps = true;
    }
    first->whole_ns = row->end_ns;
}

static bool write_row(void *user, const cb_row *given, cb_diag *diag) {
    writer *self = user;
    /* The kernel's first sample may reach back before time zero. */
    const cb_row *row = &(cb_row){cb_later(given->start_ns, 0), cb_later(given->end_ns, 0),
                                  given->first, given->count, given->values};
    track_state *tracks = self->tracks + row->first;
    const int32_t *gpu_id = NULL;
    bool needs_filler = false, has_events = false, whole = true;
    (void)diag;
    if (!self->spools && !ensure_header(self)) {
        return false;
    }
    for (size_t i = 0; i < row->count; i++) {
        whole &= !isnan(row->values[i]) || tracks[i].is_ratio;
        if (tracks[i].on_gpu) {
            gpu_id = &tracks[i].gpu_id;
            needs_filler |= tracks[i].drawn_ns < row->start_ns;
        } else {
            has_events = true;
        }
    }
    if (has_events) {
        put_events(self, row);
    }
    if (whole) {
        end_gap(self, row);
    }
    if (needs_filler) {
        put_gpu_samples(self, row, gpu_id, true);
    }
    if (gpu_id != NULL) {
        put_gpu_samples(self, row, gpu_id, false);
    }
    return drain(self);
}

static bool write_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    writer *self = user;
    if (slice->lane == 0) {
        cb_put_stage(place(self, slice->start_ns), &self->stages, slice);
        return drain(self);
    }
    if (!cb_map_get(&self->lanes, &slice->lane, sizeof slice->lane, NULL)) {
        cb_put_marker_track(place(self, slice->start_ns), self->source, slice);
        if (!cb_map_put(&self->lanes, &slice->lane, sizeof slice->lane, 0)) {
            return cb_fail_memory(diag);
        }
    }
    cb_put_marker_edge(place(self, slice->start_ns), self->source->sequence, slice, true);
    cb_put_marker_edge(place(self, slice->end_ns), self->source->sequence, slice, false);
    self->markers++;
    return drain(self);
}

/* Perfetto itself ends each GPU track with a 0. */
static void end_events(writer *self) {
    for (track_state *track = self->tracks; track < self->tracks + self->track_count; track++) {
        if (!track->on_gpu && track->drawn_ns >= 0) {
            put_sample(self, track, track->drawn_ns, NAN);
            track->drawn_ns = -1;
        }
    }
}

static bool copy_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    writer *self = user;
    const cb_manifest *old = &self->scan->manifest;
    if (self->spools) {
        end_events(self);
        self->spools = false;
    }
    if (cb_is_added(old, packet->sequence)) {
        const cb_stored_source *owner = cb_manifest_owner(old, packet->sequence);
        if (owner == NULL || !self->layout.kept[owner - old->sources.items]) {
            return true;
        }
        if (!ensure_header(self)) {
            return false;
        }
    }
    if ((packet->ends_window || self->scan->file.clocks.snapshots == 0) && !ensure_header(self)) {
        return false;
    }
    if (packet->ends_window &&
        !cb_spool_replay(&self->spool, self->window++, self->output, &self->out, diag)) {
        return false;
    }
    cb_buf_append(&self->out, packet->framed.data, packet->framed.size);
    return cb_output_drain_if_full(self->output, &self->out, diag) &&
           (packet->clocks->snapshots == 0 || ensure_header(self));
}

/* `source` may be NULL. */
static bool start_stream(writer *self, const cb_stored_source *source) {
    cb_map_free(&self->lanes);
    cb_map_free(&self->stages.names);
    cb_map_free(&self->stages.contexts);
    self->stages = (cb_stage_encoder){.sequence = source != NULL ? source->sequence : 0};
    self->source = source;
    self->track_count = source != NULL ? source->tracks.count : 0;
    self->tracks = cb_arena_alloc(&self->layout.arena, self->track_count, sizeof *self->tracks);
    for (size_t i = 0; source != NULL && self->tracks != NULL && i < self->track_count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        const cb_track *track = &stored->track;
        self->tracks[i] =
            (track_state){.code = cb_sample_code_of(stored),
                          .on_gpu = track->on_gpu,
                          .is_ratio = track->metric != NULL && track->metric->kind == CB_KIND_RATIO,
                          .gpu_id = track->gpu_id,
                          .drawn_ns = -1,
                          .whole_ns = -1};
    }
    return self->tracks != NULL || cb_fail_memory(self->diag);
}

static bool write_sources(writer *self) {
    const cb_sink sink = {write_row, write_slice, NULL, self};
    bool ok = true;
    for (size_t i = 0; ok && i < self->request->source_count; i++) {
        ok = start_stream(self, self->layout.sources[i]) &&
             cb_run_placed(&self->request->sources[i], &sink, self->diag);
        if (ok) {
            end_events(self);
        }
    }
    return ok;
}

static bool group_vendor_counters(writer *self) {
    for (size_t i = 0; self->has_header && i < self->scan->gpus.count; i++) {
        if (self->scan->gpus.items[i].machine == 0) {
            cb_put_vendor_group(&self->out, self->layout.manifest.sequence,
                                self->scan->gpus.items[i].gpu_id,
                                &self->scan->gpus.items[i].descriptor, self->layout.vendor_ids[i]);
        }
    }
    return cb_output_drain_if_full(self->output, &self->out, self->diag);
}

static bool write_all(writer *self) {
    const cb_write_request *request = self->request;
    if (request->trace == NULL) {
        const cb_placement *only = request->sources;
        int64_t start_ns = 0;
        cb_map_time(&only->map, only->stream->range.start_ns, &start_ns);
        if (only->stream->source.capture.clock != CB_CLOCK_UNKNOWN) {
            cb_put_first_snapshot(&self->out, only->stream->source.capture.clock,
                                  cb_later(start_ns, 0));
        }
        return ensure_header(self) && write_sources(self);
    }
    /* Perfetto sorts a long trace in windows, so all that is added waits for its own. Without
     * any, rows are written between the packets as they come, and merged sources follow. */
    const bool windowed = self->scan->details->windows.cuts.count > 0;
    const cb_sink sink = {write_row, NULL, windowed ? NULL : copy_packet, self};
    self->spools = true;
    return (!windowed || write_sources(self)) && start_stream(self, self->layout.normalized) &&
           cb_stream_run(request->trace, &sink, self->diag) &&
           (!windowed || cb_scan_replay(self->scan, "writing", copy_packet, self, self->diag)) &&
           ensure_header(self) &&
           cb_spool_replay(&self->spool, SIZE_MAX, self->output, &self->out, self->diag) &&
           (windowed || write_sources(self)) && group_vendor_counters(self);
}

static cb_write_result summarize(const writer *self) {
    const cb_trace_layout *layout = &self->layout;
    cb_write_result added = {layout->normalized != NULL ? layout->normalized->tracks.count : 0, 0,
                             self->markers};
    for (size_t i = 0; self->scan != NULL && i < self->scan->manifest.sources.count; i++) {
        const cb_stored_source *old = &self->scan->manifest.sources.items[i];
        if (!layout->kept[i]) {
            cb_inform(self->diag, "replaced what an earlier run added from %s",
                      old->normalized ? "the trace itself" : old->origin.name);
        }
    }
    for (size_t i = 0; i < self->request->source_count; i++) {
        added.tracks += layout->sources[i] != NULL ? layout->sources[i]->tracks.count : 0;
        added.stages += layout->sources[i] != NULL ? layout->sources[i]->stage_count : 0;
    }
    if (layout->renamed > 0) {
        cb_inform(self->diag,
                  "%zu track name%s already in the trace, so the source is added, as in '%s'",
                  layout->renamed, layout->renamed == 1 ? " was" : "s were", layout->first_renamed);
    }
    return added;
}

bool cb_write_trace(const cb_write_request *request, cb_output *output, cb_write_result *added,
                    cb_diag *diag) {
    writer self = {.request = request,
                   .scan = request->trace != NULL ? &request->trace->source.trace.scan : NULL,
                   .output = output,
                   .diag = diag};
    const bool ok = cb_trace_layout_build(&self.layout, request, diag) && write_all(&self) &&
                    cb_output_drain(output, &self.out, diag);
    *added = ok ? summarize(&self) : (cb_write_result){0};
    cb_map_free(&self.lanes);
    cb_map_free(&self.stages.names);
    cb_map_free(&self.stages.contexts);
    cb_spool_free(&self.spool);
    cb_buf_free(&self.out);
    cb_arena_free(&self.layout.arena);
    return ok;
}
