/* Encodes added samples. A value is always a double, and filler is always the integer 0: Perfetto
 * draws both, and cbridge tells them apart when it reads the trace again. */
#ifndef CB_BRIDGE_MERGE_REWRITER_SAMPLES_H
#define CB_BRIDGE_MERGE_REWRITER_SAMPLES_H

#include "bridge/trace/fields.h"
#include "bridge/trace/manifest.h"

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

/* A packet's tag, room for its length, its time and its sequence. The time names no clock, so
 * it is on the trace's own. */
static inline uint8_t *cb_store_packet_head(uint8_t *at, size_t length_bytes, int64_t time_ns,
                                            uint32_t sequence) {
    *at = (uint8_t)cb_tag(CB_TRACE_PACKET, CB_WIRE_BYTES);
    at += 1 + length_bytes;
    *at++ = (uint8_t)cb_tag(CB_PACKET_TIMESTAMP, CB_WIRE_VARINT);
    at = cb_store_varint(at, (uint64_t)time_ns);
    *at++ = (uint8_t)cb_tag(CB_PACKET_SEQUENCE, CB_WIRE_VARINT);
    return cb_store_varint(at, sequence);
}

/* A packet of GPU samples, written at the end of a buffer. Store the samples at `end`. */
typedef struct {
    uint8_t *start, *event, *samples, *end;
} cb_gpu_packet;

/* Makes room for `count` samples; false without memory. */
bool cb_gpu_packet_begin(cb_gpu_packet *packet, cb_buf *out, size_t count, int64_t time_ns,
                         uint32_t sequence, int32_t gpu_id);
/* Leaves out a packet without samples. */
void cb_gpu_packet_end(const cb_gpu_packet *packet, cb_buf *out);

#endif
