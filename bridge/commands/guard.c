/* What no output may replace unless it is forced to: a measurement cannot be made again. */
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/input/source.h"
#include "bridge/perfetto/manifest.h"
#include "bridge/perfetto/reader.h"
#include "vendors/common/generic_csv.h"

typedef enum { HOLDS_OTHER, HOLDS_RESULT_TRACE, HOLDS_RECORDING, HOLDS_CAPTURE } holding;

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
        *(holding *)user = manifest.recorded ? HOLDS_RECORDING : HOLDS_RESULT_TRACE;
    }
    cb_arena_free(&arena);
    return cb_fail(diag, "found");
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
            const cb_read_request request = {.on_packet = find_manifest, .user = &found};
            cb_read_trace(&source.input, &request, NULL, &quiet);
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

void cbridge_set_force(cbridge *cb, bool force) {
    cb->diag.may_replace = force ? NULL : may_replace;
    cb->diag.handle = cb;
}
