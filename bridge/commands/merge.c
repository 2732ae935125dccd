#include "bridge/commands/merge.h"

#include "base/text.h"
#include "bridge/align/align.h"
#include "bridge/context.h"
#include "bridge/derive/summary.h"
#include "bridge/output.h"
#include "bridge/write/trace_writer.h"

#include <inttypes.h>

/* Everything that one run holds. */
typedef struct {
    const cb_catalog *catalog;
    const cb_profile *probed; /* may be NULL */
    cb_device_info device;
    cb_stream *streams;       /* the first input, and then any exports to merge */
    cb_placement *placements; /* likewise */
    size_t count;
    cb_output output;
    cb_arena arena;
    cb_diag *diag;
} job;

static bool load_device(job *run, const cbridge_device_options *options) {
    if (run->probed == NULL) {
        return cb_device_info_load(&run->device, run->catalog, options, run->diag);
    }
    cb_device_info_borrow(&run->device, run->probed);
    return true;
}

static void job_free(job *run) {
    cb_output_discard(&run->output);
    for (size_t i = run->count; i-- > 0;) {
        cb_stream_close(&run->streams[i]);
    }
    cb_device_info_free(&run->device);
    cb_arena_free(&run->arena);
}

static bool make_room(job *run, size_t count) {
    run->streams = cb_arena_alloc(&run->arena, count, sizeof *run->streams);
    run->placements = cb_arena_alloc(&run->arena, count, sizeof *run->placements);
    run->count = run->arena.failed ? 0 : count;
    return run->count > 0 || cb_fail_memory(run->diag);
}

/* Perfetto draws the kernel's other signals well already. */
static bool is_worth_drawing(const void *unused, const cb_track *track) {
    static const char *const DOMAINS[] = {"gpu.", "dsp.", "ddr."};
    bool drawn = track->basis != CB_FROM_KERNEL;
    (void)unused;
    for (size_t i = 0; track->unified && i < CB_COUNT_OF(DOMAINS); i++) {
        drawn |= cb_starts_with(track->base, DOMAINS[i]);
    }
    return drawn;
}

/* `user` points to whether the trace is normalized at all. */
static bool is_own_metric(const void *user, const cb_track *track) {
    return *(const bool *)user && track->unified && track->basis != CB_FROM_MERGE &&
           is_worth_drawing(NULL, track);
}

static void summarize_alignment(const cb_source *source, cb_diag *diag) {
    const cb_alignment_record *record = &source->origin.alignment;
    const bool known = record->uncertainty_ns >= 0;
    const bool stated = cb_starts_with(record->how, "offset:");
    cb_inform(diag, "  aligned by %s%s%s; uncertainty %s", record->how,
              stated ? "" : ", at offset ",
              stated ? "" : cb_format_duration(record->offset_ns).text,
              known ? cb_format_duration(record->uncertainty_ns).text : "unknown");
    if (record->drift != 0) {
        cb_inform(diag, "    its clock runs %.3g%% %s, which is corrected",
                  fabs(record->drift / (1 + record->drift)) * 100,
                  record->drift > 0 ? "slow" : "fast");
    }
    if (known && cb_given(record->detail)) {
        cb_inform(diag, "    %s", record->detail);
    }
}

static bool write_trace(job *run, bool normalize) {
    cb_stream *trace = run->streams->source.reader == NULL ? run->streams : NULL;
    const size_t skipped = trace != NULL;
    const cb_write_request *request = &(cb_write_request){
        trace, trace != NULL && normalize, run->placements + skipped, run->count - skipped};
    const char *name = run->output.name;
    cb_write_result added;
    if (trace != NULL && (!cb_stream_select(trace, is_own_metric, &request->normalize, run->diag) ||
                          (request->normalize && !cb_stream_check(trace, run->diag)))) {
        return false;
    }
    if (!cb_write_trace(request, &run->output, &added, run->diag) ||
        !cb_output_commit(&run->output, run->diag)) {
        return false;
    }
    if (request->normalize) {
        cb_stream_summarize(trace, run->diag);
        cb_stream_warn(trace, run->diag);
    }
    for (size_t i = 0; i < request->source_count; i++) {
        cb_stream_summarize(request->sources[i].stream, run->diag);
        if (i + skipped > 0) {
            summarize_alignment(&request->sources[i].stream->source, run->diag);
        }
    }
    if (added.tracks + added.stages + added.markers == 0) {
        cb_warn(run->diag,
                "%s: has no GPU counter, render stage or kernel event that gives a metric, so "
                "nothing was added",
                run->streams->source.input.name);
    }
    cb_short_text markers = {""};
    if (added.markers > 0) {
        snprintf(markers.text, sizeof markers.text, ", %" PRIu64 " slice%s", added.markers,
                 cb_plural(added.markers));
    }
    cb_inform(run->diag, "wrote %s: %" PRIu64 " track%s%s and %" PRIu64 " stage%s added", name,
              added.tracks, cb_plural(added.tracks), markers.text, added.stages,
              cb_plural(added.stages));
    return true;
}

