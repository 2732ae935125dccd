#include "tools/source_options.h"

static cli_exit normalize(const cli_args *args, const cbridge_source *source) {
    const cbridge_normalize_options options = {.input = source,
                                               .output = cli_value(args, "output"),
                                               .device = cli_device(args),
                                               .app = cli_value(args, "app"),
                                               .frames = cli_value(args, "frames"),
                                               .target_fps = cli_value(args, "target-fps")};
    if (options.output == NULL) {
        return cli_usage_error(args, "normalize needs -o FILE, the trace to write");
    }
    return cli_finish(args, cbridge_normalize(args->cb, &options));
}

static cli_exit run(const cli_args *args) { return cli_with_source(args, normalize); }

static const cli_option OPTIONS[] = {
    {.name = "app", .value = "PACKAGE", .help = "whose frames count"},
    {.name = "frames",
     .value = "SOURCE",
     .help = "marker:NAME, frametimeline, buffers or fences; by default what drew most"},
    {.name = "target-fps", .value = "N", .help = "the frame rate that a game should hold"},
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the trace to write"},
    {0},
};

const cli_command cli_normalize = {
    .name = "normalize",
    .operands = "TRACE|EXPORT -o OUT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Add unified tracks to a trace, or make a trace from an export",
    .details = "Every packet of a trace is kept as it is. Running again replaces the tracks\n"
               "that were added before. An export keeps its own times.",
    .examples = "cbridge normalize game.pftrace -o unified.pftrace\n"
                "cbridge normalize timeline.csv --const mali.bus_bytes=16 -o mali.pftrace",
    .options = {OPTIONS, cli_device_options, cli_source_options},
    .run = run,
};
