#include "tools/connection_options.h"

const cli_option cli_connection_options[] = {
    {.name = "serial",
     .value = "SERIAL",
     .help = "the device, as `adb devices` lists it; else $ANDROID_SERIAL",
     .letter = 's'},
    {.name = "timeout", .value = "TIME", .help = "the longest wait for the device (15s)"},
    {0},
};

cbridge_connection cli_connection(const cli_args *args) {
    return (cbridge_connection){.serial = cli_value(args, "serial"),
                                .timeout = cli_value(args, "timeout")};
}

void cli_defer_signals(void) {
    cb_defer_interrupts("\nPutting the device back first. Interrupt again to skip that\n");
}
