/* Notes, errors and progress on standard error. */
#include "base/sys/terminal.h"
#include "base/buffer.h"
#include "base/sys/clock.h"
#include "tools/commands.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_LINE = 100, BAR_WIDTH = 30, FIRST_DRAW_MS = 300, REDRAW_MS = 100 };

static struct {
    bool quiet, bar_shown;
    int64_t next_draw_ms; /* 0 between tasks */
    cb_buf warnings;      /* each with its terminator */
} terminal;

static bool takes_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return cb_takes_escapes(stream) && (no_colour == NULL || no_colour[0] == '\0');
}

static void erase_bar(void) {
    if (terminal.bar_shown) {
        fputs("\r\033[K", stderr);
        terminal.bar_shown = false;
    }
}

/* The bytes up to the next place where a line may end. A command in backquotes stays whole. */
static size_t word_size(const char *text) {
    size_t size = 0;
    for (bool quoted = false;
         text[size] != '\0' && text[size] != '\n' && (quoted || text[size] != ' '); size++) {
        quoted ^= text[size] == '`';
    }
    return size;
}

/* In a file or a pipe a message stays on one line, for searching. */
static size_t line_width(void) {
    size_t columns = 0, rows = 0;
    if (!cb_terminal_size(stderr, &columns, &rows)) {
        return SIZE_MAX;
    }
    return columns < WIDEST_LINE ? columns : WIDEST_LINE;
}

/* Messages quote names from files, which must not be able to steer the terminal. */
static void print_message(const char *label, const char *colour, const char *text) {
    erase_bar();
    if (label != NULL && takes_colour(stderr)) {
        fprintf(stderr, "cbridge: \033[1;%sm%s:\033[0m ", colour, label);
    } else if (label != NULL) {
        fprintf(stderr, "cbridge: %s: ", label);
    }
    const size_t width = line_width();
    size_t column = label != NULL ? strlen("cbridge: : ") + strlen(label) : 0;
    for (bool quoted = false; *text != '\0'; text++) {
        quoted ^= *text == '`';
        column = *text == '\n' ? 0 : column + 1;
        if (*text == ' ' && !quoted && column + word_size(text + 1) > width) {
            fputs("\n  ", stderr);
            column = 2;
            continue;
        }
        const bool control = ((unsigned char)*text < ' ' && *text != '\n') || *text == 0x7f;
        fputc(control ? ' ' : *text, stderr);
    }
    fputc('\n', stderr);
    fflush(stderr);
}

void cli_print_error(const char *text) { print_message("error", "31", text); }

/* Each of several inputs can give the same warning. */
static bool is_new(const char *warning) {
    enum { REMEMBERED_BYTES = 64 << 10 };
    const char *seen = cb_buf_text(&terminal.warnings);
    for (const char *at = seen; at < seen + terminal.warnings.size; at += strlen(at) + 1) {
        if (strcmp(at, warning) == 0) {
            return false;
        }
    }
    if (terminal.warnings.size < REMEMBERED_BYTES) {
        cb_buf_append(&terminal.warnings, warning, strlen(warning) + 1);
    }
    return true;
}

static void show_note(void *user, cbridge_note_level level, const char *text) {
    (void)user;
    if (level == CBRIDGE_NOTE_WARNING) {
        if (is_new(text)) {
            print_message("warning", "33", text);
        }
    } else if (!terminal.quiet) {
        print_message(NULL, NULL, text);
    }
}

static void show_progress(void *user, const char *task, uint64_t done, uint64_t total) {
    (void)user;
    const int64_t now_ms = cb_now() / CB_MILLISECOND;
    if (done >= total) {
        erase_bar();
        terminal.next_draw_ms = 0;
    } else if (terminal.next_draw_ms == 0) {
        terminal.next_draw_ms = now_ms + FIRST_DRAW_MS; /* short tasks show nothing */
    } else if (now_ms >= terminal.next_draw_ms) {
        const double share = (double)done / (double)total;
        fprintf(stderr, "\r%.36s [", task);
        for (int i = 0; i < BAR_WIDTH; i++) {
            fputc(i < share * BAR_WIDTH ? '#' : ' ', stderr);
        }
        fprintf(stderr, "] %3d%%\033[K", (int)(share * 100));
        terminal.bar_shown = true;
        terminal.next_draw_ms = now_ms + REDRAW_MS;
    }
    fflush(stderr);
}

void cli_attach_terminal(cbridge *cb, bool quiet) {
    /* Whole lines, so that parallel runs do not mix their messages. Windows buffers past the end of
     * a line, so whatever must show at once is flushed too. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    terminal.quiet = quiet;
    cbridge_set_callbacks(cb, &(cbridge_callbacks){.note = show_note,
                                                   .progress = !quiet && cb_takes_escapes(stderr)
                                                                   ? show_progress
                                                                   : NULL});
    cbridge_set_results(cb, stdout, takes_colour(stdout));
}
