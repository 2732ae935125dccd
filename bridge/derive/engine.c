#include "bridge/derive/engine.h"

#include "bridge/derive/intervals.h"
#include "bridge/derive/resample.h"

#include <stdlib.h>
#include <string.h>

/* Samples that wait for those of a slower or later input, in all and for each input. */
enum { MOST_QUEUED = 1 << 18, LEAST_QUEUED = 64 };
/* Means need no more than the first rows, and then a few that no frame rate is in step with. */
enum { CHECKED_ROWS = 4096, CHECK_STRIDE = 61 };

typedef struct {
    cb_place place;
    bool amounts;
    cb_sample_queue queue;
} input;

typedef struct {
    size_t at; /* among the block's tracks */
    cb_program program;
} formula;

/* The tracks whose inputs are in the same sampling groups, and which so share their rows. */
typedef struct {
    size_t first, count;
    CB_LIST(uint32_t) groups; /* ascending */
    CB_VEC(formula) formulas;
    CB_VEC(cb_check_formula) checks; /* those that are settled go to the end */
    size_t open_checks, watching;    /* the latter are open, and look at every row */
    /* With several groups, rows follow the input `pace`, to which the others are resampled. */
    CB_VEC(input) inputs;
    size_t pace;
    double *gathered;
    uint64_t rows;
} block;

typedef struct {
    cb_intervals intervals;
    cb_engine *engine;
    CB_VEC(size_t) blocks;
} group;

typedef struct {
    uint32_t column;
    double factor, min, max;
} scaling;

struct cb_engine {
    const cb_counters *counters;
    group *groups;
    bool *needed;
    CB_VEC(block) blocks;
    size_t count, most_queued;
    /* By track: */
    cb_track **tracks;
    scaling *scalings;
    double *results;

    const cb_sink *sink;
    cb_diag *diag;
    cb_arena arena;
};

/* ---- Laying the tracks out ---- */

