/* Chooses quantities that an export and a trace both hold, and weighs what each pair says. */
#include "bridge/align/align.h"

#include "base/escape.h"
#include "base/sorter.h"
#include "base/text.h"
#include "bridge/align/curve.h"
#include "bridge/perfetto/ftrace.h"
#include "bridge/window/window.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PAIRS = 8, NO_FAMILY = -1, FREQUENCY_GPU = 1, FREQUENCY_KHZ };

/* Metrics of one family rise and fall together, so they pair with each other too. */
static const char *const FAMILIES[][4] = {
    {"gpu.activity", "gpu.utilization", "gpu.cycle.rate", "gpu.shader.busy"},
    {"gpu.memory.read.throughput", "gpu.memory.total.throughput", "ddr.gpu.throughput"},
    {"gpu.memory.write.throughput"},
    {"gpu.clock.frequency"},
};

static const cb_track KERNEL_CLOCK = {.name = "the kernel's GPU frequency",
                                      .base = "gpu.clock.frequency",
                                      .instance = "",
                                      .unified = true};

typedef enum { FROM_COUNTERS, FROM_STAGES, FROM_KERNEL } feed;

typedef struct {
    const cb_held_track *own; /* the export's */
    const cb_track *other;    /* the trace's */
    feed from;
    size_t index;             /* among the normalizer's tracks */
    const cb_line *line;      /* of the trace's stages */
    const cb_origin *through; /* the merged source that `other` is from, or NULL */
    int rank;                 /* lower is better */
    cb_curve curve;
    bool absent; /* the trace has no value of `other` */
    cb_curve_match match;
} pair;

typedef struct {
    const cb_source *source;
    bool *varies; /* for each of the source's tracks */
    pair pairs[MAX_PAIRS];
    size_t count;
    bool reads_kernel;
    cb_sorter clock_changes; /* each CPU logs its own, so they come out of order */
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
    if (own->unified != other->unified || (own->mapped && other->mapped)) {
        return -1;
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

/* Keeps the best pairs, in order. One whose export side never changes only explains a refusal. */
static void offer(search *all, pair candidate) {
    enum { FLAT_PENALTY = 100, MERGED_PENALTY = 10 };
    const cb_track_set *set = &all->source->set;
    const int family = family_of(candidate.other);
    for (size_t i = 0; i < set->tracks.count; i++) {
        candidate.own = &set->tracks.items[i];
        if (family == NO_FAMILY &&
            !cb_same_name(candidate.own->track.base, candidate.other->base)) {
            continue;
        }
        candidate.rank = rank_of(&candidate.own->track, candidate.other);
        if (candidate.rank < 0) {
            continue;
        }
        candidate.rank +=
            (all->varies[i] ? 0 : FLAT_PENALTY) + (candidate.through != NULL ? MERGED_PENALTY : 0);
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

static bool line_varies(const cb_line *line) {
    double first = NAN;
    for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
        for (size_t i = 0; i < block.count; i++) {
            first = isnan(first) ? block.values[i] : first;
            if (islessgreater(first, block.values[i])) {
                return true;
            }
        }
    }
    return false;
}

static void choose_pairs(search *all, cb_stream_tracks tracks, const cb_track_set *stages) {
    const cb_track_set *set = &all->source->set;
    for (size_t i = 0; i < set->tracks.count; i++) {
        all->varies[i] = line_varies(cb_track_line(set, &set->tracks.items[i]));
    }
    for (size_t i = 0; i < tracks.count; i++) {
        const cb_origin *origin = tracks.items[i].origin;
        /* An earlier merge of this export would only confirm its own offset. */
        if (origin == NULL || (!cb_equal(origin->hash, all->source->origin.hash) &&
                               !cb_equal(origin->hash, CB_STAGE_SOURCE))) {
            offer(all, (pair){.other = &tracks.items[i].track, .index = i, .through = origin});
        }
    }
    for (size_t i = 0; i < stages->tracks.count; i++) {
        const cb_held_track *held = &stages->tracks.items[i];
        offer(all, (pair){.other = &held->track,
                          .from = FROM_STAGES,
                          .line = cb_track_line(stages, held)});
    }
    offer(all, (pair){.other = &KERNEL_CLOCK, .from = FROM_KERNEL});
    for (size_t i = 0; i < all->count; i++) {
        all->reads_kernel |= all->pairs[i].from == FROM_KERNEL;
    }
}

static bool on_row(void *user, const cb_row *row, cb_diag *diag) {
    (void)diag;
    search *all = user;
    for (pair *one = all->pairs; one < all->pairs + all->count; one++) {
        if (one->from == FROM_COUNTERS && one->index >= row->first &&
            one->index < row->first + row->count && row->end_ns < CB_MAX_SOURCE_TIME_NS) {
            cb_curve_add(&one->curve, row->start_ns, row->end_ns,
                         row->values[one->index - row->first]);
        }
    }
    return true;
}

static bool on_packet(void *user, const cb_packet *packet, cb_diag *diag) {
    (void)diag;
    search *all = user;
    cb_ftrace_event event;
    for (cb_ftrace bundle = cb_ftrace_of(packet); cb_ftrace_next(&bundle, &event);) {
        if (event.kind == CB_FTRACE_GPU_FREQUENCY) {
            cb_sorter_add(
                &all->clock_changes,
                (cb_record){.group = (uint32_t)cb_wire_find(event.payload, FREQUENCY_GPU).value,
                            .key = cb_window_clamp(event.time_ns),
                            .a = (uint32_t)cb_wire_find(event.payload, FREQUENCY_KHZ).value});
        }
    }
    return true;
}

/* Of the first GPU that the kernel names. */
static bool read_clock_changes(search *all, int64_t end_ns, cb_curve *curve, cb_diag *diag) {
    cb_record held, next;
    if (!cb_sorter_rewind(&all->clock_changes, diag)) {
        return false;
    }
    if (cb_sorter_next(&all->clock_changes, &held)) {
        for (; cb_sorter_next(&all->clock_changes, &next) && next.group == held.group;
             held = next) {
            cb_curve_add(curve, held.key, next.key, (double)held.a);
        }
        cb_curve_add(curve, held.key, cb_window_clamp(end_ns), (double)held.a);
    }
    return cb_sorter_check(&all->clock_changes, diag);
}

static void draw_line(cb_curve *curve, const cb_line *line) {
    for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
        for (size_t i = 0; i < block.count; i++) {
            cb_curve_add(curve, block.times[i], block.times[i + 1], block.values[i]);
        }
    }
}

static bool from_stages(const cb_track *track) {
    return cb_given(track->formula) && cb_starts_with(track->formula, CB_STAGE_FORMULA);
}

static bool match_pair(search *all, pair *one, const cb_scan *scan, cb_diag *diag) {
    if (one->from == FROM_STAGES) {
        draw_line(&one->curve, one->line);
    } else if (one->from == FROM_KERNEL &&
               !read_clock_changes(all, scan->range.end_ns, &one->curve, diag)) {
        return false;
    }
    one->absent = one->curve.spans.count == 0;
    one->curve.continuous = one->from == FROM_KERNEL || from_stages(one->other);
    cb_curve own = {.continuous = from_stages(&one->own->track)};
    draw_line(&own, cb_track_line(&all->source->set, one->own));
    const bool ok = cb_curve_align(&one->curve, &own, &one->match) || cb_fail_memory(diag);
    cb_curve_free(&own);
    cb_curve_free(&one->curve);
    return ok;
}

static void name_pair(cb_buf *out, const pair *one) {
    cb_escape_line(out, one->own->track.name);
    cb_buf_puts(out, " against ");
    cb_escape_line(out, one->other->name);
    cb_buf_puts(out, one->from == FROM_STAGES ? " from stages" : "");
    if (one->through != NULL) {
        cb_buf_puts(out, " from ");
        cb_escape_line(out, one->through->name);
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
                      ": periodic or ambiguous, with correlations of %.2f and %.2f at "
                      "different offsets\n",
                      match->correlation, match->rival);
        break;
    case CB_CURVE_BLURRED:
        cb_buf_puts(out, ": related, but too smooth for its noise to give one offset\n");
        break;
    }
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
            llabs(one->match.offset_ns - best->match.offset_ns) >
                one->match.uncertainty_ns + best->match.uncertainty_ns) {
            return NULL;
        }
    }
    return best;
}

