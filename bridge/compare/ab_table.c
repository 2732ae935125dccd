#include "bridge/compare/ab_table.h"

#include "base/escape.h"
#include "bridge/report/document.h"
#include "bridge/report/values.h"

#include <math.h>

/* The JSON and CSV names, and shorter ones for people. */
static const char *const COLUMNS[][2] = {{"run_id", "Run"},
                                         {"group", "Group"},
                                         {"device", "Device"},
                                         {"brightness", "Brightness"},
                                         {"refresh_rate", "Refresh"},
                                         {"network", "Network"},
                                         {"thermal_state", "Thermal"},
                                         {"usb_power_state", "USB"},
                                         {"scenario_duration_ms", "Length ms"},
                                         {"avg_gpu_rail_mw", "GPU mW"},
                                         {"avg_display_rail_mw", "Display mW"},
                                         {"avg_battery_current_ua", "Battery uA"},
                                         {"jank_rate", "Jank rate"},
                                         {"frame_count", "Frames"},
                                         {"confidence_notes", "Notes"}};

static const char *either(const char *given, const char *read) {
    return cb_given(given) ? given : read;
}

void cb_ab_add_row(cJSON *rows, size_t number, const cb_run *run,
                   const cbridge_compare_options *options) {
    cJSON *row = cb_json_append_object(rows);
    cb_short_text id, refresh = {""};
    snprintf(id.text, sizeof id.text, "run-%03zu", number);
    if (isfinite(run->refresh_hz)) {
        snprintf(refresh.text, sizeof refresh.text, "%.0fhz", run->refresh_hz);
    }
    cb_json_add_text(row, "run_id", id.text);
    cb_json_add_text(row, "group", cb_group_name(run->group));
    cb_json_add_text(row, "device", run->device);
    cb_json_add_text(row, "brightness", options->brightness);
    cb_json_add_text(row, "refresh_rate", either(options->refresh_rate, refresh.text));
    cb_json_add_text(row, "network", options->network);
    cb_json_add_text(row, "thermal_state", either(options->thermal_state, run->thermal_state));
    cb_json_add_text(row, "usb_power_state", either(options->usb_power, run->usb_power));
    cb_json_add_number(row, "scenario_duration_ms", run->duration_ms);
    cb_json_add_number(row, "avg_gpu_rail_mw", run->gpu_rail_mw);
    cb_json_add_number(row, "avg_display_rail_mw", run->display_rail_mw);
    cb_json_add_number(row, "avg_battery_current_ua", run->battery_ua);
    cb_json_add_number(row, "jank_rate", run->jank_rate);
    cb_json_add_number(row, "frame_count", run->frame_count);
    cb_json_add_text(row, "confidence_notes", run->notes);
    cb_json_add_text(row, "trace", run->trace);
}

static void put_csv(const cJSON *rows, cb_buf *out) {
    const cJSON *row = NULL;
    for (size_t i = 0; i < CB_COUNT_OF(COLUMNS); i++) {
        cb_buf_printf(out, "%s%c", COLUMNS[i][0], i + 1 < CB_COUNT_OF(COLUMNS) ? ',' : '\n');
    }
    cJSON_ArrayForEach (row, rows) {
        for (size_t i = 0; i < CB_COUNT_OF(COLUMNS); i++) {
            const cJSON *cell = cb_member(row, COLUMNS[i][0]);
            if (cJSON_IsNumber(cell)) {
                cb_buf_printf(out, "%.10g", cell->valuedouble);
            } else if (cJSON_IsString(cell)) {
                cb_escape_csv(out, cell->valuestring);
            }
            cb_buf_putc(out, i + 1 < CB_COUNT_OF(COLUMNS) ? ',' : '\n');
        }
    }
}

/* Columns that no run fills are left out. */
static void put_runs(cb_document *doc, const cJSON *rows) {
    bool used[CB_COUNT_OF(COLUMNS)] = {false};
    cb_buf headers = {0};
    const cJSON *row = NULL;
    for (size_t i = 0; i < CB_COUNT_OF(COLUMNS); i++) {
        cJSON_ArrayForEach (row, rows) {
            used[i] |= !cJSON_IsNull(cb_member(row, COLUMNS[i][0]));
        }
        cb_buf_printf(&headers, "%s|", used[i] ? COLUMNS[i][1] : "");
    }
    cb_buf_puts(&headers, "Trace");
    cb_doc_table(doc, cb_buf_text(&headers));
    cJSON_ArrayForEach (row, rows) {
        for (size_t i = 0; i < CB_COUNT_OF(COLUMNS); i++) {
            const char *text = cb_json_text(row, COLUMNS[i][0]);
            if (used[i]) {
                cb_doc_cell(doc, either(text, cb_show_member(row, COLUMNS[i][0], "").text));
            }
        }
        cb_doc_cell(doc, cb_json_text(row, "trace"));
    }
    cb_doc_end_table(doc);
    cb_buf_free(&headers);
}

