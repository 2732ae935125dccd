/* cbridge_normalize and cbridge_merge. */
#include "base/text.h"
#include "bridge/align/align.h"
#include "bridge/context.h"
#include "bridge/write/rewriter.h"

#include <stdlib.h>

/* Everything that one run holds. */
typedef struct {
    const cb_catalog *catalog;
    cb_device_facts device;
    cb_hints hints;
    cb_normalize_options normalize;
    cb_source trace; /* only opened, never loaded */
    cb_scan scan;
    cb_track_set stage_load; /* of the trace's own stages */
    cb_source *sources;
    size_t source_count;
    CB_VEC(cb_added_source) added;
    cb_output output;
    cb_arena arena;
    cb_diag *diag;
} job;

static void job_free(job *run) {
    cb_output_discard(&run->output);
    free(run->added.items);
    for (size_t i = 0; i < run->source_count; i++) {
        cb_source_close(&run->sources[i]);
    }
    cb_track_set_free(&run->stage_load);
    cb_scan_free(&run->scan);
    cb_source_close(&run->trace);
    cb_device_facts_free(&run->device);
    cb_arena_free(&run->arena);
}

static bool add_source(job *run, const cb_origin *origin, const cb_track_set *set,
                       const cb_gpu_stages *gpu) {
    const size_t count = set != NULL ? set->tracks.count : 0;
    cb_added_track *tracks = cb_arena_alloc(&run->arena, count, sizeof *tracks);
    for (size_t i = 0; tracks != NULL && i < count; i++) {
        const cb_held_track *held = &set->tracks.items[i];
        tracks[i] = (cb_added_track){held->track, cb_track_line(set, held)};
    }
    cb_added_source added = {.origin = *origin, .tracks = {tracks, count}};
    if (gpu != NULL) {
        added.stages.items = gpu->stages.items;
        added.stages.count = gpu->stages.count;
        added.stage_gpu_id = gpu->gpu_id;
    }
    return (tracks != NULL && CB_PUSH(run->added, added)) || cb_fail_memory(run->diag);
}

/* The stages of each further GPU are a source of their own, which the same hash replaces. */
static bool add_export(job *run, const cb_source *source) {
    bool ok = add_source(run, &source->origin, &source->set, source->gpus.items);
    for (size_t i = 1; ok && i < source->gpus.count; i++) {
        ok = add_source(run, &source->origin, NULL, &source->gpus.items[i]);
    }
    return ok;
}

static bool add_stage_load(job *run) {
    const cb_stage_context context = {run->catalog, run->hints.vendor, NULL};
    const cb_origin origin = {.name = CB_STAGE_SOURCE,
                              .format = CB_STAGE_SOURCE,
                              .hash = CB_STAGE_SOURCE,
                              .alignment = {.how = "none"}};
    return cb_add_trace_stage_load(&run->stage_load, &context, &run->scan, run->diag) &&
           (run->stage_load.tracks.count == 0 || add_source(run, &origin, &run->stage_load, NULL));
}

static bool scan_trace(job *run) {
    run->hints = cb_source_trace_hints(&run->trace, &run->device.hints);
    run->normalize = (cb_normalize_options){
        .catalog = run->catalog, .hints = &run->hints, .fallback = run->device.descriptor};
    return cb_scan_trace(&run->scan, &run->trace.input, NULL, NULL, run->diag);
}

static void summarize_alignment(const cb_source *source, cb_diag *diag) {
    const cb_alignment_record *record = &source->origin.alignment;
    const bool known = record->uncertainty_ns >= 0;
    const bool stated = cb_starts_with(record->how, "offset:");
    cb_inform(diag, "  aligned by %s%s%s; uncertainty %s", record->how,
              stated ? "" : ", at offset ",
              stated ? "" : cb_format_duration(record->offset_ns).text,
              known ? cb_format_duration(record->uncertainty_ns).text : "unknown");
    if (known && cb_given(record->detail)) {
        cb_inform(diag, "    %s", record->detail);
    }
}

