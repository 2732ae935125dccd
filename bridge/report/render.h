/* A report for people. */
#ifndef CB_REPORT_RENDER_H
#define CB_REPORT_RENDER_H

#include "base/json.h"
#include "cbridge.h"

/* Appends it as TEXT, MARKDOWN or HTML. Plots appear only if the analysis made them. Without
 * `all`, text and Markdown leave out the rows and columns that have little to say. */
void cb_render_report(const cJSON *report, cbridge_format format, bool colour, bool all,
                      cb_buf *out);

#endif
