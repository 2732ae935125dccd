/* Handing vendors' descriptor files to their backends, and writing the overlay. */
#include "base/encoding.h"
#include "base/path.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/lookup/import_descriptor.h"
#include "bridge/output.h"
#include "catalog/load.h"
#include "vendors/vendor.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_FILES = 1024, MAX_TOTAL_BYTES = 64 << 20 };

typedef struct {
    cb_import_file file;
    const cb_importer *importer; /* NULL for a Perfetto descriptor */
} source;

typedef struct {
    CB_VEC(source) sources;
    size_t visited, passed_over, bytes;
    cb_arena arena;
    cb_diag *diag;
} gathering;

static const cb_importer *importer_of(const cb_import_file *file) {
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        for (const cb_importer *const *importer = (*vendor)->importers;
             importer != NULL && *importer != NULL; importer++) {
            if ((*importer)->recognizes(file)) {
                return *importer;
            }
        }
    }
    return NULL;
}

static bool add_file(gathering *g, const char *path, bool named_outright) {
    if (++g->visited > MAX_FILES) {
        return cb_fail(g->diag, "more than %d files; name the folder that holds the descriptors",
                       MAX_FILES);
    }
    cb_input input = {0};
    cb_buf text = {0};
    source next = {.file = {cb_arena_text(&g->arena, path), "", 0}};
    bool ok = cb_input_open(&input, path, g->diag);
    if (ok && input.size <= CB_MAX_CATALOG_BYTES) {
        ok = cb_input_read(&input, CB_MAX_CATALOG_BYTES, &text, g->diag);
        next.importer = importer_of(&(cb_import_file){path, cb_buf_text(&text), text.size});
    }
    /* XML states its own encoding, so its importers have taken it as it is. */
    const char *start =
        cb_buf_text(&text) + strspn(cb_buf_text(&text), "\xef\xbb\xbf\xff\xfe \r\n");
    if (ok && (next.importer != NULL ? *start != '<'
                                     : named_outright && cb_has_utf16_mark(text.data, text.size))) {
        cb_buf_clear(&text);
        ok = cb_input_decode(&input, g->diag) &&
             cb_input_read(&input, CB_MAX_CATALOG_BYTES, &text, g->diag);
        next.importer = importer_of(&(cb_import_file){path, cb_buf_text(&text), text.size});
    }
    if (next.importer != NULL) {
        g->bytes += next.file.size = text.size;
        next.file.text = cb_arena_span(&g->arena, cb_buf_text(&text), text.size);
    }
    cb_input_close(&input);
    cb_buf_free(&text);
    if (ok && g->bytes > MAX_TOTAL_BYTES) {
        return cb_fail(g->diag, "the descriptor files hold more than %d MiB",
                       MAX_TOTAL_BYTES >> 20);
    }
    if (next.importer == NULL && !named_outright) {
        g->passed_over++;
        return ok;
    }
    return ok && ((CB_PUSH(g->sources, next) && !g->arena.failed) || cb_fail_memory(g->diag));
}

/* A folder, and those that lead to it. A link can lead back to one of them. */
typedef struct folder {
    cb_file_info info;
    const struct folder *parent;
} folder;

static bool add_folder(gathering *g, const char *path, const folder *self) {
    for (const folder *above = self->parent; above != NULL; above = above->parent) {
        if (cb_same_file(above->info, self->info)) {
            return true;
        }
    }
    cb_strings paths = {0};
    bool ok = cb_list_folder(&g->arena, path, &paths) ||
              cb_fail(g->diag, "%s: %s", path, strerror(errno));
    for (size_t i = 0; ok && i < paths.count; i++) {
        const folder entry = {cb_path_info(paths.items[i]), self};
        if (cb_base_name(paths.items[i])[0] != '.') {
            ok = entry.info.kind == CB_FILE_FOLDER
                     ? add_folder(g, paths.items[i], &entry)
                     : entry.info.kind != CB_FILE_REGULAR || add_file(g, paths.items[i], false);
        }
    }
    return ok;
}

static bool add_path(gathering *g, const char *path) {
    const folder root = {cb_path_info(path), NULL};
    if (root.info.kind != CB_FILE_FOLDER) {
        return add_file(g, path, true);
    }
    const size_t before = g->sources.count;
    return add_folder(g, path, &root) &&
           (g->sources.count > before ||
            cb_fail(g->diag, "%s: holds no descriptor file that a backend knows", path));
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const source *)left)->file.name, ((const source *)right)->file.name);
}

