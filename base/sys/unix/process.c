#include "base/sys/process.h"

#include "base/escape.h"
#include "base/sys/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <xlocale.h>
#define environ (*_NSGetEnviron()) /* a shared library has no other way to it */
#endif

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
    *process = (cb_host_process){.id = error == 0 ? pid : 0, .group = pid};
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    free(environment);
    return error;
}

int cb_host_start_shell(cb_host_process *process, const char *line, cb_strings variables,
                        int output_fd) {
    return cb_host_start(process, (const char *[]){"/bin/sh", "-c", line, NULL}, variables,
                         output_fd);
}

bool cb_host_open_link(cb_host_process *process, const char *link, int output_fd) {
#ifdef __APPLE__
    const char *opener = "open";
#else
    /* Without a display, it would start a browser that runs no scripts. */
    const char *opener =
        cb_given(getenv("DISPLAY")) || cb_given(getenv("WAYLAND_DISPLAY")) ? "xdg-open" : NULL;
#endif
    return opener != NULL && cb_host_start(process, (const char *[]){opener, link, NULL},
                                           (cb_strings){0}, output_fd) == 0;
}

bool cb_host_wait(cb_host_process *process, int64_t deadline) {
    while (process->id != 0) {
        int status = 0;
        if (waitpid((pid_t)process->id, &status, WNOHANG) != 0) {
            process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
            process->id = 0;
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
    for (size_t i = 0; i < CB_COUNT_OF(signals) && process->id != 0; i++) {
        kill(-(pid_t)process->group, signals[i]);
        cb_host_wait(process, cb_now() + GRACE);
    }
}

void cb_escape_host_shell(cb_buf *out, const char *text) { cb_escape_shell(out, text); }

uint32_t cb_own_process_id(void) { return (uint32_t)getpid(); }

bool cb_random_bytes(void *bytes, size_t size) { return getentropy(bytes, size) == 0; }

void *cb_enter_c_locale(void) {
    /* libarchive gives a zip's names only in the locale's own encoding. */
    locale_t c_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    c_locale = c_locale != (locale_t)0 ? c_locale : newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale != (locale_t)0 ? uselocale(c_locale) : NULL;
}

void cb_leave_c_locale(void *previous) {
    if (previous != NULL) {
        freelocale(uselocale(previous));
    }
}
