/* Grades the evidence. docs/reports.md states these rules in words. */
#include "bridge/report/advice.h"
#include "bridge/report/levels.h"
#include "bridge/report/sections.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FINDINGS_PER_KIND = 4 };

typedef enum { MISSING, CORRELATED, STRONG } grade;
static const char *const GRADES[] = {"missing", "correlated", "strong"};

typedef struct {
    cb_report *report;
    const cb_report_evidence *log;
    const cb_finding *pressure; /* the one that speaks for the counters; NULL for none */
    cJSON *list;
    grade best;
    const char *scope; /* of the first conclusion that has one */
    bool counted;      /* a conclusion has counted the janky frames */
    bool mostly_idle;  /* the GPU is known to be, in the window and in the judged frame */
} grader;

typedef struct {
    cJSON *json, *evidence, *limits;
} conclusion;

#define SAY(judge, ...) cb_arena_printf(&(judge)->report->arena, __VA_ARGS__)

static conclusion conclude(grader *judge, const char *id, grade level, const char *text) {
    cJSON *json = cb_json_append_object(judge->list);
    cb_json_add_text(json, "id", id);
    cb_json_add_text(json, "grade", GRADES[level]);
    cb_json_add_text(json, "text", text);
    judge->best = level > judge->best ? level : judge->best;
    cb_advise(judge->report->json, id, judge->log->vendor);
    cJSON *evidence = cJSON_AddArrayToObject(json, "evidence");
    return (conclusion){json, evidence, cJSON_AddArrayToObject(json, "limits")};
}

/* A direction away from the GPU lifts the report's grade only if the GPU was observed too. */
static conclusion conclude_elsewhere(grader *judge, const char *id, const char *text) {
    const grade before = judge->best;
    const conclusion made = conclude(judge, id, CORRELATED, text);
    judge->best = judge->log->has[CB_SIGNAL_GPU_STAGES] ? judge->best : before;
    return made;
}

static void claim_scope(grader *judge, const char *scope) {
    judge->scope = judge->scope != NULL ? judge->scope : scope;
}

/* The strongest; NULL for none. */
static const cb_finding *first_finding(const grader *judge, cb_finding_kind kind) {
    for (size_t i = 0; i < judge->log->findings.count; i++) {
        if (judge->log->findings.items[i].kind == kind) {
            return &judge->log->findings.items[i];
        }
    }
    return NULL;
}

static bool has_finding(const grader *judge, cb_finding_kind kind) {
    return first_finding(judge, kind) != NULL;
}

static void cite(const grader *judge, conclusion made, cb_finding_kind kind) {
    size_t cited = 0;
    for (size_t i = 0; i < judge->log->findings.count && cited < FINDINGS_PER_KIND; i++) {
        if (judge->log->findings.items[i].kind == kind &&
            !(judge->log->findings.items[i].needs_load && judge->mostly_idle)) {
            cb_json_append_once(made.evidence, judge->log->findings.items[i].text);
            cited++;
        }
    }
}

static void cite_frame(grader *judge, conclusion made) {
    const cb_frame *frame = &judge->log->frame;
    const int64_t took_ns = cb_range_ns(frame->actual), budget_ns = cb_range_ns(frame->expected);
    const int64_t late_ns = frame->actual.end_ns - frame->expected.end_ns;
    const char *took = took_ns > 0 ? SAY(judge, "took %s", cb_show_ns((double)took_ns).text)
                                   : "did not end in the trace";
    const char *ending = took_ns <= 0 || budget_ns <= 0
                             ? ""
                             : SAY(judge, " of a %s budget, and ended %s %s its deadline",
                                   cb_show_ns((double)budget_ns).text,
                                   cb_show(fabs((double)late_ns) / 1e6, "ms").text,
                                   late_ns > 0 ? "after" : "before");
    cb_buf types = {0};
    cb_frame_put_jank(frame, &types);
    cb_json_append_text(made.evidence, SAY(judge, "frame %" PRId64 " of %s %s%s: %s", frame->token,
                                           cb_report_process(judge->report, frame->pid), took,
                                           ending, cb_buf_text(&types)));
    cb_buf_free(&types);
}

static void cite_threads(grader *judge, conclusion made) {
    static const char *const NAMES[] = {"the main thread", "RenderThread"};
    static const char *const VERDICTS[] = {"", "within the budget", "and ended past the deadline",
                                           "over the budget"};
    for (cb_thread thread = 0; thread < CB_THREADS; thread++) {
        if (judge->log->threads[thread] != CB_BUDGET_UNKNOWN) {
            cb_json_append_text(
                made.evidence,
                SAY(judge, "%s took %s, %s", NAMES[thread],
                    cb_show_ns((double)judge->log->frame.threads[thread].busy_ns).text,
                    VERDICTS[judge->log->threads[thread]]));
        }
    }
}