static bool run_importer(gathering *g, const cb_importer *importer, cb_import_request request,
                         cJSON *overlay) {
    cb_import_file *files = cb_arena_alloc(&g->arena, g->sources.count, sizeof *files);
    if (files == NULL) {
        return cb_fail_memory(g->diag);
    }
    for (size_t i = 0; i < g->sources.count; i++) {
        const source *s = &g->sources.items[i];
        if (s->importer == importer && (i == 0 || by_name(s - 1, s) != 0)) {
            files[request.files.count++] = s->file;
        }
    }
    request.files.items = files;
    if (request.files.count > 0) {
        cb_inform(g->diag, "%s: %zu file%s", importer->title, request.files.count,
                  request.files.count == 1 ? "" : "s");
    }
    return request.files.count == 0 || importer->import(&request, overlay, g->diag);
}

static bool import_all(gathering *g, const cb_catalog *catalog,
                       const cbridge_import_options *options, cJSON *overlay) {
    cb_sort(g->sources.items, g->sources.count, sizeof *g->sources.items, by_name);
    const cb_import_request request = {.catalog = catalog, .with_prose = !options->facts_only};
    bool ok = true;
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        for (const cb_importer *const *importer = (*vendor)->importers;
             ok && importer != NULL && *importer != NULL; importer++) {
            ok = run_importer(g, *importer, request, overlay);
        }
    }
    for (size_t i = 0; ok && i < g->sources.count; i++) {
        ok =
            g->sources.items[i].importer != NULL ||
            cb_import_descriptor(catalog, g->sources.items[i].file.name, options, overlay, g->diag);
    }
    return ok;
}

/* One entry a line, so that two imports can be compared with diff. */
static void print_overlay(const cJSON *overlay, cb_buf *out, cb_buf *summary) {
    cb_buf_printf(out, "{\n  \"format_version\": %d", CB_CATALOG_VERSION);
    const cJSON *section = NULL, *entry = NULL;
    cJSON_ArrayForEach (section, overlay) {
        cb_buf_printf(out, ",\n  \"%s\": [", section->string);
        cb_buf_printf(summary, "%s%s %d", summary->size > 0 ? ", " : "", section->string,
                      cJSON_GetArraySize(section));
        cJSON_ArrayForEach (entry, section) {
            char *line = cJSON_PrintUnformatted(entry);
            out->failed |= line == NULL;
            cb_buf_printf(out, "\n    %s%s", line != NULL ? line : "",
                          entry->next != NULL ? "," : "");
            cJSON_free(line);
        }
        cb_buf_puts(out, "\n  ]");
    }
    cb_buf_puts(out, "\n}\n");
}

static bool write_overlay(gathering *g, cb_catalog catalog, const cJSON *overlay,
                          const char *output) {
    cb_buf out = {0}, summary = {0};
    print_overlay(overlay, &out, &summary);
    const char **inputs = cb_arena_alloc(&g->arena, g->sources.count, sizeof *inputs);
    for (size_t i = 0; inputs != NULL && i < g->sources.count; i++) {
        inputs[i] = g->sources.items[i].file.name;
    }
    const cb_catalog_file file = {"the imported overlay", out.data, out.size};
    const bool ok = ((!out.failed && inputs != NULL) || cb_fail_memory(g->diag)) &&
                    cb_catalog_load(&catalog, &file, 1, &g->arena, g->diag) &&
                    cb_write_file(output, (cb_strings){inputs, g->sources.count}, &out, g->diag);
    if (ok) {
        cb_inform(g->diag, "Imported: %s. Use the overlay with --catalog.", cb_buf_text(&summary));
    }
    cb_buf_free(&out);
    cb_buf_free(&summary);
    return ok;
}

cbridge_status cbridge_catalog_import(cbridge *cb, const cbridge_import_options *options) {
    gathering g = {.diag = cb_enter(cb)};
    if (options == NULL || options->inputs.count == 0) {
        return cb_leave(cb, cb_fail_usage(g.diag, "name the files to import"));
    }
    bool ok = cb_choose_format(&(cbridge_format){CBRIDGE_FORMAT_DEFAULT}, options->output,
                               CB_FORMATS(CBRIDGE_FORMAT_JSON), g.diag);
    for (size_t i = 0; ok && i < options->inputs.count; i++) {
        ok = add_path(&g, options->inputs.items[i]);
    }
    if (ok && g.passed_over > 0) {
        cb_inform(g.diag, "Files that no backend knows, passed over: %zu", g.passed_over);
    }
    cJSON *overlay = cJSON_CreateObject();
    ok = ok && g.sources.items != NULL && import_all(&g, &cb->catalog, options, overlay) &&
         write_overlay(&g, cb->catalog, overlay, options->output);
    cJSON_Delete(overlay);
    free(g.sources.items);
    cb_arena_free(&g.arena);
    return cb_leave(cb, ok);
}
