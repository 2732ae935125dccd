#include "bridge/compare/run.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const cb_report_result *report;
    double least_coverage;
    cb_arena *arena;
    CB_VEC(cb_quantity) list;
    CB_VEC(const char *) loose_sources;
} builder;

static void add(builder *all, cb_quantity quantity) {
    all->arena->failed |= isfinite(quantity.value) && !CB_PUSH(all->list, quantity);
}

static cb_quantity plain(const char *name, const char *unit, double value, double coverage) {
    return (cb_quantity){.name = name,
                         .unit = unit,
                         .shown_unit = unit,
                         .cost = "",
                         .method = "",
                         .target_ms = NAN,
                         .value = value,
                         .coverage = coverage,
                         .shared = NAN,
                         .fault = "",
                         .vendor = "",
                         .fidelity = "",
                         .caveat = ""};
}

/* `per_second` is in `unit`. A rate seen for little of the window says little about its frames. */
static void add_per_frame(builder *all, cb_quantity rate, const char *unit, double per_second) {
    if (!(rate.coverage < all->least_coverage)) {
        rate.name = cb_arena_printf(all->arena, "%s/frame", rate.name);
        rate.unit = rate.shown_unit = unit;
        rate.basis = CB_BASIS_PER_FRAME;
        rate.cost = "";
        rate.value = per_second / all->report->frames.rate;
        rate.coverage = fmin(rate.coverage, all->report->frames.coverage);
        add(all, rate);
    }
}

/* Adds an amount in each second, and in each frame. */
static void add_rate(builder *all, cb_quantity rate, const char *amount) {
    rate.basis = CB_BASIS_PER_SECOND;
    add(all, rate);
    add_per_frame(all, rate, cb_arena_printf(all->arena, "%s/frame", amount), rate.value);
}

static void add_share(builder *all, cb_quantity share) {
    add(all, share);
    add_per_frame(all, share, "s", share.value / 100);
}

static void add_frames(builder *all) {
    const cb_frame_figures *frames = &all->report->frames;
    const cb_frame_times ms = frames->time_ms;
    const cb_quantity list[] = {plain("frame_rate", "1/s", frames->rate, NAN),
                                plain("jank_rate", "1", frames->jank_rate, NAN),
                                plain("frame_time.p50", "s", ms.p50 / 1e3, NAN),
                                plain("frame_time.p90", "s", ms.p90 / 1e3, NAN),
                                plain("frame_time.p95", "s", ms.p95 / 1e3, NAN),
                                plain("frame_time.p99", "s", ms.p99 / 1e3, NAN),
                                plain("frame_time.max", "s", ms.max / 1e3, NAN),
                                plain("frame_time.mean", "s", ms.mean / 1e3, NAN)};
    /* FrameTimeline times a frame's work; every other source, the step from frame to frame. */
    const char *method =
        cb_equal(frames->source, "frametimeline") ? "from FrameTimeline" : "from frame to frame";
    for (size_t i = 0; i < CB_COUNT_OF(list); i++) {
        cb_quantity quantity = list[i];
        quantity.coverage = frames->coverage;
        quantity.portable = true;
        quantity.method = i > 0 ? method : "";
        if (cb_equal(quantity.name, "jank_rate")) {
            quantity.target_ms = frames->target_ms;
            quantity.shown_unit = "%";
        }
        add(all, quantity);
    }
}

static cb_quantity quantity_of(cb_arena *arena, const cb_figure *figure) {
    cb_quantity quantity =
        plain(cb_arena_text(arena, figure->name), cb_arena_text(arena, figure->unit), figure->value,
              figure->coverage);
    quantity.basis = CB_BASIS_MEAN;
    if (cb_equal(figure->kind, "ratio")) {
        quantity.basis = figure->plain_mean ? CB_BASIS_MEAN : CB_BASIS_ACTIVE_MEAN;
        quantity.method =
            figure->plain_mean ? "with idle time, for want of a signal of load" : "while busy";
    }
    quantity.shown_unit = cb_unit_shown(quantity.unit, figure->kind);
    if (figure->unreliable) {
        quantity.fault = cb_given(figure->cause) ? cb_arena_text(arena, figure->cause)
                                                 : "it has many impossible values";
    }
    quantity.portable = figure->unified && figure->list <= CB_FIGURE_CLOCK;
    quantity.of_process = figure->list == CB_FIGURE_MEMORY || figure->list == CB_FIGURE_WORK;
    quantity.vendor = cb_arena_text(arena, figure->vendor);
    quantity.fidelity = cb_arena_text(arena, figure->fidelity);
    quantity.caveat = cb_arena_text(arena, figure->caveat);
    return quantity;
}

