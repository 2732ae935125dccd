#include "base/path.h"

#include "base/buffer.h"
#include "base/match.h"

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
    cb_sort(list.paths.items, list.paths.count, sizeof *list.paths.items, compare_paths);
    paths->items = cb_arena_copy(arena, list.paths.items, list.paths.count, sizeof *paths->items);
    paths->count = arena->failed ? 0 : list.paths.count;
    free(list.paths.items);
    errno = arena->failed ? ENOMEM : error;
    return ok && !arena->failed;
}

/* `done` is the start of a path, and `rest` is the pattern of what follows. */
static void match_below(listing *found, const char *done, const char *rest) {
    cb_arena *arena = found->arena;
    const size_t plain = strcspn(rest, "*?");
    if (rest[plain] == '\0') {
        const char *path = cb_arena_printf(arena, "%s%s", done, rest);
        arena->failed |= cb_exists(path) && !CB_PUSH(found->paths, path);
        return;
    }
    const char *folder = cb_arena_span(arena, rest, plain);
    const char *name = rest + (cb_base_name(folder) - folder),
               *end = name + strcspn(name, cb_path_separators);
    cb_buf glob = {0};
    for (const char *at = name; at < end; at++) {
        cb_buf_printf(&glob, *at == '[' ? "[%c]" : "%c", *at);
    }
    cb_strings paths = {0};
    cb_list_folder(arena, cb_arena_printf(arena, "%s%.*s", done, (int)(name - rest), rest), &paths);
    for (size_t i = 0; i < paths.count; i++) {
        if (cb_glob_caseless(cb_buf_text(&glob), cb_base_name(paths.items[i]))) {
            match_below(found, paths.items[i], end);
        }
    }
    cb_buf_free(&glob);
}

cb_strings cb_match_files(cb_arena *arena, const char *pattern) {
    listing found = {.arena = arena};
    match_below(&found, "", pattern);
    const size_t count = found.paths.count > 0 ? found.paths.count : 1;
    const char **items = cb_arena_copy(arena, found.paths.count > 0 ? found.paths.items : &pattern,
                                       count, sizeof *items);
    free(found.paths.items);
    return (cb_strings){items, items != NULL ? count : 0};
}
