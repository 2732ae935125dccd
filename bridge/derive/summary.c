#include "bridge/derive/summary.h"

#include "base/text.h"
#include "catalog/lookup.h"

#include <inttypes.h>

enum { REASONS_SHOWN = 6 };

/* Names, by the reason that they share. Start from {0}. */
typedef struct {
    const char *reasons[REASONS_SHOWN + 1];
    cb_name_list lists[REASONS_SHOWN + 1];
    size_t count;
    cb_map seen;
} grouping;

static void group_name(grouping *groups, const char *reason, const char *name) {
    size_t at = 0;
    while (at < groups->count && at < REASONS_SHOWN && !cb_equal(groups->reasons[at], reason)) {
        at++;
    }
    if (!cb_map_get(&groups->seen, name, strlen(name), NULL) &&
        cb_map_put(&groups->seen, name, strlen(name), 0)) {
        groups->count += at == groups->count;
        groups->reasons[at] = at < REASONS_SHOWN ? reason : "for other reasons";
        cb_list_name(&groups->lists[at], "%s", name);
    }
}

/* Each line is `file`, if any, then the lead, the names and their reason. */
static void tell_groups(grouping *groups, const char *file, const char *lead, cb_diag *diag) {
    for (size_t i = 0; i < groups->count; i++) {
        const char *names = cb_listed_names(&groups->lists[i]);
        if (file != NULL) {
            cb_warn(diag, "%s: %s %s: %s", file, lead, names, groups->reasons[i]);
        } else {
            cb_inform(diag, "  %s %s: %s", lead, names, groups->reasons[i]);
        }
        cb_buf_free(&groups->lists[i].text);
    }
    cb_map_free(&groups->seen);
    *groups = (grouping){0};
}

static bool is_own(const cb_derived_track *item) { return item->track.basis == CB_FROM_COUNTERS; }

/* By the binding of which the spec is an input, that is closest to being ready. */
static const char *why_unmapped(const cb_plan *plan, uint32_t spec, cb_arena *arena) {
    const cb_match *match = &plan->matches.items[spec];
    const cb_binding *nearest = NULL;
    for (size_t b = 0; b < plan->bindings.count; b++) {
        const cb_binding *binding = &plan->bindings.items[b];
        for (size_t i = 0; i < binding->inputs.count; i++) {
            if (binding->inputs.items[i] == spec &&
                (nearest == NULL || binding->status < nearest->status)) {
                nearest = binding;
            }
        }
    }
    return match->mapped ? "no metric of theirs has a value"
           : nearest != NULL
               ? cb_arena_printf(arena, "%s %s", nearest->metric->name, nearest->missing)
           : match->status == CB_MATCH_FOUND ? "known, but part of no unified metric"
           : cb_given(match->note)           ? match->note
                                             : "not in the catalog";
}

static void tell_counters(const cb_stream *stream, const cb_counter_set *only, cb_diag *diag) {
    grouping unmapped = {0}, notes = {0};
    cb_arena arena = {0};
    for (size_t i = 0; i < stream->all.count; i++) {
        const cb_derived_track *item = &stream->all.items[i];
        if (!is_own(item) || item->set == NULL || (only != NULL && item->set != only) ||
            item->track.unified || !item->program.direct) {
            continue;
        }
        const cb_match *match = &item->set->plan->matches.items[item->program.input];
        const char *name = cb_arena_printf(&arena, "'%s'", item->track.base);
        if (!item->track.mapped) {
            group_name(&unmapped, why_unmapped(item->set->plan, item->program.input, &arena), name);
        }
        if (match->status == CB_MATCH_FOUND && cb_given(match->note)) {
            group_name(&notes, match->note, name);
        }
    }
    tell_groups(&unmapped, NULL, "not mapped:", diag);
    tell_groups(&notes, NULL, "on", diag);
    cb_arena_free(&arena);
}

