/* Packets that are made early, and kept until the window of a trace that they belong in. */
#ifndef CB_BRIDGE_WRITE_SPOOL_H
#define CB_BRIDGE_WRITE_SPOOL_H

#include "base/file.h"
#include "base/sorter.h"

/* Start from {0}. */
typedef struct {
    cb_input file; /* what did not fit in `tail` */
    cb_buf tail;
    size_t window, run_start; /* of the bytes at the end of `tail` */
    cb_sorter runs;
    bool replaying, has_next;
    cb_record next;
} cb_spool;

/* The buffer to append whole packets to. */
cb_buf *cb_spool_for(cb_spool *spool, size_t window);
bool cb_spool_drain_if_full(cb_spool *spool, cb_diag *diag);
/* Moves what belongs in this window or an earlier one to `out`. Nothing may be added afterwards. */
bool cb_spool_replay(cb_spool *spool, size_t window, cb_output *output, cb_buf *out, cb_diag *diag);
void cb_spool_free(cb_spool *spool);

#endif
