/* Writes an output that may be gigabytes long. The kernel's share of that takes as long as making
 * the bytes, so full blocks queue for a second thread while the next are filled. */
#ifndef CB_BASE_BLOCK_WRITER_H
#define CB_BASE_BLOCK_WRITER_H

#include "base/file.h"

#include <pthread.h>

enum {
    CB_BLOCK_BYTES = 512 << 10, /* writes that end on a multiple let the kernel use large pages */
    CB_QUEUED_BLOCKS = 16,      /* enough to cover the time that a thread takes to wake */
};

/* Append to `buffer`. Nothing else may write to the output. */
typedef struct {
    cb_buf buffer;

    cb_output *output;
    bool threaded;
    pthread_t thread;
    /* The lock guards the rest, but for the blocks in the queue, which are the thread's. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cb_buf queue[CB_QUEUED_BLOCKS];
    uint64_t sent, written; /* blocks */
    bool closing;
    int error;
} cb_block_writer;

/* Do not move it afterwards. */
void cb_blocks_open(cb_block_writer *writer, cb_output *output);

/* Starts to write the buffer's whole blocks. A fault may show only on a later call. */
bool cb_blocks_send(cb_block_writer *writer, cb_diag *diag);

static inline bool cb_blocks_send_if_full(cb_block_writer *writer, cb_diag *diag) {
    return (writer->buffer.size < CB_BLOCK_BYTES && !writer->buffer.failed) ||
           cb_blocks_send(writer, diag);
}

/* Appends any number of bytes, without holding more than a few blocks. */
bool cb_blocks_append(cb_block_writer *writer, const void *bytes, size_t size, cb_diag *diag);
/* Writes the rest if `ok`, waits for that, and frees the writer. False unless all is written. */
bool cb_blocks_close(cb_block_writer *writer, bool ok, cb_diag *diag);

#endif
