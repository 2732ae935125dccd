/* A window of bytes that slides over a file or over a packet's payload, decompressing it. */
#ifndef CB_BRIDGE_PERFETTO_STREAM_H
#define CB_BRIDGE_PERFETTO_STREAM_H

#include "base/file.h"
#include "bridge/perfetto/wire.h"

#include <zlib.h>
#include <zstd.h>

/* All the streams of one file may together yield the allowance plus the ratio times its bytes. */
enum { CB_EXPANSION_ALLOWANCE = 128 << 20, CB_EXPANSION_RATIO = 500 };

typedef enum { CB_CODEC_NONE, CB_CODEC_DEFLATE, CB_CODEC_ZSTD } cb_codec;

typedef struct {
    uint64_t read, expanded;
} cb_byte_stream_totals;

/* Start from {0}. It may be opened many times, and keeps its memory in between. */
typedef struct {
    cb_bytes window; /* take from its front */
    bool ended;      /* nothing follows the window */
    bool unfinished; /* the compressed data has not reached its end mark */
    cb_codec codec;
    const cb_input *file; /* NULL over a payload */
    cb_byte_stream_totals *totals;
    cb_bytes packed;
    CB_VEC(uint8_t) storage, chunk;
    z_stream zlib;
    bool zlib_ready;
    ZSTD_DStream *zstd;
} cb_byte_stream;

/* Knows gzip and zstd by their first bytes. Errors here name no file. */
bool cb_byte_stream_open_file(cb_byte_stream *stream, const cb_input *file,
                              cb_byte_stream_totals *totals, cb_diag *diag);
bool cb_byte_stream_open_bytes(cb_byte_stream *stream, cb_bytes packed, cb_codec codec,
                               cb_byte_stream_totals *totals, cb_diag *diag);
/* Grows the window to at least `size` bytes, unless the stream ends first. The window may move. */
bool cb_byte_stream_fill(cb_byte_stream *stream, size_t size, cb_diag *diag);
void cb_byte_stream_free(cb_byte_stream *stream);

#endif
