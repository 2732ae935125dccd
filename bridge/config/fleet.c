#include "bridge/config/fleet.h"

#include "base/grid.h"
#include "base/path.h"
#include "base/text.h"
#include "bridge/config/pass_files.h"
#include "catalog/lookup.h"

#include <errno.h>
#include <stdlib.h>

enum { DEVICES_IN_A_WARNING = 3 };

typedef struct {
    const char *path;
    bool optional; /* a file of a folder that need not be a profile */
    const char *label;
    const char *result;         /* NULL for a file that was skipped */
    CB_VEC(const char *) cells; /* by row; NULL or beyond the end for "not available" */
    cb_evidence has[CB_SIGNALS];
} member;

/* A warning, and the devices that it is about. */
typedef struct {
    const char *text, *devices;
    size_t count;
} warning;

typedef struct {
    const cb_config_job *pattern;
    CB_VEC(warning) warnings;
    CB_VEC(member) members;
    CB_VEC(const char *) paths;
    CB_VEC(const char *) rows;
    bool wants[CB_SIGNALS]; /* asked for, and known of some device */
    cb_map row_of, labels;
    size_t devices, failures;
    const member *current;
    cb_diag *diag;
    cb_arena arena;
} fleet;

static void add_member(fleet *f, const char *path, bool optional) {
    f->arena.failed |= !CB_PUSH(f->members, (member){.path = path, .optional = optional}) ||
                       !CB_PUSH(f->paths, path);
}

static bool add_folder(fleet *f, const char *folder) {
    cb_strings paths;
    if (!cb_list_folder(&f->arena, folder, &paths)) {
        return cb_fail(f->diag, "%s: cannot read: %s", folder, strerror(errno));
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = cb_base_name(paths.items[i]);
        if (name[0] != '.' && cb_path_info(paths.items[i]).kind <= CB_FILE_REGULAR) {
            add_member(f, paths.items[i],
                       !cb_ends_with(name, ".json") || strstr(name, ".config.") != NULL);
        }
    }
    return true;
}

/* The file's name without its extension, and a number where that is taken. */
static const char *make_label(fleet *f, const cb_profile *profile) {
    const char *file = cb_base_name(profile->name);
    const char *stem = cb_arena_span(
        &f->arena, file, strlen(file) - (profile->path != NULL ? strlen(cb_extension(file)) : 0));
    const char *label = stem;
    for (size_t n = 2, unused; cb_map_get(&f->labels, label, strlen(label) + 1, &unused); n++) {
        label = cb_arena_printf(&f->arena, "%s-%zu", stem, n);
        if (f->arena.failed) {
            break;
        }
    }
    f->arena.failed |= !cb_map_put(&f->labels, label, strlen(label) + 1, 0);
    return label;
}

static void set_cell(fleet *f, member *m, const char *name, const char *cell) {
    size_t row = f->rows.count;
    bool ok = cb_map_get(&f->row_of, name, strlen(name) + 1, &row) ||
              (cb_map_put(&f->row_of, name, strlen(name) + 1, row) &&
               CB_PUSH(f->rows, cb_arena_text(&f->arena, name)));
    while (ok && m->cells.count <= row) {
        ok = CB_PUSH(m->cells, NULL);
    }
    if (ok) {
        m->cells.items[row] = cell;
    }
    f->arena.failed |= !ok;
}

static void note_abilities(fleet *f, member *m, const cb_capture_plan *plan) {
    for (size_t i = 0; i < plan->selection.choices.count; i++) {
        const cb_binding *binding = plan->selection.choices.items[i].binding;
        const char *cell = binding != NULL ? cb_fidelity_name(binding->mapping->fidelity) : "yes";
        if (binding != NULL && binding->status == CB_BINDING_NEEDS_CONSTANT) {
            cell = cb_arena_printf(&f->arena, "%s, with --const", cell);
        }
        set_cell(f, m, plan->selection.choices.items[i].name, cell);
    }
    for (size_t i = 0; i < plan->selection.omissions.count; i++) {
        const cb_omission *omission = &plan->selection.omissions.items[i];
        if (cb_find_set(plan->catalog, omission->name) == NULL) {
            set_cell(f, m, omission->name, omission->unknown ? "unknown" : NULL);
        }
    }
    for (size_t i = 0; i < plan->selection.kernel_metrics.count; i++) {
        set_cell(f, m, plan->selection.kernel_metrics.items[i].name, "kernel");
    }
    for (size_t i = 0; i < plan->selection.unverified.count; i++) {
        set_cell(f, m, plan->selection.unverified.items[i], "unknown");
    }
    memcpy(m->has, plan->profile->has, sizeof m->has);
    for (size_t i = 0; i < plan->signals.count; i++) {
        const cb_wanted_signal *signal = &plan->signals.items[i];
        if (signal->left_out != NULL) {
            m->has[signal->signal] = CB_EVIDENCE_NO;
        }
        f->wants[signal->signal] |= m->has[signal->signal] != CB_EVIDENCE_UNKNOWN;
    }
}

