#include "base/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

cJSON *cb_json_parse(const char *name, const char *text, size_t size, cb_diag *diag) {
    const char *end = text;
    cJSON *json = size > 0 ? cJSON_ParseWithLengthOpts(text, size, &end, false) : NULL;
    while (json != NULL && end < text + size && (unsigned char)*end <= ' ') {
        end++;
    }
    if (json != NULL && end == text + size) {
        return json;
    }
    cJSON_Delete(json);
    size_t line = 1;
    for (const char *at = text; at < end; at++) {
        line += *at == '\n';
    }
    if (size == 0) {
        cb_fail(diag, "%s: is empty", name);
    } else if (memchr(text, '\0', size) != NULL) {
        cb_fail(diag, "%s: is not UTF-8 text; save it as UTF-8 JSON", name);
    } else {
        cb_fail(diag,
                "%s: line %zu: not valid JSON; look for a missing or extra comma, quote or "
                "bracket, or a comment",
                name, line);
    }
    return NULL;
}

void cb_json_print(const cJSON *json, bool pretty, cb_buf *out) {
    char *text = pretty ? cJSON_Print(json) : cJSON_PrintUnformatted(json);
    out->failed |= text == NULL;
    cb_buf_puts(out, text != NULL ? text : "");
    cb_buf_putc(out, '\n');
    cJSON_free(text);
}

const char *cb_json_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text != NULL ? text : "";
}

void cb_json_add_int(cJSON *object, const char *key, int64_t value) {
    cb_short_text digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, value);
    cJSON_AddRawToObject(object, key, digits.text);
}

void cb_json_add_number(cJSON *object, const char *key, double value) {
    if (isfinite(value)) {
        cJSON_AddNumberToObject(object, key, value);
    } else {
        cJSON_AddNullToObject(object, key);
    }
}

static cJSON *text_item(const char *text) {
    cb_buf clean = {0};
    while (*text != '\0') {
        const size_t size = cb_utf8_size(text);
        cb_buf_append(&clean, size > 0 ? text : "\xef\xbf\xbd", size > 0 ? size : 3);
        text += size > 0 ? size : 1;
    }
    cJSON *item = cJSON_CreateString(cb_buf_text(&clean));
    cb_buf_free(&clean);
    return item;
}

void cb_json_put_text(cb_buf *out, const char *text) {
    cJSON *item = text_item(text);
    char *printed = cJSON_PrintUnformatted(item);
    out->failed |= printed == NULL;
    cb_buf_puts(out, printed != NULL ? printed : "");
    cJSON_free(printed);
    cJSON_Delete(item);
}

void cb_json_add_text(cJSON *object, const char *key, const char *text) {
    cJSON *item = cb_given(text) ? text_item(text) : cJSON_CreateNull();
    if (!cJSON_AddItemToObject(object, key, item)) {
        cJSON_Delete(item);
    }
}

static cJSON *append(cJSON *array, cJSON *item) {
    if (!cJSON_AddItemToArray(array, item)) {
        cJSON_Delete(item);
        return NULL;
    }
    return item;
}

void cb_json_append_text(cJSON *array, const char *text) { append(array, text_item(text)); }

cJSON *cb_json_append_object(cJSON *array) { return append(array, cJSON_CreateObject()); }
