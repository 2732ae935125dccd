#include "bridge/report/breakdown.h"

#include "base/sorter.h"
#include "bridge/window/span_sums.h"

#include <math.h>
#include <stdlib.h>

/* The names past CB_BREAKDOWN_GROUPS - 1 share the last group, and the first DETAILED have their
 * slowest spans set against the typical one. */
enum { DETAILED = 10, SLOWEST = 3, DIFFERENCES = 5 };
/* Each group has a slot, and a detailed one these too. */
enum { TYPICAL = SLOWEST, DETAILS, SLOTS = CB_BREAKDOWN_GROUPS + DETAILED * DETAILS };
enum { SHOWN_GROUPS = 20, SHOWN_METRIC_GROUPS = 5, SHOWN_METRICS = 4 };

typedef struct {
    const char *name;
    uint64_t timed; /* spans with a whole duration */
    uint64_t busy_count;
    double busy_ns, timed_ns;
    int64_t p50_ns, p95_ns, max_ns;
    uint64_t slowest[SLOWEST]; /* indexes of spans, each longer than the median */
    size_t slowest_count;
} group;

struct cb_breakdown {
    cb_spans *spans;
    cb_span_sums sums;
    cb_pages pages;
    group groups[CB_BREAKDOWN_GROUPS];
    size_t group_count;
    cb_span_extent extents[SLOTS];
};

static size_t detail_slot(size_t index, size_t detail) {
    return CB_BREAKDOWN_GROUPS + index * DETAILS + detail;
}

typedef struct {
    double cost_ns;
    uint32_t name;
} name_cost;

static int by_cost(const void *left, const void *right) {
    const name_cost *a = left, *b = right;
    return a->cost_ns != b->cost_ns ? (a->cost_ns < b->cost_ns ? 1 : -1)
                                    : (a->name > b->name) - (a->name < b->name);
}

/* Gives each name's group; the caller frees them. A pass costs its GPU time, not its waits. */
static uint8_t *rank_names(cb_breakdown *self) {
    _Static_assert(CB_BREAKDOWN_GROUPS <= UINT8_MAX, "a group's index must fit");
    cb_spans *spans = self->spans;
    const size_t count = spans->names.texts.count;
    name_cost *costs = calloc(count, sizeof *costs);
    uint8_t *groups = costs != NULL ? calloc(count, sizeof *groups) : NULL;
    for (uint64_t i = 0; groups != NULL && i < spans->spans.count; i++) {
        const cb_span span = CB_READ(cb_span, &spans->spans, i);
        costs[span.name].name = span.name;
        costs[span.name].cost_ns +=
            (double)(spans->by.kind == CB_BY_PASS ? span.busy_ns : cb_range_ns(span.range)) + 1e-3;
    }
    if (groups != NULL) {
        cb_sort(costs, count, sizeof *costs, by_cost);
    }
    for (size_t i = 0; groups != NULL && i < count && costs[i].cost_ns > 0; i++) {
        groups[costs[i].name] = (uint8_t)(i < CB_BREAKDOWN_GROUPS ? i : CB_BREAKDOWN_GROUPS - 1);
        self->group_count = groups[costs[i].name] + 1U;
        self->groups[self->group_count - 1].name =
            i < CB_BREAKDOWN_GROUPS ? spans->names.texts.items[costs[i].name] : "(other names)";
    }
    free(costs);
    return groups;
}

