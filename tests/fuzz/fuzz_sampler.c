/* Any bytes as the sampler's stream, in pieces; and again with each checksum mended, as a file. */
#include "bridge/context.h"
#include "bridge/input/sampler.h"

#include <stdlib.h>
#include <string.h>

enum { FRAMING = CB_SAMPLER_SIZE_BYTES + CB_SAMPLER_CHECKSUM_BYTES, PIECE = 37 };

static void read_in_pieces(const uint8_t *data, size_t size) {
    cb_sampler_stream stream = {0};
    cb_diag diag = {0};
    int64_t latest_ns = 0;
    bool ok = true;
    for (size_t at = 0; ok && at < size; at += PIECE) {
        cb_sampler_stream_add(&stream, data + at, size - at < PIECE ? size - at : PIECE);
        for (bool found = true; ok && found;) {
            ok = cb_sampler_stream_next(&stream, &found, &diag);
            if (ok && found &&
                (stream.range.start_ns < latest_ns || cb_range_ns(stream.range) <= 0)) {
                abort();
            }
            latest_ns = stream.range.end_ns;
        }
    }
    if (stream.pending.size > CB_SAMPLER_MAX_RECORD + PIECE || (!ok && diag.message[0] == '\0')) {
        abort();
    }
    cb_sampler_stream_free(&stream);
}

static void mend_checksums(uint8_t *at, const uint8_t *end) {
    for (size_t size = 0; end - at >= FRAMING; at += size + FRAMING) {
        size = at[0] | (size_t)at[1] << 8;
        if (size + FRAMING > (size_t)(end - at)) {
            return;
        }
        const uint32_t checksum = cb_sampler_checksum(at + CB_SAMPLER_SIZE_BYTES, size);
        memcpy(at + CB_SAMPLER_SIZE_BYTES + size, &checksum, sizeof checksum);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t magic = strlen(CB_SAMPLER_MAGIC);
    cb_buf file = {0};
    cb_input input = {0};
    cb_counters counters = {0};
    cb_diag diag = {0};
    read_in_pieces(data, size);
    cb_buf_puts(&file, CB_SAMPLER_MAGIC);
    cb_buf_append(&file, data, size);
    mend_checksums((uint8_t *)file.data + magic, (uint8_t *)file.data + file.size);
    read_in_pieces((uint8_t *)file.data + magic, size);
    if (cb_input_from_bytes(&input, "fuzz", file.data, file.size, &diag)) {
        cb_sampler_load(&input, &cb_builtin_catalog, (cb_track){0}, &(cb_gpu_info){0}, &counters,
                        &(bool){false}, &diag);
    }
    cb_counters_free(&counters);
    cb_input_close(&input);
    cb_buf_free(&file);
    return 0;
}
