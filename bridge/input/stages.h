/* The GPU stages of a source, sorted in bounded memory. */
#ifndef CB_BRIDGE_INPUT_STAGES_H
#define CB_BRIDGE_INPUT_STAGES_H

#include "base/map.h"
#include "base/sorter.h"
#include "bridge/perfetto/manifest.h"

/* What stages of one name, queue and GPU have in common. Its times span those with a length. */
typedef struct {
    cb_slice slice;
    uint32_t sequence;
} cb_stage_kind;

/* Start from {0}. */
typedef struct {
    CB_VEC(cb_stage_kind) kinds;
    cb_map index;
    cb_sorter sorted; /* its `count` is theirs */
} cb_stages;

/* Equal texts must be one pointer, and outlive the stages. `sequence` is 0 outside a trace. */
bool cb_stages_add(cb_stages *stages, const cb_slice *stage, uint32_t sequence, cb_diag *diag);
/* After the last one. `vendor`'s names come first, or those of the source that merged a stage. */
void cb_stages_classify(cb_stages *stages, const cb_catalog *catalog, const char *vendor,
                        const cb_manifest *manifest);
/* By start, and an enclosing stage before those inside it. */
bool cb_stages_each(cb_stages *stages, bool (*visit)(void *, const cb_slice *, cb_diag *),
                    void *user, cb_diag *diag);
void cb_stages_clear(cb_stages *stages);

#endif
