#include "bridge/device/probe.h"

#include "base/sys/clock.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/device/android_parser.h"
#include "bridge/device/app.h"
#include "bridge/device/sampler.h"
#include "bridge/device/tracer.h"
#include "bridge/output.h"
#include "vendors/vendor.h"

#define PRODUCER "gpu_counter_producer"
#define PRODUCER_PID_FILE "/data/local/tmp/" PRODUCER ".pid"
#define SUPPORT_PROPERTY "graphics.gpu.profiler.support"
#define TRIAL_TIME (CB_SECOND / 2)

enum { NOT_FOUND_STATUS = 127 };

/* --query-raw came with Android 11, but some builds of Android 10 have it too, so always ask. */
bool cb_query_sources(cb_profile *profile, cb_phone *phone, cb_diag *diag) {
    const cb_shell *reply = &phone->reply;
    const char *answer = NULL;
    const bool ok = cb_phone_try(phone, CB_SCRIPT("perfetto --query-raw"), &answer, diag);
    cb_diag reading = *diag;
    cb_profile_free(profile);
    if (!ok || reply->status != 0 ||
        !cb_profile_from_query(profile, phone->serial, NULL, cb_buf_text(&reply->out),
                               reply->out.size, &reading)) {
        cb_profile_free(profile);
        cb_profile_init(profile, phone->serial, CB_ORIGIN_DEVICE);
    }
    profile->origin = CB_ORIGIN_DEVICE;
    return ok;
}

/* A new producer interrupts whichever process the pid file names. So leave another tool's
 * producer to itself, and delete a file that names any other process. */
static bool start_producer(cb_probe *probe, cb_phone *phone, cb_diag *diag) {
    static const char script[] =
        "grep -q \"$2\" \"/proc/$(cat \"$1\")/cmdline\" || { rm -f \"$1\"; false; }";
    if (!cb_phone_run(phone, CB_COMMAND(script, PRODUCER_PID_FILE, PRODUCER), diag)) {
        return false;
    }
    const cb_job_request request = {.name = PRODUCER,
                                    .command = CB_SCRIPT("exec " PRODUCER " -f >/dev/null"),
                                    .pid_file = PRODUCER_PID_FILE};
    if (phone->reply.status == 0) {
        return true;
    }
    /* Android's compatibility test sets this first, so a driver may rely on it. */
    const char *refusal = NULL;
    return (!probe->claims_support ||
            cb_change_value(phone, CB_CHANGE_PROPERTY, CB_STAGES_PROPERTY, "1", &refusal, diag)) &&
           cb_job_start(phone, &request, &probe->producer, diag);
}

/* Where a vendor's own service stands in for Android's producer. */
static bool start_service(cb_probe *probe, cb_phone *phone, cb_diag *diag) {
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL && probe->service == NULL;
         vendor++) {
        const cb_device_switch *service =
            (*vendor)->device != NULL ? (*vendor)->device->service_switch : NULL;
        const char *state = "", *refusal = NULL;
        if (service != NULL &&
            !cb_phone_try(phone, CB_COMMAND(service->read, service->name), &state, diag)) {
            return false;
        }
        if (service == NULL || !cb_equal(state, "0")) {
            continue;
        }
        if (!cb_change_value(phone, CB_CHANGE_SWITCH, service->name, "1", &refusal, diag)) {
            return false;
        }
        if (refusal != NULL) {
            cb_warn(diag, "%s. Restart the device", refusal);
        } else {
            probe->service = service;
            probe->claims_support = true;
        }
    }
    return true;
}

static bool hear_producer(cb_probe *probe, cb_diag *diag) {
    cb_shell *shell = &probe->producer.shell;
    return !cb_shell_is_live(shell) || cb_shell_read(shell, diag);
}

static bool await_producer(cb_probe *probe, cb_phone *phone, cb_diag *diag) {
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    bool ok = true;
    while (ok && !cb_given(probe->profile.counter_source) && !probe->producer.shell.exited &&
           cb_now() < deadline) {
        cb_sleep(CB_POLL_INTERVAL);
        ok = hear_producer(probe, diag) && cb_query_sources(&probe->profile, phone, diag);
    }
    return ok;
}

/* One source, and no counter in particular. */
static const cb_node *trial_config(cb_arena *arena, const char *source_name) {
    enum { TRIAL_KB = 4096 };
    cb_node *root = cb_short_config(arena, source_name, TRIAL_KB, TRIAL_TIME);
    cb_node *config = cb_source_named(root, source_name);
    cb_node_add_number(arena, cb_node_add(arena, config, "gpu_counter_config"), "counter_period_ns",
                       10 * CB_MILLISECOND);

    return root;
}

