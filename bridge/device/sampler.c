#include "bridge/device/sampler.h"

#include "base/sys/clock.h"
#include "base/sys/socket.h"
#include "base/text.h"
#include "vendors/device.h"
#include "vendors/vendor.h"

#include <inttypes.h>
#include <math.h>

#define PROGRAM "/data/local/tmp/cbridge-sampler"

enum { LINUX_EBUSY = 16 };

/* The arm64 program, which the build puts here. */
extern const unsigned char cb_sampler_image[];
extern const size_t cb_sampler_image_size;

/* The sampler's arguments, after three for the script that runs it. */
enum { WORD_PROGRAM, WORD_SWITCH, WORD_SWITCH_BEFORE, WORD_PERIOD, WORD_COUNTERS, WORD_FILES };

typedef struct {
    const char *words[WORD_FILES + CB_SAMPLER_MAX_FILES];
    size_t count;
} command_line;

static command_line start_command_line(const char *period) {
    return (command_line){{PROGRAM, "", "", period, ""}, WORD_FILES};
}

/* Its position among the files; CB_SAMPLER_MAX_FILES when there is no room. */
static size_t add_file(command_line *line, const char *path) {
    size_t at = WORD_FILES;
    while (at < line->count && !cb_equal(line->words[at], path)) {
        at++;
    }
    if (at == line->count && at < CB_COUNT_OF(line->words)) {
        line->words[line->count++] = path;
    }
    return at - WORD_FILES;
}

/* `refusal` is NULL, or why it cannot be put there. */
static bool push(cb_phone *phone, const char **refusal, cb_diag *diag) {
    const cb_change change = {.kind = CB_CHANGE_FILE, .name = PROGRAM};
    const cb_command command =
        CB_COMMAND("rm -f \"$1\" && cat >\"$1\" && chmod 700 \"$1\"", PROGRAM);
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    cb_shell shell = {0};
    bool ok = cb_journal_add(&phone->journal, change, diag) &&
              cb_phone_open_shell(phone, command, &shell, diag) &&
              cb_shell_feed(&shell, (const char *)cb_sampler_image, cb_sampler_image_size, diag);
    while (ok && !shell.exited) {
        ok = cb_shell_await(&shell, deadline, diag);
    }
    *refusal = ok && shell.status != 0
                   ? cb_arena_printf(&phone->arena, "the sampler cannot be put in " PROGRAM " (%s)",
                                     cb_phone_complaint(phone, &shell))
                   : NULL;
    cb_shell_close(&shell);
    return ok;
}

/* The script that puts back a counter switch which this process turned on; else "". */
static const char *find_switch(const cb_phone *phone, command_line *line) {
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        const cb_device_switch *known =
            (*vendor)->device != NULL ? (*vendor)->device->counter_switch : NULL;
        for (size_t i = 0; known != NULL && i < phone->journal.changes.count; i++) {
            const cb_change *change = &phone->journal.changes.items[i];
            if (change->kind == CB_CHANGE_SWITCH && cb_equal(change->name, known->name)) {
                line->words[WORD_SWITCH] = change->name;
                line->words[WORD_SWITCH_BEFORE] = change->before;
                return known->write;
            }
        }
    }
    return "";
}

/* The shell outlives a lost connection, so the device cleans up without waiting for the journal:
 * while its switch is on, any app can read the counters. Status 1 says that the host is gone. */
static bool launch(cb_phone *phone, command_line *line, cb_shell *shell, cb_diag *diag) {
    const char *script = cb_arena_printf(
        &phone->arena,
        "trap '' HUP PIPE; program=$1 switch=$2 before=$3; shift 3; \"$program\" \"$@\"; "
        "status=$?; "
        "rm -f \"$program\"; [ $status = 1 ] || exit $status; set -- \"$switch\" \"$before\"; %s",
        find_switch(phone, line));
    return cb_phone_open_shell(phone, (cb_command){script, {line->words, line->count}}, shell,
                               diag);
}

static bool fail_unfinished(cb_phone *phone, const cb_shell *shell, cb_diag *diag) {
    return cb_fail(diag, "the sampler ended unasked, with status %d (%s)", shell->status,
                   shell->err.size > 0 ? cb_phone_complaint(phone, shell) : "its stream is cut");
}

/* ---- Probing ---- */

