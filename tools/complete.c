/* Completion for every shell, from the commands' tables and the catalog. */
#include "base/file.h"
#include "tools/commands.h"

#include <string.h>

/* The word being typed. Candidates replace what follows its first `kept` bytes. */
typedef struct {
    const char *text;
    size_t kept;
} typed_word;

static void offer(typed_word word, const char *candidate, size_t size, const char *suffix) {
    const char *start = word.text + word.kept;
    if (strlen(start) <= size && strncmp(candidate, start, strlen(start)) == 0) {
        printf("%.*s%.*s%s\n", (int)word.kept, word.text, (int)size, candidate, suffix);
    }
}

static void offer_each(typed_word word, const char *list, const char *separator,
                       const char *suffix) {
    while (*list != '\0') {
        const size_t size = strcspn(list, separator);
        offer(word, list, size, suffix);
        list += size + (list[size] != '\0');
    }
}

static void offer_names(typed_word word, const char *kind, const char *suffix) {
    cb_input names = {0};
    cb_buf text = {0};
    cb_diag unused = {0};
    cbridge *cb = cbridge_new();
    FILE *stream = cb != NULL && cb_input_create(&names, kind, &unused)
                       ? cb_stream_of(cb_duplicate(names.fd), "wb")
                       : NULL;
    if (stream != NULL) {
        cbridge_set_results(cb, stream, false);
        cbridge_catalog_names(cb, kind);
        fclose(stream);
        names.size = cb_fd_info(names.fd).size;
        cb_input_head(&names, SIZE_MAX, &text, &unused);
    }
    offer_each(word, cb_buf_text(&text), "\n", suffix);
    cb_buf_free(&text);
    cb_input_close(&names);
    cbridge_free(cb);
}

static void offer_value(typed_word word, const cli_option *option) {
    const char *value = option->value, *comma = strrchr(word.text, ',');
    if (strcmp(value, "METRICS") == 0) {
        word.kept = comma != NULL ? (size_t)(comma + 1 - word.text) : word.kept;
        offer_names(word, "metrics", "");
        offer_names(word, "sets", "");
    } else if (strcmp(value, "DEVICE") == 0) {
        offer_names(word, "devices", "");
        puts("");
    } else if (strcmp(option->name, "vendor") == 0) {
        offer_names(word, "vendors", "");
    } else if (strcmp(option->name, "const") == 0) {
        offer_names(word, "constants", "=");
    } else if (strchr(value, '|') != NULL) {
        offer_each(word, value, "|", "");
    } else {
        puts("");
    }
}

static void complete_in(const cli_command *command, const char *previous, const char *text) {
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(command, i)) != NULL; i++) {
        const size_t size = strlen(option->name);
        const bool after =
            (strncmp(previous, "--", 2) == 0 && strcmp(previous + 2, option->name) == 0) ||
            (option->letter != 0 &&
             strcmp(previous, (const char[]){'-', option->letter, '\0'}) == 0);
        const bool joined = strncmp(text, "--", 2) == 0 &&
                            strncmp(text + 2, option->name, size) == 0 && text[2 + size] == '=';
        if (option->value != NULL && (after || joined)) {
            offer_value((typed_word){text, after ? 0 : size + 3}, option);
            return;
        }
    }
    const typed_word word = {text, 0};
    const char *operands = command->operands != NULL ? command->operands : "";
    if (text[0] == '-' || operands[0] == '\0') {
        for (size_t i = 0; (option = cli_option_at(command, i)) != NULL; i++) {
            char flag[64];
            snprintf(flag, sizeof flag, "--%s", option->name);
            offer(word, flag, strlen(flag), "");
        }
    } else if (strcmp(operands, "WHAT") == 0 || strcmp(operands, "WORDS") == 0) {
        offer_names(word, "metrics", "");
    } else if (operands[0] >= 'a' && operands[0] <= 'z') {
        offer_each(word, operands, "|", "");
    } else {
        puts("");
    }
}

void cli_print_completions(int argc, char *const *argv) {
    const typed_word word = {argv[argc - 1], 0};
    const char *previous_name = "";
    for (size_t i = 0; i < cli_command_count; i++) {
        const char *name = cli_commands[i]->name;
        const size_t first = strcspn(name, " ");
        if (argc > 1 && cli_words_of(cli_commands[i], argc - 1, argv) > 0) {
            complete_in(cli_commands[i], argv[argc - 2], word.text);
        } else if (argc == 1 && strncmp(name, previous_name, first + 1) != 0) {
            offer(word, name, first, "");
        } else if (argc == 2 && name[first] == ' ' && strlen(argv[0]) == first &&
                   strncmp(name, argv[0], first) == 0) {
            offer_each(word, name + first + 1, " ", "");
        }
        previous_name = name;
    }
}
