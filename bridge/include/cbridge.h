/* cbridge: one catalog of mobile GPU and DSP counters, and Perfetto configs and traces from it.
 *
 * Every operation takes a handle and an options struct, and returns a status. Zero the struct
 * first: zero is each field's default, also of the fields that later releases add. Texts are
 * spelled as on the command line and are borrowed for the call. An `output` that is NULL or "-" is
 * the stream given to cbridge_set_results; a file is written whole or not at all.
 *
 * The library never prints or exits. Use a handle from one thread at a time. */
#ifndef CBRIDGE_H
#define CBRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CBRIDGE_VERSION "0.1.0"
#define CBRIDGE_API __attribute__((visibility("default")))

typedef struct cbridge cbridge;

typedef enum {
    CBRIDGE_OK = 0,
    CBRIDGE_FAILED = 1, /* bad input, failed I/O, no match, or a check that found problems */
    CBRIDGE_USAGE = 2,  /* the options are malformed */
    CBRIDGE_NO_MEMORY = 3,
} cbridge_status;

typedef enum { CBRIDGE_NOTE_INFO, CBRIDGE_NOTE_WARNING } cbridge_note_level;

/* Each operation takes some of these, and refuses the rest with CBRIDGE_USAGE. */
typedef enum {
    CBRIDGE_FORMAT_DEFAULT,
    CBRIDGE_FORMAT_TEXT,
    CBRIDGE_FORMAT_JSON,
    CBRIDGE_FORMAT_JSONL,
    CBRIDGE_FORMAT_MARKDOWN,
    CBRIDGE_FORMAT_HTML,
    CBRIDGE_FORMAT_CSV,
} cbridge_format;

typedef struct {
    const char *const *items;
    size_t count;
} cbridge_strings;

/* Either function may be NULL. */
typedef struct {
    /* Summaries and warnings: everything that is not a result. */
    void (*note)(void *user, cbridge_note_level level, const char *text);
    /* done == total ends the task. */
    void (*progress)(void *user, const char *task, uint64_t done, uint64_t total);
    void *user;
} cbridge_callbacks;

/* What is known about the device, for every operation that reads samples. */
typedef struct {
    const char *device; /* a profile, a --query-raw dump, a trace, or a built-in profile's name */
    cbridge_strings constants; /* NAME=VALUE */
} cbridge_device_options;

CBRIDGE_API const char *cbridge_version(void);

/* A handle with the built-in catalog; NULL without memory. */
CBRIDGE_API cbridge *cbridge_new(void);
CBRIDGE_API void cbridge_free(cbridge *cb);
/* Why the last call failed, or "". Valid until the next call. */
CBRIDGE_API const char *cbridge_error(const cbridge *cb);
CBRIDGE_API void cbridge_set_callbacks(cbridge *cb, const cbridge_callbacks *callbacks);
/* Where results go when no output file is named. The caller keeps the stream. */
CBRIDGE_API void cbridge_set_results(cbridge *cb, FILE *stream, bool colour);
/* The encoding of text inputs that are neither UTF-8 nor UTF-16 with its mark; NULL for none. */
CBRIDGE_API cbridge_status cbridge_set_encoding(cbridge *cb, const char *name);
/* Lets outputs replace captures, and traces with something else, as --force does. */
CBRIDGE_API void cbridge_set_force(cbridge *cb, bool force);
/* Lays a catalog file over the handle's catalog, which a faulty file leaves unchanged. */
CBRIDGE_API cbridge_status cbridge_add_overlay(cbridge *cb, const char *path);

/* ---- Lookups: list, search, show, matrix, check and import. See docs/lookups.md. ---- */

typedef struct {
    const char *vendor; /* only this vendor's counters and metrics */
    /* With a device, only its counters, under its own ids. */
    cbridge_device_options device;
    cbridge_format format; /* TEXT, the default, JSON or MARKDOWN */
    const char *output;
    uint32_t limit; /* of a search's metrics, and of its counters; by default 15, or all in JSON */
    bool all;       /* `show` gives every entry in full, as it always does in JSON */
} cbridge_lookup_options;

