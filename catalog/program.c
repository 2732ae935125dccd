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
