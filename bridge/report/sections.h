/* The sections of a report. Each adds its keys to the JSON, and what it found to the evidence. */
#ifndef CB_REPORT_SECTIONS_H
#define CB_REPORT_SECTIONS_H

#include "bridge/report/trend.h"

/* Chooses the frame to judge, unless the window came from one, and gives the worst in `worst`. */
bool cb_choose_frame(cb_report *report, cb_range *worst, cb_diag *diag);
/* After the health, which says whether a time without frames was idle. */
bool cb_report_frames(cb_report *report, cb_diag *diag);

/* GPU stages by queue and class, and how they sit in the judged frame. */
typedef struct cb_stage_totals cb_stage_totals;
/* NULL without memory. */
cb_stage_totals *cb_stage_totals_new(cb_report *report);
/* Stages come by their starts. False without memory. */
bool cb_stage_totals_add(cb_report *report, cb_stage_totals *totals, const cb_slice *stage);
/* After the health, which says whether a time without stages was idle. */
void cb_report_stages(cb_report *report, cb_stage_totals *totals);
void cb_stage_totals_free(cb_stage_totals *totals);

/* The list that has the track too; CB_FIGURE_METRIC for none. */
cb_figure_list cb_kernel_list(const cb_track *track);
void cb_kernel_add_row(cb_report *report, cb_measured_track *measured, cb_range row, double value);
void cb_report_kernel(cb_report *report, const cb_measured_track *tracks, size_t count);
void cb_report_findings(cb_report *report, const cb_measured_track *measured);

/* Runs the stream, which reads a trace a second time if it has counters. */
bool cb_report_tracks(cb_report *report, cb_stage_totals *stages, cb_diag *diag);
/* After the metrics, which it reads. */
void cb_report_dsp(cb_report *report);
/* After the metrics, which may name counters that have no spec. */
void cb_report_health(cb_report *report);
/* After every section that finds signals. */
void cb_report_inventory(cb_report *report);
/* Last. */
void cb_report_conclusions(cb_report *report);

#endif
