/* NPU duty, DDR traffic by client and DSP throttling, picked from the figures. */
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

static void put_duty(const cb_report *report, const cb_figure *figure, cJSON *list) {
    static const char *const UNITS[][3] = {{"core", "dsp.duty", "dsp.cycle.rate"},
                                           {"hvx", "dsp.hvx.duty", "dsp.hvx.cycle.rate"},
                                           {"hmx", "dsp.hmx.duty", "dsp.hmx.cycle.rate"}};
    for (size_t i = 0; i < CB_COUNT_OF(UNITS); i++) {
        if (is_metric(figure, UNITS[i][2])) {
            const cb_figure *duty = sibling_of(report, figure, UNITS[i][1]);
            cJSON *row = cb_json_append_object(list);
            cb_json_add_text(row, "name", UNITS[i][0]);
            cb_json_add_text(row, "instance", figure->instance);
            cb_json_add_number(row, "active_cycles_hz", figure->mean);
            cb_json_add_number(row, "duty_percent", duty != NULL ? duty->mean : NAN);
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
    if ((!stalls && !ceiling) || figure->covered_ns == 0) {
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

void cb_report_dsp(cb_report *report) {
    cJSON *duties = cJSON_AddArrayToObject(report->json, "npu_duty");
    cJSON *clients = cJSON_AddArrayToObject(report->json, "ddr_clients");
    bool observed = false, throttled = false;
    for (size_t i = 0; i < report->result.figures.count; i++) {
        const cb_figure *figure = &report->result.figures.items[i];
        put_duty(report, figure, duties);
        put_client(figure, clients);
        const char *sign = throttling_in(report, figure, &observed);
        if (sign != NULL) {
            throttled = true;
            cb_report_add_finding(report, (cb_finding){.kind = CB_FINDING_THROTTLE, .text = sign});
        }
    }
    cb_json_add_text(report->json, "dsp_throttle_status",
                     throttled  ? "throttled"
                     : observed ? "not_seen"
                                : "unavailable");
}