static void conclude(const search *all, cb_arena *arena, cb_alignment_record *found,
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
    const int64_t inherited_ns =
        best->through != NULL ? cb_window_clamp(best->through->alignment.uncertainty_ns) : 0;
    *found = (cb_alignment_record){
        .how = "signal",
        .offset_ns = best->match.offset_ns,
        .uncertainty_ns = inherited_ns < 0 ? -1 : best->match.uncertainty_ns + inherited_ns,
        .detail = cb_arena_text(arena, cb_buf_text(&detail)),
    };
    cb_buf_free(&detail);
}

static bool has_gpu_metric(const cb_track_set *set) {
    for (size_t i = 0; i < set->tracks.count; i++) {
        if (set->tracks.items[i].track.unified && set->tracks.items[i].track.on_gpu) {
            return true;
        }
    }
    return false;
}

bool cb_find_signal_offset(cb_source *source, const cb_align_target *target,
                           cb_alignment_record *found, cb_buf *why_not, cb_diag *diag) {
    cb_normalize_options options = *target->normalize;
    options.vendor_tracks = CB_VENDOR_TRACKS_ALL;
    const cb_stage_context context = {options.catalog, options.hints->vendor, NULL};
    search all = {.source = source,
                  .varies = cb_arena_alloc(&source->arena, source->set.tracks.count, sizeof(bool))};
    if (all.varies == NULL) {
        return cb_fail_memory(diag);
    }
    cb_track_set stages = {0};
    cb_normalizer *normalizer = cb_normalizer_new(target->scan, &options, diag);
    bool ok =
        normalizer != NULL && (!has_gpu_metric(&source->set) ||
                               cb_add_trace_stage_load(&stages, &context, target->scan, diag));
    if (ok) {
        choose_pairs(&all, cb_normalizer_tracks(normalizer), &stages);
        const cb_row_sink sink = {on_row, all.reads_kernel ? on_packet : NULL, &all};
        ok = all.count == 0 || cb_normalizer_run(normalizer, &sink, diag);
    }
    for (size_t i = 0; i < all.count; i++) {
        ok = ok && match_pair(&all, &all.pairs[i], target->scan, diag);
        cb_curve_free(&all.pairs[i].curve);
    }
    if (ok) {
        conclude(&all, &source->arena, found, why_not);
    }
    cb_sorter_free(&all.clock_changes);
    cb_track_set_free(&stages);
    cb_normalizer_free(normalizer);
    return ok;
}
