#include "bridge/derive/track_set.h"

#include "base/text.h"
#include "bridge/derive/track_names.h"

#include <math.h>
#include <stdlib.h>

bool cb_track_set_add_line(cb_track_set *set, cb_line line, cb_diag *diag) {
    if (!CB_PUSH(set->lines, line)) {
        cb_line_free(&line);
        return cb_fail_memory(diag);
    }
    return true;
}

bool cb_track_set_add(cb_track_set *set, const cb_track *track, size_t line, cb_diag *diag) {
    cb_track copy = *track;
    const char **texts[] = {&copy.base,   &copy.instance, &copy.unit,   &copy.description,
                            &copy.vendor, &copy.formula,  &copy.caveat, &copy.group};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        *texts[i] = cb_given(*texts[i]) ? cb_arena_text(&set->arena, *texts[i]) : "";
    }
    cb_track_name(&copy, &set->arena);
    return (CB_PUSH(set->tracks, (cb_held_track){copy, line}) && !set->arena.failed) ||
           cb_fail_memory(diag);
}

bool cb_track_set_has(const cb_track_set *set, const char *base, const char *instance) {
    for (size_t i = 0; i < set->tracks.count; i++) {
        const cb_track *track = &set->tracks.items[i].track;
        if (cb_equal(track->base, base) && cb_equal(track->instance, instance)) {
            return true;
        }
    }
    return false;
}

void cb_track_set_free(cb_track_set *set) {
    for (size_t i = 0; i < set->lines.count; i++) {
        cb_line_free(&set->lines.items[i]);
    }
    free(set->lines.items);
    free(set->tracks.items);
    cb_arena_free(&set->arena);
    *set = (cb_track_set){0};
}

cb_track cb_metric_track(const cb_metric *metric) {
    return (cb_track){.base = metric->name,
                      .unit = metric->unit,
                      .description = metric->description,
                      .unified = true,
                      .on_gpu = cb_starts_with(metric->name, "gpu.")};
}

const char *cb_join_instances(cb_arena *arena, const char *outer, const char *inner) {
    if (!cb_given(outer)) {
        return inner != NULL ? inner : "";
    }
    return cb_given(inner) && !cb_same_name(outer, inner)
               ? cb_arena_printf(arena, "%s %s", outer, inner)
               : outer;
}

bool cb_points_append(cb_points *points, int64_t start_ns, int64_t end_ns, double value) {
    if (points->count > 0 && cb_points_time(points, points->count - 1) == start_ns) {
        points->count--;
    }
    return cb_points_push(points, start_ns, value) && cb_points_push(points, end_ns, NAN);
}
