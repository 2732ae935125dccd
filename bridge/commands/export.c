/* cbridge_export. */
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/derive/selection.h"
#include "bridge/derive/summary.h"
#include "bridge/window/landmarks.h"
#include "bridge/write/sample_table.h"

#include <inttypes.h>

typedef struct {
    const cb_catalog *catalog;
    const cbridge_export_options *options;
    cb_device_info device;
    cb_stream stream;
    cb_window_spec window_spec;
    cb_window window;
    cb_output output;
    cb_sample_table table;
    cb_diag *diag;
} job;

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
        !cb_source_open_alone(&run->stream.source, options->input, run->catalog, run->diag) ||
        !cb_device_info_load(&run->device, run->catalog, &options->device, run->diag)) {
        return false;
    }
    const char *const paths[] = {options->input->path, run->device.profile.path};
    return cb_output_open(&run->output, options->output, (cb_strings){paths, CB_COUNT_OF(paths)},
                          run->diag);
}

static bool load(job *run) {
    cb_landmarks landmarks = {.spec = &run->window_spec, .app = run->options->app};
    cb_frame frame;
    const bool ok =
        cb_frame_options_parse(run->options->frames, run->options->target_fps, &landmarks.options,
                               run->diag) &&
        cb_landmarks_scan(&landmarks, &run->stream, &run->device, run->diag) &&
        (run->table.window == NULL ||
         cb_landmarks_window(&landmarks, run->catalog, &run->window, &frame, run->diag));
    cb_landmarks_free(&landmarks);
    return ok;
}

static bool export_samples(job *run) {
    cb_stream *stream = &run->stream;
    cb_diag *diag = run->diag;
    if (!open_files(run) || !load(run)) {
        return false;
    }
    const bool ok = cb_stream_select_named(stream, run->options->metrics, diag) &&
                    cb_stream_check(stream, diag);
    cb_stream_warn(stream, diag);
    if (!ok || !cb_sample_table_start(&run->table, cb_stream_tracks(stream), diag) ||
        !cb_stream_run(stream, &(cb_sink){.on_row = cb_sample_table_row, .user = &run->table},
                       diag)) {
        return false;
    }
    if (run->table.rows == 0) {
        return cb_fail(diag, "%s: no sample has a value%s%s", stream->source.input.name,
                       run->table.window != NULL ? " in --window " : "", run->window_spec.text);
    }
    const char *name = run->output.name;
    if (!cb_sample_table_finish(&run->table, diag)) {
        return false;
    }
    if (stream->source.reader != NULL) {
        cb_stream_summarize(stream, diag);
    }
    cb_inform(diag, "wrote %" PRIu64 " row%s to %s", run->table.rows, cb_plural(run->table.rows),
              name);
    return true;
}

cbridge_status cbridge_export(cbridge *cb, const cbridge_export_options *options) {
    job run = {.catalog = &cb->catalog, .options = options, .diag = cb_enter(cb)};
    const bool ok = export_samples(&run);
    cb_sample_table_free(&run.table);
    cb_output_discard(&run.output);
    cb_window_free(&run.window);
    cb_stream_close(&run.stream);
    cb_device_info_free(&run.device);
    return cb_leave(cb, ok);
}
