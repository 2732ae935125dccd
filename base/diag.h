/* How library code reports: one error, any number of notes, and progress. Nothing here prints. */
#ifndef CB_BASE_DIAG_H
#define CB_BASE_DIAG_H

#include "base/sys/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { CB_MESSAGE_MAX = 4096 };

typedef enum {
    CB_FAULT_NONE,
    CB_FAULT_FAILED, /* bad input, failed I/O, no match, a failed check */
    CB_FAULT_USAGE,  /* the request itself is malformed */
    CB_FAULT_MEMORY,
} cb_fault;

typedef enum { CB_NOTE_INFO, CB_NOTE_WARNING } cb_note_level;

/* A zeroed cb_diag is valid: it keeps the error and drops notes and progress. */
typedef struct cb_diag {
    cb_fault fault;
    char message[CB_MESSAGE_MAX];
    void (*on_note)(void *user, cb_note_level level, const char *text);
    void (*on_progress)(void *user, const char *task, uint64_t done, uint64_t total);
    void *user;
    /* Files that no output may replace, besides those of the operation at hand. */
    const char *const *standing_inputs;
    size_t standing_input_count;
    const char *encoding; /* of text inputs that are neither UTF-8 nor marked; may be NULL */
    /* Asked about each file that an output would replace; may be NULL. */
    bool (*may_replace)(void *handle, const char *path, bool with_trace, struct cb_diag *diag);
    void *handle;
    bool recording; /* the traces that are written now come from a device, not from a file */
    FILE *results;  /* the caller's stream for results that name no file; may be NULL */
} cb_diag;

void cb_set_error(cb_diag *diag, cb_fault fault, const char *format, ...) CB_PRINTF(3, 4);
/* Puts "PREFIX: " before the current message, to add the file or place on the way up. */
void cb_prefix_error(cb_diag *diag, const char *format, ...) CB_PRINTF(2, 3);
void cb_clear_error(cb_diag *diag);

static inline bool cb_failed(void) { return false; }

/* These record the error and are false, so a function can `return cb_fail(...)`. They are macros
 * so that static analysis sees the value. */
#define cb_fail(diag, ...) (cb_set_error((diag), CB_FAULT_FAILED, __VA_ARGS__), cb_failed())
#define cb_fail_usage(diag, ...) (cb_set_error((diag), CB_FAULT_USAGE, __VA_ARGS__), cb_failed())
#define cb_fail_memory(diag) (cb_set_error((diag), CB_FAULT_MEMORY, "out of memory"), cb_failed())
#define cb_fail_in(diag, ...) (cb_prefix_error((diag), __VA_ARGS__), cb_failed())

void cb_inform(cb_diag *diag, const char *format, ...) CB_PRINTF(2, 3);
void cb_warn(cb_diag *diag, const char *format, ...) CB_PRINTF(2, 3);
/* Call it every few megabytes or so; done == total ends the task. */
void cb_progress(cb_diag *diag, const char *task, uint64_t done, uint64_t total);

#endif