static int ascending(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* SIZE_MAX without memory. */
static size_t find_block(cb_engine *self, cb_map *index, const cb_place *places,
                         const uint32_t *specs, size_t inputs) {
    uint32_t *groups = cb_arena_alloc(&self->arena, inputs, sizeof *groups);
    if (groups == NULL) {
        return SIZE_MAX;
    }
    for (size_t i = 0; i < inputs; i++) {
        groups[i] = places[specs[i]].group;
    }
    cb_sort(groups, inputs, sizeof *groups, ascending);
    size_t count = 1, at = self->blocks.count;
    for (size_t i = 1; i < inputs; i++) {
        groups[count] = groups[i];
        count += groups[i] != groups[count - 1];
    }
    if (cb_map_get(index, groups, count * sizeof *groups, &at)) {
        return at;
    }
    bool ok = CB_PUSH(self->blocks, (block){.groups = {groups, count}}) &&
              cb_map_put(index, groups, count * sizeof *groups, at);
    for (size_t i = 0; ok && i < count; i++) {
        self->needed[groups[i]] = true;
        ok = CB_PUSH(self->groups[groups[i]].blocks, at);
    }
    return ok ? at : SIZE_MAX;
}

/* The slowest input sets the pace. One that reports only its changes has none. */
static int64_t slowness(const cb_engine *self, const input *each) {
    const cb_sampling *sampling = &self->counters->groups.items[each->place.group].sampling;
    return sampling->gaps == CB_GAPS_NEVER ? -1 : sampling->period_ns;
}

static bool outpaces(const cb_engine *self, const input *a, const input *b) {
    return slowness(self, a) != slowness(self, b) ? slowness(self, a) > slowness(self, b)
                                                  : a->place.group < b->place.group;
}

/* Where the spec's value is, among those that the block's formulas run on. */
static uint32_t column_of(cb_engine *self, block *into, const cb_counter_set *set, uint32_t spec) {
    const cb_place place = set->places[spec];
    if (into->groups.count == 1) {
        return place.column;
    }
    uint32_t at = 0;
    while (at < into->inputs.count &&
           memcmp(&into->inputs.items[at].place, &place, sizeof place) != 0) {
        at++;
    }
    const cb_reading reading = set->plan->matches.items[spec].reading;
    const input added = {place, reading == CB_READING_COUNT || reading == CB_READING_CUMULATIVE,
                         .queue = {.first = 0}};
    if (at < into->inputs.count) {
        return at;
    }
    if (!CB_PUSH(into->inputs, added)) {
        self->arena.failed = true;
    } else if (outpaces(self, &added, &into->inputs.items[into->pace])) {
        into->pace = at;
    }
    return at;
}

static cb_program renumber(cb_engine *self, block *into, const cb_counter_set *set,
                           const cb_program *program) {
    cb_op *ops = cb_arena_copy(&self->arena, program->ops.items, program->ops.count, sizeof *ops);
    for (size_t i = 0; ops != NULL && i < program->ops.count; i++) {
        ops[i].input = ops[i].code == CB_OP_INPUT ? column_of(self, into, set, ops[i].input) : 0;
    }
    return (cb_program){.ops = {ops, program->ops.count}};
}

static void place_track(cb_engine *self, block *into, cb_derived_track *item) {
    const cb_program *program = &item->program;
    const size_t at = into->count++;
    scaling *scale = &self->scalings[into->first + at];
    self->tracks[into->first + at] = &item->track;
    item->track.row = (uint32_t)into->first + 1;
    *scale = (scaling){0, 1, item->track.min, item->track.max};
    if (item->set == NULL) {
        scale->column = item->place.column;
    } else if (program->direct) {
        scale->column = column_of(self, into, item->set, program->input);
        scale->factor = program->factor;
    } else {
        const formula added = {at, renumber(self, into, item->set, program)};
        self->arena.failed |= !CB_PUSH(into->formulas, added);
    }
}

/* A verdict must not depend on which of a set's tracks are asked for. */
static bool place_checks(cb_engine *self, cb_map *index, cb_derived_track *const *tracks,
                         const cb_checks *checks) {
    const cb_counter_set *sets = self->counters->sets.items;
    bool *in_use = cb_arena_alloc(&self->arena, self->counters->sets.count, sizeof *in_use);
    for (size_t i = 0; in_use != NULL && i < self->count; i++) {
        if (tracks[i]->set != NULL) {
            in_use[tracks[i]->set - sets] = true;
        }
    }
    bool ok = in_use != NULL;
    for (size_t i = 0; ok && checks != NULL && i < checks->formulas.count; i++) {
        cb_check_formula check = checks->formulas.items[i];
        const cb_counter_set *set = check.result->set;
        const size_t at = in_use[set - sets] ? find_block(self, index, set->places,
                                                          check.inputs.items, check.inputs.count)
                                             : SIZE_MAX;
        if (at != SIZE_MAX) {
            check.left = renumber(self, &self->blocks.items[at], set, &check.left);
            check.right = renumber(self, &self->blocks.items[at], set, &check.right);
        }
        ok = !in_use[set - sets] ||
             (at != SIZE_MAX && CB_PUSH(self->blocks.items[at].checks, check));
    }
    return ok;
}

static bool lay_out(cb_engine *self, cb_derived_track *const *tracks, const cb_checks *checks) {
    size_t *blocks = cb_arena_alloc(&self->arena, self->count, sizeof *blocks);
    cb_map index = {0};
    bool ok = !self->arena.failed;
    for (size_t i = 0; ok && i < self->count; i++) {
        const cb_derived_track *item = tracks[i];
        blocks[i] = item->set != NULL ? find_block(self, &index, item->set->places,
                                                   item->inputs.items, item->inputs.count)
                                      : find_block(self, &index, &item->place, &(uint32_t){0}, 1);
        ok = blocks[i] != SIZE_MAX && ++self->blocks.items[blocks[i]].count;
    }
    for (size_t i = 0, first = 0; i < self->blocks.count; i++) {
        block *each = &self->blocks.items[i];
        each->first = first;
        first += each->count;
        each->count = 0;
    }
    for (size_t i = 0; ok && !self->arena.failed && i < self->count; i++) {
        place_track(self, &self->blocks.items[blocks[i]], tracks[i]);
    }
    ok = ok && place_checks(self, &index, tracks, checks);
    cb_map_free(&index);
    size_t inputs = 1;
    for (size_t i = 0; i < self->blocks.count; i++) {
        block *each = &self->blocks.items[i];
        each->gathered = cb_arena_alloc(&self->arena, each->inputs.count, sizeof(double));
        inputs += each->inputs.count;
    }
    self->most_queued = MOST_QUEUED / inputs + LEAST_QUEUED;
    return ok && !self->arena.failed;
}

cb_engine *cb_engine_new(const cb_counters *counters, cb_derived_track *const *tracks, size_t count,
                         const cb_checks *checks) {
    cb_engine *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    cb_arena *arena = &self->arena;
    self->counters = counters;
    self->count = count;
    self->groups = cb_arena_alloc(arena, counters->groups.count, sizeof *self->groups);
    self->needed = cb_arena_alloc(arena, counters->groups.count, sizeof *self->needed);
    self->tracks = cb_arena_alloc(arena, count, sizeof *self->tracks);
    self->scalings = cb_arena_alloc(arena, count, sizeof *self->scalings);
    self->results = cb_arena_alloc(arena, count, sizeof *self->results);
    if (!lay_out(self, tracks, checks)) {
        cb_engine_free(self);
        return NULL;
    }
    return self;
}

cb_tracks cb_engine_tracks(const cb_engine *engine) {
    return (cb_tracks){(const cb_track *const *)engine->tracks, engine->count};
}

void cb_engine_free(cb_engine *engine) {
    if (engine == NULL) {
        return;
    }
    for (size_t i = 0; engine->groups != NULL && i < engine->counters->groups.count; i++) {
        free(engine->groups[i].blocks.items);
    }
    for (size_t i = 0; i < engine->blocks.count; i++) {
        const block *each = &engine->blocks.items[i];
        for (size_t k = 0; k < each->inputs.count; k++) {
            free(each->inputs.items[k].queue.samples.items);
        }
        free(each->inputs.items);
        free(each->formulas.items);
        free(each->checks.items);
    }
    free(engine->blocks.items);
    cb_arena_free(&engine->arena);
    free(engine);
}

/* ---- Running ---- */

static double note_unusual(cb_track *track, double value) {
    if (!isfinite(value)) {
        track->missing++;
        return NAN;
    }
    track->implausible++;
    return value;
}

static void run_checks(block *from, const cb_interval *interval, double seconds, bool all) {
    cb_check_formula *checks = from->checks.items;
    const double ns = (double)(interval->end_ns - interval->start_ns);
    for (size_t i = from->open_checks; i-- > 0;) {
        const cb_check_formula *check = &checks[i];
        if (!all && !check->until_nonzero) {
            continue;
        }
        const double left =
            check->left.ops.count > 0 ? cb_program_run(&check->left, interval->values, seconds) : 1;
        const double right = cb_program_run(&check->right, interval->values, seconds);
        if (!isnan(left + right)) {
            const double weight =
                ns * (from->rows < CHECKED_ROWS || check->until_nonzero ? 1 : CHECK_STRIDE);
            cb_check_add_row(&check->result->sums, left, check->until_nonzero ? fabs(right) : right,
                             weight);
        }
        if (check->until_nonzero && check->result->sums.right != 0) {
            const cb_check_formula settled = *check;
            checks[i] = checks[--from->open_checks];
            checks[from->open_checks] = settled;
            from->watching--;
        }
    }
}

/* Most tracks only scale a counter. All are scaled, in a loop without branches, and then those with
 * a formula get its result instead. */
static bool emit_row(cb_engine *self, block *from, const cb_interval *interval) {
    const scaling *scalings = self->scalings + from->first;
    const double *values = interval->values;
    double *results = self->results + from->first;
    const size_t count = from->count;
    for (size_t i = 0; i < count; i++) {
        results[i] = values[scalings[i].column] * scalings[i].factor;
    }
    const double seconds = interval->estimated ? NAN
                                               : (double)(interval->end_ns - interval->start_ns) /
                                                     1e9 * (1 + self->counters->drift);
    for (size_t i = 0; i < from->formulas.count; i++) {
        const formula *each = &from->formulas.items[i];
        results[each->at] = cb_program_run(&each->program, values, seconds);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(results[i] >= scalings[i].min && results[i] <= scalings[i].max)) {
            results[i] = note_unusual(self->tracks[from->first + i], results[i]);
        }
    }
    const bool checked = from->rows < CHECKED_ROWS || from->rows % CHECK_STRIDE == 0;
    if (from->open_checks > 0 && (checked || from->watching > 0)) {
        run_checks(from, interval, seconds, checked);
    }
    from->rows++;
    const cb_row row = {interval->start_ns, interval->end_ns, from->first, count, results};
    return count == 0 || self->sink->on_row == NULL ||
           self->sink->on_row(self->sink->user, &row, self->diag);
}

