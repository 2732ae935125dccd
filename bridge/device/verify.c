#include "bridge/device/verify.h"

#include "base/text.h"
#include "bridge/perfetto/tally.h"
#include "bridge/profile/absence.h"

#include <math.h>

#define BUFFER_FULL                                                                                \
    "buffer overflow: Perfetto dropped data. Shorten --duration, or lengthen --period"

#define NONE_SENT "the device sent none: it lacks this signal, or the value never changed"

#define PRODUCER_ENDED "producer not running: it ended during the capture. Run `cbridge doctor`"

typedef struct {
    const cb_capture_context *context;
    cb_tally tally;
    cb_trace_evidence trace;
    cb_arena *arena;
} verifier;

static const char *in_words(const verifier *v, cb_trouble trouble) {
    return cb_arena_printf(v->arena, "%s. %s", trouble.what, trouble.fix);
}

static bool lost(const verifier *v, const char *source) {
    return cb_source_lost(&v->trace, cb_source_named(v->trace.config, source));
}

/* In the trace's own descriptor, by name where `name` is given and else by id. */
static const cb_spec *find_in_trace(const verifier *v, const char *name, int64_t id) {
    for (size_t i = 0; i < v->tally.scan.gpus.count; i++) {
        const cb_descriptor *descriptor = &v->tally.scan.gpus.items[i].descriptor;
        for (size_t k = 0; k < descriptor->specs.count; k++) {
            const cb_spec *spec = &descriptor->specs.items[k];
            if (name != NULL ? cb_same_name(spec->name, name) : spec->id == id) {
                return spec;
            }
        }
    }
    return NULL;
}

static cb_verdict verify_absent(const verifier *v, cb_signal signal) {
    const cb_absence absence = cb_why_absent(&v->trace, signal, v->arena);
    switch (absence.cause) {
    case CB_ABSENT_NAME_MISMATCH:
        return (cb_verdict){.outcome = CB_NAME_MISMATCH,
                            .detail = cb_arena_printf(v->arena,
                                                      "%s. Leave the app running, and record again",
                                                      absence.detail)};
    case CB_ABSENT_UNSUPPORTED:
        return (cb_verdict){.outcome = CB_UNSUPPORTED, .detail = absence.detail};
    case CB_ABSENT_DATA_LOSS:
        return (cb_verdict){.outcome = CB_LOST, .detail = BUFFER_FULL};
    default:
        return (cb_verdict){.outcome = CB_NEVER_SAMPLED, .detail = NONE_SENT};
    }
}

static cb_verdict verify_silent_counter(const verifier *v) {
    const cb_profile *after = v->context->after;
    const char *source = v->context->plan->counter_source;
    cb_verdict verdict = {.outcome = CB_NEVER_SAMPLED};
    if (lost(v, source)) {
        return (cb_verdict){.outcome = CB_LOST, .detail = BUFFER_FULL};
    }
    if (v->tally.counters.samples > 0) {
        verdict.detail = "described but never sampled: the driver lists it, and sent others only";
    } else if (cb_profile_has_source(after, source) == CB_EVIDENCE_NO) {
        if (cb_given(after->counter_source)) {
            return verify_absent(v, CB_SIGNAL_GPU_COUNTERS);
        }
        verdict.detail = PRODUCER_ENDED;
    } else if (!after->lists_sources && v->tally.scan.gpus.count == 0) {
        verdict.detail = cb_arena_printf(
            v->arena, "producer not running, or wrong source name: %s sent nothing", source);
    } else {
        verdict.detail = "described but never sampled: the driver sent no samples. Keep the GPU "
                         "busy, and close other profilers";
    }
    return verdict;
}

static const char *why_zero(const verifier *v) {
    if (v->tally.counters.nonzero) {
        return "other counters moved, so the GPU may have done no work of this kind";
    }
    return v->context->lock.trouble.what != NULL
               ? in_words(v, v->context->lock.trouble)
               : "every counter is 0: the GPU was idle, or its driver withholds counters";
}

