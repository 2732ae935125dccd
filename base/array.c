#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *cb_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = *capacity + *capacity / 2 + 8;
    if (wanted < needed) {
        wanted = needed;
    }
    void *grown = wanted <= SIZE_MAX / item_size ? realloc(items, wanted * item_size) : NULL;
    if (grown == NULL) {
        return items;
    }
    *capacity = wanted;
    return grown;
}

/* `spare` has room for the first half. */
static void merge_sort(char *items, size_t count, size_t size, char *spare,
                       int (*compare)(const void *, const void *)) {
    if (count < 2) {
        return;
    }
    char *right = items + count / 2 * size;
    merge_sort(items, count / 2, size, spare, compare);
    merge_sort(right, count - count / 2, size, spare, compare);
    if (compare(right - size, right) <= 0) {
        return;
    }
    const char *const end = items + count * size;
    memcpy(spare, items, count / 2 * size);
    for (; items < right; items += size) {
        char **next = right < end && compare(spare, right) > 0 ? &right : &spare;
        memcpy(items, *next, size);
        *next += size;
    }
}

void cb_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *)) {
    if (count < 2) {
        return;
    }
    char *spare = malloc(count / 2 * item_size);
    if (spare != NULL) {
        merge_sort(items, count, item_size, spare, compare);
    } else {
        qsort(items, count, item_size, compare);
    }
    free(spare);
}

bool cb_strings_contain(cb_strings list, const char *text) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], text) == 0) {
            return true;
        }
    }
    return false;
}