/* Percentiles are exact, by nearest rank. Of equal spans, the earliest ranks as the slowest. */
static bool rank_durations(cb_breakdown *self, const uint8_t *groups, cb_diag *diag) {
    cb_sorter sorted = {0};
    for (uint64_t i = 0; i < self->spans->spans.count; i++) {
        const cb_span span = CB_READ(cb_span, &self->spans->spans, i);
        if (!span.partial) {
            cb_sorter_add(&sorted, (cb_record){.group = groups[span.name],
                                               .key = -cb_range_ns(span.range),
                                               .a = (int64_t)i});
            self->groups[groups[span.name]].timed++;
        }
    }
    bool ok = cb_sorter_rewind(&sorted, diag);
    cb_record record;
    for (group *own = self->groups; own < self->groups + self->group_count; own++) {
        for (uint64_t rank = own->timed; ok && rank > 0 && cb_sorter_next(&sorted, &record);
             rank--) {
            own->timed_ns -= (double)record.key;
            own->max_ns = cb_later(own->max_ns, -record.key);
            own->p95_ns = rank == (own->timed * 95 + 99) / 100 ? -record.key : own->p95_ns;
            own->p50_ns = rank == (own->timed + 1) / 2 ? -record.key : own->p50_ns;
            if (own->slowest_count < SLOWEST && own < self->groups + DETAILED) {
                own->slowest[own->slowest_count++] = (uint64_t)record.a;
            }
        }
        while (own->slowest_count > 0 && cb_range_ns(CB_READ(cb_span, &self->spans->spans,
                                                             own->slowest[own->slowest_count - 1])
                                                         .range) <= own->p50_ns) {
            own->slowest_count--;
        }
    }
    ok = ok && cb_sorter_check(&sorted, diag);
    cb_sorter_free(&sorted);
    return ok;
}

/* The typical span is the mean of those that are no longer than the median. */
static void give_slots(cb_breakdown *self, const uint8_t *groups) {
    for (uint64_t i = 0; i < self->spans->spans.count; i++) {
        cb_span *span = CB_CHANGE(cb_span, &self->spans->spans, i);
        const size_t index = groups[span->name];
        group *own = &self->groups[index];
        size_t slot = index < DETAILED && !span->partial && cb_range_ns(span->range) <= own->p50_ns
                          ? detail_slot(index, TYPICAL)
                          : index;
        for (size_t k = 0; k < own->slowest_count; k++) {
            slot = own->slowest[k] == i ? detail_slot(index, k) : slot;
        }
        span->slot = (uint32_t)slot;
        cb_span_extent_add(&self->extents[slot], span);
        own->busy_count += span->busy_ns >= 0;
        own->busy_ns += (double)cb_later(span->busy_ns, 0);
    }
}

cb_breakdown *cb_breakdown_new(cb_report *report, cb_tracks tracks, cb_diag *diag) {
    cb_breakdown *self = calloc(1, sizeof *self);
    uint8_t *groups = NULL;
    const cb_window *window =
        report->analysis->window.kind != CB_WINDOW_WHOLE ? &report->window : NULL;
    const bool ok = ((self != NULL && (self->spans = calloc(1, sizeof *self->spans)) != NULL) ||
                     cb_fail_memory(diag)) &&
                    cb_landmarks_spans(&report->trace, window, self->spans, diag) &&
                    ((groups = rank_names(self)) != NULL || cb_fail_memory(diag)) &&
                    rank_durations(self, groups, diag) &&
                    cb_span_sums_init(&self->sums, self->spans, SLOTS, tracks, &self->pages, diag);
    if (ok) {
        give_slots(self, groups);
    }
    for (size_t i = 0; ok && i < tracks.count; i++) {
        self->sums.tracks[i].wanted = cb_span_sums_default(&self->spans->by, tracks.items[i]);
    }
    free(groups);
    if (!ok) {
        cb_breakdown_free(self);
    }
    return ok ? self : NULL;
}

bool cb_breakdown_add(cb_breakdown *breakdown, const cb_row *row, cb_diag *diag) {
    return cb_span_sums_add(&breakdown->sums, row, diag);
}

void cb_breakdown_free(cb_breakdown *breakdown) {
    if (breakdown != NULL) {
        if (breakdown->spans != NULL) {
            cb_spans_free(breakdown->spans);
        }
        free(breakdown->spans);
        cb_pages_free(&breakdown->pages);
        cb_arena_free(&breakdown->sums.arena);
        free(breakdown);
    }
}

/* ---- Results ---- */

