#include "base/escape.h"

#include <string.h>

static char printable(char c) { return (char)((unsigned char)c < ' ' || c == 0x7f ? ' ' : c); }

/* Appends `text` with each of `specials` swapped for the replacement at its position. */
static void replace(cb_buf *out, const char *text, const char *specials,
                    const char *const *replacements) {
    while (*text != '\0') {
        const size_t plain = strcspn(text, specials);
        cb_buf_append(out, text, plain);
        text += plain;
        if (*text != '\0') {
            cb_buf_puts(out, replacements[strchr(specials, *text++) - specials]);
        }
    }
}

void cb_escape_shell(cb_buf *out, const char *text) {
    static const char SAFE[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%";
    if (*text != '\0' && text[strspn(text, SAFE)] == '\0') {
        cb_buf_puts(out, text);
        return;
    }
    cb_buf_putc(out, '\'');
    replace(out, text, "'", (const char *const[]){"'\\''"});
    cb_buf_putc(out, '\'');
}

void cb_escape_url(cb_buf *out, const char *text) {
    for (; *text != '\0'; text++) {
        const bool plain =
            strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~", *text) !=
            NULL;
        cb_buf_printf(out, plain ? "%c" : "%%%02X", (unsigned char)*text);
    }
}

void cb_escape_html(cb_buf *out, const char *text) {
    replace(out, text, "&<>\"'", (const char *const[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

void cb_escape_script_json(cb_buf *out, const char *json) {
    replace(out, json, "<", (const char *const[]){"\\u003c"});
}

void cb_escape_markdown(cb_buf *out, const char *text) {
    for (; *text != '\0'; text++) {
        if (strchr("\\`*_[]<>|&~$", *text) != NULL) {
            cb_buf_putc(out, '\\');
        }
        cb_buf_putc(out, printable(*text));
    }
}

void cb_escape_csv(cb_buf *out, const char *text) {
    const char first = text[strspn(text, " ")];
    const bool formula = first != '\0' && strchr("=+-@\t\r\n", first) != NULL;
    /* Some spreadsheets split on semicolons and tabs too. */
    const bool quoted = text[strcspn(text, ",;\t\"\r\n")] != '\0';
    cb_buf_puts(out, quoted ? "\"" : "");
    cb_buf_puts(out, formula ? "'" : "");
    replace(out, text, "\"", (const char *const[]){"\"\""});
    cb_buf_puts(out, quoted ? "\"" : "");
}

void cb_escape_line(cb_buf *out, const char *text) {
    for (; *text != '\0'; text++) {
        cb_buf_putc(out, printable(*text));
    }
}
