/* Runs a vendor's importers on one fuzzed file. */
#ifndef CB_TESTS_FUZZ_IMPORTER_H
#define CB_TESTS_FUZZ_IMPORTER_H

#include "bridge/context.h"
#include "vendors/vendor.h"

#include <stdlib.h>

/* An importer must give JSON that reads back, or else say why not. */
static inline void fuzz_importers(const cb_importer *const *importers, const uint8_t *data,
                                  size_t size) {
    cb_buf text = {0};
    cb_buf_append(&text, data, size);
    const cb_import_file file = {"fuzz", cb_buf_text(&text), text.size};
    const cb_import_request request = {.files = {&file, 1}, .catalog = &cb_builtin_catalog};
    for (; *importers != NULL; importers++) {
        if (!(*importers)->recognizes(&file)) {
            continue;
        }
        cb_diag diag = {0};
        cb_buf printed = {0};
        cJSON *overlay = cJSON_CreateObject();
        if ((*importers)->import(&request, overlay, &diag)) {
            cb_json_print(overlay, false, &printed);
            cJSON_Delete(overlay);
            overlay = cb_json_parse("overlay", cb_buf_text(&printed), printed.size, &diag);
            if (overlay == NULL) {
                abort();
            }
        } else if (diag.message[0] == '\0') {
            abort();
        }
        cJSON_Delete(overlay);
        cb_buf_free(&printed);
    }
    cb_buf_free(&text);
}

#endif
