#include "bridge/input/sampler_stream.h"

#include "base/text.h"
#include "bridge/perfetto/wire.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_NUMBERS = CB_SAMPLE_VALUES + CB_SAMPLER_MAX_COUNTERS,
    MAX_SHIFT = 31,
    MAX_FACTS = 256,
    /* BOOTTIME's lead over MONOTONIC_RAW is measured to within the first of these. It drifts by at
     * most 0.05%, so a change beyond the second is a suspend. */
    CLOCK_NOISE_NS = 20000,
    CLOCK_JUMP_NS = 1000000,
    SLEW_PARTS = 1000,
};

typedef struct {
    uint64_t kind, count, numbers[MAX_NUMBERS];
    char text[CB_SAMPLER_MAX_TEXT + 1];
} record;

void cb_sampler_put(cb_buf *out, cb_sampler_record_kind kind, const uint64_t *numbers, size_t count,
                    const char *text) {
    uint8_t bytes[CB_SAMPLER_MAX_RECORD];
    cb_buf_append(out, bytes, cb_sampler_encode(bytes, kind, numbers, count, text));
}

void cb_sampler_stream_add(cb_sampler_stream *stream, const void *bytes, size_t size) {
    cb_buf_drop_front(&stream->pending, stream->taken);
    stream->offset += stream->taken;
    stream->taken = 0;
    cb_buf_append(&stream->pending, bytes, size);
}

static bool read_body(cb_bytes body, record *out) {
    bool ok = cb_take_varint(&body, &out->kind) && cb_take_varint(&body, &out->count) &&
              out->count <= MAX_NUMBERS;
    for (size_t i = 0; ok && i < out->count; i++) {
        ok = cb_take_varint(&body, &out->numbers[i]);
    }
    if (!ok || body.size > CB_SAMPLER_MAX_TEXT) {
        return false;
    }
    memcpy(out->text, body.data, body.size);
    out->text[body.size] = '\0';
    return true;
}

static bool add_column(cb_sampler_stream *stream, const record *in) {
    cb_sampler_column column = {.name = cb_arena_text(&stream->arena, in->text), .scale = 1};
    if (in->kind == CB_SAMPLER_COUNTER && in->count == 1 && in->numbers[0] <= MAX_SHIFT) {
        column.place = (uint32_t)stream->counters++;
        column.scale = ldexp(1, (int)in->numbers[0]);
    } else if (in->kind == CB_SAMPLER_FILE_COUNTER && in->count == 2 &&
               in->numbers[0] < CB_SAMPLER_MAX_FILES && in->numbers[1] < CB_SAMPLER_MAX_TEXT) {
        column.in_file = true;
        column.place = (uint32_t)in->numbers[0];
        column.position = (uint32_t)in->numbers[1];
    } else {
        return false;
    }
    if (stream->columns.count == CB_SAMPLER_MAX_COLUMNS) {
        return false;
    }
    stream->values[stream->columns.count] = NAN;
    stream->arena.failed |= !CB_PUSH(stream->columns, column);
    return true;
}

static bool add_slots(cb_sampler_stream *stream, const record *in) {
    if (in->count < 2 || in->numbers[0] > UINT32_MAX || in->numbers[1] > UINT32_MAX) {
        return false;
    }
    const size_t count = (size_t)in->count - 2;
    const cb_slots slots = {
        (uint32_t)in->numbers[0],
        (uint32_t)in->numbers[1],
        {cb_arena_copy(&stream->arena, in->numbers + 2, count, sizeof(int64_t)), count}};
    stream->arena.failed |= !CB_PUSH(stream->slots, slots);
    return true;
}

/* Everything that must come before the samples. Each text is kept once, so memory is bounded. */
static bool take_fact(cb_sampler_stream *stream, const record *in) {
    cb_arena *arena = &stream->arena;
    const char **text = in->kind == CB_SAMPLER_REQUEST  ? &stream->producer
                        : in->kind == CB_SAMPLER_GPU    ? &stream->gpu
                        : in->kind == CB_SAMPLER_DRIVER ? &stream->vendor
                                                        : NULL;
    if (stream->has_clock || (text != NULL && *text != NULL) ||
        stream->constants.count + stream->slots.count == MAX_FACTS) {
        return false;
    }
    if (text != NULL) {
        *text = cb_arena_text(arena, in->text);
    }
    switch (in->kind) {
    case CB_SAMPLER_REQUEST:
        stream->period_ns =
            in->count == 1 && in->numbers[0] < CB_TIME_MAX_NS ? (int64_t)in->numbers[0] : 0;
        return stream->period_ns > 0;
    case CB_SAMPLER_CHIP:
        stream->has_chip = in->count == 1;
        stream->chip = stream->has_chip ? in->numbers[0] : 0;
        return stream->has_chip;
    case CB_SAMPLER_CONSTANT:
        arena->failed |= in->count == 1 &&
                         !CB_PUSH(stream->constants,
                                  cb_arena_printf(arena, "%s=%" PRIu64, in->text, in->numbers[0]));
        return in->count == 1;
    case CB_SAMPLER_SLOTS:
        return add_slots(stream, in);
    case CB_SAMPLER_COUNTER:
    case CB_SAMPLER_FILE_COUNTER:
        return add_column(stream, in);
    default:
        return text != NULL;
    }
}

