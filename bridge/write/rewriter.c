#include "bridge/write/rewriter.h"

#include "bridge/write/rewriter_header.h"
#include "bridge/write/rewriter_source.h"

#include <math.h>

typedef struct {
    const cb_rewrite_request *request;
    cb_rewrite_layout layout;
    cb_output *output;
    cb_buf out;
    bool has_header;
    size_t window;
    cb_source_writer *sources;
    /* By normalized track: */
    cb_sample_code *codes;
    int64_t *written_ns; /* the time of its latest sample, or -1 */
    /* By lane: its latest time at the end of the window before. */
    int64_t *earlier_ns;
} rewriter;

static bool ensure_header(rewriter *self, cb_diag *diag) {
    if (self->has_header) {
        return true;
    }
    self->has_header = true;
    return cb_put_header(&self->out, &self->layout, diag);
}

static bool begin_normalized(rewriter *self, cb_gpu_packet *packet, size_t first, size_t count,
                             int64_t time_ns) {
    const cb_stored_source *source = self->layout.normalized;
    return cb_gpu_packet_begin(packet, &self->out, count, time_ns, source->sequence,
                               source->tracks.items[first].track.gpu_id);
}

/* Filler opens a track, or ends a gap in it. With `values`, only for tracks that have one. */
static bool put_filler(rewriter *self, size_t first, size_t count, int64_t time_ns,
                       const double *values) {
    cb_gpu_packet packet;
    if (!begin_normalized(self, &packet, first, count, time_ns)) {
        return false;
    }
    for (size_t i = first; i < first + count; i++) {
        if (self->written_ns[i] < time_ns && (values == NULL || !isnan(values[i - first]))) {
            packet.end = cb_store_filler(packet.end, &self->codes[i]);
            self->written_ns[i] = time_ns;
        }
    }
    cb_gpu_packet_end(&packet, &self->out);
    return true;
}

/* A row is written beside the sample that ends it, so it shares that sample's window. */
static bool write_row(void *user, const cb_row *row, cb_diag *diag) {
    rewriter *self = user;
    int64_t *written_ns = self->written_ns + row->first;
    const cb_sample_code *codes = self->codes + row->first;
    const double *values = row->values;
    const size_t count = row->count;
    const int64_t end_ns = row->end_ns;
    int64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        differences |= written_ns[i] ^ row->start_ns;
    }
    cb_gpu_packet packet;
    if (!ensure_header(self, diag)) {
        return false;
    }
    if ((differences != 0 && !put_filler(self, row->first, count, row->start_ns, values)) ||
        !begin_normalized(self, &packet, row->first, count, end_ns)) {
        return cb_fail_memory(diag);
    }
    uint8_t *at = packet.end;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        if (!isnan(value)) {
            at = cb_store_value(at, &codes[i], value);
            written_ns[i] = end_ns;
        }
    }
    packet.end = at;
    cb_gpu_packet_end(&packet, &self->out);
    return cb_output_drain_if_full(self->output, &self->out, diag);
}

/* Filler waits for a value to follow it, but may be at most one window late. Samples that were put
 * in time order have used that window up. */
static bool put_waiting_filler(rewriter *self, cb_diag *diag) {
    const cb_normalizer *normalizer = self->layout.normalizer;
    const bool reordered = self->request->scan->details->counters.lateness_ns > 0;
    for (size_t i = 0; self->layout.normalized != NULL && i < normalizer->lanes.count; i++) {
        const cb_lane *lane = &normalizer->lanes.items[i];
        if (lane->last_ns >= 0 && (reordered || lane->last_ns == self->earlier_ns[i]) &&
            !put_filler(self, lane->first, lane->count, lane->last_ns, NULL)) {
            return cb_fail_memory(diag);
        }
        self->earlier_ns[i] = lane->last_ns;
    }
    return true;
}

static bool write_sources(rewriter *self, int64_t until_ns, cb_diag *diag) {
    bool ok = ensure_header(self, diag);
    for (size_t i = 0; i < self->layout.sources.count; i++) {
        while (ok && cb_source_is_due(&self->sources[i], until_ns)) {
            cb_source_write(&self->sources[i], until_ns, CB_OUTPUT_BLOCK, &self->out);
            ok = cb_output_drain_if_full(self->output, &self->out, diag);
        }
    }
    return ok;
}

static bool copy_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    rewriter *self = user;
    const cb_scan *scan = self->request->scan;
    if (cb_is_added(&scan->manifest, packet->sequence)) {
        const cb_stored_source *owner = cb_manifest_owner(&scan->manifest, packet->sequence);
        if (owner == NULL || !self->layout.kept[owner - scan->manifest.sources.items]) {
            return true;
        }
        if (!ensure_header(self, diag)) {
            return false;
        }
    }
    if (packet->ends_window &&
        !(write_sources(self, cb_windows_last_ns(&scan->details->windows, self->window++), diag) &&
          put_waiting_filler(self, diag))) {
        return false;
    }
    cb_buf_append(&self->out, packet->framed.data, packet->framed.size);
    return cb_output_drain_if_full(self->output, &self->out, diag) &&
           (packet->clocks->snapshots == 0 || ensure_header(self, diag));
}

