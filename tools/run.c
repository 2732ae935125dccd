/* Parsing a command's words, and running it. */
#include "tools/commands.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, OPERAND = 1, FIRST_LONG_CODE = 256 };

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
    args->operands = cli_operands(args);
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
    const cbridge_status decodes = cbridge_set_encoding(args->cb, cli_value(args, "encoding"));
    if (decodes != CBRIDGE_OK) {
        return cli_finish(args, decodes);
    }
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
