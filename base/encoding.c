#include "base/encoding.h"

#include "base/text.h"

#include <inttypes.h>
#include <libxml/encoding.h>
#include <libxml/parser.h>

enum { CHUNK_BYTES = 64 * 1024, LONGEST_CHARACTER = 4 };

static xmlCharEncoding marked_encoding(const char *bytes, size_t size) {
    return size >= 2 ? xmlDetectCharEncoding((const unsigned char *)bytes, 2)
                     : XML_CHAR_ENCODING_NONE;
}

bool cb_has_utf16_mark(const char *bytes, size_t size) {
    return marked_encoding(bytes, size) != XML_CHAR_ENCODING_NONE;
}

bool cb_check_encoding(const char *name, cb_diag *diag) {
    xmlInitParser();
    xmlCharEncodingHandler *handler = cb_given(name) ? xmlFindCharEncodingHandler(name) : NULL;
    if (handler == NULL) {
        return cb_fail_usage(
            diag,
            "--encoding takes a name such as windows-1252, shift_jis, gbk or utf-16le, not '%s'",
            name);
    }
    xmlCharEncCloseFunc(handler);
    return true;
}

static bool read_chunk(const cb_input *input, uint64_t offset, uint64_t end, char *chunk,
                       size_t *size, cb_diag *diag) {
    *size = end - offset < CHUNK_BYTES ? (size_t)(end - offset) : CHUNK_BYTES;
    return cb_read_at(input->fd, chunk, *size, offset) == (int64_t)*size ||
           cb_fail(diag, "%s: cannot be read to its end", input->name);
}

/* How many of the bytes are UTF-8 text. Eight zeros follow them. */
static size_t text_size(const char *bytes, size_t end) {
    static const uint64_t ONES = UINT64_MAX / 0xff;
    size_t at = 0;
    for (size_t size = 1; at < end && size > 0; at += size) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        const bool all_ascii = ((word | (word - ONES)) & ONES << 7) == 0;
        size = all_ascii ? sizeof word : bytes[at] == '\0' ? 0 : cb_utf8_size(bytes + at);
    }
    return at;
}

/* Sets `line` to that of the first byte which is not UTF-8 text, or to 0. */
static bool find_other_bytes(const cb_input *input, uint64_t *line, cb_diag *diag) {
    char chunk[CHUNK_BYTES + sizeof(uint64_t)];
    uint64_t good = 0;
    size_t size = 0;
    for (size_t taken = 1; good < input->size && taken > 0; good += taken) {
        if (!read_chunk(input, good, input->size, chunk, &size, diag)) {
            return false;
        }
        memset(chunk + size, 0, sizeof(uint64_t));
        taken = text_size(chunk, size);
    }
    *line = good < input->size;
    for (uint64_t offset = 0; *line != 0 && offset < good; offset += size) {
        if (!read_chunk(input, offset, good, chunk, &size, diag)) {
            return false;
        }
        for (size_t i = 0; i < size; i++) {
            *line += chunk[i] == '\n';
        }
    }
    return true;
}

static void ignore_message(void *user, const char *format, ...) { (void)user, (void)format; }

/* Half a character at the end is dropped, as in any file that was cut off. */
static bool convert(cb_input *input, xmlCharEncodingHandler *handler, cb_diag *diag) {
    xmlGenericErrorFunc earlier_handler = xmlGenericError;
    void *earlier_user = xmlGenericErrorContext;
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlBuffer *from = xmlBufferCreate(), *to = xmlBufferCreate();
    cb_input decoded = {0};
    bool ok = (handler != NULL && from != NULL && to != NULL ? true : cb_fail_memory(diag)) &&
              cb_input_create(&decoded, input->name, diag);
    char chunk[CHUNK_BYTES];
    size_t size = 0;
    for (uint64_t offset = 0; ok && offset < input->size; offset += size) {
        ok = read_chunk(input, offset, input->size, chunk, &size, diag) &&
             (xmlBufferAdd(from, (const xmlChar *)chunk, (int)size) == 0 || cb_fail_memory(diag));
        for (int left = 0; ok && left != xmlBufferLength(from);) {
            left = xmlBufferLength(from);
            const int status = xmlCharEncInFunc(handler, to, from);
            ok = (status != -2 && (xmlBufferLength(from) != left || left < LONGEST_CHARACTER)
                      ? true
                      : cb_fail(diag, "%s: is not valid %s; check --encoding", input->name,
                                handler->name)) &&
                 cb_input_append(&decoded, xmlBufferContent(to), (size_t)xmlBufferLength(to), diag);
            xmlBufferEmpty(to);
        }
    }
    xmlBufferFree(from);
    xmlBufferFree(to);
    xmlCharEncCloseFunc(handler);
    xmlSetGenericErrorFunc(earlier_user, earlier_handler);
    cb_input_close(ok ? input : &decoded);
    *input = ok ? decoded : *input;
    return ok;
}

bool cb_input_decode(cb_input *input, cb_diag *diag) {
    char mark[2] = {0};
    cb_read_at(input->fd, mark, sizeof mark, 0);
    const xmlCharEncoding marked = marked_encoding(mark, sizeof mark);
    uint64_t line = 0;
    if (!find_other_bytes(input, &line, diag)) {
        return false;
    }
    if (line != 0 && (marked != XML_CHAR_ENCODING_NONE || diag->encoding != NULL)) {
        xmlInitParser();
        if (!convert(input,
                     marked != XML_CHAR_ENCODING_NONE ? xmlGetCharEncodingHandler(marked)
                                                      : xmlFindCharEncodingHandler(diag->encoding),
                     diag) ||
            !find_other_bytes(input, &line, diag)) {
            return false;
        }
        return line == 0 ||
               cb_fail(diag, "%s: line %" PRIu64 " is not text in %s; %s", input->name, line,
                       marked != XML_CHAR_ENCODING_NONE ? "UTF-16" : diag->encoding,
                       marked != XML_CHAR_ENCODING_NONE
                           ? "PowerShell's > ruins a binary file, so copy such a file with adb pull"
                           : "check --encoding");
    }
    return line == 0 ||
           cb_fail(diag,
                   "%s: line %" PRIu64 " is not UTF-8 text; save the file as UTF-8, or give its "
                   "--encoding, such as windows-1252 or utf-16le",
                   input->name, line);
}

bool cb_read_text(const char *path, size_t limit, cb_buf *out, cb_diag *diag) {
    cb_input input;
    const bool ok = cb_input_open(&input, path, diag) &&
                    (input.size / 2 > limit || cb_input_decode(&input, diag)) &&
                    cb_input_read(&input, limit, out, diag);
    cb_input_close(&input);
    return ok;
}
