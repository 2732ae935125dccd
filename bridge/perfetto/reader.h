/* Reads a Perfetto trace packet by packet, in bounded memory, through any compression. */
#ifndef CB_BRIDGE_PERFETTO_READER_H
#define CB_BRIDGE_PERFETTO_READER_H

#include "base/file.h"
#include "bridge/perfetto/clocks.h"
#include "bridge/perfetto/fields.h"

enum { CB_MAX_SEQUENCES = 1 << 18, CB_MAX_PACKET_BYTES = 64 << 20, CB_MAX_NESTING = 4 };

/* Valid until the next packet is read. */
typedef struct cb_packet {
    cb_bytes framed; /* as in the file, with its tag and length */
    cb_bytes bytes;  /* the TracePacket */
    uint32_t kind;   /* the payload's field number, such as CB_PACKET_GPU_COUNTERS; 0 for none */
    cb_bytes payload;
    cb_bytes interned; /* absent while Perfetto would ignore it */
    uint32_t sequence;
    uint32_t machine;    /* 0 is the one that recorded the trace */
    uint32_t generation; /* how often the sequence has cleared its interned data */
    uint32_t losses;     /* how often the sequence has lost packets */
    uint64_t default_track;
    int32_t trusted_pid; /* 0 when absent */
    bool timed;          /* it has a timestamp that converts to trace time */
    int64_t time_ns;
    bool ends_window;        /* Perfetto releases sorted events here: see windows.h */
    const cb_clocks *clocks; /* the snapshots so far */
} cb_packet;

/* False stops the reading, and must leave an error in `diag`. */
typedef bool (*cb_packet_fn)(void *user, const cb_packet *packet, cb_diag *diag);

typedef struct {
    cb_packet_fn on_packet;
    void *user;
    const char *task;            /* names the progress; NULL for none */
    const cb_clocks *all_clocks; /* optional: for packets that come before their snapshot */
} cb_read_request;

typedef struct {
    cb_clocks clocks; /* the caller frees them */
    uint64_t packets;
    bool early_times; /* some packet names a clock before any snapshot relates it */
    bool compressed;
    bool cut_off;       /* the file ends inside a packet, which was not delivered */
    uint64_t cut_bytes; /* of that packet */
} cb_read_result;

/* Refuses an input that is empty, not a trace, corrupt or past a limit, naming it. `result` may be
 * NULL. A callback's error is left as it is. */
bool cb_read_trace(const cb_input *input, const cb_read_request *request, cb_read_result *result,
                   cb_diag *diag);

/* Whether the input starts as a trace does, compressed or not. It reads only the start. */
bool cb_is_trace(const cb_input *input);

#endif
