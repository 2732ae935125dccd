#include "catalog/capture.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Slices repeat a few names many times. */
const char *cb_capture_text(cb_capture *capture, const char *text) {
    if (!cb_given(text)) {
        return "";
    }
    size_t index = capture->kept_texts.count;
    if (!cb_map_get(&capture->texts, text, strlen(text), &index) &&
        (!CB_PUSH(capture->kept_texts, cb_arena_text(&capture->arena, text)) ||
         !cb_map_put(&capture->texts, text, strlen(text), index) || capture->arena.failed)) {
        return NULL;
    }
    return capture->kept_texts.items[index];
}

bool cb_capture_series(cb_capture *capture, const cb_spec *spec, const char *instance,
                       size_t *index, cb_diag *diag) {
    cb_series series = {.spec = *spec, .instance = cb_capture_text(capture, instance)};
    series.spec.name = cb_capture_text(capture, spec->name);
    const int64_t key[] = {spec->id, (intptr_t)series.spec.name, (intptr_t)series.instance};
    if (cb_map_get(&capture->series_index, key, sizeof key, index)) {
        return true;
    }
    if (capture->series.count == CB_MAX_COUNTERS) {
        return cb_fail(diag, "holds more than %d series, which is the limit", CB_MAX_COUNTERS);
    }
    series.spec.unit = cb_capture_text(capture, spec->unit);
    series.spec.description = cb_capture_text(capture, spec->description);
    *index = capture->series.count;
    return (series.instance != NULL && series.spec.name != NULL && series.spec.unit != NULL &&
            series.spec.description != NULL && CB_PUSH(capture->series, series) &&
            cb_map_put(&capture->series_index, key, sizeof key, *index)) ||
           cb_fail_memory(diag);
}

bool cb_capture_add_stage(cb_capture *capture, cb_slice stage, cb_diag *diag) {
    stage.queue = cb_capture_text(capture, stage.queue);
    stage.name = cb_capture_text(capture, stage.name);
    return (stage.queue != NULL && stage.name != NULL && CB_PUSH(capture->stages, stage)) ||
           cb_fail_memory(diag);
}

bool cb_capture_add_marker(cb_capture *capture, cb_slice marker, cb_diag *diag) {
    cb_argument *copies = cb_arena_alloc(&capture->arena, marker.arguments.count, sizeof *copies);
    bool ok = copies != NULL;
    for (size_t i = 0; ok && i < marker.arguments.count; i++) {
        const cb_argument *given = &marker.arguments.items[i];
        copies[i] = (cb_argument){
            cb_capture_text(capture, given->name),
            given->text != NULL ? cb_capture_text(capture, given->text) : NULL, given->number};
        ok = copies[i].name != NULL && (copies[i].text != NULL) == (given->text != NULL);
    }
    marker.arguments.items = copies;
    marker.queue = cb_capture_text(capture, marker.queue);
    marker.name = cb_capture_text(capture, marker.name);
    return (ok && marker.queue != NULL && marker.name != NULL &&
            CB_PUSH(capture->markers, marker)) ||
           cb_fail_memory(diag);
}

void cb_capture_skip(cb_capture *capture, uint64_t line, const char *format, ...) {
    if (capture->skipped_rows++ == 0) {
        cb_buf why = {0};
        va_list values;
        va_start(values, format);
        cb_buf_vprintf(&why, format, values);
        va_end(values);
        capture->first_skipped_line = line;
        capture->first_skipped_why = cb_arena_text(&capture->arena, cb_buf_text(&why));
        cb_buf_free(&why);
    }
}

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

/* An enclosing stage comes before those inside it, and row order decides nothing. */
static int by_start(const void *left, const void *right) {
    const cb_slice *a = left, *b = right;
    int order = compare(a->start_ns, b->start_ns);
    order = order != 0 ? order : compare(b->end_ns, a->end_ns);
    order = order != 0 ? order : strcmp(a->queue, b->queue);
    order = order != 0 ? order : strcmp(a->name, b->name);
    return order != 0 ? order : compare(a->pid, b->pid);
}

static int by_queue(const void *left, const void *right) {
    const int order = strcmp(((const cb_slice *)left)->queue, ((const cb_slice *)right)->queue);
    return order != 0 ? order : by_start(left, right);
}

