/* The points of a track. A value holds until the next point, and NaN is a gap; the last point only
 * ends the line. A metric's values are computed as they are read, so that memory grows with an
 * export's samples alone, however many metrics follow from them. */
#ifndef CB_BRIDGE_DERIVE_LINE_H
#define CB_BRIDGE_DERIVE_LINE_H

#include "bridge/derive/intervals.h"
#include "catalog/program.h"

typedef struct {
    cb_points points;                 /* an outline while there is a derivation */
    struct cb_derivation *derivation; /* or NULL */
} cb_line;

typedef struct {
    uint32_t spec; /* as the program numbers its inputs */
    const cb_intervals *intervals;
    bool amounts; /* its values are counts, not levels */
} cb_line_input;

/* The program's results over the intervals of the coarsest input, to which the others are averaged.
 * Inputs ascend by spec, and their values must stay as they are until the line is settled or freed.
 * False without memory; free the line either way. */
bool cb_line_derive(cb_line *line, const cb_program *program, const cb_line_input *inputs,
                    size_t count);
/* Gives the line values of its own. False without memory. */
bool cb_line_settle(cb_line *line);
void cb_line_free(cb_line *line);

/* Up to CB_PROGRAM_BLOCK values, in place or in `room`. The last point's is not among them. */
const double *cb_line_values(const cb_line *line, size_t first, size_t count, double *room);

/* for (cb_line_block block = {.line = line}; cb_line_next(&block);) { ... } */
typedef struct {
    const cb_line *line;
    size_t first, count;
    const int64_t *times; /* one more than the values */
    const double *values;
    double room[CB_PROGRAM_BLOCK];
} cb_line_block;

bool cb_line_next(cb_line_block *block);
bool cb_line_has_value(const cb_line *line);

#endif
