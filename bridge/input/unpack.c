#include "bridge/input/unpack.h"

#include "base/archive.h"
#include "base/encoding.h"
#include "base/match.h"
#include "base/text.h"
#include "bridge/input/sampler.h"
#include "bridge/perfetto/reader.h"
#include "bridge/perfetto/stream.h"

/* Enough for a compressed file in a compressed tar. */
enum { MAX_LAYERS = 4, HEAD_BYTES = 256 * 1024 };

/* Traces keep their compression, as their reader streams it. Sets `changed` if there was any. */
static bool decompress(cb_input *input, uint64_t limit, bool *changed, cb_diag *diag) {
    cb_byte_stream stream = {0};
    cb_byte_stream_totals totals = {0};
    cb_input plain = {0};
    bool ok = cb_byte_stream_open_file(&stream, input, &totals, diag);
    *changed = ok && stream.codec != CB_CODEC_NONE;
    ok = ok && (!*changed || cb_input_create(&plain, input->name, diag));
    while (ok && *changed && !stream.ended) {
        ok = cb_byte_stream_fill(&stream, 1, diag) &&
             (totals.expanded <= limit ||
              cb_fail(diag, "unpacks to more than the limit for its size; decompress it first")) &&
             cb_input_append(&plain, stream.window.data, stream.window.size, diag);
        stream.window.size = 0;
    }
    ok = (ok &&
          (!stream.unfinished || cb_fail(diag, "its compressed data is cut off; copy it again"))) ||
         cb_fail_in(diag, "%s", input->name);
    cb_byte_stream_free(&stream);
    cb_input_close(ok && *changed ? input : &plain);
    *input = ok && *changed ? plain : *input;
    return ok;
}

/* ---- What cbridge does not read ---- */

/* The first byte that no text has, or the size. */
static size_t text_size(const cb_buf *head) {
    size_t size = 0;
    while (size < head->size &&
           ((unsigned char)head->data[size] >= ' ' ||
            (head->data[size] != '\0' && strchr("\t\n\f\r\033", head->data[size]) != NULL))) {
        size++;
    }
    return size;
}

/* A packet's tag is a line feed, so a trace starts at one of the last few before that byte. */
static size_t find_trace(const cb_buf *head, size_t text_end) {
    enum { REACH = 16 };
    size_t found = 0;
    for (size_t at = text_end > REACH ? text_end - REACH : 1; found == 0 && at < text_end; at++) {
        cb_input rest;
        if (head->data[at] == '\n' && head->data[at - 1] == '\n' &&
            cb_input_from_bytes(&rest, "", head->data + at, head->size - at, &(cb_diag){0})) {
            found = cb_is_trace(&rest) ? at : 0;
            cb_input_close(&rest);
        }
    }
    return found;
}

static bool check_magic(const cb_buf *head, const char *name, cb_diag *diag) {
    static const char OTHER_PACKING[] =
        "packed in a way that cbridge does not open; extract it, or use gzip, zstd, zip or tar";
    static const char *const KINDS[][2] = {
        {"\xd0\xcf\x11\xe0", "a spreadsheet; save the sheet as CSV"},
        {"\xfd"
         "7zXZ",
         OTHER_PACKING},
        {"7z\xbc\xaf", OTHER_PACKING},
        {"Rar!\x1a", OTHER_PACKING},
        {"BZh91AY", OTHER_PACKING}};
    for (size_t i = 0; i < CB_COUNT_OF(KINDS); i++) {
        if (cb_starts_with(cb_buf_text(head), KINDS[i][0])) {
            return cb_fail(diag, "%s: is %s", name, KINDS[i][1]);
        }
    }
    const size_t text_end = text_size(head);
    const size_t start = text_end < head->size ? find_trace(head, text_end) : 0;
    return start == 0 || cb_fail(diag,
                                 "%s: is a Perfetto trace with %zu bytes of a log before it, as "
                                 "when a script saves both of perfetto's streams; remove them, or "
                                 "record to a file on the device and pull that",
                                 name, start);
}

static bool check_systrace(const cb_buf *head, const char *name, cb_diag *diag) {
    const char *text = cb_buf_text(head);
    text += strspn(text, "\xef\xbb\xbf \r\n");
    const bool is_page =
        cb_glob_caseless("<!doctype html*", text) || cb_glob_caseless("<html*", text);
    return !(is_page ? cb_find_caseless(text, "Android System Trace") != NULL ||
                           strstr(text, "trace-data") != NULL || strstr(text, "# tracer:") != NULL
                     : cb_starts_with(text, "# tracer:") || cb_starts_with(text, "TRACE:") ||
                           cb_starts_with(text, "capturing trace...")) ||
           cb_fail(diag,
                   "%s: is a systrace, which holds no GPU counters; record a Perfetto trace, as "
                   "`cbridge record` does",
                   name);
}

static bool check_kind(const cb_input *input, cb_diag *diag) {
    cb_buf head = {0};
    const bool ok = cb_input_head(input, HEAD_BYTES, &head, diag) &&
                    check_magic(&head, input->name, diag) &&
                    check_systrace(&head, input->name, diag);
    cb_buf_free(&head);
    return ok;
}

static bool decode(cb_input *input, cb_diag *diag) {
    cb_buf head = {0};
    bool ok = cb_input_head(input, HEAD_BYTES, &head, diag);
    const bool marked = cb_has_utf16_mark(head.data, head.size);
    if (ok && !cb_input_decode(input, diag)) {
        ok = false;
        if (!marked && diag->encoding == NULL && text_size(&head) < head.size) {
            cb_fail(diag,
                    "%s: not a Perfetto trace, nor an export, which is text; for UTF-16 without "
                    "its mark, give --encoding utf-16le",
                    input->name);
        }
    }
    cb_buf_free(&head);
    return ok && (!marked || check_kind(input, diag));
}

bool cb_unpack(cb_input *input, const char *member, bool *is_trace, cb_arena *arena,
               cb_diag *diag) {
    const uint64_t limit = CB_EXPANSION_ALLOWANCE + CB_EXPANSION_RATIO * input->size;
    bool changed = true, found = false;
    for (int layers = 0; changed; layers++) {
        if (layers > MAX_LAYERS) {
            return cb_fail(diag, "%s: is packed more than the limit of %d times over", input->name,
                           MAX_LAYERS);
        }
        if (cb_is_archive(input)) {
            if (!cb_input_extract(input, member, limit, arena, diag)) {
                return false;
            }
            member = NULL;
            continue;
        }
        found = cb_is_trace(input);
        changed = false;
        if (!found && !decompress(input, limit, &changed, diag)) {
            return false;
        }
    }
    *is_trace |= found;
    return (member == NULL ||
            cb_fail_usage(diag, "%s is no zip or tar archive, so --member does not apply to it",
                          input->name)) &&
           (found || cb_is_sampler_file(input) ||
            (check_kind(input, diag) && (*is_trace || decode(input, diag))));
}
