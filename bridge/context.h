/* The inside of the public handle, and the frame around every public function. */
#ifndef CB_BRIDGE_CONTEXT_H
#define CB_BRIDGE_CONTEXT_H

#include "base/arena.h"
#include "catalog/model.h"
#include "cbridge.h"

/* Made by the build from every catalog JSON file. */
extern const cb_catalog cb_builtin_catalog;

struct cbridge {
    cb_catalog catalog; /* the built-in one, with any overlays */
    CB_VEC(const char *) overlays;
    cb_diag diag;
    cbridge_callbacks callbacks;
    bool colour; /* results on the caller's stream may use terminal colours */
    cb_arena arena;
    void *caller_locale;
    unsigned depth;
};

/* Every public function is `cb_diag *diag = cb_enter(cb); ... return cb_leave(cb, ok);`. Between
 * the two the error is clear and numbers use the C locale. They nest. */
cb_diag *cb_enter(cbridge *cb);
cbridge_status cb_leave(cbridge *cb, bool ok);

static inline cb_strings cb_strings_of(cbridge_strings list) {
    return (cb_strings){list.items, list.count};
}

#endif
