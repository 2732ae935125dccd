/* The list of subcommands, and what is made from it. */
#ifndef CB_TOOLS_COMMANDS_H
#define CB_TOOLS_COMMANDS_H

#include "tools/cli.h"

/* In the order of the help. */
extern const cli_command *const cli_commands[];
extern const size_t cli_command_count;

/* The command's options and then the common ones; NULL past the last. */
const cli_option *cli_option_at(const cli_command *command, size_t index);
cbridge_strings cli_operands(const cli_args *args);
/* Parses the words after the command's name, and runs it. */
cli_exit cli_run(const cli_command *command, int argc, char *const *argv);

/* Lists the commands whose names start with `prefix`. */
void cli_print_overview(FILE *out, const char *prefix);
void cli_print_help(const cli_command *command);

/* How many of the words spell the command's name: 0, 1 or 2. */
int cli_words_of(const cli_command *command, int argc, char *const *argv);

/* The manual page, in roff. */
void cli_print_manual(void);
/* What may stand for the last of the words, one a line. An empty line adds file names. */
void cli_print_completions(int argc, char *const *argv);

/* Sends the handle's results to standard output, and its notes and progress to standard error. */
void cli_attach_terminal(cbridge *cb, bool quiet);
void cli_print_error(const char *text);

#endif
