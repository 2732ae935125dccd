#include "bridge/report/analysis.h"

#include "base/path.h"
#include "bridge/report/sections.h"

#include "catalog/lookup.h"

#include <math.h>
#include <stdlib.h>

enum { SPARKLINE_BINS = 20, PAGE_BINS = 1000 };

static bool on_packet(void *losses, const cb_packet *packet, cb_diag *diag) {
    return cb_losses_feed(losses, packet, diag);
}

static cb_range span_of(const cb_window *window) {
    return (cb_range){window->ranges.items[0].start_ns,
                      window->ranges.items[window->ranges.count - 1].end_ns};
}

static void add_view(cb_timeline *timeline, const char *name, cb_range range) {
    range.start_ns = cb_later(range.start_ns, timeline->bounds.start_ns);
    range.end_ns = cb_earlier(range.end_ns, timeline->bounds.end_ns);
    timeline->views[timeline->view_count++] = (cb_view){name, range};
}

static void set_timeline(cb_report *report, cb_range worst) {
    cb_timeline *timeline = &report->timeline;
    const cb_range span = span_of(&report->window);
    const int64_t margin_ns = cb_earlier(cb_range_ns(worst), CB_TIME_MAX_NS / 2) * 2;
    timeline->bounds = report->trace.bounds;
    timeline->window = &report->window;
    /* A buffer is shown well after it is drawn, when the GPU is at work on the next one. */
    const cb_frame *frame = &report->evidence.frame;
    timeline->frame = !report->evidence.judged ? (cb_range){0}
                      : frame->source == CB_FRAMES_BUFFERS && cb_range_ns(frame->work) > 0
                          ? frame->work
                          : worst;
    if (report->analysis->plots == CB_PLOT_SPARKLINES) {
        timeline->bins = SPARKLINE_BINS;
        add_view(timeline, "Window", span);
    } else if (report->analysis->plots == CB_PLOT_PAGE) {
        timeline->bins = PAGE_BINS;
        add_view(timeline, "Whole trace", timeline->bounds);
        if (cb_range_ns(span) < cb_range_ns(timeline->bounds)) {
            add_view(timeline, "Window", span);
        }
        if (margin_ns > 0 && cb_window_overlap(&report->window, worst.start_ns, worst.end_ns) > 0) {
            add_view(timeline, report->evidence.judged ? "Judged frame" : "Worst frame",
                     (cb_range){worst.start_ns - margin_ns, worst.end_ns + margin_ns});
        }
    }
}

/* Each view lists the parts of the window in it, joined where they share a bin. */
static void put_views(const cb_report *report) {
    const cb_timeline *timeline = &report->timeline;
    cJSON *views = cJSON_AddArrayToObject(report->json, "views");
    for (size_t i = 0; i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        const int64_t bin_ns = cb_view_bin_start(timeline, view, 1) - view->range.start_ns;
        cJSON *json = cb_json_append_object(views), *parts = cJSON_AddArrayToObject(json, "window");
        cb_json_add_text(json, "name", view->name);
        cb_json_add_number(json, "start", cb_report_ms(report, view->range.start_ns));
        cb_json_add_number(json, "end", cb_report_ms(report, view->range.end_ns));
        cb_json_add_number(json, "bin", (double)bin_ns / 1e6);
        const cb_range *ranges = report->window.ranges.items;
        const size_t count = report->window.ranges.count;
        for (size_t at = cb_window_next(&report->window, view->range.start_ns);
             at < count && ranges[at].start_ns < view->range.end_ns; at++) {
            cJSON *part = cb_json_append_object(parts);
            cb_json_add_number(part, "start", cb_report_ms(report, ranges[at].start_ns));
            while (at + 1 < count && ranges[at + 1].start_ns - ranges[at].end_ns < bin_ns) {
                at++;
            }
            cb_json_add_number(part, "end", cb_report_ms(report, ranges[at].end_ns));
        }
    }
}

