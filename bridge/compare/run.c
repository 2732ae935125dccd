#include "bridge/compare/run.h"

#include "bridge/report/values.h"
#include "catalog/thresholds.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    CB_VEC(cb_quantity) list;
    cb_arena *arena;
    double frame_rate, least_coverage;
    size_t sparse;
} builder;

static const char *copy(cb_arena *arena, const cJSON *object, const char *key) {
    return cb_arena_text(arena, cb_json_text(object, key));
}

static void add(builder *all, cb_quantity quantity) {
    all->arena->failed |= isfinite(quantity.value) && !CB_PUSH(all->list, quantity);
}

static cb_quantity plain(const char *name, const char *unit, double value, bool portable) {
    return (cb_quantity){name, unit, CB_BASIS_VALUE, value, NAN, false, portable, "", "", ""};
}

/* `per_second` is in `unit`. A rate seen for little of the window says little about its frames. */
static void add_per_frame(builder *all, cb_quantity rate, const char *unit, double per_second) {
    if (!(rate.coverage < all->least_coverage)) {
        rate.name = cb_arena_printf(all->arena, "%s/frame", rate.name);
        rate.unit = unit;
        rate.basis = CB_BASIS_PER_FRAME;
        rate.value = per_second / all->frame_rate;
        add(all, rate);
    }
}

static void add_frames(builder *all, const cJSON *app) {
    static const char *const RANKS[] = {"p50", "p90", "p95", "p99", "max", "mean"};
    add(all, plain("jank_rate", "1", cb_member_number(app, "jank_rate"), true));
    add(all, plain("frame_rate", "1/s", all->frame_rate, true));
    for (size_t i = 0; i < CB_COUNT_OF(RANKS); i++) {
        add(all, plain(cb_arena_printf(all->arena, "frame_time.%s", RANKS[i]), "s",
                       cb_member_number(cb_member(app, "frame_time_ms"), RANKS[i]) / 1e3, true));
    }
}

/* What a rate's unit counts: B for B/s, cycles for Hz. NULL for any other unit. */
static const char *amount_of(cb_arena *arena, const char *unit) {
    if (cb_equal(unit, "Hz")) {
        return "cycles";
    }
    return cb_ends_with(unit, "/s") ? cb_arena_span(arena, unit, strlen(unit) - 2) : NULL;
}

static void add_metric(builder *all, const cJSON *metric) {
    const char *kind = cb_json_text(metric, "kind"), *unit = copy(all->arena, metric, "unit");
    const bool ratio = cb_equal(kind, "ratio");
    const char *amount = cb_equal(kind, "rate") ? amount_of(all->arena, unit) : NULL;
    const cb_quantity quantity = {.name = cb_arena_text(all->arena, metric->string),
                                  .unit = unit,
                                  .basis = ratio            ? CB_BASIS_ACTIVE_MEAN
                                           : amount != NULL ? CB_BASIS_PER_SECOND
                                                            : CB_BASIS_MEAN,
                                  .value = cb_member_number(metric, ratio ? "active_mean" : "mean"),
                                  .coverage = cb_member_number(metric, "coverage"),
                                  .unreliable = cb_member_true(metric, "unreliable"),
                                  .portable = cb_member_true(metric, "unified"),
                                  .vendor = copy(all->arena, metric, "vendor"),
                                  .fidelity = copy(all->arena, metric, "fidelity"),
                                  .caveat = copy(all->arena, metric, "caveat")};
    all->sparse += quantity.coverage < all->least_coverage;
    add(all, quantity);
    if (amount != NULL) {
        add_per_frame(all, quantity, cb_arena_printf(all->arena, "%s/frame", amount),
                      quantity.value);
    } else if (cb_equal(kind, "share")) {
        add_per_frame(all, quantity, "s", quantity.value / 100);
    }
}

static void add_power(builder *all, const char *name, double mw, double coverage) {
    cb_quantity power = plain(name, "mW", mw, false);
    power.basis = CB_BASIS_PER_SECOND;
    power.coverage = coverage;
    add(all, power);
    add_per_frame(all, power, "mJ/frame", mw);
}

