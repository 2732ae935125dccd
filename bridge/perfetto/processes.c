#include "bridge/perfetto/processes.h"

#include "base/text.h"

#include <inttypes.h>

enum { TREE_PROCESS = 1, TREE_PID = 1, TREE_COMMAND = 3 };
enum { TREE_THREAD = 2, THREAD_TID = 1, THREAD_PID = 3 };
enum { DESCRIPTOR_PID = 1, DESCRIPTOR_NAME = 6 };
enum { LIST_PACKAGE = 1, PACKAGE_NAME = 1, PACKAGE_UID = 2, UIDS_PER_USER = 100000 };

/* What stands around the package in a layer's name: "SurfaceView[com.game/com.game.Main]#1". */
static const char LAYER_PUNCTUATION[] = " []()/#";

static bool remember(cb_processes *processes, cb_map *map, int32_t id, cb_bytes name,
                     cb_diag *diag) {
    size_t index = 0;
    if (name.size == 0 || map->count >= CB_MAX_INTERNED) {
        return true;
    }
    return cb_interned_text(&processes->names, name, &index, diag) &&
           ((cb_map_put(map, &id, sizeof id, index) &&
             (map != &processes->by_pid ||
              cb_map_put(&processes->pids, name.data, name.size, (uint32_t)id))) ||
            cb_fail_memory(diag));
}

/* Takes the first name, as a command line's later words are arguments. */
static bool read_entry(cb_processes *processes, cb_map *map, cb_bytes entry, uint32_t id_field,
                       uint32_t name_field, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(entry); cb_wire_next(&wire, &field);) {
        if (field.number == name_field) {
            return remember(processes, map, (int32_t)cb_wire_find(entry, id_field).value,
                            field.bytes, diag);
        }
    }
    return true;
}

static bool read_entries(cb_processes *processes, cb_map *map, cb_bytes message, uint32_t entry,
                         uint32_t id_field, uint32_t name_field, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(message); cb_wire_next(&wire, &field);) {
        if (field.number == entry &&
            !read_entry(processes, map, field.bytes, id_field, name_field, diag)) {
            return false;
        }
    }
    return true;
}

static bool read_threads(cb_map *owners, cb_bytes tree, cb_diag *diag) {
    bool ok = true;
    cb_field field;
    for (cb_wire wire = cb_wire_of(tree); ok && cb_wire_next(&wire, &field);) {
        const int32_t tid = (int32_t)cb_wire_find(field.bytes, THREAD_TID).value;
        ok = field.number != TREE_THREAD || owners->count >= CB_MAX_INTERNED ||
             cb_map_put(owners, &tid, sizeof tid,
                        (uint32_t)cb_wire_find(field.bytes, THREAD_PID).value);
    }
    return ok || cb_fail_memory(diag);
}

int32_t cb_thread_pid(const cb_processes *processes, int32_t tid) {
    size_t pid = cb_map_get(&processes->by_pid, &tid, sizeof tid, NULL) ? (uint32_t)tid : 0;
    cb_map_get(&processes->owners, &tid, sizeof tid, &pid);
    return (int32_t)pid;
}

bool cb_processes_feed(cb_processes *processes, const cb_packet *packet, cb_diag *diag) {
    switch (packet->kind) {
    case CB_PACKET_PROCESS_TREE:
        return read_threads(&processes->owners, packet->payload, diag) &&
               read_entries(processes, &processes->by_pid, packet->payload, TREE_PROCESS, TREE_PID,
                            TREE_COMMAND, diag);
    case CB_PACKET_TRACK_DESCRIPTOR:
        return read_entries(processes, &processes->by_pid, packet->payload, CB_TRACK_PROCESS,
                            DESCRIPTOR_PID, DESCRIPTOR_NAME, diag);
    case CB_PACKET_PACKAGES:
        return read_entries(processes, &processes->by_uid, packet->payload, LIST_PACKAGE,
                            PACKAGE_UID, PACKAGE_NAME, diag);
    default:
        return true;
    }
}