/* `options` may be NULL. Finding nothing is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_catalog_list(cbridge *cb, const cbridge_lookup_options *options);
CBRIDGE_API cbridge_status cbridge_catalog_search(cbridge *cb, const char *words,
                                                  const cbridge_lookup_options *options);
/* `what` is a metric, a counter's name, VENDOR:ID, a bare id, a set, a constant or a capability. */
CBRIDGE_API cbridge_status cbridge_catalog_show(cbridge *cb, const char *what,
                                                const cbridge_lookup_options *options);

typedef struct {
    cbridge_strings devices; /* the columns; without any, the vendors */
    cbridge_strings constants;
    const char *vendor;
    cbridge_format format; /* TEXT, JSON, MARKDOWN, or HTML for the whole catalog as one page */
    const char *output;
} cbridge_matrix_options;

CBRIDGE_API cbridge_status cbridge_catalog_matrix(cbridge *cb,
                                                  const cbridge_matrix_options *options);

/* Writes one name a line. `kind` is metrics, sets, devices, vendors or constants. */
CBRIDGE_API cbridge_status cbridge_catalog_names(cbridge *cb, const char *kind);

/* Proves the handle's catalog, overlays included, and writes what it holds as TEXT or JSON. */
CBRIDGE_API cbridge_status cbridge_catalog_check(cbridge *cb, cbridge_format format);

typedef struct {
    cbridge_strings inputs; /* vendors' descriptor files, folders of them, traces or profiles */
    const char *vendor;     /* whose a Perfetto descriptor is, where its names do not show that */
    bool facts_only;        /* leave the vendors' sentences out */
    const char *output;
} cbridge_import_options;

/* Writes an overlay for cbridge_add_overlay. */
CBRIDGE_API cbridge_status cbridge_catalog_import(cbridge *cb,
                                                  const cbridge_import_options *options);

/* ---- Profiles and capture configs. See docs/profiles.md and docs/configs.md. ---- */

typedef struct {
    const char *from;          /* anything that cbridge_device_options.device takes */
    const char *gpu;           /* the GPU's name, where the input cannot show it */
    cbridge_strings constants; /* NAME=VALUE, kept in the profile */
    const char *output;
    const char *source_name; /* the counter data source, where a dump has several */
} cbridge_profile_options;

/* Writes a device profile from a file, without the device. */
CBRIDGE_API cbridge_status cbridge_make_profile(cbridge *cb,
                                                const cbridge_profile_options *options);

typedef enum { CBRIDGE_SELECT_IDS, CBRIDGE_SELECT_NAMES } cbridge_select;

/* What to record, in words that suit any device. */
typedef struct {
    const char *preset; /* gpu_counter_lab by default */
    /* Comma-separated metrics, globs, vendor counter names, sets, or `default`. */
    cbridge_strings metrics;
    const char *period;   /* between counter samples; by default 1ms, or the nearest allowed */
    const char *duration; /* by default the preset's */
    const char *app;      /* the package whose markers are recorded */
    cbridge_select select;
    const char *source_name;      /* the counter data source, where the profile cannot show it */
    const char *system;           /* for a vendor's profiler: the device's OS; Android by default */
    cbridge_strings capabilities; /* for a vendor's profiler: those that the device lists */
} cbridge_capture_options;

typedef struct {
    /* Each as cbridge_device_options.device, or a folder of profiles. */
    cbridge_strings devices;
    cbridge_strings constants; /* NAME=VALUE */
    cbridge_capture_options capture;
    const char *format; /* text (the default), binary, ids, json, or a vendor profiler's name */
    uint32_t pass;      /* from 1; 0 for all */
    /* Several passes go to NAME.pass1.EXT and so on. For several devices this is a folder. */
    const char *output;
} cbridge_config_options;

