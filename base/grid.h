/* A table of text for people, as aligned columns or as Markdown. */
#ifndef CB_BASE_GRID_H
#define CB_BASE_GRID_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"

/* Start from {.columns = N}, then add cells row by row. The first row is the header. */
typedef struct {
    size_t columns;
    size_t width; /* of a terminal's line, which long cells wrap to fit; 0 for any */
    CB_VEC(const char *) cells;
    cb_arena arena;
} cb_grid;

void cb_grid_add(cb_grid *grid, const char *text);
void cb_grid_addf(cb_grid *grid, const char *format, ...) CB_PRINTF(2, 3);
/* Appends the table with its cells escaped, and frees the grid. */
void cb_grid_finish(cb_grid *grid, bool markdown, cb_buf *out);

#endif
