#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int cb_temporary_file(cb_diag *diag) {
    const char *folder = cb_given(getenv("TMPDIR")) ? getenv("TMPDIR") : "/tmp";
    cb_buf path = {0};
    cb_buf_printf(&path, "%s/cbridge-XXXXXX", folder);
    const int fd = path.failed ? -1 : mkostemp(path.data, O_CLOEXEC);
    if (fd < 0) {
        cb_fail(diag, "cannot make a temporary file in %s: %s; set TMPDIR to a writable folder",
                folder, strerror(errno));
    } else {
        unlink(path.data);
    }
    cb_buf_free(&path);
    return fd;
}

static bool store(cb_input *input, const char *bytes, size_t size, cb_diag *diag) {
    while (size > 0) {
        const ssize_t written = write(input->fd, bytes, size);
        if (written < 0 && errno != EINTR) {
            return cb_fail(diag,
                           "%s: cannot keep a temporary copy: %s; set TMPDIR to a folder with room",
                           input->name, strerror(errno));
        }
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
            input->size += (uint64_t)written;
        }
    }
    return true;
}

static bool spool(cb_input *input, int from, cb_diag *diag) {
    char chunk[64 * 1024];
    input->fd = cb_temporary_file(diag);
    while (input->fd >= 0) {
        const ssize_t size = read(from, chunk, sizeof chunk);
        if (size == 0) {
            return true;
        }
        if (size < 0 && errno != EINTR) {
            return cb_fail(diag, "%s: cannot read: %s", input->name, strerror(errno));
        }
        if (size > 0 && !store(input, chunk, (size_t)size, diag)) {
            return false;
        }
    }
    return false;
}

bool cb_input_open(cb_input *input, const char *path, cb_diag *diag) {
    *input = (cb_input){.fd = -1};
    if (!cb_given(path)) {
        return cb_fail_usage(diag, "no input file is named");
    }
    const bool standard = cb_equal(path, "-");
    const int fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return cb_fail(diag, "%s: cannot open: %s", path, strerror(errno));
    }
    input->name = standard ? "standard input" : path;
    struct stat info = {0};
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
        input->fd = fd;
        input->size = (uint64_t)info.st_size;
        return true;
    }
    bool ok;
    if (S_ISDIR(info.st_mode)) {
        ok = cb_fail(diag, "%s: is a folder; name a file", input->name);
    } else if (S_ISCHR(info.st_mode) && !standard) {
        ok = cb_fail(diag, "%s: is a device; name a file", input->name);
    } else {
        ok = spool(input, fd, diag);
    }
    close(fd);
    if (!ok) {
        cb_input_close(input);
    }
    return ok;
}

bool cb_input_from_bytes(cb_input *input, const char *name, const void *bytes, size_t size,
                         cb_diag *diag) {
    *input = (cb_input){.name = name, .fd = memfd_create("cbridge", MFD_CLOEXEC)};
    const bool ok = input->fd >= 0
                        ? store(input, bytes, size, diag)
                        : cb_fail(diag, "%s: cannot keep a copy: %s", name, strerror(errno));
    if (!ok) {
        cb_input_close(input);
    }
    return ok;
}

bool cb_input_head(const cb_input *input, size_t limit, cb_buf *out, cb_diag *diag) {
    const size_t wanted = input->size < limit ? (size_t)input->size : limit;
    if (!cb_buf_reserve(out, wanted)) {
        return cb_fail_memory(diag);
    }
    for (size_t done = 0; done < wanted;) {
        const ssize_t size = pread(input->fd, out->data + out->size, wanted - done, (off_t)done);
        if (size <= 0) {
            return cb_fail(diag, "%s: cannot read: %s", input->name,
                           size < 0 ? strerror(errno) : "it shrank while being read");
        }
        done += (size_t)size;
        out->size += (size_t)size;
        out->data[out->size] = '\0';
    }
    return true;
}

bool cb_input_read(const cb_input *input, size_t limit, cb_buf *out, cb_diag *diag) {
    if (input->size > limit) {
        return cb_fail(diag, "%s: is larger than the limit of %zu bytes for a file of this kind",
                       input->name, limit);
    }
    return cb_input_head(input, limit, out, diag);
}

FILE *cb_input_stream(const cb_input *input, cb_diag *diag) {
    const int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    FILE *stream = fd >= 0 && lseek(fd, 0, SEEK_SET) == 0 ? fdopen(fd, "rb") : NULL;
    if (stream == NULL) {
        cb_fail(diag, "%s: cannot read: %s", input->name, strerror(errno));
        if (fd >= 0) {
            close(fd);
        }
    }
    return stream;
}

void cb_input_close(cb_input *input) {
    if (input->name != NULL && input->fd >= 0) {
        close(input->fd);
    }
    input->fd = -1;
}

bool cb_read_file(const char *path, size_t limit, cb_buf *out, cb_diag *diag) {
    cb_input input;
    const bool ok = cb_input_open(&input, path, diag) && cb_input_read(&input, limit, out, diag);
    cb_input_close(&input);
    return ok;
}
