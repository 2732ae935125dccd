/* Chooses quantities that an export and a trace both hold, and weighs what each pair says. */
#include "bridge/align/align.h"

#include "base/escape.h"
#include "base/text.h"
#include "bridge/align/curve.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PAIRS = 8, NO_FAMILY = -1 };

/* Metrics of one family rise and fall together, so they pair with each other too. */
static const char *const FAMILIES[][5] = {
    {"gpu.activity", "gpu.utilization", "gpu.cycle.rate", "gpu.shader.busy", "gpu.shader.share"},
    {"gpu.memory.read.throughput", "gpu.memory.total.throughput", "ddr.gpu.throughput"},
    {"gpu.memory.write.throughput"},
    {"gpu.clock.frequency"},
    {"ddr.clock.frequency"},
};

typedef enum { TRACE_SIDE, EXPORT_SIDE, SIDES } side;

typedef struct {
    const cb_track *tracks[SIDES];
    size_t indexes[SIDES]; /* among the stream's tracks */
    cb_curve curves[SIDES];
    int rank;    /* lower is better */
    bool absent; /* the trace's side has no value */
    cb_curve_match match;
    int64_t end_ns; /* of the export's side */
} pair;

typedef struct {
    double first;
    bool varies;
} variation;

typedef struct {
    cb_tracks own;         /* the export's */
    variation *variations; /* by those */
    pair pairs[MAX_PAIRS];
    size_t count;
    side reading;
} search;

static int family_of(const cb_track *track) {
    for (size_t i = 0; track->unified && i < CB_COUNT_OF(FAMILIES); i++) {
        for (size_t j = 0; j < CB_COUNT_OF(FAMILIES[i]) && FAMILIES[i][j] != NULL; j++) {
            if (cb_equal(track->base, FAMILIES[i][j])) {
                return (int)i;
            }
        }
    }
    return NO_FAMILY;
}

/* Negative when the two are not the same quantity. */
static int rank_of(const cb_track *own, const cb_track *other) {
    enum { SAME_IN_FAMILY, SAME_METRIC, RELATED, SAME_COUNTER };
    const int family = family_of(own);
    if (own->mapped && other->mapped) {
        return -1;
    }
    if (own->unified != other->unified) {
        return cb_same_name(own->base, other->base) ? SAME_COUNTER : -1;
    }
    if (!cb_same_name(own->base, other->base)) {
        return family != NO_FAMILY && family == family_of(other) ? RELATED : -1;
    }
    if (family != NO_FAMILY) {
        return SAME_IN_FAMILY;
    }
    /* Another core or class is another quantity, but a label on one side changes nothing. */
    if (strstr(own->instance, other->instance) == NULL &&
        strstr(other->instance, own->instance) == NULL) {
        return -1;
    }
    return own->unified ? SAME_METRIC : SAME_COUNTER;
}

static bool add_busy_time(void *user, const cb_row *row, cb_diag *diag) {
    double *sums = (double *)user + row->first;
    (void)diag;
    for (size_t i = 0; i < row->count; i++) {
        sums[i] +=
            isnan(row->values[i]) ? 0 : row->values[i] * (double)(row->end_ns - row->start_ns);
    }
    return true;
}

/* One app's share of the GPU. A phone has dozens, which would crowd out every other pair. */
static bool is_load_part(const void *unused, const cb_track *track) {
    (void)unused;
    return track->basis == CB_FROM_KERNEL && track->kernel.id != 0 && family_of(track) != NO_FAMILY;
}

/* The likeliest of those to be what an export saw; NULL without any. */
static bool find_busiest(cb_stream *trace, const cb_track **busiest, cb_diag *diag) {
    if (!cb_stream_select(trace, is_load_part, NULL, diag)) {
        return false;
    }
    const cb_tracks parts = cb_stream_tracks(trace);
    double *sums = calloc(parts.count + 1, sizeof *sums);
    const bool ok = (sums != NULL || cb_fail_memory(diag)) &&
                    (parts.count < 2 ||
                     cb_stream_run(trace, &(cb_sink){.on_row = add_busy_time, .user = sums}, diag));
    size_t best = 0;
    for (size_t i = 1; ok && i < parts.count; i++) {
        best = sums[i] > sums[best] ? i : best;
    }
    *busiest = parts.count > 0 ? parts.items[best] : NULL;
    free(sums);
    return ok;
}

/* Keeps the best pairs, in order. One whose export side never changes only explains a refusal. */
static void offer(search *all, const cb_track *other) {
    enum { FLAT_PENALTY = 100, MERGED_PENALTY = 10 };
    const int family = family_of(other);
    for (size_t i = 0; i < all->own.count; i++) {
        const cb_track *own = all->own.items[i];
        if (family == NO_FAMILY && !cb_same_name(own->base, other->base)) {
            continue;
        }
        pair candidate = {.tracks = {other, own}, .rank = rank_of(own, other)};
        if (candidate.rank < 0) {
            continue;
        }
        candidate.rank += (all->variations[i].varies ? 0 : FLAT_PENALTY) +
                          (other->origin != NULL ? MERGED_PENALTY : 0);
        size_t at = all->count;
        all->count += all->count < MAX_PAIRS;
        for (; at > 0 && all->pairs[at - 1].rank > candidate.rank; at--) {
            if (at < MAX_PAIRS) {
                all->pairs[at] = all->pairs[at - 1];
            }
        }
        if (at < MAX_PAIRS) {
            all->pairs[at] = candidate;
        }
    }
}

