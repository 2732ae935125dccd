#include "tools/source_options.h"

static cli_exit export_samples(const cli_args *args, const cbridge_source *source) {
    cbridge_export_options options = {
        .input = source,
        .output = cli_value(args, "output"),
        .device = cli_device(args),
        .metrics = cli_value(args, "metrics"),
        .window = cli_value(args, "window"),
        .app = cli_value(args, "app"),
        .by = cli_value(args, "by"),
        .more_runs = {args->operands.items + 1, args->operands.count - 1},
        .frames = cli_value(args, "frames"),
        .target_fps = cli_value(args, "target-fps")};
    return cli_format(args, &options.format) ? cli_finish(args, cbridge_export(args->cb, &options))
                                             : CLI_USAGE;
}

static cli_exit run(const cli_args *args) { return cli_with_source(args, export_samples); }

static const cli_option OPTIONS[] = {
    {.name = "metrics",
     .value = "METRICS",
     .help = "metrics, globs, sets or vendors' names, separated by commas; by default every "
             "metric, and every counter that feeds none"},
    {.name = "window",
     .value = "WINDOW",
     .help = "jank, jank:N, marker:NAME, trigger, 30s..45s, or nanosecond timestamps A..B"},
    {.name = "by", .value = "SPANS", .help = "frame, pass or marker:NAME: a row for each one"},
    {.name = "app", .value = "PACKAGE", .help = "whose frames, passes or markers count"},
    {.name = "frames",
     .value = "SOURCE",
     .help = "marker:NAME, frametimeline, buffers or fences; by default what drew most"},
    {.name = "target-fps",
     .value = "N",
     .help = "a game's frame is janky above 1.5 times this rate's frame time"},
    {.name = "format", .value = "csv|jsonl", .help = "by default the output's extension, else csv"},
    {.name = "output", .letter = 'o', .value = "FILE", .help = "standard output by default"},
    {0},
};

const cli_command cli_export = {
    .name = "export",
    .operands = "TRACE|EXPORT...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Write unified samples as CSV or JSON Lines",
    .details = "One row a sample: timestamp_ns, duration_ns, metric, instance, value, unit,\n"
               "vendor and fidelity. The value holds from the timestamp for the duration.\n"
               "With --by, one row a span, with each metric's mean and each rate's total, for\n"
               "one run or several.",
    .examples =
        "cbridge export game.pftrace -o samples.csv\n"
        "cbridge export game.pftrace --by frame -o frames.csv\n"
        "cbridge export game.pftrace --metrics \"gpu.memory.*\" --window jank -o jank.jsonl",
    .options = {OPTIONS, cli_device_options, cli_source_options},
    .run = run,
};
