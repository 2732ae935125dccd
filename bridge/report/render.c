#include "bridge/report/render.h"

#include "base/escape.h"
#include "bridge/asset.h"
#include "bridge/report/document.h"
#include "bridge/report/values.h"

#include <math.h>

enum { SHOWN_FRAMES = 10, SHOWN_ROWS = 20 };

/* A column's unit says how its member is shown. */
static const char TEXT[] = "text", OWN_UNIT[] = "unit", NS[] = "ns", SHARE[] = "share";

typedef struct {
    const char *header, *key, *unit;
} column;

/* The means that a trend compares are the active ones, where a row has those. */
static double value_of(const cJSON *row, const char *key) {
    const double active = cb_equal(key, "rest_mean")    ? cb_member_number(row, "rest_active_mean")
                          : cb_equal(key, "frame_mean") ? cb_member_number(row, "frame_active_mean")
                                                        : NAN;
    return isnan(active) ? cb_member_number(row, key) : active;
}

static void put_cell(cb_document *doc, const cJSON *row, const column *shown) {
    const double value = value_of(row, shown->key);
    const cJSON *member = cb_member(row, shown->key);
    if (shown->key[0] == '\0') {
        cb_doc_cell(doc, row->string);
    } else if (shown->unit == TEXT) {
        cb_doc_cell(doc, cJSON_IsString(member) || cJSON_IsRaw(member) ? member->valuestring : "-");
    } else if (shown->unit == NS) {
        cb_doc_cell(doc, cb_show_ns(value).text);
    } else if (shown->unit == SHARE) {
        cb_doc_cell(doc, cb_show(round(value * 1000) / 10, "%").text);
    } else {
        cb_doc_cell(
            doc,
            cb_show(value, shown->unit == OWN_UNIT ? cb_json_text(row, "unit") : shown->unit).text);
    }
}

static bool has_values(const cJSON *rows, const column *shown, bool (*wanted)(const cJSON *)) {
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows) {
        const cJSON *member = cb_member(row, shown->key);
        if ((wanted == NULL || wanted(row)) &&
            (shown->key[0] == '\0' || (member != NULL && !cJSON_IsNull(member)))) {
            return true;
        }
    }
    return false;
}

/* `columns` ends in a NULL header, and an empty key is the row's own. Empty columns are left out.
 */
static void put_table(cb_document *doc, const cJSON *rows, const column *columns, size_t limit,
                      bool (*wanted)(const cJSON *)) {
    cb_buf headers = {0};
    uint32_t used = 0;
    size_t count = 0;
    const cJSON *row = NULL;
    for (size_t i = 0; columns[i].header != NULL; i++) {
        if (has_values(rows, &columns[i], wanted)) {
            used |= UINT32_C(1) << i;
            cb_buf_join(&headers, "|", columns[i].header);
        }
    }
    cb_doc_table(doc, cb_buf_text(&headers));
    cJSON_ArrayForEach (row, rows) {
        if ((wanted != NULL && !wanted(row)) || count++ >= limit) {
            continue;
        }
        for (size_t i = 0; columns[i].header != NULL; i++) {
            if ((used >> i & 1) != 0) {
                put_cell(doc, row, &columns[i]);
            }
        }
    }
    cb_doc_end_table(doc);
    if (count > limit) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH, "The first %zu are shown; the JSON has more.", limit);
    }
    cb_buf_free(&headers);
}

#define TABLE(doc, rows, limit, wanted, ...)                                                       \
    put_table(doc, rows, (const column[]){__VA_ARGS__, {NULL, NULL, NULL}}, limit, wanted)

static const char *text_or(const cJSON *object, const char *key, const char *otherwise) {
    return cb_given(cb_json_text(object, key)) ? cb_json_text(object, key) : otherwise;
}

static void put_items(cb_document *doc, const cJSON *texts, const char *prefix) {
    const cJSON *text = NULL;
    cJSON_ArrayForEach (text, texts) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s%s", prefix, text->valuestring);
    }
}

