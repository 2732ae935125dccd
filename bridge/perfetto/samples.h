/* The fast decoder of GpuCounterEvent. A producer sends the same counters again and again, so the
 * decoder remembers the shapes of recent events, and recognizes one by comparing bytes. */
#ifndef CB_BRIDGE_PERFETTO_SAMPLES_H
#define CB_BRIDGE_PERFETTO_SAMPLES_H

#include "bridge/perfetto/reader.h"

enum { CB_SHAPES = 16, CB_MAX_EVENT_SAMPLES = 1 << 16 };

typedef CB_VEC(uint32_t) cb_numbers;

/* Everything about an event but its values. */
typedef struct {
    uint32_t machine;
    int32_t gpu_id;
    bool interned; /* its ids are those of the interned descriptor `iid` */
    uint64_t iid;
    uint32_t sequence, generation; /* 0 unless interned */
    cb_numbers ids;

    /* The caller's notes on the shape. `resolved` is false whenever the shape is new. */
    bool resolved;
    cb_numbers targets, groups;
    size_t version;
    bool adjacent, partial;

    /* An event of doubles has this shape when it equals `pattern` wherever `mask` is set. */
    CB_VEC(uint8_t) pattern, mask;
    cb_numbers offsets; /* of its values */
} cb_shape;

/* The bytes of an integer sample up to its value, without its size. No bytes fit that of any other.
 */
typedef struct {
    uint64_t bytes, mask;
    size_t size;
} cb_sample_head;

/* Start from {0}. The first three describe the latest event. */
typedef struct {
    cb_shape *shape;
    cb_bytes descriptor;
    CB_VEC(double) values; /* by the shape's ids */
    bool marks_filler;     /* an integer reads as NaN, as in what the first release added */
    cb_shape shapes[CB_SHAPES];
    size_t used, replaced;
    cb_numbers ids, offsets;
    CB_VEC(cb_sample_head) heads; /* by `ids`, as the event before left them */
} cb_samples;

/* The error names no file. */
bool cb_samples_decode(cb_samples *samples, const cb_packet *packet, cb_diag *diag);
/* Marks every shape as new. */
void cb_samples_forget(cb_samples *samples);
void cb_samples_free(cb_samples *samples);

#endif
