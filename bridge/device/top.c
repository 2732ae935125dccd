/* cbridge_top: the sampler, through the engine, to a screen or to JSON Lines. */
#include "base/json.h"
#include "base/sys/clock.h"
#include "base/sys/socket.h"
#include "base/text.h"
#include "bridge/config/capture_plan.h"
#include "bridge/context.h"
#include "bridge/derive/engine.h"
#include "bridge/device/checks.h"
#include "bridge/device/probe.h"
#include "bridge/device/sampler.h"
#include "bridge/device/top_view.h"
#include "bridge/input/sampler.h"
#include "bridge/output.h"

#include <errno.h>
#include <stdlib.h>

#define USUAL_PERIOD "100ms"
#define SHORTEST_BIN (200 * CB_MILLISECOND)
/* Where the screen cannot be drawn again, each one is a new paragraph. */
#define PARAGRAPH_BIN CB_SECOND

enum { PARAGRAPH_COLUMNS = 100 };

typedef struct {
    const cbridge_top_options *options;
    const cb_catalog *catalog;
    cbridge_format format;
    int64_t duration_ns; /* 0 for no end */
    cb_phone phone;
    cb_profile profile;
    cb_capture_plan plan;
    cb_sampler sampler;

    cb_counters counters;
    cb_derived_tracks all;
    CB_VEC(cb_derived_track *) shown;
    cb_checks checks;
    cb_engine *engine;
    cb_sample_sink samples;
    cb_sink sink;

    cb_top_view view;
    bool drawn;
    cb_buf out;
} monitor;

static bool write_out(monitor *m, cb_diag *diag) {
    FILE *stream = diag->results;
    const bool written =
        stream == NULL || (fwrite(cb_buf_text(&m->out), 1, m->out.size, stream) == m->out.size &&
                           fflush(stream) == 0);
    const bool ok = (written || cb_fail(diag, "cannot write: %s", strerror(errno))) &&
                    (!m->out.failed || cb_fail_memory(diag));
    cb_buf_clear(&m->out);
    return ok;
}

/* By all samples so far, so a verdict may be lifted again. */
static void judge(monitor *m) {
    for (size_t i = 0; i < m->all.count; i++) {
        m->all.items[i].track.unreliable = "";
    }
    cb_checks_judge(&m->checks, &m->all, m->catalog);
}

static void draw(monitor *m) {
    const cbridge_top_options *options = m->options;
    size_t columns = PARAGRAPH_COLUMNS, rows = SIZE_MAX;
    if (options->screen_size != NULL) {
        /* A character in the last column or line would scroll the screen. */
        options->screen_size(options->user, &columns, &rows);
        cb_buf_puts(&m->out, m->drawn ? "\033[H" : "\033[2J\033[H");
        cb_top_view_draw(&m->view, columns - (columns > 0), rows - (rows > 0), "\033[K\n", &m->out);
        cb_buf_puts(&m->out, "\033[J");
    } else {
        cb_buf_puts(&m->out, m->drawn ? "\n" : "");
        cb_top_view_draw(&m->view, columns, rows, "\n", &m->out);
    }
    m->drawn = true;
}

/* All tracks come from one group of counters, so a row has them all. */
static bool show_row(void *user, const cb_row *row, cb_diag *diag) {
    monitor *m = user;
    (void)diag;
    if (m->format != CBRIDGE_FORMAT_JSONL) {
        if (cb_top_view_ends_bin(&m->view, row)) {
            judge(m);
            draw(m);
        }
        cb_top_view_add(&m->view, row);
        return true;
    }
    cJSON *line = cJSON_CreateObject();
    cb_json_add_int(line, "timestamp_ns", row->start_ns);
    cb_json_add_int(line, "duration_ns", row->end_ns - row->start_ns);
    for (size_t i = 0; i < row->count; i++) {
        cb_json_add_number(line, m->view.tracks.items[row->first + i]->name, row->values[i]);
    }
    cb_json_print(line, false, &m->out);
    cJSON_Delete(line);
    return true;
}