static bool cpu_was_late(const cb_report_evidence *log) {
    return log->threads[CB_THREAD_MAIN] > CB_BUDGET_WITHIN ||
           log->threads[CB_THREAD_RENDER] > CB_BUDGET_WITHIN;
}

static int64_t start_delay_ns(const cb_frame *frame) {
    return cb_later(0, frame->actual.start_ns - frame->expected.start_ns);
}

static const char FENCE_LIMIT[] =
    "the GPU's time is a proxy: only the work left after the app queued a frame is seen";

static void cite_fence(grader *judge, conclusion made) {
    const cb_frame *frame = &judge->log->frame;
    if (frame->fenced) {
        cb_json_append_text(
            made.evidence,
            SAY(judge, "once the frame was queued, it waited %s for the GPU%s",
                cb_show((double)cb_range_ns(frame->gpu) / 1e6, "ms").text,
                frame->cause == CB_CAUSE_CPU ? ", so the GPU is not the cause" : ""));
    }
}

static void conclude_cpu(grader *judge) {
    const cb_frame *frame = &judge->log->frame;
    const bool threads = cpu_was_late(judge->log);
    if (judge->log->judged && (threads || frame->cause == CB_CAUSE_CPU)) {
        const conclusion made = conclude_elsewhere(
            judge, threads ? "cpu_late" : "cpu_bound",
            threads ? "The app's own threads missed the deadline, so the frame was late before the "
                      "GPU could finish it."
                    : "The CPU queued this frame late, before the GPU could finish it.");
        cite_frame(judge, made);
        cite_threads(judge, made);
        cite_fence(judge, made);
        const int64_t delay_ns = start_delay_ns(frame);
        if (delay_ns > 0 && cb_range_ns(frame->expected) > 0) {
            cb_json_append_text(made.evidence,
                                SAY(judge, "the frame started %s after it was due to",
                                    cb_show_ns((double)delay_ns).text));
        }
        cb_json_append_text(made.limits,
                            !threads ? FENCE_LIMIT
                                     : "slices show elapsed time, which includes any wait for a "
                                       "CPU, a lock or a buffer");
        claim_scope(judge, "app_cpu_direction");
    }
}

static void conclude_composition(grader *judge) {
    if (judge->log->judged && judge->log->display > CB_BUDGET_WITHIN) {
        const conclusion made = conclude_elsewhere(
            judge, "composition", "SurfaceFlinger or the display was late with this frame.");
        cite_frame(judge, made);
        cite_fence(judge, made);
        if (judge->log->frame.source == CB_FRAMES_TIMELINE) {
            cb_json_append_text(made.evidence, SAY(judge, "SurfaceFlinger's frame %" PRId64 " %s",
                                                   judge->log->frame.display_token,
                                                   judge->log->display == CB_BUDGET_OVER
                                                       ? "was over its budget"
                                                       : "ended past its deadline"));
        }
        claim_scope(judge, "composition_direction");
    }
}

/* The frame's own GPU work fits its budget, and would have been on time but for `lost_ns`. */
static bool excused_by(const cb_report_evidence *log, int64_t lost_ns) {
    return log->own_stages.late && !log->own_stages.fills &&
           lost_ns >= log->own_stages.end_ns - cb_frame_work_budget(&log->frame).end_ns;
}

