/* Statistics and trends of the system's signals. */
#include "bridge/report/signals.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

enum { MAX_LEVELS = 64, LISTED_ROWS = 256, ABSOLUTE_ZERO = -273, HOTTEST_SENSOR = 200 };

typedef struct {
    double hertz;
    int64_t ns;
} clock_level;

/* One series, while its samples are read. */
typedef struct {
    const cb_system_series *series;
    cb_timeline timeline;
    cb_statistics stats;
    bool started;
    int64_t time_ns, gap_ns;
    double value;
    int64_t samples, decreases; /* in the window, as are the rest */
    double first, last, low, high;
    clock_level levels[MAX_LEVELS];
    size_t level_count;
} series_reader;

typedef struct {
    cb_report *report;
    cJSON *lists[CB_SERIES_BATTERY + 1];
    bool charged_elsewhere;
    double highest_current, charge_change, gpu_mw, display_mw, current_ua;
} signal_summary;

static void add_level(series_reader *reader, int64_t ns) {
    size_t at = 0;
    while (at < reader->level_count && reader->levels[at].hertz != reader->value) {
        at++;
    }
    if (ns > 0 && at < MAX_LEVELS) {
        reader->levels[at] = (clock_level){reader->value, reader->levels[at].ns + ns};
        reader->level_count += at == reader->level_count;
    }
}

/* The last value lasted until `end_ns`. */
static void hold(const cb_report *report, series_reader *reader, int64_t end_ns) {
    cb_statistics_add(&reader->stats, reader->time_ns, end_ns, reader->value);
    if (reader->series->kind == CB_SERIES_FREQUENCY) {
        add_level(reader, cb_window_overlap(&report->window, reader->time_ns, end_ns));
    }
}

/* A count that goes down was reset, so that interval's energy is unknown. */
static void add_energy(const cb_report *report, series_reader *reader, int64_t time_ns,
                       double uws) {
    if (uws < reader->value) {
        reader->decreases += cb_window_overlap(&report->window, reader->time_ns, time_ns) > 0;
    } else if (time_ns > reader->time_ns) {
        cb_statistics_add(&reader->stats, reader->time_ns, time_ns,
                          (uws - reader->value) * 1e6 / (double)(time_ns - reader->time_ns));
    }
}

static void add_sample(const cb_report *report, series_reader *reader, const cb_record *sample) {
    const double value = cb_double_of_bits((uint64_t)sample->a);
    const cb_series_kind kind = reader->series->kind;
    if (kind == CB_SERIES_WORK) {
        cb_statistics_add(&reader->stats, sample->key, sample->b, value);
    } else if (reader->started && kind == CB_SERIES_RAIL) {
        add_energy(report, reader, sample->key, value);
    } else if (reader->started) {
        hold(report, reader, sample->key);
    }
    if (cb_report_touches(report, sample->key, kind == CB_SERIES_WORK ? sample->b : sample->key)) {
        reader->first = reader->samples++ == 0 ? value : reader->first;
        reader->last = value;
        reader->low = fmin(reader->low, value);
        reader->high = fmax(reader->high, value);
    }
    reader->gap_ns = reader->started ? sample->key - reader->time_ns : 0;
    reader->time_ns = sample->key;
    reader->value = value;
    reader->started = true;
}

/* An event holds until the next one. A poll says nothing past the time of the next poll. */
static void end_series(const cb_report *report, series_reader *reader) {
    const cb_series_kind kind = reader->series->kind;
    if (!reader->started || kind == CB_SERIES_RAIL || kind == CB_SERIES_WORK) {
        return;
    }
    hold(report, reader,
         reader->series->polled && reader->gap_ns > 0 ? reader->time_ns + reader->gap_ns
                                                      : report->trace.bounds.end_ns);
    if (kind == CB_SERIES_BATTERY || kind == CB_SERIES_MEMORY) {
        reader->stats.window.min = fmin(reader->stats.window.min, reader->low);
        reader->stats.window.max = fmax(reader->stats.window.max, reader->high);
    }
}

static void add_finding(cb_report *report, cb_finding_kind kind, cb_movement movement) {
    cb_report_add_finding(
        report, (cb_finding){.kind = kind, .text = movement.text, .strength = movement.strength});
}

