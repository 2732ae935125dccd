#include "bridge/report/render.h"

#include "base/escape.h"
#include "bridge/asset.h"
#include "bridge/report/breakdown.h"
#include "bridge/report/values.h"

#include <math.h>

enum { SHOWN_FRAMES = 10, SHOWN_ROWS = 10, SHOWN_COUNTERS = 20 };

typedef struct {
    cb_document doc;
    const cJSON *report;
    bool all, left_out;
} renderer;

/* A column's unit says how its member is shown. */
static const char TEXT[] = "text", WORDS[] = "words", TREND[] = "trend", OWN_UNIT[] = "unit";
static const char NS[] = "ns", SHARE[] = "share", COVERAGE[] = "coverage";

/* A header that starts with '+' is shown only with `all`. An empty key is the row's own. */
typedef struct {
    const char *header, *key, *unit;
} column;

typedef bool (*row_filter)(const cJSON *row);

/* A status code of the JSON. */
static cb_shown in_words(const char *code) {
    static const char *const SAID[][2] = {{"did_not_rise", "steady"},
                                          {"insufficient_coverage", "too little data"},
                                          {"no_baseline", ""},
                                          {"unavailable", "not recorded"},
                                          {"gpu", "GPU"},
                                          {"cpu", "CPU"},
                                          {"gpu_renderstages", "GPU stages"},
                                          {"gpu_counters", "GPU counters"},
                                          {"gpu_freq", "GPU clock"},
                                          {"gpu_mem", "GPU memory"},
                                          {"thermal", "temperatures"},
                                          {"frame_timeline", "frames"},
                                          {"frametimeline", "FrameTimeline"},
                                          {"usb_power_connected", "on USB power"}};
    cb_shown words;
    for (size_t i = 0; i < CB_COUNT_OF(SAID); i++) {
        code = cb_equal(code, SAID[i][0]) ? SAID[i][1] : code;
    }
    snprintf(words.text, sizeof words.text, "%s", code);
    for (char *at = words.text; (at = strchr(at, '_')) != NULL;) {
        *at = ' ';
    }
    return words;
}

/* A ratio is shown over the time when there was work, and so is what a clock is compared with. */
static double value_of(const cJSON *row, const char *key) {
    const bool ratio = cb_equal(cb_json_text(row, "kind"), "ratio");
    const double active = cb_equal(key, "rest_mean")    ? cb_member_number(row, "rest_active_mean")
                          : cb_equal(key, "frame_mean") ? cb_member_number(row, "frame_active_mean")
                                                        : NAN;
    if (ratio && cb_equal(key, "mean")) {
        return cb_member_number(row, "active_mean");
    }
    if (cb_equal(key, "active_mean") && (ratio || cb_member_number(row, "min") != 0)) {
        return NAN;
    }
    return isnan(active) ? cb_member_number(row, key) : active;
}

/* Whether a cell tells the reader anything. A column without such a cell is left out. */
static bool tells(const renderer *view, const cJSON *row, const column *shown) {
    const char *text = cb_json_text(row, shown->key);
    if (shown->unit == TREND) {
        return !cb_equal(text, "unavailable") && cb_given(in_words(text).text) &&
               (view->all ||
                (!cb_equal(text, "did_not_rise") && !cb_equal(text, "insufficient_coverage")));
    }
    if (shown->unit == COVERAGE && !view->all) {
        return value_of(row, shown->key) < 0.95;
    }
    return shown->key[0] == '\0' || (cb_given(text) && !cb_equal(text, "unknown")) ||
           !isnan(value_of(row, shown->key));
}

