#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_TRIES = 100 };

bool cb_output_fail(const cb_output *output, int error, cb_diag *diag) {
    return cb_fail(diag, "%s: cannot write: %s", output->name, strerror(error != 0 ? error : EIO));
}

static bool is_one_of(const struct stat *target, cb_strings inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        const char *path = inputs.items[i];
        struct stat info;
        if (path != NULL &&
            (cb_equal(path, "-") ? fstat(STDIN_FILENO, &info) : stat(path, &info)) == 0 &&
            info.st_dev == target->st_dev && info.st_ino == target->st_ino) {
            return true;
        }
    }
    return false;
}

static bool is_an_input(const struct stat *target, cb_strings inputs, const cb_diag *diag) {
    return is_one_of(target, inputs) ||
           is_one_of(target, (cb_strings){diag->standing_inputs, diag->standing_input_count});
}

/* Makes a new file under a free name beside the target. */
static int open_beside_target(cb_output *output) {
    for (int attempt = 0; attempt < NAME_TRIES; attempt++) {
        char *path = NULL;
        if (asprintf(&path, "%s.%ld-%d.tmp", output->target, (long)getpid(), attempt) < 0) {
            break;
        }
        const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            output->temporary = path;
            return fd;
        }
        free(path);
        if (errno != EEXIST) {
            break;
        }
    }
    return -1;
}

static bool borrow_results(cb_output *output, cb_strings inputs, cb_diag *diag) {
    *output = (cb_output){.stream = diag->results, .name = "standard output", .borrowed = true};
    if (output->stream == NULL) {
        return cb_fail_usage(diag, "no output file is named");
    }
    struct stat info;
    if (fileno(output->stream) >= 0 && fstat(fileno(output->stream), &info) == 0 &&
        S_ISREG(info.st_mode) && is_an_input(&info, inputs, diag)) {
        return cb_fail(diag, "standard output is also an input; send it to another file");
    }
    return true;
}

bool cb_output_open(cb_output *output, const char *path, cb_strings inputs, cb_diag *diag) {
    if (!cb_given(path) || cb_equal(path, "-")) {
        return borrow_results(output, inputs, diag);
    }
    *output = (cb_output){.name = path};
    struct stat info;
    const bool exists = stat(path, &info) == 0;
    if (exists && is_an_input(&info, inputs, diag)) {
        return cb_fail(
            diag, "%s: is also an input, and inputs are never changed; name another output file",
            path);
    }
    int fd = -1;
    if (exists && !S_ISREG(info.st_mode)) {
        fd = open(path, O_WRONLY | O_CLOEXEC); /* a device or a pipe must not be replaced */
    } else if (!exists || access(path, W_OK) == 0) {
        output->target = exists ? realpath(path, NULL) : strdup(path);
        fd = output->target != NULL ? open_beside_target(output) : -1;
        if (fd >= 0 && exists) {
            fchmod(fd, info.st_mode & 0777);
        }
    }
    output->stream = fd >= 0 ? fdopen(fd, "wb") : NULL;
    if (output->stream == NULL) {
        const int error = errno;
        if (fd >= 0) {
            close(fd);
        }
        cb_output_discard(output);
        return cb_output_fail(output, error, diag);
    }
    return true;
}

bool cb_output_drain(cb_output *output, cb_buf *buffer, cb_diag *diag) {
    if (buffer->failed) {
        return cb_fail_memory(diag);
    }
    const bool ok = fwrite(cb_buf_text(buffer), 1, buffer->size, output->stream) == buffer->size;
    cb_buf_clear(buffer);
    return ok || cb_output_fail(output, errno, diag);
}

bool cb_output_commit(cb_output *output, cb_diag *diag) {
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream);
    if (ok && !output->borrowed) {
        ok = fclose(output->stream) == 0;
        output->stream = NULL;
    }
    if (ok && output->temporary != NULL) {
        ok = rename(output->temporary, output->target) == 0;
    }
    const int error = errno;
    if (ok) {
        free(output->temporary);
        output->temporary = NULL;
    }
    cb_output_discard(output);
    return ok || cb_output_fail(output, error, diag);
}

void cb_output_discard(cb_output *output) {
    if (output->stream != NULL && !output->borrowed) {
        fclose(output->stream);
    }
    if (output->temporary != NULL) {
        unlink(output->temporary);
    }
    free(output->temporary);
    free(output->target);
    *output = (cb_output){.name = output->name};
}

bool cb_write_file(const char *path, cb_strings inputs, const cb_buf *content, cb_diag *diag) {
    cb_output output;
    if (content->failed) {
        return cb_fail_memory(diag);
    }
    if (!cb_output_open(&output, path, inputs, diag)) {
        return false;
    }
    fwrite(cb_buf_text(content), 1, content->size, output.stream);
    return cb_output_commit(&output, diag);
}
