/* Opening inputs, and writing outputs whole or not at all. */
#ifndef CB_BASE_FILE_H
#define CB_BASE_FILE_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/sys/files.h"

/* A file that can be read more than once. Standard input ("-") and pipes are spooled to an
 * unnamed temporary file. Read it with cb_read_at, or through cb_input_stream. */
typedef struct {
    const char *name; /* for messages: the caller's path, or "standard input" */
    int fd;
    uint64_t size;
} cb_input;

bool cb_input_open(cb_input *input, const char *path, cb_diag *diag);
/* An empty input in a temporary file, to be filled before it is read. */
bool cb_input_create(cb_input *input, const char *name, cb_diag *diag);
bool cb_input_append(cb_input *input, const void *bytes, size_t size, cb_diag *diag);
/* An input over a copy of `bytes`. */
bool cb_input_from_bytes(cb_input *input, const char *name, const void *bytes, size_t size,
                         cb_diag *diag);
/* Appends up to `limit` bytes from the start. */
bool cb_input_head(const cb_input *input, size_t limit, cb_buf *out, cb_diag *diag);
/* Appends everything, and refuses an input larger than `limit`. */
bool cb_input_read(const cb_input *input, size_t limit, cb_buf *out, cb_diag *diag);
/* A stream from the start, for the caller to fclose. Use one at a time. */
FILE *cb_input_stream(const cb_input *input, cb_diag *diag);
/* Safe on a zeroed or closed input. */
void cb_input_close(cb_input *input);

bool cb_read_file(const char *path, size_t limit, cb_buf *out, cb_diag *diag);
/* An unnamed temporary file for reading and writing, or -1. */
int cb_temporary_file(cb_diag *diag);

/* A file is written beside its target and takes the target's name on commit. A NULL, empty or "-"
 * path is diag->results. Write to `stream` without checking: commit reports any failure. */
typedef struct {
    FILE *stream;
    const char *name;
    char *target, *temporary; /* NULL when the stream is written in place */
    bool borrowed;
} cb_output;

/* Refuses a path that is one of `inputs`, whose items may be NULL, or that diag->may_replace does.
 */
bool cb_output_open(cb_output *output, const char *path, cb_strings inputs, cb_diag *diag);
bool cb_output_open_trace(cb_output *output, const char *path, cb_strings inputs, cb_diag *diag);
bool cb_output_commit(cb_output *output, cb_diag *diag);
/* Leaves the target as it was. Safe on a zeroed or committed output. */
void cb_output_discard(cb_output *output);

enum { CB_OUTPUT_BLOCK = 256 << 10 };

/* For long outputs, which are built in a buffer: writes it and empties it. Fails at once on a full
 * disk, or if the buffer ran out of memory. */
bool cb_output_drain(cb_output *output, cb_buf *buffer, cb_diag *diag);

static inline bool cb_output_drain_if_full(cb_output *output, cb_buf *buffer, cb_diag *diag) {
    return (buffer->size < CB_OUTPUT_BLOCK && !buffer->failed) ||
           cb_output_drain(output, buffer, diag);
}

/* Open, write and commit; fails if `content` ran out of memory. */
bool cb_write_file(const char *path, cb_strings inputs, const cb_buf *content, cb_diag *diag);

#endif
