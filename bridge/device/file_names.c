#include "bridge/device/file_names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *cb_labelled_path(cb_arena *arena, const char *path, const char *label,
                             const char *extension) {
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    dot = dot != NULL && dot != name ? dot : name + strlen(name);
    return cb_arena_printf(arena, "%.*s.%s%s", (int)(dot - path), path, label,
                           extension != NULL ? extension : dot);
}

const char *cb_unused_path(cb_arena *arena, const char *path) {
    const char *unused = path;
    for (unsigned number = 2; access(unused, F_OK) == 0; number++) {
        unused = cb_labelled_path(arena, path, cb_arena_printf(arena, "%u", number), NULL);
    }
    return unused;
}

const char *cb_absolute_path(cb_arena *arena, const char *path) {
    char *here = path[0] == '/' ? NULL : get_current_dir_name();
    const char *absolute =
        here != NULL ? cb_arena_printf(arena, "%s/%s", here, path) : cb_arena_text(arena, path);
    free(here);
    return absolute;
}
