#include "catalog/program.h"

#include <math.h>
#include <string.h>

double cb_program_run(const cb_program *program, const double *values, double interval_s) {
    double below[CB_PROGRAM_MAX_STACK], top = NAN;
    size_t depth = 0;
    for (size_t i = 0; i < program->ops.count; i++) {
        const cb_op *op = &program->ops.items[i];
        if (op->code <= CB_OP_INTERVAL) {
            below[depth++] = top;
            top = op->code == CB_OP_INPUT    ? values[op->input]
                  : op->code == CB_OP_NUMBER ? op->number
                                             : interval_s;
        } else if (depth > 0) {
            top = cb_op_apply(op->code, below[--depth], top);
        }
    }
    return isfinite(top) ? top : NAN;
}

/* With a constant `code` and a fixed length, compilers make this a tight loop. */
static inline void apply_each(cb_opcode code, const double *restrict left,
                              const double *restrict right, double *restrict results) {
    for (size_t i = 0; i < CB_PROGRAM_BLOCK; i++) {
        results[i] = cb_op_apply(code, left[i], right[i]);
    }
}

static void apply_block(cb_opcode code, const double *left, const double *right, double *results) {
    switch (code) {
    case CB_OP_ADD:
        apply_each(CB_OP_ADD, left, right, results);
        break;
    case CB_OP_SUBTRACT:
        apply_each(CB_OP_SUBTRACT, left, right, results);
        break;
    case CB_OP_MULTIPLY:
        apply_each(CB_OP_MULTIPLY, left, right, results);
        break;
    case CB_OP_DIVIDE:
        apply_each(CB_OP_DIVIDE, left, right, results);
        break;
    default:
        apply_each(code, left, right, results);
    }
}

/* A whole block of an operand, in place or in `room`. */
static const double *load_block(const cb_op *op, const double *const *columns, size_t first,
                                size_t count, double *room) {
    if (op->code == CB_OP_INPUT && count == CB_PROGRAM_BLOCK) {
        return columns[op->input] + first;
    }
    const double number = op->number;
    for (size_t i = 0; i < CB_PROGRAM_BLOCK; i++) {
        room[i] = number;
    }
    return op->code == CB_OP_INPUT ? memcpy(room, columns[op->input] + first, count * sizeof *room)
                                   : room;
}

/* An infinity times 0 is NaN. Unlike isfinite, that takes no branch. */
static void keep_finite(const double *restrict values, double *restrict results) {
    for (size_t i = 0; i < CB_PROGRAM_BLOCK; i++) {
        results[i] = values[i] + values[i] * 0;
    }
}

void cb_program_run_block(const cb_program *program, const double *const *columns, size_t first,
                          size_t count, const double *seconds, double *results) {
    static const cb_op NOTHING = {.code = CB_OP_NUMBER, .number = NAN};
    /* Two blocks for each depth, so that an operator never writes over its left operand. */
    double room[CB_PROGRAM_MAX_STACK + 1][2][CB_PROGRAM_BLOCK];
    const double *below[CB_PROGRAM_MAX_STACK], *top = NULL;
    size_t depth = 0;
    for (size_t i = 0; i < program->ops.count; i++) {
        const cb_op *op = &program->ops.items[i];
        if (op->code <= CB_OP_INTERVAL) {
            below[depth++] = top;
            top = op->code == CB_OP_INTERVAL
                      ? seconds
                      : load_block(op, columns, first, count, room[depth][0]);
        } else if (depth > 1) {
            const double *left = below[--depth];
            double *result = room[depth][left == room[depth][0]];
            apply_block(op->code, left, top, result);
            top = result;
        }
    }
    keep_finite(top != NULL ? top : load_block(&NOTHING, NULL, 0, 0, room[0][0]), results);
}
