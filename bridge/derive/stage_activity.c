#include "bridge/derive/stage_activity.h"

#include "catalog/lookup.h"

#include <inttypes.h>

/* NULL for a stage that counts for none. */
static cb_gpu_activity *gpu_of(cb_stage_activity *activity, const cb_slice *stage) {
    size_t at = 0;
    while (at < activity->count && activity->gpus[at].gpu_id != stage->gpu_id) {
        at++;
    }
    return stage->origin == NULL && stage->end_ns > stage->start_ns && at < CB_MAX_STAGE_GPUS
               ? &activity->gpus[at]
               : NULL;
}

static void add_tracks(cb_gpu_activity *gpu, bool several, cb_source *source) {
    cb_arena *arena = &source->counters.arena;
    const char *label =
        cb_join_labels(arena, source->options.read.instance,
                       several ? cb_arena_printf(arena, "gpu%" PRId32, gpu->gpu_id) : NULL);
    for (size_t i = 0; i < CB_COUNT_OF(gpu->unions); i++) {
        if (!gpu->unions[i].used) {
            continue;
        }
        cb_track track = cb_metric_track(cb_find_metric(
            source->options.read.catalog, i == 0 ? "gpu.activity" : "gpu.stage.share"));
        track.label = cb_join_labels(arena, label,
                                     i == 0 ? NULL : cb_stage_class_name((cb_stage_class)(i - 1)));
        track.qualifier = "stages";
        track.basis = CB_FROM_STAGES;
        track.vendor =
            source->reader != NULL ? source->origin.gpu_info.vendor : source->trace.gpu_info.vendor;
        track.gpu_id = gpu->gpu_id;
        track.formula = i == 0 ? CB_STAGE_FORMULA : CB_STAGE_FORMULA " of this class";
        track.fidelity = CB_FIDELITY_APPROXIMATE;
        track.caveat = "Stages may cover only some processes, and include time spent preempted.";
        gpu->unions[i].group = cb_counters_add_track(
            &source->counters, track,
            (cb_sampling){.gaps = CB_GAPS_ARE_IDLE, .until_ns = gpu->range.end_ns});
    }
}

bool cb_stage_activity_add(cb_stage_activity *activity, cb_source *source, cb_diag *diag) {
    for (size_t i = 0; i < source->stages.kinds.count; i++) {
        const cb_slice *kind = &source->stages.kinds.items[i].slice;
        cb_gpu_activity *gpu = gpu_of(activity, kind);
        if (gpu == NULL && kind->origin == NULL && kind->end_ns > kind->start_ns) {
            return cb_fail(diag, "%s: has render stages of more than %d GPUs", source->input.name,
                           CB_MAX_STAGE_GPUS);
        }
        if (gpu == &activity->gpus[activity->count]) {
            activity->gpus[activity->count++] =
                (cb_gpu_activity){.gpu_id = kind->gpu_id, .range = CB_NO_RANGE};
        }
        if (gpu != NULL) {
            cb_range_include(&gpu->range, kind->start_ns, kind->end_ns);
            gpu->unions[0].used = true;
            gpu->unions[1 + kind->stage_class].used |= !kind->container;
        }
    }
    for (size_t i = 0; i < activity->count; i++) {
        add_tracks(&activity->gpus[i], activity->count > 1, source);
    }
    return true;
}

typedef struct {
    cb_stage_activity *activity;
    const cb_sample_sink *samples;
    const cb_sink *slices;
} feeder;

static bool feed_busy(const cb_sample_sink *samples, const cb_stage_union *from) {
    return !from->used || samples->put(samples->engine, from->group, from->busy, &(double){100});
}

static bool occupy(const cb_sample_sink *samples, cb_stage_union *into, const cb_slice *stage) {
    const bool apart = stage->start_ns > into->busy.end_ns;
    const bool ok = !apart || feed_busy(samples, into);
    into->busy = (cb_range){apart ? stage->start_ns : into->busy.start_ns,
                            cb_later(into->busy.end_ns, stage->end_ns)};
    return ok;
}

static bool take_stage(void *user, const cb_slice *stage, cb_diag *diag) {
    const feeder *self = user;
    cb_gpu_activity *gpu = gpu_of(self->activity, stage);
    return (self->slices->on_slice == NULL ||
            self->slices->on_slice(self->slices->user, stage, diag)) &&
           (gpu == NULL || (occupy(self->samples, &gpu->unions[0], stage) &&
                            (stage->container ||
                             occupy(self->samples, &gpu->unions[1 + stage->stage_class], stage))));
}

bool cb_stage_activity_feed(cb_stage_activity *activity, cb_stages *stages,
                            const cb_sample_sink *samples, const cb_sink *slices, cb_diag *diag) {
    enum { UNIONS = CB_COUNT_OF(activity->gpus[0].unions) };
    for (size_t i = 0; i < activity->count * UNIONS; i++) {
        cb_gpu_activity *gpu = &activity->gpus[i / UNIONS];
        gpu->unions[i % UNIONS].busy = (cb_range){gpu->range.start_ns, gpu->range.start_ns};
    }
    bool ok = cb_stages_each(stages, take_stage, &(feeder){activity, samples, slices}, diag);
    for (size_t i = 0; ok && i < activity->count * UNIONS; i++) {
        ok = feed_busy(samples, &activity->gpus[i / UNIONS].unions[i % UNIONS]);
    }
    return ok;
}
