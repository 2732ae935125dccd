#include "bridge/perfetto/stream.h"

#include "base/sys/files.h"

#include <errno.h>
#include <stdlib.h>

/* Both are small enough to stay in the processor's cache. */
enum { WINDOW_BYTES = 128 << 10, CHUNK_BYTES = 32 << 10 };
enum { ZLIB_OR_GZIP_HEADER = 32 };

static bool start_codec(cb_byte_stream *stream, cb_codec codec, cb_byte_stream_totals *totals,
                        cb_diag *diag) {
    stream->window = (cb_bytes){0};
    stream->ended = false;
    stream->unfinished = false;
    stream->codec = codec;
    stream->totals = totals;
    if (codec == CB_CODEC_DEFLATE) {
        stream->zlib_ready = stream->zlib_ready ||
                             inflateInit2(&stream->zlib, MAX_WBITS + ZLIB_OR_GZIP_HEADER) == Z_OK;
        return stream->zlib_ready || cb_fail_memory(diag);
    }
    if (codec == CB_CODEC_ZSTD && stream->zstd == NULL) {
        stream->zstd = ZSTD_createDStream();
        return stream->zstd != NULL || cb_fail_memory(diag);
    }
    return true;
}

bool cb_byte_stream_open_file(cb_byte_stream *stream, const cb_input *file,
                              cb_byte_stream_totals *totals, cb_diag *diag) {
    uint8_t magic[4] = {0};
    if (cb_read_at(file->fd, magic, sizeof magic, 0) < 0) {
        return cb_fail(diag, "cannot read: %s", strerror(errno));
    }
    const cb_codec codec = memcmp(magic, "\x1f\x8b", 2) == 0           ? CB_CODEC_DEFLATE
                           : memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 ? CB_CODEC_ZSTD
                                                                       : CB_CODEC_NONE;
    stream->file = file;
    stream->packed = (cb_bytes){0};
    return start_codec(stream, codec, totals, diag);
}

bool cb_byte_stream_open_bytes(cb_byte_stream *stream, cb_bytes packed, cb_codec codec,
                               cb_byte_stream_totals *totals, cb_diag *diag) {
    stream->file = NULL;
    stream->packed = packed;
    return start_codec(stream, codec, totals, diag);
}

/* Stops at the size that the file had when it was opened, so that every pass sees the same bytes.
 */
static bool read_file(cb_byte_stream *stream, uint8_t *to, size_t room, size_t *got,
                      cb_diag *diag) {
    const uint64_t left = stream->file->size - stream->totals->read;
    const int64_t size =
        cb_read_at(stream->file->fd, to, left < room ? (size_t)left : room, stream->totals->read);
    if (size < 0 || (size == 0 && left > 0)) {
        return cb_fail(diag, "cannot read: %s",
                       size < 0 ? strerror(errno) : "it shrank while being read");
    }
    *got = (size_t)size;
    stream->totals->read += *got;
    return true;
}

static bool run_zlib(cb_byte_stream *stream, uint8_t *to, size_t room, size_t *got, cb_diag *diag) {
    z_stream *zlib = &stream->zlib;
    if (!stream->unfinished) {
        inflateReset(zlib);
    }
    zlib->next_in = (Bytef *)stream->packed.data;
    zlib->avail_in = (uInt)stream->packed.size;
    zlib->next_out = to;
    zlib->avail_out = (uInt)room;
    const int status = inflate(zlib, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        return cb_fail(diag, "its compressed data is corrupt (%s); copy the trace again",
                       zlib->msg != NULL ? zlib->msg : zError(status));
    }
    cb_take(&stream->packed, stream->packed.size - zlib->avail_in);
    *got = room - zlib->avail_out;
    stream->unfinished = status != Z_STREAM_END;
    return true;
}

static bool run_zstd(cb_byte_stream *stream, void *to, size_t room, size_t *got, cb_diag *diag) {
    ZSTD_inBuffer in = {stream->packed.data, stream->packed.size, 0};
    ZSTD_outBuffer out = {to, room, 0};
    const size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    if (ZSTD_isError(status)) {
        return cb_fail(diag, "its compressed data is corrupt (%s); copy the trace again",
                       ZSTD_getErrorName(status));
    }
    cb_take(&stream->packed, in.pos);
    *got = out.pos;
    stream->unfinished = status != 0;
    return true;
}

static bool next_chunk(cb_byte_stream *stream, cb_diag *diag) {
    if (!CB_RESERVE(stream->chunk, CHUNK_BYTES)) {
        return cb_fail_memory(diag);
    }
    stream->packed.data = stream->chunk.items;
    return read_file(stream, stream->chunk.items, CHUNK_BYTES, &stream->packed.size, diag);
}

/* Gives no bytes only at the end. */
static bool expand(cb_byte_stream *stream, uint8_t *to, size_t room, size_t *got, cb_diag *diag) {
    for (bool dry = false; *got == 0 && !dry;) {
        if (stream->packed.size == 0 && stream->file != NULL && !next_chunk(stream, diag)) {
            return false;
        }
        dry = stream->packed.size == 0;
        if (dry && !stream->unfinished) {
            return true;
        }
        if (!(stream->codec == CB_CODEC_ZSTD ? run_zstd(stream, to, room, got, diag)
                                             : run_zlib(stream, to, room, got, diag))) {
            return false;
        }
    }
    cb_byte_stream_totals *totals = stream->totals;
    totals->expanded += *got;
    if (totals->expanded > CB_EXPANSION_ALLOWANCE + CB_EXPANSION_RATIO * totals->read) {
        return cb_fail(diag,
                       "decompresses to more than the limit of %d MiB plus %d times its size; if "
                       "it is a real trace, decompress it first",
                       CB_EXPANSION_ALLOWANCE >> 20, CB_EXPANSION_RATIO);
    }
    return true;
}

bool cb_byte_stream_fill(cb_byte_stream *stream, size_t size, cb_diag *diag) {
    size_t held = stream->window.size;
    if (held >= size || stream->ended) {
        return true;
    }
    if (held > 0) {
        memmove(stream->storage.items, stream->window.data, held);
    }
    while (held < size && !stream->ended) {
        /* Memory grows with the bytes that arrive, not with the size that a packet claims. */
        size_t got = 0;
        if (!CB_RESERVE(stream->storage, held + WINDOW_BYTES)) {
            return cb_fail_memory(diag);
        }
        uint8_t *to = stream->storage.items + held;
        if (!(stream->codec == CB_CODEC_NONE ? read_file(stream, to, WINDOW_BYTES, &got, diag)
                                             : expand(stream, to, WINDOW_BYTES, &got, diag))) {
            return false;
        }
        held += got;
        stream->ended = got == 0;
    }
    stream->window = (cb_bytes){stream->storage.items, held};
    return true;
}

void cb_byte_stream_free(cb_byte_stream *stream) {
    if (stream->zlib_ready) {
        inflateEnd(&stream->zlib);
    }
    ZSTD_freeDStream(stream->zstd);
    free(stream->storage.items);
    free(stream->chunk.items);
    *stream = (cb_byte_stream){0};
}
