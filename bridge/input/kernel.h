/* The kernel's signals in a trace, as counters like any other. */
#ifndef CB_BRIDGE_INPUT_KERNEL_H
#define CB_BRIDGE_INPUT_KERNEL_H

#include "bridge/input/counters.h"
#include "bridge/perfetto/processes.h"
#include "bridge/perfetto/scan.h"
#include "bridge/perfetto/signals.h"

/* The kernel's clock of a GPU, lent to the formulas of a driver that counts only cycles. */
typedef struct {
    size_t series;
    uint32_t group;
    int64_t fed_ns, next_ns;
    double value, next;
} cb_lent_clock;

/* Start from {.collector.catalog}, and give the collector every packet of the scan. */
typedef struct {
    cb_signal_collector collector;
    const cb_place **places; /* by series */
    int64_t start_ns;
    bool lends_clock;
    cb_lent_clock clock;
} cb_kernel_counters;

/* After the scan: adds a set for each series. */
bool cb_kernel_add_sets(cb_kernel_counters *kernel, const cb_scan *scan,
                        const cb_processes *processes, cb_counters *counters, cb_diag *diag);
bool cb_kernel_feed(cb_kernel_counters *kernel, const cb_sample_sink *sink, cb_diag *diag);

/* The unit of the GPU's clock, whose series this notes in `clock`; NULL where there is none. */
const char *cb_kernel_find_clock(cb_kernel_counters *kernel, uint32_t machine, int32_t gpu_id);
/* After cb_kernel_feed, and before each sample of the GPU's counters. */
bool cb_kernel_feed_clock(cb_kernel_counters *kernel, const cb_sample_sink *sink, int64_t until_ns);

#endif
