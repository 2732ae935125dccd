#include "bridge/compare/stored.h"

#include "bridge/report/values.h"

#include <math.h>

enum { MAX_REPORT_BYTES = 16 << 20, MAX_FILE_BYTES = 512 << 20, HEAD_BYTES = 1 << 20 };

/* With the bytes of a byte order mark, which each file that was joined into one may bring. */
#define SPACE " \t\r\n\xef\xbb\xbf"

static cb_figure figure_in(const cJSON *json, cb_figure_list list, const char *name) {
    const bool ratio = cb_equal(cb_json_text(json, "kind"), "ratio");
    return (cb_figure){.list = list,
                       .name = name,
                       .instance = cb_json_text(json, "instance"),
                       .unit = cb_json_text(json, "unit"),
                       .kind = cb_json_text(json, "kind"),
                       .value = cb_member_number(json, ratio ? "active_mean" : "mean"),
                       .coverage = cb_member_number(json, "coverage"),
                       .plain_mean = cb_member_true(json, "plain_mean"),
                       .unreliable = cb_member_true(json, "unreliable"),
                       .cause = cb_json_text(json, "unreliable_cause"),
                       .unified = cb_member_true(json, "unified"),
                       .vendor = cb_json_text(json, "vendor"),
                       .fidelity = cb_json_text(json, "fidelity"),
                       .caveat = cb_json_text(json, "caveat"),
                       .source = cb_json_text(json, "source"),
                       .alignment = cb_json_text(json, "alignment"),
                       .alignment_assumed = cb_member_true(json, "alignment_assumed")};
}

/* The first rules kept the kernel's signals in their lists alone, and rails in mW. */
static void read_first_lists(const cJSON *json, cb_report_result *report) {
    static const char *const METRICS[CB_FIGURE_LISTS] = {[CB_FIGURE_CLOCK] = "gpu.clock.frequency",
                                                         [CB_FIGURE_MEMORY] = "gpu.memory.size",
                                                         [CB_FIGURE_TEMPERATURE] =
                                                             "thermal.temperature",
                                                         [CB_FIGURE_RAIL] = "power.rail"};
    for (cb_figure_list list = 0; list < CB_FIGURE_LISTS; list++) {
        const cJSON *row = NULL, *rows = METRICS[list] != NULL
                                             ? cb_member(json, cb_figure_list_key(list))
                                             : NULL;
        cJSON_ArrayForEach (row, rows) {
            const char *name = cb_json_text(row, list == CB_FIGURE_RAIL ? "raw_name" : "name");
            cb_figure figure = figure_in(
                row, list, cb_arena_printf(&report->arena, "%s [%s]", METRICS[list], name));
            figure.instance = name;
            figure.unit = list == CB_FIGURE_RAIL ? "W" : figure.unit;
            figure.value /= list == CB_FIGURE_RAIL ? 1e3 : 1;
            report->arena.failed |= !CB_PUSH(report->figures, figure);
        }
    }
}

static void read_figures(const cJSON *json, cb_report_result *report) {
    const cJSON *metric = NULL;
    cJSON_ArrayForEach (metric, cb_member(json, "metrics")) {
        cb_figure_list list = CB_FIGURE_LISTS - 1;
        while (list > CB_FIGURE_METRIC &&
               !cb_equal(cb_json_text(metric, "shown_in"), cb_figure_list_key(list))) {
            list--;
        }
        report->arena.failed |= metric->string != NULL &&
                                !CB_PUSH(report->figures, figure_in(metric, list, metric->string));
    }
    if (report->rules_version == 1) {
        read_first_lists(json, report);
    }
}

static void read_frames(const cJSON *json, cb_report_result *report) {
    const cJSON *frames = cb_member(json, "frames"), *app = cb_member(frames, "app");
    const cJSON *ms = cb_member(app, "frame_time_ms");
    report->frames =
        (cb_frame_figures){.source = cb_json_text(frames, "source"),
                           .count = cb_member_number(json, "app_frame_count"),
                           .jank_rate = cb_member_number(app, "jank_rate"),
                           .rate = cb_member_number(app, "frame_rate"),
                           .coverage = cb_member_number(app, "coverage"),
                           .refresh_rate_hz = cb_member_number(frames, "refresh_rate_hz"),
                           .target_ms = cb_member_number(frames, "target_ms"),
                           .time_ms = {cb_member_number(ms, "mean"), cb_member_number(ms, "p50"),
                                       cb_member_number(ms, "p90"), cb_member_number(ms, "p95"),
                                       cb_member_number(ms, "p99"), cb_member_number(ms, "max")}};
    if (report->rules_version == 1 && report->frames.count > 0) {
        report->frames.source = "frametimeline";
        report->frames.rate = cb_member_number(app, "presented") / (double)report->window_ns * 1e9;
    }
}

static cb_breakdown_group group_in(const cJSON *json, cb_arena *arena) {
    const cJSON *times = cb_member(json, "duration_ns"), *list = cb_member(json, "metrics"),
                *one = NULL;
    cb_breakdown_metric *metrics =
        cb_arena_alloc(arena, (size_t)cJSON_GetArraySize(list), sizeof *metrics);
    size_t count = 0;
    cJSON_ArrayForEach (one, list) {
        if (metrics != NULL && one->string != NULL) {
            metrics[count++] =
                (cb_breakdown_metric){.name = one->string,
                                      .unit = cb_json_text(one, "unit"),
                                      .total_unit = cb_json_text(one, "total_unit"),
                                      .mean = cb_member_number(one, "mean"),
                                      .per_span = cb_member_number(one, "per_span"),
                                      .shared = cb_member_number(one, "shared"),
                                      .coverage = cb_member_number(one, "coverage"),
                                      .unreliable = cb_member_true(one, "unreliable")};
        }
    }
    return (cb_breakdown_group){.name = cb_json_text(json, "name"),
                                .count = cb_member_number(json, "count"),
                                .duration_ns = {.mean = cb_member_number(times, "mean"),
                                                .p95 = cb_member_number(times, "p95")},
                                .metrics = {metrics, count}};
}

