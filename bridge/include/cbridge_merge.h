/* ---- Unified tracks: normalize, merge and export. See docs/merging.md. ---- */

/* An offset that was measured on the device: BOOTTIME = export time + offset_ns. */
typedef struct {
    int64_t offset_ns;
    int64_t uncertainty_ns; /* the most that it can be wrong by, either way */
} cbridge_measured_offset;

/* A file of samples, and what the file cannot say about itself. Only `path` is required. */
typedef struct {
    const char *path;
    const char *instance; /* labels its tracks, as in "dsp.utilization [adsp]" */
    const char *format;   /* a reader's name; by default the content decides */
    const char *vendor;
    /* Columns, by header name or by number from 1. */
    const char *time_column, *name_column, *id_column, *value_column, *unit_column;
    const char *instance_column;
    const char *time_unit;    /* ns, us, ms, s or min */
    const char *decimal;      /* "." or "," */
    const char *stamp;        /* "start" or "end": which end of its interval a time marks */
    cbridge_strings units;    /* NAME=UNIT; NAME may be a glob */
    cbridge_strings readings; /* NAME=gauge|rate|ratio|count|cumulative; NAME may be a glob */
    /* Only cbridge_merge reads these two, and `align` outranks `measured`. With neither, it uses
     * the format's known clock, else a confident signal, else fails. */
    const char *align; /* clock:NAME, offset:DURATION, start, marker:NAME or signal */
    const cbridge_measured_offset *measured;
} cbridge_source;

typedef struct {
    const cbridge_source *input; /* a trace or an export */
    const char *output;
    cbridge_device_options device;
} cbridge_normalize_options;

/* Adds unified tracks to a trace, or makes a trace from an export alone. */
CBRIDGE_API cbridge_status cbridge_normalize(cbridge *cb, const cbridge_normalize_options *options);

typedef struct {
    const char *trace;
    const cbridge_source *const *exports;
    size_t export_count;
    const char *output;
    cbridge_device_options device;
    bool no_normalize; /* add no unified tracks for the trace's own counters and stages */
} cbridge_merge_options;

/* Puts exports on a trace's timeline. An export that was merged before is replaced. */
CBRIDGE_API cbridge_status cbridge_merge(cbridge *cb, const cbridge_merge_options *options);

typedef struct {
    const cbridge_source *input; /* a trace or an export */
    const char *output;
    cbridge_device_options device;
    const char *metrics;   /* names, globs, sets or vendors' names, separated by commas */
    const char *window;    /* as --window takes it */
    const char *app;       /* whose frames a jank window looks at */
    cbridge_format format; /* CSV, the default, or JSONL */
} cbridge_export_options;

/* Writes unified samples as a table, one row per sample. */
CBRIDGE_API cbridge_status cbridge_export(cbridge *cb, const cbridge_export_options *options);
