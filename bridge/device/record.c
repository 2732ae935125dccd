#include "base/escape.h"
#include "base/path.h"
#include "base/sys/clock.h"
#include "base/text.h"
#include "bridge/config/pass_files.h"
#include "bridge/context.h"
#include "bridge/device/capture.h"
#include "bridge/device/file_names.h"
#include "bridge/device/finish.h"
#include "bridge/device/verify.h"
#include "bridge/output.h"

#include <errno.h>

/* How long after its first frame an app may take to set up its GPU. */
#define STAGE_SOURCE_TIME (3 * CB_SECOND)

typedef struct {
    cbridge *cb;
    const cbridge_record_options *options;
    cbridge_capture_options capture; /* with the device's own capabilities */
    cb_phone phone;
    cb_probe probe;
    cb_profile registered; /* the latest list of sources */
    cb_capture_plan plan;
    cb_profiler profiler;
    cb_sampler sampler; /* of the current capture */
    cb_app app;
    cb_counter_lock lock;
    bool stages_enabled;
    size_t made;
    cJSON *captures;
} recording;

static bool check_output(const char *path, const cbridge_record_options *options, cb_diag *diag) {
    const cb_file_kind kind = cb_path_info(path).kind;
    if (cb_equal(path, "-") || (kind != CB_FILE_ABSENT && kind != CB_FILE_REGULAR)) {
        return cb_fail_usage(diag, "%s: a recording goes to a file, such as -o game.pftrace", path);
    }
    cb_output output;
    const bool ok =
        cb_output_open_trace(&output, path, (cb_strings){&options->device.device, 1}, diag);
    cb_output_discard(&output);
    return ok;
}

static bool check_options(const cbridge_record_options *options, cb_diag *diag) {
    if (!cb_given(options->output)) {
        return cb_fail_usage(diag, "name the trace to write, with -o FILE");
    }
    if (options->launch && !cb_given(options->capture.app)) {
        return cb_fail_usage(diag, "--launch needs --app PACKAGE");
    }
    if (options->via == CBRIDGE_VIA_SAMPLER && cb_given(options->capture.source_name)) {
        return cb_fail_usage(diag, "--source-name names a producer, so it is not for the sampler");
    }
    if (options->format > CBRIDGE_FORMAT_JSON) {
        return cb_fail_usage(diag, "what arrived is listed as text or JSON");
    }
    return cb_check_trace_name(options->output, diag) &&
           check_output(options->output, options, diag);
}

static const cb_wanted_signal *find_signal(const cb_capture_plan *plan, cb_signal signal) {
    for (size_t i = 0; i < plan->signals.count; i++) {
        if (plan->signals.items[i].signal == signal) {
            return &plan->signals.items[i];
        }
    }
    return NULL;
}

/* Where the user asks for counters and the device has none, the probe knows why. */
static bool build_plan(recording *r, cb_diag *diag) {
    const cb_trouble trouble = r->probe.no_counters;
    cb_capture_plan_free(&r->plan);
    const cb_profile *profile = &r->probe.profile;
    const bool built = cb_capture_plan_build(&r->plan, &r->cb->catalog, profile, &r->capture, diag);
    if (profile->sampler_places != NULL &&
        !cb_sampler_suffices(profile, built ? &r->plan.selection : NULL, diag)) {
        return false;
    }
    if (!built) {
        if (trouble.what == NULL || diag->fault != CB_FAULT_FAILED) {
            return false;
        }
        cb_warn(diag, "%s", diag->message);
        return cb_fail(diag, "%s. %s", trouble.what, trouble.fix);
    }
    const cb_wanted_signal *counters = find_signal(&r->plan, CB_SIGNAL_GPU_COUNTERS);
    if (counters != NULL && counters->left_out != NULL && trouble.what != NULL &&
        r->capture.preset != NULL) {
        return cb_fail(diag, "%s. %s", trouble.what, trouble.fix);
    }
    return cb_check_pass(r->options->pass, r->plan.selection.passes.count, diag);
}

/* A stage source registers only once the app starts, and may still join the session then. */
static void expect_stage_source(cb_profile *profile) {
    const char *suffix = cb_source_in_family(profile->counter_source, CB_SOURCE_COUNTERS)
                             ? profile->counter_source + strlen(CB_SOURCE_COUNTERS)
                             : "";
    profile->stage_source = cb_arena_printf(&profile->arena, CB_SOURCE_STAGES "%s", suffix);
}

