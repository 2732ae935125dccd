#include "bridge/report/document.h"

#include "base/escape.h"
#include "base/text.h"
#include "bridge/asset.h"

#include <stdlib.h>

/* A table that is too wide wraps its widest columns, down to NARROW. */
enum { TEXT_WIDTH = 100, GUTTER = 2, NARROW = 36 };

void cb_doc_finish(cb_document *doc) {
    if (doc->in_list && doc->format == CBRIDGE_FORMAT_HTML) {
        cb_buf_puts(doc->out, "</ul>\n");
    }
    doc->in_list = false;
}

static bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

/* Takes up to `width` characters from the front, ending at a space where there is one. */
static int take_line(const char **rest, size_t width) {
    const char *start = *rest, *end = start, *space = NULL;
    for (size_t used = 0; *end != '\0' && (used < width || !starts_character(*end)); end++) {
        used += starts_character(*end);
        space = *end == ' ' && end > start ? end : space;
    }
    end = *end != '\0' && *end != ' ' && space != NULL ? space : end;
    *rest = end + strspn(end, " ");
    return (int)(end - start);
}

static void put_wrapped(cb_buf *out, const char *text, int indent) {
    cb_buf line = {0};
    cb_escape_line(&line, text);
    for (const char *rest = cb_buf_text(&line); *rest != '\0';) {
        const char *start = rest;
        cb_buf_append(out, start, (size_t)take_line(&rest, (size_t)(TEXT_WIDTH - indent)));
        if (*rest != '\0') {
            cb_buf_printf(out, "\n%*s", indent, "");
        }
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
    put_wrapped(doc->out, text, block == CB_DOC_ITEM ? 4 : block == CB_DOC_HEADING ? 3 : 0);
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

static size_t least_width(const cb_grid *grid, size_t column) {
    size_t least = 0;
    for (size_t i = column; i < grid->cells.count; i += grid->columns) {
        size_t width = 0, word = 0;
        for (const char *at = grid->cells.items[i]; *at != '\0'; at++) {
            width += width < NARROW && starts_character(*at);
            word = *at == ' ' ? 0 : word + starts_character(*at);
            least = word > least ? word : least;
        }
        least = width > least ? width : least;
    }
    return least;
}

/* Columns that do not fit go on in another table, beside the first again. */
static void put_text_table(const cb_grid *grid, cb_buf *out) {
    size_t to = 1;
    do {
        const size_t from = to;
        for (size_t used = least_width(grid, 0); to < grid->columns; to++) {
            used += GUTTER + least_width(grid, to);
            if (used > TEXT_WIDTH && to > from) {
                break;
            }
        }
        cb_grid part = {.columns = 1 + to - from, .width = TEXT_WIDTH};
        for (size_t i = 0; i < grid->cells.count; i++) {
            const size_t column = i % grid->columns;
            if (column == 0 || (column >= from && column < to)) {
                cb_grid_add(&part, grid->cells.items[i]);
            }
        }
        cb_buf_putc(out, '\n');
        cb_grid_finish(&part, false, out);
    } while (to < grid->columns);
}

void cb_doc_end_table(cb_document *doc) {
    cb_grid *grid = &doc->grid;
    doc->out->failed |= grid->arena.failed;
    if (grid->columns > 0 && grid->cells.count > grid->columns && !grid->arena.failed) {
        cb_doc_finish(doc);
        if (doc->format == CBRIDGE_FORMAT_HTML) {
            put_html_table(grid, doc->out);
        } else if (doc->format == CBRIDGE_FORMAT_MARKDOWN) {
            cb_buf_putc(doc->out, '\n');
            cb_grid_finish(grid, true, doc->out);
        } else {
            put_text_table(grid, doc->out);
        }
    }
    free(grid->cells.items);
    cb_arena_free(&grid->arena);
    *grid = (cb_grid){0};
}

void cb_doc_page_head(cb_buf *out, const char *title) {
    cb_buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n<title>");
    cb_escape_html(out, title);
    cb_buf_printf(out, " - cbridge</title>\n<style>\n%s</style>\n", cb_asset("report.css"));
}
