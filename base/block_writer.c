#include "base/block_writer.h"

#include <errno.h>
#include <sys/uio.h>

#ifndef RWF_DONTCACHE
#define RWF_DONTCACHE 0x80 /* from Linux 6.14's linux/fs.h */
#endif

/* Past these, a file's pages are released once they are on disk. Finding fresh ones for gigabytes
 * takes longer than all other work, and pushes the input out of the cache. */
enum { CACHED_BLOCKS = 32 };

/* 0 or an errno. Clears `flags` if the kernel or the file system lacks them. */
static int write_block(int fd, const cb_buf *block, int *flags) {
    for (struct iovec rest = {block->data, block->size}; rest.iov_len > 0;) {
        const ssize_t done = pwritev2(fd, &rest, 1, -1, *flags);
        if (done > 0) {
            rest = (struct iovec){(char *)rest.iov_base + done, rest.iov_len - (size_t)done};
        } else if (*flags != 0) {
            *flags = 0; /* any other fault shows again */
        } else {
            return done < 0 ? errno : EIO;
        }
    }
    return 0;
}

static void *write_queue(void *user) {
    cb_block_writer *writer = user;
    int flags = 0;
    pthread_mutex_lock(&writer->lock);
    while (writer->error == 0 && (writer->written < writer->sent || !writer->closing)) {
        if (writer->written == writer->sent) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        const cb_buf *block = &writer->queue[writer->written % CB_QUEUED_BLOCKS];
        flags = writer->written == CACHED_BLOCKS ? RWF_DONTCACHE : flags;
        pthread_mutex_unlock(&writer->lock);
        const int error = write_block(fileno(writer->output->stream), block, &flags);
        pthread_mutex_lock(&writer->lock);
        writer->error = error;
        writer->written++;
        pthread_cond_signal(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

void cb_blocks_open(cb_block_writer *writer, cb_output *output) {
    *writer = (cb_block_writer){
        .output = output, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    /* The caller's own stream, a pipe and a device are written on the caller's thread. So is a file
     * where no thread can be had, as under a cap on memory. */
    writer->threaded =
        output->target != NULL && pthread_create(&writer->thread, NULL, write_queue, writer) == 0;
}

/* These two leave the last `kept` bytes in the buffer, and give 0 or an errno. */

static int enqueue(cb_block_writer *writer, size_t kept) {
    pthread_mutex_lock(&writer->lock);
    while (writer->error == 0 && writer->sent - writer->written == CB_QUEUED_BLOCKS) {
        pthread_cond_wait(&writer->changed, &writer->lock);
    }
    const int error = writer->error;
    if (error == 0) {
        cb_buf *place = &writer->queue[writer->sent++ % CB_QUEUED_BLOCKS], block = writer->buffer;
        block.size -= kept;
        writer->buffer = *place;
        *place = block;
        cb_buf_clear(&writer->buffer);
        cb_buf_append(&writer->buffer, cb_buf_text(&block) + block.size, kept);
        pthread_cond_signal(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return error;
}

static int write_now(cb_block_writer *writer, size_t kept) {
    const size_t size = writer->buffer.size - kept;
    errno = 0;
    if (fwrite(cb_buf_text(&writer->buffer), 1, size, writer->output->stream) != size) {
        return errno != 0 ? errno : EIO;
    }
    cb_buf_drop_front(&writer->buffer, size);
    return 0;
}

static bool send_all_but(cb_block_writer *writer, size_t kept, cb_diag *diag) {
    if (writer->buffer.failed) {
        return cb_fail_memory(diag);
    }
    const int error = writer->threaded ? enqueue(writer, kept) : write_now(writer, kept);
    return error == 0 || cb_output_fail(writer->output, error, diag);
}

bool cb_blocks_send(cb_block_writer *writer, cb_diag *diag) {
    return send_all_but(writer, writer->buffer.size % CB_BLOCK_BYTES, diag);
}

bool cb_blocks_append(cb_block_writer *writer, const void *bytes, size_t size, cb_diag *diag) {
    bool ok = true;
    for (size_t done = 0, part; ok && done < size; done += part) {
        part = size - done < CB_BLOCK_BYTES ? size - done : CB_BLOCK_BYTES;
        cb_buf_append(&writer->buffer, (const char *)bytes + done, part);
        ok = cb_blocks_send_if_full(writer, diag);
    }
    return ok;
}

bool cb_blocks_close(cb_block_writer *writer, bool ok, cb_diag *diag) {
    ok = ok && send_all_but(writer, 0, diag);
    if (writer->threaded) {
        pthread_mutex_lock(&writer->lock);
        writer->closing = true;
        pthread_cond_signal(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        pthread_join(writer->thread, NULL);
    }
    cb_buf_free(&writer->buffer);
    for (size_t i = 0; i < CB_QUEUED_BLOCKS; i++) {
        cb_buf_free(&writer->queue[i]);
    }
    return ok && (writer->error == 0 || cb_output_fail(writer->output, writer->error, diag));
}