/* Every link that a strong conclusion needs and this trace lacks. */
static cJSON *broken_links(const grader *judge) {
    const cb_report_evidence *log = judge->log;
    const struct {
        bool broken;
        const char *why;
    } links[] = {
        {(log->frame.jank & CB_JANK_APP) == 0,
         log->frame.source == CB_FRAMES_TIMELINE
             ? "FrameTimeline does not blame the app for this frame"
             : "only FrameTimeline knows a frame's true deadline"},
        {log->frame.cause == CB_CAUSE_CPU && !cpu_was_late(log), "the frame was queued late"},
        {log->threads[CB_THREAD_MAIN] == CB_BUDGET_UNKNOWN ||
             log->threads[CB_THREAD_RENDER] == CB_BUDGET_UNKNOWN,
         "without main thread and RenderThread slices, the CPU is not ruled out"},
        {cpu_was_late(log), "the app's threads were late first"},
        {log->display == CB_BUDGET_UNKNOWN,
         "SurfaceFlinger's frame is not in the trace, or not timed"},
        {log->display > CB_BUDGET_WITHIN, "SurfaceFlinger was late too"},
        {!log->own_stages.late, "the late stages are not linked to the frame's process"},
        {excused_by(log, start_delay_ns(&log->frame) + log->all_stages.busy_ns -
                             log->own_stages.busy_ns),
         "a late start, or other work on the GPU, accounts for all of the delay"},
        {log->stages_assumed, "the stages' place in time is assumed, or not known closely enough"},
        {judge->pressure == NULL, log->has[CB_SIGNAL_GPU_COUNTERS]
                                      ? "no GPU counter shows which part was under pressure"
                                      : "the trace has no GPU counters"},
        {judge->pressure != NULL && judge->pressure->doubt != NULL,
         judge->pressure != NULL ? judge->pressure->doubt : ""},
        {judge->report->result.quality == CB_QUALITY_LOSS, "the trace lost data"},
    };
    cJSON *broken = cJSON_CreateArray();
    for (size_t i = 0; i < CB_COUNT_OF(links); i++) {
        if (links[i].broken) {
            cb_json_append_text(broken, links[i].why);
        }
    }
    return broken;
}

static void cite_pressure(grader *judge, conclusion made) {
    if (judge->pressure != NULL) {
        cb_json_append_text(made.evidence, judge->pressure->text);
        cb_advise(judge->report->json, judge->pressure->pressure, judge->log->vendor);
    }
    cite(judge, made, CB_FINDING_PRESSURE);
    cite(judge, made, CB_FINDING_LOAD);
    cite(judge, made, CB_FINDING_BOOST);
    cite(judge, made, CB_FINDING_SLOWDOWN);
    cite(judge, made, CB_FINDING_SUPPORT);
}

static void conclude_gpu(grader *judge) {
    const cb_report_evidence *log = judge->log;
    const cb_stage_work *work = log->own_stages.late ? &log->own_stages : &log->all_stages;
    cJSON *broken = broken_links(judge);
    const bool strong = broken != NULL && broken->child == NULL;
    const conclusion made = conclude(
        judge, "gpu_late", strong ? STRONG : CORRELATED,
        strong && judge->pressure != NULL
            ? SAY(judge, "The app's GPU work made this frame late, under %s pressure.",
                  judge->pressure->pressure)
            : "GPU work coincides with the late frame, but is not shown to have caused it.");
    if (!cJSON_ReplaceItemInObjectCaseSensitive(made.json, "limits", broken)) {
        cJSON_Delete(broken);
    }
    cite_frame(judge, made);
    cite_threads(judge, made);
    cite_fence(judge, made);
    if (log->display == CB_BUDGET_WITHIN) {
        cb_json_append_text(made.evidence, "SurfaceFlinger was on time");
    }
    const int64_t past_ns = work->end_ns - cb_frame_work_budget(&log->frame).end_ns;
    cb_json_append_text(made.evidence,
                        SAY(judge, "%s ran for %s of the frame, and ended %s %s the deadline",
                            log->own_stages.late ? "this process's GPU stages" : "GPU stages",
                            cb_show_ns((double)work->busy_ns).text,
                            cb_show_ns((double)llabs(past_ns)).text,
                            past_ns > 0 ? "after" : "before"));
    cite_pressure(judge, made);
    claim_scope(judge, strong ? "gpu_direction" : "gpu_correlation_only");
}

static void conclude_fence(grader *judge) {
    const conclusion made = conclude(
        judge, "gpu_bound", CORRELATED,
        judge->pressure != NULL
            ? SAY(judge, "The GPU finished this frame late, and its counters point to %s pressure.",
                  judge->pressure->pressure)
            : "The GPU finished this frame late.");
    cite_frame(judge, made);
    cite_fence(judge, made);
    cite_pressure(judge, made);
    cb_json_append_text(made.limits, FENCE_LIMIT);
    claim_scope(judge, "gpu_correlation_only");
}

