/* GPU stages by queue and class, and how they sit in the judged frame. */
#ifndef CB_REPORT_STAGE_SECTION_H
#define CB_REPORT_STAGE_SECTION_H

#include "bridge/perfetto/stages.h"
#include "bridge/report/report.h"

/* Pairs of a queue and a stage name; further pairs share one row. */
enum { CB_MAX_STAGE_KINDS = 4096 };

/* Start from {0}. */
typedef struct {
    cb_stage_decoder decoder;
    cb_sorter stages; /* by start */
    CB_VEC(struct cb_stage_kind) kinds;
    CB_VEC(struct cb_stage_queue) queues;
    cb_map kind_index, queue_index;
} cb_stage_log;

bool cb_stage_log_feed(cb_stage_log *log, const cb_packet *packet, cb_diag *diag);
/* After the metrics, which find the vendor. */
bool cb_report_stages(cb_report *report, cb_stage_log *log, cb_diag *diag);
void cb_stage_log_free(cb_stage_log *log);

#endif
