#include "bridge/device/file_names.h"

const char *cb_labelled_path(cb_arena *arena, const char *path, const char *label,
                             const char *extension) {
    const char *dot = cb_extension(path);
    return cb_arena_printf(arena, "%.*s.%s%s", (int)(dot - path), path, label,
                           extension != NULL ? extension : dot);
}

const char *cb_samples_path(cb_arena *arena, const char *path) {
    return cb_labelled_path(arena, path, "sampler", "");
}

const char *cb_unused_path(cb_arena *arena, const char *path) {
    const char *unused = path;
    for (unsigned number = 2; cb_exists(unused); number++) {
        unused = cb_labelled_path(arena, path, cb_arena_printf(arena, "%u", number), NULL);
    }
    return unused;
}