/* A counter that was asked for by name is shown as it is, and as a rate. */
static bool is_chosen(const monitor *m, const cb_derived_track *item) {
    const cb_selection *selection = &m->plan.selection;
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_choice *choice = &selection->choices.items[i];
        if (item->track.unified
                ? choice->binding != NULL && cb_equal(choice->name, item->track.name)
                : choice->binding == NULL &&
                      choice->inputs.items[0] == m->sampler.specs.items[item->inputs.items[0]]) {
            return true;
        }
    }
    return false;
}

static bool start_engine(monitor *m, const cb_sampler_stream *stream, cb_diag *diag) {
    cb_gpu_info gpu_info = cb_profile_gpu_info(&m->profile);
    if (!cb_sampler_add_set(stream, m->catalog, (cb_track){.basis = CB_FROM_COUNTERS}, &gpu_info,
                            &m->counters, diag)) {
        return false;
    }
    cb_arena *arena = &m->counters.arena;
    cb_derive_tracks(&m->all, &m->counters, m->catalog);
    cb_checks_list(&m->checks, &m->counters);
    for (size_t i = 0; i < m->all.count; i++) {
        arena->failed |= is_chosen(m, &m->all.items[i]) && !CB_PUSH(m->shown, &m->all.items[i]);
    }
    if (!arena->failed && m->shown.count == 0) {
        return cb_fail(diag, "nothing that was asked for can be computed without --const");
    }
    m->engine = arena->failed
                    ? NULL
                    : cb_engine_new(&m->counters, m->shown.items, m->shown.count, &m->checks);
    if (m->engine == NULL) {
        return cb_fail_memory(diag);
    }
    /* Whole periods, so that every bin has its samples. */
    const int64_t least = m->options->screen_size != NULL ? SHORTEST_BIN : PARAGRAPH_BIN;
    const int64_t period = m->plan.period_ns;
    m->view = (cb_top_view){.tracks = cb_engine_tracks(m->engine),
                            .bin_ns = (least + period - 1) / period * period};
    m->view.title = cb_arena_printf(arena, "%s, %s: means over %s (? proxy, ! unreliable)",
                                    cb_phone_property(&m->phone, "ro.product.model"),
                                    m->profile.gpu_model, cb_format_duration(m->view.bin_ns).text);
    m->sink = (cb_sink){.on_row = show_row, .user = m};
    return (cb_top_view_start(&m->view, arena) || cb_fail_memory(diag)) &&
           cb_engine_start(m->engine, &m->sink, &m->samples, diag);
}

static bool take_sample(void *user, const cb_sampler_stream *stream, cb_diag *diag) {
    monitor *m = user;
    return (m->engine != NULL || start_engine(m, stream, diag)) &&
           m->samples.put(m->samples.engine, 0, stream->range, stream->values);
}

static bool choose_counters(monitor *m, cb_diag *diag) {
    const cbridge_top_options *options = m->options;
    static const char *const overview = "overview";
    const cbridge_capture_options capture = {
        .metrics = options->metrics.count > 0 ? options->metrics : (cbridge_strings){&overview, 1},
        .period = options->period != NULL ? options->period : USUAL_PERIOD};
    const cb_selection *selection = &m->plan.selection;
    cb_profile_init(&m->profile, m->phone.serial, CB_ORIGIN_DEVICE);
    if (!cb_probe_gpu(&m->profile, &m->phone, m->catalog, CBRIDGE_VIA_SAMPLER, diag) ||
        !cb_profile_add_constants(&m->profile, m->catalog, cb_strings_of(options->constants),
                                  diag) ||
        !cb_profile_use_sampler(&m->profile, m->catalog, diag)) {
        return false;
    }
    const bool selected = cb_capture_plan_select(&m->plan, m->catalog, &m->profile, &capture, diag);
    if (!cb_sampler_suffices(&m->profile, selected ? selection : NULL, diag)) {
        return false;
    }
    if (selection->profiler_counters.count > 0) {
        return cb_fail(diag, "top reads only the GPU; `cbridge record` gives %s",
                       selection->profiler_counters.items[0].wanted_for);
    }
    for (size_t i = 0; options->metrics.count > 0 && i < selection->omissions.count; i++) {
        cb_warn(diag, "%s %s", selection->omissions.items[i].name,
                selection->omissions.items[i].why);
    }
    return selection->passes.count == 1 ||
           cb_fail(diag, "top has one pass, and a counter group is full. Select fewer metrics");
}

