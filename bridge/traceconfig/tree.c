#include "bridge/traceconfig/tree.h"

#include "base/text.h"

#include <stdlib.h>

static cb_node *find_from(cb_node *field, const char *name) {
    while (field != NULL && (field->info == NULL || !cb_equal(field->name, name))) {
        field = field->next;
    }
    return field;
}

cb_node *cb_node_first(const cb_node *parent, const char *name) {
    return parent != NULL ? find_from(parent->first, name) : NULL;
}

cb_node *cb_node_next(const cb_node *field) { return find_from(field->next, field->name); }

size_t cb_node_count(const cb_node *parent, const char *name) {
    size_t count = 0;
    for (const cb_node *f = cb_node_first(parent, name); f != NULL; f = cb_node_next(f)) {
        count++;
    }
    return count;
}

static const cb_node *find_last(const cb_node *parent, const char *name) {
    const cb_node *last = NULL;
    for (const cb_node *f = cb_node_first(parent, name); f != NULL; f = cb_node_next(f)) {
        last = f;
    }
    return last;
}

uint64_t cb_node_number(const cb_node *parent, const char *name) {
    const cb_node *field = find_last(parent, name);
    return field != NULL ? field->number : 0;
}

const char *cb_node_text(const cb_node *parent, const char *name) {
    const cb_node *field = find_last(parent, name);
    return field != NULL ? field->text : "";
}

uint32_t cb_node_since(const cb_node *field) {
    if (field->info == NULL) {
        return 0;
    }
    const cb_field_info *value =
        field->kind == CB_VALUE_NUMBER ? cb_member_numbered(field->info, field->number) : NULL;
    return value != NULL && value->since > field->info->since ? value->since : field->info->since;
}

static cb_node *new_field(cb_arena *arena, const cb_field_info *info, const char *name) {
    cb_node *field = cb_arena_alloc(arena, 1, sizeof *field);
    if (field != NULL) {
        *field = (cb_node){.info = info, .name = name, .text = ""};
    }
    return field;
}

/* A NULL `earlier` puts the field first. */
static void insert(cb_node *parent, cb_node *field, cb_node *earlier) {
    field->previous = earlier;
    field->next = earlier != NULL ? earlier->next : parent->first;
    *(earlier != NULL ? &earlier->next : &parent->first) = field;
    *(field->next != NULL ? &field->next->previous : &parent->last) = field;
}

cb_node *cb_tree_new(cb_arena *arena) { return new_field(arena, &cb_trace_config_info, ""); }

cb_node *cb_tree_copy(cb_arena *arena, const cb_node *field) {
    cb_node *copy = field != NULL ? cb_arena_copy(arena, field, 1, sizeof *field) : NULL;
    if (copy == NULL) {
        return NULL;
    }
    copy->first = copy->last = copy->previous = copy->next = NULL;
    for (const cb_node *child = field->first; child != NULL; child = child->next) {
        cb_node *child_copy = cb_tree_copy(arena, child);
        if (child_copy == NULL) {
            return NULL;
        }
        insert(copy, child_copy, copy->last);
    }
    return copy;
}

cb_node *cb_node_add(cb_arena *arena, cb_node *parent, const char *name) {
    cb_node *field =
        parent != NULL ? new_field(arena, cb_member_named(parent->info, name), name) : NULL;
    if (field != NULL) {
        insert(parent, field, parent->last);
    }
    return field;
}

static cb_node *give_number(cb_node *field, uint64_t value) {
    if (field != NULL) {
        field->kind = CB_VALUE_NUMBER;
        field->number = value;
    }
    return field;
}

static cb_node *give_text(cb_node *field, const char *text) {
    if (field != NULL) {
        field->kind = CB_VALUE_STRING;
        field->text = text;
        field->size = strlen(text);
    }
    return field;
}

cb_node *cb_node_add_number(cb_arena *arena, cb_node *parent, const char *name, uint64_t value) {
    return give_number(cb_node_add(arena, parent, name), value);
}

cb_node *cb_node_add_text(cb_arena *arena, cb_node *parent, const char *name, const char *text) {
    return give_text(cb_node_add(arena, parent, name), text);
}

static cb_node *only_field(cb_arena *arena, cb_node *parent, const char *name) {
    cb_node *field = cb_node_first(parent, name);
    if (field == NULL) {
        return cb_node_add(arena, parent, name);
    }
    for (cb_node *f = cb_node_next(field); f != NULL; f = cb_node_next(f)) {
        cb_node_remove(parent, f);
    }
    return field;
}

void cb_node_set_number(cb_arena *arena, cb_node *parent, const char *name, uint64_t value) {
    give_number(only_field(arena, parent, name), value);
}

void cb_node_set_text(cb_arena *arena, cb_node *parent, const char *name, const char *text) {
    give_text(only_field(arena, parent, name), text);
}

void cb_node_remove(cb_node *parent, cb_node *field) {
    if (parent != NULL && field != NULL) {
        *(field->previous != NULL ? &field->previous->next : &parent->first) = field->next;
        *(field->next != NULL ? &field->next->previous : &parent->last) = field->previous;
    }
}

void cb_node_remove_all(cb_node *parent, const char *name) {
    for (cb_node *f = cb_node_first(parent, name); f != NULL; f = cb_node_next(f)) {
        cb_node_remove(parent, f);
    }
}

void cb_node_move_after(cb_node *parent, cb_node *field, cb_node *earlier) {
    if (parent != NULL && field != NULL && earlier != NULL && field != earlier) {
        cb_node_remove(parent, field);
        insert(parent, field, earlier);
    }
}

void cb_config_file_free(cb_config_file *file) {
    free(file->quirks.items);
    cb_arena_free(&file->arena);
    *file = (cb_config_file){0};
}

void cb_config_add_quirk(cb_config_file *file, const char *what, uint32_t line) {
    for (size_t i = 0; i < file->quirks.count; i++) {
        if (cb_equal(file->quirks.items[i].what, what)) {
            file->quirks.items[i].count++;
            return;
        }
    }
    if (!CB_PUSH(file->quirks, (cb_quirk){what, line, 1})) {
        file->arena.failed = true;
    }
}

cb_node *cb_next_source(const cb_node *root, cb_node **source) {
    cb_node *config = NULL;
    do {
        *source = *source == NULL ? cb_node_first(root, "data_sources") : cb_node_next(*source);
        config = cb_node_first(*source, "config");
    } while (*source != NULL && config == NULL);
    return config;
}

cb_node *cb_source_named(const cb_node *root, const char *name) {
    cb_node *source = NULL, *config = cb_next_source(root, &source);
    while (config != NULL && !cb_equal(cb_node_text(config, "name"), name)) {
        config = cb_next_source(root, &source);
    }
    return config;
}
