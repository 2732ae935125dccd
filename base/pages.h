/* An array of any length in bounded memory: what is not at hand is in a temporary file. */
#ifndef CB_BASE_PAGES_H
#define CB_BASE_PAGES_H

#include "base/diag.h"

#include <stddef.h>

enum { CB_PAGE_BYTES = 16384, CB_PAGES_AT_HAND = 256 };

/* Start from {0}. Every item is zero until it is changed. A failure sticks, and leaves items zero,
 * so only cb_pages_check needs a check. */
typedef struct {
    struct cb_held_page {
        uint64_t number; /* from 1 */
        bool changed;
        unsigned char *bytes;
    } held[CB_PAGES_AT_HAND];
    uint64_t count; /* of items that were appended */
    uint64_t stored_pages;
    int fd;
    int error; /* an errno value */
    union {
        max_align_t aligned;
        unsigned char bytes[128];
    } spare; /* stands in for an item after a failure */
} cb_pages;

void *cb_pages_load(cb_pages *pages, struct cb_held_page *held, uint64_t number);

/* Valid until the next call on these pages. Every call gives the same `size`, at most 128. */
static inline void *cb_pages_item(cb_pages *pages, uint64_t index, size_t size, bool to_change) {
    const uint64_t per_page = CB_PAGE_BYTES / size, number = index / per_page + 1;
    /* Scattered, as walks through the array may be any distance apart. */
    struct cb_held_page *held =
        &pages->held[(number * UINT64_C(0x9e3779b97f4a7c15) >> 32) % CB_PAGES_AT_HAND];
    if (held->number != number && cb_pages_load(pages, held, number) == NULL) {
        return pages->spare.bytes;
    }
    held->changed |= to_change;
    return held->bytes + index % per_page * size;
}

#define CB_READ(type, pages, index)                                                                \
    (*(const type *)cb_pages_item(pages, index, sizeof(type), false))
#define CB_CHANGE(type, pages, index) ((type *)cb_pages_item(pages, index, sizeof(type), true))
#define CB_APPEND(type, pages) CB_CHANGE(type, pages, (pages)->count++)

/* Moves all but a few items to the file, until they are needed again. */
void cb_pages_set_aside(cb_pages *pages);
bool cb_pages_check(const cb_pages *pages, cb_diag *diag);
void cb_pages_free(cb_pages *pages);

#endif
