/* Parsing a command's words, and reading the result. */
#include "tools/commands.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, OPERAND = 1, FIRST_LONG_CODE = 256 };

const cli_option cli_device_options[] = {
    {.name = "device",
     .value = "DEVICE",
     .help = "a profile, a --query-raw dump, a trace, or a built-in name such as mali-g78"},
    {.name = "const",
     .value = "NAME=VALUE",
     .repeats = true,
     .help = "a property of the chip, such as mali.bus_bytes=16"},
    {0},
};

static const cli_option COMMON_OPTIONS[] = {
    {.name = "catalog",
     .value = "FILE",
     .repeats = true,
     .help = "lay this file over the built-in catalog"},
    {.name = "quiet", .letter = 'q', .help = "print warnings and errors, but no summary"},
    {.name = "help", .letter = 'h', .help = "show this help"},
    {0},
};

const cli_option *cli_option_at(const cli_command *command, size_t index) {
    for (size_t group = 0; group <= CLI_MAX_OPTION_GROUPS; group++) {
        const cli_option *option =
            group < CLI_MAX_OPTION_GROUPS ? command->options[group] : COMMON_OPTIONS;
        for (; option != NULL && option->name != NULL; option++) {
            if (index-- == 0) {
                return option;
            }
        }
    }
    return NULL;
}

static const cli_option *find_option(const cli_command *command, const char *name, size_t *index) {
    const cli_option *option = NULL;
    for (*index = 0; (option = cli_option_at(command, *index)) != NULL; ++*index) {
        if (strcmp(option->name, name) == 0) {
            break;
        }
    }
    return option;
}

/* Collects the values of `option`, or the operands, in their own stretch of the scratch space. */
static cbridge_strings collect(const cli_args *args, const char *option, size_t stretch) {
    const char **values = args->scratch + stretch * args->count;
    size_t count = 0;
    for (size_t i = 0; i < args->count; i++) {
        const char *name = args->items[i].option;
        if (name == NULL || option == NULL ? name == option : strcmp(name, option) == 0) {
            values[count++] = args->items[i].value;
        }
    }
    return (cbridge_strings){values, count};
}

cbridge_strings cli_values(const cli_args *args, const char *option) {
    size_t index = 0;
    return find_option(args->command, option, &index) != NULL ? collect(args, option, index + 1)
                                                              : (cbridge_strings){0};
}

const char *cli_value(const cli_args *args, const char *option) {
    for (size_t i = args->count; i-- > 0;) {
        if (args->items[i].option != NULL && strcmp(args->items[i].option, option) == 0) {
            return args->items[i].value;
        }
    }
    return NULL;
}

bool cli_has(const cli_args *args, const char *option) { return cli_value(args, option) != NULL; }

cbridge_device_options cli_device(const cli_args *args) {
    return (cbridge_device_options){cli_value(args, "device"), cli_values(args, "const")};
}

bool cli_count(const cli_args *args, const char *option, uint32_t *count) {
    const char *text = cli_value(args, option);
    if (text == NULL) {
        return true;
    }
    const unsigned long long value = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] != '\0' || value < 1 || value > UINT32_MAX) {
        cli_usage_error(args, "--%s takes a whole number from 1, not '%s'", option, text);
        return false;
    }
    *count = (uint32_t)value;
    return true;
}

static bool is_a_choice(const char *choices, const char *word) {
    while (*choices != '\0') {
        const size_t size = strcspn(choices, "|");
        if (size == strlen(word) && strncmp(choices, word, size) == 0) {
            return true;
        }
        choices += size + (choices[size] == '|');
    }
    return false;
}

bool cli_format(const cli_args *args, cbridge_format *format) {
    static const char *const NAMES[] = {
        [CBRIDGE_FORMAT_TEXT] = "text",   [CBRIDGE_FORMAT_JSON] = "json",
        [CBRIDGE_FORMAT_JSONL] = "jsonl", [CBRIDGE_FORMAT_MARKDOWN] = "md",
        [CBRIDGE_FORMAT_HTML] = "html",   [CBRIDGE_FORMAT_CSV] = "csv"};
    const char *name = cli_value(args, "format");
    if (cli_has(args, "json")) {
        *format = CBRIDGE_FORMAT_JSON;
        if (name != NULL && strcmp(name, "json") != 0) {
            cli_usage_error(args, "--json and --format %s disagree; give one", name);
            return false;
        }
    }
    size_t index = 0;
    const cli_option *option = find_option(args->command, "format", &index);
    if (name == NULL || option == NULL) {
        return true;
    }
    for (size_t i = CBRIDGE_FORMAT_TEXT; i < sizeof NAMES / sizeof NAMES[0]; i++) {
        if (strcmp(name, NAMES[i]) == 0 && is_a_choice(option->value, name)) {
            *format = (cbridge_format)i;
            return true;
        }
    }
    cli_usage_error(args, "--format takes %s, not '%s'", option->value, name);
    return false;
}

