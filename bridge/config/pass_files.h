/* Where the configs or traces of several passes go. */
#ifndef CB_BRIDGE_CONFIG_PASS_FILES_H
#define CB_BRIDGE_CONFIG_PASS_FILES_H

#include "base/arena.h"
#include "base/file.h"

/* "lab.pbtxt" and pass 0 give "lab.pass1.pbtxt". */
const char *cb_pass_path(cb_arena *arena, const char *path, size_t pass);

typedef struct {
    size_t count;    /* of passes */
    uint32_t wanted; /* --pass, from 1; 0 for all */
    const char *output;
    cb_strings inputs;
    /* Appends the content of a pass, counted from 0. */
    bool (*render)(void *user, size_t pass, cb_buf *out, cb_diag *diag);
    void *user;
} cb_pass_files;

/* Fails with a usage error unless `wanted` is 0 or one of the passes. */
bool cb_check_pass(uint32_t wanted, size_t count, cb_diag *diag);
/* Warns of an earlier run's file that `count` passes written to `output` did not replace. */
void cb_warn_of_stale_passes(const char *output, size_t count, cb_diag *diag);
/* Writes the only or the wanted pass to the output, else one file for each. */
bool cb_write_passes(const cb_pass_files *files, cb_diag *diag);

#endif
