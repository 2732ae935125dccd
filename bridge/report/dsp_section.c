/* NPU duty, DDR traffic by client and DSP throttling, picked from the metrics. */
#include "bridge/report/sections.h"

#include <math.h>

static bool is_metric(const cJSON *track, const char *name) {
    return cb_member_true(track, "unified") && cb_equal(cb_json_text(track, "metric"), name);
}

/* The track of another metric on the same processor. */
static const cJSON *sibling_of(const cJSON *metrics, const cJSON *track, const char *name) {
    const cJSON *other = NULL;
    cJSON_ArrayForEach (other, metrics) {
        if (is_metric(other, name) &&
            cb_equal(cb_json_text(other, "instance"), cb_json_text(track, "instance"))) {
            return other;
        }
    }
    return NULL;
}

static void put_duty(const cJSON *metrics, const cJSON *track, cJSON *list) {
    static const char *const UNITS[][3] = {{"core", "dsp.duty", "dsp.cycle.rate"},
                                           {"hvx", "dsp.hvx.duty", "dsp.hvx.cycle.rate"},
                                           {"hmx", "dsp.hmx.duty", "dsp.hmx.cycle.rate"}};
    for (size_t i = 0; i < CB_COUNT_OF(UNITS); i++) {
        if (is_metric(track, UNITS[i][2])) {
            cJSON *row = cb_json_append_object(list);
            cb_json_add_text(row, "name", UNITS[i][0]);
            cb_json_add_text(row, "instance", cb_json_text(track, "instance"));
            cb_json_add_number(row, "active_cycles_hz", cb_member_number(track, "mean"));
            cb_json_add_number(row, "duty_percent",
                               cb_member_number(sibling_of(metrics, track, UNITS[i][1]), "mean"));
        }
    }
}

static void put_client(const cJSON *track, cJSON *list) {
    const bool client = is_metric(track, "ddr.client.throughput");
    if (client || is_metric(track, "ddr.throughput")) {
        const bool sound = !cb_member_true(track, "unreliable");
        cJSON *row = cb_json_append_object(list);
        cb_json_add_text(row, "name", client ? cb_json_text(track, "instance") : "total");
        cb_json_add_text(row, "track", track->string);
        cb_json_add_number(row, "mean", sound ? cb_member_number(track, "mean") : NAN);
        cb_json_add_number(row, "max", sound ? cb_member_number(track, "max") : NAN);
        cb_json_add_text(row, "note", sound ? "" : "the counter gives impossible values");
    }
}

/* NULL without a sign of throttling. A ceiling of 0 is none. */
static const char *throttling_in(cb_report *report, const cJSON *metrics, const cJSON *track,
                                 bool *observed) {
    const bool stalls = is_metric(track, "dsp.hvx.throttle.rate");
    const bool ceiling =
        is_metric(track, "dsp.clock.limit.thermal") || is_metric(track, "dsp.clock.limit.user");
    if ((!stalls && !ceiling) || !(cb_member_number(track, "covered_ns") > 0)) {
        return NULL;
    }
    const double limit = cb_member_number(track, "p50"), low = cb_member_number(track, "min");
    const double high = fmax(cb_member_number(track, "max"), cb_member_number(track, "rest_mean"));
    const double near = cb_report_threshold(report, "throttle.ceiling");
    *observed = true;
    if (stalls) {
        return cb_member_number(track, "max") > 0
                   ? cb_arena_printf(&report->arena, "%s averaged %s", track->string,
                                     cb_show_member(track, "mean", "Hz").text)
                   : NULL;
    }
    if (low > 0 && low < high * near) {
        return cb_arena_printf(&report->arena, "%s was as low as %s, against %s at other times",
                               track->string, cb_show(low, "Hz").text, cb_show(high, "Hz").text);
    }
    const cJSON *clock = sibling_of(metrics, track, "dsp.clock.frequency");
    return limit > 0 && cb_member_number(clock, "p50") >= limit * near
               ? cb_arena_printf(&report->arena, "the clock sat at %s, %s", track->string,
                                 cb_show(limit, "Hz").text)
               : NULL;
}

void cb_report_dsp(cb_report *report) {
    const cJSON *metrics = cb_member(report->json, "metrics"), *track = NULL;
    cJSON *duties = cJSON_AddArrayToObject(report->json, "npu_duty");
    cJSON *clients = cJSON_AddArrayToObject(report->json, "ddr_clients");
    bool observed = false, throttled = false;
    cJSON_ArrayForEach (track, metrics) {
        put_duty(metrics, track, duties);
        put_client(track, clients);
        const char *sign = throttling_in(report, metrics, track, &observed);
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
