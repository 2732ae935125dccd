#include "base/datetime.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { SECOND = 1000000000, MINUTE = 60, HOUR = 3600, DAY = 86400 };
/* The stand-in is a leap year, so that every day has a place in it. */
enum { FIRST_YEAR = 1970, STAND_IN_YEAR = 1972, LAST_YEAR = 2200 };

#define DAY_NS ((int64_t)DAY * SECOND)

typedef struct {
    int year; /* 0 for none */
    int month, day;
    bool may_swap;
} date;

/* ---- The calendar ---- */

/* Since 1970. Counting from March puts the leap day last. */
static int64_t days_to(int year, int month, int day) {
    year -= month <= 2;
    return (int64_t)year * 365 + year / 4 - year / 100 + year / 400 +
           (153 * ((month + 9) % 12) + 2) / 5 + day - 719469;
}

static bool exists(int year, int month, int day) {
    return year >= FIRST_YEAR && year <= LAST_YEAR && month >= 1 && month <= 12 && day >= 1 &&
           days_to(year, month, day) < days_to(year + month / 12, month % 12 + 1, 1);
}

/* What moves a time of the stand-in year to the same day in the year that is nearest `near_ns`. */
static int64_t year_offset(int64_t ns, int64_t near_ns) {
    const int month = ns < days_to(STAND_IN_YEAR, 3, 1) * DAY_NS ? 1 : 3;
    int64_t best = 0;
    for (int year = FIRST_YEAR; year <= LAST_YEAR; year++) {
        const int64_t offset =
            (days_to(year, month, 1) - days_to(STAND_IN_YEAR, month, 1)) * DAY_NS;
        best = llabs(ns + offset - near_ns) < llabs(ns + best - near_ns) ? offset : best;
    }
    return best;
}

int64_t cb_calendar_offset(const cb_calendar *a, int64_t a_ns, const cb_calendar *b, int64_t b_ns) {
    int64_t best = 0;
    for (int swaps = 0; swaps < 4; swaps++) {
        const int64_t a_swap = swaps & 1 ? a->swap_ns : 0, b_swap = swaps & 2 ? b->swap_ns : 0;
        int64_t offset = a_swap - b_swap;
        if (a->no_year != b->no_year) {
            offset +=
                a->no_year ? year_offset(a_ns, b_ns + b_swap) : -year_offset(b_ns, a_ns + a_swap);
        }
        best = llabs(a_ns + offset - b_ns) < llabs(a_ns + best - b_ns) ? offset : best;
    }
    return best;
}

/* ---- Words ---- */

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/* One to four digits; gives how many. */
static int take_number(const char **at, int *value) {
    int digits = 0;
    for (*value = 0; is_digit(**at) && digits < 4; ++*at, digits++) {
        *value = *value * 10 + (**at - '0');
    }
    return digits;
}

static bool take(const char **at, char byte) {
    const bool found = **at == byte;
    *at += found;
    return found;
}

/* After any spaces, among them the narrow one that Windows puts before "PM". */
static bool take_word(const char **text, const char *word) {
    const char *at = *text + strspn(*text, " \u202f");
    const size_t size = strlen(word);
    const bool found = strncasecmp(at, word, size) == 0 && !isalpha((unsigned char)at[size]);
    *text = found ? at + size : *text;
    return found;
}

/* A word that starts with one of these triples of letters; gives its place from 1, or 0. */
static int take_name(const char **at, const char *triples) {
    for (size_t i = 0; isalpha((unsigned char)**at) && triples[3 * i] != '\0'; i++) {
        if (strncasecmp(*at, triples + 3 * i, 3) == 0) {
            while (isalpha((unsigned char)**at)) {
                ++*at;
            }
            *at += strspn(*at, " ,.-");
            return (int)i + 1;
        }
    }
    return 0;
}

/* ---- Dates ---- */

/* Year first with any separator, day first with points, "11/29/2023", or logcat's "12-15". */
static bool take_numeric_date(const char **text, date *found) {
    const char *at = *text;
    int first = 0, second = 0, third = 0;
    const int first_digits = take_number(&at, &first);
    const char separator = *at++;
    if (first_digits == 0 || (separator != '-' && separator != '/' && separator != '.') ||
        !take_number(&at, &second)) {
        return false;
    }
    if (separator == '-' && first_digits == 2 && *at == ' ') {
        *found = (date){0, first, second, false};
    } else if (!take(&at, separator) || !take_number(&at, &third)) {
        return false;
    } else {
        *found = first_digits == 4  ? (date){first, second, third, false}
                 : separator == '.' ? (date){third, second, first, false}
                                    : (date){third, first, second, true};
    }
    *text = at;
    return true;
}

