/* Encodes added samples. A value is always a double, and filler is always the integer 0: Perfetto
 * draws both, and cbridge tells them apart when it reads the trace again. */
#ifndef CB_BRIDGE_WRITE_REWRITER_SAMPLES_H
#define CB_BRIDGE_WRITE_REWRITER_SAMPLES_H

#include "bridge/perfetto/fields.h"
#include "bridge/perfetto/manifest.h"

enum {
    CB_PREFIX_BYTES = 16,                 /* enough for any uuid that the manifest can hold */
    CB_SAMPLE_ROOM = CB_PREFIX_BYTES + 8, /* what writing one sample may touch */
    CB_PACKET_ROOM = 64,                  /* and the rest of its packet */
};

/* The bytes of a track's GpuCounter or TrackEvent, with its tag and length, up to its value. */
typedef struct {
    uint8_t bytes[CB_PREFIX_BYTES];
    uint8_t size;
} cb_prefix;

typedef struct {
    cb_prefix value, filler;
} cb_sample_code;

cb_sample_code cb_sample_code_of(const cb_stored_track *track);

/* These write into room that the caller has reserved, and give the end. */

static inline uint8_t *cb_store_value(uint8_t *at, const cb_sample_code *code, double value) {
    memcpy(at, code->value.bytes, sizeof code->value.bytes);
    at += code->value.size;
    cb_store_fixed64(at, cb_bits_of_double(value));
    return at + sizeof value;
}

static inline uint8_t *cb_store_filler(uint8_t *at, const cb_sample_code *code) {
    memcpy(at, code->filler.bytes, sizeof code->filler.bytes);
    at += code->filler.size;
    *at = 0;
    return at + 1;
}

/* A varint in a register. Bytes that were stored one by one are slow to copy. */
typedef struct {
    uint64_t bytes; /* the first eight */
    uint8_t ninth;
    size_t size;
} cb_held_varint;

/* `value` is below 2^63. */
static inline cb_held_varint cb_hold_varint(uint64_t value) {
    const size_t size = (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
    uint64_t bytes = (value & 0xfffffff) | (value << 4 & UINT64_C(0x0fffffff00000000));
    bytes = (bytes & UINT64_C(0x00003fff00003fff)) | (bytes << 2 & UINT64_C(0x3fff00003fff0000));
    bytes = (bytes & UINT64_C(0x007f007f007f007f)) | (bytes << 1 & UINT64_C(0x7f007f007f007f00));
    const uint64_t more = UINT64_C(0x8080808080808080) >> 4 * (9 - size) >> 4 * (9 - size);
    return (cb_held_varint){bytes | more, (uint8_t)(value >> 56), size};
}

static inline uint8_t *cb_store_held(uint8_t *at, uint32_t number, cb_held_varint varint) {
    *at++ = (uint8_t)cb_tag(number, CB_WIRE_VARINT);
    cb_store_fixed64(at, varint.bytes);
    at[sizeof varint.bytes] = varint.ninth;
    return at + varint.size;
}

/* A packet's tag, room for its length, its time and its sequence. The time names no clock, so
 * it is on the trace's own. */
static inline uint8_t *cb_store_packet_head(uint8_t *at, size_t length_bytes, cb_held_varint time,
                                            cb_held_varint sequence) {
    *at = (uint8_t)cb_tag(CB_TRACE_PACKET, CB_WIRE_BYTES);
    at = cb_store_held(at + 1 + length_bytes, CB_PACKET_TIMESTAMP, time);
    return cb_store_held(at, CB_PACKET_SEQUENCE, sequence);
}

/* Lengths are padded, as Perfetto's own are, so that they can be filled in afterwards. */
enum { CB_LENGTH_BYTES = 4 };

/* A packet of GPU samples, written at the end of a buffer. Store the samples at `end`. */
typedef struct {
    uint8_t *start, *event, *samples, *end;
} cb_gpu_packet;

/* Makes room for `count` samples; false without memory. */
static inline bool cb_gpu_packet_begin(cb_gpu_packet *packet, cb_buf *out, size_t count,
                                       int64_t time_ns, uint32_t sequence, int32_t gpu_id) {
    if (!cb_buf_reserve(out, CB_PACKET_ROOM + count * CB_SAMPLE_ROOM)) {
        return false;
    }
    packet->start = (uint8_t *)out->data + out->size;
    uint8_t *at = cb_store_packet_head(packet->start, CB_LENGTH_BYTES,
                                       cb_hold_varint((uint64_t)time_ns), cb_hold_varint(sequence));
    packet->event = cb_store_varint(at, cb_tag(CB_PACKET_GPU_COUNTERS, CB_WIRE_BYTES));
    at = packet->event + CB_LENGTH_BYTES;
    *at++ = (uint8_t)cb_tag(CB_COUNTERS_GPU, CB_WIRE_VARINT);
    packet->samples = packet->end = cb_store_varint(at, (uint64_t)(int64_t)gpu_id);
    return true;
}

static inline void cb_store_length(uint8_t *at, const uint8_t *end) {
    const size_t length = (size_t)(end - at) - CB_LENGTH_BYTES;
#pragma GCC unroll 4
    for (size_t i = 0; i < CB_LENGTH_BYTES; i++) {
        at[i] = (uint8_t)((length >> 7 * i & 0x7f) | (i + 1 < CB_LENGTH_BYTES ? 0x80 : 0));
    }
}

/* Leaves out a packet without samples. */
static inline void cb_gpu_packet_end(const cb_gpu_packet *packet, cb_buf *out) {
    if (packet->end > packet->samples) {
        cb_store_length(packet->start + 1, packet->end);
        cb_store_length(packet->event, packet->end);
        out->size += (size_t)(packet->end - packet->start);
    }
    out->data[out->size] = '\0';
}

#endif