static bool prepare(rewriter *self) {
    cb_rewrite_layout *layout = &self->layout;
    const size_t tracks = layout->normalized != NULL ? layout->normalized->tracks.count : 0;
    self->codes = cb_arena_alloc(&layout->arena, tracks, sizeof *self->codes);
    self->written_ns = cb_arena_alloc(&layout->arena, tracks, sizeof *self->written_ns);
    self->earlier_ns = cb_arena_alloc(&layout->arena, tracks, sizeof *self->earlier_ns);
    self->sources = cb_arena_alloc(&layout->arena, layout->sources.count, sizeof *self->sources);
    bool ok = !layout->arena.failed;
    for (size_t i = 0; ok && i < tracks; i++) {
        self->codes[i] = cb_sample_code_of(&layout->normalized->tracks.items[i]);
        self->written_ns[i] = self->earlier_ns[i] = -1;
    }
    for (size_t i = 0; ok && i < layout->sources.count; i++) {
        ok = cb_source_writer_open(&self->sources[i], &layout->sources.items[i],
                                   self->request->catalog);
    }
    return ok;
}

static int64_t first_added_ns(const rewriter *self) {
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < self->layout.sources.count; i++) {
        if (cb_source_is_due(&self->sources[i], first_ns)) {
            first_ns = self->sources[i].due.items[0].time_ns;
        }
    }
    return first_ns < INT64_MAX ? first_ns : 0;
}

static bool write_base(rewriter *self, cb_diag *diag) {
    const cb_rewrite_request *request = self->request;
    const cb_scan *scan = request->scan;
    if (scan == NULL) {
        if (request->clock != CB_CLOCK_UNKNOWN) {
            cb_put_first_snapshot(&self->out, request->clock, first_added_ns(self));
        }
        return true;
    }
    if (scan->file.clocks.snapshots == 0 && !ensure_header(self, diag)) {
        return false;
    }
    const cb_row_sink sink = {write_row, copy_packet, self};
    return self->layout.normalizer != NULL
               ? cb_normalizer_run(self->layout.normalizer, &sink, diag)
               : cb_scan_replay(scan, "writing", copy_packet, self, diag);
}

static cb_rewrite_result summarize(const rewriter *self, cb_diag *diag) {
    const cb_rewrite_layout *layout = &self->layout;
    const cb_scan *scan = self->request->scan;
    cb_rewrite_result result = {
        .normalized_tracks = layout->normalized != NULL ? layout->normalized->tracks.count : 0};
    if (layout->normalizer != NULL) {
        cb_normalizer_summarize(layout->normalizer, diag);
    }
    for (size_t i = 0; scan != NULL && i < scan->manifest.sources.count; i++) {
        const cb_stored_source *old = &scan->manifest.sources.items[i];
        if (!layout->kept[i]) {
            cb_inform(diag, "replaced what an earlier run added from %s",
                      old->normalized ? "the trace's own counters" : old->origin.name);
        }
    }
    for (size_t i = 0; i < layout->sources.count; i++) {
        const cb_new_source *source = &layout->sources.items[i];
        result.added_tracks += source->stored->tracks.count;
        result.added_stages += source->added->stages.count;
        if (source->renamed > 0) {
            cb_inform(
                diag, "%zu track name%s already in the trace, so the source is added, as in '%s'",
                source->renamed, source->renamed == 1 ? " was" : "s were", source->first_renamed);
        }
    }
    return result;
}

bool cb_rewrite(const cb_rewrite_request *request, cb_output *output, cb_rewrite_result *result,
                cb_diag *diag) {
    rewriter self = {.request = request, .output = output};
    const bool made = cb_rewrite_layout_build(&self.layout, request, diag) &&
                      (prepare(&self) || cb_fail_memory(diag)) && write_base(&self, diag) &&
                      write_sources(&self, INT64_MAX, diag);
    const bool ok = made && cb_output_drain(output, &self.out, diag);
    cb_buf_free(&self.out);
    const cb_rewrite_result summary = ok ? summarize(&self, diag) : (cb_rewrite_result){0};
    if (result != NULL) {
        *result = summary;
    }
    for (size_t i = 0; self.sources != NULL && i < self.layout.sources.count; i++) {
        cb_source_writer_free(&self.sources[i]);
    }
    cb_rewrite_layout_free(&self.layout);
    return ok;
}
