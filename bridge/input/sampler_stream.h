/* Decodes what the sampler sends (vendors/sampler_protocol.h), as it arrives, in bounded memory. */
#ifndef CB_BRIDGE_INPUT_SAMPLER_STREAM_H
#define CB_BRIDGE_INPUT_SAMPLER_STREAM_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/range.h"
#include "bridge/profile/sampler.h"
#include "vendors/sampler_protocol.h"

enum { CB_SAMPLER_MAX_COLUMNS = CB_SAMPLER_MAX_COUNTERS + 2 * CB_SAMPLER_MAX_FILES };

typedef struct {
    const char *name;
    bool in_file;
    uint32_t place;    /* among a sample's values, or among the files */
    uint32_t position; /* among the numbers of its file */
    double scale;
} cb_sampler_column;

/* Start from {0}. A text that has not arrived is NULL. */
typedef struct {
    /* What the host asked for: */
    const char *producer, *gpu;
    int64_t period_ns;
    CB_VEC(cb_sampler_column) columns;
    size_t counters; /* the columns that are not in files */

    /* What the phone said of itself, before any sample: */
    const char *vendor;
    bool has_chip;
    uint64_t chip;
    CB_VEC(const char *) constants; /* NAME=VALUE */
    CB_VEC(cb_slots) slots;
    bool readable[CB_SAMPLER_MAX_FILES];

    /* The latest sample, on BOOTTIME, with a value for each column: */
    cb_range range;
    double values[CB_SAMPLER_MAX_COLUMNS];
    uint64_t samples, lost[CB_LOSSES];

    bool ended; /* by the sampler's own word, which may be an error */
    uint64_t error_number;
    const char *failed_counter; /* the name of the one that the error is about */

    cb_buf pending;
    size_t taken;
    uint64_t offset; /* of `pending` in the stream */
    bool has_clock;
    int64_t boottime_ahead_ns, unsure_until_ns;
    cb_arena arena;
} cb_sampler_stream;

/* Appends a record of the host's own to the start of a stream. */
void cb_sampler_put(cb_buf *out, cb_sampler_record_kind kind, const uint64_t *numbers, size_t count,
                    const char *text);

/* Takes in more of the stream, which starts after CB_SAMPLER_MAGIC. */
void cb_sampler_stream_add(cb_sampler_stream *stream, const void *bytes, size_t size);
/* Goes on to the next sample; `*found` is false when that needs more bytes. Fails where the stream
 * is garbled or holds the sampler's error, after which it must not be called again. */
bool cb_sampler_stream_next(cb_sampler_stream *stream, bool *found, cb_diag *diag);
/* A warning for each cause of lost samples. */
void cb_sampler_stream_warn(const cb_sampler_stream *stream, cb_diag *diag);
void cb_sampler_stream_free(cb_sampler_stream *stream);

#endif
