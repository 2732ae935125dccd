/* The few figures that say what a window was like, with or without a baseline. */
#ifndef CB_BRIDGE_REPORT_LEVELS_H
#define CB_BRIDGE_REPORT_LEVELS_H

#include "bridge/report/report.h"

/* A sentence on the frames and one on the GPU's load; "" when neither is known. */
const char *cb_levels_sentence(cb_report *report, bool count_janky);
/* Appends a text for each figure to `list`, which may be NULL, and counts them. With `any`, the
 * first few stand in where the usual ones are absent. */
size_t cb_levels_list(cb_report *report, bool any, cJSON *list);

#endif