static cb_movement measure(cb_report *report, series_reader *reader, cb_trend_rule rule,
                           cJSON *row) {
    rule.exact = !reader->series->polled;
    rule.figure.list = (cb_figure_list)(CB_FIGURE_CLOCK + reader->series->kind);
    cb_json_add_text(row, "name", rule.name);
    cb_json_add_int(row, "samples", reader->samples);
    return cb_report_measure(report, &reader->stats, &rule, row);
}

static void put_frequency(cb_report *report, series_reader *reader, cJSON *row) {
    const cb_system_series *series = reader->series;
    const char *name = cb_arena_printf(&report->arena, "GPU %" PRId32 " frequency%s",
                                       series->gpu_id, series->polled ? " (polled)" : "");
    const cb_trend_rule rule = {.name = name,
                                .unit = "Hz",
                                .figure.list = CB_FIGURE_CLOCK,
                                .mean = CB_MEAN_RUNNING,
                                .exact = !series->polled};
    cb_json_add_text(row, "name", name);
    cb_report_measure_clock(report, &reader->stats, &rule, row);
    cb_json_add_int(row, "gpu_id", series->gpu_id);
    cJSON *levels = cJSON_AddArrayToObject(row, "levels");
    for (size_t i = 0; i < reader->level_count; i++) {
        cJSON *level = cb_json_append_object(levels);
        cb_json_add_number(level, "khz", reader->levels[i].hertz / 1e3);
        cb_json_add_int(level, "ns", reader->levels[i].ns);
    }
    cb_json_keep_largest(levels, "khz", MAX_LEVELS);
    report->evidence.polled_frequency |= series->polled;
}

static void put_memory(cb_report *report, series_reader *reader, cJSON *row) {
    const int32_t pid = reader->series->id;
    const char *name = pid == 0 ? "all processes" : cb_report_process(report, pid);
    measure(report, reader, (cb_trend_rule){.name = name, .unit = "B"}, row);
    cb_json_add_known(row, "pid", pid != 0, pid);
    cb_json_add_text(row, "process",
                     pid == 0 ? "" : cb_process_name(&report->trace.processes, pid));
    cb_json_add_int(row, "gpu_id", reader->series->gpu_id);
    report->evidence.has[CB_SIGNAL_GPU_MEMORY] = true;
    if (pid != 0 && reader->stats.window.max >= cb_report_threshold(report, "memory.high") &&
        (!cb_given(report->trace.app) ||
         cb_process_is(&report->trace.processes, pid, report->trace.app))) {
        add_finding(
            report, CB_FINDING_MEMORY,
            (cb_movement){.text = cb_arena_printf(&report->arena, "%s held %s of GPU memory", name,
                                                  cb_show(reader->stats.window.max, "B").text)});
    }
}

static void put_work(cb_report *report, series_reader *reader, cJSON *row) {
    const int32_t uid = reader->series->id;
    const char *package = cb_package_name(&report->trace.processes, uid);
    cb_statistics_flush(&reader->stats);
    cb_json_add_text(row, "name",
                     cb_given(package) ? package
                                       : cb_arena_printf(&report->arena, "uid %" PRId32, uid));
    cb_json_add_int(row, "uid", uid);
    cb_json_add_int(row, "gpu_id", reader->series->gpu_id);
    cb_json_add_int(row, "periods", reader->samples);
    cb_json_add_number(row, "active_ns", round(reader->stats.window.sum / 100));
    cb_json_add_number(row, "active_percent",
                       reader->stats.window.sum / (double)report->window.length_ns);
    cb_report_plot(report, &reader->stats, true, row);
}

static void add_to(double *total, double value) {
    *total = isnan(*total) ? value : isnan(value) ? *total : *total + value;
}

