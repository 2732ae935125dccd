/* A track is 100 while a stage runs and 0 between stages, so its mean over any window is exact.
 * Past CB_CURVE_MAX_SPANS changes, neighbours are averaged. */
#include "bridge/derive/stage_load.h"

#include "base/sorter.h"
#include "base/text.h"
#include "bridge/align/curve.h"
#include "bridge/perfetto/stages.h"
#include "bridge/window/window.h"
#include "catalog/lookup.h"

#include <stdlib.h>

/* A lane for each class, and one for every stage. A container is only in that one. */
enum { ANY_STAGE = CB_STAGE_CLASSES, LANES };

typedef struct {
    cb_curve curve;
    int64_t busy_from, busy_until; /* not yet in the curve */
    bool used;
} lane;

typedef struct {
    lane lanes[LANES];
    int32_t gpu_id;
    bool started;
} sweep;

typedef struct {
    const cb_stage_context *context;
    cb_map known;
} classifier;

/* A stage with a name of its own, such as a surface's size, is classed by its queue. The texts
 * must outlive the classifier, which remembers their addresses. */
static size_t lane_of(classifier *classes, const char *name, const char *queue) {
    const cb_stage_context *context = classes->context;
    const char *const key[] = {name, queue};
    size_t index = 0;
    if (!cb_map_get(&classes->known, key, sizeof key, &index)) {
        const cb_stage_name *known = cb_find_stage(context->catalog, context->vendor, name);
        known = known != NULL ? known : cb_find_stage(context->catalog, context->vendor, queue);
        index = known == NULL ? CB_STAGE_OTHER : known->container ? ANY_STAGE : known->stage_class;
        /* Only a cache, so a failure costs nothing but time. */
        (void)cb_map_put(&classes->known, key, sizeof key, index);
    }
    return index;
}

static void idle_until(lane *into, int64_t time_ns) {
    cb_curve_add(&into->curve, into->busy_from, into->busy_until, 100);
    cb_curve_add(&into->curve, into->busy_until, time_ns, 0);
    into->busy_from = into->busy_until = time_ns;
}

static void occupy(lane *into, int64_t start_ns, int64_t end_ns) {
    if (start_ns > into->busy_until) {
        idle_until(into, start_ns);
    }
    into->busy_until = cb_later(into->busy_until, end_ns);
    into->used = true;
}

static void sweep_add(sweep *all, size_t index, int64_t start_ns, int64_t duration_ns) {
    if (duration_ns <= 0) {
        return;
    }
    for (size_t i = 0; !all->started && i < LANES; i++) {
        all->lanes[i].busy_from = all->lanes[i].busy_until = start_ns;
    }
    all->started = true;
    occupy(&all->lanes[index], start_ns, start_ns + duration_ns);
    occupy(&all->lanes[ANY_STAGE], start_ns, start_ns + duration_ns);
}

static bool add_lane(cb_track_set *set, const cb_stage_context *context, const sweep *all,
                     size_t index, const char *instance, cb_diag *diag) {
    const bool any = index == ANY_STAGE;
    const cb_metric *metric =
        cb_find_metric(context->catalog, any ? "gpu.activity" : "gpu.stage.share");
    const cb_curve *curve = &all->lanes[index].curve;
    cb_points points = {0};
    bool ok =
        metric != NULL && !curve->failed && cb_points_reserve(&points, curve->spans.count + 1);
    for (size_t i = 0; ok && i < curve->spans.count; i++) {
        const cb_curve_span span = curve->spans.items[i];
        ok = cb_points_append(&points, span.start_ns, span.end_ns, span.value);
    }
    if (!ok) {
        cb_points_free(&points);
        return cb_fail_memory(diag);
    }
    cb_track track = cb_metric_track(metric);
    const char *label = !any ? cb_stage_class_name((cb_stage_class)index)
                        : cb_track_set_has(set, metric->name, instance) ? CB_STAGE_SOURCE
                                                                        : "";
    track.instance = cb_join_instances(&set->arena, instance, label);
    track.vendor = context->vendor;
    track.gpu_id = all->gpu_id;
    track.formula = any ? CB_STAGE_FORMULA : CB_STAGE_FORMULA " of this class";
    track.fidelity = CB_FIDELITY_APPROXIMATE;
    track.caveat = "Stages may cover only some processes, and include time spent preempted.";
    return cb_track_set_add_line(set, (cb_line){.points = points}, diag) &&
           cb_track_set_add(set, &track, set->lines.count - 1, diag);
}

