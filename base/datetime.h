/* Times as calendars and clocks write them: "2025-03-01T12:00:00.25Z", "01.03.2025 12:00",
 * "0:01:02". */
#ifndef CB_BASE_DATETIME_H
#define CB_BASE_DATETIME_H

#include <stdint.h>

typedef enum {
    CB_DATETIME_NONE,
    CB_DATETIME_AMBIGUOUS, /* day and month, or hours and minutes, could be either way round */
    CB_DATETIME_CLOCK,     /* no date: since midnight, or since some start */
    CB_DATETIME_LOCAL,     /* no time zone: since 1970 as if it were UTC */
    CB_DATETIME_UTC,       /* since 1970 */
} cb_datetime;

cb_datetime cb_datetime_read(const char *text, int64_t *ns);

#endif
