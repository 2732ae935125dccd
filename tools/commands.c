#include "tools/commands.h"

#include <string.h>

// clang-format off
#define COMMANDS(X) \
    X(catalog_list) X(catalog_search) X(catalog_show) X(catalog_matrix) X(catalog_names) \
    X(catalog_check) X(catalog_import) X(probe) X(config) X(explain) X(record) X(top) X(doctor) \
    X(normalize) X(merge) X(export) X(report) X(compare) X(open)
// clang-format on

#define DECLARE(name) extern const cli_command cli_##name;
#define ADDRESS(name) &cli_##name,

COMMANDS(DECLARE)

const cli_command *const cli_commands[] = {COMMANDS(ADDRESS)};
const size_t cli_command_count = sizeof cli_commands / sizeof cli_commands[0];

int cli_words_of(const cli_command *command, int argc, char *const *argv) {
    const size_t first = strcspn(command->name, " ");
    if (strlen(argv[0]) != first || strncmp(argv[0], command->name, first) != 0) {
        return 0;
    }
    if (command->name[first] == '\0') {
        return 1;
    }
    return argc > 1 && strcmp(argv[1], command->name + first + 1) == 0 ? 2 : 0;
}