/* `trouble` is NULL, or why the sampler did not get to its end. */
static bool describe(cb_phone *phone, command_line *line, cb_sampler_stream *stream,
                     const char **trouble, cb_diag *diag) {
    const char *machine = NULL;
    if (!cb_phone_try(phone, CB_SCRIPT("uname -m"), &machine, diag)) {
        return false;
    }
    /* The second is a 32-bit Android on a 64-bit kernel, which runs a static program as well. */
    if (!cb_equal(machine, "aarch64") && !cb_equal(machine, "armv8l")) {
        *trouble = cb_arena_printf(&phone->arena, "the sampler needs arm64, not '%s'", machine);
        return true;
    }
    const size_t earlier = phone->journal.changes.count;
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    cb_shell shell = {0};
    bool ok = push(phone, trouble, diag) && (*trouble != NULL || launch(phone, line, &shell, diag));
    while (ok && cb_shell_is_live(&shell)) {
        ok = cb_shell_await(&shell, deadline, diag);
    }
    if (ok && *trouble == NULL) {
        cb_diag cause = {0};
        bool found = false;
        cb_sampler_stream_add(stream, cb_buf_text(&shell.out), shell.out.size);
        if (!cb_sampler_stream_next(stream, &found, &cause) ||
            (!stream->ended && !fail_unfinished(phone, &shell, &cause))) {
            *trouble = cb_arena_text(&phone->arena, cause.message);
        }
    }
    cb_shell_close(&shell);
    return ok && cb_changes_undo(phone, earlier, diag);
}

static void keep_lists(cb_sampler_info *info, const command_line *line,
                       const cb_sampler_stream *stream, cb_arena *arena) {
    const char **files = cb_arena_alloc(arena, CB_SAMPLER_MAX_FILES, sizeof *files);
    info->files = (cb_strings){files, 0};
    for (size_t i = WORD_FILES; files != NULL && i < line->count; i++) {
        if (stream->readable[i - WORD_FILES]) {
            files[info->files.count++] = line->words[i];
        }
    }
    cb_slots *slots = cb_arena_copy(arena, stream->slots.items, stream->slots.count, sizeof *slots);
    info->slots.items = slots;
    for (size_t i = 0; slots != NULL && i < stream->slots.count; i++) {
        slots[i].held.items =
            cb_arena_copy(arena, slots[i].held.items, slots[i].held.count, sizeof(int64_t));
        info->slots.count += slots[i].held.items != NULL;
    }
}

/* An implausible one stays unknown, and --const supplies it. */
static void add_constants(cb_profile *profile, const cb_catalog *catalog, cb_strings constants) {
    for (size_t i = 0; i < constants.count; i++) {
        const char *text = cb_arena_text(&profile->arena, constants.items[i]);
        cb_profile_add_constants(profile, catalog, (cb_strings){&text, 1}, &(cb_diag){0});
    }
}

bool cb_sampler_probe(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog,
                      cb_diag *diag) {
    cb_arena *arena = &profile->arena;
    cb_sampler_info *info = &profile->sampler;
    command_line line = start_command_line("0");
    for (size_t i = 0; i < catalog->counters.count; i++) {
        if (cb_given(catalog->counters.items[i].path)) {
            add_file(&line, catalog->counters.items[i].path);
        }
    }
    cb_sampler_stream stream = {0};
    const bool ok = describe(phone, &line, &stream, &info->trouble, diag);
    info->vendor = cb_arena_text(arena, stream.vendor != NULL ? stream.vendor : profile->vendor);
    keep_lists(info, &line, &stream, arena);
    const cb_gpu *gpu = stream.has_chip ? cb_sampler_gpu(catalog, info->vendor, stream.chip) : NULL;
    if (gpu != NULL) {
        info->gpu = info->trouble == NULL ? gpu->name : NULL;
        if (!cb_given(profile->gpu)) {
            cb_profile_set_gpu(profile, catalog, gpu->title);
        }
        add_constants(profile, catalog, gpu->constants);
        add_constants(profile, catalog,
                      (cb_strings){stream.constants.items, stream.constants.count});
    } else if (info->trouble == NULL) {
        info->trouble =
            cb_arena_printf(arena,
                            "unknown chip: the catalog does not say where %s chip 0x%08" PRIx64
                            " keeps its counters, and the sampler does not guess",
                            info->vendor, stream.chip);
    }
    cb_sampler_stream_free(&stream);
    return ok && (!arena->failed || cb_fail_memory(diag));
}

const char *cb_sampler_offer(const cb_profile *profile, const cb_catalog *catalog,
                             cb_arena *arena) {
    cb_profile view = *profile;
    cb_plan plan = {0};
    cb_diag quiet = {0};
    view.arena = (cb_arena){0};
    const bool usable = cb_profile_use_sampler(&view, catalog, &quiet);
    const cb_gpu_info gpu_info = cb_profile_gpu_info(&view);
    const char *offer = NULL;
    if (usable && cb_plan_build(&plan, catalog, &view.descriptor, &gpu_info, &quiet)) {
        size_t metrics = 0;
        for (size_t i = 0; i < plan.bindings.count; i++) {
            metrics += plan.bindings.items[i].status == CB_BINDING_READY;
        }
        offer = cb_arena_printf(arena, "the sampler reads %zu counters%s, which give %zu metric%s",
                                view.descriptor.specs.count,
                                cb_given(profile->sampler.gpu) ? "" : " from files", metrics,
                                cb_plural(metrics));
    }
    cb_plan_free(&plan);
    cb_arena_free(&view.arena);
    return offer;
}

