/* Lookups for people: a terminal's text, or Markdown for a review. Each function appends. */
#ifndef CB_BRIDGE_LOOKUP_RENDER_H
#define CB_BRIDGE_LOOKUP_RENDER_H

#include "base/json.h"

typedef struct {
    bool markdown, colour;
    cb_buf *out;
} cb_lookup_style;

/* A line for each metric, and for each counter if `with_counters`. */
void cb_render_tables(const cJSON *answer, bool with_counters, cb_lookup_style style);
/* A detailed answer: a short card for its first entry, or a table for a `listing`. With `all`, a
 * whole card for each entry. */
void cb_render_answer(const cJSON *answer, bool listing, bool all, cb_lookup_style style);
/* Fidelity in each cell, and the caveats below. */
void cb_render_matrix(const cJSON *matrix, cb_lookup_style style);

#endif
