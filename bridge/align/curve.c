#include "bridge/align/curve.h"

#include <math.h>
#include <stdlib.h>

static bool absorb(cb_curve_span *last, cb_curve_span next, int64_t grain_ns) {
    if (last->end_ns - last->start_ns >= grain_ns || next.start_ns - last->end_ns >= grain_ns ||
        next.end_ns - next.start_ns >= grain_ns) {
        return false;
    }
    double before = (double)(last->end_ns - last->start_ns);
    double added = (double)(next.end_ns - next.start_ns);
    last->value += (next.value - last->value) * added / (before + added);
    last->end_ns = next.end_ns;
    return true;
}

static void coarsen(cb_curve *curve) {
    cb_curve_span *spans = curve->spans.items;
    while (curve->spans.count > (size_t)CB_CURVE_MAX_SPANS * 3 / 4) {
        curve->grain_ns = curve->grain_ns > 0 ? curve->grain_ns * 2 : 1024;
        size_t kept = 1;
        for (size_t i = 1; i < curve->spans.count; i++) {
            if (!absorb(&spans[kept - 1], spans[i], curve->grain_ns)) {
                spans[kept++] = spans[i];
            }
        }
        curve->spans.count = kept;
    }
}

void cb_curve_add(cb_curve *curve, int64_t start_ns, int64_t end_ns, double value) {
    if (curve->spans.count == CB_CURVE_MAX_SPANS) {
        coarsen(curve);
    }
    cb_curve_span *last =
        curve->spans.count > 0 ? &curve->spans.items[curve->spans.count - 1] : NULL;
    cb_curve_span span = {start_ns, end_ns, value};
    if (last != NULL && span.start_ns < last->end_ns) {
        span.start_ns = last->end_ns;
    }
    if (span.end_ns <= span.start_ns || !isfinite(value) ||
        (last != NULL && absorb(last, span, curve->grain_ns))) {
        return;
    }
    curve->failed |= !CB_PUSH(curve->spans, span);
}

void cb_curve_free(cb_curve *curve) {
    free(curve->spans.items);
    *curve = (cb_curve){0};
}
