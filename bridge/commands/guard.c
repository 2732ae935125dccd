/* What no output may replace unless it is forced to: a measurement cannot be made again. */
#include "bridge/commands/guard.h"

#include "base/path.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/input/identity.h"
#include "bridge/input/sampler.h"
#include "bridge/input/source.h"
#include "bridge/perfetto/manifest.h"
#include "bridge/perfetto/reader.h"
#include "vendors/common/generic_csv.h"

typedef enum { HOLDS_OTHER, HOLDS_RESULT_TRACE, HOLDS_RECORDING, HOLDS_CAPTURE } holding;

typedef struct {
    holding found;
    const char *source; /* the hash of one to look for, or NULL */
    bool has_source;
} manifest_search;

/* Stops at the manifest. */
static bool find_manifest(void *user, const cb_packet *packet, cb_diag *diag) {
    const cb_bytes text =
        packet->kind == CB_PACKET_ATTRIBUTES ? cb_manifest_text(packet->payload) : (cb_bytes){0};
    if (text.data == NULL) {
        return true;
    }
    cb_arena arena = {0};
    cb_manifest manifest = {0};
    if (cb_manifest_parse(text, packet->sequence, &arena, &manifest, diag)) {
        manifest_search *search = user;
        search->found = manifest.recorded ? HOLDS_RECORDING : HOLDS_RESULT_TRACE;
        for (size_t i = 0; search->source != NULL && i < manifest.sources.count; i++) {
            search->has_source |= cb_equal(manifest.sources.items[i].origin.hash, search->source);
        }
    }
    cb_arena_free(&arena);
    return cb_fail(diag, "found");
}

static manifest_search search_manifest(cb_input *trace, const char *source) {
    manifest_search search = {HOLDS_CAPTURE, source, false};
    const cb_read_request request = {.on_packet = find_manifest, .user = &search};
    cb_read_trace(trace, &request, NULL, &(cb_diag){0});
    return search;
}

static bool has_number_cell(const char *line) {
    for (const char *cell = line; *cell != '\n' && *cell != '\0'; cell += strspn(cell, ",;\t")) {
        const size_t size = strcspn(cell, ",;\t\n");
        if (strspn(cell, "0123456789+-.:eE\" \r") >= size && strcspn(cell, "0123456789") < size) {
            return true;
        }
        cell += size;
    }
    return false;
}

/* The reader of plain tables will try any text with commas. Samples have a number in most rows. */
static bool looks_like_samples(const char *text) {
    size_t rows = 0, with_number = 0;
    for (const char *end = text; (end = strchr(end, '\n')) != NULL;) {
        end += strspn(end, ",;\t\r\n ");
        rows += *end != '\0';
        with_number += has_number_cell(end);
    }
    return 2 * with_number > rows;
}

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts != NULL && !cb_starts_with(text, *starts)) {
        starts++;
    }
    return *starts != NULL;
}

/* A reader may take for its own what cbridge wrote: a table, or a document that names counters. */
static bool looks_like_result(const char *text) {
    static const char *const STARTS[] = {"timestamp_ns,duration_ns,metric,",
                                         "index,name,timestamp_ns,",
                                         "run,index,name,",
                                         "run_id,group,",
                                         "<!",
                                         NULL};
    return starts_with_any(text, STARTS) || strstr(text, "\n|---") != NULL ||
           (text[0] == '{' && strstr(text, "\"traceEvents\"") == NULL);
}

static const char *head_of(const cb_input *file, cb_buf *head) {
    cb_buf_clear(head);
    cb_input_head(file, CB_SNIFF_BYTES, head, &(cb_diag){0});
    return cb_buf_text(head);
}

static holding holding_of(const char *path, const cb_catalog *catalog) {
    /* cbridge packs nothing, and what is packed may hold any number of captures. */
    static const char *const PACKED[] = {"PK\3\4", "\x1f\x8b", "\x28\xb5\x2f\xfd", NULL};
    cb_diag quiet = {0};
    cb_input file = {0};
    cb_buf head = {0};
    cb_source source = {0};
    holding found = HOLDS_CAPTURE;
    if (cb_input_open(&file, path, &quiet) && !starts_with_any(head_of(&file, &head), PACKED)) {
        const bool known =
            cb_source_open(&source, &(cbridge_source){.path = path}, catalog, &quiet);
        if (known && source.reader == NULL) {
            found = search_manifest(&source.input, NULL).found;
        } else if (!known || looks_like_result(head_of(&source.input, &head)) ||
                   (source.reader == &cb_generic_csv_reader &&
                    !looks_like_samples(cb_buf_text(&head)))) {
            found = HOLDS_OTHER;
        }
    }
    cb_source_close(&source);
    cb_buf_free(&head);
    cb_input_close(&file);
    return found;
}

static bool may_replace(void *handle, const char *path, bool with_trace, cb_diag *diag) {
    const holding old = holding_of(path, &((cbridge *)handle)->catalog);
    if (old == HOLDS_OTHER || (old == HOLDS_RESULT_TRACE && with_trace) ||
        (old == HOLDS_RECORDING && with_trace && diag->recording)) {
        return true;
    }
    return cb_fail(diag, "%s: is %s. Name another output file, or replace it with --force", path,
                   old == HOLDS_RESULT_TRACE ? "a trace, and this command writes none"
                                             : "a capture that this command did not write");
}

bool cb_may_replace_beside(const char *trace, const char *path, const cb_diag *diag) {
    if (diag->may_replace == NULL || !cb_exists(path)) {
        return true;
    }
    cb_diag quiet = {0};
    cb_arena arena = {0};
    cb_input file = {0}, side = {0};
    manifest_search search = {0};
    if (cb_path_info(path).kind == CB_FILE_REGULAR && cb_input_open(&side, path, &quiet) &&
        cb_input_open(&file, trace, &quiet)) {
        search = search_manifest(
            &file, cb_hash_source(&side, !cb_is_sampler_file(&side), NULL, &arena, &quiet));
    }
    cb_input_close(&file);
    cb_input_close(&side);
    cb_arena_free(&arena);
    return search.found == HOLDS_RECORDING && search.has_source;
}

void cbridge_set_force(cbridge *cb, bool force) {
    cb->diag.may_replace = force ? NULL : may_replace;
    cb->diag.handle = cb;
}
