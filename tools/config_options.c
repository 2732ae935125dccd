#include "tools/config_options.h"

#include <string.h>

const cli_option cli_capture_options[] = {
    {.name = "preset",
     .value = "baseline_jank|gpu_suspect_short|gpu_counter_lab",
     .help = "what to record around the counters; gpu_counter_lab by default"},
    {.name = "metrics",
     .value = "METRICS",
     .repeats = true,
     .help = "metrics, globs, counter names, sets or `default`, with commas between"},
    {.name = "period", .value = "TIME", .help = "between counter samples; 1ms by default"},
    {.name = "duration", .value = "TIME", .help = "of the capture; 10s by default"},
    {.name = "app", .value = "PACKAGE", .help = "record this app's markers"},
    {.name = "select",
     .value = "ids|names",
     .help = "how the config selects counters; ids by default"},
    {.name = "source-name",
     .value = "NAME",
     .help = "the counter data source, where the profile does not show it"},
    {.name = "os",
     .value = "SYSTEM",
     .help = "for a vendor's profiler: the device's OS; android by default"},
    {.name = "capabilities",
     .value = "LIST",
     .repeats = true,
     .help = "for a vendor's profiler: the capabilities that the device lists"},
    {0},
};

bool cli_capture(const cli_args *args, cbridge_capture_options *capture) {
    const char *select = cli_value(args, "select");
    const bool by_names = select != NULL && strcmp(select, "names") == 0;
    if (select != NULL && !by_names && strcmp(select, "ids") != 0) {
        cli_usage_error(args, "--select takes ids or names, not '%s'", select);
        return false;
    }
    *capture = (cbridge_capture_options){
        .preset = cli_value(args, "preset"),
        .metrics = cli_values(args, "metrics"),
        .period = cli_value(args, "period"),
        .duration = cli_value(args, "duration"),
        .app = cli_value(args, "app"),
        .select = by_names ? CBRIDGE_SELECT_NAMES : CBRIDGE_SELECT_IDS,
        .source_name = cli_value(args, "source-name"),
        .system = cli_value(args, "os"),
        .capabilities = cli_values(args, "capabilities"),
    };
    return true;
}