static bool record_trial(cb_probe *probe, cb_phone *phone, const cb_catalog *catalog,
                         cb_tracer *tracer, const cb_node *config, cb_diag *diag) {
    cb_shell *shell = &tracer->job.shell;
    bool ok = cb_tracer_start(tracer, phone, config, diag);
    const int64_t deadline = cb_now() + TRIAL_TIME + phone->adb.timeout_ns;
    while (ok && !shell->exited) {
        ok = cb_shell_await(shell, deadline, diag);
    }
    cb_input input = {0};
    const cb_buf *trace = &phone->reply.out;
    ok = ok && cb_phone_run(phone, CB_COMMAND("cat \"$1\"", tracer->path), diag) &&
         (trace->size > 0 ||
          cb_fail(diag, "the tracing service does not answer (%s). Restart the device",
                  cb_phone_complaint(phone, shell))) &&
         cb_input_from_bytes(&input, phone->serial, cb_buf_text(trace), trace->size, diag);
    cb_shell_close(shell);
    cb_profile_free(&probe->trial);
    if (ok && !cb_profile_from_trace(&probe->trial, catalog, &input, &(cb_diag){0})) {
        probe->trial.descriptor = (cb_descriptor){0}; /* the caller explains that */
    }
    cb_input_close(&input);
    return ok && hear_producer(probe, diag);
}

/* Where the sources cannot be listed, or the producer describes its counters only in a trace. It
 * may be slow to register, so one trial proves nothing. */
static bool record_descriptor(cb_probe *probe, cb_phone *phone, const cb_catalog *catalog,
                              const char *source_name, cb_diag *diag) {
    const cb_node *config = trial_config(&phone->arena, source_name);
    cb_tracer tracer = {0};
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    bool ok = (config != NULL || cb_fail_memory(diag)) && cb_tracer_init(&tracer, phone, "", diag);
    do {
        ok = ok && record_trial(probe, phone, catalog, &tracer, config, diag);
    } while (ok && probe->trial.descriptor.specs.count == 0 && !probe->producer.shell.exited &&
             cb_now() < deadline);

    return ok && cb_trace_delete(phone, tracer.path, diag);
}

static void fill_in(const char **text, const char *known) {
    if (!cb_given(*text) && cb_given(known)) {
        *text = known;
    }
}

static void borrow_descriptor(cb_profile *profile, const cb_profile *lender,
                              const char *source_name) {
    if (profile->descriptor.specs.count > 0 || lender->descriptor.specs.count == 0 ||
        (profile->lists_sources && !cb_given(profile->counter_source))) {
        return;
    }
    profile->descriptor = lender->descriptor;
    profile->partial = lender->partial;
    profile->has[CB_SIGNAL_GPU_COUNTERS] = CB_EVIDENCE_YES;
    fill_in(&profile->counter_source, source_name);
    fill_in(&profile->counter_source, lender->counter_source);
    fill_in(&profile->counter_source, CB_SOURCE_COUNTERS);
    fill_in(&profile->vendor, lender->vendor);
    fill_in(&profile->producer, lender->producer);
}

static cb_trouble why_no_counters(const cb_probe *probe, cb_phone *phone) {
    const cb_shell *producer = &probe->producer.shell;
    cb_arena *arena = &phone->arena;
    if (cb_given(probe->profile.counter_source)) {
        return (cb_trouble){cb_arena_printf(arena, "no descriptor: %s does not name its counters",
                                            probe->profile.counter_source),
                            "Give `record` a trace or profile that names them, with --device"};
    }
    if (!probe->claims_support) {
        return (cb_trouble){"no GPU profiling support: " SUPPORT_PROPERTY
                            " is not true, and no counter source registers",
                            "Frames and the kernel's signals need none. For counters, merge an "
                            "export of the vendor's profiler"};
    }
    if (producer->exited && producer->status == NOT_FOUND_STATUS) {
        return (cb_trouble){"producer not running: this Android has no " PRODUCER " to start it",
                            "Let Android GPU Inspector start it, by opening the device there"};
    }
    if (producer->exited) {
        return (cb_trouble){cb_arena_printf(arena, "producer not running: " PRODUCER " ended (%s)",
                                            cb_phone_complaint(phone, producer)),
                            "The GPU driver supplies its library, so update the device"};
    }
    if (probe->service != NULL) {
        return (cb_trouble){
            cb_arena_printf(arena, "producer not registered: %s is on, but shows no counters",
                            probe->service->name),
            "Raise --timeout, or restart the device"};
    }
    if (!probe->profile.lists_sources) {
        return (cb_trouble){
            "producer not registered, or wrong source name: a trial capture held no counters",
            "This device cannot list its sources, so give `record` the name with --source-name"};
    }
    return (cb_trouble){cb_arena_printf(arena,
                                        "producer not registered: %s " PRODUCER
                                        " runs, but shows no counters",
                                        producer->adb != NULL ? "a new" : "another tool's"),
                        "Raise --timeout, or restart the device"};
}