static const char *name_in(const cb_processes *processes, const cb_map *map, int32_t id) {
    size_t index = 0;
    return cb_map_get(map, &id, sizeof id, &index) ? processes->names.texts.items[index] : "";
}

/* An app that starts during the trace is often listed before it takes its own name. */
static bool is_provisional(const char *name) {
    return cb_starts_with(name, "zygote") || cb_starts_with(name, "usap") ||
           cb_equal(name, "<pre-initialized>");
}

bool cb_processes_note_layer(cb_processes *processes, int32_t pid, const char *layer,
                             cb_diag *diag) {
    const char *end = strchr(layer, '/'), *start = end;
    if (end == NULL || !is_provisional(name_in(processes, &processes->by_pid, pid))) {
        return true;
    }
    while (start > layer && strchr(LAYER_PUNCTUATION, start[-1]) == NULL) {
        start--;
    }
    return remember(processes, &processes->by_layer, pid,
                    (cb_bytes){(const uint8_t *)start, (size_t)(end - start)}, diag);
}

/* Empty at the end. */
static cb_bytes next_word(const char **layer) {
    const char *word = *layer + strspn(*layer, LAYER_PUNCTUATION);
    *layer = word + strcspn(word, LAYER_PUNCTUATION);
    return (cb_bytes){(const uint8_t *)word, (size_t)(*layer - word)};
}

int32_t cb_layer_pid(const cb_processes *processes, const char *layer) {
    size_t pid = 0;
    for (cb_bytes word = next_word(&layer); word.size > 0 && pid == 0; word = next_word(&layer)) {
        cb_map_get(&processes->pids, word.data, word.size, &pid);
    }
    return (int32_t)pid;
}

bool cb_layer_names(const char *layer, const char *package) {
    cb_bytes word = next_word(&layer);
    while (word.size > 0 && !cb_bytes_equal(word, package)) {
        word = next_word(&layer);
    }
    return word.size > 0;
}

const char *cb_process_name(const cb_processes *processes, int32_t pid) {
    const char *name = name_in(processes, &processes->by_pid, pid);
    const char *package = name_in(processes, &processes->by_layer, pid);
    return is_provisional(name) && cb_given(package) ? package : name;
}

const char *cb_process_title(const cb_processes *processes, int32_t pid, cb_arena *arena) {
    const char *name = cb_process_name(processes, pid);
    return cb_given(name) ? cb_arena_printf(arena, "%s (pid %" PRId32 ")", name, pid)
                          : cb_arena_printf(arena, "pid %" PRId32, pid);
}

const char *cb_package_name(const cb_processes *processes, int32_t uid) {
    enum { FIRST_APP_UID = 10000 }; /* many packages share each lower one */
    uid %= UIDS_PER_USER;
    return uid >= FIRST_APP_UID ? name_in(processes, &processes->by_uid, uid) : "";
}

static bool is_name_of(const char *name, const char *app) {
    const char *slash = strrchr(name, '/');
    return cb_equal(name, app) || (cb_starts_with(name, app) && name[strlen(app)] == ':') ||
           (slash != NULL && cb_equal(slash + 1, app));
}

bool cb_process_is(const cb_processes *processes, int32_t pid, const char *app) {
    int64_t number = 0;
    return cb_parse_int(app, &number) ? number == pid
                                      : is_name_of(cb_process_name(processes, pid), app);
}

bool cb_processes_know(const cb_processes *processes, const char *app) {
    for (size_t i = 0; i < processes->names.texts.count; i++) {
        if (is_name_of(processes->names.texts.items[i], app)) {
            return true;
        }
    }
    return false;
}

void cb_processes_free(cb_processes *processes) {
    cb_map_free(&processes->pids);
    cb_map_free(&processes->owners);
    cb_map_free(&processes->by_pid);
    cb_map_free(&processes->by_layer);
    cb_map_free(&processes->by_uid);
    cb_interned_free(&processes->names);
}
