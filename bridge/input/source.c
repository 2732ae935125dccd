#include "bridge/input/source.h"

#include "base/escape.h"
#include "base/text.h"
#include "bridge/profile/hints.h"
#include "bridge/window/window.h"
#include "vendors/common/generic_csv.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum { HASH_BLOCK_BYTES = 64 * 1024, LIST_BYTES = 300 };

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

static bool choose_reader(cb_source *source, cb_diag *diag) {
    const cb_source_options *options = &source->options;
    source->reader = options->reader;
    if (source->input.size == 0) {
        return cb_fail(diag, "%s: the file is empty", source->input.name);
    }
    if (source->reader != NULL) {
        return true;
    }
    if (options->as_trace || cb_is_trace(&source->input)) {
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
                   "%s: not a Perfetto trace, nor an export that cbridge recognizes. An export is "
                   "uncompressed UTF-8 text; for a table, name its --time-column and --time-unit, "
                   "or give --input-format",
                   source->input.name);
}

bool cb_source_open(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                    cb_diag *diag) {
    *source = (cb_source){0};
    if (spec == NULL || !cb_given(spec->path)) {
        return cb_fail_usage(diag, "no input file was given");
    }
    return cb_source_options_parse(&source->options, spec, catalog, &source->arena, diag) &&
           cb_input_open(&source->input, spec->path, diag) && choose_reader(source, diag);
}

bool cb_source_open_alone(cb_source *source, const cbridge_source *spec, const cb_catalog *catalog,
                          cb_diag *diag) {
    return cb_source_open(source, spec, catalog, diag) &&
           (source->reader != NULL || !cb_given(spec->instance) ||
            cb_fail_usage(diag, "%s is a Perfetto trace, which --instance labels only in a merge",
                          source->input.name));
}

/* It only has to tell a user's files apart, and must cost little beside reading them. */
static bool hash_content(cb_source *source, cb_diag *diag) {
    unsigned char block[HASH_BLOCK_BYTES];
    uLong crc = 0;
    uint64_t done = 0;
    for (ssize_t got; (got = pread(source->input.fd, block, sizeof block, (off_t)done)) != 0;) {
        if (got < 0) {
            return cb_fail(diag, "%s: cannot read: %s", source->input.name, strerror(errno));
        }
        crc = crc32(crc, block, (uInt)got);
        done += (uint64_t)got;
    }
    source->origin.hash = cb_arena_printf(&source->arena, "crc32:%08lx:%" PRIu64, crc, done);
    return true;
}

static void include_times(cb_time_range *range, int64_t start_ns, int64_t end_ns) {
    *range = (cb_time_range){range->known ? cb_earlier(range->start_ns, start_ns) : start_ns,
                             range->known ? cb_later(range->end_ns, end_ns) : end_ns, true};
}

static void include_points(cb_time_range *range, const cb_points *points) {
    include_times(range, cb_points_time(points, 0), cb_points_time(points, points->count - 1));
}

void cb_source_measure(cb_source *source) {
    source->range = (cb_time_range){0};
    for (size_t i = 0; i < source->set.lines.count; i++) {
        const cb_line *line = &source->set.lines.items[i];
        if (cb_line_has_value(line)) {
            include_points(&source->range, &line->points);
        }
    }
    for (size_t gpu = 0; gpu < source->gpus.count; gpu++) {
        for (size_t i = 0; i < source->gpus.items[gpu].stages.count; i++) {
            const cb_stage *stage = &source->gpus.items[gpu].stages.items[i];
            include_times(&source->range, stage->start_ns, stage->start_ns + stage->duration_ns);
        }
    }
}