static void tell_gpu(const cb_stream *stream, size_t index, cb_diag *diag) {
    const cb_counter_set *set = &stream->source.counters.sets.items[index];
    const cb_trace_gpu *described = &stream->source.trace.scan.gpus.items[index];
    const cb_plan *plan = set->plan;
    size_t sampled = 0, mapped = 0;
    for (size_t i = 0; i < plan->matches.count - set->borrows_clock; i++) {
        sampled += !set->descriptor.specs.items[i].unsampled;
        mapped += plan->matches.items[i].mapped;
    }
    cb_name_list metrics = {0};
    for (size_t i = 0; i < stream->all.count; i++) {
        if (stream->all.items[i].set == set && stream->all.items[i].track.unified) {
            cb_list_name(&metrics, "%s", stream->all.items[i].track.name);
        }
    }
    if (set->descriptor.specs.count > 0) {
        cb_inform(diag,
                  "GPU %" PRId32 " (%s): mapped %zu of %zu sampled counter%s to %zu metric%s%s%s",
                  described->gpu_id,
                  plan->gpu != NULL      ? plan->gpu->title
                  : plan->vendor != NULL ? plan->vendor->title
                                         : "unknown vendor",
                  mapped, sampled, cb_plural(sampled), metrics.count, cb_plural(metrics.count),
                  metrics.count > 0 ? ": " : "", cb_listed_names(&metrics));
    }
    cb_buf_free(&metrics.text);
    tell_counters(stream, set, diag);
    const size_t unsampled = described->descriptor.specs.count - described->sampled;
    if (unsampled > 0) {
        cb_inform(diag, "  %zu counter%s described but not sampled; `cbridge config` selects them",
                  unsampled, unsampled == 1 ? " is" : "s are");
    }
}

static void tell_metrics(const cb_stream *stream, cb_track_basis first, cb_track_basis last,
                         const char *lead, cb_diag *diag) {
    cb_name_list names = {0};
    for (size_t i = 0; i < stream->selected.count; i++) {
        const cb_track *track = &stream->selected.items[i]->track;
        if (track->unified && track->basis >= first && track->basis <= last) {
            cb_list_name(&names, "%s", track->name);
        }
    }
    if (names.count > 0) {
        cb_inform(diag, "%s: %s", lead, cb_listed_names(&names));
    }
    cb_buf_free(&names.text);
}

static void tell_trace(const cb_stream *stream, cb_diag *diag) {
    const size_t gpus = stream->source.trace.scan.gpus.count;
    if (gpus == 0) {
        cb_inform(diag, "%s has no GPU counters of its own", stream->source.input.name);
    }
    for (size_t i = 0; i < gpus; i++) {
        tell_gpu(stream, i, diag);
    }
    tell_metrics(stream, CB_FROM_STAGES, CB_FROM_STAGES, "from the trace's render stages", diag);
    tell_metrics(stream, CB_FROM_KERNEL, CB_FROM_KERNEL, "from the kernel", diag);
    tell_metrics(stream, CB_FROM_FRAMES, CB_FROM_FRAMES, "from the frames", diag);
}

static void tell_export(const cb_stream *stream, cb_diag *diag) {
    const cb_source *source = &stream->source;
    const uint64_t stages = source->stages.sorted.count;
    uint64_t samples = 0;
    cb_buf text = {0};
    cb_name_list empty = {0};
    for (size_t i = 0; i < source->capture.series.count; i++) {
        const cb_series *series = &source->capture.series.items[i];
        samples += series->samples.count;
        if (source->places[i].group == UINT32_MAX) {
            cb_list_name(&empty, "'%s'", series->spec.name);
        }
    }
    /* A source that is not held in memory has no series. */
    for (size_t i = 0; source->capture.series.count == 0 && i < stream->all.count; i++) {
        const cb_derived_track *item = &stream->all.items[i];
        samples +=
            item->set != NULL && !item->track.unified && item->track.reading != CB_READING_RATE
                ? item->track.values
                : 0;
    }
    if (samples > 0) {
        cb_buf_printf(&text, "%" PRIu64 " sample%s", samples, cb_plural(samples));
    }
    if (stages > 0) {
        cb_buf_printf(&text, "%s%" PRIu64 " stage%s", samples > 0 ? " and " : "", stages,
                      cb_plural(stages));
    }
    if (source->capture.markers.count > 0) {
        cb_buf_printf(&text, "%s%zu slice%s", text.size > 0 ? " and " : "",
                      source->capture.markers.count, cb_plural(source->capture.markers.count));
    }
    cb_inform(diag, "%s (%s): %s over %s", source->input.name, source->reader->title,
              cb_buf_text(&text), cb_format_duration(cb_range_ns(stream->range)).text);
    cb_buf_clear(&text);
    cb_buf_puts(&text, "  mapped");
    const char *last = "";
    for (size_t i = 0; i < stream->selected.count; i++) {
        const cb_track *track = &stream->selected.items[i]->track;
        if (track->unified && cb_given(track->vendor) && !cb_equal(track->vendor, last)) {
            cb_buf_printf(&text, "%s%s", cb_given(last) ? ", " : " as ", track->vendor);
            last = track->vendor;
        }
    }
    tell_metrics(stream, CB_FROM_MERGE, CB_FROM_FRAMES, cb_buf_text(&text), diag);
    tell_counters(stream, NULL, diag);
    if (empty.count > 0) {
        cb_inform(diag, "  listed, but without any value: %s", cb_listed_names(&empty));
    }
    cb_buf_free(&empty.text);
    cb_buf_free(&text);
}

