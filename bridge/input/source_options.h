/* What the user says about one export, checked and parsed. */
#ifndef CB_BRIDGE_INPUT_SOURCE_OPTIONS_H
#define CB_BRIDGE_INPUT_SOURCE_OPTIONS_H

#include "cbridge.h"
#include "vendors/vendor.h"

/* The --input-format of a Perfetto trace. */
#define CB_TRACE_FORMAT "perfetto"

typedef struct {
    const char *pattern;
    const char *unit; /* NULL in a rule that gives a reading */
    cb_reading reading;
} cb_series_rule;

typedef struct {
    cbridge_source spec;
    cb_read_options read;           /* with the vendor's catalog name */
    const cb_export_reader *reader; /* NULL leaves it to the content */
    bool as_trace;
    CB_LIST(cb_series_rule) rules;
    CB_LIST(cb_fact) given; /* each flag and its value, for the manifest */
    const char *table_flag; /* one that was given and means nothing for a trace; else NULL */
} cb_source_options;

/* A bad value is a usage error. The result borrows from `source` and lives in `arena`. */
bool cb_source_options_parse(cb_source_options *options, const cbridge_source *source,
                             const cb_catalog *catalog, cb_arena *arena, cb_diag *diag);
/* Takes from `earlier`, the `given` of other options, whatever these do not say themselves. */
bool cb_source_options_inherit(cb_source_options *options, const cb_fact *earlier, size_t count,
                               cb_arena *arena, cb_diag *diag);
/* Applies --vendor, --stamp, --unit and --reading. Refuses a rule that names no series. */
bool cb_source_options_apply(const cb_source_options *options, cb_capture *capture, cb_diag *diag);

/* Every vendor's readers and then the generic one; NULL past the last. `vendor` receives the
 * backend's name, or "". */
const cb_export_reader *cb_reader_at(size_t index, const char **vendor);

/* Equal but for case and spacing, or matched as a glob. */
bool cb_name_matches(const char *pattern, const char *name);

#endif