cli_exit cli_usage_error(const cli_args *args, const char *format, ...) {
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    cli_print_error(text);
    fprintf(stderr, "See 'cbridge %s --help'.\n", args->command->name);
    return CLI_USAGE;
}

cli_exit cli_finish(const cli_args *args, cbridge_status status) {
    if (status == CBRIDGE_OK) {
        return CLI_OK;
    }
    if (cbridge_error(args->cb)[0] != '\0') {
        cli_print_error(cbridge_error(args->cb));
    }
    return status == CBRIDGE_USAGE ? CLI_USAGE : CLI_FAILED;
}

static const cli_option *option_of_code(const cli_command *command, int code) {
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(command, i)) != NULL; i++) {
        if (code == FIRST_LONG_CODE + (int)i || (option->letter != 0 && code == option->letter)) {
            break;
        }
    }
    return option;
}

/* argv[0] is skipped, as getopt does. */
static cli_exit parse(cli_args *args, cli_item *items, size_t room, int argc, char *const *argv) {
    struct option longs[MAX_OPTIONS + 1] = {{0}};
    char letters[2 * MAX_OPTIONS + 3] = "-:"; /* keep the order; report faults ourselves */
    size_t end = strlen(letters);
    const cli_option *option = NULL;
    for (size_t i = 0; i < MAX_OPTIONS && (option = cli_option_at(args->command, i)) != NULL; i++) {
        longs[i] =
            (struct option){option->name, option->value != NULL, NULL, FIRST_LONG_CODE + (int)i};
        if (option->letter != 0) {
            letters[end++] = option->letter;
            if (option->value != NULL) {
                letters[end++] = ':';
            }
        }
    }
    for (int code, at = 1;
         args->count < room && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         at = optind) {
        if (code == ':') {
            return cli_usage_error(args, "%s needs a value", argv[at]);
        }
        option = option_of_code(args->command, code);
        /* An abbreviation would stop working as soon as a similar option is added. */
        const bool abbreviated = option != NULL && code >= FIRST_LONG_CODE &&
                                 strcspn(argv[at] + 2, "=") != strlen(option->name);
        if ((option == NULL && code != OPERAND) || abbreviated) {
            return cli_usage_error(args, "unknown option %s", argv[at]);
        }
        if (option != NULL && option->value != NULL && !option->repeats &&
            cli_has(args, option->name)) {
            return cli_usage_error(args, "--%s is given twice", option->name);
        }
        if (option == NULL || option->value != NULL || !cli_has(args, option->name)) {
            items[args->count++] =
                (cli_item){option != NULL ? option->name : NULL, optarg != NULL ? optarg : ""};
        }
    }
    for (int i = optind; i < argc && args->count < room; i++) {
        items[args->count++] = (cli_item){NULL, argv[i]};
    }
    args->operands = collect(args, NULL, 0);
    return CLI_OK;
}

static cli_exit execute(const cli_args *args) {
    const cli_command *command = args->command;
    if (cli_has(args, "help")) {
        cli_print_help(command);
        return CLI_OK;
    }
    if (args->operands.count < command->min_operands) {
        return cli_usage_error(args, "%s needs %s", command->name, command->operands);
    }
    if (args->operands.count > command->max_operands) {
        return cli_usage_error(args, "unexpected '%s'",
                               args->operands.items[command->max_operands]);
    }
    cli_attach_terminal(args->cb, cli_has(args, "quiet"));
    const cbridge_strings overlays = cli_values(args, "catalog");
    for (size_t i = 0; i < overlays.count; i++) {
        const cbridge_status status = cbridge_add_overlay(args->cb, overlays.items[i]);
        if (status != CBRIDGE_OK) {
            return cli_finish(args, status);
        }
    }
    return command->run(args);
}

cli_exit cli_run(const cli_command *command, int argc, char *const *argv) {
    const size_t room = (size_t)argc + MAX_OPTIONS; /* -qh is one word and two items */
    cli_item *items = calloc(room, sizeof *items);
    cli_args args = {.command = command,
                     .cb = cbridge_new(),
                     .items = items,
                     .scratch = calloc(room * (MAX_OPTIONS + 1), sizeof *args.scratch)};
    cli_exit status = CLI_FAILED;
    if (items == NULL || args.cb == NULL || args.scratch == NULL) {
        cli_print_error("out of memory");
    } else {
        status = parse(&args, items, room, argc + 1, argv - 1);
        status = status == CLI_OK ? execute(&args) : status;
    }
    cbridge_free(args.cb);
    free(args.scratch);
    free(items);
    return status;
}