/* The most common cause among all of the window's janky frames. */
static void conclude_causes(grader *judge) {
    static const struct {
        const char *id, *how;
    } CAUSES[] = {[CB_CAUSE_UNKNOWN] = {"", "of unknown cause"},
                  [CB_CAUSE_GPU] = {"gpu_bound_frames", "finished late by the GPU"},
                  [CB_CAUSE_CPU] = {"cpu_bound_frames", "queued late by the CPU"},
                  [CB_CAUSE_DISPLAY] = {"display_bound_frames", "shown late by the display"}};
    const cb_frame_figures *frames = &judge->report->result.frames;
    cb_frame_cause most = CB_CAUSE_GPU;
    for (cb_frame_cause cause = CB_CAUSE_GPU; cause < CB_CAUSES; cause++) {
        most = frames->bound[cause] > frames->bound[most] ? cause : most;
    }
    const int64_t count = frames->bound[most];
    if (count == 0 || count < frames->bound[CB_CAUSE_UNKNOWN] ||
        (judge->log->judged && frames->janky < 2)) {
        return;
    }
    const char *text =
        (double)count < frames->janky
            ? SAY(judge, "%.0f of %.0f frames were janky, and %" PRId64 " of them %s %s.",
                  frames->janky, frames->count, count, count == 1 ? "was" : "were",
                  CAUSES[most].how)
            : SAY(judge, "%.0f of %.0f frames %s janky, %s.", frames->janky, frames->count,
                  count == 1 ? "was" : "were", CAUSES[most].how);
    const conclusion made = most == CB_CAUSE_GPU
                                ? conclude(judge, CAUSES[most].id, CORRELATED, text)
                                : conclude_elsewhere(judge, CAUSES[most].id, text);
    for (cb_frame_cause cause = 0; cause < CB_CAUSES; cause++) {
        if (frames->bound[cause] > 0 && (double)count < frames->janky) {
            cb_json_append_text(
                made.evidence, SAY(judge, "%s: %" PRId64, CAUSES[cause].how, frames->bound[cause]));
        }
    }
    if (most == CB_CAUSE_GPU) {
        cb_json_append_text(made.limits, FENCE_LIMIT);
    }
    judge->counted = true;
}

static void conclude_trend(grader *judge) {
    const cb_report_evidence *log = judge->log;
    const conclusion made = conclude(
        judge, "hardware_trend", CORRELATED,
        judge->pressure != NULL ? SAY(judge, "GPU counters point to %s pressure in this window.",
                                      judge->pressure->pressure)
                                : "Hardware clocks or load changed with this window.");
    cite_pressure(judge, made);
    cite(judge, made, CB_FINDING_OTHER_CLOCK);
    cb_json_append_text(made.limits,
                        !log->has[CB_SIGNAL_GPU_STAGES]
                            ? "without GPU stages, this does not show that the GPU delayed a frame"
                        : log->judged
                            ? "no GPU stages are seen to fill the frame or run past its deadline"
                            : "this is not tied to any one late frame");
    if (judge->pressure != NULL && judge->pressure->doubt != NULL) {
        cb_json_append_text(made.limits, judge->pressure->doubt);
    }
}

static void conclude_boost(grader *judge) {
    const cb_report_evidence *log = judge->log;
    if (log->judged && judge->best < STRONG && !cpu_was_late(log) &&
        log->frame.cause <= CB_CAUSE_GPU && has_finding(judge, CB_FINDING_BOOST)) {
        const conclusion made = conclude(judge, "slow_after_boost", CORRELATED,
                                         "The frame was late although the GPU's clock rose.");
        cite_frame(judge, made);
        cite(judge, made, CB_FINDING_BOOST);
        cite(judge, made, CB_FINDING_OTHER_CLOCK);
        cite(judge, made, CB_FINDING_THERMAL);
        cb_json_append_text(made.limits,
                            "frequency is a policy's choice, not utilization: the GPU, "
                            "memory, composition and heat all remain possible");
    }
}

static void conclude_from(grader *judge, cb_finding_kind kind, const char *id, const char *text,
                          const char *limit) {
    if (has_finding(judge, kind)) {
        const conclusion made = conclude(judge, id, CORRELATED, text);
        cite(judge, made, kind);
        cb_json_append_text(made.limits, limit);
    }
}

/* A clock also falls when there is little to do, which is no throttling. */
static bool conclude_throttling(grader *judge) {
    const bool told = has_finding(judge, CB_FINDING_GPU_THROTTLE);
    const bool fell = has_finding(judge, CB_FINDING_SLOWDOWN);
    if (!told && (judge->mostly_idle || !fell || !has_finding(judge, CB_FINDING_THERMAL))) {
        return false;
    }
    const conclusion made = conclude(judge, "gpu_throttled", CORRELATED,
                                     told ? "The GPU was throttled: the kernel capped its clock."
                                          : "The GPU was probably throttled: its clock fell while "
                                            "the device was hot or warming.");
    cite(judge, made, CB_FINDING_GPU_THROTTLE);
    cite(judge, made, CB_FINDING_SLOWDOWN);
    cite(judge, made, CB_FINDING_THERMAL);
    cb_json_append_text(made.limits, told
                                         ? "this does not show that the cap delayed a frame"
                                         : "a power limit or the governor can lower the clock too");
    return true;
}

