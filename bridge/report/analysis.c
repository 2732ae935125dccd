#include "bridge/report/analysis.h"

#include "bridge/report/sections.h"
#include "bridge/report/stage_section.h"
#include "catalog/lookup.h"

#include <math.h>
#include <stdlib.h>

enum { SPARKLINE_BINS = 20, PAGE_BINS = 600 };

typedef struct {
    cb_health health;
    cb_signals signals;
    cb_stage_log stages;
} collectors;

static bool on_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    collectors *all = user;
    return cb_health_feed(&all->health, packet, diag) &&
           cb_signals_feed(&all->signals, packet, diag) &&
           cb_stage_log_feed(&all->stages, packet, diag);
}

static cb_window_range span_of(const cb_window *window) {
    return (cb_window_range){window->ranges.items[0].start_ns,
                             window->ranges.items[window->ranges.count - 1].end_ns};
}

static void add_view(cb_timeline *timeline, const char *name, cb_window_range range) {
    range.start_ns = cb_later(range.start_ns, timeline->bounds.start_ns);
    range.end_ns = cb_earlier(range.end_ns, timeline->bounds.end_ns);
    timeline->views[timeline->view_count++] = (cb_view){name, range};
}

static void set_timeline(cb_study *study, cb_window_range worst) {
    cb_timeline *timeline = &study->timeline;
    const cb_window_range span = span_of(&study->window);
    const int64_t margin_ns = cb_earlier(cb_range_ns(worst), CB_WINDOW_MAX_NS / 2) * 2;
    timeline->bounds = study->trace.bounds;
    timeline->window = &study->window;
    timeline->frame = study->evidence.judged ? worst : (cb_window_range){0};
    if (study->analysis->plots == CB_PLOT_SPARKLINES) {
        timeline->bins = SPARKLINE_BINS;
        add_view(timeline, "Window", span);
    } else if (study->analysis->plots == CB_PLOT_PAGE) {
        timeline->bins = PAGE_BINS;
        add_view(timeline, "Whole trace", timeline->bounds);
        if (cb_range_ns(span) < cb_range_ns(timeline->bounds)) {
            add_view(timeline, "Window", span);
        }
        if (margin_ns > 0 && cb_window_overlap(&study->window, worst.start_ns, worst.end_ns) > 0) {
            add_view(timeline, study->evidence.judged ? "Judged frame" : "Worst frame",
                     (cb_window_range){worst.start_ns - margin_ns, worst.end_ns + margin_ns});
        }
    }
}

/* Each view lists the parts of the window in it, joined where they share a bin. */
static void put_views(const cb_study *study) {
    const cb_timeline *timeline = &study->timeline;
    cJSON *views = cJSON_AddArrayToObject(study->json, "views");
    for (size_t i = 0; i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        const int64_t bin_ns = cb_view_bin_start(timeline, view, 1) - view->range.start_ns;
        cJSON *json = cb_json_append_object(views), *parts = cJSON_AddArrayToObject(json, "window");
        cb_json_add_text(json, "name", view->name);
        cb_json_add_number(json, "start", cb_study_ms(study, view->range.start_ns));
        cb_json_add_number(json, "end", cb_study_ms(study, view->range.end_ns));
        cb_json_add_number(json, "bin", (double)bin_ns / 1e6);
        const cb_window_range *ranges = study->window.ranges.items;
        const size_t count = study->window.ranges.count;
        for (size_t at = cb_window_next(&study->window, view->range.start_ns);
             at < count && ranges[at].start_ns < view->range.end_ns; at++) {
            cJSON *part = cb_json_append_object(parts);
            cb_json_add_number(part, "start", cb_study_ms(study, ranges[at].start_ns));
            while (at + 1 < count && ranges[at + 1].start_ns - ranges[at].end_ns < bin_ns) {
                at++;
            }
            cb_json_add_number(part, "end", cb_study_ms(study, ranges[at].end_ns));
        }
    }
}