static cb_span_extent extent_of(const cb_breakdown *self, size_t index) {
    cb_span_extent all = self->extents[index];
    for (size_t k = 0; index < DETAILED && k < DETAILS; k++) {
        const cb_span_extent *part = &self->extents[detail_slot(index, k)];
        all.count += part->count;
        all.staged += part->staged;
        all.staged_ns += part->staged_ns;
        all.duration_ns += part->duration_ns;
        all.owned_ns[CB_WALL_TIME] += part->owned_ns[CB_WALL_TIME];
        all.owned_ns[CB_GPU_TIME] += part->owned_ns[CB_GPU_TIME];
    }
    return all;
}

static cb_span_sum sum_of(const cb_breakdown *self, size_t index, size_t track) {
    cb_span_sum all = cb_span_sum_at(&self->sums, index, track);
    for (size_t k = 0; index < DETAILED && k < DETAILS; k++) {
        const cb_span_sum part = cb_span_sum_at(&self->sums, detail_slot(index, k), track);
        all = (cb_span_sum){all.own + part.own, all.shared + part.shared,
                            all.fine_ns + part.fine_ns, all.coarse_ns + part.coarse_ns};
    }
    return all;
}

static double per_span(const cb_breakdown *self, size_t track, cb_span_figure figure,
                       const cb_span_extent *extent) {
    const uint64_t count =
        self->sums.tracks[track].time == CB_GPU_TIME ? extent->staged : extent->count;
    return figure.total / figure.coverage / (double)count;
}

typedef struct {
    size_t track;
    double value, typical, strength;
    bool total;
} difference;

/* The GPU's own work is compared as an amount, and what only went on meanwhile as a mean. */
static difference differ(const cb_breakdown *self, const cb_catalog *catalog, size_t track,
                         const size_t slots[2]) {
    const cb_summed_track *summed = &self->sums.tracks[track];
    const bool total =
        summed->amount && summed->time == CB_GPU_TIME && cb_given(summed->total_unit);
    double values[2];
    for (size_t i = 0; i < 2; i++) {
        const cb_span_extent *extent = &self->extents[slots[i]];
        const cb_span_figure figure = cb_span_figure_of(
            &self->sums, track, cb_span_sum_at(&self->sums, slots[i], track), extent);
        values[i] = total ? per_span(self, track, figure, extent) : figure.mean;
    }
    const double step = fabs(values[0] - values[1]);
    const bool counts = step > 0 &&
                        step >= cb_threshold_value(catalog, "trend.change") * fabs(values[1]) &&
                        !cb_given(self->sums.described.items[track]->unreliable) &&
                        (!cb_equal(self->sums.described.items[track]->unit, "%") ||
                         step >= 100 * cb_threshold_value(catalog, "trend.points"));
    return (difference){track, values[0], values[1],
                        counts ? step / (fabs(values[0]) + fabs(values[1])) : 0, total};
}

static void put_slow_span(const cb_breakdown *self, cb_report *report, size_t index, size_t rank,
                          cJSON *json) {
    const cb_span span = CB_READ(cb_span, &self->spans->spans, self->groups[index].slowest[rank]);
    const size_t slots[] = {detail_slot(index, rank), detail_slot(index, TYPICAL)};
    difference most[DIFFERENCES + 1] = {0};
    for (size_t track = 0; track < self->sums.described.count; track++) {
        const difference one = differ(self, report->analysis->catalog, track, slots);
        size_t at = DIFFERENCES;
        for (; at > 0 && one.strength > most[at - 1].strength; at--) {
            most[at] = most[at - 1];
        }
        most[at] = one;
    }
    cb_json_add_int(json, "index", (int64_t)self->groups[index].slowest[rank]);
    cb_json_add_int(json, "timestamp_ns", span.range.start_ns);
    cb_json_add_int(json, "duration_ns", cb_range_ns(span.range));
    cJSON *list = cJSON_AddArrayToObject(json, "differences");
    for (const difference *one = most; one < most + DIFFERENCES && one->strength > 0; one++) {
        cJSON *item = cb_json_append_object(list);
        const cb_track *track = self->sums.described.items[one->track];
        const char *unit = one->total ? self->sums.tracks[one->track].total_unit : track->unit;
        const char *shown = cb_unit_shown(
            unit, track->metric != NULL ? cb_metric_kind_name(track->metric->kind) : "");
        if (index == 0 && rank == 0 && track->fidelity != CB_FIDELITY_PROXY) {
            cb_report_add_finding(
                report,
                (cb_finding){.kind = CB_FINDING_SLOW_SPAN,
                             .strength = 1.0 / (double)(1 + one - most),
                             .text = cb_arena_printf(&report->arena, "%s %s %s against %s",
                                                     track->name, one->total ? "came to" : "was",
                                                     cb_show(one->value, shown).text,
                                                     cb_show(one->typical, shown).text)});
        }
        cb_json_add_text(item, "metric", track->name);
        cb_json_add_text(item, "of", one->total ? "total" : "mean");
        cb_json_add_text(item, "unit", unit);
        cb_json_add_number(item, "value", one->value);
        cb_json_add_number(item, "typical", one->typical);
        cb_json_add_number(item, "change_percent",
                           (one->value - one->typical) / fabs(one->typical) * 100);
    }
}