static void put_window(cb_report *report) {
    static const char *const SOURCES[] = {[CB_WINDOW_WHOLE] = "whole_trace",
                                          [CB_WINDOW_MANUAL] = "manual",
                                          [CB_WINDOW_JANK] = "frametimeline",
                                          [CB_WINDOW_MARKER] = "track_event",
                                          [CB_WINDOW_TRIGGER] = "trigger"};
    const cb_range span = span_of(&report->window);
    cJSON *json = report->json;
    report->result.window_source = SOURCES[report->analysis->window.kind];
    report->result.window_ns = report->window.length_ns;
    report->result.window = cb_arena_text(&report->arena, report->analysis->window.text);
    cb_json_add_text(json, "window", report->result.window);
    cb_json_add_text(json, "window_source", report->result.window_source);
    cb_json_add_number(json, "window_start_ms", cb_report_ms(report, span.start_ns));
    cb_json_add_number(json, "window_end_ms", cb_report_ms(report, span.end_ns));
    cb_json_add_int(json, "window_start_ns", span.start_ns);
    cb_json_add_int(json, "window_end_ns", span.end_ns);
    cb_json_add_int(json, "window_length_ns", report->window.length_ns);
    cb_json_add_int(json, "window_parts", (int64_t)report->window.ranges.count);
    cb_json_add_int(json, "trace_start_ns", report->trace.bounds.start_ns);
    cb_json_add_int(json, "trace_end_ns", report->trace.bounds.end_ns);
    if (report->analysis->plots == CB_PLOT_PAGE) {
        put_views(report);
    }
}

/* A fingerprint reads brand/product/device:release/..., and this gives "brand/device". */
static const char *device_in(cb_arena *arena, const char *fingerprint) {
    const cb_strings parts =
        cb_split(arena, cb_arena_span(arena, fingerprint, strcspn(fingerprint, ":")), '/');
    return parts.count >= 2
               ? cb_arena_printf(arena, "%s/%s", parts.items[0], parts.items[parts.count - 1])
               : fingerprint;
}

static void put_identity(cb_report *report, const cb_input *trace) {
    const cb_analysis *analysis = report->analysis;
    const cb_profile *profile = &analysis->device->profile;
    const char *fingerprint = report->stream->source.trace.scan.system.fingerprint;
    const char *name = cb_base_name(trace->name);
    const char *dot = strrchr(name, '.');
    const char *build = cb_given(fingerprint) ? fingerprint : profile->build;
    cJSON *json = report->json;
    cb_report_result *result = &report->result;
    result->trace = cb_arena_text(&report->arena, trace->name);
    result->android_build = cb_arena_text(&report->arena, build);
    result->device = cb_given(build) ? device_in(&report->arena, result->android_build)
                                     : cb_arena_text(&report->arena, profile->model);
    result->app = cb_given(analysis->app) ? cb_arena_text(&report->arena, analysis->app) : "";
    cb_json_add_int(json, "format_version", CB_REPORT_VERSION);
    cb_json_add_int(json, "rules_version", result->rules_version);
    cb_json_add_text(json, "trace", result->trace);
    cb_json_add_text(json, "trace_name",
                     dot != NULL && dot != name
                         ? cb_arena_span(&report->arena, name, (size_t)(dot - name))
                         : name);
    cb_json_add_text(json, "device", result->device);
    cb_json_add_text(json, "android_build", build);
    cb_json_add_text(json, "app", analysis->app);
    cb_json_add_text(json, "scenario",
                     cb_given(analysis->scenario) ? analysis->scenario : analysis->window.name);
}

/* An export has no frames or markers. */
static bool locate(cb_report *report, const cb_input *trace, cb_diag *diag) {
    cb_range worst;
    if (!cb_landmarks_scan(&report->trace, report->stream, report->analysis->device, diag) ||
        !cb_landmarks_window(&report->trace, report->analysis->catalog, &report->window,
                             &report->evidence.frame, diag)) {
        return false;
    }
    if (report->window.ranges.count == 0) {
        return cb_fail(diag,
                       "%s: has no events over any stretch of time, so there is nothing to report",
                       trace->name);
    }
    if (!cb_choose_frame(report, &worst, diag)) {
        return false;
    }
    set_timeline(report, worst);
    return true;
}

