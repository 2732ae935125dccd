/* Turning a mapping into a program for one GPU and source, and proving its unit on the way. */
#ifndef CB_CATALOG_COMPILE_H
#define CB_CATALOG_COMPILE_H

#include "base/diag.h"
#include "catalog/descriptor.h"
#include "catalog/program.h"

enum { CB_MAX_FORMULA_TERMS = 2048, CB_MAX_EQUATION_DEPTH = 24 };

/* A counter as a source gives it. */
typedef struct {
    uint32_t spec;
    const cb_counter *counter;
    const char *name;   /* as the source spells it */
    const char *unit;   /* "" when it is the catalog's */
    cb_reading reading; /* unknown when it is the catalog's */
} cb_supplied;

typedef struct {
    const cb_catalog *catalog;
    const char *vendor;
    const cb_gpu *gpu;           /* NULL for any */
    const cb_producer *producer; /* NULL for any */
    const cb_gpu_info *gpu_info; /* for its constants; may be NULL */
    /* NULL when the source gives nothing, as in a check. */
    bool (*supplies)(const void *source, const char *key, cb_supplied *supplied);
    const void *source;
} cb_scope;

/* Start from {0}, reuse freely, and release with cb_compiled_free. */
typedef struct {
    CB_VEC(cb_op) ops; /* a missing value is a NaN */
    CB_VEC(const cb_counter *) used, missing_counters;
    CB_VEC(const cb_constant *) missing_constants;
    bool needs_unit;   /* it failed for want of a counter's unit */
    bool out_of_scope; /* it needs a counter that this GPU or producer does not have */
} cb_compiled;

/* Fails on bad syntax, a name that the vendor lacks, a cycle, or the wrong unit. Missing inputs
 * are no failure. */
bool cb_compile_mapping(const cb_scope *scope, const cb_mapping *mapping, const cb_metric *metric,
                        cb_compiled *out, cb_diag *diag);
/* One side of a check, as if it were a mapping to a metric in that side's unit. */
typedef struct {
    cb_mapping mapping;
    cb_metric metric;
} cb_check_side;

cb_check_side cb_side_of_check(const cb_check *check, bool right);
bool cb_compile_equation(const cb_scope *scope, const cb_counter *counter, cb_compiled *out,
                         cb_diag *diag);
void cb_compiled_free(cb_compiled *compiled);

#endif