static void put_cell(cb_document *doc, const cJSON *row, const column *shown) {
    const double value = value_of(row, shown->key);
    const cJSON *member = cb_member(row, shown->key);
    const char *fidelity = cb_json_text(row, "fidelity");
    if (shown->key[0] == '\0') {
        cb_grid_addf(&doc->grid, "%s%s", row->string,
                     cb_equal(fidelity, "proxy")         ? " ?"
                     : cb_equal(fidelity, "approximate") ? " ~"
                                                         : "");
    } else if (shown->unit == TEXT) {
        cb_doc_cell(doc, cJSON_IsString(member) || cJSON_IsRaw(member) ? member->valuestring : "-");
    } else if (shown->unit == WORDS || shown->unit == TREND) {
        cb_doc_cell(doc, in_words(cb_json_text(row, shown->key)).text);
    } else if (shown->unit == NS) {
        cb_doc_cell(doc, cb_show_ns(value).text);
    } else if (shown->unit == SHARE || shown->unit == COVERAGE) {
        cb_doc_cell(doc, cb_show(round(value * 1000) / 10, "%").text);
    } else {
        const char *own = cb_unit_shown(cb_json_text(row, "unit"), cb_json_text(row, "kind"));
        cb_doc_cell(doc, cb_show(value, shown->unit == OWN_UNIT ? own : shown->unit).text);
    }
}

/* A track that has no value in the window, or only zeros, and did not fall to that. */
static bool is_silent(const cJSON *row) {
    return cb_member(row, "covered_ns") != NULL && !cb_equal(cb_json_text(row, "trend"), "fell") &&
           !(cb_member_number(row, "min") < 0 || cb_member_number(row, "max") > 0);
}

static bool is_shown(const renderer *view, const cJSON *row, row_filter wanted) {
    return (wanted == NULL || wanted(row)) && (view->all || !is_silent(row));
}

static size_t count_rows(const renderer *view, const cJSON *rows, row_filter wanted) {
    size_t count = 0;
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows) {
        count += is_shown(view, row, wanted);
    }
    return count;
}

/* `columns` ends in a NULL header. */
static void put_table(renderer *view, const cJSON *rows, const column *columns, size_t limit,
                      row_filter wanted) {
    cb_buf headers = {0};
    uint32_t used = 0;
    size_t count = 0, total = 0;
    const cJSON *row = NULL;
    for (size_t i = 0; columns[i].header != NULL; i++) {
        const bool extra = columns[i].header[0] == '+';
        bool telling = false;
        cJSON_ArrayForEach (row, rows) {
            telling = telling || (is_shown(view, row, wanted) && tells(view, row, &columns[i]));
        }
        if (telling && (view->all || !extra)) {
            used |= UINT32_C(1) << i;
            cb_buf_join(&headers, "|", columns[i].header + extra);
        }
        view->left_out |= telling && extra && !view->all;
    }
    cb_doc_table(&view->doc, cb_buf_text(&headers));
    cJSON_ArrayForEach (row, rows) {
        total += wanted == NULL || wanted(row);
        if (!is_shown(view, row, wanted) || (count >= limit && !view->all)) {
            continue;
        }
        count++;
        for (size_t i = 0; columns[i].header != NULL; i++) {
            if ((used >> i & 1) != 0) {
                put_cell(&view->doc, row, &columns[i]);
            }
        }
    }
    cb_doc_end_table(&view->doc);
    view->left_out |= count < total;
    if (count > 0 && count < total) {
        cb_doc_write(&view->doc, CB_DOC_PARAGRAPH, "%zu of %zu rows are shown.", count, total);
    }
    cb_buf_free(&headers);
}

#define TABLE(view, rows, limit, wanted, ...)                                                      \
    put_table(view, rows, (const column[]){__VA_ARGS__, {NULL, NULL, NULL}}, limit, wanted)

static const char *text_or(const cJSON *object, const char *key, const char *otherwise) {
    return cb_given(cb_json_text(object, key)) ? cb_json_text(object, key) : otherwise;
}

static void put_items(cb_document *doc, const cJSON *texts, const char *prefix) {
    const cJSON *text = NULL;
    cJSON_ArrayForEach (text, texts) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s%s", prefix, text->valuestring);
    }
}

