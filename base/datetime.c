#include "base/datetime.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { SECOND = 1000000000, MINUTE = 60, HOUR = 3600, FIRST_YEAR = 1970, LAST_YEAR = 2200 };

/* One to four digits. */
static bool take_number(const char **at, int *value) {
    const char *start = *at;
    for (*value = 0; isdigit((unsigned char)**at) && *at - start < 4; ++*at) {
        *value = *value * 10 + (**at - '0');
    }
    return *at > start;
}

static bool take(const char **at, char byte) {
    bool found = **at == byte;
    *at += found;
    return found;
}

/* Year first with any separator, or day first with points. Gives CLOCK when there is no date. */
static cb_datetime take_date(const char **text, int64_t *seconds) {
    const char *at = *text;
    int first = 0, month = 0, last = 0;
    if (!take_number(&at, &first) || (*at != '-' && *at != '/' && *at != '.')) {
        return CB_DATETIME_CLOCK;
    }
    char separator = *at++;
    if (!take_number(&at, &month) || !take(&at, separator) || !take_number(&at, &last)) {
        return CB_DATETIME_NONE;
    }
    if (first < FIRST_YEAR && (separator != '.' || last < FIRST_YEAR)) {
        return CB_DATETIME_AMBIGUOUS;
    }
    int year = first < FIRST_YEAR ? last : first, day = first < FIRST_YEAR ? first : last;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&date);
    *text = at + (*at == 'T' || *at == 't' ? 1 : strspn(at, " "));
    return year <= LAST_YEAR && date.tm_mon == month - 1 && date.tm_mday == day ? CB_DATETIME_LOCAL
                                                                                : CB_DATETIME_NONE;
}

static int64_t take_fraction(const char **at) {
    int64_t ns = 0;
    for (int64_t weight = SECOND / 10; isdigit((unsigned char)**at); ++*at, weight /= 10) {
        ns += (**at - '0') * weight;
    }
    return ns;
}

/* "Z", "UTC", "+02:00", "+0200" or "+02", up to the end. */
static bool read_zone(const char *at, int64_t *east) {
    *east = 0;
    if (strcasecmp(at, "Z") == 0 || strcasecmp(at, "UTC") == 0) {
        return true;
    }
    int sign = take(&at, '-') ? -1 : 1, hours = 0, minutes = 0;
    const char *digits = at + 1 - (sign < 0);
    if ((sign > 0 && !take(&at, '+')) || !take_number(&at, &hours)) {
        return false;
    }
    if (at - digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (take(&at, ':') && !take_number(&at, &minutes)) {
        return false;
    }
    *east = (int64_t)sign * (hours * HOUR + minutes * MINUTE);
    return *at == '\0' && hours < 24 && minutes < MINUTE;
}

cb_datetime cb_datetime_read(const char *text, int64_t *ns) {
    int64_t day = 0, fraction = 0, east = 0;
    cb_datetime kind = take_date(&text, &day);
    if (kind == CB_DATETIME_NONE || kind == CB_DATETIME_AMBIGUOUS) {
        return kind;
    }
    int hours = 0, minutes = 0, seconds = 0;
    if (!take_number(&text, &hours) || !take(&text, ':') || !take_number(&text, &minutes)) {
        return CB_DATETIME_NONE;
    }
    bool has_seconds = take(&text, ':');
    if (has_seconds && !take_number(&text, &seconds)) {
        return CB_DATETIME_NONE;
    }
    bool has_fraction = take(&text, '.') || take(&text, ',');
    fraction = take_fraction(&text);
    if (!has_seconds && kind == CB_DATETIME_CLOCK) {
        if (!has_fraction) {
            return CB_DATETIME_AMBIGUOUS;
        }
        *ns = ((int64_t)hours * MINUTE + minutes) * SECOND + fraction; /* "12:34.5" is minutes */
        return *text == '\0' && minutes < MINUTE ? kind : CB_DATETIME_NONE;
    }
    text += strspn(text, " ");
    if (strncasecmp(text, "AM", 2) == 0 || strncasecmp(text, "PM", 2) == 0) {
        hours = hours % 12 + (toupper((unsigned char)*text) == 'P' ? 12 : 0);
        text += 2 + strspn(text + 2, " ");
    }
    if (kind == CB_DATETIME_LOCAL && *text != '\0') {
        kind = read_zone(text, &east) ? CB_DATETIME_UTC : CB_DATETIME_NONE;
    } else if (*text != '\0') {
        return CB_DATETIME_NONE;
    }
    if (minutes >= MINUTE || seconds > MINUTE || (has_fraction && !has_seconds) ||
        (kind != CB_DATETIME_CLOCK && hours > 23)) {
        return CB_DATETIME_NONE;
    }
    *ns = (day - east + (int64_t)hours * HOUR + (int64_t)minutes * MINUTE + seconds) * SECOND +
          fraction;
    return kind;
}
