#include "bridge/report/report.h"

#include <math.h>

bool cb_report_touches(const cb_report *report, int64_t start_ns, int64_t end_ns) {
    if (end_ns <= start_ns) {
        /* The trace's last event is its end, which no range includes. */
        start_ns -= start_ns == report->trace.bounds.end_ns;
        end_ns = start_ns + 1;
    }
    return cb_window_overlap(&report->window, start_ns, end_ns) > 0;
}

const char *cb_report_process(cb_report *report, int32_t pid) {
    return cb_process_title(&report->stream->source.trace.processes, pid, &report->arena);
}

bool cb_report_assumed(const cb_report *report, const cb_origin *origin) {
    return origin != NULL &&
           (origin->alignment.uncertainty_ns < 0 ||
            origin->alignment.uncertainty_ns >
                cb_threshold_ns(report->analysis->catalog, "alignment.uncertainty"));
}

void cb_report_add_finding(cb_report *report, cb_finding finding) {
    report->arena.failed |= !CB_PUSH(report->evidence.findings, finding);
}

const cb_figure *cb_report_figure(const cb_report *report, const char *metric) {
    const double least = cb_report_threshold(report, "trend.coverage");

    for (size_t i = 0; i < report->result.figures.count; i++) {
        const cb_figure *each = &report->result.figures.items[i];
        if (each->unified && cb_equal(each->metric, metric) && each->list != CB_FIGURE_WORK &&
            !each->of_stages && !each->unreliable && !cb_equal(each->fidelity, "proxy") &&
            each->coverage >= least) {
            return each;
        }
    }
    return NULL;
}
