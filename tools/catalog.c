/* cbridge catalog list, search, show, matrix, names, check and import. */
#include "base/buffer.h"
#include "tools/cli.h"

#include <stdlib.h>

#define VENDOR_OPTION                                                                              \
    { .name = "vendor", .value = "VENDOR", .help = "only this vendor, such as mali or qcom" }
#define JSON_OPTION                                                                                \
    { .name = "json", .help = "the same as --format json" }
#define OUTPUT_OPTION                                                                              \
    { .name = "output", .letter = 'o', .value = "FILE", .help = "write to this file" }

static const cli_option LOOKUP_OPTIONS[] = {
    VENDOR_OPTION,
    {.name = "format", .value = "text|json|md", .help = "md is for pasting into a review"},
    JSON_OPTION,
    OUTPUT_OPTION,
    {0},
};

static const cli_option SEARCH_OPTIONS[] = {
    {.name = "limit",
     .value = "N",
     .help = "at most N metrics and N counters; by default 15, or all in JSON"},
    {0},
};

static const cli_option SHOW_OPTIONS[] = {
    {.name = "all", .help = "every entry, with all its formulas, spellings and sources"},
    {0},
};

static const cli_option MATRIX_OPTIONS[] = {
    VENDOR_OPTION,
    {.name = "device",
     .value = "DEVICE",
     .repeats = true,
     .help = "a column for this device, instead of the vendors"},
    {.name = "const", .value = "NAME=VALUE", .repeats = true, .help = "a property of the chip"},
    {.name = "format",
     .value = "text|json|md|html",
     .help = "html is the whole catalog as one offline page"},
    JSON_OPTION,
    OUTPUT_OPTION,
    {0},
};

static const cli_option CHECK_OPTIONS[] = {
    {.name = "json", .help = "print the counts as JSON"},
    {0},
};

static const cli_option IMPORT_OPTIONS[] = {
    {.name = "vendor",
     .value = "VENDOR",
     .help = "whose a Perfetto descriptor is, where its names do not show that"},
    {.name = "facts-only", .help = "leave the vendor's sentences out"},
    OUTPUT_OPTION,
    {0},
};

typedef cbridge_status lookup_function(cbridge *cb, const char *text,
                                       const cbridge_lookup_options *options);

/* The operands are one text, so that a name with spaces needs no quotes. */
static cli_exit run_lookup(const cli_args *args, lookup_function *function) {
    cbridge_lookup_options options = {.vendor = cli_value(args, "vendor"),
                                      .device = cli_device(args),
                                      .all = cli_has(args, "all"),
                                      .output = cli_value(args, "output")};
    if (!cli_format(args, &options.format) || !cli_count(args, "limit", &options.limit)) {
        return CLI_USAGE;
    }
    cb_buf text = {0};
    for (size_t i = 0; i < args->operands.count; i++) {
        cb_buf_join(&text, " ", args->operands.items[i]);
    }
    const cbridge_status status =
        text.failed ? CBRIDGE_NO_MEMORY : function(args->cb, cb_buf_text(&text), &options);
    cb_buf_free(&text);
    return cli_finish(args, status);
}

static cbridge_status list(cbridge *cb, const char *text, const cbridge_lookup_options *options) {
    (void)text;
    return cbridge_catalog_list(cb, options);
}

static cli_exit run_list(const cli_args *args) { return run_lookup(args, list); }
static cli_exit run_search(const cli_args *args) {
    return run_lookup(args, cbridge_catalog_search);
}
static cli_exit run_show(const cli_args *args) { return run_lookup(args, cbridge_catalog_show); }

static cli_exit run_matrix(const cli_args *args) {
    cbridge_matrix_options options = {.devices = cli_values(args, "device"),
                                      .constants = cli_values(args, "const"),
                                      .vendor = cli_value(args, "vendor"),
                                      .output = cli_value(args, "output")};
    return cli_format(args, &options.format)
               ? cli_finish(args, cbridge_catalog_matrix(args->cb, &options))
               : CLI_USAGE;
}

static cli_exit run_names(const cli_args *args) {
    return cli_finish(args, cbridge_catalog_names(args->cb, args->operands.items[0]));
}

