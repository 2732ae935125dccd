/* The options that describe an export, shared by `normalize`, `merge` and `export`. */
#ifndef CB_TOOLS_SOURCE_OPTIONS_H
#define CB_TOOLS_SOURCE_OPTIONS_H

#include "tools/cli.h"

extern const cli_option cli_source_options[];

/* Fills `source` from the items `from` to `to` - 1, which may hold other options too. `lists` needs
 * room for that many texts. Prints a usage error and is false when an option is there twice. */
bool cli_source(const cli_args *args, size_t from, size_t to, const char **lists,
                cbridge_source *source);
bool cli_is_source_option(const cli_item *item);
/* Prints the error. */
cli_exit cli_no_memory(void);

/* Calls `run` with the command's one operand, as described by all of its options. */
cli_exit cli_with_source(const cli_args *args,
                         cli_exit (*run)(const cli_args *args, const cbridge_source *source));

#endif