static void put_metric(const cb_breakdown_metric *metric, cJSON *json) {
    cb_json_add_text(json, "unit", metric->unit);
    cb_json_add_number(json, "mean", metric->mean);
    cb_json_add_text(json, "total_unit", metric->total_unit);
    cb_json_add_number(json, "per_span", metric->per_span);
    cb_json_add_number(json, "total", metric->total);
    cb_json_add_number(json, "shared", metric->shared);
    cb_json_add_number(json, "coverage", metric->coverage);
    cJSON_AddBoolToObject(json, "coarse", metric->coarse);
    cJSON_AddBoolToObject(json, "unreliable", metric->unreliable);
}

static cb_breakdown_group measure_group(const cb_breakdown *self, size_t index, cb_arena *arena) {
    const group *own = &self->groups[index];
    const cb_span_extent extent = extent_of(self, index);
    const double known = own->timed > 0 ? 1 : NAN;
    cb_breakdown_metric *metrics =
        cb_arena_alloc(arena, self->sums.described.count + 1, sizeof *metrics);
    cb_breakdown_group result = {
        .name = cb_arena_text(arena, own->name),
        .count = (double)extent.count,
        .total_ns = extent.duration_ns,
        .gpu_busy_ns = own->busy_count > 0 ? own->busy_ns / (double)own->busy_count : NAN,
        .duration_ns = {known * own->timed_ns / (double)cb_later((int64_t)own->timed, 1),
                        known * (double)own->p50_ns, known * (double)own->p95_ns,
                        known * (double)own->max_ns},
        .metrics.items = metrics};
    for (size_t i = 0; metrics != NULL && i < self->sums.described.count; i++) {
        const cb_track *track = self->sums.described.items[i];
        const cb_span_figure figure =
            cb_span_figure_of(&self->sums, i, sum_of(self, index, i), &extent);
        if (figure.coverage > 0) {
            metrics[result.metrics.count++] = (cb_breakdown_metric){
                .name = cb_arena_text(arena, track->name),
                .unit = cb_arena_text(arena, track->unit),
                .total_unit = cb_arena_text(arena, self->sums.tracks[i].total_unit),
                .mean = figure.mean,
                .per_span = per_span(self, i, figure, &extent),
                .total = figure.total,
                .shared = figure.shared,
                .coverage = figure.coverage,
                .coarse = figure.coarse,
                .unreliable = cb_given(track->unreliable)};
        }
    }
    return result;
}

static void put_group(const cb_breakdown_group *own, cJSON *json) {
    cb_json_add_text(json, "name", own->name);
    cb_json_add_number(json, "count", own->count);
    cb_json_add_number(json, "total_ns", own->total_ns);
    cb_json_add_number(json, "gpu_busy_ns", own->gpu_busy_ns);
    cJSON *times = cJSON_AddObjectToObject(json, "duration_ns");
    cb_json_add_number(times, "mean", own->duration_ns.mean);
    cb_json_add_number(times, "p50", own->duration_ns.p50);
    cb_json_add_number(times, "p95", own->duration_ns.p95);
    cb_json_add_number(times, "max", own->duration_ns.max);
    cJSON *metrics = cJSON_AddObjectToObject(json, "metrics");
    for (size_t i = 0; i < own->metrics.count; i++) {
        put_metric(&own->metrics.items[i], cb_json_add_named(metrics, own->metrics.items[i].name));
    }
}

