/* report --by: spans grouped by name, with the spread of their times and their metrics. */
#ifndef CB_BRIDGE_REPORT_BREAKDOWN_H
#define CB_BRIDGE_REPORT_BREAKDOWN_H

#include "bridge/report/document.h"
#include "bridge/report/report.h"

typedef struct cb_breakdown cb_breakdown;

/* Finds and groups the spans. NULL on failure. */
cb_breakdown *cb_breakdown_new(cb_report *report, cb_tracks tracks, cb_diag *diag);
bool cb_breakdown_add(cb_breakdown *breakdown, const cb_row *row, cb_diag *diag);
/* After the last row. Without a breakdown, its keys are null. */
bool cb_breakdown_finish(cb_breakdown *breakdown, cb_report *report, cb_diag *diag);
/* Safe on NULL. */
void cb_breakdown_free(cb_breakdown *breakdown);

/* Writes nothing for a report without one. True if `all` would show more. */
bool cb_breakdown_render(cb_document *doc, const cJSON *report, bool all);

#endif
