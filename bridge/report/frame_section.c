/* Frame counts, frame times and the janky frames of the window. */
#include "bridge/report/sections.h"

#include <math.h>

enum { LISTED_FRAMES = 100, LISTED_PROCESSES = 50, LEAST_VSYNC_GAPS = 3 };
enum { LEAST_SILENCE_NS = 500000000 };

typedef enum { APP, DISPLAY, SIDES } side;
/* The groups of the sorter, one for each side. */
enum { TIMES = 0, GAPS = SIDES, GROUPS = 2 * SIDES };

typedef struct {
    int64_t count, janky, presented, unclassified, stuffed, dropped;
    int64_t causes[CB_CAUSES];
    bool seen; /* anywhere in the trace */
    int64_t budgets[CB_THREADS][CB_BUDGET_OVER + 1];
} frame_counts;

/* The frame that stands for one bin of the plot. */
typedef struct {
    cb_range actual;
    int64_t deadline_ns, token;
    int32_t pid;
    bool used, janky;
} plotted_frame;

typedef struct {
    cb_report *report;
    frame_counts sides[SIDES];
    cb_sorter tokens, values;
    uint64_t sizes[GROUPS];
    cb_worst_frames worst;
    /* Of a game's frames, the time that they cover of the window, and how many fit in it. */
    int64_t covered_ns, last_ns;
    double frames_covered;
    cb_frame previous;
    int64_t process_frames, process_janky;
    cJSON *processes;
    size_t process_count;
    plotted_frame *plot; /* by side, view and bin */
} frame_summary;

static bool in_window(const cb_report *report, const cb_frame *frame) {
    return cb_report_touches(report, frame->actual.start_ns, frame->actual.end_ns);
}

static bool is_listed(const cb_report *report, const cb_frame *frame) {
    return cb_frame_janky(frame) && in_window(report, frame) && (frame->display || frame->chosen);
}

static void rank_frame(void *user, const cb_frame *frame) {
    frame_summary *summary = user;
    if (cb_landmarks_may_judge(&summary->report->trace, frame) &&
        in_window(summary->report, frame)) {
        cb_worst_frames_add(&summary->worst, frame);
    }
}

bool cb_choose_frame(cb_report *report, cb_range *worst, cb_diag *diag) {
    cb_report_evidence *evidence = &report->evidence;
    const cb_window_kind kind = report->analysis->window.kind;
    frame_summary summary = {.report = report, .worst = {.items = &evidence->frame, .capacity = 1}};
    if (kind != CB_WINDOW_JANK &&
        !cb_frames_each(&report->stream->frames, rank_frame, &summary, diag)) {
        return false;
    }
    evidence->judged =
        kind == CB_WINDOW_JANK || (kind != CB_WINDOW_WHOLE && summary.worst.count > 0);
    *worst = evidence->frame.work;
    return true;
}

static void add_value(frame_summary *summary, size_t group, int64_t ns) {
    if (ns > 0) {
        cb_sorter_add(&summary->values, (cb_record){.group = (int64_t)group, .key = ns});
        summary->sizes[group]++;
    }
}

static void raise_budget(cb_budget *all, cb_budget one) { *all = one > *all ? one : *all; }

/* In a record, a is the length, b and c the threads' budgets, kind whether it was presented and
 * name the cause. */
static void note_frame(frame_summary *summary, side which, const cb_frame *frame) {
    const cb_frame *previous = &summary->previous;
    cb_sorter_add(&summary->tokens,
                  (cb_record){.group = which,
                              .key = frame->source == CB_FRAMES_TIMELINE
                                         ? frame->token
                                         : (int64_t)summary->tokens.count,
                              .a = cb_range_ns(frame->actual),
                              .b = cb_frame_thread_budget(frame, CB_THREAD_MAIN),
                              .c = cb_frame_thread_budget(frame, CB_THREAD_RENDER),
                              .kind = frame->presented,
                              .name = frame->cause,
                              .flags = frame->jank});
    summary->sides[which].dropped += frame->dropped_before;
    if (frame->source != CB_FRAMES_TIMELINE) {
        const int64_t inside_ns = cb_window_overlap(&summary->report->window,
                                                    frame->actual.start_ns, frame->actual.end_ns);
        summary->covered_ns += inside_ns;
        summary->frames_covered +=
            inside_ns > 0 ? (double)inside_ns / (double)cb_range_ns(frame->actual) : 0;
    } else if (summary->process_frames > 0 && cb_range_ns(previous->expected) > 0 &&
               cb_range_ns(frame->expected) > 0) {
        add_value(summary, GAPS + which, frame->expected.end_ns - previous->expected.end_ns);
    }
}