/* The sampler stands in for a missing producer. Where it cannot, that is part of the trouble. */
static bool choose_reader(recording *r, cb_diag *diag) {
    cb_profile *profile = &r->probe.profile;
    cb_trouble *trouble = &r->probe.no_counters;
    const char *refusal = profile->sampler.trouble;
    const bool insisted = r->options->via == CBRIDGE_VIA_SAMPLER;
    const bool asked = r->capture.metrics.count > 0;
    if (!insisted && (trouble->what == NULL || r->options->via == CBRIDGE_VIA_PRODUCER)) {
        return true;
    }
    /* Files alone are read only for metrics that were asked for. */
    if (insisted && refusal != NULL && !asked) {
        return cb_fail(diag, "%s", refusal);
    }
    if ((refusal == NULL || asked) &&
        cb_profile_use_sampler(profile, &r->cb->catalog, insisted ? diag : &(cb_diag){0})) {
        *trouble = (cb_trouble){0};
    } else if (!insisted && refusal != NULL) {
        trouble->what = cb_arena_printf(&r->phone.arena, "%s; %s", trouble->what, refusal);
    }
    return !insisted || profile->sampler_places != NULL;
}

static bool plan_capture(recording *r, cb_diag *diag) {
    const char *source_name = r->capture.source_name;
    const cb_probe_request request = {
        .device = r->options->device, .source_name = source_name, .via = r->options->via};
    cb_profile *profile = &r->probe.profile;
    if (!cb_probe_phone(&r->probe, &r->phone, &r->cb->catalog, &request, diag) ||
        !choose_reader(r, diag)) {
        return false;
    }
    if (cb_given(source_name) && cb_given(profile->counter_source) &&
        cb_profile_has_source(profile, source_name) == CB_EVIDENCE_NO) {
        return cb_fail(diag, "wrong source name: the device has %s, not %s. Drop --source-name",
                       profile->counter_source, source_name);
    }
    if (r->probe.claims_support && !cb_given(profile->stage_source)) {
        expect_stage_source(profile);
    }
    /* No preset needs a profiler. */
    return (r->capture.metrics.count == 0 ||
            cb_profiler_find(&r->profiler, &r->phone, &r->capture, diag)) &&
           build_plan(r, diag) &&
           cb_profiler_plan(&r->profiler, &r->phone, &r->plan, &r->capture, diag);
}

static bool prepare_app(recording *r, cb_diag *diag) {
    if (!cb_app_inspect(&r->app, &r->phone, r->options->capture.app, diag)) {
        return false;
    }
    if (cb_given(r->app.package) && !r->app.installed) {
        if (r->options->launch) {
            return cb_fail(diag, "%s is not installed. See `%s shell pm list packages`",
                           r->app.package, r->phone.adb_words);
        }
        cb_warn(diag, "%s is not installed", r->app.package);
    }
    const cb_wanted_signal *stages = find_signal(&r->plan, CB_SIGNAL_GPU_STAGES);
    r->stages_enabled = stages != NULL && stages->left_out == NULL;
    return !r->stages_enabled || cb_app_enable_stages(&r->app, &r->phone, diag);
}

static bool prepare_gpu(recording *r, cb_diag *diag) {
    const cb_device_switch *service = r->probe.service;
    const bool counters = cb_given(r->plan.counter_source);
    const char *refusal = NULL;
    if (service != NULL && (counters || r->stages_enabled)) {
        cb_warn(diag, "%s", service->note);
    } else if (service != NULL &&
               !cb_change_value(&r->phone, CB_CHANGE_SWITCH, service->name, "0", &refusal, diag)) {
        return false;
    }
    return (!counters && !(r->plan.sampled && cb_sampler_needs_driver(&r->plan.selection))) ||
           (cb_unlock_counters(&r->phone, &r->lock, diag) &&
            (r->lock.state != CB_LOCK_SHUT ||
             cb_fail(diag, "%s. %s, or record without counters: --preset gpu_suspect_short",
                     r->lock.trouble.what, r->lock.trouble.fix)));
}

static bool await_stage_source(recording *r, cb_diag *diag) {
    const bool expected = r->stages_enabled && r->app.debuggable && r->app.refusal == NULL;
    const int64_t deadline = cb_now() + (expected ? STAGE_SOURCE_TIME : 0);
    while (cb_query_sources(&r->registered, &r->phone, diag)) {
        if (!r->registered.lists_sources || cb_given(r->registered.stage_source) ||
            cb_now() >= deadline) {
            return true;
        }
        cb_sleep(CB_POLL_INTERVAL);
    }
    return false;
}

static bool launch_app(recording *r, cb_diag *diag) {
    cb_profile *profile = &r->probe.profile;
    if (!cb_app_restart(&r->app, &r->phone, diag) || !await_stage_source(r, diag)) {
        return false;
    }
    const char *name = r->registered.stage_source;
    if (!cb_given(name) || cb_equal(name, profile->stage_source)) {
        return true;
    }
    profile->stage_source = cb_arena_text(&profile->arena, name);
    profile->has[CB_SIGNAL_GPU_STAGES] = CB_EVIDENCE_YES;
    return build_plan(r, diag);
}

