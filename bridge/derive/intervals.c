#include "bridge/derive/intervals.h"

#include "base/range.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LIKE_PARTS = 4, JITTER_PARTS = 100 };

bool cb_intervals_start(cb_intervals *self, cb_arena *arena) {
    const cb_sampling *rule = &self->sampling;
    double *room = self->latest != NULL
                       ? self->latest
                       : cb_arena_alloc(arena, self->count * (CB_LIKE_STEPS + 2), sizeof *room);
    if (room == NULL) {
        return false;
    }
    const int64_t period_ns = cb_earlier(rule->period_ns, CB_TIME_MAX_NS / CB_GAP_STEPS);
    /* A running total holds all that happened, however long the step. */
    const int64_t longest_ns = rule->cumulative || rule->gaps >= CB_GAPS_NEVER ? INT64_MAX
                               : rule->gaps == CB_GAPS_BY_PERIOD ? period_ns + period_ns / 2
                                                                 : period_ns * CB_GAP_STEPS;
    *self = (cb_intervals){.sampling = *rule,
                           .count = self->count,
                           .emit = self->emit,
                           .user = self->user,
                           .longest_ns = cb_later(longest_ns, rule->longest_ns),
                           .latest = room,
                           .scratch = room + self->count,
                           .waiting = room + 2 * self->count};
    return true;
}

static bool emit(const cb_intervals *self, int64_t start_ns, int64_t end_ns, const double *values,
                 bool estimated) {
    return end_ns <= start_ns ||
           self->emit(self->user, &(cb_interval){start_ns, end_ns, values, estimated});
}

static bool emit_zeros(const cb_intervals *self, int64_t start_ns, int64_t end_ns) {
    return emit(self, start_ns, end_ns, memset(self->scratch, 0, self->count * sizeof(double)),
                false);
}

/* A sample with no neighbour on the side that it describes is as long as the usual one. */
static bool emit_usual(const cb_intervals *self, int64_t time_ns, const double *values,
                       bool surely) {
    const cb_sampling *rule = &self->sampling;
    const int64_t start_ns = rule->stamp == CB_STAMP_START ? time_ns : time_ns - rule->period_ns;
    return emit(self, start_ns, start_ns + rule->period_ns, values,
                !surely && rule->gaps != CB_GAPS_BY_PERIOD);
}

static bool all_zero(const double *values, size_t count) {
    while (count > 0 && values[count - 1] == 0) {
        count--;
    }
    return count == 0;
}

static void remember(cb_intervals *self, int64_t time_ns, const double *values) {
    const cb_sampling *rule = &self->sampling;
    self->earlier_steps[1] = self->earlier_steps[0];
    self->earlier_steps[0] = self->started ? time_ns - self->latest_ns : 0;
    self->latest_ns = time_ns;
    self->started = true;
    self->idle = rule->omits_zeros && all_zero(values, self->count);
    if (rule->cumulative || rule->stamp == CB_STAMP_START) {
        memcpy(self->latest, values, self->count * sizeof *values);
    }
}

/* A total that falls was reset, by an unknown amount. */
static const double *increases(const cb_intervals *self, const double *values) {
    for (size_t i = 0; i < self->count; i++) {
        self->scratch[i] = values[i] >= self->latest[i] ? values[i] - self->latest[i] : NAN;
    }
    return self->scratch;
}

static bool take_step(cb_intervals *self, int64_t time_ns, const double *values) {
    const bool ok = emit(self, self->latest_ns, time_ns,
                         self->sampling.cumulative                ? increases(self, values)
                         : self->sampling.stamp == CB_STAMP_START ? self->latest
                                                                  : values,
                         false);
    remember(self, time_ns, values);
    return ok;
}

static bool take_gap(cb_intervals *self, int64_t time_ns, const double *values) {
    const bool ok = self->sampling.stamp == CB_STAMP_START
                        ? emit_usual(self, self->latest_ns, self->latest, false)
                        : emit_usual(self, time_ns, values, false);
    self->gaps++;
    remember(self, time_ns, values);
    return ok;
}

