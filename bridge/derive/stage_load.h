/* gpu.activity and gpu.stage.share, from render stages alone. */
#ifndef CB_BRIDGE_DERIVE_STAGE_LOAD_H
#define CB_BRIDGE_DERIVE_STAGE_LOAD_H

#include "bridge/derive/track_set.h"
#include "bridge/perfetto/scan.h"

enum { CB_MAX_STAGE_GPUS = 16 };

/* The name, format and hash in the manifest of what is derived from a trace's own stages. */
#define CB_STAGE_SOURCE "stages"

/* How the formula of each such track starts. */
#define CB_STAGE_FORMULA "union of render stages"

typedef CB_LIST(cb_stage) cb_stage_list;

typedef struct {
    const cb_catalog *catalog;
    const char *vendor;   /* whose names for stages come first; may be NULL */
    const char *instance; /* may be NULL */
} cb_stage_context;

/* `stages` are sorted by start. Where the set has gpu.activity already, this one is labelled. */
bool cb_add_stage_load(cb_track_set *set, const cb_stage_context *context, cb_stage_list stages,
                       cb_diag *diag);
/* The same for the stages that a trace was recorded with, in one pass and in bounded memory. */
bool cb_add_trace_stage_load(cb_track_set *set, const cb_stage_context *context,
                             const cb_scan *scan, cb_diag *diag);
/* Whether the trace holds those tracks already. */
bool cb_has_stage_load(const cb_scan *scan);

#endif