/* The report's list of that key, under a heading; NULL when none of it is shown. */
static const cJSON *begin(renderer *view, const char *key, const char *heading) {
    const cJSON *rows = cb_member(view->report, key);
    if (count_rows(view, rows, NULL) == 0) {
        view->left_out |= cJSON_GetArraySize(rows) > 0;
        return NULL;
    }
    cb_doc_write(&view->doc, CB_DOC_HEADING, "%s", heading);
    return rows;
}

static void put_title(renderer *view) {
    const cJSON *report = view->report;
    const char *const about[] = {cb_json_text(report, "device"),
                                 text_or(report, "gpu_model", cb_json_text(report, "gpu_vendor")),
                                 cb_json_text(report, "app"), cb_json_text(report, "scenario")};
    const double parts = cb_member_number(report, "window_parts");
    const cb_shown length = cb_show_ns(cb_member_number(report, "window_length_ns"));
    cb_buf line = {0};
    for (size_t i = 0; i < CB_COUNT_OF(about); i++) {
        cb_buf_printf(&line, "%s%s", about[i], cb_given(about[i]) ? ", " : "");
    }
    if (cb_equal(cb_json_text(report, "window_source"), "whole_trace")) {
        cb_buf_printf(&line, "all %s", length.text);
    } else {
        cb_buf_printf(&line, "%.3f s to %.3f s", cb_member_number(report, "window_start_ms") / 1e3,
                      cb_member_number(report, "window_end_ms") / 1e3);
    }
    if (parts > 1) {
        cb_buf_printf(&line, ", %s in %.0f parts", length.text, parts);
    }
    cb_doc_write(&view->doc, CB_DOC_TITLE, "%s: %s", cb_json_text(report, "trace_name"),
                 cb_buf_text(&line));
    cb_buf_free(&line);
}

/* The first conclusion and any levels after it, and the NPU's, which answer another question. */
static bool is_answer(const cJSON *list, const cJSON *item) {
    const char *id = cb_json_text(item, "id");
    return item == list->child || (item == list->child->next && cb_equal(id, "levels")) ||
           cb_starts_with(id, "npu_") || cb_starts_with(id, "dsp_");
}

/* The answer, or else the other conclusions. */
static void put_conclusions(renderer *view, bool answer) {
    const cJSON *list = cb_member(view->report, "conclusions"), *item = NULL;
    size_t shown = 0;
    cJSON_ArrayForEach (item, list) {
        if (is_answer(list, item) != answer) {
            continue;
        }
        if (!answer && shown++ == 0) {
            cb_doc_write(&view->doc, CB_DOC_HEADING, "Also");
        }
        const char *grade = cb_json_text(item, "grade");
        cb_doc_write(&view->doc, CB_DOC_LEAD, "%s%s", cb_json_text(item, "text"),
                     cb_equal(grade, "strong")       ? " (strong evidence)"
                     : cb_equal(grade, "correlated") ? " (correlated, not proven)"
                                                     : "");
        put_items(&view->doc, cb_member(item, "evidence"), "");
        put_items(&view->doc, cb_member(item, "limits"), "but ");
    }
}

static void put_health(renderer *view) {
    static const char *const HEADINGS[][2] = {
        {"data_loss", "The trace lost data, so its figures may be incomplete"},
        {"warning", "Warnings about the trace"},
        {"ok", "The trace's statistics show no loss"},
        {"unknown", "The trace has no statistics, so loss cannot be ruled out"}};
    /* The conclusions and the metrics' notes tell of these. */
    static const char *const TOLD[] = {"unreliable_tracks", "gpu_counters_all_zero",
                                       "implausible_values"};
    const cJSON *item = NULL;
    cJSON *texts = cJSON_CreateArray();
    cJSON_ArrayForEach (item, cb_member(view->report, "health")) {
        if (view->all || (!cb_equal(cb_json_text(item, "severity"), "info") &&
                          !cb_strings_contain((cb_strings){TOLD, CB_COUNT_OF(TOLD)},
                                              cb_json_text(item, "name")))) {
            cb_json_append_text(texts, cb_json_text(item, "text"));
        }
    }
    for (size_t i = 0; (view->all || cJSON_GetArraySize(texts) > 0) && i < CB_COUNT_OF(HEADINGS);
         i++) {
        if (cb_equal(cb_json_text(view->report, "stats_quality_level"), HEADINGS[i][0])) {
            cb_doc_write(&view->doc,
                         cJSON_GetArraySize(texts) > 0 ? CB_DOC_HEADING : CB_DOC_PARAGRAPH, "%s",
                         HEADINGS[i][1]);
        }
    }
    put_items(&view->doc, texts, "");
    cJSON_Delete(texts);
}

