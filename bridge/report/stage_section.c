/* GPU stages by queue and class, and how they sit in the judged frame. */
#include "bridge/report/sections.h"

#include <math.h>
#include <stdlib.h>

/* Past MAX_KINDS pairs of a queue and a stage name, further ones share a row. */
enum { MAX_KINDS = 4096, LISTED_ROWS = 100, ALL_CLASSES = CB_STAGE_CLASSES };

/* The union of intervals that come in order of their starts. */
typedef struct {
    int64_t until_ns, busy_ns, count;
} coverage;

typedef struct {
    const char *name;
    int32_t gpu_id;
    coverage window;
} stage_queue;

typedef struct {
    const char *name, *class_name;
    size_t queue;
    coverage window;
} stage_kind;

struct cb_stage_totals {
    CB_VEC(stage_kind) kinds;
    CB_VEC(stage_queue) queues;
    cb_map kind_index, queue_index;
    coverage window[ALL_CLASSES + 1], frame[ALL_CLASSES + 1], own;
    cb_statistics stats[ALL_CLASSES + 1];
    cb_range range;
    bool recorded;        /* some are the trace's own, so that a time without any was idle */
    int64_t unattributed; /* stages in the frame that name no process */
};

static const coverage NO_COVERAGE = {.until_ns = INT64_MIN};

cb_stage_totals *cb_stage_totals_new(cb_report *report) {
    cb_stage_totals *totals = cb_arena_alloc(&report->timeline.arena, 1, sizeof *totals);
    for (size_t i = 0; totals != NULL && i <= ALL_CLASSES; i++) {
        totals->window[i] = totals->frame[i] = totals->own = NO_COVERAGE;
        totals->range = CB_NO_RANGE;
        cb_statistics_init(&totals->stats[i], &report->timeline, 0, 100);
    }
    return totals;
}

/* Equal texts are one pointer, so pointers serve as keys. NULL without memory. */
static stage_kind *find_kind(cb_stage_totals *totals, const cb_slice *stage) {
    static const char OTHERS[] = "(others)";
    const char *name = stage->kind != NULL ? stage->kind : stage->name;
    const uintptr_t key[] = {(uintptr_t)stage->queue, (uintptr_t)stage->gpu_id, (uintptr_t)name};
    const size_t queue_key_size = 2 * sizeof key[0];
    size_t queue = totals->queues.count, at = totals->kinds.count;
    if (cb_map_get(&totals->kind_index, key, sizeof key, &at)) {
        return &totals->kinds.items[at];
    }
    if (at >= MAX_KINDS && name != OTHERS) {
        return find_kind(totals, &(cb_slice){.name = OTHERS, .queue = OTHERS});
    }
    const char *class_name =
        stage->container ? "container" : cb_stage_class_name(stage->stage_class);
    const bool ok =
        (cb_map_get(&totals->queue_index, key, queue_key_size, &queue) ||
         (CB_PUSH(totals->queues, (stage_queue){stage->queue, stage->gpu_id, NO_COVERAGE}) &&
          cb_map_put(&totals->queue_index, key, queue_key_size, queue))) &&
        CB_PUSH(totals->kinds, (stage_kind){name, class_name, queue, NO_COVERAGE}) &&
        cb_map_put(&totals->kind_index, key, sizeof key, at);
    return ok ? &totals->kinds.items[at] : NULL;
}

/* The part of the stage that earlier ones did not cover. */
static cb_range fresh_part(coverage *covered, cb_range stage) {
    const int64_t start_ns = cb_later(stage.start_ns, covered->until_ns);
    covered->until_ns = cb_later(start_ns, stage.end_ns);
    return (cb_range){start_ns, covered->until_ns};
}

static cb_range cover(const cb_report *report, coverage *covered, cb_range stage, bool inside) {
    const cb_range part = fresh_part(covered, stage);
    if (inside) {
        covered->busy_ns += cb_window_overlap(&report->window, part.start_ns, part.end_ns);
        covered->count++;
    }
    return part;
}

