#include "bridge/context.h"

#include "base/encoding.h"
#include "base/sys/process.h"
#include "catalog/load.h"

#include <stdlib.h>

const char *cbridge_version(void) { return CBRIDGE_VERSION; }

static void forward_note(void *user, cb_note_level level, const char *text) {
    const cbridge_callbacks *callbacks = user;
    callbacks->note(callbacks->user,
                    level == CB_NOTE_WARNING ? CBRIDGE_NOTE_WARNING : CBRIDGE_NOTE_INFO, text);
}

static void forward_progress(void *user, const char *task, uint64_t done, uint64_t total) {
    const cbridge_callbacks *callbacks = user;
    callbacks->progress(callbacks->user, task, done, total);
}

cbridge *cbridge_new(void) {
    cbridge *cb = calloc(1, sizeof *cb);
    if (cb == NULL) {
        return NULL;
    }
    cb->catalog = cb_builtin_catalog;
    cbridge_set_force(cb, false);
    return cb;
}

void cbridge_free(cbridge *cb) {
    if (cb != NULL) {
        free(cb->overlays.items);
        cb_arena_free(&cb->arena);
        free(cb);
    }
}

const char *cbridge_error(const cbridge *cb) { return cb->diag.message; }

void cbridge_set_callbacks(cbridge *cb, const cbridge_callbacks *callbacks) {
    cb->callbacks = callbacks != NULL ? *callbacks : (cbridge_callbacks){0};
    cb->diag.user = &cb->callbacks;
    cb->diag.on_note = cb->callbacks.note != NULL ? forward_note : NULL;
    cb->diag.on_progress = cb->callbacks.progress != NULL ? forward_progress : NULL;
}

void cbridge_set_results(cbridge *cb, FILE *stream, bool colour) {
    cb->diag.results = stream;
    cb->colour = colour;
}

cbridge_status cbridge_set_encoding(cbridge *cb, const char *name) {
    cb_diag *diag = cb_enter(cb);
    const bool ok = name == NULL || cb_check_encoding(name, diag);
    if (ok) {
        diag->encoding = name != NULL ? cb_arena_text(&cb->arena, name) : NULL;
    }
    return cb_leave(cb, ok);
}

cbridge_status cbridge_add_overlay(cbridge *cb, const char *path) {
    cb_diag *diag = cb_enter(cb);
    cb_buf text = {0};
    if (path == NULL) {
        return cb_leave(cb, cb_fail_usage(diag, "name the overlay's file"));
    }
    const bool ok =
        (CB_PUSH(cb->overlays, cb_arena_text(&cb->arena, path)) || cb_fail_memory(diag)) &&
        cb_read_text(path, CB_MAX_CATALOG_BYTES, &text, diag) &&
        cb_catalog_load(&cb->catalog, &(cb_catalog_file){path, text.data, text.size}, 1, &cb->arena,
                        diag);
    diag->standing_inputs = cb->overlays.items;
    diag->standing_input_count = cb->overlays.count;
    cb_buf_free(&text);
    return cb_leave(cb, ok);
}

cb_diag *cb_enter(cbridge *cb) {
    if (cb->depth++ == 0) {
        cb->caller_locale = cb_enter_c_locale();
    }
    cb_clear_error(&cb->diag);
    return &cb->diag;
}

cbridge_status cb_leave(cbridge *cb, bool ok) {
    if (--cb->depth == 0) {
        cb_leave_c_locale(cb->caller_locale);
    }
    if (ok) {
        cb_clear_error(&cb->diag);
        return CBRIDGE_OK;
    }
    return cb->diag.fault == CB_FAULT_USAGE    ? CBRIDGE_USAGE
           : cb->diag.fault == CB_FAULT_MEMORY ? CBRIDGE_NO_MEMORY
                                               : CBRIDGE_FAILED;
}