static void put_rail(signal_summary *summary, series_reader *reader, cJSON *row) {
    cb_report *report = summary->report;
    const char *raw = reader->series->name, *subsystem = reader->series->subsystem;
    const cb_trend_rule rule = {
        .name = cb_given(subsystem)
                    ? cb_arena_printf(&report->arena, "rail %s (%s)", raw, subsystem)
                    : cb_arena_printf(&report->arena, "rail %s", raw),
        .unit = "mW",
        .figure = {.list = CB_FIGURE_RAIL, .instance = raw},
        .least_step = cb_report_threshold(report, "trend.power") * 1e3};
    cb_json_add_text(row, "name", cb_given(subsystem) ? subsystem : raw);
    cb_json_add_text(row, "raw_name", raw);
    const cb_movement movement = cb_report_measure(report, &reader->stats, &rule, row);
    const cb_totals *window = &reader->stats.window;
    cb_json_add_number(row, "avg_power_mw", cb_totals_mean(window));
    cb_json_add_number(row, "energy_uws", window->covered_ns > 0 ? window->sum / 1e6 : NAN);
    cb_json_add_int(row, "valid_samples", (int64_t)window->samples);
    cb_json_add_int(row, "decreases", reader->decreases);
    report->evidence.has[CB_SIGNAL_POWER_RAILS] = true;
    cb_trend_raise(&report->evidence.rails, movement.trend);
    if (movement.trend == CB_TREND_ROSE) {
        add_finding(report, CB_FINDING_RAIL, movement);
    }
    if (strcasecmp(subsystem, "GPU") == 0 || strcasestr(raw, "G3D") || strcasestr(raw, "GPU")) {
        add_to(&summary->gpu_mw, cb_totals_mean(window));
    } else if (strcasecmp(subsystem, "Display") == 0 || strcasestr(raw, "DISP")) {
        add_to(&summary->display_mw, cb_totals_mean(window));
    }
}

static void put_battery(signal_summary *summary, series_reader *reader, cJSON *row) {
    static const char *const COUNTERS[][2] = {[CB_BATTERY_CHARGE] = {"charge_uah", "uAh"},
                                              [CB_BATTERY_CAPACITY] = {"capacity_pct", "%"},
                                              [CB_BATTERY_CURRENT] = {"current_ua", "uA"},
                                              [CB_BATTERY_VOLTAGE] = {"voltage_uv", "uV"}};
    cb_report *report = summary->report;
    const cb_system_series *series = reader->series;
    const char *name = cb_arena_printf(&report->arena, "batt.%s%s%s", series->name,
                                       cb_given(series->name) ? "." : "", COUNTERS[series->id][0]);
    measure(report, reader, (cb_trend_rule){.name = name, .unit = COUNTERS[series->id][1]}, row);
    if (series->id == CB_BATTERY_CURRENT) {
        report->evidence.has[CB_SIGNAL_BATTERY_CURRENT] = true;
        summary->highest_current = fmax(summary->highest_current, reader->stats.window.max);
        summary->charged_elsewhere |= reader->stats.rest.max > 0;
        add_to(&summary->current_ua, cb_totals_mean(&reader->stats.window));
    } else if (series->id == CB_BATTERY_CHARGE && reader->samples > 0) {
        summary->charge_change += reader->last - reader->first;
    }
}

static void put_series(signal_summary *summary, series_reader *reader) {
    cb_report *report = summary->report;
    const cb_system_series *series = reader->series;
    if (!reader->started || (series->kind == CB_SERIES_RAIL && !cb_given(series->name))) {
        return;
    }
    cJSON *row = cb_json_append_object(summary->lists[series->kind]);
    cb_movement movement;
    switch (series->kind) {
    case CB_SERIES_FREQUENCY:
        put_frequency(report, reader, row);
        break;
    case CB_SERIES_MEMORY:
        put_memory(report, reader, row);
        break;
    case CB_SERIES_WORK:
        put_work(report, reader, row);
        break;
    case CB_SERIES_DEVFREQ:
        /* Drivers disagree on the unit. */
        movement =
            measure(report, reader, (cb_trend_rule){.name = series->name, .unit = "raw"}, row);
        if (movement.trend >= CB_TREND_FELL) {
            add_finding(report, CB_FINDING_DEVFREQ, movement);
        }
        break;
    case CB_SERIES_THERMAL:
        cb_json_add_text(row, "name", series->name);
        cb_report_measure_heat(report, &reader->stats, series->name,
                               (cb_figure){.list = CB_FIGURE_TEMPERATURE}, row);
        cb_json_add_int(row, "implausible", (int64_t)reader->stats.implausible);
        break;
    case CB_SERIES_RAIL:
        put_rail(summary, reader, row);
        break;
    case CB_SERIES_BATTERY:
        put_battery(summary, reader, row);
        break;
    }
}

