#include "bridge/device/verify.h"

#include "base/text.h"
#include "bridge/device/tally.h"

#define BUFFER_FULL                                                                                \
    "buffer overflow: Perfetto dropped data. Shorten --duration, or lengthen --period"

#define PRODUCER_ENDED "producer not running: it ended during the capture. Run `cbridge doctor`"

typedef struct {
    const cb_capture_facts *facts;
    cb_tally tally;
    cb_arena *arena;
} judge;

static const char *in_words(const judge *j, cb_trouble trouble) {
    return cb_arena_printf(j->arena, "%s. %s", trouble.what, trouble.fix);
}

static bool lost(const judge *j, const char *source) {
    return cb_tally_lost(&j->tally, cb_buffer_of(cb_bytes_of(j->facts->config), source));
}

/* In the trace's own descriptor, by name where `name` is given and else by id. */
static const cb_spec *find_in_trace(const judge *j, const char *name, int64_t id) {
    for (size_t i = 0; i < j->tally.scan.gpus.count; i++) {
        const cb_descriptor *descriptor = &j->tally.scan.gpus.items[i].descriptor;
        for (size_t k = 0; k < descriptor->specs.count; k++) {
            const cb_spec *spec = &descriptor->specs.items[k];
            if (name != NULL ? cb_same_name(spec->name, name) : spec->id == id) {
                return spec;
            }
        }
    }
    return NULL;
}

static cb_verdict wrong_source(const judge *j, const char *asked, const char *registered,
                               const char *fix) {
    return (cb_verdict){.outcome = CB_NAME_MISMATCH,
                        .detail = cb_arena_printf(
                            j->arena,
                            "wrong source name: the config says %s, and the device has %s. %s",
                            asked, registered, fix)};
}

static cb_verdict judge_silent_counter(const judge *j) {
    const cb_profile *after = j->facts->after;
    const char *source = j->facts->recipe->counter_source;
    cb_verdict verdict = {.outcome = CB_NEVER_SAMPLED};
    if (lost(j, source)) {
        return (cb_verdict){.outcome = CB_LOST, .detail = BUFFER_FULL};
    }
    if (j->tally.signals[CB_SIGNAL_GPU_COUNTERS].samples > 0) {
        verdict.detail = "described but never sampled: the driver lists it, and sent others only";
    } else if (cb_profile_has_source(after, source) == CB_EVIDENCE_NO) {
        if (cb_given(after->counter_source)) {
            return wrong_source(j, source, after->counter_source, "Record again");
        }
        verdict.detail = PRODUCER_ENDED;
    } else if (!after->lists_sources && j->tally.scan.gpus.count == 0) {
        verdict.detail = cb_arena_printf(
            j->arena, "producer not running, or wrong source name: %s sent nothing", source);
    } else {
        verdict.detail = "described but never sampled: the driver sent no samples. Keep the GPU "
                         "busy, and close other profilers";
    }
    return verdict;
}

static const char *why_zero(const judge *j) {
    if (j->tally.signals[CB_SIGNAL_GPU_COUNTERS].nonzero && j->facts->lock.state != CB_LOCK_SHUT) {
        return "other counters moved, so the GPU may have done no work of this kind";
    }
    return j->facts->lock.trouble.what != NULL
               ? in_words(j, j->facts->lock.trouble)
               : "every counter is 0: the GPU was idle, or its driver withholds counters";
}