/* Slices of one track must nest, so each takes the first lane of its queue in which it does. */
static bool assign_lanes(cb_capture *capture, cb_diag *diag) {
    enum { MAX_OVERLAP = 256 };
    cb_slice *markers = capture->markers.items;
    const cb_slice *innermost[MAX_OVERLAP] = {0};
    const cb_slice **parents = calloc(capture->markers.count, sizeof(const cb_slice *));
    bool ok = parents != NULL || cb_fail_memory(diag);
    for (size_t i = 0, first = 1, used = 0; ok && i < capture->markers.count; i++) {
        cb_slice *marker = &markers[i];
        if (i > 0 && marker->queue != marker[-1].queue) {
            first += used;
            used = 0;
        }
        size_t lane = 0;
        for (; lane < used; lane++) {
            while (innermost[lane] != NULL && innermost[lane]->end_ns <= marker->start_ns) {
                innermost[lane] = parents[innermost[lane] - markers];
            }
            if (innermost[lane] == NULL || innermost[lane]->end_ns >= marker->end_ns) {
                break;
            }
        }
        ok =
            (lane < MAX_OVERLAP && first + lane <= CB_MAX_COUNTERS) ||
            cb_fail(diag, "its slices need more than the limit of %d tracks, or of %d side by side",
                    CB_MAX_COUNTERS, MAX_OVERLAP);
        if (ok) {
            parents[i] = lane < used ? innermost[lane] : NULL;
            marker->depth = parents[i] != NULL ? parents[i]->depth + 1 : 0;
            marker->lane = (uint32_t)(first + lane);
            innermost[lane] = marker;
            used += lane == used;
        }
    }
    free(parents);
    return ok;
}

/* `before` is the finished series in front of it. */
static bool finish_series(cb_series *series, const cb_points *before, cb_diag *diag) {
    cb_points *samples = &series->samples;
    if (cb_points_same_times(before, samples) || cb_points_increase(samples, 0)) {
        return true;
    }
    cb_points kept = cb_points_like(before);
    bool ok = cb_points_sort(samples, before) || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < samples->count; i++) {
        const int64_t time_ns = cb_points_time(samples, i);
        const double value = samples->values[i];
        if (kept.count == 0 || time_ns != cb_points_time(&kept, kept.count - 1)) {
            ok = cb_points_push(&kept, time_ns, value) || cb_fail_memory(diag);
        } else if (!isnan(value) && value != kept.values[kept.count - 1]) {
            ok = cb_fail(diag,
                         "'%s' has two values at time %s (%g and %g), so it holds several "
                         "series that cannot be told apart; export each processor, core or "
                         "process on its own and label it with --instance, or name the column "
                         "that tells them apart with --instance-column",
                         series->spec.name, cb_format_duration(time_ns).text,
                         kept.values[kept.count - 1], value);
        }
    }
    cb_points_replace(samples, kept);
    return ok;
}

bool cb_capture_finish(cb_capture *capture, cb_diag *diag) {
    cb_series *series = capture->series.items;
    for (size_t i = 0; i < capture->series.count; i++) {
        if (!finish_series(&series[i], i > 0 ? &series[i - 1].samples : &(cb_points){0}, diag)) {
            return false;
        }
    }
    if (capture->stages.count > 1) {
        cb_sort(capture->stages.items, capture->stages.count, sizeof(cb_slice), by_start);
    }
    if (capture->markers.count > 0) {
        cb_sort(capture->markers.items, capture->markers.count, sizeof(cb_slice), by_queue);
    }
    return (capture->markers.count == 0 || assign_lanes(capture, diag)) &&
           (!capture->arena.failed || cb_fail_memory(diag));
}

void cb_capture_free(cb_capture *capture) {
    for (size_t i = 0; i < capture->series.count; i++) {
        cb_points_free(&capture->series.items[i].samples);
    }
    free(capture->series.items);
    free(capture->stages.items);
    free(capture->markers.items);
    free(capture->kept_texts.items);
    cb_map_free(&capture->series_index);
    cb_map_free(&capture->texts);
    cb_arena_free(&capture->arena);
    *capture = (cb_capture){0};
}
