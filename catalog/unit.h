/* Units as dimensions with a scale. docs/catalog-format.md has the spellings. */
#ifndef CB_CATALOG_UNIT_H
#define CB_CATALOG_UNIT_H

#include "base/text.h"

typedef enum {
    CB_DIM_TIME,
    CB_DIM_DATA,
    CB_DIM_TEMPERATURE,
    CB_DIM_ENERGY,
    CB_DIM_CURRENT,
    CB_DIMENSIONS
} cb_dimension;

/* Counts of things (cycles, fragments) have no dimension. */
typedef struct {
    int8_t power[CB_DIMENSIONS];
    double scale; /* one of this unit in base units: 1e6 for MB/s, 0.01 for % */
    bool percent;
} cb_unit;

/* False for "" and for anything that is not understood. */
bool cb_unit_parse(const char *text, cb_unit *unit);
bool cb_unit_same_dimension(cb_unit a, cb_unit b);
/* True when the two measure the same kind of thing, so that only the scale may differ. */
bool cb_unit_convertible(cb_unit a, cb_unit b);
/* a * b, or a / b when `sign` is -1. */
cb_unit cb_unit_combine(cb_unit a, cb_unit b, int sign);
/* The dimension in base units, which cb_unit_parse reads back: "B/s", "1/s", "%", "1". */
cb_short_text cb_unit_base_name(cb_unit unit);

#endif