void cb_stream_summarize(const cb_stream *stream, cb_diag *diag) {
    (stream->source.reader != NULL ? tell_export : tell_trace)(stream, diag);
    cb_name_list missing = {0};
    for (size_t i = 0; i < stream->all.count; i++) {
        const cb_track *track = &stream->all.items[i].track;
        if (is_own(&stream->all.items[i]) && track->unified && track->missing > 0) {
            cb_list_name(&missing, "%s (%" PRIu64 ")", track->name, track->missing);
        }
    }
    if (missing.count > 0) {
        cb_inform(diag, "  intervals without a value, as a divisor was 0 or an input unusable: %s",
                  cb_listed_names(&missing));
    }
    cb_buf_free(&missing.text);
    if (stream->gaps > 0) {
        cb_inform(diag, "  gaps in its series: %" PRIu64, stream->gaps);
    }
}

static void warn_of_plans(const cb_source *source, cb_diag *diag) {
    grouping flags = {0}, names = {0};
    const cb_plan *latest = NULL;
    for (size_t s = 0; s < source->counters.sets.count; s++) {
        const cb_counter_set *set = &source->counters.sets.items[s];
        const cb_plan *plan = set->plan;
        for (size_t i = 0; plan != latest && i < plan->bindings.count; i++) {
            const cb_binding *binding = &plan->bindings.items[i];
            if (binding->status != CB_BINDING_READY &&
                (binding->status != CB_BINDING_NEEDS_COUNTER || binding->needs_unit)) {
                group_name(&flags, binding->missing, binding->metric->name);
            }
        }
        for (size_t i = 0; plan != latest && i < plan->matches.count; i++) {
            const cb_match *match = &plan->matches.items[i];
            const cb_spec *spec = &set->descriptor.specs.items[i];
            if (match->status > CB_MATCH_FOUND && !spec->unsampled) {
                group_name(&names, match->note, spec->name);
            }
        }
        latest = plan;
    }
    tell_groups(&flags, source->input.name, "no value for", diag);
    tell_groups(&names, source->input.name, "not mapped:", diag);
}

const char *cb_stream_power_caveat(const cb_stream *stream) {
    const cb_manifest *manifest = &stream->source.trace.scan.manifest;
    bool has_power = false;
    for (size_t i = 0; i < stream->selected.count; i++) {
        const char *name = stream->selected.items[i]->track.base;
        has_power |= cb_starts_with(name, "power.") || cb_starts_with(name, "battery.");
    }
    for (size_t i = 0; has_power && i < manifest->sources.count; i++) {
        const cb_producer *producer =
            cb_find_producer(stream->source.options.read.catalog,
                             manifest->sources.items[i].origin.gpu_info.producer);
        if (producer != NULL && producer->wakes_gpu) {
            return producer->caveat;
        }
    }
    return NULL;
}

void cb_stream_warn(const cb_stream *stream, cb_diag *diag) {
    const cb_source *source = &stream->source;
    grouping lone = {0}, unreliable = {0};
    cb_name_list implausible = {0};
    if (source->reader == NULL) {
        cb_trace_warn(&source->trace, diag);
    }
    warn_of_plans(source, diag);
    if (cb_stream_power_caveat(stream) != NULL) {
        cb_warn(diag, "%s: %s", source->input.name, cb_stream_power_caveat(stream));
    }
    for (size_t i = 0; i < stream->all.count; i++) {
        const cb_derived_track *item = &stream->all.items[i];
        const cb_track *track = &item->track;
        if (is_own(item) && item->empty && track->missing == 0) {
            group_name(&lone, "a counter's first sample only opens its track, so record for longer",
                       track->name);
        } else if (cb_given(track->unreliable)) {
            group_name(&unreliable, track->unreliable, track->name);
        } else if (track->implausible > 0 && track->basis != CB_FROM_KERNEL) {
            cb_list_name(&implausible, "%s (%" PRIu64 ")", track->name, track->implausible);
        }
    }
    tell_groups(&lone, source->input.name, "no value for", diag);
    tell_groups(&unreliable, source->input.name, "unreliable:", diag);
    if (implausible.count > 0) {
        cb_warn(diag, "%s: a few values are outside their metric's plausible range: %s",
                source->input.name, cb_listed_names(&implausible));
    }
    cb_buf_free(&implausible.text);
}