static bool write_trace(job *run, cb_rewrite_request request) {
    cb_rewrite_result result = {0};
    request.catalog = run->catalog;
    request.sources.items = run->added.items;
    request.sources.count = run->added.count;
    const char *name = run->output.name;
    if (!cb_rewrite(&request, &run->output, &result, run->diag) ||
        !cb_output_commit(&run->output, run->diag)) {
        return false;
    }
    cb_buf names = {0};
    if (cb_list_tracks(&names, &run->stage_load, true) > 0) {
        cb_inform(run->diag, "from the trace's render stages: %s", cb_buf_text(&names));
    }
    cb_buf_free(&names);
    for (size_t i = 0; i < run->source_count; i++) {
        cb_source_summarize(&run->sources[i], run->diag);
        if (request.scan != NULL) {
            summarize_alignment(&run->sources[i], run->diag);
        }
    }
    const size_t tracks = result.normalized_tracks + result.added_tracks;
    if (tracks + result.added_stages == 0) {
        cb_warn(run->diag,
                "%s: has no GPU counter or render stage that gives a metric, so nothing "
                "was added",
                run->trace.input.name);
    }
    cb_inform(run->diag, "wrote %s: %zu track%s and %zu stage%s added", name, tracks,
              tracks == 1 ? "" : "s", result.added_stages, result.added_stages == 1 ? "" : "s");
    return true;
}

static bool normalize_export(job *run, cb_source *source) {
    return cb_source_load(source, &run->device, NULL, run->diag) &&
           cb_align_alone(source, run->diag) && add_export(run, source) &&
           write_trace(run, (cb_rewrite_request){.clock = source->capture.clock});
}

static bool normalize(job *run, const cbridge_normalize_options *options) {
    cb_source *input = &run->trace;
    if (!cb_source_open_alone(input, options->input, run->catalog, run->diag) ||
        !cb_device_facts_load(&run->device, run->catalog, &options->device, run->diag)) {
        return false;
    }
    const char *const paths[] = {options->input->path, run->device.profile.path};
    if (!cb_output_open(&run->output, options->output, (cb_strings){paths, CB_COUNT_OF(paths)},
                        run->diag)) {
        return false;
    }
    if (input->reader != NULL) {
        run->sources = input;
        run->source_count = 1;
        return normalize_export(run, input);
    }
    return scan_trace(run) && add_stage_load(run) &&
           write_trace(run, (cb_rewrite_request){.scan = &run->scan, .normalize = &run->normalize});
}