/* Writes the capture config of each device. */
CBRIDGE_API cbridge_status cbridge_config(cbridge *cb, const cbridge_config_options *options);

typedef struct {
    const char *config; /* a TraceConfig, as text or binary */
    cbridge_device_options device;
    cbridge_strings expect; /* what the config should give, spelled as capture metrics are */
    const char *port_to;    /* write the config for this device instead of an explanation */
    uint32_t pass;          /* of the ported config, from 1; 0 for all */
    cbridge_format format;  /* TEXT or JSON */
    const char *output;
} cbridge_explain_options;

/* Names a config's counters and checks it against a device. With any problem, it writes the
 * explanation and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_explain(cbridge *cb, const cbridge_explain_options *options);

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
    const char *align; /* clock:NAME, zone:+HH:MM, offset:DURATION, start, marker:NAME, signal */
    const cbridge_measured_offset *measured;
    const char *period; /* how long a sample lasts, such as "50ms", for a table without times */
    const char *member; /* which file of a zip or tar archive: a name, a glob or a number */
} cbridge_source;

typedef struct {
    const cbridge_source *input; /* a trace or an export */
    const char *output;
    cbridge_device_options device;
    const char *app, *frames, *target_fps; /* for the frame tracks, as for a report */
} cbridge_normalize_options;

/* Adds unified tracks to a trace, or makes a trace from an export alone. */
CBRIDGE_API cbridge_status cbridge_normalize(cbridge *cb, const cbridge_normalize_options *options);

typedef struct {
    const char *trace; /* or an export, whose times are then the timeline */
    const cbridge_source *const *exports;
    size_t export_count;
    const char *output;
    cbridge_device_options device;
    bool no_normalize; /* add no unified tracks for the trace's own counters and stages */
    /* Options for `trace` if it is an export, or else for exports[0]. May be NULL. No path. */
    const cbridge_source *first;
} cbridge_merge_options;

/* Puts exports on a trace's timeline. An export that was merged before is replaced. */
CBRIDGE_API cbridge_status cbridge_merge(cbridge *cb, const cbridge_merge_options *options);

typedef struct {
    const cbridge_source *input; /* a trace or an export */
    const char *output;
    cbridge_device_options device;
    const char *metrics;             /* names, globs, sets or vendors' names, separated by commas */
    const char *window;              /* as --window takes it */
    const char *app;                 /* whose frames, passes or markers count */
    cbridge_format format;           /* CSV, the default, or JSONL */
    const char *frames, *target_fps; /* as for a report */
    const char *by;                  /* frame, pass or marker:NAME, for a row for each of those */
    cbridge_strings more_runs;       /* with `by`: further files, which are read as `input` is */
} cbridge_export_options;

/* Writes unified samples as a table, one row per sample. */
CBRIDGE_API cbridge_status cbridge_export(cbridge *cb, const cbridge_export_options *options);

/* ---- Data in memory: metrics, plans and rows. See docs/library.md. ---- */

/* Its texts live as long as the handle. */
typedef struct {
    const char *name, *unit;
    const char *kind; /* level, rate, share or ratio */
    const char *description, *high, *cannot_prove;
    double min, max; /* the plausible range */
} cbridge_metric;

CBRIDGE_API cbridge_status cbridge_find_metric(cbridge *cb, const char *name,
                                               cbridge_metric *metric);

/* A series of values. A text that does not apply is "". */
typedef struct {
    const char *metric;   /* or the vendor's name for a counter */
    const char *instance; /* the processor, core, zone or process */
    const char *unit, *vendor;
    const char *fidelity; /* exact, approximate or proxy; raw for a vendor's counter */
    const char *caveat;
    const char *unreliable; /* the likely cause, where the samples fail a check */
} cbridge_track;

/* The metrics that follow from some counters. Free it before its handle. */
typedef struct cbridge_plan cbridge_plan;

