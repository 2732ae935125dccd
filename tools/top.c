#include "tools/connection_options.h"

static const cli_option options[] = {
    {.name = "metrics",
     .value = "METRICS",
     .help = "metrics, sets, globs or counters; overview by default",
     .repeats = true},
    {.name = "period", .value = "TIME", .help = "time between samples; 100ms by default"},
    {.name = "duration", .value = "TIME", .help = "stop after this long, not at Ctrl-C"},
    {.name = "format", .value = "text|jsonl", .help = "jsonl prints a line for each sample"},
    {.name = "const", .value = "NAME=VALUE", .help = "a constant of the chip", .repeats = true},
    {0},
};

static bool should_stop(void *unused) {
    (void)unused;
    return cb_interrupted();
}

static void screen_size(void *unused, size_t *columns, size_t *rows) {
    (void)unused;
    cb_terminal_size(stdout, columns, rows);
}

static cli_exit run(const cli_args *args) {
    cbridge_top_options top = {.connection = cli_connection(args),
                               .metrics = cli_values(args, "metrics"),
                               .constants = cli_values(args, "const"),
                               .period = cli_value(args, "period"),
                               .duration = cli_value(args, "duration"),
                               .screen_size = cb_takes_escapes(stdout) ? screen_size : NULL,
                               .should_stop = should_stop};
    if (!cli_format(args, &top.format)) {
        return CLI_USAGE;
    }
    cli_defer_signals();
    return cli_finish(args, cbridge_top(args->cb, &top));
}

const cli_command cli_top = {
    .name = "top",
    .operands = "",
    .summary = "Show a connected device's GPU metrics live",
    .details = "Reads Mali's or Adreno's counters with the sampler, so the device needs no\n"
               "Perfetto producer. Ctrl-C ends it, and puts back what it changed.",
    .examples = "cbridge top\n"
                "cbridge top --metrics bandwidth --period 10ms --format jsonl",
    .options = {options, cli_connection_options},
    .run = run,
};
