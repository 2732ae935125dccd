#include "bridge/compare/comparison.h"

#include "base/map.h"
#include "base/range.h"
#include "base/text.h"
#include "catalog/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below these, a change is not worth a reader's time: with an interval that excludes 0, and with a
 * single run. Tests take no notice of them. */
static const double SURE_PERCENT = 1, UNSURE_PERCENT = 5;
/* Two targets this close are one frame rate, measured twice. */
static const double SAME_TARGET = 0.02;

/* What users feel, and what a frame or a pass costs. A rate per second is not here: it rises with
 * the frame rate. Of those with the same words, the first that both sides have is used. */
static const struct {
    const char *name, *words;
    bool more_is_better;
} HEADLINES[] = {{"frame_rate", "the frame rate", true},
                 {"frame.rate", "the frame rate", true},
                 {"jank_rate", "the share of janky frames", false},
                 {"frame_time.p95", "the 95th percentile of frame time", false},
                 {"stages.busy/frame", "GPU time per frame", false},
                 {"gpu.activity/frame", "GPU time per frame", false},
                 {"gpu.utilization/frame", "GPU time per frame", false},
                 {"frame.gpu.time", "GPU time per frame", false},
                 {"gpu.memory.read.throughput/frame", "bytes read per frame", false},
                 {"gpu.memory.write.throughput/frame", "bytes written per frame", false},
                 {"avg_gpu_rail_mw/frame", "GPU energy per frame", false}};

cb_comparison cb_comparison_start(const cb_catalog *catalog) {
    return (cb_comparison){.confidence = cb_threshold_value(catalog, "compare.confidence"),
                           .least_coverage = cb_threshold_value(catalog, "trend.coverage")};
}

void cb_comparison_warn(cb_comparison *all, const char *format, ...) {
    cb_buf text = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    const cb_strings known = {all->warnings.items, all->warnings.count};
    all->arena.failed |=
        text.failed || (!cb_strings_contain(known, cb_buf_text(&text)) &&
                        !CB_PUSH(all->warnings, cb_arena_text(&all->arena, cb_buf_text(&text))));
    cb_buf_free(&text);
}

typedef struct {
    const char *what, *unit;
    double low, high;
    const char *text; /* the first that is known */
    bool differs;
} condition;

static void see_number(condition *one, double value) {
    one->low = fmin(one->low, value);
    one->high = fmax(one->high, value);
}

static void see_text(condition *one, const char *text) {
    one->text = cb_given(one->text) ? one->text : text;
    one->differs |= cb_given(text) && !cb_equal(one->text, text);
}

static void check_conditions(cb_comparison *all, const cb_pairing *pair, bool one_device,
                             const cb_catalog *catalog) {
    condition config = {.what = "the capture config"}, build = {.what = "the Android build"},
              usb = {.what = "USB power"}, length = {"the duration", "s", NAN, NAN, NULL, false},
              refresh = {"the estimated refresh rate", "Hz", NAN, NAN, NULL, false},
              drawn = {"the share of time with frames", "%", NAN, NAN, NULL, false},
              heat = {"the temperature", "Cel", NAN, NAN, NULL, false};
    for (size_t i = 0; i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        see_text(&config, run->config_hash);
        see_text(&build, one_device ? run->build : "");
        see_text(&usb, run->usb_power);
        see_number(&length, run->duration_ms / 1e3);
        see_number(&refresh, run->refresh_hz);
        see_number(&drawn, run->frame_coverage * 100);
        see_number(&heat, run->hottest_cel);
    }
    length.differs = length.high / length.low - 1 > cb_threshold_value(catalog, "compare.duration");
    drawn.differs = drawn.high - drawn.low > 100 * cb_threshold_value(catalog, "compare.duration");
    refresh.differs =
        refresh.high / refresh.low - 1 > cb_threshold_value(catalog, "compare.refresh");
    heat.differs = heat.high - heat.low > cb_threshold_value(catalog, "compare.temperature");
    const condition list[] = {config, build, usb, length, drawn, refresh, heat};
    cb_buf text = {0};
    for (const condition *one = list; one < list + CB_COUNT_OF(list); one++) {
        if (one->differs) {
            cb_buf_join(&text, ", ", one->what);
            cb_buf_puts(&text, " differs");
        }
        if (one->differs && one->unit != NULL) {
            cb_buf_printf(&text, " (%s to %s)", cb_show(one->low, one->unit).text,
                          cb_show(one->high, one->unit).text);
        }
    }
    if (text.size > 0) {
        cb_comparison_warn(all, "%s: %s between runs; record them again under like conditions",
                           pair->title, cb_buf_text(&text));
    }
    cb_buf_free(&text);
}