static bool unlock(monitor *m, cb_diag *diag) {
    cb_counter_lock lock = {0};
    return !cb_sampler_needs_driver(&m->plan.selection) ||
           (cb_unlock_counters(&m->phone, &lock, diag) &&
            (lock.state != CB_LOCK_SHUT ||
             cb_fail(diag, "%s. %s", lock.trouble.what, lock.trouble.fix)));
}

static bool follow(monitor *m, cb_diag *diag) {
    const cbridge_top_options *options = m->options;
    cb_sampler *sampler = &m->sampler;
    const int64_t start = cb_now(), patience = m->phone.adb.timeout_ns + 2 * m->plan.period_ns;
    bool ok = true;
    while (ok && (m->duration_ns == 0 || cb_now() - start < m->duration_ns) &&
           (options->should_stop == NULL || !options->should_stop(options->user))) {
        cb_wait_for(&(cb_watch){.socket = sampler->shell.fd}, 1, cb_now() + CB_POLL_INTERVAL);
        ok = cb_sampler_read(sampler, &m->phone, diag) &&
             (cb_now() - sampler->heard_ns < patience ||
              cb_fail(diag, "timed out: no samples arrive. Check the cable, and that the device "
                            "is awake")) &&
             write_out(m, diag);
    }
    return ok && cb_sampler_stop(sampler, &m->phone, diag);
}

/* Whatever arrived is shown, however the run ended. */
static bool conclude(monitor *m, cb_diag *diag) {
    bool ok = m->engine == NULL || m->samples.finish(m->samples.engine);
    judge(m);
    if (m->view.has_rows) {
        draw(m);
    }
    ok = write_out(m, diag) && ok;
    cb_sampler_stream_warn(&m->sampler.stream, diag);
    for (size_t i = 0; i < m->view.tracks.count; i++) {
        const cb_track *track = m->view.tracks.items[i];
        if (cb_given(track->unreliable)) {
            cb_warn(diag, "%s is unreliable: %s", track->name, track->unreliable);
        }
    }
    return ok;
}

static bool run(monitor *m, cb_diag *diag) {
    m->sampler = (cb_sampler){.on_sample = take_sample, .user = m};
    const bool ok =
        choose_counters(m, diag) && unlock(m, diag) &&
        cb_sampler_start(&m->sampler, &m->phone, &m->plan.selection, 0, m->plan.period_ns, diag) &&
        follow(m, diag);
    cb_diag after_failure = *diag;
    cb_shell_close(&m->sampler.shell);
    return conclude(m, ok ? diag : &after_failure) && ok;
}

cbridge_status cbridge_top(cbridge *cb, const cbridge_top_options *options) {
    cb_diag *diag = cb_enter(cb);
    monitor m = {.options = options, .catalog = &cb->catalog, .format = options->format};
    int64_t unused = 0;
    const bool ok = cb_choose_format(&m.format, NULL,
                                     CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSONL), diag) &&
                    cb_read_timing(&(cbridge_capture_options){.duration = options->duration},
                                   &unused, &m.duration_ns, diag) &&
                    cb_changes_begin(&m.phone, &options->connection, diag) &&
                    cb_changes_end(&m.phone, run(&m, diag), diag);
    cb_buf_free(&m.out);
    cb_engine_free(m.engine);
    free(m.shown.items);
    free(m.all.items);
    free(m.checks.results.items);
    free(m.checks.formulas.items);
    cb_counters_free(&m.counters);
    cb_sampler_free(&m.sampler);
    cb_capture_plan_free(&m.plan);
    cb_profile_free(&m.profile);
    cb_phone_close(&m.phone);
    return cb_leave(cb, ok);
}
