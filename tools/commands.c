#include "tools/commands.h"

#define COMMANDS(X)                                                                                \
    X(catalog_list)                                                                                \
    X(catalog_search) X(catalog_show) X(catalog_matrix) X(catalog_check) X(catalog_import)         \
        X(probe) X(config) X(explain) X(record) X(doctor) X(normalize) X(merge) X(export)          \
            X(report) X(compare)

#define DECLARE(name) extern const cli_command cli_##name __attribute__((weak));
#define ADDRESS(name) &cli_##name,

COMMANDS(DECLARE)

const cli_command *const cli_commands[] = {COMMANDS(ADDRESS)};
const size_t cli_command_count = sizeof cli_commands / sizeof cli_commands[0];
