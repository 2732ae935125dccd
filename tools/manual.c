/* The manual page, made from the commands' own tables. */
#include "tools/commands.h"

static void print_roff(const char *text) {
    for (bool line_start = true; *text != '\0'; line_start = *text++ == '\n') {
        if (line_start && *text == '.') {
            fputs("\\&", stdout);
        }
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                                             : NULL;
        if (escape != NULL) {
            fputs(escape, stdout);
        } else if (*text != '\n' || text[1] != '\0') {
            putchar(*text);
        }
    }
}

static void print_block(const char *before, const char *text, const char *after) {
    if (text != NULL) {
        fputs(before, stdout);
        print_roff(text);
        fputs(after, stdout);
    }
}

static void print_option(const cli_option *option) {
    fputs(".TP\n", stdout);
    if (option->letter != 0) {
        printf("\\fB\\-%c\\fR, ", option->letter);
    }
    print_block("\\fB\\-\\-", option->name, "\\fR");
    print_block(" \\fI", option->value, "\\fR");
    print_block("\n", option->help, "\n");
}

static size_t print_options(const cli_command *command, size_t spare) {
    size_t count = 0;
    for (; cli_option_at(command, count + spare) != NULL; count++) {
        print_option(cli_option_at(command, count));
    }
    return count;
}

void cli_print_manual(void) {
    printf(".TH CBRIDGE 1 \"\" \"cbridge %s\"\n", cbridge_version());
    puts(".SH NAME\n"
         "cbridge \\- one catalog of mobile GPU and DSP counters, for Perfetto\n"
         ".SH SYNOPSIS\n"
         "\\fBcbridge\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
         ".SH DESCRIPTION\n"
         "cbridge writes the right counter_ids for each device, merges vendors\\(aq profiler\n"
         "output into Perfetto traces, and explains counters during reviews.\n"
         "Results go to standard output and everything else to standard error.\n"
         "A file named \\- is a standard stream. Inputs are never changed.\n"
         ".SH OPTIONS\n"
         "Every command takes these.");
    const size_t common = print_options(&(cli_command){0}, 0);
    puts(".SH COMMANDS");
    for (size_t i = 0; i < cli_command_count; i++) {
        const cli_command *command = cli_commands[i];
        print_block(".SS cbridge ", command->name, "");
        print_block(" ", command->operands, "");
        print_block("\n", command->summary, ".\n");
        print_block(".PP\n.nf\n", command->details, "\n.fi\n");
        print_options(command, common);
        print_block(".PP\nExamples:\n.RS\n.nf\n", command->examples, "\n.fi\n.RE\n");
    }
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B NO_COLOR\nTurns colour off.\n"
         ".TP\n.B TMPDIR\nWhere standard input and large sorts are kept while they are read.\n"
         ".SH EXIT STATUS\n"
         "0 on success; 1 on failure, no match or a failed check; 2 on wrong usage.\n"
         ".SH SEE ALSO\n"
         "The pages under \\fIshare/doc/cbridge\\fR in the install prefix.");
}
