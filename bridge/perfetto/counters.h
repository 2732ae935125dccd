/* The GPU counters of one trace: which descriptor names each id, and which counters are sampled
 * together. The scan fills the table; later passes only look ids up in it. */
#ifndef CB_BRIDGE_PERFETTO_COUNTERS_H
#define CB_BRIDGE_PERFETTO_COUNTERS_H

#include "bridge/perfetto/interned.h"
#include "bridge/perfetto/samples.h"
#include "bridge/perfetto/scan.h"
#include "catalog/sampling.h"

enum { CB_MAX_GPUS = 64, CB_MAX_COUNTER_IDS = 1 << 18, CB_MAX_ALL_DESCRIPTOR_BYTES = 16 << 20 };

#define CB_NO_INDEX UINT32_MAX

typedef struct {
    cb_gpu_key gpu;
    uint32_t id;
    const cb_spec *spec; /* NULL while no descriptor names it */
    bool global;         /* its id is global to the trace, not an interned descriptor's */
    bool restated;  /* an earlier descriptor has its name, so without samples it adds nothing */
    bool absorbed;  /* another entry stands for it */
    uint32_t group; /* CB_NO_INDEX while it has no sample */
    uint32_t place; /* once finished: its index among its GPU's specs, or its unnamed ids */
    uint32_t zeros; /* how many of its latest samples were 0 */
    uint64_t mark;
} cb_trace_counter;

/* Counters that are in the same packets throughout the trace, but for zeros that are left out. */
typedef struct {
    uint32_t size, at_zero;
    bool sends_zeros; /* it has sent three in a row, so it leaves none out */
    int64_t latest_ns;
    cb_steps steps;
    /* For the packet at hand: */
    uint32_t present, present_at_zero, heir;
    uint64_t mark;
} cb_counter_group;

typedef struct {
    cb_gpu_key gpu;
    bool useful; /* it was the first to name some counter */
    cb_descriptor descriptor;
} cb_seen_descriptor;

/* Start from {0}. */
typedef struct {
    CB_VEC(cb_trace_counter) counters;
    CB_VEC(cb_counter_group) groups;
    CB_VEC(cb_seen_descriptor) descriptors;
    cb_map by_id, by_name, by_content, used_ids;
    size_t descriptor_bytes;
    uint64_t mark;
    size_t at_zero;
    int64_t latest_ns, lateness_ns; /* the most that a sample precedes one earlier in the file */
} cb_counter_table;

/* The state of one pass. Start from {0}. */
typedef struct {
    cb_samples samples;
    cb_interned interned;
} cb_counter_pass;

/* For the scan: takes in a packet's descriptors and samples. Afterwards pass->samples describes a
 * counter event. Descriptors are kept in `arena`. Errors here name no file. */
bool cb_counter_table_note(cb_counter_table *table, cb_counter_pass *pass, const cb_packet *packet,
                           cb_arena *arena, cb_diag *diag);
/* Sets scan->gpus. */
bool cb_counter_table_finish(cb_counter_table *table, cb_scan *scan, cb_diag *diag);

/* For later passes: follows a packet's interned descriptors. */
bool cb_counter_table_follow(const cb_counter_table *table, cb_counter_pass *pass,
                             const cb_packet *packet, cb_diag *diag);
/* Sets the latest shape's targets to indexes of counters. False without memory. */
bool cb_counter_table_resolve(const cb_counter_table *table, cb_counter_pass *pass,
                              const cb_packet *packet);

bool cb_counter_table_use_id(const cb_counter_table *table, uint32_t id);
void cb_counter_table_free(cb_counter_table *table);
void cb_counter_pass_free(cb_counter_pass *pass);

#endif