static bool conclude_contention(grader *judge) {
    const bool by_gpu = has_finding(judge, CB_FINDING_GPU_TRAFFIC);
    if (!has_finding(judge, CB_FINDING_DSP_STALL) ||
        !(by_gpu || has_finding(judge, CB_FINDING_OTHER_TRAFFIC))) {
        return false;
    }
    const conclusion made = conclude(judge, "npu_bandwidth", CORRELATED,
                                     SAY(judge, "The NPU slowed as %s took memory bandwidth.",
                                         by_gpu ? "the GPU" : "another client"));
    cite(judge, made, CB_FINDING_DSP_STALL);
    cite(judge, made, CB_FINDING_GPU_TRAFFIC);
    cite(judge, made, CB_FINDING_OTHER_TRAFFIC);
    cb_json_append_text(
        made.limits,
        "other work on the NPU could stall it as well; run the model with and without that load");
    if (judge->log->dsp_time_assumed) {
        cb_json_append_text(made.limits,
                            "the NPU's place in time is assumed, or not known closely enough");
    }
    return true;
}

static void conclude_duty(grader *judge) {
    const cb_finding *busiest = first_finding(judge, CB_FINDING_DSP_DUTY);
    if (busiest == NULL) {
        return;
    }
    const conclusion made =
        conclude(judge, "npu_duty", MISSING,
                 SAY(judge, "The NPU's %s%s.", busiest->text,
                     judge->log->dsp_seen_free ? ", and was not throttled" : ""));
    for (const cb_finding *each = busiest + 1;
         each < judge->log->findings.items + judge->log->findings.count; each++) {
        if (each->kind == CB_FINDING_DSP_DUTY) {
            cb_json_append_text(made.evidence, SAY(judge, "its %s", each->text));
        }
    }
    cite(judge, made, CB_FINDING_DSP_STALL);
    cb_json_append_text(made.limits, cb_report_figure(judge->report, "dsp.clock.frequency") == NULL
                                         ? "a duty needs dsp.clock.frequency as well"
                                         : "a unit that waits for memory counts as running");
    if (!judge->log->dsp_seen_free && !has_finding(judge, CB_FINDING_DSP_THROTTLE)) {
        cb_json_append_text(made.limits, "no counter of throttling was recorded");
    }
}

static void conclude_power(grader *judge, bool throttled) {
    conclude_from(judge, CB_FINDING_RAIL, "power_trend", "Power rose with this window.",
                  "a rail measures a subsystem for the whole device, not one app's use");
    if (!throttled) {
        conclude_from(judge, CB_FINDING_THERMAL, "thermal_trend", "The device was hot or warming.",
                      "a temperature does not show that a clock was capped");
    }
    conclude_from(judge, CB_FINDING_MEMORY, "gpu_memory", "GPU memory use is high.",
                  "memory in use is neither bandwidth nor GPU activity");
}

/* Why a key signal says nothing about this window; NULL when it does. */
static const char *gap_in(grader *judge, cb_signal signal, const char *title) {
    const cb_report_evidence *log = judge->log;
    if (!log->has[signal]) {
        return SAY(judge, "no %s: %s", title, log->absent[signal].detail);
    }
    if (signal == CB_SIGNAL_FRAMES) {
        return log->judged || judge->report->result.frames.count > 0
                   ? NULL
                   : "the trace has frames, but no frame of the app in this window";
    }
    if (signal == CB_SIGNAL_GPU_STAGES && log->judged) {
        return log->all_stages.busy_ns == 0 ? "the trace has GPU stages, but none in this frame"
               : cb_range_ns(log->frame.expected) == 0
                   ? "the frame has no deadline to hold its GPU stages against"
                   : NULL;
    }
    if (signal == CB_SIGNAL_GPU_STAGES) {
        return log->stage_count == 0 ? "the trace has GPU stages, but none in this window" : NULL;
    }
    return log->counters > CB_TREND_SPARSE ? NULL
           : log->counters_unreliable
               ? "the GPU counters are unreliable"
               : "no GPU counter that can show pressure covers enough of the window";
}