static bool note_variation(void *user, const cb_row *row, cb_diag *diag) {
    variation *variations = ((search *)user)->variations + row->first;
    (void)diag;
    for (size_t i = 0; i < row->count; i++) {
        variations[i].first = isnan(variations[i].first) ? row->values[i] : variations[i].first;
        variations[i].varies |= islessgreater(variations[i].first, row->values[i]);
    }
    return true;
}

static bool is_paired(const void *user, const cb_track *track) {
    const search *all = user;
    bool paired = false;
    for (size_t i = 0; i < all->count; i++) {
        paired |= all->pairs[i].tracks[TRACE_SIDE] == track;
    }
    return paired;
}

static bool draw_row(void *user, const cb_row *row, cb_diag *diag) {
    search *all = user;
    (void)diag;
    for (pair *one = all->pairs; one < all->pairs + all->count; one++) {
        const size_t index = one->indexes[all->reading];
        if (index >= row->first && index < row->first + row->count) {
            cb_curve_add(&one->curves[all->reading], row->start_ns, row->end_ns,
                         row->values[index - row->first]);
        }
    }
    return true;
}

static bool draw_side(search *all, side which, cb_stream *stream, cb_diag *diag) {
    const cb_tracks tracks = cb_stream_tracks(stream);
    for (pair *one = all->pairs; one < all->pairs + all->count; one++) {
        const cb_track *track = one->tracks[which];
        while (one->indexes[which] < tracks.count && tracks.items[one->indexes[which]] != track) {
            one->indexes[which]++;
        }
        one->curves[which].continuous =
            cb_starts_with(track->formula, CB_STAGE_FORMULA) ||
            (track->kernel.signal != NULL && track->kernel.signal->timing == CB_TIMING_CHANGE);
    }
    all->reading = which;
    return all->count == 0 ||
           cb_stream_run(stream, &(cb_sink){.on_row = draw_row, .user = all}, diag);
}

static void name_pair(cb_buf *out, const pair *one) {
    const cb_track *other = one->tracks[TRACE_SIDE];
    cb_escape_line(out, one->tracks[EXPORT_SIDE]->name);
    cb_buf_puts(out, " against ");
    cb_escape_line(out, other->name);
    cb_buf_puts(out, other->basis == CB_FROM_STAGES   ? " from stages"
                     : other->basis == CB_FROM_KERNEL ? " from the kernel"
                                                      : "");
    if (other->origin != NULL) {
        cb_buf_puts(out, " from ");
        cb_escape_line(out, other->origin->name);
    }
}

static void explain(cb_buf *out, const pair *one) {
    const cb_curve_match *match = &one->match;
    cb_buf_puts(out, "  ");
    name_pair(out, one);
    switch (match->verdict) {
    case CB_CURVE_MATCHED:
        cb_buf_printf(out, ": offset %s, but the pairs disagree\n",
                      cb_format_duration(match->offset_ns).text);
        break;
    case CB_CURVE_TOO_FEW:
        cb_buf_printf(out, ": too short; they must share at least %d samples\n",
                      CB_CURVE_MIN_SAMPLES);
        break;
    case CB_CURVE_FLAT:
        cb_buf_puts(out, ": one of them is flat\n");
        break;
    case CB_CURVE_UNRELATED:
        cb_buf_printf(out, ": unrelated, with a correlation of %.2f at best\n", match->correlation);
        break;
    case CB_CURVE_FEATURELESS:
        cb_buf_printf(out,
                      ": correlation %.2f at offset %s, but on so few changes (%.1f sigma) that it "
                      "may be chance\n",
                      match->correlation, cb_format_duration(match->offset_ns).text,
                      match->evidence);
        break;
    case CB_CURVE_SHORT_OVERLAP:
        cb_buf_printf(out, ": they match only over a short overlap, at offset %s\n",
                      cb_format_duration(match->offset_ns).text);
        break;
    case CB_CURVE_PERIODIC:
        cb_buf_printf(out,
                      ": periodic or ambiguous: the signal repeats itself, with correlations of "
                      "%.2f and %.2f at "
                      "different offsets\n",
                      match->correlation, match->rival);
        break;
    case CB_CURVE_BLURRED:
        cb_buf_puts(out, ": related, but too smooth for its noise to give one offset\n");
        break;
    }
}

static int64_t offset_at(const cb_curve_match *match, int64_t time_ns) {
    return match->offset_ns + llround(match->drift * (double)(time_ns - match->origin_ns));
}