/* Processes that draw for one vsync share its token. That is one frame, as bad as its worst part.
 */
static bool count_frames(frame_summary *summary, cb_diag *diag) {
    cb_record next;
    if (!cb_sorter_rewind(&summary->tokens, diag)) {
        return false;
    }
    for (bool more = cb_sorter_next(&summary->tokens, &next); more;) {
        cb_record frame = next;
        while ((more = cb_sorter_next(&summary->tokens, &next)) && next.group == frame.group &&
               next.key == frame.key) {
            frame.a = cb_later(frame.a, next.a);
            frame.b = cb_later(frame.b, next.b);
            frame.c = cb_later(frame.c, next.c);
            frame.kind |= next.kind;
            frame.flags |= next.flags;
            frame.name = frame.name != CB_CAUSE_UNKNOWN ? frame.name : next.name;
        }
        frame_counts *counts = &summary->sides[frame.group];
        counts->count++;
        const bool janky = (frame.flags & CB_JANK_MISSED) != 0;
        counts->janky += janky;
        counts->causes[frame.name] += janky;
        counts->stuffed += !janky && (frame.flags & (CB_JANK_STUFFING | CB_JANK_SF_STUFFING)) != 0;
        counts->dropped += !frame.kind;
        counts->presented += frame.kind;
        counts->unclassified += frame.flags == 0;
        counts->budgets[CB_THREAD_MAIN][frame.b]++;
        counts->budgets[CB_THREAD_RENDER][frame.c]++;
        add_value(summary, TIMES + (size_t)frame.group, frame.a);
    }
    return cb_sorter_check(&summary->tokens, diag);
}

static void end_process(frame_summary *summary) {
    const cb_frames *frames = &summary->report->stream->frames;
    const cb_frame *last = &summary->previous;
    if (summary->process_frames > 0) {
        cJSON *process = cb_json_append_object(summary->processes);
        cb_json_add_text(process, "process", cb_process_name(frames->processes, last->pid));
        cb_json_add_known(process, "pid", last->pid != 0, last->pid);
        cb_json_add_text(process, "layer", last->layer);
        cb_json_add_number(process, "count", (double)summary->process_frames);
        cb_json_add_int(process, "janky", summary->process_janky);
        cb_json_add_known(process, "fences", frames->fence_count > 0,
                          (int64_t)cb_frames_fences(frames, last->pid));
        if (++summary->process_count % LISTED_PROCESSES == 0) {
            cb_json_keep_largest(summary->processes, "count", LISTED_PROCESSES);
        }
    }
    summary->process_frames = summary->process_janky = 0;
}

static void plot_frame(frame_summary *summary, side which, const cb_frame *frame) {
    const cb_timeline *timeline = &summary->report->timeline;
    for (size_t i = 0; summary->plot != NULL && i < timeline->view_count; i++) {
        const cb_view *view = &timeline->views[i];
        if (frame->actual.end_ns <= view->range.start_ns ||
            frame->actual.start_ns >= view->range.end_ns) {
            continue;
        }
        const size_t bin =
            cb_view_bin(timeline, view, cb_later(frame->actual.start_ns, view->range.start_ns));
        plotted_frame *slot =
            &summary->plot[(which * timeline->view_count + i) * timeline->bins + bin];
        const bool janky = cb_frame_janky(frame);
        if (!slot->used || janky > slot->janky ||
            (janky == slot->janky && cb_range_ns(frame->actual) > cb_range_ns(slot->actual))) {
            *slot = (plotted_frame){
                frame->actual, cb_range_ns(frame->expected) > 0 ? frame->expected.end_ns : -1,
                frame->token,  frame->pid,
                true,          janky};
        }
    }
}

