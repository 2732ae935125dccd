#include "bridge/report/document.h"

#include "base/escape.h"
#include "base/text.h"

#include <stdlib.h>

enum { TEXT_WIDTH = 100 };

void cb_doc_finish(cb_document *doc) {
    if (doc->in_list && doc->format == CBRIDGE_FORMAT_HTML) {
        cb_buf_puts(doc->out, "</ul>\n");
    }
    doc->in_list = false;
}

/* Breaks lines at spaces. */
static void put_wrapped(cb_buf *out, const char *text, const char *indent) {
    cb_buf line = {0};
    cb_escape_line(&line, text);
    size_t column = strlen(indent);
    for (const char *word = cb_buf_text(&line); *word != '\0';) {
        const size_t size = strcspn(word, " ");
        if (column > strlen(indent) && column + 1 + size > TEXT_WIDTH) {
            cb_buf_printf(out, "\n%s", indent);
            column = strlen(indent);
        } else if (column > strlen(indent)) {
            cb_buf_putc(out, ' ');
            column++;
        }
        cb_buf_append(out, word, size);
        column += size;
        word += size + strspn(word + size, " ");
    }
    out->failed |= line.failed;
    cb_buf_free(&line);
}

static void put_text(cb_document *doc, cb_doc_block block, const char *text) {
    const bool bold = doc->colour && block <= CB_DOC_LEAD;
    if (doc->out->size > 0 && block <= CB_DOC_HEADING) {
        cb_buf_putc(doc->out, '\n');
    }
    cb_buf_puts(doc->out, bold ? (block == CB_DOC_LEAD ? "\033[1m" : "\033[1;36m") : "");
    cb_buf_puts(doc->out, block == CB_DOC_ITEM ? "  - " : block == CB_DOC_HEADING ? "== " : "");
    put_wrapped(doc->out, text, block == CB_DOC_ITEM ? "    " : "");
    cb_buf_puts(doc->out, bold ? "\033[0m\n" : "\n");
}

static void put_markdown(cb_document *doc, cb_doc_block block, const char *text) {
    static const char *const MARKS[][2] = {{"# ", ""}, {"## ", ""}, {"**", "**"},
                                           {"", ""},   {"- ", ""},  {"    ", ""}};
    if (doc->out->size > 0 && !(block == CB_DOC_ITEM && doc->in_list)) {
        cb_buf_putc(doc->out, '\n');
    }
    cb_buf_puts(doc->out, MARKS[block][0]);
    (block == CB_DOC_CODE ? cb_escape_line : cb_escape_markdown)(doc->out, text);
    cb_buf_printf(doc->out, "%s\n", MARKS[block][1]);
}

static void put_html(cb_document *doc, cb_doc_block block, const char *text) {
    static const char *const TAGS[] = {"h1", "h2", "h3", "p", "li", "pre"};
    if (block == CB_DOC_ITEM && !doc->in_list) {
        cb_buf_puts(doc->out, "<ul>\n");
    }
    cb_buf_printf(doc->out, "<%s>", TAGS[block]);
    cb_escape_html(doc->out, text);
    cb_buf_printf(doc->out, "</%s>\n", TAGS[block]);
}

void cb_doc_write(cb_document *doc, cb_doc_block block, const char *format, ...) {
    cb_buf text = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    if (block != CB_DOC_ITEM) {
        cb_doc_finish(doc);
    }
    if (doc->format == CBRIDGE_FORMAT_HTML) {
        put_html(doc, block, cb_buf_text(&text));
    } else if (doc->format == CBRIDGE_FORMAT_MARKDOWN) {
        put_markdown(doc, block, cb_buf_text(&text));
    } else {
        put_text(doc, block, cb_buf_text(&text));
    }
    doc->in_list = block == CB_DOC_ITEM;
    doc->out->failed |= text.failed;
    cb_buf_free(&text);
}

void cb_doc_table(cb_document *doc, const char *headers) {
    const cb_strings names = cb_split(&doc->grid.arena, headers, '|');
    doc->grid.columns = names.count;
    for (size_t i = 0; i < names.count; i++) {
        cb_grid_add(&doc->grid, names.items[i]);
    }
}

static void put_html_table(const cb_grid *grid, cb_buf *out) {
    cb_buf_puts(out, "<div class=\"table\"><table>\n");
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char *tag = i < grid->columns ? "th" : "td";
        cb_buf_printf(out, "%s<%s>", i % grid->columns == 0 ? "<tr>" : "", tag);
        cb_escape_html(out, grid->cells.items[i]);
        cb_buf_printf(out, "</%s>%s", tag, (i + 1) % grid->columns == 0 ? "</tr>\n" : "");
    }
    cb_buf_puts(out, "</table></div>\n");
}

void cb_doc_end_table(cb_document *doc) {
    cb_grid *grid = &doc->grid;
    doc->out->failed |= grid->arena.failed;
    if (grid->columns > 0 && grid->cells.count > grid->columns && !grid->arena.failed) {
        cb_doc_finish(doc);
        if (doc->format == CBRIDGE_FORMAT_HTML) {
            put_html_table(grid, doc->out);
        } else {
            cb_buf_putc(doc->out, '\n');
            cb_grid_finish(grid, doc->format == CBRIDGE_FORMAT_MARKDOWN, doc->out);
        }
    }
    free(grid->cells.items);
    cb_arena_free(&grid->arena);
    *grid = (cb_grid){0};
}
