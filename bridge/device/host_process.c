#include "bridge/device/host_process.h"

#include "bridge/device/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (3 * CB_SECOND)

static const char **environment_with(cb_strings variables) {
    size_t inherited = 0;
    while (environ[inherited] != NULL) {
        inherited++;
    }
    const char **merged = calloc(inherited + variables.count + 1, sizeof *merged);
    if (merged == NULL) {
        return NULL;
    }
    size_t count = 0;
    for (; count < variables.count; count++) {
        merged[count] = variables.items[count];
    }
    for (size_t i = 0; i < inherited; i++) {
        bool replaced = false;
        for (size_t j = 0; j < variables.count; j++) {
            replaced |= strncmp(environ[i], variables.items[j], strcspn(environ[i], "=") + 1) == 0;
        }
        if (!replaced) {
            merged[count++] = environ[i];
        }
    }
    return merged;
}

int cb_host_start(cb_host_process *process, const char *const *argv, cb_strings variables,
                  int output_fd) {
    const char **environment = environment_with(variables);
    if (environment == NULL) {
        return ENOMEM;
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output_fd, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    pid_t pid = 0;
    int error = posix_spawnp(&pid, argv[0], &files, &attributes, (char *const *)argv,
                             (char *const *)environment);
    *process = (cb_host_process){.pid = error == 0 ? pid : 0};
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    free(environment);
    return error;
}

bool cb_host_wait(cb_host_process *process, int64_t deadline) {
    while (process->pid != 0) {
        int status = 0;
        if (waitpid(process->pid, &status, WNOHANG) != 0) {
            process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
            process->pid = 0;
        } else if (cb_now() >= deadline) {
            return false;
        } else {
            cb_sleep(CB_POLL_INTERVAL);
        }
    }
    return true;
}

void cb_host_stop(cb_host_process *process) {
    static const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < CB_COUNT_OF(signals) && process->pid != 0; i++) {
        kill(-process->pid, signals[i]);
        cb_host_wait(process, cb_now() + GRACE);
    }
}
