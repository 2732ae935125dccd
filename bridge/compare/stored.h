/* Reads back what `report --format json` or `jsonl` wrote, as far as a comparison needs it. */
#ifndef CB_BRIDGE_COMPARE_STORED_H
#define CB_BRIDGE_COMPARE_STORED_H

#include "base/file.h"
#include "bridge/report/result.h"

/* The report lasts for the call. */
typedef bool cb_stored_visitor(void *user, const cb_report_result *report, cb_diag *diag);

bool cb_is_stored_report(const cb_input *input);
/* Visits each report of the file. The line of a trace that gave no report is an error. */
bool cb_read_stored_reports(const cb_input *input, cb_stored_visitor *visit, void *user,
                            cb_diag *diag);

#endif