static void cover_frame(cb_range frame, coverage *covered, cb_range stage) {
    covered->busy_ns += cb_overlap_ns(fresh_part(covered, stage), frame);
    covered->count++;
}

static void add_to_frame(cb_report *report, cb_stage_totals *totals, const cb_slice *stage,
                         cb_range range) {
    const cb_range frame = report->timeline.frame;
    const bool own = stage->pid == report->evidence.frame.pid;
    if (range.start_ns >= frame.end_ns || range.end_ns <= frame.start_ns) {
        return;
    }
    report->evidence.stages_assumed |= cb_report_assumed(report, stage->origin);
    totals->unattributed += stage->pid == 0;
    cover_frame(frame, &totals->frame[ALL_CLASSES], range);
    if (stage->pid != 0 && own) {
        cover_frame(frame, &totals->own, range);
    }
    if (!stage->container && (stage->pid == 0 || own)) {
        cover_frame(frame, &totals->frame[stage->stage_class], range);
    }
}

bool cb_stage_totals_add(cb_report *report, cb_stage_totals *totals, const cb_slice *stage) {
    const cb_range range = {cb_time_clamp(stage->start_ns), cb_time_clamp(stage->end_ns)};
    const bool inside = cb_report_touches(report, range.start_ns, range.end_ns);
    const size_t classes[] = {ALL_CLASSES, stage->stage_class};
    stage_kind *kind = find_kind(totals, stage);
    if (kind == NULL) {
        return false;
    }
    totals->recorded |= stage->origin == NULL;
    cb_range_include(&totals->range, range.start_ns, range.end_ns);
    cover(report, &kind->window, range, inside);
    cover(report, &totals->queues.items[kind->queue].window, range, inside);
    for (size_t i = 0; i < (stage->container ? 1 : 2); i++) {
        const cb_range part = cover(report, &totals->window[classes[i]], range, inside);
        if (totals->stats[classes[i]].plot != NULL) {
            cb_statistics_add(&totals->stats[classes[i]], part.start_ns, part.end_ns,
                              &(double){100});
        }
    }
    if (report->evidence.judged) {
        add_to_frame(report, totals, stage, range);
    }
    return true;
}

static cb_stage_work judge_work(const cb_report *report, const coverage *covered) {
    const cb_range expected = cb_frame_work_budget(&report->evidence.frame);
    const double share = (double)covered->busy_ns / (double)cb_range_ns(expected);
    const bool known = cb_range_ns(expected) > 0 && covered->count > 0;
    const bool fills = known && share >= cb_report_threshold(report, "stage.fills");
    const bool overruns = known && covered->until_ns > expected.end_ns &&
                          share >= cb_report_threshold(report, "stage.late");
    return (cb_stage_work){covered->busy_ns, covered->until_ns, fills || overruns, fills};
}

static void put_frame(cb_report *report, const cb_stage_totals *totals, cJSON *json) {
    cb_report_evidence *evidence = &report->evidence;
    evidence->all_stages = judge_work(report, &totals->frame[ALL_CLASSES]);
    evidence->own_stages = judge_work(report, &totals->own);
    for (cb_stage_class each = 0; each < CB_STAGE_CLASSES; each++) {
        if (totals->frame[each].busy_ns > totals->frame[evidence->main_class].busy_ns) {
            evidence->main_class = each;
        }
    }
    cb_json_add_int(json, "count", totals->frame[ALL_CLASSES].count);
    cb_json_add_int(json, "busy_ns", evidence->all_stages.busy_ns);
    cb_json_add_known(json, "own_busy_ns", totals->own.count > 0 || totals->unattributed == 0,
                      evidence->own_stages.busy_ns);
    cJSON_AddBoolToObject(json, "late", evidence->all_stages.late);
    cJSON_AddBoolToObject(json, "linked", evidence->own_stages.late);
}

static double busy_percent(const cb_report *report, const coverage *covered) {
    return (double)covered->busy_ns /
           ((double)report->window.length_ns * report->result.stages_coverage) * 100;
}