/* "Dec 15", "Friday, December 15, 2023" or "15-Dec-2023". */
static bool take_named_date(const char **text, date *found) {
    const char *at = *text;
    *found = (date){0};
    take_name(&at, "montuewedthufrisatsun");
    const bool day_first = take_number(&at, &found->day) > 0;
    at += strspn(at, " .-");
    found->month = take_name(&at, "janfebmaraprmayjunjulaugsepoctnovdec");
    if (found->month == 0 || (!day_first && !take_number(&at, &found->day))) {
        return false;
    }
    at += strspn(at, " ,");
    if (strspn(at, "0123456789") == 4) {
        take_number(&at, &found->year);
    }
    *text = at;
    return true;
}

static bool first_date_in(const char *line, date *found) {
    for (const char *at = line; *at != '\0'; at++) {
        const char *rest = at;
        if ((at == line || !is_digit(at[-1])) && take_numeric_date(&rest, found) &&
            found->may_swap && found->year >= FIRST_YEAR) {
            return true;
        }
    }
    return false;
}

/* A number above 12 shows the order, and so does a step to the next day. */
static void find_order(cb_dates *dates, date first) {
    cb_diag ignored = {0}; /* the main reader will come to any error */
    cb_lines rest;
    cb_lines_open(&rest, dates->lines->input, &ignored);
    dates->order = CB_ORDER_IN_DOUBT;
    for (date next = first; dates->order == CB_ORDER_IN_DOUBT;) {
        if (next.day > 12 || (next.month == first.month && abs(next.day - first.day) == 1)) {
            dates->order = CB_MONTH_FIRST;
        } else if (next.month > 12 ||
                   (next.day == first.day && abs(next.month - first.month) == 1)) {
            dates->order = CB_DAY_FIRST;
        } else if (!cb_lines_next(&rest)) {
            dates->calendar.swap_ns = (days_to(first.year, first.day, first.month) -
                                       days_to(first.year, first.month, first.day)) *
                                      DAY_NS;
            dates->last_month = first.month;
            dates->last_day = first.day;
            break;
        } else if (rest.number <= dates->lines->number || !first_date_in(rest.text, &next)) {
            next = first;
        }
    }
    cb_lines_close(&rest);
}

/* Follows dates without a year over New Year, and over the end of a short February. */
static void supply_year(cb_dates *dates, date *found) {
    dates->calendar.no_year = true;
    dates->years_passed += (dates->last_month == 12 && found->month == 1) -
                           (dates->last_month == 1 && found->month == 12);
    dates->days_skipped += dates->last_month == 2 && dates->last_day == 28 && found->month == 3 &&
                           dates->years_passed == 0;
    dates->last_month = found->month;
    dates->last_day = found->day;
    found->year = STAND_IN_YEAR + dates->years_passed;
}

static cb_datetime count_days(cb_dates *dates, date found, int64_t *days) {
    if (found.year == 0 && !found.may_swap) {
        supply_year(dates, &found);
    } else if (found.year < FIRST_YEAR) {
        return CB_DATETIME_AMBIGUOUS;
    }
    if (found.may_swap && dates->order == CB_ORDER_UNSEEN &&
        (exists(found.year, found.month, found.day) ||
         exists(found.year, found.day, found.month))) {
        find_order(dates, found);
    }
    if (found.may_swap && dates->order == CB_DAY_FIRST) {
        found = (date){found.year, found.day, found.month, true};
    }
    if (found.may_swap && dates->order == CB_ORDER_IN_DOUBT &&
        (found.month != dates->last_month || found.day != dates->last_day)) {
        return CB_DATETIME_AMBIGUOUS;
    }
    *days =
        days_to(found.year, found.month, found.day) - (found.month > 2 && dates->days_skipped > 0);
    return exists(found.year, found.month, found.day) ? CB_DATETIME_LOCAL : CB_DATETIME_NONE;
}

/* ---- Times ---- */

