#include "catalog/sampling.h"

#include <stdlib.h>
#include <string.h>

/* Thinning by an odd number keeps both of two steps that alternate. */
enum { MOST_STEPS = 255, THINNING = 3, STEADY_PARTS = 20 };

bool cb_steps_add(cb_steps *steps, int64_t step_ns) {
    if (++steps->skipped < steps->stride) {
        return true;
    }
    steps->skipped = 0;
    if (steps->kept.count == MOST_STEPS) {
        steps->kept.count /= THINNING;
        steps->stride = (steps->stride > 0 ? steps->stride : 1) * THINNING;
        for (size_t i = 0; i < steps->kept.count; i++) {
            steps->kept.items[i] = steps->kept.items[i * THINNING];
        }
    }
    return CB_PUSH(steps->kept, step_ns);
}

static int by_value(const void *a, const void *b) {
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

void cb_steps_describe(const cb_steps *steps, cb_sampling *sampling) {
    const size_t count = steps->kept.count;
    int64_t sorted[MOST_STEPS] = {0};
    if (count > 0) {
        cb_sort(memcpy(sorted, steps->kept.items, count * sizeof *sorted), count, sizeof *sorted,
                by_value);
    }
    sampling->period_ns = sorted[count > 0 ? (count - 1) / 2 : 0];
    sampling->steady = count > 1 && sorted[count * 3 / 4] - sorted[count / 4] <=
                                        sampling->period_ns / STEADY_PARTS;
}