/* These files hold whole numbers among other words. A negative one is an error code. */
static double number_at(const char *text, uint32_t position) {
    for (const char *at = text; *(at += strcspn(at, "0123456789")) != '\0';) {
        const bool negative = at > text && at[-1] == '-';
        double value = 0;
        for (; *at >= '0' && *at <= '9'; at++) {
            value = value * 10 + (*at - '0');
        }
        if (position-- == 0) {
            return negative ? NAN : value;
        }
    }
    return NAN;
}

/* A file's numbers hold until it is read again. */
static bool take_file(cb_sampler_stream *stream, const record *in) {
    if (in->count != 2 || in->numbers[0] >= CB_SAMPLER_MAX_FILES) {
        return false;
    }
    stream->readable[in->numbers[0]] = in->numbers[1] == 0;
    for (size_t i = 0; i < stream->columns.count; i++) {
        const cb_sampler_column *column = &stream->columns.items[i];
        if (column->in_file && column->place == in->numbers[0]) {
            stream->values[i] = number_at(in->text, column->position);
        }
    }
    return true;
}

/* Moves a sample to BOOTTIME. The lead stays as it is through noise, which would bend rates, and
 * follows drift gently. False for a sample from around a suspend, which has no one place. */
static bool place(cb_sampler_stream *stream, const uint64_t *numbers, cb_range *range) {
    const int64_t start_ns = (int64_t)numbers[CB_SAMPLE_START];
    const int64_t end_ns = (int64_t)numbers[CB_SAMPLE_END];
    const int64_t now_ns = (int64_t)numbers[CB_SAMPLE_NOW];
    const int64_t measured_ns = (int64_t)numbers[CB_SAMPLE_NOW_BOOTTIME] - now_ns;
    const int64_t change_ns = measured_ns - stream->boottime_ahead_ns;
    const bool jumped = stream->has_clock && llabs(change_ns) > CLOCK_JUMP_NS;
    stream->unsure_until_ns = jumped ? now_ns : stream->unsure_until_ns;
    if (jumped || !stream->has_clock) {
        stream->boottime_ahead_ns = measured_ns;
    }
    range->start_ns = start_ns + stream->boottime_ahead_ns;
    if (!jumped && stream->has_clock && llabs(change_ns) > CLOCK_NOISE_NS && end_ns > start_ns) {
        const int64_t step_ns = cb_earlier(llabs(change_ns), (end_ns - start_ns) / SLEW_PARTS);
        stream->boottime_ahead_ns += change_ns > 0 ? step_ns : -step_ns;
    }
    range->end_ns = end_ns + stream->boottime_ahead_ns;
    stream->has_clock = true;
    return start_ns >= stream->unsure_until_ns;
}

static bool is_sample(const cb_sampler_stream *stream, const record *in) {
    bool ok = in->count == CB_SAMPLE_VALUES + stream->counters && stream->period_ns > 0 &&
              in->numbers[CB_SAMPLE_LOSS] < CB_LOSSES;
    for (size_t i = CB_SAMPLE_START; ok && i < CB_SAMPLE_VALUES; i++) {
        ok = in->numbers[i] < CB_TIME_MAX_NS / 2;
    }
    return ok;
}

static bool take_sample(cb_sampler_stream *stream, const uint64_t *numbers, bool *found,
                        cb_diag *diag) {
    cb_range range;
    const bool placed = place(stream, numbers, &range);
    const uint64_t loss = numbers[CB_SAMPLE_LOSS];
    if (loss != CB_LOSS_NONE || !placed) {
        stream->lost[loss != CB_LOSS_NONE ? loss : CB_LOSS_SUSPEND]++;
        return true;
    }
    if (numbers[CB_SAMPLE_END] > numbers[CB_SAMPLE_NOW] + CLOCK_JUMP_NS || range.start_ns < 0) {
        return cb_fail(diag, "the driver's times are not on MONOTONIC_RAW, so its samples cannot "
                             "be placed");
    }
    if (range.end_ns <= range.start_ns || range.start_ns < stream->range.end_ns) {
        stream->lost[CB_LOSS_DRIVER_ERROR] += range.end_ns != range.start_ns;
        return true;
    }
    for (size_t i = 0; i < stream->columns.count; i++) {
        const cb_sampler_column *column = &stream->columns.items[i];
        if (!column->in_file) {
            stream->values[i] = (double)numbers[CB_SAMPLE_VALUES + column->place] * column->scale;
        }
    }
    stream->range = range;
    stream->samples++;
    *found = true;
    return true;
}

