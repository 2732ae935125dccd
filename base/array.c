#include "base/array.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_ARRAY_BYTES = 4 << 20 };

/* Faulting in small pages takes as long as parsing what fills them. The advice covers the whole
 * block, as realloc would have to copy one that is split. */
static void prefer_huge_pages(void *block) {
    const size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
}

void *cb_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = *capacity + *capacity / 2 + 8;
    if (wanted < needed) {
        wanted = needed;
    }
    void *grown = reallocarray(items, wanted, item_size);
    if (grown == NULL) {
        return items;
    }
    if (wanted * item_size >= HUGE_ARRAY_BYTES) {
        prefer_huge_pages(grown);
    }
    *capacity = wanted;
    return grown;
}

bool cb_strings_contain(cb_strings list, const char *text) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], text) == 0) {
            return true;
        }
    }
    return false;
}