/* Leaves the sweep empty. */
static bool sweep_finish(sweep *all, cb_track_set *set, const cb_stage_context *context,
                         const char *gpu_label, cb_diag *diag) {
    const char *instance = cb_join_instances(&set->arena, context->instance, gpu_label);
    const int64_t end_ns = all->lanes[ANY_STAGE].busy_until;
    bool ok = true;
    for (size_t i = 0; i < LANES; i++) {
        const size_t index = (ANY_STAGE + i) % LANES;
        if (ok && all->lanes[index].used) {
            idle_until(&all->lanes[index], end_ns);
            ok = add_lane(set, context, all, index, instance, diag);
        }
        cb_curve_free(&all->lanes[index].curve);
    }
    *all = (sweep){0};
    return ok;
}

bool cb_add_stage_load(cb_track_set *set, const cb_stage_context *context, cb_stage_list stages,
                       cb_diag *diag) {
    classifier classes = {.context = context};
    sweep all = {0};
    for (size_t i = 0; i < stages.count; i++) {
        const cb_stage *stage = &stages.items[i];
        sweep_add(&all, lane_of(&classes, stage->name, stage->queue), stage->start_ns,
                  stage->duration_ns);
    }
    cb_map_free(&classes.known);
    return sweep_finish(&all, set, context, NULL, diag);
}

typedef struct {
    const cb_scan *scan;
    classifier classes;
    cb_sorter sorter;
    cb_map gpus;
} collector;

static bool collect(void *user, const cb_trace_stage *found, cb_diag *diag) {
    collector *into = user;
    if (cb_manifest_owner(&into->scan->manifest, found->sequence) != NULL) {
        return true;
    }
    if (!cb_map_put(&into->gpus, &found->gpu_id, sizeof found->gpu_id, 0)) {
        return cb_fail_memory(diag);
    }
    if (into->gpus.count > CB_MAX_STAGE_GPUS) {
        return cb_fail(diag, "%s: has render stages of more than %d GPUs", into->scan->input->name,
                       CB_MAX_STAGE_GPUS);
    }
    cb_sorter_add(&into->sorter,
                  (cb_record){.group = found->gpu_id,
                              .key = cb_window_clamp(found->stage.start_ns),
                              .a = cb_window_clamp(found->stage.duration_ns),
                              .kind = (int32_t)lane_of(&into->classes, found->kind_name,
                                                       found->stage.queue)});
    return true;
}

static bool sweep_sorted(collector *from, cb_track_set *set, cb_diag *diag) {
    sweep all = {0};
    cb_record record;
    bool ok = true;
    for (bool more = cb_sorter_next(&from->sorter, &record); ok && more;) {
        all.gpu_id = (int32_t)record.group;
        for (; more && record.group == all.gpu_id; more = cb_sorter_next(&from->sorter, &record)) {
            sweep_add(&all, (size_t)record.kind, record.key, record.a);
        }
        const char *label =
            from->gpus.count > 1 ? cb_arena_printf(&set->arena, "gpu%d", (int)all.gpu_id) : NULL;
        ok = sweep_finish(&all, set, from->classes.context, label, diag);
    }
    return ok && cb_sorter_check(&from->sorter, diag);
}

bool cb_add_trace_stage_load(cb_track_set *set, const cb_stage_context *context,
                             const cb_scan *scan, cb_diag *diag) {
    if (scan->stage_packets == 0) {
        return true;
    }
    collector found = {.scan = scan, .classes = {.context = context}};
    cb_stage_decoder decoder = {.on_stage = collect, .user = &found};
    bool ok = cb_scan_replay(scan, "reading stages", cb_stages_feed, &decoder, diag);
    cb_stages_free(&decoder);
    ok = ok && cb_sorter_rewind(&found.sorter, diag) && sweep_sorted(&found, set, diag);
    cb_sorter_free(&found.sorter);
    cb_map_free(&found.classes.known);
    cb_map_free(&found.gpus);
    return ok;
}

bool cb_has_stage_load(const cb_scan *scan) {
    for (size_t i = 0; i < scan->manifest.sources.count; i++) {
        if (cb_equal(scan->manifest.sources.items[i].origin.hash, CB_STAGE_SOURCE)) {
            return true;
        }
    }
    return false;
}
