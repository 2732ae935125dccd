#include "catalog/program.h"

#include <math.h>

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

void cb_program_run_block(const cb_program *program, const double *const *columns,
                          const double *seconds, size_t count, double *results) {
    /* Two blocks for each depth, so that an operator never writes over its left operand. */
    double room[CB_PROGRAM_MAX_STACK + 1][2][CB_PROGRAM_BLOCK];
    const double *below[CB_PROGRAM_MAX_STACK], *top = NULL;
    size_t depth = 0;
    for (size_t i = 0; i < program->ops.count; i++) {
        const cb_op *op = &program->ops.items[i];
        if (op->code == CB_OP_NUMBER) {
            below[depth++] = top;
            for (size_t k = 0; k < CB_PROGRAM_BLOCK; k++) {
                room[depth][0][k] = op->number;
            }
            top = room[depth][0];
        } else if (op->code <= CB_OP_INTERVAL) {
            below[depth++] = top;
            top = op->code == CB_OP_INPUT ? columns[op->input] : seconds;
        } else if (depth > 1) {
            const double *left = below[--depth];
            double *result = room[depth][left == room[depth][0]];
            apply_block(op->code, left, top, result);
            top = result;
        }
    }
    for (size_t i = 0; i < count; i++) {
        results[i] = top != NULL && isfinite(top[i]) ? top[i] : NAN;
    }
}