static void read_breakdown(const cJSON *json, cb_report_result *report) {
    const cJSON *group = NULL;
    report->breakdown_by = cb_json_text(json, "breakdown_by");
    cJSON_ArrayForEach (group, cb_member(json, "breakdown")) {
        report->arena.failed |= !CB_PUSH(report->breakdown, group_in(group, &report->arena));
    }
}

static void read_health(const cJSON *json, cb_report_result *report) {
    for (cb_quality quality = 0; quality <= CB_QUALITY_LOSS; quality++) {
        if (cb_equal(cb_json_text(json, "stats_quality_level"), cb_quality_name(quality))) {
            report->quality = quality;
        }
    }
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, cb_member(json, "health")) {
        report->truncated |= cb_equal(cb_json_text(item, "name"), "trace_cut_off");
    }
}

/* The report borrows its texts from `json`. */
static bool read_report(const cJSON *json, cb_report_result *report, cb_diag *diag) {
    const double rules = cb_member_number(json, "rules_version");
    const double window_ns = cb_member_number(json, "window_length_ns");
    if (cb_given(cb_json_text(json, "error"))) {
        return cb_fail(diag, "%s gave no report: %s", cb_json_text(json, "trace"),
                       cb_json_text(json, "error"));
    }
    if (cb_member_number(json, "format_version") > CB_REPORT_VERSION) {
        return cb_fail(diag, "this report is in a later format; update cbridge");
    }
    if (!(window_ns > 0 && window_ns < 0x1p63) || rules < 1 || rules > INT32_MAX) {
        return cb_fail(diag, "this is not what `cbridge report --format json` writes");
    }
    const cJSON *stages = cb_member(json, "stages");
    report->rules_version = isnan(rules) ? 1 : (int64_t)rules;
    report->window_ns = (int64_t)window_ns;
    report->trace = cb_json_text(json, "trace");
    report->device = cb_json_text(json, "device");
    report->android_build = cb_json_text(json, "android_build");
    report->counter_vendor = cb_json_text(json, "counter_vendor");
    report->config_hash = cb_json_text(json, "config_hash");
    report->app = cb_json_text(json, "app");
    report->window = cb_json_text(json, "window");
    report->window_source = cb_json_text(json, "window_source");
    report->stages_busy_percent = cb_member_number(stages, "busy_percent");
    report->stages_coverage = cb_member_number(stages, "coverage");
    report->gpu_rail_mw = cb_member_number(json, "avg_gpu_rail_mw");
    report->display_rail_mw = cb_member_number(json, "avg_display_rail_mw");
    report->battery_ua = cb_member_number(json, "avg_battery_current_ua");
    report->hottest_cel = cb_member_number(json, "hottest_zone_cel");
    report->thermal_status = cb_json_text(json, "thermal_status");
    report->usb_power_state = cb_json_text(json, "usb_power_state");
    read_health(json, report);
    read_frames(json, report);
    read_figures(json, report);
    read_breakdown(json, report);
    return !report->arena.failed || cb_fail_memory(diag);
}

bool cb_is_stored_report(const cb_input *input) {
    cb_buf head = {0};
    cb_diag ignored = {0};
    const char *text = cb_input_head(input, HEAD_BYTES, &head, &ignored) ? cb_buf_text(&head) : "";
    text += strspn(text, SPACE);
    const bool stored = cb_starts_with(text, "{\"trace\":") ||
                        ((*text == '{' || *text == '[') && strstr(text, "\"window_length_ns\""));
    cb_buf_free(&head);
    return stored;
}

bool cb_read_stored_reports(const cb_input *input, cb_stored_visitor *visit, void *user,
                            cb_diag *diag) {
    cb_buf file = {0};
    bool ok = cb_input_read(input, MAX_FILE_BYTES, &file, diag);
    const char *const text = cb_buf_text(&file), *at = text;
    /* One after another, or in an array as `jq -s` gathers them. */
    while (ok && (at += strspn(at, SPACE "[,]")) < text + file.size) {
        const size_t left = (size_t)(text + file.size - at);
        const char *start = at;
        cb_report_result report = cb_result_unknown();
        report.json = cJSON_ParseWithLengthOpts(
            start, left < MAX_REPORT_BYTES ? left : MAX_REPORT_BYTES, &at, false);
        if (report.json == NULL) {
            ok = cb_fail(diag, "not valid JSON, or over 16 MiB in one report; was it cut off?");
            start = at;
        }
        ok = ok && read_report(report.json, &report, diag) && visit(user, &report, diag);
        cb_result_free(&report);
        if (!ok) {
            size_t line = 1;
            for (const char *byte = text; byte < start; byte++) {
                line += *byte == '\n';
            }
            cb_prefix_error(diag, "%s: line %zu", input->name, line);
        }
    }
    cb_buf_free(&file);
    return ok;
}
