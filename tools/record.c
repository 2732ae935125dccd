#include "tools/config_options.h"
#include "tools/connection_options.h"

#include <string.h>

static const cli_option options[] = {
    {.name = "output", .value = "FILE", .help = "the trace to write", .letter = 'o'},
    {.name = "via", .value = "producer|sampler", .help = "who reads the GPU's counters"},
    {.name = "launch", .help = "restart --app before each capture, as stages need"},
    {.name = "start", .value = "now|manual", .help = "manual waits for a key before each capture"},
    {.name = "run", .value = "COMMAND", .help = "a host command that drives each capture"},
    {.name = "repeat", .value = "N", .help = "make N runs, for `cbridge compare`"},
    {.name = "pass", .value = "N", .help = "record only this pass"},
    {.name = "json", .help = "list what arrived as JSON"},
    {0},
};

static bool should_stop(void *input_ended) { return *(bool *)input_ended || cb_interrupted(); }

static void ask_for_key(const void *file, bool terminal) {
    fprintf(stderr, "Press %s to record %s\n", terminal ? "a key" : "Enter", (const char *)file);
    fflush(stderr);
}

/* The end of the input stops the recording. */
static void wait_for_key(void *input_ended, const char *file) {
    *(bool *)input_ended |= !cb_wait_for_key(ask_for_key, file);
}

static cli_exit run(const cli_args *args) {
    const char *start = cli_has(args, "start") ? cli_value(args, "start") : "now";
    const bool manual = strcmp(start, "manual") == 0;
    if (!manual && strcmp(start, "now") != 0) {
        return cli_usage_error(args, "--start is now or manual, not '%s'", start);
    }
    const char *via = cli_value(args, "via");
    const bool sampler = via != NULL && strcmp(via, "sampler") == 0;
    if (via != NULL && !sampler && strcmp(via, "producer") != 0) {
        return cli_usage_error(args, "--via is producer or sampler, not '%s'", via);
    }
    bool input_ended = false;
    cbridge_record_options record = {.connection = cli_connection(args),
                                     .device = cli_device(args),
                                     .launch = cli_has(args, "launch"),
                                     .run = cli_value(args, "run"),
                                     .output = cli_value(args, "output"),
                                     .format = cli_has(args, "json") ? CBRIDGE_FORMAT_JSON
                                                                     : CBRIDGE_FORMAT_TEXT,
                                     .wait_to_start = manual ? wait_for_key : NULL,
                                     .should_stop = should_stop,
                                     .user = &input_ended,
                                     .via = sampler       ? CBRIDGE_VIA_SAMPLER
                                            : via != NULL ? CBRIDGE_VIA_PRODUCER
                                                          : CBRIDGE_VIA_DEFAULT};
    if (!cli_capture(args, &record.capture) || !cli_count(args, "pass", &record.pass) ||
        !cli_count(args, "repeat", &record.repeat)) {
        return CLI_USAGE;
    }
    cli_defer_signals();
    return cli_finish(args, cbridge_record(args->cb, &record));
}

const cli_command cli_record = {
    .name = "record",
    .operands = "",
    .summary = "Record a normalized trace from a connected device",
    .details = "Probes, configures, records, pulls, verifies and normalizes, then puts back what\n"
               "it changed on the device. Ctrl-C keeps what was recorded. Exits 1 when nothing\n"
               "requested arrived. Several captures go to NAME.run1.pass1.EXT and so on.",
    .examples = "cbridge record --metrics bandwidth --duration 5s -o game.pftrace\n"
                "cbridge record --app com.example.game --launch --repeat 5 -o before.pftrace",
    .options = {options, cli_capture_options, cli_connection_options, cli_device_options},
    .run = run,
};
