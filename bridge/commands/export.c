/* cbridge_export. */
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/derive/selection.h"
#include "bridge/derive/summary.h"
#include "bridge/output.h"
#include "bridge/window/landmarks.h"
#include "bridge/write/sample_table.h"
#include "bridge/write/span_table.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const cb_catalog *catalog;
    const cbridge_export_options *options;
    cbridge_format format;
    cb_device_info device;
    cb_window_spec window_spec;
    cb_frame_options frames;
    cb_by by;
    cb_output output;
    cb_span_table spans;
    cb_diag *diag;
} job;

typedef struct {
    cb_stream stream;
    cb_landmarks landmarks;
    cb_window window;
    const cb_window *limit; /* NULL for all time */
} input;

static bool read_options(job *run) {
    const cbridge_export_options *options = run->options;
    cb_diag *diag = run->diag;
    run->format = options->format;
    return cb_choose_format(&run->format, options->output,
                            CB_FORMATS(CBRIDGE_FORMAT_CSV, CBRIDGE_FORMAT_JSONL), diag) &&
           cb_window_parse(options->window, &run->window_spec, diag) &&
           cb_by_parse(options->by, &run->by, diag) &&
           cb_frame_options_parse(options->frames, options->target_fps, &run->frames, diag) &&
           (options->more_runs.count == 0 || run->by.kind != CB_BY_NONE ||
            cb_fail_usage(diag,
                          "export takes several inputs only with --by; name the output with -o"));
}

static bool open_output(job *run) {
    const cbridge_export_options *options = run->options;
    CB_VEC(const char *) paths = {0};
    bool ok = CB_PUSH(paths, options->input->path) && CB_PUSH(paths, run->device.profile.path);
    for (size_t i = 0; ok && i < options->more_runs.count; i++) {
        ok = CB_PUSH(paths, options->more_runs.items[i]);
    }
    ok = (ok || cb_fail_memory(run->diag)) &&
         cb_output_open(&run->output, options->output, (cb_strings){paths.items, paths.count},
                        run->diag);
    free(paths.items);
    return ok;
}

static bool load(job *run, input *in) {
    cb_frame frame;
    in->landmarks = (cb_landmarks){
        .spec = &run->window_spec, .app = run->options->app, .options = run->frames, .by = run->by};
    in->limit = run->window_spec.kind != CB_WINDOW_WHOLE ? &in->window : NULL;
    return cb_landmarks_scan(&in->landmarks, &in->stream, &run->device, run->diag) &&
           (in->limit == NULL ||
            cb_landmarks_window(&in->landmarks, run->catalog, &in->window, &frame, run->diag));
}

static bool export_samples(job *run, input *in) {
    cb_stream *stream = &in->stream;
    cb_diag *diag = run->diag;
    cb_sample_table table = {
        .output = &run->output, .json = run->format == CBRIDGE_FORMAT_JSONL, .window = in->limit};
    const char *name = run->output.name;
    bool ok = cb_stream_select_named(stream, run->options->metrics, diag) &&
              cb_stream_check(stream, diag);
    cb_stream_warn(stream, diag);
    ok = ok && cb_sample_table_start(&table, cb_stream_tracks(stream), diag) &&
         cb_stream_run(stream, &(cb_sink){.on_row = cb_sample_table_row, .user = &table}, diag) &&
         (table.rows > 0 ||
          cb_fail(diag, "%s: no sample has a value%s%s", stream->source.input.name,
                  in->limit != NULL ? " in --window " : "", run->window_spec.text)) &&
         cb_sample_table_finish(&table, diag);
    if (ok && stream->source.reader != NULL) {
        cb_stream_summarize(stream, diag);
    }
    if (ok) {
        cb_inform(diag, "wrote %" PRIu64 " row%s to %s", table.rows, cb_plural(table.rows), name);
    }
    cb_sample_table_free(&table);
    return ok;
}

typedef struct {
    const cb_by *by;
    cb_map named; /* the addresses of the tracks that --metrics names */
} columns;

