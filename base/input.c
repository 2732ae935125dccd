#include "base/file.h"

#include "base/text.h"

#include <errno.h>

int cb_temporary_file(cb_diag *diag) {
    const int fd = cb_open_unnamed(cb_temporary_folder());
    if (fd < 0) {
        cb_fail(diag, "cannot make a temporary file in %s: %s; set TMPDIR to a writable folder",
                cb_temporary_folder(), strerror(errno));
    }
    return fd;
}

bool cb_input_create(cb_input *input, const char *name, cb_diag *diag) {
    *input = (cb_input){.name = name, .fd = cb_temporary_file(diag)};
    return input->fd >= 0;
}

bool cb_input_append(cb_input *input, const void *bytes, size_t size, cb_diag *diag) {
    input->size += size;
    return cb_write(input->fd, bytes, size) ||
           cb_fail(diag, "%s: cannot keep a temporary copy: %s; set TMPDIR to a folder with room",
                   input->name, strerror(errno));
}

static bool spool(cb_input *input, int from, cb_diag *diag) {
    char chunk[64 * 1024];
    bool ok = cb_input_create(input, input->name, diag);
    for (int64_t size; ok && (size = cb_read(from, chunk, sizeof chunk)) != 0;) {
        ok = size > 0 ? cb_input_append(input, chunk, (size_t)size, diag)
                      : cb_fail(diag, "%s: cannot read: %s", input->name, strerror(errno));
    }
    return ok;
}

/* Traces, dumps and binary configs start with the byte of a line feed. A shell that takes one for
 * text puts a carriage return before it, and may make it UTF-16. No text has protobuf's low bytes.
 */
static bool check_not_converted(cb_input *input, cb_diag *diag) {
    unsigned char head[512];
    const int64_t size = cb_read_at(input->fd, head, sizeof head, 0);
    const bool converted =
        size > 6 && (memcmp(head, "\xff\xfe\r\0\n\0", 6) == 0 ||
                     memcmp(head, "\xef\xbb\xbf\r\n", 5) == 0 || memcmp(head, "\r\n", 2) == 0);
    int low_bytes = 0;
    for (int64_t i = 0; converted && i + 1 < size; i += head[0] == 0xff ? 2 : 1) {
        const bool low = (head[i] >= 1 && head[i] <= 6) || (head[i] >= 0x10 && head[i] <= 0x1a);
        low_bytes += low && (head[0] != 0xff || head[i + 1] == 0);
    }
    if (low_bytes < 3) {
        return true;
    }
    cb_input_close(input);
    return cb_fail(
        diag,
        "%s: is binary data that was saved as text, as PowerShell's > and `adb shell` do, and "
        "cannot be mended. Save it again with `adb pull`, with -o, or with `adb exec-out` in cmd",
        input->name);
}

bool cb_input_open(cb_input *input, const char *path, cb_diag *diag) {
    *input = (cb_input){.fd = -1};
    if (!cb_given(path)) {
        return cb_fail_usage(diag, "no input file is named");
    }
    const bool standard = cb_equal(path, "-");
    const int fd = standard ? cb_duplicate(CB_STDIN) : cb_open(path, CB_OPEN_READ);
    if (fd < 0) {
        return cb_fail(diag, "%s: cannot open: %s", path, strerror(errno));
    }
    input->name = standard ? "standard input" : path;
    const cb_file_info info = cb_fd_info(fd);
    if (info.kind == CB_FILE_REGULAR && cb_seek(fd, 0, SEEK_CUR) == 0) {
        input->fd = fd;
        input->size = info.size;
        return check_not_converted(input, diag);
    }
    bool ok;
    if (info.kind == CB_FILE_FOLDER) {
        ok = cb_fail(diag, "%s: is a folder; name a file", input->name);
    } else if (info.kind == CB_FILE_DEVICE && !standard) {
        ok = cb_fail(diag, "%s: is a device; name a file", input->name);
    } else {
        ok = spool(input, fd, diag);
    }
    cb_close(fd);
    if (!ok) {
        cb_input_close(input);
    }
    return ok && check_not_converted(input, diag);
}

bool cb_input_from_bytes(cb_input *input, const char *name, const void *bytes, size_t size,
                         cb_diag *diag) {
    const bool ok = cb_input_create(input, name, diag) && cb_input_append(input, bytes, size, diag);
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
        const int64_t size = cb_read_at(input->fd, out->data + out->size, wanted - done, done);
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
    FILE *stream =
        cb_seek(input->fd, 0, SEEK_SET) == 0 ? cb_stream_of(cb_duplicate(input->fd), "rb") : NULL;
    if (stream == NULL) {
        cb_fail(diag, "%s: cannot read: %s", input->name, strerror(errno));
    }
    return stream;
}

void cb_input_close(cb_input *input) {
    if (input->name != NULL && input->fd >= 0) {
        cb_close(input->fd);
    }
    input->fd = -1;
}

bool cb_read_file(const char *path, size_t limit, cb_buf *out, cb_diag *diag) {
    cb_input input;
    const bool ok = cb_input_open(&input, path, diag) && cb_input_read(&input, limit, out, diag);
    cb_input_close(&input);
    return ok;
}
