/* Times as calendars and clocks write them: "2025-03-01T12:00:00.25Z", "11/29/2023 1:40:16 AM",
 * "Dec 15 15:16:20", "0:01:02". */
#ifndef CB_BASE_DATETIME_H
#define CB_BASE_DATETIME_H

#include "base/lines.h"

typedef enum {
    CB_DATETIME_NONE,
    CB_DATETIME_AMBIGUOUS, /* could be read two ways, which give it another distance to the rest */
    CB_DATETIME_CLOCK,     /* no date: since midnight, or since some start */
    CB_DATETIME_LOCAL,     /* no time zone: since 1970 as if it were UTC */
    CB_DATETIME_UTC,       /* since 1970 */
} cb_datetime;

/* What a file's dates leave open. Zero for other times. */
typedef struct {
    bool local;      /* they name no zone */
    bool no_year;    /* so the year is a stand-in */
    int64_t swap_ns; /* added, it swaps day and month; 0 unless their order is in doubt */
} cb_calendar;

/* What to add to the times of `a` to put them on the calendar of `b`: with the year and the order
 * of day and month that bring a's first time, `a_ns`, nearest to `b_ns`. */
int64_t cb_calendar_offset(const cb_calendar *a, int64_t a_ns, const cb_calendar *b, int64_t b_ns);

/* Reads the dates of one file alike. Set `lines` in a zeroed struct. */
typedef struct {
    const cb_lines *lines; /* the rest of its file shows whether day or month comes first */
    cb_calendar calendar;

    enum { CB_ORDER_UNSEEN, CB_ORDER_IN_DOUBT, CB_MONTH_FIRST, CB_DAY_FIRST } order;
    int last_month, last_day, years_passed, days_skipped;
} cb_dates;

/* The time at the start of `*text`, which it moves past it. */
cb_datetime cb_datetime_take(cb_dates *dates, const char **text, int64_t *ns);
/* The same for a text that holds nothing else. */
cb_datetime cb_datetime_read(cb_dates *dates, const char *text, int64_t *ns);

#endif