/* The numbers are Linux's, whatever the host. */
static bool fail_as_told(cb_sampler_stream *stream, const record *in, cb_diag *diag) {
    static const char *const names[] = {
        [1] = "Operation not permitted", [2] = "No such file",     [12] = "Out of memory",
        [13] = "Permission denied",      [16] = "Device busy",     [19] = "No such device",
        [22] = "Invalid argument",       [25] = "No such request", [71] = "Protocol error"};
    const uint64_t number = stream->error_number = in->numbers[0];
    stream->ended = true;
    for (size_t i = 0; in->count > 1 && i < stream->columns.count; i++) {
        const cb_sampler_column *column = &stream->columns.items[i];
        if (!column->in_file && column->place == in->numbers[1]) {
            stream->failed_counter = column->name;
        }
    }
    return cb_fail(diag, "%sthe sampler cannot %s%s%s%s (%s)",
                   number == 1 || number == 13 ? "access refused: " : "",
                   in->text[0] == '/' ? "open " : "", in->text,
                   stream->failed_counter != NULL ? " for " : "",
                   stream->failed_counter != NULL ? stream->failed_counter : "",
                   number < CB_COUNT_OF(names) && names[number] != NULL
                       ? names[number]
                       : cb_arena_printf(&stream->arena, "errno %" PRIu64, number));
}

static bool fail_garbled(const cb_sampler_stream *stream, cb_diag *diag) {
    return cb_fail(diag, "the sampler's stream is garbled at byte %" PRIu64,
                   strlen(CB_SAMPLER_MAGIC) + stream->offset + stream->taken);
}

static bool take(cb_sampler_stream *stream, const record *in, bool *found, cb_diag *diag) {
    switch (in->kind) {
    case CB_SAMPLER_SAMPLE:
        return is_sample(stream, in) ? take_sample(stream, in->numbers, found, diag)
                                     : fail_garbled(stream, diag);
    case CB_SAMPLER_FILE:
        return take_file(stream, in) || fail_garbled(stream, diag);
    case CB_SAMPLER_ERROR:
        return in->count > 0 ? fail_as_told(stream, in, diag) : fail_garbled(stream, diag);
    case CB_SAMPLER_END:
        stream->ended = true;
        return true;
    default:
        return take_fact(stream, in) || fail_garbled(stream, diag);
    }
}

bool cb_sampler_stream_next(cb_sampler_stream *stream, bool *found, cb_diag *diag) {
    enum { FRAMING = CB_SAMPLER_SIZE_BYTES + CB_SAMPLER_CHECKSUM_BYTES };
    record in = {0};
    for (*found = false; !*found;) {
        const uint8_t *at = (const uint8_t *)cb_buf_text(&stream->pending) + stream->taken;
        const size_t left = stream->pending.size - stream->taken;
        if (stream->pending.failed || stream->arena.failed) {
            return cb_fail_memory(diag);
        }
        const size_t size = left >= CB_SAMPLER_SIZE_BYTES ? at[0] | (size_t)at[1] << 8 : 0;
        if (size + FRAMING > CB_SAMPLER_MAX_RECORD || (left > 0 && stream->ended)) {
            return fail_garbled(stream, diag);
        }
        if (left < size + FRAMING) {
            return true;
        }
        const cb_bytes body = {at + CB_SAMPLER_SIZE_BYTES, size};
        uint32_t checksum = 0;
        memcpy(&checksum, body.data + size, sizeof checksum);
        if (checksum != cb_sampler_checksum(body.data, size) || !read_body(body, &in)) {
            return fail_garbled(stream, diag);
        }
        if (!take(stream, &in, found, diag)) {
            return false;
        }
        stream->taken += size + FRAMING;
    }
    return true;
}

void cb_sampler_stream_warn(const cb_sampler_stream *stream, cb_diag *diag) {
    static const char *const causes[CB_LOSSES] = {
        [CB_LOSS_OVERFLOW] = "the driver's ring of samples overflowed. Raise --period",
        [CB_LOSS_DRIVER_ERROR] = "the driver gave a faulty sample",
        [CB_LOSS_SATURATED] = "a counter reached its limit. Lower --period",
        [CB_LOSS_PROTECTED] = "the GPU ran protected content, which it does not count",
        [CB_LOSS_RESET] = "the driver reset its counters",
        [CB_LOSS_SUSPEND] = "the device slept",
    };
    for (size_t i = CB_LOSS_NONE + 1; i < CB_LOSSES; i++) {
        if (stream->lost[i] > 0) {
            cb_warn(diag, "%" PRIu64 " sample%s left as a gap: %s", stream->lost[i],
                    stream->lost[i] == 1 ? " is" : "s are", causes[i]);
        }
    }
}

void cb_sampler_stream_free(cb_sampler_stream *stream) {
    free(stream->columns.items);
    free(stream->constants.items);
    free(stream->slots.items);
    cb_buf_free(&stream->pending);
    cb_arena_free(&stream->arena);
    *stream = (cb_sampler_stream){0};
}