static bool check_times(cb_time_range range, int64_t longest_ns, cb_diag *diag) {
    if (range.start_ns <= -CB_MAX_SOURCE_TIME_NS || range.end_ns >= CB_MAX_SOURCE_TIME_NS ||
        range.end_ns - range.start_ns > CB_MAX_SOURCE_SPAN_NS ||
        longest_ns > CB_MAX_SOURCE_SPAN_NS) {
        return cb_fail(diag,
                       "its times, from %s to %s, are too large or last over a year; check the "
                       "first and last rows, and --time-unit",
                       cb_format_duration(range.start_ns).text,
                       cb_format_duration(range.end_ns).text);
    }
    return true;
}

static bool check_capture_times(cb_source *source, cb_diag *diag) {
    const cb_capture *capture = &source->capture;
    cb_time_range range = {0};
    int64_t longest_ns = capture->period_ns;
    for (size_t i = 0; i < capture->series.count; i++) {
        const cb_series *series = &capture->series.items[i];
        source->samples += series->samples.count;
        if (series->samples.count > 0) {
            include_points(&range, &series->samples);
        }
    }
    for (size_t i = 0; i < capture->stages.count; i++) {
        const cb_stage *stage = &capture->stages.items[i];
        include_times(&range, stage->start_ns, stage->start_ns);
        longest_ns = cb_later(longest_ns, stage->duration_ns);
    }
    return check_times(range, longest_ns, diag);
}

static bool take_stages(cb_source *source, cb_diag *diag) {
    cb_capture *capture = &source->capture;
    if (capture->stages.count == 0) {
        return true;
    }
    const cb_gpu_stages gpu = {
        .stages = {capture->stages.items, capture->stages.count, capture->stages.capacity}};
    if (!CB_PUSH(source->gpus, gpu)) {
        return cb_fail_memory(diag);
    }
    capture->stages.items = NULL;
    capture->stages.count = capture->stages.capacity = 0;
    const cb_stage_context context = {source->options.read.catalog, source->origin.hints.vendor,
                                      source->options.read.instance};
    return cb_add_stage_load(&source->set, &context,
                             (cb_stage_list){gpu.stages.items, gpu.stages.count}, diag);
}

static bool read_export(cb_source *source, const cb_hints *device, cb_diag *diag) {
    cb_capture *capture = &source->capture;
    if (!source->reader->read(&source->input, &source->options.read, capture, diag)) {
        return false;
    }
    if (capture->skipped_rows > 0) {
        cb_warn(diag, "%s: skipped %" PRIu64 " row%s; the first is line %" PRIu64 ": %s",
                source->input.name, capture->skipped_rows, capture->skipped_rows == 1 ? "" : "s",
                capture->first_skipped_line, capture->first_skipped_why);
    }
    return cb_capture_finish(capture, diag) &&
           cb_source_options_apply(&source->options, capture, diag) &&
           check_capture_times(source, diag) && cb_source_map_capture(source, device, diag) &&
           take_stages(source, diag);
}

static const cb_origin *find_origin(const cb_manifest *manifest, const char *hash) {
    for (size_t i = 0; manifest != NULL && i < manifest->sources.count; i++) {
        if (cb_equal(manifest->sources.items[i].origin.hash, hash)) {
            return &manifest->sources.items[i].origin;
        }
    }
    return NULL;
}

bool cb_source_load(cb_source *source, const cb_device_facts *device, const cb_manifest *manifest,
                    cb_diag *diag) {
    const char *name = source->input.name, *slash = strrchr(name, '/');
    source->origin = (cb_origin){
        .name = slash != NULL ? slash + 1 : name,
        .format = source->reader != NULL ? source->reader->name : CB_TRACE_FORMAT,
        .options = {source->options.given.items, source->options.given.count},
    };
    if (!hash_content(source, diag)) {
        return false;
    }
    source->earlier = find_origin(manifest, source->origin.hash);
    const cb_hints hints = cb_hints_lay_over(
        source->earlier != NULL ? &source->earlier->hints : NULL, &device->hints, &source->arena);
    if (source->reader == NULL && !cb_source_read_trace(source, &hints, device->descriptor, diag)) {
        return false;
    }
    if (source->reader != NULL && !read_export(source, &hints, diag)) {
        return cb_starts_with(diag->message, name) ? false : cb_fail_in(diag, "%s", name);
    }
    cb_source_measure(source);
    if (!source->range.known) {
        return cb_fail(diag, "%s: read as %s, it has no counter samples and no GPU stages", name,
                       source->origin.format);
    }
    if (source->reader == NULL && !check_times(source->range, 0, diag)) {
        return cb_fail_in(diag, "%s", name);
    }
    return !source->arena.failed || cb_fail_memory(diag);
}