static void put_window(const cb_study *study) {
    static const char *const SOURCES[] = {[CB_WINDOW_WHOLE] = "whole_trace",
                                          [CB_WINDOW_MANUAL] = "manual",
                                          [CB_WINDOW_JANK] = "frametimeline",
                                          [CB_WINDOW_MARKER] = "track_event",
                                          [CB_WINDOW_TRIGGER] = "trigger"};
    const cb_window_range span = span_of(&study->window);
    cJSON *json = study->json;
    cb_json_add_text(json, "window_source", SOURCES[study->analysis->window.kind]);
    cb_json_add_number(json, "window_start_ms", cb_study_ms(study, span.start_ns));
    cb_json_add_number(json, "window_end_ms", cb_study_ms(study, span.end_ns));
    cb_json_add_int(json, "window_start_ns", span.start_ns);
    cb_json_add_int(json, "window_end_ns", span.end_ns);
    cb_json_add_int(json, "window_length_ns", study->window.length_ns);
    cb_json_add_int(json, "window_parts", (int64_t)study->window.ranges.count);
    cb_json_add_int(json, "trace_start_ns", study->trace.bounds.start_ns);
    cb_json_add_int(json, "trace_end_ns", study->trace.bounds.end_ns);
    if (study->analysis->plots == CB_PLOT_PAGE) {
        put_views(study);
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

static void put_identity(cb_study *study, const cb_input *trace) {
    const cb_analysis *analysis = study->analysis;
    const cb_profile *profile = &analysis->device->profile;
    const char *fingerprint = study->trace.scan.system.fingerprint;
    const char *slash = strrchr(trace->name, '/'), *name = slash != NULL ? slash + 1 : trace->name;
    const char *dot = strrchr(name, '.');
    const char *build = cb_given(fingerprint) ? fingerprint : profile->build;
    cJSON *json = study->json;
    cb_json_add_int(json, "format_version", CB_REPORT_VERSION);
    cb_json_add_text(json, "trace", trace->name);
    cb_json_add_text(json, "trace_name",
                     dot != NULL && dot != name
                         ? cb_arena_span(&study->arena, name, (size_t)(dot - name))
                         : name);
    cb_json_add_text(json, "device",
                     cb_given(build) ? device_in(&study->arena, build) : profile->model);
    cb_json_add_text(json, "android_build", build);
    cb_json_add_text(json, "app", analysis->app);
    cb_json_add_text(json, "scenario",
                     cb_given(analysis->scenario) ? analysis->scenario : analysis->window.name);
}

static bool locate(cb_study *study, const cb_input *trace, cb_diag *diag) {
    cb_window_range worst;
    if (!cb_landmarks_window(&study->trace, study->analysis->catalog, &study->window,
                             &study->evidence.frame, diag)) {
        return false;
    }
    if (study->window.ranges.count == 0) {
        return cb_fail(diag,
                       "%s: has no events over any stretch of time, so there is nothing to report",
                       trace->name);
    }
    if (!cb_choose_frame(study, &worst, diag)) {
        return false;
    }
    set_timeline(study, worst);
    return true;
}

static bool write_sections(cb_study *study, collectors *all, const cb_input *trace, cb_diag *diag) {
    put_identity(study, trace);
    put_window(study);
    if (!cb_report_frames(study, diag) || !cb_report_metrics(study, diag) ||
        !cb_report_stages(study, &all->stages, diag) ||
        !cb_report_signals(study, &all->signals, diag)) {
        return false;
    }
    const char *vendor = study->evidence.vendor != NULL ? study->evidence.vendor->name : "";
    cb_json_add_text(study->json, "counter_vendor", vendor);
    /* A profiler of other processors can count for the GPU too, without saying whose GPU it is. */
    cb_json_add_text(study->json, "gpu_vendor",
                     cb_makes_gpus(study->analysis->catalog, vendor) ? vendor : "");
    cb_json_add_text(study->json, "gpu_model", study->evidence.gpu_title);
    cb_json_add_number(study->json, "percentile_error_percent", 100.0 / CB_METER_BUCKETS);
    cb_report_dsp(study);
    cb_report_health(study, &all->health, &all->signals, all->stages.decoder.dropped);
    cb_report_inventory(study, &all->health);
    cb_report_conclusions(study);
    return (!study->arena.failed && !study->timeline.arena.failed) || cb_fail_memory(diag);
}

cJSON *cb_analyze(const cb_analysis *analysis, const cb_input *trace, cb_diag *diag) {
    collectors all = {0};
    cb_study study = {.analysis = analysis,
                      .trace = {.spec = &analysis->window,
                                .app = analysis->app,
                                .on_packet = on_packet,
                                .user = &all},
                      .evidence = {.hottest_mean = NAN},
                      .json = cJSON_CreateObject()};
    const bool ok = cb_landmarks_scan(&study.trace, trace, diag) && locate(&study, trace, diag) &&
                    write_sections(&study, &all, trace, diag);
    cb_health_free(&all.health);
    cb_signals_free(&all.signals);
    cb_stage_log_free(&all.stages);
    cb_landmarks_free(&study.trace);
    cb_window_free(&study.window);
    cb_arena_free(&study.timeline.arena);
    cb_arena_free(&study.arena);
    free(study.evidence.clues.items);
    if (!ok) {
        cJSON_Delete(study.json);
    }
    return ok ? study.json : NULL;
}

cJSON *cb_analyze_file(const cb_analysis *analysis, const char *path, cb_diag *diag) {
    cb_input trace = {0};
    const bool open = cb_input_open(&trace, path, diag);
    cJSON *report = open ? cb_analyze(analysis, &trace, diag) : NULL;
    if (open && report == NULL && trace.size > 0 && !cb_is_trace(&trace)) {
        char cause[CB_MESSAGE_MAX];
        memcpy(cause, diag->message, sizeof cause);
        cb_clear_error(diag);
        cb_fail(diag, "%s; for a profiler's export, first run `cbridge normalize EXPORT -o TRACE`",
                cause);
    }
    cb_input_close(&trace);
    return report;
}
