#include "bridge/input/source.h"

#include "base/path.h"
#include "base/text.h"
#include "bridge/input/export.h"
#include "bridge/input/identity.h"
#include "bridge/input/sampler.h"
#include "bridge/input/unpack.h"
#include "bridge/profile/gpu_info.h"
#include "vendors/common/generic_csv.h"

#include <inttypes.h>
#include <stdlib.h>

/* A sure reader beats an unsure one, then the vendor that the user named, then the earlier. */
static const cb_export_reader *recognize(const cb_read_options *options, const cb_buf *head) {
    const cb_export_reader *best = NULL, *reader = NULL;
    const char *vendor = NULL;
    int best_rank = 0;
    for (size_t i = 0; (reader = cb_reader_at(i, &vendor)) != NULL; i++) {
        const cb_sniff verdict = reader->sniff(cb_buf_text(head), head->size, options->catalog);
        const bool named = options->vendor != NULL && cb_equal(vendor, options->vendor);
        const bool excluded = options->vendor != NULL && cb_given(vendor) && !named;
        const bool unsure = verdict == CB_SNIFF_MAYBE || reader->plain_table;
        const int rank =
            verdict == CB_SNIFF_NO || (excluded && unsure) ? 0 : 2 * (int)verdict + named;
        if (rank > best_rank) {
            best = reader;
            best_rank = rank;
        }
    }
    return best;
}

bool cb_source_recognize(cb_source *source, cb_diag *diag) {
    const cb_source_options *options = &source->options;
    source->reader = cb_is_sampler_file(&source->input) && !options->as_trace ? &cb_sampler_reader
                                                                              : options->reader;
    if (source->reader != NULL) {
        return true;
    }
    if (options->as_trace) {
        return options->table_flag == NULL ||
               cb_fail_usage(diag, "%s is a Perfetto trace, so --%s does not apply to it",
                             source->input.name, options->table_flag);
    }
    cb_buf head = {0};
    if (!cb_input_head(&source->input, CB_SNIFF_BYTES, &head, diag)) {
        cb_buf_free(&head);
        return false;
    }
    source->reader = recognize(&options->read, &head);
    cb_buf_free(&head);
    if (source->reader == NULL && options->table_flag != NULL) {
        source->reader = &cb_generic_csv_reader;
    }
    return source->reader != NULL ||
           cb_fail(diag,
                   "%s: not a Perfetto trace, nor an export that cbridge recognizes. For a table, "
                   "name its --time-column and --time-unit or its --period, or give --input-format",
                   source->input.name);
}

bool cb_source_open_file(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                         cb_diag *diag) {
    *source = (cb_source){0};
    if (spec == NULL || !cb_given(spec->path)) {
        return cb_fail_usage(diag, "no input file was given");
    }
    return cb_source_options_parse(&source->options, spec, catalog, &source->arena, diag) &&
           cb_input_open(&source->input, spec->path, diag) &&
           cb_unpack(&source->input, cb_given(spec->member) ? spec->member : NULL,
                     &source->options.as_trace, &source->arena, diag) &&
           (source->input.size > 0 || cb_fail(diag, "%s: the file is empty", source->input.name));
}

bool cb_source_open(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                    cb_diag *diag) {
    return cb_source_open_file(source, spec, catalog, diag) && cb_source_recognize(source, diag);
}

bool cb_source_open_alone(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                          cb_diag *diag) {
    return cb_source_open_file(source, spec, catalog, diag) &&
           cb_source_recognize_alone(source, diag);
}

bool cb_source_recognize_alone(cb_source *source, cb_diag *diag) {
    return cb_source_recognize(source, diag) &&
           (source->reader != NULL || !cb_given(source->options.read.instance) ||
            cb_fail_usage(diag, "%s is a Perfetto trace, which --instance labels only in a merge",
                          source->input.name));
}

bool cb_check_source_times(cb_range range, cb_diag *diag) {
    if (range.start_ns <= -CB_MAX_SOURCE_TIME_NS || range.end_ns >= CB_MAX_SOURCE_TIME_NS ||
        range.end_ns - range.start_ns > CB_MAX_SOURCE_SPAN_NS) {
        return cb_fail(diag,
                       "its times, from %s to %s, are too large or last over a year; check the "
                       "first and last rows, and --time-unit",
                       cb_format_duration(range.start_ns).text,
                       cb_format_duration(range.end_ns).text);
    }
    return true;
}

static bool check_capture_times(const cb_capture *capture, cb_diag *diag) {
    cb_range range = CB_NO_RANGE;
    for (size_t i = 0; i < capture->series.count; i++) {
        const cb_points *samples = &capture->series.items[i].samples;
        if (samples->count > 0) {
            cb_range_include(&range, cb_points_time(samples, 0),
                             cb_points_time(samples, samples->count - 1));
        }
    }
    for (size_t i = 0; i < capture->stages.count; i++) {
        cb_range_include(&range, capture->stages.items[i].start_ns,
                         capture->stages.items[i].end_ns);
    }
    for (size_t i = 0; i < capture->markers.count; i++) {
        cb_range_include(&range, capture->markers.items[i].start_ns,
                         capture->markers.items[i].end_ns);
    }
    return range.start_ns > range.end_ns ||
           (cb_check_source_times(range, diag) &&
            cb_check_source_times((cb_range){0, capture->period_ns}, diag));
}

static bool load_sampler(cb_source *source, const cb_gpu_info *device, cb_diag *diag) {
    const cb_track model = {.label = source->options.read.instance,
                            .basis = CB_FROM_COUNTERS,
                            .group = source->origin.name};
    source->capture.clock = CB_CLOCK_BOOTTIME;
    source->origin.gpu_info = *device;
    return cb_sampler_load(&source->input, source->options.read.catalog, model,
                           &source->origin.gpu_info, &source->counters,
                           &source->trace.scan.file.cut_off, diag);
}

