#include "tools/cli.h"

static const cli_option OPTIONS[] = {
    {.name = "expect",
     .value = "METRICS",
     .repeats = true,
     .help = "it is a problem when the config does not give these"},
    {.name = "port-to", .value = "DEVICE", .help = "rewrite the config for this device"},
    {.name = "pass", .value = "N", .help = "only this pass of the ported config"},
    {.name = "format",
     .value = "text|md|json",
     .help = "by default the output's extension, else text"},
    {.name = "json", .help = "the same as --format json"},
    {.name = "output", .letter = 'o', .value = "FILE", .help = "write the result here"},
    {0},
};

static cli_exit run(const cli_args *args) {
    cbridge_explain_options options = {
        .config = args->operands.items[0],
        .device = cli_device(args),
        .expect = cli_values(args, "expect"),
        .port_to = cli_value(args, "port-to"),
        .output = cli_value(args, "output"),
    };
    if (!cli_format(args, &options.format) || !cli_count(args, "pass", &options.pass)) {
        return CLI_USAGE;
    }
    return cli_finish(args, cbridge_explain(args->cb, &options));
}

const cli_command cli_explain = {
    .name = "explain",
    .operands = "CONFIG",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Name a config's counters on a device, check it, or port it to another",
    .details = "CONFIG is a Perfetto config as text or binary, or a trace, which holds its own.\n"
               "The exit status is 1 when the config has a problem on that device.",
    .examples = "cbridge explain gpu.pbtxt --device phone.json --expect gpu.utilization\n"
                "cbridge explain gpu.pbtxt --device adreno-660 --port-to mali-g78 -o mali.pbtxt",
    .options = {cli_device_options, OPTIONS},
    .run = run,
};