typedef struct {
    cbridge_strings counters; /* the vendor's names, in the order of each row's values */
    const char *vendor;       /* where neither the names nor the device show it */
    cbridge_device_options device;
} cbridge_plan_options;

/* Fails, and says what is missing, when no metric follows. */
CBRIDGE_API cbridge_status cbridge_plan_new(cbridge *cb, const cbridge_plan_options *options,
                                            cbridge_plan **plan);
/* One for each result. They live as long as the plan. */
CBRIDGE_API const cbridge_track *cbridge_plan_tracks(const cbridge_plan *plan, size_t *count);
/* Why a metric is not among them, as in "needs --const NAME=VALUE"; "" if it is. */
CBRIDGE_API const char *cbridge_plan_missing(const cbridge_plan *plan, const char *metric);
/* `values` are one sample's, with a running total as its increase. NaN is no value, in `results`
 * too. One row is not checked against others, as a file's rows are. */
CBRIDGE_API void cbridge_plan_evaluate(const cbridge_plan *plan, const double *values,
                                       int64_t duration_ns, double *results);
CBRIDGE_API void cbridge_plan_free(cbridge_plan *plan);

/* The values of some tracks over one interval. Each track's rows come in time order. */
typedef struct {
    int64_t start_ns, end_ns;
    size_t count;
    const cbridge_track *tracks; /* each keeps its address until the reading ends */
    const double *values;        /* NaN for no value */
} cbridge_row;

typedef struct {
    const cbridge_source *input; /* a trace or an export */
    cbridge_device_options device;
    const char *metrics; /* as for cbridge_export */
    /* False ends the reading, which is no failure. */
    bool (*on_row)(void *user, const cbridge_row *row);
    void *user;
} cbridge_read_options;

/* Gives the samples that cbridge_export would write. */
CBRIDGE_API cbridge_status cbridge_read(cbridge *cb, const cbridge_read_options *options);

/* ---- A connected Android device: probe, record and doctor. See docs/recording.md. ---- */

typedef struct {
    const char *serial;  /* by default $ANDROID_SERIAL, else the only device */
    const char *timeout; /* of each wait for the device; 15s by default */
} cbridge_connection;

typedef struct {
    cbridge_connection connection;
    const char *gpu;           /* the GPU's name, where the device does not tell it */
    cbridge_strings constants; /* NAME=VALUE, kept in the profile */
    const char *output;
} cbridge_probe_options;

/* Writes the device's profile. If the device claims GPU counters and shows none, it writes the
 * profile and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_probe(cbridge *cb, const cbridge_probe_options *options);

/* Who reads the GPU's counters. The default is the driver's producer, or without one the sampler.
 */
typedef enum { CBRIDGE_VIA_DEFAULT, CBRIDGE_VIA_PRODUCER, CBRIDGE_VIA_SAMPLER } cbridge_via;

typedef struct {
    cbridge_connection connection;
    cbridge_capture_options capture;
    cbridge_device_options device; /* for what the connected device does not tell */
    uint32_t pass;                 /* from 1; 0 for all */
    uint32_t repeat;               /* runs; 0 is one */
    bool launch;                   /* restart capture.app before each capture */
    const char *run;               /* a command for the host's shell, run in each capture */
    const char *output;    /* a file; NAME.run1.pass1.EXT and so on where several are made */
    cbridge_format format; /* of what arrived, on the results stream: TEXT or JSON */
    /* Either may be NULL. The first is called before each capture, which starts when it returns.
     * The second is polled: once it is true, the capture ends, is kept, and is the last. */
    void (*wait_to_start)(void *user, const char *file);
    bool (*should_stop)(void *user);
    void *user;
    cbridge_via via;
} cbridge_record_options;

