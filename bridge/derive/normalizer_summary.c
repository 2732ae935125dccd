#include "bridge/derive/normalizer_parts.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NAMES_SHOWN = 6, REASONS_SHOWN = 6 };

/* Start from {0}. */
typedef struct {
    cb_buf text;
    size_t count;
} name_list;

/* Names, by the reason that they share. Start from {0}. */
typedef struct {
    const char *reasons[REASONS_SHOWN + 1];
    name_list lists[REASONS_SHOWN + 1];
    size_t count;
} grouping;

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static void list_name(name_list *list, const char *name) {
    if (list->count++ < NAMES_SHOWN) {
        cb_buf_join(&list->text, ", ", name);
    }
}

static void list_number(name_list *list, const char *name, uint64_t number) {
    cb_buf item = {0};
    cb_buf_printf(&item, "%s (%" PRIu64 ")", name, number);
    list_name(list, cb_buf_text(&item));
    cb_buf_free(&item);
}

static const char *close_list(name_list *list) {
    if (list->count > NAMES_SHOWN) {
        cb_buf_printf(&list->text, " and %zu more", list->count - NAMES_SHOWN);
    }
    return cb_buf_text(&list->text);
}

static void group_name(grouping *groups, const char *reason, const char *name) {
    size_t at = 0;
    while (at < groups->count && at < REASONS_SHOWN && !cb_equal(groups->reasons[at], reason)) {
        at++;
    }
    groups->count += at == groups->count;
    groups->reasons[at] = at < REASONS_SHOWN ? reason : "for other reasons";
    list_name(&groups->lists[at], name);
}

static void tell_groups(grouping *groups, const char *lead, cb_note_level level, cb_diag *diag) {
    for (size_t i = 0; i < groups->count; i++) {
        (level == CB_NOTE_WARNING ? cb_warn : cb_inform)(
            diag, "%s %s: %s", lead, close_list(&groups->lists[i]), groups->reasons[i]);
        cb_buf_free(&groups->lists[i].text);
    }
}

/* The binding of which the spec is an input, that is closest to being ready. */
static const cb_binding *nearest_binding(const cb_plan *plan, uint32_t spec) {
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
    return nearest;
}

static void tell_unmapped(const cb_gpu_plan *gpu, cb_diag *diag) {
    grouping groups = {0};
    cb_arena arena = {0};
    for (uint32_t i = 0; i < gpu->plan.matches.count; i++) {
        const cb_spec *spec = &gpu->descriptor.specs.items[i];
        const cb_match *match = &gpu->plan.matches.items[i];
        if (spec->unsampled || match->mapped) {
            continue;
        }
        const cb_binding *binding = nearest_binding(&gpu->plan, i);
        const char *reason =
            binding != NULL
                ? cb_arena_printf(&arena, "%s %s", binding->metric->name, binding->missing)
            : match->status == CB_MATCH_FOUND ? "known, but part of no unified metric"
            : cb_given(match->note)           ? match->note
                                              : "not in the catalog";
        group_name(&groups, reason, cb_arena_printf(&arena, "'%s'", spec->name));
    }
    tell_groups(&groups, "  not mapped:", CB_NOTE_INFO, diag);
    cb_arena_free(&arena);
}

static void tell_gpu(const cb_normalizer *self, size_t index, cb_diag *diag) {
    const cb_gpu_plan *gpu = &self->plans.items[index];
    const cb_trace_gpu *described = &self->scan->gpus.items[index];
    const cb_plan *plan = &gpu->plan;
    size_t sampled = 0, mapped = 0;
    for (size_t i = 0; i < plan->matches.count; i++) {
        sampled += !gpu->descriptor.specs.items[i].unsampled;
        mapped += plan->matches.items[i].mapped;
    }
    name_list metrics = {0};
    for (size_t i = 0; i < self->computed; i++) {
        const cb_track *track = &self->tracks.items[i].track;
        if (track->unified && track->gpu_id == gpu->gpu_id) {
            list_name(&metrics, track->name);
        }
    }
    if (gpu->descriptor.specs.count > 0) {
        cb_inform(diag,
                  "GPU %" PRId32 " (%s): mapped %zu of %zu sampled counter%s to %zu metric%s%s%s",
                  gpu->gpu_id,
                  plan->gpu != NULL      ? plan->gpu->title
                  : plan->vendor != NULL ? plan->vendor->title
                                         : "unknown vendor",
                  mapped, sampled, plural(sampled), metrics.count, plural(metrics.count),
                  metrics.count > 0 ? ": " : "", close_list(&metrics));
    }
    cb_buf_free(&metrics.text);
    tell_unmapped(gpu, diag);
    const size_t unsampled = described->descriptor.specs.count - described->sampled;
    if (unsampled > 0) {
        cb_inform(diag, "  %zu counter%s described but not sampled; `cbridge config` selects them",
                  unsampled, unsampled == 1 ? " is" : "s are");
    }
}

static void tell_missing_values(const cb_normalizer *self, cb_diag *diag) {
    name_list list = {0};
    for (size_t i = 0; i < self->computed; i++) {
        if (self->rules.items[i].missing > 0) {
            list_number(&list, self->tracks.items[i].track.name, self->rules.items[i].missing);
        }
    }
    if (list.count > 0) {
        cb_inform(diag, "  intervals without a value, as a divisor was 0 or an input unusable: %s",
                  close_list(&list));
    }
    cb_buf_free(&list.text);
}