static void add_figure(builder *all, const cb_figure *figure) {
    cb_quantity quantity = quantity_of(all->arena, figure);
    const char *unit = quantity.unit;
    const bool rate = cb_equal(figure->kind, "rate") && !cb_starts_with(figure->name, "frame.");
    quantity.repeats = cb_equal(figure->name, "frame.rate") && isfinite(all->report->frames.rate);
    if (figure->list == CB_FIGURE_RAIL) {
        quantity.basis = CB_BASIS_PER_SECOND;
        add(all, quantity);
        quantity.value *= 1e3;
        quantity.unit = quantity.shown_unit = "mW";
        add_per_frame(all, quantity, "mJ/frame", quantity.value);
        quantity.name = cb_arena_printf(all->arena, "rail.%s", figure->instance);
        quantity.repeats = true;
        add_rate(all, quantity, "mJ");
    } else if (rate && cb_equal(unit, "Hz")) {
        add_rate(all, quantity, "cycles");
    } else if (rate && cb_ends_with(unit, "/s")) {
        add_rate(all, quantity, cb_arena_span(all->arena, unit, strlen(unit) - 2));
    } else if (cb_equal(figure->kind, "share")) {
        add_share(all, quantity);
    } else {
        add(all, quantity);
    }
}

static void note_source(builder *all, const cb_figure *figure) {
    const char *text = cb_arena_printf(all->arena, "%s: its place in time (%s) is assumed or loose",
                                       figure->source, figure->alignment);
    const cb_strings known = {all->loose_sources.items, all->loose_sources.count};
    all->arena->failed |= !cb_strings_contain(known, text) && !CB_PUSH(all->loose_sources, text);
}

/* A sum over some figures of a list is known no better than the least covered of them. */
static void add_total(builder *all, cb_figure_list list, cb_quantity total) {
    for (size_t i = 0; i < all->report->figures.count; i++) {
        const cb_figure *figure = &all->report->figures.items[i];
        if (figure->list == list && isfinite(figure->value)) {
            total.coverage = fmin(total.coverage, figure->coverage);
        }
    }
    total.repeats = cb_starts_with(total.name, "avg_");
    add(all, total);
    if (cb_equal(total.name, "avg_gpu_rail_mw")) {
        total.repeats = false;
        add_per_frame(all, total, "mJ/frame", total.value);
    }
}

static void add_totals(builder *all) {
    const cb_report_result *report = all->report;
    add_share(all, plain("stages.busy", "%", report->stages_busy_percent, report->stages_coverage));
    add_total(all, CB_FIGURE_RAIL, plain("avg_gpu_rail_mw", "mW", report->gpu_rail_mw, NAN));
    add_total(all, CB_FIGURE_RAIL,
              plain("avg_display_rail_mw", "mW", report->display_rail_mw, NAN));
    add_total(all, CB_FIGURE_BATTERY,
              plain("avg_battery_current_ua", "uA", report->battery_ua, NAN));
    if (report->battery_ua < 0 && !cb_equal(report->usb_power_state, "connected")) {
        add_total(all, CB_FIGURE_BATTERY, plain("battery.drain", "uA", -report->battery_ua, NAN));
    }
}

static void add_span_metric(builder *all, const cb_breakdown_metric *metric, const char *group,
                            const char *word, double coverage) {
    cb_arena *arena = all->arena;
    const bool amount = cb_given(metric->total_unit);
    cb_quantity quantity =
        plain(cb_arena_printf(arena, "%s [%s]/%s", metric->name, group, word),
              cb_arena_text(arena, amount ? metric->total_unit : metric->unit),
              amount ? metric->per_span : metric->mean, fmin(metric->coverage, coverage));
    quantity.basis = amount ? CB_BASIS_PER_SPAN : CB_BASIS_MEAN;
    quantity.shared = metric->shared;
    quantity.fault = metric->unreliable ? "its track fails a check" : "";
    if (cb_equal(metric->name, "gpu.memory.read.throughput")) {
        quantity.cost = cb_arena_printf(arena, "bytes read by %s", group);
    } else if (cb_equal(metric->name, "gpu.memory.write.throughput")) {
        quantity.cost = cb_arena_printf(arena, "bytes written by %s", group);
    }
    add(all, quantity);
}

