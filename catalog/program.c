#include "catalog/program.h"

#include <math.h>

double cb_op_apply(cb_opcode code, double left, double right) {
    switch (code) {
    case CB_OP_ADD:
        return left + right;
    case CB_OP_SUBTRACT:
        return left - right;
    case CB_OP_MULTIPLY:
        return left * right;
    case CB_OP_DIVIDE:
        return right == 0 ? NAN : left / right;
    /* Unlike fmin and fmax, these do not let a bound stand in for a missing value. */
    case CB_OP_MIN:
        return left < right || isnan(left) ? left : right;
    case CB_OP_MAX:
        return left > right || isnan(left) ? left : right;
    default:
        return NAN;
    }
}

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
