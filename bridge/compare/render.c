#include "bridge/compare/render.h"

#include "base/escape.h"
#include "bridge/report/analysis.h"
#include "bridge/report/document.h"
#include "bridge/report/values.h"

#include <math.h>

enum { COLUMNS = 15 };

typedef struct {
    const char *key, *title; /* in JSON and CSV, and for people */
    const char *text;        /* NULL where the column holds a number */
    double number;
} cell;

/* A run's row of the A/B table. */
typedef struct {
    cell cells[COLUMNS];
} ab_row;

static const char *either(const char *given, const char *read) {
    return cb_given(given) ? given : read;
}

static ab_row row_of(const cb_comparison *all, size_t index, const cbridge_compare_options *options,
                     cb_arena *arena) {
    const cb_run *run = &all->runs.items[index];
    const char *refresh =
        isfinite(run->refresh_hz) ? cb_arena_printf(arena, "%.0fhz", run->refresh_hz) : "";
    return (ab_row){
        {{"run_id", "Run", .text = cb_arena_printf(arena, "run-%03zu", index + 1)},
         {"group", "Group", .text = cb_group_name(run->group)},
         {"device", "Device", .text = run->device},
         {"brightness", "Brightness", .text = either(options->brightness, "")},
         {"refresh_rate", "Refresh", .text = either(options->refresh_rate, refresh)},
         {"network", "Network", .text = either(options->network, "")},
         {"thermal_state", "Thermal", .text = either(options->thermal_state, run->thermal_state)},
         {"usb_power_state", "USB", .text = either(options->usb_power, run->usb_power)},
         {"scenario_duration_ms", "Length ms", .number = run->duration_ms},
         {"avg_gpu_rail_mw", "GPU mW", .number = run->gpu_rail_mw},
         {"avg_display_rail_mw", "Display mW", .number = run->display_rail_mw},
         {"avg_battery_current_ua", "Battery uA", .number = run->battery_ua},
         {"jank_rate", "Jank rate", .number = run->jank_rate},
         {"frame_count", "Frames", .number = run->frame_count},
         {"confidence_notes", "Notes", .text = run->notes}}};
}

static void write_csv(const ab_row *rows, size_t count, cb_buf *out) {
    for (size_t i = 0; i < COLUMNS; i++) {
        cb_buf_printf(out, "%s%c", rows->cells[i].key, i + 1 < COLUMNS ? ',' : '\n');
    }
    for (const ab_row *row = rows; row < rows + count; row++) {
        for (size_t i = 0; i < COLUMNS; i++) {
            if (cb_given(row->cells[i].text)) {
                cb_escape_csv(out, row->cells[i].text);
            } else if (row->cells[i].text == NULL && isfinite(row->cells[i].number)) {
                cb_buf_printf(out, "%.10g", row->cells[i].number);
            }
            cb_buf_putc(out, i + 1 < COLUMNS ? ',' : '\n');
        }
    }
}

static void add_change(const cb_change *change, cJSON *json) {
    static const char *const BASES[] = {[CB_BASIS_VALUE] = "value",
                                        [CB_BASIS_MEAN] = "mean",
                                        [CB_BASIS_ACTIVE_MEAN] = "active_mean",
                                        [CB_BASIS_PER_SECOND] = "per_second",
                                        [CB_BASIS_PER_FRAME] = "per_frame"};
    static const char *const KEYS[CB_GROUPS][4] = {
        {"before_runs", "before_vendor", "before_fidelity", "before_caveat"},
        {"after_runs", "after_vendor", "after_fidelity", "after_caveat"}};
    const double low = change->step - change->margin, high = change->step + change->margin;
    cb_json_add_text(json, "unit", change->unit);
    cb_json_add_text(json, "basis", BASES[change->basis]);
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        const cb_quantity *quantity = change->of[group];
        cb_json_add_number(json, cb_group_name(group), cb_change_mean(change, group));
        cb_json_add_int(json, KEYS[group][0], (int64_t)change->runs[group].count);
        if (quantity != NULL && cb_given(quantity->fidelity)) {
            cb_json_add_text(json, KEYS[group][1], quantity->vendor);
            cb_json_add_text(json, KEYS[group][2], quantity->fidelity);
            cb_json_add_text(json, KEYS[group][3], quantity->caveat);
        }
    }
    cb_json_add_number(json, "change", change->step);
    cb_json_add_number(json, "change_percent", cb_change_percent(change, change->step));
    cb_json_add_number(json, "ci_low", low);
    cb_json_add_number(json, "ci_high", high);
    cb_json_add_number(json, "ci_low_percent", cb_change_percent(change, low));
    cb_json_add_number(json, "ci_high_percent", cb_change_percent(change, high));
    cb_json_add_number(json, "coverage", change->coverage);
    cJSON_AddBoolToObject(json, "unreliable", change->unreliable);
}