static cJSON *put_coverage(const cb_report *report, const coverage *covered, cJSON *json) {
    cb_json_add_int(json, "busy_ns", covered->busy_ns);
    cb_json_add_int(json, "count", covered->count);
    cb_json_add_number(json, "busy_percent", busy_percent(report, covered));
    return json;
}

static void put_rows(const cb_report *report, const cb_stage_totals *totals, cJSON *json) {
    cJSON *queues = cJSON_AddArrayToObject(json, "queues");
    cJSON *kinds = cJSON_AddArrayToObject(json, "by_name");
    for (size_t i = 0; i < totals->queues.count; i++) {
        const stage_queue *queue = &totals->queues.items[i];
        if (queue->window.count > 0) {
            cJSON *row = put_coverage(report, &queue->window, cb_json_append_object(queues));
            cb_json_add_text(row, "name", queue->name);
            cb_json_add_int(row, "gpu_id", queue->gpu_id);
        }
    }
    for (size_t i = 0; i < totals->kinds.count; i++) {
        const stage_kind *kind = &totals->kinds.items[i];
        if (kind->window.count > 0) {
            cJSON *row = put_coverage(report, &kind->window, cb_json_append_object(kinds));
            cb_json_add_text(row, "name", kind->name);
            cb_json_add_text(row, "queue", totals->queues.items[kind->queue].name);
            cb_json_add_text(row, "class", kind->class_name);
        }
    }
    cb_json_keep_largest(queues, "busy_ns", LISTED_ROWS);
    cb_json_keep_largest(kinds, "busy_ns", LISTED_ROWS);
}

static void put_classes(const cb_report *report, cb_stage_totals *totals, cJSON *json) {
    cJSON *classes = cJSON_AddArrayToObject(json, "classes");
    for (size_t i = 0; i <= ALL_CLASSES; i++) {
        if (totals->window[i].until_ns == INT64_MIN) {
            continue;
        }
        cJSON *row = i == ALL_CLASSES ? json : cb_json_append_object(classes);
        if (i < ALL_CLASSES) {
            cb_json_add_text(row, "name", cb_stage_class_name((cb_stage_class)i));
        }
        put_coverage(report, &totals->window[i], row);
        cb_statistics_flush(&totals->stats[i]);
        cb_report_plot(report, &totals->stats[i], CB_BINS_OF_TIME, row);
    }
    cb_json_keep_largest(classes, "busy_ns", LISTED_ROWS);
}

void cb_report_stages(cb_report *report, cb_stage_totals *totals) {
    cJSON *json = cJSON_AddObjectToObject(report->json, "stages");
    cb_report_result *result = &report->result;
    const bool known = totals->kinds.count > 0;
    report->evidence.has[CB_SIGNAL_GPU_STAGES] = known;
    cb_json_add_text(report->json, "gpu_stage_status", known ? "available" : "unavailable");
    if (!known) {
        cJSON_AddNullToObject(json, "busy_ns");
        cb_json_add_int(json, "count", 0);
        return;
    }
    result->stages_coverage =
        totals->recorded && result->quality != CB_QUALITY_LOSS
            ? 1
            : (double)cb_window_overlap(&report->window, totals->range.start_ns,
                                        totals->range.end_ns) /
                  (double)report->window.length_ns;
    result->stages_busy_percent = busy_percent(report, &totals->window[ALL_CLASSES]);
    report->evidence.stage_count = totals->window[ALL_CLASSES].count;
    cb_json_add_number(json, "coverage", result->stages_coverage);
    put_classes(report, totals, json);
    if (report->evidence.judged) {
        put_frame(report, totals, cJSON_AddObjectToObject(json, "frame"));
    }
    put_rows(report, totals, json);
}

void cb_stage_totals_free(cb_stage_totals *totals) {
    free(totals->kinds.items);
    free(totals->queues.items);
    cb_map_free(&totals->kind_index);
    cb_map_free(&totals->queue_index);
}