/* Writes the heading only above something. */
static bool begin(cb_document *doc, const cJSON *rows, const char *heading) {
    if (cJSON_GetArraySize(rows) > 0) {
        cb_doc_write(doc, CB_DOC_HEADING, "%s", heading);
    }
    return cJSON_GetArraySize(rows) > 0;
}

static void put_head(cb_document *doc, const cJSON *report) {
    const double parts = cb_member_number(report, "window_parts");
    cb_buf line = {0};
    cb_doc_write(doc, CB_DOC_TITLE, "%s: evidence %s", cb_json_text(report, "trace_name"),
                 cb_json_text(report, "evidence_grade"));
    cb_buf_printf(&line, "Device %s, GPU %s", text_or(report, "device", "unknown"),
                  text_or(report, "gpu_model", text_or(report, "gpu_vendor", "unknown")));
    if (cb_given(cb_json_text(report, "app"))) {
        cb_buf_printf(&line, ", app %s", cb_json_text(report, "app"));
    }
    if (cb_given(cb_json_text(report, "scenario"))) {
        cb_buf_printf(&line, ", scenario %s", cb_json_text(report, "scenario"));
    }
    cb_buf_printf(&line, ". Window (%s): %.3f s to %.3f s", cb_json_text(report, "window_source"),
                  cb_member_number(report, "window_start_ms") / 1e3,
                  cb_member_number(report, "window_end_ms") / 1e3);
    if (parts > 1) {
        cb_buf_printf(&line, ", %s in %.0f parts",
                      cb_show_ns(cb_member_number(report, "window_length_ns")).text, parts);
    }
    cb_doc_write(doc, CB_DOC_PARAGRAPH, "%s.", cb_buf_text(&line));
    cb_buf_free(&line);
}

static void put_health(cb_document *doc, const cJSON *report) {
    const char *level = cb_json_text(report, "stats_quality_level");
    const cJSON *item = NULL;
    cb_doc_write(doc, CB_DOC_HEADING, "Trace health: %s", level);
    if (cb_equal(level, "ok") || cb_equal(level, "unknown")) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH, "%s",
                     cb_equal(level, "ok")
                         ? "The trace's statistics show no loss."
                         : "The trace has no statistics, so loss cannot be ruled out.");
    }
    cJSON_ArrayForEach (item, cb_member(report, "health")) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s: %s", cb_json_text(item, "severity"),
                     cb_json_text(item, "text"));
    }
}

static void put_conclusions(cb_document *doc, const cJSON *report) {
    const cJSON *item = NULL;
    cb_doc_write(doc, CB_DOC_HEADING, "Conclusions");
    cb_doc_write(doc, CB_DOC_CODE, "gpu_stage_status=%s conclusion_scope=%s cannot_claim=%s",
                 cb_json_text(report, "gpu_stage_status"), cb_json_text(report, "conclusion_scope"),
                 text_or(report, "cannot_claim", "none"));
    cJSON_ArrayForEach (item, cb_member(report, "conclusions")) {
        cb_doc_write(doc, CB_DOC_LEAD, "%s (%s)", cb_json_text(item, "text"),
                     cb_json_text(item, "grade"));
        put_items(doc, cb_member(item, "evidence"), "");
        put_items(doc, cb_member(item, "limits"), "but ");
    }
}

static void put_next(cb_document *doc, const cJSON *report) {
    const cJSON *item = NULL;
    cb_doc_write(doc, CB_DOC_HEADING, "What to try next");
    cJSON_ArrayForEach (item, cb_member(report, "next_tools")) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s: %s", cb_json_text(item, "name"),
                     cb_json_text(item, "why"));
    }
    put_items(doc, cb_member(report, "app_actions"), "In the app: ");
}

