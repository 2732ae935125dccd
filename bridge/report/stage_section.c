#include "bridge/report/stage_section.h"

#include "catalog/lookup.h"

#include <math.h>
#include <stdlib.h>

enum { LISTED_ROWS = 100, ALL_CLASSES = CB_STAGE_CLASSES };

/* The union of intervals that come in order of their starts. */
typedef struct {
    int64_t until_ns, busy_ns, count;
} coverage;

struct cb_stage_queue {
    const char *name;
    int32_t gpu_id;
    coverage window;
};

struct cb_stage_kind {
    const char *name;
    size_t queue;
    cb_stage_class stage_class;
    bool container;
    coverage window;
};

static const coverage NO_COVERAGE = {.until_ns = INT64_MIN};

/* The decoder gives equal texts as one pointer, so pointers serve as keys. */
static bool find_kind(cb_stage_log *log, const char *queue, int32_t gpu_id, const char *name,
                      size_t *kind) {
    static const char OTHERS[] = "(others)";
    const uintptr_t key[] = {(uintptr_t)queue, (uintptr_t)gpu_id, (uintptr_t)name};
    const size_t queue_key_size = 2 * sizeof key[0];
    size_t at = log->queues.count;
    if (cb_map_get(&log->kind_index, key, sizeof key, kind)) {
        return true;
    }
    if (log->kinds.count >= CB_MAX_STAGE_KINDS && name != OTHERS) {
        return find_kind(log, OTHERS, 0, OTHERS, kind);
    }
    if (!cb_map_get(&log->queue_index, key, queue_key_size, &at) &&
        (!CB_PUSH(log->queues, (struct cb_stage_queue){queue, gpu_id, NO_COVERAGE}) ||
         !cb_map_put(&log->queue_index, key, queue_key_size, at))) {
        return false;
    }
    *kind = log->kinds.count;
    return CB_PUSH(log->kinds,
                   (struct cb_stage_kind){.name = name, .queue = at, .window = NO_COVERAGE}) &&
           cb_map_put(&log->kind_index, key, sizeof key, *kind);
}

/* In a record, key and b are the start and end, name is the kind, and flags the sequence. */
static bool on_stage(void *user, const cb_slice *found, uint32_t sequence, cb_diag *diag) {
    cb_stage_log *log = user;
    const int64_t start_ns = cb_time_clamp(found->start_ns);
    const int64_t duration_ns = cb_later(0, cb_time_clamp(found->end_ns - found->start_ns));
    size_t kind = 0;
    if (!find_kind(log, found->queue, found->gpu_id, found->kind, &kind)) {
        return cb_fail_memory(diag);
    }
    cb_sorter_add(&log->stages, (cb_record){.key = start_ns,
                                            .b = cb_time_clamp(start_ns + duration_ns),
                                            .pid = found->pid,
                                            .name = (uint32_t)kind,
                                            .flags = sequence});
    return true;
}

bool cb_stage_log_feed(cb_stage_log *log, const cb_packet *packet, cb_diag *diag) {
    log->decoder.on_stage = on_stage;
    log->decoder.user = log;
    return cb_stages_feed(&log->decoder, packet, diag);
}

/* The part of the stage that earlier ones did not cover. */
static cb_range fresh_part(coverage *covered, const cb_record *stage) {
    const int64_t start_ns = cb_later(stage->key, covered->until_ns);
    covered->until_ns = cb_later(start_ns, stage->b);
    return (cb_range){start_ns, covered->until_ns};
}

static cb_range cover(const cb_report *report, coverage *covered, const cb_record *stage,
                      bool inside) {
    const cb_range part = fresh_part(covered, stage);
    if (inside) {
        covered->busy_ns += cb_window_overlap(&report->window, part.start_ns, part.end_ns);
        covered->count++;
    }
    return part;
}

static void cover_frame(cb_range frame, coverage *covered, const cb_record *stage) {
    const cb_range part = fresh_part(covered, stage);
    covered->busy_ns += cb_later(0, cb_earlier(part.end_ns, frame.end_ns) -
                                        cb_later(part.start_ns, frame.start_ns));
    covered->count++;
}