static void conclude_unreliable(grader *judge) {
    const cb_report_result *result = &judge->report->result;
    size_t count = 0;
    for (size_t i = 0; i < result->figures.count; i++) {
        count += result->figures.items[i].unreliable &&
                 result->figures.items[i].list == CB_FIGURE_METRIC;
    }
    if (count == 0) {
        return;
    }
    const conclusion made = conclude(judge, "unreliable", MISSING,
                                     SAY(judge, "%zu %s unreliable, and no evidence.", count,
                                         count == 1 ? "metric is" : "metrics are"));
    for (size_t i = 0; i < result->figures.count; i++) {
        if (result->figures.items[i].unreliable &&
            result->figures.items[i].list == CB_FIGURE_METRIC) {
            cb_json_append_once(made.evidence, result->figures.items[i].cause);
        }
    }
}

/* Only what this user can do: a signal that is there, or that the device lacks, is not asked for.
 */
static void advise_on_gap(grader *judge, cb_signal signal) {
    const cb_report_evidence *log = judge->log;
    cJSON *json = judge->report->json;
    const cb_absence_cause cause = log->absent[signal].cause;
    if (log->has[signal] || cause == CB_ABSENT_UNSUPPORTED) {
        return;
    }
    if (judge->report->stream->source.reader != NULL) {
        cb_advise_tool(json, "cbridge merge",
                       "put this export into a trace of the same run that has frames");
    } else if (cause == CB_ABSENT_NO_DATA || cause == CB_ABSENT_NAME_MISMATCH) {
        cb_advise_tool(json, "cbridge doctor",
                       "find out why the phone did not send all that was asked for");
    } else {
        cb_advise_tool(json, "cbridge record",
                       cause == CB_ABSENT_DATA_LOSS
                           ? "record for less time, so that nothing is lost"
                           : "record what is missing too (--preset gpu_counter_lab)");
    }
}

static void conclude_gaps(grader *judge) {
    static const struct {
        cb_signal signal;
        const char *title;
    } KEY[] = {{CB_SIGNAL_FRAMES, "frames"},
               {CB_SIGNAL_GPU_STAGES, "GPU stages"},
               {CB_SIGNAL_GPU_COUNTERS, "GPU counters"}};
    const cb_frame_figures *frames = &judge->report->result.frames;
    const bool answered = judge->log->judged
                              ? judge->log->frame.fenced
                              : frames->count > 0 && frames->bound[CB_CAUSE_UNKNOWN] == 0;
    conclusion made = {0};
    for (size_t i = 0; i < CB_COUNT_OF(KEY) && judge->best < STRONG; i++) {
        const char *gap = gap_in(judge, KEY[i].signal, KEY[i].title);
        if (gap != NULL && made.json == NULL) {
            made = conclude(judge, "missing_evidence", MISSING,
                            answered ? "This trace cannot show what the GPU spent its time on."
                                     : "This trace cannot show whether the GPU delayed a frame.");
            cb_json_append_text(made.limits, "a missing track does not show that all is well");
        }
        if (gap != NULL) {
            cb_json_append_text(made.evidence, gap);
            advise_on_gap(judge, KEY[i].signal);
        }
    }
}

/* What is so, where nothing stands out. */
static void conclude_levels(grader *judge, bool complete) {
    const cb_report_evidence *log = judge->log;
    const bool whole = judge->report->analysis->window.kind == CB_WINDOW_WHOLE;
    const char *levels = cb_levels_sentence(judge->report, !judge->counted);
    if (!cb_given(levels) && !complete && cb_levels_list(judge->report, true, NULL) == 0) {
        return;
    }
    const conclusion made =
        conclude(judge,
                 whole      ? "levels"
                 : complete ? "no_direction"
                            : "steady",
                 MISSING,
                 complete && log->judged
                     ? "Frames, stages and counters were recorded, and show no GPU direction."
                 : cb_given(levels) ? levels
                                    : "These are the levels.");
    if (log->judged) {
        cite_frame(judge, made);
        if (log->has[CB_SIGNAL_GPU_STAGES]) {
            cb_json_append_text(made.evidence,
                                SAY(judge, "GPU stages ran for %s of the frame",
                                    cb_show_ns((double)log->all_stages.busy_ns).text));
        }
    }
    cb_levels_list(judge->report, !cb_given(levels), made.evidence);
    if (!whole && log->counters == CB_TREND_NO_BASELINE) {
        cb_json_append_text(made.limits, "the counters have too little outside the window to "
                                         "show a rise; choose a shorter one");
    }
}

static int by_strength(const void *left, const void *right) {
    const cb_finding *a = left, *b = right;
    return a->strength != b->strength ? (a->strength < b->strength ? 1 : -1)
                                      : strcmp(a->text, b->text);
}

