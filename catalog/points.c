#include "catalog/points.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void leave_axis(cb_points *points) {
    if (points->axis != NULL && --points->axis->users == 0) {
        free(points->axis->times.items);
        free(points->axis);
    }
    points->axis = NULL;
}

cb_points cb_points_like(const cb_points *model) {
    if (model == NULL || model->axis == NULL) {
        return (cb_points){0};
    }
    model->axis->users++;
    return (cb_points){.axis = model->axis};
}

bool cb_points_same_times(const cb_points *a, const cb_points *b) {
    return a->count == b->count &&
           (a->count == 0 || a->axis == b->axis ||
            memcmp(a->axis->times.items, b->axis->times.items, a->count * sizeof(int64_t)) == 0);
}

bool cb_points_increase(const cb_points *points, size_t first) {
    const int64_t *times = cb_points_times(points);
    size_t at = first + 1;
    while (at < points->count && times[at - 1] < times[at]) {
        at++;
    }
    return at >= points->count;
}

void cb_points_free(cb_points *points) {
    leave_axis(points);
    free(points->values);
    points->values = NULL;
    points->count = points->capacity = 0;
}

void cb_points_replace(cb_points *points, cb_points successor) {
    cb_points_free(points);
    *points = successor;
}

static bool reserve(cb_points *points, size_t count) {
    if (count > points->capacity) {
        points->values = cb_grow(points->values, &points->capacity, count, sizeof *points->values);
    }
    return count <= points->capacity;
}

static cb_axis *new_axis(size_t count, size_t room) {
    cb_axis *axis = calloc(1, sizeof *axis);
    if (axis == NULL || !CB_RESERVE(axis->times, room) || axis->times.items == NULL) {
        free(axis);
        return NULL;
    }
    axis->times.count = count;
    axis->users = 1;
    return axis;
}

/* Moves the points to an axis that ends where they do. */
static bool branch_off(cb_points *points) {
    cb_axis *own = new_axis(points->count, points->capacity);
    if (own == NULL) {
        return false;
    }
    if (points->axis != NULL && points->count > 0) {
        memcpy(own->times.items, points->axis->times.items, points->count * sizeof(int64_t));
    }
    leave_axis(points);
    points->axis = own;
    return true;
}

bool cb_points_make_room(cb_points *points, int64_t time_ns) {
    const size_t at = points->count;
    const bool agrees = points->axis != NULL &&
                        (at == points->axis->times.count || cb_points_time(points, at) == time_ns);
    return reserve(points, at + 1) && (agrees || branch_off(points)) &&
           CB_RESERVE(points->axis->times, at + 1);
}

typedef struct {
    int64_t time_ns;
    double value;
} point;

static point point_at(const cb_points *points, size_t index) {
    return (point){cb_points_time(points, index), points->values[index]};
}

static int compare_points(const void *left, const void *right) {
    const point *a = left, *b = right;
    if (a->time_ns != b->time_ns) {
        return a->time_ns < b->time_ns ? -1 : 1;
    }
    return (isnan(a->value) != 0) - (isnan(b->value) != 0);
}

static bool is_sorted(const cb_points *points) {
    for (size_t i = 1; i < points->count; i++) {
        const point earlier = point_at(points, i - 1), later = point_at(points, i);
        if (compare_points(&earlier, &later) > 0) {
            return false;
        }
    }
    return true;
}

bool cb_points_sort(cb_points *points, const cb_points *model) {
    if (is_sorted(points)) {
        return true;
    }
    const size_t count = points->count;
    point *all = calloc(count, sizeof *all);
    if (all == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        all[i] = point_at(points, i);
    }
    cb_points_free(points);
    points->axis = cb_points_like(model).axis;
    cb_sort(all, count, sizeof *all, compare_points);
    bool ok = reserve(points, count + 1);
    for (size_t i = 0; ok && i < count; i++) {
        ok = cb_points_push(points, all[i].time_ns, all[i].value);
    }
    free(all);
    return ok;
}
