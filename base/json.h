/* The few things that cJSON leaves to its caller. */
#ifndef CB_BASE_JSON_H
#define CB_BASE_JSON_H

#include "base/buffer.h"

#include <cjson/cJSON.h>

/* NULL on bad JSON, with `name` and the line in the error. */
cJSON *cb_json_parse(const char *name, const char *text, size_t size, cb_diag *diag);
/* Appends the document and a newline. */
void cb_json_print(const cJSON *json, bool pretty, cb_buf *out);

/* Appends a quoted string. Bytes that are not UTF-8 become U+FFFD. */
void cb_json_put_text(cb_buf *out, const char *text);

/* The member's text, or "" when it is absent or not a string. */
const char *cb_json_text(const cJSON *object, const char *key);

/* Exact, where a cJSON number would round a nanosecond timestamp. */
void cb_json_add_int(cJSON *object, const char *key, int64_t value);
/* null for NaN and infinities. */
void cb_json_add_number(cJSON *object, const char *key, double value);
/* null for NULL or "". Bytes that are not UTF-8 become U+FFFD. */
void cb_json_add_text(cJSON *object, const char *key, const char *text);
void cb_json_append_text(cJSON *array, const char *text);
/* Adds an empty object to the array and returns it. */
cJSON *cb_json_append_object(cJSON *array);

#endif