cb_hints cb_source_trace_hints(const cb_source *source, const cb_hints *device) {
    const char *vendor = source->options.read.vendor;
    if (vendor == NULL || (device->vendor != NULL && cb_equal(vendor, device->vendor))) {
        return *device;
    }
    return (cb_hints){.vendor = vendor, .constants = device->constants};
}

size_t cb_list_tracks(cb_buf *out, const cb_track_set *set, bool unified) {
    size_t count = 0, shown = 0;
    for (size_t i = 0; i < set->tracks.count; i++) {
        const cb_track *track = &set->tracks.items[i].track;
        if (track->unified != unified || track->mapped) {
            continue;
        }
        count++;
        if (out->size < LIST_BYTES) {
            cb_buf_puts(out, shown++ > 0 ? ", " : "");
            cb_escape_line(out, track->name);
        }
    }
    if (shown < count) {
        cb_buf_printf(out, " and %zu more", count - shown);
    }
    return count;
}

/* Each vendor's metrics are neighbours. */
static void list_vendors(cb_buf *out, const cb_track_set *set) {
    const char *last = "";
    for (size_t i = 0; i < set->tracks.count; i++) {
        const cb_track *track = &set->tracks.items[i].track;
        if (track->unified && cb_given(track->vendor) && !cb_equal(track->vendor, last)) {
            cb_buf_join(out, ", ", track->vendor);
            last = track->vendor;
        }
    }
}

void cb_source_summarize(const cb_source *source, cb_diag *diag) {
    size_t stages = 0;
    for (size_t i = 0; i < source->gpus.count; i++) {
        stages += source->gpus.items[i].stages.count;
    }
    cb_buf names = {0};
    if (source->samples > 0) {
        cb_buf_printf(&names, "%" PRIu64 " sample%s", source->samples,
                      source->samples == 1 ? "" : "s");
    }
    if (stages > 0) {
        cb_buf_printf(&names, "%s%zu stage%s", names.size > 0 ? " and " : "", stages,
                      stages == 1 ? "" : "s");
    }
    cb_inform(diag, "%s (%s): %s over %s", source->input.name,
              source->reader != NULL ? source->reader->title : "Perfetto trace",
              cb_buf_text(&names),
              cb_format_duration(source->range.end_ns - source->range.start_ns).text);
    cb_buf_clear(&names);
    cb_buf vendors = {0};
    list_vendors(&vendors, &source->set);
    if (cb_list_tracks(&names, &source->set, true) > 0) {
        cb_inform(diag, "  mapped%s%s: %s", vendors.size > 0 ? " as " : "", cb_buf_text(&vendors),
                  cb_buf_text(&names));
    }
    cb_buf_free(&vendors);
    cb_buf_clear(&names);
    if (cb_list_tracks(&names, &source->set, false) > 0) {
        cb_inform(diag, "  kept under their own names, as no metric follows from them: %s",
                  cb_buf_text(&names));
    }
    cb_buf_free(&names);
    if (source->gaps > 0) {
        cb_inform(diag, "  gaps in its series, marked as filler: %" PRIu64, source->gaps);
    }
}

void cb_source_close(cb_source *source) {
    for (size_t i = 0; i < source->gpus.count; i++) {
        free(source->gpus.items[i].stages.items);
    }
    free(source->gpus.items);
    cb_track_set_free(&source->set);
    cb_capture_free(&source->capture);
    cb_input_close(&source->input);
    cb_arena_free(&source->arena);
    *source = (cb_source){0};
}