static void add_pairing(const cb_pairing *pair, cJSON *json) {
    cb_json_add_text(json, "title", pair->title);
    cb_json_add_text(json, "before_device", pair->devices[CB_BEFORE]);
    cb_json_add_text(json, "after_device", pair->devices[CB_AFTER]);
    cJSON_AddBoolToObject(json, "cross_vendor", pair->cross_vendor);
    cb_json_add_int(json, "before_runs", (int64_t)pair->run_count[CB_BEFORE]);
    cb_json_add_int(json, "after_runs", (int64_t)pair->run_count[CB_AFTER]);
    cJSON *changes = cJSON_AddObjectToObject(json, "changes");
    for (size_t i = 0; i < pair->changes.count; i++) {
        const cb_change *change = &pair->changes.items[i];
        add_change(change, cb_json_add_named(changes, change->name));
    }
}

static void write_json(const cb_comparison *all, const ab_row *rows, cb_buf *out) {
    cJSON *json = cJSON_CreateObject();
    cb_json_add_int(json, "format_version", CB_REPORT_VERSION);
    cJSON *list = cJSON_AddArrayToObject(json, "runs");
    for (size_t i = 0; i < all->runs.count; i++) {
        cJSON *run = cb_json_append_object(list);
        for (const cell *one = rows[i].cells; one < rows[i].cells + COLUMNS; one++) {
            if (one->text != NULL) {
                cb_json_add_text(run, one->key, one->text);
            } else {
                cb_json_add_number(run, one->key, one->number);
            }
        }
        cb_json_add_text(run, "trace", all->runs.items[i].trace);
    }
    cb_json_add_number(json, "confidence_percent", all->confidence * 100);
    list = cJSON_AddArrayToObject(json, "comparisons");
    for (size_t i = 0; i < all->pairings.count; i++) {
        add_pairing(&all->pairings.items[i], cb_json_append_object(list));
    }
    list = cJSON_AddArrayToObject(json, "warnings");
    for (size_t i = 0; i < all->warnings.count; i++) {
        cb_json_append_text(list, all->warnings.items[i]);
    }
    list = cJSON_AddArrayToObject(json, "tests");
    for (size_t i = 0; i < all->tests.count; i++) {
        const cb_test_result *result = &all->tests.items[i];
        cJSON *test = cb_json_append_object(list);
        cb_json_add_text(test, "test", result->test);
        cb_json_add_text(test, "comparison", result->pairing);
        cJSON_AddBoolToObject(test, "passed", result->passed);
        cb_json_add_text(test, "detail", result->detail);
    }
    cJSON_AddBoolToObject(json, "passed", all->failures == 0);
    cb_json_print(json, true, out);
    cJSON_Delete(json);
}

/* Columns that no run fills are left out. */
static void put_runs(cb_document *doc, const cb_comparison *all, const ab_row *rows) {
    bool used[COLUMNS] = {false};
    cb_buf headers = {0};
    for (size_t i = 0; i < COLUMNS; i++) {
        for (size_t run = 0; run < all->runs.count; run++) {
            const cell *one = &rows[run].cells[i];
            used[i] |= one->text != NULL ? cb_given(one->text) : isfinite(one->number);
        }
        cb_buf_printf(&headers, "%s|", used[i] ? rows->cells[i].title : "");
    }
    cb_buf_puts(&headers, "Trace");
    cb_doc_table(doc, cb_buf_text(&headers));
    for (size_t run = 0; run < all->runs.count; run++) {
        for (size_t i = 0; i < COLUMNS; i++) {
            const cell *one = &rows[run].cells[i];
            if (used[i]) {
                cb_doc_cell(doc, one->text != NULL ? either(one->text, "-")
                                                   : cb_show(one->number, "").text);
            }
        }
        cb_doc_cell(doc, all->runs.items[run].trace);
    }
    cb_doc_end_table(doc);
    cb_buf_free(&headers);
}

/* In percent, unless the mean before is 0. */
static cb_shown show_step(const cb_change *change, double step) {
    const double percent = cb_change_percent(change, step);
    return isfinite(percent) ? cb_show_change(percent) : cb_show(step, change->unit);
}

