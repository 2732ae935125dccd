/* Reading the words that a command was given. */
#include "tools/commands.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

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

/* The first is only for commands that take --output. */
static const cli_option COMMON_OPTIONS[] = {
    {.name = "force", .help = "let the output replace a capture or a trace"},
    {.name = "catalog",
     .value = "FILE",
     .repeats = true,
     .help = "lay this file over the built-in catalog"},
    {.name = "encoding",
     .value = "NAME",
     .help = "of text files that are not UTF-8 or marked UTF-16"},
    {.name = "quiet", .letter = 'q', .help = "print warnings and errors, but no summary"},
    {.name = "help", .letter = 'h', .help = "show this help"},
    {0},
};

const cli_option *cli_option_at(const cli_command *command, size_t index) {
    bool writes = false;
    for (size_t group = 0; group <= CLI_MAX_OPTION_GROUPS; group++) {
        const cli_option *option =
            group < CLI_MAX_OPTION_GROUPS ? command->options[group] : COMMON_OPTIONS + !writes;
        for (; option != NULL && option->name != NULL; option++) {
            writes |= strcmp(option->name, "output") == 0;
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

cbridge_strings cli_operands(const cli_args *args) { return collect(args, NULL, 0); }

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