bool cb_breakdown_finish(cb_breakdown *breakdown, cb_report *report, cb_diag *diag) {
    const cb_by *by = &report->analysis->by;
    cb_arena *arena = &report->arena;
    report->result.breakdown_by = by->kind == CB_BY_MARKER
                                      ? cb_arena_printf(arena, "marker:%s", by->marker)
                                  : by->kind == CB_BY_PASS  ? "pass"
                                  : by->kind == CB_BY_FRAME ? "frame"
                                                            : "";
    cb_json_add_text(report->json, "breakdown_by", report->result.breakdown_by);
    if (breakdown == NULL) {
        cJSON_AddNullToObject(report->json, "breakdown");
        return true;
    }
    cb_span_sums_warn(&breakdown->sums, report->stream->source.input.name, diag);
    cJSON *list = cJSON_AddArrayToObject(report->json, "breakdown");
    for (size_t i = 0; i < breakdown->group_count; i++) {
        const cb_breakdown_group own = measure_group(breakdown, i, arena);
        cJSON *item = cb_json_append_object(list);
        arena->failed |= !CB_PUSH(report->result.breakdown, own);
        put_group(&own, item);
        cJSON *slowest = cJSON_AddArrayToObject(item, "slowest");
        for (size_t rank = 0; rank < breakdown->groups[i].slowest_count; rank++) {
            put_slow_span(breakdown, report, i, rank, cb_json_append_object(slowest));
        }
    }
    return cb_spans_check(breakdown->spans, diag) && cb_pages_check(&breakdown->pages, diag);
}

/* ---- For people ---- */

static void put_times(cb_document *doc, const cJSON *groups, bool all) {
    static const char *const RANKS[] = {"mean", "p50", "p95", "max"};
    const cJSON *own = groups->child;
    cb_doc_table(doc, "Name|Count|In all|GPU time|Mean|p50|p95|Longest");
    for (size_t shown = 0; own != NULL && (all || shown < SHOWN_GROUPS); own = own->next, shown++) {
        cb_doc_cell(doc, cb_json_text(own, "name"));
        cb_doc_cell(doc, cb_format_double(cb_member_number(own, "count")).text);
        cb_doc_cell(doc, cb_show_ns(cb_member_number(own, "total_ns")).text);
        cb_doc_cell(doc, cb_show_ns(cb_member_number(own, "gpu_busy_ns")).text);
        for (size_t i = 0; i < CB_COUNT_OF(RANKS); i++) {
            cb_doc_cell(doc,
                        cb_show_ns(cb_member_number(cb_member(own, "duration_ns"), RANKS[i])).text);
        }
    }
    cb_doc_end_table(doc);
}

static cb_shown show_mean(const cJSON *metric, double value) {
    const bool rate = cb_given(cb_json_text(metric, "total_unit"));
    return cb_show(value, cb_unit_shown(cb_json_text(metric, "unit"), rate ? "rate" : ""));
}

static cb_shown show_amount(const cJSON *metric, double value) {
    const char *unit = cb_json_text(metric, "total_unit");
    return cb_show(value, cb_equal(unit, "1") ? "1/span" : unit);
}

/* So that no processor's metrics crowd out another's, each has a few rates and a few others. */
static bool is_among_first(const cJSON *metrics, const cJSON *metric) {
    const size_t domain = strcspn(metric->string, ".");
    size_t earlier = 0;
    for (const cJSON *other = metrics->child; other != metric && earlier < SHOWN_METRICS;
         other = other->next) {
        earlier += cb_given(cb_json_text(other, "total_unit")) ==
                       cb_given(cb_json_text(metric, "total_unit")) &&
                   (metric->string[domain] == '\0'
                        ? strchr(other->string, '.') == NULL
                        : strncmp(other->string, metric->string, domain + 1) == 0);
    }
    return earlier < SHOWN_METRICS;
}