static bool load_first(job *run) {
    cb_stream *first = run->streams;
    if (!cb_stream_load(first, &(cb_load_options){.device = &run->device}, run->diag)) {
        return false;
    }
    if (first->source.reader != NULL) {
        cb_stream_warn(first, run->diag);
        run->placements[0] = cb_place_alone(first, run->diag);
    }
    return true;
}

static bool normalize(job *run, const cbridge_normalize_options *options) {
    if (!make_room(run, 1) ||
        !cb_frame_options_parse(options->frames, options->target_fps, &run->streams->frames.options,
                                run->diag) ||
        !cb_source_open_alone(&run->streams->source, options->input, run->catalog, run->diag) ||
        !load_device(run, &options->device)) {
        return false;
    }
    run->streams->frames.app = options->app;
    const char *const paths[] = {options->input->path, run->device.profile.path};
    return cb_output_open_trace(&run->output, options->output,
                                (cb_strings){paths, CB_COUNT_OF(paths)}, run->diag) &&
           cb_check_trace_name(options->output, run->diag) && load_first(run) &&
           write_trace(run, true);
}

bool cb_normalize(const cb_catalog *catalog, const cbridge_normalize_options *options,
                  const cb_profile *device, cb_diag *diag) {
    job run = {.catalog = catalog, .probed = device, .diag = diag};
    const bool ok = normalize(&run, options);
    job_free(&run);
    return ok;
}

cbridge_status cbridge_normalize(cbridge *cb, const cbridge_normalize_options *options) {
    cb_diag *diag = cb_enter(cb);
    return cb_leave(cb, cb_normalize(&cb->catalog, options, NULL, diag));
}

static bool same_text(const char *a, const char *b) {
    return cb_equal(a != NULL ? a : "", b != NULL ? b : "");
}

static bool refuse_twin(const cb_source *source, const cb_track *track, const char *other,
                        cb_diag *diag) {
    return cb_fail(diag,
                   "%s and %s both hold '%s', and neither says of which processor, so the series "
                   "cannot be told apart; put --instance NAME before each export, as in --instance "
                   "adsp",
                   other, source->input.name, track->name);
}

static const cb_track *find_twin(const cb_stream *stream, const cb_track *other) {
    const cb_tracks tracks = cb_stream_tracks(stream);
    for (size_t i = 0; !other->unified && i < tracks.count; i++) {
        const cb_track *track = tracks.items[i];
        if (cb_same_name(track->name, other->name) && cb_equal(track->vendor, other->vendor)) {
            return track;
        }
    }
    return NULL;
}

static bool is_replaced(const job *run, const cb_origin *origin) {
    for (size_t i = 1; i < run->count; i++) {
        if (cb_equal(run->streams[i].source.origin.hash, origin->hash)) {
            return true;
        }
    }
    return false;
}

/* Processors that share fixed ids look alike, so only the user can label them. Other tracks of
 * one name are told apart by their files' names. */
static bool check_distinct(const job *run, const cb_stream *stream) {
    const cb_source *source = &stream->source;
    const cb_manifest *manifest = &run->streams->source.trace.scan.manifest;
    const bool shares_ids = source->origin.gpu_info.fixed_ids;
    for (const cb_stream *other = run->streams + (run->streams->source.reader == NULL);
         other < stream; other++) {
        const cb_source *earlier = &other->source;
        const cb_tracks tracks = cb_stream_tracks(other);
        if (cb_equal(earlier->origin.hash, source->origin.hash) &&
            same_text(earlier->options.read.instance, source->options.read.instance)) {
            return cb_fail(run->diag,
                           "%s and %s have the same content; give it once, or label each "
                           "with --instance NAME",
                           earlier->input.name, source->input.name);
        }
        for (size_t i = 0; shares_ids && i < tracks.count; i++) {
            const cb_track *twin = find_twin(stream, tracks.items[i]);
            if (twin != NULL) {
                return refuse_twin(source, twin, earlier->input.name, run->diag);
            }
        }
    }
    for (size_t s = 0; shares_ids && s < manifest->sources.count; s++) {
        const cb_stored_source *stored = &manifest->sources.items[s];
        const size_t count = is_replaced(run, &stored->origin) ? 0 : stored->tracks.count;
        for (size_t i = 0; i < count; i++) {
            const cb_track *twin = find_twin(stream, &stored->tracks.items[i].track);
            if (twin != NULL) {
                return refuse_twin(source, twin, stored->origin.name, run->diag);
            }
        }
    }
    return true;
}

/* One --align for all of several exports is often meant for only some of them. */
static bool has_one_align(const cbridge_merge_options *options) {
    bool same = options->export_count > 1;
    for (size_t i = 1; same && i < options->export_count; i++) {
        same = same_text(options->exports[i]->align, options->exports[0]->align);
    }
    return same;
}

