/* Values over time. The columns of a table are sampled at the same
 * times, so points share one axis of times for as long as they agree with it. */
#ifndef CB_CATALOG_POINTS_H
#define CB_CATALOG_POINTS_H

#include "base/array.h"

#include <stdint.h>

/* Freed with its last user. */
typedef struct {
    CB_VEC(int64_t) times;
    size_t users;
} cb_axis;

/* Start from {0}. The axis may run on past the last value. */
typedef struct {
    cb_axis *axis;
    double *values;
    size_t count, capacity;
} cb_points;

static inline const int64_t *cb_points_times(const cb_points *points) {
    return points->axis != NULL ? points->axis->times.items : NULL;
}

static inline int64_t cb_points_time(const cb_points *points, size_t index) {
    return points->axis->times.items[index];
}

/* No points yet, on the axis of `model`, which may be NULL. */
cb_points cb_points_like(const cb_points *model);
bool cb_points_same_times(const cb_points *a, const cb_points *b);
/* Whether each time after that of `first` is later than the one before. */
bool cb_points_increase(const cb_points *points, size_t first);
/* Frees `points`, and moves `successor` into their place. */
void cb_points_replace(cb_points *points, cb_points successor);
void cb_points_free(cb_points *points);

/* The rest fail only without memory. */

/* By time, and at one time numbers before NaN. They take the axis of `model` if it fits. */
bool cb_points_sort(cb_points *points, const cb_points *model);
/* For one more point, on an axis that ends where the points do or has that time next. */
bool cb_points_make_room(cb_points *points, int64_t time_ns);

static inline bool cb_points_push(cb_points *points, int64_t time_ns, double value) {
    cb_axis *axis = points->axis;
    const size_t at = points->count;
    const bool has_room = axis != NULL && at < points->capacity && at < axis->times.capacity &&
                          (at == axis->times.count || axis->times.items[at] == time_ns);
    if (!has_room) {
        if (!cb_points_make_room(points, time_ns)) {
            return false;
        }
        axis = points->axis;
    }
    if (at == axis->times.count) {
        axis->times.items[axis->times.count++] = time_ns;
    }
    points->values[points->count++] = value;
    return true;
}

#endif