static bool take_fraction(const char **at, int64_t *ns) {
    if ((**at != '.' && **at != ',') || !is_digit((*at)[1])) {
        return false;
    }
    for (int64_t weight = SECOND / 10; is_digit(*++*at); weight /= 10) {
        *ns += (**at - '0') * weight;
    }
    return true;
}

static cb_datetime take_clock(const char **at, bool dated, int64_t *ns) {
    int hours = 0, minutes = 0, seconds = 0;
    *ns = 0;
    if (!take_number(at, &hours) || !take(at, ':') || !take_number(at, &minutes) ||
        minutes >= MINUTE) {
        return CB_DATETIME_NONE;
    }
    const bool has_seconds = **at == ':' && is_digit((*at)[1]);
    if (has_seconds) {
        ++*at;
        take_number(at, &seconds);
        take_fraction(at, ns);
    } else if (!dated && take_fraction(at, ns)) {
        *ns += ((int64_t)hours * MINUTE + minutes) * SECOND; /* "12:34.5" is minutes */
        return CB_DATETIME_CLOCK;
    } else if (!dated) {
        return CB_DATETIME_AMBIGUOUS;
    }
    if (take_word(at, "AM") || take_word(at, "a.m.")) {
        hours %= 12;
    } else if (take_word(at, "PM") || take_word(at, "p.m.")) {
        hours = hours % 12 + 12;
    }
    *ns += ((int64_t)hours * HOUR + (int64_t)minutes * MINUTE + seconds) * SECOND;
    return seconds > MINUTE || (dated && hours > 23) ? CB_DATETIME_NONE : CB_DATETIME_CLOCK;
}

/* "Z", "UTC", "+02:00", "+0200" or "+02". */
static bool take_zone(const char **text, int64_t *east) {
    const bool named = take_word(text, "Z") || take_word(text, "UTC") || take_word(text, "GMT");
    const char *at = *text + strspn(*text, " ");
    const int sign = take(&at, '-') ? -1 : take(&at, '+');
    int hours = 0, minutes = 0;
    if (sign == 0 || !is_digit(*at)) {
        return named;
    }
    if (take_number(&at, &hours) > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (take(&at, ':')) {
        take_number(&at, &minutes);
    }
    if (hours > 23 || minutes >= MINUTE) {
        return named;
    }
    *east = (int64_t)sign * (hours * HOUR + minutes * MINUTE);
    *text = at;
    return true;
}

/* The date command starts with a weekday, and ends in "CET 2023". */
static void take_late_year(const char **text, date *found) {
    const char *at = *text + strspn(*text, " ");
    at += strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    at += strspn(at, " ");
    int year = 0;
    if (take_number(&at, &year) == 4 && exists(year, found->month, found->day)) {
        found->year = year;
        *text = at;
    }
}

cb_datetime cb_datetime_take(cb_dates *dates, const char **text, int64_t *ns) {
    const char *at = *text;
    date found = {0};
    const bool numeric = take_numeric_date(&at, &found),
               dated = numeric || take_named_date(&at, &found);
    at += !dated ? 0 : *at == 'T' || *at == 't' ? 1 : strspn(at, " ,");
    cb_datetime kind = take_clock(&at, dated, ns);
    if (kind == CB_DATETIME_CLOCK && dated) {
        int64_t east = 0, days = 0;
        const bool zoned = take_zone(&at, &east);
        if (!numeric && found.year == 0 && isalpha((unsigned char)(*text)[4])) {
            take_late_year(&at, &found);
        }
        kind = count_days(dates, found, &days);
        /* A zone cannot place a day that is itself in doubt. */
        if (kind == CB_DATETIME_LOCAL && zoned && !dates->calendar.no_year &&
            dates->calendar.swap_ns == 0) {
            kind = CB_DATETIME_UTC;
            *ns -= east * SECOND;
        }
        *ns += kind == CB_DATETIME_LOCAL || kind == CB_DATETIME_UTC ? days * DAY_NS : 0;
        dates->calendar.local |= kind == CB_DATETIME_LOCAL;
    }
    *text = kind != CB_DATETIME_NONE ? at : *text;
    return kind;
}

cb_datetime cb_datetime_read(cb_dates *dates, const char *text, int64_t *ns) {
    const cb_datetime kind = cb_datetime_take(dates, &text, ns);
    return *text == '\0' ? kind : CB_DATETIME_NONE;
}
