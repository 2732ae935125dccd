#include "bridge/window/span_sums.h"

#include "base/text.h"

#include <float.h>
#include <math.h>

/* A span is much shorter than a sample that is over COARSE times as long. It then has a figure only
 * as the mean of LEAST_REPEATS. */
enum { COARSE = 5, LEAST_REPEATS = 5 };
static const double LEAST_COVERAGE = 0.5;

/* A value of the row at hand that counts. */
struct cb_row_value {
    size_t at;
    double value;
    bool may_share, may_be_coarse;
};

static const char *total_unit(const cb_track *track, cb_arena *arena) {
    const bool rate = track->metric != NULL ? track->metric->kind == CB_KIND_RATE
                                            : track->reading == CB_READING_RATE;
    if (cb_equal(track->unit, "W")) {
        return "J";
    }
    if (rate && cb_equal(track->unit, "Hz")) {
        return "cycles";
    }
    return cb_ends_with(track->unit, "/s")
               ? cb_arena_span(arena, track->unit, strlen(track->unit) - 2)
           : rate && !cb_given(track->unit) ? "1"
                                            : "";
}

static bool is_from_stages(const cb_track *track) {
    return cb_starts_with(track->formula, CB_STAGE_FORMULA);
}

/* What is derived from the spans themselves says nothing new about them. */
bool cb_span_sums_default(const cb_by *by, const cb_track *track) {
    return !track->mapped && (track->unified || track->reading != CB_READING_COUNT) &&
           track->basis != CB_FROM_FRAMES && !(by->kind == CB_BY_PASS && is_from_stages(track));
}

bool cb_span_sums_init(cb_span_sums *sums, cb_spans *spans, uint64_t slot_count, cb_tracks tracks,
                       cb_pages *pages, cb_diag *diag) {
    *sums = (cb_span_sums){.spans = spans,
                           .slot_count = slot_count,
                           .described = tracks,
                           .sums = pages,
                           .base = pages->count};
    sums->tracks = cb_arena_alloc(&sums->arena, tracks.count + 1, sizeof *sums->tracks);
    /* Where none has the stages' id, the counters' producer only numbers the GPU otherwise. */
    bool own_gpu = false;
    for (size_t i = 0; i < tracks.count; i++) {
        own_gpu |= tracks.items[i]->on_gpu && tracks.items[i]->gpu_id == spans->gpu_id &&
                   tracks.items[i]->basis <= CB_FROM_COUNTERS && !is_from_stages(tracks.items[i]);
    }
    sums->values = cb_arena_alloc(&sums->arena, tracks.count + 1, sizeof *sums->values);
    pages->count += slot_count * tracks.count;
    for (size_t i = 0; sums->tracks != NULL && i < tracks.count; i++) {
        const cb_track *track = tracks.items[i];
        const cb_metric_kind kind = track->metric != NULL                ? track->metric->kind
                                    : track->reading == CB_READING_GAUGE ? CB_KIND_LEVEL
                                                                         : CB_KIND_RATIO;
        const bool counted = !track->unified && track->reading == CB_READING_COUNT;
        const char *unit = !counted                ? total_unit(track, &sums->arena)
                           : cb_given(track->unit) ? track->unit
                                                   : "1";
        /* Only the GPU's own work stops when its stages do. */
        const bool work =
            track->on_gpu && kind != CB_KIND_LEVEL && (!own_gpu || track->gpu_id == spans->gpu_id);
        sums->tracks[i] = (cb_summed_track){
            .total_unit = unit,
            .amount = work && (cb_given(unit) || kind == CB_KIND_SHARE),
            .counted = counted,
            .exact = is_from_stages(track) ||
                     (track->kernel.signal != NULL &&
                      track->kernel.signal->timing == CB_TIMING_CHANGE && kind == CB_KIND_LEVEL),
            .time = spans->by.kind == CB_BY_PASS || (work && spans->has_gpu_time) ? CB_GPU_TIME
                                                                                  : CB_WALL_TIME,
            .share = kind == CB_KIND_SHARE && cb_equal(track->unit, "%"),
            .low = fmax(track->min, -DBL_MAX),
            .high = fmin(track->max, DBL_MAX)};
    }
    return !sums->arena.failed || cb_fail_memory(diag);
}

/* The sums of a row's tracks lie side by side, slot after slot. */
static uint64_t place_of(const cb_span_sums *sums, uint64_t slot, size_t first, size_t count) {
    return sums->base + first * sums->slot_count + slot * count;
}

