#include "bridge/write/rewriter_samples.h"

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