static bool find_counters(cb_probe *probe, cb_phone *phone, const cb_catalog *catalog,
                          const cb_probe_request *request, cb_diag *diag) {
    cb_profile *profile = &probe->profile;
    if (!cb_query_sources(profile, phone, diag)) {
        return false;
    }
    if (request->via == CBRIDGE_VIA_SAMPLER) {
        return true;
    }
    if (!profile->lists_sources && phone->sdk >= CB_ANDROID_11) {
        cb_warn(diag,
                "`perfetto --query-raw` gives no list of sources, so a trial capture stands in");
    }
    if ((!cb_given(profile->counter_source) &&
         (!start_service(probe, phone, diag) ||
          (probe->service == NULL && !start_producer(probe, phone, diag)))) ||
        (profile->lists_sources && !await_producer(probe, phone, diag))) {
        return false;
    }
    const char *source_name = profile->counter_source;
    if (!profile->lists_sources) {
        fill_in(&source_name, request->source_name);
        fill_in(&source_name, CB_SOURCE_COUNTERS);
    }
    borrow_descriptor(profile, &probe->given, request->source_name);
    if (cb_given(source_name) && profile->descriptor.specs.count == 0 &&
        !record_descriptor(probe, phone, catalog, source_name, diag)) {
        return false;
    }
    borrow_descriptor(profile, &probe->trial, source_name);
    if (profile->descriptor.specs.count == 0) {
        probe->no_counters = why_no_counters(probe, phone);
        profile->has[CB_SIGNAL_GPU_COUNTERS] =
            probe->claims_support ? CB_EVIDENCE_UNKNOWN : CB_EVIDENCE_NO;
    }
    return true;
}

/* Names it as the compositor does. */

static bool name_gpu(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog,
                     cb_diag *diag) {
    const char *answer = NULL, *renderer = NULL;
    if (!cb_phone_try(phone, CB_SCRIPT("dumpsys SurfaceFlinger | grep GLES:"), &answer, diag)) {
        return false;
    }
    /* A compositor that draws with Vulkan has no such line. */
    if (!cb_parse_renderer(&profile->arena, answer, &renderer, &profile->driver)) {
        if (!cb_phone_try(phone, CB_SCRIPT("cmd gpu vkjson | grep -E 'deviceName|driverInfo'"),
                          &answer, diag)) {
            return false;
        }
        renderer = cb_parse_vulkan_text(&profile->arena, answer, "deviceName");
        profile->driver = cb_parse_vulkan_text(&profile->arena, answer, "driverInfo");
    }
    cb_profile_set_gpu(profile, catalog, renderer);
    return true;
}

static bool read_constants(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog,
                           cb_diag *diag) {
    const char *answer = NULL;
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        const cb_device_constants *constants =
            (*vendor)->device != NULL ? (*vendor)->device->constants : NULL;
        if (constants != NULL &&
            (!cb_phone_try(phone, CB_SCRIPT(constants->command), &answer, diag) ||
             !cb_profile_add_constants(profile, catalog, constants->parse(&phone->arena, answer),
                                       diag))) {
            return false;
        }
    }
    return true;
}

bool cb_probe_gpu(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog, cbridge_via via,
                  cb_diag *diag) {
    return name_gpu(profile, phone, catalog, diag) &&
           read_constants(profile, phone, catalog, diag) &&
           (via == CBRIDGE_VIA_PRODUCER || cb_sampler_probe(profile, phone, catalog, diag));
}

