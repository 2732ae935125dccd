#include "catalog/thresholds.h"

#include "base/range.h"
#include "catalog/lookup.h"
#include "catalog/unit.h"

#include <math.h>

double cb_threshold_value(const cb_catalog *catalog, const char *name) {
    const cb_threshold *threshold = cb_find_threshold(catalog, name);
    cb_unit unit;
    if (threshold == NULL) {
        return NAN;
    }
    return threshold->value * (cb_unit_parse(threshold->unit, &unit) ? unit.scale : 1);
}

int64_t cb_threshold_ns(const cb_catalog *catalog, const char *name) {
    return llround(fmin(fmax(cb_threshold_value(catalog, name) * 1e9, 0), (double)CB_TIME_MAX_NS));
}