static cb_verdict judge_counter(const judge *j, const cb_spec *wanted) {
    const cb_recipe *recipe = j->facts->recipe;
    const cb_spec *named = find_in_trace(j, wanted->name, 0);
    const cb_spec *found =
        recipe->selection.omit_ids || recipe->by_names ? named : find_in_trace(j, NULL, wanted->id);
    if (found != NULL ? !cb_same_name(found->name, wanted->name) : named != NULL) {
        return (cb_verdict){
            .outcome = CB_NAME_MISMATCH,
            .detail = cb_arena_printf(j->arena,
                                      "ids of another device: here id %lld is \"%s\", not \"%s\". "
                                      "Use a profile that was probed from this device",
                                      (long long)wanted->id, found != NULL ? found->name : "",
                                      wanted->name)};
    }
    const cb_count count = cb_tally_counter(&j->tally, found != NULL ? found->id : wanted->id);
    if (count.samples == 0) {
        return judge_silent_counter(j);
    }
    cb_verdict verdict = {.samples = count.samples};
    if (!count.nonzero) {
        verdict.outcome = CB_ALL_ZERO;
        verdict.detail = why_zero(j);
    } else if (found == NULL) {
        verdict.outcome = CB_LOST;
        verdict.detail = "descriptor lost: the trace does not name its samples, so the names are "
                         "those from before the capture";
    } else if (lost(j, recipe->counter_source)) {
        verdict.outcome = CB_LOST;
        verdict.detail = BUFFER_FULL;
    } else if (cb_profile_has_source(j->facts->after, recipe->counter_source) == CB_EVIDENCE_NO) {
        verdict.detail = PRODUCER_ENDED;
    }
    return verdict;
}

/* As its worst input, except that it is all zero only when they all are. */
static cb_verdict judge_choice(const judge *j, const cb_choice *choice) {
    const cb_descriptor *descriptor = &j->facts->recipe->profile->descriptor;
    cb_verdict worst = {.outcome = CB_ALL_ZERO};
    for (size_t i = 0; i < choice->inputs.count; i++) {
        const cb_verdict input =
            judge_counter(j, &descriptor->specs.items[choice->inputs.items[i]]);
        if (i == 0 || worst.outcome == CB_ALL_ZERO ||
            (input.outcome != CB_ALL_ZERO && input.outcome > worst.outcome) ||
            (input.outcome == worst.outcome && input.samples < worst.samples)) {
            worst = input;
        }
    }
    if (worst.outcome == CB_RECORDED && choice->binding != NULL &&
        choice->binding->status != CB_BINDING_READY) {
        worst.detail = cb_arena_printf(j->arena, "its counters are there, but it %s",
                                       choice->binding->missing);
    }
    worst.name = choice->name;
    worst.counter = true;
    return worst;
}

static cb_verdict judge_missing_stages(const judge *j, const char *source) {
    const cb_app *app = j->facts->app;
    const char *registered = j->facts->after->stage_source, *why = NULL;
    if (cb_given(registered) && cb_profile_has_source(j->facts->after, source) == CB_EVIDENCE_NO) {
        return wrong_source(j, source, registered, "Leave the app running, and record again");
    }
    if (app->refusal != NULL) {
        why = app->refusal;
    } else if (!cb_given(app->package)) {
        why = "name a debuggable app with --app, and add --launch";
    } else if (!app->installed) {
        why = "the app is not installed";
    } else if (!app->debuggable) {
        why = "the app is not debuggable. Build it with android:debuggable=\"true\"";
    } else if (!j->facts->launched) {
        why = "the app must start after they are switched on. Add --launch";
    } else {
        return (cb_verdict){.outcome = cb_given(registered) ? CB_NEVER_SAMPLED : CB_UNSUPPORTED,
                            .detail = "stages were enabled, but the app's driver reported none"};
    }
    return (cb_verdict){.outcome = CB_NEVER_SAMPLED,
                        .detail = cb_arena_printf(j->arena, "stages not enabled: %s", why)};
}

