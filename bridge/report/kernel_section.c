/* The kernel's signals as lists, each in its customary unit, and what they say of the device. */
#include "base/match.h"
#include "bridge/report/sections.h"

#include <inttypes.h>
#include <math.h>

enum { LISTED_ROWS = 256 };

static const struct {
    const char *metric, *counter, *unit;
    cb_figure_list list;
    double scale;
} LISTED[] = {
    {"gpu.clock.frequency", "", "Hz", CB_FIGURE_CLOCK, 1},
    {"gpu.memory.size", "", "B", CB_FIGURE_MEMORY, 1},
    {"thermal.temperature", "", "Cel", CB_FIGURE_TEMPERATURE, 1},
    {"power.rail", "", "mW", CB_FIGURE_RAIL, 1e3},
    {"battery.charge", "charge_uah", "uAh", CB_FIGURE_BATTERY, 1e6 / 3600},
    {"battery.level", "capacity_pct", "%", CB_FIGURE_BATTERY, 1},
    {"battery.current", "current_ua", "uA", CB_FIGURE_BATTERY, 1e6},
    {"battery.voltage", "voltage_uv", "uV", CB_FIGURE_BATTERY, 1e6},
    {"", "", "raw", CB_FIGURE_METRIC, 1},
};

static size_t listing_of(const cb_track *track) {
    size_t at = 0;
    while (at + 1 < CB_COUNT_OF(LISTED) && !cb_track_is(track, LISTED[at].metric)) {
        at++;
    }
    return at;
}

cb_figure_list cb_kernel_list(const cb_track *track) {
    const cb_kernel_signal *signal = track->kernel.signal;
    if (signal == NULL || (cb_track_is(track, "power.rail") && !cb_given(track->kernel.name))) {
        return CB_FIGURE_METRIC;
    }
    for (size_t i = 0; i < signal->fields.count; i++) {
        if (signal->fields.items[i].role == CB_ROLE_UID && cb_track_is(track, "gpu.activity")) {
            return CB_FIGURE_WORK;
        }
    }
    return !track->unified && !cb_given(track->unit) && cb_starts_with(signal->name, "devfreq")
               ? CB_FIGURE_DEVFREQ
               : LISTED[listing_of(track)].list;
}

void cb_kernel_add_row(cb_report *report, cb_measured_track *measured, cb_range row, double value) {
    const int64_t ns = cb_window_overlap(&report->window, row.start_ns, row.end_ns);
    if (ns == 0 || isnan(value)) {
        measured->empty_rows += ns > 0;
        return;
    }
    measured->first = measured->rows++ == 0 ? value : measured->first;
    measured->last = value;
    measured->nonzero_rows += value != 0;
    if (measured->figure.list == CB_FIGURE_CLOCK && measured->levels == NULL) {
        measured->levels =
            cb_arena_alloc(&report->timeline.arena, CB_MAX_CLOCK_LEVELS, sizeof *measured->levels);
    }
    for (size_t i = 0; measured->levels != NULL && i < CB_MAX_CLOCK_LEVELS; i++) {
        cb_clock_level *level = &measured->levels[i];
        if (level->ns == 0 || level->hertz == value) {
            *level = (cb_clock_level){value, level->ns + ns};
            return;
        }
    }
}

typedef struct {
    bool charged_elsewhere;
    double highest_current, charge_change;
} battery_state;

static void add_to(double *total, double value) {
    *total = isnan(*total) ? value : isnan(value) ? *total : *total + value;
}

static const char *put_clock(cb_report *report, const cb_measured_track *measured, cJSON *row) {
    const cb_signal_series *series = &measured->track->kernel;
    const bool polled = series->signal->timing == CB_TIMING_POLL;
    cJSON *levels = cJSON_AddArrayToObject(row, "levels");
    for (size_t i = 0;
         measured->levels != NULL && i < CB_MAX_CLOCK_LEVELS && measured->levels[i].ns > 0; i++) {
        cJSON *level = cb_json_append_object(levels);
        cb_json_add_number(level, "khz", measured->levels[i].hertz / 1e3);
        cb_json_add_int(level, "ns", measured->levels[i].ns);
    }
    cb_json_keep_largest(levels, "khz", CB_MAX_CLOCK_LEVELS);
    report->evidence.polled_frequency |= polled;
    return cb_arena_printf(&report->arena, "GPU %" PRId32 " frequency%s", series->gpu_id,
                           polled ? " (polled)" : "");
}

static const char *put_memory(cb_report *report, int32_t pid, cJSON *row) {
    cb_json_add_known(row, "pid", pid != 0, pid);
    cb_json_add_text(row, "process",
                     pid == 0 ? "" : cb_process_name(&report->stream->source.trace.processes, pid));
    return pid == 0 ? "all processes" : cb_report_process(report, pid);
}

static const char *put_work(const cb_report *report, const cb_measured_track *measured,
                            cJSON *row) {
    const double sum = measured->stats->window.sum;
    cb_json_add_int(row, "uid", measured->track->kernel.id);
    cb_json_add_int(row, "periods", measured->nonzero_rows);
    cb_json_add_number(row, "active_ns", round(sum / 100));
    cb_json_add_number(row, "active_percent", sum / (double)report->window.length_ns);
    return measured->track->label;
}