/* Devices share most of their warnings, and the table stands for the other notes. */
static void gather_note(void *user, cb_note_level level, const char *text) {
    fleet *f = user;
    const char *path = f->current->path;
    size_t at = 0;
    if (level != CB_NOTE_WARNING) {
        return;
    }
    if (cb_starts_with(text, path) && text[strlen(path)] == ':') {
        text += strlen(path) + strspn(text + strlen(path), ": ");
    }
    while (at < f->warnings.count && !cb_equal(f->warnings.items[at].text, text)) {
        at++;
    }
    if (at == f->warnings.count) {
        f->arena.failed |=
            !CB_PUSH(f->warnings, (warning){cb_arena_text(&f->arena, text), path, 1});
    } else if (f->warnings.items[at].count++ < DEVICES_IN_A_WARNING) {
        f->warnings.items[at].devices =
            cb_arena_printf(&f->arena, "%s, %s", f->warnings.items[at].devices, path);
    }
}

static void warn_once(const fleet *f) {
    for (size_t i = 0; i < f->warnings.count; i++) {
        const warning *w = &f->warnings.items[i];
        if (w->count > 1 && w->count == f->devices) {
            cb_warn(f->diag, "every device: %s", w->text);
        } else if (w->count > DEVICES_IN_A_WARNING) {
            cb_warn(f->diag, "%s and %zu more: %s", w->devices, w->count - DEVICES_IN_A_WARNING,
                    w->text);
        } else {
            cb_warn(f->diag, "%s: %s", w->devices, w->text);
        }
    }
}

static bool write_member(fleet *f, member *m, cb_config_job *job, cb_diag *diag) {
    const char *folder = job->options->output;
    const char *file = cb_arena_printf(&f->arena, "%s%s", m->label, job->format->extension);
    const char *output = NULL;
    if (folder != NULL) {
        output = cb_arena_printf(&f->arena, "%s/%s", folder, file);
    }
    const bool ok =
        cb_config_job_run(job, output, (cb_strings){f->paths.items, f->paths.count}, diag);
    note_abilities(f, m, &job->plan);
    m->result = cb_arena_printf(&f->arena, "%zu", job->plan.selection.passes.count);
    if (!ok && output != NULL) {
        cb_warn_of_stale_passes(output, 0, diag);
    }
    return ok;
}

/* False only when no device could do better. */
static bool run_member(fleet *f, member *m) {
    cb_config_job job = *f->pattern;
    cb_diag diag = {.on_note = gather_note, .user = f};
    f->current = m;
    const bool loaded = cb_config_job_load(&job, m->path, &diag);
    m->label = loaded ? make_label(f, &job.profile) : m->path;
    const bool ok = loaded && write_member(f, m, &job, &diag);
    const bool request_is_sound =
        diag.fault != CB_FAULT_USAGE || job.plan.selection.passes.count > 0;
    cb_config_job_free(&job);
    if (!ok && (diag.fault == CB_FAULT_MEMORY || !request_is_sound)) {
        cb_set_error(f->diag, diag.fault, "%s", diag.message);
        return false;
    }
    if (!loaded && m->optional) {
        cb_warn(f->diag, "skipped %s", diag.message);
        return true;
    }
    f->devices++;
    if (!ok) {
        gather_note(f, CB_NOTE_WARNING, diag.message);
        m->result = "no config";
        f->failures++;
    }
    return true;
}

static const char *label_cell(const member *m, size_t row) {
    (void)row;
    return m->label;
}

