#include "base/archive.h"

#include "base/escape.h"
#include "base/match.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>

enum { CHUNK_BYTES = 32 * 1024, TAR_MAGIC_AT = 257, LIST_BYTES = 1500 };

bool cb_is_archive(const cb_input *input) {
    char head[TAR_MAGIC_AT + sizeof "ustar  "] = {0};
    cb_read_at(input->fd, head, sizeof head, 0);
    return memcmp(head, "PK\3\4", 4) == 0 || memcmp(head, "PK\5\6", 4) == 0 ||
           memcmp(head + TAR_MAGIC_AT, "ustar", 6) == 0 ||
           memcmp(head + TAR_MAGIC_AT, "ustar  ", 8) == 0;
}

/* One pass over the archive. */
typedef struct {
    const cb_input *input;
    uint64_t offset;
    struct archive *archive;
    size_t entries, number; /* the second counts only files */
    const char *name;
    int64_t size; /* as the archive states it */
    cb_diag *diag;
    bool failed;
    char chunk[CHUNK_BYTES];
} pass;

static la_ssize_t on_read(struct archive *archive, void *user, const void **bytes) {
    (void)archive;
    pass *at = user;
    const int64_t size = cb_read_at(at->input->fd, at->chunk, sizeof at->chunk, at->offset);
    at->offset += size > 0 ? (uint64_t)size : 0;
    *bytes = at->chunk;
    return (la_ssize_t)size;
}

static la_int64_t on_seek(struct archive *archive, void *user, la_int64_t offset, int whence) {
    (void)archive;
    pass *at = user;
    const uint64_t target = (uint64_t)offset + (whence == SEEK_SET   ? 0
                                                : whence == SEEK_CUR ? at->offset
                                                                     : at->input->size);
    at->offset = target <= at->input->size ? target : at->offset;
    return target <= at->input->size ? (la_int64_t)target : ARCHIVE_FATAL;
}

static bool refuse(pass *at) {
    const char *why = archive_error_string(at->archive);
    at->failed = true;
    return cb_fail(at->diag,
                   "%s: cannot read this archive (%s); copy it again, or extract the file",
                   at->input->name, why != NULL ? why : "it is damaged");
}

static void begin(pass *at, const cb_input *input, cb_diag *diag) {
    *at = (pass){.input = input, .archive = archive_read_new(), .diag = diag};
    if (at->archive == NULL) {
        at->failed = !cb_fail_memory(diag);
        return;
    }
    archive_read_support_format_zip(at->archive);
    archive_read_support_format_tar(at->archive);
    archive_read_set_seek_callback(at->archive, on_seek);
    if (archive_read_open(at->archive, at, NULL, on_read, NULL) != ARCHIVE_OK) {
        refuse(at);
    }
}

static const char *own_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static bool is_utf8(const char *text) {
    while (*text != '\0' && cb_utf8_size(text) > 0) {
        text += cb_utf8_size(text);
    }
    return *text == '\0';
}

/* Passes over folders, links, and what macOS and Windows add to an archive. */
static bool next_file(pass *at) {
    struct archive_entry *entry = NULL;
    for (int status;
         !at->failed && (status = archive_read_next_header(at->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return refuse(at);
        }
        if (++at->entries > CB_MAX_MEMBERS) {
            at->failed = true;
            return cb_fail(at->diag,
                           "%s: holds more than the limit of %d files; extract the one to read",
                           at->input->name, CB_MAX_MEMBERS);
        }
        at->name = archive_entry_pathname_utf8(entry);
        at->name = at->name != NULL ? at->name : archive_entry_pathname(entry);
        at->name = at->name != NULL && is_utf8(at->name) ? at->name : "?";
        const char *own = own_name(at->name);
        if (archive_entry_filetype(entry) == AE_IFREG && !cb_starts_with(own, "._") &&
            !cb_equal(own, ".DS_Store") && !cb_same_name(own, "Thumbs.db") &&
            !cb_same_name(own, "desktop.ini")) {
            at->size = archive_entry_size(entry);
            at->number++;
            return true;
        }
    }
    return false;
}

/* Higher for a closer match; 0 for none. */
static int match(const pass *at, const char *member) {
    int64_t number = 0;
    if (member == NULL || cb_equal(member, at->name)) {
        return 3;
    }
    if (cb_equal(member, own_name(at->name)) || cb_glob_caseless(member, at->name) ||
        cb_glob_caseless(member, own_name(at->name))) {
        return 2;
    }
    return cb_parse_int(member, &number) && (uint64_t)number == at->number;
}

static bool choose(const cb_input *input, const char *member, size_t *number, cb_diag *diag) {
    pass at;
    cb_buf names = {0};
    size_t matches = 0, listed = 0;
    bool is_workbook = false;
    begin(&at, input, diag);
    for (int best = 1; next_file(&at);) {
        const int merit = match(&at, member);
        matches = merit > best ? 1 : matches + (merit == best);
        *number = merit >= best ? at.number : *number;
        best = merit > best ? merit : best;
        is_workbook |= cb_starts_with(at.name, "xl/workbook.") ||
                       cb_equal(at.name, "META-INF/manifest.xml") ||
                       cb_equal(at.name, "Index/Document.iwa");
        if (names.size < LIST_BYTES) {
            cb_buf_printf(&names, "%s%zu ", listed++ > 0 ? ", " : "", at.number);
            cb_escape_line(&names, at.name);
        }
    }
    archive_read_free(at.archive);
    const bool ok =
        !at.failed &&
        (!is_workbook ||
         cb_fail(diag, "%s: is a spreadsheet; save the sheet as CSV", input->name)) &&
        (at.number > 0 || cb_fail(diag, "%s: is an archive without a file", input->name)) &&
        (matches == 1 ||
         cb_fail(diag, "%s: %s; choose one by name or number with --member, or extract it: %s%s",
                 input->name,
                 member == NULL ? "is an archive of several files"
                 : matches == 0 ? "--member names none of its files"
                                : "--member names several of its files",
                 cb_buf_text(&names), listed < at.number ? ", ..." : ""));
    cb_buf_free(&names);
    return ok;
}

static bool copy_out(pass *at, cb_input *file, uint64_t limit) {
    char bytes[CHUNK_BYTES];
    for (la_ssize_t size = 1; size != 0;) {
        size = archive_read_data(at->archive, bytes, sizeof bytes);
        if (size < 0) {
            return refuse(at);
        }
        if (file->size + (uint64_t)size > limit || (uint64_t)at->size > limit) {
            return cb_fail(
                at->diag,
                "%s: unpacks to more than the limit of %" PRIu64
                " MiB for an archive of its size; if it is a real capture, extract it first",
                at->input->name, limit >> 20);
        }
        if (!cb_input_append(file, bytes, (size_t)size, at->diag)) {
            return false;
        }
    }
    return true;
}

bool cb_input_extract(cb_input *input, const char *member, uint64_t limit, cb_arena *arena,
                      cb_diag *diag) {
    size_t number = 0;
    if (!choose(input, member, &number, diag)) {
        return false;
    }
    pass at;
    cb_input file = {0};
    begin(&at, input, diag);
    while (at.number < number && next_file(&at)) {
    }
    const bool ok =
        !at.failed && (at.number == number || refuse(&at)) &&
        cb_input_create(&file,
                        member != NULL ? cb_arena_printf(arena, "%s/%s", input->name, at.name)
                                       : input->name,
                        diag) &&
        copy_out(&at, &file, limit);
    archive_read_free(at.archive);
    cb_input_close(ok ? input : &file);
    *input = ok ? file : *input;
    return ok;
}
