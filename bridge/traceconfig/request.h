/* The signals that a capture can hold, and which of them a TraceConfig asks for. */
#ifndef CB_BRIDGE_TRACECONFIG_REQUEST_H
#define CB_BRIDGE_TRACECONFIG_REQUEST_H

#include "bridge/perfetto/wire.h"
#include "bridge/traceconfig/tree.h"
#include "catalog/model.h"

/* The capability inventory has one answer for each. */
typedef enum {
    CB_SIGNAL_GPU_STAGES,
    CB_SIGNAL_GPU_COUNTERS,
    CB_SIGNAL_GPU_FREQUENCY,
    CB_SIGNAL_GPU_MEMORY,
    CB_SIGNAL_POWER_RAILS,
    CB_SIGNAL_BATTERY_CURRENT,
    CB_SIGNAL_THERMAL,
    CB_SIGNAL_FRAMES,
    CB_SIGNALS
} cb_signal;

/* As in the inventory's keys, without "has_": "gpu_renderstages". */
const char *cb_signal_name(cb_signal signal);
/* The metric that stands for one of the kernel's signals; else "". */
const char *cb_signal_metric(cb_signal signal);

/* Perfetto's data sources. A GPU's may have a suffix, as in "gpu.counters.msm". */
#define CB_SOURCE_COUNTERS "gpu.counters"
#define CB_SOURCE_STAGES "gpu.renderstages"
#define CB_SOURCE_VULKAN "VulkanAPI"
#define CB_SOURCE_PACKAGES "android.packages_list"
#define CB_SOURCE_FRAMES "android.surfaceflinger.frametimeline"
#define CB_SOURCE_BUFFERS "android.surfaceflinger.frame"
#define CB_SOURCE_GPU_MEMORY "android.gpu.memory"
#define CB_SOURCE_FTRACE "linux.ftrace"
#define CB_SOURCE_POWER "android.power"
#define CB_SOURCE_SYS_STATS "linux.sys_stats"
#define CB_SOURCE_TRACK_EVENT "track_event"

/* Whether `name` is `family`, with or without a suffix. */
bool cb_source_in_family(const char *name, const char *family);
/* Whether a data source's config is meant for these, even under a wrong name. */
bool cb_is_counter_source(const cb_node *config);
bool cb_is_stage_source(const cb_node *config);

/* The signal that a field of a data source asks for, such as an ftrace event; else CB_SIGNALS. */
cb_signal cb_signal_of_field(const cb_node *field);
bool cb_asks_for_event(const cb_node *root, const char *event);
bool cb_asks_for_kernel_signal(const cb_node *root, const cb_kernel_signal *signal);
/* The config of the first data source that asks for the signal; else NULL. */
const cb_node *cb_source_asking(const cb_node *root, cb_signal signal);
/* The buffer that a data source writes to, and its position; NULL when there is none. */
const cb_node *cb_buffer_of(const cb_node *root, const cb_node *config, size_t *index);

/* What the config inside a trace asked for. */
typedef struct {
    cb_config_file file; /* without a root when there is no config that can be read */
    /* "" where the config has none, or tries several names in the hope that one exists. */
    const char *counter_source, *stage_source;
    cb_strings selected; /* the GPU counters' ids, else their names */
    bool by_names;
    uint64_t period_ns;
    uint64_t hash; /* of the buffers and sources, which sessions of one config share */
} cb_request;

/* `config` may be absent. A lack of memory shows in file.arena. */
void cb_request_read(cb_request *request, cb_bytes config);
void cb_request_free(cb_request *request);

#endif