/* Perfetto's sign is positive for charging, but some devices reverse it, which the charge shows. */
static const char *battery_status(const signal_summary *summary) {
    const double current = summary->highest_current, change = summary->charge_change;
    if (change > 0 || (current > 0 && change == 0)) {
        return "usb_power_connected";
    }
    if (current > 0) {
        return "unknown";
    }
    return change < 0 || summary->current_ua < 0 ? "discharging"
           : isfinite(current)                   ? "unknown"
                                                 : "unavailable";
}

/* A battery also drains on USB power, when the load is more than the cable gives. */
static const char *usb_power_state(const signal_summary *summary) {
    const char *status = battery_status(summary);
    return cb_equal(status, "usb_power_connected")                          ? "connected"
           : cb_equal(status, "discharging") && !summary->charged_elsewhere ? "disconnected"
                                                                            : "";
}

static void put_statuses(const signal_summary *summary) {
    const cb_report_evidence *evidence = &summary->report->evidence;
    cJSON *json = summary->report->json;
    cb_json_keep_largest(summary->lists[CB_SERIES_MEMORY], "max", LISTED_ROWS);
    cb_json_keep_largest(summary->lists[CB_SERIES_WORK], "active_ns", LISTED_ROWS);
    cb_json_keep_largest(summary->lists[CB_SERIES_THERMAL], "max", LISTED_ROWS);
    cb_json_keep_largest(summary->lists[CB_SERIES_RAIL], "avg_power_mw", LISTED_ROWS);
    cb_report_result *result = &summary->report->result;
    result->gpu_rail_mw = summary->gpu_mw;
    result->display_rail_mw = summary->display_mw;
    result->battery_ua = summary->current_ua;
    cb_json_add_text(json, "gpu_freq_status", cb_trend_name(evidence->frequency));
    cb_json_add_text(json, "power_rail_status",
                     evidence->rails > CB_TREND_SPARSE      ? "available"
                     : evidence->has[CB_SIGNAL_POWER_RAILS] ? cb_trend_name(CB_TREND_SPARSE)
                                                            : "unavailable");
    cb_json_add_text(json, "battery_status", battery_status(summary));
    result->usb_power_state = usb_power_state(summary);
    result->thermal_status = evidence->hot                        ? "hot"
                             : evidence->thermal == CB_TREND_ROSE ? "rising"
                             : evidence->thermal > CB_TREND_SPARSE
                                 ? "nominal"
                                 : cb_trend_name(evidence->thermal);
}

bool cb_report_signals(cb_report *report, cb_signals *signals, cb_diag *diag) {
    static const char *const KEYS[] = {"gpu_frequency", "gpu_memory", "gpu_work_periods", "devfreq",
                                       "temperatures",  "rails",      "battery"};
    signal_summary summary = {.report = report,
                              .highest_current = -INFINITY,
                              .gpu_mw = NAN,
                              .display_mw = NAN,
                              .current_ua = NAN};
    cb_record sample;
    for (size_t i = 0; i < CB_COUNT_OF(KEYS); i++) {
        summary.lists[i] = cJSON_AddArrayToObject(report->json, KEYS[i]);
    }
    if (!cb_sorter_rewind(&signals->samples, diag)) {
        return false;
    }
    bool more = cb_sorter_next(&signals->samples, &sample);
    for (size_t i = 0; i < signals->series.count; i++) {
        series_reader reader = {.series = &signals->series.items[i],
                                .timeline = cb_timeline_like(&report->timeline),
                                .low = INFINITY,
                                .high = -INFINITY};
        const bool thermal = reader.series->kind == CB_SERIES_THERMAL;
        if (i >= CB_MAX_SERIES / 8) {
            reader.timeline.view_count = 0; /* plots are text, and far larger than statistics */
        }
        cb_statistics_init(&reader.stats, &reader.timeline, thermal ? ABSOLUTE_ZERO + 1 : -FLT_MAX,
                           thermal ? HOTTEST_SENSOR : FLT_MAX);
        for (; more && sample.group == (int64_t)i;
             more = cb_sorter_next(&signals->samples, &sample)) {
            add_sample(report, &reader, &sample);
        }
        end_series(report, &reader);
        put_series(&summary, &reader);
        cb_arena_free(&reader.timeline.arena);
    }
    put_statuses(&summary);
    return cb_sorter_check(&signals->samples, diag);
}