static void put_change(cb_document *doc, const cJSON *comparison, const cJSON *change) {
    const char *unit = cb_json_text(change, "unit");
    const double low = cb_member_number(change, "ci_low"),
                 high = cb_member_number(change, "ci_high");
    const bool relative = isfinite(cb_member_number(change, "change_percent"));
    cb_buf notes = {0};
    cb_doc_cell(doc, change->string);
    cb_doc_cell(doc, cb_show_member(change, "before", unit).text);
    cb_doc_cell(doc, cb_show_member(change, "after", unit).text);
    cb_doc_cell(doc, relative ? cb_show_change(cb_member_number(change, "change_percent")).text
                              : cb_show_member(change, "change", unit).text);
    if (isnan(low)) {
        cb_doc_cell(doc, "-");
    } else if (isfinite(cb_member_number(change, "ci_low_percent"))) {
        cb_grid_addf(&doc->grid, "%s to %s",
                     cb_show_change(cb_member_number(change, "ci_low_percent")).text,
                     cb_show_change(cb_member_number(change, "ci_high_percent")).text);
    } else {
        cb_grid_addf(&doc->grid, "%s to %s", cb_show(low, unit).text, cb_show(high, unit).text);
    }
    if (low > 0 || high < 0) {
        cb_buf_puts(&notes, low > 0 ? "rose" : "fell");
    }
    if (cb_equal(cb_json_text(change, "basis"), "active_mean")) {
        cb_buf_join(&notes, ", ", "while active");
    }
    if (cb_member_number(change, "before_runs") < cb_member_number(comparison, "before_runs") ||
        cb_member_number(change, "after_runs") < cb_member_number(comparison, "after_runs")) {
        cb_buf_join(&notes, ", ", "not in every run");
    }
    if (cb_member_true(change, "unreliable")) {
        cb_buf_join(&notes, ", ", "many impossible values");
    }
    if (cb_member_number(change, "coverage") < 0.9) {
        cb_buf_join(&notes, ", ", "covers ");
        cb_buf_printf(&notes, "%.0f%%", cb_member_number(change, "coverage") * 100);
    }
    cb_doc_cell(doc, cb_buf_text(&notes));
    cb_buf_free(&notes);
}

/* Across vendors every mapping is shown; within one, only those that are not exact. */
static void put_fidelity(cb_document *doc, const cJSON *change, bool across) {
    static const char *const KEYS[CB_GROUPS][3] = {
        {"before_vendor", "before_fidelity", "before_caveat"},
        {"after_vendor", "after_fidelity", "after_caveat"}};
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        const char *fidelity = cb_json_text(change, KEYS[group][1]);
        const char *caveat = cb_json_text(change, KEYS[group][2]);
        const bool repeat =
            group == CB_AFTER && cb_equal(caveat, cb_json_text(change, KEYS[CB_BEFORE][2]));
        if (cb_given(fidelity) && (across || (!cb_equal(fidelity, "exact") && !repeat))) {
            cb_doc_write(doc, CB_DOC_ITEM, "%s on %s is %s%s%s", change->string,
                         cb_json_text(change, KEYS[group][0]), fidelity,
                         cb_given(caveat) ? ": " : "", caveat);
        }
    }
}

static void put_comparison(cb_document *doc, const cJSON *result, const cJSON *comparison) {
    const double before = cb_member_number(comparison, "before_runs");
    const double after = cb_member_number(comparison, "after_runs");
    const cJSON *changes = cb_member(comparison, "changes"), *change = NULL;
    cb_doc_write(doc, CB_DOC_HEADING, "%s: %.0f before, %.0f after",
                 cb_json_text(comparison, "title"), before, after);
    if (before < 2 || after < 2) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "An interval needs two runs on each side, so any change here may be noise.");
    } else {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "Intervals have %g%% confidence. One that includes 0 shows no change.",
                     cb_member_number(result, "confidence_percent"));
    }
    cb_doc_table(doc, "Metric|Before|After|Change|Interval|Notes");
    cJSON_ArrayForEach (change, changes) {
        put_change(doc, comparison, change);
    }
    cb_doc_end_table(doc);
    cJSON_ArrayForEach (change, changes) {
        if (!cb_equal(cb_json_text(change, "basis"), "per_frame")) {
            put_fidelity(doc, change, cb_member_true(comparison, "cross_vendor"));
        }
    }
}

void cb_render_comparison(const cJSON *result, cbridge_format format, bool colour, cb_buf *out) {
    cb_document doc = {.out = out, .format = format, .colour = colour};
    const cJSON *item = NULL;
    if (format == CBRIDGE_FORMAT_CSV) {
        put_csv(cb_member(result, "runs"), out);
        return;
    }
    cb_doc_write(&doc, CB_DOC_TITLE, "Before and after");
    cJSON_ArrayForEach (item, cb_member(result, "warnings")) {
        cb_doc_write(&doc, CB_DOC_ITEM, "%s", item->valuestring);
    }
    put_runs(&doc, cb_member(result, "runs"));
    cJSON_ArrayForEach (item, cb_member(result, "comparisons")) {
        put_comparison(&doc, result, item);
    }
    if (cJSON_GetArraySize(cb_member(result, "tests")) > 0) {
        cb_doc_write(&doc, CB_DOC_HEADING, "Tests");
    }
    cJSON_ArrayForEach (item, cb_member(result, "tests")) {
        cb_doc_write(&doc, CB_DOC_ITEM, "%s '%s' on %s: %s",
                     cb_member_true(item, "passed") ? "passed" : "FAILED",
                     cb_json_text(item, "test"), cb_json_text(item, "comparison"),
                     cb_json_text(item, "detail"));
    }
}