static bool agree_at(const cb_curve_match *a, const cb_curve_match *b, int64_t time_ns) {
    return llabs(offset_at(a, time_ns) - offset_at(b, time_ns)) <=
           a->uncertainty_ns + b->uncertainty_ns;
}

static bool is_better(const cb_curve_match *a, const cb_curve_match *b) {
    return a->uncertainty_ns != b->uncertainty_ns ? a->uncertainty_ns < b->uncertainty_ns
                                                  : a->correlation > b->correlation;
}

/* NULL unless some pair matches and all that match agree. */
static const pair *best_pair(const search *all, size_t *agreeing) {
    const pair *best = NULL;
    for (const pair *one = all->pairs; one < all->pairs + all->count; one++) {
        if (one->match.verdict == CB_CURVE_MATCHED) {
            best = best == NULL || is_better(&one->match, &best->match) ? one : best;
            ++*agreeing;
        }
    }
    for (const pair *one = all->pairs; best != NULL && one < all->pairs + all->count; one++) {
        if (one->match.verdict == CB_CURVE_MATCHED &&
            !(agree_at(&one->match, &best->match,
                       cb_later(one->match.origin_ns, best->match.origin_ns)) &&
              agree_at(&one->match, &best->match, cb_earlier(one->end_ns, best->end_ns)))) {
            return NULL;
        }
    }
    return best;
}

static void conclude(const search *all, cb_stream *stream, cb_alignment_record *found,
                     cb_buf *why_not) {
    size_t agreeing = 0;
    const pair *best = best_pair(all, &agreeing);
    if (best == NULL) {
        for (size_t i = 0; i < all->count; i++) {
            if (!all->pairs[i].absent) {
                explain(why_not, &all->pairs[i]);
            }
        }
        cb_buf_puts(why_not, why_not->size == 0 ? "  they hold no quantity in common\n" : "");
        return;
    }
    cb_buf detail = {0};
    name_pair(&detail, best);
    cb_buf_printf(&detail,
                  "; confidence: correlation %.3f, next best %.3f, %.1f sigma above chance",
                  best->match.correlation, best->match.rival, best->match.evidence);
    if (agreeing > 1) {
        cb_buf_printf(&detail, ", and %zu pairs agree", agreeing);
    }
    const cb_origin *through = best->tracks[TRACE_SIDE]->origin;
    const int64_t inherited_ns =
        through != NULL ? cb_time_clamp(through->alignment.uncertainty_ns) : 0;
    *found = (cb_alignment_record){
        .how = "signal",
        .offset_ns = offset_at(&best->match, stream->range.start_ns),
        .drift = best->match.drift,
        .uncertainty_ns = inherited_ns < 0 ? -1 : best->match.uncertainty_ns + inherited_ns,
        .detail = cb_arena_text(&stream->source.arena, cb_buf_text(&detail)),
    };
    cb_buf_free(&detail);
}

bool cb_find_signal_offset(cb_stream *stream, const cb_align_target *target,
                           cb_alignment_record *found, cb_buf *why_not, cb_diag *diag) {
    cb_source *source = &stream->source;
    search all = {.own = cb_stream_tracks(stream)};
    all.variations = cb_arena_alloc(&source->arena, all.own.count, sizeof *all.variations);
    for (size_t i = 0; all.variations != NULL && i < all.own.count; i++) {
        all.variations[i].first = NAN;
    }
    bool ok = (all.variations != NULL || cb_fail_memory(diag)) &&
              cb_stream_run(stream, &(cb_sink){.on_row = note_variation, .user = &all}, diag);
    const cb_track *busiest = NULL;
    ok = ok && find_busiest(target->timeline, &busiest, diag);
    for (size_t i = 0; ok && i < target->timeline->all.count; i++) {
        const cb_track *other = &target->timeline->all.items[i].track;
        /* An earlier merge of this export would only confirm its own offset. */
        if ((other->origin == NULL || !cb_equal(other->origin->hash, source->origin.hash)) &&
            (other == busiest || !is_load_part(NULL, other))) {
            offer(&all, other);
        }
    }
    ok = ok && cb_stream_select(target->timeline, is_paired, &all, diag) &&
         draw_side(&all, TRACE_SIDE, target->timeline, diag) &&
         draw_side(&all, EXPORT_SIDE, stream, diag);
    for (pair *one = all.pairs; one < all.pairs + all.count; one++) {
        cb_curve *curves = one->curves;
        one->absent = curves[TRACE_SIDE].spans.count == 0;
        const size_t spans = curves[EXPORT_SIDE].spans.count;
        one->end_ns = spans > 0 ? curves[EXPORT_SIDE].spans.items[spans - 1].end_ns : 0;
        ok = ok && (cb_curve_align(&curves[TRACE_SIDE], &curves[EXPORT_SIDE], &one->match) ||
                    cb_fail_memory(diag));
        cb_curve_free(&curves[TRACE_SIDE]);
        cb_curve_free(&curves[EXPORT_SIDE]);
    }
    if (ok) {
        conclude(&all, stream, found, why_not);
    }
    return ok;
}
