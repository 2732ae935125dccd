/* Signal alignment on seeded synthetic loads, whose true offset is known. */
#include "tests/support/testing.h"

#include "bridge/align/curve.h"

#include <math.h>
#include <stdlib.h>

enum { MS = 1000000, WORLD_MS = 30000, SEEDS = 12 };
static const int64_t BOOT_NS = INT64_C(1316796900000000);

typedef enum {
    STEPS,
    GRID_STEPS,
    WALK,
    BURSTS,
    FRAMES,
    SQUARE,
    SINE,
    STEADY,
    ONE_BURST,
    HISS,
    CLOCK
} shape;

static uint64_t random_state;
static double world[WORLD_MS]; /* the true load in each millisecond */

static double uniform(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(random_state >> 11) + 0.5) / 9007199254740992.0;
}

static double gaussian(void) {
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static void seed(int number) { random_state = (uint64_t)number * 0x9e3779b97f4a7c15U; }

static void make_world(shape kind) {
    double level = 50, period = 150 + 700 * uniform();
    for (int ms = 0; ms < WORLD_MS; ms++) {
        if ((kind == GRID_STEPS && ms % 200 == 0) ||
            ((kind == STEPS || kind == FRAMES) && uniform() < 1.0 / 250)) {
            level = 10 + 80 * uniform();
        } else if (kind == WALK) {
            level += gaussian() - (level - 50) / 1000;
        } else if (kind == BURSTS) {
            level = uniform() < (level > 50 ? 1.0 / 100 : 1.0 / 400) ? 100 - level : level;
            level = level > 50 ? 95 : 5;
        } else if (kind == SQUARE) {
            level = fmod(ms, period) < period / 3 ? 90 : 10;
        } else if (kind == SINE) {
            level = 50 + 40 * sin(2 * M_PI * ms / period);
        } else if (kind == CLOCK) {
            level = ms % 100 == 0 && uniform() < 0.5 ? 150 * floor(2 + 4 * uniform()) : level;
        } else if (kind == HISS) {
            level = ms % 10 == 0 ? 100 * uniform() : level;
        } else if (kind == ONE_BURST) {
            level = ms > 12000 && ms < 12300 ? 95 : 5;
        }
        world[ms] = kind != FRAMES ? level : fmod(ms, 16.667) < level / 6 ? 100 : 0;
    }
}

typedef struct {
    int from_ms, to_ms, period_ms;
    double noise;
} recording;

static cb_curve record(recording how, int64_t zero_ns) {
    cb_curve signal = {0};
    for (int ms = how.from_ms; ms + how.period_ms <= how.to_ms; ms += how.period_ms) {
        double sum = 0;
        for (int i = 0; i < how.period_ms; i++) {
            sum += world[ms + i];
        }
        cb_curve_add(&signal, zero_ns + (int64_t)ms * MS,
                     zero_ns + (int64_t)(ms + how.period_ms) * MS,
                     sum / how.period_ms + how.noise * gaussian());
    }
    return signal;
}

/* The export counts from its own start. Gives the match, with its offset's error as the offset. */
static cb_curve_match align(shape kind, bool same_run, recording trace, recording other) {
    make_world(kind);
    cb_curve fixed = record(trace, BOOT_NS);
    if (!same_run) {
        make_world(kind);
    }
    cb_curve moving = record(other, -(int64_t)other.from_ms * MS);
    cb_curve_match match;
    assert_true(cb_curve_align(&fixed, &moving, &match));
    match.offset_ns -= BOOT_NS + (int64_t)other.from_ms * MS;
    cb_curve_free(&fixed);
    cb_curve_free(&moving);
    return match;
}

static const recording TRACE = {5000, 20000, 1, 8};

static recording export_of(int period_ms) {
    int from_ms = 3000 + (int)(6000 * uniform());
    return (recording){from_ms, from_ms + 12000, period_ms, 4};
}

static void lands_within_one_export_sample(void **state) {
    (void)state;
    static const shape shapes[] = {STEPS, GRID_STEPS, WALK, BURSTS, FRAMES};
    static const int periods_ms[] = {10, 20, 50};
    for (int run = 0; run < 5 * SEEDS; run++) {
        seed(run);
        recording other = export_of(periods_ms[run % 3]);
        cb_curve_match match = align(shapes[run % 5], true, TRACE, other);
        assert_int_equal(match.verdict, CB_CURVE_MATCHED);
        assert_true(llabs(match.offset_ns) <= (int64_t)other.period_ms * MS);
        assert_true(llabs(match.offset_ns) <= match.uncertainty_ns);
    }
}

static void lands_when_the_export_is_finer_and_longer(void **state) {
    (void)state;
    for (int run = 0; run < SEEDS; run++) {
        seed(run);
        cb_curve_match match =
            align(STEPS, true, (recording){9003, 21000, 40, 2}, (recording){0, 30000, 10, 4});
        assert_int_equal(match.verdict, CB_CURVE_MATCHED);
        assert_true(llabs(match.offset_ns) <= (int64_t)10 * MS);
    }
}

static void refuses_another_run(void **state) {
    (void)state;
    static const shape shapes[] = {STEPS, GRID_STEPS, WALK, BURSTS, FRAMES, STEADY, ONE_BURST};
    for (int run = 0; run < 7 * SEEDS; run++) {
        seed(run);
        cb_curve_match match = align(shapes[run % 7], false, TRACE, export_of(run % 2 ? 20 : 100));
        assert_int_not_equal(match.verdict, CB_CURVE_MATCHED);
    }
}

static void refuses_a_flat_signal(void **state) {
    (void)state;
    seed(1);
    assert_int_equal(align(STEADY, true, TRACE, (recording){6000, 9000, 10, 0}).verdict,
                     CB_CURVE_FLAT);
}

static void refuses_a_periodic_signal(void **state) {
    (void)state;
    for (int run = 0; run < 2 * SEEDS; run++) {
        seed(run);
        recording trace = TRACE, other = export_of(20);
        if (run % 3 == 0) {
            trace.noise = other.noise = 0;
        }
        assert_int_equal(align(run % 2 ? SQUARE : SINE, true, trace, other).verdict,
                         CB_CURVE_PERIODIC);
    }
}

static void refuses_a_short_overlap(void **state) {
    (void)state;
    int explained = 0;
    for (int run = 0; run < SEEDS; run++) {
        seed(run);
        recording other = {run % 2 ? 17500 : 19500, 30000, 10, 1};
        cb_curve_verdict verdict = align(WALK, true, TRACE, other).verdict;
        assert_int_not_equal(verdict, CB_CURVE_MATCHED);
        explained += verdict == CB_CURVE_SHORT_OVERLAP;
    }
    assert_true(explained > 0);
    assert_int_equal(align(STEPS, true, TRACE, (recording){6000, 7000, 100, 0}).verdict,
                     CB_CURVE_TOO_FEW);
}

static void refuses_a_loop_whose_true_overlap_is_the_shorter_one(void **state) {
    (void)state;
    for (int run = 0; run < 2 * SEEDS; run++) {
        seed(run);
        make_world(run % 2 ? STEPS : WALK);
        for (int ms = 8000; ms < WORLD_MS; ms++) {
            world[ms] = world[ms - 8000];
        }
        cb_curve fixed = record((recording){0, 8000, 10, 2}, BOOT_NS);
        cb_curve moving = record((recording){6000, 14000, 50, 0.5}, 0);
        cb_curve_match match;
        assert_true(cb_curve_align(&fixed, &moving, &match));
        assert_int_not_equal(match.verdict, CB_CURVE_MATCHED);
        cb_curve_free(&fixed);
        cb_curve_free(&moving);
    }
}

static void lands_a_perfect_match_of_few_levels(void **state) {
    (void)state;
    for (int run = 0; run < SEEDS; run++) {
        seed(run);
        const cb_curve_match match =
            align(CLOCK, true, (recording){0, 20000, 1, 0}, (recording){5000, 12000, 10, 0});
        assert_int_equal(match.verdict, CB_CURVE_MATCHED);
        assert_true(match.drift == 0 && llabs(match.offset_ns) <= MS);
    }
}

/* The export's clock shows `pace` seconds for each true one. */
static void fits_drift_and_covers_the_error_at_both_ends(void **state) {
    (void)state;
    static const shape shapes[] = {STEPS, WALK, BURSTS, HISS};
    static const double paces[] = {0.984, 1.025, 0.999, 1.0003, 1.004};
    for (int run = 0; run < 40; run++) {
        seed(run);
        make_world(shapes[run % 4]);
        const double pace = paces[run % 5];
        const bool finer = run >= 20;
        cb_curve fixed = record((recording){4000, 26000, finer ? 40 : 2, 2}, BOOT_NS);
        cb_curve moving = record((recording){1000, 24000, finer ? 5 : 20, 2}, 0);
        for (size_t i = 0; i < moving.spans.count; i++) {
            cb_curve_span *span = &moving.spans.items[i];
            span->start_ns = llround((double)span->start_ns * pace);
            span->end_ns = llround((double)span->end_ns * pace);
        }
        cb_curve_match match;
        assert_true(cb_curve_align(&fixed, &moving, &match));
        assert_int_equal(match.verdict, CB_CURVE_MATCHED);
        assert_true(match.uncertainty_ns <= (int64_t)160 * MS);
        for (int true_ms = 1000; true_ms <= 24000; true_ms += 23000) {
            const double own = (double)true_ms * MS * pace;
            const double placed = own + (double)(match.offset_ns - BOOT_NS) +
                                  match.drift * (own - (double)match.origin_ns);
            assert_true(fabs(placed - (double)true_ms * MS) <= (double)match.uncertainty_ns);
        }
        cb_curve_free(&fixed);
        cb_curve_free(&moving);
    }
}

static void a_long_record_stays_bounded_and_still_lands(void **state) {
    (void)state;
    seed(7);
    cb_curve fixed = {0}, moving = {0};
    double level = 50, sum = 0;
    for (int64_t ms = 0; ms < 1000000; ms++) {
        level = uniform() < 1.0 / 300 ? 100 * uniform() : level;
        cb_curve_add(&fixed, BOOT_NS + ms * MS, BOOT_NS + (ms + 1) * MS, level + 5 * gaussian());
        sum += level;
        if (ms % 10 == 9 && ms > 400000 && ms < 460000) {
            cb_curve_add(&moving, (ms - 9) * MS, (ms + 1) * MS, sum / 10 + 3 * gaussian());
        }
        sum = ms % 10 == 9 ? 0 : sum;
    }
    assert_true(fixed.spans.count <= CB_CURVE_MAX_SPANS);
    cb_curve_match match;
    assert_true(cb_curve_align(&fixed, &moving, &match));
    assert_int_equal(match.verdict, CB_CURVE_MATCHED);
    assert_true(llabs(match.offset_ns - BOOT_NS) <= (int64_t)10 * MS);
    cb_curve_free(&fixed);
    cb_curve_free(&moving);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lands_within_one_export_sample),
        cmocka_unit_test(lands_when_the_export_is_finer_and_longer),
        cmocka_unit_test(refuses_another_run),
        cmocka_unit_test(refuses_a_flat_signal),
        cmocka_unit_test(refuses_a_periodic_signal),
        cmocka_unit_test(refuses_a_short_overlap),
        cmocka_unit_test(refuses_a_loop_whose_true_overlap_is_the_shorter_one),
        cmocka_unit_test(lands_a_perfect_match_of_few_levels),
        cmocka_unit_test(fits_drift_and_covers_the_error_at_both_ends),
        cmocka_unit_test(a_long_record_stays_bounded_and_still_lands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
