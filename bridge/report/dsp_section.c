/* NPU duty, DDR traffic by client, and what held the NPU back, picked from the figures. */
#include "bridge/report/sections.h"

#include <math.h>

static bool is_metric(const cb_figure *figure, const char *name) {
    return figure->unified && cb_equal(figure->metric, name);
}

/* The figure of another metric on the same processor; NULL for none. */
static const cb_figure *sibling_of(const cb_report *report, const cb_figure *figure,
                                   const char *name) {
    for (size_t i = 0; i < report->result.figures.count; i++) {
        const cb_figure *other = &report->result.figures.items[i];
        if (is_metric(other, name) && cb_equal(other->instance, figure->instance)) {
            return other;
        }
    }
    return NULL;
}

#define FIND(report, what, how_strong, ...)                                                        \
    cb_report_add_finding(report,                                                                  \
                          (cb_finding){.kind = (what),                                             \
                                       .strength = (how_strong),                                   \
                                       .text = cb_arena_printf(&(report)->arena, __VA_ARGS__)})

static void put_duty(cb_report *report, const cb_figure *figure, cJSON *list) {
    static const char *const UNITS[][4] = {
        {"core", "dsp.duty", "dsp.cycle.rate", "core"},
        {"hvx", "dsp.hvx.duty", "dsp.hvx.cycle.rate", "vector unit"},
        {"hmx", "dsp.hmx.duty", "dsp.hmx.cycle.rate", "matrix unit"}};
    for (size_t i = 0; i < CB_COUNT_OF(UNITS); i++) {
        if (is_metric(figure, UNITS[i][2])) {
            const cb_figure *duty = sibling_of(report, figure, UNITS[i][1]);
            cJSON *row = cb_json_append_object(list);
            cb_json_add_text(row, "name", UNITS[i][0]);
            cb_json_add_text(row, "instance", figure->instance);
            const double cycles = figure->unreliable ? NAN : figure->mean;
            const double percent = duty != NULL && !duty->unreliable ? duty->mean : NAN;
            cb_json_add_number(row, "active_cycles_hz", cycles);
            cb_json_add_number(row, "duty_percent", percent);
            if (!isnan(cycles)) {
                FIND(report, CB_FINDING_DSP_DUTY, isnan(percent) ? 0 : percent / 100,
                     "%s%s%s ran %s%s", figure->instance, *figure->instance != '\0' ? " " : "",
                     UNITS[i][3],
                     isnan(percent) ? cb_show(cycles, "cycles/s").text : cb_show(percent, "%").text,
                     isnan(percent) ? "" : " of the time");
            }
        }
    }
}

static void put_client(const cb_figure *figure, cJSON *list) {
    const bool client = is_metric(figure, "ddr.client.throughput");
    if (client || is_metric(figure, "ddr.throughput")) {
        cJSON *row = cb_json_append_object(list);
        cb_json_add_text(row, "name", client ? figure->instance : "total");
        cb_json_add_text(row, "track", figure->name);
        cb_json_add_number(row, "mean", figure->unreliable ? NAN : figure->mean);
        cb_json_add_number(row, "max", figure->unreliable ? NAN : figure->max);
        cb_json_add_text(row, "note", figure->cause);
    }
}

/* NULL without a sign of throttling. A ceiling of 0 is none. */
static const char *throttling_in(cb_report *report, const cb_figure *figure, bool *observed) {
    const bool stalls = is_metric(figure, "dsp.hvx.throttle.rate");
    const bool ceiling =
        is_metric(figure, "dsp.clock.limit.thermal") || is_metric(figure, "dsp.clock.limit.user");
    if ((!stalls && !ceiling) || figure->covered_ns == 0 || figure->unreliable) {
        return NULL;
    }
    const double high = fmax(figure->max, figure->rest_mean);
    const double close = cb_report_threshold(report, "throttle.ceiling");
    *observed = true;
    if (stalls) {
        return figure->max > 0 ? cb_arena_printf(&report->arena, "%s averaged %s", figure->name,
                                                 cb_show(figure->mean, "Hz").text)
                               : NULL;
    }
    if (figure->min > 0 && figure->min < high * close) {
        return cb_arena_printf(&report->arena, "%s was as low as %s, against %s at other times",
                               figure->name, cb_show(figure->min, "Hz").text,
                               cb_show(high, "Hz").text);
    }
    const cb_figure *clock = sibling_of(report, figure, "dsp.clock.frequency");
    return figure->p50 > 0 && clock != NULL && clock->p50 >= figure->p50 * close
               ? cb_arena_printf(&report->arena, "the clock sat at %s, %s", figure->name,
                                 cb_show(figure->p50, "Hz").text)
               : NULL;
}