static bool load_export(cb_source *source, const cb_gpu_info *device, cb_diag *diag) {
    cb_capture *capture = &source->capture;
    if (source->reader == &cb_sampler_reader) {
        return load_sampler(source, device, diag);
    }
    if (!source->reader->read(&source->input, &source->options.read, capture, diag)) {
        return false;
    }
    if (capture->skipped_rows > 0) {
        cb_warn(diag, "%s: skipped %" PRIu64 " row%s; the first is line %" PRIu64 ": %s",
                source->input.name, capture->skipped_rows, cb_plural(capture->skipped_rows),
                capture->first_skipped_line, capture->first_skipped_why);
    }
    const bool may_mix_vendors = source->reader->plain_table && source->options.read.vendor == NULL;
    bool ok = cb_capture_finish(capture, diag) &&
              cb_source_options_apply(&source->options, capture, diag) &&
              check_capture_times(capture, diag) &&
              cb_export_add_sets(capture, &source->options, may_mix_vendors, device,
                                 &source->origin, &source->counters, &source->places, diag);
    for (size_t i = 0; ok && i < capture->stages.count; i++) {
        ok = cb_stages_add(&source->stages, &capture->stages.items[i], 0, diag);
    }
    return ok;
}

static bool load_trace(cb_source *source, const cb_load_options *load, cb_gpu_info gpu_info,
                       cb_diag *diag) {
    const cb_read_options *given = &source->options.read;
    if (given->vendor != NULL &&
        (gpu_info.vendor == NULL || !cb_equal(given->vendor, gpu_info.vendor))) {
        gpu_info = (cb_gpu_info){.vendor = given->vendor, .constants = gpu_info.constants};
    }
    const cb_trace_options options = {given->catalog,  gpu_info,        load->device->descriptor,
                                      given->instance, load->on_packet, load->user};
    cb_trace *trace = &source->trace;
    if (!cb_trace_load(trace, &source->input, &options, &source->counters, &source->stages, diag)) {
        return false;
    }
    const cb_vendor_info *vendor =
        trace->scan.gpus.count > 0 ? source->counters.sets.items[0].plan->vendor : NULL;
    source->origin.gpu_info = trace->gpu_info;
    source->origin.gpu_info.vendor = vendor != NULL ? vendor->name : trace->gpu_info.vendor;
    /* One that cbridge made from an export alone has only that export's clock. */
    const bool recorded = trace->scan.original.known || trace->scan.file.clocks.snapshots > 0;
    source->capture.clock =
        recorded ? (cb_clock)cb_clocks_primary(&trace->scan.file.clocks) : CB_CLOCK_UNKNOWN;
    return true;
}

/* A source that was merged before keeps its options, until they are given anew. */
static bool identify(cb_source *source, const cb_manifest *manifest, cb_diag *diag) {
    cb_source_options *options = &source->options;
    const bool is_text = !options->as_trace && !cb_is_sampler_file(&source->input);
    const char *hash = cb_hash_source(&source->input, is_text, manifest, &source->arena, diag);
    if (hash == NULL) {
        return false;
    }
    const cb_origin *earlier = cb_find_earlier(manifest, hash, options->read.instance);
    source->origin.hash = hash;
    source->earlier = earlier;
    return manifest == NULL ||
           ((earlier == NULL ||
             cb_source_options_inherit(options, earlier->options.items, earlier->options.count,
                                       &source->arena, diag)) &&
            cb_source_recognize(source, diag));
}

bool cb_source_load(cb_source *source, const cb_load_options *options, cb_diag *diag) {
    const char *name = source->input.name;
    source->origin.hash = "";
    if ((source->reader != NULL || options->manifest != NULL) &&
        !identify(source, options->manifest, diag)) {
        return false;
    }
    source->origin = (cb_origin){
        .name = cb_base_name(name),
        .format = source->reader != NULL ? source->reader->name : CB_TRACE_FORMAT,
        .hash = source->origin.hash,
        .options = {source->options.given.items, source->options.given.count},
    };
    const cb_gpu_info gpu_info =
        cb_gpu_info_lay_over(source->earlier != NULL ? &source->earlier->gpu_info : NULL,
                             &options->device->gpu_info, &source->arena);
    if (source->reader == NULL && !load_trace(source, options, gpu_info, diag)) {
        return false;
    }
    if (source->reader != NULL && !load_export(source, &gpu_info, diag)) {
        return cb_starts_with(diag->message, name) ? false : cb_fail_in(diag, "%s", name);
    }
    cb_stages_classify(&source->stages, source->options.read.catalog,
                       source->origin.gpu_info.vendor, &source->trace.scan.manifest);
    return !source->arena.failed || cb_fail_memory(diag);
}

bool cb_source_feed(cb_source *source, const cb_sample_sink *sink, cb_packet_fn on_packet,
                    void *user, cb_diag *diag) {
    if (source->reader == &cb_sampler_reader) {
        return cb_sampler_feed(&source->input, sink, diag) && sink->finish(sink->engine);
    }
    return (source->reader != NULL
                ? cb_export_feed(&source->capture, source->places, &source->counters, sink, diag)
                : cb_trace_feed(&source->trace, &source->counters, sink, on_packet, user, diag)) &&
           sink->finish(sink->engine);
}

void cb_source_close(cb_source *source) {
    cb_counters_free(&source->counters);
    cb_stages_clear(&source->stages);
    cb_trace_free(&source->trace);
    cb_capture_free(&source->capture);
    cb_input_close(&source->input);
    cb_arena_free(&source->arena);
    *source = (cb_source){0};
}
