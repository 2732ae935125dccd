#include "bridge/compare/comparison.h"

#include "base/map.h"
#include "bridge/compare/significance.h"
#include "bridge/report/values.h"
#include "catalog/thresholds.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name, *vendor;
    size_t runs[CB_GROUPS];
} device;

typedef struct {
    const cb_run *runs;
    size_t count;
    const cb_catalog *catalog;
    size_t *device_of; /* by run */
    CB_VEC(device) devices;
    cJSON *comparisons, *warnings;
    cb_arena arena;
} comparer;

/* One comparison: the device of each group. */
typedef struct {
    size_t devices[CB_GROUPS];
    const char *title;
} pairing;

#define SAY(all, ...) cb_arena_printf(&(all)->arena, __VA_ARGS__)
#define WARN(all, ...) cb_json_append_once((all)->warnings, SAY(all, __VA_ARGS__))

/* A run without counters has no vendor, and is still from the device of its name. */
static bool is_from(const cb_run *run, const device *known) {
    return cb_equal(run->device, known->name) &&
           (cb_equal(run->vendor, known->vendor) || !cb_given(run->vendor) ||
            !cb_given(known->vendor));
}

static bool find_devices(comparer *all) {
    for (size_t i = 0; i < all->count; i++) {
        const cb_run *run = &all->runs[i];
        size_t at = 0;
        while (at < all->devices.count && !is_from(run, &all->devices.items[at])) {
            at++;
        }
        if (at == all->devices.count &&
            !CB_PUSH(all->devices, (device){run->device, run->vendor, {0}})) {
            return false;
        }
        device *found = &all->devices.items[at];
        found->vendor = cb_given(run->vendor) ? run->vendor : found->vendor;
        found->runs[run->group]++;
        all->device_of[i] = at;
    }
    return true;
}

static const char *title_of(comparer *all, size_t index) {
    const device *named = &all->devices.items[index];
    const char *name = cb_given(named->name) ? named->name : "unknown device";
    return cb_given(named->vendor) ? SAY(all, "%s (%s)", name, named->vendor) : name;
}

static bool takes_part(const comparer *all, const pairing *pair, size_t run) {
    return all->device_of[run] == pair->devices[all->runs[run].group];
}

typedef struct {
    double low, high;
} spread;

static void widen(spread *range, double value) {
    *range = (spread){fmin(range->low, value), fmax(range->high, value)};
}

static void check_spread(comparer *all, const pairing *pair, const char *what, spread range,
                         double allowed, const char *unit) {
    if (range.high - range.low > allowed) {
        WARN(all, "%s: %s differs between runs, from %s to %s", pair->title, what,
             cb_show(range.low, unit).text, cb_show(range.high, unit).text);
    }
}

/* `first` keeps the first text that is known. */
static void check_text(comparer *all, const pairing *pair, const char *what, const char **first,
                       const char *text) {
    *first = cb_given(*first) ? *first : text;
    if (cb_given(text) && !cb_equal(*first, text)) {
        WARN(all, "%s: %s differs between runs", pair->title, what);
    }
}

static void check_conditions(comparer *all, const pairing *pair) {
    spread duration = {NAN, NAN}, refresh = duration, heat = duration;
    const char *config = "", *usb = "", *build = "";
    for (size_t i = 0; i < all->count; i++) {
        const cb_run *run = &all->runs[i];
        if (!takes_part(all, pair, i)) {
            continue;
        }
        widen(&duration, run->duration_ms / 1e3);
        widen(&refresh, run->refresh_hz);
        widen(&heat, run->hottest_cel);
        check_text(all, pair, "the capture config", &config, run->config_hash);
        check_text(all, pair, "USB power", &usb, run->usb_power);
        if (pair->devices[CB_BEFORE] == pair->devices[CB_AFTER]) {
            check_text(all, pair, "the Android build", &build, run->build);
        }
        if (run->data_loss) {
            WARN(all, "%s: lost data, so its numbers may be incomplete", run->trace);
        }
    }
    check_spread(all, pair, "the duration", duration,
                 duration.low * cb_threshold_value(all->catalog, "compare.duration"), "s");
    check_spread(all, pair, "the refresh rate", refresh,
                 refresh.low * cb_threshold_value(all->catalog, "compare.refresh"), "Hz");
    check_spread(all, pair, "the temperature", heat,
                 cb_threshold_value(all->catalog, "compare.temperature"), "Cel");
}

