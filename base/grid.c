#include "base/grid.h"

#include "base/escape.h"

#include <stdlib.h>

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

static void write_aligned(const cb_grid *grid, size_t *widths, cb_buf *out) {
    enum { GUTTER = 2, WIDEST_PADDED = 100 };
    for (size_t i = 0; i < grid->cells.count; i++) {
        const size_t width = width_of(grid->cells.items[i]);
        if (width > widths[i % grid->columns] && width <= WIDEST_PADDED) {
            widths[i % grid->columns] = width;
        }
    }
    size_t padding = 0; /* held back, so that no line ends in spaces */
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char *cell = grid->cells.items[i];
        const size_t column = i % grid->columns, width = width_of(cell);
        if (*cell != '\0') {
            cb_buf_printf(out, "%*s", (int)padding, "");
            cb_escape_line(out, cell);
            padding = 0;
        }
        padding += GUTTER + (widths[column] > width ? widths[column] - width : 0);
        if (column + 1 == grid->columns) {
            cb_buf_putc(out, '\n');
            padding = 0;
        }
    }
}

void cb_grid_finish(cb_grid *grid, bool markdown, cb_buf *out) {
    size_t *widths = cb_arena_alloc(&grid->arena, grid->columns, sizeof *widths);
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
