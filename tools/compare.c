#include "tools/source_options.h"

#include <stdlib.h>
#include <string.h>

static const cli_option OPTIONS[] = {
    {"before", "FILE", "runs from before the change; more may follow", 0, true},
    {"after", "FILE", "runs from after it; more may follow", 0, true},
    {"window", "WINDOW", "the part of each trace to compare, as for report", 0, false},
    {"app", "PACKAGE", "count only this app's frames", 0, false},
    {"by", "SPANS", "frame, pass or marker:NAME: show which of those changed", 0, false},
    {"frames", "SOURCE", "where frames come from, as for report", 0, false},
    {"target-fps", "N", "the frame rate that a game should hold; by default that from before", 0,
     false},
    {"fail-if", "TEST", "exit 1 if this holds, or if its metric is missing", 0, true},
    {"format", "text|md|html|json|csv", "by default the output's extension, else text", 0, false},
    {"output", "FILE", "write here instead of to standard output", 'o', false},
    {"all", NULL, "show what did not change too, the caveats, and the table of runs", 0, false},
    {"brightness", "TEXT", "the screen's brightness, for the table", 0, false},
    {"refresh-rate", "TEXT", "the refresh rate, in place of the estimate", 0, false},
    {"network", "TEXT", "the network, for the table", 0, false},
    {"thermal-state", "TEXT", "the thermal state, in place of the trace's", 0, false},
    {"usb-power", "TEXT", "the state of USB power, in place of the battery's", 0, false},
    {0},
};

/* Each operand belongs to the last --before or --after. False when one comes before both. */
static bool sort_traces(const cli_args *args, const char **before, const char **after,
                        cbridge_compare_options *options) {
    const char **list = NULL;
    size_t *count = NULL;
    for (size_t i = 0; i < args->count; i++) {
        const cli_item *item = &args->items[i];
        if (item->option != NULL && strcmp(item->option, "before") == 0) {
            list = before;
            count = &options->before.count;
        } else if (item->option != NULL && strcmp(item->option, "after") == 0) {
            list = after;
            count = &options->after.count;
        } else if (item->option != NULL) {
            continue;
        } else if (list == NULL) {
            cli_usage_error(args, "put '%s' after --before or --after", item->value);
            return false;
        }
        list[(*count)++] = item->value;
    }
    return true;
}

static cli_exit run(const cli_args *args) {
    const char **traces = calloc(3 * args->count + 1, sizeof *traces);
    if (traces == NULL) {
        return cli_no_memory();
    }
    cbridge_source source = {.path = "the runs"};
    cbridge_compare_options options = {.before = {traces, 0},
                                       .after = {traces + args->count, 0},
                                       .window = cli_value(args, "window"),
                                       .app = cli_value(args, "app"),
                                       .by = cli_value(args, "by"),
                                       .frames = cli_value(args, "frames"),
                                       .target_fps = cli_value(args, "target-fps"),
                                       .device = cli_device(args),
                                       .fail_if = cli_values(args, "fail-if"),
                                       .brightness = cli_value(args, "brightness"),
                                       .refresh_rate = cli_value(args, "refresh-rate"),
                                       .network = cli_value(args, "network"),
                                       .thermal_state = cli_value(args, "thermal-state"),
                                       .usb_power = cli_value(args, "usb-power"),
                                       .output = cli_value(args, "output"),
                                       .source = &source,
                                       .all = cli_has(args, "all")};
    const cli_exit status =
        sort_traces(args, traces, traces + args->count, &options) &&
                cli_source(args, 0, args->count, traces + 2 * args->count, &source) &&
                cli_format(args, &options.format)
            ? cli_finish(args, cbridge_compare(args->cb, &options))
            : CLI_USAGE;
    free(traces);
    return status;
}

const cli_command cli_compare = {
    .name = "compare",
    .operands = "--before RUN... --after RUN...",
    .max_operands = SIZE_MAX,
    .summary = "Compare runs before and after a change",
    .details = "A run is a trace, an export, or what `report --format json` or `jsonl` wrote.\n"
               "Says what changed, per second and per presented frame, device by device. Two runs\n"
               "on each side give a confidence interval. In a test, a limit with a sign is on the\n"
               "change, and one without is on the value after it.",
    .examples =
        "cbridge compare --before old/*.pftrace --after new/*.pftrace --app com.example.app\n"
        "cbridge compare --before base.json --after b.pftrace --fail-if \"jank_rate > +1pp\"",
    .options = {OPTIONS, cli_device_options, cli_source_options},
    .run = run,
};