/* Whatever spoils the capture is worth knowing before it, too. */
static bool get_ready(recording *r, const char *path, cb_diag *diag) {
    cb_trouble screen;
    if (!check_output(path, r->options, diag) || (r->options->launch && !launch_app(r, diag)) ||
        !cb_check_screen(&r->phone, &screen, diag)) {
        return false;
    }
    if (screen.what != NULL) {
        cb_warn(diag, "%s. %s", screen.what, screen.fix);
    }
    if (r->options->wait_to_start != NULL && !cb_should_stop(r->options)) {
        r->options->wait_to_start(r->options->user, path);
    }
    return true;
}

static bool show(recording *r, const cb_capture_request *request, const cb_verdicts *verdicts,
                 cb_diag *diag) {
    if (verdicts->arena.failed) {
        return cb_fail_memory(diag);
    }
    if (r->options->format == CBRIDGE_FORMAT_JSON) {
        cJSON *capture = cb_json_append_object(r->captures);
        cb_json_add_text(capture, "file", request->path);
        cb_json_add_int(capture, "run", (int64_t)request->run + 1);
        cb_json_add_int(capture, "pass", (int64_t)request->pass + 1);
        cJSON_AddBoolToObject(capture, "arrived", cb_verdicts_any_arrived(verdicts));
        cb_verdicts_json(verdicts, cJSON_AddArrayToObject(capture, "signals"));
        return true;
    }
    cb_buf text = {0};
    cb_buf_puts(&text, r->made > 1 ? "\n" : "");
    cb_escape_line(&text, request->path);
    cb_buf_putc(&text, '\n');
    cb_verdicts_text(verdicts, &text);
    const bool ok = diag->results == NULL || cb_write_file(NULL, (cb_strings){0}, &text, diag);
    cb_buf_free(&text);
    return ok;
}

/* Until the trace is finished, the sampler's file is named after the raw one. */
static bool name_samples(recording *r, const char *trace, cb_diag *diag) {
    if (r->sampler.stream.samples == 0) {
        r->sampler.path = NULL;
        return true;
    }
    cb_arena *arena = &r->phone.arena;
    const char *path = cb_side_path(arena, trace, cb_samples_path(arena, trace), diag);
    if (!cb_rename(r->sampler.path, path)) {
        return cb_fail(diag, "%s: cannot write: %s", path, strerror(errno));
    }
    r->sampler.path = path;
    return true;
}

static bool capture(recording *r, cb_capture_request *request, cb_diag *diag) {
    const size_t earlier = r->phone.journal.changes.count;
    cb_sampler_free(&r->sampler);
    r->sampler.path =
        cb_unused_path(&r->phone.arena, cb_samples_path(&r->phone.arena, request->raw_path));
    const bool ok =
        (!r->plan.sampled || cb_sampler_start(&r->sampler, &r->phone, &r->plan.selection,
                                              request->pass, r->plan.period_ns, diag)) &&
        cb_run_capture(request, &r->phone, &r->profiler, diag);
    /* Whatever failed after the sampler did has the same cause. */
    if (!ok && request->sampling.fault != CB_FAULT_NONE) {
        cb_fail(diag, "%s", request->sampling.message);
    }
    return cb_sampler_save(&r->sampler, ok ? diag : &(cb_diag){0}) && ok &&
           cb_changes_undo(&r->phone, earlier, diag);
}

/* `arrived` is false for an empty capture, which must not replace an earlier output. */
static bool verify_and_finish(recording *r, const cb_capture_request *request,
                              cb_capture_context *context, bool *arrived, cb_diag *diag) {
    /* What is on the host can be finished without the device. */
    cb_query_sources(&r->registered, &r->phone, &(cb_diag){0});
    context->after = &r->registered;
    cb_verdicts verdicts = {0};
    cb_verify_profiler(&r->profiler, &r->plan, &r->phone, &verdicts);
    const bool ok = cb_verify_trace(context, request->raw_path, &verdicts, diag) &&
                    show(r, request, &verdicts, diag);
    *arrived = cb_verdicts_any_arrived(&verdicts);
    cb_verdicts_free(&verdicts);
    return ok &&
           (!*arrived || (name_samples(r, request->path, diag) &&
                          cb_finish_trace(r->cb, &r->probe.profile, &r->profiler, r->sampler.path,
                                          request->raw_path, request->path, diag)));
}

static const char *path_of(recording *r, size_t run, size_t pass) {
    cb_arena *arena = &r->phone.arena;
    const char *path = r->options->output;
    if (r->options->repeat > 1) {
        path = cb_labelled_path(arena, path, cb_arena_printf(arena, "run%zu", run + 1), NULL);
    }
    return r->options->pass == 0 && r->plan.selection.passes.count > 1
               ? cb_pass_path(arena, path, pass)
               : path;
}