static void warn_of_flags(const cb_plan *plan, cb_diag *diag) {
    grouping groups = {0};
    for (size_t i = 0; i < plan->bindings.count; i++) {
        const cb_binding *binding = &plan->bindings.items[i];
        if (binding->status == CB_BINDING_NEEDS_CONSTANT ||
            binding->status == CB_BINDING_NEEDS_GPU) {
            group_name(&groups, binding->missing, binding->metric->name);
        }
    }
    tell_groups(&groups, "no value for", CB_NOTE_WARNING, diag);
}

static void warn_of_names(const cb_normalizer *self, cb_diag *diag) {
    if (self->true_vendor != NULL) {
        cb_warn(diag,
                "%s: its counters are %s's, not %s's, so --device or --vendor is not applied "
                "to them",
                self->scan->input->name, self->true_vendor->name, self->options.hints->vendor);
    }
    if (self->recovered.count > 0) {
        cb_warn(diag,
                "the trace lacks the descriptor of %zu counter%s, so their names come from "
                "--device; they are right only for the same GPU and driver",
                self->recovered.count, plural(self->recovered.count));
    }
    name_list ids = {0};
    for (size_t i = 0; i < self->unnamed_ids.count; i++) {
        list_name(&ids, cb_format_double(self->unnamed_ids.items[i]).text);
    }
    if (ids.count > 0) {
        cb_warn(diag, "no descriptor names the samples of counter id%s %s; %s", plural(ids.count),
                close_list(&ids),
                self->options.fallback != NULL
                    ? "--device does not either, so check that it is the recording's device"
                    : "a ring buffer may have overwritten it, so name the device with --device");
    }
    cb_buf_free(&ids.text);
}

static void warn_of_skips(const cb_normalizer *self, cb_diag *diag) {
    const struct {
        uint64_t count;
        const char *what;
    } skips[] = {
        {self->scan->details->untimed_counter_packets,
         "skipped for lack of a timestamp, or of a snapshot of its clock"},
        {self->repeated_packets, "skipped for repeating the time of an earlier sample"},
        {self->late_packets, "skipped for being too far out of time order; the intervals around "
                             "them are too long, so rates made from counts are too low there"},
        {self->lost_intervals, "preceded by lost data, which is left as a gap; record with a "
                               "larger buffer"},
    };
    for (size_t i = 0; i < CB_COUNT_OF(skips); i++) {
        if (skips[i].count > 0) {
            cb_warn(diag, "%" PRIu64 " GPU counter packet%s %s", skips[i].count,
                    skips[i].count == 1 ? " was" : "s were", skips[i].what);
        }
    }
}

static uint64_t most_intervals(const cb_normalizer *self, const cb_lane *lane) {
    uint64_t most = 0;
    for (size_t i = 0; i < lane->cohorts.count; i++) {
        const uint64_t intervals = self->cohorts[lane->cohorts.items[i]].intervals;
        most = intervals > most ? intervals : most;
    }
    return most;
}

static void warn_of_unshared_intervals(const cb_normalizer *self, cb_diag *diag) {
    name_list list = {0};
    for (size_t l = 0; l < self->lanes.count; l++) {
        const cb_lane *lane = &self->lanes.items[l];
        const uint64_t most = most_intervals(self, lane);
        for (size_t i = 0; most > lane->rows && i < lane->count; i++) {
            list_number(&list, self->tracks.items[lane->first + i].track.name, most - lane->rows);
        }
    }
    if (list.count > 0) {
        cb_warn(diag,
                "intervals without a value, as their inputs were sampled at different times: %s",
                close_list(&list));
    }
    cb_buf_free(&list.text);
}

static void warn_of_lone_samples(const cb_normalizer *self, cb_diag *diag) {
    name_list list = {0};
    for (size_t l = 0; l < self->lanes.count; l++) {
        const cb_lane *lane = &self->lanes.items[l];
        for (size_t i = 0; most_intervals(self, lane) == 0 && i < lane->count; i++) {
            list_name(&list, self->tracks.items[lane->first + i].track.name);
        }
    }
    if (list.count > 0) {
        cb_warn(
            diag,
            "no value for %s: a counter's first sample only opens its track, so record for longer",
            close_list(&list));
    }
    cb_buf_free(&list.text);
}

static void warn_of_implausible(const cb_normalizer *self, cb_diag *diag) {
    name_list list = {0};
    for (size_t i = 0; i < self->tracks.count; i++) {
        const cb_stream_track *track = &self->tracks.items[i];
        if (track->implausible > 0) {
            list_number(&list, track->track.name, track->implausible);
        }
    }
    if (list.count > 0) {
        cb_warn(diag, "values outside their metric's plausible range were %s: %s",
                self->options.drop_implausible ? "left out" : "kept", close_list(&list));
    }
    cb_buf_free(&list.text);
}

void cb_normalizer_warn(const cb_normalizer *normalizer, cb_diag *diag) {
    warn_of_names(normalizer, diag);
    for (size_t i = 0; i < normalizer->plans.count; i++) {
        warn_of_flags(&normalizer->plans.items[i].plan, diag);
    }
    warn_of_skips(normalizer, diag);
    warn_of_unshared_intervals(normalizer, diag);
    warn_of_lone_samples(normalizer, diag);
    if (!normalizer->options.sink_checks_range) {
        warn_of_implausible(normalizer, diag);
    }
}

void cb_normalizer_summarize(const cb_normalizer *normalizer, cb_diag *diag) {
    if (normalizer->plans.count == 0) {
        cb_inform(diag, "%s has no GPU counters of its own", normalizer->scan->input->name);
    }
    for (size_t i = 0; i < normalizer->plans.count; i++) {
        tell_gpu(normalizer, i, diag);
    }
    tell_missing_values(normalizer, diag);
    cb_normalizer_warn(normalizer, diag);
}
