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