bool cb_change_counts(const cb_change *change, size_t run) {
    const cb_quantity *first = change->first, *one = change->by_run[run];
    /* A vendor's counter can keep its name and change its unit. */
    return one != NULL && cb_equal(one->unit, first->unit) &&
           cb_equal(one->method, first->method) &&
           !(fabs(one->target_ms / first->target_ms - 1) > SAME_TARGET);
}

double cb_change_mean(const cb_change *change, cb_group group) {
    return change->runs[group].count > 0 ? change->runs[group].mean : NAN;
}

double cb_change_percent(const cb_change *change, double step) {
    return step == 0 ? 0 : step * (100 / fabs(cb_change_mean(change, CB_BEFORE)));
}

cb_shown cb_show_step(const cb_change *change, double step) {
    const double percent = cb_change_percent(change, step);
    if (isfinite(percent) && !cb_equal(change->first->unit, "Cel")) {
        return cb_show_change(percent);
    }
    cb_shown shown;
    snprintf(shown.text, sizeof shown.text, "%s%.90s", step > 0 ? "+" : "",
             cb_show_quantity(change->first, step).text);
    /* The step of a share is in points: with a % sign it would read as a relative change. */
    char *sign = strchr(shown.text, '%');
    if (sign != NULL) {
        memcpy(sign, "pp", sizeof "pp");
    }
    return shown;
}

/* False without memory. */
static bool add_quantity(cb_pairing *pair, cb_map *index, size_t run, const cb_quantity *quantity,
                         cb_arena *arena) {
    size_t at = pair->changes.count;
    if (!cb_map_get(index, quantity->name, strlen(quantity->name), &at)) {
        const cb_change fresh = {.first = quantity,
                                 .by_run = cb_arena_alloc(arena, pair->runs.count, sizeof(void *)),
                                 .coverage = NAN,
                                 .shared = NAN};
        if (fresh.by_run == NULL || !CB_PUSH(pair->changes, fresh) ||
            !cb_map_put(index, quantity->name, strlen(quantity->name), at)) {
            return false;
        }
    }
    cb_change *change = pair->changes.items != NULL ? &pair->changes.items[at] : NULL;
    if (change == NULL || change->by_run[run] != NULL) {
        return true;
    }
    change->by_run[run] = quantity;
    if (cb_change_counts(change, run)) {
        const cb_group group = pair->runs.items[run]->group;
        change->of[group] = quantity;
        change->coverage = fmin(change->coverage, quantity->coverage);
        change->shared = fmax(change->shared, quantity->shared);
        change->unreliable |= cb_given(quantity->fault);
        cb_runs_add(&change->runs[group], quantity->value);
    }
    return true;
}

static void measure(const cb_comparison *all, cb_change *change) {
    const double before = cb_change_mean(change, CB_BEFORE);
    const double step = cb_change_mean(change, CB_AFTER) - before;
    /* Rounding must not make a change of equal runs, whose interval has no width. */
    change->step = fabs(step) <= fabs(before) * 1e-12 ? 0 : step;
    change->margin =
        cb_welch_margin(change->runs[CB_BEFORE], change->runs[CB_AFTER], all->confidence);
    change->trusted =
        !isnan(step) && !change->unreliable && !(change->coverage < all->least_coverage);
    const double percent = fabs(cb_change_percent(change, change->step));
    change->moved = isnan(change->margin) ? percent >= UNSURE_PERCENT
                                          : percent >= SURE_PERCENT && fabs(step) > change->margin;
}

static void judge(cb_pairing *pair, cb_change *change, const char *words, bool more_is_better) {
    change->words = words;
    change->effect = !change->moved                         ? CB_EFFECT_UNCHANGED
                     : (change->step > 0) == more_is_better ? CB_EFFECT_BETTER
                                                            : CB_EFFECT_WORSE;
    pair->verdict = (cb_effect)(pair->verdict | change->effect);
}

