/* Reading a report's JSON back, and writing its numbers for people. */
#ifndef CB_REPORT_VALUES_H
#define CB_REPORT_VALUES_H

#include "base/json.h"
#include "base/text.h"

/* Each takes a NULL object. */
static inline cJSON *cb_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}
static inline bool cb_member_true(const cJSON *object, const char *key) {
    return cJSON_IsTrue(cb_member(object, key));
}
/* NaN when it is absent or null. */
double cb_member_number(const cJSON *object, const char *key);

/* Exact, or null unless `known`. */
void cb_json_add_known(cJSON *object, const char *key, bool known, int64_t value);
/* Appends the text to an array of texts that lacks it. */
void cb_json_append_once(cJSON *array, const char *text);
/* Bytes that are not UTF-8 become U+FFFD in the key. */
cJSON *cb_json_add_named(cJSON *object, const char *key);
/* Puts the objects with the largest `key` first, and keeps `limit` of them. */
void cb_json_keep_largest(cJSON *array, const char *key, size_t limit);

typedef struct {
    char text[96];
} cb_shown;

/* About four digits, with a prefix where the unit takes one: "1.25 GB/s". NaN is "-". */
cb_shown cb_show(double value, const char *unit);
/* The unit to show for a metric of that kind: cycles are counted, and only a clock is in Hz. */
const char *cb_unit_shown(const char *unit, const char *kind);
/* "+12.5%" for 12.5. */
cb_shown cb_show_change(double percent);
static inline cb_shown cb_show_ns(double ns) { return cb_show(ns / 1e9, "s"); }
static inline cb_shown cb_show_member(const cJSON *object, const char *key, const char *unit) {
    return cb_show(cb_member_number(object, key), unit);
}

#endif
