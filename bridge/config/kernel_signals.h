/* Asking for the catalog's kernel signals, which need no GPU counters. */
#ifndef CB_BRIDGE_CONFIG_KERNEL_SIGNALS_H
#define CB_BRIDGE_CONFIG_KERNEL_SIGNALS_H

#include "bridge/config/selection.h"

/* How far the kernel can give a metric on a device. */
typedef enum { CB_KERNEL_NEVER, CB_KERNEL_DEBUG_BUILD, CB_KERNEL_ALLOWED } cb_kernel_reach;

cb_kernel_reach cb_kernel_reach_of(const cb_catalog *catalog, const cb_profile *profile,
                                   const char *metric);
/* Adds to the config every ftrace event that the device allows. */
void cb_ask_for_allowed_events(cb_node *root, const cb_catalog *catalog, const cb_profile *profile,
                               cb_arena *arena);
/* Adds what gives the metric. For one named outright, that includes what a retail build will
 * refuse, and a note says so. Data sources are copied from `model`, a config with the same buffers.
 */
void cb_ask_for_kernel_metric(cb_node *root, const cb_node *model, const cb_catalog *catalog,
                              const cb_profile *profile, cb_kernel_metric wanted, cb_arena *arena,
                              cb_diag *diag);

#endif
