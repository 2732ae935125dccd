/* The syntax of formulas and equations. */
#ifndef CB_CATALOG_FORMULA_H
#define CB_CATALOG_FORMULA_H

#include "catalog/program.h"
#include "catalog/unit.h"

enum { CB_FORMULA_MAX_NESTING = 32, CB_FORMULA_MAX_NAME = 255 };

typedef struct {
    cb_opcode code;
    const char *name; /* of an input; valid during the visit */
    bool braced;
    double number;
    const cb_unit *unit; /* of a number; NULL for a bare one */
} cb_token;

typedef bool cb_token_visitor(void *user, const cb_token *term);

/* Visits the terms in postfix order. A visitor that is false has set the error. */
bool cb_formula_walk(const char *text, cb_token_visitor *visit, void *user, cb_diag *diag);

#endif
