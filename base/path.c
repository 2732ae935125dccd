#include "base/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *cb_base_name(const char *path) {
    for (const char *end; (end = strpbrk(path, cb_path_separators)) != NULL;) {
        path = end + 1;
    }
    return path;
}

const char *cb_extension(const char *path) {
    const char *name = cb_base_name(path), *dot = strrchr(name, '.');
    return dot != NULL && dot != name ? dot : name + strlen(name);
}

typedef struct {
    cb_arena *arena;
    const char *folder;
    CB_VEC(const char *) paths;
} listing;

static bool list_name(void *user, const char *name) {
    listing *list = user;
    const char *separator = *cb_base_name(list->folder) != '\0' ? "/" : "";
    return CB_PUSH(list->paths,
                   cb_arena_printf(list->arena, "%s%s%s", list->folder, separator, name));
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool cb_list_folder(cb_arena *arena, const char *folder, cb_strings *paths) {
    listing list = {.arena = arena, .folder = folder};
    const bool ok = cb_visit_folder(*folder != '\0' ? folder : ".", list_name, &list);
    const int error = errno;
    if (list.paths.count > 1) {
        qsort(list.paths.items, list.paths.count, sizeof *list.paths.items, compare_paths);
    }
    paths->items = cb_arena_copy(arena, list.paths.items, list.paths.count, sizeof *paths->items);
    paths->count = arena->failed ? 0 : list.paths.count;
    free(list.paths.items);
    errno = arena->failed ? ENOMEM : error;
    return ok && !arena->failed;
}
