#include "base/file.h"

#include "base/sys/process.h"
#include "base/sys/terminal.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

enum { NAME_TRIES = 100 };

static bool fail_output(const cb_output *output, int error, cb_diag *diag) {
    return cb_fail(diag, "%s: cannot write: %s", output->name, strerror(error != 0 ? error : EIO));
}

static bool is_one_of(cb_file_info target, cb_strings inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        const char *path = inputs.items[i];
        if (path != NULL &&
            cb_same_file(target, cb_equal(path, "-") ? cb_fd_info(CB_STDIN) : cb_path_info(path))) {
            return true;
        }
    }
    return false;
}

static bool is_an_input(cb_file_info target, cb_strings inputs, const cb_diag *diag) {
    return target.kind == CB_FILE_REGULAR &&
           (is_one_of(target, inputs) ||
            is_one_of(target, (cb_strings){diag->standing_inputs, diag->standing_input_count}));
}

/* Makes a new file under a free name beside the target. */
static int open_beside_target(cb_output *output, bool replaces) {
    cb_buf path = {0};
    int fd = -1;
    errno = EEXIST;
    for (int attempt = 0; attempt < NAME_TRIES && fd < 0 && errno == EEXIST; attempt++) {
        cb_buf_clear(&path);
        cb_buf_printf(&path, "%s.%u-%d.tmp", output->target, cb_own_process_id(), attempt);
        fd = path.failed ? -1 : cb_open(path.data, CB_OPEN_NEW);
    }
    if (fd < 0) {
        free(path.data);
        return -1;
    }
    output->temporary = path.data;
    cb_delete_if_killed(output->temporary, true);
    if (replaces && !cb_take_permissions(fd, output->target)) {
        cb_close(fd);
        return -1;
    }
    return fd;
}

static bool borrow_results(cb_output *output, cb_strings inputs, cb_diag *diag) {
    *output = (cb_output){.stream = diag->results, .name = "standard output", .borrowed = true};
    if (output->stream == NULL) {
        return cb_fail_usage(diag, "no output file is named");
    }
    return !is_an_input(cb_stream_info(output->stream), inputs, diag) ||
           cb_fail(diag, "standard output is also an input; send it to another file");
}

static bool open_output(cb_output *output, bool trace, const char *path, cb_strings inputs,
                        cb_diag *diag) {
    if (!cb_given(path) || cb_equal(path, "-")) {
        return borrow_results(output, inputs, diag);
    }
    *output = (cb_output){.name = path};
    const cb_file_info info = cb_path_info(path);
    if (is_an_input(info, inputs, diag)) {
        return cb_fail(
            diag, "%s: is also an input, and inputs are never changed; name another output file",
            path);
    }
    int fd = -1;
    char *target = cb_follow_links(path, &fd);
    if (target != NULL && fd < 0 && (info.kind == CB_FILE_ABSENT || info.kind == CB_FILE_REGULAR)) {
        output->target = target;
        if (info.size > 0 && diag->may_replace != NULL &&
            !diag->may_replace(diag->handle, path, trace, diag)) {
            cb_output_discard(output);
            return false;
        }
        fd = open_beside_target(output, info.kind == CB_FILE_REGULAR);
    } else if (target != NULL) {
        /* A device or a pipe must not be replaced, nor the file behind /dev/stdout. */
        free(target);
        fd = fd >= 0 ? cb_duplicate(fd) : cb_open(path, CB_OPEN_WRITE);
    }
    output->stream = cb_stream_of(fd, "wb");
    if (output->stream == NULL) {
        const int error = errno;
        cb_output_discard(output);
        return fail_output(output, error, diag);
    }
    return true;
}

bool cb_output_open(cb_output *output, const char *path, cb_strings inputs, cb_diag *diag) {
    return open_output(output, false, path, inputs, diag);
}

bool cb_output_open_trace(cb_output *output, const char *path, cb_strings inputs, cb_diag *diag) {
    return open_output(output, true, path, inputs, diag);
}

bool cb_output_drain(cb_output *output, cb_buf *buffer, cb_diag *diag) {
    if (buffer->failed) {
        return cb_fail_memory(diag);
    }
    const bool ok = fwrite(cb_buf_text(buffer), 1, buffer->size, output->stream) == buffer->size;
    cb_buf_clear(buffer);
    return ok || fail_output(output, errno, diag);
}

bool cb_output_commit(cb_output *output, cb_diag *diag) {
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream);
    if (ok && !output->borrowed) {
        ok = fclose(output->stream) == 0;
        output->stream = NULL;
    }
    if (ok && output->temporary != NULL) {
        ok = cb_rename(output->temporary, output->target);
    }
    const int error = errno;
    if (ok) {
        cb_delete_if_killed(output->temporary, false);
        free(output->temporary);
        output->temporary = NULL;
    }
    cb_output_discard(output);
    return ok || fail_output(output, error, diag);
}

void cb_output_discard(cb_output *output) {
    if (output->stream != NULL && !output->borrowed) {
        fclose(output->stream);
    }
    if (output->temporary != NULL) {
        cb_delete(output->temporary);
        cb_delete_if_killed(output->temporary, false);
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