static void add_system(builder *all, const cJSON *report, const cb_run *run) {
    const cb_quantity busy = plain(
        "stages.busy", "%", cb_member_number(cb_member(report, "stages"), "busy_percent"), false);
    const cJSON *rail = NULL;
    add(all, busy);
    add_per_frame(all, busy, "s", busy.value / 100);
    add(all, plain("avg_gpu_rail_mw", "mW", run->gpu_rail_mw, false));
    add(all, plain("avg_display_rail_mw", "mW", run->display_rail_mw, false));
    add(all, plain("avg_battery_current_ua", "uA", run->battery_ua, false));
    if (run->battery_ua < 0 && !cb_equal(run->usb_power, "connected")) {
        add(all, plain("battery.drain", "uA", -run->battery_ua, false));
    }
    cJSON_ArrayForEach (rail, cb_member(report, "rails")) {
        all->sparse += cb_member_number(rail, "coverage") < all->least_coverage;
        add_power(all, cb_arena_printf(all->arena, "rail.%s", cb_json_text(rail, "raw_name")),
                  cb_member_number(rail, "avg_power_mw"), cb_member_number(rail, "coverage"));
    }
}

static const char *notes_on(const builder *all, const cJSON *report, const cb_run *run) {
    cb_buf notes = {0};
    if (!cb_equal(cb_json_text(report, "stats_quality_level"), "ok")) {
        cb_buf_printf(&notes, "trace health %s", cb_json_text(report, "stats_quality_level"));
    }
    if (all->sparse > 0) {
        cb_buf_join(&notes, "; ", "some signals cover little of the window");
    }
    if (cb_equal(run->usb_power, "connected")) {
        cb_buf_join(&notes, "; ", "charging skews battery current");
    }
    const char *text = cb_arena_text(all->arena, cb_buf_text(&notes));
    cb_buf_free(&notes);
    return text;
}

cb_run cb_run_of(const cJSON *report, cb_group group, const cb_catalog *catalog, cb_arena *arena) {
    const cJSON *frames = cb_member(report, "frames"), *app = cb_member(frames, "app"),
                *metric = NULL;
    const double hottest = cb_member_number(report, "hottest_zone_cel");
    cb_run run = {.group = group,
                  .trace = copy(arena, report, "trace"),
                  .device = copy(arena, report, "device"),
                  .vendor = copy(arena, report, "counter_vendor"),
                  .build = copy(arena, report, "android_build"),
                  .config_hash = copy(arena, report, "config_hash"),
                  .thermal_state = isnan(hottest) ? "" : copy(arena, report, "thermal_status"),
                  .usb_power = copy(arena, report, "usb_power_state"),
                  .duration_ms = cb_member_number(report, "window_length_ns") / 1e6,
                  .refresh_hz = cb_member_number(frames, "refresh_rate_hz"),
                  .hottest_cel = hottest,
                  .gpu_rail_mw = cb_member_number(report, "avg_gpu_rail_mw"),
                  .display_rail_mw = cb_member_number(report, "avg_display_rail_mw"),
                  .battery_ua = cb_member_number(report, "avg_battery_current_ua"),
                  .jank_rate = cb_member_number(app, "jank_rate"),
                  .frame_count = cb_member_number(report, "app_frame_count"),
                  .data_loss = cb_equal(cb_json_text(report, "stats_quality_level"), "data_loss")};
    builder all = {.arena = arena,
                   .frame_rate = cb_member_number(app, "presented") / run.duration_ms * 1e3,
                   .least_coverage = cb_threshold_value(catalog, "trend.coverage")};
    add_frames(&all, app);
    cJSON_ArrayForEach (metric, cb_member(report, "metrics")) {
        add_metric(&all, metric);
    }
    add_system(&all, report, &run);
    run.notes = notes_on(&all, report, &run);
    run.quantities.items =
        cb_arena_copy(arena, all.list.items, all.list.count, sizeof(cb_quantity));
    run.quantities.count = run.quantities.items != NULL ? all.list.count : 0;
    free(all.list.items);
    return run;
}
