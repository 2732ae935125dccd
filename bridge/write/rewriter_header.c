#include "bridge/write/rewriter_header.h"

#include "base/text.h"
#include "bridge/perfetto/descriptor.h"

#include <stdlib.h>

enum { SERVICE_SEQUENCE = 1 };

static void add_sentence(cb_buf *text, const char *label, const char *body) {
    if (cb_given(body)) {
        cb_buf_join(text, " ", label);
        cb_buf_printf(text, "%s%s", body, cb_ends_with(body, ".") ? "" : ".");
    }
}

static const char *describe(cb_buf *text, const cb_track *track, const cb_stored_source *source) {
    cb_buf_clear(text);
    /* Without this word, Perfetto's UI divides a GPU counter by its sample interval. */
    add_sentence(text, "", track->on_gpu ? "Current value" : "");
    add_sentence(text, "", track->description);
    add_sentence(text, "Unit: ", track->unit);
    add_sentence(text, "Formula: ", track->formula);
    add_sentence(text, "Fidelity: ", track->unified ? cb_fidelity_name(track->fidelity) : "");
    add_sentence(text, "Caveat: ", track->caveat);
    add_sentence(text, "Vendor: ", track->vendor);
    add_sentence(text, "Added by cbridge from ",
                 source->normalized ? "this trace's counters" : source->origin.name);
    return cb_buf_text(text);
}

static size_t begin_packet(cb_buf *out, uint32_t sequence) {
    const size_t packet = cb_begin_message(out, CB_TRACE_PACKET);
    cb_put_uint(out, CB_PACKET_SEQUENCE, sequence);
    return packet;
}

/* It has no timestamp, so that it cannot be sorted behind a sample, or widen the trace. */
static void put_descriptor(cb_buf *out, uint32_t sequence, int32_t gpu_id, cb_buf *specs) {
    if (specs->size > 0) {
        const size_t packet = begin_packet(out, sequence);
        const size_t event = cb_begin_message(out, CB_PACKET_GPU_COUNTERS);
        cb_put_bytes(out, CB_COUNTERS_DESCRIPTOR, cb_bytes_of(specs));
        cb_put_uint(out, CB_COUNTERS_GPU, (uint64_t)(int64_t)gpu_id);
        cb_end_message(out, event);
        cb_end_message(out, packet);
    }
    out->failed |= specs->failed;
    cb_buf_clear(specs);
}

/* Names for Perfetto the samples whose descriptor was lost. */
static void put_recovered(cb_buf *out, uint32_t sequence, const cb_normalizer *normalizer) {
    cb_buf specs = {0};
    cb_map written = {0};
    for (size_t i = 0; i < normalizer->recovered.count; i++) {
        const cb_recovered *item = &normalizer->recovered.items[i];
        if (item->global && !cb_map_get(&written, &item->spec.id, sizeof item->spec.id, NULL)) {
            cb_descriptor_put_spec(&specs, &item->spec);
            out->failed |= !cb_map_put(&written, &item->spec.id, sizeof item->spec.id, 0);
        }
        if (i + 1 == normalizer->recovered.count || item[1].gpu_id != item->gpu_id) {
            put_descriptor(out, sequence, item->gpu_id, &specs);
        }
    }
    cb_map_free(&written);
    cb_buf_free(&specs);
}

static void put_gpu_tracks(cb_buf *out, const cb_stored_source *source, cb_buf *text) {
    cb_buf specs = {0};
    int32_t gpu_id = 0;
    for (size_t i = 0; i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        if (!stored->track.on_gpu) {
            continue;
        }
        if (stored->track.gpu_id != gpu_id) {
            put_descriptor(out, source->sequence, gpu_id, &specs);
            gpu_id = stored->track.gpu_id;
        }
        const cb_spec spec = {.id = (int64_t)stored->id,
                              .name = stored->track.name,
                              .unit = stored->track.unit,
                              .description = describe(text, &stored->track, source)};
        cb_descriptor_put_spec(&specs, &spec);
    }
    put_descriptor(out, source->sequence, gpu_id, &specs);
    cb_buf_free(&specs);
}

static void put_group(cb_buf *out, uint32_t sequence, const cb_stored_track *member) {
    const size_t packet = begin_packet(out, sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, member->parent);
    cb_put_text(out, CB_TRACK_NAME, member->track.group);
    cb_end_message(out, track);
    cb_end_message(out, packet);
}

static void put_counter_track(cb_buf *out, uint32_t sequence, const cb_stored_track *stored,
                              const char *description) {
    const size_t packet = begin_packet(out, sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, stored->id);
    cb_put_uint(out, CB_TRACK_PARENT, stored->parent);
    cb_put_text(out, CB_TRACK_NAME, stored->track.name);
    cb_put_text(out, CB_TRACK_DESCRIPTION, description);
    const size_t counter = cb_begin_message(out, CB_TRACK_COUNTER);
    if (cb_given(stored->track.unit)) {
        cb_put_text(out, CB_TRACK_COUNTER_UNIT, stored->track.unit);
    }
    cb_end_message(out, counter);
    cb_end_message(out, track);
    cb_end_message(out, packet);
}

/* Each source describes its groups itself, as the others may be replaced. */
static void put_event_tracks(cb_buf *out, const cb_stored_source *source, cb_buf *text) {
    cb_map groups = {0};
    for (size_t i = 0; i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        if (stored->track.on_gpu) {
            continue;
        }
        if (!cb_map_get(&groups, &stored->parent, sizeof stored->parent, NULL)) {
            put_group(out, source->sequence, stored);
            out->failed |= !cb_map_put(&groups, &stored->parent, sizeof stored->parent, 0);
        }
        put_counter_track(out, source->sequence, stored, describe(text, &stored->track, source));
    }
    cb_map_free(&groups);
}

static void put_source(cb_buf *out, const cb_stored_source *source) {
    const size_t packet = begin_packet(out, source->sequence);
    cb_put_uint(out, CB_PACKET_FLAGS, CB_SEQUENCE_CLEARED);
    cb_end_message(out, packet);
    cb_buf text = {0};
    put_gpu_tracks(out, source, &text);
    put_event_tracks(out, source, &text);
    out->failed |= text.failed;
    cb_buf_free(&text);
}

bool cb_put_header(cb_buf *out, const cb_rewrite_layout *layout, cb_diag *diag) {
    if (layout->manifest.sources.count == 0) {
        return true;
    }
    if (!cb_manifest_put(out, &layout->manifest, diag)) {
        return false;
    }
    if (layout->normalized != NULL) {
        put_source(out, layout->normalized);
        put_recovered(out, layout->normalized->sequence, layout->normalizer);
    }
    for (size_t i = 0; i < layout->sources.count; i++) {
        put_source(out, layout->sources.items[i].stored);
    }
    return !out->failed || cb_fail_memory(diag);
}

void cb_put_first_snapshot(cb_buf *out, cb_clock clock, int64_t time_ns) {
    const size_t packet = begin_packet(out, SERVICE_SEQUENCE);
    const size_t snapshot = cb_begin_message(out, CB_PACKET_CLOCK_SNAPSHOT);
    const size_t reading = cb_begin_message(out, CB_SNAPSHOT_CLOCK);
    cb_put_uint(out, CB_READING_CLOCK, clock);
    cb_put_uint(out, CB_READING_TIME, (uint64_t)time_ns);
    cb_end_message(out, reading);
    cb_put_uint(out, CB_SNAPSHOT_PRIMARY, clock);
    cb_end_message(out, snapshot);
    cb_end_message(out, packet);
}
