/* The library's data in memory: cbridge_find_metric, plans and cbridge_read. */
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/derive/selection.h"
#include "bridge/derive/summary.h"
#include "catalog/lookup.h"
#include "catalog/terms.h"

#include <stdlib.h>

cbridge_status cbridge_find_metric(cbridge *cb, const char *name, cbridge_metric *metric) {
    cb_diag *diag = cb_enter(cb);
    const cb_metric *found = cb_find_metric(&cb->catalog, name);
    if (found == NULL) {
        cb_arena arena = {0};
        cb_set_error(diag, CB_FAULT_FAILED, "'%s' is no metric%s", name,
                     cb_suggest_term(&cb->catalog, (cb_strings){0}, name, &arena));
        cb_arena_free(&arena);
    } else {
        *metric =
            (cbridge_metric){found->name,        found->unit, cb_metric_kind_name(found->kind),
                             found->description, found->high, found->cannot_prove,
                             found->min,         found->max};
    }
    return cb_leave(cb, found != NULL);
}

static cbridge_track public_track(const cb_track *track) {
    return (cbridge_track){track->base,
                           track->instance,
                           track->unit,
                           track->vendor,
                           track->unified ? cb_fidelity_name(track->fidelity) : "raw",
                           track->caveat,
                           track->unreliable};
}

struct cbridge_plan {
    cb_plan plan;
    cbridge_track *tracks;
    const cb_program **programs;
    size_t count;
    cb_arena arena;
};

static bool list_results(cbridge_plan *self, cb_diag *diag) {
    const cb_plan *plan = &self->plan;
    const cb_binding *nearest = NULL;
    self->tracks = cb_arena_alloc(&self->arena, plan->bindings.count, sizeof *self->tracks);
    self->programs = cb_arena_alloc(&self->arena, plan->bindings.count, sizeof *self->programs);
    if (self->arena.failed) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < plan->bindings.count; i++) {
        const cb_binding *binding = &plan->bindings.items[i];
        const cb_mapping *mapping = binding->mapping;
        if (binding->inputs.count > 0 && binding->status == CB_BINDING_READY) {
            self->programs[self->count] = &binding->program;
            self->tracks[self->count++] = (cbridge_track){mapping->metric,
                                                          mapping->instance,
                                                          binding->metric->unit,
                                                          mapping->vendor,
                                                          cb_fidelity_name(mapping->fidelity),
                                                          mapping->caveat,
                                                          ""};
        } else if (binding->inputs.count > 0 &&
                   (nearest == NULL || binding->status < nearest->status)) {
            nearest = binding;
        }
    }
    if (self->count == 0 && nearest != NULL) {
        return cb_fail(diag, "no metric follows from these counters: %s %s", nearest->metric->name,
                       nearest->missing);
    }
    return self->count > 0 || cb_fail(diag, "no metric follows from these counters; check their "
                                            "names, or give their vendor or device");
}

static bool make_plan(cbridge_plan *self, const cb_catalog *catalog,
                      const cbridge_plan_options *options, const cb_device_info *device,
                      cb_diag *diag) {
    const size_t count = options->counters.count;
    cb_spec *specs = cb_arena_alloc(&self->arena, count, sizeof *specs);
    for (size_t i = 0; specs != NULL && i < count; i++) {
        specs[i] = (cb_spec){.id = -1,
                             .name = cb_arena_text(&self->arena, options->counters.items[i]),
                             .unit = "",
                             .description = ""};
    }
    /* Names in memory are no data source's, so they may be spelled as by any of the vendor's tools.
     */
    const cb_gpu_info gpu_info = {.vendor = cb_given(options->vendor) ? options->vendor
                                                                      : device->gpu_info.vendor,
                                  .gpu = device->gpu_info.gpu,
                                  .constants = device->gpu_info.constants};
    return (specs != NULL || cb_fail_memory(diag)) &&
           cb_plan_build(&self->plan, catalog, &(cb_descriptor){.specs = {specs, count}}, &gpu_info,
                         diag) &&
           list_results(self, diag);
}

