#include "tools/connection_options.h"

static const cli_option options[] = {
    {.name = "restore", .help = "put back what an interrupted cbridge left changed"},
    {0},
};

static cli_exit run(const cli_args *args) {
    const cbridge_doctor_options doctor = {.connection = cli_connection(args),
                                           .restore = cli_has(args, "restore")};
    cli_defer_signals();
    const cli_exit result = cli_finish(args, cbridge_doctor(args->cb, &doctor));
    cb_obey_interrupt();
    return result;
}

const cli_command cli_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Find out why a device cannot be recorded",
    .details = "Checks adb, USB, the device, its counter producer and counter lock, and what\n"
               "other GPU tools left behind. Prints the fix for each, and exits 1 on a problem.",
    .examples = "cbridge doctor\n"
                "cbridge doctor --restore",
    .options = {options, cli_connection_options},
    .run = run,
};
