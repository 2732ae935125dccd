#include "catalog/formula.h"

#include <ctype.h>

typedef struct {
    const char *text, *at;
    unsigned depth;
    cb_token_visitor *visit;
    void *user;
    cb_diag *diag;
} parser;

typedef char name_buffer[CB_FORMULA_MAX_NAME + 1];

static bool parse_sum(parser *p);

static bool fail_here(parser *p, const char *cause) {
    return cb_fail(p->diag, "column %zu of the formula: %s", (size_t)(p->at - p->text) + 1, cause);
}

static bool accept(parser *p, char symbol) {
    p->at += strspn(p->at, " \t\r\n");
    const bool found = *p->at == symbol;
    p->at += found && symbol != '\0';
    return found;
}

static bool emit(parser *p, cb_opcode code) { return p->visit(p->user, &(cb_token){.code = code}); }

static bool take(parser *p, size_t size, name_buffer out) {
    if (size > CB_FORMULA_MAX_NAME) {
        return fail_here(p, "the name or number is too long");
    }
    memcpy(out, p->at, size);
    out[size] = '\0';
    p->at += size;
    return true;
}

static bool take_until(parser *p, char closer, name_buffer out) {
    const char *end = strchr(p->at, closer);
    if (end == NULL) {
        return fail_here(p, closer == '}' ? "this { has no }" : "this [ has no ]");
    }
    return take(p, (size_t)(end - p->at), out) && accept(p, closer);
}

static bool parse_number(parser *p) {
    size_t size = strspn(p->at, "0123456789.");
    if (p->at[size] == 'e' || p->at[size] == 'E') {
        size += p->at[size + 1] == '-' || p->at[size + 1] == '+' ? 2 : 1;
        size += strspn(p->at + size, "0123456789");
    }
    name_buffer text;
    cb_token term = {.code = CB_OP_NUMBER};
    cb_unit unit;
    if (!take(p, size, text)) {
        return false;
    }
    if (!cb_parse_double(text, &term.number)) {
        return cb_fail(p->diag, "'%s' in the formula is not a number", text);
    }
    if (accept(p, '[')) {
        if (!take_until(p, ']', text)) {
            return false;
        }
        if (!cb_unit_parse(text, &unit)) {
            return cb_fail(p->diag, "unknown unit '%s' in the formula", text);
        }
        term.unit = &unit;
    }
    return p->visit(p->user, &term);
}

static bool parse_arguments(parser *p, cb_opcode code) {
    size_t count = 0;
    do {
        if (!parse_sum(p) || (count++ > 0 && !emit(p, code))) {
            return false;
        }
    } while (accept(p, ','));
    if (count < 2) {
        return fail_here(p, "min and max take two or more values");
    }
    return accept(p, ')') || fail_here(p, "expected , or )");
}

static bool parse_name(parser *p) {
    size_t size = 0;
    while (isalnum((unsigned char)p->at[size]) || p->at[size] == '_' || p->at[size] == '.') {
        size++;
    }
    name_buffer name;
    if (size == 0) {
        return fail_here(p, "expected a number, a name or (");
    }
    if (!take(p, size, name)) {
        return false;
    }
    if (accept(p, '(')) {
        if (!cb_equal(name, "min") && !cb_equal(name, "max")) {
            return cb_fail(p->diag, "unknown function '%s'; there are min and max", name);
        }
        return parse_arguments(p, cb_equal(name, "min") ? CB_OP_MIN : CB_OP_MAX);
    }
    return cb_equal(name, "dt") ? emit(p, CB_OP_INTERVAL)
                                : p->visit(p->user, &(cb_token){.code = CB_OP_INPUT, .name = name});
}

static bool parse_operand(parser *p) {
    if (++p->depth > CB_FORMULA_MAX_NESTING) {
        return fail_here(p, "it nests too deeply");
    }
    bool ok = false;
    if (accept(p, '-')) {
        ok = parse_operand(p) &&
             p->visit(p->user, &(cb_token){.code = CB_OP_NUMBER, .number = -1}) &&
             emit(p, CB_OP_MULTIPLY);
    } else if (accept(p, '(')) {
        ok = parse_sum(p) && (accept(p, ')') || fail_here(p, "expected )"));
    } else if (accept(p, '{')) {
        name_buffer name;
        ok = take_until(p, '}', name) &&
             p->visit(p->user, &(cb_token){.code = CB_OP_INPUT, .name = name, .braced = true});
    } else {
        ok = isdigit((unsigned char)*p->at) || *p->at == '.' ? parse_number(p) : parse_name(p);
    }
    p->depth--;
    return ok;
}

static bool parse_product(parser *p) {
    bool ok = parse_operand(p);
    while (ok && (accept(p, '*') || accept(p, '/'))) {
        const cb_opcode code = p->at[-1] == '*' ? CB_OP_MULTIPLY : CB_OP_DIVIDE;
        ok = parse_operand(p) && emit(p, code);
    }
    return ok;
}

static bool parse_sum(parser *p) {
    bool ok = parse_product(p);
    while (ok && (accept(p, '+') || accept(p, '-'))) {
        const cb_opcode code = p->at[-1] == '+' ? CB_OP_ADD : CB_OP_SUBTRACT;
        ok = parse_product(p) && emit(p, code);
    }
    return ok;
}

bool cb_formula_walk(const char *text, cb_token_visitor *visit, void *user, cb_diag *diag) {
    parser p = {.text = text, .at = text, .visit = visit, .user = user, .diag = diag};
    return parse_sum(&p) && (accept(&p, '\0') ||
                             fail_here(&p, "expected an operator; a name with spaces goes in { }"));
}
