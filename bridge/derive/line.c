#include "bridge/derive/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct cb_derivation {
    cb_program program; /* its inputs are places in `columns` */
    const double **columns;
    cb_points own_times; /* an outline: intervals are as long as before any alignment */
    CB_LIST(size_t) estimated;
    cb_arena arena;
} cb_derivation;

static int by_spec(const void *spec, const void *input) {
    const uint32_t left = *(const uint32_t *)spec, right = ((const cb_line_input *)input)->spec;
    return (left > right) - (left < right);
}

static cb_program renumber(const cb_program *program, const cb_line_input *inputs, size_t count,
                           cb_arena *arena) {
    cb_op *ops = cb_arena_copy(arena, program->ops.items, program->ops.count, sizeof *ops);
    for (size_t i = 0; ops != NULL && i < program->ops.count; i++) {
        if (ops[i].code == CB_OP_INPUT) {
            const cb_line_input *input =
                bsearch(&ops[i].input, inputs, count, sizeof *inputs, by_spec);
            ops[i].input = (uint32_t)(input - inputs);
        }
    }
    return (cb_program){{ops, program->ops.count}, .uses_interval = program->uses_interval};
}

static const double *average_over(const cb_points *pace, const cb_line_input *input,
                                  cb_arena *arena) {
    double *values = cb_arena_alloc(arena, pace->count, sizeof *values);
    for (size_t i = 0, cursor = 0; values != NULL && i + 1 < pace->count; i++) {
        values[i] = cb_points_over(&input->intervals->points, input->amounts, &cursor,
                                   cb_points_time(pace, i), cb_points_time(pace, i + 1));
    }
    return values;
}

bool cb_line_derive(cb_line *line, const cb_program *program, const cb_line_input *inputs,
                    size_t count) {
    const cb_intervals *pace = inputs[0].intervals;
    for (size_t i = 1; i < count; i++) {
        pace = inputs[i].intervals->points.count < pace->points.count ? inputs[i].intervals : pace;
    }
    *line = (cb_line){cb_points_outline(&pace->points), calloc(1, sizeof *line->derivation)};
    cb_derivation *made = line->derivation;
    if (made == NULL) {
        return false;
    }
    made->program = renumber(program, inputs, count, &made->arena);
    made->columns = cb_arena_alloc(&made->arena, count, sizeof *made->columns);
    made->own_times = cb_points_outline(&pace->points);
    made->estimated.count = program->uses_interval ? pace->estimated.count : 0;
    made->estimated.items =
        cb_arena_copy(&made->arena, pace->estimated.items, made->estimated.count, sizeof(size_t));
    bool averaged = false;
    for (size_t i = 0; made->columns != NULL && i < count; i++) {
        const cb_points *points = &inputs[i].intervals->points;
        const bool in_step = cb_points_same_times(points, &pace->points);
        made->columns[i] =
            in_step ? points->values : average_over(&pace->points, &inputs[i], &made->arena);
        averaged |= !in_step;
    }
    /* Averages would take more memory than the results. */
    return !made->arena.failed && (!averaged || cb_line_settle(line));
}

static void drop_derivation(cb_line *line) {
    if (line->derivation != NULL) {
        cb_points_free(&line->derivation->own_times);
        cb_arena_free(&line->derivation->arena);
        free(line->derivation);
        line->derivation = NULL;
    }
}

bool cb_line_settle(cb_line *line) {
    cb_points *points = &line->points;
    if (line->derivation != NULL && points->count > 0) {
        if (!cb_points_reserve(points, points->count)) {
            return false;
        }
        for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
            memcpy(points->values + block.first, block.values, block.count * sizeof(double));
        }
        points->values[points->count - 1] = NAN;
    }
    drop_derivation(line);
    return true;
}

void cb_line_free(cb_line *line) {
    drop_derivation(line);
    cb_points_free(&line->points);
}

/* No rate may rest on a length that is only estimated. */
static void measure(const cb_derivation *derivation, size_t first, size_t count, double *seconds) {
    const int64_t *times = cb_points_times(&derivation->own_times) + first;
    int64_t length_ns = 0;
    double length_s = 0;
    for (size_t i = 0; i < count; i++) {
        if (times[i + 1] - times[i] != length_ns) { /* seldom, and dividing is slow */
            length_ns = times[i + 1] - times[i];
            length_s = (double)length_ns / 1e9;
        }
        seconds[i] = length_s;
    }
    const size_t *estimated = derivation->estimated.items;
    size_t at = 0;
    for (size_t end = derivation->estimated.count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (estimated[middle] < first) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; at < derivation->estimated.count && estimated[at] < first + count; at++) {
        seconds[estimated[at] - first] = NAN;
    }
}

const double *cb_line_values(const cb_line *line, size_t first, size_t count, double *room) {
    const cb_derivation *derivation = line->derivation;
    if (derivation == NULL) {
        return line->points.values + first;
    }
    double seconds[CB_PROGRAM_BLOCK] = {0};
    if (derivation->program.uses_interval) {
        measure(derivation, first, count, seconds);
    }
    cb_program_run_block(&derivation->program, derivation->columns, first, count, seconds, room);
    return room;
}

bool cb_line_next(cb_line_block *block) {
    const cb_points *points = &block->line->points;
    block->first += block->count;
    if (block->first + 1 >= points->count) {
        return false;
    }
    const size_t left = points->count - 1 - block->first;
    block->count = left < CB_PROGRAM_BLOCK ? left : CB_PROGRAM_BLOCK;
    block->times = cb_points_times(points) + block->first;
    block->values = cb_line_values(block->line, block->first, block->count, block->room);
    return true;
}

bool cb_line_has_value(const cb_line *line) {
    for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
        for (size_t i = 0; i < block.count; i++) {
            if (!isnan(block.values[i])) {
                return true;
            }
        }
    }
    return false;
}
