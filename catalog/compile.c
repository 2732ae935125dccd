#include "catalog/compile.h"

#include "catalog/formula.h"
#include "catalog/lookup.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* What is known about a value on the stack, while a mapping is walked. */
typedef struct {
    cb_unit unit;
    int degree; /* the power of the sample's length that it grows with */
    bool bare, zero;
    bool stops; /* it is a multiple of a clock that reads 0 while idle */
} quantity;

typedef struct {
    const cb_scope *scope;
    cb_compiled *out;
    cb_diag *diag;
    quantity stack[CB_PROGRAM_MAX_STACK];
    size_t quantities, depth, terms;
    const cb_counter *expanding[CB_MAX_EQUATION_DEPTH];
    size_t nesting;
    bool unit_unknown, degree_unknown;
    const cb_counter *supplied_without_unit;
} compiler;

static const cb_unit PLAIN = {.scale = 1};

static bool push(compiler *c, cb_op op) {
    if (++c->terms > CB_MAX_FORMULA_TERMS || ++c->depth >= CB_PROGRAM_MAX_STACK) {
        return cb_fail(c->diag, "the formula is too long once its equations are written out");
    }
    return CB_PUSH(c->out->ops, op) || cb_fail_memory(c->diag);
}

static bool push_number(compiler *c, double number) {
    return push(c, (cb_op){.code = CB_OP_NUMBER, .number = number});
}

static bool is_known_number(const cb_op *op) {
    return op->code == CB_OP_NUMBER && !isnan(op->number);
}

static bool apply(compiler *c, cb_opcode code) {
    cb_op *right = &c->out->ops.items[c->out->ops.count - 1], *left = right - 1;
    c->depth--;
    if (code == CB_OP_DIVIDE && is_known_number(right) && right->number == 0) {
        return cb_fail(c->diag, "the formula divides by zero");
    }
    if (is_known_number(right) && is_known_number(left)) {
        left->number = cb_op_apply(code, left->number, right->number);
    } else if (!is_known_number(right) || right->number != 1 ||
               (code != CB_OP_MULTIPLY && code != CB_OP_DIVIDE)) {
        return CB_PUSH(c->out->ops, (cb_op){.code = code}) || cb_fail_memory(c->diag);
    }
    c->out->ops.count--;
    return true;
}

static bool rescale(compiler *c, cb_unit from, cb_unit to) {
    return push_number(c, from.scale / to.scale) && apply(c, CB_OP_MULTIPLY);
}

static bool push_constant(compiler *c, const cb_constant *constant, quantity *result) {
    cb_unit_parse(constant->unit, &result->unit);
    const cb_gpu_info *gpu_info = c->scope->gpu_info;
    for (size_t i = gpu_info != NULL ? gpu_info->constants.count : 0; i-- > 0;) {
        if (cb_same_name(gpu_info->constants.items[i].name, constant->name)) {
            const double value = gpu_info->constants.items[i].value;
            return cb_constant_admits(constant, value, c->diag) && push_number(c, value);
        }
    }
    const uint32_t which = (uint32_t)(constant - c->scope->catalog->constants.items);
    return (CB_PUSH(c->out->missing_constants, constant) || cb_fail_memory(c->diag)) &&
           push(c, (cb_op){.code = CB_OP_NUMBER, .input = which, .number = NAN});
}

static bool visit_equation(void *user, const cb_token *term);

static bool expand(compiler *c, const cb_counter *counter) {
    for (size_t i = 0; i < c->nesting; i++) {
        if (c->expanding[i] == counter) {
            return cb_fail(c->diag, "the equations form a cycle: '%s' needs '%s'",
                           c->expanding[c->nesting - 1]->key, counter->key);
        }
    }
    if (c->nesting == CB_MAX_EQUATION_DEPTH) {
        return cb_fail(c->diag, "equations nest more than %d deep", CB_MAX_EQUATION_DEPTH);
    }
    c->expanding[c->nesting++] = counter;
    const bool ok = cb_formula_walk(counter->equation, visit_equation, c, c->diag);
    c->nesting--;
    return ok;
}

/* The constant that a source's counter of this name must be multiplied by, if any. */
static const cb_constant *scale_of(const cb_scope *scope, const char *name) {
    for (size_t i = 0; i < scope->catalog->constants.count; i++) {
        const cb_constant *constant = &scope->catalog->constants.items[i];
        for (size_t s = 0; s < constant->scales.count; s++) {
            if (cb_begins_with_name(name, constant->scales.items[s]) &&
                cb_equal(constant->vendor, scope->vendor)) {
                return constant;
            }
        }
    }
    return NULL;
}

