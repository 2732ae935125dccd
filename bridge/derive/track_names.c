#include "bridge/derive/track_names.h"

#include "base/text.h"

static void set_key(cb_track_names *names, int32_t gpu_id, const char *name) {
    cb_buf_clear(&names->key);
    cb_buf_append(&names->key, &gpu_id, sizeof gpu_id);
    cb_buf_puts(&names->key, name);
    names->arena->failed |= names->key.failed;
}

/* How often the name was asked for. */
static size_t count_uses(cb_track_names *names, int32_t gpu_id, const char *name) {
    size_t uses = 0;
    set_key(names, gpu_id, name);
    cb_map_get(&names->taken, cb_buf_text(&names->key), names->key.size, &uses);
    return uses;
}

static size_t use_name(cb_track_names *names, int32_t gpu_id, const char *name) {
    const size_t uses = count_uses(names, gpu_id, name) + 1;
    names->arena->failed |=
        !cb_map_put(&names->taken, cb_buf_text(&names->key), names->key.size, uses);
    return uses;
}

bool cb_names_have(cb_track_names *names, int32_t gpu_id, const char *name) {
    return count_uses(names, gpu_id, name) > 0;
}

void cb_names_reserve(cb_track_names *names, int32_t gpu_id, const char *name) {
    use_name(names, gpu_id, name);
}

void cb_track_name(cb_track *track, cb_arena *arena) {
    track->name = cb_given(track->instance)
                      ? cb_arena_printf(arena, "%s [%s]", track->base, track->instance)
                      : track->base;
}

void cb_track_qualify(cb_track *track, const char *word, cb_arena *arena) {
    track->instance = cb_given(track->instance)
                          ? cb_arena_printf(arena, "%s, %s", track->instance, word)
                          : cb_arena_text(arena, word);
    cb_track_name(track, arena);
}

bool cb_names_claim(cb_track_names *names, int32_t gpu_id, cb_track *track, const char *qualifier) {
    cb_track_name(track, names->arena);
    if (use_name(names, gpu_id, track->name) == 1) {
        return false;
    }
    cb_track_qualify(track, qualifier, names->arena);
    for (size_t uses; !names->arena->failed && (uses = use_name(names, gpu_id, track->name)) > 1;) {
        track->instance = cb_arena_printf(names->arena, "%s %zu", track->instance, uses);
        cb_track_name(track, names->arena);
    }
    return true;
}

void cb_names_free(cb_track_names *names) {
    cb_map_free(&names->taken);
    cb_buf_free(&names->key);
}
