#include "bridge/compare/comparison.h"

#include "base/map.h"
#include "bridge/report/values.h"
#include "catalog/thresholds.h"

#include <math.h>
#include <stdlib.h>

#define SAY(all, ...) cb_arena_printf(&(all)->arena, __VA_ARGS__)
#define WARN(all, ...) warn_once((all), SAY(all, __VA_ARGS__))

static void warn_once(cb_comparison *all, const char *text) {
    all->arena.failed |=
        !cb_strings_contain((cb_strings){all->warnings.items, all->warnings.count}, text) &&
        !CB_PUSH(all->warnings, text);
}

typedef struct {
    double low, high;
} spread;

static void widen(spread *range, double value) {
    *range = (spread){fmin(range->low, value), fmax(range->high, value)};
}

static void check_spread(cb_comparison *all, const cb_pairing *pair, const char *what, spread range,
                         double allowed, const char *unit) {
    if (range.high - range.low > allowed) {
        WARN(all, "%s: %s differs between runs, from %s to %s", pair->title, what,
             cb_show(range.low, unit).text, cb_show(range.high, unit).text);
    }
}

/* `first` keeps the first text that is known. */
static void check_text(cb_comparison *all, const cb_pairing *pair, const char *what,
                       const char **first, const char *text) {
    *first = cb_given(*first) ? *first : text;
    if (cb_given(text) && !cb_equal(*first, text)) {
        WARN(all, "%s: %s differs between runs", pair->title, what);
    }
}

static void check_conditions(cb_comparison *all, const cb_pairing *pair, bool one_device,
                             const cb_catalog *catalog) {
    spread duration = {NAN, NAN}, refresh = duration, heat = duration;
    const char *config = "", *usb = "", *build = "";
    for (size_t i = 0; i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        widen(&duration, run->duration_ms / 1e3);
        widen(&refresh, run->refresh_hz);
        widen(&heat, run->hottest_cel);
        check_text(all, pair, "the capture config", &config, run->config_hash);
        check_text(all, pair, "USB power", &usb, run->usb_power);
        if (one_device) {
            check_text(all, pair, "the Android build", &build, run->build);
        }
        if (run->data_loss) {
            WARN(all, "%s: lost data, so its numbers may be incomplete", run->trace);
        }
    }
    check_spread(all, pair, "the duration", duration,
                 duration.low * cb_threshold_value(catalog, "compare.duration"), "s");
    check_spread(all, pair, "the refresh rate", refresh,
                 refresh.low * cb_threshold_value(catalog, "compare.refresh"), "Hz");
    check_spread(all, pair, "the temperature", heat,
                 cb_threshold_value(catalog, "compare.temperature"), "Cel");
}

double cb_change_mean(const cb_change *change, cb_group group) {
    return change->runs[group].count > 0 ? change->runs[group].mean : NAN;
}

double cb_change_percent(const cb_change *change, double step) {
    return step == 0 ? 0 : step * (100 / fabs(cb_change_mean(change, CB_BEFORE)));
}

/* False without memory. */
static bool add_quantity(cb_pairing *pair, cb_map *index, const cb_quantity *quantity,
                         cb_group group) {
    const cb_change fresh = {quantity->name, quantity->unit, quantity->basis, .coverage = NAN};
    size_t at = pair->changes.count;
    if ((!cb_map_get(index, fresh.name, strlen(fresh.name), &at) &&
         (!CB_PUSH(pair->changes, fresh) ||
          !cb_map_put(index, fresh.name, strlen(fresh.name), at))) ||
        pair->changes.items == NULL) {
        return false;
    }
    cb_change *change = &pair->changes.items[at];
    /* A vendor's counter can keep its name and change its unit. */
    if (cb_equal(change->unit, quantity->unit)) {
        change->of[group] = quantity;
        change->coverage = fmin(change->coverage, quantity->coverage);
        change->unreliable |= quantity->unreliable;
        cb_runs_add(&change->runs[group], quantity->value);
    }
    return true;
}

static void find_changes(cb_comparison *all, cb_pairing *pair) {
    cb_map index = {0};
    for (size_t i = 0; i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        for (size_t j = 0; j < run->quantities.count; j++) {
            const cb_quantity *quantity = &run->quantities.items[j];
            all->arena.failed |= (quantity->portable || !pair->cross_vendor) &&
                                 !add_quantity(pair, &index, quantity, run->group);
        }
    }
    cb_map_free(&index);
    for (size_t i = 0; i < pair->changes.count; i++) {
        cb_change *change = &pair->changes.items[i];
        const double before = cb_change_mean(change, CB_BEFORE);
        const double step = cb_change_mean(change, CB_AFTER) - before;
        /* Rounding must not make a change of equal runs, whose interval has no width. */
        change->step = fabs(step) <= fabs(before) * 1e-12 ? 0 : step;
        change->margin =
            cb_welch_margin(change->runs[CB_BEFORE], change->runs[CB_AFTER], all->confidence);
    }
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
    return cb_given(named->vendor) ? SAY(all, "%s (%s)", name, named->vendor) : name;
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
        all->arena.failed |=
            device_of[i] == (run->group == CB_BEFORE ? before : after) && !CB_PUSH(pair->runs, run);
    }
    if (before != after) {
        pair->title = SAY(all, "%s against %s", pair->title, title_of(all, after));
        WARN(all, "%s: these are different devices, so a difference is not the change's alone%s",
             pair->title,
             pair->cross_vendor ? "; across vendors only frames and unified metrics are compared"
                                : "");
    } else if (pair->run_count[CB_BEFORE] == 0 || pair->run_count[CB_AFTER] == 0) {
        WARN(all, "%s: has no run %s the change, so nothing is compared for it", pair->title,
             cb_group_name(pair->run_count[CB_BEFORE] == 0 ? CB_BEFORE : CB_AFTER));
    }
    if (before == after && !cb_given(before->name)) {
        WARN(all, "%s: the traces do not name their device, so they are taken to be from one",
             pair->title);
    }
    check_conditions(all, pair, before == after, catalog);
    find_changes(all, pair);
}

void cb_compare_runs(cb_comparison *all, const cb_catalog *catalog) {
    device *devices = cb_arena_alloc(&all->arena, all->runs.count, sizeof *devices);
    const device **device_of = cb_arena_alloc(&all->arena, all->runs.count, sizeof(device *));
    if (devices == NULL || device_of == NULL) {
        return;
    }
    all->confidence = cb_threshold_value(catalog, "compare.confidence");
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
    free(all->pairings.items);
    free(all->warnings.items);
    free(all->tests.items);
    cb_arena_free(&all->arena);
}
