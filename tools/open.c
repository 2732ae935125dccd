#include "tools/cli.h"

static const cli_option OPTIONS[] = {
    {.name = "window",
     .value = "WINDOW",
     .help = "jank, jank:N, marker:NAME, trigger, 30s..45s, or nanosecond timestamps A..B"},
    {.name = "app", .value = "PACKAGE", .help = "whose frames are pinned"},
    {.name = "no-browser", .help = "only print the link"},
    {.name = "timeout", .value = "TIME", .help = "the longest wait for the browser (2min)"},
    {.name = "ui", .value = "URL", .help = "a Perfetto UI of your own"},
    {.name = "port", .value = "N", .help = "for such a UI; the public one reads only 9001"},
    {0},
};

static cli_exit run(const cli_args *args) {
    cbridge_open_options options = {.trace = args->operands.items[0],
                                    .window = cli_value(args, "window"),
                                    .app = cli_value(args, "app"),
                                    .no_browser = cli_has(args, "no-browser"),
                                    .timeout = cli_value(args, "timeout"),
                                    .ui = cli_value(args, "ui")};
    return cli_count(args, "port", &options.port)
               ? cli_finish(args, cbridge_open(args->cb, &options))
               : CLI_USAGE;
}

const cli_command cli_open = {
    .name = "open",
    .operands = "TRACE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show a trace in the Perfetto UI",
    .details = "Opens your browser, or $BROWSER, at the window, with the app's frames, the GPU's\n"
               "queues and the main metrics pinned. The page fetches the trace from this machine,\n"
               "once, and nothing is uploaded.",
    .examples = "cbridge open game.pftrace --window jank",
    .options = {OPTIONS},
    .run = run,
};
