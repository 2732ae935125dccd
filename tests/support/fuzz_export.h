/* Runs one export reader on a fuzzed file. */
#ifndef CB_TESTS_FUZZ_EXPORT_H
#define CB_TESTS_FUZZ_EXPORT_H

#include "base/text.h"
#include "bridge/context.h"
#include "vendors/vendor.h"

#include <math.h>
#include <stdlib.h>

static inline bool fuzz_capture_is_sound(const cb_capture *capture) {
    for (size_t i = 0; i < capture->series.count; i++) {
        const cb_series *series = &capture->series.items[i];
        for (size_t n = 0; n < series->samples.count; n++) {
            if (isinf(series->samples.values[n])) {
                return false;
            }
        }
        if (!cb_given(series->spec.name) || series->instance == NULL) {
            return false;
        }
    }
    for (size_t i = 0; i < capture->stages.count; i++) {
        if (capture->stages.items[i].end_ns <= capture->stages.items[i].start_ns) {
            return false;
        }
    }
    for (size_t i = 0; i < capture->markers.count; i++) {
        const cb_slice *marker = &capture->markers.items[i];
        if (marker->end_ns < marker->start_ns || marker->lane == 0 || !cb_given(marker->name)) {
            return false;
        }
    }
    return capture->period_ns >= 0;
}

/* A reader must give named series of finite values and stages with a length, or say why not. */
static inline void fuzz_export(const cb_export_reader *reader, const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_buf head = {0};
    cb_buf_append(&head, data, size < CB_SNIFF_BYTES ? size : CB_SNIFF_BYTES);
    reader->sniff(cb_buf_text(&head), head.size, &cb_builtin_catalog);
    cb_buf_free(&head);

    cb_input input;
    if (!cb_input_from_bytes(&input, "fuzz", data, size, &diag)) {
        abort();
    }
    const cb_read_options options = {
        .catalog = &cb_builtin_catalog,
        .decimal_mark = size % 5 == 0 ? ',' : 0,
        .period_ns = size % 7 == 0 ? 1000000 : 0,
        .time_unit_ns = size % 3 == 0 ? 1 : 0,
    };
    cb_capture capture = {0};
    bool ok = reader->read(&input, &options, &capture, &diag) && cb_capture_finish(&capture, &diag);
    if (ok ? !fuzz_capture_is_sound(&capture) : diag.message[0] == '\0') {
        abort();
    }
    cb_capture_free(&capture);
    cb_input_close(&input);
}

#endif
