#include "base/sys/terminal.h"

#include "base/sys/files.h"
#include "base/sys/windows/errors.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const bool cb_shell_leaves_wildcards = true;

static _Atomic(const char *) deferring;
static atomic_bool deferred;
static UINT users_code_page;

static HANDLE handle_of(FILE *stream) { return (HANDLE)_get_osfhandle(_fileno(stream)); }

static void restore_console(void) { SetConsoleOutputCP(users_code_page); }

/* Runs on a thread of its own. False lets Windows end the process. */
static BOOL WINAPI on_interrupt(DWORD event) {
    const char *message = deferring;
    if (message != NULL && !atomic_exchange(&deferred, true)) {
        cb_write(CB_STDERR, message, strlen(message));
        if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) {
            return TRUE;
        }
        Sleep(INFINITE); /* a console that closes gives us a few seconds, until we return */
    }
    cb_delete_listed_files();
    restore_console();
    return FALSE;
}

void cb_start_program(void) {
    for (int fd = CB_STDIN; fd <= CB_STDERR; fd++) {
        _setmode(fd, _O_BINARY);
    }
    users_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(restore_console);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
}

void cb_defer_interrupts(const char *message) { deferring = message; }

bool cb_interrupted(void) { return deferred; }

void cb_obey_interrupt(void) {
    if (deferred) {
        exit((int)STATUS_CONTROL_C_EXIT);
    }
}

/* _isatty is also true of NUL. */
bool cb_is_terminal(FILE *stream) { return GetConsoleMode(handle_of(stream), &(DWORD){0}); }

bool cb_takes_escapes(FILE *stream) {
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode) &&
           SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

bool cb_terminal_size(FILE *stream, size_t *columns, size_t *rows) {
    CONSOLE_SCREEN_BUFFER_INFO info;
    if (!GetConsoleScreenBufferInfo(handle_of(stream), &info)) {
        return false;
    }
    *columns = (size_t)(info.srWindow.Right - info.srWindow.Left) + 1;
    *rows = (size_t)(info.srWindow.Bottom - info.srWindow.Top) + 1;
    return true;
}

/* The Ctrl of Ctrl-C is a key too, but has no character. */
static bool took_key(HANDLE console) {
    INPUT_RECORD event;
    DWORD count = 0;
    return PeekConsoleInputW(console, &event, 1, &count) && count > 0 &&
           ReadConsoleInputW(console, &event, 1, &count) && event.EventType == KEY_EVENT &&
           event.Event.KeyEvent.bKeyDown && event.Event.KeyEvent.uChar.UnicodeChar != 0;
}

bool cb_wait_for_key(void (*prompt)(const void *user, bool terminal), const void *user) {
    enum { RECHECK_MS = 20 };
    const HANDLE input = handle_of(stdin);
    const bool terminal = FlushConsoleInputBuffer(input);
    prompt(user, terminal);
    for (char key = 0; key != '\n' && !deferred && !(terminal && took_key(input));) {
        DWORD waiting = 0;
        if (terminal || (PeekNamedPipe(input, NULL, 0, NULL, &waiting, NULL) && waiting == 0)) {
            Sleep(RECHECK_MS);
        } else if (cb_read(CB_STDIN, &key, 1) != 1) {
            return false;
        }
    }
    return true;
}
