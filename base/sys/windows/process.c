#include "base/sys/process.h"

#include "base/sys/clock.h"
#include "base/sys/windows/errors.h"
#include "base/text.h"

#include <io.h>
#include <ntsecapi.h>
#include <shellapi.h>
#include <stdlib.h>

/* As the C library of the program that is started reads it back. cmd and PowerShell agree, but for
 * the words in which they would expand % or $, for which they have no common quoting. */
void cb_escape_host_shell(cb_buf *out, const char *text) {
    static const char SAFE[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.:/\\";
    if (*text != '\0' && text[strspn(text, SAFE)] == '\0') {
        cb_buf_puts(out, text);
        return;
    }
    cb_buf_putc(out, '"');
    for (; *text != '\0'; text++) {
        const char after_backslashes = text[strspn(text, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0') {
            cb_buf_putc(out, *text);
        }
        cb_buf_putc(out, *text);
    }
    cb_buf_putc(out, '"');
}

static void put_wide(cb_buf *block, const wchar_t *text) {
    cb_buf_append(block, text, (wcslen(text) + 1) * sizeof *text);
}

/* Wide, as a narrow block is read in the system's code page and not in the program's. */
static cb_buf environment_with(cb_strings variables) {
    cb_buf block = {0};
    for (size_t i = 0; i < variables.count; i++) {
        wchar_t variable[1024] = L"";
        MultiByteToWideChar(CP_UTF8, 0, variables.items[i], -1, variable,
                            CB_COUNT_OF(variable) - 1);
        put_wide(&block, variable);
    }
    wchar_t *inherited = GetEnvironmentStringsW();
    for (const wchar_t *old = inherited; old != NULL && *old != 0; old += wcslen(old) + 1) {
        bool replaced = false;
        const wchar_t *given = (const wchar_t *)block.data;
        for (size_t i = 0; !block.failed && i < variables.count; i++, given += wcslen(given) + 1) {
            replaced |= _wcsnicmp(old, given, wcscspn(given, L"=") + 1) == 0;
        }
        if (!replaced) {
            put_wide(&block, old);
        }
    }
    FreeEnvironmentStringsW(inherited);
    put_wide(&block, L"");
    return block;
}

/* The child inherits its two streams and nothing else: adb's server outlives us, and would hold
 * our own pipes open. A job stands for the group. */
static int start(cb_host_process *process, cb_buf *line, cb_strings variables, int output_fd) {
    const HANDLE self = GetCurrentProcess();
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE streams[2] = {CreateFileA("NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                     &inherited, OPEN_EXISTING, 0, NULL)};
    DuplicateHandle(self, (HANDLE)_get_osfhandle(output_fd), self, &streams[1], 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXA startup = {{.cb = sizeof startup,
                               .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = streams[0],
                               .hStdOutput = streams[1],
                               .hStdError = streams[1]},
                              malloc(size)};
    cb_buf environment = environment_with(variables);
    PROCESS_INFORMATION child = {0};
    errno = ENOMEM;
    const bool ok =
        !line->failed && !environment.failed && startup.lpAttributeList != NULL &&
        cb_windows_check(
            InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) &&
            UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                      streams, sizeof streams, NULL, NULL) &&
            CreateProcessA(NULL, line->data, NULL, NULL, TRUE,
                           CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP |
                               CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                           environment.data, NULL, &startup.StartupInfo, &child));
    const int error = ok ? 0 : errno;
    const HANDLE job = ok ? CreateJobObjectA(NULL, NULL) : NULL;
    if (ok) {
        AssignProcessToJobObject(job, child.hProcess);
        ResumeThread(child.hThread);
        CloseHandle(child.hThread);
    }
    *process = (cb_host_process){.id = (intptr_t)child.hProcess, .group = (intptr_t)job};
    CloseHandle(streams[0]);
    CloseHandle(streams[1]);
    free(startup.lpAttributeList);
    cb_buf_free(&environment);
    cb_buf_free(line);
    return error;
}

int cb_host_start(cb_host_process *process, const char *const *argv, cb_strings variables,
                  int output_fd) {
    cb_buf line = {0};
    for (; *argv != NULL; argv++) {
        cb_buf_join(&line, " ", "");
        cb_escape_host_shell(&line, *argv);
    }
    return start(process, &line, variables, output_fd);
}

int cb_host_start_shell(cb_host_process *process, const char *line, cb_strings variables,
                        int output_fd) {
    cb_buf whole = {0};
    cb_escape_host_shell(&whole, cb_given(getenv("ComSpec")) ? getenv("ComSpec") : "cmd.exe");
    cb_buf_printf(&whole, " /d /s /c \"%s\"", line); /* /s: only these quotes are removed */
    return start(process, &whole, variables, output_fd);
}

bool cb_host_open_link(cb_host_process *process, const char *link, int output_fd) {
    enum { LAST_ERROR_CODE = 32 };
    (void)process, (void)output_fd;
    return (INT_PTR)ShellExecuteA(NULL, "open", link, NULL, NULL, SW_SHOWNORMAL) > LAST_ERROR_CODE;
}

bool cb_host_wait(cb_host_process *process, int64_t deadline) {
    const HANDLE child = (HANDLE)process->id;
    while (child != NULL && WaitForSingleObject(child, 0) == WAIT_TIMEOUT) {
        if (cb_now() >= deadline) {
            return false;
        }
        cb_sleep(CB_POLL_INTERVAL);
    }
    if (child != NULL) {
        DWORD status = 0;
        GetExitCodeProcess(child, &status);
        CloseHandle(child);
        CloseHandle((HANDLE)process->group);
        *process = (cb_host_process){.status = (int)status};
    }
    return true;
}

void cb_host_stop(cb_host_process *process) {
    enum { AS_IF_TERMINATED = 128 + 15 };
    if (process->id != 0) {
        TerminateJobObject((HANDLE)process->group, AS_IF_TERMINATED);
        cb_host_wait(process, cb_now() + 3 * CB_SECOND);
    }
}

uint32_t cb_own_process_id(void) { return GetCurrentProcessId(); }

bool cb_random_bytes(void *bytes, size_t size) {
    return cb_windows_check(RtlGenRandom(bytes, (ULONG)size));
}

/* Only the command is built for Windows, and it never leaves the C locale. */
void *cb_enter_c_locale(void) { return NULL; }

void cb_leave_c_locale(void *previous) { (void)previous; }
