/* The samples and stages of one export, in memory and on the export's own clock. */
#ifndef CB_CATALOG_CAPTURE_H
#define CB_CATALOG_CAPTURE_H

#include "base/arena.h"
#include "base/datetime.h"
#include "base/map.h"
#include "catalog/points.h"
#include "catalog/stream.h"

/* Values are Perfetto's clock ids. */
typedef enum {
    CB_CLOCK_UNKNOWN = 0,
    CB_CLOCK_REALTIME = 1,
    CB_CLOCK_MONOTONIC = 3,
    CB_CLOCK_MONOTONIC_RAW = 5,
    CB_CLOCK_BOOTTIME = 6,
} cb_clock;

/* What a table that cbridge wrote says of a track. Zero for any other export. */
typedef struct {
    bool stated;
    const char *vendor; /* as in the catalog; NULL for none */
    bool unified;       /* already a metric, which is passed on as it is */
    cb_fidelity fidelity;
    bool unreliable;
} cb_provenance;

typedef struct {
    cb_spec spec;
    const char *instance;      /* a processor, core, zone or process; "" for none */
    cb_points samples;         /* NaN where the export has a row but no value */
    int64_t longest_sample_ns; /* a step up to this long is never a gap; 0 when unknown */
    cb_provenance provenance;
} cb_series;

/* Start from {0}. Texts live in `arena` or are literals. */
typedef struct {
    cb_gpu_info gpu_info;
    cb_clock clock;         /* the clock that the format is known to use */
    const char *clock_note; /* if not NULL, why the times are on none of Perfetto's clocks */
    cb_calendar calendar;
    int64_t period_ns; /* the length of every sample where the format fixes it, else 0 */
    CB_VEC(cb_series) series;
    CB_VEC(cb_slice) stages;
    CB_VEC(cb_slice)
    markers; /* the slices that are no GPU stages; once finished, by queue and start */
    uint64_t skipped_rows, first_skipped_line;
    const char *first_skipped_why;
    cb_arena arena;
    cb_map series_index, texts;
    CB_VEC(const char *) kept_texts;
} cb_capture;

/* Finds or adds the series with this id, name and instance, and copies the texts, which may be
 * NULL. Refuses more than CB_MAX_COUNTERS. */
bool cb_capture_series(cb_capture *capture, const cb_spec *spec, const char *instance,
                       size_t *index, cb_diag *diag);
/* Copies the texts. */
bool cb_capture_add_stage(cb_capture *capture, cb_slice stage, cb_diag *diag);
/* Copies the texts and the arguments. */
bool cb_capture_add_marker(cb_capture *capture, cb_slice marker, cb_diag *diag);
/* The capture's one copy of the text; NULL without memory. */
const char *cb_capture_text(cb_capture *capture, const char *text);
/* Counts a row that gave nothing, and keeps the first one's line and reason. */
void cb_capture_skip(cb_capture *capture, uint64_t line, const char *format, ...) CB_PRINTF(3, 4);
/* Sorts by time and drops exact repeats. Refuses a series with two values at one time, as it
 * holds several things that cannot be told apart. */
bool cb_capture_finish(cb_capture *capture, cb_diag *diag);
void cb_capture_free(cb_capture *capture);

#endif