static cb_verdict judge_signal(const judge *j, const cb_wanted_signal *wanted) {
    const bool of_app = wanted->signal == CB_SIGNAL_FRAMES && cb_given(j->facts->app->package);
    const cb_count count = j->tally.signals[wanted->signal];
    const uint64_t samples = of_app ? j->tally.app_frames : count.samples;
    if (wanted->left_out != NULL) {
        return (cb_verdict){.outcome = CB_UNSUPPORTED, .detail = wanted->left_out};
    }
    if (samples > 0 && !count.nonzero) {
        return (cb_verdict){.outcome = CB_ALL_ZERO, .samples = samples};
    }
    if (lost(j, wanted->source)) {
        return (cb_verdict){.outcome = CB_LOST, .samples = samples, .detail = BUFFER_FULL};
    }
    if (samples > 0) {
        return (cb_verdict){.outcome = CB_RECORDED, .samples = samples};
    }
    if (wanted->signal == CB_SIGNAL_GPU_STAGES) {
        return judge_missing_stages(j, wanted->source);
    }
    const char *detail = "the device sent none: it lacks this signal, or the value never changed";
    if (of_app && !j->facts->app->installed) {
        detail = "no frames: the app is not installed. Check --app";
    } else if (wanted->signal == CB_SIGNAL_FRAMES) {
        detail = "no frames: nothing was drawn, or only into a SurfaceView, which FrameTimeline "
                 "omits. Report on a marker, with --window marker:NAME";
    }
    return (cb_verdict){.outcome = CB_NEVER_SAMPLED, .detail = detail};
}

static cb_verdict judge_kernel_events(const judge *j) {
    cb_verdict verdict = {.name = "kernel_events", .samples = j->tally.kernel_events};
    if (lost(j, CB_SOURCE_FTRACE)) {
        verdict.outcome = CB_LOST;
        verdict.detail = BUFFER_FULL;
    } else if (verdict.samples == 0) {
        verdict.outcome = CB_NEVER_SAMPLED;
        verdict.detail =
            "ftrace sent nothing, so there are no threads or markers. Close other tracing tools";
    }
    return verdict;
}

static void judge_all(const judge *j, cb_verdicts *verdicts) {
    const cb_recipe *recipe = j->facts->recipe;
    const cb_trouble no_counters = j->facts->survey->no_counters;
    for (size_t i = 0; i < recipe->selection.choices.count; i++) {
        if (recipe->selection.choices.items[i].pass == j->facts->pass) {
            cb_verdicts_add(verdicts, judge_choice(j, &recipe->selection.choices.items[i]));
        }
    }
    for (size_t i = 0; i < recipe->selection.omissions.count; i++) {
        const cb_omission *omission = &recipe->selection.omissions.items[i];
        cb_verdicts_add(verdicts, (cb_verdict){omission->name, CB_UNSUPPORTED, 0,
                                               no_counters.what != NULL ? in_words(j, no_counters)
                                                                        : omission->why,
                                               true});
    }
    for (size_t i = 0; i < recipe->signals.count; i++) {
        const cb_wanted_signal *wanted = &recipe->signals.items[i];
        const bool counters = wanted->signal == CB_SIGNAL_GPU_COUNTERS;
        if (counters && recipe->selection.choices.count > 0) {
            continue;
        }
        cb_verdict verdict = judge_signal(j, wanted);
        verdict.name = cb_signal_name(wanted->signal);
        verdict.counter = counters;
        cb_verdicts_add(verdicts, verdict);
    }
    if (cb_buffer_of(cb_bytes_of(j->facts->config), CB_SOURCE_FTRACE) >= 0) {
        cb_verdicts_add(verdicts, judge_kernel_events(j));
    }
}

bool cb_verify_trace(const cb_capture_facts *facts, const char *path, cb_verdicts *verdicts,
                     cb_diag *diag) {
    cb_input trace;
    if (!cb_input_open(&trace, path, diag)) {
        return false;
    }
    judge j = {.facts = facts, .arena = &verdicts->arena};
    const bool ok = cb_tally_trace(&j.tally, &trace, facts->app->package, diag);
    if (ok) {
        judge_all(&j, verdicts);
    }
    cb_tally_free(&j.tally);
    cb_input_close(&trace);
    return ok;
}