/* ---- Sampling ---- */

bool cb_sampler_suffices(const cb_profile *profile, const cb_selection *selection, cb_diag *diag) {
    const bool short_of_counters =
        selection != NULL ? selection->omissions.count > 0 : diag->fault == CB_FAULT_FAILED;
    return cb_given(profile->sampler.trouble) && short_of_counters
               ? cb_fail(diag, "%s", profile->sampler.trouble)
               : selection != NULL;
}

bool cb_sampler_needs_driver(const cb_selection *selection) {
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_choice *choice = &selection->choices.items[i];
        for (size_t k = 0; k < choice->inputs.count; k++) {
            if (selection->profile->sampler_places[choice->inputs.items[k]].block != NULL) {
                return true;
            }
        }
    }
    return false;
}

/* The sampler's arguments, and the records that say what its numbers will be. */
static bool make_request(const cb_sampler *sampler, int64_t period_ns, command_line *line,
                         cb_buf *records, cb_arena *arena, cb_diag *diag) {
    const cb_profile *profile = sampler->selection->profile;
    cb_buf counters = {0};
    size_t count = 0;
    *line = start_command_line(cb_arena_printf(arena, "%" PRId64, period_ns));
    cb_sampler_put(records, CB_SAMPLER_REQUEST, &(uint64_t){(uint64_t)period_ns}, 1,
                   profile->producer);
    cb_sampler_put(records, CB_SAMPLER_GPU, NULL, 0, profile->gpu);
    for (size_t i = 0; i < sampler->specs.count; i++) {
        const cb_sampler_place *place = &profile->sampler_places[sampler->specs.items[i]];
        const cb_counter *counter = place->counter;
        if (place->block != NULL) {
            cb_buf_printf(&counters, "%s%" PRId64 ".%" PRId64, count++ > 0 ? "," : "",
                          place->block->id, place->hardware.index);
            cb_sampler_put(records, CB_SAMPLER_COUNTER,
                           &(uint64_t){(uint64_t)cb_later(place->hardware.shift, 0)}, 1,
                           counter->name);
        } else {
            const uint64_t numbers[] = {add_file(line, counter->path),
                                        (uint64_t)cb_later(counter->position, 0)};
            cb_sampler_put(records, CB_SAMPLER_FILE_COUNTER, numbers, 2, counter->name);
        }
    }
    line->words[WORD_COUNTERS] = cb_arena_text(arena, cb_buf_text(&counters));
    const bool ok = (!counters.failed && !records->failed) || cb_fail_memory(diag);
    cb_buf_free(&counters);
    return ok && (count <= CB_SAMPLER_MAX_COUNTERS ||
                  cb_fail(diag, "the sampler reads at most %d counters at once; select fewer",
                          CB_SAMPLER_MAX_COUNTERS));
}

static bool explain_failure(const cb_sampler *sampler, cb_diag *diag) {
    const cb_sampler_stream *stream = &sampler->stream;
    for (size_t i = 0; stream->error_number == LINUX_EBUSY && i < stream->columns.count; i++) {
        if (stream->columns.items[i].name == stream->failed_counter) {
            return cb_fail(
                diag,
                "counter group %s is full, so %s cannot be read: the driver or another profiler "
                "holds its slots. Close other profilers, or select other metrics",
                sampler->selection->profile->sampler_places[sampler->specs.items[i]].block->name,
                stream->failed_counter);
        }
    }
    return false;
}

static bool take_in(cb_sampler *sampler, cb_buf *bytes, cb_diag *diag) {
    cb_sampler_stream *stream = &sampler->stream;
    cb_sampler_stream_add(stream, cb_buf_text(bytes), bytes->size);
    bool ok = sampler->output.stream == NULL || cb_output_drain(&sampler->output, bytes, diag);
    cb_buf_clear(bytes);
    for (bool found = true; ok && found;) {
        ok = cb_sampler_stream_next(stream, &found, diag) || explain_failure(sampler, diag);
        for (size_t i = 0; ok && found && i < stream->columns.count; i++) {
            sampler->moved[i] |= stream->values[i] > 0;
        }
        ok = ok && (!found || sampler->on_sample == NULL ||
                    sampler->on_sample(sampler->user, stream, diag));
    }
    return ok;
}