/* Leaves the value in the counter's catalog unit where it has one, which equations rely on. */
static bool push_supplied(compiler *c, const cb_counter *counter, const cb_supplied *supplied,
                          quantity *result) {
    cb_unit stated;
    const bool states = cb_unit_parse(supplied->unit, &stated);
    const bool known = cb_unit_parse(counter->unit, &result->unit);
    if (!known && states) {
        result->unit = stated;
    } else if (!known && c->nesting == 0) {
        c->supplied_without_unit = counter;
        c->unit_unknown = true;
    }
    const cb_constant *scale = scale_of(c->scope, supplied->name);
    return push(c, (cb_op){.code = CB_OP_INPUT, .input = supplied->spec}) &&
           (scale == NULL ||
            (push_constant(c, scale, &(quantity){0}) && apply(c, CB_OP_MULTIPLY))) &&
           (!states || rescale(c, stated, result->unit));
}

static bool push_counter(compiler *c, const char *key, quantity *result) {
    const cb_scope *scope = c->scope;
    const cb_counter *counter =
        cb_find_counter_by_key(scope->catalog, scope->vendor, key, scope->gpu, scope->producer);
    cb_supplied supplied = {0};
    const bool given = scope->supplies != NULL && scope->supplies(scope->source, key, &supplied);
    const bool in_scope = counter != NULL || given;
    if (counter == NULL) {
        counter = given ? supplied.counter
                        : cb_find_counter_by_key(scope->catalog, scope->vendor, key, NULL, NULL);
    }
    if (counter == NULL) {
        return cb_fail(c->diag, "'%s' is no counter key or constant of %s", key, scope->vendor);
    }
    const cb_reading reading =
        supplied.reading != CB_READING_UNKNOWN ? supplied.reading : counter->reading;
    if (reading == CB_READING_TEXT) {
        return cb_fail(c->diag, "'%s' is text, not a number", key);
    }
    result->degree = reading == CB_READING_COUNT || reading == CB_READING_CUMULATIVE;
    result->stops = counter->zero_is_idle;
    c->degree_unknown |= reading == CB_READING_UNKNOWN && c->nesting == 0;
    c->out->out_of_scope |= !in_scope;
    if (!CB_PUSH(c->out->used, counter)) {
        return cb_fail_memory(c->diag);
    }
    if (given) {
        return push_supplied(c, counter, &supplied, result);
    }
    c->unit_unknown |= !cb_unit_parse(counter->unit, &result->unit) && c->nesting == 0;
    if (in_scope && cb_given(counter->equation)) {
        return expand(c, counter);
    }
    return (CB_PUSH(c->out->missing_counters, counter) || cb_fail_memory(c->diag)) &&
           push_number(c, NAN);
}

static bool push_term(compiler *c, const cb_token *term, quantity *result) {
    *result = (quantity){.unit = PLAIN};
    if (term->code == CB_OP_NUMBER) {
        result->unit = term->unit != NULL ? *term->unit : PLAIN;
        result->bare = term->unit == NULL;
        result->zero = term->number == 0;
        return push_number(c, term->number);
    }
    if (term->code == CB_OP_INTERVAL) {
        result->unit.power[CB_DIM_TIME] = 1;
        result->degree = 1;
        return push(c, (cb_op){.code = CB_OP_INTERVAL});
    }
    const cb_constant *constant =
        term->braced ? NULL : cb_find_constant(c->scope->catalog, term->name);
    if (constant != NULL && !cb_equal(constant->vendor, c->scope->vendor)) {
        return cb_fail(c->diag, "%s is a constant of %s", constant->name, constant->vendor);
    }
    return constant != NULL ? push_constant(c, constant, result)
                            : push_counter(c, term->name, result);
}

static bool visit_equation(void *user, const cb_token *term) {
    quantity ignored;
    return term->code <= CB_OP_INTERVAL ? push_term(user, term, &ignored) : apply(user, term->code);
}

/* Brings the top of the stack to the unit of the value below it, for +, -, min and max. */
static bool reconcile(compiler *c, quantity *left, quantity right) {
    if (left->zero || right.zero || c->unit_unknown) {
        *left = left->zero ? right : *left;
        return true;
    }
    if (!cb_unit_same_dimension(left->unit, right.unit)) {
        return cb_fail(c->diag, "the formula adds or compares unlike units, %s and %s",
                       cb_unit_base_name(left->unit).text, cb_unit_base_name(right.unit).text);
    }
    if ((left->bare && right.unit.percent) || (right.bare && left->unit.percent)) {
        return cb_fail(c->diag, "a number beside a percentage needs its unit, as in 100[%%]");
    }
    if (left->degree != right.degree && !c->degree_unknown) {
        return cb_fail(c->diag, "the formula adds or compares a count per sample and a value "
                                "that does not grow with the sample");
    }
    left->bare &= right.bare;
    return rescale(c, right.unit, left->unit);
}

static bool visit_mapping(void *user, const cb_token *term) {
    compiler *c = user;
    if (term->code <= CB_OP_INTERVAL) {
        return push_term(c, term, &c->stack[c->quantities++]);
    }
    const quantity right = c->stack[--c->quantities];
    quantity *left = &c->stack[c->quantities - 1];
    if (term->code == CB_OP_MULTIPLY || term->code == CB_OP_DIVIDE) {
        const int sign = term->code == CB_OP_MULTIPLY ? 1 : -1;
        *left = (quantity){.unit = cb_unit_combine(left->unit, right.unit, sign),
                           .degree = left->degree + sign * right.degree,
                           .bare = left->bare && right.bare,
                           .stops = left->stops || (sign > 0 && right.stops)};
    } else if (!reconcile(c, left, right)) {
        return false;
    }
    return apply(c, term->code == CB_OP_DIVIDE && right.stops ? CB_OP_SHARE : term->code);
}

