/* cbridge_export. */
#include "base/escape.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/derive/normalizer.h"
#include "bridge/derive/track_names.h"
#include "bridge/input/source.h"
#include "bridge/write/sample_table.h"
#include "catalog/lookup.h"

#include <inttypes.h>

enum { LIST_BYTES = 400 };

typedef struct {
    const cb_catalog *catalog;
    const cbridge_export_options *options;
    cb_device_facts device;
    cb_source source; /* for a trace, its set has only what follows from the stages */
    cb_scan scan;
    cb_hints hints;
    cb_normalize_options normalize;
    cb_normalizer *normalizer; /* NULL for an export */
    cb_window_spec window_spec;
    cb_window window;
    cb_output output;
    cb_sample_table table;
    /* The normalizer's tracks, and then the set's. */
    cb_stream_tracks streamed;
    cb_table_track *cells;
    size_t track_count;
    cb_arena arena;
    cb_diag *diag;
} job;

static const cb_track *track_at(const job *run, size_t index) {
    return index < run->streamed.count
               ? &run->streamed.items[index].track
               : &run->source.set.tracks.items[index - run->streamed.count].track;
}

static bool word_names(const cb_metric_set *set, const char *word, const cb_track *track) {
    for (size_t i = 0; set != NULL && i < set->metrics.count; i++) {
        if (cb_name_matches(set->metrics.items[i], track->base)) {
            return true;
        }
    }
    return cb_name_matches(word, track->base) || cb_same_name(word, track->name);
}

static bool choose(job *run, size_t index) {
    return run->cells[index].before_value != NULL ||
           cb_sample_table_track(&run->table, track_at(run, index), &run->cells[index], run->diag);
}