static cb_verdict verify_counter(const verifier *v, const cb_spec *wanted) {
    const cb_capture_plan *plan = v->context->plan;
    const cb_spec *named = find_in_trace(v, wanted->name, 0);
    const cb_spec *found =
        plan->selection.omit_ids || plan->by_names ? named : find_in_trace(v, NULL, wanted->id);
    if (found != NULL ? !cb_same_name(found->name, wanted->name) : named != NULL) {
        return (cb_verdict){
            .outcome = CB_NAME_MISMATCH,
            .detail = cb_arena_printf(v->arena,
                                      "ids of another device: here id %lld is \"%s\", not \"%s\". "
                                      "Use a profile that was probed from this device",
                                      (long long)wanted->id, found != NULL ? found->name : "",
                                      wanted->name)};
    }
    const cb_count count = cb_tally_counter(&v->tally, found != NULL ? found->id : wanted->id);
    if (count.samples == 0) {
        return verify_silent_counter(v);
    }
    cb_verdict verdict = {.samples = count.samples};
    if (!count.nonzero) {
        verdict.outcome = CB_ALL_ZERO;
        verdict.detail = why_zero(v);
    } else if (found == NULL) {
        verdict.outcome = CB_LOST;
        verdict.detail = "descriptor lost: the trace does not name its samples, so the names are "
                         "those from before the capture";
    } else if (lost(v, plan->counter_source)) {
        verdict.outcome = CB_LOST;
        verdict.detail = BUFFER_FULL;
    } else if (cb_profile_has_source(v->context->after, plan->counter_source) == CB_EVIDENCE_NO) {
        verdict.detail = PRODUCER_ENDED;
    }
    return verdict;
}

/* As its worst input, except that it is all zero only when they all are. */
static cb_verdict verify_choice(const verifier *v, const cb_choice *choice) {
    const cb_descriptor *descriptor = &v->context->plan->profile->descriptor;
    const bool sampled = v->context->plan->sampled;
    cb_verdict worst = sampled ? cb_sampler_verdict(v->context->sampler, choice)
                               : (cb_verdict){.outcome = CB_ALL_ZERO};
    for (size_t i = 0; !sampled && i < choice->inputs.count; i++) {
        const cb_verdict input =
            verify_counter(v, &descriptor->specs.items[choice->inputs.items[i]]);
        if (i == 0 || worst.outcome == CB_ALL_ZERO ||
            (input.outcome != CB_ALL_ZERO && input.outcome > worst.outcome) ||
            (input.outcome == worst.outcome && input.samples < worst.samples)) {
            worst = input;
        }
    }
    if (worst.outcome == CB_RECORDED && choice->binding != NULL &&
        choice->binding->status != CB_BINDING_READY) {
        worst.detail = cb_arena_printf(v->arena, "its counters are there, but it %s",
                                       choice->binding->missing);
    }
    worst.name = choice->name;
    worst.counter = true;
    return worst;
}

static cb_verdict verify_missing_stages(const verifier *v) {
    const cb_app *app = v->context->app;
    const char *registered = v->context->after->stage_source, *why = NULL;
    if (app->refusal != NULL) {
        why = app->refusal;
    } else if (!cb_given(app->package)) {
        why = "name a debuggable app with --app, and add --launch";
    } else if (!app->installed) {
        why = "the app is not installed";
    } else if (!app->debuggable) {
        why = "the app is not debuggable. Build it with android:debuggable=\"true\"";
    } else if (!v->context->launched) {
        why = "the app must start after they are switched on. Add --launch";
    } else {
        return (cb_verdict){.outcome = cb_given(registered) ? CB_NEVER_SAMPLED : CB_UNSUPPORTED,
                            .detail = "stages were enabled, but the app's driver reported none"};
    }
    return (cb_verdict){.outcome = CB_NEVER_SAMPLED,
                        .detail = cb_arena_printf(v->arena, "stages not enabled: %s", why)};
}

static cb_verdict verify_count(const verifier *v, cb_count count, const char *source) {
    if (!count.nonzero) {
        return (cb_verdict){.outcome = CB_ALL_ZERO, .samples = count.samples};
    }
    return lost(v, source)
               ? (cb_verdict){.outcome = CB_LOST, .samples = count.samples, .detail = BUFFER_FULL}
               : (cb_verdict){.outcome = CB_RECORDED, .samples = count.samples};
}

static const char *why_no_frames(const verifier *v) {
    const cb_app *app = v->context->app;
    if (cb_given(app->package) && !app->installed) {
        return "no frames: the app is not installed. Check --app";
    }
    return v->tally.buffer_frames > 0
               ? "FrameTimeline omits a game's SurfaceView, so its frames come from buffer_events"
               : "no frames: nothing was drawn. Wake the screen, and bring the app to the front";
}

