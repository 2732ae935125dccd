/* A queue that yields its entries by time, and by `order` among equal times. */
#ifndef CB_BASE_HEAP_H
#define CB_BASE_HEAP_H

#include "base/array.h"

#include <stdint.h>

typedef struct {
    int64_t time_ns;
    uint64_t order;
    void *item;
} cb_heap_entry;

/* Start from {0}; release with free(heap.items). The earliest entry is items[0]. */
typedef CB_VEC(cb_heap_entry) cb_heap;

/* False without memory. */
bool cb_heap_push(cb_heap *heap, cb_heap_entry entry);
/* These two need an entry. */
cb_heap_entry cb_heap_pop(cb_heap *heap);
void cb_heap_replace_earliest(cb_heap *heap, cb_heap_entry entry);

#endif
