#include "base/block_writer.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#ifndef RWF_DONTCACHE
#define RWF_DONTCACHE 0x80 /* from Linux 6.14's linux/fs.h */
#endif

/* Past this, a file's pages are released once they are on disk. Finding fresh ones for gigabytes
 * takes longer than all other work, and pushes the input out of the cache. */
enum { CACHED_BYTES = 16 << 20 };

static void write_file(cb_block_writer *writer) {
    struct iovec rest = {(void *)writer->pending, writer->pending_size};
    while (rest.iov_len > 0 && writer->error == 0) {
        const bool uncached = writer->offset > CACHED_BYTES && !writer->stays_cached;
        const ssize_t done =
            pwritev2(fileno(writer->output->stream), &rest, 1, -1, uncached ? RWF_DONTCACHE : 0);
        if (done > 0) {
            rest = (struct iovec){(char *)rest.iov_base + done, rest.iov_len - (size_t)done};
        } else if (uncached) {
            writer->stays_cached = true; /* any other fault shows again on the plain write */
        } else {
            writer->error = done < 0 ? errno : EIO;
        }
    }
}

static void *write_on_thread(void *writer) {
    write_file(writer);
    return NULL;
}

static void wait_for_thread(cb_block_writer *writer) {
    if (writer->busy) {
        pthread_join(writer->thread, NULL);
        writer->busy = false;
    }
}

/* The caller's own stream, a pipe and a device are written on the caller's thread. */
static void start_writing(cb_block_writer *writer, const void *bytes, size_t size, bool may_wait) {
    writer->pending = bytes;
    writer->pending_size = size;
    writer->offset += size;
    if (writer->output->target != NULL) {
        writer->busy =
            !may_wait && pthread_create(&writer->thread, NULL, write_on_thread, writer) == 0;
        if (!writer->busy) {
            write_file(writer);
        }
        return;
    }
    errno = 0;
    if (size > 0 && writer->error == 0 && fwrite(bytes, 1, size, writer->output->stream) != size) {
        writer->error = errno != 0 ? errno : EIO;
    }
}

static bool is_sound(cb_block_writer *writer, cb_diag *diag) {
    wait_for_thread(writer);
    return (!writer->buffer.failed || cb_fail_memory(diag)) &&
           (writer->error == 0 || cb_output_fail(writer->output, writer->error, diag));
}

bool cb_blocks_send(cb_block_writer *writer, cb_diag *diag) {
    if (!is_sound(writer, diag)) {
        return false;
    }
    const cb_buf full = writer->buffer;
    const size_t kept = (writer->offset + full.size) % CB_BLOCK_BYTES;
    writer->buffer = writer->spare;
    writer->spare = full;
    cb_buf_clear(&writer->buffer);
    cb_buf_append(&writer->buffer, full.data + full.size - kept, kept);
    start_writing(writer, full.data, full.size - kept, false);
    return true;
}

bool cb_blocks_flush(cb_block_writer *writer, const void *bytes, size_t size, cb_diag *diag) {
    if (!is_sound(writer, diag)) {
        return false;
    }
    start_writing(writer, writer->buffer.data, writer->buffer.size, true);
    start_writing(writer, bytes, size, true);
    cb_buf_clear(&writer->buffer);
    return is_sound(writer, diag);
}

void cb_blocks_free(cb_block_writer *writer) {
    wait_for_thread(writer);
    cb_buf_free(&writer->buffer);
    cb_buf_free(&writer->spare);
}
