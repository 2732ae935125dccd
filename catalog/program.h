/* A formula compiled against one descriptor: equations expanded, constants and scales folded. */
#ifndef CB_CATALOG_PROGRAM_H
#define CB_CATALOG_PROGRAM_H

#include "base/array.h"

#include <math.h>
#include <stdint.h>

enum { CB_PROGRAM_MAX_STACK = 64 };

typedef enum {
    CB_OP_NUMBER,
    CB_OP_INPUT,
    CB_OP_INTERVAL,
    CB_OP_ADD,
    CB_OP_SUBTRACT,
    CB_OP_MULTIPLY,
    CB_OP_DIVIDE,
    CB_OP_MIN,
    CB_OP_MAX,
    CB_OP_SHARE, /* divides, but no cycles of a stopped clock are a share of 0 */
} cb_opcode;

typedef struct {
    cb_opcode code;
    uint32_t input; /* index of a spec */
    double number;
} cb_op;

typedef struct {
    CB_LIST(cb_op) ops; /* postfix */
    bool uses_interval;
    /* When `direct`, the result is values[input] * factor, which a hot loop may compute itself. */
    bool direct;
    uint32_t input;
    double factor;
} cb_program;

/* `values` has one item per spec, as the source gave it, and NaN where there is none; for a
 * cumulative counter pass its increase. The result is in the metric's unit, or NaN for no value:
 * an input or the interval is NaN, a divisor is zero, or the result is not finite. */
double cb_program_run(const cb_program *program, const double *values, double interval_s);

/* One operator, by the same rules. */
static inline double cb_op_apply(cb_opcode code, double left, double right) {
    switch (code) {
    case CB_OP_ADD:
        return left + right;
    case CB_OP_SUBTRACT:
        return left - right;
    case CB_OP_MULTIPLY:
        return left * right;
    case CB_OP_DIVIDE:
        return left / (right == 0 ? NAN : right);
    case CB_OP_SHARE:
        return left / (right != 0 ? right : left == 0 ? 1 : NAN);
    /* Unlike fmin and fmax, these do not let a bound stand in for a missing value. */
    case CB_OP_MIN:
        return left < right || isnan(left) ? left : right;
    case CB_OP_MAX:
        return left > right || isnan(left) ? left : right;
    default:
        return NAN;
    }
}

#endif