static void put_conditions(const cb_report_result *result, cJSON *json) {
    cb_json_add_text(json, "counter_vendor", result->counter_vendor);
    cb_json_add_text(json, "config_hash", result->config_hash);
    cb_json_add_text(json, "stats_quality_level", cb_quality_name(result->quality));
    cJSON_AddBoolToObject(json, "truncated", result->truncated);
    cb_json_add_number(json, "avg_gpu_rail_mw", result->gpu_rail_mw);
    cb_json_add_number(json, "avg_display_rail_mw", result->display_rail_mw);
    cb_json_add_number(json, "avg_battery_current_ua", result->battery_ua);
    cb_json_add_number(json, "hottest_zone_cel", result->hottest_cel);
    cb_json_add_text(json, "usb_power_state", result->usb_power_state);
    cb_json_add_text(json, "thermal_status", result->thermal_status);
}

static bool write_sections(cb_report *report, cb_stage_totals *stages, cb_diag *diag) {
    put_identity(report, &report->stream->source.input);
    put_window(report);
    if (!cb_report_tracks(report, stages, diag)) {
        return false;
    }
    const char *vendor = report->evidence.vendor != NULL ? report->evidence.vendor->name : "";
    report->result.counter_vendor = vendor;
    /* A profiler of other processors can count for the GPU too, without saying whose GPU it is. */
    cb_json_add_text(report->json, "gpu_vendor",
                     cb_makes_gpus(report->analysis->catalog, vendor) ? vendor : "");
    cb_json_add_text(report->json, "gpu_model", report->evidence.gpu_title);
    cb_json_add_number(report->json, "percentile_error_percent", 100.0 / CB_HISTOGRAM_BUCKETS);
    cb_report_dsp(report);
    cb_report_health(report);
    cb_report_stages(report, stages);
    if (!cb_report_frames(report, diag)) {
        return false;
    }
    cb_report_inventory(report);
    put_conditions(&report->result, report->json);
    cb_report_conclusions(report);
    return (!report->arena.failed && !report->timeline.arena.failed) || cb_fail_memory(diag);
}

bool cb_analyze(const cb_analysis *analysis, cb_stream *stream, cb_report_result *result,
                cb_diag *diag) {
    cb_report report = {.analysis = analysis,
                        .stream = stream,
                        .trace = {.spec = &analysis->window,
                                  .app = analysis->app,
                                  .options = analysis->frames,
                                  .by = analysis->by,
                                  .on_packet = on_packet,
                                  .user = &report.losses},
                        .result = cb_result_unknown(),
                        .json = cJSON_CreateObject()};
    cb_stage_totals *stages = NULL;
    const bool ok =
        locate(&report, &stream->source.input, diag) &&
        ((stages = cb_stage_totals_new(&report)) != NULL ? write_sections(&report, stages, diag)
                                                         : cb_fail_memory(diag));
    if (stages != NULL) {
        cb_stage_totals_free(stages);
    }
    cb_losses_free(&report.losses);
    cb_landmarks_free(&report.trace);
    cb_window_free(&report.window);
    cb_arena_free(&report.timeline.arena);
    free(report.evidence.findings.items);
    *result = report.result;
    result->json = report.json;
    result->arena = report.arena;
    return ok;
}

bool cb_analyze_file(const cb_analysis *analysis, const char *path, cb_report_result *result,
                     cb_diag *diag) {
    cb_stream stream = {0};
    cbridge_source source = analysis->source != NULL ? *analysis->source : (cbridge_source){0};
    source.path = path;
    *result = cb_result_unknown();
    const bool ok = cb_source_open_alone(&stream.source, &source, analysis->catalog, diag) &&
                    cb_analyze(analysis, &stream, result, diag);
    cb_stream_close(&stream);
    return ok;
}