/* A row is due once every input has reached its end. */
static bool emit_due_rows(cb_engine *self, block *from, bool ended) {
    input *inputs = from->inputs.items;
    cb_sample_queue *pace = &inputs[from->pace].queue;
    bool ok = true;
    while (ok && pace->first < pace->samples.count) {
        const cb_queued_sample next = pace->samples.items[pace->first];
        const bool forced = ended || pace->samples.count - pace->first >= self->most_queued;
        for (size_t i = 0; !forced && i < from->inputs.count; i++) {
            if (inputs[i].queue.until_ns < next.range.end_ns) {
                return true;
            }
        }
        for (size_t i = 0; i < from->inputs.count; i++) {
            from->gathered[i] = cb_resample(&inputs[i].queue, next.range, inputs[i].amounts);
        }
        pace->first++;
        ok = emit_row(
            self, from,
            &(cb_interval){next.range.start_ns, next.range.end_ns, from->gathered, next.estimated});
    }
    return ok;
}

static bool queue_interval(cb_engine *self, block *into, size_t group_index,
                           const cb_interval *interval) {
    for (size_t i = 0; i < into->inputs.count; i++) {
        input *each = &into->inputs.items[i];
        if (each->place.group == group_index &&
            !cb_queue_sample(&each->queue,
                             (cb_queued_sample){{interval->start_ns, interval->end_ns},
                                                interval->values[each->place.column],
                                                interval->estimated},
                             self->most_queued)) {
            return cb_fail_memory(self->diag);
        }
    }
    return emit_due_rows(self, into, false);
}

