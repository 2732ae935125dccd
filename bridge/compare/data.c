#include "bridge/compare/data.h"

#include "base/escape.h"

#include <math.h>

static const char *either(const char *given, const char *read) {
    return cb_given(given) ? given : read;
}

cb_ab_row cb_ab_row_of(const cb_run *run, size_t index, const cbridge_compare_options *options,
                       cb_arena *arena) {
    const char *refresh =
        isfinite(run->refresh_hz) ? cb_arena_printf(arena, "%.0fhz", run->refresh_hz) : "";
    return (cb_ab_row){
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

void cb_write_ab_table(const cb_ab_row *rows, size_t count, cb_buf *out) {
    for (size_t i = 0; i < CB_AB_COLUMNS; i++) {
        cb_buf_printf(out, "%s%c", rows->cells[i].key, i + 1 < CB_AB_COLUMNS ? ',' : '\n');
    }
    for (const cb_ab_row *row = rows; row < rows + count; row++) {
        for (size_t i = 0; i < CB_AB_COLUMNS; i++) {
            if (cb_given(row->cells[i].text)) {
                cb_escape_csv(out, row->cells[i].text);
            } else if (row->cells[i].text == NULL && isfinite(row->cells[i].number)) {
                cb_buf_printf(out, "%.10g", row->cells[i].number);
            }
            cb_buf_putc(out, i + 1 < CB_AB_COLUMNS ? ',' : '\n');
        }
    }
}

static const char *effect_name(cb_effect effect) {
    static const char *const NAMES[] = {[CB_EFFECT_UNCHANGED] = "unchanged",
                                        [CB_EFFECT_BETTER] = "better",
                                        [CB_EFFECT_WORSE] = "worse",
                                        [CB_EFFECT_MIXED] = "mixed"};
    return NAMES[effect];
}

static void add_change(const cb_pairing *pair, const cb_change *change, cJSON *json) {
    static const char *const BASES[] = {[CB_BASIS_VALUE] = "value",
                                        [CB_BASIS_MEAN] = "mean",
                                        [CB_BASIS_ACTIVE_MEAN] = "active_mean",
                                        [CB_BASIS_PER_SECOND] = "per_second",
                                        [CB_BASIS_PER_FRAME] = "per_frame",
                                        [CB_BASIS_PER_SPAN] = "per_span"};
    static const char *const KEYS[CB_GROUPS][5] = {
        {"before_runs", "before_vendor", "before_fidelity", "before_caveat", "before_values"},
        {"after_runs", "after_vendor", "after_fidelity", "after_caveat", "after_values"}};
    const double low = change->step - change->margin, high = change->step + change->margin;
    cb_json_add_text(json, "unit", change->first->unit);
    cb_json_add_text(json, "basis", BASES[change->first->basis]);
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        const cb_quantity *quantity = change->of[group];
        cb_json_add_number(json, cb_group_name(group), cb_change_mean(change, group));
        cb_json_add_int(json, KEYS[group][0], (int64_t)change->runs[group].count);
        cJSON *values = cJSON_AddArrayToObject(json, KEYS[group][4]);
        for (size_t i = 0; i < pair->runs.count; i++) {
            if (pair->runs.items[i]->group == group && cb_change_counts(change, i)) {
                cJSON_AddItemToArray(values, cJSON_CreateNumber(change->by_run[i]->value));
            }
        }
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
    if (!isnan(change->shared)) {
        cb_json_add_number(json, "shared", change->shared);
    }
    cJSON_AddBoolToObject(json, "unreliable", change->unreliable);
    cb_json_add_text(json, "effect", effect_name(change->effect));
}

static void add_pairing(const cb_pairing *pair, cJSON *json) {
    cb_json_add_text(json, "title", pair->title);
    cb_json_add_text(json, "before_device", pair->devices[CB_BEFORE]);
    cb_json_add_text(json, "after_device", pair->devices[CB_AFTER]);
    cJSON_AddBoolToObject(json, "cross_vendor", pair->cross_vendor);
    cb_json_add_int(json, "before_runs", (int64_t)pair->run_count[CB_BEFORE]);
    cb_json_add_int(json, "after_runs", (int64_t)pair->run_count[CB_AFTER]);
    cb_json_add_text(json, "verdict", effect_name(pair->verdict));
    cJSON *changes = cJSON_AddObjectToObject(json, "changes");
    for (size_t i = 0; i < pair->changes.count; i++) {
        const cb_change *change = &pair->changes.items[i];
        add_change(pair, change, cb_json_add_named(changes, change->first->name));
    }
}

void cb_write_comparison(const cb_comparison *all, const cb_ab_row *rows, cb_buf *out) {
    static const char *const OUTCOMES[] = {"passed", "failed", "inconclusive", "missing"};
    cJSON *json = cJSON_CreateObject();
    cb_json_add_int(json, "format_version", CB_REPORT_VERSION);
    cJSON *list = cJSON_AddArrayToObject(json, "runs");
    for (size_t i = 0; i < all->runs.count; i++) {
        cJSON *run = cb_json_append_object(list);
        for (const cb_ab_cell *one = rows[i].cells; one < rows[i].cells + CB_AB_COLUMNS; one++) {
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
        cJSON_AddBoolToObject(test, "passed", result->outcome == CB_TEST_PASSED);
        cb_json_add_text(test, "outcome", OUTCOMES[result->outcome]);
        cb_json_add_text(test, "detail", result->detail);
    }
    cJSON_AddBoolToObject(json, "passed", all->failures == 0);
    cb_json_print(json, true, out);
    cJSON_Delete(json);
}