/* Many counters rise together in a busy frame, so its longest class of stage breaks the tie. */
static const cb_finding *leading_pressure(const grader *judge) {
    const cb_report_evidence *log = judge->log;
    const cb_finding *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < log->findings.count; i++) {
        const cb_finding *finding = &log->findings.items[i];
        /* On a GPU with time to spare, only a late frame makes a rise more than a change of load.
         */
        if (finding->kind != CB_FINDING_PRESSURE ||
            (judge->mostly_idle && (finding->needs_load || !log->judged))) {
            continue;
        }
        const char *stage = cb_stage_class_name(log->main_class);
        const bool other_stage =
            log->main_class != CB_STAGE_OTHER && !cb_equal(finding->pressure, stage) &&
            (cb_equal(finding->pressure, "vertex") || cb_equal(finding->pressure, "fragment") ||
             cb_equal(finding->pressure, "compute"));
        const int score = 2 * (finding->doubt == NULL) + !other_stage;
        if (score > best_score) {
            best = finding;
            best_score = score;
        }
    }
    return best;
}

static const char *counter_status(grader *judge) {
    const cb_report_evidence *log = judge->log;
    if (judge->pressure != NULL) {
        return SAY(judge, "%s_pressure", judge->pressure->pressure);
    }
    if (log->gpu_loaded) {
        return "load_only";
    }
    if (log->counters == CB_TREND_UNAVAILABLE) {
        return log->has[CB_SIGNAL_GPU_COUNTERS] ? "inconclusive" : "unavailable";
    }
    return cb_trend_name(log->counters == CB_TREND_FELL ? CB_TREND_STEADY : log->counters);
}

static void put_verdict(grader *judge) {
    const cb_report_evidence *log = judge->log;
    cJSON *json = judge->report->json;
    const bool whole = judge->report->analysis->window.kind == CB_WINDOW_WHOLE;
    const bool staged = log->has[CB_SIGNAL_GPU_STAGES];
    cb_buf fallbacks = {0};
    if (whole && judge->report->result.frames.janky > 0) {
        cb_advise(json, "narrow", log->vendor);
    }
    if (cb_member(json, "next_tools")->child == NULL) {
        cb_advise(json, log->judged ? "threads" : "repeat", log->vendor);
    }
    cb_json_add_text(json, "summary", cb_json_text(judge->list->child, "text"));
    cb_json_add_text(json, "evidence_grade", GRADES[judge->best]);
    cb_json_add_text(json, "conclusion_scope",
                     !staged                  ? "hardware_trend_only"
                     : whole                  ? "global_trend_only"
                     : judge->scope != NULL   ? judge->scope
                     : judge->best == MISSING ? "no_direction"
                                              : "hardware_trend_only");
    cb_json_add_text(json, "cannot_claim",
                     judge->best == STRONG            ? ""
                     : staged && log->all_stages.late ? "app_gpu_root_cause"
                                                      : "gpu_execution_delay");
    cb_json_add_text(json, "next_tool", cb_json_text(cb_member(json, "next_tools")->child, "name"));
    if (!staged && judge->best > MISSING) {
        cb_buf_join(&fallbacks, ",", "trends_without_stages");
    }
    if (log->recovered_names) {
        cb_buf_join(&fallbacks, ",", "counter_names_from_device");
    }
    if (log->polled_frequency) {
        cb_buf_join(&fallbacks, ",", "polled_gpu_frequency");
    }
    cb_json_add_text(json, "fallback_used", fallbacks.size > 0 ? fallbacks.data : "none");
    cb_buf_free(&fallbacks);
}

/* What --by asks: which name cost most, and what set its slowest span apart. */
static void conclude_spans(grader *judge) {
    const cb_report_result *result = &judge->report->result;
    if (result->breakdown.count == 0 ||
        (judge->log->judged && judge->report->analysis->by.kind == CB_BY_FRAME)) {
        return;
    }
    const cb_breakdown_group *first = result->breakdown.items;
    const cb_finding *apart = first_finding(judge, CB_FINDING_SLOW_SPAN);
    const bool slow =
        apart != NULL &&
        first->duration_ns.max >=
            first->duration_ns.p50 * (1 + cb_report_threshold(judge->report, "trend.change"));
    const char *cost = SAY(judge, "%s %s %.0f time%s, typically for %s.", first->name,
                           result->breakdown.count > 1 ? "cost most: it ran" : "ran", first->count,
                           first->count == 1 ? "" : "s", cb_show_ns(first->duration_ns.p50).text);
    const conclusion made =
        conclude(judge, slow ? "slow_span" : "costliest", slow ? CORRELATED : MISSING,
                 slow ? SAY(judge, "%s The slowest took %s, while %s.", cost,
                            cb_show_ns(first->duration_ns.max).text, apart->text)
                      : cost);
    if (slow) {
        cite(judge, made, CB_FINDING_SLOW_SPAN);
        cJSON_DeleteItemFromArray(made.evidence, 0);
    }
}

