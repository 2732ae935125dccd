/* What to do about each direction that the evidence can point in. */
#ifndef CB_REPORT_ADVICE_H
#define CB_REPORT_ADVICE_H

#include "base/json.h"
#include "catalog/model.h"

/* Appends to the report's `next_tools` and `app_actions`, without repeats. `direction` is a
 * metric's pressure or a conclusion's id, which shares the advice of any that it starts with.
 * `vendor` may be NULL. */
void cb_advise(cJSON *report, const char *direction, const cb_vendor_info *vendor);

/* The same for a tool that only this report needs. */
void cb_advise_tool(cJSON *report, const char *name, const char *why);

#endif
