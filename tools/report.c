#include "tools/source_options.h"

static const cli_option OPTIONS[] = {
    {"window", "WINDOW", "jank, jank:N, marker:NAME, trigger, 30s..45s, or nanoseconds A..B", 0,
     false},
    {"app", "PACKAGE", "count only this app's frames", 0, false},
    {"by", "SPANS", "frame, pass or marker:NAME: what each one cost, costliest first", 0, false},
    {"frames", "SOURCE", "marker:NAME, frametimeline, buffers or fences; by default what drew most",
     0, false},
    {"target-fps", "N", "a game's frame is janky above 1.5 times this rate's frame time", 0, false},
    {"scenario", "NAME", "a label for what was recorded", 0, false},
    {"all", NULL, "show every row, column and caveat", 0, false},
    {"format", "text|json|jsonl|md|html", "by default the output's extension, else text", 0, false},
    {"output", "FILE", "write here instead of to standard output", 'o', false},
    {0},
};

static cli_exit report(const cli_args *args, const cbridge_source *source) {
    cbridge_report_options options = {.traces = args->operands,
                                      .source = source,
                                      .window = cli_value(args, "window"),
                                      .app = cli_value(args, "app"),
                                      .by = cli_value(args, "by"),
                                      .frames = cli_value(args, "frames"),
                                      .target_fps = cli_value(args, "target-fps"),
                                      .scenario = cli_value(args, "scenario"),
                                      .device = cli_device(args),
                                      .output = cli_value(args, "output"),
                                      .all = cli_has(args, "all")};
    if (!cli_format(args, &options.format)) {
        return CLI_USAGE;
    }
    return cli_finish(args, cbridge_report(args->cb, &options));
}

static cli_exit run(const cli_args *args) { return cli_with_source(args, report); }

const cli_command cli_report = {
    .name = "report",
    .operands = "TRACE|EXPORT...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Say what a trace shows, and how strong the evidence is",
    .details = "Gives the answer first, then the figures behind it: frames, GPU stages, counters,\n"
               "clocks and power. Without a window it states the levels; with one, what changed.\n"
               "`jank` is the frame furthest past its deadline. Several inputs give JSON Lines.",
    .examples = "cbridge report trace.pftrace --window jank --app com.example.app\n"
                "cbridge report trace.pftrace --window 1s..2s -o report.html\n"
                "cbridge report runs/*.pftrace > reports.jsonl",
    .options = {OPTIONS, cli_device_options, cli_source_options},
    .run = run,
};
