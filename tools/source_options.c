#include "tools/source_options.h"

#include "tools/commands.h"

#include <stdlib.h>
#include <string.h>

/* Each repeats, as merge takes it once for every export. */
#define OPTION(option, takes, text)                                                                \
    { .name = option, .value = takes, .repeats = true, .help = text }

const cli_option cli_source_options[] = {
    OPTION("instance", "NAME", "label the export's tracks, as in dsp.utilization [adsp]"),
    OPTION("input-format", "NAME",
           "the reader to use, such as csv; by default the content decides"),
    OPTION("member", "NAME", "which file of a zip or tar archive to read"),
    OPTION("vendor", "VENDOR", "whose counters a plain table holds"),
    OPTION("time-column", "COLUMN", "a header name, or a number from 1"),
    OPTION("time-unit", "ns|us|ms|s|min", "the unit of that column"),
    OPTION("period", "DURATION", "how long a sample lasts, for a table without times"),
    OPTION("name-column", "COLUMN", "with a row per sample: the counter's name"),
    OPTION("id-column", "COLUMN", "with a row per sample: the vendor's id"),
    OPTION("value-column", "COLUMN", "with a row per sample: the value"),
    OPTION("unit-column", "COLUMN", "with a row per sample: the unit"),
    OPTION("instance-column", "COLUMN", "the processor, core, zone or process of a row"),
    OPTION("decimal", ".|,", "the decimal mark, where a number could be read two ways"),
    OPTION("unit", "NAME=UNIT", "the unit of the counters that NAME, a name or glob, matches"),
    OPTION("reading", "NAME=KIND", "how to read them: gauge, rate, ratio, count or cumulative"),
    OPTION("stamp", "start|end", "which end of its sample a time marks"),
    {0},
};

bool cli_is_source_option(const cli_item *item) {
    for (const cli_option *option = cli_source_options; option->name != NULL; option++) {
        if (item->option != NULL && strcmp(item->option, option->name) == 0) {
            return true;
        }
    }
    return false;
}

static cbridge_strings values_of(const cli_args *args, size_t from, size_t to, const char *option,
                                 const char **room) {
    size_t count = 0;
    for (size_t i = from; i < to; i++) {
        if (args->items[i].option != NULL && strcmp(args->items[i].option, option) == 0) {
            room[count++] = args->items[i].value;
        }
    }
    return (cbridge_strings){room, count};
}

bool cli_source(const cli_args *args, size_t from, size_t to, const char **lists,
                cbridge_source *source) {
    const struct {
        const char *option, **value;
    } singles[] = {
        {"instance", &source->instance},       {"input-format", &source->format},
        {"vendor", &source->vendor},           {"time-column", &source->time_column},
        {"time-unit", &source->time_unit},     {"name-column", &source->name_column},
        {"id-column", &source->id_column},     {"value-column", &source->value_column},
        {"unit-column", &source->unit_column}, {"instance-column", &source->instance_column},
        {"decimal", &source->decimal},         {"stamp", &source->stamp},
        {"period", &source->period},           {"member", &source->member},
    };
    for (size_t i = 0; i < sizeof singles / sizeof singles[0]; i++) {
        const cbridge_strings values = values_of(args, from, to, singles[i].option, lists);
        if (values.count > 1) {
            cli_usage_error(args, "--%s is given twice for %s", singles[i].option, source->path);
            return false;
        }
        *singles[i].value = values.count == 1 ? values.items[0] : NULL;
    }
    source->units = values_of(args, from, to, "unit", lists);
    source->readings = values_of(args, from, to, "reading", lists + source->units.count);
    return true;
}

cli_exit cli_no_memory(void) {
    cli_print_error("out of memory");
    return CLI_FAILED;
}

cli_exit cli_with_source(const cli_args *args,
                         cli_exit (*run)(const cli_args *args, const cbridge_source *source)) {
    cbridge_source source = {.path = args->operands.items[0]};
    const char **lists = calloc(args->count, sizeof *lists);
    const cli_exit status = lists == NULL                                      ? cli_no_memory()
                            : cli_source(args, 0, args->count, lists, &source) ? run(args, &source)
                                                                               : CLI_USAGE;
    free(lists);
    return status;
}