/* The first conclusion is the report's answer, so a cause comes before its symptoms. */
static void conclude_directions(grader *judge) {
    const cb_report_evidence *log = judge->log;
    conclude_spans(judge);
    conclude_cpu(judge);
    conclude_composition(judge);
    const bool throttled = conclude_throttling(judge);
    /* A game's frame has no true deadline to hold stages against, but its fence tells the cause. */
    const bool stages_late = log->all_stages.late && (log->frame.source == CB_FRAMES_TIMELINE ||
                                                      log->frame.cause == CB_CAUSE_UNKNOWN);
    const bool gpu_late = stages_late || (log->judged && log->frame.cause == CB_CAUSE_GPU);
    if (stages_late) {
        conclude_gpu(judge);
    } else if (gpu_late) {
        conclude_fence(judge);
    }
    conclude_causes(judge);
    conclude_boost(judge);
    conclude_from(judge, CB_FINDING_DSP_THROTTLE, "dsp_throttled", "The NPU was throttled.",
                  "this does not show that it delayed a frame");
    const bool contended = conclude_contention(judge);
    bool rose = false;
    for (size_t i = 0; i < log->findings.count; i++) {
        const cb_finding *finding = &log->findings.items[i];
        rose |= finding->kind == CB_FINDING_PRESSURE && finding->strength > 0;
    }
    const bool moved =
        rose || has_finding(judge, CB_FINDING_LOAD) || has_finding(judge, CB_FINDING_BOOST) ||
        has_finding(judge, CB_FINDING_SLOWDOWN) || has_finding(judge, CB_FINDING_OTHER_CLOCK);
    if (!gpu_late &&
        (judge->pressure != NULL ? !contended || !cb_equal(judge->pressure->pressure, "bandwidth")
                                 : moved && !throttled && !contended)) {
        conclude_trend(judge);
    }
    const bool gpu_seen = log->has[CB_SIGNAL_FRAMES] || log->has[CB_SIGNAL_GPU_STAGES] ||
                          log->has[CB_SIGNAL_GPU_COUNTERS] ||
                          !has_finding(judge, CB_FINDING_DSP_DUTY);
    const bool whole = judge->report->analysis->window.kind == CB_WINDOW_WHOLE;
    const bool undecided = judge->list->child == NULL;
    /* Blocked counters are the news, unless something else was found. */
    if (log->counters_unreliable) {
        conclude_unreliable(judge);
    }
    if (!gpu_seen) {
        conclude_duty(judge);
    }
    if (whole || (undecided && gpu_seen && !has_finding(judge, CB_FINDING_RAIL) &&
                  !has_finding(judge, CB_FINDING_THERMAL))) {
        conclude_levels(judge, gap_in(judge, CB_SIGNAL_FRAMES, "") == NULL &&
                                   gap_in(judge, CB_SIGNAL_GPU_STAGES, "") == NULL &&
                                   gap_in(judge, CB_SIGNAL_GPU_COUNTERS, "") == NULL);
    }
    conclude_power(judge, throttled);
    if (!log->counters_unreliable) {
        conclude_unreliable(judge);
    }
    if (gpu_seen) {
        conclude_duty(judge);
        conclude_gaps(judge);
    }
}

void cb_report_conclusions(cb_report *report) {
    cb_report_evidence *log = &report->evidence;
    grader judge = {
        .report = report, .log = log, .list = cJSON_AddArrayToObject(report->json, "conclusions")};
    if (judge.list == NULL || cJSON_AddArrayToObject(report->json, "next_tools") == NULL ||
        cJSON_AddArrayToObject(report->json, "app_actions") == NULL) {
        report->arena.failed = true;
        return;
    }
    if (log->findings.count > 1) {
        cb_sort(log->findings.items, log->findings.count, sizeof(cb_finding), by_strength);
    }
    const double least_load = cb_report_threshold(report, "pressure.load") * 100;
    const cb_figure *activity = cb_report_figure(report, "gpu.activity");
    judge.mostly_idle = !log->all_stages.late &&
                        (activity != NULL ? fmax(activity->mean, activity->frame_mean)
                                          : report->result.stages_busy_percent) < least_load;
    judge.pressure = leading_pressure(&judge);
    cb_json_add_text(report->json, "gpu_counter_status", counter_status(&judge));
    conclude_directions(&judge);
    put_verdict(&judge);
}
