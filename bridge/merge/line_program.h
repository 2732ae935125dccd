/* Runs a program over whole lines of points. */
#ifndef CB_BRIDGE_MERGE_LINE_PROGRAM_H
#define CB_BRIDGE_MERGE_LINE_PROGRAM_H

#include "bridge/merge/intervals.h"
#include "catalog/program.h"

typedef struct {
    uint32_t spec; /* as the program numbers its inputs */
    const cb_intervals *intervals;
    bool amounts; /* its values are counts, not levels */
    size_t cursor;
    double block[CB_PROGRAM_BLOCK];
} cb_line_input;

/* Computes over the intervals of the coarsest input, to which the others are averaged. Give each
 * input's first three members and zero the rest. `by_spec` is room for a pointer for each spec.
 * False without memory; free `out` either way. */
bool cb_line_compute(const cb_program *program, cb_line_input *inputs, size_t count,
                     const double **by_spec, cb_points *out);

#endif
