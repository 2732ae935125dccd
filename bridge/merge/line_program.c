#include "bridge/merge/line_program.h"

#include <math.h>
#include <string.h>

/* A stretch of the coarsest input's intervals. */
typedef struct {
    const cb_intervals *pace;
    size_t first, count;
    size_t next_estimate;
    double seconds[CB_PROGRAM_BLOCK];
} block;

static void measure_block(block *at) {
    const int64_t *times = cb_points_times(&at->pace->points) + at->first;
    for (size_t i = 0; i < at->count; i++) {
        at->seconds[i] = (double)(times[i + 1] - times[i]) / 1e9;
    }
    for (; at->next_estimate < at->pace->estimated.count; at->next_estimate++) {
        const size_t index = at->pace->estimated.items[at->next_estimate];
        if (index >= at->first + at->count) {
            break;
        }
        at->seconds[index - at->first] = NAN;
    }
}

static const double *values_in_block(cb_line_input *input, const block *at) {
    const cb_points *points = &input->intervals->points, *pace = &at->pace->points;
    if (points->axis == pace->axis && points->count == pace->count) {
        return at->count == CB_PROGRAM_BLOCK
                   ? points->values + at->first
                   : memcpy(input->block, points->values + at->first, at->count * sizeof(double));
    }
    const int64_t *times = cb_points_times(pace) + at->first;
    for (size_t i = 0; i < at->count; i++) {
        input->block[i] =
            cb_points_over(points, input->amounts, &input->cursor, times[i], times[i + 1]);
    }
    return input->block;
}

bool cb_line_compute(const cb_program *program, cb_line_input *inputs, size_t count,
                     const double **by_spec, cb_points *out) {
    block at = {.pace = inputs[0].intervals};
    for (size_t i = 1; i < count; i++) {
        if (inputs[i].intervals->points.count < at.pace->points.count) {
            at.pace = inputs[i].intervals;
        }
    }
    const size_t points = at.pace->points.count;
    *out = cb_points_like(&at.pace->points);
    if (points == 0 || !cb_points_reserve(out, points)) {
        return points == 0;
    }
    for (; at.first + 1 < points; at.first += at.count) {
        const size_t left = points - 1 - at.first;
        at.count = left < CB_PROGRAM_BLOCK ? left : CB_PROGRAM_BLOCK;
        if (program->uses_interval) {
            measure_block(&at);
        }
        for (size_t i = 0; i < count; i++) {
            by_spec[inputs[i].spec] = values_in_block(&inputs[i], &at);
        }
        cb_program_run_block(program, by_spec, at.seconds, at.count, out->values + at.first);
    }
    out->values[points - 1] = NAN;
    out->count = points;
    return true;
}
