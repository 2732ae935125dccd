/* The GPU counter data source of a config: its period, its selection and the room that it needs. */
#ifndef CB_BRIDGE_CONFIG_COUNTER_SOURCE_H
#define CB_BRIDGE_CONFIG_COUNTER_SOURCE_H

#include "bridge/config/selection.h"
#include "bridge/traceconfig/tree.h"

enum { CB_NS_PER_MS = 1000000, CB_KIB = 1024 };

/* Between a quoted name and its metrics, in the comment on an id. */
#define CB_COMMENT_ARROW " -> "

/* Fails for a built-in table of some other tool's ids. */
bool cb_check_perfetto_ids(const cb_profile *profile, const cb_plan *plan, cb_diag *diag);
/* The period itself when the descriptor allows it. */
int64_t cb_nearest_period(const cb_descriptor *descriptor, int64_t period_ns);
/* "at least 1ms", "from 1ms to 1s". */
const char *cb_period_limits(const cb_descriptor *descriptor, cb_arena *arena);
/* What the samples of that span take in a trace buffer. */
double cb_counter_bytes(size_t counters, int64_t period_ns, int64_t span_ns);
/* NULL when the device takes counter_names, else why it does not. */
const char *cb_why_no_names(const cb_profile *profile, cb_arena *arena);
/* A counter of the selection whose name would select others too; else NULL. */
const cb_spec *cb_unsafe_name(const cb_selection *selection);

/* Replaces the ids or names of `counters`, a gpu_counter_config, with those of a pass. */
void cb_put_counters(cb_node *counters, const cb_selection *selection, size_t pass, bool by_names,
                     cb_arena *arena);
/* The comment lines that say what a config is, and for which device. */
const char *cb_config_heading(const cb_profile *profile, const char *what, size_t pass,
                              size_t passes, bool has_ids, cb_arena *arena);

#endif
