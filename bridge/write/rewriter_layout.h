/* What a rewrite will hold: which sources stay, and the names, ids and sequences of new ones. */
#ifndef CB_BRIDGE_WRITE_REWRITER_LAYOUT_H
#define CB_BRIDGE_WRITE_REWRITER_LAYOUT_H

#include "bridge/derive/normalizer_parts.h"
#include "bridge/write/rewriter.h"

typedef struct {
    const cb_added_source *added;
    const cb_stored_source *stored;
    const cb_line **lines; /* by stored track */
    size_t renamed;
    const char *first_renamed;
} cb_new_source;

typedef struct {
    cb_manifest manifest; /* without sources when the output needs none */
    bool *kept;           /* by source of the input's manifest */
    cb_normalizer *normalizer;
    const cb_stored_source *normalized; /* NULL unless it is written anew */
    CB_LIST(cb_new_source) sources;
    cb_arena arena;
} cb_rewrite_layout;

/* Free the layout either way. */
bool cb_rewrite_layout_build(cb_rewrite_layout *layout, const cb_rewrite_request *request,
                             cb_diag *diag);
void cb_rewrite_layout_free(cb_rewrite_layout *layout);

#endif
