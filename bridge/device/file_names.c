#include "bridge/device/file_names.h"

#include "bridge/commands/guard.h"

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

const char *cb_side_path(cb_arena *arena, const char *trace, const char *path, cb_diag *diag) {
    const char *side = path;
    for (unsigned number = 2; !cb_may_replace_beside(trace, side, diag); number++) {
        side = cb_labelled_path(arena, path, cb_arena_printf(arena, "%u", number), NULL);
    }
    if (side != path) {
        cb_warn(diag, "%s is not part of this recording, so it is kept; the samples go to %s", path,
                side);
    }
    return side;
}