static void put_next(renderer *view) {
    const cJSON *item = NULL, *tools = begin(view, "next_tools", "What to try next");
    cJSON_ArrayForEach (item, tools) {
        cb_doc_write(&view->doc, CB_DOC_ITEM, "%s: %s", cb_json_text(item, "name"),
                     cb_json_text(item, "why"));
    }
    put_items(&view->doc, cb_member(view->report, "app_actions"), "In the app: ");
}

static void put_frame_times(renderer *view, const cJSON *frames) {
    static const char *const SIDES[] = {"app", "surfaceflinger"};
    static const char *const RANKS[] = {"p50", "p90", "p95", "p99", "max"};
    cb_document *doc = &view->doc;
    cb_doc_table(doc, "Frames of|Count|Janky|Median|p90|p95|p99|Longest");
    for (size_t i = 0; i < CB_COUNT_OF(SIDES); i++) {
        const cJSON *side = cb_member(frames, SIDES[i]);
        if (!(cb_member_number(side, "count") > 0)) {
            continue;
        }
        cb_doc_cell(doc,
                    i == 1 ? "SurfaceFlinger"
                           : text_or(view->report, "app", text_or(frames, "process", "all apps")));
        cb_doc_cell(doc, cb_show_member(side, "count", "").text);
        cb_doc_cell(doc, cb_show_member(side, "janky", "").text);
        for (size_t j = 0; j < CB_COUNT_OF(RANKS); j++) {
            cb_doc_cell(doc, cb_show_member(cb_member(side, "frame_time_ms"), RANKS[j], "ms").text);
        }
    }
    cb_doc_end_table(doc);
}

static void put_frames(renderer *view) {
    static const char *const PARTS[][2] = {{"app_thread_status", "main thread"},
                                           {"rt_status", "RenderThread"},
                                           {"sf_status", "SurfaceFlinger"}};
    const cJSON *report = view->report, *frames = begin(view, "frames", "Frames");
    cb_buf budgets = {0};
    if (frames == NULL) {
        return;
    }
    if (cb_member_number(frames, "target_ms") > 0) {
        cb_doc_write(
            &view->doc, CB_DOC_PARAGRAPH, "Frames come from the %s, and the target is %s a frame.",
            cb_json_text(frames, "source"), cb_show_member(frames, "target_ms", "ms").text);
    }
    if (cb_given(cb_json_text(frames, "note"))) {
        cb_doc_write(&view->doc, CB_DOC_PARAGRAPH, "%s", cb_json_text(frames, "note"));
    }
    for (size_t i = 0; i < CB_COUNT_OF(PARTS); i++) {
        if (!cb_equal(cb_json_text(report, PARTS[i][0]), "unavailable")) {
            cb_buf_join(&budgets, ", ", PARTS[i][1]);
            cb_buf_printf(&budgets, " %s", in_words(cb_json_text(report, PARTS[i][0])).text);
        }
    }
    if (budgets.size > 0) {
        cb_doc_write(&view->doc, CB_DOC_PARAGRAPH, "%s: %s.",
                     cJSON_IsObject(cb_member(report, "judged_frame")) ? "The judged frame"
                                                                       : "At worst",
                     cb_buf_text(&budgets));
    }
    cb_buf_free(&budgets);
    put_frame_times(view, frames);
    if (!cb_given(cb_json_text(report, "app"))) {
        const cJSON *processes = cb_member(frames, "processes"), *each = NULL;
        bool named = cJSON_GetArraySize(processes) == 0;
        cJSON_ArrayForEach (each, processes) {
            named |= cb_given(cb_json_text(each, "process"));
        }
        if (!named) {
            cb_doc_write(&view->doc, CB_DOC_PARAGRAPH,
                         "The trace names no processes, so give --app a pid.");
        }
        TABLE(view, processes, SHOWN_ROWS, NULL, {"Process", "process", TEXT}, {"Pid", "pid", TEXT},
              {"Frames", "count", ""}, {"Janky", "janky", ""},
              {named ? "+Layer" : "Layer", "layer", TEXT});
    }
    TABLE(view, cb_member(frames, "janky_frames"), SHOWN_FRAMES, NULL,
          {"Janky frame at", "start_ms", "ms"}, {"Process", "process", TEXT},
          {"Took", "duration_ms", "ms"}, {"Late by", "late_ms", "ms"}, {"Bound by", "bound", WORDS},
          {"+GPU wait", "gpu_wait_ms", "ms"}, {"+Main", "main_thread_ms", "ms"},
          {"+Render", "render_thread_ms", "ms"}, {"Type", "jank_type", TEXT});
}

