#include "tools/connection_options.h"

#include <signal.h>
#include <unistd.h>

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

static volatile sig_atomic_t deferred;

static void on_signal(int number) {
    static const char text[] = "\nPutting the device back first. Interrupt again to skip that\n";
    deferred = number;
    const ssize_t written = write(STDERR_FILENO, text, sizeof text - 1);
    (void)written;
}

void cli_defer_signals(void) {
    const struct sigaction once = {.sa_handler = on_signal,
                                   .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) { /* unless under nohup */
        sigaction(SIGHUP, &once, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

bool cli_interrupted(void) { return deferred != 0; }

void cli_obey_signal(void) {
    if (deferred != 0) {
        raise(deferred);
    }
}
