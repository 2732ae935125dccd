#include "bridge/profile/content.h"

#include "base/archive.h"
#include "base/encoding.h"
#include "base/text.h"
#include "bridge/perfetto/reader.h"
#include "bridge/perfetto/stream.h"

enum { HEAD_BYTES = 64 * 1024 };

static bool looks_like_text(const cb_buf *head) {
    for (size_t i = 0; i < head->size; i++) {
        const unsigned char byte = (unsigned char)head->data[i];
        if (byte < '\t' || (byte > '\r' && byte < ' ')) {
            return false;
        }
    }
    return true;
}

/* A dump and a config start with the tag of a trace, but go on to other fields. */
static bool has_other_fields(const cb_buf *head) {
    cb_wire wire = cb_wire_of(cb_bytes_of(head));
    cb_field field;
    uint64_t tag = 0;
    for (cb_bytes next = wire.rest; cb_take_varint(&next, &tag); next = wire.rest) {
        if (tag != cb_tag(CB_TRACE_PACKET, CB_WIRE_BYTES)) {
            return tag >> 3 != 0 && ((tag & 7) == CB_WIRE_VARINT || (tag & 7) == CB_WIRE_BYTES);
        }
        if (!cb_wire_next(&wire, &field)) {
            break;
        }
    }
    return false;
}

/* Only text is decoded, and only its first bytes or the user can say that it is text. */
static bool read_head(cb_input *input, cb_buf *head, cb_diag *diag) {
    if ((cb_is_archive(input) &&
         !cb_input_extract(input, NULL, CB_EXPANSION_ALLOWANCE + CB_EXPANSION_RATIO * input->size,
                           NULL, diag)) ||
        !cb_input_head(input, HEAD_BYTES, head, diag)) {
        return false;
    }
    const bool is_wide = diag->encoding != NULL && head->size > 1 &&
                         (head->data[0] == '\0' || head->data[1] == '\0');
    if (!is_wide && !cb_has_utf16_mark(head->data, head->size) && !looks_like_text(head)) {
        return true;
    }
    cb_buf_clear(head);
    return cb_input_decode(input, diag) && cb_input_head(input, HEAD_BYTES, head, diag);
}

bool cb_content_of(cb_input *input, cb_content *content, cb_diag *diag) {
    cb_buf head = {0};
    bool ok = read_head(input, &head, diag);
    const char *text = cb_buf_text(&head);
    text += cb_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    text += strspn(text, " \t\r\n");
    if (!ok) {
        *content = CB_CONTENT_OTHER;
    } else if (looks_like_text(&head)) {
        *content = *text == '{' ? CB_CONTENT_JSON : CB_CONTENT_TEXT;
        ok = *text != '\0' || cb_fail(diag, "%s: is empty", input->name);
    } else if (has_other_fields(&head)) {
        *content = CB_CONTENT_MESSAGE;
    } else {
        *content = cb_is_trace(input) ? CB_CONTENT_TRACE : CB_CONTENT_OTHER;
    }
    cb_buf_free(&head);
    return ok;
}