/* Each figure is of one pass, frame or marker. A pass may also come to run more often. */
static void add_span_group(builder *all, const cb_breakdown_group *group) {
    const cb_report_result *report = all->report;
    cb_arena *arena = all->arena;
    const bool pass = cb_equal(report->breakdown_by, "pass");
    const char *word = pass ? "pass" : "span";
    const double coverage = pass                                      ? report->stages_coverage
                            : cb_equal(report->breakdown_by, "frame") ? report->frames.coverage
                                                                      : NAN;
    cb_quantity time = plain(cb_arena_printf(arena, "%s.time [%s]", word, group->name), "s",
                             group->duration_ns.mean / 1e9, coverage);
    cb_quantity slow = plain(cb_arena_printf(arena, "%s.time.p95 [%s]", word, group->name), "s",
                             group->duration_ns.p95 / 1e9, coverage);
    time.cost = cb_arena_printf(arena, "the time of %s", group->name);
    time.portable = slow.portable = true;
    add(all, time);
    add(all, slow);
    if (pass) {
        const double rate = group->count / ((double)report->window_ns / 1e9 * coverage);
        add_per_frame(all, time, "s", time.value * rate);
        add_rate(
            all,
            plain(cb_arena_printf(arena, "pass.rate [%s]", group->name), "1/s", rate, coverage),
            "1");
    }
    for (size_t i = 0; i < group->metrics.count; i++) {
        add_span_metric(all, &group->metrics.items[i], group->name, word, coverage);
    }
}

static const char *notes_on(const builder *all) {
    const cb_report_result *report = all->report;
    bool sparse = false;
    for (size_t i = 0; i < all->list.count; i++) {
        sparse |= all->list.items[i].coverage < all->least_coverage;
    }
    cb_buf notes = {0};
    if (report->quality != CB_QUALITY_OK) {
        cb_buf_printf(&notes, "trace health %s", cb_quality_name(report->quality));
    }
    if (sparse) {
        cb_buf_join(&notes, "; ", "some signals cover little of the window");
    }
    if (cb_equal(report->usb_power_state, "connected")) {
        cb_buf_join(&notes, "; ", "charging skews battery current");
    }
    const char *text = cb_arena_text(all->arena, cb_buf_text(&notes));
    cb_buf_free(&notes);
    return text;
}

cb_shown cb_show_quantity(const cb_quantity *quantity, double value) {
    const bool fraction = cb_equal(quantity->unit, "1") && cb_equal(quantity->shown_unit, "%");
    return cb_show(fraction ? value * 100 : value, quantity->shown_unit);
}

cb_run cb_run_of(const cb_report_result *report, cb_group group, double least_coverage,
                 cb_arena *arena) {
    builder all = {.report = report, .least_coverage = least_coverage, .arena = arena};
    add_frames(&all);
    for (size_t i = 0; i < report->figures.count; i++) {
        add_figure(&all, &report->figures.items[i]);
        if (report->figures.items[i].alignment_assumed) {
            note_source(&all, &report->figures.items[i]);
        }
    }
    add_totals(&all);
    const char *notes = notes_on(&all);
    for (size_t i = 0; i < report->breakdown.count; i++) {
        add_span_group(&all, &report->breakdown.items[i]);
    }
    const size_t count = all.list.count, loose = all.loose_sources.count;
    const cb_run run = {
        .group = group,
        .trace = cb_arena_text(arena, report->trace),
        .device = cb_arena_text(arena, report->device),
        .vendor = cb_arena_text(arena, report->counter_vendor),
        .build = cb_arena_text(arena, report->android_build),
        .config_hash = cb_arena_text(arena, report->config_hash),
        .app = cb_arena_text(arena, report->app),
        .window = cb_arena_text(arena, report->window),
        .window_source = cb_arena_text(arena, report->window_source),
        .thermal_state =
            isnan(report->hottest_cel) ? "" : cb_arena_text(arena, report->thermal_status),
        .usb_power = cb_arena_text(arena, report->usb_power_state),
        .by = cb_arena_text(arena, report->breakdown_by),
        .notes = notes,
        .rules_version = report->rules_version,
        .duration_ms = (double)report->window_ns / 1e6,
        .refresh_hz = report->frames.refresh_rate_hz,
        .hottest_cel = report->hottest_cel,
        .gpu_rail_mw = report->gpu_rail_mw,
        .display_rail_mw = report->display_rail_mw,
        .battery_ua = report->battery_ua,
        .jank_rate = report->frames.jank_rate,
        .frame_coverage = report->frames.coverage,
        .frame_count = report->frames.count,
        .target_ms = report->frames.target_ms,
        .truncated = report->truncated,
        .lists_passes = cb_equal(report->breakdown_by, "pass") && report->breakdown.count > 0 &&
                        report->breakdown.count < CB_BREAKDOWN_GROUPS && !report->truncated &&
                        report->stages_coverage >= least_coverage,
        .data_loss = report->quality == CB_QUALITY_LOSS,
        .loose_sources = {cb_arena_copy(arena, all.loose_sources.items, loose, sizeof(char *)),
                          loose},
        .quantities = {cb_arena_copy(arena, all.list.items, count, sizeof(cb_quantity)), count}};
    free(all.list.items);
    free(all.loose_sources.items);
    return run;
}