/* A pass that every run of one side has, and none of the other, is a cost that came or went. */
static void judge_lone_pass(cb_pairing *pair, cb_change *change, cb_arena *arena) {
    static const char PREFIX[] = "pass.time [";
    const char *name = change->first->name;
    const bool is_new = change->runs[CB_BEFORE].count == 0;
    bool lone = cb_starts_with(name, PREFIX) && pair->run_count[CB_BEFORE] > 0 &&
                pair->run_count[CB_AFTER] > 0;
    for (size_t i = 0; lone && i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        lone = (run->group == CB_AFTER) == is_new
                   ? change->by_run[i] != NULL
                   : change->by_run[i] == NULL && run->lists_passes &&
                         run->rules_version == pair->rules_version;
    }
    if (lone) {
        change->words =
            cb_arena_printf(arena, "the pass %.*s is %s", (int)(strlen(name) - sizeof PREFIX),
                            name + strlen(PREFIX), is_new ? "new" : "gone");
        change->effect = is_new ? CB_EFFECT_WORSE : CB_EFFECT_BETTER;
        pair->verdict = (cb_effect)(pair->verdict | change->effect);
    }
}

static void find_changes(cb_comparison *all, cb_pairing *pair) {
    cb_map index = {0};
    for (size_t i = 0; i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        for (size_t j = 0; run->rules_version == pair->rules_version && j < run->quantities.count;
             j++) {
            const cb_quantity *quantity = &run->quantities.items[j];
            all->arena.failed |= (quantity->portable || !pair->cross_vendor) &&
                                 !add_quantity(pair, &index, i, quantity, &all->arena);
        }
    }
    for (size_t i = 0; i < pair->changes.count; i++) {
        cb_change *change = &pair->changes.items[i];
        measure(all, change);
        judge_lone_pass(pair, change, &all->arena);
        if (change->trusted && cb_given(change->first->cost)) {
            judge(pair, change, change->first->cost, false);
        }
    }
    const char *said = "";
    for (size_t i = 0, at = 0; pair->changes.count > 0 && i < CB_COUNT_OF(HEADLINES); i++) {
        if (!cb_equal(HEADLINES[i].words, said) &&
            cb_map_get(&index, HEADLINES[i].name, strlen(HEADLINES[i].name), &at) &&
            pair->changes.items[at].trusted) {
            judge(pair, &pair->changes.items[at], HEADLINES[i].words, HEADLINES[i].more_is_better);
            said = HEADLINES[i].words;
        }
    }
    cb_map_free(&index);
}

typedef struct {
    const char *name, *vendor;
    size_t runs[CB_GROUPS];
} device;

/* A run without counters has no vendor, and is still from the device of its name. */
static bool is_from(const cb_run *run, const device *known) {
    return cb_equal(run->device, known->name) &&
           (cb_equal(run->vendor, known->vendor) || !cb_given(run->vendor) ||
            !cb_given(known->vendor));
}

/* Both arrays have room for every run. Gives the number of devices. */
static size_t find_devices(const cb_comparison *all, device *devices, const device **device_of) {
    size_t count = 0;
    for (size_t i = 0; i < all->runs.count; i++) {
        const cb_run *run = &all->runs.items[i];
        device *found = devices;
        while (found < devices + count && !is_from(run, found)) {
            found++;
        }
        if (found == devices + count) {
            devices[count++] = (device){run->device, "", {0}};
        }
        found->vendor = cb_given(run->vendor) ? run->vendor : found->vendor;
        found->runs[run->group]++;
        device_of[i] = found;
    }
    return count;
}

static const char *title_of(cb_comparison *all, const device *named) {
    const char *name = cb_given(named->name) ? named->name : "unknown device";
    return cb_given(named->vendor) ? cb_arena_printf(&all->arena, "%s (%s)", name, named->vendor)
                                   : name;
}