typedef struct {
    coverage window[ALL_CLASSES + 1], frame[ALL_CLASSES + 1], own;
    cb_statistics series[ALL_CLASSES + 1];
    int64_t unattributed; /* stages in the frame that name no process */
} stage_totals;

static void add_to_frame(cb_report *report, const cb_stage_log *log, stage_totals *totals,
                         const cb_record *stage) {
    const struct cb_stage_kind *kind = &log->kinds.items[stage->name];
    const cb_range frame = report->timeline.frame;
    if (stage->key >= frame.end_ns || stage->b <= frame.start_ns) {
        return;
    }
    const cb_stored_source *source = cb_manifest_owner(&report->trace.scan.manifest, stage->flags);
    report->evidence.stages_assumed |= source != NULL && cb_report_assumed(report, &source->origin);
    totals->unattributed += stage->pid == 0;
    cover_frame(frame, &totals->frame[ALL_CLASSES], stage);
    if (stage->pid != 0 && stage->pid == report->evidence.frame.pid) {
        cover_frame(frame, &totals->own, stage);
    }
    if (!kind->container && (stage->pid == 0 || stage->pid == report->evidence.frame.pid)) {
        cover_frame(frame, &totals->frame[kind->stage_class], stage);
    }
}

static void add_stage(cb_report *report, cb_stage_log *log, stage_totals *totals,
                      const cb_record *stage) {
    struct cb_stage_kind *kind = &log->kinds.items[stage->name];
    const bool inside = cb_report_touches(report, stage->key, stage->b);
    const size_t classes[] = {ALL_CLASSES, kind->stage_class};
    cover(report, &kind->window, stage, inside);
    cover(report, &log->queues.items[kind->queue].window, stage, inside);
    for (size_t i = 0; i < (kind->container ? 1 : 2); i++) {
        const cb_range part = cover(report, &totals->window[classes[i]], stage, inside);
        if (totals->series[classes[i]].plot != NULL) {
            cb_statistics_add(&totals->series[classes[i]], part.start_ns, part.end_ns, 100);
        }
    }
    if (report->evidence.judged) {
        add_to_frame(report, log, totals, stage);
    }
}

static cb_stage_work judge_work(const cb_report *report, const coverage *covered) {
    const cb_range expected = report->evidence.frame.expected;
    const double share = (double)covered->busy_ns / (double)cb_range_ns(expected);
    const bool known = cb_range_ns(expected) > 0 && covered->count > 0;
    const bool fills = known && share >= cb_report_threshold(report, "stage.fills");
    const bool overruns = known && covered->until_ns > expected.end_ns &&
                          share >= cb_report_threshold(report, "stage.late");
    return (cb_stage_work){covered->busy_ns, covered->until_ns, fills || overruns, fills};
}

