#include "bridge/write/spool.h"

#include <errno.h>
#include <string.h>

enum { TAIL_BYTES = 2 << 20 };

static void end_run(cb_spool *spool) {
    if (spool->tail.size > spool->run_start) {
        cb_sorter_add(&spool->runs,
                      (cb_record){.group = (int64_t)spool->window,
                                  .key = (int64_t)(spool->file.size + spool->run_start),
                                  .a = (int64_t)(spool->tail.size - spool->run_start)});
    }
    spool->run_start = spool->tail.size;
}

cb_buf *cb_spool_for(cb_spool *spool, size_t window) {
    if (window != spool->window) {
        end_run(spool);
        spool->window = window;
    }
    return &spool->tail;
}

bool cb_spool_drain_if_full(cb_spool *spool, cb_diag *diag) {
    if (spool->tail.failed) {
        return cb_fail_memory(diag);
    }
    if (spool->tail.size < TAIL_BYTES) {
        return true;
    }
    end_run(spool);
    const bool ok =
        (spool->file.name != NULL || cb_input_create(&spool->file, "added samples", diag)) &&
        cb_input_append(&spool->file, spool->tail.data, spool->tail.size, diag);
    cb_buf_clear(&spool->tail);
    spool->run_start = 0;
    return ok;
}

static bool copy_run(const cb_spool *spool, uint64_t offset, size_t size, cb_buf *out,
                     cb_diag *diag) {
    if (offset >= spool->file.size) {
        cb_buf_append(out, spool->tail.data + (offset - spool->file.size), size);
    } else if (cb_buf_reserve(out, size)) {
        if (cb_read_at(spool->file.fd, out->data + out->size, size, offset) != (int64_t)size) {
            return cb_fail(diag, "cannot read a temporary file: %s", strerror(errno));
        }
        out->data[out->size += size] = '\0';
    }
    return true;
}

bool cb_spool_replay(cb_spool *spool, size_t window, cb_output *output, cb_buf *out,
                     cb_diag *diag) {
    bool ok = !spool->tail.failed || cb_fail_memory(diag);
    if (ok && !spool->replaying) {
        spool->replaying = true;
        end_run(spool);
        ok = cb_sorter_rewind(&spool->runs, diag);
        spool->has_next = ok && cb_sorter_next(&spool->runs, &spool->next);
    }
    while (ok && spool->has_next && (size_t)spool->next.group <= window) {
        ok = copy_run(spool, (uint64_t)spool->next.key, (size_t)spool->next.a, out, diag) &&
             cb_output_drain_if_full(output, out, diag);
        spool->has_next = cb_sorter_next(&spool->runs, &spool->next);
    }
    return ok && cb_sorter_check(&spool->runs, diag);
}

void cb_spool_free(cb_spool *spool) {
    cb_input_close(&spool->file);
    cb_buf_free(&spool->tail);
    cb_sorter_free(&spool->runs);
}
