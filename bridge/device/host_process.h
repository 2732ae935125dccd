/* A program that runs on the host, in a process group of its own and with no standard input. */
#ifndef CB_BRIDGE_DEVICE_HOST_PROCESS_H
#define CB_BRIDGE_DEVICE_HOST_PROCESS_H

#include "base/array.h"

#include <stdint.h>
#include <sys/types.h>

/* Start from {0}. */
typedef struct {
    pid_t pid;  /* 0 once it has ended */
    int status; /* then its exit status, or 128 plus the signal */
} cb_host_process;

/* `argv` ends in NULL, and `variables` (NAME=VALUE) are laid over the environment. Both of its
 * output streams go to `output_fd`. Returns 0 or an errno. */
int cb_host_start(cb_host_process *process, const char *const *argv, cb_strings variables,
                  int output_fd);
/* False when it is still running at the deadline. */
bool cb_host_wait(cb_host_process *process, int64_t deadline);
/* Ends the whole group, by force if it has to. */
void cb_host_stop(cb_host_process *process);

#endif
