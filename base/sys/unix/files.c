#include "base/sys/files.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const char cb_path_separators[] = "/";

static cb_file_info info_of(const struct stat *info) {
    return (cb_file_info){S_ISREG(info->st_mode)                             ? CB_FILE_REGULAR
                          : S_ISDIR(info->st_mode)                           ? CB_FILE_FOLDER
                          : S_ISCHR(info->st_mode) || S_ISBLK(info->st_mode) ? CB_FILE_DEVICE
                                                                             : CB_FILE_PIPE,
                          (uint64_t)info->st_size, (uint64_t)info->st_dev, info->st_ino};
}

cb_file_info cb_path_info(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? info_of(&info) : (cb_file_info){0};
}

cb_file_info cb_fd_info(int fd) {
    struct stat info;
    return fd >= 0 && fstat(fd, &info) == 0 ? info_of(&info) : (cb_file_info){0};
}

cb_file_info cb_stream_info(FILE *stream) { return cb_fd_info(fileno(stream)); }

bool cb_is_link(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

void cb_close(int fd) {
    const int error = errno;
    close(fd);
    errno = error;
}

int cb_open(const char *path, cb_open_mode mode) {
    static const int FLAGS[] = {[CB_OPEN_READ] = O_RDONLY,
                                [CB_OPEN_WRITE] = O_WRONLY,
                                [CB_OPEN_NEW] = O_RDWR | O_CREAT | O_EXCL,
                                [CB_OPEN_LOCKED] = O_RDWR | O_CREAT};
    const int fd = open(path, FLAGS[mode] | O_CLOEXEC, mode == CB_OPEN_LOCKED ? 0600 : 0666);
    if (fd >= 0 && mode == CB_OPEN_LOCKED && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        errno = errno == EWOULDBLOCK ? EBUSY : errno;
        cb_close(fd);
        return -1;
    }
    return fd;
}

int cb_open_unnamed(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/cbridge-XXXXXX", folder) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0) {
        unlink(path);
    }
    return fd;
}

int cb_duplicate(int fd) { return fcntl(fd, F_DUPFD_CLOEXEC, CB_STDERR + 1); }

FILE *cb_stream_of(int fd, const char *mode) {
    FILE *stream = fd >= 0 ? fdopen(fd, mode) : NULL;
    if (stream == NULL && fd >= 0) {
        cb_close(fd);
    }
    return stream;
}

int64_t cb_read(int fd, void *bytes, size_t size) {
    ssize_t done;
    while ((done = read(fd, bytes, size)) < 0 && errno == EINTR) {
    }
    return done;
}

int64_t cb_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    /* macOS refuses more at once. */
    return pread(fd, bytes, size < INT_MAX ? size : INT_MAX, (off_t)offset);
}

bool cb_write(int fd, const void *bytes, size_t size) {
    for (const char *at = bytes; size > 0;) {
        const ssize_t done = write(fd, at, size < INT_MAX ? size : INT_MAX);
        if (done < 0 && errno != EINTR) {
            return false;
        }
        at += done > 0 ? done : 0;
        size -= done > 0 ? (size_t)done : 0;
    }
    return true;
}

int64_t cb_seek(int fd, int64_t offset, int whence) { return lseek(fd, offset, whence); }

static int descriptor_named(const char *path) {
    int64_t fd = -1;
    return (cb_starts_with(path, "/dev/fd/") || cb_starts_with(path, "/proc/self/fd/")) &&
                   cb_parse_int(strrchr(path, '/') + 1, &fd) && fd >= 0 && fd <= INT_MAX
               ? (int)fd
               : -1;
}

char *cb_follow_links(const char *path, int *fd) {
    enum { MOST_LINKS = 40 };
    cb_buf now = {0};
    cb_buf_puts(&now, path);
    for (int links = 0; links < MOST_LINKS && now.data != NULL && !now.failed; links++) {
        char next[PATH_MAX];
        *fd = descriptor_named(now.data);
        const ssize_t size = *fd < 0 ? readlink(now.data, next, sizeof next) : 0;
        if (size <= 0) {
            return now.data;
        }
        const char *slash = strrchr(now.data, '/');
        now.size = next[0] == '/' || slash == NULL ? 0 : (size_t)(slash + 1 - now.data);
        cb_buf_append(&now, next, (size_t)size);
    }
    const int error = now.failed ? ENOMEM : ELOOP;
    cb_buf_free(&now);
    errno = error;
    return NULL;
}

bool cb_take_permissions(int fd, const char *path) {
    struct stat info;
    if (stat(path, &info) != 0 || access(path, W_OK) != 0) {
        return false;
    }
    fchmod(fd, info.st_mode & 0777); /* not every file system has them */
    return true;
}

bool cb_rename(const char *from, const char *to) { return rename(from, to) == 0; }

bool cb_delete(const char *path) { return unlink(path) == 0; }

bool cb_make_folder(const char *path, bool shared) {
    return mkdir(path, shared ? 0777 : 0700) == 0;
}

bool cb_delete_folder(const char *path) { return rmdir(path) == 0; }

bool cb_visit_folder(const char *path, bool (*visit)(void *user, const char *name), void *user) {
    DIR *folder = opendir(path);
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(folder)) != NULL;) {
        ok = cb_equal(entry->d_name, ".") || cb_equal(entry->d_name, "..") ||
             visit(user, entry->d_name);
    }
    if (folder != NULL) {
        closedir(folder);
    }
    return ok;
}

const char *cb_absolute_path(cb_arena *arena, const char *path) {
    char here[PATH_MAX];
    return path[0] != '/' && getcwd(here, sizeof here) != NULL
               ? cb_arena_printf(arena, "%s/%s", here, path)
               : cb_arena_text(arena, path);
}

const char *cb_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return cb_given(folder) ? folder : "/tmp";
}

const char *cb_state_folder(cb_arena *arena) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    return cb_given(state)  ? state
           : cb_given(home) ? cb_arena_printf(arena, "%s/.local/state", home)
                            : NULL;
}
