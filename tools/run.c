/* Parsing a command's words, and running it. */
#include "base/match.h"
#include "base/path.h"
#include "base/sys/terminal.h"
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
    cbridge_set_force(args->cb, cli_has(args, "force"));
    const cbridge_strings overlays = cli_values(args, "catalog");
    for (size_t i = 0; i < overlays.count; i++) {
        const cbridge_status status = cbridge_add_overlay(args->cb, overlays.items[i]);
        if (status != CBRIDGE_OK) {
            return cli_finish(args, status);
        }
    }
    return command->run(args);
}

/* Metrics and search words have wildcards of their own. */
static bool names_inputs(const cli_command *command, const cli_item *item) {
    static const char *const LABELS[] = {"*TRACE*",   "*INPUT*", "*FILE*",
                                         "*OVERLAY*", "CONFIG",  "DEVICE"};
    const char *label = item->option == NULL ? command->operands : NULL;
    const cli_option *option = NULL;
    for (size_t i = 0; item->option != NULL && (option = cli_option_at(command, i)) != NULL; i++) {
        label = strcmp(option->name, item->option) == 0 && option->repeats ? option->value : label;
    }
    bool found = false;
    for (size_t i = 0; label != NULL && i < CB_COUNT_OF(LABELS); i++) {
        found |= cb_glob(LABELS[i], label);
    }
    return found;
}

/* Does what a Unix shell would have. A pattern that matches nothing stays as it is. */
static bool expand_wildcards(cli_args *args, cb_arena *arena) {
    CB_VEC(cli_item) all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < args->count; i++) {
        const cli_item *item = &args->items[i];
        const cb_strings found = names_inputs(args->command, item)
                                     ? cb_match_files(arena, item->value)
                                     : (cb_strings){&item->value, 1};
        for (size_t j = 0; ok && j < found.count; j++) {
            ok = CB_PUSH(all, (cli_item){item->option, found.items[j]});
        }
    }
    args->items = cb_arena_copy(arena, all.items, all.count, sizeof *all.items);
    args->count = all.count;
    free(all.items);
    return ok && !arena->failed;
}

cli_exit cli_run(const cli_command *command, int argc, char *const *argv) {
    const size_t room = (size_t)argc + MAX_OPTIONS; /* -qh is one word and two items */
    cb_arena arena = {0};
    cli_item *items = cb_arena_alloc(&arena, room, sizeof *items);
    cli_args args = {.command = command, .cb = cbridge_new(), .items = items};
    bool ok = items != NULL && args.cb != NULL;
    cli_exit status = ok ? parse(&args, items, room, argc + 1, argv - 1) : CLI_FAILED;
    if (status == CLI_OK) {
        ok = (!cb_shell_leaves_wildcards || expand_wildcards(&args, &arena)) &&
             (args.scratch = cb_arena_alloc(&arena, args.count * (MAX_OPTIONS + 1),
                                            sizeof *args.scratch)) != NULL;
        args.operands = ok ? cli_operands(&args) : args.operands;
        status = ok ? execute(&args) : CLI_FAILED;
    }
    if (!ok) {
        cli_print_error("out of memory");
    }
    cbridge_free(args.cb);
    cb_arena_free(&arena);
    return status;
}