static cb_verdict verify_signal(const verifier *v, const cb_wanted_signal *wanted) {
    const cb_signal signal = wanted->signal;
    const cb_count count = signal == CB_SIGNAL_GPU_COUNTERS ? v->tally.counters
                           : signal == CB_SIGNAL_GPU_STAGES ? (cb_count){v->tally.stages, true}
                           : signal == CB_SIGNAL_FRAMES
                               ? (cb_count){v->tally.timeline_frames, true}
                               : cb_tally_kernel(&v->tally, cb_signal_metric(signal));
    if (wanted->left_out != NULL) {
        return (cb_verdict){.outcome = CB_UNSUPPORTED, .detail = wanted->left_out};
    }
    if (count.samples > 0) {
        return verify_count(v, count, wanted->source);
    }
    cb_verdict verdict = verify_absent(v, signal);
    if (signal == CB_SIGNAL_GPU_STAGES && verdict.outcome != CB_LOST &&
        verdict.outcome != CB_NAME_MISMATCH) {
        return verify_missing_stages(v);
    }
    if (signal == CB_SIGNAL_FRAMES && verdict.outcome == CB_NEVER_SAMPLED) {
        verdict.detail = why_no_frames(v);
    }
    return verdict;
}

static cb_verdict verify_buffer_events(const verifier *v) {
    cb_verdict verdict =
        v->tally.buffer_frames > 0
            ? verify_count(v, (cb_count){v->tally.buffer_frames, true}, CB_SOURCE_BUFFERS)
            : (cb_verdict){.outcome = CB_NEVER_SAMPLED, .detail = why_no_frames(v)};
    verdict.name = "buffer_events";
    return verdict;
}

static cb_verdict verify_kernel_metric(const verifier *v, const char *metric) {
    const cb_capture_plan *plan = v->context->plan;
    const cb_count count = cb_tally_kernel(&v->tally, metric);
    const char *no_event = cb_why_no_event(&v->trace, plan->catalog, metric, v->arena);
    cb_verdict verdict = {.outcome = no_event != NULL ? CB_UNSUPPORTED : CB_NEVER_SAMPLED,
                          .detail = no_event != NULL ? no_event : NONE_SENT};
    verdict = count.samples > 0 ? verify_count(v, count, CB_SOURCE_FTRACE) : verdict;
    verdict.name = metric;
    /* The kernel's signals do not make up for counters that failed. */
    verdict.counter = !cb_given(plan->counter_source);
    return verdict;
}

static cb_verdict verify_kernel_events(const verifier *v) {
    cb_verdict verdict = {.name = "kernel_events", .samples = v->tally.kernel_events};
    if (lost(v, CB_SOURCE_FTRACE)) {
        verdict.outcome = CB_LOST;
        verdict.detail = BUFFER_FULL;
    } else if (verdict.samples == 0) {
        verdict.outcome = CB_NEVER_SAMPLED;
        verdict.detail =
            "ftrace sent nothing, so there are no threads or markers. Close other tracing tools";
    }
    return verdict;
}

static void verify_all(const verifier *v, cb_verdicts *verdicts) {
    const cb_capture_plan *plan = v->context->plan;
    const cb_trouble no_counters = v->context->probe->no_counters;
    for (size_t i = 0; i < plan->selection.choices.count; i++) {
        if (plan->selection.choices.items[i].pass == v->context->pass) {
            cb_verdicts_add(verdicts, verify_choice(v, &plan->selection.choices.items[i]));
        }
    }
    for (size_t i = 0; i < plan->selection.kernel_metrics.count; i++) {
        cb_verdicts_add(verdicts,
                        verify_kernel_metric(v, plan->selection.kernel_metrics.items[i].name));
    }
    for (size_t i = 0; i < plan->selection.omissions.count; i++) {
        const cb_omission *omission = &plan->selection.omissions.items[i];
        cb_verdicts_add(verdicts, (cb_verdict){omission->name, CB_UNSUPPORTED, 0,
                                               no_counters.what != NULL ? in_words(v, no_counters)
                                                                        : omission->why,
                                               true});
    }
    for (size_t i = 0; i < plan->signals.count; i++) {
        const cb_wanted_signal *wanted = &plan->signals.items[i];
        const bool counters = wanted->signal == CB_SIGNAL_GPU_COUNTERS;
        if (counters && plan->selection.choices.count > 0) {
            continue;
        }
        cb_verdict verdict = verify_signal(v, wanted);
        verdict.name = cb_signal_name(wanted->signal);
        verdict.counter = counters && wanted->left_out == NULL;
        if (counters && wanted->left_out != NULL && no_counters.what != NULL) {
            verdict.detail = in_words(v, no_counters);
        }
        cb_verdicts_add(verdicts, verdict);
    }
    if (cb_source_named(v->context->config, CB_SOURCE_BUFFERS) != NULL) {
        cb_verdicts_add(verdicts, verify_buffer_events(v));
    }
    if (cb_source_named(v->context->config, CB_SOURCE_FTRACE) != NULL) {
        cb_verdicts_add(verdicts, verify_kernel_events(v));
    }
}