bool cb_sampler_read(cb_sampler *sampler, cb_phone *phone, cb_diag *diag) {
    cb_shell *shell = &sampler->shell;
    if (!cb_shell_is_live(shell)) {
        return true;
    }
    const bool connected = cb_shell_read(shell, diag);
    sampler->heard_ns = shell->out.size > 0 ? cb_now() : sampler->heard_ns;
    const bool ok = take_in(sampler, &shell->out, connected ? diag : &(cb_diag){0}) && connected &&
                    (!shell->exited || (sampler->stopping && sampler->stream.ended) ||
                     fail_unfinished(phone, shell, diag));
    if (!ok || shell->exited) {
        cb_shell_close(shell);
    }
    return ok;
}

static bool await(cb_sampler *sampler, cb_phone *phone, int64_t deadline, const char *what,
                  cb_diag *diag) {
    if (cb_now() < deadline && cb_wait_for(&(cb_watch){.socket = sampler->shell.fd}, 1, deadline)) {
        return cb_sampler_read(sampler, phone, diag);
    }
    cb_shell_close(&sampler->shell);
    return cb_fail(diag, "timed out: the sampler %s. Raise --timeout, or restart the device", what);
}

bool cb_sampler_start(cb_sampler *sampler, cb_phone *phone, const cb_selection *selection,
                      size_t pass, int64_t period_ns, cb_diag *diag) {
    sampler->selection = selection;
    sampler->specs.items = selection->passes.items[pass].specs.items;
    sampler->specs.count = selection->passes.items[pass].specs.count;
    command_line line;
    cb_buf records = {0};
    const char *refusal = NULL;
    bool ok = make_request(sampler, period_ns, &line, &records, &phone->arena, diag) &&
              (sampler->path == NULL ||
               cb_output_open(&sampler->output, sampler->path, (cb_strings){0}, diag));
    if (ok && sampler->path != NULL) {
        fputs(CB_SAMPLER_MAGIC, sampler->output.stream);
    }
    ok = ok && take_in(sampler, &records, diag) && push(phone, &refusal, diag) &&
         (refusal == NULL || cb_fail(diag, "%s", refusal)) &&
         launch(phone, &line, &sampler->shell, diag);
    cb_buf_free(&records);
    const int64_t deadline = cb_now() + 2 * period_ns + phone->adb.timeout_ns;
    while (ok && !sampler->stream.has_clock) {
        ok = await(sampler, phone, deadline, "gets no sample from the driver", diag);
    }
    return ok;
}

bool cb_sampler_stop(cb_sampler *sampler, cb_phone *phone, cb_diag *diag) {
    const int64_t deadline = cb_now() + phone->adb.timeout_ns;
    sampler->stopping = true;
    bool ok = !cb_shell_is_live(&sampler->shell) || cb_shell_feed(&sampler->shell, "\n", 1, diag);
    while (ok && cb_shell_is_live(&sampler->shell)) {
        ok = await(sampler, phone, deadline, "does not end", diag);
    }
    return ok;
}

cb_verdict cb_sampler_verdict(const cb_sampler *sampler, const cb_choice *choice) {
    const cb_sampler_stream *stream = &sampler->stream;
    uint64_t lost = 0;
    bool moved = false;
    for (size_t i = 0; i < CB_LOSSES; i++) {
        lost += stream->lost[i];
    }
    for (size_t column = 0; column < sampler->specs.count; column++) {
        for (size_t i = 0; i < choice->inputs.count; i++) {
            moved |=
                sampler->moved[column] && sampler->specs.items[column] == choice->inputs.items[i];
        }
    }
    if (stream->samples == 0) {
        return (cb_verdict){.outcome = CB_NEVER_SAMPLED, .detail = "the driver gave no sample"};
    }
    if (!moved) {
        return (cb_verdict){.outcome = CB_ALL_ZERO,
                            .samples = stream->samples,
                            .detail = "the GPU may have done no work of this kind"};
    }
    return (cb_verdict){.outcome = lost > 0 ? CB_LOST : CB_RECORDED,
                        .samples = stream->samples,
                        .detail = lost > 0 ? "some samples are gaps; a warning says why" : NULL};
}

bool cb_sampler_save(cb_sampler *sampler, cb_diag *diag) {
    cb_shell_close(&sampler->shell);
    return sampler->stream.samples == 0 || cb_output_commit(&sampler->output, diag);
}

void cb_sampler_free(cb_sampler *sampler) {
    cb_shell_close(&sampler->shell);
    cb_output_discard(&sampler->output);
    cb_sampler_stream_free(&sampler->stream);
    *sampler = (cb_sampler){0};
}