/* `stretch` is from the GPU's time in the sample to the whole of it. Gives their count. */
static size_t gather_values(cb_span_sums *sums, const cb_row *row, cb_time_kind time,
                            double stretch) {
    const cb_summed_track *tracks = sums->tracks + row->first;
    const double per_second = 1e9 / (double)(row->end_ns - row->start_ns);
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        const cb_summed_track *track = &tracks[i];
        const double value = row->values[i];
        if (track->wanted && track->time == time && value >= track->low && value <= track->high &&
            (track->load == 0 || row->values[track->load - 1] != 0)) {
            /* Nothing in a sample is nothing in any part of it. */
            sums->values[count++] = (struct cb_row_value){
                i, value * (track->amount ? stretch : 1) * (track->counted ? per_second : 1),
                !track->exact, !track->exact && value != 0};
        }
    }
    return count;
}

static void add_values(cb_span_sums *sums, size_t count, uint64_t place, double owned_ns,
                       bool shared, bool coarse) {
    enum { PER_PAGE = CB_PAGE_BYTES / sizeof(cb_span_sum) };
    const struct cb_row_value *each = sums->values, *end = each + count;
    while (each < end) {
        cb_span_sum *first = CB_CHANGE(cb_span_sum, sums->sums, place + each->at);
        const size_t from = each->at,
                     limit =
                         from + (sums->sums->error != 0 ? 1 : PER_PAGE - (place + from) % PER_PAGE);
        for (; each < end && each->at < limit; each++) {
            cb_span_sum *sum = first + (each->at - from);
            *(shared && each->may_share ? &sum->shared : &sum->own) += each->value * owned_ns;
            *(coarse && each->may_be_coarse ? &sum->coarse_ns : &sum->fine_ns) += owned_ns;
        }
    }
}

static void share_row(cb_span_sums *sums, const cb_row *row, cb_time_kind time) {
    cb_pages *pieces = &sums->spans->times[time].pieces;
    const cb_range sample = {cb_time_clamp(row->start_ns), cb_time_clamp(row->end_ns)};
    uint64_t *first = &sums->tracks[row->first].next[time], end;
    while (*first < pieces->count &&
           CB_READ(cb_piece, pieces, *first).range.end_ns <= sample.start_ns) {
        ++*first;
    }
    int64_t busy_ns = 0;
    bool shared = false;
    cb_piece before = {.range.start_ns = INT64_MIN};
    for (end = *first; end < pieces->count; end++) {
        const cb_piece piece = CB_READ(cb_piece, pieces, end);
        if (piece.range.start_ns >= sample.end_ns) {
            break;
        }
        busy_ns +=
            piece.range.start_ns != before.range.start_ns ? cb_overlap_ns(piece.range, sample) : 0;
        shared |= piece.sharers > 1 ||
                  (end > *first && piece.span != before.span &&
                   (time == CB_GPU_TIME || piece.range.start_ns != before.range.start_ns));
        before = piece;
    }
    const double length_ns = (double)cb_range_ns(sample);
    const size_t count =
        busy_ns > 0
            ? gather_values(sums, row, time, time == CB_GPU_TIME ? length_ns / (double)busy_ns : 1)
            : 0;
    shared |= time == CB_WALL_TIME && busy_ns < cb_range_ns(sample);
    double owned_ns = 0;
    for (uint64_t at = *first; at < end && count > 0; at++) {
        const cb_piece piece = CB_READ(cb_piece, pieces, at);
        if (piece.span == CB_NO_SPAN) {
            continue;
        }
        owned_ns += (double)cb_overlap_ns(piece.range, sample) / piece.sharers;
        if (at + 1 == end || CB_READ(cb_piece, pieces, at + 1).span != piece.span) {
            const cb_span *span = &CB_READ(cb_span, &sums->spans->spans, piece.span);
            const int64_t span_ns =
                sums->spans->by.kind == CB_BY_PASS ? span->busy_ns : cb_range_ns(span->range);
            add_values(sums, count, place_of(sums, span->slot, row->first, row->count), owned_ns,
                       shared, (double)span_ns * COARSE < length_ns);
            owned_ns = 0;
        }
    }
}

/* A ratio means nothing while its processor is idle, which only a track of the same row can tell.
 */