/* The device's own word on its GPU outranks a profile's; the user's constants outrank both. */
static bool add_given(cb_profile *profile, const cb_profile *given, const cb_catalog *catalog,
                      const cb_probe_request *request, cb_diag *diag) {
    if (cb_given(request->gpu) && !cb_profile_set_gpu(profile, catalog, request->gpu)) {
        cb_warn(diag, "the catalog does not know the GPU '%s'", request->gpu);
    } else if (!cb_given(profile->gpu) && cb_given(given->gpu)) {
        cb_profile_set_gpu(profile, catalog, given->gpu);
    }
    for (size_t i = 0; i < given->constants.count; i++) {
        const cb_constant_value *constant = &given->constants.items[i];
        const char *text = cb_arena_printf(&profile->arena, "%s=%s", constant->name,
                                           cb_format_double(constant->value).text);
        if (!cb_profile_add_constants(profile, catalog, (cb_strings){&text, 1}, diag)) {
            return false;
        }
    }
    return cb_profile_add_constants(profile, catalog, cb_strings_of(request->device.constants),
                                    diag);
}

bool cb_probe_phone(cb_probe *probe, cb_phone *phone, const cb_catalog *catalog,
                    const cb_probe_request *request, cb_diag *diag) {
    cb_profile *profile = &probe->profile;
    probe->claims_support = cb_equal(cb_phone_property(phone, SUPPORT_PROPERTY), "true");
    if ((cb_given(request->device.device) &&
         !cb_profile_load(&probe->given, catalog, request->device.device, diag)) ||
        !cb_tracer_enable(phone, diag) || !find_counters(probe, phone, catalog, request, diag)) {
        return false;
    }
    profile->model = cb_phone_property(phone, "ro.product.model");
    profile->build = cb_phone_property(phone, "ro.build.fingerprint");
    profile->android_sdk = phone->sdk;
    /* Stages register only inside an app that is being profiled. */
    if (probe->claims_support && !cb_given(profile->stage_source)) {
        profile->has[CB_SIGNAL_GPU_STAGES] = CB_EVIDENCE_UNKNOWN;
    }
    return cb_probe_gpu(profile, phone, catalog, request->via, diag) &&
           add_given(profile, &probe->given, catalog, request, diag);
}

void cb_probe_free(cb_probe *probe) {
    cb_shell_close(&probe->producer.shell);
    cb_profile_free(&probe->profile);
    cb_profile_free(&probe->given);
    cb_profile_free(&probe->trial);
}

static bool write_profile(const cb_probe *probe, const cb_catalog *catalog, const char *path,
                          cb_arena *arena, cb_diag *diag) {
    const cb_profile *profile = &probe->profile;
    const cb_trouble trouble = probe->no_counters;
    cb_buf json = {0};
    const bool ok = cb_profile_write(profile, catalog, &json, diag) &&
                    cb_write_file(path, (cb_strings){0}, &json, diag);
    cb_buf_free(&json);
    if (!ok) {
        return false;
    }
    const char *offer = cb_sampler_offer(profile, catalog, arena);
    if (offer != NULL || trouble.what != NULL) {
        cb_inform(diag, "%s: %s", profile->model, offer != NULL ? offer : profile->sampler.trouble);
    }
    if (trouble.what == NULL) {
        cb_inform(diag, "%s: %s, %zu counters in %s", profile->model,
                  cb_given(profile->gpu_model) ? profile->gpu_model : "unknown GPU",
                  profile->descriptor.specs.count, profile->counter_source);
    } else if (cb_given(profile->sampler.gpu)) {
        cb_inform(diag, "%s, so `cbridge record` uses the sampler", trouble.what);
    } else if (probe->claims_support) {
        return cb_fail(diag, "%s. %s", trouble.what, trouble.fix);
    } else {
        cb_warn(diag, "%s. %s", trouble.what, trouble.fix);
    }
    return true;
}

cbridge_status cbridge_probe(cbridge *cb, const cbridge_probe_options *options) {
    cb_diag *diag = cb_enter(cb);
    const cb_probe_request request = {.device.constants = options->constants, .gpu = options->gpu};
    cb_phone phone = {0};
    cb_probe probe = {0};
    const bool ok =
        cb_choose_format(&(cbridge_format){0}, options->output, CB_FORMATS(CBRIDGE_FORMAT_JSON),
                         diag) &&
        cb_changes_begin(&phone, &options->connection, diag) &&
        cb_changes_end(&phone, cb_probe_phone(&probe, &phone, &cb->catalog, &request, diag),
                       diag) &&
        write_profile(&probe, &cb->catalog, options->output, &phone.arena, diag);
    cb_probe_free(&probe);
    cb_phone_close(&phone);
    return cb_leave(cb, ok);
}