static bool is_column(const columns *asked, const cb_track *track) {
    const uintptr_t key = (uintptr_t)track;
    size_t unused;
    return asked->named.count > 0 ? cb_map_get(&asked->named, &key, sizeof key, &unused)
                                  : cb_span_sums_default(asked->by, track);
}

/* A ratio needs the load beside it, whether that is asked for or not. */
static bool is_needed(const void *asked, const cb_track *track) {
    return is_column(asked, track) ||
           (track->metric != NULL && cb_equal(track->metric->pressure, "load"));
}

/* Spans have their times even where there is no metric. */
static bool sum_spans(job *run, input *in) {
    cb_stream *stream = &in->stream;
    cb_diag *diag = run->diag;
    const char *metrics = run->options->metrics;
    cb_span_run *own = cb_span_table_begin(&run->spans, stream->source.input.name);
    if (!(own != NULL || cb_fail_memory(diag)) ||
        !cb_landmarks_spans(&in->landmarks, in->limit, &own->spans, diag) ||
        (cb_given(metrics) && !cb_stream_select_named(stream, metrics, diag))) {
        return false;
    }
    const cb_tracks named = cb_stream_tracks(stream);
    columns asked = {.by = &run->by};
    bool ok = true;
    for (size_t i = 0; ok && cb_given(metrics) && i < named.count; i++) {
        const uintptr_t key = (uintptr_t)named.items[i];
        ok = cb_map_put(&asked.named, &key, sizeof key, i) || cb_fail_memory(diag);
    }
    ok = ok && cb_stream_select(stream, is_needed, &asked, diag);
    const cb_tracks tracks = ok ? cb_stream_tracks(stream) : (cb_tracks){0};
    ok = ok && cb_span_sums_init(&own->sums, &own->spans, own->spans.spans.count, tracks,
                                 &run->spans.sums, diag);
    for (size_t i = 0; ok && i < tracks.count; i++) {
        own->sums.tracks[i].wanted = is_column(&asked, tracks.items[i]);
    }
    cb_map_free(&asked.named);
    if (!ok ||
        !cb_stream_run(stream, &(cb_sink){.on_row = cb_span_sums_add, .user = &own->sums}, diag)) {
        return false;
    }
    cb_stream_warn(stream, diag);
    cb_span_sums_warn(&own->sums, stream->source.input.name, diag);
    return cb_span_table_end(&run->spans, own, tracks, diag);
}

/* The first input is checked before anything is written. */
static bool export_input(job *run, const cbridge_source *source, bool first) {
    input in = {0};
    const bool ok = cb_source_open_alone(&in.stream.source, source, run->catalog, run->diag) &&
                    (!first || (cb_device_info_load(&run->device, run->catalog,
                                                    &run->options->device, run->diag) &&
                                open_output(run))) &&
                    load(run, &in) &&
                    (run->by.kind == CB_BY_NONE ? export_samples(run, &in) : sum_spans(run, &in));
    cb_landmarks_free(&in.landmarks);
    cb_window_free(&in.window);
    cb_stream_close(&in.stream);
    return ok;
}

cbridge_status cbridge_export(cbridge *cb, const cbridge_export_options *options) {
    job run = {.catalog = &cb->catalog, .options = options, .diag = cb_enter(cb)};
    bool ok = read_options(&run) && export_input(&run, options->input, true);
    for (size_t i = 0; ok && i < options->more_runs.count; i++) {
        cbridge_source source = *options->input;
        source.path = options->more_runs.items[i];
        ok = export_input(&run, &source, false);
    }
    ok = ok && (run.by.kind == CB_BY_NONE ||
                cb_span_table_write(&run.spans, run.format == CBRIDGE_FORMAT_JSONL, &run.output,
                                    run.diag));
    cb_span_table_free(&run.spans);
    cb_output_discard(&run.output);
    cb_device_info_free(&run.device);
    return cb_leave(cb, ok);
}