static void put_frames(cb_document *doc, const cJSON *report) {
    static const char *const SIDES[] = {"app", "surfaceflinger"};
    static const char *const RANKS[] = {"p50", "p90", "p95", "p99", "max"};
    const cJSON *frames = cb_member(report, "frames");
    if (!begin(doc, frames, "Frames")) {
        return;
    }
    cb_doc_write(doc, CB_DOC_PARAGRAPH, "%s: main thread %s, RenderThread %s, SurfaceFlinger %s.",
                 cJSON_IsObject(cb_member(report, "judged_frame")) ? "The judged frame"
                                                                   : "At worst",
                 cb_json_text(report, "app_thread_status"), cb_json_text(report, "rt_status"),
                 cb_json_text(report, "sf_status"));
    cb_doc_table(doc, "Frames of|Count|Janky|p50|p90|p95|p99|Longest");
    for (size_t i = 0; i < CB_COUNT_OF(SIDES); i++) {
        const cJSON *side = cb_member(frames, SIDES[i]);
        cb_doc_cell(doc, i == 0 ? text_or(report, "app", "all apps") : "SurfaceFlinger");
        cb_doc_cell(doc, cb_show_member(side, "count", "").text);
        cb_doc_cell(doc, cb_show_member(side, "janky", "").text);
        for (size_t j = 0; j < CB_COUNT_OF(RANKS); j++) {
            cb_doc_cell(doc, cb_show_member(cb_member(side, "frame_time_ms"), RANKS[j], "ms").text);
        }
    }
    cb_doc_end_table(doc);
    if (!cb_given(cb_json_text(report, "app"))) {
        TABLE(doc, cb_member(frames, "processes"), SHOWN_ROWS, NULL, {"Process", "process", TEXT},
              {"Pid", "pid", TEXT}, {"Frames", "count", ""}, {"Janky", "janky", ""});
    }
    TABLE(doc, cb_member(frames, "janky_frames"), SHOWN_FRAMES, NULL,
          {"Janky frame at", "start_ms", "ms"}, {"Process", "process", TEXT},
          {"Took", "duration_ms", "ms"}, {"Late by", "late_ms", "ms"},
          {"Main", "main_thread_ms", "ms"}, {"Render", "render_thread_ms", "ms"},
          {"Type", "jank_type", TEXT});
}

static void put_stages(cb_document *doc, const cJSON *report) {
    const cJSON *stages = cb_member(report, "stages");
    if (!cb_member_true(report, "has_gpu_renderstages")) {
        return;
    }
    cb_doc_write(doc, CB_DOC_HEADING, "GPU stages");
    cb_doc_write(doc, CB_DOC_PARAGRAPH, "%s stages kept the GPU busy for %s, %s of the window.",
                 cb_show_member(stages, "count", "").text,
                 cb_show_ns(cb_member_number(stages, "busy_ns")).text,
                 cb_show_member(stages, "busy_percent", "%").text);
    TABLE(doc, cb_member(stages, "classes"), SHOWN_ROWS, NULL, {"Class", "name", TEXT},
          {"Count", "count", ""}, {"Busy", "busy_ns", NS}, {"Share", "busy_percent", "%"},
          {"Over time", "sparkline", TEXT});
    TABLE(doc, cb_member(stages, "queues"), SHOWN_ROWS, NULL, {"Queue", "name", TEXT},
          {"Count", "count", ""}, {"Busy", "busy_ns", NS}, {"Share", "busy_percent", "%"});
    TABLE(doc, cb_member(stages, "by_name"), SHOWN_ROWS, NULL, {"Stage", "name", TEXT},
          {"Queue", "queue", TEXT}, {"Class", "class", TEXT}, {"Count", "count", ""},
          {"Busy", "busy_ns", NS});
}

static bool is_unified(const cJSON *metric) { return cb_member_true(metric, "unified"); }
static bool is_native(const cJSON *metric) { return !is_unified(metric); }

