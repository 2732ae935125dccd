/* What the subcommands share. One table per command drives parsing, --help, the manual page and
 * the shell completions. */
#ifndef CB_TOOLS_CLI_H
#define CB_TOOLS_CLI_H

#include "base/sys/compiler.h"
#include "cbridge.h"

typedef enum { CLI_OK = 0, CLI_FAILED = 1, CLI_USAGE = 2 } cli_exit;

typedef struct {
    const char *name;  /* without dashes */
    const char *value; /* NULL for a switch. FILE, DEVICE, METRICS and a|b|c are completed */
    const char *help;
    char letter;
    bool repeats; /* else a second use is an error */
} cli_option;

typedef struct {
    const char *option; /* NULL for an operand */
    const char *value;  /* "" for a switch */
} cli_item;

typedef struct cli_command cli_command;

typedef struct {
    const cli_command *command;
    cbridge *cb;
    const cli_item *items; /* options and operands, in the order given */
    size_t count;
    cbridge_strings operands;
    const char **scratch; /* backs the results of cli_values */
} cli_args;

enum { CLI_MAX_OPTION_GROUPS = 4 };

struct cli_command {
    const char *name;     /* "merge", or "catalog show" */
    const char *operands; /* as the usage line shows them */
    size_t min_operands, max_operands;
    const char *summary;
    const char *details;  /* lines of at most 80 columns; may be NULL */
    const char *examples; /* one command a line */
    /* Each group ends in a NULL name. --catalog, --quiet and --help are always there, and --force
     * is wherever --output is. */
    const cli_option *options[CLI_MAX_OPTION_GROUPS];
    cli_exit (*run)(const cli_args *args);
};

/* --device and --const. */
extern const cli_option cli_device_options[];
cbridge_device_options cli_device(const cli_args *args);

/* NULL when the option was not given. */
const char *cli_value(const cli_args *args, const char *option);
bool cli_has(const cli_args *args, const char *option);
cbridge_strings cli_values(const cli_args *args, const char *option);

/* These print a usage error and are false on a bad value. An absent option leaves the result. */
bool cli_count(const cli_args *args, const char *option, uint32_t *count); /* 1 or more */
/* --format, which must be one of the option's a|b|c choices, and --json. */
bool cli_format(const cli_args *args, cbridge_format *format);

/* Prints the message and where to find help. */
cli_exit cli_usage_error(const cli_args *args, const char *format, ...) CB_PRINTF(2, 3);
/* Prints the library's error, if any, and gives the exit status. */
cli_exit cli_finish(const cli_args *args, cbridge_status status);

#endif
