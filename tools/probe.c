#include "tools/connection_options.h"

static const cli_option options[] = {
    {.name = "from",
     .value = "DEVICE",
     .help = "read a trace, a --query-raw dump or a profile instead"},
    {.name = "gpu", .value = "NAME", .help = "the GPU, where the device or file does not tell"},
    {.name = "source-name",
     .value = "NAME",
     .help = "with --from: the counter data source, where a dump has several"},
    {.name = "const",
     .value = "NAME=VALUE",
     .help = "a device constant to keep in the profile",
     .repeats = true},
    {.name = "output", .value = "FILE", .help = "where to write the profile", .letter = 'o'},
    {0},
};

static cli_exit run(const cli_args *args) {
    const cbridge_probe_options probe = {.connection = cli_connection(args),
                                         .gpu = cli_value(args, "gpu"),
                                         .constants = cli_values(args, "const"),
                                         .output = cli_value(args, "output")};
    if (!cli_has(args, "from") && cli_has(args, "source-name")) {
        return cli_usage_error(args, "--source-name goes with --from");
    }
    if (!cli_has(args, "from")) {
        cli_defer_signals();
        const cli_exit result = cli_finish(args, cbridge_probe(args->cb, &probe));
        cb_obey_interrupt();
        return result;
    }
    if (cli_has(args, "serial")) {
        return cli_usage_error(args, "give --serial or --from, not both");
    }
    const cbridge_profile_options profile = {.from = cli_value(args, "from"),
                                             .gpu = probe.gpu,
                                             .constants = probe.constants,
                                             .output = probe.output,
                                             .source_name = cli_value(args, "source-name")};
    return cli_finish(args, cbridge_make_profile(args->cb, &profile));
}

const cli_command cli_probe = {
    .name = "probe",
    .operands = "",
    .summary = "Write the profile of a connected device, or of a file",
    .details = "A profile lists a device's counters and data sources, for --device. The GPU\n"
               "counter producer is started if needed, and stopped again.",
    .examples = "cbridge probe -o phone.json\n"
                "cbridge probe --from game.pftrace -o phone.json",
    .options = {options, cli_connection_options},
    .run = run,
};