/* The options before a trace are for the export after it. */
static bool recognize_first(job *run) {
    cb_source *first = &run->streams[0].source, *second = &run->streams[1].source;
    if (first->options.as_trace) {
        const cb_source_options given = first->options;
        first->options = (cb_source_options){.read.catalog = run->catalog, .as_trace = true};
        return cb_source_options_inherit(&second->options, given.given.items, given.given.count,
                                         &second->arena, run->diag);
    }
    for (size_t i = 1; i < run->count; i++) {
        if (run->streams[i].source.options.as_trace) {
            return cb_fail(run->diag,
                           "%s: is a Perfetto trace, and only the first file keeps all its "
                           "packets. Name the trace before the exports",
                           run->streams[i].source.input.name);
        }
    }
    return cb_source_recognize(first, run->diag);
}

/* Finds every fault in the options and paths before any long read. */
static bool open_files(job *run, const cbridge_merge_options *options, cb_align_request *aligns) {
    const char **paths = cb_arena_alloc(&run->arena, options->export_count + 2, sizeof *paths);
    if (paths == NULL) {
        return cb_fail_memory(run->diag);
    }
    size_t count = 0, streams = same_text(options->trace, "-");
    for (; count < options->export_count; count++) {
        const cbridge_source *spec = options->exports[count];
        if (spec != NULL && !cb_align_parse(&aligns[count], spec, run->diag)) {
            return false;
        }
        paths[count] = spec != NULL ? spec->path : NULL;
        streams += same_text(paths[count], "-");
    }
    if (streams > 1) {
        return cb_fail_usage(run->diag, "only one input can be standard input");
    }
    cbridge_source first = options->first != NULL ? *options->first : (cbridge_source){0};
    first.path = options->trace;
    bool ok = true;
    for (size_t i = 0; ok && i < run->count; i++) {
        ok = cb_source_open_file(&run->streams[i].source, i == 0 ? &first : options->exports[i - 1],
                                 run->catalog, run->diag);
    }
    ok = ok && recognize_first(run);
    if (!ok || !load_device(run, &options->device)) {
        return false;
    }
    paths[count++] = options->trace;
    paths[count++] = run->device.profile.path;
    return cb_output_open_trace(&run->output, options->output, (cb_strings){paths, count},
                                run->diag) &&
           cb_check_trace_name(options->output, run->diag);
}

static bool merge(job *run, const cbridge_merge_options *options) {
    const size_t count = options->export_count;
    if (count == 0 || count >= CB_MAX_SOURCES) {
        return cb_fail_usage(run->diag, "merge takes from 1 to %d exports", CB_MAX_SOURCES - 1);
    }
    cb_align_request *aligns = cb_arena_alloc(&run->arena, count, sizeof *aligns);
    if (!make_room(run, count + 1) || !open_files(run, options, aligns) || !load_first(run)) {
        return false;
    }
    cb_stream *first = run->streams, *exports = first + 1;
    const cb_load_options load = {.device = &run->device,
                                  .manifest = &first->source.trace.scan.manifest};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        run->placements[i + 1].stream = &exports[i];
        ok = cb_stream_load(&exports[i], &load, run->diag) &&
             cb_stream_select(&exports[i], is_worth_drawing, NULL, run->diag);
        if (ok) {
            cb_stream_warn(&exports[i], run->diag);
        }
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = check_distinct(run, &exports[i]);
    }
    const cb_align_target target = {first, ok && has_one_align(options)};
    for (size_t i = 0; ok && i < count; i++) {
        ok = cb_align(&run->placements[i + 1], &aligns[i], &target, run->diag);
        /* A first export that began before time zero was moved, so the rest move with it. */
        cb_time_map *map = &run->placements[i + 1].map;
        if (ok && run->placements[0].map.offset_ns > 0) {
            map->offset_ns += run->placements[0].map.offset_ns;
            exports[i].source.origin.alignment.offset_ns = map->offset_ns;
        }
    }
    if (ok) {
        cb_warn_of_parted_timers(exports, count, run->diag);
    }
    return ok && (first->source.reader == NULL || cb_stream_select(first, NULL, NULL, run->diag)) &&
           write_trace(run, !options->no_normalize);
}

bool cb_merge(const cb_catalog *catalog, const cbridge_merge_options *options,
              const cb_profile *device, cb_diag *diag) {
    job run = {.catalog = catalog, .probed = device, .diag = diag};
    const bool ok = merge(&run, options);
    job_free(&run);
    return ok;
}

cbridge_status cbridge_merge(cbridge *cb, const cbridge_merge_options *options) {
    cb_diag *diag = cb_enter(cb);
    return cb_leave(cb, cb_merge(&cb->catalog, options, NULL, diag));
}
