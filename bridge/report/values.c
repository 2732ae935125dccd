#include "bridge/report/values.h"

#include <math.h>
#include <stdlib.h>

double cb_member_number(const cJSON *object, const char *key) {
    const cJSON *member = cb_member(object, key);
    if (cJSON_IsRaw(member)) {
        return strtod(member->valuestring, NULL);
    }
    return cJSON_IsNumber(member) ? member->valuedouble : NAN;
}

void cb_json_add_known(cJSON *object, const char *key, bool known, int64_t value) {
    if (known) {
        cb_json_add_int(object, key, value);
    } else {
        cJSON_AddNullToObject(object, key);
    }
}

void cb_json_append_once(cJSON *array, const char *text) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, array) {
        if (cb_equal(item->valuestring, text)) {
            return;
        }
    }
    cb_json_append_text(array, text);
}

cJSON *cb_json_add_named(cJSON *object, const char *key) {
    cJSON *holder = cJSON_CreateObject();
    cb_json_add_text(holder, "key", key);
    cJSON *added = cJSON_AddObjectToObject(object, cb_json_text(holder, "key"));
    cJSON_Delete(holder);
    return added;
}

void cb_json_keep_largest(cJSON *array, const char *key, size_t limit) {
    size_t left = (size_t)cJSON_GetArraySize(array);
    /* Moves the largest of the first `left` to the end, and at last drops those that stayed. */
    for (size_t kept = 0; left > 0 && kept < limit; kept++, left--) {
        cJSON *best = array->child, *item = best->next;
        double largest = cb_member_number(best, key);
        for (size_t i = 1; i < left; i++, item = item->next) {
            const double value = cb_member_number(item, key);
            if (value > largest || (isnan(largest) && !isnan(value))) {
                best = item;
                largest = value;
            }
        }
        cJSON_AddItemToArray(array, cJSON_DetachItemViaPointer(array, best));
    }
    for (; left > 0; left--) {
        cJSON_DeleteItemFromArray(array, 0);
    }
}

/* Gives the prefix, and leaves in `unit` what follows it. */
static const char *scale(double *value, const char **unit) {
    static const char *const LARGE[] = {"", "k", "M", "G", "T"};
    static const char *const COUNTED[] = {"", "k ", "M ", "G ", "T "};
    static const char *const SMALL[] = {"", "m", "u", "n"};
    static const char *const MICRO[] = {"u", "m", ""};
    const bool counted = strspn(*unit, "abcdefghijklmnopqrstuvwxyz") > strlen("kbps"); /* a word */
    size_t step = 0;
    if (cb_equal(*unit, "s") || cb_equal(*unit, "W") || cb_equal(*unit, "A")) {
        for (; *value != 0 && fabs(*value) < 1 && step + 1 < CB_COUNT_OF(SMALL); step++) {
            *value *= 1000;
        }
        return SMALL[step];
    }
    if (cb_equal(*unit, "uA") || cb_equal(*unit, "uAh") || cb_equal(*unit, "uV")) {
        for (++*unit; fabs(*value) >= 1000 && step + 1 < CB_COUNT_OF(MICRO); step++) {
            *value /= 1000;
        }
        return MICRO[step];
    }
    if (counted || cb_equal(*unit, "Hz") || cb_equal(*unit, "B") || cb_starts_with(*unit, "B/") ||
        cb_starts_with(*unit, "1/")) {
        for (; fabs(*value) >= 1000 && step + 1 < CB_COUNT_OF(LARGE); step++) {
            *value /= 1000;
        }
    }
    return counted ? COUNTED[step] : LARGE[step];
}

const char *cb_unit_shown(const char *unit, const char *kind) {
    return cb_equal(unit, "Hz") && cb_equal(kind, "rate") ? "cycles/s" : unit;
}

cb_shown cb_show(double value, const char *unit) {
    cb_shown shown = {"-"};
    if (!isfinite(value)) {
        return shown;
    }
    const char *prefix = scale(&value, &unit);
    if (cb_equal(unit, "1") || cb_starts_with(unit, "1/")) {
        unit++;
    }
    const bool spaced = cb_given(prefix) || (cb_given(unit) && *unit != '%' && *unit != '/');
    const bool whole = fabs(value) >= 1000 && fabs(value) < 1e15;
    snprintf(shown.text, sizeof shown.text, whole ? "%.0f%s%s%s" : "%.4g%s%s%s", value,
             spaced ? " " : "", prefix, cb_equal(unit, "Cel") ? "°C" : unit);
    return shown;
}

cb_shown cb_show_change(double percent) {
    cb_shown shown = {"-"};
    if (isfinite(percent)) {
        snprintf(shown.text, sizeof shown.text, fabs(percent) < 1e6 ? "%+.1f%%" : "%+.3g%%",
                 percent);
    }
    return shown;
}
