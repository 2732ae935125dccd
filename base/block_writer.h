/* Writes an output that may be gigabytes long. The kernel's share of that takes as long as making
 * the bytes, so one block is written on another thread while the next is filled. */
#ifndef CB_BASE_BLOCK_WRITER_H
#define CB_BASE_BLOCK_WRITER_H

#include "base/file.h"

#include <pthread.h>

/* Writes that end on a multiple of this let the kernel fill whole large pages. */
enum { CB_BLOCK_BYTES = 2 << 20 };

/* Set `output` in a zeroed struct, and append to `buffer`. Nothing else may write to the output. */
typedef struct {
    cb_output *output;
    cb_buf buffer;

    uint64_t offset; /* of the buffer in the output */
    cb_buf spare;
    pthread_t thread;
    bool busy; /* the thread runs, and owns the rest */
    const char *pending;
    size_t pending_size;
    bool stays_cached; /* the kernel or the file system cannot write past the page cache */
    int error;
} cb_block_writer;

/* Starts to write the buffer's whole blocks. A fault may show only on a later call. */
bool cb_blocks_send(cb_block_writer *writer, cb_diag *diag);

static inline bool cb_blocks_send_if_full(cb_block_writer *writer, cb_diag *diag) {
    return (writer->buffer.size < CB_BLOCK_BYTES && !writer->buffer.failed) ||
           cb_blocks_send(writer, diag);
}

/* Writes all of the buffer, and then `size` more bytes without copying them, and waits for that. */
bool cb_blocks_flush(cb_block_writer *writer, const void *bytes, size_t size, cb_diag *diag);
/* Call it before the output is committed or discarded. */
void cb_blocks_free(cb_block_writer *writer);

#endif
