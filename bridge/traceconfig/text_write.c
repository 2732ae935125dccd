/* Writes only the syntax that every release of Perfetto's parser reads. */
#include "bridge/traceconfig/tree.h"

#include <inttypes.h>
#include <string.h>

enum { INDENT = 2, DELETE = 0x7f };

static void write_comments(const char *lines, int indent, cb_buf *out) {
    while (lines != NULL && *lines != '\0') {
        size_t size = strcspn(lines, "\n");
        cb_buf_printf(out, "%*s#%.*s\n", indent, "", (int)size, lines);
        lines += size + (lines[size] == '\n' ? 1 : 0);
    }
}

static void write_string(const cb_node *field, cb_buf *out) {
    cb_buf_putc(out, '"');
    for (size_t i = 0; i < field->size; i++) {
        unsigned char byte = (unsigned char)field->text[i];
        if (byte == '"' || byte == '\\') {
            cb_buf_printf(out, "\\%c", byte);
        } else if (byte < ' ' || byte >= DELETE) {
            cb_buf_printf(out, "\\%03o", byte);
        } else {
            cb_buf_putc(out, (char)byte);
        }
    }
    cb_buf_putc(out, '"');
}

static void write_scalar(const cb_node *field, cb_buf *out) {
    const cb_field_info *value = cb_member_numbered(field->info, field->number);
    if (field->kind == CB_VALUE_STRING) {
        write_string(field, out);
    } else if (field->kind == CB_VALUE_WORD) {
        cb_buf_puts(out, field->text);
    } else if (value != NULL) {
        cb_buf_puts(out, value->name);
    } else if (field->info != NULL && field->info->type == CB_TYPE_BOOL) {
        cb_buf_puts(out, field->number != 0 ? "true" : "false");
    } else {
        cb_buf_printf(out, "%" PRIu64, field->number);
    }
}

static void write_fields(const cb_node *message, int indent, cb_buf *out) {
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        bool is_message = field->kind == CB_VALUE_MESSAGE;
        if (field->after_gap && field != message->first) {
            cb_buf_putc(out, '\n');
        }
        write_comments(field->above, indent, out);
        cb_buf_printf(out, "%*s%s%s", indent, "", field->name, is_message ? " {" : ": ");
        if (!is_message) {
            write_scalar(field, out);
        }
        if (field->beside != NULL) {
            cb_buf_printf(out, "  #%s", field->beside);
        }
        cb_buf_putc(out, '\n');
        if (is_message) {
            write_fields(field, indent + INDENT, out);
            cb_buf_printf(out, "%*s}\n", indent, "");
        }
    }
    write_comments(message->closing, indent, out);
}

void cb_tree_write_text(const cb_node *root, cb_buf *out) {
    if (root->above != NULL) {
        write_comments(root->above, 0, out);
        cb_buf_putc(out, '\n');
    }
    write_fields(root, 0, out);
}
