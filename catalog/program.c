#include "catalog/program.h"

#include <math.h>

double cb_program_run(const cb_program *program, const double *values, double interval_s) {
    double below[CB_PROGRAM_MAX_STACK], top = NAN;
    size_t depth = 0;
    for (const cb_op *op = program->ops.items, *end = op + program->ops.count; op < end; op++) {
        double right = top;
        if (op->code > CB_OP_INTERVAL) {
            top = depth > 0 ? below[--depth] : NAN;
        } else {
            right = op->code == CB_OP_INPUT    ? values[op->input]
                    : op->code == CB_OP_NUMBER ? op->number
                                               : interval_s;
            /* Most operands are used at once, and need no place on the stack. */
            if (op + 1 == end || op[1].code <= CB_OP_INTERVAL) {
                below[depth++] = top;
                top = right;
                continue;
            }
            op++;
        }
        top = cb_op_apply(op->code, top, right);
    }
    return isfinite(top) ? top : NAN;
}