typedef struct {
    const cb_quantity *first;
    const cb_quantity *of[CB_GROUPS]; /* NULL where the group has no value */
    cb_runs runs[CB_GROUPS];
    double coverage;
    bool unreliable;
} change;

static void put_group(const change *one, cb_group group, cJSON *json) {
    static const char *const KEYS[CB_GROUPS][5] = {
        {"before", "before_runs", "before_vendor", "before_fidelity", "before_caveat"},
        {"after", "after_runs", "after_vendor", "after_fidelity", "after_caveat"}};
    const cb_quantity *quantity = one->of[group];
    cb_json_add_number(json, KEYS[group][0], quantity != NULL ? one->runs[group].mean : NAN);
    cb_json_add_int(json, KEYS[group][1], (int64_t)one->runs[group].count);
    if (quantity != NULL && cb_given(quantity->fidelity)) {
        cb_json_add_text(json, KEYS[group][2], quantity->vendor);
        cb_json_add_text(json, KEYS[group][3], quantity->fidelity);
        cb_json_add_text(json, KEYS[group][4], quantity->caveat);
    }
}

static void put_change(const comparer *all, const change *one, cJSON *json) {
    const cb_runs before = one->runs[CB_BEFORE], after = one->runs[CB_AFTER];
    const double exact = before.count > 0 && after.count > 0 ? after.mean - before.mean : NAN;
    /* Rounding must not make a change of equal runs, whose interval has no width. */
    const double step = fabs(exact) <= fabs(before.mean) * 1e-12 ? 0 : exact;
    const double margin =
        cb_welch_margin(before, after, cb_threshold_value(all->catalog, "compare.confidence"));
    const double percent = 100 / fabs(before.mean);
    cb_json_add_text(json, "unit", one->first->unit);
    cb_json_add_text(json, "basis", one->first->basis);
    put_group(one, CB_BEFORE, json);
    put_group(one, CB_AFTER, json);
    cb_json_add_number(json, "change", step);
    cb_json_add_number(json, "change_percent", step == 0 ? 0 : step * percent);
    cb_json_add_number(json, "ci_low", step - margin);
    cb_json_add_number(json, "ci_high", step + margin);
    cb_json_add_number(json, "ci_low_percent", (step - margin) * percent);
    cb_json_add_number(json, "ci_high_percent", (step + margin) * percent);
    cb_json_add_number(json, "coverage", one->coverage);
    cJSON_AddBoolToObject(json, "unreliable", one->unreliable);
}

typedef struct {
    CB_VEC(change) list;
    cb_map index;
} change_table;

static bool add_quantity(change_table *table, const cb_quantity *quantity, cb_group group) {
    size_t at = table->list.count;
    if (!cb_map_get(&table->index, quantity->name, strlen(quantity->name), &at) &&
        (!CB_PUSH(table->list, (change){.first = quantity, .coverage = NAN}) ||
         !cb_map_put(&table->index, quantity->name, strlen(quantity->name), at))) {
        return false;
    }
    if (table->list.items == NULL) {
        return false;
    }
    change *one = &table->list.items[at];
    /* A vendor's counter can keep its name and change its unit. */
    if (cb_equal(one->first->unit, quantity->unit)) {
        one->of[group] = quantity;
        one->coverage = fmin(one->coverage, quantity->coverage);
        one->unreliable |= quantity->unreliable;
        cb_runs_add(&one->runs[group], quantity->value);
    }
    return true;
}

