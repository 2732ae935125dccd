/* Turns a trace or an export into a report.  */
#ifndef CB_REPORT_ANALYSIS_H
#define CB_REPORT_ANALYSIS_H

#include "bridge/derive/stream.h"
#include "bridge/profile/profile.h"
#include "bridge/report/result.h"
#include "bridge/window/spans.h"
#include "bridge/window/window.h"

typedef enum {
    CB_PLOT_NONE,
    CB_PLOT_SPARKLINES, /* signals get a `sparkline` of the window */
    CB_PLOT_PAGE,       /* signals get a `plot` for each of the report's `views` */
} cb_plot_style;

typedef struct {
    const cb_catalog *catalog;
    const cb_device_info *device;
    const cbridge_source *source; /* how to read an export, whatever its path; may be NULL */
    cb_window_spec window;
    cb_frame_options frames;
    cb_by by;
    const char *app, *scenario; /* either may be NULL */
    cb_plot_style plots;
} cb_analysis;

/* Free the result either way. */
bool cb_analyze(const cb_analysis *analysis, cb_stream *opened, cb_report_result *result,
                cb_diag *diag);
bool cb_analyze_file(const cb_analysis *analysis, const char *path, cb_report_result *result,
                     cb_diag *diag);

#endif
