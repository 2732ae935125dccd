#include "tools/source_options.h"

#include <stdlib.h>
#include <string.h>

/* Each array has room for as many entries as the command has items. */
typedef struct {
    cbridge_source *sources;
    const cbridge_source **exports;
    const char **lists;
    size_t count;
    cbridge_source first;
} export_list;

static bool is_align(const cli_item *item) {
    return item->option != NULL && strcmp(item->option, "align") == 0;
}

/* A file takes the options since the file before it. A lone export takes those after it too. */
static cli_exit gather(const cli_args *args, export_list *list) {
    const bool lone = args->operands.count == 2, one_align = cli_values(args, "align").count == 1;
    const char *align = one_align ? cli_value(args, "align") : NULL;
    const cli_item *waiting = NULL, *waiting_align = NULL;
    for (size_t i = 0, from = 0, operands = 0; i < args->count; i++) {
        const cli_item *item = &args->items[i];
        if (is_align(item) && !one_align) {
            if (waiting_align != NULL) {
                return cli_usage_error(args, "--align is given twice before one export");
            }
            align = item->value;
            waiting = waiting_align = item;
        } else if (cli_is_source_option(item) && !lone) {
            waiting = item;
        } else if (item->option == NULL && operands++ == 0) {
            list->first.path = item->value;
            if (!cli_source(args, 0, i, list->lists, &list->first)) {
                return CLI_USAGE;
            }
            from = i + 1;
        } else if (item->option == NULL) {
            cbridge_source *source = &list->sources[list->count];
            *source = (cbridge_source){.path = item->value, .align = align};
            if (!cli_source(args, from, lone ? args->count : i, list->lists + from, source)) {
                return CLI_USAGE;
            }
            list->exports[list->count++] = source;
            waiting = waiting_align = NULL;
            from = i + 1;
        }
    }
    return waiting == NULL ? CLI_OK
                           : cli_usage_error(args,
                                             "no export follows --%s %s; put it before the "
                                             "export that it describes",
                                             waiting->option, waiting->value);
}

static cli_exit run(const cli_args *args) {
    if (!cli_has(args, "output")) {
        return cli_usage_error(args, "merge needs -o FILE, the trace to write");
    }
    export_list list = {.sources = calloc(args->count, sizeof *list.sources),
                        .exports = calloc(args->count, sizeof *list.exports),
                        .lists = calloc(args->count, sizeof *list.lists)};
    cli_exit status = list.sources != NULL && list.exports != NULL && list.lists != NULL
                          ? gather(args, &list)
                          : cli_no_memory();
    if (status == CLI_OK) {
        const cbridge_merge_options options = {.trace = args->operands.items[0],
                                               .exports = list.exports,
                                               .export_count = list.count,
                                               .output = cli_value(args, "output"),
                                               .device = cli_device(args),
                                               .no_normalize = cli_has(args, "no-normalize"),
                                               .first = &list.first};
        status = cli_finish(args, cbridge_merge(args->cb, &options));
    }
    free(list.sources);
    free(list.exports);
    free(list.lists);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the trace to write"},
    {.name = "align",
     .value = "HOW",
     .repeats = true,
     .help = "for the exports after it, or for all when it is given once"},
    {.name = "no-normalize", .help = "add no unified tracks for the trace's own data"},
    {0},
};

const cli_command cli_merge = {
    .name = "merge",
    .operands = "TRACE|EXPORT EXPORT... -o OUT",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .summary = "Put vendor profilers' exports on a trace's timeline",
    .details = "An export is a profiler's output, any CSV, or a second trace of the same run.\n"
               "The first file is the timeline.\n"
               "--instance and the options listed below it describe the next export. Merging\n"
               "the same export again replaces it, and keeps the options that are not given anew.\n"
               "\n"
               "HOW is one of:\n"
               "  clock:NAME    its times are boottime, monotonic, monotonic_raw or realtime\n"
               "  zone:+01:00   its times are local, in that zone\n"
               "  offset:1.5s   trace time = export time + offset, in ns, us, ms or s\n"
               "  start         it starts when the trace does\n"
               "  marker:NAME   it starts at that slice or instant\n"
               "  signal        match a changing quantity that both recorded\n"
               "By default: a clock that both know, else a confident signal, else an error.",
    .examples = "cbridge merge game.pftrace snapdragon.csv -o merged.pftrace\n"
                "cbridge merge game.pftrace --align offset:1.5s --instance adsp adsp.txt "
                "--instance cdsp cdsp.txt -o merged.pftrace",
    .options = {OPTIONS, cli_device_options, cli_source_options},
    .run = run,
};
