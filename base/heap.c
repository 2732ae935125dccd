#include "base/heap.h"

static bool precedes(const cb_heap_entry *a, const cb_heap_entry *b) {
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

bool cb_heap_push(cb_heap *heap, cb_heap_entry entry) {
    size_t at = heap->count;
    if (!CB_PUSH(*heap, entry)) {
        return false;
    }
    for (; at > 0 && precedes(&entry, &heap->items[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = entry;
    return true;
}

void cb_heap_replace_earliest(cb_heap *heap, cb_heap_entry entry) {
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && precedes(&heap->items[child + 1], &heap->items[child]);
        if (!precedes(&heap->items[child], &entry)) {
            break;
        }
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = entry;
}

cb_heap_entry cb_heap_pop(cb_heap *heap) {
    const cb_heap_entry earliest = heap->items[0];
    heap->count--;
    cb_heap_replace_earliest(heap, heap->items[heap->count]);
    return earliest;
}