bool cb_verify_trace(const cb_capture_context *context, const char *path, cb_verdicts *verdicts,
                     cb_diag *diag) {
    cb_input trace;
    if (!cb_input_open(&trace, path, diag)) {
        return false;
    }
    verifier v = {.context = context, .arena = &verdicts->arena};
    v.trace =
        (cb_trace_evidence){context->config, context->after, &v.tally.scan, &v.tally.losses, false};
    const bool ok =
        cb_tally_trace(&v.tally, context->plan->catalog, &trace, context->app->package, diag);
    if (ok) {
        verify_all(&v, verdicts);
    }
    cb_tally_free(&v.tally);
    cb_input_close(&trace);
    return ok;
}

static bool read_export(const cb_profiler *profiler, const char *path, const cb_catalog *catalog,
                        cb_capture *capture, cb_diag *diag) {
    const char *name = profiler->tool->reader;
    for (const cb_export_reader *const *reader = profiler->vendor->readers; *reader != NULL;
         reader++) {
        if (cb_equal((*reader)->name, name)) {
            cb_input input = {0};
            const bool ok =
                cb_input_open(&input, path, diag) &&
                (*reader)->read(&input, &(cb_read_options){.catalog = catalog}, capture, diag);
            cb_input_close(&input);
            return ok;
        }
    }
    return cb_fail(diag, "there is no reader %s", name);
}

static cb_verdict verify_exported(const cb_capture *capture, const cb_counter *counter) {
    cb_verdict verdict = {.outcome = CB_NEVER_SAMPLED, .counter = true};
    for (size_t i = 0; i < capture->series.count; i++) {
        const cb_series *series = &capture->series.items[i];
        for (size_t k = 0; series->spec.id == counter->id && k < series->samples.count; k++) {
            const double value = series->samples.values[k];
            if (!isnan(value)) {
                verdict.samples++;
                verdict.outcome =
                    value != 0 || verdict.outcome == CB_RECORDED ? CB_RECORDED : CB_ALL_ZERO;
            }
        }
    }
    return verdict;
}

static void verify_job(const cb_profiler *profiler, const cb_profiler_job *job,
                       const cb_capture_plan *plan, cb_phone *phone, cb_verdicts *verdicts) {
    const char *program = profiler->tool->program;
    cb_arena *arena = &verdicts->arena;
    cb_capture capture = {0};
    cb_diag reading = {0};
    const char *why =
        cb_arena_printf(arena, "described but never sampled: %s sent others", program);
    if (job->bounds.samples == 0) {
        why = cb_arena_printf(arena, "%s sent no samples (%s)", program,
                              cb_phone_complaint(phone, &job->job.shell));
    } else if (!read_export(profiler, job->path, plan->catalog, &capture, &reading)) {
        why = cb_arena_text(arena, reading.message);
    }
    for (size_t i = 0; i < job->plan.counters.count; i++) {
        const cb_counter *counter = job->plan.counters.items[i];
        const char *name = cb_profiler_wanted_for(plan, counter);
        cb_verdict verdict = verify_exported(&capture, counter);
        verdict.name = cb_given(job->plan.instance)
                           ? cb_arena_printf(arena, "%s [%s]", name, job->plan.instance)
                           : name;
        verdict.detail = verdict.samples == 0 ? why : NULL;
        cb_verdicts_add(verdicts, verdict);
    }
    cb_capture_free(&capture);
}

void cb_verify_profiler(const cb_profiler *profiler, const cb_capture_plan *plan, cb_phone *phone,
                        cb_verdicts *verdicts) {
    for (size_t i = 0; i < profiler->count; i++) {
        verify_job(profiler, &profiler->jobs[i], plan, phone, verdicts);
    }
    for (size_t i = 0; i < profiler->omissions.count; i++) {
        const cb_omission *omission = &profiler->omissions.items[i];
        cb_verdicts_add(verdicts,
                        (cb_verdict){omission->name, CB_UNSUPPORTED, 0, omission->why, true});
    }
}
