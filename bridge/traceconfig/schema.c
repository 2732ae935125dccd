/* Numbers are from protos/perfetto/config/ in google/perfetto. A field's version is the first
 * release tag whose perfetto_config.proto has it, checked for every tag up to v58. Versions 1 and 2
 * are inferred from dates: that file in April 2018, and in May 2019. */
#include "bridge/traceconfig/schema.h"

#include "base/text.h"

#define ONE(name, number, since, type)                                                             \
    { name, number, since, CB_TYPE_##type, false, NULL }
#define MANY(name, number, since, type)                                                            \
    { name, number, since, CB_TYPE_##type, true, NULL }
#define ONE_OF(name, number, since, type, of)                                                      \
    { name, number, since, CB_TYPE_##type, false, of }
#define MANY_OF(name, number, since, type, of)                                                     \
    { name, number, since, CB_TYPE_##type, true, of }
#define VALUE(name, number, since) ONE(name, number, since, ENUM_VALUE)
#define OTHER(name, number, since) MANY(name, number, since, OPAQUE)
#define END                                                                                        \
    { 0 }

static const cb_field_info fill_policies[] = {
    VALUE("UNSPECIFIED", 0, 1),
    VALUE("RING_BUFFER", CB_FILL_RING, 1),
    VALUE("DISCARD", CB_FILL_DISCARD, 2),
    END,
};

static const cb_field_info buffer[] = {
    ONE("size_kb", 1, 1, UINT32),      ONE_OF("fill_policy", 4, 1, ENUM, fill_policies),
    OTHER("transfer_on_clone", 5, 38), OTHER("clear_before_clone", 6, 38),
    ONE("name", 7, 54, STRING),        END,
};

static const cb_field_info compact_sched[] = {ONE("enabled", 1, 3, BOOL), END};

static const cb_field_info ftrace[] = {
    MANY("ftrace_events", 1, 1, STRING),
    MANY("atrace_categories", 2, 1, STRING),
    MANY("atrace_apps", 3, 1, STRING),
    ONE("buffer_size_kb", 10, 1, UINT32),
    ONE("drain_period_ms", 11, 1, UINT32),
    ONE_OF("compact_sched", 12, 3, MESSAGE, compact_sched),
    OTHER("symbolize_ksyms", 13, 9),
    OTHER("throttle_rss_stat", 15, 22),
    OTHER("disable_generic_events", 16, 25),
    OTHER("drain_buffer_percent", 29, 43), /* number 26 before v48 */
    OTHER("atrace_categories_prefer_sdk", 28, 47),
    OTHER("ksyms_mem_policy", 17, 28),
    OTHER("syscall_events", 18, 29),
    OTHER("enable_function_graph", 19, 30),
    OTHER("function_filters", 20, 30),
    OTHER("function_graph_roots", 21, 30),
    OTHER("print_filter", 22, 31),
    OTHER("preserve_ftrace_buffer", 23, 31),
    OTHER("use_monotonic_raw_clock", 24, 32),
    OTHER("buffer_size_lower_bound", 27, 43),
    OTHER("kprobe_events", 30, 49),
    OTHER("denser_generic_event_encoding", 32, 50),
    END,
};

static const cb_field_info process_stats[] = {
    ONE("scan_all_processes_on_start", 2, 2, BOOL),
    ONE("record_thread_names", 3, 2, BOOL),
    ONE("proc_stats_poll_ms", 4, 2, UINT32),
    OTHER("record_process_age", 11, 43),
    OTHER("record_process_runtime", 12, 43),
    OTHER("quirks", 1, 1),
    OTHER("proc_stats_cache_ttl_ms", 6, 2),
    OTHER("resolve_process_fds", 9, 32),
    OTHER("scan_smaps_rollup", 10, 35),
    OTHER("record_process_dmabuf_rss", 13, 52),
    END,
};

static const cb_field_info stat_counters[] = {
    VALUE("STAT_UNSPECIFIED", 0, 2), VALUE("STAT_CPU_TIMES", 1, 2),
    VALUE("STAT_IRQ_COUNTS", 2, 2),  VALUE("STAT_SOFTIRQ_COUNTS", 3, 2),
    VALUE("STAT_FORK_COUNT", 4, 2),  END,
};

static const cb_field_info sys_stats[] = {
    ONE("meminfo_period_ms", 1, 2, UINT32),   ONE("vmstat_period_ms", 3, 2, UINT32),
    ONE("stat_period_ms", 5, 2, UINT32),      MANY_OF("stat_counters", 6, 2, ENUM, stat_counters),
    ONE("devfreq_period_ms", 7, 15, UINT32),  ONE("cpufreq_period_ms", 8, 24, UINT32),
    ONE("psi_period_ms", 11, 41, UINT32),     ONE("thermal_period_ms", 12, 47, UINT32),
    ONE("cpuidle_period_ms", 13, 47, UINT32), ONE("gpufreq_period_ms", 14, 48, UINT32),
    OTHER("meminfo_counters", 2, 2),          OTHER("vmstat_counters", 4, 2),
    OTHER("buddyinfo_period_ms", 9, 29),      OTHER("diskstat_period_ms", 10, 31),
    OTHER("slab_period_ms", 15, 55),          END,
};

static const cb_field_info battery_counters[] = {
    VALUE("BATTERY_COUNTER_UNSPECIFIED", 0, 2),
    VALUE("BATTERY_COUNTER_CHARGE", 1, 2),
    VALUE("BATTERY_COUNTER_CAPACITY_PERCENT", 2, 2),
    VALUE("BATTERY_COUNTER_CURRENT", 3, 2),
    VALUE("BATTERY_COUNTER_CURRENT_AVG", 4, 2),
    VALUE("BATTERY_COUNTER_VOLTAGE", 5, 40),
    END,
};

static const cb_field_info power[] = {
    ONE("battery_poll_ms", 1, 2, UINT32),
    MANY_OF("battery_counters", 2, 2, ENUM, battery_counters),
    ONE("collect_power_rails", 3, 2, BOOL),
    OTHER("collect_energy_estimation_breakdown", 4, 14),
    OTHER("collect_entity_state_residency", 5, 33),
    END,
};

static const cb_field_info gpu_counters[] = {
    ONE("counter_period_ns", 1, 3, UINT64),
    MANY("counter_ids", 2, 3, UINT32),
    ONE("instrumented_sampling", 3, 3, BOOL),
    ONE("fix_gpu_clock", 4, 3, BOOL),
    OTHER("instrumented_sampling_config", 5, 55),
    MANY("counter_names", 6, 55, STRING),
    END,
};

static const cb_field_info track_event[] = {
    MANY("disabled_categories", 1, 4, STRING),
    MANY("enabled_categories", 2, 4, STRING),
    OTHER("disabled_tags", 3, 4),
    OTHER("enabled_tags", 4, 4),
    END,
};

static const cb_field_info source_config[] = {
    ONE("name", 1, 1, STRING),
    ONE("target_buffer", 2, 1, UINT32),
    ONE("target_buffer_name", 11, 54, STRING),
    ONE_OF("ftrace_config", 100, 1, MESSAGE, ftrace),
    ONE_OF("process_stats_config", 103, 1, MESSAGE, process_stats),
    ONE_OF("sys_stats_config", 104, 2, MESSAGE, sys_stats),
    ONE_OF("android_power_config", 106, 2, MESSAGE, power),
    ONE_OF("gpu_counter_config", 108, 3, MESSAGE, gpu_counters),
    ONE_OF("track_event_config", 113, 4, MESSAGE, track_event),
    OTHER("gpu_renderstages_config", 133, 50),
    OTHER("trace_duration_ms", 3, 1),
    OTHER("tracing_session_id", 4, 2),
    OTHER("enable_extra_guardrails", 6, 2),
    OTHER("heapprofd_config", 105, 2),
    OTHER("android_log_config", 107, 2),
    OTHER("stop_timeout_ms", 7, 3),
    OTHER("packages_list_config", 109, 3),
    OTHER("perf_event_config", 111, 3),
    OTHER("vulkan_memory_config", 112, 3),
    OTHER("android_polled_state_config", 114, 4),
    OTHER("android_game_intervention_list_config", 116, 26),
    OTHER("statsd_tracing_config", 117, 27),
    OTHER("prefer_suspend_clock_for_duration", 122, 33),
    OTHER("surfaceflinger_layers_config", 121, 36),
    OTHER("surfaceflinger_transactions_config", 123, 37),
    OTHER("android_input_event_config", 128, 44),
    OTHER("kernel_wakelocks_config", 132, 50),
    END,
};

static const cb_field_info data_source[] = {
    ONE_OF("config", 1, 1, MESSAGE, source_config),
    MANY("producer_name_filter", 2, 1, STRING),
    MANY("producer_name_regex_filter", 3, 4, STRING),
    END,
};

static const cb_field_info trace_config[] = {
    MANY_OF("buffers", 1, 1, MESSAGE, buffer),
    MANY_OF("data_sources", 2, 1, MESSAGE, data_source),
    ONE("duration_ms", 3, 1, UINT32),
    ONE("write_into_file", 8, 1, BOOL),
    ONE("file_write_period_ms", 9, 1, UINT32),
    ONE("flush_period_ms", 13, 2, UINT32),
    OTHER("trigger_config", 17, 2),
    OTHER("incremental_state_config", 21, 2),
    OTHER("compression_type", 24, 3),
    OTHER("bugreport_score", 30, 11),
    OTHER("prefer_suspend_clock_for_duration", 36, 33),
    OTHER("enable_extra_guardrails", 4, 1),
    OTHER("max_file_size_bytes", 10, 1),
    OTHER("deferred_start", 12, 2),
    OTHER("flush_timeout_ms", 14, 2),
    OTHER("builtin_data_sources", 20, 2),
    OTHER("unique_session_name", 22, 2),
    OTHER("data_source_stop_timeout_ms", 23, 3),
    OTHER("output_path", 29, 4),
    END,
};

const cb_field_info cb_trace_config_info = ONE_OF("TraceConfig", 0, 1, MESSAGE, trace_config);

const cb_field_info *cb_member_named(const cb_field_info *parent, const char *name) {
    const cb_field_info *member = parent != NULL ? parent->members : NULL;
    for (; member != NULL && member->name != NULL; member++) {
        if (cb_equal(member->name, name)) {
            return member;
        }
    }
    return NULL;
}

const cb_field_info *cb_member_numbered(const cb_field_info *parent, uint64_t number) {
    const cb_field_info *member = parent != NULL ? parent->members : NULL;
    for (; member != NULL && member->name != NULL; member++) {
        if (member->number == number) {
            return member;
        }
    }
    return NULL;
}