static void put_series(cb_document *doc, const cJSON *rows, const char *header,
                       const char *name_key, size_t limit, bool (*wanted)(const cJSON *)) {
    TABLE(doc, rows, limit, wanted, {header, name_key, TEXT}, {"Mean", "mean", OWN_UNIT},
          {"Max", "max", OWN_UNIT}, {"Covers", "coverage", SHARE},
          {"Active", "active_mean", OWN_UNIT}, {"Elsewhere", "rest_mean", OWN_UNIT},
          {"In frame", "frame_mean", OWN_UNIT}, {"Trend", "trend", TEXT},
          {"Over time", "sparkline", TEXT});
    if (has_values(rows, &(column){.key = "active_mean"}, wanted)) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "Active leaves out the time at 0. In a row that has it, so do the columns "
                     "after it.");
    }
}

static void put_metrics(cb_document *doc, const cJSON *report) {
    const cJSON *metrics = cb_member(report, "metrics"), *metric = NULL;
    if (!begin(doc, metrics, "Metrics")) {
        return;
    }
    cb_doc_write(doc, CB_DOC_PARAGRAPH, "Means are weighted by time, over the time covered.");
    put_series(doc, metrics, "Metric", "", SIZE_MAX, is_unified);
    put_series(doc, metrics, "Vendor counter", "", SIZE_MAX, is_native);
    cJSON *sources = cJSON_CreateArray();
    cb_buf line = {0};
    cJSON_ArrayForEach (metric, metrics) {
        if (is_unified(metric) && !cb_equal(cb_json_text(metric, "fidelity"), "exact")) {
            cb_doc_write(doc, CB_DOC_ITEM, "%s (%s): %s", metric->string,
                         cb_json_text(metric, "fidelity"), cb_json_text(metric, "caveat"));
        }
        if (cb_member_number(metric, "implausible") > 0) {
            cb_doc_write(doc, CB_DOC_ITEM, "%s: impossible values were left out (%.0f)%s",
                         metric->string, cb_member_number(metric, "implausible"),
                         cb_member_true(metric, "unreliable") ? ", too many to trust the rest"
                                                              : "");
        }
        if (cb_member_true(metric, "alignment_assumed")) {
            cb_buf_clear(&line);
            cb_buf_printf(&line, "%s: its place in time (%s) is assumed or loose",
                          cb_json_text(metric, "source"), cb_json_text(metric, "alignment"));
            cb_json_append_once(sources, cb_buf_text(&line));
        }
    }
    put_items(doc, sources, "");
    cJSON_Delete(sources);
    cb_buf_free(&line);
}

static void put_dsp(cb_document *doc, const cJSON *report) {
    if (begin(doc, cb_member(report, "npu_duty"), "DSP and NPU")) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "Duty is active cycles over the DSP's clock, so it needs "
                     "dsp.clock.frequency. Throttling: %s.",
                     cb_json_text(report, "dsp_throttle_status"));
        TABLE(doc, cb_member(report, "npu_duty"), SIZE_MAX, NULL, {"Unit", "name", TEXT},
              {"Of", "instance", TEXT}, {"Duty", "duty_percent", "%"},
              {"Active cycles", "active_cycles_hz", "Hz"});
    }
    if (begin(doc, cb_member(report, "ddr_clients"), "DDR traffic")) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH, "Clients overlap, so they do not add up to the total.");
        TABLE(doc, cb_member(report, "ddr_clients"), SIZE_MAX, NULL, {"Client", "name", TEXT},
              {"Mean", "mean", "B/s"}, {"Max", "max", "B/s"}, {"Note", "note", TEXT});
    }
}