static const char *metric_cell(const member *m, size_t row) {
    return row < m->cells.count && m->cells.items[row] != NULL ? m->cells.items[row] : "-";
}

static const char *signal_cell(const member *m, size_t signal) {
    static const char *const CELLS[] = {
        [CB_EVIDENCE_UNKNOWN] = "unknown", [CB_EVIDENCE_NO] = "-", [CB_EVIDENCE_YES] = "yes"};
    return CELLS[m->has[signal]];
}

static const char *result_cell(const member *m, size_t row) {
    (void)row;
    return m->result;
}

static void add_cells(const fleet *f, cb_grid *grid, const char *(*cell)(const member *, size_t),
                      size_t row) {
    for (size_t i = 0; i < f->members.count; i++) {
        if (f->members.items[i].result != NULL) {
            cb_grid_add(grid, cell(&f->members.items[i], row));
        }
    }
}

static bool write_table(const fleet *f) {
    cb_grid grid = {.columns = f->devices + 1};
    cb_grid_add(&grid, "DEVICE");
    add_cells(f, &grid, label_cell, 0);
    for (size_t row = 0; row < f->rows.count; row++) {
        cb_grid_add(&grid, f->rows.items[row]);
        add_cells(f, &grid, metric_cell, row);
    }
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        if (f->wants[signal]) {
            cb_grid_addf(&grid, "has_%s", cb_signal_name(signal));
            add_cells(f, &grid, signal_cell, signal);
        }
    }
    cb_grid_add(&grid, "passes");
    add_cells(f, &grid, result_cell, 0);
    cb_buf table = {0};
    cb_grid_finish(&grid, false, &table);
    const bool ok =
        cb_write_file(NULL, (cb_strings){f->paths.items, f->paths.count}, &table, f->diag);
    cb_buf_free(&table);
    return ok;
}

static bool run_fleet(fleet *f) {
    const cbridge_config_options *options = f->pattern->options;
    const char *folder = options->output;
    for (size_t i = 0; i < options->devices.count; i++) {
        if (cb_path_info(options->devices.items[i]).kind != CB_FILE_FOLDER) {
            add_member(f, options->devices.items[i], false);
        } else if (!add_folder(f, options->devices.items[i])) {
            return false;
        }
    }
    if (folder != NULL && (!cb_given(folder) || cb_equal(folder, "-"))) {
        return cb_fail_usage(f->diag, "for several devices, -o names a folder");
    }
    const bool fresh = folder != NULL && cb_path_info(folder).kind != CB_FILE_FOLDER;
    if (fresh && !cb_make_folder(folder, true)) {
        return cb_fail(f->diag, "%s: cannot make the folder for the configs: %s", folder,
                       strerror(errno));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < f->members.count; i++) {
        ok = (!f->arena.failed || cb_fail_memory(f->diag)) && run_member(f, &f->members.items[i]);
    }
    warn_once(f);
    if (fresh && f->failures == f->devices) {
        cb_delete_folder(folder);
    }
    if (!ok) {
        return false;
    }
    if (f->arena.failed) {
        return cb_fail_memory(f->diag);
    }
    if (f->devices == 0) {
        return cb_fail(f->diag, "%s: holds no profile; make one with `cbridge probe -o FILE`",
                       options->devices.items[0]);
    }
    if (f->diag->results != NULL && !write_table(f)) {
        return false;
    }
    if (folder == NULL) {
        cb_warn(f->diag, "no configs are written; give -o FOLDER for those");
    } else {
        cb_inform(f->diag, "wrote the configs of %zu devices to %s", f->devices - f->failures,
                  folder);
    }
    return f->failures == 0 ||
           cb_fail(f->diag, "%zu of %zu devices got no config", f->failures, f->devices);
}

bool cb_config_fleet(const cb_config_job *pattern, cb_diag *diag) {
    fleet f = {.pattern = pattern, .diag = diag};
    const bool ok = run_fleet(&f);
    for (size_t i = 0; i < f.members.count; i++) {
        free(f.members.items[i].cells.items);
    }
    free(f.members.items);
    free(f.paths.items);
    free(f.rows.items);
    free(f.warnings.items);
    cb_map_free(&f.row_of);
    cb_map_free(&f.labels);
    cb_arena_free(&f.arena);
    return ok;
}