static void judge_budgets(cb_report_evidence *evidence, const cb_frame *frame, bool chosen) {
    const cb_frame *judged = &evidence->frame;
    const bool is_judged = frame->pid == judged->pid && frame->token == judged->token &&
                           frame->display == judged->display && frame->source == judged->source;
    const bool shows_it = frame->display && judged->source == CB_FRAMES_TIMELINE &&
                          frame->token == judged->display_token;
    if (!evidence->judged || is_judged || shows_it) {
        raise_budget(&evidence->display, cb_frame_display_budget(frame));
    }
    for (cb_thread thread = 0; thread < CB_THREADS; thread++) {
        if (evidence->judged ? is_judged : chosen) {
            raise_budget(&evidence->threads[thread], cb_frame_thread_budget(frame, thread));
        }
    }
}

static void visit_frame(void *user, const cb_frame *frame) {
    frame_summary *summary = user;
    cb_report *report = summary->report;
    const bool chosen = frame->chosen;
    const bool inside = in_window(report, frame);
    summary->sides[APP].seen |= chosen;
    summary->last_ns = chosen ? frame->actual.end_ns : summary->last_ns;
    summary->sides[DISPLAY].seen |= frame->display;
    if (chosen || frame->display) {
        plot_frame(summary, frame->display ? DISPLAY : APP, frame);
        if (inside || report->evidence.judged) {
            judge_budgets(&report->evidence, frame, chosen);
        }
    }
    if (!inside) {
        return;
    }
    if (frame->pid != summary->previous.pid || frame->display != summary->previous.display ||
        frame->source != summary->previous.source) {
        end_process(summary);
    }
    if (chosen) {
        note_frame(summary, APP, frame);
    }
    if (frame->display) {
        note_frame(summary, DISPLAY, frame);
    }
    if (is_listed(report, frame)) {
        cb_worst_frames_add(&summary->worst, frame);
    }
    summary->process_frames++;
    summary->process_janky += cb_frame_janky(frame);
    summary->previous = *frame;
}

