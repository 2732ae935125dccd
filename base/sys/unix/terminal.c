#include "base/sys/terminal.h"

#include "base/sys/files.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

const bool cb_shell_leaves_wildcards = false;

static const char *volatile deferring; /* the message, while the next interrupt is deferred */
static volatile sig_atomic_t deferred;

static void end_by(int number) {
    cb_delete_listed_files();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    const char *message = deferring;
    if (message == NULL || deferred == number) {
        end_by(number);
    } else {
        deferred = number;
        cb_write(CB_STDERR, message, strlen(message));
    }
}

static void catch_signal(int number) {
    sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

void cb_start_program(void) {
    /* The next file would take a closed stream's number, and get what is meant for the stream. Its
     * stand-in is opened the wrong way round, so that using it still fails. */
    for (int fd = CB_STDIN; fd <= CB_STDERR; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == CB_STDIN ? O_WRONLY : O_RDONLY) < 0) {
            _exit(EXIT_FAILURE);
        }
    }
    /* A file size limit then fails the write, which is reported, instead of killing the process. */
    signal(SIGXFSZ, SIG_IGN);
    static const int ENDINGS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < CB_COUNT_OF(ENDINGS); i++) {
        if (signal(ENDINGS[i], SIG_IGN) != SIG_IGN) { /* as under nohup */
            catch_signal(ENDINGS[i]);
        }
    }
}

void cb_defer_interrupts(const char *message) {
    signal(SIGPIPE, SIG_IGN);
    deferring = message;
    catch_signal(SIGINT); /* also in a script's background job, which starts out ignoring it */
    catch_signal(SIGTERM);
}

bool cb_interrupted(void) { return deferred != 0; }

void cb_obey_interrupt(void) {
    if (deferred != 0) {
        end_by(deferred);
    }
}

bool cb_is_terminal(FILE *stream) { return isatty(fileno(stream)); }

bool cb_takes_escapes(FILE *stream) {
    const char *kind = getenv("TERM");
    return cb_is_terminal(stream) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

bool cb_terminal_size(FILE *stream, size_t *columns, size_t *rows) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
        return false;
    }
    *columns = size.ws_col;
    *rows = size.ws_row;
    return true;
}

bool cb_wait_for_key(void (*prompt)(const void *user, bool terminal), const void *user) {
    enum { RECHECK_MS = 200 };
    struct termios saved;
    const bool terminal = tcgetattr(CB_STDIN, &saved) == 0;
    if (terminal) {
        struct termios keys = saved;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = 1;
        tcsetattr(CB_STDIN, TCSAFLUSH, &keys);
    }
    prompt(user, terminal);
    bool open = true;
    for (char key = 0; open && !cb_interrupted();) {
        if (poll(&(struct pollfd){.fd = CB_STDIN, .events = POLLIN}, 1, RECHECK_MS) > 0) {
            open = cb_read(CB_STDIN, &key, 1) == 1;
            if (terminal || key == '\n') {
                break;
            }
        }
    }
    if (terminal) {
        tcsetattr(CB_STDIN, TCSAFLUSH, &saved);
    }
    return open;
}