static void put_stages(renderer *view) {
    const cJSON *stages = cb_member(view->report, "stages");
    if (!(cb_member_number(stages, "count") > 0)) {
        return;
    }
    cb_doc_write(&view->doc, CB_DOC_HEADING, "GPU stages");
    cb_doc_write(&view->doc, CB_DOC_PARAGRAPH,
                 "%s stages kept the GPU busy for %s, %s of the window.",
                 cb_show_member(stages, "count", "").text,
                 cb_show_ns(cb_member_number(stages, "busy_ns")).text,
                 cb_show_member(stages, "busy_percent", "%").text);
    TABLE(view, cb_member(stages, "classes"), SHOWN_ROWS, NULL, {"Class", "name", TEXT},
          {"Count", "count", ""}, {"Busy", "busy_ns", NS}, {"Share", "busy_percent", "%"},
          {"Over time", "sparkline", TEXT});
    if (view->all || cJSON_GetArraySize(cb_member(stages, "queues")) > 1) {
        TABLE(view, cb_member(stages, "queues"), SHOWN_ROWS, NULL, {"Queue", "name", TEXT},
              {"Count", "count", ""}, {"Busy", "busy_ns", NS}, {"Share", "busy_percent", "%"});
    }
    TABLE(view, cb_member(stages, "by_name"), SHOWN_ROWS, NULL, {"Stage", "name", TEXT},
          {"Queue", "queue", TEXT}, {"Class", "class", TEXT}, {"Count", "count", ""},
          {"Busy", "busy_ns", NS});
}

static bool is_plain(const cJSON *metric) { return cb_member(metric, "shown_in") == NULL; }
static bool is_unified(const cJSON *metric) {
    return is_plain(metric) && cb_member_true(metric, "unified");
}
static bool is_native(const cJSON *metric) { return is_plain(metric) && !is_unified(metric); }

static void put_tracks(renderer *view, const cJSON *rows, const char *header, const char *name_key,
                       size_t limit, row_filter wanted) {
    const bool judged = cJSON_IsObject(cb_member(view->report, "judged_frame"));
    TABLE(view, rows, limit, wanted, {header, name_key, TEXT}, {"Mean", "mean", OWN_UNIT},
          {"While on", "active_mean", OWN_UNIT}, {"Elsewhere", "rest_mean", OWN_UNIT},
          {"In frame", "frame_mean", OWN_UNIT}, {"Trend", "trend", TREND},
          {"Covers", "coverage", COVERAGE},
          {judged ? "+Over time" : "Over time", "sparkline", TEXT}, {"+Min", "min", OWN_UNIT},
          {"+p95", "p95", OWN_UNIT}, {"+Max", "max", OWN_UNIT});
}

/* Adds the note, which tracks may share, unless it is there. */
static void note_once(cJSON *notes, const char *format, ...) CB_PRINTF(2, 3);
static void note_once(cJSON *notes, const char *format, ...) {
    cb_buf text = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    cb_json_append_once(notes, cb_buf_text(&text));
    cb_buf_free(&text);
}