static const struct {
    const char *key;
    unsigned percent;
} RANKS[] = {{"p25", 25}, {"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"max", 100}};

typedef struct {
    double ranks[CB_COUNT_OF(RANKS)], mean; /* in ms */
} distribution;

/* Exact, by nearest rank. The groups are read in order. */
static distribution read_group(frame_summary *summary, size_t group) {
    const uint64_t size = summary->sizes[group];
    distribution result = {.mean = size > 0 ? 0 : NAN};
    cb_record record;
    for (size_t i = 0; i < CB_COUNT_OF(RANKS); i++) {
        result.ranks[i] = NAN;
    }
    for (uint64_t rank = 1; rank <= size && cb_sorter_next(&summary->values, &record); rank++) {
        result.mean += (double)record.key / 1e6 / (double)size;
        for (size_t i = 0; i < CB_COUNT_OF(RANKS); i++) {
            if (rank == (size * RANKS[i].percent + 99) / 100) {
                result.ranks[i] = (double)record.key / 1e6;
            }
        }
    }
    return result;
}

/* FrameTimeline is silent while nothing draws. That is covered time, unless a ring buffer may have
 * dropped the events at either end. */
static int64_t timeline_covered_ns(const cb_report *report, int64_t count) {
    enum { EDGE_FRAMES = 4 };
    const cb_range bounds = report->trace.bounds;
    cb_range range = report->stream->frames.timeline.range;
    const cb_quality quality = report->result.quality;
    const int64_t inside_ns = cb_window_overlap(&report->window, range.start_ns, range.end_ns);
    const int64_t edge_ns = quality == CB_QUALITY_OK || quality == CB_QUALITY_WARNING ? INT64_MAX
                            : count > EDGE_FRAMES ? inside_ns / count * EDGE_FRAMES
                                                  : 0;
    range.start_ns = range.start_ns - bounds.start_ns <= edge_ns ? bounds.start_ns : range.start_ns;
    range.end_ns = bounds.end_ns - range.end_ns <= edge_ns ? bounds.end_ns : range.end_ns;
    return cb_window_overlap(&report->window, range.start_ns, range.end_ns);
}

/* A game that hangs or quits ends no more frames, but that time is part of its frame rate. A short
 * silence is only the sources stopping in turn, and after a loss the frames may have been dropped.
 */
static void cover_silence(frame_summary *summary, cb_diag *diag) {
    const cb_report *report = summary->report;
    const cb_frames *frames = &report->stream->frames;
    const cb_range silence = {cb_later(frames->last_ns, summary->last_ns),
                              report->trace.bounds.end_ns};
    const int64_t inside_ns = cb_window_overlap(&report->window, silence.start_ns, silence.end_ns);
    if (frames->chosen.source > CB_FRAMES_TIMELINE && inside_ns > 0 &&
        cb_range_ns(silence) > cb_later(LEAST_SILENCE_NS, 2 * frames->target_ns) &&
        report->result.quality != CB_QUALITY_LOSS && !report->result.truncated) {
        summary->covered_ns += inside_ns;
        cb_warn(diag,
                "%s: the app drew nothing in the last %s, which lowers its frame rate; if it was "
                "meant to stop, give a --window",
                report->stream->source.input.name,
                cb_show((double)cb_range_ns(silence) / 1e9, "s").text);
    }
}

/* Its count stays unknown where the trace does not show the window's frames. */
static cb_frame_figures find_figures(const frame_summary *summary, side which,
                                     const distribution *times) {
    const cb_report *report = summary->report;
    const frame_counts *counts = &summary->sides[which];
    const bool game = which == APP && report->stream->frames.chosen.source > CB_FRAMES_TIMELINE;
    const int64_t covered_ns =
        game ? summary->covered_ns : timeline_covered_ns(report, counts->count);
    cb_frame_figures figures = cb_result_unknown().frames;
    if (counts->seen && (covered_ns > 0 || counts->count > 0)) {
        figures.count = (double)counts->count;
        figures.janky = (double)counts->janky;
        figures.presented = (double)counts->presented;
        figures.jank_rate = figures.janky / (double)(counts->count - counts->unclassified);
        figures.rate = covered_ns > 0 ? (game ? summary->frames_covered : figures.presented) /
                                            (double)covered_ns * 1e9
                                      : NAN;
        figures.coverage = (double)covered_ns / (double)report->window.length_ns;
        figures.time_ms = (cb_frame_times){times->mean,     times->ranks[1], times->ranks[2],
                                           times->ranks[3], times->ranks[4], times->ranks[5]};
        memcpy(figures.bound, counts->causes, sizeof figures.bound);
    }
    return figures;
}

static void put_side(const frame_counts *counts, side which, const cb_frame_figures *figures,
                     const distribution *times, cJSON *json) {
    static const char *const THREADS[] = {"main_thread", "render_thread"};
    cb_json_add_int(json, "count", counts->count);
    cb_json_add_int(json, "janky", counts->janky);
    cb_json_add_int(json, "stuffed", counts->stuffed);
    cb_json_add_int(json, "presented", counts->presented);
    cb_json_add_int(json, "dropped", counts->dropped);
    cb_json_add_int(json, "unclassified", counts->unclassified);
    cb_json_add_number(json, "jank_rate", figures->jank_rate);
    cb_json_add_number(json, "frame_rate", figures->rate);
    cb_json_add_number(json, "coverage", figures->coverage);
    cJSON *time = cJSON_AddObjectToObject(json, "frame_time_ms");
    cb_json_add_number(time, "mean", times->mean);
    for (size_t i = 0; i < CB_COUNT_OF(RANKS); i++) {
        cb_json_add_number(time, RANKS[i].key, times->ranks[i]);
    }
    for (cb_thread thread = 0; which == APP && thread < CB_THREADS; thread++) {
        cJSON *budgets = cJSON_AddObjectToObject(json, THREADS[thread]);
        for (cb_budget budget = 0; budget <= CB_BUDGET_OVER; budget++) {
            cb_json_add_int(budgets, cb_budget_name(budget), counts->budgets[thread][budget]);
        }
    }
}

static void put_side_plot(const frame_summary *summary, side which, cJSON *json) {
    const cb_report *report = summary->report;
    const cb_timeline *timeline = &report->timeline;
    const plotted_frame *slot = &summary->plot[which * timeline->view_count * timeline->bins];
    cJSON *views = cJSON_AddArrayToObject(json, "plot");
    for (size_t view = 0; view < timeline->view_count; view++) {
        cJSON *frames = cJSON_AddArrayToObject(cb_json_append_object(views), "frames");
        for (size_t bin = 0; bin < timeline->bins; bin++, slot++) {
            if (slot->used) {
                cJSON *frame = cb_json_append_object(frames);
                cb_json_add_number(frame, "start", cb_report_ms(report, slot->actual.start_ns));
                cb_json_add_number(frame, "end", cb_report_ms(report, slot->actual.end_ns));
                cb_json_add_number(frame, "deadline",
                                   slot->deadline_ns < 0 ? NAN
                                                         : cb_report_ms(report, slot->deadline_ns));
                cb_json_add_int(frame, "token", slot->token);
                cb_json_add_known(frame, "pid", slot->pid != 0, slot->pid);
                cb_json_add_text(frame, "process",
                                 cb_process_name(report->stream->frames.processes, slot->pid));
                cJSON_AddBoolToObject(frame, "janky", slot->janky);
            }
        }
    }
}

static void put_frame(cb_report *report, const cb_frame *frame, cJSON *json) {
    static const char *const THREADS[][2] = {{"main_thread_ms", "app_thread_status"},
                                             {"render_thread_ms", "rt_status"}};
    const bool finished = cb_range_ns(frame->actual) > 0, due = cb_range_ns(frame->expected) > 0;
    cb_buf types = {0};
    cb_frame_put_jank(frame, &types);
    cb_json_add_text(json, "process",
                     cb_process_name(report->stream->frames.processes, frame->pid));
    cb_json_add_known(json, "pid", frame->pid != 0, frame->pid);
    cb_json_add_text(json, "layer", frame->layer);
    cb_json_add_known(json, "surface_frame_token", !frame->display, frame->token);
    cb_json_add_known(json, "display_frame_token", frame->source == CB_FRAMES_TIMELINE,
                      frame->display_token);
    cb_json_add_text(json, "jank_type", cb_buf_text(&types));
    cb_json_add_text(json, "side",
                     (frame->jank & CB_JANK_BY_APP) != 0 || frame->cause == CB_CAUSE_GPU ||
                             frame->cause == CB_CAUSE_CPU
                         ? "app"
                     : cb_frame_display_budget(frame) > CB_BUDGET_WITHIN ? "surfaceflinger"
                                                                         : "other");
    cb_json_add_text(json, "bound", cb_frame_cause_name(frame->cause));
    cb_json_add_number(json, "gpu_wait_ms",
                       frame->fenced ? (double)cb_range_ns(frame->gpu) / 1e6 : NAN);
    cb_json_add_int(json, "start_ns", frame->actual.start_ns);
    cb_json_add_known(json, "end_ns", finished, frame->actual.end_ns);
    cb_json_add_number(json, "start_ms", cb_report_ms(report, frame->actual.start_ns));
    cb_json_add_number(json, "duration_ms",
                       finished ? (double)cb_range_ns(frame->actual) / 1e6 : NAN);
    cb_json_add_number(json, "budget_ms", due ? (double)cb_range_ns(frame->expected) / 1e6 : NAN);
    cb_json_add_number(
        json, "late_ms",
        due && finished ? (double)(frame->actual.end_ns - frame->expected.end_ns) / 1e6 : NAN);
    for (cb_thread thread = 0; thread < CB_THREADS; thread++) {
        const cb_thread_work *work = &frame->threads[thread];
        cb_json_add_number(json, THREADS[thread][0],
                           work->known ? (double)work->busy_ns / 1e6 : NAN);
        cb_json_add_text(json, THREADS[thread][1],
                         cb_budget_name(cb_frame_thread_budget(frame, thread)));
    }
    cb_buf_free(&types);
}

/* Deadlines fall on vsyncs and frames skip some, so the period is among the shorter gaps. */
static double refresh_rate(frame_summary *summary) {
    double rate = NAN;
    for (side which = 0; which < SIDES; which++) {
        const distribution gaps = read_group(summary, GAPS + which);
        if (summary->sizes[GAPS + which] >= LEAST_VSYNC_GAPS) {
            rate = round(1000 / gaps.ranks[0]);
        }
    }
    return rate;
}

static void put_source(cb_report *report, cJSON *json) {
    const cb_frames *frames = &report->stream->frames;
    cb_frame_figures *figures = &report->result.frames;
    figures->source = cb_frame_source_name(frames->chosen.source);
    figures->target_ms = frames->target_ns > 0 ? (double)frames->target_ns / 1e6 : NAN;
    cb_json_add_text(json, "source", figures->source);
    cb_json_add_text(json, "process",
                     frames->chosen.source > CB_FRAMES_TIMELINE
                         ? cb_process_name(frames->processes, frames->chosen.pid)
                         : "");
    cb_json_add_text(json, "layer", frames->layer);
    cb_json_add_text(json, "note", frames->note);
    cb_json_add_number(json, "target_ms", figures->target_ms);
    cb_json_add_text(json, "target_source", frames->target_source);
    cb_json_add_known(json, "fences", frames->fence_count > 0, (int64_t)frames->fence_count);
    cb_json_add_number(json, "refresh_rate_hz", figures->refresh_rate_hz);
    cJSON *bound = isnan(figures->count) ? cJSON_AddNullToObject(json, "bound")
                                         : cJSON_AddObjectToObject(json, "bound");
    for (size_t i = 1; i <= CB_CAUSES && !isnan(figures->count); i++) {
        cb_json_add_int(bound, cb_frame_cause_name(i % CB_CAUSES), figures->bound[i % CB_CAUSES]);
    }
}

static void put_summary(frame_summary *summary, cJSON *json) {
    static const char *const NAMES[] = {"app", "surfaceflinger"};
    cb_report *report = summary->report;
    for (side which = 0; which < SIDES; which++) {
        const distribution times = read_group(summary, TIMES + which);
        const cb_frame_figures figures = find_figures(summary, which, &times);
        if (isnan(figures.count)) {
            cJSON_AddNullToObject(json, NAMES[which]);
            continue;
        }
        report->result.frames = which == APP ? figures : report->result.frames;
        cJSON *one = cJSON_AddObjectToObject(json, NAMES[which]);
        put_side(&summary->sides[which], which, &figures, &times, one);
        if (summary->plot != NULL) {
            put_side_plot(summary, which, one);
        }
    }
    report->result.frames.refresh_rate_hz = refresh_rate(summary);
    put_source(report, json);
    cb_json_keep_largest(summary->processes, "count", LISTED_PROCESSES);
    cJSON *janky = cJSON_AddArrayToObject(json, "janky_frames");
    for (size_t i = 0; i < summary->worst.count; i++) {
        put_frame(summary->report, &summary->worst.items[i], cb_json_append_object(janky));
    }
}

bool cb_report_frames(cb_report *report, cb_diag *diag) {
    const cb_timeline *timeline = &report->timeline;
    cb_report_evidence *evidence = &report->evidence;
    cb_frame worst[LISTED_FRAMES];
    frame_summary summary = {.report = report,
                             .worst = {.items = worst, .capacity = LISTED_FRAMES}};
    const bool known = cb_frames_any(&report->stream->frames);
    bool ok = true;
    evidence->has[CB_SIGNAL_FRAMES] = known;
    if (known) {
        cJSON *json = cJSON_AddObjectToObject(report->json, "frames");
        summary.processes = cJSON_AddArrayToObject(json, "processes");
        if (report->analysis->plots == CB_PLOT_PAGE) {
            summary.plot =
                cb_arena_alloc(&report->arena, SIDES * timeline->view_count * timeline->bins,
                               sizeof *summary.plot);
        }
        ok = cb_frames_each(&report->stream->frames, visit_frame, &summary, diag) &&
             count_frames(&summary, diag) && cb_sorter_rewind(&summary.values, diag);
        end_process(&summary);
        cover_silence(&summary, diag);
        put_summary(&summary, json);
        ok = ok && cb_sorter_check(&summary.values, diag);
        cb_sorter_free(&summary.tokens);
        cb_sorter_free(&summary.values);
    } else {
        cJSON_AddNullToObject(report->json, "frames");
    }
    if (evidence->judged) {
        put_frame(report, &evidence->frame, cJSON_AddObjectToObject(report->json, "judged_frame"));
    } else {
        cJSON_AddNullToObject(report->json, "judged_frame");
    }
    cb_json_add_number(report->json, "app_frame_count", report->result.frames.count);
    cb_json_add_number(report->json, "jank_count", report->result.frames.janky);
    cb_json_add_text(report->json, "app_thread_status",
                     cb_budget_name(evidence->threads[CB_THREAD_MAIN]));
    cb_json_add_text(report->json, "rt_status",
                     cb_budget_name(evidence->threads[CB_THREAD_RENDER]));
    cb_json_add_text(report->json, "sf_status", cb_budget_name(evidence->display));
    return ok;
}
