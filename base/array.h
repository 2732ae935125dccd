/* Growing arrays and read-only lists. */
#ifndef CB_BASE_ARRAY_H
#define CB_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define CB_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A view of items that something else owns. */
#define CB_LIST(type)                                                                              \
    struct {                                                                                       \
        type const *items;                                                                         \
        size_t count;                                                                              \
    }

/* An owned array. Start from {0}; release with free(vec.items). */
#define CB_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef CB_LIST(const char *) cb_strings;

/* Returns `items` with room for `needed`, or `items` and `*capacity` unchanged without memory. */
void *cb_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Both are false without memory, and evaluate `vec` more than once. */
#define CB_RESERVE(vec, needed)                                                                    \
    ((needed) <= (vec).capacity ||                                                                 \
     ((vec).items = cb_grow((vec).items, &(vec).capacity, (needed), sizeof *(vec).items),          \
      (needed) <= (vec).capacity))
#define CB_PUSH(vec, ...)                                                                          \
    (CB_RESERVE(vec, (vec).count + 1) && (vec).items != NULL &&                                    \
     ((vec).items[(vec).count] = (__VA_ARGS__), ++(vec).count))

/* As qsort, but equal items keep their order, which no host's qsort promises, and so results are
 * the same on all. `items` may be NULL when there are none. */
void cb_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

bool cb_strings_contain(cb_strings list, const char *text);

#endif
