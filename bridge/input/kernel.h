/* The kernel's signals in a trace, as counters like any other. */
#ifndef CB_BRIDGE_INPUT_KERNEL_H
#define CB_BRIDGE_INPUT_KERNEL_H

#include "bridge/input/counters.h"
#include "bridge/perfetto/processes.h"
#include "bridge/perfetto/scan.h"
#include "bridge/perfetto/signals.h"

/* Start from {.collector.catalog}, and give the collector every packet of the scan. */
typedef struct {
    cb_signal_collector collector;
    const cb_place **places; /* by series */
    int64_t start_ns;
} cb_kernel_counters;

/* After the scan: adds a set for each series. */
bool cb_kernel_add_sets(cb_kernel_counters *kernel, const cb_scan *scan,
                        const cb_processes *processes, cb_counters *counters, cb_diag *diag);
bool cb_kernel_feed(cb_kernel_counters *kernel, const cb_sample_sink *sink, cb_diag *diag);

#endif