cbridge_status cbridge_normalize(cbridge *cb, const cbridge_normalize_options *options) {
    job run = {.catalog = &cb->catalog, .diag = cb_enter(cb)};
    const bool ok = normalize(&run, options);
    job_free(&run);
    return cb_leave(cb, ok);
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

static const cb_track *find_twin(const cb_source *source, const cb_track *other) {
    for (size_t i = 0; !other->unified && i < source->set.tracks.count; i++) {
        const cb_track *track = &source->set.tracks.items[i].track;
        if (cb_same_name(track->name, other->name) && cb_equal(track->vendor, other->vendor)) {
            return track;
        }
    }
    return NULL;
}

static bool is_replaced(const job *run, const cb_origin *origin) {
    for (size_t i = 0; i < run->source_count; i++) {
        if (cb_equal(run->sources[i].origin.hash, origin->hash)) {
            return true;
        }
    }
    return false;
}

/* Processors that share fixed ids look alike, so only the user can label them. Other tracks of
 * one name are told apart by their files' names. */
static bool check_distinct(const job *run, const cb_source *source) {
    const bool shares_ids = source->origin.hints.fixed_ids;
    for (const cb_source *earlier = run->sources; earlier < source; earlier++) {
        if (cb_equal(earlier->origin.hash, source->origin.hash) &&
            same_text(earlier->options.read.instance, source->options.read.instance)) {
            return cb_fail(run->diag,
                           "%s and %s have the same content; give it once, or label each "
                           "with --instance NAME",
                           earlier->input.name, source->input.name);
        }
        for (size_t i = 0; shares_ids && i < earlier->set.tracks.count; i++) {
            const cb_track *twin = find_twin(source, &earlier->set.tracks.items[i].track);
            if (twin != NULL) {
                return refuse_twin(source, twin, earlier->input.name, run->diag);
            }
        }
    }
    for (size_t s = 0; shares_ids && s < run->scan.manifest.sources.count; s++) {
        const cb_stored_source *stored = &run->scan.manifest.sources.items[s];
        const size_t count = is_replaced(run, &stored->origin) ? 0 : stored->tracks.count;
        for (size_t i = 0; i < count; i++) {
            const cb_track *twin = find_twin(source, &stored->tracks.items[i].track);
            if (twin != NULL) {
                return refuse_twin(source, twin, stored->origin.name, run->diag);
            }
        }
    }
    return true;
}

static bool scan_first_operand(job *run) {
    if (scan_trace(run)) {
        return true;
    }
    if (run->diag->fault == CB_FAULT_FAILED && !cb_is_trace(&run->trace.input)) {
        return cb_fail(run->diag,
                       "%s: is not a Perfetto trace, or is corrupt from its start. Name the trace "
                       "before the exports; cbridge normalize makes one from an export",
                       run->trace.input.name);
    }
    return false;
}

/* One --align for all of several exports is often meant for only some of them. */
static bool has_one_align(const cbridge_merge_options *options) {
    bool same = options->export_count > 1;
    for (size_t i = 1; same && i < options->export_count; i++) {
        same = same_text(options->exports[i]->align, options->exports[0]->align);
    }
    return same;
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
    const cbridge_source trace = {.path = options->trace, .format = CB_TRACE_FORMAT};
    bool ok = cb_source_open(&run->trace, &trace, run->catalog, run->diag);
    while (ok && run->source_count < options->export_count) {
        const size_t i = run->source_count++;
        ok = cb_source_open(&run->sources[i], options->exports[i], run->catalog, run->diag);
    }
    if (!ok || !cb_device_facts_load(&run->device, run->catalog, &options->device, run->diag)) {
        return false;
    }
    paths[count++] = options->trace;
    paths[count++] = run->device.profile.path;
    return cb_output_open(&run->output, options->output, (cb_strings){paths, count}, run->diag);
}

static bool merge(job *run, const cbridge_merge_options *options) {
    const size_t count = options->export_count;
    if (count == 0 || count >= CB_MAX_SOURCES) {
        return cb_fail_usage(run->diag, "merge takes from 1 to %d exports", CB_MAX_SOURCES - 1);
    }
    cb_align_request *aligns = cb_arena_alloc(&run->arena, count, sizeof *aligns);
    run->sources = cb_arena_alloc(&run->arena, count, sizeof *run->sources);
    if (aligns == NULL || run->sources == NULL) {
        return cb_fail_memory(run->diag);
    }
    bool ok = open_files(run, options, aligns) && scan_first_operand(run) &&
              (options->no_normalize || add_stage_load(run));
    for (size_t i = 0; ok && i < count; i++) {
        ok = cb_source_load(&run->sources[i], &run->device, &run->scan.manifest, run->diag);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = check_distinct(run, &run->sources[i]);
    }
    const cb_align_target target = {&run->scan, &run->normalize, ok && has_one_align(options)};
    for (size_t i = 0; ok && i < count; i++) {
        ok = cb_align(&run->sources[i], &aligns[i], &target, run->diag) &&
             add_export(run, &run->sources[i]);
    }
    if (ok) {
        cb_warn_of_parted_timers(run->sources, count, run->diag);
    }
    const cb_rewrite_request request = {
        .scan = &run->scan, .normalize = options->no_normalize ? NULL : &run->normalize};
    return ok && write_trace(run, request);
}

cbridge_status cbridge_merge(cbridge *cb, const cbridge_merge_options *options) {
    job run = {.catalog = &cb->catalog, .diag = cb_enter(cb)};
    const bool ok = merge(&run, options);
    job_free(&run);
    return cb_leave(cb, ok);
}