static void put_system(cb_document *doc, const cJSON *report) {
    static const char *const LISTS[][3] = {
        {"gpu_frequency", "GPU frequency", "Clock"},
        {"gpu_memory", "GPU memory", "Process"},
        {"devfreq", "Devfreq, in each driver's own unit", "Device"},
        {"temperatures", "Temperatures", "Zone"}};
    for (size_t i = 0; i < CB_COUNT_OF(LISTS); i++) {
        if (begin(doc, cb_member(report, LISTS[i][0]), LISTS[i][1])) {
            put_series(doc, cb_member(report, LISTS[i][0]), LISTS[i][2], "name", SHOWN_ROWS, NULL);
        }
    }
    if (begin(doc, cb_member(report, "gpu_work_periods"), "GPU work periods")) {
        TABLE(doc, cb_member(report, "gpu_work_periods"), SHOWN_ROWS, NULL, {"User", "name", TEXT},
              {"Periods", "periods", ""}, {"Active", "active_ns", NS},
              {"Share", "active_percent", "%"}, {"Over time", "sparkline", TEXT});
    }
    if (begin(doc, cb_member(report, "rails"), "Power rails, for the whole device")) {
        TABLE(doc, cb_member(report, "rails"), SHOWN_ROWS, NULL, {"Rail", "raw_name", TEXT},
              {"Subsystem", "name", TEXT}, {"Mean", "avg_power_mw", "mW"},
              {"Intervals", "valid_samples", ""}, {"Covers", "coverage", SHARE},
              {"Elsewhere", "rest_mean", "mW"}, {"Trend", "trend", TEXT},
              {"Over time", "sparkline", TEXT});
    }
    if (begin(doc, cb_member(report, "battery"), "Battery, for the whole device")) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH, "State: %s. A positive current is charging.",
                     cb_json_text(report, "battery_status"));
        TABLE(doc, cb_member(report, "battery"), SHOWN_ROWS, NULL, {"Counter", "name", TEXT},
              {"Mean", "mean", OWN_UNIT}, {"Median", "p50", OWN_UNIT}, {"Min", "min", OWN_UNIT},
              {"Max", "max", OWN_UNIT}, {"Samples", "samples", ""});
    }
    cb_doc_write(doc, CB_DOC_HEADING, "What the trace holds");
    TABLE(doc, cb_member(report, "signals"), SIZE_MAX, NULL, {"Signal", "", TEXT},
          {"Status", "status", TEXT}, {"Why", "detail", TEXT});
}

static void put_details(cb_document *doc, const cJSON *report) {
    put_frames(doc, report);
    put_stages(doc, report);
    put_metrics(doc, report);
    put_dsp(doc, report);
    put_system(doc, report);
    cb_doc_finish(doc);
}

static void put_markup(cb_document *doc, const char *markup) {
    cb_doc_finish(doc);
    cb_buf_puts(doc->out, markup);
}

static void put_page(cb_document *doc, const cJSON *report) {
    cb_buf *out = doc->out, data = {0};
    cb_buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n<title>");
    cb_escape_html(out, cb_json_text(report, "trace_name"));
    cb_buf_printf(out, " - cbridge report</title>\n<style>\n%s</style>\n<header class=\"%s\">\n",
                  cb_asset("report.css"), cb_json_text(report, "evidence_grade"));
    put_head(doc, report);
    put_markup(doc, "</header>\n<main>\n<div class=\"summary\"><section>\n");
    put_health(doc, report);
    put_conclusions(doc, report);
    put_markup(doc, "</section><section>\n");
    put_next(doc, report);
    put_markup(doc,
               "</section></div>\n<h2>Timeline</h2>\n<div id=\"timeline\"><noscript>The timeline "
               "needs JavaScript. The tables below do not.</noscript></div>\n");
    put_details(doc, report);
    cb_json_print(report, false, &data);
    cb_buf_puts(out, "</main>\n<script id=\"report\" type=\"application/json\">");
    cb_escape_script_json(out, cb_buf_text(&data));
    cb_buf_printf(out, "</script>\n<script>\n%s</script>\n</html>\n", cb_asset("report.js"));
    out->failed |= data.failed;
    cb_buf_free(&data);
}

void cb_render_report(const cJSON *report, cbridge_format format, bool colour, cb_buf *out) {
    cb_document doc = {.out = out, .format = format, .colour = colour};
    if (format == CBRIDGE_FORMAT_HTML) {
        put_page(&doc, report);
        return;
    }
    put_head(&doc, report);
    put_health(&doc, report);
    put_conclusions(&doc, report);
    put_next(&doc, report);
    put_details(&doc, report);
}