static bool on_interval(void *user, const cb_interval *interval) {
    const group *from = user;
    cb_engine *self = from->engine;
    bool ok = true;
    for (size_t i = 0; ok && i < from->blocks.count; i++) {
        block *each = &self->blocks.items[from->blocks.items[i]];
        ok = each->groups.count == 1
                 ? emit_row(self, each, interval)
                 : queue_interval(self, each, (size_t)(from - self->groups), interval);
    }
    return ok;
}

static bool push(void *engine, uint32_t index, int64_t time_ns, const double *values,
                 bool follows_loss) {
    cb_engine *self = engine;
    return !self->needed[index] ||
           cb_intervals_push(&self->groups[index].intervals, time_ns, values, follows_loss);
}

static bool put(void *engine, uint32_t index, cb_range range, const double *values) {
    cb_engine *self = engine;
    return !self->needed[index] ||
           cb_intervals_put(&self->groups[index].intervals, range.start_ns, range.end_ns, values);
}

static bool finish(void *engine) {
    cb_engine *self = engine;
    bool ok = true;
    for (size_t i = 0; ok && i < self->counters->groups.count; i++) {
        ok = cb_intervals_finish(&self->groups[i].intervals);
        self->groups[i].intervals.started = false;
    }
    for (size_t i = 0; i < self->blocks.count; i++) {
        block *each = &self->blocks.items[i];
        ok = ok && (each->groups.count == 1 || emit_due_rows(self, each, true));
        for (size_t k = each->first; k < each->first + each->count; k++) {
            self->tracks[k]->values = each->rows - self->tracks[k]->missing;
        }
    }
    return ok;
}

bool cb_engine_start(cb_engine *self, const cb_sink *sink, cb_sample_sink *samples, cb_diag *diag) {
    self->sink = sink;
    self->diag = diag;
    *samples = (cb_sample_sink){push, put, finish, self, self->needed};
    for (size_t i = 0; i < self->counters->groups.count; i++) {
        group *each = &self->groups[i];
        each->engine = self;
        each->intervals.sampling = self->counters->groups.items[i].sampling;
        each->intervals.count = self->counters->groups.items[i].count;
        each->intervals.emit = on_interval;
        each->intervals.user = each;
        if (self->needed[i] && !cb_intervals_start(&each->intervals, &self->arena)) {
            return cb_fail_memory(diag);
        }
    }
    for (size_t i = 0; i < self->blocks.count; i++) {
        block *each = &self->blocks.items[i];
        each->rows = each->watching = 0;
        each->open_checks = each->checks.count;
        for (size_t k = 0; k < each->checks.count; k++) {
            each->checks.items[k].result->sums = (cb_check_sums){0};
            each->watching += each->checks.items[k].until_nonzero;
        }
        for (size_t k = 0; k < each->inputs.count; k++) {
            cb_sample_queue *queue = &each->inputs.items[k].queue;
            queue->first = queue->samples.count = 0;
            queue->until_ns = INT64_MIN;
        }
    }
    for (size_t i = 0; i < self->count; i++) {
        self->tracks[i]->values = self->tracks[i]->missing = self->tracks[i]->implausible = 0;
    }
    return true;
}

uint64_t cb_engine_gaps(const cb_engine *engine) {
    uint64_t gaps = 0;
    for (size_t i = 0; i < engine->counters->groups.count; i++) {
        gaps += engine->groups[i].intervals.gaps * engine->groups[i].intervals.count;
    }
    return gaps;
}
