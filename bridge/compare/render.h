/* A comparison for people and for scripts. */
#ifndef CB_BRIDGE_COMPARE_RENDER_H
#define CB_BRIDGE_COMPARE_RENDER_H

#include "bridge/compare/comparison.h"
#include "cbridge.h"

/* CSV is the A/B table alone. Conditions in `options` outrank those read from a trace. */
void cb_render_comparison(const cb_comparison *all, const cbridge_compare_options *options,
                          cbridge_format format, bool colour, cb_buf *out);

#endif