/* Rates come first, as they say what a span cost. False if some are left out. */
static bool put_metrics(cb_document *doc, const cJSON *own, bool all) {
    const cJSON *metrics = cb_member(own, "metrics"), *metric = NULL;
    bool whole = true;
    if (metrics->child != NULL || cb_member(own, "slowest")->child != NULL) {
        cb_doc_write(doc, CB_DOC_HEADING, "Each %s", cb_json_text(own, "name"));
    }
    cb_doc_table(doc, "Metric|Each|Mean|From shared samples|Note");
    for (int rates = 1; rates >= 0; rates--) {
        cJSON_ArrayForEach (metric, metrics) {
            const bool shown = all || is_among_first(metrics, metric);
            whole = whole && shown;
            if (!shown || cb_given(cb_json_text(metric, "total_unit")) != rates) {
                continue;
            }
            const bool known = !isnan(cb_member_number(metric, "mean"));
            cb_doc_cell(doc, metric->string);
            cb_doc_cell(doc, show_amount(metric, cb_member_number(metric, "per_span")).text);
            cb_doc_cell(doc, show_mean(metric, cb_member_number(metric, "mean")).text);
            cb_doc_cell(doc, cb_show(round(cb_member_number(metric, "shared") * 100), "%").text);
            cb_doc_cell(
                doc, cb_member_true(metric, "unreliable") ? "unreliable"
                     : cb_member_true(metric, "coarse")
                         ? (known ? "much shorter than a sample" : "too short and rare to measure")
                     : known ? ""
                             : "samples cover too little");
        }
    }
    cb_doc_end_table(doc);
    return whole;
}

static void put_slowest(cb_document *doc, const cJSON *own, double start_ns) {
    const cJSON *span = NULL, *item = NULL;
    cJSON_ArrayForEach (span, cb_member(own, "slowest")) {
        cb_buf text = {0};
        cJSON_ArrayForEach (item, cb_member(span, "differences")) {
            const char *name = cb_json_text(item, "metric");
            const cJSON *metric = cb_member(cb_member(own, "metrics"), name);
            cb_shown (*show)(const cJSON *, double) =
                cb_equal(cb_json_text(item, "of"), "total") ? show_amount : show_mean;
            cb_buf_printf(&text, "; %s %s against %s", name,
                          show(metric, cb_member_number(item, "value")).text,
                          show(metric, cb_member_number(item, "typical")).text);
        }
        cb_doc_write(doc, CB_DOC_ITEM, "%s at %.3f s took %s against a typical %s%s",
                     cb_json_text(own, "name"),
                     (cb_member_number(span, "timestamp_ns") - start_ns) / 1e9,
                     cb_show_ns(cb_member_number(span, "duration_ns")).text,
                     cb_show_ns(cb_member_number(cb_member(own, "duration_ns"), "p50")).text,
                     text.size > 0 ? cb_buf_text(&text) : "; no metric stands out");
        cb_buf_free(&text);
    }
}

bool cb_breakdown_render(cb_document *doc, const cJSON *report, bool all) {
    const cJSON *groups = cb_member(report, "breakdown");
    if (!cJSON_IsArray(groups)) {
        return false;
    }
    cb_doc_write(doc, CB_DOC_HEADING, "By %s, costliest first",
                 cb_json_text(report, "breakdown_by"));
    put_times(doc, groups, all);
    bool whole = true;
    const cJSON *own = groups->child;
    for (size_t shown = 0; own != NULL && shown < (all ? SHOWN_GROUPS : SHOWN_METRIC_GROUPS);
         own = own->next, shown++) {
        whole = put_metrics(doc, own, all) && whole;
        put_slowest(doc, own, cb_member_number(report, "trace_start_ns"));
    }
    return !all && (!whole || own != NULL);
}
