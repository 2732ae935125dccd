/* The tree to and from protobuf's wire format. */
#include "bridge/perfetto/wire.h"
#include "bridge/traceconfig/tree.h"

typedef struct {
    cb_config_file *file;
    const uint8_t *start;
    cb_diag *diag;
} decoder;

static bool decode_fields(const decoder *d, cb_node *message, cb_bytes bytes);

static bool malformed(const decoder *d, const uint8_t *at, const char *name) {
    return cb_fail(d->diag, "byte %td: %s is malformed, so this is not a whole TraceConfig",
                   at - d->start, name);
}

static bool keep_bytes(const decoder *d, cb_node *node, cb_value_kind kind, cb_bytes bytes) {
    node->kind = kind;
    node->text = cb_arena_span(&d->file->arena, (const char *)bytes.data, bytes.size);
    node->size = d->file->arena.failed ? 0 : bytes.size;
    return true;
}

static void add_number(const decoder *d, cb_node *message, const cb_field_info *info,
                       uint64_t value) {
    cb_node_add_number(&d->file->arena, message, info->name,
                       info->type == CB_TYPE_UINT64 ? value : (uint32_t)value);
}

static bool decode_numbers(const decoder *d, cb_node *message, const cb_field_info *info,
                           cb_field field, const uint8_t *at) {
    if (field.type == CB_WIRE_VARINT) {
        add_number(d, message, info, field.value);
        return true;
    }
    if (field.type != CB_WIRE_BYTES || !info->repeated) {
        return malformed(d, at, info->name);
    }
    cb_config_add_quirk(d->file, "a packed list; encode one field for each value", 0);
    while (cb_take_varint(&field.bytes, &field.value)) {
        add_number(d, message, info, field.value);
    }
    return field.bytes.size == 0 || malformed(d, at, info->name);
}

/* The schema has no cycle and unknown fields stay whole, so the depth is bounded. */
static bool decode_field(const decoder *d, cb_node *message, cb_field field, cb_bytes whole) {
    const cb_field_info *info = cb_member_numbered(message->info, field.number);
    const cb_config_type type = info != NULL ? info->type : CB_TYPE_OPAQUE;
    if (type != CB_TYPE_OPAQUE && type != CB_TYPE_MESSAGE && type != CB_TYPE_STRING) {
        return decode_numbers(d, message, info, field, whole.data);
    }
    cb_node *node = cb_node_add(&d->file->arena, message, info != NULL ? info->name : "");
    if (node == NULL) {
        return cb_fail_memory(d->diag);
    }
    if (type == CB_TYPE_OPAQUE) {
        return keep_bytes(d, node, CB_VALUE_RAW, whole);
    }
    if (field.type != CB_WIRE_BYTES) {
        return malformed(d, whole.data, node->name);
    }
    return type == CB_TYPE_STRING ? keep_bytes(d, node, CB_VALUE_STRING, field.bytes)
                                  : decode_fields(d, node, field.bytes);
}

static bool decode_fields(const decoder *d, cb_node *message, cb_bytes bytes) {
    cb_wire wire = cb_wire_of(bytes);
    cb_field field;
    while (cb_wire_next(&wire, &field)) {
        if (!decode_field(d, message, field, cb_take(&bytes, bytes.size - wire.rest.size))) {
            return false;
        }
    }
    return !wire.corrupt || malformed(d, bytes.data, "a field");
}

bool cb_config_parse_binary(cb_config_file *file, const void *bytes, size_t size, cb_diag *diag) {
    const decoder d = {file, bytes, diag};
    file->root = cb_tree_new(&file->arena);
    const bool ok = file->root != NULL && decode_fields(&d, file->root, (cb_bytes){bytes, size});
    return file->arena.failed ? cb_fail_memory(diag) : ok;
}

void cb_tree_write_binary(const cb_node *root, cb_buf *out) {
    for (const cb_node *field = root->first; field != NULL; field = field->next) {
        if (field->kind == CB_VALUE_RAW) {
            cb_buf_append(out, field->text, field->size);
        } else if (field->kind == CB_VALUE_MESSAGE) {
            const size_t begun = cb_begin_message(out, field->info->number);
            cb_tree_write_binary(field, out);
            cb_end_message(out, begun);
        } else if (field->kind == CB_VALUE_STRING) {
            cb_put_bytes(out, field->info->number,
                         (cb_bytes){(const uint8_t *)field->text, field->size});
        } else {
            cb_put_uint(out, field->info->number, field->number);
        }
    }
}
