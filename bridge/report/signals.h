/* Collects the system's signals: clocks, GPU memory and work, temperatures, rails and battery. */
#ifndef CB_REPORT_SIGNALS_H
#define CB_REPORT_SIGNALS_H

#include "bridge/report/report.h"

enum { CB_MAX_SERIES = 4096 };

typedef enum {
    CB_SERIES_FREQUENCY, /* Hz */
    CB_SERIES_MEMORY,    /* B; the id is the process, or 0 for all */
    CB_SERIES_WORK,      /* % active; the id is the uid */
    CB_SERIES_DEVFREQ,
    CB_SERIES_THERMAL, /* Cel */
    CB_SERIES_RAIL,    /* cumulative uWs; the id is the rail's index */
    CB_SERIES_BATTERY, /* the id is a cb_battery_counter */
} cb_series_kind;

/* Fields of BatteryCounters. */
typedef enum {
    CB_BATTERY_CHARGE = 1,
    CB_BATTERY_CAPACITY = 2,
    CB_BATTERY_CURRENT = 3,
    CB_BATTERY_VOLTAGE = 7,
} cb_battery_counter;

typedef struct {
    cb_series_kind kind;
    int32_t id, gpu_id;
    bool polled; /* read from time to time, not reported at each change */
    const char *name, *subsystem;
} cb_system_series;

/* Start from {0}. A sample's group is its series, its key the time, a the bits of its value, and
 * b the end of a work period. */
typedef struct {
    CB_VEC(cb_system_series) series;
    cb_map index;
    cb_interned texts;
    cb_sorter samples;
    uint64_t left_out; /* samples of series past CB_MAX_SERIES */

} cb_signals;

bool cb_signals_feed(cb_signals *signals, const cb_packet *packet, cb_diag *diag);
void cb_signals_free(cb_signals *signals);

bool cb_report_signals(cb_report *report, cb_signals *signals, cb_diag *diag);

#endif