static bool record_one(recording *r, size_t run, size_t pass, bool *arrived, cb_diag *diag) {
    cb_arena *arena = &r->phone.arena;

    cb_capture_request request = {.options = r->options,
                                  .run = run,
                                  .pass = pass,

                                  .producer = &r->probe.producer,
                                  .sampler = &r->sampler,
                                  .duration_ns = r->plan.duration_ns,
                                  .path = path_of(r, run, pass)};
    cb_capture_context context = {.plan = &r->plan,
                                  .pass = pass,
                                  .probe = &r->probe,
                                  .lock = r->lock,
                                  .sampler = &r->sampler,
                                  .app = &r->app,
                                  .launched = r->options->launch};
    bool ok = get_ready(r, request.path, diag);
    if (!ok || cb_should_stop(r->options)) {
        return ok;
    }
    request.raw_path = cb_unused_path(arena, cb_labelled_path(arena, request.path, "raw", NULL));
    r->made++;
    cb_inform(diag, "Recording %s for %s", request.path,
              cb_format_duration(request.duration_ns).text);
    request.config = context.config = cb_capture_plan_tree(&r->plan, pass);
    ok = (request.config != NULL || cb_fail_memory(diag)) && capture(r, &request, diag) &&
         verify_and_finish(r, &request, &context, arrived, diag);

    if (ok && *arrived) {
        cb_delete(request.raw_path);
    } else if (cb_exists(request.raw_path)) {
        cb_warn(diag, "%s was not written; the raw trace is kept as %s", request.path,
                request.raw_path);
    }
    if (!(ok && *arrived) && r->sampler.stream.samples > 0) {
        cb_warn(diag, "the samples that arrived are kept as %s", r->sampler.path);
    }
    return ok &&
           (request.sampling.fault == CB_FAULT_NONE ||
            cb_fail(diag, "%s", request.sampling.message)) &&
           (request.workload_status == 0 ||
            cb_fail(diag, "the --run command failed with status %d", request.workload_status));
}

static bool record_all(recording *r, cb_diag *diag) {
    const cbridge_record_options *options = r->options;
    const size_t first = options->pass > 0 ? options->pass - 1 : 0;
    const size_t passes = options->pass > 0 ? 1 : r->plan.selection.passes.count;
    const size_t total = passes * (options->repeat > 0 ? options->repeat : 1);
    size_t empty = 0;
    for (size_t i = 0; i < total && !cb_should_stop(options); i++) {
        bool arrived = true;
        if (!record_one(r, i / passes, first + i % passes, &arrived, diag)) {
            return false;
        }
        empty += arrived ? 0 : 1;
        /* Another pass has other counters, but another run would only be empty again. */
        if (empty > 0 && i % passes == passes - 1) {
            break;
        }
    }
    if (empty > 0) {
        return r->made == 1
                   ? cb_fail(diag, "nothing that was requested arrived")
                   : cb_fail(diag, "nothing that was requested arrived in %zu of %zu captures",
                             empty, r->made);
    }
    return r->made == total || cb_fail(diag, "stopped after %zu of %zu captures", r->made, total);
}

static bool write_json(const cJSON *json, cb_diag *diag) {
    cb_buf text = {0};
    cb_json_print(json, true, &text);
    const bool ok = cb_write_file(NULL, (cb_strings){0}, &text, diag);
    cb_buf_free(&text);
    return ok;
}

cbridge_status cbridge_record(cbridge *cb, const cbridge_record_options *options) {
    cb_diag *diag = cb_enter(cb);
    diag->recording = true;
    cJSON *json = cJSON_CreateObject();
    recording r = {.cb = cb,
                   .options = options,
                   .capture = options->capture,
                   .captures = cJSON_AddArrayToObject(json, "captures")};
    bool ok =
        check_options(options, diag) && cb_changes_begin(&r.phone, &options->connection, diag);
    if (ok) {
        ok = cb_changes_end(&r.phone,
                            plan_capture(&r, diag) && prepare_app(&r, diag) &&
                                prepare_gpu(&r, diag) && record_all(&r, diag),
                            diag);
    }
    if (options->format == CBRIDGE_FORMAT_JSON && r.made > 0) {
        ok = write_json(json, diag) && ok;
    }
    diag->recording = false;
    cJSON_Delete(json);
    cb_sampler_free(&r.sampler);
    cb_profiler_free(&r.profiler);
    cb_capture_plan_free(&r.plan);
    cb_profile_free(&r.registered);
    cb_probe_free(&r.probe);
    cb_phone_close(&r.phone);
    return cb_leave(cb, ok);
}
