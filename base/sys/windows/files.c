/* The program's manifest makes UTF-8 its code page, so the calls that end in A take any name. */
#include "base/sys/files.h"

#include "base/sys/windows/errors.h"
#include "base/text.h"

#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <stdlib.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

const char cb_path_separators[] = "/\\:";

static HANDLE handle_of(int fd) {
    return fd >= 0 ? (HANDLE)_get_osfhandle(fd) : INVALID_HANDLE_VALUE;
}

/* Without backup semantics, a folder cannot be opened even to find that it is one. */
static HANDLE open_handle(const char *path, DWORD access, DWORD share, DWORD creation,
                          DWORD flags) {
    const HANDLE file =
        CreateFileA(path, access, share, NULL, creation,
                    flags | (access & GENERIC_WRITE ? 0 : FILE_FLAG_BACKUP_SEMANTICS), NULL);
    cb_windows_check(file != INVALID_HANDLE_VALUE);
    return file;
}

static int fd_of(HANDLE file) {
    const int fd = file != INVALID_HANDLE_VALUE
                       ? _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT)
                       : -1;
    if (fd < 0 && file != INVALID_HANDLE_VALUE) {
        CloseHandle(file);
    }
    return fd;
}

static cb_file_info info_of(HANDLE file) {
    const DWORD type = file != INVALID_HANDLE_VALUE ? GetFileType(file) : FILE_TYPE_UNKNOWN;
    BY_HANDLE_FILE_INFORMATION info;
    if (type != FILE_TYPE_DISK || !cb_windows_check(GetFileInformationByHandle(file, &info))) {
        return (cb_file_info){.kind = type == FILE_TYPE_CHAR   ? CB_FILE_DEVICE
                                      : type == FILE_TYPE_PIPE ? CB_FILE_PIPE
                                                               : CB_FILE_ABSENT};
    }
    return (cb_file_info){
        info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? CB_FILE_FOLDER : CB_FILE_REGULAR,
        (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow, info.dwVolumeSerialNumber,
        (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow};
}

cb_file_info cb_path_info(const char *path) {
    const HANDLE file = open_handle(path, 0, SHARE_ALL, OPEN_EXISTING, 0);
    const cb_file_info info = info_of(file);
    if (file != INVALID_HANDLE_VALUE) {
        CloseHandle(file);
    }
    return info;
}

cb_file_info cb_fd_info(int fd) { return info_of(handle_of(fd)); }

cb_file_info cb_stream_info(FILE *stream) { return cb_fd_info(_fileno(stream)); }

/* Files in cloud folders are reparse points too, but stand for no other name. */
bool cb_is_link(const char *path) {
    WIN32_FIND_DATAA entry;
    const HANDLE search = FindFirstFileA(path, &entry);
    return search != INVALID_HANDLE_VALUE && FindClose(search) &&
           (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(entry.dwReserved0);
}

int cb_open(const char *path, cb_open_mode mode) {
    const DWORD access =
        (mode != CB_OPEN_WRITE ? GENERIC_READ : 0) | (mode != CB_OPEN_READ ? GENERIC_WRITE : 0);
    const DWORD creation = mode == CB_OPEN_NEW      ? CREATE_NEW
                           : mode == CB_OPEN_LOCKED ? OPEN_ALWAYS
                                                    : OPEN_EXISTING;
    return fd_of(open_handle(path, access, mode == CB_OPEN_LOCKED ? 0 : SHARE_ALL, creation, 0));
}

int cb_open_unnamed(const char *folder) {
    char path[MAX_PATH];
    if (!cb_windows_check(GetTempFileNameA(folder, "cb", 0, path) != 0)) {
        return -1;
    }
    return fd_of(open_handle(path, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, CREATE_ALWAYS,
                             FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE));
}

int cb_duplicate(int fd) {
    HANDLE copy = NULL;
    const HANDLE self = GetCurrentProcess(), file = handle_of(fd);
    return file != INVALID_HANDLE_VALUE &&
                   cb_windows_check(
                       DuplicateHandle(self, file, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
               ? fd_of(copy)
               : -1;
}

void cb_close(int fd) {
    const int error = errno;
    _close(fd);
    errno = error;
}

FILE *cb_stream_of(int fd, const char *mode) {
    FILE *stream = fd >= 0 ? _fdopen(fd, mode) : NULL;
    if (stream == NULL && fd >= 0) {
        cb_close(fd);
    }
    return stream;
}

static unsigned at_once(size_t size) { return size < INT_MAX ? (unsigned)size : INT_MAX; }

int64_t cb_read(int fd, void *bytes, size_t size) { return _read(fd, bytes, at_once(size)); }

int64_t cb_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    const int64_t before = cb_seek(fd, 0, SEEK_CUR);
    const int64_t done = cb_seek(fd, (int64_t)offset, SEEK_SET) < 0 ? -1 : cb_read(fd, bytes, size);
    return cb_seek(fd, before, SEEK_SET) < 0 ? -1 : done;
}

bool cb_write(int fd, const void *bytes, size_t size) {
    for (const char *at = bytes; size > 0;) {
        const int done = _write(fd, at, at_once(size));
        if (done <= 0) {
            return false;
        }
        at += done;
        size -= (size_t)done;
    }
    return true;
}

int64_t cb_seek(int fd, int64_t offset, int whence) { return _lseeki64(fd, offset, whence); }

char *cb_follow_links(const char *path, int *fd) {
    *fd = -1;
    if (!cb_is_link(path)) {
        return _strdup(path);
    }
    /* Only an open file tells its final name, so an absent target is made for a moment. */
    const HANDLE file = cb_exists(path) ? open_handle(path, 0, SHARE_ALL, OPEN_EXISTING, 0)
                                        : open_handle(path, GENERIC_WRITE, SHARE_ALL, OPEN_ALWAYS,
                                                      FILE_FLAG_DELETE_ON_CLOSE);
    if (file == INVALID_HANDLE_VALUE) {
        return NULL;
    }
    char target[4096];
    const DWORD size = GetFinalPathNameByHandleA(file, target, sizeof target, 0);
    const bool ok = cb_windows_check(size > 0 && size < sizeof target);
    CloseHandle(file);
    return ok ? _strdup(target) : NULL;
}

/* A new file has its folder's permissions, as the old one most likely had. */
bool cb_take_permissions(int fd, const char *path) {
    (void)fd;
    return _access(path, W_OK) == 0;
}

/* Virus scanners and indexers hold new files open for a moment. */
bool cb_rename(const char *from, const char *to) {
    enum { TRIES = 10, PAUSE_MS = 50 };
    for (int tries = 1; !cb_windows_check(MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING));
         tries++) {
        if (tries == TRIES || (errno != EACCES && errno != EBUSY)) {
            return false;
        }
        Sleep(PAUSE_MS);
    }
    return true;
}

bool cb_delete(const char *path) { return cb_windows_check(DeleteFileA(path)); }

bool cb_make_folder(const char *path, bool shared) {
    (void)shared; /* what is not shared goes under the user's own folder */
    return cb_windows_check(CreateDirectoryA(path, NULL));
}

bool cb_delete_folder(const char *path) { return cb_windows_check(RemoveDirectoryA(path)); }

/* In wide characters, as a name in UTF-8 can outgrow the narrow entry. */
bool cb_visit_folder(const char *path, bool (*visit)(void *user, const char *name), void *user) {
    wchar_t pattern[4096];
    const int end = MultiByteToWideChar(CP_UTF8, 0, path, -1, pattern, CB_COUNT_OF(pattern) - 2);
    if (!cb_windows_check(end > 0)) {
        return false;
    }
    wcscpy(pattern + end - 1, cb_ends_with(path, ":") ? L"*" : L"\\*");
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileW(pattern, &entry);
    if (!cb_windows_check(search != INVALID_HANDLE_VALUE)) {
        return false;
    }
    bool ok = true;
    do {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        ok = cb_equal(name, ".") || cb_equal(name, "..") || visit(user, name);
    } while (ok && FindNextFileW(search, &entry));
    FindClose(search);
    return ok;
}

const char *cb_absolute_path(cb_arena *arena, const char *path) {
    char *full = _fullpath(NULL, path, 0);
    const char *kept = cb_arena_text(arena, full != NULL ? full : path);
    free(full);
    return kept;
}

const char *cb_temporary_folder(void) {
    const char *chosen = getenv("TMPDIR"), *usual = getenv("TEMP");
    return cb_given(chosen) ? chosen : cb_given(usual) ? usual : ".";
}

const char *cb_state_folder(cb_arena *arena) {
    const char *chosen = getenv("XDG_STATE_HOME"), *usual = getenv("LOCALAPPDATA");
    return cb_given(chosen) || cb_given(usual)
               ? cb_arena_text(arena, cb_given(chosen) ? chosen : usual)
               : NULL;
}