static void pair_up(cb_comparison *all, const device *before, const device *after,
                    const device *const *device_of, const cb_catalog *catalog) {
    if (!CB_PUSH(all->pairings, (cb_pairing){0})) {
        all->arena.failed = true;
        return;
    }
    cb_pairing *pair = &all->pairings.items[all->pairings.count - 1];
    *pair = (cb_pairing){.title = title_of(all, before),
                         .devices = {before->name, after->name},
                         .cross_vendor = !cb_equal(before->vendor, after->vendor),
                         .run_count = {before->runs[CB_BEFORE], after->runs[CB_AFTER]}};
    for (size_t i = 0; i < all->runs.count; i++) {
        const cb_run *run = &all->runs.items[i];
        if (device_of[i] == (run->group == CB_BEFORE ? before : after)) {
            all->arena.failed |= !CB_PUSH(pair->runs, run);
            pair->rules_version = cb_later(pair->rules_version, run->rules_version);
        }
    }
    if (before != after) {
        pair->title =
            cb_arena_printf(&all->arena, "%s against %s", pair->title, title_of(all, after));
        cb_comparison_warn(all, "no device has runs on both sides, so different devices are "
                                "compared, and a difference is not the change's alone");
    } else if (pair->run_count[CB_BEFORE] == 0 || pair->run_count[CB_AFTER] == 0) {
        cb_comparison_warn(all, "%s: has no run %s the change, so nothing is compared for it",
                           pair->title,
                           cb_group_name(pair->run_count[CB_BEFORE] == 0 ? CB_BEFORE : CB_AFTER));
    } else if (!cb_given(before->name)) {
        cb_comparison_warn(all,
                           "the runs do not name their device, so they are taken to be from one");
    }
    if (pair->cross_vendor) {
        cb_comparison_warn(all, "across vendors only frames and unified metrics are compared");
    }
    check_conditions(all, pair, before == after, catalog);
    find_changes(all, pair);
}

/* Names the first of the runs that are concerned, and counts the rest. */
static void warn_of_runs(cb_comparison *all, bool (*concerns)(const cb_run *), const char *text) {
    const cb_run *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all->runs.count; i++) {
        if (concerns(&all->runs.items[i]) && count++ == 0) {
            first = &all->runs.items[i];
        }
    }
    if (first != NULL) {
        cb_comparison_warn(
            all, "%s%s: %s", first->trace,
            count > 1 ? cb_arena_printf(&all->arena, " and %zu more", count - 1) : "", text);
    }
}

static bool lost_data(const cb_run *run) { return run->data_loss; }
static bool has_old_rules(const cb_run *run) { return run->rules_version < CB_RULES_VERSION; }
static bool has_later_rules(const cb_run *run) { return run->rules_version > CB_RULES_VERSION; }

static void check_runs(cb_comparison *all) {
    warn_of_runs(all, lost_data, "lost data, so the numbers may be incomplete");
    warn_of_runs(all, has_old_rules,
                 "stored under older rules (rules_version), whose figures are never set against "
                 "new ones; run `cbridge report` on the trace again");
    warn_of_runs(all, has_later_rules, "stored under later rules (rules_version); update cbridge");
    for (size_t i = 0; i < all->runs.count; i++) {
        const cb_strings sources = all->runs.items[i].loose_sources;
        for (size_t j = 0; j < sources.count; j++) {
            cb_comparison_warn(all, "%s", sources.items[j]);
        }
    }
}

void cb_compare_runs(cb_comparison *all, const cb_catalog *catalog) {
    device *devices = cb_arena_alloc(&all->arena, all->runs.count, sizeof *devices);
    const device **device_of = cb_arena_alloc(&all->arena, all->runs.count, sizeof(device *));
    if (devices == NULL || device_of == NULL) {
        return;
    }
    check_runs(all);
    const size_t count = find_devices(all, devices, device_of);
    /* Two devices meet only when no device has runs on both sides. */
    bool paired = false;
    for (size_t i = 0; i < count; i++) {
        paired |= devices[i].runs[CB_BEFORE] > 0 && devices[i].runs[CB_AFTER] > 0;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (paired ? i == j : devices[i].runs[CB_BEFORE] > 0 && devices[j].runs[CB_AFTER] > 0) {
                pair_up(all, &devices[i], &devices[j], device_of, catalog);
            }
        }
    }
}

void cb_comparison_free(cb_comparison *all) {
    for (size_t i = 0; i < all->pairings.count; i++) {
        free(all->pairings.items[i].runs.items);
        free(all->pairings.items[i].changes.items);
    }
    free(all->runs.items);
    free(all->pairings.items);
    free(all->warnings.items);
    free(all->tests.items);
    cb_arena_free(&all->arena);
}