static bool refuse_word(const job *run, const char *word) {
    const char *file = run->source.input.name;
    const bool known = cb_find_metric(run->catalog, word) != NULL ||
                       cb_find_set(run->catalog, word) != NULL || strpbrk(word, "*?") != NULL;
    const cb_metric *near = known ? NULL : cb_suggest_metric(run->catalog, word);
    if (near != NULL) {
        return cb_fail(run->diag,
                       "--metrics: '%s' is no metric, and no counter of %s; did you mean %s?", word,
                       file, near->name);
    }
    cb_buf names = {0};
    for (size_t i = 0; i < run->track_count; i++) {
        cb_buf_puts(&names, i > 0 ? ", " : "");
        if (names.size > LIST_BYTES) {
            cb_buf_printf(&names, "and %zu more", run->track_count - i);
            break;
        }
        cb_escape_line(&names, track_at(run, i)->name);
    }
    cb_set_error(run->diag, CB_FAULT_FAILED, "%s: has no samples of '%s'; it has %s", file, word,
                 cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

static bool choose_tracks(job *run) {
    run->track_count = run->streamed.count + run->source.set.tracks.count;
    run->cells = cb_arena_alloc(&run->arena, run->track_count, sizeof *run->cells);
    const char *text = run->options->metrics != NULL ? run->options->metrics : "";
    const cb_strings words = cb_split(&run->arena, text, ',');
    if (run->cells == NULL || run->arena.failed) {
        return cb_fail_memory(run->diag);
    }
    if (run->track_count == 0) {
        return cb_fail(run->diag, "%s: has no GPU counters, render stages or merged tracks",
                       run->source.input.name);
    }
    bool ok = true;
    for (size_t i = 0; ok && words.count == 0 && i < run->track_count; i++) {
        ok = track_at(run, i)->mapped || choose(run, i);
    }
    for (size_t w = 0; ok && w < words.count; w++) {
        const cb_metric_set *set = cb_find_set(run->catalog, words.items[w]);
        bool found = false;
        for (size_t i = 0; ok && i < run->track_count; i++) {
            if (word_names(set, words.items[w], track_at(run, i))) {
                found = true;
                ok = choose(run, i);
            }
        }
        ok = ok && (found || refuse_word(run, words.items[w]));
    }
    return ok;
}

static bool write_row(void *user, const cb_row *row, cb_diag *diag) {
    job *run = user;
    bool ok = true;
    for (size_t i = 0; ok && i < row->count; i++) {
        ok = cb_sample_table_add(&run->table, &run->cells[row->first + i], row->start_ns,
                                 row->end_ns, row->values[i], diag);
    }
    return ok;
}

static bool write_held_tracks(job *run) {
    const cb_track_set *set = &run->source.set;
    bool ok = true;
    for (size_t t = 0; ok && t < set->tracks.count; t++) {
        cb_line_block block = {.line = cb_track_line(set, &set->tracks.items[t])};
        while (ok && cb_line_next(&block)) {
            for (size_t i = 0; ok && i < block.count; i++) {
                ok = cb_sample_table_add(&run->table, &run->cells[run->streamed.count + t],
                                         block.times[i], block.times[i + 1], block.values[i],
                                         run->diag);
            }
        }
    }
    return ok;
}

/* As normalize would name it, where the counters give the same metric. */
static void label_stage_activity(job *run) {
    for (size_t t = 0; t < run->source.set.tracks.count; t++) {
        cb_track *track = &run->source.set.tracks.items[t].track;
        for (size_t i = 0; i < run->streamed.count; i++) {
            if (cb_equal(run->streamed.items[i].track.name, track->name)) {
                cb_track_qualify(track, CB_STAGE_SOURCE, &run->arena);
            }
        }
    }
}

static bool prepare_trace(job *run) {
    run->hints = cb_source_trace_hints(&run->source, &run->device.hints);
    run->normalize = (cb_normalize_options){.catalog = run->catalog,
                                            .hints = &run->hints,
                                            .fallback = run->device.descriptor,
                                            .vendor_tracks = cb_given(run->options->metrics)
                                                                 ? CB_VENDOR_TRACKS_ALL
                                                                 : CB_VENDOR_TRACKS_UNMAPPED};
    const cb_stage_context context = {run->catalog, run->hints.vendor, NULL};
    if (!cb_scan_trace(&run->scan, &run->source.input, NULL, NULL, run->diag) ||
        (!cb_has_stage_load(&run->scan) &&
         !cb_add_trace_stage_load(&run->source.set, &context, &run->scan, run->diag))) {
        return false;
    }
    run->normalizer = cb_normalizer_new(&run->scan, &run->normalize, run->diag);
    if (run->normalizer == NULL) {
        return false;
    }
    run->streamed = cb_normalizer_tracks(run->normalizer);
    label_stage_activity(run);
    return run->table.window == NULL ||
           cb_window_find(&run->window_spec, run->options->app, run->catalog, &run->source.input,
                          &run->window, run->diag);
}

static bool prepare_export(job *run) {
    const cb_time_range *range = &run->source.range;
    return cb_source_load(&run->source, &run->device, NULL, run->diag) &&
           (run->table.window == NULL ||
            cb_window_within(&run->window_spec, (cb_window_range){range->start_ns, range->end_ns},
                             &run->window, run->diag));
}

static bool open_files(job *run) {
    const cbridge_export_options *options = run->options;
    run->table = (cb_sample_table){.output = &run->output,
                                   .json = options->format == CBRIDGE_FORMAT_JSONL,
                                   .window = cb_given(options->window) ? &run->window : NULL};
    if (!run->table.json && options->format != CBRIDGE_FORMAT_CSV &&
        options->format != CBRIDGE_FORMAT_DEFAULT) {
        return cb_fail_usage(run->diag, "export writes csv or jsonl");
    }
    if (!cb_window_parse(options->window, &run->window_spec, run->diag) ||
        !cb_source_open_alone(&run->source, options->input, run->catalog, run->diag) ||
        !cb_device_facts_load(&run->device, run->catalog, &options->device, run->diag)) {
        return false;
    }
    const char *const paths[] = {options->input->path, run->device.profile.path};
    return cb_output_open(&run->output, options->output, (cb_strings){paths, CB_COUNT_OF(paths)},
                          run->diag);
}

static bool export_samples(job *run) {
    if (!open_files(run) ||
        !(run->source.reader != NULL ? prepare_export(run) : prepare_trace(run))) {
        return false;
    }
    const cb_row_sink sink = {.on_row = write_row, .user = run};
    const bool ok = choose_tracks(run) && (run->normalizer == NULL ||
                                           cb_normalizer_run(run->normalizer, &sink, run->diag));
    if (run->normalizer != NULL) {
        cb_normalizer_warn(run->normalizer, run->diag);
    }
    if (!ok || !write_held_tracks(run)) {
        return false;
    }
    if (run->table.rows == 0) {
        return cb_fail(run->diag, "%s: no sample has a value%s%s", run->source.input.name,
                       run->table.window != NULL ? " in --window " : "", run->window_spec.text);
    }
    const char *name = run->output.name;
    if (!cb_sample_table_finish(&run->table, run->diag)) {
        return false;
    }
    if (run->normalizer == NULL) {
        cb_source_summarize(&run->source, run->diag);
    }
    cb_inform(run->diag, "wrote %" PRIu64 " row%s to %s", run->table.rows,
              run->table.rows == 1 ? "" : "s", name);
    return true;
}

cbridge_status cbridge_export(cbridge *cb, const cbridge_export_options *options) {
    job run = {.catalog = &cb->catalog, .options = options, .diag = cb_enter(cb)};
    const bool ok = export_samples(&run);
    cb_sample_table_free(&run.table);
    cb_output_discard(&run.output);
    cb_window_free(&run.window);
    cb_normalizer_free(run.normalizer);
    cb_scan_free(&run.scan);
    cb_source_close(&run.source);
    cb_device_facts_free(&run.device);
    cb_arena_free(&run.arena);
    return cb_leave(cb, ok);
}
