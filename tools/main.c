#include "base/sys/terminal.h"
#include "tools/commands.h"

#include <string.h>

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static cli_exit dispatch(int argc, char **argv) {
    const bool help = argc > 0 && asks_for_help(argv[0]);
    argc -= help;
    argv += help;
    if (argc == 0) {
        cli_print_overview(help ? stdout : stderr, "");
        return help ? CLI_OK : CLI_USAGE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("cbridge %s\n", cbridge_version());
        return CLI_OK;
    }
    /* For the build and the shells, so no help lists them. */
    if (strcmp(argv[0], "--manual") == 0) {
        cli_print_manual();
        return CLI_OK;
    }
    if (strcmp(argv[0], "--complete") == 0 && argc > 1) {
        cli_print_completions(argc - 1, argv + 1);
        return CLI_OK;
    }
    for (size_t i = 0; i < cli_command_count; i++) {
        const int words = cli_words_of(cli_commands[i], argc, argv);
        if (words > 0 && help) {
            cli_print_help(cli_commands[i]);
            return CLI_OK;
        }
        if (words > 0) {
            return cli_run(cli_commands[i], argc - words, argv + words);
        }
    }
    const bool in_group = strcmp(argv[0], "catalog") == 0;
    if (in_group && (help || (argc > 1 && asks_for_help(argv[1])))) {
        cli_print_overview(stdout, argv[0]);
        return CLI_OK;
    }
    char text[256];
    if (argv[0][0] == '-') {
        snprintf(text, sizeof text, "name the command first, and then options such as %s", argv[0]);
    } else if (in_group && argc == 1) {
        snprintf(text, sizeof text, "catalog needs a subcommand");
    } else {
        snprintf(text, sizeof text, "unknown command '%s'", argv[in_group]);
    }
    cli_print_error(text);
    cli_print_overview(stderr, in_group ? argv[0] : "");
    return CLI_USAGE;
}

int main(int argc, char **argv) {
    cb_start_program();
    cli_exit status = dispatch(argc - 1, argv + 1);
    if (status == CLI_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        cli_print_error("standard output: cannot write");
        status = CLI_FAILED;
    }
    return (int)status;
}
