#include "base/pages.h"

#include "base/sys/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool store(cb_pages *pages, const struct cb_held_page *held) {
    if (pages->stored_pages == 0) {
        pages->fd = cb_open_unnamed(cb_temporary_folder());
    }
    pages->stored_pages = held->number > pages->stored_pages ? held->number : pages->stored_pages;
    return pages->fd >= 0 &&
           cb_seek(pages->fd, (int64_t)(held->number - 1) * CB_PAGE_BYTES, SEEK_SET) >= 0 &&
           cb_write(pages->fd, held->bytes, CB_PAGE_BYTES);
}

void *cb_pages_load(cb_pages *pages, struct cb_held_page *held, uint64_t number) {
    memset(&pages->spare, 0, sizeof pages->spare);
    if (pages->error != 0) {
        return NULL;
    }
    errno = 0;
    held->bytes = held->bytes != NULL ? held->bytes : malloc(CB_PAGE_BYTES);
    if (held->bytes == NULL || (held->changed && !store(pages, held)) ||
        (number <= pages->stored_pages &&
         cb_read_at(pages->fd, held->bytes, CB_PAGE_BYTES, (number - 1) * CB_PAGE_BYTES) !=
             CB_PAGE_BYTES)) {
        pages->error = held->bytes == NULL ? ENOMEM : errno != 0 ? errno : EIO;
        held->number = 0;
        return NULL;
    }
    if (number > pages->stored_pages) {
        memset(held->bytes, 0, CB_PAGE_BYTES);
    }
    held->number = number;
    held->changed = false;
    return held->bytes;
}

void cb_pages_set_aside(cb_pages *pages) {
    enum { FEW = 1024 };
    for (size_t i = 0; i < CB_PAGES_AT_HAND && pages->count > FEW; i++) {
        if (pages->error == 0 && pages->held[i].changed && !store(pages, &pages->held[i])) {
            pages->error = errno != 0 ? errno : EIO;
        }
        free(pages->held[i].bytes);
        pages->held[i] = (struct cb_held_page){0};
    }
}

bool cb_pages_check(const cb_pages *pages, cb_diag *diag) {
    if (pages->error == ENOMEM) {
        return cb_fail_memory(diag);
    }
    return pages->error == 0 ||
           cb_fail(diag,
                   "cannot keep results in a temporary file: %s; set TMPDIR to a folder with room",
                   strerror(pages->error));
}

void cb_pages_free(cb_pages *pages) {
    for (size_t i = 0; i < CB_PAGES_AT_HAND; i++) {
        free(pages->held[i].bytes);
    }
    if (pages->stored_pages > 0 && pages->fd >= 0) {
        cb_close(pages->fd);
    }
    memset(pages, 0, sizeof *pages);
}
