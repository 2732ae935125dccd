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
} cbridge_report_options;

/* Writes a graded report on each trace. Among several, a bad one is skipped with a warning, the
 * rest are written, and the result is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_report(cbridge *cb, const cbridge_report_options *options);

typedef struct {
    cbridge_strings before, after; /* traces */
    const char *window, *app;      /* as for a report, in every trace */
    cbridge_device_options device;
    cbridge_strings fail_if; /* tests such as "jank_rate > +10%" */
    /* Conditions of all the runs, as free text for the table. */
    const char *brightness, *refresh_rate, *network, *thermal_state, *usb_power;
    /* TEXT, CSV, JSON or MARKDOWN. The default follows the output's extension, else it is TEXT. */
    cbridge_format format;
    const char *output;
} cbridge_compare_options;

/* Compares runs before and after a change. If a test in `fail_if` holds or has no value to look at,
 * it writes the comparison and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_compare(cbridge *cb, const cbridge_compare_options *options);
