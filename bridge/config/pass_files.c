#include "bridge/config/pass_files.h"

#include "base/path.h"
#include "base/text.h"

const char *cb_pass_path(cb_arena *arena, const char *path, size_t pass) {
    const char *extension = cb_extension(path);
    return cb_arena_printf(arena, "%.*s.pass%zu%s", (int)(extension - path), path, pass + 1,
                           extension);
}

bool cb_check_pass(uint32_t wanted, size_t count, cb_diag *diag) {
    return wanted <= count || cb_fail_usage(diag, "there is no pass %u: the counters fit in %zu",
                                            (unsigned)wanted, count);
}

void cb_warn_of_stale_passes(const char *output, size_t count, cb_diag *diag) {
    cb_arena arena = {0};
    const char *paths[] = {count != 1 ? output : "",
                           cb_pass_path(&arena, output, count > 1 ? count : 0)};
    for (size_t i = 0; i < CB_COUNT_OF(paths); i++) {
        if (cb_exists(paths[i])) {
            cb_warn(diag, "%s is from an earlier run, and is no part of this one; delete it",
                    paths[i]);
        }
    }
    cb_arena_free(&arena);
}

/* No file takes its name until all are written. */
static bool write_each(const cb_pass_files *files, cb_arena *arena, cb_diag *diag) {
    cb_output *outputs = cb_arena_alloc(arena, files->count, sizeof *outputs);
    if (outputs == NULL) {
        return cb_fail_memory(diag);
    }
    cb_buf content = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        const char *path = cb_pass_path(arena, files->output, i);
        cb_buf_clear(&content);
        ok = files->render(files->user, i, &content, diag) &&
             (!(arena->failed || content.failed) || cb_fail_memory(diag)) &&
             cb_output_open(&outputs[i], path, files->inputs, diag);
        if (ok) {
            fwrite(cb_buf_text(&content), 1, content.size, outputs[i].stream);
        }
    }
    for (size_t i = 0; i < files->count; i++) {
        ok = ok && cb_output_commit(&outputs[i], diag);
        cb_output_discard(&outputs[i]);
    }
    if (ok) {
        cb_inform(diag, "wrote %zu passes, %s to %s", files->count,
                  cb_pass_path(arena, files->output, 0),
                  cb_pass_path(arena, files->output, files->count - 1));
        cb_warn_of_stale_passes(files->output, files->count, diag);
    }
    cb_buf_free(&content);
    return ok;
}

bool cb_write_passes(const cb_pass_files *files, cb_diag *diag) {
    if (!cb_check_pass(files->wanted, files->count, diag)) {
        return false;
    }
    const bool to_file = cb_given(files->output) && !cb_equal(files->output, "-");
    if (files->wanted != 0 || files->count == 1) {
        cb_buf content = {0};
        const size_t pass = files->wanted != 0 ? files->wanted - 1 : 0;
        const bool ok = files->render(files->user, pass, &content, diag) &&
                        cb_write_file(files->output, files->inputs, &content, diag);
        cb_buf_free(&content);
        if (ok && to_file && files->wanted == 0) {
            cb_warn_of_stale_passes(files->output, 1, diag);
        }
        return ok;
    }
    if (!to_file) {
        return cb_fail_usage(diag,
                             "the counters need %zu passes; choose one with --pass N, or give "
                             "-o FILE to write a file for each",
                             files->count);
    }
    cb_arena arena = {0};
    const bool ok = write_each(files, &arena, diag);
    cb_arena_free(&arena);
    return ok;
}
