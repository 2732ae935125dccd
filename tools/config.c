#include "tools/config_options.h"

static const cli_option DEVICE_OPTIONS[] = {
    {.name = "device",
     .value = "DEVICE",
     .repeats = true,
     .help = "a profile or a folder of them, a --query-raw dump, a trace, or a built-in name"},
    {.name = "const", .value = "NAME=VALUE", .repeats = true, .help = "a property of the chip"},
    {0},
};

static const cli_option OUTPUT_OPTIONS[] = {
    {.name = "pass", .value = "N", .help = "only this pass, where the counters need several"},
    {.name = "format",
     .value = "text|binary|ids|json|qprof",
     .help = "by default the output's extension, else text"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write here; for several devices, a folder"},
    {0},
};

static cli_exit run(const cli_args *args) {
    cbridge_config_options options = {
        .devices = cli_values(args, "device"),
        .constants = cli_values(args, "const"),
        .format = cli_value(args, "format"),
        .output = cli_value(args, "output"),
    };
    if (!cli_capture(args, &options.capture) || !cli_count(args, "pass", &options.pass)) {
        return CLI_USAGE;
    }
    return cli_finish(args, cbridge_config(args->cb, &options));
}

const cli_command cli_config = {
    .name = "config",
    .operands = "",
    .summary = "Write the Perfetto config that records these metrics on a device",
    .details = "The sets are overview, fragment, vertex, texture, bandwidth and compute.\n"
               "Counters that exceed the GPU's blocks are split into passes: choose one with\n"
               "--pass, or give -o NAME.EXT to write NAME.pass1.EXT and so on.",
    .examples = "cbridge config --device adreno-660 --metrics bandwidth -o bandwidth.pbtxt\n"
                "cbridge config --device adreno-660 --metrics gpu.utilization --format ids\n"
                "cbridge config --device adreno-660 --device adreno-840 -o configs\n"
                "cbridge config --metrics dsp.utilization,ddr.throughput --format qprof",
    .options = {DEVICE_OPTIONS, cli_capture_options, OUTPUT_OPTIONS},
    .run = run,
};