static void put_changes(comparer *all, const pairing *pair, bool portable_only, cJSON *json) {
    change_table table = {0};
    for (size_t i = 0; i < all->count; i++) {
        const cb_run *run = &all->runs[i];
        for (size_t j = 0; takes_part(all, pair, i) && j < run->quantities.count; j++) {
            const cb_quantity *quantity = &run->quantities.items[j];
            all->arena.failed |= (quantity->portable || !portable_only) &&
                                 !add_quantity(&table, quantity, run->group);
        }
    }
    for (size_t i = 0; i < table.list.count; i++) {
        const change *one = &table.list.items[i];
        put_change(all, one, cJSON_AddObjectToObject(json, one->first->name));
    }
    free(table.list.items);
    cb_map_free(&table.index);
}

static void compare_pair(comparer *all, size_t before, size_t after) {
    const device *first = &all->devices.items[before], *second = &all->devices.items[after];
    const bool across = !cb_equal(first->vendor, second->vendor);
    const pairing pair = {
        {before, after},
        before == after ? title_of(all, before)
                        : SAY(all, "%s against %s", title_of(all, before), title_of(all, after))};
    cJSON *json = cb_json_append_object(all->comparisons);
    cb_json_add_text(json, "title", pair.title);
    cb_json_add_text(json, "before_device", first->name);
    cb_json_add_text(json, "after_device", second->name);
    cJSON_AddBoolToObject(json, "cross_vendor", across);
    cb_json_add_int(json, "before_runs", (int64_t)first->runs[CB_BEFORE]);
    cb_json_add_int(json, "after_runs", (int64_t)second->runs[CB_AFTER]);
    put_changes(all, &pair, across, cJSON_AddObjectToObject(json, "changes"));
    if (before != after) {
        WARN(all, "%s: these are different devices, so a difference is not the change's alone%s",
             pair.title,
             across ? "; across vendors only frames and unified metrics are compared" : "");
    } else if (first->runs[CB_BEFORE] == 0 || first->runs[CB_AFTER] == 0) {
        WARN(all, "%s: has no run %s the change, so nothing is compared for it", pair.title,
             cb_group_name(first->runs[CB_BEFORE] == 0 ? CB_BEFORE : CB_AFTER));
    }
    if (before == after && !cb_given(first->name)) {
        WARN(all, "%s: the traces do not name their device, so they are taken to be from one",
             pair.title);
    }
    check_conditions(all, &pair);
}

/* Two devices meet only when no device has runs on both sides. */
static void compare_devices(comparer *all) {
    const device *devices = all->devices.items;
    bool paired = false;
    for (size_t i = 0; i < all->devices.count; i++) {
        paired |= devices[i].runs[CB_BEFORE] > 0 && devices[i].runs[CB_AFTER] > 0;
    }
    for (size_t i = 0; i < all->devices.count; i++) {
        for (size_t j = 0; j < all->devices.count; j++) {
            if (paired ? i == j : devices[i].runs[CB_BEFORE] > 0 && devices[j].runs[CB_AFTER] > 0) {
                compare_pair(all, i, j);
            }
        }
    }
}

bool cb_compare_runs(const cb_run *runs, size_t count, const cb_catalog *catalog, cJSON *result,
                     cb_diag *diag) {
    comparer all = {.runs = runs, .count = count, .catalog = catalog};
    cb_json_add_number(result, "confidence_percent",
                       cb_threshold_value(catalog, "compare.confidence") * 100);
    all.comparisons = cJSON_AddArrayToObject(result, "comparisons");
    all.warnings = cJSON_AddArrayToObject(result, "warnings");
    all.device_of = cb_arena_alloc(&all.arena, count, sizeof *all.device_of);
    bool ok = all.comparisons != NULL && all.device_of != NULL && find_devices(&all);
    if (ok) {
        compare_devices(&all);
    }
    ok = ok && !all.arena.failed;
    free(all.devices.items);
    cb_arena_free(&all.arena);
    return ok || cb_fail_memory(diag);
}
