#include "tools/commands.h"

#include <string.h>

enum { HELP_COLUMN = 28, LINE_WIDTH = 80 };

void cli_print_overview(FILE *out, const char *prefix) {
    fputs(
        "usage: cbridge COMMAND [OPTION]...\n\n"
        "One catalog of mobile GPU and DSP counters, and Perfetto configs and traces from it.\n\n",
        out);
    for (size_t i = 0; i < cli_command_count; i++) {
        const cli_command *command = cli_commands[i];
        if (strncmp(command->name, prefix, strlen(prefix)) == 0) {
            fprintf(out, "  %-16s%s\n", command->name, command->summary);
        }
    }
    fputs("\nExample:\n  cbridge catalog search memory bandwidth\n\n"
          "See 'cbridge COMMAND --help' for options and examples, and 'cbridge --version'.\n",
          out);
}

static void print_wrapped(const char *text, int column) {
    while (*text != '\0') {
        const int word = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + word > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", word, text);
        text += word + (text[word] == ' ');
    }
    putchar('\n');
}

static void print_lines(const char *indent, const char *text) {
    while (*text != '\0') {
        const int size = (int)strcspn(text, "\n");
        printf("%s%.*s\n", indent, size, text);
        text += size + (text[size] == '\n');
    }
}

void cli_print_help(const cli_command *command) {
    const bool has_operands = command->operands != NULL && command->operands[0] != '\0';
    printf("usage: cbridge %s%s%s [OPTION]...\n\n%s\n", command->name, has_operands ? " " : "",
           has_operands ? command->operands : "", command->summary);
    if (command->details != NULL) {
        putchar('\n');
        print_lines("", command->details);
    }
    puts("\nOptions:");
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(command, i)) != NULL; i++) {
        int column = option->letter != 0 ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s%s%s", option->name, option->value != NULL ? " " : "",
                         option->value != NULL ? option->value : "");
        if (column + 2 > HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        print_wrapped(option->help, column);
    }
    puts("\nExamples:");
    print_lines("  ", command->examples);
}