static void put_frame(cb_report *report, const stage_totals *totals, cJSON *json) {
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

static cJSON *put_coverage(const cb_report *report, const coverage *covered, cJSON *json) {
    cb_json_add_int(json, "busy_ns", covered->busy_ns);
    cb_json_add_int(json, "count", covered->count);
    cb_json_add_number(json, "busy_percent",
                       (double)covered->busy_ns / (double)report->window.length_ns * 100);
    return json;
}

static void put_rows(const cb_report *report, const cb_stage_log *log, cJSON *json) {
    cJSON *queues = cJSON_AddArrayToObject(json, "queues");
    cJSON *kinds = cJSON_AddArrayToObject(json, "by_name");
    for (size_t i = 0; i < log->queues.count; i++) {
        const struct cb_stage_queue *queue = &log->queues.items[i];
        if (queue->window.count > 0) {
            cJSON *row = put_coverage(report, &queue->window, cb_json_append_object(queues));
            cb_json_add_text(row, "name", queue->name);
            cb_json_add_int(row, "gpu_id", queue->gpu_id);
        }
    }
    for (size_t i = 0; i < log->kinds.count; i++) {
        const struct cb_stage_kind *kind = &log->kinds.items[i];
        if (kind->window.count > 0) {
            cJSON *row = put_coverage(report, &kind->window, cb_json_append_object(kinds));
            cb_json_add_text(row, "name", kind->name);
            cb_json_add_text(row, "queue", log->queues.items[kind->queue].name);
            cb_json_add_text(row, "class",
                             kind->container ? "container"
                                             : cb_stage_class_name(kind->stage_class));
        }
    }
    cb_json_keep_largest(queues, "busy_ns", LISTED_ROWS);
    cb_json_keep_largest(kinds, "busy_ns", LISTED_ROWS);
}

static void put_totals(cb_report *report, stage_totals *totals, cJSON *json) {
    cJSON *classes = cJSON_AddArrayToObject(json, "classes");
    for (size_t i = 0; i <= ALL_CLASSES; i++) {
        if (i < ALL_CLASSES && totals->window[i].until_ns == INT64_MIN) {
            continue;
        }
        cJSON *row = i == ALL_CLASSES ? json : cb_json_append_object(classes);
        if (i < ALL_CLASSES) {
            cb_json_add_text(row, "name", cb_stage_class_name((cb_stage_class)i));
        }
        put_coverage(report, &totals->window[i], row);
        cb_statistics_flush(&totals->series[i]);
        cb_report_plot(report, &totals->series[i], true, row);
    }
    cb_json_keep_largest(classes, "busy_ns", LISTED_ROWS);
    report->evidence.stage_count = totals->window[ALL_CLASSES].count;
    report->result.stages_busy_percent =
        (double)totals->window[ALL_CLASSES].busy_ns / (double)report->window.length_ns * 100;
    if (report->evidence.judged) {
        put_frame(report, totals, cJSON_AddObjectToObject(json, "frame"));
    }
}

static void classify(const cb_report *report, cb_stage_log *log) {
    const cb_vendor_info *vendor = report->evidence.vendor;
    for (size_t i = 0; i < log->kinds.count; i++) {
        struct cb_stage_kind *kind = &log->kinds.items[i];
        const cb_stage_name *known = cb_find_stage(
            report->analysis->catalog, vendor != NULL ? vendor->name : NULL, kind->name);
        known = known != NULL ? known
                              : cb_find_stage(report->analysis->catalog, NULL,
                                              log->queues.items[kind->queue].name);
        kind->stage_class = known != NULL ? known->stage_class : CB_STAGE_OTHER;
        kind->container = known != NULL && known->container;
    }
}

bool cb_report_stages(cb_report *report, cb_stage_log *log, cb_diag *diag) {
    cJSON *json = cJSON_AddObjectToObject(report->json, "stages");
    const bool known = log->stages.count > 0;
    report->evidence.has[CB_SIGNAL_GPU_STAGES] = known;
    cb_json_add_text(report->json, "gpu_stage_status", known ? "available" : "unavailable");
    if (!known) {
        cJSON_AddNullToObject(json, "busy_ns");
        cb_json_add_int(json, "count", 0);
        return true;
    }
    cb_timeline timeline = cb_timeline_like(&report->timeline);
    stage_totals totals = {.own = NO_COVERAGE};
    cb_record stage;
    for (size_t i = 0; i <= ALL_CLASSES; i++) {
        totals.window[i] = totals.frame[i] = NO_COVERAGE;
        cb_statistics_init(&totals.series[i], &timeline, 0, 100);
    }
    classify(report, log);
    const bool ok = cb_sorter_rewind(&log->stages, diag);
    while (ok && cb_sorter_next(&log->stages, &stage)) {
        add_stage(report, log, &totals, &stage);
    }
    put_totals(report, &totals, json);
    put_rows(report, log, json);
    cb_arena_free(&timeline.arena);
    return ok && cb_sorter_check(&log->stages, diag);
}

void cb_stage_log_free(cb_stage_log *log) {
    cb_stages_free(&log->decoder);
    cb_sorter_free(&log->stages);
    free(log->kinds.items);
    free(log->queues.items);
    cb_map_free(&log->kind_index);
    cb_map_free(&log->queue_index);
}
