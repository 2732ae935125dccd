#include "bridge/report/result.h"

#include <math.h>
#include <stdlib.h>

cb_report_result cb_result_unknown(void) {
    const cb_frame_times no_times = {NAN, NAN, NAN, NAN, NAN, NAN};
    return (cb_report_result){.rules_version = CB_RULES_VERSION,
                              .trace = "",
                              .device = "",
                              .android_build = "",
                              .counter_vendor = "",
                              .config_hash = "",
                              .app = "",
                              .window_source = "",
                              .breakdown_by = "",
                              .window = "",
                              .frames = {"", NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, no_times, {0}},
                              .stages_busy_percent = NAN,
                              .stages_coverage = NAN,
                              .gpu_rail_mw = NAN,
                              .display_rail_mw = NAN,
                              .battery_ua = NAN,
                              .hottest_cel = NAN,
                              .thermal_status = "",
                              .usb_power_state = ""};
}

void cb_result_free(cb_report_result *result) {
    cJSON_Delete(result->json);
    free(result->figures.items);
    free(result->breakdown.items);
    cb_arena_free(&result->arena);
    *result = cb_result_unknown();
}

const char *cb_quality_name(cb_quality quality) {
    static const char *const NAMES[] = {"unknown", "ok", "warning", "data_loss"};
    return NAMES[quality];
}

const char *cb_trend_name(cb_trend trend) {
    static const char *const NAMES[] = {
        "unavailable", "insufficient_coverage", "no_baseline", "did_not_rise", "fell", "rose"};
    return NAMES[trend];
}

/* A whole number of a small unit must come back whole from its base unit. */
static double scaled(double value, double scale) {
    const double exact = value * scale;
    return scale != 1 && fabs(exact - round(exact)) <= fabs(exact) * 1e-14 ? round(exact) : exact;
}

void cb_figure_write(const cb_figure *figure, double scale, bool judged, cJSON *json) {
    const bool active = !isnan(figure->active_ns);
    cb_json_add_text(json, "kind", figure->kind);
    cb_json_add_number(json, "mean", scaled(figure->mean, scale));
    if (active) {
        cb_json_add_number(json, "active_mean", scaled(figure->active_mean, scale));
        cb_json_add_int(json, "active_ns", llround(fmin(figure->active_ns, 0x1p62)));
    }
    cb_json_add_number(json, "min", scaled(figure->min, scale));
    cb_json_add_number(json, "max", scaled(figure->max, scale));
    cb_json_add_number(json, "p50", scaled(figure->p50, scale));
    cb_json_add_number(json, "p95", scaled(figure->p95, scale));
    cb_json_add_int(json, "covered_ns", llround(fmin(figure->covered_ns, 0x1p62)));
    cb_json_add_number(json, "coverage", figure->coverage);
    cb_json_add_number(json, "rest_mean", scaled(figure->rest_mean, scale));
    if (active) {
        cb_json_add_number(json, "rest_active_mean", scaled(figure->rest_active_mean, scale));
    }
    cb_json_add_number(json, "change_percent", figure->change_percent);
    cb_json_add_text(json, "trend",
                     figure->unreliable ? "unreliable" : cb_trend_name(figure->trend));
    cb_json_add_int(json, "samples", (int64_t)figure->samples);
    cb_json_add_int(json, "implausible", (int64_t)figure->implausible);
    cJSON_AddBoolToObject(json, "unreliable", figure->unreliable);
    if (judged) {
        cb_json_add_number(json, "frame_mean", scaled(figure->frame_mean, scale));
        if (active) {
            cb_json_add_number(json, "frame_active_mean", scaled(figure->frame_active_mean, scale));
        }
        cb_json_add_text(json, "frame_trend", cb_trend_name(figure->frame_trend));
    }
}

const char *cb_figure_list_key(cb_figure_list list) {
    static const char *const KEYS[] = {"metrics", "gpu_frequency", "gpu_memory", "gpu_work_periods",
                                       "devfreq", "temperatures",  "rails",      "battery"};
    return KEYS[list];
}