static void note_metric(const renderer *view, const cJSON *metric, cJSON *notes) {
    const char *fidelity = cb_json_text(metric, "fidelity");
    if (cb_member_number(metric, "implausible") > 0 && is_plain(metric) &&
        !cb_member_true(metric, "unreliable")) {
        note_once(notes, "%s: impossible values were left out (%.0f)", metric->string,
                  cb_member_number(metric, "implausible"));
    }
    if (cb_member_true(metric, "alignment_assumed")) {
        note_once(notes, "%s: its place in time (%s) is assumed or loose",
                  cb_json_text(metric, "source"), cb_json_text(metric, "alignment"));
    }
    if (!is_shown(view, metric, is_plain)) {
        return;
    }
    if (cb_equal(cb_json_text(metric, "kind"), "ratio")) {
        note_once(notes, "%s",
                  cb_member_true(metric, "plain_mean")
                      ? "No counter of load was sampled with some ratios, so their means include "
                        "idle time"
                      : "A ratio's mean leaves out the time when its processor is idle");
    }
    if (cb_given(fidelity) && !cb_equal(fidelity, "exact")) {
        note_once(notes, "~ marks an approximate metric, and ? a proxy%s",
                  view->all ? "" : "; --all says why");
        if (view->all) {
            note_once(notes, "%s (%s): %s", metric->string, fidelity,
                      cb_json_text(metric, "caveat"));
        }
    }
}

static void put_metrics(renderer *view) {
    const cJSON *metric = NULL, *metrics = cb_member(view->report, "metrics");
    if (count_rows(view, metrics, is_plain) > 0) {
        cb_doc_write(&view->doc, CB_DOC_HEADING, "Metrics");
    }
    cJSON *notes = cJSON_CreateArray();
    put_tracks(view, metrics, "Metric", "", SIZE_MAX, is_unified);
    put_tracks(view, metrics, "Vendor counter", "", SHOWN_COUNTERS, is_native);
    cJSON_ArrayForEach (metric, metrics) {
        note_metric(view, metric, notes);
    }
    put_items(&view->doc, notes, "");
    cJSON_Delete(notes);
}

static void put_system(renderer *view) {
    static const char *const LISTS[][3] = {

        {"gpu_memory", "GPU memory", "Process"},
        {"devfreq", "Devfreq, in each driver's own unit", "Device"},
        {"temperatures", "Temperatures", "Zone"}};
    TABLE(view, begin(view, "npu_duty", "DSP and NPU"), SIZE_MAX, NULL, {"Unit", "name", TEXT},
          {"Of", "instance", TEXT}, {"Duty", "duty_percent", "%"},
          {"Active", "active_cycles_hz", "cycles/s"});
    TABLE(view, begin(view, "ddr_clients", "DDR traffic, by clients that may overlap"), SIZE_MAX,
          NULL, {"Client", "name", TEXT}, {"Mean", "mean", "B/s"}, {"Max", "max", "B/s"},
          {"Note", "note", TEXT});
    for (size_t i = 0; i < CB_COUNT_OF(LISTS); i++) {
        put_tracks(view, begin(view, LISTS[i][0], LISTS[i][1]), LISTS[i][2], "name", SHOWN_ROWS,
                   NULL);
    }
    TABLE(view, begin(view, "gpu_work_periods", "GPU time by app"), SHOWN_ROWS, NULL,
          {"App", "name", TEXT}, {"+Periods", "periods", ""}, {"Active", "active_ns", NS},
          {"Share", "active_percent", "%"}, {"Over time", "sparkline", TEXT});
    TABLE(view, begin(view, "rails", "Power rails, for the whole device"), SHOWN_ROWS, NULL,
          {"Rail", "raw_name", TEXT}, {"Subsystem", "name", TEXT}, {"Mean", "avg_power_mw", "mW"},
          {"Elsewhere", "rest_mean", "mW"}, {"Trend", "trend", TREND},
          {"Covers", "coverage", COVERAGE}, {"Over time", "sparkline", TEXT},
          {"+Intervals", "valid_samples", ""});
    const cJSON *battery = begin(view, "battery", "Battery, for the whole device");
    if (battery != NULL) {
        cb_doc_write(&view->doc, CB_DOC_PARAGRAPH, "State: %s. A positive current is charging.",
                     in_words(cb_json_text(view->report, "battery_status")).text);
        TABLE(view, battery, SHOWN_ROWS, NULL, {"Counter", "name", TEXT},
              {"Mean", "mean", OWN_UNIT}, {"+Median", "p50", OWN_UNIT}, {"Min", "min", OWN_UNIT},
              {"Max", "max", OWN_UNIT}, {"+Samples", "samples", ""});
    }
}

