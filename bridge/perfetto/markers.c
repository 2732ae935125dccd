#include "bridge/perfetto/slices.h"

#include "base/text.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    cb_markers *markers;
} search;

static bool is_wanted(void *user, const char *name) {
    return cb_equal(name, ((const search *)user)->name);
}

static bool keep_marker(void *user, const cb_slice *slice, cb_diag *diag) {
    search *self = user;
    cb_slice marker = *slice;
    marker.name = self->name;
    return CB_PUSH(*self->markers, marker) || cb_fail_memory(diag);
}

static int compare_markers(const void *left, const void *right) {
    const cb_slice *a = left, *b = right;
    if (a->start_ns != b->start_ns) {
        return a->start_ns < b->start_ns ? -1 : 1;
    }
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

bool cb_find_markers(const cb_scan *scan, const char *name, cb_markers *markers, cb_diag *diag) {
    *markers = (cb_markers){0};
    search self = {name, markers};
    cb_slice_decoder *decoder =
        cb_slices_new((cb_slice_sink){.wants = is_wanted, .on_slice = keep_marker, .user = &self});
    const bool ok = (decoder != NULL || cb_fail_memory(diag)) &&
                    cb_scan_replay(scan, "finding markers", cb_slices_feed, decoder, diag) &&
                    cb_slices_finish(decoder, diag);
    cb_slices_free(decoder);
    if (markers->count > 1) {
        cb_sort(markers->items, markers->count, sizeof *markers->items, compare_markers);
    }
    return ok;
}
