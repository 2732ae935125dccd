#include "bridge/input/identity.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

enum { BLOCK_BYTES = 64 * 1024 };

static const char MARK[] = "\xef\xbb\xbf";

/* A way to write a text. Without a line end, it is the bytes as they are. */
typedef struct {
    const char *mark, *line_end;
} text_form;

/* It only has to tell a user's files apart, and must cost little beside reading them. */
typedef struct {
    uint32_t crc;
    uint64_t size;
    bool after_return, in_line;
} checksum;

static void add(checksum *sum, const char *bytes, size_t size) {
    sum->crc = (uint32_t)crc32(sum->crc, (const Bytef *)bytes, (uInt)size);
    sum->size += size;
}

static void add_lines(checksum *sum, const char *at, size_t size, const char *line_end) {
    const char *const end = at + size;
    /* Where the form has line feeds, only a return needs a look. */
    const char *const stops = line_end[0] == '\n' ? "\r" : "\r\n";
    while (at < end) {
        at += sum->after_return && *at == '\n';
        const char *stop = at + strcspn(at, stops);
        const bool ends_line = stop < end && *stop != '\0';
        stop += stop < end && !ends_line;
        add(sum, at, (size_t)(stop - at));
        add(sum, line_end, ends_line ? strlen(line_end) : 0);
        sum->in_line = !ends_line && (stop > at ? stop[-1] != '\n' : sum->in_line);
        sum->after_return = ends_line && *stop == '\r';
        at = stop + ends_line;
    }
}

static const char *hash_as(const cb_input *input, text_form form, cb_arena *arena, cb_diag *diag) {
    char block[BLOCK_BYTES + 1];
    checksum sum = {0};
    uint64_t done = 0;
    add(&sum, form.mark, strlen(form.mark));
    for (int64_t got; (got = cb_read_at(input->fd, block, BLOCK_BYTES, done)) != 0;) {
        if (got < 0) {
            cb_fail(diag, "%s: cannot read: %s", input->name, strerror(errno));
            return NULL;
        }
        block[got] = '\0';
        if (form.line_end == NULL) {
            add(&sum, block, (size_t)got);
        } else {
            const size_t skip = done == 0 && cb_starts_with(block, MARK) ? strlen(MARK) : 0;
            add_lines(&sum, block + skip, (size_t)got - skip, form.line_end);
        }
        done += (uint64_t)got;
    }
    if (form.line_end != NULL && sum.in_line) {
        add(&sum, form.line_end, strlen(form.line_end));
    }
    return cb_arena_printf(arena, "crc32:%08" PRIx32 ":%" PRIu64, sum.crc, sum.size);
}

const char *cb_hash_source(const cb_input *input, bool is_text, const cb_manifest *manifest,
                           cb_arena *arena, cb_diag *diag) {
    /* The first is today's. The first manifests hashed the bytes, which may have been any. */
    static const text_form FORMS[] = {
        {"", "\n"}, {"", NULL}, {"", "\r\n"}, {MARK, "\r\n"}, {MARK, "\n"}};
    const char *const usual = hash_as(input, FORMS[is_text ? 0 : 1], arena, diag);
    bool has_merges = false;
    for (size_t i = 0; is_text && manifest != NULL && i < manifest->sources.count; i++) {
        has_merges |= !manifest->sources.items[i].normalized;
    }
    for (size_t i = 0; usual != NULL && has_merges && i < CB_COUNT_OF(FORMS); i++) {
        const char *hash = i == 0 ? usual : hash_as(input, FORMS[i], arena, diag);
        if (hash == NULL || cb_find_earlier(manifest, hash, NULL) != NULL) {
            return hash;
        }
    }
    return usual;
}

const cb_origin *cb_find_earlier(const cb_manifest *manifest, const char *hash,
                                 const char *instance) {
    const cb_origin *found = NULL;
    for (size_t i = 0; manifest != NULL && i < manifest->sources.count; i++) {
        const cb_origin *origin = &manifest->sources.items[i].origin;
        if (!cb_equal(origin->hash, hash)) {
            continue;
        }
        found = found != NULL ? found : origin;
        for (size_t k = 0; instance != NULL && k < origin->options.count; k++) {
            const cb_fact option = origin->options.items[k];
            if (cb_equal(option.label, "instance") && cb_equal(option.value, instance)) {
                return origin;
            }
        }
    }
    return found;
}