static cli_exit run_check(const cli_args *args) {
    cbridge_status status = CBRIDGE_OK;
    for (size_t i = 0; status == CBRIDGE_OK && i < args->operands.count; i++) {
        status = cbridge_add_overlay(args->cb, args->operands.items[i]);
    }
    const cbridge_format format = cli_has(args, "json") ? CBRIDGE_FORMAT_JSON : CBRIDGE_FORMAT_TEXT;
    return cli_finish(args,
                      status == CBRIDGE_OK ? cbridge_catalog_check(args->cb, format) : status);
}

static cli_exit run_import(const cli_args *args) {
    const cbridge_import_options options = {.inputs = args->operands,
                                            .vendor = cli_value(args, "vendor"),
                                            .facts_only = cli_has(args, "facts-only"),
                                            .output = cli_value(args, "output")};
    return cli_finish(args, cbridge_catalog_import(args->cb, &options));
}

const cli_command cli_catalog_list = {
    .name = "catalog list",
    .summary = "List the unified metrics, or a vendor's or a device's counters",
    .examples = "cbridge catalog list\n"
                "cbridge catalog list --vendor qcom\n"
                "cbridge catalog list --device adreno-660 --json",
    .options = {LOOKUP_OPTIONS, cli_device_options},
    .run = run_list,
};

const cli_command cli_catalog_search = {
    .name = "catalog search",
    .operands = "WORDS",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Find metrics and counters, best match first",
    .details = "Case, punctuation and typos do not matter.",
    .examples = "cbridge catalog search memory bandwidth\n"
                "cbridge catalog search texture miss --vendor mali",
    .options = {LOOKUP_OPTIONS, SEARCH_OPTIONS, cli_device_options},
    .run = run_search,
};

const cli_command cli_catalog_show = {
    .name = "catalog show",
    .operands = "WHAT",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Explain a metric, a counter or an id",
    .details = "WHAT is a metric, a counter's name as any tool spells it, VENDOR:ID, ids, a piece\n"
               "of a config, a set, a glob of metrics, a constant, a capability or a phone.\n"
               "Without --device, an id lists what it means on each known GPU.",
    .examples = "cbridge catalog show gpu.memory.read.throughput\n"
                "cbridge catalog show \"% Linear Filtered\" --format md\n"
                "cbridge catalog show qcom:0x1002\n"
                "cbridge catalog show 145 --device adreno-660",
    .options = {LOOKUP_OPTIONS, SHOW_OPTIONS, cli_device_options},
    .run = run_show,
};

const cli_command cli_catalog_matrix = {
    .name = "catalog matrix",
    .summary = "Show which vendor or device gives which metric, and how faithfully",
    .examples = "cbridge catalog matrix\n"
                "cbridge catalog matrix --device adreno-660 --device mali-g715\n"
                "cbridge catalog matrix --format html -o catalog.html",
    .options = {MATRIX_OPTIONS},
    .run = run_matrix,
};

const cli_command cli_catalog_names = {
    .name = "catalog names",
    .operands = "metrics|sets|devices|vendors|constants",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print the names that options take, one a line",
    .examples = "cbridge catalog names devices",
    .run = run_names,
};

const cli_command cli_catalog_check = {
    .name = "catalog check",
    .operands = "[OVERLAY]...",
    .max_operands = SIZE_MAX,
    .summary = "Check the catalog's units, references, cycles, duplicates and caveats",
    .examples = "cbridge catalog check\n"
                "cbridge catalog check --catalog ours.json",
    .options = {CHECK_OPTIONS},
    .run = run_check,
};

const cli_command cli_catalog_import = {
    .name = "catalog import",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Turn vendors' descriptor files into an overlay for --catalog",
    .details = "Each FILE is known by its content. It is a vendor's counter database, a folder\n"
               "of such files, or a trace, profile or --query-raw dump with a descriptor.",
    .examples = "cbridge catalog import libGPUCounters/specification/database -o mali.json\n"
                "cbridge catalog import phone.pftrace -o phone.json",
    .options = {IMPORT_OPTIONS},
    .run = run_import,
};