/* Records, verifies and normalizes, and puts back what it changed on the device. A capture in
 * which nothing requested arrived is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_record(cbridge *cb, const cbridge_record_options *options);

typedef struct {
    cbridge_connection connection;
    cbridge_strings metrics;   /* as for a capture; the overview without any */
    cbridge_strings constants; /* NAME=VALUE */
    const char *period;        /* 100ms without it */
    const char *duration;      /* without it, until should_stop is true */
    cbridge_format format;     /* TEXT or JSONL */
    /* For a terminal that takes escapes: sets its size. NULL gives one paragraph after another. */
    void (*screen_size)(void *user, size_t *columns, size_t *rows);
    bool (*should_stop)(void *user); /* may be NULL */
    void *user;
} cbridge_top_options;

/* Writes the sampler's metrics to the results stream as they arrive. */
CBRIDGE_API cbridge_status cbridge_top(cbridge *cb, const cbridge_top_options *options);

typedef struct {
    cbridge_connection connection;
    bool restore; /* first put back what an earlier run left changed */
} cbridge_doctor_options;

/* Writes each check, with the fix where it fails, to the results stream. With any problem it
 * returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_doctor(cbridge *cb, const cbridge_doctor_options *options);

/* ---- Reports and comparisons. See docs/reports.md and docs/compare.md. ---- */

typedef struct {
    cbridge_strings traces;
    const char *window;   /* as --window takes it; the whole trace by default */
    const char *app;      /* whose frames count; every app's by default */
    const char *scenario; /* a label for what was recorded */
    cbridge_device_options device;
    /* TEXT, JSON, JSONL, MARKDOWN or HTML. The default follows the output's extension, and is else
     * TEXT for one trace and JSONL for several. JSON of several traces is JSONL too. */
    cbridge_format format;
    const char *output;
    const char *frames;           /* as --frames takes it; the best source by default */
    const char *target_fps;       /* of a game; Swappy's or the median by default */
    bool all;                     /* text and Markdown show every row and column */
    const cbridge_source *source; /* how to read those that are exports; its path is ignored */
    const char *by;               /* frame, pass or marker:NAME, for a breakdown */
} cbridge_report_options;

/* Writes a graded report on each trace. Among several, a bad one is skipped with a warning, the
 * rest are written, and the result is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_report(cbridge *cb, const cbridge_report_options *options);

typedef struct {
    /* Traces, exports, and stored reports as JSON or JSON Lines. */
    cbridge_strings before, after;
    const char *window, *app; /* as for a report, in every trace */
    cbridge_device_options device;
    cbridge_strings fail_if; /* tests such as "jank_rate > +10%" */
    /* Conditions of all the runs, as free text for the table. */
    const char *brightness, *refresh_rate, *network, *thermal_state, *usb_power;
    /* TEXT, MARKDOWN, HTML, JSON or CSV. The default follows the output's extension, else TEXT. */
    cbridge_format format;
    const char *output;
    bool all; /* TEXT also shows what did not change, the caveats, and the table of runs */
    const char *frames,
        *target_fps;              /* as for a report; the target is else that of the runs before */
    const cbridge_source *source; /* how to read those that are exports; its path is ignored */
    const char *by;               /* frame, pass or marker:NAME, to compare each of those too */
} cbridge_compare_options;

/* Compares runs before and after a change. If a test in `fail_if` holds or has no value to look at,
 * it writes the comparison and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_compare(cbridge *cb, const cbridge_compare_options *options);

/* ---- The Perfetto UI. ---- */

typedef struct {
    const char *trace;
    const char *window, *app; /* as for a report */
    bool no_browser;
    const char *timeout; /* of the wait for the browser; 2min by default */
    const char *ui;      /* the address of a Perfetto UI; the public one by default */
    uint32_t port;       /* 9001 by default, the only one that the public UI may read */
} cbridge_open_options;

/* Starts a browser and writes the link to the results stream. Serves the trace on loopback, to that
 * UI alone, and returns once it has been fetched. */
CBRIDGE_API cbridge_status cbridge_open(cbridge *cb, const cbridge_open_options *options);

#ifdef __cplusplus
}
#endif

#endif