static void put_change(cb_document *doc, const cb_pairing *pair, const cb_change *change) {
    const double low = change->step - change->margin, high = change->step + change->margin;
    cb_buf notes = {0};
    cb_doc_cell(doc, change->name);
    cb_doc_cell(doc, cb_show(cb_change_mean(change, CB_BEFORE), change->unit).text);
    cb_doc_cell(doc, cb_show(cb_change_mean(change, CB_AFTER), change->unit).text);
    cb_doc_cell(doc, show_step(change, change->step).text);
    if (isnan(low)) {
        cb_doc_cell(doc, "-");
    } else {
        cb_grid_addf(&doc->grid, "%s to %s", show_step(change, low).text,
                     show_step(change, high).text);
    }
    cb_buf_puts(&notes, low > 0 ? "rose" : high < 0 ? "fell" : "");
    if (change->basis == CB_BASIS_ACTIVE_MEAN) {
        cb_buf_join(&notes, ", ", "while active");
    }
    if (change->runs[CB_BEFORE].count + change->runs[CB_AFTER].count < pair->runs.count) {
        cb_buf_join(&notes, ", ", "not in every run");
    }
    if (change->unreliable) {
        cb_buf_join(&notes, ", ", "many impossible values");
    }
    if (change->coverage < 0.9) {
        cb_buf_join(&notes, ", ", "covers ");
        cb_buf_printf(&notes, "%.0f%%", change->coverage * 100);
    }
    cb_doc_cell(doc, cb_buf_text(&notes));
    cb_buf_free(&notes);
}

/* Across vendors every mapping is shown; within one, only those that are not exact. */
static void put_fidelity(cb_document *doc, const cb_change *change, bool across) {
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        const cb_quantity *one = change->of[group], *before = change->of[CB_BEFORE];
        if (one == NULL || !cb_given(one->fidelity) || change->basis == CB_BASIS_PER_FRAME) {
            continue;
        }
        const bool repeat =
            one != before && before != NULL && cb_equal(one->caveat, before->caveat);
        if (across || (!cb_equal(one->fidelity, "exact") && !repeat)) {
            cb_doc_write(doc, CB_DOC_ITEM, "%s on %s is %s%s%s", change->name, one->vendor,
                         one->fidelity, cb_given(one->caveat) ? ": " : "", one->caveat);
        }
    }
}

static void put_pairing(cb_document *doc, const cb_pairing *pair, double confidence) {
    const size_t before = pair->run_count[CB_BEFORE], after = pair->run_count[CB_AFTER];
    cb_doc_write(doc, CB_DOC_HEADING, "%s: %zu before, %zu after", pair->title, before, after);
    if (before < 2 || after < 2) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "An interval needs two runs on each side, so any change here may be noise.");
    } else {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "Intervals have %g%% confidence. One that includes 0 shows no change.",
                     confidence * 100);
    }
    cb_doc_table(doc, "Metric|Before|After|Change|Interval|Notes");
    for (size_t i = 0; i < pair->changes.count; i++) {
        put_change(doc, pair, &pair->changes.items[i]);
    }
    cb_doc_end_table(doc);
    for (size_t i = 0; i < pair->changes.count; i++) {
        put_fidelity(doc, &pair->changes.items[i], pair->cross_vendor);
    }
}

static void write_document(cb_document *doc, const cb_comparison *all, const ab_row *rows) {
    cb_doc_write(doc, CB_DOC_TITLE, "Before and after");
    for (size_t i = 0; i < all->warnings.count; i++) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s", all->warnings.items[i]);
    }
    put_runs(doc, all, rows);
    for (size_t i = 0; i < all->pairings.count; i++) {
        put_pairing(doc, &all->pairings.items[i], all->confidence);
    }
    if (all->tests.count > 0) {
        cb_doc_write(doc, CB_DOC_HEADING, "Tests");
    }
    for (size_t i = 0; i < all->tests.count; i++) {
        const cb_test_result *result = &all->tests.items[i];
        cb_doc_write(doc, CB_DOC_ITEM, "%s '%s' on %s: %s", result->passed ? "passed" : "FAILED",
                     result->test, result->pairing, result->detail);
    }
}

void cb_render_comparison(const cb_comparison *all, const cbridge_compare_options *options,
                          cbridge_format format, bool colour, cb_buf *out) {
    cb_arena arena = {0};
    ab_row *rows = cb_arena_alloc(&arena, all->runs.count, sizeof *rows);
    for (size_t i = 0; rows != NULL && i < all->runs.count; i++) {
        rows[i] = row_of(all, i, options, &arena);
    }
    if (rows == NULL || arena.failed) {
        out->failed = true;
    } else if (format == CBRIDGE_FORMAT_CSV) {
        write_csv(rows, all->runs.count, out);
    } else if (format == CBRIDGE_FORMAT_JSON) {
        write_json(all, rows, out);
    } else {
        write_document(&(cb_document){.out = out, .format = format, .colour = colour}, all, rows);
    }
    cb_arena_free(&arena);
}
