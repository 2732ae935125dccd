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

bool cb_strings_contain(cb_strings list, const char *text) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], text) == 0) {
            return true;
        }
    }
    return false;
}
