/* A program that runs on the host, in a group of its own and with no standard input. */
#ifndef CB_BASE_SYS_PROCESS_H
#define CB_BASE_SYS_PROCESS_H

#include "base/array.h"
#include "base/buffer.h"

/* Start from {0}. */
typedef struct {
    intptr_t id;    /* 0 once it has ended */
    intptr_t group; /* with all that it starts */
    int status;     /* once it has ended: its exit status, or 128 plus the signal */
} cb_host_process;

/* `argv` ends in NULL, and `variables` (NAME=VALUE) are laid over the environment. Both of its
 * output streams go to `output_fd`. Returns 0 or an errno. */
int cb_host_start(cb_host_process *process, const char *const *argv, cb_strings variables,
                  int output_fd);
/* Likewise, for a line that the host's shell reads: sh, or cmd on Windows. */
int cb_host_start_shell(cb_host_process *process, const char *line, cb_strings variables,
                        int output_fd);
/* Hands the link to the desktop's browser. False where there is no desktop. */
bool cb_host_open_link(cb_host_process *process, const char *link, int output_fd);
/* False when it is still running at the deadline. */
bool cb_host_wait(cb_host_process *process, int64_t deadline);
/* Ends the whole group, by force if it has to. */
void cb_host_stop(cb_host_process *process);

/* Appends one word of a command that the user is to paste into this host's shell. */
void cb_escape_host_shell(cb_buf *out, const char *text);

uint32_t cb_own_process_id(void);
/* Up to 256 bytes that no one can guess. */
bool cb_random_bytes(void *bytes, size_t size);

/* Makes this thread read and write numbers in the C locale, and gives what to leave it with. */
void *cb_enter_c_locale(void);
void cb_leave_c_locale(void *previous);

#endif