static const char *put_rail(cb_report_result *result, const cb_measured_track *measured,
                            cJSON *row) {
    const char *raw = measured->track->kernel.name, *subsystem = measured->track->kernel.subsystem;
    const double mw = measured->figure.mean * 1e3;
    cb_json_add_text(row, "raw_name", raw);
    cb_json_add_number(row, "avg_power_mw", mw);
    cb_json_add_number(row, "energy_uws", mw * measured->figure.covered_ns / 1e6);
    cb_json_add_int(row, "valid_samples", (int64_t)measured->figure.samples);
    cb_json_add_int(row, "decreases", measured->empty_rows);
    if (cb_same_name(subsystem, "GPU") || cb_find_caseless(raw, "G3D") != NULL ||
        cb_find_caseless(raw, "GPU") != NULL) {
        add_to(&result->gpu_rail_mw, mw);
    } else if (cb_same_name(subsystem, "Display") || cb_find_caseless(raw, "DISP") != NULL) {
        add_to(&result->display_rail_mw, mw);
    }
    return cb_given(subsystem) ? subsystem : raw;
}

static const char *note_battery(cb_report *report, const cb_measured_track *measured,
                                battery_state *battery) {
    const cb_track *track = measured->track;
    if (cb_track_is(track, "battery.current")) {
        battery->highest_current = fmax(battery->highest_current, measured->figure.max);
        battery->charged_elsewhere |= measured->stats->rest.max > 0;
        add_to(&report->result.battery_ua, measured->figure.mean * 1e6);
    } else if (cb_track_is(track, "battery.charge")) {
        battery->charge_change += measured->last - measured->first;
    }
    return cb_arena_printf(&report->arena, "batt.%s%s%s", track->kernel.name,
                           *track->kernel.name != '\0' ? "." : "",
                           LISTED[listing_of(track)].counter);
}

static void put_row(cb_report *report, const cb_measured_track *measured, battery_state *battery,
                    cJSON *row) {
    const cb_signal_series *series = &measured->track->kernel;
    const cb_figure_list list = measured->figure.list;
    const size_t listing = listing_of(measured->track);
    cb_json_add_text(row, "name",
                     list == CB_FIGURE_CLOCK     ? put_clock(report, measured, row)
                     : list == CB_FIGURE_MEMORY  ? put_memory(report, series->id, row)
                     : list == CB_FIGURE_WORK    ? put_work(report, measured, row)
                     : list == CB_FIGURE_RAIL    ? put_rail(&report->result, measured, row)
                     : list == CB_FIGURE_BATTERY ? note_battery(report, measured, battery)
                                                 : series->name);
    cb_json_add_text(row, "track", measured->figure.name);
    if (list <= CB_FIGURE_WORK) {
        cb_json_add_int(row, "gpu_id", series->gpu_id);
    }
    if (list != CB_FIGURE_WORK) {
        cb_json_add_text(row, "unit", LISTED[listing].unit);
        cb_figure_write(&measured->figure, LISTED[listing].scale, report->evidence.judged, row);
    }
    if (list != CB_FIGURE_CLOCK) {
        cb_report_plot(report, measured->stats, cb_bins_of(&measured->figure), row);
    }
}

/* Perfetto's sign is positive for charging, but some devices reverse it, which the charge shows. */
static const char *battery_status(const battery_state *battery, double mean_current) {
    const double current = battery->highest_current, change = battery->charge_change;
    if (change > 0 || (current > 0 && change == 0)) {
        return "usb_power_connected";
    }
    if (current > 0) {
        return "unknown";
    }
    return change < 0 || mean_current < 0 ? "discharging"
           : isfinite(current)            ? "unknown"
                                          : "unavailable";
}

static void put_statuses(cb_report *report, const battery_state *battery) {
    const cb_report_evidence *evidence = &report->evidence;
    const char *status = battery_status(battery, report->result.battery_ua);
    cb_json_add_text(report->json, "gpu_freq_status", cb_trend_name(evidence->frequency));
    cb_json_add_text(report->json, "power_rail_status",
                     evidence->rails > CB_TREND_SPARSE      ? "available"
                     : evidence->has[CB_SIGNAL_POWER_RAILS] ? cb_trend_name(CB_TREND_SPARSE)
                                                            : "unavailable");
    cb_json_add_text(report->json, "battery_status", status);
    /* A battery also drains on USB power, when the load is more than the cable gives. */
    report->result.usb_power_state =
        cb_equal(status, "usb_power_connected")                          ? "connected"
        : cb_equal(status, "discharging") && !battery->charged_elsewhere ? "disconnected"
                                                                         : "";
    report->result.thermal_status = evidence->hot                        ? "hot"
                                    : evidence->thermal == CB_TREND_ROSE ? "rising"
                                    : evidence->thermal > CB_TREND_SPARSE
                                        ? "nominal"
                                        : cb_trend_name(evidence->thermal);
}

void cb_report_kernel(cb_report *report, const cb_measured_track *tracks, size_t count) {
    static const char *const ORDERS[CB_FIGURE_LISTS] = {[CB_FIGURE_MEMORY] = "max",
                                                        [CB_FIGURE_WORK] = "active_ns",
                                                        [CB_FIGURE_TEMPERATURE] = "max",
                                                        [CB_FIGURE_RAIL] = "avg_power_mw"};
    battery_state battery = {.highest_current = -INFINITY};
    for (cb_figure_list list = CB_FIGURE_CLOCK; list < CB_FIGURE_LISTS; list++) {
        cJSON *rows = cJSON_AddArrayToObject(report->json, cb_figure_list_key(list));
        for (size_t i = 0; i < count; i++) {
            if (tracks[i].figure.list == list) {
                put_row(report, &tracks[i], &battery, cb_json_append_object(rows));
            }
        }
        if (ORDERS[list] != NULL) {
            cb_json_keep_largest(rows, ORDERS[list], LISTED_ROWS);
        }
    }
    put_statuses(report, &battery);
}
