/* Any bytes as an export: recognized, read, mapped to tracks, and matched against themselves. */
#include "bridge/align/align.h"
#include "bridge/align/curve.h"
#include "bridge/context.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_line(const cb_line *line, bool correlate) {
    cb_curve curve = {0};
    for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
        const int64_t *times = block.times;
        for (size_t i = 0; i < block.count; i++) {
            if (times[i] < 0 || times[i] + (block.first + i > 0) > times[i + 1]) {
                abort();
            }
            cb_curve_add(&curve, times[i], times[i + 1], block.values[i]);
        }
    }
    cb_curve_match match;
    if (correlate && !cb_curve_align(&curve, &curve, &match)) {
        abort();
    }
    cb_curve_free(&curve);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_input bytes;
    if (!cb_input_from_bytes(&bytes, "fuzz", data, size, &diag)) {
        return 0;
    }
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", bytes.fd);
    const cb_device_facts device = {0};
    cb_source source;
    if (cb_source_open(&source, &(cbridge_source){.path = path}, &cb_builtin_catalog, &diag) &&
        cb_source_load(&source, &device, NULL, &diag) && cb_align_alone(&source, &diag)) {
        for (size_t i = 0; i < source.set.tracks.count; i++) {
            check_line(cb_track_line(&source.set, &source.set.tracks.items[i]), i == 0);
        }
    }
    cb_source_close(&source);
    cb_input_close(&bytes);
    return 0;
}
