#include "base/grid.h"

#include "base/escape.h"

#include <stdlib.h>
#include <string.h>

void cb_grid_add(cb_grid *grid, const char *text) {
    grid->arena.failed |= !CB_PUSH(grid->cells, cb_arena_text(&grid->arena, text));
}

void cb_grid_addf(cb_grid *grid, const char *format, ...) {
    cb_buf text = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    grid->arena.failed |= text.failed;
    cb_grid_add(grid, cb_buf_text(&text));
    cb_buf_free(&text);
}

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text != '\0'; text++) {
        width += (*text & 0xc0) != 0x80;
    }
    return width;
}

static void write_markdown(const cb_grid *grid, cb_buf *out) {
    for (size_t i = 0; i < grid->cells.count; i++) {
        cb_buf_puts(out, "| ");
        cb_escape_markdown(out, grid->cells.items[i]);
        cb_buf_puts(out, (i + 1) % grid->columns == 0 ? " |\n" : " ");
        if (i + 1 == grid->columns) {
            for (size_t column = 0; column < grid->columns; column++) {
                cb_buf_puts(out, "|---");
            }
            cb_buf_puts(out, "|\n");
        }
    }
}

enum { GUTTER = 2, WIDEST_PADDED = 100 };

/* How much of the text goes on one line: up to a space, / or _, and at least one word. */
static size_t line_size(const char *text, size_t width) {
    size_t fits = 0;
    for (size_t i = 0, used = 0;; i++) {
        if (used > width && fits > 0) {
            return fits;
        }
        if (text[i] == '\0') {
            return i;
        }
        fits = text[i] == ' ' || (i > 0 && strchr("/_", text[i - 1]) != NULL) ? i : fits;
        used += (text[i] & 0xc0) != 0x80;
    }
}

/* Takes from the widest column first, but leaves each its longest word. */
static void narrow(const cb_grid *grid, size_t *widths, size_t *least) {
    size_t total = 0;
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t *floor = &least[i % grid->columns];
        for (const char *at = grid->cells.items[i]; *at != '\0'; at += strspn(at, " ")) {
            const size_t word = line_size(at, 0);
            *floor = word > *floor ? word : *floor;
            at += word;
        }
        total += i < grid->columns ? widths[i] + GUTTER : 0;
    }
    for (; total > grid->width + GUTTER; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < grid->columns; i++) {
            widest = widths[i] > least[i] && (widest == NULL || widths[i] > *widest) ? &widths[i]
                                                                                     : widest;
        }
        if (widest == NULL) {
            return;
        }
        (*widest)--;
    }
}

/* Writes what fits of each cell of the row, and leaves the rest there. False when none is left. */
static bool write_line(cb_grid *grid, const char **row, const size_t *widths, cb_buf *out) {
    size_t padding = 0; /* held back, so that no line ends in spaces */
    bool more = false;
    for (size_t i = 0; i < grid->columns; i++) {
        const size_t size = grid->width > 0 ? line_size(row[i], widths[i]) : strlen(row[i]);
        const char *text =
            row[i][size] == '\0' ? row[i] : cb_arena_span(&grid->arena, row[i], size);
        const size_t width = width_of(text);
        if (size > 0) {
            cb_buf_printf(out, "%*s", (int)padding, "");
            cb_escape_line(out, text);
            padding = 0;
        }
        padding += GUTTER + (widths[i] > width ? widths[i] - width : 0);
        row[i] += size + strspn(row[i] + size, " ");
        more |= *row[i] != '\0';
    }
    cb_buf_putc(out, '\n');
    return more;
}

static void write_aligned(cb_grid *grid, size_t *widths, cb_buf *out) {
    for (size_t i = 0; i < grid->cells.count; i++) {
        const size_t width = width_of(grid->cells.items[i]);
        if (width > widths[i % grid->columns] && (width <= WIDEST_PADDED || grid->width > 0)) {
            widths[i % grid->columns] = width;
        }
    }
    if (grid->width > 0) {
        narrow(grid, widths, widths + grid->columns);
    }
    for (size_t i = 0; i + grid->columns <= grid->cells.count;) {
        i += write_line(grid, &grid->cells.items[i], widths, out) ? 0 : grid->columns;
    }
}

void cb_grid_finish(cb_grid *grid, bool markdown, cb_buf *out) {
    size_t *widths = cb_arena_alloc(&grid->arena, 2 * grid->columns, sizeof *widths);
    if (grid->arena.failed) {
        out->failed = true;
    } else if (markdown) {
        write_markdown(grid, out);
    } else {
        write_aligned(grid, widths, out);
    }
    free(grid->cells.items);
    cb_arena_free(&grid->arena);
    *grid = (cb_grid){.columns = grid->columns};
}
