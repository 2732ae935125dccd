/* The words of --metrics: metrics, sets, globs, and the names of an input's counters or tracks. */
#ifndef CB_CATALOG_TERMS_H
#define CB_CATALOG_TERMS_H

#include "base/arena.h"
#include "catalog/model.h"

typedef enum {
    CB_TERM_METRIC,
    CB_TERM_NAME,
    CB_TERM_SET,
    CB_TERM_GLOB,
    CB_TERM_OTHER
} cb_term_kind;

typedef struct {
    cb_term_kind kind;
    const char *text;
    const cb_metric *metric;
    const cb_metric_set *set;
} cb_term;
typedef CB_LIST(cb_term) cb_terms;

/* Splits each of `lists` at its commas, except inside one of `names`, which are the input's own.
 * A lack of memory shows in the arena. */
cb_terms cb_terms_parse(const cb_catalog *catalog, cb_strings lists, cb_strings names,
                        cb_arena *arena);
/* Whether the term stands for the metric, counter or track of that name. */
bool cb_term_matches(const cb_term *term, const char *name);
/* "; did you mean ...?" with a metric, a set or one of `names`; else "". */
const char *cb_suggest_term(const cb_catalog *catalog, cb_strings names, const char *text,
                            cb_arena *arena);

#endif
