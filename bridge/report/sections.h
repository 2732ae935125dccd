/* The sections of a report that need no pass of their own to collect. Each adds its keys to the
 * report's JSON and its findings to the report's evidence. */
#ifndef CB_REPORT_SECTIONS_H
#define CB_REPORT_SECTIONS_H

#include "bridge/report/signals.h"

/* Chooses the frame to judge, unless the window came from one, and gives the worst in `worst`. */
bool cb_choose_frame(cb_report *report, cb_range *worst, cb_diag *diag);
/* After the health, which says whether a time without frames was idle. */
bool cb_report_frames(cb_report *report, cb_diag *diag);
/* Reads the trace a second time, if it has counters. */
bool cb_report_metrics(cb_report *report, cb_diag *diag);
/* After the metrics, which it reads. */
void cb_report_dsp(cb_report *report);
/* After the metrics, which may name counters that have no spec. */
void cb_report_health(cb_report *report, const cb_signals *signals, uint64_t dropped_stages);
/* After every section that finds signals. */
void cb_report_inventory(cb_report *report);
/* Last. */
void cb_report_conclusions(cb_report *report);

#endif