/* Without `all`, only the signals that were asked for. */
static void put_absent(renderer *view) {
    const cJSON *signal = NULL;
    bool begun = false;
    cJSON_ArrayForEach (signal, cb_member(view->report, "signals")) {
        const char *status = cb_json_text(signal, "status");
        if (cb_equal(status, "available") ||
            (!view->all && (cb_equal(status, "not_requested") || cb_equal(status, "unknown")))) {
            continue;
        }
        if (!begun) {
            cb_doc_write(&view->doc, CB_DOC_HEADING, "Not in the trace");
        }
        begun = true;
        cb_doc_write(&view->doc, CB_DOC_ITEM, "%s: %s", in_words(signal->string).text,
                     cb_json_text(signal, "detail"));
    }
}

static void put_details(renderer *view) {
    put_frames(view);
    put_stages(view);
    put_metrics(view);
    put_system(view);
    put_absent(view);
    cb_doc_finish(&view->doc);
}

static void put_markup(cb_document *doc, const char *markup) {
    cb_doc_finish(doc);
    cb_buf_puts(doc->out, markup);
}

static void put_page(renderer *view) {
    cb_document *doc = &view->doc;
    cb_buf *out = doc->out, data = {0};
    cb_doc_page_head(out, cb_json_text(view->report, "trace_name"));
    cb_buf_printf(out, "<header class=\"%s\">\n", cb_json_text(view->report, "evidence_grade"));
    put_title(view);
    put_markup(doc, "</header>\n<main>\n<div class=\"summary\"><section>\n");
    put_conclusions(view, true);
    put_markup(doc, "</section><section>\n");
    put_health(view);
    put_next(view);
    put_markup(doc,
               "</section></div>\n<h2>Timeline</h2>\n<div id=\"timeline\"><noscript>The timeline "
               "needs JavaScript. The tables below do not.</noscript></div>\n");
    cb_breakdown_render(doc, view->report, true);
    put_conclusions(view, false);
    put_details(view);
    cb_json_print(view->report, false, &data);
    cb_buf_puts(out, "</main>\n<script id=\"report\" type=\"application/json\">");
    cb_escape_script_json(out, cb_buf_text(&data));
    cb_buf_printf(out, "</script>\n<script>\n%s</script>\n</html>\n", cb_asset("report.js"));
    out->failed |= data.failed;
    cb_buf_free(&data);
}

void cb_render_report(const cJSON *report, cbridge_format format, bool colour, bool all,
                      cb_buf *out) {
    renderer view = {.doc = {.out = out, .format = format, .colour = colour},
                     .report = report,
                     .all = all || format == CBRIDGE_FORMAT_HTML};
    if (format == CBRIDGE_FORMAT_HTML) {
        put_page(&view);
        return;
    }
    put_title(&view);
    put_conclusions(&view, true);
    view.left_out |= cb_breakdown_render(&view.doc, report, all);
    put_conclusions(&view, false);
    put_health(&view);
    put_next(&view);
    put_details(&view);
    if (view.left_out) {
        cb_buf_puts(out, format == CBRIDGE_FORMAT_TEXT ? "\n" : "");
        cb_doc_write(&view.doc, CB_DOC_PARAGRAPH, "--all shows more rows and columns.");
    }
}
