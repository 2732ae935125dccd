/* Turns a trace into a report. Every format, and `compare`, is made from this JSON. */
#ifndef CB_REPORT_ANALYSIS_H
#define CB_REPORT_ANALYSIS_H

#include "bridge/profile/profile.h"
#include "bridge/report/result.h"
#include "bridge/window/window.h"

typedef enum {
    CB_PLOT_NONE,
    CB_PLOT_SPARKLINES, /* signals get a `sparkline` of the window */
    CB_PLOT_PAGE,       /* signals get a `plot` for each of the report's `views` */
} cb_plot_style;

typedef struct {
    const cb_catalog *catalog;
    const cb_device_facts *device;
    cb_window_spec window;
    const char *app, *scenario; /* either may be NULL */
    cb_plot_style plots;
} cb_analysis;

/* The caller deletes the result, which is NULL on failure. docs/reports.md lists its keys. */
cJSON *cb_analyze(const cb_analysis *analysis, const cb_input *trace, cb_diag *diag);
cJSON *cb_analyze_file(const cb_analysis *analysis, const char *path, cb_diag *diag);

#endif
