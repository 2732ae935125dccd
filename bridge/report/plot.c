/* A track over time, as a sparkline or as the bins that the page draws. */
#include "bridge/report/report.h"

#include <math.h>

static double bin_ns(const cb_timeline *timeline, size_t view, size_t bin) {
    const cb_view *shown = &timeline->views[view];
    return (double)(cb_earlier(cb_view_bin_start(timeline, shown, bin + 1), shown->range.end_ns) -
                    cb_view_bin_start(timeline, shown, bin));
}

static double bin_value(const cb_statistics *stats, size_t view, size_t bin, cb_bin_kind kind) {
    const cb_plot_bin *part = &stats->plot[view * stats->timeline->bins + bin];
    const double ns =
        kind == CB_BINS_OF_TIME ? bin_ns(stats->timeline, view, bin) : part->covered_ns;
    return ns > 0 ? part->mean * (part->covered_ns / ns) : NAN;
}

/* Scaled from zero, so that noise on a steady signal stays flat. */
static void put_sparkline(const cb_statistics *stats, cb_bin_kind kind, cb_buf *out) {
    static const char *const BARS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t top = CB_COUNT_OF(BARS) - 1;
    double low = 0, high = 0;
    for (size_t bin = 0; bin < stats->timeline->bins; bin++) {
        low = fmin(low, bin_value(stats, 0, bin, kind));
        high = fmax(high, bin_value(stats, 0, bin, kind));
    }
    for (size_t bin = 0; bin < stats->timeline->bins; bin++) {
        const double value = bin_value(stats, 0, bin, kind);
        const double share = fmin(fmax((value - low) / (high - low), 0), 1);
        cb_buf_puts(out, isnan(value) ? "·" : BARS[lround(share * (double)top)]);
    }
}

/* assets/report.js says what each form means. */
static void put_bin(const cb_statistics *stats, size_t view, size_t bin, cb_bin_kind kind,
                    cb_buf *out) {
    const cb_plot_bin *part = &stats->plot[view * stats->timeline->bins + bin];
    const double value = bin_value(stats, view, bin, kind);
    if (!isfinite(value)) {
        cb_buf_puts(out, "null");
    } else if (kind == CB_BINS_OF_LEVEL && part->min < part->max) {
        cb_buf_printf(out, "[%.4g,%.4g,%.4g]", value, part->min, part->max);
    } else if (kind == CB_BINS_OF_SAMPLES && part->sample_ns > bin_ns(stats->timeline, view, 0)) {
        cb_buf_printf(out, "[%.4g,%.4g]", value, part->sample_ns / 1e6);
    } else {
        cb_buf_printf(out, "%.4g", value);
    }
}

void cb_report_plot(const cb_report *report, const cb_statistics *stats, cb_bin_kind kind,
                    cJSON *json) {
    cb_buf text = {0};
    if (stats->plot == NULL) {
        return;
    }
    if (report->analysis->plots == CB_PLOT_SPARKLINES) {
        put_sparkline(stats, kind, &text);
        cb_json_add_text(json, "sparkline", cb_buf_text(&text));
    } else {
        for (size_t view = 0; view < stats->timeline->view_count; view++) {
            for (size_t bin = 0; bin < stats->timeline->bins; bin++) {
                cb_buf_puts(&text, bin > 0 ? "," : view > 0 ? "],[" : "[[");
                put_bin(stats, view, bin, kind, &text);
            }
        }
        cb_buf_puts(&text, "]]");
        cJSON_AddRawToObject(json, "plot", text.failed ? "null" : text.data);
    }
    cb_buf_free(&text);
}
