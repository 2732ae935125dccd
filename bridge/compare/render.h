/* A comparison for people: terminal text, Markdown, or a page that plots every run. */
#ifndef CB_BRIDGE_COMPARE_RENDER_H
#define CB_BRIDGE_COMPARE_RENDER_H

#include "bridge/compare/data.h"
#include "bridge/report/document.h"

/* Without `everything`, terminal text leaves out what did not move. */
void cb_render_comparison(cb_document *doc, const cb_comparison *all, const cb_ab_row *rows,
                          cb_strings warnings, bool everything);

#endif
