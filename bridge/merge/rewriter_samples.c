#include "bridge/merge/rewriter_samples.h"

/* Lengths are padded, as Perfetto's own are, so that they can be filled in afterwards. */
enum { LENGTH_BYTES = 4 };

static cb_prefix prefix_of(const cb_stored_track *track, bool filler) {
    const bool on_gpu = track->track.on_gpu;
    uint8_t bytes[CB_PREFIX_BYTES + CB_VARINT_MAX] = {0}, *at = bytes;
    *at++ = (uint8_t)cb_tag(on_gpu ? CB_COUNTERS_SAMPLE : CB_PACKET_TRACK_EVENT, CB_WIRE_BYTES);
    uint8_t *length = at++;
    if (!on_gpu) {
        *at++ = (uint8_t)cb_tag(CB_EVENT_TYPE, CB_WIRE_VARINT);
        *at++ = CB_EVENT_COUNTER;
    }
    *at++ = (uint8_t)cb_tag(on_gpu ? CB_SAMPLE_ID : CB_EVENT_TRACK, CB_WIRE_VARINT);
    at = cb_store_varint(at, track->id);
    at = cb_store_varint(
        at, filler ? cb_tag(on_gpu ? CB_SAMPLE_INT : CB_EVENT_INT, CB_WIRE_VARINT)
                   : cb_tag(on_gpu ? CB_SAMPLE_DOUBLE : CB_EVENT_DOUBLE, CB_WIRE_FIXED64));
    *length = (uint8_t)((size_t)(at - length) - 1 + (filler ? 1 : sizeof(double)));
    cb_prefix prefix = {.size = (uint8_t)(at - bytes)};
    memcpy(prefix.bytes, bytes, sizeof prefix.bytes);
    return prefix;
}

cb_sample_code cb_sample_code_of(const cb_stored_track *track) {
    return (cb_sample_code){prefix_of(track, false), prefix_of(track, true)};
}

bool cb_gpu_packet_begin(cb_gpu_packet *packet, cb_buf *out, size_t count, int64_t time_ns,
                         uint32_t sequence, int32_t gpu_id) {
    if (!cb_buf_reserve(out, CB_PACKET_ROOM + count * CB_SAMPLE_ROOM)) {
        return false;
    }
    packet->start = (uint8_t *)out->data + out->size;
    uint8_t *at = cb_store_packet_head(packet->start, LENGTH_BYTES,
                                       cb_hold_varint((uint64_t)time_ns), cb_hold_varint(sequence));
    packet->event = cb_store_varint(at, cb_tag(CB_PACKET_GPU_COUNTERS, CB_WIRE_BYTES));
    at = packet->event + LENGTH_BYTES;
    *at++ = (uint8_t)cb_tag(CB_COUNTERS_GPU, CB_WIRE_VARINT);
    packet->samples = packet->end = cb_store_varint(at, (uint64_t)(int64_t)gpu_id);
    return true;
}

static void store_length(uint8_t *at, const uint8_t *end) {
    const size_t length = (size_t)(end - at) - LENGTH_BYTES;
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH_BYTES; i++) {
        at[i] = (uint8_t)((length >> 7 * i & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
    }
}

void cb_gpu_packet_end(const cb_gpu_packet *packet, cb_buf *out) {
    if (packet->end > packet->samples) {
        store_length(packet->start + 1, packet->end);
        store_length(packet->event, packet->end);
        out->size += (size_t)(packet->end - packet->start);
    }
    out->data[out->size] = '\0';
}