static void note_rise(cb_report *report, cb_finding_kind kind, const cb_figure *figure) {
    const char *unit = cb_unit_shown(figure->unit, figure->kind);
    const double before =
        cb_equal(figure->kind, "ratio") ? figure->rest_active_mean : figure->rest_mean;
    FIND(report, kind, (figure->value - before) / (figure->value + before),
         "%s rose to %s in the window, from %s in the rest of the trace", figure->name,
         cb_show(figure->value, unit).text, cb_show(before, unit).text);
}

/* Stalls also grow with the work, so they must grow faster than the cycles that they are part of.
 */
static bool shows_waiting(const cb_report *report, const cb_figure *figure) {
    static const char *const STALLS[][2] = {{"dsp.stall.rate", "dsp.cycle.rate"},
                                            {"dsp.hvx.stall.rate", "dsp.hvx.cycle.rate"},
                                            {"dsp.dma.stall.rate", "dsp.dma.cycle.rate"},
                                            {"dsp.dma.wait.rate", "dsp.cycle.rate"}};
    for (size_t i = 0; i < CB_COUNT_OF(STALLS); i++) {
        if (is_metric(figure, STALLS[i][0])) {
            const cb_figure *work = cb_report_figure(report, STALLS[i][1]);
            work = work != NULL ? work : cb_report_figure(report, "dsp.cycle.rate");
            return work == NULL ? figure->rest_mean > 0
                                : figure->mean * work->rest_mean >
                                          figure->rest_mean * work->mean *
                                              (1 + cb_report_threshold(report, "trend.change")) &&
                                      figure->mean - figure->rest_mean >=
                                          work->mean * cb_report_threshold(report, "npu.stall");
        }
    }
    return (is_metric(figure, "dsp.bus.latency") || is_metric(figure, "dsp.packet.cycles")) &&
           figure->rest_active_mean > 0;
}

static void note_contention(cb_report *report, const cb_figure *figure) {
    static const char *const GPU_TRAFFIC[] = {"ddr.gpu.throughput", "gpu.memory.read.throughput",
                                              "gpu.memory.write.throughput",
                                              "gpu.memory.total.throughput"};
    const bool client = is_metric(figure, "ddr.client.throughput");
    if (!figure->unified || figure->trend != CB_TREND_ROSE || figure->unreliable ||
        cb_equal(figure->fidelity, "proxy")) {
        return;
    }
    if (cb_strings_contain((cb_strings){GPU_TRAFFIC, CB_COUNT_OF(GPU_TRAFFIC)}, figure->metric) ||
        (client && strstr(figure->instance, "gpu") != NULL)) {
        note_rise(report, CB_FINDING_GPU_TRAFFIC, figure);
    } else if (client && strstr(figure->instance, "nsp") == NULL) {
        note_rise(report, CB_FINDING_OTHER_TRAFFIC, figure);
    } else if (shows_waiting(report, figure)) {
        note_rise(report, CB_FINDING_DSP_STALL, figure);
        report->evidence.dsp_time_assumed |= figure->alignment_assumed;
    }
}

void cb_report_dsp(cb_report *report) {
    cJSON *duties = cJSON_AddArrayToObject(report->json, "npu_duty");
    cJSON *clients = cJSON_AddArrayToObject(report->json, "ddr_clients");
    bool observed = false, throttled = false;
    for (size_t i = 0; i < report->result.figures.count; i++) {
        const cb_figure *figure = &report->result.figures.items[i];
        put_duty(report, figure, duties);
        put_client(figure, clients);
        note_contention(report, figure);
        const char *sign = throttling_in(report, figure, &observed);
        if (sign != NULL) {
            throttled = true;
            cb_report_add_finding(report,
                                  (cb_finding){.kind = CB_FINDING_DSP_THROTTLE, .text = sign});
        }
    }
    report->evidence.dsp_seen_free = observed && !throttled;
    cb_json_add_text(report->json, "dsp_throttle_status",
                     throttled  ? "throttled"
                     : observed ? "not_seen"
                                : "unavailable");
}