static bool is_unknown(const cb_op *op, uint32_t constant) {
    return op->code == CB_OP_NUMBER && isnan(op->number) && op->input == constant;
}

/* Whether the result is the same for every value of the unknown constant. */
static bool cancels(const cb_compiled *out, uint32_t constant) {
    enum { ANY = INT_MAX }; /* the power of 0 */
    int powers[CB_PROGRAM_MAX_STACK] = {0};
    size_t depth = 0;
    for (const cb_op *op = out->ops.items; op < out->ops.items + out->ops.count; op++) {
        if (op->code <= CB_OP_INTERVAL) {
            powers[depth++] =
                op->code == CB_OP_NUMBER && op->number == 0 ? ANY : is_unknown(op, constant);
        } else if (depth > 1) {
            const int right = powers[--depth];
            int *left = &powers[depth - 1];
            if (op->code == CB_OP_MULTIPLY || op->code == CB_OP_DIVIDE || op->code == CB_OP_SHARE) {
                *left = *left == ANY || right == ANY ? ANY
                        : op->code == CB_OP_MULTIPLY ? *left + right
                                                     : *left - right;
            } else if (*left == ANY) {
                *left = right;
            } else if (right != ANY && right != *left) {
                return false;
            }
        }
    }
    return powers[0] == 0;
}

/* A ratio of two counters with one unknown scale needs no scale. */
static void drop_cancelled_scales(const cb_catalog *catalog, cb_compiled *out) {
    size_t kept = 0;
    for (size_t i = 0; i < out->missing_constants.count; i++) {
        const cb_constant *constant = out->missing_constants.items[i];
        const uint32_t which = (uint32_t)(constant - catalog->constants.items);
        if (constant->scales.count == 0 || out->missing_counters.count > 0 ||
            !cancels(out, which)) {
            out->missing_constants.items[kept++] = constant;
            continue;
        }
        for (cb_op *op = out->ops.items; op < out->ops.items + out->ops.count; op++) {
            op->number = is_unknown(op, which) ? 1 : op->number;
        }
    }
    out->missing_constants.count = kept;
}

static void reset(cb_compiled *out) {
    out->ops.count = out->used.count = 0;
    out->missing_counters.count = out->missing_constants.count = 0;
    out->out_of_scope = out->needs_unit = false;
}

bool cb_compile_mapping(const cb_scope *scope, const cb_mapping *mapping, const cb_metric *metric,
                        cb_compiled *out, cb_diag *diag) {
    compiler c = {.scope = scope, .out = out, .diag = diag};
    reset(out);
    if (!cb_formula_walk(mapping->formula, visit_mapping, &c, diag)) {
        return false;
    }
    if (out->used.count == 0) {
        return cb_fail(diag, "the formula reads no counter");
    }
    drop_cancelled_scales(scope->catalog, out);
    const quantity result = c.stack[0];
    cb_unit wanted;
    cb_unit_parse(metric->unit, &wanted);
    if (c.unit_unknown) {
        if (scope->supplies == NULL || out->missing_counters.count > 0) {
            return true;
        }
        out->needs_unit = true;
        return cb_fail(diag,
                       "the unit of '%s' is not known; give it with --unit for an export, or in "
                       "a --catalog overlay",
                       c.supplied_without_unit != NULL ? c.supplied_without_unit->name
                                                       : mapping->formula);
    }
    if (!cb_unit_same_dimension(result.unit, wanted)) {
        return cb_fail(diag, "the formula gives the unit %s, but the metric is in %s",
                       cb_unit_base_name(result.unit).text, metric->unit);
    }
    if (result.degree != 0 && !c.degree_unknown) {
        return cb_fail(diag, "the formula's value would change with the length of a sample; "
                             "divide a count by dt or by another count, and nothing else by dt");
    }
    return rescale(&c, result.unit, wanted);
}

cb_check_side cb_side_of_check(const cb_check *check, bool right) {
    return (cb_check_side){
        {.vendor = check->vendor,
         .formula = right ? check->right : check->left,
         .gpus = check->gpus,
         .producers = check->producers},
        {.unit = right && cb_given(check->right_unit) ? check->right_unit : check->unit}};
}

bool cb_compile_equation(const cb_scope *scope, const cb_counter *counter, cb_compiled *out,
                         cb_diag *diag) {
    compiler c = {.scope = scope, .out = out, .diag = diag};
    reset(out);
    return expand(&c, counter);
}

void cb_compiled_free(cb_compiled *compiled) {
    free(compiled->ops.items);
    free(compiled->used.items);
    free(compiled->missing_counters.items);
    free(compiled->missing_constants.items);
    *compiled = (cb_compiled){0};
}
