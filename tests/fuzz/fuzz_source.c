/* Any bytes as an export: recognized, read, mapped to tracks, and matched against themselves. */
#include "bridge/context.h"
#include "bridge/merge/align.h"
#include "bridge/merge/curve.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_line(cb_points line, bool correlate) {
    cb_curve curve = {0};
    for (size_t i = 0; i + 1 < line.count; i++) {
        if (line.items[i].time_ns < 0 ||
            line.items[i].time_ns + (i > 0) > line.items[i + 1].time_ns) {
            abort();
        }
        cb_curve_add(&curve, line.items[i].time_ns, line.items[i + 1].time_ns, line.items[i].value);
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
            check_line(source.set.lines.items[source.set.tracks.items[i].line], i == 0);
        }
    }
    cb_source_close(&source);
    cb_input_close(&bytes);
    return 0;
}
