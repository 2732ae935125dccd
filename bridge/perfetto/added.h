/* The packets that cbridge adds to a trace. Times name no clock, so they are on the trace's own. */
#ifndef CB_BRIDGE_PERFETTO_ADDED_H
#define CB_BRIDGE_PERFETTO_ADDED_H

#include "base/map.h"
#include "bridge/perfetto/fields.h"
#include "bridge/perfetto/manifest.h"
#include "catalog/capture.h"

/* Perfetto cannot say "no value". This draws as 0, and SQL can tell it from 0. The first release
 * wrote the integer 0 instead, and every value as a double. */
#define CB_FILLER 1e-300

/* A trace's first packet, which names its clock. */
void cb_put_first_snapshot(cb_buf *out, cb_clock clock, int64_t time_ns);
/* Starts the source's sequence, and describes its tracks. */
void cb_put_source_header(cb_buf *out, const cb_stored_source *source);
/* Names samples of the trace whose descriptor was lost. */
void cb_put_recovered_spec(cb_buf *out, uint32_t sequence, int32_t gpu_id, const cb_spec *spec);
/* Puts a GPU's own sampled counters into one group. Perfetto joins tracks by name, so each is
 * described once more, under an id of `ids`. It must follow the GPU's own descriptor. */
void cb_put_vendor_group(cb_buf *out, uint32_t sequence, int32_t gpu_id, const cb_descriptor *own,
                         const uint32_t *ids);
/* Describes the track of "no data" slices for `count` tracks from `first` on. */
void cb_put_gap_track(cb_buf *out, uint32_t sequence, const cb_stored_track *first, size_t count);
void cb_put_gap_edge(cb_buf *out, uint32_t sequence, const cb_stored_track *first, int64_t time_ns,
                     bool begins);

/* The bytes of a track's GpuCounter or TrackEvent, with its tag and length, up to its value. */
typedef struct {
    uint8_t bytes[16]; /* enough for any uuid that the manifest can hold */
    uint8_t size;
} cb_sample_code;

cb_sample_code cb_sample_code_of(const cb_stored_track *track);

/* A packet of samples that is being written at the end of a buffer. */
typedef struct {
    uint8_t *start, *event, *samples, *end;
} cb_sample_packet;

/* Makes room for `count` of a GPU's samples, or without a GPU for one track event. False without
 * memory. */
bool cb_sample_packet_begin(cb_sample_packet *packet, cb_buf *out, size_t count, int64_t time_ns,
                            uint32_t sequence, const int32_t *gpu_id);
/* Leaves out a packet without samples. */
void cb_sample_packet_end(const cb_sample_packet *packet, cb_buf *out);

static inline void cb_put_value(cb_sample_packet *packet, const cb_sample_code *code,
                                double value) {
    uint8_t *at = packet->end;
    const size_t size = code->size;
    memcpy(at, code->bytes, sizeof code->bytes);
    cb_store_fixed64(at + size, cb_bits_of_double(value));
    packet->end = at + size + sizeof value;
}

/* The value of an added track event, which is NaN unless it is a double, and its track. */
double cb_added_event_value(cb_bytes event, uint64_t *uuid);

/* Start from {.sequence}, and free both maps. */
typedef struct {
    uint32_t sequence;
    uint64_t count;
    cb_map names, contexts;
} cb_stage_encoder;

void cb_put_stage(cb_buf *out, cb_stage_encoder *encoder, const cb_slice *stage);

/* Describes the track of an export's marker, in a group that is named for the source. */
void cb_put_marker_track(cb_buf *out, const cb_stored_source *source, const cb_slice *marker);
/* Its start with its arguments, or its end. An instant has no end. */
void cb_put_marker_edge(cb_buf *out, uint32_t sequence, const cb_slice *marker, bool begins);

#endif