static void meet_row(cb_span_sums *sums, const cb_row *row) {
    cb_summed_track *tracks = sums->tracks + row->first;
    const cb_track *const *described = sums->described.items + row->first;
    for (size_t i = 0; i < row->count; i++) {
        const cb_track *track = described[i];
        const bool ratio = track->metric != NULL ? track->metric->kind == CB_KIND_RATIO
                                                 : track->reading == CB_READING_RATIO;
        for (size_t k = 0; ratio && tracks[i].load == 0 && k < row->count; k++) {
            tracks[i].load = cb_track_shows_load(described[k], track) ? k + 1 : 0;
        }
        tracks[i].first = row->first;
        tracks[i].count = row->count;
        tracks->needs[tracks[i].time] |= tracks[i].wanted;
    }
}

bool cb_span_sums_add(void *user, const cb_row *row, cb_diag *diag) {
    cb_span_sums *sums = user;
    const cb_summed_track *tracks = sums->tracks + row->first;
    (void)diag;
    if (tracks->count == 0) {
        meet_row(sums, row);
    }
    for (cb_time_kind time = 0; time < CB_TIME_KINDS; time++) {
        if (tracks->needs[time]) {
            share_row(sums, row, time);
        }
    }
    return true;
}

void cb_span_sums_warn(const cb_span_sums *sums, const char *file, cb_diag *diag) {
    const cb_origin *last = NULL;
    for (size_t i = 0; i < sums->described.count; i++) {
        const cb_origin *origin = sums->described.items[i]->origin;
        if (origin == NULL || origin == last || !sums->tracks[i].wanted) {
            continue;
        }
        const int64_t doubt_ns = origin->alignment.uncertainty_ns;
        if (doubt_ns < 0 ||
            (double)doubt_ns * COARSE > sums->spans->total_ns / (double)sums->spans->spans.count) {
            cb_warn(diag,
                    "%s: %s was merged with --align %s, %s%s, so its samples may be given to the "
                    "wrong spans",
                    file, origin->name, origin->alignment.how,
                    doubt_ns < 0 ? "which is an assumption" : "to within ",
                    doubt_ns < 0 ? "" : cb_format_duration(doubt_ns).text);
        }
        last = origin;
    }
}

cb_span_sum cb_span_sum_at(const cb_span_sums *sums, uint64_t slot, size_t track) {
    const cb_summed_track *own = &sums->tracks[track];
    return own->count == 0
               ? (cb_span_sum){0}
               : CB_READ(cb_span_sum, sums->sums,
                         place_of(sums, slot, own->first, own->count) + (track - own->first));
}

void cb_span_extent_add(cb_span_extent *extent, const cb_span *span) {
    extent->count++;
    extent->staged += span->owned_ns[CB_GPU_TIME] > 0;
    extent->staged_ns += span->owned_ns[CB_GPU_TIME] > 0 ? (double)cb_range_ns(span->range) : 0;
    extent->duration_ns += (double)cb_range_ns(span->range);
    for (size_t i = 0; i < CB_TIME_KINDS; i++) {
        extent->owned_ns[i] += span->owned_ns[i];
    }
}

cb_span_figure cb_span_figure_of(const cb_span_sums *sums, size_t track, cb_span_sum sum,
                                 const cb_span_extent *extent) {
    const cb_summed_track *own = &sums->tracks[track];
    const double covered_ns = sum.fine_ns + sum.coarse_ns, all = sum.own + sum.shared;
    cb_span_figure figure = {NAN, NAN,
                             covered_ns > 0 ? fmin(covered_ns / extent->owned_ns[own->time], 1) : 0,
                             NAN, sum.coarse_ns > sum.fine_ns};
    if (covered_ns == 0 || (figure.coverage < LEAST_COVERAGE && own->load == 0) ||
        (figure.coarse && extent->count < LEAST_REPEATS)) {
        return figure;
    }
    /* A frame's rate is over all its time, and a pass's over the time that it had the GPU. */
    const bool spread =
        own->amount && own->time == CB_GPU_TIME && sums->spans->by.kind == CB_BY_FRAME;
    figure.mean = own->counted
                      ? NAN
                      : fmin(all / (spread ? extent->staged_ns * figure.coverage : covered_ns),
                             own->share ? 100 : INFINITY);
    figure.total = cb_given(own->total_unit) ? all / 1e9 : NAN;
    figure.shared = all != 0 ? fabs(sum.shared) / (fabs(sum.own) + fabs(sum.shared)) : 0;
    return figure;
}
