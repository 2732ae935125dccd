/* Collects the samples of the catalog's kernel signals: ftrace events in any of their three
 * encodings, and the values that Perfetto polls. */
#ifndef CB_BRIDGE_PERFETTO_SIGNALS_H
#define CB_BRIDGE_PERFETTO_SIGNALS_H

#include "base/sorter.h"
#include "bridge/perfetto/interned.h"
#include "catalog/stream.h"

enum { CB_MAX_SIGNAL_SERIES = 4096, CB_TYPED_EVENTS = 1024 };

typedef struct {
    cb_signal_series identity; /* a rail has no name until the collector is finished */
    uint32_t machine;
    int32_t gpu_id;
    uint64_t session;
} cb_collected_signal;

typedef struct {
    size_t series;
    cb_range range; /* empty, unless the signal states its period */
    double values[CB_MAX_SIGNAL_COUNTERS];
} cb_signal_sample;

/* Start from {.catalog}. */
typedef struct {
    const cb_catalog *catalog;
    CB_VEC(cb_collected_signal) series;
    uint64_t incomplete; /* events that lack a field */
    uint64_t left_out;   /* samples of series past the limit */

    bool prepared, wanted[CB_TYPED_EVENTS];
    cb_map index, rails;
    cb_interned texts;
    cb_sorter samples, job_events;
} cb_signal_collector;

bool cb_signals_collect(cb_signal_collector *self, const cb_packet *packet, cb_diag *diag);
/* After the last packet. Starts, or restarts, reading the samples by their ends. */
bool cb_signals_rewind(cb_signal_collector *self, cb_diag *diag);
/* False at the end or on a failure, which cb_sorter_check tells apart. */
bool cb_signals_next(cb_signal_collector *self, cb_signal_sample *sample);
/* After the last packet: the GPU jobs whose start and end were both seen, in no order. `tid` is
 * the thread that queued each. */
bool cb_signals_each_job(cb_signal_collector *self,
                         bool (*visit)(void *, const cb_slice *, cb_diag *), void *user,
                         cb_diag *diag);
void cb_signal_collector_free(cb_signal_collector *self);

#endif