cbridge_status cbridge_plan_new(cbridge *cb, const cbridge_plan_options *options,
                                cbridge_plan **plan) {
    cb_diag *diag = cb_enter(cb);
    cb_device_info device = {0};
    *plan = calloc(1, sizeof **plan);
    const bool ok = (*plan != NULL || cb_fail_memory(diag)) &&
                    cb_device_info_load(&device, &cb->catalog, &options->device, diag) &&
                    make_plan(*plan, &cb->catalog, options, &device, diag);
    cb_device_info_free(&device);
    if (!ok) {
        cbridge_plan_free(*plan);
        *plan = NULL;
    }
    return cb_leave(cb, ok);
}

const cbridge_track *cbridge_plan_tracks(const cbridge_plan *plan, size_t *count) {
    *count = plan->count;
    return plan->tracks;
}

const char *cbridge_plan_missing(const cbridge_plan *plan, const char *metric) {
    const char *missing = "has no formula for this vendor";
    for (size_t i = 0; cb_given(missing) && i < plan->plan.bindings.count; i++) {
        const cb_binding *binding = &plan->plan.bindings.items[i];
        missing = cb_same_name(binding->metric->name, metric) ? binding->missing : missing;
    }
    return missing;
}

void cbridge_plan_evaluate(const cbridge_plan *plan, const double *values, int64_t duration_ns,
                           double *results) {
    for (size_t i = 0; i < plan->count; i++) {
        results[i] = cb_program_run(plan->programs[i], values,
                                    duration_ns > 0 ? (double)duration_ns / 1e9 : NAN);
    }
}

void cbridge_plan_free(cbridge_plan *plan) {
    if (plan != NULL) {
        cb_plan_free(&plan->plan);
        cb_arena_free(&plan->arena);
        free(plan);
    }
}

typedef struct {
    const cbridge_read_options *options;
    cbridge_track *tracks;
    bool stopped;
} reading;

static bool give_row(void *user, const cb_row *row, cb_diag *diag) {
    reading *self = user;
    (void)diag;
    self->stopped = !self->options->on_row(self->options->user,
                                           &(cbridge_row){row->start_ns, row->end_ns, row->count,
                                                          self->tracks + row->first, row->values});
    return !self->stopped;
}

static bool read_rows(cb_stream *stream, const cbridge_read_options *options, cb_diag *diag) {
    const cb_tracks tracks = cb_stream_tracks(stream);
    reading self = {
        options, cb_arena_alloc(&stream->source.arena, tracks.count, sizeof *self.tracks), false};
    for (size_t i = 0; self.tracks != NULL && i < tracks.count; i++) {
        self.tracks[i] = public_track(tracks.items[i]);
    }
    cb_stream_warn(stream, diag);
    return (self.tracks != NULL || cb_fail_memory(diag)) &&
           (cb_stream_run(stream, &(cb_sink){.on_row = give_row, .user = &self}, diag) ||
            self.stopped);
}

cbridge_status cbridge_read(cbridge *cb, const cbridge_read_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_device_info device = {0};
    cb_stream stream = {0};
    const bool ok = (options->on_row != NULL || cb_fail_usage(diag, "on_row is not set")) &&
                    cb_source_open_alone(&stream.source, options->input, &cb->catalog, diag) &&
                    cb_device_info_load(&device, &cb->catalog, &options->device, diag) &&
                    cb_stream_load(&stream, &(cb_load_options){.device = &device}, diag) &&
                    cb_stream_select_named(&stream, options->metrics, diag) &&
                    cb_stream_check(&stream, diag) && read_rows(&stream, options, diag);
    cb_stream_close(&stream);
    cb_device_info_free(&device);
    return cb_leave(cb, ok);
}
