/* The limits that reports judge by, from the catalog. */
#ifndef CB_CATALOG_THRESHOLDS_H
#define CB_CATALOG_THRESHOLDS_H

#include "catalog/model.h"

/* In base units, so 20% is 0.2 and 2 ms is 0.002. An overlay can change one but not remove it. */
double cb_threshold_value(const cb_catalog *catalog, const char *name);
/* A time, from 0 to CB_TIME_MAX_NS. */
int64_t cb_threshold_ns(const cb_catalog *catalog, const char *name);

#endif