/* The samples that were left out were zeros too. */
static bool take_idle_step(cb_intervals *self, int64_t time_ns, const double *values) {
    if (self->sampling.stamp == CB_STAMP_END && !all_zero(values, self->count)) {
        const int64_t idle_since_ns = self->latest_ns;
        self->latest_ns = time_ns - self->sampling.period_ns;
        if (!emit_zeros(self, idle_since_ns, self->latest_ns)) {
            return false;
        }
    }
    return take_step(self, time_ns, values);
}

static bool is_like(int64_t step_ns, int64_t model_ns) {
    return llabs(step_ns - model_ns) <= model_ns / LIKE_PARTS;
}

/* Once the series has `ended`, no sample waits any longer. */
static bool take_waiting(cb_intervals *self, bool ended) {
    bool ok = true;
    while (ok && self->waiting_count > 0) {
        const int64_t *times = self->waiting_ns, step_ns = times[0] - self->latest_ns;
        size_t before = 0, after = 0;
        while (before < CB_LIKE_STEPS - 1 && is_like(self->earlier_steps[before], step_ns)) {
            before++;
        }
        while (after + 1 < self->waiting_count &&
               is_like(times[after + 1] - times[after], step_ns)) {
            after++;
        }
        const bool by_median = self->sampling.gaps == CB_GAPS_BY_MEDIAN;
        const bool usual = step_ns <= self->longest_ns;
        if (self->idle && !usual) {
            ok = take_idle_step(self, times[0], self->waiting);
        } else if (usual || (by_median && before + after + 1 >= CB_LIKE_STEPS)) {
            ok = take_step(self, times[0], self->waiting);
        } else if (by_median && after + 1 == self->waiting_count && !ended) {
            break;
        } else {
            ok = take_gap(self, times[0], self->waiting);
        }
        const size_t left = --self->waiting_count;
        memmove(self->waiting_ns, times + 1, left * sizeof *times);
        memmove(self->waiting, self->waiting + self->count, left * self->count * sizeof(double));
    }
    return ok;
}

bool cb_intervals_push(cb_intervals *self, int64_t time_ns, const double *values,
                       bool follows_loss) {
    const cb_sampling *rule = &self->sampling;
    if (!self->started || follows_loss) {
        const bool reaches_back =
            !follows_loss && !rule->closed && !rule->cumulative && rule->stamp == CB_STAMP_END;
        const bool ok = take_waiting(self, true) &&
                        (!reaches_back || emit_usual(self, time_ns, values, rule->steady));
        remember(self, time_ns, values);
        return ok;
    }
    if (self->waiting_count == 0 && time_ns - self->latest_ns <= self->longest_ns) {
        return take_step(self, time_ns, values);
    }
    memcpy(self->waiting + self->waiting_count * self->count, values, self->count * sizeof *values);
    self->waiting_ns[self->waiting_count++] = time_ns;
    return take_waiting(self, false);
}

bool cb_intervals_put(cb_intervals *self, int64_t start_ns, int64_t end_ns, const double *values) {
    if (self->started && end_ns <= self->latest_ns) {
        return true;
    }
    /* Stamps and clock snapshots jitter, so a sliver between two samples is no time without one. */
    if (self->started && start_ns - self->latest_ns <= (end_ns - start_ns) / JITTER_PARTS) {
        start_ns = self->latest_ns;
    }
    const bool idles = self->started && self->sampling.gaps == CB_GAPS_ARE_IDLE;
    const bool ok = !idles || emit_zeros(self, self->latest_ns, start_ns);
    self->started = true;
    self->latest_ns = end_ns;
    return ok && emit(self, start_ns, end_ns, values, false);
}

bool cb_intervals_finish(cb_intervals *self) {
    const cb_sampling *rule = &self->sampling;
    if (!take_waiting(self, true)) {
        return false;
    }
    if (!self->started || rule->cumulative) {
        return true;
    }
    if (rule->gaps == CB_GAPS_ARE_IDLE ||
        (self->idle && rule->until_ns - self->latest_ns > self->longest_ns)) {
        return emit_zeros(self, self->latest_ns, rule->until_ns);
    }
    if (rule->stamp != CB_STAMP_START || rule->closed) {
        return true;
    }
    return rule->gaps == CB_GAPS_NEVER
               ? emit(self, self->latest_ns, rule->until_ns, self->latest, false)
               : emit_usual(self, self->latest_ns, self->latest, rule->steady);
}
